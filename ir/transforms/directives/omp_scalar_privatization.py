"""Gives each iteration of a `target` loop its own copy of the scalars that it uses as scratch.

By OpenMP 4.5, 2.15.5, an unlisted scalar is firstprivate to the region, and so is shared by the
threads inside. Real codes forget `private` there, and work only while the scalar stays in a
register. If each iteration writes it before reading it, a copy of its own changes no right program.
Either way the source has a race, and gets a warning, as does the same mistake on the host.

A Fortran `simd` loop's index is private to the team around it too, with no warning, if nothing
can tell. OpenMP 5.2, 5.1.1, makes it so; in 4.5 each thread stores the final value to the original.

    omp.target { omp.loop_nest { t = a[i]; b[i] = t } }
      ->   omp.target { omp.loop_nest { %t = memref.alloca; t = a[i]; b[i] = t } }
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from accomp.ir.analysis.addresses import (
    captured_variables,
    global_of,
    is_scalar_variable,
    is_variable,
    users_in,
)
from accomp.ir.analysis.effects import call_touches_memory
from accomp.ir.analysis.liveness import Liveness
from accomp.ir.analysis.memory import Aliases, variable_name
from accomp.ir.core.builder import Builder, SymbolTable
from accomp.ir.core.diagnostics import Diagnostics
from accomp.ir.core.interfaces import SymbolOp
from accomp.ir.core.operations import Operation, Value
from accomp.ir.core.types import MemRefType, pointee_of
from accomp.ir.dialects import memref, omp, scf
from accomp.ir.dialects.builtin import Module
from accomp.ir.transforms import Pass, bodies
from accomp.ir.transforms.directives.recipes import privatizer

_STARTS_THREADS = omp.Parallel | omp.Teams | omp.Deferrable


class OmpScalarPrivatization(Pass):
    name = "omp-scalar-privatization"
    keep_shared: bool = False
    """Leave the races in, for the checker to find."""

    def run(self, module: Module, diagnostics: Diagnostics) -> None:
        if module.language == "fortran":
            _privatize_indices_of_lanes(module)
        symbols = module.symbols()
        for target in module.find(omp.Target):
            listed = {*target.operands, *(info.var for info in target.maps())}
            unlisted = [
                var
                for var in captured_variables(target)
                if is_scalar_variable(var) and var not in listed
                if (symbol := global_of(var, symbols)) is None or not symbol.declare_target
            ]
            for nest in () if self.keep_shared else reversed(target.find(omp.LoopNest)):
                if not nest.find(omp.Scan):
                    candidates = [var for var in unlisted if _only_in(nest, target, var)]
                    _privatize(nest, candidates, diagnostics)
        for nest in () if self.keep_shared else module.find(omp.LoopNest):
            if not nest.enclosing(omp.Target):
                _warn_on_host(nest, symbols, diagnostics)


def _privatize_indices_of_lanes(module: Module) -> None:
    for function in bodies(module):
        pairs = dict.fromkeys(
            pair for lanes in function.find(omp.Simd) for pair in _shared_indices(lanes)
        )
        if not pairs:
            continue
        outside = Liveness.in_function(function.body, [var for _, var in pairs], Aliases())
        for team, var in [
            (team, var)
            for team, var in pairs
            if not outside.after(team, var) and all(map(_sees_own_store, users_in(team, var)))
        ]:
            team.add_private(var, privatizer(SymbolTable(module), var, "private"))


def _shared_indices(lanes: omp.Simd) -> Iterator[tuple[omp.Sharing, Value]]:
    """Only where no thread but the one that starts the team has the variable."""
    teams = [op for op in lanes.ancestors() if isinstance(op, _STARTS_THREADS)]
    if not teams or isinstance(teams[0], omp.Deferrable):
        return
    team, *outer = teams
    names = {index.name for index in lanes.nest.indices}
    for var in (op.memref for op in lanes.block if isinstance(op, memref.Store)):
        is_index = is_variable(var) and variable_name(var) in names
        if is_index and not var.is_defined_in(team) and all(map(var.is_defined_in, outer)):
            yield team, var


def _sees_own_store(user: Operation) -> bool:
    """Whether it stores, or loads what its thread has stored with no way to synchronise since."""
    if not isinstance(user, memref.Load):
        return isinstance(user, memref.Store) and not isinstance(user.value.type, MemRefType)
    op = user.previous
    while op is not None and not (isinstance(op, memref.Store) and op.memref is user.memref):
        if any(map(_may_synchronise, op.walk())):
            return False
        op = op.previous
    return op is not None


def _may_synchronise(op: Operation) -> bool:
    is_directive = isinstance(op, omp.OmpDirective) and not isinstance(op, omp.Simd)
    return is_directive or call_touches_memory(op)


def _warn_on_host(
    nest: omp.LoopNest, symbols: Mapping[str, SymbolOp], diagnostics: Diagnostics
) -> None:
    """Only of a scalar that every iteration sets and then reads, such as an inner loop's index."""
    team = nest.enclosing(omp.Parallel)
    if team is None or not nest.enclosing(omp.WsLoop):
        return
    for store in nest.find(memref.Store):
        var = store.memref
        if not is_variable(var) or not is_scalar_variable(var) or var.is_defined_in(team):
            continue
        between = (op for op in store.ancestors() if op is not nest and nest.contains(op))
        always = all(isinstance(op, scf.ExecuteRegion) for op in between)
        first = next(op for op in nest.walk() if var in op.operands)
        is_read = any(isinstance(op, memref.Load) for op in users_in(nest, var))
        symbol = global_of(var, symbols)
        if always and first is store and is_read and not (symbol and symbol.thread_local):
            name = variable_name(var)
            message = f"the loop's threads share '{name}', so it races: add 'private({name})'"
            diagnostics.warning(store.location, message)


def _only_in(nest: omp.LoopNest, target: omp.Target, var: Value) -> bool:
    """Whether the loop sets it, and the region only loads and stores it, all in the loop."""
    users = users_in(target, var)
    return any(isinstance(user, memref.Store) for user in users) and all(
        isinstance(user, memref.Access) and user.address is var and nest.contains(user)
        for user in users
    )


def _warn(nest: omp.LoopNest, var: Value, is_scratch: bool, diagnostics: Diagnostics) -> None:
    shared_out = any(isinstance(op, omp.WsLoop | omp.Distribute) for op in nest.ancestors())
    store = next(op for op in nest.walk() if isinstance(op, memref.Store) and op.memref is var)
    guarded = omp.Atomic | omp.Critical | omp.OrderedRegion
    if not shared_out or any(isinstance(op, guarded) for op in store.ancestors()):
        return
    name = variable_name(var)
    if is_scratch:
        outcome = f"accomp makes it private, but other compilers will not: add 'private({name})'"
    else:
        outcome = "an iteration may read another's value, so the loop races"
    diagnostics.warning(store.location, f"the loop's threads share '{name}'; {outcome}")


def _privatize(nest: omp.LoopNest, candidates: list[Value], diagnostics: Diagnostics) -> None:
    if not candidates:
        return
    liveness = Liveness(nest.body, candidates, Aliases())
    scratch = [var for var in candidates if not liveness.at_entry(var)]
    for var in candidates:
        _warn(nest, var, var in scratch, diagnostics)
    for var in scratch:
        own = Builder.at_start(nest.body).variable(pointee_of(var.type), variable_name(var))
        var.replace_uses_in(nest, own)
