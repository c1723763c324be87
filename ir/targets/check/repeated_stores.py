"""Tells the runtime whether a store that every gang makes has one value in all, or each one's own.

One gang stands for all, so this follows where values come from. A store's site has the sources of
its place and of its value. Each call works out which of its arguments differ among the gangs, and
the callee, in whatever file, says which of its outputs do.
"""

from __future__ import annotations

from collections.abc import Container, Iterable
from functools import reduce
from itertools import chain
from operator import or_

from accomp.ir.core.builder import Builder, SymbolTable
from accomp.ir.core.operations import Operation, Value
from accomp.ir.core.types import U64
from accomp.ir.dialects import func, lang, memref, omp
from accomp.ir.dialects.sharing import AtomicAccess
from accomp.ir.targets.check import hooks
from accomp.ir.targets.check.gangs import Gangs, may_share
from accomp.ir.targets.check.identity import ALWAYS, ARGUMENTS, OfEachGang
from accomp.ir.transforms.directives.gangs import gang_loops

_MOST_SOURCES = 63
_IN_REGION = 1 << _MOST_SOURCES
"""The sources are those of a region's own code, and not of a routine's."""


class RepeatedStores:
    """Of one function. Make it before any hook is added."""

    def __init__(
        self, function: func.Func, table: SymbolTable, gangs: Gangs, routines: Container[Operation]
    ) -> None:
        self._function, self._table = function, table
        self.sources: dict[Operation, hooks.Sources] = {}
        self._calls: dict[Operation, tuple[list[int], list[int]]] = {}
        """The sources of the path and of each argument, and those that the outputs are."""
        self._outputs: list[int] = []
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
        if where and not wanted:
            return
        own = OfEachGang(scope, self._table.symbols, list(loops))
        stores = {
            op: [own.of_place(op), own.of_value(op.value)]
            for op in wanted
            if isinstance(op, memref.Store)
        }
        calls = {
            op: [own.of_path(op), *map(own.of_argument, op.arguments)]
            for op in wanted
            if op in own.outputs and isinstance(op, func.Call | func.CallIndirect)
        }
        outputs = [] if where else own.of_outputs()
        packed = _Packing(chain(outputs, *stores.values(), *calls.values()))
        for op, (place, value) in stores.items():
            if not (place & ALWAYS and (value & ALWAYS or not where)):
                self.sources[op] = hooks.Sources(packed(place) | where, packed(value))
        for call, (path, *arguments) in calls.items():
            given = [packed(path) | where, *map(packed, arguments)]
            self._calls[call] = given, [where, *map(packed, own.outputs[call])]
        self._outputs += map(packed, outputs)

    def instrument(self) -> None:
        for end in self._function.find_any(func.Return, lang.Return) if self._outputs else ():
            builder = Builder.before(end, self._table)
            hooks.call(builder, "ACCOMP_GANG_OUTPUTS", *_constants(builder, self._outputs))
        for call, (given, outputs) in self._calls.items():
            if call.is_attached:
                before, after = Builder.before(call, self._table), Builder.after(call, self._table)
                listed = _constants(before, given)
                outer = hooks.ask(before, "ACCOMP_BEGIN_GANG_CALL", *listed, result=U64)
                hooks.call(after, "ACCOMP_END_GANG_CALL", outer, *_constants(after, outputs))


class _Packing:
    """Fits sums of sources into a word, with a bit for only the outputs that are used."""

    def __init__(self, sums: Iterable[int]) -> None:
        used = reduce(or_, sums, 0)
        outputs = (at for at in range(ARGUMENTS + 1, used.bit_length()) if used >> at & 1)
        self._moves = list(zip(outputs, range(ARGUMENTS + 1, _MOST_SOURCES), strict=False))

    def __call__(self, sources: int) -> int:
        moved = sum((sources >> old & 1) << new for old, new in self._moves)
        return sources % (2 << ARGUMENTS) | moved


def _matters(op: Operation, scope: Operation) -> bool:
    if not op.is_attached:
        return False
    if isinstance(op, memref.Store):
        return may_share(op, scope)
    return isinstance(op, func.Call | func.CallIndirect) and not op.enclosing(AtomicAccess)


def _constants(builder: Builder, numbers: Iterable[int]) -> list[Value]:
    return [builder.constant(each, U64) for each in numbers]
