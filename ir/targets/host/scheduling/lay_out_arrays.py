"""Lays out for a CPU the large arrays that stay whole, if nothing can see their layout.

    double a[1024][1024];  a[j][i]   ->   double a[1024][1032];  a[j][i] or a[i][j]

Rows that lie a multiple of 512 bytes apart share a few sets of the cache, so they get padding if a
nest walks across them. And where every nest would be as quick either way but for recurrences along
the rows, a parallel index takes the rows instead.

It is legal if each use of the array loads or stores one element (`analysis/hidden_arrays.py`).
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from math import prod

from accomp.ir.analysis.calls import Accesses
from accomp.ir.analysis.dependence import Dependences
from accomp.ir.analysis.hidden_arrays import HiddenArray, Use, hidden_array, may_run_into_next_row
from accomp.ir.analysis.local_arrays import homes_of, is_large, mentions_in, written_homes
from accomp.ir.analysis.memory import variable_name
from accomp.ir.core.builder import Builder
from accomp.ir.core.diagnostics import Diagnostics, Remark
from accomp.ir.core.interfaces import CountedLoop, Loop, SymbolOp
from accomp.ir.core.operations import Operation, Value
from accomp.ir.core.types import ArrayType, MemRefType, array_of, estimated_size
from accomp.ir.dialects import func, lang, memref, scf
from accomp.ir.dialects.builtin import Module
from accomp.ir.targets.host.machine import CPU
from accomp.ir.targets.host.scheduling.tiling import is_recurrence
from accomp.ir.transforms import Pass, bodies
from accomp.ir.transforms.loops.rewrites import holds_loops
from accomp.ir.transforms.loops.schedule import Layout
from accomp.ir.transforms.loops.strides import Strides

LEAST_PADDED = 16
"""A dimension has at least so many times its padding."""
MOST_PADDING = 16 << 20
"""Bytes in one file, since static data past 2 GB does not link."""
LEAST_ROW = 64
MANY_ROWS = 3


class LayOutArrays(Pass):
    name = "lay-out-arrays"
    needs = ("slice-work-arrays",)

    def run(self, module: Module, diagnostics: Diagnostics) -> None:
        symbols, accesses = module.symbols(), Accesses(module.symbols())
        analysis_of = cache(lambda nest: Dependences(nest, accesses))
        alike: dict[tuple[int, ...], list[HiddenArray]] = {}
        for array in filter(None, map(hidden_array, _candidates(module))):
            alike.setdefault(array.shape, []).append(array)
        chooser, chosen, room = _Chooser(analysis_of), [], MOST_PADDING
        for arrays in alike.values():
            order = chooser.order_for(arrays)
            layouts = [(array, chooser.layout_for(array, order)) for array in arrays]
            changed = [(array, layout) for array, layout in layouts if layout.describe(array.shape)]
            if any(may_run_into_next_row(u, analysis_of) for a, _ in changed for u in a.uses):
                continue
            padding = sum(_bytes(a, layout.shape) - _bytes(a, a.shape) for a, layout in changed)
            if padding <= room:
                chosen += changed
                room -= padding
        for array, layout in chosen:
            name, place = variable_name(array.homes[0]), array.uses[0].element.location
            message = f"layout of '{name}': {layout.describe(array.shape)}"
            diagnostics.remarks.append(Remark(place, self.name, message))
            _apply(array, layout, symbols)


def _candidates(module: Module) -> Iterator[Sequence[Value]]:
    blank = [
        op
        for op in module.body.entry
        if isinstance(op, memref.Global) and not (op.external or op.imported)
        if op.starts_as_zeros
    ]
    mentions = mentions_in(module.body.entry) if blank else {}
    found = [homes for variable in blank if (homes := homes_of(variable, mentions))]
    own = (home for function in bodies(module) for home in written_homes(function))
    found += [[home] for home in own if isinstance(home.owner, memref.Alloc)]
    return (homes for homes in found if is_large(homes[0]))


def _bytes(array: HiddenArray, shape: Sequence[int]) -> int:
    return (estimated_size(array.element_type) or 1) * prod(shape)


def _nest_of(op: Operation) -> scf.Parallel | None:
    return next((o for o in reversed([*op.ancestors()]) if isinstance(o, scf.Parallel)), None)


class _Chooser:
    def __init__(self, analysis_of: Callable[[Operation], Dependences]) -> None:
        self._analysis_of, self._strides = analysis_of, cache(Strides)
        self._quick_indices = cache(self._find_quick_indices)

    def order_for(self, arrays: Sequence[HiddenArray]) -> tuple[int, ...]:
        """Arrays of one shape keep one order, since a nest has one index for its lanes."""
        shape, uses = arrays[0].shape, [use for array in arrays for use in array.uses]
        order = list(range(len(shape)))
        in_order = {at for use in uses for at in self._recurrent_dimensions(use)}
        free = [at for at in order if at not in in_order and shape[at] >= LEAST_ROW]
        if order[-1] in in_order and free and _stand_alone(uses):
            order.append(order.pop(free[-1]))
        return tuple(order)

    def _recurrent_dimensions(self, use: Use) -> Iterator[int]:
        loop, nest = use.element.enclosing(Loop), _nest_of(use.element)
        if nest is not None and isinstance(loop, scf.For) and is_recurrence(loop):
            varies_in = self._analysis_of(nest).symbols.varies_in
            yield from (at for at, each in enumerate(use.subscripts) if loop in varies_in(each))

    def layout_for(self, array: HiddenArray, order: tuple[int, ...]) -> Layout:
        shape = [array.shape[at] for at in order]
        if order != tuple(sorted(order)) or self._is_walked_across(array):
            size = _bytes(array, ())
            for at in range(len(shape) - 1, 0, -1):
                padding = max(CPU.line_bytes // (size * prod(shape[at + 1 :])), 1)
                is_crowded = size * prod(shape[at:]) % CPU.critical_stride_bytes == 0
                shape[at] += padding * (is_crowded and shape[at] >= LEAST_PADDED * padding)
        return Layout(order, tuple(shape))

    def _is_walked_across(self, array: HiddenArray) -> bool:
        """Whether a nest uses many of its rows at once, or goes down them with a quick index."""
        rows: dict[Operation | None, set[object]] = {}
        for use in array.uses:
            if (nest := _nest_of(use.element)) is None:
                continue
            polynomial, stride = (
                self._analysis_of(nest).symbols.polynomial,
                self._strides(nest).stride,
            )
            own = rows.setdefault(use.element.enclosing(Loop), set())
            own.add(tuple(map(polynomial, use.subscripts[:-1])))
            quick = (
                i for i in _indices_around(use.element, nest) if i in self._quick_indices(nest)
            )
            if len(own) >= MANY_ROWS or any(
                stride(use.element.result, i) >= array.shape[-1] for i in quick
            ):
                return True
        return False

    def _find_quick_indices(self, nest: scf.Parallel) -> set[Value]:
        """Those of its innermost sequential loops, and those that walk along some array's rows."""
        stride = self._strides(nest).stride
        along = (
            (i, op.address) for op in nest.find(memref.Access) for i in _indices_around(op, nest)
        )
        inner = {loop.indices[0] for loop in nest.find(scf.For) if not holds_loops(loop)}
        return inner | {index for index, address in along if stride(address, index) == 1}


def _indices_around(op: Operation, nest: Operation) -> list[Value]:
    loops = (loop for loop in op.ancestors() if isinstance(loop, CountedLoop))
    return [index for loop in loops if nest.contains(loop) for index in loop.indices]


def _stand_alone(uses: Sequence[Use]) -> bool:
    """Whether the other arrays in their nests are vectors, and other loops over them run once."""
    own = {use.element for use in uses}
    for nest in {_nest_of(use.element) for use in uses} - {None}:
        assert nest is not None
        others = (op for op in nest.find(lang.Element) if op not in own)
        if nest.find(lang.Offset) or any(len(op.subscripts) > 1 for op in others):
            return False
    for use in uses:
        loops = [op for op in use.element.ancestors() if isinstance(op, Loop)]
        function = use.element.enclosing(func.Func)
        runs_once = function and function.sym_name == "main" and len(loops) <= len(use.shape)
        if loops and _nest_of(use.element) is None and not runs_once:
            return False
    return True


def _apply(array: HiddenArray, layout: Layout, symbols: Mapping[str, SymbolOp]) -> None:
    row = array_of(array.element_type, layout.shape[1:])
    views = [op for home in array.homes for op in home.users if isinstance(op, lang.View)]
    for home in array.homes:
        if isinstance(op := home.owner, memref.GetGlobal):
            variable = symbols[op.symbol]
            assert isinstance(variable, memref.Global)
            variable.type = ArrayType(row, layout.shape[0])
            home.type = MemRefType(variable.type)
        else:
            assert isinstance(op, memref.Alloc)
            op.sizes = [Builder.before(op).index(layout.shape[0])]
            home.type = MemRefType(ArrayType(row, None))
    for use in array.uses:
        builder = Builder.before(use.element)
        subscripts = [
            _from_zero(builder, use.subscripts[at], use.lowers[at]) for at in layout.order
        ]
        use.element.replace_with([builder.element(use.home, subscripts)])
    for view in views:
        view.erase()


def _from_zero(builder: Builder, subscript: Value, lower: int) -> Value:
    return builder.sub(builder.index(subscript), lower) if lower else subscript
