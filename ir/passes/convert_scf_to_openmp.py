"""Runs `scf.parallel` on a CPU: the outermost loop on threads, the innermost on vector lanes.

    scf.parallel (%j, %i)   ->   omp.parallel { omp.wsloop { (%j) omp.simd { (%i) } } }

A loop that still has the `gang` level is shared among the threads that reach it. Loops between
the outermost and the innermost run in order, as do those of a routine, which threads call.
"""

from __future__ import annotations

from dataclasses import dataclass

from accomp.ir.analysis.affine import known_integer
from accomp.ir.analysis.memory import place_of
from accomp.ir.builder import SymbolTable
from accomp.ir.core import Operation
from accomp.ir.diagnostics import Diagnostics
from accomp.ir.dialects import func, memref, omp, scf
from accomp.ir.dialects.builtin import Module
from accomp.ir.gangs import writes_own_variables
from accomp.ir.hoisting import hoist, is_invariant
from accomp.ir.passes import Pass, bodies
from accomp.ir.reducing import (
    init_of,
    is_own,
    is_scalar_reduction,
    move_reduction,
    use_clauses,
    use_original,
    use_recipe,
)
from accomp.ir.worksharing import (
    run_in_order,
    split_last_dimension,
    take_accumulators,
    to_loop_nest,
    vectorises,
)

FEW_TRIPS = 16
"""Outer loops with fewer iterations than this are not enough to share among threads alone."""


@dataclass(frozen=True)
class ConvertSCFToOpenMP(Pass):
    name = "convert-scf-to-openmp"

    def run(self, module: Module, diagnostics: Diagnostics) -> None:
        table = SymbolTable(module)
        for function in bodies(module):
            pending = function.find(scf.Parallel)[::-1]
            while pending:
                loop = pending.pop()
                threaded = "gang" in loop.levels or _may_fork(loop, function)
                if len(loop.lower) > 1 and not (threaded and _has_few_outer_trips(loop)):
                    pending.append(split_last_dimension(loop))
                if threaded:
                    _share_out(loop, function, table)
                else:
                    _vectorise(loop, table)
            for team in function.find(omp.Parallel):
                _allocate_per_thread(team)


def _may_fork(loop: scf.Parallel, function: func.Func) -> bool:
    if function.routine_level is not None:
        return False
    return not any(isinstance(op, omp.OmpConstruct) and op.concurrent for op in loop.ancestors())


def _has_few_outer_trips(loop: scf.Parallel) -> bool:
    trips = 1
    for bounds in list(zip(loop.lower, loop.upper, loop.step, strict=True))[:-1]:
        lower, upper, step = map(known_integer, bounds)
        if lower is None or upper is None or step is None:
            return False
        trips *= len(range(lower, upper, step))
    return trips < FEW_TRIPS


def _vectorise(loop: scf.Parallel, table: SymbolTable) -> None:
    if not vectorises(loop):
        run_in_order(loop)
        return
    lanes, accumulators = omp.Simd(), take_accumulators(loop)
    to_loop_nest(loop, [lanes])
    for copy in accumulators:
        use_clauses(copy, [lanes], table)


def _share_out(loop: scf.Parallel, function: func.Func, table: SymbolTable) -> None:
    team = loop.enclosing(omp.Parallel)
    scratch = team is not None and writes_own_variables(loop, team)
    lanes = [omp.Simd()] if len(loop.lower) == 1 and vectorises(loop) and not scratch else []
    accumulators = take_accumulators(loop)
    if "gang" in loop.levels:
        # Gangs may differ in which loops they reach, unless nothing guards the loop.
        shared = omp.WsLoop(schedule="static", nowait=loop.parent is not team)
        to_loop_nest(loop, [shared, *lanes])
        reducing: omp.Sharing = shared
    else:
        team, shared = omp.Parallel(), omp.WsLoop()
        to_loop_nest(loop, [team, shared, *lanes])
        reducing = team
    for copy in accumulators:
        if is_own(init_of(copy), team or function):
            use_clauses(copy, lanes, table) if lanes else use_original(copy)
        elif is_scalar_reduction(copy):
            use_clauses(copy, [reducing, *lanes], table)
        else:
            # OpenMP would put each thread's copy of an array on its stack.
            assert shared.next is not None
            move_reduction(copy, shared, shared.next)
            use_recipe(copy, concurrent=True)


def _allocate_per_thread(team: omp.Parallel) -> None:
    """A private array on the heap is allocated once for each thread, not for each iteration."""
    for shared in team.body.entry:
        if not isinstance(shared, omp.WsLoop) or isinstance(shared.nest.parent, omp.Simd):
            continue
        for op in shared.nest.body.entry:
            if isinstance(op, memref.Alloc) and all(is_invariant(n, shared) for n in op.sizes):
                _hoist_allocation(op, shared)


def _hoist_allocation(allocation: memref.Alloc, loop: Operation) -> None:
    frees = [
        op for op in loop.find(memref.Dealloc) if place_of(op.memref).root is allocation.result
    ]
    if not frees:
        return
    for size in allocation.sizes:
        hoist(size, loop)
    allocation.move_before(loop)
    frees[0].memref = allocation.result
    frees[0].move_after(loop)
    for free in frees[1:]:
        free.erase()
