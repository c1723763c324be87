"""Makes a program check its own data movement and parallel loops as it runs on the host.

It runs once every variable has its data attribute and its private copies, and leaves the data
directives for the host's lowering to remove.

    acc.parallel dataOperands(%a) { scf.parallel { store %a[%i] } }
        ->   open; map(%a); launch; loop; scf.for { iteration; WRITE(%a[%i]); store %a[%i] }; close
"""

from __future__ import annotations

from typing import NamedTuple

from accomp.ir.analysis import calls
from accomp.ir.core.builder import SymbolTable
from accomp.ir.core.diagnostics import Diagnostics
from accomp.ir.core.operations import Operation
from accomp.ir.dialects import acc, func, omp
from accomp.ir.dialects.builtin import Module
from accomp.ir.targets.check import directives, gangs, iterations, nests, routines, strips, teams
from accomp.ir.targets.check.accesses import Accesses
from accomp.ir.targets.check.calls import Calls
from accomp.ir.targets.check.device_pointers import DevicePointers
from accomp.ir.targets.check.link_firstprivate_copies import LostResults
from accomp.ir.targets.check.repeated_stores import RepeatedStores
from accomp.ir.targets.check.repeats import Repeats
from accomp.ir.targets.check.stack import announce_frames
from accomp.ir.targets.check.traits import AccessTraits
from accomp.ir.targets.check.variables import Variables
from accomp.ir.targets.check.windows import Windows
from accomp.ir.transforms import Pass, bodies
from accomp.ir.transforms.directives.gangs import to_scope
from accomp.ir.transforms.directives.materialize import require_materialized


class InstrumentOffload(Pass):
    name = "instrument-offload"
    needs = ("acc-loop-to-scf", "omp-privatization")

    def run(self, module: Module, diagnostics: Diagnostics) -> None:
        require_materialized(module)
        table = SymbolTable(module)
        # The hooks have effects of their own, so all that depends on effects is decided first.
        whole = _Module.of(table)
        functions = [_Function(each, whole) for each in bodies(module)]
        for prepared in functions:
            prepared.instrument()
        announce_frames(list(bodies(module)), table)
        directives.map_declared_globals(table)


class _Module(NamedTuple):
    """What each function needs to know of the others."""

    table: SymbolTable
    summaries: calls.Accesses
    detaches: bool
    in_lanes: set[Operation]
    """The functions that `simd` loops call."""
    routines: set[Operation]
    """Those that may run on a device."""

    @classmethod
    def of(cls, table: SymbolTable) -> _Module:
        module, symbols = table.module, table.symbols
        marked = [each for each in bodies(module) if each.routine_level or each.declare_target]
        on_device = (*module.find_any(acc.Compute, omp.Target), *marked)
        return cls(
            table,
            calls.Accesses(symbols),
            any(task.event is not None for task in module.find(omp.Task)),
            {each for loop in module.find(omp.Simd) for each in calls.called_by(loop, symbols)},
            {*marked, *(each for code in on_device for each in calls.called_by(code, symbols))},
        )


class _Function:
    def __init__(self, function: func.Func, whole: _Module) -> None:
        table, summaries, detaches, in_lanes, on_device = whole
        self._function, self._table = function, table
        self._lost = lost = LostResults(function, table, detaches)
        self._followed = followed = teams.followed_teams(function)
        self._teams = teams.Teams(function, table, followed, detaches)
        self._gangs = gangs.Gangs(function, table, followed)
        reductions = gangs.expand_reductions(function, table)
        self._variables = Variables(function, table, reductions, followed, lost.variables)
        crowded = self._gangs.regions_with_repeated_writes()
        self._windows = Windows(function, summaries, self._variables, followed, crowded)
        self._traits = AccessTraits(function, table, followed)
        self._stores = RepeatedStores(function, table, self._gangs, on_device)
        traits, keeps_hooks = self._traits.of_access, function in in_lanes or function in on_device
        self._repeats = Repeats(function, traits, keeps_hooks)
        self._accesses = Accesses(
            table, self._variables, traits, followed, self._windows.of_load, self._stores.sources
        )

    def instrument(self) -> None:
        function, table = self._function, self._table
        call_hooks = Calls(table, self._variables, self._accesses)
        written = list(function.walk())
        self._windows.open(table)
        for op in written:
            directives.instrument(op, table)
        directives.follow_declared_allocatables(function, table)
        self._gangs.instrument()
        for op in written:
            if (
                op.is_attached
                and op not in self._repeats.accesses
                and not routines.redirect(op, table)
            ):
                self._accesses.instrument(op)
                call_hooks.instrument(op)
        self._traits.instrument()
        self._stores.instrument()
        self._windows.hoist_bases()
        self._variables.announce()
        self._lost.instrument()
        iterations.follow_iterations(function, table, self._followed, self._gangs.standing_for_all)
        nests.check_nests(function, table, self._teams.in_strands)
        self._teams.steps_in = nests.check_host_nests(function, table, self._teams.lone_loops)
        iterations.follow_concurrent_loops(function, table, self._followed)
        strips.check_in_strips(function, table)
        DevicePointers(function, table).instrument()
        iterations.settle_threads(function, table, self._followed)
        for compute in function.find(acc.Compute):
            to_scope(compute)
        for target in function.find(omp.Target):
            iterations.remove_target(target, table)
        self._teams.instrument()
        strips.check_shares_in_strips(function, table)
        self._repeats.run_once_in_loops()
