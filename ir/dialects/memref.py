"""Memory: variables, loads and stores. Indices count from 0, slowest first."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal

from accomp.ir.core.declaration import Symbol, region
from accomp.ir.core.interfaces import Storage, Variable
from accomp.ir.core.operations import Effect, Operation, Region, Value
from accomp.ir.core.types import IntType, MemRefType, Type, pointee_of, split_array, subscripted
from accomp.ir.dialects.func import Linked
from accomp.ir.dialects.lang import Yield


class Allocation(Storage):
    """Memory for `result_type`'s pointee; `sizes` gives the length of a `memref<?x...>`."""

    pure = True
    result_type: Type
    sizes: Sequence[Value] = ()
    alignment: int | None = None
    overlaid: bool = False
    """The variables of an EQUIVALENCE group share it."""
    owns_heap: bool = False
    """Its procedure frees it, or the allocatables in it, and nothing else does."""

    def check(self) -> str | None:
        if not isinstance(self.result_type, MemRefType):
            return "must give a memref"
        if split_array(self.result_type.pointee)[1].count(None) != len(self.sizes):
            return "needs one size for each dynamic dimension"
        return None


class Alloca(Allocation, name="memref.alloca"):
    """A local variable. It lasts until control leaves its region, and starts undefined."""


class Alloc(Allocation, name="memref.alloc"):
    """Heap memory, never null: the program stops with the source line if there is none."""


class Dealloc(Operation, name="memref.dealloc"):
    memref: Value

    def effects(self) -> Iterable[Effect]:
        return (Effect("write", self.memref),)


class Access(Operation):
    """A load or a store. One of a `volatile` or `_Atomic` type is never moved or dropped."""

    @property
    def address(self) -> Value:
        raise NotImplementedError

    def special_effects(self) -> tuple[Effect, ...]:
        return _special_effects(self.address)


def _special_effects(address: Value) -> tuple[Effect, ...]:
    qualifiers = pointee_of(address.type).qualifiers
    if qualifiers and ("volatile" in qualifiers or "_Atomic" in qualifiers):
        return (Effect("read"), Effect("write"), Effect("read", address))
    return ()


def _check_indices(indices: Sequence[Value]) -> str | None:
    return None if all(isinstance(i.type, IntType) for i in indices) else "needs integer indices"


class Load(Access, name="memref.load"):
    memref: Value
    indices: Sequence[Value] = ()

    @property
    def address(self) -> Value:
        return self.memref

    def infer_results(self) -> Sequence[Type]:
        return (subscripted(self.operands[0].type, self.segments[1]).qualified(),)

    def effects(self) -> Iterable[Effect]:
        address = self.operands[0]
        return (Effect("read", address), *_special_effects(address))

    def check(self) -> str | None:
        return _check_indices(self.indices)


class Store(Access, name="memref.store"):
    value: Value
    memref: Value
    indices: Sequence[Value] = ()

    @property
    def address(self) -> Value:
        return self.memref

    def effects(self) -> Iterable[Effect]:
        address = self.operands[1]
        return (Effect("write", address, len(self.operands) == 2), *_special_effects(address))

    def check(self) -> str | None:
        if self.value.type != subscripted(self.memref.type, len(self.indices)):
            return "stores a value of the wrong type"
        return _check_indices(self.indices)


class Copy(Operation, name="memref.copy"):
    """Copies an array or record of fixed size."""

    source: Value
    target: Value

    def effects(self) -> Iterable[Effect]:
        return (Effect("read", self.source), Effect("write", self.target, whole=True))

    def check(self) -> str | None:
        return None if self.source.type == self.target.type else "needs operands of one type"


class Global(Linked, name="memref.global"):
    """A variable with static storage; it starts as zeros unless it is given a value.

    `initial_value` holds the first elements of a number or an array of numbers, in memory order.
    For anything else `initializer` yields a constant expression.
    """

    isolated = True
    single_block = True
    terminator = Yield
    type: Type
    initial_value: tuple[int | float, ...] | bytes | None = None
    constant: bool = False
    external: bool = False
    """Defined in another file."""
    common: bool = False
    """Several files may define it, with different sizes: a COMMON block."""
    starts: tuple[int, ...] = ()
    """If Fortran variables share it: the byte at which each member starts, or 0 for no record."""
    thread_local: bool = False
    """`_Thread_local`, or OpenMP's `threadprivate`."""
    alignment: int | None = None
    address_space: Literal["workgroup"] | None = None
    """`workgroup`: each block of a GPU's threads has its own, which starts undefined."""
    scope: Symbol | None = None
    """The only function that uses it, which may declare it `static`."""
    initializer: Region = region()

    @property
    def starts_as_zeros(self) -> bool:
        return self.initial_value is None and not self.initializer.blocks

    @property
    def is_declaration(self) -> bool:
        return self.external


class GetGlobal(Variable, name="memref.get_global"):
    pure = True
    symbol: Symbol
    result_type: Type
