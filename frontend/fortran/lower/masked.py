"""WHERE and FORALL. Each runs as plain loops unless its statements disturb their own operands."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext

from accomp.frontend.fortran import tree
from accomp.frontend.fortran.lower import (
    arrays,
    assignment,
    boxes,
    calls,
    designators,
    lifetime,
    locality,
    loops,
)
from accomp.frontend.fortran.lower.constructors import Buffer
from accomp.frontend.fortran.lower.context import Context
from accomp.frontend.fortran.lower.overlap import Overlap
from accomp.frontend.fortran.lower.traversal import statements_in
from accomp.frontend.fortran.lower.types import RUNTIME
from accomp.frontend.fortran.lower.values import (
    Array,
    Indices,
    Place,
    Reference,
    element_of,
    number,
)
from accomp.ir.core import Value
from accomp.ir.diagnostics import error
from accomp.ir.types import BOOL, INDEX, VOID_POINTER, MemRefType

Action = Callable[[Indices], object]
Space = Callable[[], AbstractContextManager[object]]
"""Runs what is built inside it once for each active combination of FORALL indices."""

_FLAG = tree.Type("logical", 1)


def _accesses(body: list[tree.Statement]) -> Iterator[tuple[tree.Expr | None, list[tree.Expr]]]:
    """For each step in order: what it defines, and what it reads."""
    for statement in body:
        match statement:
            case tree.Assignment():
                yield statement.target, [statement.value]
            case tree.PointerAssignment():
                yield statement.pointer, [statement.target]
            case tree.CallStatement(call=tree.Call(arguments=[target, *sources])):
                yield target, [source for source in sources if source]
            case tree.Where():
                for branch in statement.branches:
                    yield None, [branch.condition] if branch.condition else []
                    yield from _accesses(branch.body)
            case tree.Forall():
                yield None, _header(statement)
                yield from _accesses(statement.body)


def _header(statement: tree.Forall) -> list[tree.Expr]:
    limits = (limit for control in statement.controls for limit in control[1:])
    return [expr for expr in (*limits, statement.mask) if isinstance(expr, tree.Expr)]


# WHERE


def where(ctx: Context, statement: tree.Where) -> None:
    steps = list(_accesses([statement]))
    for position, (target, _) in enumerate(steps):
        for other, (defined, read) in enumerate(steps if target else ()):
            assert target is not None
            overlap = Overlap(ctx, target, repeated=other > position)
            later = [defined] if defined and other > position else []
            if any(overlap.threatens(expr) for expr in (*read, *later)):
                _stepwise(ctx, statement, None)
                return
    masks: list[Array] = []
    action = _fused(ctx, statement.branches, masks)
    with ctx.loops(masks[0].extents) as indices:
        action(indices)


def _fused(ctx: Context, branches: Sequence[tree.Branch], masks: list[Array]) -> Action:
    b, first = ctx.builder, branches[0]
    mask = ctx.array(first.condition) if first.condition else None
    masks += [mask] if mask else []
    actions = [
        _fused(ctx, statement.branches, masks)
        if isinstance(statement, tree.Where)
        else _action(ctx, statement)
        for statement in first.body
        if not isinstance(statement, tree.Comment)
    ]
    otherwise = _fused(ctx, branches[1:], masks) if branches[1:] else None

    def run(indices: Indices) -> None:
        with (
            b.if_(number(mask.element(indices))) if mask else nullcontext() as test,
            ctx.temporaries(),
        ):
            for action in actions:
                action(indices)
        if otherwise and test:
            with b.inside(test.otherwise), ctx.temporaries():
                otherwise(indices)

    return run


def _action(ctx: Context, statement: tree.Statement, mask: Array | None = None) -> Action:
    """What assigns one element. With `mask`, the right-hand side is saved first if need be."""
    if isinstance(statement, tree.CallStatement):
        assert isinstance(statement.call, tree.Call)
        return calls.elemental_subroutine(ctx, statement.call)
    assert isinstance(statement, tree.Assignment)
    type_, source = statement.value.type, ctx.evaluate(statement.value)
    if mask is not None and Overlap(ctx, statement.target).threatens(statement.value):
        if isinstance(value := source, Array):
            source = saved = ctx.temporary(value)
            _under(ctx, mask, lambda at: ctx.put(saved.at(at), value.element(at), type_))
        else:
            source = lifetime.detached(ctx, value, type_)
    target = ctx.array(statement.target)
    return lambda at: assignment.assign(ctx, target.at(at), element_of(source, at), target.type)


def _under(ctx: Context, mask: Array, action: Action) -> None:
    with (
        ctx.loops(mask.extents) as at,
        ctx.builder.if_(number(mask.element(at))),
        ctx.temporaries(),
    ):
        action(at)


def _stepwise(ctx: Context, statement: tree.Where, pending: Array | None) -> None:
    for branch in statement.branches:
        mask = pending
        if branch.condition is not None:
            mask = _narrowed(ctx, pending, ctx.array(branch.condition))
            pending = _without(ctx, pending, mask)
        assert mask is not None
        for inner in branch.body:
            ctx.builder.location = inner.location
            with ctx.temporaries():
                if isinstance(inner, tree.Where):
                    _stepwise(ctx, inner, mask)
                elif not isinstance(inner, tree.Comment):
                    _under(ctx, mask, _action(ctx, inner, mask))


def _narrowed(ctx: Context, outer: Array | None, condition: Array) -> Array:
    def element(indices: Indices) -> Value:
        def inner() -> Value:
            with ctx.temporaries():
                return number(condition.element(indices))

        return ctx.builder.and_then(number(outer.element(indices)), inner) if outer else inner()

    return arrays.copy_of(ctx, Array(_FLAG, condition.extents, element))


def _without(ctx: Context, outer: Array | None, taken: Array) -> Array:
    def element(indices: Indices) -> Value:
        free = ctx.builder.logical_not(number(taken.element(indices)))
        return ctx.builder.binary("&", number(outer.element(indices)), free) if outer else free

    return Array(_FLAG, taken.extents, element)


# FORALL


def forall(
    ctx: Context,
    statement: tree.Forall,
    outer: Space = nullcontext,
    outer_indices: Sequence[tree.Variable] = (),
) -> None:
    indices = [*outer_indices, *(control.variable for control in statement.controls)]
    controls = locality.in_memory_order(statement.controls, statement.body)
    body = [inner for inner in statement.body if not isinstance(inner, tree.Comment)]
    header = _header(statement)

    @contextmanager
    def declared() -> Iterator[None]:
        with ExitStack() as nest:
            nest.enter_context(outer())
            nest.enter_context(loops.index_space(ctx, controls))
            if statement.mask is not None:
                nest.enter_context(ctx.builder.if_(ctx.value(statement.mask)))
                nest.enter_context(ctx.temporaries())
            yield

    space: Space = declared
    if len(body) > 1 or any(isinstance(inner, tree.Forall | tree.Where) for inner in body):
        overlaps = [Overlap(ctx, t, True, set(indices)) for t, _ in _accesses(body) if t]
        if any(overlap.threatens(expr, False) for overlap in overlaps for expr in header):
            space = _recorded(ctx, declared, indices)
        header = []
    for inner in body:
        ctx.builder.location = inner.location
        with ctx.temporaries():
            if isinstance(inner, tree.Forall):
                forall(ctx, inner, space, indices)
            elif _disturbs_itself(ctx, inner, header, set(indices)):
                _deferred(ctx, inner, space)
            else:
                with space():
                    ctx.execute([inner])


def _disturbs_itself(
    ctx: Context, statement: tree.Statement, header: list[tree.Expr], indices: set[tree.Variable]
) -> bool:
    steps = list(_accesses([statement]))
    read = [*header, *(expr for _, sources in steps for expr in sources)]
    for target in (target for target, _ in steps if target):
        overlap = Overlap(ctx, target, True, indices)
        if overlap.threatens_subscripts(target) or any(map(overlap.threatens, read)):
            return True
    return False


def _recorded(ctx: Context, space: Space, indices: list[tree.Variable]) -> Space:
    """The combinations that are active now, whatever becomes of the mask and the bounds."""
    b, buffer, pointer = ctx.builder, Buffer(ctx, "active"), MemRefType(INDEX)
    size = b.mul(b.size_of(INDEX), len(indices))
    with space():
        entry = b.convert(buffer.extend(size), pointer)
        for position, index in enumerate(indices):
            ctx.store(number(ctx.known[index]), b.offset(entry, position))

    @contextmanager
    def replay() -> Iterator[None]:
        with ctx.loops([b.div(buffer.part("used"), size)]) as (row,):
            entry = b.offset(b.convert(buffer.part("data"), pointer), b.mul(row, len(indices)))
            for position, index in enumerate(indices):
                stored = b.load(b.offset(entry, position))
                ctx.known[index] = b.convert(stored, ctx.types.stored(index.type))
            yield

    return replay


def _deferred(ctx: Context, statement: tree.Statement, space: Space) -> None:
    """Logs every store, and makes them all once everything has been read."""
    b, log = ctx.builder, Buffer(ctx, "stores")

    def later(target: Reference) -> Reference:
        arguments = [log.address, target.address, arrays.size_in_bytes(ctx, target), ctx.where()]
        slot = b.convert(ctx.runtime("accomp_defer", arguments, VOID_POINTER), target.address.type)
        return target._replace(address=slot)

    mask = None
    if isinstance(statement, tree.Where) and len(list(statements_in([statement]))) == 2:
        _, mask, (statement,) = statement.branches[0]
    with space():
        if isinstance(statement, tree.PointerAssignment) and (
            box := designators.box_of(ctx, statement.pointer)
        ):
            slot = boxes.new_box(ctx, box.variable)
            assignment.associate(ctx, slot, statement.target, statement.bounds)
            arrays.move(ctx, later(Place(box.address)), Place(slot.address))
        elif isinstance(statement, tree.Assignment) and not any(
            ctx.types.traits(statement.target.type)[1:]
        ):
            source, type_ = ctx.evaluate(statement.value), statement.target.type
            target = assignment.variable_at(ctx, statement.target)
            if isinstance(array := target, Array):
                always = Array(_FLAG, array.extents, lambda _: b.constant(1, BOOL))
                active = ctx.array(mask) if mask else always
                _under(
                    ctx,
                    active,
                    lambda at: ctx.put(later(array.at(at)), element_of(source, at), type_),
                )
            else:
                ctx.put(later(array), element_of(source, ()), type_)
        else:
            message = "this FORALL statement may change what it reads, which is not supported"
            raise error(statement.location, f"{message} for its kind of assignment")
    b.call_library(RUNTIME, "accomp_commit", [log.address])
