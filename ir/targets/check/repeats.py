"""Finds the host's accesses that need no hook, since an earlier one shows all that they would.

That one must be to the same element, come first on every path, and have nothing between the two
that could start another strand, take a lock or move data. A hook that a loop would only repeat runs
in its first iteration.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property

from accomp.ir.analysis.effects import is_ordinary_access
from accomp.ir.analysis.speculation import is_invariant
from accomp.ir.analysis.symbolic import Symbols
from accomp.ir.core.builder import Builder
from accomp.ir.core.interfaces import Loop
from accomp.ir.core.operations import Operation
from accomp.ir.core.types import BOOL
from accomp.ir.dialects import acc, func, lang, memref, omp, scf
from accomp.ir.dialects.sharing import AtomicAccess
from accomp.ir.targets.check import hooks
from accomp.ir.targets.check.bare_loops import HOST_STREAMS

Seen = ChainMap[Hashable, bool]
"""For a verb and an element, whether a later one may go without its hook."""


class Repeats:
    """Of one function. Make it before any hook is added."""

    def __init__(
        self, function: func.Func, traits: Mapping[Operation, Sequence[str]], keeps_hooks: bool
    ) -> None:
        """`keeps_hooks` is for a function that may run on a device, or in a `simd` loop."""
        self._function, self._traits = function, traits
        self.accesses: set[Operation] = set()
        self._disturbing: set[Operation] = set()
        for op in filter(_disturbs, function.walk()):
            for each in (op, *op.ancestors()):
                if each in self._disturbing:
                    break
                self._disturbing.add(each)
        self._calm_loops: set[Operation] = set()
        if not keeps_hooks:
            self._visit(function, ChainMap())

    def run_once_in_loops(self) -> None:
        """Use it last, since no other pass knows a hook under this condition."""
        for hook in self._function.find(func.Call):
            if hook.callee not in HOST_STREAMS:
                continue
            calm = (op for op in hook.ancestors() if op in self._calm_loops)
            loops = [loop for loop in calm if is_invariant(hook.operands[0], loop)]
            if loops and hooks.traits_of(hook.operands[2]).isdisjoint(("ATOMIC", "COMBINED")):
                builder = Builder.before(loops[-1])
                is_first = builder.variable(BOOL, "is_first")
                builder.store(builder.constant(1, BOOL), is_first)
                builder = Builder.before(hook)
                with builder.if_(builder.load(is_first)):
                    builder.store(builder.constant(0, BOOL), is_first)
                    builder.insert(hook.detach())

    @cached_property
    def _symbols(self) -> Symbols:
        return Symbols(self._function)

    def _visit(self, op: Operation, outer: Seen) -> None:
        # Lanes are judged by the lines of their accesses, so each line counts.
        if isinstance(op, acc.Compute | omp.Target | omp.Simd | AtomicAccess):
            return
        inherits = isinstance(op, scf.If) or op not in self._disturbing
        if inherits and isinstance(op, Loop):
            self._calm_loops.add(op)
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
    if isinstance(op, scf.SteppedLoop) and op.do_concurrent:
        return True
    is_plain = op.pure or op.name.startswith(("memref.", "scf.", "cf.", "lang."))
    return not is_plain or isinstance(op, scf.Parallel | memref.Dealloc | lang.Goto)
