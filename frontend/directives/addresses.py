"""Questions about the addresses that a front end has just built."""

from __future__ import annotations

from collections.abc import Iterator

from accomp.ir.builder import SymbolTable
from accomp.ir.core import Block, Operation, Value
from accomp.ir.dialects import func, memref
from accomp.ir.interfaces import Directive, Projection, Storage, Variable
from accomp.ir.types import MemRefType, ViewType


def same_value(first: Value, second: Value) -> bool:
    """Whether two values are computed in the same way, as two mentions of `a(i)%x` are."""
    if first is second:
        return True
    a, b = first.owner, second.owner
    if isinstance(a, Block) or isinstance(b, Block) or isinstance(a, Storage):
        return False
    if type(a) is not type(b) or a.attributes != b.attributes or first.type != second.type:
        return False
    if not (a.pure or isinstance(a, memref.Load | func.CallLike)):
        return False
    exits = [
        pair
        for regions in zip(a.regions, b.regions, strict=True)
        for ends in zip(*(region.exits() for region in regions), strict=False)
        for pair in zip(ends[0].operands, ends[1].operands, strict=True)
    ]
    return len(a.operands) == len(b.operands) and all(
        same_value(*pair) for pair in [*zip(a.operands, b.operands, strict=True), *exits]
    )


def origins(address: Value) -> Iterator[Value]:
    """The address, then each one that it was derived or loaded from."""
    yield address
    while isinstance(op := address.owner, Projection | memref.Load):
        address = op.operands[0]
        yield address


def storage_of(address: Value) -> Value:
    """The start of the chain of projections that gives this address."""
    while isinstance(op := address.owner, Projection):
        address = op.operands[0]
    return address


def global_of(table: SymbolTable, address: Value) -> memref.Global | None:
    """The global that the address lies in, if any."""
    op = storage_of(address).owner
    found = table.symbols.get(op.symbol) if isinstance(op, memref.GetGlobal) else None
    return found if isinstance(found, memref.Global) else None


def is_variable(value: Value) -> bool:
    """Whether this is the one value of a source variable, or a construct's copy of one."""
    owner = value.owner
    if isinstance(owner, Block):
        return isinstance(owner.parent, Directive) and isinstance(value.type, MemRefType | ViewType)
    return isinstance(owner, Variable) and owner.var_name is not None


def name_of(variable: Value) -> str:
    owner = variable.owner
    return (isinstance(owner, Variable) and owner.var_name) or variable.name or "a variable"


def unify(address: Value, op: Operation) -> None:
    """Make `op`'s regions use `address` wherever they compute the same for themselves."""
    for inner in op.find(type(address.owner)) if isinstance(address.owner, Operation) else ():
        if inner.results and inner.result is not address and same_value(inner.result, address):
            inner.result.replace_uses(address)
