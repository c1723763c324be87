"""Shapes `target` loops for the way that gcc runs OpenMP on NVIDIA GPUs.

There a thread is a warp and only `simd` uses its 32 lanes, but not in a collapsed nest:

    teams distribute parallel for simd collapse(2)   ->   teams distribute parallel for { simd }

libgomp also frees and allocates the warps' stacks at every launch unless they fit in 128 MiB,
which costs more than a short kernel does; so a kernel with little work for each point gets no
more teams than that allows.
"""

from dataclasses import dataclass

from accomp.ir.builder import Builder
from accomp.ir.diagnostics import Diagnostics
from accomp.ir.dialects import func, omp
from accomp.ir.dialects.builtin import Module
from accomp.ir.interfaces import Loop
from accomp.ir.passes import Pass
from accomp.ir.types import I32

TEAMS_WITH_CACHED_STACKS = 128
"""Of 8 warps each, with 128 KiB of stack for a warp."""


@dataclass(frozen=True)
class OmpTuneForNvptx(Pass):
    name = "omp-tune-for-nvptx"

    def run(self, module: Module, diagnostics: Diagnostics) -> None:
        for target in module.find(omp.Target):
            for lanes in target.find(omp.Simd):
                if len(lanes.nest.lower) > 1 and isinstance(lanes.parent, omp.LoopWrapper):
                    _give_lanes_the_last_loop(lanes)
            for teams in target.find(omp.Teams):
                if teams.num_teams is None and _is_light(teams):
                    builder = Builder.before(target)
                    teams.num_teams = builder.constant(TEAMS_WITH_CACHED_STACKS, I32)


def _give_lanes_the_last_loop(lanes: omp.Simd) -> None:
    inner = lanes.nest
    outer = omp.LoopNest(inner.lower[:-1], inner.upper[:-1], inner.step[:-1], inner.inclusive[:-1])
    Builder.before(lanes).insert(outer)
    *indices, last = inner.indices
    for old, new in zip(indices, outer.open(*(index.name for index in indices)), strict=True):
        old.replace_uses(new)
    inner.body.entry.arguments = [last]
    inner.lower, inner.upper, inner.step = inner.lower[-1:], inner.upper[-1:], inner.step[-1:]
    inner.inclusive = inner.inclusive[-1:]
    builder = Builder(outer.body.entry, location=lanes.location)
    builder.insert(lanes.detach())
    builder.insert(omp.Yield())


def _is_light(teams: omp.Teams) -> bool:
    """Whether its work is one pass over its points, with no loop or routine for each."""
    loops = (op for op in teams.find(Loop) if not isinstance(op, omp.LoopNest))
    calls = (op for op in teams.find(func.Call) if op.purity != "none")
    return not any(loops) and not any(calls)
