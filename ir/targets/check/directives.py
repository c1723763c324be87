"""Tells the checker what each data clause, compute construct and wait does.

A directive is opened, given its clauses, and closed where its construct ends.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from accomp.ir.analysis.addresses import held_type, is_scalar_variable, is_variable, may_be_absent
from accomp.ir.analysis.memory import variable_name
from accomp.ir.core.builder import Builder, SymbolTable
from accomp.ir.core.operations import Operation, Value
from accomp.ir.core.types import I32, VOID_POINTER, FunctionType, MemRefType, RecordType, ViewType
from accomp.ir.dialects import acc, func, memref, omp, scf
from accomp.ir.targets.check import hooks
from accomp.ir.targets.check.teams import follow_as_strand
from accomp.ir.targets.check.variables import fixed_array
from accomp.ir.transforms.canonical.hoisting import target_count
from accomp.ir.transforms.device.capture import hoist_lengths, unlisted_members
from accomp.ir.transforms.device.clauses import must_attach, row_sizes
from accomp.ir.transforms.device.data import changes_of_declared
from accomp.ir.transforms.device.requests import Request
from accomp.ir.transforms.device.runtime import only_if
from accomp.ir.transforms.device.spans import Locator, byte_count, is_rows, ranges_of
from accomp.ir.transforms.directives.materialize import exits_of

_ACC_ACTIONS: Mapping[str, Sequence[str]] = {
    "copy": ["TO", "FROM"], "copyin": ["TO"], "copyout": ["FROM"], "create": [], "delete": [],
    "present": ["REQUIRED"], "no_create": ["EXISTING"], "attach": ["EXISTING"], "detach": [],
    "update_device": ["UPDATE", "TO"], "update_host": ["UPDATE", "FROM"], "use_device": ["EXPOSED"],
}  # fmt: skip
_OMP_ACTIONS: Mapping[str, Sequence[str]] = {
    "tofrom": ["TO", "FROM"], "to": ["TO"], "from": ["FROM"], "alloc": [], "release": [],
    "delete": ["FINAL"], "always": ["ALWAYS"], "present": ["REQUIRED"], "if_present": ["EXISTING"],
    "close": [], "shallow": [],
}  # fmt: skip
_LIFETIMES: Mapping[type[Operation], str] = {
    acc.EnterData: "ENTER", acc.ExitData: "EXIT", omp.TargetEnterData: "ENTER",
    omp.TargetExitData: "EXIT", omp.TargetUpdate: "UPDATE",
}  # fmt: skip
_WRITTEN = {"update_device": "update device", "update_host": "update self"}


class Clause(NamedTuple):
    var: Value
    bounds: Sequence[Value]
    name: str
    text: str
    """The clause's keyword, for messages."""
    action: Sequence[str]
    implicit: bool = False


def instrument(op: Operation, table: SymbolTable) -> None:
    if isinstance(op, acc.Wait):
        builder = Builder.before(op, table)
        with only_if(builder, op.if_cond):
            _wait(builder, op, op.queues, op.devnum)
    elif isinstance(op, acc.WithData):
        _acc(op, table)
    elif isinstance(op, omp.Mapping):
        _omp(op, table)
    elif isinstance(op, omp.Dependent) and op.depend_vars:
        # A host task may run as soon as it is made, so the host waits for what it depends on.
        builder = Builder.before(op, table)
        hooks.call(builder, "accomp_check_depend", hooks.flags(builder, "AT_ONCE"))
    elif _waits_for_tasks(op):
        builder = Builder.after(op, table)
        queues = hooks.flags(builder, "ALL_TASKS"), hooks.flags(builder, "AT_ONCE")
        hooks.call(builder, "accomp_check_wait", *queues)


def _waits_for_tasks(op: Operation) -> bool:
    """Other than at a barrier or the end of a team, whose own hooks wait."""
    return isinstance(op, omp.Taskwait | omp.Taskgroup) and not hooks.region_of(op)


def _queue(builder: Builder, op: Operation) -> Value:
    if isinstance(op, acc.Queued | acc.Wait) and op.async_operand is not None:
        return builder.convert(op.async_operand, I32)
    return hooks.flags(builder, "DEFAULT_QUEUE" if op.attributes.get("async_only") else "AT_ONCE")


def _wait(builder: Builder, op: Operation, queues: Sequence[Value], device: Value | None) -> None:
    device = device or hooks.flags(builder, "CURRENT_DEVICE")
    for awaited in queues or [hooks.flags(builder, "ALL_QUEUES")]:
        hooks.call(builder, "accomp_check_wait_on", device, awaited, _queue(builder, op))


def _acc(op: acc.WithData, table: SymbolTable) -> None:
    assert isinstance(op, acc.Conditional)
    builder = Builder.before(op, table)
    if isinstance(op, acc.Queued) and (op.wait_only or op.wait_operands):
        with only_if(builder, op.if_cond):
            for queues, device in op.wait_lists() or [((), None)]:
                _wait(builder, op, queues, device)
    if isinstance(op, acc.Compute):
        hoist_lengths(op)
    common = [_LIFETIMES[type(op)]] if type(op) in _LIFETIMES else []
    common += ["FINAL"] if op.attributes.get("finalize") else []
    if isinstance(op, acc.Update | acc.HostData):
        common.append("EXISTING" if op.if_present else "REQUIRED")
    clauses = []
    for entry in acc.entries(op.data_operands):
        if entry.clause in _ACC_ACTIONS:
            zero = ["ZEROED"] if "zero" in entry.modifiers else []
            action = [*common, *_ACC_ACTIONS[entry.clause], *zero]
            text = _WRITTEN.get(entry.clause, entry.clause)
            name = entry.var_name or ""
            clauses.append(Clause(entry.var, entry.bounds, name, text, action, entry.implicit))
        elif entry.clause == "deviceptr" and not entry.implicit:
            clauses.append(Clause(entry.var, (), entry.var_name or "", "deviceptr", ()))
    _directive(
        op, table, clauses, op.if_cond, hooks.flags(builder, "CURRENT_DEVICE"), _queue(builder, op)
    )


def _as_task(op: omp.Mapping, table: SymbolTable) -> Value:
    """Follow it as a task if it has `nowait` or `depend`, and run it at once. Gives its queue."""
    builder = Builder.before(op, table)
    queue, is_deferred = hooks.flags(builder, "AT_ONCE"), False
    if isinstance(op, omp.NoWait) and op.nowait:
        queue, op.nowait, is_deferred = hooks.ask(builder, "accomp_check_task"), False, True
    depends = isinstance(op, omp.Dependent) and bool(op.depend_vars)
    if isinstance(op, omp.Dependent) and depends:
        builder.insert(omp.Taskwait.in_place_of(op))
        hooks.call(builder, "accomp_check_depend", queue)
        op.depend_vars, op.depend_kinds = (), ()
    if is_deferred or depends:
        task = follow_as_strand(op, table, "TASK", int(is_deferred))
        if depends:
            hooks.call(builder, "accomp_check_await", task)
    return queue


def _omp(op: omp.Mapping, table: SymbolTable) -> None:
    builder, queue = Builder.before(op, table), _as_task(op, table)
    common = [_LIFETIMES[type(op)]] if type(op) in _LIFETIMES else []
    common += ["EXISTING"] if isinstance(op, omp.TargetUpdate) else []
    clauses = []
    for info in op.maps():
        if not info.initial_value:
            words = (info.map_type, *info.modifiers)
            action = [*common, *(name for word in words for name in _OMP_ACTIONS[word])]
            text = f"update {info.map_type}" if "UPDATE" in common else f"map({info.map_type})"
            name = info.var_name or ""
            clauses.append(Clause(info.var, info.bounds, name, text, action, info.implicit))
    if isinstance(op, omp.Target):
        hoist_lengths(op)
        clauses += _allocatable_members(op, clauses, table)
        pointers = op.is_device_ptr_vars
        clauses += [
            Clause(each, (), variable_name(each) or "", "deviceptr", ()) for each in pointers
        ]
    for pointer in op.use_device_ptr_vars if isinstance(op, omp.TargetData) else ():
        clauses.append(Clause(pointer, (), "", "use_device_ptr", ["EXPOSED", "EXISTING"]))
    device = op.device or hooks.ask(builder, "accomp_check_default_device")
    _directive(op, table, clauses, op.if_expr, builder.convert(device, I32), queue)


def _allocatable_members(
    op: omp.Target, listed: Sequence[Clause], table: SymbolTable
) -> list[Clause]:
    """Unlike OpenACC, OpenMP maps a record's allocatable components with it."""
    requests = [Request(each.var, ranges_of(each.bounds), "alloc", each.name) for each in listed]
    return [
        Clause(
            each.var,
            (),
            each.name or "",
            f"map({each.map_type})",
            _OMP_ACTIONS[each.map_type],
            True,
        )
        for each in unlisted_members(op, requests, (), table)
    ]


def _directive(
    op: Operation,
    table: SymbolTable,
    clauses: Sequence[Clause],
    condition: Value | None,
    device: Value,
    queue: Value,
) -> None:
    builder, family = Builder.before(op, table), hooks.family(op)
    if condition is not None:
        device = builder.select(condition, device, hooks.flags(builder, "NO_DEVICE"))
    hides = any(isinstance(inner, acc.ReductionInit | omp.Sections) for inner in op.walk())
    directive = _open(builder, [*family, *(["HIDES_COPIES"] if hides else [])], device, queue)
    anchor = op
    if condition is not None and clauses:
        guard = builder.insert(scf.If(condition))
        anchor = guard.then.entry.insert(scf.Yield())
        anchor.location = op.location
    locator = Locator(anchor, table)
    # What the compiler maps comes last, since it gives way to what the user has mapped.
    for clause in sorted(clauses, key=lambda each: each.implicit):
        if clause.text == "deviceptr":
            _device_pointer(locator.builder, directive, clause, family)
        elif clause.text not in ("attach", "detach"):
            _map(locator, directive, clause, family)
    for clause in (each for each in clauses if each.text != "deviceptr"):
        _attach(locator.builder, directive, clause, family)
    if isinstance(op, acc.Compute | omp.Target):
        hooks.call(builder, "accomp_check_launch", directive)
    ends = exits_of(op.body) if isinstance(op, acc.Data) else [op.next]
    for end in filter(None, ends):
        hooks.call(Builder.before(end, table), "accomp_check_close", directive)


def _open(builder: Builder, traits: Sequence[str], device: Value, queue: Value) -> Value:
    place = hooks.site(builder, "", traits)
    return hooks.ask(builder, "accomp_check_open", place, device, queue, result=VOID_POINTER)


def _map(locator: Locator, directive: Value, clause: Clause, family: Sequence[str]) -> None:
    builder, var, held = locator.builder, clause.var, held_type(clause.var)
    ranges, rows = ranges_of(clause.bounds), is_rows(var, clause.bounds)
    if "DECLARED" in clause.action and isinstance(held, MemRefType) and not ranges:
        ranges = [(builder.index(0), target_count(builder, var))]  # A Fortran scalar's allocation.
    bare_pointer = isinstance(held, MemRefType) and not ranges
    if bare_pointer and is_variable(var) and "EXPOSED" not in clause.action:
        return  # A region takes a pointer by value; its target is checked where that is used.
    traits = [*family, *(["IMPLICIT"] if clause.implicit else [])]
    traits += ["SCALAR"] if is_scalar_variable(var) and not ranges else []
    traits += ["RECORD"] if isinstance(held, RecordType) and not ranges else []
    head = directive, hooks.site(builder, clause.name, traits, clause.text)
    action = hooks.flags(builder, *dict.fromkeys(clause.action))
    if "EXPOSED" in clause.action and bare_pointer:
        pointer = builder.load(var)
        hooks.call(builder, "accomp_check_map", *head, action, pointer, builder.index(1), pointer)
        return
    span = locator.locate(var, ranges[-1:] if rows else ranges)
    span = span if rows else span.stepped(builder, clause.bounds)
    if rows:
        data = span.address(builder), span.length, *row_sizes(builder, span, ranges, clause.name)
        hooks.call(builder, "accomp_check_map_rows", *head, action, *data)
    elif not span.exact and "EXPOSED" not in clause.action:
        section = builder.first_element(span.base), span.length, span.shape(builder)
        hooks.call(builder, "accomp_check_map_section", *head, action, *section)
    else:
        size = builder.index(1) if "EXPOSED" in clause.action else span.size(builder)
        whole = builder.first_element(span.base)
        if ranges and (fixed := fixed_array(var, builder.table)) is not None and span.base is var:
            hooks.call(builder, "accomp_check_array_size", directive, byte_count(builder, fixed))
        hooks.call(builder, "accomp_check_map", *head, action, span.address(builder), size, whole)


def _device_pointer(
    builder: Builder, directive: Value, clause: Clause, family: Sequence[str]
) -> None:
    if may_be_absent(clause.var):
        return
    holds_address = isinstance(held_type(clause.var), MemRefType | ViewType)
    is_held = holds_address and isinstance(clause.var.type, MemRefType)
    data = builder.first_element(builder.load(clause.var) if is_held else clause.var)
    place = hooks.site(builder, clause.name, family)
    hooks.call(builder, "accomp_check_device_pointer", directive, place, data)


def _attach(builder: Builder, directive: Value, clause: Clause, family: Sequence[str]) -> None:
    action = set(clause.action)
    request = Request(clause.var, ranges_of(clause.bounds), "alloc", clause.name)
    named = clause.text in ("attach", "detach")
    if not (named or must_attach(request, builder.table)) or action & {"UPDATE", "EXPOSED"}:
        return
    if family and "EXIT" in action:
        return  # OpenMP never detaches.
    kept = action & {"ENTER", "EXIT", "FINAL", *(["EXISTING"] if named else [])}
    what = hooks.flags(builder, *sorted(kept | ({"ENTER"} if family else set())))
    size = byte_count(builder, held_type(clause.var))
    hooks.call(builder, "accomp_check_attach", directive, what, clause.var, size)


def _declare(locator: Locator, clause: Clause, family: Sequence[str]) -> None:
    builder = locator.builder
    device, queue = hooks.flags(builder, "CURRENT_DEVICE"), hooks.flags(builder, "AT_ONCE")
    directive = _open(builder, family, device, queue)
    _map(locator, directive, clause, family)
    hooks.call(builder, "accomp_check_close", directive)


def follow_declared_allocatables(function: func.Func, table: SymbolTable) -> None:
    """`declare create` gives an allocatable device memory for as long as it is allocated."""
    for var, change in list(changes_of_declared(function, table)):
        clause = Clause(var, (), var.name or "", "declare create", ["DECLARED"])
        assert change.next is not None
        locator = Locator(change.next, table)
        locator.builder.location = change.location
        _declare(locator, clause, ())


def map_declared_globals(table: SymbolTable) -> None:
    """Static variables in `declare` directives are on the device before the program starts."""
    declared = [
        op
        for op in table.module.find(memref.Global)
        if op.declare_target == "to" and not (op.external or op.constant or op.thread_local)
        if not isinstance(op.type, ViewType | MemRefType)
    ]
    if not declared:
        return
    name = table.unique("accomp_declare_globals")
    function = func.Func(name, FunctionType(()), private=True, source_name=name)
    function.c_attributes = ("constructor",)
    builder = Builder(table.module.body.entry, table=table)
    with builder.function(table.add(function), ()):
        addresses = [builder.global_address(variable) for variable in declared]
    (end,) = function.body.exits()
    for variable, address in zip(declared, addresses, strict=True):
        variable.scope, end.location = None, variable.location
        text = f"declare {variable.device_clause or 'target'}"
        clause = Clause(address, (), address.name or "", text, ["DECLARED", "TO"])
        _declare(Locator(end, table), clause, [] if variable.device_clause else ["OPENMP"])
