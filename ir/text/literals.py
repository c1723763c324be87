"""Attribute values that Python has no type for, and the spelling of names, strings and numbers."""

from __future__ import annotations

import math
import re
import struct
from typing import NamedTuple

from accomp.ir.types import Type

_BARE_NAME = re.compile(r"[A-Za-z_][\w$.]*", re.ASCII)
_ESCAPED = re.compile(rb'[^ -~]|["\\]')
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|.)", re.DOTALL)
_LETTER_ESCAPES = {b"n": b"\n", b"t": b"\t", b'"': b'"', b"\\": b"\\"}
FLOAT_FORMATS = {16: ">e", 32: ">f", 64: ">d"}


class SymbolName(str):
    """`@name`."""


class Verbatim(NamedTuple):
    """An attribute that is kept as it was written, such as `#acc.device_type<none>`."""

    text: str


class Typed(NamedTuple):
    """`value : type`."""

    value: object
    type: Type


class DenseArray(NamedTuple):
    """`array<i32: 1, 2>`."""

    type: Type
    items: tuple[object, ...]


class Unit:
    """The value of an attribute that is only a name."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Unit)

    def __hash__(self) -> int:
        return 0


UNIT = Unit()


def quoted(text: str | bytes) -> str:
    data = text if isinstance(text, bytes) else text.encode(errors="surrogateescape")
    return '"' + _ESCAPED.sub(lambda found: b"\\%02X" % found[0][0], data).decode() + '"'


def unquoted(literal: str) -> str:
    """The inverse of `quoted`; KeyError for an unknown escape."""

    def character(found: re.Match[bytes]) -> bytes:
        return bytes([int(found[1], 16)]) if len(found[1]) == 2 else _LETTER_ESCAPES[found[1]]

    data = _ESCAPE.sub(character, literal[1:-1].encode(errors="surrogateescape"))
    return data.decode(errors="surrogateescape")


def bare_or_quoted(name: str) -> str:
    return name if _BARE_NAME.fullmatch(name) else quoted(name)


def float_text(number: float, width: int = 64) -> str:
    """Six decimals where they are exact, as MLIR has it. Infinities and NaNs are bit patterns."""
    if not math.isfinite(number):
        if width not in FLOAT_FORMATS:
            return _wide_pattern(number, width)
        return "0x" + struct.pack(FLOAT_FORMATS[width], number).hex().upper()
    texts = (f"{number:.{digits}e}" for digits in (6, 8, 15, 16))
    return next(text for text in texts if rounded(float(text), width) == rounded(number, width))


def _wide_pattern(number: float, width: int) -> str:
    fraction = (0x8 if width == 80 else 0) | (0 if math.isinf(number) else 0x4 if width == 80 else 8)
    return f"0x{'F' if number < 0 else '7'}FFF{fraction:X}".ljust(2 + width // 4, "0")


def float_of_bits(bits: int, width: int) -> float:
    """The number with this bit pattern; OverflowError if the pattern does not fit."""
    data = bits.to_bytes(width // 8, "big")
    if width in FLOAT_FORMATS:
        return float(struct.unpack(FLOAT_FORMATS[width], data)[0])
    places = 63 if width == 80 else 112
    exponent, fraction = bits >> width - 16 & 0x7FFF, bits & (1 << places) - 1
    if exponent == 0x7FFF:
        magnitude = math.nan if fraction else math.inf
    else:
        magnitude = math.ldexp(1 + fraction / (1 << places), exponent - 16383)
    return -magnitude if data[0] & 0x80 else magnitude


def rounded(number: float, width: int) -> float:
    """`number` as a float of this width holds it."""
    if width >= 64:
        return number
    layout = FLOAT_FORMATS[width]
    try:
        return float(struct.unpack(layout, struct.pack(layout, number))[0])
    except OverflowError:
        return math.copysign(math.inf, number)
