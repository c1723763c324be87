"""Small rewrites and questions about loops, which the larger transformations are made of."""

from __future__ import annotations

from collections.abc import Iterator

from accomp.ir.builder import Builder
from accomp.ir.core import Operation, Value
from accomp.ir.dialects import memref
from accomp.ir.interfaces import Loop
from accomp.ir.types import MemRefType, Type


def local(builder: Builder, type_: Type, name: str | None) -> Value:
    """A variable that is declared just here, and whose address goes nowhere."""
    variable = builder.value(memref.Alloca(MemRefType(type_), var_name=name, exclusive=True))
    variable.name = name
    return variable


def inner_loops(op: Operation) -> Iterator[Loop]:
    """The outermost loops inside `op`."""
    for block in (block for region in op.regions for block in region.blocks):
        for inner in block:
            if isinstance(inner, Loop):
                yield inner
            else:
                yield from inner_loops(inner)


def size_of(op: Operation) -> int:
    return sum(1 for _ in op.walk())
