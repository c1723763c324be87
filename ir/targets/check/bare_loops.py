"""A copy of a loop with no hooks, for when the runtime has checked all of its accesses beforehand.

That takes addresses which can be worked out before the loop, and which move by fixed strides.
"""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping, Sequence
from typing import NamedTuple

from accomp.ir.analysis.counted_loops import computation
from accomp.ir.analysis.effects import is_ordinary_access
from accomp.ir.analysis.speculation import is_speculatable, is_steady
from accomp.ir.analysis.symbolic import Symbols
from accomp.ir.core.builder import Builder, SymbolTable
from accomp.ir.core.interfaces import CountedLoop, Jump
from accomp.ir.core.operations import Operation, Region, Value
from accomp.ir.core.types import BOOL
from accomp.ir.dialects import func, lang, memref, omp, scf
from accomp.ir.targets.check import hooks
from accomp.ir.transforms.device.spans import SIZE
from accomp.ir.transforms.directives.combined_constructs import outermost_of_chain

MOST_STREAMS = 256
"""The runtime compares them in pairs."""

ITERATION, INSIDE, THROUGH = "accomp_check_iteration", "ACCOMP_INSIDE", "ACCOMP_THROUGH"
BIRTHS = "accomp_check_born", "accomp_check_born_scalar"
WINDOWED = "ACCOMP_READ_IN"
KERNEL_STREAMS = {
    "ACCOMP_QUICK_READ": "ACCOMP_READS",
    WINDOWED: "ACCOMP_READS",
    "ACCOMP_QUICK_WRITE": "ACCOMP_WRITES",
}
HOST_STREAMS = {
    "ACCOMP_READ": "ACCOMP_READS",
    "ACCOMP_READ_POINTER": "ACCOMP_READS_POINTER",
    "ACCOMP_WRITE": "ACCOMP_WRITES",
}
STREAMS = KERNEL_STREAMS | HOST_STREAMS
"""The hooks of accesses, and the runtime's verb for each."""


class Hook(NamedTuple):
    name: str
    operands: Sequence[Value]
    results: Sequence[Value]
    holder: Operation
    """The operation in whose region it stood."""
    place: Operation
    """The one that it stood before."""

    @property
    def window(self) -> Sequence[Value]:
        return self.operands[: 2 if self.name == WINDOWED else 0]

    @property
    def address(self) -> Value:
        return self.operands[len(self.window)]

    @property
    def size_and_site(self) -> Sequence[Value]:
        return self.operands[len(self.window) + 1 :][:2]


def calls_in(loop: Operation) -> Iterator[tuple[func.CallLike, str]]:
    for call in loop.find(func.CallLike):
        if call.purity != "none":
            yield call, call.callee if isinstance(call, func.Call) else ""


def has_only_hooks(loop: Operation, names: Container[str]) -> bool:
    """Whether it calls nothing else, has streams, and always runs to its end."""
    called = [name for _, name in calls_in(loop)]
    if not 0 < sum(name in STREAMS for name in called) <= MOST_STREAMS or loop.results:
        return False
    return all(name in names for name in called) and all(map(_is_plain, loop.walk()))


def _is_plain(op: Operation) -> bool:
    if isinstance(op, memref.Access):
        return is_ordinary_access(op)
    if isinstance(op, omp.OmpDirective) and not isinstance(op, omp.LoopWrapper | omp.Parallel):
        return False
    return not isinstance(op, Jump) and all(len(region.blocks) < 2 for region in op.regions)


class BareLoop:
    """Making it puts the copy before the loop. End with `discard` or `run_if`."""

    def __init__(self, hooked: CountedLoop, table: SymbolTable) -> None:
        self._hooked, self._table = hooked, table
        self._scope = outermost_of_chain(hooked)
        self.loop = Builder.before(hooked).insert(hooked.clone({}))
        self._anchor = self.loop if self._scope is hooked else self._scope
        calls = list(calls_in(self.loop))
        # The hooks' operands follow the forwarded loads while they are still users.
        stand_ins = [Builder.before(op).insert(_keeping(op.operands)) for op, _ in calls]
        results = [list(op.results) for op, _ in calls]
        for (op, _), kept in zip(reversed(calls), reversed(stand_ins), strict=True):
            for result in op.results:
                result.replace_uses(kept.result)
            op.erase()
        self._forward_stores()
        self.hooks: list[Hook] = []
        for (_, name), kept, made in reversed(list(zip(calls, stand_ins, results, strict=True))):
            assert kept.next is not None
            given = [kept.result] * len(made)
            self.hooks.append(Hook(name, list(kept.operands), given, kept.block.parent, kept.next))
            kept.erase()
        self.hooks.reverse()
        self.symbols = Symbols(self.loop)

    def _forward_stores(self) -> None:
        """So that a subscript which is kept in a variable can be seen to have a stride."""
        symbols = Symbols(self.loop)
        stored = {op: symbols.resolve(op.result) for op in self.loop.find(memref.Load)}
        for load, value in stored.items():
            if value is not load.result and value.type == load.result.type:
                load.replace_with([value])

    def builder(self) -> Builder:
        """Where the test goes."""
        return Builder.before(self._anchor, self._table)

    def loops_around(self, holder: Operation) -> list[CountedLoop]:
        """Outermost first."""
        around = (op for op in (holder, *holder.ancestors()) if self.loop.contains(op))
        return [op for op in around if isinstance(op, CountedLoop)][::-1]

    def is_certain(self, holder: Operation) -> bool:
        """Whether its region runs in each iteration of the loops around it."""
        around = (op for op in (holder, *holder.ancestors()) if self.loop.contains(op))
        always = CountedLoop | omp.LoopWrapper | omp.Parallel | scf.ExecuteRegion
        return all(isinstance(op, always) for op in around)

    def is_predictable(self, value: Value, given: Container[Value]) -> bool:
        """Whether it can be worked out before the loop from the `given` values."""
        ops = _needed(value, self.loop, given)
        made = {result for op in ops for result in op.results}
        for each in (value, *(operand for op in ops for operand in op.operands)):
            is_inner = each.is_defined_in(self.loop) or each.is_defined_in(self._scope)
            if is_inner and each not in made and each not in given:
                return False
        return all(map(self._may_run_early, ops))

    def _may_run_early(self, op: Operation) -> bool:
        if isinstance(op, memref.Load):
            is_fixed = self.symbols.is_fixed_in(op.result, self.loop)
            is_reached = self.is_certain(op.block.parent)
            return is_reached and is_fixed and is_steady(op, self.loop, self.symbols)
        return is_speculatable(op) or (isinstance(op, lang.Macro) and not op.operands)

    def has_fixed_strides(
        self,
        address: Value,
        indices: Sequence[Value],
        roots: Container[Value] = (),
        listed: Container[Operation] = (),
    ) -> bool:
        """The loop's own variables, `roots`, count as fixed. So does what only `listed` change."""
        symbols = self.symbols
        moving = {symbols.unknown(index) for index in indices}

        def is_fixed(value: Value) -> bool:
            loops = filter(self.loop.contains, symbols.varies_in(value))
            return value in roots or all(loop in listed for loop in loops)

        while not is_fixed(address):
            op = address.owner
            if not isinstance(op, lang.Element | lang.Offset | lang.Field):
                return False
            for subscript in op.operands[1:]:
                for names in symbols.polynomial(subscript).terms:
                    others = [symbols.values[name] for name in names if name not in moving]
                    if len(names) - len(others) > 1 or not all(map(is_fixed, others)):
                        return False
            address = op.operands[0]
        return not symbols.may_wrap

    def follows_fixed_pointer(self, hook: Hook, indices: Container[Value]) -> bool:
        """For a THROUGH hook: whether it is enough to run it once."""
        known = all(self.is_predictable(each, indices) for each in hook.operands)
        is_fixed = self.symbols.is_fixed_in(hook.operands[1], self.loop)
        return known and is_fixed and self.is_certain(hook.holder)

    def recompute(self, value: Value, builder: Builder, given: Mapping[Value, Value]) -> Value:
        copies = dict(given)
        for op in _needed(value, self.loop, given):
            builder.insert(op.clone(copies))
        return copies.get(value, value)

    def follow_pointers(self, builder: Builder, first: Mapping[Value, Value]) -> None:
        for hook in (each for each in self.hooks if each.name == THROUGH):
            hooks.call(
                builder, THROUGH, *(self.recompute(v, builder, first) for v in hook.operands)
            )

    def put_back(self, hook: Hook) -> None:
        hooks.call(Builder.before(hook.place, self._table), hook.name, *hook.operands)

    def discard(self) -> None:
        self.loop.erase()

    def run_if(self, passes: Value) -> Region:
        """All threads must meet the same OpenMP loop, so there the choice is made in its body.

        Gives the region that has the hooks.
        """
        hooked, bare = self._hooked, self.loop
        if not isinstance(hooked, omp.LoopNest):
            choice = Builder.before(bare).insert(scf.If(passes))
            _fill(choice.then, [bare])
            _fill(choice.otherwise, [hooked])
            return choice.otherwise
        body = hooked.body.entry.body()
        choice = Builder.at_start(hooked.body).insert(scf.If(passes))
        for own, index in zip(bare.indices, hooked.indices, strict=True):
            own.replace_uses(index)
        _fill(choice.then, bare.body.entry.body())
        _fill(choice.otherwise, body)
        bare.erase()
        return choice.otherwise


def _keeping(operands: Sequence[Value]) -> lang.Macro:
    return lang.Macro("", list(operands), [SIZE], purity="none")


def _needed(value: Value, loop: Operation, given: Container[Value]) -> list[Operation]:
    return [op for op in computation(value, loop) if not any(r in given for r in op.results)]


def _fill(region: Region, ops: Sequence[Operation]) -> None:
    builder = Builder.before(region.parent)
    with builder.inside(region):
        for op in ops:
            builder.insert(op.detach())


class Expression:
    """Builds the C text of a test, and the list of its operands."""

    def __init__(self, builder: Builder, bare: BareLoop) -> None:
        self._builder, self._bare = builder, bare
        self._operands: list[Value] = []

    def name(self, value: Value) -> str:
        self._operands.append(value)
        return f"{{{len(self._operands) - 1}}}"

    def at(self, value: Value, given: Mapping[Value, Value]) -> str:
        """An address, a size or a site, in the iteration with the `given` indices."""
        copy = self._bare.recompute(value, self._builder, given)
        is_address = value.type != SIZE and not isinstance(value.owner, lang.Macro)
        return self.name(self._builder.convert(copy, SIZE, True) if is_address else copy)

    def statement(self, text: str) -> None:
        self._builder.insert(lang.Macro(text, self._operands, []))

    def value(self, text: str) -> Value:
        return self._builder.value(lang.Macro(f"({text})", self._operands, [BOOL]))
