"""OpenMP's data-sharing clauses, and the implicit rules that C would apply differently.

Explicit clauses are applied as each construct closes, so from the inside out. The implicit rules
depend on the constructs further out, so they are applied once the outermost has closed.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence

from accomp.frontend.directives import omp_defaults
from accomp.frontend.directives.addresses import global_of, name_of
from accomp.frontend.directives.items import Item, implied_item, items
from accomp.frontend.directives.model import Directive
from accomp.frontend.directives.omp_privacy import privacy
from accomp.frontend.directives.reductions import openmp_reduction
from accomp.frontend.directives.scope import Borrowing
from accomp.frontend.directives.site import Site
from accomp.ir.analysis.addresses import held_type, is_variable, storage_of
from accomp.ir.analysis.counted_loops import counted_form
from accomp.ir.core.builder import Builder, SymbolTable
from accomp.ir.core.diagnostics import CompileError, Diagnostic, error, note
from accomp.ir.core.interfaces import Projection
from accomp.ir.core.operations import Operation, Value
from accomp.ir.core.regions import outer_values
from accomp.ir.core.types import is_scalar
from accomp.ir.dialects import lang, memref, omp
from accomp.ir.transforms.directives.recipes import privatizer

CLAUSES = (
    *("private", "firstprivate", "lastprivate", "linear", "shared"),
    *("reduction", "in_reduction", "task_reduction"),
)
_WORKSHARING = ("for", "for simd", "sections", "single", "scope", "distribute")
_HAS_OWN_DATA = (omp.Parallel, omp.Teams, omp.Deferrable)


class SharingClauses:
    """The data-sharing clauses of one directive, to be dealt out to the constructs it combines."""

    def __init__(self, site: Site, declarations: Sequence[Directive]) -> None:
        self.site = site
        self.declarations = declarations
        self.items: dict[Value, dict[str, Item]] = {}
        """By their clauses; `conditional` is a `lastprivate` with that modifier."""
        self.listed: dict[Value, set[str]] = {}
        """The clauses as they were written."""
        self._preludes: list[tuple[Operation, list[Operation]]] = []
        for item in items(site, *CLAUSES):
            self._add(item)
        if site.keyword("default") == "private":
            self._list_those_with_defaults()

    def _list_those_with_defaults(self) -> None:
        """The implicit rules come too late to ask the front end for default values."""
        site = self.site
        assert site.builder.anchor is not None
        for found in site.scope.with_defaults():
            variable = found.value
            inner = variable.is_defined_in(site.builder.anchor)
            if not (inner or found.assumed_size or _is_threadprivate(site.builder.table, variable)):
                item = implied_item(site, "private", variable)._replace(object=found)
                self.items.setdefault(variable, {"private": item})

    def _add(self, item: Item) -> None:
        name = item.clause.name
        if item.is_part or (item.ranges and "reduction" not in name):
            raise item.error(f"is only a part of a variable, which '{name}' does not allow")
        if name != "shared":
            item.require_extent()
            item.require_contiguous()
        if name in ("lastprivate", "linear") and "const" in held_type(item.var).qualifiers:
            raise item.error(f"cannot be changed, so it cannot appear in '{name}'")
        if _is_threadprivate(self.site.builder.table, item.var):
            raise item.error(f"is threadprivate, so it cannot appear in '{name}'")
        others = self.listed.setdefault(item.var, set())
        if others and {name, *others} not in ({name}, {"firstprivate", "lastprivate"}):
            raise item.error(f"is in both '{next(iter(others))}' and '{name}'")
        if len({name, *others}) > 1 and re.search(
            "distribute|teams loop", self.site.directive.name
        ):
            raise item.error("cannot be both firstprivate and lastprivate on 'distribute'")
        others.add(name)
        kind = "conditional" if item.clause.modifier("conditional") else name
        self.items.setdefault(item.var, {})[kind] = item
        self.site.diagnostics.listed[self.site.directive.location, name_of(item.var)] = kind

    def require_shared(self, item: Item) -> None:
        """For a variable that a worksharing construct's threads all read or combine into."""
        shares_work = self.site.directive.name in _WORKSHARING and not item.ranges
        if shares_work and privacy(self.site, item) == "private":
            clause = item.clause.name
            raise item.error(f"is private here, but the variable of a '{clause}' must be shared")

    def imply(self, clause: str, variable: Value) -> None:
        self.items.setdefault(variable, {clause: implied_item(self.site, clause, variable)})

    def of(self, *names: str) -> list[Item]:
        return [each[name] for each in self.items.values() for name in names if name in each]

    def privatize(self, op: omp.Sharing, variables: Iterable[Value], kind: omp.PrivateKind) -> None:
        for variable in variables:
            if variable not in op.private_vars:
                op.add_private(variable, privatizer(self.site.builder.table, variable, kind))

    def add_copies(self, op: omp.Sharing) -> None:
        """The private and firstprivate variables whose values are not needed afterwards."""
        self.add_uninitialised_copies(op)
        first = (var for var, clauses in self.items.items() if set(clauses) == {"firstprivate"})
        self.privatize(op, first, "firstprivate")

    def add_uninitialised_copies(self, op: omp.Sharing) -> None:
        for item in self.of("private"):
            if item.object.set_defaults is None:
                self.privatize(op, [item.var], "private")
            elif isinstance(op, omp.Simd):
                omp_defaults.in_each_iteration(self.site, item, op)
                self.privatize(op, [item.var], "private")
            else:
                self.privatize(op, [omp_defaults.stand_in(self.site, item, op)], "firstprivate")

    def add_last_copies(self, op: omp.Sharing, initialised: bool) -> None:
        for item in self.of("lastprivate", "linear"):
            first = "firstprivate" in self.items[item.var]
            if item.object.set_defaults is not None and not first:
                self._preludes.append((op, omp_defaults.at_first_use(self.site, item, op)))
                first = isinstance(op, omp.Sections)  # gcc would warn of an undefined copy.
            both = initialised and first
            self.privatize(op, [item.var], "first_and_lastprivate" if both else "lastprivate")

    def move_preludes_inside(self) -> None:
        """Move the code that prepares a loop into the `parallel` that was put around the loop."""
        for op, prelude in self._preludes:
            for each in prelude:
                Builder.before(op).insert(each.detach())

    def add_reductions(self, op: omp.Sharing, *names: str) -> None:
        found = self.of(*names)
        forms = {(item.clause.name, _reduction_modifier(item)) for item in found}
        if forms == {("reduction", "task"), ("reduction", None)}:
            forms = {("reduction", "task")}  # Tasks may join any of them, then.
        if len(forms) > 1:
            raise found[-1].error("is in a second kind of reduction on one construct")
        for item in found:
            var, before = item.var, Builder.before(_outside_wrappers(op))
            if item.ranges:
                var = before.value(lang.Section(var, item.bounds(before, omp.MapBounds)))
            op.add_reduction(var, openmp_reduction(self.site, item, self.declarations))
        for clause, modifier in forms:
            if clause != "reduction":
                op.attributes["reduction_clause"] = clause
            if modifier and not (modifier == "task" and isinstance(op, omp.Teams)):
                op.attributes["reduction_modifier"] = modifier

    def add_shared(self, op: omp.Sharing) -> None:
        """Note what the clauses decide for the whole directive, so that no implicit rule does."""
        used = set(outer_values(op))
        op.shared_vars = [variable for variable in self.items if variable in used]
        if self.site.directive.language == "fortran":
            loops = (counted_form(loop) for loop in op.find(lang.Loop) if loop.counted)
            indices = dict.fromkeys(form.variable for form in loops if form)
            table = self.site.builder.table
            own = [v for v in indices if v in used and v not in self.items]
            self.privatize(op, (v for v in own if not _is_threadprivate(table, v)), "private")


def _reduction_modifier(item: Item) -> str | None:
    return next((m.name for m in item.clause.modifiers if m.name != "default"), None)


def _outside_wrappers(op: Operation) -> Operation:
    while isinstance(op.parent, omp.LoopWrapper):
        op = op.parent
    return op


def _is_threadprivate(table: SymbolTable, variable: Value) -> bool:
    home = global_of(table, variable)
    return home is not None and home.thread_local


def referenced_variables(table: SymbolTable, op: Operation) -> dict[Value, Operation]:
    """The outer variables whose values `op` may touch, each with a use of it."""
    found = {}
    for variable in filter(is_variable, outer_values(op)):
        users = variable.users_in(op)
        if use := next((user for user in users if not _hides(table, user, variable)), None):
            found[variable] = use
    return found


def _hides(table: SymbolTable, user: Operation, variable: Value) -> bool:
    """Whether this use only makes an uninitialised copy of a scalar."""
    if not isinstance(user, omp.Sharing) or variable not in user.private_vars:
        return False
    recipe = table.symbols[user.private_syms[list(user.private_vars).index(variable)]]
    return isinstance(recipe, omp.Private) and recipe.kind == "private" and not recipe.init.blocks


def apply_implicit_rules(
    table: SymbolTable,
    root: Operation,
    directives: Mapping[Operation, Directive],
    borrowed: Mapping[Value, Borrowing],
) -> None:
    for op in root.find(omp.Sharing):
        if isinstance(op, _HAS_OWN_DATA) and op in directives:
            _decide(table, op, directives[op], borrowed)


def _decide(
    table: SymbolTable, op: omp.Sharing, directive: Directive, borrowed: Mapping[Value, Borrowing]
) -> None:
    clause = directive.clause("default")
    default = clause.modifiers[-1].name if clause else None
    if isinstance(op, omp.Teams) and "parallel" in directive.name and default != "none":
        default = "shared"  # The threads make the copies.
    is_task, listed = isinstance(op, omp.Deferrable), set(op.shared_vars)
    op.shared_vars = ()
    unlisted: list[Diagnostic] = []
    for variable, use in referenced_variables(table, op).items():
        home, is_const = global_of(table, variable), "const" in held_type(variable).qualifiers
        if _is_threadprivate(table, variable):
            _recompute_inside(op, variable)
        elif (
            variable in listed
            or default == "shared"
            or _is_always_shared(variable, home)
            or borrowed.get(variable) == "associate"
        ):
            continue
        elif default == "none" and not is_const:
            unlisted += error(
                use.location,
                f"'{name_of(variable)}' needs a data-sharing clause under 'default(none)'",
                note(directive.location, "the construct begins here"),
            ).diagnostics
        elif default == "private":
            op.add_private(variable, privatizer(table, variable, "private"))
        elif default == "firstprivate" or (
            is_task and not (home or variable in borrowed or _is_shared_by_team(variable, op))
        ):
            op.add_private(variable, privatizer(table, variable, "firstprivate"))
    if unlisted:
        raise CompileError(sorted(unlisted, key=lambda each: each.location))


def _is_always_shared(variable: Value, home: memref.Global | None) -> bool:
    if home is not None:
        return home.constant or home.from_header or "const" in home.type.qualifiers
    return isinstance(variable.owner, lang.View) and variable.owner.assumed_size


def _is_shared_by_team(variable: Value, task: Operation) -> bool:
    for outer in task.ancestors():
        if variable.is_defined_in(outer):
            return False
        if isinstance(outer, omp.Parallel | omp.Teams):
            return True
        if isinstance(outer, omp.Target):
            return not is_scalar(held_type(variable)) or any(
                info.var is variable for info in outer.maps()
            )
    return False


def _recompute_inside(op: omp.Sharing, variable: Value) -> None:
    """Each thread must work out for itself where in its threadprivate storage a variable lies."""
    if isinstance(variable.owner, memref.GetGlobal):
        return
    chain, address = [], variable
    while address is not storage_of(variable):
        assert isinstance(address.owner, Projection)
        chain.append(address.owner)
        address = address.owner.operands[0]
    holder: omp.Sharing | omp.LoopNest = op
    inner = op.body.entry.body()
    if len(inner) == 1 and isinstance(inner[0], omp.LoopWrapper | omp.LoopNest):
        holder = inner[0] if isinstance(inner[0], omp.LoopNest) else inner[0].nest
    builder, values = Builder.at_start(holder.body), dict[Value, Value]()
    for step in reversed(chain):
        builder.insert(step.clone(values))
    variable.replace_uses_in(holder, values[variable])
