"""Calls of code that is not instrumented: the C library, our own runtime, MPI.

A function that the tables know reads and writes what they say. Any other may have written through
each pointer that it was given, so what was known of that memory is forgotten.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from accomp.ir.core.builder import Builder, SymbolTable
from accomp.ir.core.operations import Operation, Value
from accomp.ir.core.types import (
    I64,
    FunctionType,
    MemRefType,
    RecordType,
    ViewType,
    pointee_of,
)
from accomp.ir.dialects import func, lang, memref, omp
from accomp.ir.dialects.sharing import AtomicAccess
from accomp.ir.targets.check import hooks
from accomp.ir.targets.check.accesses import Accesses
from accomp.ir.targets.check.gangs import answer_for_teams_in_turn, calls_other_file
from accomp.ir.targets.check.messages import Message, follow_requests, is_mpi, messages, uncast
from accomp.ir.targets.check.synchronisation import Synchronisation
from accomp.ir.targets.check.variables import Variables
from accomp.ir.transforms.device.runtime import only_if
from accomp.ir.transforms.device.spans import SIZE, byte_count

RESULT = -1
"""In place of an argument's position."""


class Use(NamedTuple):
    verb: str
    pointer: int
    factors: Sequence[int]
    """The arguments whose product is the number of bytes."""
    typed: bool = False
    """Or the number of the pointer's elements."""
    least: bool = False
    """The least of the factors counts, and not their product."""


_COPIES = Use("READ", 1, [2]), Use("WRITE", 0, [2])
_ITEMS = ("integers", "logicals", "reals", "complexes")
_USES: Mapping[str, Sequence[Use]] = {
    **dict.fromkeys(("memcpy", "memmove", "accomp_move"), _COPIES),
    "accomp_omp_move_in": [Use("READ", 0, [1])],
    "accomp_omp_move_out": [Use("WRITE", 0, [2])],
    "accomp_clone": [Use("READ", 0, [1, 2])],
    "memset": [Use("WRITE", 0, [2])],
    "memcmp": [Use("READ", 0, [2]), Use("READ", 1, [2])],
    "fread": [Use("WRITE", 0, [1, RESULT])],
    "fwrite": [Use("READ", 0, [1, 2])],
    "qsort": [Use("READ", 0, [1, 2]), Use("WRITE", 0, [1, 2])],
    **{f"accomp_get_{items}": [Use("WRITE", 1, [3], typed=True)] for items in _ITEMS},
    **{f"accomp_put_{items}": [Use("READ", 1, [3], typed=True)] for items in _ITEMS},
    "accomp_get_texts": [Use("WRITE", 1, [2, 3])],
    "accomp_put_texts": [Use("READ", 1, [2, 3])],
    "accomp_put_text": [Use("READ", 1, [2])],
    "accomp_string_assign": [Use("WRITE", 0, [1]), Use("READ", 2, [1, 3], least=True)],
    "accomp_read_internal": [Use("READ", 0, [1])],
    "accomp_write_internal": [Use("WRITE", 0, [1])],
}
_VERBS = {"r": "READ_MANY", "w": "WRITE_MANY"}
_FIRST_ELEMENTS: Mapping[str, str] = {
    **dict.fromkeys(("strlen", "strchr", "strrchr", "strdup", "atoi", "atol", "atof", "puts"), "r"),
    **dict.fromkeys(("sprintf", "snprintf", "fgets", "rand_r", "erand48", "nrand48"), "w"),
    **dict.fromkeys(("frexp", "frexpf", "modf", "modff", "gmtime_r", "localtime_r"), "-w"),
    **dict.fromkeys(("strtod", "strtof", "strtol", "strtoul", "strtoll"), "rw"),
    **dict.fromkeys(("sscanf", "fscanf"), "--" + "w" * 16),
    "strcmp": "rr", "strcpy": "wr", "strcat": "wr", "sincos": "-ww", "sincosf": "-ww",
}  # fmt: skip
"""What a function surely does with the first element that each of its arguments points to."""
_ALLOCATORS: Mapping[str, Sequence[int]] = {
    "malloc": [0], "calloc": [0, 1], "realloc": [1], "aligned_alloc": [1], "alloca": [0],
    "omp_alloc": [0], "accomp_allocate": [0, 1], "accomp_try_allocate": [0, 1],
    "accomp_extend": [1], "accomp_defer": [2], "accomp_replace_text": [3], "accomp_clone": [1, 2],
    "omp_aligned_alloc": [1], "omp_calloc": [0, 1], "omp_aligned_calloc": [1, 2],
    "accomp_omp_move_in": [1], "accomp_omp_heap": [0, 1], "memalign": [1], "valloc": [0],
}  # fmt: skip
_HEAP_BLOCKS = {"malloc", "calloc", "realloc", "accomp_allocate", "accomp_try_allocate"}
_USES_BYTES = re.compile(r"(__builtin_)?mem|accomp_(omp_)?move|accomp_(clone|string_assign)|fwrite")
_ASKS_IDENTITY = re.compile(r"(accomp_)?omp_get_(ancestor_thread|thread)_num.*|pthread_self")
_TAKES_MEMORY_BACK = re.compile(r"free|realloc|munmap", re.IGNORECASE)
_GIVES_MEMORY = re.compile(r"alloc|align|dup$|mmap", re.IGNORECASE)
"""An allocator that we cannot see into hands one thread's memory on to another."""
_WRITES_NOTHING = re.compile(r"f?printf|f?puts|accomp_(put|print|fail|span|drop_rank|warn).*")


class Calls:
    def __init__(self, table: SymbolTable, variables: Variables, accesses: Accesses) -> None:
        self._table, self._variables, self._accesses = table, variables, accesses
        self._synchronisation = Synchronisation(table, accesses)

    def instrument(self, op: Operation) -> None:
        if isinstance(op, memref.Dealloc):
            self._freed(op, op.memref)
        if not isinstance(op, func.CallLike) or op.enclosing(AtomicAccess):
            return
        callee = self._table.symbols.get(op.callee) if isinstance(op, func.Call) else None
        if isinstance(callee, func.Func) and callee.body.blocks:
            return
        name = callee_name(op).removeprefix("__builtin_")
        if name.startswith("accomp_check_") or self._synchronisation.instrument(op, name):
            return
        if name in ("free", "realloc"):
            self._freed(op, op.operands[0])
        if name == "accomp_omp_move_out":
            # The block is not the C library's, which therefore cannot tell its size.
            before = Builder.before(op, self._table)
            hooks.call(before, "accomp_check_born", *op.operands[1:3], hooks.flags(before))
        builder = Builder.after(op, self._table)
        self._first_elements(builder, op, _FIRST_ELEMENTS.get(name, ""))
        if name in ("strdup", "strndup"):
            hooks.call(builder, "accomp_check_born_in_heap", op.result)
        elif name in _ALLOCATORS and op.results:
            size, sharing = (
                _product(builder, op, _ALLOCATORS[name]),
                hooks.flags(builder, "PER_WORKER"),
            )
            hooks.call(builder, "accomp_check_born", op.result, size, sharing)
            if name != "alloca":
                exact = size if name in _HEAP_BLOCKS else builder.index(0)
                hooks.call(builder, "accomp_check_allocated", op.result, exact)
            for use in _USES.get(name, ()):
                self._use(builder, op, use)
        elif name in _USES:
            for use in _USES[name]:
                self._use(builder, op, use)
        elif name in ("accomp_pack", "accomp_unpack"):
            self._repacked(builder, op, back=name == "accomp_unpack")
        elif isinstance(op, func.Call) and answer_for_teams_in_turn(op, self._table):
            pass
        elif _ASKS_IDENTITY.fullmatch(name):
            hooks.call(builder, "accomp_check_identified")
        elif name == "posix_memalign":
            with only_if(builder, builder.compare("eq", op.result, 0)):
                hooks.call(builder, "accomp_check_born_in_heap", builder.load(op.operands[0]))
        elif name not in ("free", "omp_free") and not _WRITES_NOTHING.fullmatch(name):
            may_be_ours = not (
                isinstance(op, lang.Macro) or (callee and callee.attributes.get("from_header"))
            )
            buffers = [self._message(builder, each) for each in messages(builder, op, name)]
            follow_requests(builder, op, name)
            self._foreign(builder, op, may_be_ours, buffers, may_wait=not is_mpi(name))
            if op.purity not in ("none", "reads"):
                self._unknown_allocator(builder, op, name, may_be_ours)
            if op.enclosing(omp.Teams) and calls_other_file(op, self._table.symbols):
                with only_if(builder, self._was_unseen(builder, op)):
                    hooks.call(builder, "accomp_check_may_know_team")

    def _unknown_allocator(
        self, after: Builder, op: Operation, name: str, may_be_ours: bool
    ) -> None:
        if _TAKES_MEMORY_BACK.search(name):
            hooks.call(Builder.before(op, self._table), "accomp_check_gives_up_memory")
        if _GIVES_MEMORY.search(name):
            with only_if(after, self._was_unseen(after, op) if may_be_ours else None):
                hooks.call(after, "accomp_check_gets_memory")

    def _was_unseen(self, after: Builder, op: Operation) -> Value:
        """Whether the call reached no instrumented function."""
        before = hooks.ask(Builder.before(op, self._table), "accomp_check_calls", result=I64)
        return after.compare("eq", before, hooks.ask(after, "accomp_check_calls", result=I64))

    def _freed(self, op: Operation, block: Value) -> None:
        builder = Builder.before(op, self._table)
        self._accesses.hook(builder, "FREE_POINTER", uncast(block), builder.index(0))
        hooks.call(builder, "accomp_check_freed", block)

    def _first_elements(self, builder: Builder, op: Operation, verbs: str) -> None:
        for letter, operand in zip(verbs, op.operands, strict=False):
            pointer = uncast(operand)
            if letter != "-" and isinstance(operand.type, MemRefType):
                size = byte_count(builder, operand.type.pointee)
                is_set = builder.compare("ne", builder.convert(operand, SIZE, True), 0)
                with only_if(builder, is_set):
                    self._accesses.hook(builder, _VERBS[letter], pointer, size)

    def _repacked(self, builder: Builder, op: Operation, back: bool) -> None:
        """The elements that accomp_pack.h copies, one by one."""
        target, source, size, *layout = op.operands
        array, packed = (target, source) if back else (source, target)
        with ExitStack() as nest:
            offset = position = builder.index(0)
            for extent, stride in reversed(list(zip(layout[::2], layout[1::2], strict=True))):
                index = nest.enter_context(builder.range(0, extent))
                offset = builder.add(offset, builder.mul(index, stride))
                position = builder.add(builder.mul(position, extent), index)
            ends = [builder.offset(array, offset), builder.offset(packed, position)]
            for verb, address in zip(("READ", "WRITE"), ends[:: -1 if back else 1], strict=True):
                length = builder.convert(size, SIZE)
                self._accesses.hook(builder, f"{verb}_MANY", address, length, ["MOVED"])

    def _message(self, builder: Builder, message: Message) -> Value | None:
        """Gives the argument, if this accounts for all that the call does with it."""
        traits = ["MOVED", "MESSAGE"]
        with only_if(builder, message.is_dense):
            self._accesses.hook(builder, "MESSAGE_MANY", message.data, message.description, traits)
        return message.argument if message.is_dense is None else None

    def _use(self, builder: Builder, op: Operation, use: Use) -> None:
        pointer = op.operands[use.pointer]
        if not isinstance(pointer.type, MemRefType):
            return
        if use.least:
            size = builder.binary("min", *(_product(builder, op, [each]) for each in use.factors))
        else:
            size = _product(builder, op, use.factors)
        if use.typed:
            size = byte_count(builder, pointee_of(pointer.type), size)
        # Bytes that are only moved may be padding.
        traits = ["MOVED"] if _USES_BYTES.match(callee_name(op)) else []
        self._accesses.hook(builder, f"{use.verb}_MANY", uncast(pointer), size, traits)

    def _foreign(
        self,
        builder: Builder,
        op: func.CallLike,
        may_be_ours: bool,
        known: Sequence[Value | None],
        may_wait: bool,
    ) -> None:
        if op.purity in ("none", "reads"):
            return
        unknown = (each for each in dict.fromkeys(op.operands) if each not in known)
        pointers = [each for each in unknown if self._may_be_written(each)]
        if not pointers:
            return
        with only_if(builder, self._was_unseen(builder, op) if may_be_ours else None):
            for pointer in pointers:
                is_view = isinstance(pointer.type, ViewType)
                data = builder.first_element(pointer) if is_view else pointer
                hooks.call(builder, "accomp_check_foreign", data)
                if may_wait:
                    hooks.call(builder, "accomp_check_find_completed_requests", data)
                if (held := _described_data(builder, pointer)) is not None:
                    hooks.call(builder, "accomp_check_foreign", held)

    def _may_be_written(self, value: Value) -> bool:
        if not isinstance(value.type, MemRefType | ViewType):
            return False
        held = value.type.pointee if isinstance(value.type, MemRefType) else value.type.element
        opaque = isinstance(held, RecordType) and not held.members
        if opaque or isinstance(held, FunctionType) or "const" in held.qualifiers:
            return False
        return self._variables.is_watched(value)


def _described_data(builder: Builder, pointer: Value) -> Value | None:
    """The data, if this is the address of a descriptor that lies in a local variable."""
    address = uncast(pointer)
    if isinstance(address.owner, memref.Alloca) and isinstance(pointee_of(address.type), ViewType):
        return builder.first_element(builder.load(address))
    return None


def callee_name(op: Operation) -> str:
    """A macro counts as a function if its operands are its arguments."""
    if isinstance(op, func.Call):
        return op.callee
    if not isinstance(op, lang.Macro):
        return ""
    name, _, rest = op.text.partition("(")
    plain = ", ".join(f"{{{position}}}" for position in range(len(op.operands))) + ")"
    return name if rest == plain else ""


def _product(builder: Builder, op: Operation, positions: Sequence[int]) -> Value:
    factors = [op.result if each == RESULT else op.operands[each] for each in positions]
    return builder.convert(builder.binary("max", builder.product(factors), 0), SIZE)
