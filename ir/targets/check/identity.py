"""Finds what would be the same whichever thread, team or gang ran it.

A thread that knows its number can keep to data of its own, so two iterations that it ran prove no
race. They still do if neither the addresses nor the paths that led there depend on that number.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import count
from operator import or_
from typing import TypeVar

from accomp.ir.analysis.addresses import origins, storage_of
from accomp.ir.analysis.effects import call_touches_memory, is_thread_local
from accomp.ir.analysis.forwarding import stored_values
from accomp.ir.analysis.memory import Aliases, effects_within, variable_name
from accomp.ir.core.interfaces import Jump, SymbolOp, Yield
from accomp.ir.core.operations import Operation, Value
from accomp.ir.core.types import FunctionType, MemRefType, ViewType, pointee_of
from accomp.ir.dialects import func, lang, memref, omp, scf
from accomp.ir.dialects.builtin import Module
from accomp.ir.dialects.sharing import AtomicAccess
from accomp.ir.targets.check.gangs import asks_team_number

Key = TypeVar("Key")
_SHARED_OUT = omp.WsLoop, omp.Distribute, omp.Single, omp.Sections
ALWAYS = 1
"""The source of what differs whatever the scope is given. Other sources have the other bits."""
ARGUMENTS = 31
"""So many of a routine's are sources, from bit 1. The outputs of calls come after them."""


class Personal:
    """What may differ among the threads or teams that run `scope`, as sums of its sources.

    If that is a function, they are taken to give it the same arguments.
    """

    def __init__(self, scope: Operation, symbols: Mapping[str, SymbolOp]) -> None:
        self._scope, self._symbols, self._aliases = scope, symbols, Aliases()
        self._values: dict[Value, int] = {}
        self._variables: dict[tuple[Value, int], int] = {}
        self._paths: dict[Operation, int] = {}
        """The operations whose regions one thread may run and another not."""
        self._set_in: dict[tuple[Value, int], set[Operation]] = {}
        """For the scope's own memory, the shared-out constructs that write it."""
        self.telling_shares: set[Operation] = set()
        """Those from which a thread keeps something that it reads later."""
        self._begin()
        ops, self._has_changed = scope.walk()[1:], True
        while self._has_changed:
            self._has_changed = False
            for op in ops:
                self._follow(op)

    def of_value(self, value: Value) -> int:
        is_local = isinstance(value.owner, memref.GetGlobal) and is_thread_local(
            value, self._symbols
        )
        return self._values.get(value, 0) | (ALWAYS if is_local else 0)

    def of_path(self, op: Operation) -> int:
        """Whether it runs at all."""
        return _union(self._paths.get(each, 0) for each in op.ancestors()) if self._paths else 0

    def of_place(self, access: memref.Access) -> int:
        return self.of_value(access.address) | self.of_path(access)

    def of_argument(self, value: Value) -> int:
        return self.of_value(value) | self._of_pointee(value)

    def of_call(self, call: Operation) -> int:
        """The call itself, or what it is given."""
        return self.of_path(call) | _union(map(self.of_argument, call.operands))

    def common_accesses(self) -> list[memref.Access]:
        return [op for op in self._scope.find(memref.Access) if not self.of_place(op)]

    def _of_pointee(self, value: Value) -> int:
        is_own = _is_address(value) and self._is_own(storage_of(value))
        return self._of_memory(value) if is_own else 0

    def _begin(self) -> None:
        """Note what differs from the start."""
        for shared in self._scope.find_any(*_SHARED_OUT):
            for address in (e.address for e in effects_within(shared) if e.kind == "write"):
                if address and self._is_own(storage_of(address)):
                    self._set_in.setdefault(_memory_at(address), set()).add(shared)

    def _of_operation(self, op: Operation) -> int:
        own = ALWAYS if call_touches_memory(op) else 0
        return own | _union(map(self.of_value, op.operands))

    def _writes(self, op: Operation, sources: int) -> Iterator[tuple[Value, int]]:
        """What it may write, and the sources of each value."""
        return ((e.address, sources) for e in op.effects() if e.kind == "write" and e.address)

    def _of_ticket(self, address: Value) -> int:
        """What is read from shared memory that changes may tell the threads apart."""
        return 0 if self._is_own(storage_of(address)) else ALWAYS

    def _is_own(self, root: Value) -> bool:
        is_variable = not isinstance(root.owner, memref.Load | memref.GetGlobal)
        is_argument = isinstance(self._scope, func.Func) and root.owner is self._scope.body.entry
        return is_variable and not is_argument and root.is_defined_in(self._scope)

    def _note(self, table: dict[Key, int], keys: Iterable[Key], sources: int) -> None:
        for key in keys if sources else ():
            if sources & ~table.get(key, 0):
                table[key], self._has_changed = table.get(key, 0) | sources, True

    def _follow(self, op: Operation) -> None:
        differs = self._of_operation(op)
        if isinstance(op, Jump):
            target = op.target if op.target and self._scope.contains(op.target) else self._scope
            self._diverge(target, differs | self.of_path(op))
        elif isinstance(op, func.Return):
            self._diverge(self._scope, self.of_path(op))
        elif isinstance(op, Yield) and isinstance(op.parent, scf.If | scf.ExecuteRegion):
            self._note(self._values, op.parent.results, differs)
        elif isinstance(op, Yield) and op.parent is not None:
            self._diverge(op.parent, differs)
        elif isinstance(op, memref.Load):
            differs |= self._of_load(op)
        elif isinstance(op, memref.Store) and _is_address(op.value):
            differs |= self._of_pointee(op.value)
        elif isinstance(op, memref.Copy):
            differs |= self._of_memory(op.source)
        if op.regions:
            self._diverge(op, differs)
        else:
            self._note(self._values, op.results, differs)
        for address, given in self._writes(op, differs):
            sources = given | self._of_ticket(address) | self.of_path(op)
            self._note(self._variables, [_memory_at(address)], sources)

    def _diverge(self, op: Operation, sources: int) -> None:
        arguments = (a for region in op.regions for block in region.blocks for a in block.arguments)
        self._note(self._paths, [op], sources)
        self._note(self._values, op.results, sources)
        self._note(self._values, arguments, sources)

    def _of_load(self, load: memref.Load) -> int:
        is_guarded = any(isinstance(op, AtomicAccess | omp.Critical) for op in load.ancestors())
        is_shared = not self._is_own(storage_of(load.memref))
        # What a thread has kept from its share tells it which share that was.
        setters = self._set_in.get(_memory_at(load.memref), ())
        is_kept = setters and not any(each.contains(load) for each in setters)
        self.telling_shares.update(setters if is_kept else ())
        return ALWAYS if is_kept or (is_guarded and is_shared) else self._of_memory(load.memref)

    def _of_memory(self, address: Value) -> int:
        variable, _ = memory = _memory_at(address)
        may_differ = memory in self._variables or (
            self._is_own(variable) and self._aliases.escapes(variable)
        )
        return ALWAYS if may_differ and not _is_do_index(variable) else 0


class OfEachGang(Personal):
    """What comes from a gang's part of the `loops`, from its number, or from an atomic.

    A routine's arguments are sources too, and so is each output of a call. Only the running program
    knows which of them differ.
    """

    def __init__(
        self, scope: Operation, symbols: Mapping[str, SymbolOp], loops: Sequence[Operation]
    ) -> None:
        self._loops, bits = loops, count(ARGUMENTS + 1)
        self._stored = stored_values(scope, Aliases())
        self.outputs: dict[Operation, list[int]] = {
            op: [1 << next(bits) for _ in (op, *op.arguments)]
            for op in scope.walk()
            if isinstance(op, func.Call | func.CallIndirect) and may_reach_our_code(op, symbols)
        }
        """For each call, the source that its result is, and then what each argument points to."""
        super().__init__(scope, symbols)

    def of_outputs(self) -> list[int]:
        """For a routine, in the order of a call's `outputs`."""
        returns = self._scope.find_any(func.Return, lang.Return)
        results = (self.of_value(v) | self.of_path(op) for op in returns for v in op.operands)
        stored = dict.fromkeys(self._scope.regions[0].entry.arguments, 0)
        for (variable, pointers), sources in self._variables.items():
            stores = (op for op in variable.users if isinstance(op, memref.Store) and pointers)
            for each in (variable, *(op.value for op in stores)):
                if each in stored:
                    stored[each] |= sources
        return [_union(results), *stored.values()]

    def _begin(self) -> None:
        given = self._scope.body.entry.arguments if isinstance(self._scope, func.Func) else ()
        for position, argument in enumerate(given[:ARGUMENTS]):
            self._note(self._values, [argument], 2 << position)
        for loop in self._loops:
            self._diverge(loop, ALWAYS)

    def _of_operation(self, op: Operation) -> int:
        if asks_team_number(op):
            return ALWAYS
        if op in self.outputs:
            return self.outputs[op][0] | self.of_path(op)
        is_call = isinstance(op, func.Call)
        return self.of_call(op) if is_call else _union(map(self.of_value, op.operands))

    def _writes(self, op: Operation, sources: int) -> Iterator[tuple[Value, int]]:
        if op not in self.outputs or not isinstance(op, func.Call | func.CallIndirect):
            return super()._writes(op, sources)
        pairs = zip(op.arguments, self.outputs[op][1:], strict=True)
        return ((argument, bit) for argument, bit in pairs if _is_address(argument))

    def _of_ticket(self, address: Value) -> int:
        return 0

    def _of_load(self, load: memref.Load) -> int:
        if load in self._stored and self._is_own(storage_of(load.memref)):
            return self.of_value(self._stored[load])
        atomic = load.enclosing(AtomicAccess)
        return ALWAYS if atomic and atomic.kind == "capture" else self._of_memory(load.memref)

    def _of_memory(self, address: Value) -> int:
        is_own = self._is_own(storage_of(address))
        return self._variables.get(_memory_at(address), 0) if is_own else 0


def _union(sums: Iterable[int]) -> int:
    return reduce(or_, sums, 0)


def _is_address(value: Value) -> bool:
    return isinstance(value.type, MemRefType | ViewType)


def _is_do_index(variable: Value) -> bool:
    """Whether it is the index of a shared loop in Fortran, which no callee may change."""
    for store in (op for op in variable.users if isinstance(op, memref.Store)):
        nest, module = store.enclosing(omp.LoopNest), store.enclosing(Module)
        if nest and module and module.language == "fortran":
            return variable_name(variable) in (index.name for index in nest.indices)
    return False


def _memory_at(address: Value) -> tuple[Value, int]:
    """The variable that leads to it, and through how many pointers."""
    chain = [*origins(address)]
    return chain[-1], sum(isinstance(each.owner, memref.Load) for each in chain)


def may_reach_our_code(op: Operation, symbols: Mapping[str, SymbolOp]) -> bool:
    if (
        not isinstance(op, func.CallLike)
        or isinstance(op, lang.Macro)
        or op.enclosing(AtomicAccess)
    ):
        return False
    callee = symbols.get(op.callee) if isinstance(op, func.Call) else None
    if not isinstance(callee, func.Func) or not (callee.from_header or callee.runtime_header):
        return True
    pointers = (each for each in op.operands if isinstance(each.type, MemRefType))
    return any(isinstance(pointee_of(each.type), FunctionType) for each in pointers)
