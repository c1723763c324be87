"""A hook before each load and store."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from accomp.ir.analysis.addresses import (
    global_of,
    is_scalar_variable,
    is_variable,
    origins,
    storage_of,
)
from accomp.ir.analysis.memory import is_bit_field, place_of, variable_name
from accomp.ir.core.builder import Builder, SymbolTable
from accomp.ir.core.interfaces import Storage
from accomp.ir.core.operations import Operation, Value
from accomp.ir.core.types import (
    INDEX,
    VOID_POINTER,
    MemRefType,
    RecordType,
    ViewType,
    is_arithmetic,
    is_scalar,
    pointee_of,
    split_array,
)
from accomp.ir.dialects import acc, func, lang, memref, omp
from accomp.ir.dialects.sharing import AtomicAccess
from accomp.ir.targets.check import bit_fields, hooks
from accomp.ir.targets.check.device_pointers import is_lent, note_escape
from accomp.ir.targets.check.names import Spelling, spell
from accomp.ir.targets.check.teams import may_run_in_team
from accomp.ir.targets.check.variables import Variables, fixed_array, locate_item
from accomp.ir.transforms.device.spans import SIZE, Locator, byte_count
from accomp.ir.transforms.directives.combined_constructs import outermost_of_chain

_UNUSUAL = {"ATOMIC", "ON_HOST"}
"""The traits that the inline checks do not look at."""


class Accesses:
    def __init__(
        self,
        table: SymbolTable,
        variables: Variables,
        traits: Mapping[Operation, Sequence[str]],
        followed: set[Operation],
        windows: Mapping[Operation, Sequence[Value]],
        sources: Mapping[Operation, hooks.Sources],
    ) -> None:
        self._followed, self._windows, self._sources = followed, windows, sources
        self._copies: set[Operation] = set()
        self._table, self._variables, self._traits = table, variables, traits
        self._fortran = table.module.language == "fortran"

    def instrument(self, op: Operation) -> None:
        if isinstance(op, memref.Access):
            indices = op.indices if isinstance(op, memref.Load | memref.Store) else ()
            address = Builder.before(op).element(op.address, indices) if indices else op.address
            self._access(op, address, "READ" if isinstance(op, memref.Load) else "WRITE")
        elif isinstance(op, memref.Copy):
            self._access(op, op.source, "READ")
            self._access(op, op.target, "WRITE")
        elif isinstance(op, omp.Sharing):
            self._results_of(op)

    def _access(self, op: Operation, address: Value, verb: str) -> None:
        held = pointee_of(address.type)
        # Whether a pointer is right is judged where it is followed.
        points = isinstance(held, MemRefType | ViewType)
        only_races = points and (verb == "READ" or _is_whole(address))
        if isinstance(op, memref.Store) and isinstance(held, MemRefType):
            note_escape(op, self._table)
        if only_races and not may_run_in_team(op, self._followed):
            return
        atomic, region = op.enclosing(AtomicAccess), hooks.region_of(op)
        if atomic and address.is_defined_in(atomic):
            return
        if isinstance(region, omp.Target) and _precedes_teams(op, region):
            return
        builder = Builder.before(atomic or op, self._table)
        builder.location = op.location
        traits = ["ATOMIC"] if atomic or "_Atomic" in held.qualifiers else []
        traits += ["ON_HOST"] if _is_first_value(address, region) else []
        traits += self._traits.get(op, ())
        traits += ["COMBINED"] if _sets_last_index(op, self._fortran) else []
        # An allocatable's status passes between iterations; any value would be in its data.
        traits += ["ANY_ORDER"] if self._fortran and points else []
        traits += ["MOVED"] if _only_fills_copy(op) else []
        if isinstance(field := address.owner, lang.Field) and is_bit_field(field):
            self._bit_field(builder, field, verb, traits + hooks.family(region))
            return
        copy = _copying_store(op) if region and is_scalar(held) and not atomic else None
        if copy and self._variables.is_watched(copy.memref) and "MOVED" not in traits:
            traits.append("COPIED")
            self._copies.add(copy)
        traits += ["COPY_TARGET"] if op in self._copies else []
        if region is None and is_lent(address, op):
            traits.append("DEVICE_ADDRESS")
        if region is None and global_of(address, self._table.symbols):
            traits.append("GLOBAL")
        traits += ["SCALAR"] if is_variable(address) and is_scalar(held) else []
        traits += ["STATIC"] if self._variables.is_static(address) else []
        function = op.enclosing(func.Func)
        in_kernel = region or (function and (function.routine_level or function.declare_target))
        size = byte_count(builder, VOID_POINTER if only_races else held)
        is_read = verb == "READ"
        if only_races:
            verb = f"{verb}_POINTER"
        elif in_kernel and is_scalar(held) and not _UNUSUAL.intersection(traits):
            verb = f"QUICK_{verb}"
        if region and not only_races:
            self._check_bounds(builder, address, hooks.family(region))
        window = self._windows.get(op, ()) if verb == "QUICK_READ" else ()
        verb = "READ_IN" if window else verb
        traits += hooks.family(region)
        self.hook(builder, verb, address, size, traits, window, self._sources.get(op))
        if "volatile" in held.qualifiers and is_read and not (atomic or region):
            hooks.call(builder, "accomp_check_poll")
        if "_Atomic" in held.qualifiers and not atomic:
            after = Builder.after(op, self._table)
            how = hooks.flags(after, "LOADS" if is_read else "STORES")
            hooks.around_atomic(op, after, address, how, hooks.flags(after, "SEQ_CST"))

    def _bit_field(
        self, builder: Builder, field: lang.Field, verb: str, traits: Sequence[str]
    ) -> None:
        if self._variables.is_watched(field.result):
            spelling = spell(field.result, fortran=False)
            where = bit_fields.storage_unit(builder, field)
            _call(builder, verb, where, spelling, [*traits, "BIT_FIELD"])

    def _check_bounds(self, builder: Builder, address: Value, traits: Sequence[str]) -> None:
        """The shadow cannot show an overrun into a neighbour that is on the device too."""
        root = storage_of(address)
        array = fixed_array(root, self._table)
        if array is None or root is address or not self._variables.is_watched(address):
            return
        spelling = spell(address, fortran=self._fortran)
        offset = builder.sub(*(builder.convert(each, SIZE, True) for each in (address, root)))
        _call(builder, "INSIDE", [offset, byte_count(builder, array)], spelling, traits)

    def hook(
        self,
        builder: Builder,
        verb: str,
        address: Value,
        size: Value,
        traits: Sequence[str] = (),
        window: Sequence[Value] = (),
        sources: hooks.Sources | None = None,
    ) -> None:
        if not self._variables.is_watched(address):
            if not size.users and isinstance(size.owner, lang.SizeOf):
                size.owner.erase()
            return
        spelling, slot = spell(address, fortran=self._fortran), _slot_of(address)
        if verb.endswith("MANY") or verb == "FREE_POINTER":
            spelling = spelling._replace(text=spelling.text.removesuffix("[0]"))
        traits = [*traits, *(["MEMBER"] if slot and isinstance(slot.owner, lang.Field) else [])]
        if isinstance(split_array(pointee_of(address.type))[0], RecordType):
            traits.append("RECORD")
        follows = "ON_HOST" not in traits and not verb.endswith("POINTER")
        if slot is not None and follows and self._variables.is_watched(slot):
            _call(builder, "THROUGH", [address, slot], spelling, traits)
        _call(builder, verb, [*window, address, size], spelling, traits, sources)

    def _results_of(self, op: omp.Sharing) -> None:
        """The C compiler carries out `reduction` and `lastprivate` clauses, unseen."""
        lasts = [
            var
            for var, name in zip(op.private_vars, op.private_syms, strict=True)
            if "lastprivate" in self._table.symbols[name].attributes.get("kind", "")
        ]
        anchor, region = outermost_of_chain(op), hooks.region_of(op)
        if isinstance(op, omp.Teams) and region is not None:
            anchor = region
        elif op.reduction_modifier == "inscan" and isinstance(anchor.parent, omp.Parallel):
            anchor = anchor.parent  # A scan's team may do nothing else with the variable.
        for item in (*op.reduction_vars, *lasts):
            var = omp.whole_variable(item)
            if item.is_defined_in(anchor) or var.is_defined_in(anchor):
                continue
            locator = Locator(anchor, self._table)
            builder, span = locator.builder, locate_item(locator, item, var)
            builder.location = op.location
            traits = [*(["SCALAR"] if is_scalar_variable(var) else []), "OPENMP"]
            is_by_each_team = anchor.attributes.get("composite") and region is None
            is_once = isinstance(anchor, omp.Parallel | omp.Simd) and not is_by_each_team
            traits += [] if is_once else ["COMBINED"]
            address = span.address(builder)
            for verb in ("WRITE_MANY",) if item in lasts else ("READ_MANY", "WRITE_MANY"):
                self.hook(builder, verb, address, span.size(builder), traits)


def _call(
    builder: Builder,
    name: str,
    where: Sequence[Value],
    spelling: Spelling,
    traits: Sequence[str],
    sources: hooks.Sources | None = None,
) -> None:
    subscripts = [builder.convert(each, INDEX) for each in spelling.subscripts]
    place = hooks.site(builder, spelling.text, traits, sources=sources)
    hooks.call(builder, f"ACCOMP_{name}", *where, place, *(subscripts or [builder.index(0)]))


def _copying_store(op: Operation) -> memref.Store | None:
    """The store into an array element that is a load's only use."""
    if not isinstance(op, memref.Load) or len(users := list(op.result.users)) != 1:
        return None
    store = users[0]
    if not isinstance(store, memref.Store) or store.block is not op.block:
        return None
    into_array = isinstance(store.memref.owner, lang.Element | lang.Offset)
    is_number = is_arithmetic(op.result.type)
    return store if into_array and is_number and store.value is op.result else None


def _sets_last_index(op: Operation, is_fortran: bool) -> bool:
    """Whether it gives a shared loop's variable its final value, as each of the threads does."""
    if not isinstance(op, memref.Store) or not is_variable(op.memref):
        return False
    loop = op.next
    while loop is not None and not isinstance(loop, omp.OmpDirective):
        loop = loop.next
    # It is put before the loop, but a store that the user wrote there is on an earlier line.
    return (
        isinstance(loop, omp.WsLoop | omp.Simd)
        and (is_fortran or isinstance(loop, omp.WsLoop))
        and op.location.line >= loop.location.line
        and variable_name(op.memref) in (index.name for index in loop.nest.indices)
    )


def _only_fills_copy(op: Operation) -> bool:
    """Whether it moves a value between two copies of one variable, which is no use of it."""
    if isinstance(op, memref.Copy):
        return variable_name(op.source) == variable_name(op.target)
    if not isinstance(op, memref.Load):
        return False
    return all(
        isinstance(user, memref.Store)
        and storage_of(user.memref) is not storage_of(op.memref)
        and variable_name(user.memref) == variable_name(op.memref)
        for user in op.result.users
    )


def _is_whole(address: Value) -> bool:
    return is_variable(address) or isinstance(address.owner, Storage)


def _precedes_teams(op: Operation, target: omp.Target) -> bool:
    """Such code works out the clauses of `teams`, and ends up on the host."""
    return op.parent is target and any(isinstance(o, omp.Teams) for o in target.body.entry)


def _slot_of(address: Value) -> Value | None:
    """The member or element whose pointer leads to the address."""
    load = storage_of(address).owner
    if isinstance(load, memref.Load) and isinstance(load.result.type, MemRefType | ViewType):
        is_part = isinstance(load.memref.owner, lang.Field | lang.Element | lang.Offset)
        return load.memref if is_part else None
    return None


def _is_first_value(address: Value, region: Operation | None) -> bool:
    """Whether a region reads it to start a firstprivate copy with the host's value."""
    if isinstance(region, omp.Target):
        root = place_of(address).root
        return any(info.initial_value and place_of(info.var).root is root for info in region.maps())
    return any(isinstance(each.owner, acc.FirstprivateMap) for each in origins(address))
