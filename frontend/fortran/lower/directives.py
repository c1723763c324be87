"""Hands OpenACC and OpenMP directives to the lowering that both languages share."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from accomp.frontend.directives.model import (
    Association,
    Clause,
    Directive,
    Fragment,
    Modifier,
    Variable,
)
from accomp.frontend.directives.scope import Borrowing, DataObject
from accomp.frontend.fortran import tree
from accomp.frontend.fortran.lower import (
    arrays,
    boxes,
    designators,
    device_dispatch,
    functions,
    lifetime,
    statics,
)
from accomp.frontend.fortran.lower.context import Context, is_compute_region
from accomp.frontend.fortran.lower.definitions import may_define
from accomp.frontend.fortran.lower.signatures import captured_by
from accomp.frontend.fortran.lower.types import has_defaults, is_boxed, is_sized
from accomp.frontend.fortran.lower.values import Array, Box, Entity, Place, Reference
from accomp.frontend.fortran.tree.traversal import (
    Designator,
    named_by,
    root_of,
    variables_in,
    walk,
)
from accomp.ir.core.diagnostics import error
from accomp.ir.core.operations import Value
from accomp.ir.core.types import MemRefType, Type, ViewType, is_arithmetic, pointee_of
from accomp.ir.dialects import lang

_TYPE_TABLE = "the table of types"
_BY_VALUE_CLAUSES = ("private", "firstprivate", "shared", "linear", "uniform")
_COPYING_CLAUSES = ("private", "firstprivate", "lastprivate", "copyprivate")
_SHARING_CLAUSES = (*_COPYING_CLAUSES, "shared", "reduction", "linear")
_PRIVATIZING_CLAUSES = (
    *("private", "firstprivate", "lastprivate", "linear"),
    *("reduction", "task_reduction", "in_reduction"),
)


class Names:
    """The `SourceScope` of a Fortran directive."""

    clauses: Sequence[Clause] = ()
    body: Sequence[tree.Statement] = ()
    family = "omp"

    def __init__(self, ctx: Context, statement: tree.DirectiveStatement) -> None:
        self.ctx = ctx
        self.names = statement.names
        self.body = statement.body
        self.directive = statement.directive
        self.clauses = statement.directive.clauses
        self.family = statement.directive.family

    def expression(self, fragment: Fragment) -> tree.Expr:
        return self.names.expression(fragment)

    def _scalar(self, fragment: Fragment, category: str) -> Value:
        expr = self.expression(fragment)
        if expr.rank or expr.type.category != category:
            raise error(fragment.location, f"expected a scalar {category} expression")
        return self.ctx.value(expr)

    def integer(self, expression: Fragment) -> Value:
        return self._scalar(expression, "integer")

    def condition(self, expression: Fragment) -> Value:
        return self._scalar(expression, "logical")

    def constant(self, expression: Fragment) -> int | None:
        value = self.expression(expression).value
        return int(value) if isinstance(value, int) else None

    def text(self, expression: Fragment) -> str | tuple[Value, Value | None]:
        expr = self.expression(expression)
        if expr.rank or expr.type.category != "character" or expr.type.kind != 1:
            raise error(expression.location, "expected a scalar of default character kind")
        if isinstance(expr.value, bytes):
            return expr.value.decode(errors="replace")
        found = self.ctx.text(expr)
        return found.address, found.length

    def objects(self, designator: Fragment) -> Sequence[DataObject]:
        ctx, text = self.ctx, designator.text.strip()
        if text == _TYPE_TABLE:
            return [DataObject(text, ctx.entities[ctx.unit.device_types.table].value)]
        if text.startswith("/"):
            members = self.names.common(designator).members
            return [_object(v.name, v, statics.entity_of(ctx, v).value) for v in members]
        expr = self.expression(designator)
        root, variable = root_of(expr), named_by(expr)
        if expr.value is not None or (root is not None and (root.parameter or root in ctx.known)):
            return []
        if not isinstance(expr, Designator) or root is None:
            raise error(designator.location, f"'{text}' is not a variable")
        if variable is None:
            raise error(designator.location, f"'{text}' is not a whole variable or component")
        if variable.holder and isinstance(expr, tree.Component):
            variable = variable.holder
            expr = tree.Component(expr.location, variable.type, variable.shape, expr.base, variable)
        value = designators.unopened(ctx, expr).value
        clause = self._clause_of(designator)
        if root.cray_pointer and clause in _SHARING_CLAUSES:
            raise error(
                designator.location, f"'{text}' is a Cray pointee; list its pointer instead"
            )
        if clause in _COPYING_CLAUSES or (clause == "copyin" and "thread_local" in root.marks):
            if variable.type.polymorphic and not is_boxed(variable):
                what = "a private copy of a polymorphic dummy"
                raise error(designator.location, f"{what} is not supported")
            lifetime.allow_copies(ctx, variable)
        elif variable.type.polymorphic and is_boxed(variable) and clause != "shared":
            data = ctx.builder.field(value, "bytes")
            found = _object(text, variable, data, statics.entity_of(ctx, root).value)
            return [self._with_declared_type(found, variable)]
        whole = None if variable is root else statics.entity_of(ctx, root).value
        found = _object(text if whole else variable.name, variable, value, whole)
        found = self._initializing(self._with_declared_type(found, variable), variable)
        if self.family == "acc" and clause not in (*_SHARING_CLAUSES, "deviceptr", "use_device"):
            parts = _automatic_parts(ctx, expr, text, statics.entity_of(ctx, root).value)
            return [found, *parts]
        return [found]

    def _with_declared_type(self, found: DataObject, variable: tree.Variable) -> DataObject:
        type_ = variable.type
        is_bytes = is_boxed(variable) or isinstance(found.value.type, ViewType)
        if not (type_.polymorphic and type_.derived and is_bytes):
            return found
        return found._replace(declared_type=self.ctx.types.record(type_.derived))

    def _initializing(self, found: DataObject, variable: tree.Variable) -> DataObject:
        ctx = self.ctx
        type_ = variable.type
        if not lifetime.needs(ctx, "initialize", type_):
            return found

        def initialize(address: Value) -> None:
            if type_.lengths:
                what = "a reduction of a type with LEN parameters"
                raise error(ctx.builder.location, f"{what} is not supported")
            lifetime.apply(ctx, "initialize", Place(address), variable.type)

        def set_defaults(copy: Value) -> None:
            with ctx.temporaries():
                lifetime.set_defaults(ctx, _operand(ctx, copy, variable), variable.type)

        if type_.polymorphic:
            return found._replace(set_defaults=set_defaults if variable.allocatable else None)
        derived = None if variable.pointer else type_.derived
        defaults = set_defaults if derived and has_defaults(derived) else None
        return found._replace(initialize=initialize, set_defaults=defaults)

    def _clause_of(self, designator: Fragment) -> str | None:
        clauses = (c for c in self.clauses if any(v.base is designator for v in c.variables))
        return next((clause.name for clause in clauses), None)

    def elements(self, array: Fragment) -> tuple[Value, Value]:
        expr = self.expression(array)
        if expr.rank != 1:
            raise error(array.location, f"'{array.text}' must be an array of rank one")
        stored = arrays.in_memory(self.ctx, self.ctx.array(expr))
        return stored.extents[0], arrays.data_of(self.ctx, stored)

    def procedure(self, name: Fragment) -> str:
        return functions.function_for(self.ctx.unit, self.names.procedure(name)).sym_name

    def borrowed(self) -> Mapping[Value, Borrowing]:
        ctx = self.ctx
        hosts = captured_by(ctx.unit, ctx.procedure) if ctx.procedure else []
        kinds: dict[tree.Variable, Borrowing] = dict.fromkeys(hosts, "host")
        # What only an internal procedure names is passed to it, but is no part of the construct.
        called = (node.procedure for node in walk(self.body) if isinstance(node, tree.Call))
        if passed := {variable for callee in called for variable in callee.host_variables}:
            kinds.update(dict.fromkeys(passed - variables_in(self.body), "associate"))
        kinds.update(dict.fromkeys(ctx.selectors, "associate"))
        return {ctx.entities[v].value: kind for v, kind in kinds.items() if v in ctx.entities}

    def scalar_targets(self) -> set[Value]:
        ctx, used = self.ctx, sorted(variables_in(self.body), key=lambda each: each.name)
        found = (v for v in used if v.target and v.scope and not (v.rank or v.type.derived))
        reachable = (v for v in found if v in ctx.entities or statics.is_static(ctx.unit, v))
        return {statics.entity_of(ctx, v).value for v in reachable if v not in ctx.known}

    def with_defaults(self) -> Sequence[DataObject]:
        ctx, used = self.ctx, sorted(variables_in(self.body), key=lambda each: each.name)
        outer = (v for v in used if v.type.derived and v.scope and v not in ctx.known)
        reachable = (v for v in outer if v in ctx.entities or statics.is_static(ctx.unit, v))
        found = (
            self._initializing(_object(v.name, v, statics.entity_of(ctx, v).value), v)
            for v in reachable
            if not v.parameter
        )
        return [each for each in found if each.set_defaults]

    def visible(self, declarations: Sequence[Directive]) -> Sequence[tuple[Directive, Names]]:
        ctx = self.ctx
        near = _nearest_first(ctx.procedure.scope) if ctx.procedure and declarations else []

        def distance(declaration: Directive) -> int:
            home = ctx.unit.declarations[declaration][0]
            return -1 if home.kind == "block" else near.index(home) if home in near else len(near)

        latest_first = declarations[::-1]
        ordered = sorted(latest_first, key=distance)
        return [(each, Names(ctx, ctx.unit.declarations[each][1])) for each in ordered]

    def beside(self, declarations: Sequence[Directive]) -> Sequence[Directive]:
        homes = self.ctx.unit.declarations
        own = homes[self.directive][0]
        return [each for each in declarations if homes[each][0] is own and each != self.directive]

    def type_named(self, name: Fragment) -> Type:
        return self.ctx.types.stored(self.names.type_named(name))

    @contextmanager
    def binding(self, name: str, type_name: Fragment, address: Value) -> Iterator[None]:
        outer, names = self.ctx, self.names
        variable, inner = names.binding(name, type_name)
        if is_sized(variable.type):
            raise error(type_name.location, "a character or polymorphic type is not supported here")
        self.names = inner
        # The code goes into a region of its own, which cannot see the values of any function.
        self.ctx = type(outer)(outer.unit)
        self.ctx.entities = {v: e for v, e in outer.entities.items() if v.scope is None}
        self.ctx.entities[variable] = Entity(address)
        try:
            with self.ctx.temporaries():
                yield
        finally:
            self.ctx, self.names = outer, names

    @contextmanager
    def local(self, name: str, type_name: Fragment, address: Value) -> Iterator[None]:
        names = self.names
        variable, self.names = names.binding(name, type_name)
        self.ctx.entities[variable] = Entity(address)
        try:
            with self.ctx.temporaries():
                yield
        finally:
            self.names = names

    def execute(self, statement: Fragment) -> None:
        self.ctx.execute([self.names.statement(statement)])


def _nearest_first(scope: tree.Scope) -> list[tree.Scope]:
    """A scope and the modules that it uses, directly or not; then the same for its hosts."""
    found = [scope]
    for each in found:
        found += [module for module in each.uses if module not in found]
    return found + (_nearest_first(scope.parent) if scope.parent else [])


def _operand(ctx: Context, value: Value, variable: tree.Variable) -> Reference | Array | Box:
    if is_boxed(variable):
        return boxes.make_box(ctx, value, variable, None)
    return arrays.contents(ctx, Entity(value), variable.type, variable.rank)


def _object(
    name: str, variable: tree.Variable, value: Value, root: Value | None = None
) -> DataObject:
    return DataObject(
        name,
        value,
        root,
        allocatable=variable.allocatable,
        pointer=variable.pointer,
        optional=variable.optional,
        assumed_size=variable.form == "assumed_size",
        logical=variable.type.category == "logical",
    )


def _automatic_parts(ctx: Context, whole: tree.Expr, name: str, root: Value) -> list[DataObject]:
    """The components that LEN parameters size lie outside their object, but belong to its data."""
    if whole.type.derived is None or not whole.type.has_lengths or not ctx.unit.may_offload:
        return []
    if whole.rank:
        what = "an OpenACC data clause on an array of a type with LEN parameters"
        raise error(whole.location, f"{what} is not supported")
    found = []
    for part in whole.type.derived.components:
        stored, label = part.holder or part, f"{name}%{part.name}"
        if part.holder:
            member = tree.Component(whole.location, stored.type, stored.shape, whole, stored)
            found.append(_object(label, stored, designators.unopened(ctx, member).value, root))
        if not is_boxed(part):
            member = tree.Component(whole.location, part.type, part.shape, whole, part)
            found += _automatic_parts(ctx, member, label, root)
    return found


def mapped_names(statement: tree.DirectiveStatement) -> Iterator[str]:
    """The variables whose addresses its clauses may depend on."""
    for clause in statement.directive.clauses:
        if clause.name not in _BY_VALUE_CLAUSES:
            yield from (item.base.text.strip().lower() for item in clause.variables)


def directive(ctx: Context, statement: tree.DirectiveStatement) -> None:
    lowering, scope = ctx.unit.directives, Names(ctx, statement)
    if statement.directive.association is Association.NONE:
        with ctx.unit.diagnostics.recovering():
            lowering.standalone(statement.directive, scope)
        return
    if statement.directive.name.endswith("metadirective"):
        _metadirective(ctx, statement, scope)
        return
    if "task" in statement.directive.name or statement.directive.clause("default"):
        for variable in sorted(variables_in(statement.body), key=lambda each: each.name):
            lifetime.allow_copies(ctx, variable)
    _evaluate_bounds_early(ctx, statement)
    govern(ctx, statement, scope)


def _metadirective(ctx: Context, statement: tree.DirectiveStatement, scope: Names) -> None:
    def lower(variant: Directive | None) -> None:
        for label in (each for each in walk(statement.body) if isinstance(each, tree.Label)):
            if ctx.label(label.number).region is not None:  # An earlier variant has placed it.
                del ctx.labels[label.number]
        with ctx.temporaries():
            if variant is not None:
                directive(ctx, replace(statement, directive=variant))
            if variant is None or variant.association is Association.NONE:
                ctx.execute(statement.body)

    ctx.unit.directives.each_variant(statement.directive, scope, lower)


def allocator_of(ctx: Context, allocated: tree.Expr) -> list[Value]:
    """The alignment and the allocator that `omp allocators` gives an object, if it gives any."""
    found = []
    for statement in (each for each in ctx.directives if each.directive.name == "allocators"):
        scope = Names(ctx, statement)
        for clause in statement.directive.clauses:
            listed = (scope.expression(item.base) for item in clause.variables)
            path = root_of(allocated), named_by(allocated)
            if not clause.variables or any((root_of(e), named_by(e)) == path for e in listed):
                found.append((bool(clause.variables), statement.directive, scope, clause))
    if not found:
        return []
    _, directive, scope, clause = max(found, key=lambda row: row[0])
    return ctx.unit.directives.allocator(directive, scope, clause)


def govern(ctx: Context, statement: tree.DirectiveStatement, scope: Names) -> None:
    """Lower the statement's body under its directive."""
    lowering = ctx.unit.directives
    ctx.directives.append(statement)
    try:
        with (
            _with_type_table(ctx, statement) as directive,
            _pointees_pinned(ctx, statement),
            _absent_items_replaced(ctx, statement, scope),
            lowering.construct(over_all_indices(ctx, directive, statement.body), scope),
        ):
            ctx.execute(statement.body)
    finally:
        ctx.directives.pop()


def over_all_indices(
    ctx: Context, directive: Directive, body: Sequence[tree.Statement]
) -> Directive:
    """For the checker: other compilers may share out every index of a DO CONCURRENT."""
    loop = next((each for each in body if isinstance(each, tree.DoConcurrent)), None)
    if not (loop and ctx.unit.options.for_checker and directive.association is Association.LOOP):
        return directive
    if any(map(directive.clause, ("collapse", "tile", "ordered", "seq", "linear"))):
        return directive
    count = Fragment(str(len(loop.controls)), directive.location)
    clause = Clause("collapse", directive.location, arguments=(count,))
    return directive._replace(clauses=(*directive.clauses, clause))


@contextmanager
def _with_type_table(ctx: Context, statement: tree.DirectiveStatement) -> Iterator[Directive]:
    """The directive, with a clause for the table of types if its region needs that."""
    directive = statement.directive
    if not (is_compute_region(statement) and ctx.unit.may_offload):
        yield directive
        return
    with device_dispatch.region(ctx, statement) as is_needed:
        name = Fragment(_TYPE_TABLE, directive.location)
        clause = Clause("copyin", directive.location, variables=(Variable(name, name),))
        if directive.family == "omp":
            clause = clause._replace(name="map", modifiers=(Modifier("to"),))
        yield directive._replace(clauses=(*directive.clauses, clause)) if is_needed else directive


def _evaluate_bounds_early(ctx: Context, statement: tree.DirectiveStatement) -> None:
    """A device cannot dispatch `do i = 1, this%count()`, so a combined construct does it first."""
    is_loop = statement.directive.association is Association.LOOP
    if not (is_loop and is_compute_region(statement) and ctx.unit.may_offload):
        return
    nest = [each for each in statement.body if isinstance(each, tree.Do)]
    for loop in nest if statement.directive.clause("collapse") else ():
        inner = [each for each in loop.body if not isinstance(each, tree.Comment)]
        nest += (each for each in inner if len(inner) == 1 and isinstance(each, tree.Do))
    for bound in (end for loop in nest for end in (loop.control.start, loop.control.end)):
        calls = [node for node in walk(bound) if isinstance(node, tree.Call)]
        is_pure = any(call.through for call in calls) and all(c.procedure.pure for c in calls)
        if is_pure and not variables_in(bound) & {loop.control.variable for loop in nest}:
            ctx.early_bounds[bound] = ctx.value(bound)


@contextmanager
def _pointees_pinned(ctx: Context, statement: tree.DirectiveStatement) -> Iterator[None]:
    """A Cray pointer holds a host address, so a compute region takes the pointee as a variable."""
    used = variables_in(statement.body) - ctx.pinned if is_compute_region(statement) else set()
    pointees = sorted((each for each in used if each.cray_pointer), key=lambda each: each.name)
    changed = may_define(statement.body) if pointees else set()
    for pointee in pointees:
        if pointee.cray_pointer in changed:
            what = f"a compute region that changes the Cray pointer of '{pointee.name}'"
            raise error(statement.location, f"{what} is not supported")
    shapes = {each: ctx.entities[each] for each in pointees if each in ctx.entities}
    ctx.entities.update({each: statics.entity_of(ctx, each) for each in pointees})
    ctx.pinned.update(pointees)
    try:
        yield
    finally:
        for pointee in pointees:
            del ctx.entities[pointee]
        ctx.pinned.difference_update(pointees)
        ctx.entities.update(shapes)


def _listed(scope: Names, kinds: Sequence[str]) -> list[tree.Variable]:
    names = (item.base for each in scope.clauses if each.name in kinds for item in each.variables)
    roots = (root_of(scope.expression(name)) for name in names if "/" not in name.text)
    return [root for root in roots if root]


def _implicitly_copied(
    ctx: Context, statement: tree.DirectiveStatement, scope: Names
) -> list[tree.Variable]:
    """The optional arguments that DEFAULT, or a task outside any team, makes private."""
    if default := statement.directive.clause("default"):
        if default.modifiers[-1].name not in ("private", "firstprivate"):
            return []
        shared = set()
    else:
        around = {word for each in ctx.directives for word in each.directive.name.split()}
        is_task = {"task", "taskloop"} & set(statement.directive.name.split())
        if not is_task or around & {"parallel", "teams", "target"}:
            return []
        shared = set(captured_by(ctx.unit, ctx.procedure)) if ctx.procedure else set()
    used = variables_in(statement.body) - shared - set(_listed(scope, ["shared"]))
    _refuse_cut_copies(statement, used)
    data = (v for v in used if v.optional and v.type.category != "procedure")
    copied = (v for v in data if v.form != "assumed_size")
    return sorted(copied, key=lambda each: each.name)


def _refuse_cut_copies(statement: tree.DirectiveStatement, copied: set[tree.Variable]) -> None:
    """A copy of a polymorphic scalar dummy has only the components of its declared type."""
    cut = {v for v in copied if v.dummy and v.type.polymorphic and not (v.rank or is_boxed(v))}
    nodes = list(walk(statement.body)) if cut else []
    bases = {id(node.base) for node in nodes if isinstance(node, tree.Component)}
    for node in nodes:
        if isinstance(node, tree.Name) and node.variable in cut and id(node) not in bases:
            what = "a private copy of a polymorphic dummy"
            advice = f"add 'shared({node.variable.name})'"
            raise error(statement.location, f"{what} is not supported; {advice}")


@contextmanager
def _absent_items_replaced(
    ctx: Context, statement: tree.DirectiveStatement, scope: Names
) -> Iterator[None]:
    """A clause that copies an absent argument has no effect, so it copies a stand-in.

    PRESENT keeps the answer that it had before the construct, since a copy always exists.
    """
    copied = _listed(scope, _PRIVATIZING_CLAUSES) + _implicitly_copied(ctx, statement, scope)
    optional = (v for v in copied if v.optional and (v not in ctx.given or v.by_value))
    originals = {v: ctx.entities[v] for v in optional if v in ctx.entities}
    added = [dummy for dummy in originals if dummy not in ctx.given]
    for dummy, entity in originals.items():
        given = ctx.given[dummy] = designators.is_given(ctx, dummy)
        given.name = f"{dummy.name}_present"
        ctx.entities[dummy] = entity._replace(value=_stand_in(ctx, dummy, entity.value, given))
    try:
        yield
    finally:
        ctx.entities.update(originals)
        for dummy in added:
            del ctx.given[dummy]


def _stand_in(ctx: Context, dummy: tree.Variable, value: Value, given: Value) -> Value:
    """The argument if it is given; otherwise a zero, or an array of at most one element."""
    b = ctx.builder
    if isinstance(value.type, ViewType):
        data, size = b.first_element(value), 0
        if is_arithmetic(pointee_of(data.type).qualified()):
            # gcc reduces a first element even if there is none.
            data, size = _or_zero(ctx, dummy, data, given), 1
        extents = [b.select(given, extent, size) for extent in b.view_dims(value, "extent")]
        view = b.view(
            data,
            b.view_dims(value, "lower"),
            extents,
            b.view_dims(value, "stride"),
            layout=value.type.layout,
            form=value.type.form,
            dynamic=b.dynamic_type(value),
        )
        assert isinstance(view.owner, lang.View)
        view.owner.optional, view.owner.var_name, view.name = True, dummy.name, dummy.name
        return view
    return b.declare(_or_zero(ctx, dummy, value, given), dummy.name)


def _or_zero(ctx: Context, dummy: tree.Variable, value: Value, given: Value) -> Value:
    """The address `value` if the argument is given; otherwise that of a zero."""
    b, type_ = ctx.builder, pointee_of(value.type).qualified()
    spare = b.variable(type_, f"{dummy.name}_absent")
    if is_arithmetic(type_):
        b.store(b.constant(0, type_), spare)
    elif isinstance(type_, MemRefType | ViewType):
        b.store(ctx.null(type_), spare)
    else:
        b.store(b.value(lang.Aggregate(type_, ())), spare)
    return b.select(given, value, b.convert(spare, value.type))


@contextmanager
def declarations(ctx: Context, scope: tree.Scope) -> Iterator[None]:
    """The declarative directives of a procedure or BLOCK govern all of its statements."""
    with ExitStack() as stack:
        for statement in scope.directives:
            ctx.builder.location = statement.location
            ctx.unit.declarations[statement.directive] = scope, statement
            names = Names(ctx, statement)
            stack.enter_context(ctx.unit.directives.construct(statement.directive, names))
        yield


def module_declarations(ctx: Context, scope: tree.Scope) -> None:
    """Those of a module compiled elsewhere matter only where they define something."""
    replayed = ("declare reduction", "declare mapper", "requires")
    for statement in scope.directives:
        if scope in ctx.unit.modules or statement.directive.name in replayed:
            ctx.builder.location = statement.location
            ctx.unit.declarations[statement.directive] = scope, statement
            ctx.unit.directives.declare(statement.directive, Names(ctx, statement))
