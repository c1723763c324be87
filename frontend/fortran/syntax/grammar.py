"""The one door to fparser.

fparser is given outlines: single statements and operator sequences in which placeholders stand
for the operands. That keeps it linear (it is exponential in nested references, and recursive in
the length of an expression), lets equal outlines share one parse, and keeps each operand's column.
"""

import threading
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Protocol

from fparser.two import Fortran2003, Fortran2008
from fparser.two.parser import ParserFactory
from fparser.two.utils import FparserException

_LOCK = threading.Lock()  # fparser keeps its state in globals


class Node(Protocol):
    """A node of fparser's. An absent child is None, and a keyword is a string."""

    @property
    def children(self) -> Sequence["Node"]: ...


@cache
def _prepare() -> None:
    ParserFactory().create(std="f2008")


@lru_cache(maxsize=4096)
def match(rule: str, outline: str) -> Node | None:
    """The tree for an outline under one rule of the standard, or None if it does not fit."""
    with _LOCK:
        _prepare()
        try:
            tree: Node = (getattr(Fortran2008, rule, None) or getattr(Fortran2003, rule))(outline)
        except (FparserException, AssertionError, IndexError, ValueError):
            # Some of its rules assert or index where they should decline.
            return None
        return tree


def rule_of(tree: Node) -> str:
    return type(tree).__name__


def listed(tree: Node | None) -> Sequence[Node]:
    """The items of a list, which fparser may leave out or give as its only item."""
    if tree is None:
        return ()
    return tree.children if rule_of(tree).endswith("_List") else (tree,)
