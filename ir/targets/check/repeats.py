"""Finds the host's accesses that need no hook, since an earlier one shows all that they would.

That one must be to the same element, come first on every path, and have nothing between the two
that could start another strand, take a lock or move data.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property

from accomp.ir.analysis.effects import is_ordinary_access
from accomp.ir.analysis.symbolic import Symbols
from accomp.ir.core.operations import Operation
from accomp.ir.dialects import acc, func, lang, memref, omp, scf
from accomp.ir.dialects.sharing import AtomicAccess

Seen = ChainMap[Hashable, bool]
"""For a verb and an element, whether a later one may go without its hook."""


class Repeats:
    """Of one function. Make it before any hook is added."""

    def __init__(
        self, function: func.Func, traits: Mapping[Operation, Sequence[str]], in_lanes: bool
    ) -> None:
        """`in_lanes` says that a `simd` loop calls it."""
        self._function, self._traits = function, traits
        self.accesses: set[Operation] = set()
        self._disturbing: set[Operation] = set()
        for op in filter(_disturbs, function.walk()):
            for each in (op, *op.ancestors()):
                if each in self._disturbing:
                    break
                self._disturbing.add(each)
        if not (function.routine_level or function.declare_target or in_lanes):
            self._visit(function, ChainMap())

    @cached_property
    def _symbols(self) -> Symbols:
        return Symbols(self._function)

    def _visit(self, op: Operation, outer: Seen) -> None:
        # Lanes are judged by the lines of their accesses, so each line counts.
        if isinstance(op, acc.Compute | omp.Target | omp.Simd | AtomicAccess):
            return
        inherits = isinstance(op, scf.If) or op not in self._disturbing
        for region in op.regions:
            for block in region.blocks:
                is_only = inherits and len(region.blocks) == 1
                seen = outer.new_child() if is_only else ChainMap()
                for each in block:
                    if isinstance(each, memref.Load | memref.Store) and not _disturbs(each):
                        self._access(each, seen)
                    self._visit(each, seen)
                    if each in self._disturbing:
                        seen = ChainMap()

    def _access(self, op: memref.Load | memref.Store, seen: Seen) -> None:
        traits = set(self._traits.get(op, ()))
        place = tuple(map(self._symbols.unknown, (op.memref, *op.indices)))
        element = place, frozenset(traits - {"ACCUMULATES"})
        is_store = isinstance(op, memref.Store)
        verb = "write" if is_store else "accumulate" if "ACCUMULATES" in traits else "read"
        if seen.get((verb, element)):
            self.accesses.add(op)
        # Under a lock, to read what was only added to is to learn of those who added before.
        if verb == "read" or (is_store and ("accumulate", element) not in seen):
            seen["read", element] = True
        seen[verb, element] = seen["accumulate", element] = True


def _disturbs(op: Operation) -> bool:
    if isinstance(op, memref.Access):
        return not is_ordinary_access(op)
    if isinstance(op, func.CallLike):
        return op.purity != "none"
    is_plain = op.pure or op.name.startswith(("memref.", "scf.", "cf.", "lang."))
    return not is_plain or isinstance(op, scf.Parallel | memref.Dealloc | lang.Goto)
