"""Tells the checker how the threads of an OpenMP team divide their work and wait for each other.

Every `parallel` construct on the host is followed in this way. On a device, a plain parallel loop
is left to `iterations`, which is quicker. Tasks run as soon as they are made.

    omp.parallel { omp.wsloop { body } }
        ->   fork; omp.parallel { enter; branch; omp.wsloop { step; body }; merge; leave }; join
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from zlib import crc32

from accomp.ir.analysis.addresses import global_of, storage_of
from accomp.ir.analysis.polynomials import known_integer
from accomp.ir.core.builder import Builder, SymbolTable
from accomp.ir.core.operations import Operation, Region, Value
from accomp.ir.core.types import BOOL, I32, I64, U64, VOID_POINTER
from accomp.ir.dialects import func, memref, omp
from accomp.ir.dialects.sharing import AtomicAccess
from accomp.ir.targets.check import hooks
from accomp.ir.transforms.device.runtime import only_if
from accomp.ir.transforms.directives.combined_constructs import outermost_of_chain, sole_nest
from accomp.ir.transforms.directives.materialize import exits_of
from accomp.ir.transforms.loops.control import controls_of, trip_count

TEAMS = 2
"""Two show all that more would."""

_ASKS_IDENTITY = re.compile(r"(accomp_)?omp_get_(ancestor_)?thread_num")
_IS_LOCK = re.compile(r"(accomp_)?omp_\w+_lock")
_FULFILS = re.compile(r"(accomp_)?omp_fulfill_event")
_KEY_FACTOR = 2654435761
_MOST_COUNTED_SINKS = 63
_ATOMIC_VERBS = {
    "read": ["LOADS"], "write": ["STORES"], "update": ["UPDATES"], "capture": ["LOADS", "UPDATES"]
}  # fmt: skip
_SYNCHRONISES = omp.Critical | omp.OrderedRegion | omp.Ordered | omp.Deferrable


def is_one(count: Value | None) -> bool:
    return count is not None and known_integer(count) == 1


def _calls(op: Operation, names: re.Pattern[str]) -> bool:
    return any(names.match(call.callee) for call in op.find(func.Call))


def _synchronises(op: Operation) -> bool:
    return _calls(op, _IS_LOCK) or any(isinstance(each, _SYNCHRONISES) for each in op.walk())


def _is_one_loop(op: omp.Parallel) -> bool:
    """Whether its threads do nothing but share one loop, and set up their own variables."""
    nest = sole_nest(op)
    if nest is None:
        return False
    loop = set(nest.walk()) | set(nest.ancestors())
    for each in (each for each in op.walk() if each not in loop):
        written = (effect.address for effect in each.effects() if effect.kind == "write")
        if isinstance(each, omp.OmpDirective) or any(
            address is None or not storage_of(address).is_defined_in(op) for address in written
        ):
            return False
    return True


def followed_teams(function: func.Func) -> set[Operation]:
    """The `parallel` constructs whose races are found by strands."""
    found: set[Operation] = set()
    for op in function.find(omp.Parallel):
        league = op.enclosing(omp.Teams)
        if hooks.region_of(op) is None:
            follows = not op.composite
        elif scan_of(op):
            follows = True
        elif op.composite and league and not is_one(league.num_teams):
            follows = _calls(op, _ASKS_IDENTITY)
        else:
            follows = not _is_one_loop(op) or _calls(op, _ASKS_IDENTITY) or _synchronises(op)
        if follows or op.enclosing(omp.Parallel) in found:
            found.add(op)
    return found


def host_leagues(function: func.Func) -> list[omp.Teams]:
    return [op for op in function.find(omp.Teams) if hooks.region_of(op) is None]


def _has_only_safelen(nest: omp.LoopNest) -> bool:
    lanes = nest.parent
    return isinstance(lanes, omp.Simd) and outermost_of_chain(nest) is lanes and bool(lanes.safelen)


def scan_of(team: Operation) -> omp.LoopNest | None:
    """The loop, if all that the team does is one with a `scan`."""
    nest = sole_nest(team) if isinstance(team, omp.Parallel) else None
    return nest if nest is not None and nest.find(omp.Scan) else None


def may_run_in_team(op: Operation, followed: set[Operation]) -> bool:
    return hooks.region_of(op) is None or op.enclosing(omp.Parallel) in followed


def _key_of(critical: omp.Critical, builder: Builder) -> Value:
    return builder.constant(crc32((critical.lock_name or "").encode()), I64)


def _waits_inside(op: omp.WsLoop | omp.Sections | omp.Single) -> bool:
    """Whether it cannot do without a barrier of its own."""
    copies = isinstance(op, omp.Single) and bool(op.copyprivate_vars)
    return copies or bool(op.reduction_modifier or op.find(omp.Cancelling))


def _shape_of(nest: omp.LoopNest, chunk: Value | None, builder: Builder) -> Value:
    """Static loops that agree in this give iterations or chunks with one number to one thread."""
    if chunk is not None:
        return builder.index(-1)  # Chunks are dealt out in turn, whatever their size.
    return builder.product([trip_count(builder, control) for control in controls_of(nest)])


def follow_as_strand(op: Operation, table: SymbolTable, kind: str, size: Value | int) -> Value:
    builder = Builder.before(op, table)
    arguments = hooks.site(builder, ""), hooks.flags(builder, kind), builder.index(size)
    strand = hooks.ask(builder, "accomp_check_branch", *arguments, result=VOID_POINTER)
    hooks.call(Builder.after(op, table), "accomp_check_merge", strand)
    return strand


class Teams:
    """Of one function. Make it before any hook is added, and use it once `target` is gone."""

    def __init__(
        self, function: func.Func, table: SymbolTable, followed: set[Operation], detaches: bool
    ) -> None:
        self._function, self._table, self._followed = function, table, followed
        self._on_device = {op for op in function.walk() if not may_run_in_team(op, followed)}
        self.in_strands = followed | set(filter(_has_only_safelen, function.find(omp.LoopNest)))
        self._on_device -= self.in_strands
        # A task that ran at once could not wait for an event that its maker fulfils later.
        self._detaches = detaches
        self._written = set(function.find(omp.LoopNest))
        self._leagues = set(host_leagues(function))
        self._last_in_team = {
            op
            for team in function.find_any(omp.Parallel, omp.Teams)
            for op in team.regions[0].entry.body()[-1:]
            if len(team.regions[0].blocks) == 1
        }
        self._waits = set(function.find(omp.Taskwait))
        self._pretending = set(filter(self._one_thread_will_do, followed))
        self.lone_loops = {
            op
            for op in function.find(omp.LoopNest)
            if (team := op.enclosing(omp.Parallel)) in self._pretending
            if team and sole_nest(team) is op and hooks.region_of(op) is None
        }
        """Each is all that a team of the host does."""
        self.steps_in: Mapping[Operation, Region] = {}
        """For the loops that may be checked as a whole: the part of the body that has hooks."""

    def _one_thread_will_do(self, op: Operation) -> bool:
        """Whether it is one loop whose iterations can neither tell their thread nor wait."""
        assert isinstance(op, omp.Parallel)
        if op.num_threads is not None or scan_of(op) or not _is_one_loop(op) or _synchronises(op):
            return False
        return not any(
            isinstance(each, AtomicAccess)
            or self._uses_thread_local(each)
            or (isinstance(each, func.CallLike) and each.purity != "none")
            for each in op.walk()
        )

    def _uses_thread_local(self, op: Operation) -> bool:
        direct = (each for each in op.operands if isinstance(each.owner, memref.GetGlobal))
        symbols = (global_of(each, self._table.symbols) for each in direct)
        return any(symbol and symbol.thread_local for symbol in symbols)

    def instrument(self) -> None:
        for task in self._function.find(omp.Deferrable):
            task.untied = False  # The hooks keep their state in the thread.
        for op in [op for op in self._function.walk() if op not in self._on_device]:
            if isinstance(op, omp.Parallel) and op in self._followed:
                self._team(op)
            elif isinstance(op, omp.Teams) and op in self._leagues:
                self._league(op)
            elif isinstance(op, omp.LoopNest) and op in self._written:
                self._loop(op)
            elif isinstance(op, omp.Sections | omp.Single):
                parts = op.body.entry.body() if isinstance(op, omp.Sections) else [op]
                bodies = [part.regions[0] for part in parts if part.regions]
                with self._barrier_after(op) as goes_on:
                    self._describe(op, self._strand(op, "ANY_SHARES", 1, bodies), 0, goes_on)
            elif isinstance(op, omp.Task | omp.Taskgroup | omp.Taskwait):
                self._task(op)
            else:
                self._synchronisation(op)
            if self._uses_thread_local(op):
                self._before(outermost_of_chain(op), "identified")
        for critical in self._function.find(omp.Critical):
            key = _key_of(critical, Builder.before(critical))
            self._before(critical, "will_acquire", key)
            hooks.call(Builder.at_start(critical.body, self._table), "accomp_check_acquired", key)
            self._at_exits(critical.body, "releasing", key)
            self._after(critical, "released")

    def _before(self, op: Operation, hook: str, *arguments: Value) -> None:
        hooks.call(Builder.before(op, self._table), f"accomp_check_{hook}", *arguments)

    def _after(self, op: Operation, hook: str, *arguments: Value) -> None:
        hooks.call(Builder.after(op, self._table), f"accomp_check_{hook}", *arguments)

    def _at_exits(self, body: Region, hook: str, *arguments: Value) -> None:
        for end in exits_of(body):
            self._before(end, hook, *arguments)

    def _team(self, op: omp.Parallel) -> None:
        builder = Builder.before(op, self._table)
        pretends, scan = builder.constant(0, BOOL), scan_of(op)
        if scan or (op in self._pretending and op.num_threads is None):
            pretends = op.if_expr or builder.constant(1, BOOL)
            op.num_threads = builder.constant(1, I32)
        place = hooks.site(builder, "", ["OPENMP"])
        team = hooks.ask(builder, "accomp_check_fork", place, pretends, result=VOID_POINTER)
        self._after(op, "join_team", team)
        if scan:  # C wants nothing else in such a team, so its one thread is told before.
            self._written.discard(scan)
            self._before(op, "enter", team)
            self._after(op, "leave")
            self._step_in_phases(scan, self._strand(op, "FIXED_SHARES", 1))
        else:
            hooks.call(Builder.at_start(op.body, self._table), "accomp_check_enter", team)
            self._at_exits(op.body, "leave")

    def _league(self, op: omp.Teams) -> None:
        """Each team is followed as a thread that does the work of several."""
        builder = Builder.before(op, self._table)
        op.num_teams = op.num_teams or builder.constant(TEAMS, I32)
        place = hooks.site(builder, "", ["OPENMP", "LEAGUE"])
        has_threads = any(team.composite for team in op.find(omp.Parallel))
        pretends = (
            builder.constant(1, BOOL) if has_threads else builder.compare("gt", op.num_teams, 1)
        )
        team = hooks.ask(builder, "accomp_check_fork", place, pretends, result=VOID_POINTER)
        self._after(op, "join_team", team)
        hooks.call(Builder.at_start(op.body, self._table), "accomp_check_enter", team)
        self._at_exits(op.body, "leave")

    def _step_in_phases(self, nest: omp.LoopNest, strand: Value, *, both: bool = True) -> None:
        """All iterations may run their input phase before any runs its other one."""
        (scan,) = nest.find(omp.Scan)
        if both or scan.inclusive_vars:
            hooks.call(Builder.at_start(nest.body, self._table), "accomp_check_step", strand)
        if both or scan.exclusive_vars:
            self._after(scan, "step", strand)

    def _strand(
        self, op: Operation, kind: str, size: Value | int, bodies: Sequence[Region] = ()
    ) -> Value:
        strand = follow_as_strand(op, self._table, kind, size)
        for body in bodies:
            hooks.call(Builder.at_start(body, self._table), "accomp_check_step", strand)
        return strand

    def _describe(self, op: Operation, strand: Value, shape: Value | int, goes_on: bool) -> None:
        builder = Builder.before(op)
        self._before(op, "describe_shares", strand, builder.index(shape), builder.index(goes_on))

    @contextmanager
    def _barrier_after(self, op: omp.WsLoop | omp.Sections | omp.Single) -> Iterator[bool]:
        """No hook can stand between a construct and its barrier, so a separate one follows.

        Gives whether its threads go on to other work with none.
        """
        end, waits, is_last = op.next, not op.nowait, op in self._last_in_team
        yield not (waits or is_last)
        if not waits or end is None:
            return
        if not _waits_inside(op):
            op.nowait = True
        elif isinstance(op, omp.Single):
            self._before(op, "give_up_turn")
            self._at_exits(op.body, "give_up_turn")
        if not (is_last and op.nowait):
            self._synchronisation(Builder.before(end).insert(omp.Barrier()))

    def _loop(self, nest: omp.LoopNest) -> None:
        op = outermost_of_chain(nest)
        if isinstance(op, omp.WsLoop):
            with self._barrier_after(op) as goes_on:
                self._shared_loop(op, nest, goes_on)
        elif isinstance(op, omp.Distribute | omp.Parallel) and not nest.find(omp.Scan):
            if op not in self._followed:
                chunk = op.dist_schedule_chunk if isinstance(op, omp.Distribute) else None
                strand = self._strand(op, "FIXED_SHARES", chunk or 1, [nest.body])
                shape = _shape_of(nest, chunk, Builder.before(op))
                self._describe(op, strand, shape, op not in self._last_in_team)
        elif isinstance(op, omp.Taskloop):
            deferred = self._run_at_once(op)
            self._strand(op, "TASK" if op.nogroup else "GROUP", deferred)
            self._strand(op, "TASK_SHARES", 0 if is_one(op.num_tasks) else deferred, [nest.body])
        elif isinstance(op, omp.Simd):
            builder, length = Builder.before(op), op.safelen or 0
            size = builder.select(op.if_expr, builder.index(length), 1) if op.if_expr else length
            if nest.find(omp.Scan):
                self._step_in_phases(nest, self._strand(op, "LANES", size), both=False)
            else:
                self._strand(op, "LANES", size, [nest.body])

    def _shared_loop(self, op: omp.WsLoop, nest: omp.LoopNest, goes_on: bool) -> None:
        if nest.find(omp.Scan):
            self._step_in_phases(nest, self._strand(op, "FIXED_SHARES", 1))
            return
        is_static = (op.schedule or "static").endswith("static")
        team = op.enclosing(omp.Parallel)
        if not is_static and team not in self._pretending:
            # One of the schedules that it allows, and the same in every run.
            op.schedule = "static"
            op.schedule_chunk = op.schedule_chunk or Builder.before(op).constant(1, I32)
        has_count = team and team.num_threads and team not in self._pretending
        names_threads = is_static and op.schedule_chunk and has_count
        if names_threads:
            return
        kind = "FIXED_SHARES" if is_static else "ANY_SHARES"
        strand = self._strand(op, kind, op.schedule_chunk or 1)
        shape = _shape_of(nest, op.schedule_chunk, Builder.before(op)) if is_static else 0
        self._describe(op, strand, shape, goes_on)
        builder, starts = Builder.at_start(self.steps_in.get(nest, nest.body), self._table), None
        # With `ordered(n)`, one thread runs the nest's inner loops in order.
        inner = list(zip(nest.indices, nest.lower, strict=True))[op.collapsed or 1 :]
        for index, first in inner if op.ordered_depth else ():
            is_first = builder.compare("eq", index, first)
            starts = is_first if starts is None else builder.binary("&", starts, is_first)
        with only_if(builder, starts):
            hooks.call(builder, "accomp_check_step", strand)

    def _run_at_once(self, op: omp.Deferrable) -> Value:
        """Gives whether the source lets it be deferred."""
        builder = Builder.before(op)
        deferred, op.if_expr = op.if_expr or builder.constant(1, BOOL), builder.constant(0, BOOL)
        return deferred

    def _task(self, op: omp.Task | omp.Taskgroup | omp.Taskwait) -> None:
        if isinstance(op, omp.Taskgroup):
            self._strand(op, "GROUP", 0)
        elif isinstance(op, omp.Taskwait):
            if self._detaches:
                self._before(op, "give_up_turn")
            if op in self._waits:
                self._after(op, "await_dependences" if op.depend_vars else "taskwait")
        elif self._detaches:
            self._deferred(op)
        else:
            task = self._strand(op, "TASK", self._run_at_once(op))
            if op.depend_vars:
                self._before(op, "await", task)

    def _deferred(self, op: omp.Task) -> None:
        builder, inside = Builder.before(op, self._table), Builder.at_start(op.body, self._table)
        may_wait, depends = op.if_expr or builder.index(1), builder.index(int(bool(op.depend_vars)))
        arguments = hooks.site(builder, ""), may_wait, depends
        task = hooks.ask(builder, "accomp_check_defer", *arguments, result=VOID_POINTER)
        hooks.call(inside, "accomp_check_start_task", task)
        if op.event is not None:
            hooks.call(inside, "accomp_check_detach", task, inside.load(op.event))
        self._at_exits(op.body, "end_task", task)
        self._after(op, "made_task", task)

    def _doacross(self, op: omp.Ordered) -> None:
        nest = op.enclosing(omp.LoopNest)
        assert nest is not None
        builder = Builder.before(op, self._table)
        key = builder.constant(crc32(repr(nest.location).encode()), U64)
        for index, offset in zip_longest(nest.indices, op.offsets, fillvalue=0):
            position = builder.convert(builder.add(builder.index(index), offset), U64)
            key = builder.add(builder.mul(key, _KEY_FACTOR), position)
        sinks = [each for each in nest.find(omp.Ordered) if each.offsets]
        bits = 1 << sinks.index(op) if op.offsets else (1 << len(sinks)) - 1
        if len(sinks) > _MOST_COUNTED_SINKS:
            bits = int(not op.offsets)
        if op.offsets:
            self._before(op, "will_sink", key)
            self._after(op, "sink", key, builder.constant(bits, U64))
        else:
            self._before(op, "source", key, builder.constant(bits, U64))

    def _synchronisation(self, op: Operation) -> None:
        if isinstance(op, omp.Barrier):
            self._before(op, "arrive")
            self._after(op, "depart")
        elif isinstance(op, func.Call) and _FULFILS.match(op.callee):
            self._before(op, "fulfil", Builder.before(op).convert(op.operands[0], U64, True))
        elif isinstance(op, omp.OrderedRegion):
            # Each is the source of the next, and all have one key, which no sink uses up.
            zero, one = (Builder.before(op).constant(each, U64) for each in (0, 1))
            self._before(op, "give_up_turn")
            hooks.call(Builder.at_start(op.body, self._table), "accomp_check_sink", zero, zero)
            self._at_exits(op.body, "source", zero, one)
        elif isinstance(op, omp.Ordered):
            self._doacross(op)
        elif isinstance(op, omp.Atomic):
            self._atomic(op)
        elif isinstance(op, omp.Flush):
            order = "RELEASE" if op.release else "ACQUIRE" if op.acquire else "ACQ_REL"
            self._before(op, "poll")
            self._after(op, "fence", hooks.flags(Builder.before(op), order))

    def _atomic(self, op: omp.Atomic) -> None:
        if op.kind == "update" and (op.memory_order or "relaxed") == "relaxed":
            self._before(op, "relaxed_update", op.x)
            return
        before, after = Builder.before(op, self._table), Builder.after(op, self._table)
        order = hooks.flags(before, (op.memory_order or "relaxed").upper())
        is_flush = op.memory_order == "seq_cst"  # for the relaxed atomics around it
        if is_flush:
            hooks.call(before, "accomp_check_fence", order)
        hooks.around_atomic(op, after, op.x, hooks.flags(after, *_ATOMIC_VERBS[op.kind]), order)
        if is_flush:
            hooks.call(after, "accomp_check_fence", order)
