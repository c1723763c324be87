"""DO CONCURRENT."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import cast

from accomp.frontend.directives.model import Association, Directive, Fragment
from accomp.frontend.fortran import tree
from accomp.frontend.fortran.lower import (
    arrays,
    directives,
    do_loops,
    forall,
    lifetime,
    locality,
    statics,
)
from accomp.frontend.fortran.lower.context import Context, is_compute_region
from accomp.frontend.fortran.lower.definitions import may_define
from accomp.frontend.fortran.lower.types import is_boxed, is_number
from accomp.frontend.fortran.lower.values import Array, Entity, Place, Reference
from accomp.frontend.fortran.tree.traversal import name_of, statements_in, variables_in
from accomp.ir.core.operations import Block, Value
from accomp.ir.dialects import scf


def do_concurrent(ctx: Context, loop: tree.DoConcurrent) -> None:
    b, controls = ctx.builder, locality.in_memory_order(loop.controls, loop.body)
    parallel, scratch = locality.analyse(ctx, loop)
    if _is_host_code_beside_a_device(ctx):
        if ctx.unit.options.offloads_concurrent:
            _offload(ctx, loop, parallel and not locality.changes_its_mask(ctx, loop), scratch)
            return
        _warn_if_data_are_on_the_device(ctx, loop)
    outer = {v: statics.entity_of(ctx, v) for v in (*loop.local, *loop.local_init, *scratch)}
    with ExitStack() as nest:
        is_last, mask, outside = None, loop.mask, b.block
        if _is_under_directive(ctx, loop):
            _declare_indices(ctx, controls)
            nest.enter_context(_counted(ctx, controls))
        elif locality.changes_its_mask(ctx, loop):
            nest.enter_context(ctx.temporaries())
            indices = [control.variable for control in controls]
            nest.enter_context(
                forall.recorded(ctx, forall.masked_space(ctx, controls, mask), indices)()
            )
            mask = None
        elif loop.reductions and parallel and not ctx.directives and not ctx.is_device_routine:
            _declare_indices(ctx, controls)
            nest.enter_context(_reducing(ctx, loop, scratch))
            nest.enter_context(_counted(ctx, controls))
        elif parallel and not loop.reductions:
            is_last = nest.enter_context(do_loops.index_space(ctx, controls, parallel=True))
        else:
            nest.enter_context(do_loops.index_space(ctx, controls))
        if ctx.unit.options.for_checker:
            _mark_loops(ctx, loop, outside)
        if mask is not None:
            nest.enter_context(b.if_(ctx.value(mask)))
            nest.enter_context(ctx.temporaries())
        for variable in (*loop.local, *loop.local_init, *(scratch if is_last else ())):
            ctx.entities[variable] = _local_copy(ctx, variable, variable in loop.local_init)
        if scratch and is_last:
            _keep_last(ctx, is_last, {variable: outer[variable] for variable in scratch})
        do_loops.body(ctx, loop)
    ctx.entities.update(outer)


def _mark_loops(ctx: Context, loop: tree.DoConcurrent, outside: Block) -> None:
    """Those that have been opened since `outside` promise what DO CONCURRENT does."""
    block = ctx.builder.block
    while block is not outside:
        op = block.parent
        if isinstance(op, scf.SteppedLoop):
            op.do_concurrent = True
            op.reduced = tuple(variable.name for _, variable in loop.reductions)
            op.shared = tuple(variable.name for variable in loop.shared)
        block = op.block


def _is_under_directive(ctx: Context, loop: tree.DoConcurrent) -> bool:
    return any(
        governing.directive.association is Association.LOOP and loop in governing.body
        for governing in ctx.directives[-1:]
    )


def _declare_indices(ctx: Context, controls: Sequence[tree.LoopControl]) -> None:
    for index, *_ in controls:
        address = ctx.builder.variable(ctx.types.stored(index.type), index.name, exclusive=True)
        ctx.entities[index] = Entity(address)


@contextmanager
def _counted(ctx: Context, controls: Sequence[tree.LoopControl]) -> Iterator[None]:
    """Ordinary DO loops, which is what directives apply to."""
    with ExitStack() as nest:
        for control in controls:
            nest.enter_context(do_loops.counting(ctx, control))
        yield


class _Listed(directives.Names):
    """The names in a directive that stands for the loop's locality."""

    def __init__(self, ctx: Context, variables: list[tree.Variable]) -> None:
        self.ctx = ctx
        self.variables = {variable.name: variable for variable in variables}

    def expression(self, fragment: Fragment) -> tree.Expr:
        return name_of(self.variables[fragment.text])

    def constant(self, expression: Fragment) -> int:
        return int(expression.text)


def _directive(loop: tree.DoConcurrent, *words: str) -> Directive:
    from accomp.frontend.directives.parser import parse

    parsed = parse([Fragment(" ".join(words), loop.location)], "fortran")
    return parsed._replace(text="do concurrent")


def _locality_clauses(loop: tree.DoConcurrent, scratch: list[tree.Variable]) -> list[str]:
    clauses = [f"reduction({operator}:{variable.name})" for operator, variable in loop.reductions]
    return clauses + [f"lastprivate({variable.name})" for variable in scratch]


@contextmanager
def _reducing(
    ctx: Context, loop: tree.DoConcurrent, scratch: list[tree.Variable]
) -> Iterator[None]:
    directive = _directive(loop, "omp parallel do", *_locality_clauses(loop, scratch))
    names = _Listed(ctx, [*scratch, *(variable for _, variable in loop.reductions)])
    with ctx.unit.directives.construct(directives.over_all_indices(ctx, directive, [loop]), names):
        yield


def _is_host_code_beside_a_device(ctx: Context) -> bool:
    if not ctx.unit.may_offload or ctx.is_device_routine:
        return False
    inside = any(map(is_compute_region, ctx.directives))
    return not inside and ctx.procedure not in ctx.unit.called_on_the_device


def _offload(
    ctx: Context, loop: tree.DoConcurrent, parallel: bool, scratch: list[tree.Variable]
) -> None:
    """A loop that cannot be parallel runs on one of the device's threads, beside its data."""
    words, listed = ["omp target"], []
    if parallel:
        words += "teams distribute parallel do", f"collapse({len(loop.controls)})"
        words += _locality_clauses(loop, scratch)
        listed = [*scratch, *(variable for _, variable in loop.reductions)]
    # OpenMP would give the region its own copy of any other scalar.
    defined = may_define(loop.body) - {*listed, *loop.local, *loop.local_init}
    outer = (v for v in defined if v and (v in ctx.entities or statics.is_static(ctx.unit, v)))
    shared = sorted((v for v in outer if not v.rank and is_number(v.type)), key=lambda v: v.name)
    words += (f"map({variable.name})" for variable in shared)
    names = _Listed(ctx, [*listed, *shared])
    names.body = [loop]
    statement = tree.DirectiveStatement(
        loop.location, _directive(loop, *words), [loop], cast(tree.ClauseScope, names)
    )
    directives.govern(ctx, statement, names)


def _warn_if_data_are_on_the_device(ctx: Context, loop: tree.DoConcurrent) -> None:
    """Once for a file, if the procedure has put one of the loop's arrays there."""
    if ctx.procedure is None or ctx.unit.warned_of_concurrent:
        return
    arrays_used = {variable.name for variable in variables_in(loop.body) if variable.rank}
    for each in statements_in(ctx.procedure.body or []):
        if each is loop:
            return
        if not isinstance(each, tree.DirectiveStatement) or "data" not in each.directive.name:
            continue
        if arrays_used.intersection(directives.mapped_names(each)):
            ctx.unit.warned_of_concurrent = True
            message = "DO CONCURRENT runs on the host, but a directive maps its data to the device"
            ctx.unit.diagnostics.warning(loop.location, f"{message}; --stdpar runs it there")
            return


def _keep_last(
    ctx: Context, is_last: Callable[[], Value], originals: dict[tree.Variable, Entity]
) -> None:
    """Leave these variables with the last iteration's values, as programs expect."""
    b = ctx.builder

    def keep() -> None:
        with b.if_(is_last()) as test:
            test.last_iteration = True
            for variable, original in originals.items():
                b.store(b.load(ctx.entities[variable].value), original.value)

    ctx.defer(keep)


def _local_copy(ctx: Context, variable: tree.Variable, initialized: bool) -> Entity:
    b, entity, type_ = ctx.builder, ctx.entities[variable], variable.type
    if is_boxed(variable) or not (variable.rank or type_.category == "character"):
        address = b.variable(
            ctx.types.variable(variable), variable.name, exclusive=not variable.target
        )
        if type_.has_lengths and not is_boxed(variable):
            _start_copy(ctx, Place(address), Place(entity.value), type_, initialized)
        elif initialized:
            b.store(b.load(entity.value), address)
        elif not is_boxed(variable):
            lifetime.apply(ctx, "initialize", Place(address), type_)
        return entity._replace(value=address)
    extents = b.view_dims(entity.value, "extent")
    memory = arrays.scratch(ctx, ctx.types.stored(type_), extents, variable.name)
    copy = Entity(b.view(memory, b.view_dims(entity.value, "lower"), extents, name=variable.name))
    own, original = (arrays.contents(ctx, e, type_, variable.rank) for e in (copy, entity))
    _start_copy(ctx, own, original, type_, initialized)
    return copy


def _start_copy(
    ctx: Context,
    own: Reference | Array,
    original: Reference | Array,
    type_: tree.Type,
    initialized: bool,
) -> None:
    if initialized:
        lifetime.put_all(ctx, own, original, type_)
    else:
        lifetime.initialize_like(ctx, own, type_, original)
    if type_.has_lengths:
        ctx.defer(lambda: lifetime.apply(ctx, "release", own, type_))
