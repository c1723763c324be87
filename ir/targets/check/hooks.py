"""Calls of the checker's runtime, and the source positions that they carry."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from accomp.ir.core.builder import Builder, SymbolTable
from accomp.ir.core.operations import Operation, Value
from accomp.ir.core.types import I32, VOID_POINTER, MemRefType, Type
from accomp.ir.dialects import acc, lang, omp

HEADER = '"accomp_check_quick.h"'


class Sources(NamedTuple):
    """Of a store that every gang makes, as `OfEachGang` has them."""

    place: int
    value: int


def call(builder: Builder, name: str, *arguments: Value) -> None:
    builder.call_library(HEADER, name, [_unqualified(builder, each) for each in arguments])


def _unqualified(builder: Builder, value: Value) -> Value:
    """C would warn that a call discards these."""
    held = value.type.pointee.qualifiers if isinstance(value.type, MemRefType) else ()
    return (
        builder.convert(value, VOID_POINTER, True) if {"restrict", "_Atomic"} & {*held} else value
    )


def ask(builder: Builder, name: str, *arguments: Value, result: Type = I32) -> Value:
    return builder.call_library(HEADER, name, arguments, result).result


def _text(builder: Builder, text: str, type_: Type) -> Value:
    return builder.value(lang.Macro(text, (), [type_], purity="none"))


def _sum(names: Iterable[str], prefix: str) -> str:
    return " | ".join(prefix + name for name in names) or "0"


def flags(builder: Builder, *names: str) -> Value:
    """A sum of the header's constants."""
    return _text(builder, f"({_sum(names, 'ACCOMP_')})", I32)


def _quoted(text: str) -> str:
    plain = (byte for byte in text.encode(errors="surrogateescape"))
    spelt = (chr(b) if 32 < b < 127 and b not in b'"\\{}?' else f"\\{b:03o}" for b in plain)
    return f'"{"".join(spelt)}"'


def site(
    builder: Builder,
    name: str,
    traits: Iterable[str] = (),
    clause: str = "",
    sources: Sources | None = None,
) -> Value:
    """The builder's position, with what the user wrote there."""
    file, line, column = builder.location
    parts = _quoted(file), line, column, _quoted(name), _quoted(clause)
    start = (
        f"ACCOMP_GANG_SITE({sources.place:#x}, {sources.value:#x}, " if sources else "ACCOMP_SITE("
    )
    text = f"{start}{', '.join(map(str, parts))}, {_sum(traits, 'ACCOMP_SITE_')})"
    return _text(builder, text, VOID_POINTER)


def traits_of(place: Value) -> frozenset[str]:
    assert isinstance(place.owner, lang.Macro)
    return frozenset(re.findall(r"ACCOMP_SITE_(\w+)", place.owner.text.rpartition('"')[2]))


def around(op: Operation, table: SymbolTable, name: str) -> None:
    """Call a hook with 1 before `op`, and with -1 after it."""
    for builder, change in (Builder.before(op, table), 1), (Builder.after(op, table), -1):
        call(builder, name, builder.index(change))


def around_atomic(op: Operation, after: Builder, address: Value, how: Value, order: Value) -> None:
    """Say that threads may pass data to each other through `op`, which `after` stands behind."""
    call(Builder.before(op, after.table), "accomp_check_begin_atomic")
    call(after, "accomp_check_end_atomic", address, how, order)


def region_of(op: Operation) -> Operation | None:
    """The compute construct around an operation."""
    return next((o for o in op.ancestors() if isinstance(o, acc.Compute | omp.Target)), None)


def family(op: Operation | None) -> list[str]:
    """The trait that makes a finding's advice OpenMP's."""
    return ["OPENMP"] if op is not None and op.name.startswith("omp.") else []
