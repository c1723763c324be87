"""Inlines the small functions that only compute a value, where a loop calls them.

Each call would cost a hook for every argument that Fortran passes through memory, and would keep
its loop from being checked as a whole. The reads stay as they are, at their own lines.

    for i { b[i] = mean(&a[i]) }      ->      for i { b[i] = (a[i] + a[i + 1]) / 2 }

A function stays a call if it writes more than its own scalars, names a global, or has a call, a
loop or a directive: the checker judges each of those by the routine that it stands in.
"""

from __future__ import annotations

from accomp.ir.analysis.addresses import is_scalar_variable
from accomp.ir.analysis.effects import is_ordinary_access
from accomp.ir.core.builder import SymbolTable
from accomp.ir.core.diagnostics import Diagnostics
from accomp.ir.core.interfaces import Loop
from accomp.ir.core.operations import Operation
from accomp.ir.core.types import is_arithmetic
from accomp.ir.dialects import func, lang, memref
from accomp.ir.dialects.builtin import Module
from accomp.ir.dialects.sharing import AtomicAccess
from accomp.ir.transforms import Pass, bodies
from accomp.ir.transforms.loops.inline_routines import inline_call, may_be_copied, unused_symbols

LARGEST = 200
"""Operations in a function that is inlined."""


class InlineFormulas(Pass):
    name = "inline-formulas"

    def run(self, module: Module, diagnostics: Diagnostics) -> None:
        table = SymbolTable(module)
        formulas = {each.sym_name: each for each in bodies(module) if _is_formula(each)}
        inlined: dict[func.Func, None] = {}
        for function in bodies(module) if formulas else ():
            for call in function.find(func.Call):
                callee = formulas.get(call.callee)
                if callee is None or not call.enclosing(Loop) or call.enclosing(AtomicAccess):
                    continue
                if [each.type for each in call.arguments] == [*callee.function_type.inputs]:
                    inline_call(call, callee, function, table)
                    inlined[callee] = None
        for each in unused_symbols((each for each in inlined if each.private), module):
            each.erase()


def _is_formula(function: func.Func) -> bool:
    results, ops = function.function_type.results, function.walk()[1:]
    is_small = len(ops) <= LARGEST and len(results) == 1 and is_arithmetic(results[0])
    return is_small and may_be_copied(function) and all(map(_only_computes, ops))


def _only_computes(op: Operation) -> bool:
    if isinstance(op, Loop | memref.GetGlobal):
        return False
    if isinstance(op, memref.Alloca):
        return is_scalar_variable(op.result)
    if isinstance(op, memref.Load | memref.Store):
        is_own = isinstance(op.memref.owner, memref.Alloca)
        return is_ordinary_access(op) and (is_own or isinstance(op, memref.Load))
    if isinstance(op, func.CallLike):
        return op.purity == "none"
    return op.pure or isinstance(op, func.Return | lang.Return | lang.Comment)
