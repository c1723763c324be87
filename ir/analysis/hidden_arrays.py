"""Finds the arrays whose layout no code can see, since it only ever subscripts them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from operator import mul
from typing import NamedTuple

from accomp.ir.analysis.dependence import Dependences
from accomp.ir.analysis.effects import is_volatile
from accomp.ir.analysis.polynomials import known_integer
from accomp.ir.analysis.rules import rule
from accomp.ir.core.interfaces import Loop
from accomp.ir.core.operations import Operation, Value
from accomp.ir.core.types import MemRefType, Type, is_arithmetic, pointee_of, split_array
from accomp.ir.dialects import lang, memref


class Use(NamedTuple):
    """The address of one element. Its dimensions go slowest first, in both languages."""

    element: lang.Element
    home: Value
    subscripts: Sequence[Value]
    lowers: Sequence[int]
    shape: tuple[int, ...]


class HiddenArray(NamedTuple):
    homes: Sequence[Value]
    uses: Sequence[Use]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.uses[0].shape

    @property
    def element_type(self) -> Type:
        return split_array(pointee_of(self.homes[0].type))[0]


def hidden_array(homes: Sequence[Value]) -> HiddenArray | None:
    """For a local array, or a global's value in each function. Its extents must be constants."""
    uses = [use for home in homes for use in _uses_of(home, home)]
    known = [use for use in uses if use is not None]
    if len(known) < len(uses) or len({use.shape for use in known}) != 1:
        return None
    array = HiddenArray(homes, known)
    types = {pointee_of(use.element.result.type).qualified() for use in known}
    is_plain = is_arithmetic(array.element_type) and types == {array.element_type}
    return array if is_plain and len(array.shape) > 1 else None


def _uses_of(address: Value, home: Value) -> Iterator[Use | None]:
    """None for each use that could show the layout."""
    for op in address.users:
        if isinstance(op, lang.Element) and op.array is address:
            yield None if _shows_address(op.result) else _use(op, home)
        elif type(op) is lang.View and address is home and not _skips_elements(op):
            yield from _uses_of(op.result, home)
        elif not (isinstance(op, memref.Dealloc) and address is home):
            yield None


@rule
def _shows_address(element: Value) -> bool:
    def only_accesses(op: Operation) -> bool:
        if not isinstance(op, memref.Load | memref.Store) or is_volatile(op) or op.indices:
            return False
        return isinstance(op, memref.Load) or op.value is not element

    return not all(map(only_accesses, element.users))


def _skips_elements(view: lang.View) -> bool:
    """Whether it may be a section, whose subscripts are not the array's own."""
    extents = [known_integer(extent) or 0 for extent in view.extents]
    return [*map(known_integer, view.strides)] != [*accumulate(extents[:-1], mul, initial=1)]


def _use(element: lang.Element, home: Value) -> Use | None:
    subscripts, view = element.subscripts, element.array.owner
    if isinstance(element.array.type, MemRefType):
        shape = split_array(element.array.type.pointee)[1]
        lowers: Sequence[int | None] = [0] * len(shape)
    else:
        assert isinstance(view, lang.View)
        subscripts, lowers = subscripts[::-1], [*map(known_integer, view.lowers[::-1])]
        shape = tuple(map(known_integer, view.extents[::-1]))
    extents = tuple(filter(None, shape))
    firsts = [lower for lower in lowers if lower is not None]
    if not len(subscripts) == len(shape) == len(extents) == len(firsts):
        return None
    return Use(element, home, subscripts, firsts, extents)


@rule
def may_run_into_next_row(use: Use, analysis_of: Callable[[Operation], Dependences]) -> bool:
    """Old code walks a whole array as `a(i, 1)`, although neither standard allows that.

    So a subscript must not be known to pass its bounds, and the fastest must be known to keep them
    if the next is a constant.
    """
    loops = [op for op in use.element.ancestors() if isinstance(op, Loop)]
    dependences = analysis_of(loops[-1] if loops else use.element)
    symbols = dependences.symbols
    levels, forms = symbols.levels_around(use.element), [*map(symbols.polynomial, use.subscripts)]
    for at in range(1, len(forms)):
        ends = (dependences.extreme(forms[at], levels, (), most) for most in (False, True))
        for end in (None if end is None else end.constant for end in ends):
            if end is None and at == len(forms) - 1 and forms[at - 1].constant is not None:
                return True
            if end is not None and not 0 <= end - use.lowers[at] < use.shape[at]:
                return True
    return False
