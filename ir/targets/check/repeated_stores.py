"""Tells the runtime whether a store that every gang makes has one value in all, or each one's own.

One gang stands for all, so this follows where values come from. A store's site has the sources of
its place and of its value. Each call works out which of its arguments differ among the gangs, and
the callee, in whatever file, says whether it has come by something of its gang's own.
"""

from __future__ import annotations

from collections.abc import Container, Iterable

from accomp.ir.core.builder import Builder, SymbolTable
from accomp.ir.core.operations import Operation, Value
from accomp.ir.core.types import U64
from accomp.ir.dialects import func, memref, omp
from accomp.ir.dialects.sharing import AtomicAccess
from accomp.ir.targets.check import hooks
from accomp.ir.targets.check.gangs import Gangs, may_share
from accomp.ir.targets.check.identity import ALWAYS, OfEachGang, tells_gangs_apart
from accomp.ir.transforms.directives.gangs import gang_loops

_IN_REGION = 1 << 62
"""The sources are those of a region's own code, and not of a routine's."""


class RepeatedStores:
    """Of one function. Make it before any hook is added."""

    def __init__(
        self, function: func.Func, table: SymbolTable, gangs: Gangs, routines: Container[Operation]
    ) -> None:
        self._function, self._table = function, table
        self.sources: dict[Operation, hooks.Sources] = {}
        self._calls: dict[Operation, list[int]] = {}
        """The sources of the path, those of the call's result, and those of each argument."""
        self._tells_apart = function in routines and any(map(tells_gangs_apart, function.walk()))
        by_construct: dict[Operation, list[Operation]] = {}
        for op, construct in gangs.repeated.items():
            by_construct.setdefault(construct, []).append(op)
        for construct, ops in by_construct.items():
            self._follow(construct, gangs.loops[construct], ops, _IN_REGION)
        if function in routines:
            loops = [*gang_loops(function), *(loop.nest for loop in function.find(omp.Distribute))]
            self._follow(function, loops, function.walk(), 0)

    def _follow(
        self, scope: Operation, loops: Iterable[Operation], ops: Iterable[Operation], where: int
    ) -> None:
        wanted = [op for op in ops if _matters(op, scope)]
        if not wanted:
            return
        own = OfEachGang(scope, self._table.symbols, list(loops))
        for op in wanted:
            if isinstance(op, memref.Store):
                place, value = own.of_place(op), own.of_value(op.value)
                if not (place & ALWAYS and (value & ALWAYS or not where)):
                    self.sources[op] = hooks.Sources(place | where, value)
            elif op in own.calls and isinstance(op, func.Call | func.CallIndirect):
                arguments = map(own.of_argument, op.arguments)
                self._calls[op] = [own.of_path(op) | where, own.calls[op], *arguments]

    def instrument(self) -> None:
        if self._tells_apart:
            hooks.call(
                Builder.at_start(self._function.body, self._table), "ACCOMP_TELLS_GANGS_APART"
            )
        for call, (path, result, *arguments) in self._calls.items():
            if call.is_attached:
                before, after = Builder.before(call, self._table), Builder.after(call, self._table)
                listed = _constants(before, [path, *(arguments or [0])])
                outer = hooks.ask(before, "ACCOMP_BEGIN_GANG_CALL", *listed, result=U64)
                given = _constants(after, [result | (path & _IN_REGION)])
                hooks.call(after, "accomp_check_end_gang_call", outer, *given)


def _matters(op: Operation, scope: Operation) -> bool:
    if not op.is_attached:
        return False
    if isinstance(op, memref.Store):
        return may_share(op, scope)
    return isinstance(op, func.Call | func.CallIndirect) and not op.enclosing(AtomicAccess)


def _constants(builder: Builder, numbers: Iterable[int]) -> list[Value]:
    return [builder.constant(each, U64) for each in numbers]
