"""Checks a whole loop nest at once, and then runs it with no hooks.

This applies where the nest is rectangular and every address is linear in its indices. The runtime
is given each access's first address and its strides. From those it proves that no two iterations
meet, and then looks at the shadow in the order of memory, a page at a time where it can. If it
cannot prove everything, it changes nothing, and the nest runs with its hooks. An innermost loop
that runs in order may compute its addresses in any way: each of its iterations is listed by itself.

On the host, a loop that is all of an outermost team's work can race with nothing outside it, so it
leaves no history. Any other nest must lie within one strand, and is recorded a row at a time.

    for j { for i { WRITE(a[j][i]); ... } }
        ->   if nest(trips, a[0][0], a[m][0], a[0][n]) { the loops alone } else { as before }
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import groupby, takewhile

from accomp.ir.analysis.addresses import storage_of
from accomp.ir.analysis.counted_loops import depends_on
from accomp.ir.core.builder import Builder, SymbolTable
from accomp.ir.core.interfaces import CountedLoop, Loop
from accomp.ir.core.operations import Operation, Region, Value
from accomp.ir.core.types import BOOL, I32
from accomp.ir.dialects import acc, func, memref, omp, scf
from accomp.ir.targets.check import hooks
from accomp.ir.targets.check.bare_loops import (
    BIRTHS,
    HOST_STREAMS,
    INSIDE,
    ITERATION,
    KERNEL_STREAMS,
    STREAMS,
    THROUGH,
    BareLoop,
    Expression,
    Hook,
    calls_in,
    has_only_hooks,
)
from accomp.ir.transforms.device.runtime import only_if
from accomp.ir.transforms.device.spans import SIZE
from accomp.ir.transforms.loops.control import Control, controls_of, index_after, trip_count

DEEPEST = 8
"""ACCOMP_NEST_DEPTH in the runtime."""
MOST_LISTED = 4096
_OWN_VARIABLE_SHIFT = 48
"""The nest's own variables have no addresses yet, so they are given ones that no memory has."""

_BEGIN, _END = "accomp_check_loop", "accomp_check_loop_end"
_HOOKS = {*KERNEL_STREAMS, *BIRTHS, _BEGIN, _END, ITERATION, INSIDE, THROUGH}
_HOST_HOOKS = {*HOST_STREAMS, *BIRTHS, _BEGIN, _END, ITERATION, THROUGH}


def check_nests(function: func.Func, table: SymbolTable, in_strands: set[Operation]) -> None:
    """`in_strands` has the constructs whose races are found in another way."""
    pending: list[Operation] = list(function.find_any(acc.Compute, omp.Target))
    while pending:
        op = pending.pop()
        is_counted = isinstance(op, scf.For | omp.LoopNest) and has_only_hooks(op, _HOOKS)
        may_fit = is_counted and _depth(op) <= DEEPEST  # Each failed try costs a copy of the nest.
        if may_fit and in_strands.isdisjoint(op.walk()) and _version(op, table, _Nest):
            continue
        if op not in in_strands and not (isinstance(op, Loop) and _level_of(op)):
            pending += (each for region in op.regions for block in region.blocks for each in block)


def check_host_nests(
    function: func.Func, table: SymbolTable, lone: Container[Operation]
) -> dict[Operation, Region]:
    """`lone` has the loops that are all of a team's work. Gives the regions that keep the hooks."""
    found: dict[Operation, Region] = {}
    pending: list[Operation] = [function]
    while pending:
        op = pending.pop()
        is_nest = op in lone or (
            isinstance(op, scf.For) and (len(op.find(CountedLoop)) > 1 or _level_of(op))
        )
        if is_nest and _may_fit_host(op) and (hooked := _version(op, table, _HostNest)):
            found[op] = hooked
        elif not isinstance(op, acc.Compute | omp.Target):
            pending += (each for region in op.regions for block in region.blocks for each in block)
    return found


def _may_fit_host(loop: Operation) -> bool:
    is_plain = all(isinstance(op, omp.Simd) for op in loop.find(omp.OmpDirective))
    return is_plain and has_only_hooks(loop, _HOST_HOOKS) and _depth(loop) <= DEEPEST


def _depth(op: Operation) -> int:
    """The most indices around any hook of an access in it."""
    streams = (call for call, name in calls_in(op) if name in STREAMS)
    depths = []
    for call in streams:
        around = takewhile(lambda outer: outer is not op.parent, call.ancestors())
        depths.append(sum(len(loop.indices) for loop in around if isinstance(loop, CountedLoop)))
    return max(depths, default=0)


def _level_of(loop: Operation) -> Value | None:
    """What `accomp_check_loop` gave for it, if it is parallel."""
    levels = (call.operands[0] for call, name in calls_in(loop) if name == ITERATION)
    return next((each for each in levels if not each.is_defined_in(loop)), None)


def _version(loop: Operation, table: SymbolTable, kind: type[_Nest]) -> Region | None:
    assert isinstance(loop, CountedLoop)
    level, bare = _level_of(loop), BareLoop(loop, table)
    nest = kind(bare, level, loop)
    if not nest.is_predictable():
        bare.discard()
        return None
    return bare.run_if(nest.test(bare.builder()))


class _Nest:
    def __init__(self, bare: BareLoop, level: Value | None, hooked: Operation) -> None:
        self._bare, self._level, self._hooked = bare, level, hooked
        self._births = {storage_of(h.operands[0]): h for h in bare.hooks if h.name in BIRTHS}
        placed = (hook for hook in bare.hooks if hook.name not in (_BEGIN, _END, ITERATION))
        loops = dict.fromkeys(loop for hook in placed for loop in bare.loops_around(hook.holder))
        self._controls = {
            index: control
            for loop in loops
            for index, control in zip(loop.indices, controls_of(loop), strict=True)
        }
        self._parallel = self._parallel_indices()
        self._listed = set(filter(self._needs_listing, loops))
        self._first: dict[Value, Value] = {}
        self._last: dict[Value, Value] = {}
        self._trips: dict[Value, Value] = {}
        self._recomputed: dict[Value, Control] = {}

    def _indices_around(self, holder: Operation) -> list[Value]:
        return [index for loop in self._bare.loops_around(holder) for index in loop.indices]

    def _strided_around(self, holder: Operation) -> list[Value]:
        loops = (loop for loop in self._bare.loops_around(holder) if loop not in self._listed)
        return [index for loop in loops for index in loop.indices]

    def _needs_listing(self, loop: CountedLoop) -> bool:
        bare = self._bare
        inside = [hook for hook in bare.hooks if loop.contains(hook.holder)]
        if loop is bare.loop or len(loop.indices) > 1 or loop.indices[0] in self._parallel:
            return False
        if any(h.name in BIRTHS or bare.loops_around(h.holder)[-1] is not loop for h in inside):
            return False
        indices = self._indices_around(loop)
        streams = (hook for hook in inside if hook.name in STREAMS)
        return not all(bare.has_fixed_strides(h.address, indices, self._births) for h in streams)

    def is_predictable(self) -> bool:
        bare = self._bare
        bounds = (each for control in self._controls.values() for each in control[:3])
        return all(bare.is_predictable(each, ()) for each in bounds) and all(
            map(self._is_predictable, bare.hooks)
        )

    def _is_predictable(self, hook: Hook) -> bool:
        bare, indices = self._bare, self._indices_around(hook.holder)
        given = {*indices, *self._births}
        if hook.name in (_BEGIN, _END, ITERATION):
            return True
        if hook.name == THROUGH:
            return bare.follows_fixed_pointer(hook, indices)
        if hook.name == INSIDE:
            return all(bare.is_predictable(each, given) for each in hook.operands[:2])
        if hook.name in BIRTHS:
            is_whole = hook.address in self._births and bare.is_predictable(hook.operands[1], ())
            return is_whole and bare.is_certain(hook.holder) and len(indices) <= DEEPEST
        # The shadow must show just what was written.
        writes = KERNEL_STREAMS.get(hook.name) == "ACCOMP_WRITES"
        if writes and not bare.is_certain(hook.holder) and not self._birth_of(hook):
            return False
        strided = self._strided_around(hook.holder)
        return all(
            bare.is_predictable(v, given) for v in (hook.address, *hook.size_and_site)
        ) and bare.has_fixed_strides(hook.address, strided, self._births, self._listed)

    def _birth_of(self, hook: Hook) -> Hook | None:
        return self._births.get(storage_of(hook.address))

    def _parallel_indices(self) -> set[Value]:
        begun = {hook.results[0]: hook.holder for hook in self._bare.hooks if hook.name == _BEGIN}
        found: set[Value] = set()
        for hook in (each for each in self._bare.hooks if each.name == ITERATION):
            start = begun.get(hook.operands[0])
            outer = self._indices_around(start) if start else []
            found.update(self._indices_around(hook.holder)[len(outer) :])
        return found

    def test(self, builder: Builder) -> Value:
        may_pass, indices = builder.convert(self._open(builder), BOOL), list(self._controls)
        return builder.and_then(may_pass, lambda: self._test_if_all_run(builder, indices))

    def _open(self, builder: Builder) -> Value:
        level = self._level or builder.constant(-1, I32)
        return hooks.ask(builder, "accomp_check_open_nest", level)

    def _home_of(self, hook: Hook) -> int:
        """How many of the indices around it have their own copies of its variable."""
        birth = self._birth_of(hook)
        return len(self._indices_around(birth.holder)) if birth else 0

    def _test_if_all_run(self, builder: Builder, indices: Sequence[Value]) -> Value:
        """A loop's bounds may be loaded only if the loops around it have an iteration."""
        if not indices:
            return self._test(builder)
        index, written = indices[0], self._controls[indices[0]]
        lower, upper, step = (self._bare.recompute(each, builder, {}) for each in written[:3])
        control = Control(lower, upper, step, written.inclusive)
        self._trips[index] = trips = trip_count(builder, control)
        self._first[index], self._recomputed[index] = lower, control

        def test_inner() -> Value:
            self._last[index] = index_after(builder, control, builder.sub(trips, 1))
            return self._test_if_all_run(builder, indices[1:])

        runs = builder.compare("gt", trips, 0)
        if any(index in loop.indices for loop in self._listed):
            runs = builder.binary("&", runs, builder.compare("le", trips, MOST_LISTED))
        return builder.and_then(runs, test_inner)

    def _test(self, builder: Builder) -> Value:
        for number, variable in enumerate(self._births, 1):
            address = builder.constant(number << _OWN_VARIABLE_SHIFT, SIZE)
            self._first[variable] = builder.convert(address, variable.type, True)
        for loop, inside in groupby(self._bare.hooks, self._listed_loop_of):
            if loop is None:
                self._list(builder, inside, self._first)
                continue
            (index,) = loop.indices
            with builder.range(0, self._trips[index]) as trip:
                value = index_after(builder, self._recomputed[index], trip)
                self._list(builder, inside, self._first | {index: value})
        text = Expression(builder, self._bare)
        loops = (
            f"ACCOMP_ROW({text.name(builder.convert(trips, SIZE))}, {int(index in self._parallel)})"
            for index, trips in self._trips.items()
        )
        passes = text.value(f"ACCOMP_NEST({', '.join(loops)})")
        if any(hook.name == THROUGH for hook in self._bare.hooks):
            with only_if(builder, passes):
                self._bare.follow_pointers(builder, self._first)
        return passes

    def _listed_loop_of(self, hook: Hook) -> CountedLoop | None:
        innermost = self._bare.loops_around(hook.holder)[-1]
        return innermost if innermost in self._listed else None

    def _list(self, builder: Builder, found: Iterable[Hook], first: dict[Value, Value]) -> None:
        bounds: Sequence[Value] = ()
        for hook in found:
            if hook.name == INSIDE:
                bounds = hook.operands[:2]
            elif hook.name in STREAMS or hook.name in BIRTHS:
                text = Expression(builder, self._bare)
                members = self._describe(hook, bounds, text, first)
                text.statement(f"ACCOMP_NEST_ACCESS({', '.join(members)})")
                bounds = ()

    def _describe(
        self, hook: Hook, bounds: Sequence[Value], text: Expression, first: dict[Value, Value]
    ) -> Iterator[str]:
        """The members of an `accomp_nest_access`."""
        bare, indices = self._bare, self._strided_around(hook.holder)
        yield text.at(hook.address, first)
        ends = (
            text.at(hook.address, first | {index: self._last[index]})
            if depends_on(hook.address, index, bare.loop)
            else "0"
            for index in indices
        )
        yield f"ACCOMP_ROW({', '.join(ends)})"
        if hook.name in BIRTHS:
            size, sharing = (text.at(each, first) for each in hook.operands[1:])
            yield f"{size}, 0, {sharing} & ACCOMP_STARTS_UNSET ? ACCOMP_UNSETS : ACCOMP_SKIPS"
        else:
            yield from (text.at(each, first) for each in hook.size_and_site)
            yield STREAMS[hook.name]
        yield f"{int(bare.is_certain(hook.holder))}, {len(indices)}, {self._home_of(hook)}"
        yield ", ".join(text.at(each, first) for each in bounds) or "0, 0"
        numbers = list(self._controls)
        yield f"ACCOMP_ROW({', '.join(str(numbers.index(index)) for index in indices)})"


class _HostNest(_Nest):
    def __init__(self, bare: BareLoop, level: Value | None, hooked: Operation) -> None:
        bare.hooks = [hook for hook in bare.hooks if hook.name != THROUGH]
        super().__init__(bare, level, hooked)

    def _parallel_indices(self) -> set[Value]:
        nests = (op for op in self._bare.loop.walk() if isinstance(op, omp.LoopNest))
        return super()._parallel_indices() | {index for op in nests for index in op.indices}

    def _is_predictable(self, hook: Hook) -> bool:
        # The history must show just what was used.
        is_recorded = hook.name in STREAMS and not isinstance(self._hooked, omp.LoopNest)
        if is_recorded and not (self._bare.is_certain(hook.holder) or self._birth_of(hook)):
            return False
        return super()._is_predictable(hook)

    def _open(self, builder: Builder) -> Value:
        is_teams_work = builder.constant(int(isinstance(self._hooked, omp.LoopNest)), I32)
        return hooks.ask(builder, "accomp_check_open_host_nest", is_teams_work)

    def _home_of(self, hook: Hook) -> int:
        shares, root = self._hooked.parent, storage_of(hook.address)
        team = self._hooked.enclosing(omp.Parallel) if isinstance(shares, omp.WsLoop) else None
        is_threads = team and isinstance(root.owner, memref.Allocation) and root.is_defined_in(team)
        return super()._home_of(hook) or (len(self._bare.loop.indices) if is_threads else 0)
