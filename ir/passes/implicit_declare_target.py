"""Makes the procedures and globals that device code reaches exist on the device.

A function or a constant is compiled for both sides. A variable that a routine uses with no
`declare` becomes a `link` variable, which each region that reaches it maps, so the routine sees
the host's current value.

    omp.target { func.call @f }   ->   func.func @f {declare_target = "to"}
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from accomp.ir.analysis.addresses import storage_of
from accomp.ir.attributes import symbol_uses
from accomp.ir.builder import Builder, SymbolTable
from accomp.ir.core import Operation
from accomp.ir.declaration import Symbol
from accomp.ir.diagnostics import Diagnostics, note
from accomp.ir.dialects import func, memref, omp
from accomp.ir.dialects.builtin import Module
from accomp.ir.passes import Pass
from accomp.ir.types import MemRefType, ViewType, split_array


@dataclass(frozen=True)
class ImplicitDeclareTarget(Pass):
    name = "implicit-declare-target"
    reached: frozenset[str] = frozenset()
    """The symbols of this module that other modules' regions reach."""

    def run(self, module: Module, diagnostics: Diagnostics) -> None:
        graph = _Uses(SymbolTable(module))
        linked = [op for op in module.body.entry if isinstance(op, func.Linked)]
        marked = [op for op in linked if isinstance(op, func.Func) and op.declare_target]
        foreign = graph.closure(op for op in linked if op.sym_name in self.reached)
        needed = {*graph.closure(marked), *foreign}
        for symbol in foreign:
            if _is_undeclared(symbol) and (user := graph.user_of(symbol, foreign)):
                _refuse(symbol, user, "a region in another file calls it", diagnostics)
        for target in module.find(omp.Target):
            reached = graph.closure(graph.direct(target))
            needed.update(reached)
            for symbol in reached:
                if isinstance(symbol, memref.Global) and _is_undeclared(symbol):
                    if isinstance(symbol.type, ViewType) and (
                        user := graph.user_of(symbol, reached)
                    ):
                        _refuse(symbol, user, "it is allocatable or a pointer", diagnostics)
                    _map(target, symbol)
        for symbol in needed:
            if symbol.declare_target is None and not symbol.from_header:
                symbol.declare_target = "link" if _is_undeclared(symbol) else "to"


class _Uses:
    def __init__(self, table: SymbolTable) -> None:
        self.symbols = table.symbols
        self._direct: dict[Operation, list[func.Linked]] = {}

    def direct(self, op: Operation) -> list[func.Linked]:
        if op not in self._direct:
            names = (
                name
                for inner in op.walk()
                for field, name in symbol_uses(inner)
                if field != "scope"
            )
            found = (self.symbols.get(name) for name in dict.fromkeys(names))
            self._direct[op] = [symbol for symbol in found if isinstance(symbol, func.Linked)]
        return self._direct[op]

    def closure(self, roots: Iterable[func.Linked]) -> list[func.Linked]:
        found = list(dict.fromkeys(roots))
        seen = set(found)
        for symbol in found:
            fresh = [used for used in self.direct(symbol) if used not in seen]
            seen.update(fresh)
            found += fresh
        return found

    def user_of(self, symbol: func.Linked, among: Iterable[func.Linked]) -> func.Linked | None:
        return next((user for user in among if symbol in self.direct(user)), None)


def _is_undeclared(symbol: func.Linked) -> bool:
    if not isinstance(symbol, memref.Global) or symbol.from_header or symbol.declare_target:
        return False
    return not symbol.constant and "const" not in split_array(symbol.type)[0].qualifiers


def _refuse(symbol: func.Linked, user: func.Linked, why: str, diagnostics: Diagnostics) -> None:
    name, routine = symbol.source_name or symbol.sym_name, user.source_name or user.sym_name
    diagnostics.error(
        user.location,
        f"'{routine}' runs on the device and uses '{name}', which needs 'acc declare' or "
        f"'omp declare target', because {why}",
        note(symbol.location, f"'{name}' is declared here"),
    )


def _map(target: omp.Target, symbol: memref.Global) -> None:
    sources = (storage_of(info.var).owner for info in target.maps())
    if any(isinstance(op, memref.GetGlobal) and op.symbol == symbol.sym_name for op in sources):
        return
    builder, name = Builder.before(target), symbol.source_name or symbol.sym_name
    address = memref.GetGlobal(Symbol(symbol.sym_name), MemRefType(symbol.type), var_name=name)
    target.add_map(
        builder.insert(omp.MapInfo(builder.value(address), implicit=True, var_name=name))
    )
    symbol.scope = None
