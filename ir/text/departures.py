"""Finds the operations that upstream lacks, or has with narrower rules.

Printed for upstream, they move to the `lang` dialect, which `--allow-unregistered-dialect` admits.
"""

from __future__ import annotations

from collections.abc import Sequence

from accomp.ir.core import Block, Operation
from accomp.ir.dialects.builtin import Module


class Departures:
    def __init__(self, module: Module) -> None:
        self._found: set[Operation] = set()

    def __contains__(self, op: Operation) -> bool:
        return op in self._found

    def successors(self, op: Operation) -> Sequence[Block]:
        return op.successors
