"""Structured control flow."""

from __future__ import annotations

from collections.abc import Sequence

from accomp.ir.core import interfaces
from accomp.ir.core.declaration import region
from accomp.ir.core.interfaces import CountedLoop, Directive
from accomp.ir.core.operations import Operation, Region, Value
from accomp.ir.core.types import BOOL, Type


class Yield(interfaces.Yield, name="scf.yield"):
    def check(self) -> str | None:
        results = self.block.parent.results
        if [value.type for value in self.values] != [result.type for result in results]:
            return "yields values that do not match its parent's results"
        return None


class Reduce(interfaces.Yield, name="scf.reduce"):
    """Ends the body of an `scf.parallel`."""


class If(Operation, name="scf.if"):
    pure = True
    single_block = True
    terminator = Yield
    condition: Value
    result_types: Sequence[Type] = ()
    then: Region = region()
    otherwise: Region = region()
    last_iteration: bool = False
    """It holds only in the last iteration of the loop around it."""
    spread_indices: tuple[str, ...] = ()
    """It stands for a nest with these indices, of which each GPU thread has one iteration."""

    def region_successors(self, source: Region | None) -> Sequence[Region | None]:
        if source is not None:
            return (None,)
        return (self.then, self.otherwise if self.otherwise.blocks else None)

    def check(self) -> str | None:
        if self.results and not self.otherwise.blocks:
            return "has results, so it needs an else region"
        return None if self.condition.type == BOOL else "needs an i1 condition"


class ExecuteRegion(Operation, name="scf.execute_region"):
    """Runs its region once. It is a scope for variables, and may have many blocks."""

    pure = True
    terminator = Yield
    result_types: Sequence[Type] = ()
    body: Region = region()


class SteppedLoop(CountedLoop, Directive, kw_only=True):
    """Upper bounds are exclusive and steps positive."""

    pure = True
    single_block = True
    levels: tuple[str, ...] = ()
    """Those of `gang`, `worker` and `vector` that its directive gave it."""
    do_concurrent: bool = False
    """For the checker: it is a DO CONCURRENT, with these variables in its locality lists."""
    reduced: tuple[str, ...] = ()
    shared: tuple[str, ...] = ()


class For(SteppedLoop, name="scf.for"):
    """One loop. The body's further arguments start as `initial`, and then take what it yields."""

    terminator = Yield
    initial: Sequence[Value] = ()

    def infer_results(self) -> Sequence[Type]:
        return [value.type for value in self.initial]

    def check(self) -> str | None:
        carried = [argument.type for argument in self.body.entry.arguments[1:]]
        if len(self.lower) != 1 or carried != [value.type for value in self.initial]:
            return "needs one index, and an argument for each initial value"
        return super().check()


class Parallel(SteppedLoop, name="scf.parallel"):
    """A nest whose iterations may run in any order, or at once.

    They share the memory in `accumulators` (results of `acc.reduction_init`), which they only
    update with its reduction's operator.
    """

    terminator = Reduce
    accumulators: Sequence[Value] = ()
    tile: tuple[int, ...] = ()
    """A shape, innermost first, for the iterations that run together; 0 leaves a side open."""
    level_sizes: tuple[int, ...] = ()
    """As in `acc.loop`."""
    chunked: bool = False
    """As in `acc.loop`."""
