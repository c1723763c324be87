"""Runs a device's parallel loops in order, and tells the checker where each iteration begins.

A region gets one thread, except for the teams that `teams` follows.
"""

from __future__ import annotations

from collections.abc import Container

from accomp.ir.core.builder import Builder, SymbolTable
from accomp.ir.core.interfaces import CountedLoop, Loop
from accomp.ir.core.operations import Operation
from accomp.ir.core.types import I32
from accomp.ir.dialects import acc, func, omp, scf
from accomp.ir.targets.check import hooks
from accomp.ir.targets.check.gangs import has_one_gang
from accomp.ir.targets.check.teams import follow_as_strand, is_one, may_run_in_team
from accomp.ir.transforms.directives.combined_constructs import outermost_of_chain
from accomp.ir.transforms.directives.reduction_lowering import use_original
from accomp.ir.transforms.directives.target_on_host import lower_target
from accomp.ir.transforms.directives.worksharing import (
    run_in_order,
    split_last_dimension,
    take_accumulators,
    wrap,
)


def _wrappers(nest: Operation) -> list[Operation]:
    outermost = outermost_of_chain(nest)
    return [op for op in nest.ancestors() if outermost.contains(op)]


def _is_concurrent(loop: Operation) -> bool:
    """Whether it is a DO CONCURRENT that no directive shares out."""
    return isinstance(loop, scf.SteppedLoop) and loop.do_concurrent and not loop.levels


def _grain(loop: Operation) -> str | None:
    """The finest unit that runs the loop's iterations at once, if any does."""
    region = hooks.region_of(loop)
    if _is_concurrent(loop):
        return "PER_LANE"
    if isinstance(loop, scf.Parallel):
        if not loop.levels and (region is None or not (loop.directive or "").startswith("acc")):
            return None
        if loop.levels != ("gang",):
            return "PER_LANE"
        return None if isinstance(region, acc.Compute) and has_one_gang(region) else "PER_GANG"
    if not isinstance(loop, omp.LoopNest) or loop.find(omp.Scan):
        return None
    if region is None and loop.enclosing(omp.Teams):
        return None
    wrappers = {type(op): op for op in _wrappers(loop)}
    if any("ordered_depth" in op.attributes for op in wrappers.values()):
        return None
    team, teams = loop.enclosing(omp.Parallel), loop.enclosing(omp.Teams)
    if omp.WsLoop in wrappers:
        alone = (team is None and region is not None) or (team and is_one(team.num_threads))
        if not (alone or is_one(omp.thread_limit_of(loop))):
            return "PER_WORKER"
    if omp.Distribute in wrappers and not (teams and is_one(teams.num_teams)):
        return "PER_GANG"
    lanes = wrappers.get(omp.Simd)
    return (
        "PER_LANE" if lanes and len(wrappers) == 1 and "safelen" not in lanes.attributes else None
    )


def is_declared_parallel(op: Operation) -> bool:
    return isinstance(op, scf.SteppedLoop | omp.LoopNest) and _grain(op) is not None


def _is_gang_loop(loop: Operation) -> bool:
    """Whether its iterations go to several gangs or teams."""
    region, league = hooks.region_of(loop), loop.enclosing(omp.Teams)
    if isinstance(loop, scf.Parallel):
        has_gangs = isinstance(region, acc.Parallel) and not has_one_gang(region)
        return "gang" in loop.levels and (has_gangs or region is None)
    distributed = isinstance(loop, omp.LoopNest) and any(
        isinstance(op, omp.Distribute) for op in _wrappers(loop)
    )
    return distributed and (not is_one(league.num_teams) if league else region is None)


def _loops(function: func.Func) -> list[CountedLoop]:
    return [
        op
        for op in function.find(CountedLoop)
        if isinstance(op, scf.Parallel | omp.LoopNest) or _is_concurrent(op)
    ]


def meeting_gang_loops(function: func.Func) -> set[Operation]:
    gang_loops: list[Operation] = [loop for loop in _loops(function) if _is_gang_loop(loop)]
    return {loop for loop in gang_loops if _meets_gang_loop(loop, gang_loops)}


def _meets_gang_loop(loop: Operation, gang_loops: list[Operation]) -> bool:
    """Whether its region may run another gang loop, or this one again."""
    region = hooks.region_of(loop)
    if region is None or loop not in gang_loops:
        return False
    repeats = any(isinstance(op, Loop) and region.contains(op) for op in loop.ancestors())
    return repeats or sum(map(region.contains, gang_loops)) > 1


def follow_iterations(
    function: func.Func, table: SymbolTable, real: set[Operation], for_all: Container[Operation]
) -> None:
    """Add the hooks to each loop that is not in one of the constructs with `real` threads.

    In the constructs of `for_all`, the code around the gang loops stands for every gang's.
    """
    repeated = meeting_gang_loops(function)
    for loop in _loops(function):
        in_team = loop.enclosing(omp.Parallel) in real
        if (_is_concurrent(loop) or not in_team) and (grain := _grain(loop)):
            outermost = outermost_of_chain(loop)
            builder = Builder.before(outermost, table)
            traits = [*hooks.family(loop), *(["ACROSS_TEAMS"] if _is_gang_loop(loop) else [])]
            place = hooks.site(builder, "", traits + ["CONCURRENT"] * _is_concurrent(loop))
            level = hooks.ask(builder, "accomp_check_loop", place, hooks.flags(builder, grain))
            start, end = Builder.at_start(loop.body, table), Builder.after(outermost, table)
            hooks.call(start, "accomp_check_iteration", level)
            hooks.call(end, "accomp_check_loop_end", level)
            is_orphan = _is_gang_loop(loop) and hooks.region_of(loop) is None
            if is_orphan:
                level = hooks.ask(builder, "accomp_check_if_every_gang", level)
            if loop in repeated or is_orphan:
                hooks.call(start, "accomp_check_gang_iteration", level)
            if (loop in repeated or is_orphan) or (
                _is_gang_loop(loop) and any(op in for_all for op in loop.ancestors())
            ):
                hooks.call(builder, "accomp_check_gang_loop", level)
                hooks.call(end, "accomp_check_gang_loop_end", level)
        if isinstance(loop, scf.Parallel):
            _run_in_order(loop)
    for op in function.find(omp.OrderedRegion):
        hooks.around(op, table, "accomp_check_exclusive")


def follow_concurrent_loops(function: func.Func, table: SymbolTable, real: set[Operation]) -> None:
    """Make strands of their iterations, where they still have hooks and may run on the host."""
    for step in function.find(func.Call):
        begin = step.operands[0].owner if step.callee == "accomp_check_iteration" else None
        if not isinstance(begin, func.Call) or not may_run_in_team(step, real):
            continue
        if "CONCURRENT" in hooks.traits_of(begin.operands[0]):
            loops = (op for op in step.ancestors() if isinstance(op, scf.For))
            outermost = [loop for loop in loops if not loop.contains(begin)][-1]
            strand = follow_as_strand(outermost, table, "CONCURRENT", 1)
            hooks.call(Builder.after(step, table), "accomp_check_step", strand)


def _run_in_order(loop: scf.Parallel) -> None:
    """A loop with a directive gets a counter that can step past the limit of its index's type."""
    for copy in take_accumulators(loop):
        use_original(copy)
    parts = [split_last_dimension(loop) for _ in loop.lower[1:]]
    for part in *parts, loop:
        part.directive = part.directive or "a parallel loop, run in order"
        run_in_order(part)


def _leave_copies_to_loop(team: omp.Parallel) -> None:
    """Drop the private clauses that the loop repeats, since hooks will separate the two."""
    for var, copy in list(zip(team.private_vars, team.private_arguments, strict=True)):
        if all(isinstance(user, omp.WsLoop) and copy in user.private_vars for user in copy.users):
            copy.replace_uses(var)
            team.remove_private(copy)


def settle_threads(function: func.Func, table: SymbolTable, teams: set[Operation]) -> None:
    """Leave threads to these constructs only."""
    for op in function.find(omp.Parallel):
        builder, limit = Builder.before(op, table), omp.thread_limit_of(op)
        _leave_copies_to_loop(op)
        if op not in teams:
            op.num_threads = builder.constant(1, I32)
        elif op.num_threads and limit:
            counts = (builder.convert(n, I32) for n in (op.num_threads, limit))
            op.num_threads = builder.binary("min", *counts)


def remove_target(target: omp.Target, table: SymbolTable) -> None:
    """Device code could not reach the checker's state, so none may be left."""
    one = Builder.before(target).constant(1, I32)
    leagues = target.find(omp.Teams)
    for teams in leagues:
        teams.num_teams = one
    for var, copy in zip(target.reduction_vars, target.reduction_arguments, strict=True):
        copy.replace_uses(omp.whole_variable(var))
    del target.body.entry.arguments[len(target.map_vars) :]
    if not leagues:
        # The region's thread is the root of a team, whatever host team it belongs to.
        wrap(target, omp.Parallel(num_threads=one))
    lower_target(target, table)
