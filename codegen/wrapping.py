"""Breaks long lines of C, at the loosest-binding places that fit."""

from __future__ import annotations

import re
from textwrap import wrap
from typing import NamedTuple

from accomp.codegen.syntax import QUOTED

WIDTH = 100
_CONTINUATION = 4
_DEEPEST_ALIGNMENT = 40

_TOKEN = re.compile(QUOTED + r"|[][(){}]|[,;] | (?:[-+*/%&|^<>=!?:]|<<|>>|&&|\|\|)=? | ")
_BRACKETS = re.compile(r"\((?:[^()]|\([^()]*\)){0,60}\)")
_COSTS = {
    ";": 0, ",": 1, "?": 2, ":": 2, "||": 2, "&&": 3, "+": 5, "-": 5, "*": 7, "/": 7, "%": 7,
    "=": 8,
}  # fmt: skip
_OTHER_OPERATOR_COST = 6
_NESTING_COST = 6


class Break(NamedTuple):
    at: int
    """The position of a space."""
    cost: int
    opening: int
    """The position after the bracket that it stands in; 0 outside any."""


def wrapped(line: str) -> list[str]:
    text = line.lstrip()
    if len(line) <= WIDTH or text.startswith(("#include", "#define")):
        return [line]
    if text.startswith("/*"):
        margin = line[: len(line) - len(text)] + " * "
        words = _BRACKETS.sub(lambda group: group[0].replace(" ", "\0"), line)
        words = words.removesuffix(" */") + "\0*/"
        lines = wrap(
            words, WIDTH, subsequent_indent=margin, break_long_words=False, break_on_hyphens=False
        )
        return [piece.replace("\0", " ") for piece in lines]
    is_pragma = text.startswith("#")
    pieces = _pieces(line, len(line) - len(text), is_pragma)
    return [piece + " \\" for piece in pieces[:-1]] + pieces[-1:] if is_pragma else pieces


def _breaks(line: str, indent: int, is_pragma: bool) -> list[Break]:
    found = []
    openings = [0]
    for token in _TOKEN.finditer(line, indent):
        word = token[0].strip()
        depth = (len(openings) - 1) * _NESTING_COST
        if word in ("(", "[", "{"):
            openings.append(token.end())
        elif word in (")", "]", "}"):
            del openings[max(len(openings) - 1, 1) :]
        elif not word:
            if is_pragma and not depth and token.start() > indent + len("#pragma omp"):
                found.append(Break(token.start(), -_NESTING_COST, 0))
        elif word[0] not in "\"'":
            cost = _COSTS.get(word, _OTHER_OPERATOR_COST)
            found.append(Break(token.end() - 1, depth + cost, openings[-1]))
    return found


def _score(line: str, place: Break, early: int, last_cost: int) -> int:
    """Leaving a line nearly empty costs extra, unless that ends what the last break began."""
    wasteful = place.at < early and place.cost >= last_cost and line[place.at - 1] != ";"
    return place.cost + 2 * _NESTING_COST * wasteful


def _pieces(line: str, indent: int, is_pragma: bool) -> list[str]:
    breaks = _breaks(line, indent, is_pragma)
    width = WIDTH - 2 * is_pragma
    pieces: list[str] = []
    columns: dict[int, int] = {}
    """The column at which each bracket that was passed ended up."""
    start, margin, first, cost = indent, indent, 0, -_NESTING_COST
    while margin + len(line) - start > width and first < len(breaks):
        room = max(width - margin, WIDTH // 2)
        last = first + 1
        while last < len(breaks) and breaks[last].at - start <= room:
            last += 1
        early = start + room // 3
        scores = [(_score(line, breaks[i], early, cost), -i) for i in range(first, last)]
        index = -min(scores)[1]
        chosen = breaks[index]
        for passed in breaks[first : index + 1]:
            if passed.opening > start:
                columns.setdefault(passed.opening, margin + passed.opening - start)
        pieces.append(" " * margin + line[start : chosen.at])
        margin = columns.get(chosen.opening, 0)
        if not 0 < margin <= indent + _DEEPEST_ALIGNMENT or line[chosen.opening - 1] == "{":
            deep = chosen.cost > 2 * _NESTING_COST
            margin = indent + _CONTINUATION * (1 + deep)
        start, first, cost = chosen.at + 1, index + 1, chosen.cost
    return [*pieces, " " * margin + line[start:]]
