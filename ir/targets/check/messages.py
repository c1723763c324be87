"""Which buffers MPI's routines read and write. The runtime works out the bytes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from accomp.ir.analysis.addresses import origins
from accomp.ir.core.builder import Builder
from accomp.ir.core.operations import Operation, Value
from accomp.ir.core.types import BOOL, I32, I64, VOID_POINTER, MemRefType, ViewType, pointee_of
from accomp.ir.dialects import lang, memref
from accomp.ir.targets.check import hooks
from accomp.ir.transforms.device.runtime import only_if
from accomp.ir.transforms.device.spans import SIZE, byte_count


class Buffer(NamedTuple):
    """The positions of its arguments, which are the same in C and Fortran."""

    data: int
    length: int
    datatype: int
    role: str = ""
    peer: int | None = None
    """The partner, or the root."""
    displacements: int | None = None
    """With these, `length` is an array."""


_SENT, _RECEIVED = "BETWEEN_TWO", "BETWEEN_TWO RECEIVES WRITES"
_SEND = 5, [Buffer(0, 1, 2, _SENT, 3)]
_REDUCE_TO_ALL = 5, [Buffer(0, 2, 3), Buffer(1, 2, 3, "WRITES")]
_ROUTINES: Mapping[str, tuple[int, Sequence[Buffer]]] = {
    **dict.fromkeys(("send", "ssend", "bsend", "rsend"), _SEND),
    **dict.fromkeys(("allreduce", "scan"), _REDUCE_TO_ALL),
    "exscan": (5, [Buffer(0, 2, 3)]),
    "recv": (5, [Buffer(0, 1, 2, _RECEIVED, 3)]),
    "sendrecv": (10, [Buffer(0, 1, 2, _SENT, 3), Buffer(5, 6, 7, _RECEIVED, 8)]),
    "sendrecv_replace": (7, [Buffer(0, 1, 2, _SENT, 3), Buffer(0, 1, 2, _RECEIVED, 5)]),
    "bcast": (4, [Buffer(0, 1, 2, "AT_ROOT", 3), Buffer(0, 1, 2, "WRITES NOT_AT_ROOT", 3)]),
    "reduce": (6, [Buffer(0, 2, 3), Buffer(1, 2, 3, "WRITES AT_ROOT", 5)]),
    "reduce_scatter_block": (5, [Buffer(0, 2, 3, "FOR_EACH_RANK"), Buffer(1, 2, 3, "WRITES")]),
    "gather": (7, [Buffer(0, 1, 2), Buffer(3, 4, 5, "WRITES AT_ROOT FOR_EACH_RANK", 6)]),
    "gatherv": (8, [Buffer(0, 1, 2), Buffer(3, 4, 6, "WRITES AT_ROOT", 7, 5)]),
    "scatter": (7, [Buffer(0, 1, 2, "AT_ROOT FOR_EACH_RANK", 6), Buffer(3, 4, 5, "WRITES")]),
    "scatterv": (8, [Buffer(0, 1, 3, "AT_ROOT", 7, 2), Buffer(4, 5, 6, "WRITES")]),
    "allgather": (6, [Buffer(0, 1, 2), Buffer(3, 4, 5, "WRITES FOR_EACH_RANK")]),
    "allgatherv": (7, [Buffer(0, 1, 2), Buffer(3, 4, 6, "WRITES", None, 5)]),
    "alltoall": (6, [Buffer(0, 1, 2, "FOR_EACH_RANK"), Buffer(3, 4, 5, "WRITES FOR_EACH_RANK")]),
    "alltoallv": (8, [Buffer(0, 1, 3, "", None, 2), Buffer(4, 5, 7, "WRITES", None, 6)]),
}
"""The position of the communicator, and the buffers. An `i` in front makes it nonblocking."""

_READS_IN_PLACE = ("allreduce", "scan", "reduce")
_SENTINEL = re.compile(r"mpi\w*_(in_place|bottom|status_ignore(_obj)?)_?")
_PERSISTENT = re.compile(r"([sbr]?send|recv)_init")
_COMPLETES = re.compile(r"(wait|test|request_free)(all|any|some)?")
_COMPLETES_ALL = re.compile(r"request_get_status_\w+|finalize")


class Message(NamedTuple):
    argument: Value
    data: Value
    description: Value
    is_dense: Value | None
    """For a descriptor, whose data is checked only if it has no gaps."""


def _routine(symbol: str) -> str:
    match = re.fullmatch(r"MPI_([A-Z][a-z_]+)|mpi_([a-z_]+?)(?:_f08|_f08ts)?_", symbol)
    return (match[1] or match[2]).lower() if match else ""


def is_mpi(symbol: str) -> bool:
    return bool(_routine(symbol))


def _requests(builder: Builder, argument: Value, symbol: str) -> tuple[Value, Value]:
    """The address of the first handle, and the size of each."""
    held = I32 if symbol.endswith("_") else pointee_of(argument.type)
    return builder.convert(argument, SIZE, True), byte_count(builder, held)


def _integer(builder: Builder, argument: Value) -> Value:
    """Fortran passes its address, and so does C for a result."""
    if isinstance(argument.type, MemRefType):
        return builder.load(builder.convert(argument, MemRefType(I32), True))
    return argument


def _listed_requests(builder: Builder, op: Operation, symbol: str, many: bool) -> list[Value]:
    count = _integer(builder, op.operands[0]) if many else builder.index(1)
    return [*_requests(builder, op.operands[many], symbol), count]


def follow_requests(after: Builder, op: Operation, symbol: str) -> None:
    """For a call that starts or ends them."""
    name, before = _routine(symbol), Builder.before(op, after.table)
    if _COMPLETES_ALL.fullmatch(name):
        hooks.call(after, "accomp_check_complete_all_messages")
    elif name == "request_get_status" and len(op.operands) > 1:
        request = _integer(after, op.operands[0]) if symbol.endswith("_") else op.operands[0]
        with only_if(after, after.convert(_integer(after, op.operands[1]), BOOL)):
            hooks.call(after, "accomp_check_complete_request", after.convert(request, I64, True))
    elif name in ("start", "startall") and len(op.operands) > (name == "startall"):
        requests = _listed_requests(after, op, symbol, name == "startall")
        hooks.call(after, "accomp_check_start_requests", *requests, hooks.site(after, ""))
    elif (match := _COMPLETES.fullmatch(name)) and len(op.operands) >= _least_arguments(match):
        requests = _listed_requests(before, op, symbol, bool(match[2]))
        hooks.call(before, "accomp_check_before_completion", *requests)
        ended = _ended(after, op.operands[1 + bool(match[2]) :], match[1] == "test", match[2])
        first = after.index(int(symbol.endswith("_")))
        hooks.call(after, "accomp_check_after_completion", *ended, first)


def _least_arguments(call: re.Match[str]) -> int:
    results = {"some": 2, "any": 1 + (call[1] == "test")}.get(call[2], call[1] == "test")
    return 1 + bool(call[2]) + results


def _ended(builder: Builder, results: Sequence[Value], tests: bool, which: str) -> list[Value]:
    """Whether any request has ended, their positions unless all have, and how many those are."""
    one, pointer = builder.constant(1, I32), MemRefType(I32)
    if which == "some":
        return [one, builder.convert(results[1], pointer, True), _integer(builder, results[0])]
    has_ended = _integer(builder, results[which == "any"]) if tests else one
    if which == "any":
        return [has_ended, builder.convert(results[0], pointer, True), one]
    return [has_ended, builder.value(lang.Null(VOID_POINTER)), one]


def messages(builder: Builder, op: Operation, symbol: str) -> Iterator[Message]:
    name, arguments = _routine(symbol), op.operands
    persistent = _PERSISTENT.fullmatch(name)
    blocking = persistent[1] if persistent else name.removeprefix("i")
    communicator, buffers = _ROUTINES.get(blocking, (len(arguments), ()))
    if communicator + (name != blocking) >= len(arguments):
        return
    if blocking in _READS_IN_PLACE and _is_sentinel(arguments[0]):
        buffers = [buffers[0]._replace(data=1), buffers[1]]
    is_fortran = symbol.endswith("_")
    common = ["PERSISTENT" if persistent else "NONBLOCKING"] * (name != blocking)
    common += ["FORTRAN"] * is_fortran

    def role_of(*words: str) -> Value:
        return hooks.flags(builder, *(f"MPI_{word}" for word in (*words, *common)))

    if name != blocking:
        request = _requests(builder, arguments[communicator + 1], symbol)
        hooks.call(builder, "accomp_check_request", *request, role_of(*buffers[-1].role.split()))

    def number(position: int | None) -> Value:
        if position is None:
            return builder.constant(0, I64)
        # A handle of mpi_f08 is a record that holds one integer.
        value = _integer(builder, arguments[position]) if is_fortran else arguments[position]
        return builder.convert(value, I64, True)

    status = communicator + 1
    for each in buffers:
        argument = arguments[each.data]
        if not isinstance(argument.type, MemRefType) or _is_sentinel(argument):
            continue
        null = builder.value(lang.Null(VOID_POINTER))
        sizes = [number(each.length if each.displacements is None else None), null, null]
        if each.displacements is not None:
            sizes[1:] = arguments[each.length], arguments[each.displacements]
        role = role_of(*each.role.split())
        rest = map(number, (each.datatype, communicator, each.peer))
        made = hooks.ask(builder, "accomp_check_describe_message", role, *sizes, *rest, result=SIZE)
        has_status = name == blocking and "RECEIVES" in each.role and len(arguments) > status
        if has_status and not _is_sentinel(arguments[status]):
            address = builder.convert(arguments[status], SIZE, True)
            hooks.call(builder, "accomp_check_describe_status", address)
        # MPICH's mpi_f08 takes descriptors.
        data, dense = _described(builder, argument) if symbol.endswith("ts_") else (argument, None)
        yield Message(argument, uncast(data), made, dense)


def _is_sentinel(buffer: Value) -> bool:
    for each in origins(uncast(buffer)):
        name = each.owner.text if isinstance(each.owner, lang.Macro) else each.name or ""
        if _SENTINEL.fullmatch(name.lower()):
            return True
    return False


def uncast(pointer: Value) -> Value:
    while isinstance(op := pointer.owner, lang.Cast) and isinstance(op.operand.type, MemRefType):
        pointer = op.operand
    return pointer


def _described(builder: Builder, descriptor: Value) -> tuple[Value, Value]:
    """Its data, and whether that is known to have no gaps."""
    address = uncast(descriptor)
    if not isinstance(pointee_of(address.type), ViewType):
        return descriptor, builder.constant(0, BOOL)
    view = _stored_in(address) or builder.load(address)  # The first leads to the user's name.
    extents, strides = builder.view_dims(view, "extent"), builder.view_dims(view, "stride")
    is_dense, expected = builder.constant(1, BOOL), builder.index(1)
    for extent, stride in zip(extents, strides, strict=True):
        is_dense = builder.binary("&", is_dense, builder.compare("eq", stride, expected))
        expected = builder.mul(expected, extent)
    data = builder.first_element(view)
    while isinstance(op := data.owner, lang.ViewData) and isinstance(
        made := op.view.owner, lang.View
    ):
        data = made.operands[0]
    return data, is_dense


def _stored_in(temporary: Value) -> Value | None:
    stores = [user for user in temporary.users if isinstance(user, memref.Store)]
    is_local = isinstance(temporary.owner, memref.Alloca)
    return stores[0].value if is_local and len(stores) == 1 else None
