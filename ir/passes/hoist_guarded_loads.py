"""Loads before a vector loop the fixed array elements that only some of its iterations read.

    scf.parallel (%i) { scf.if c(i) { dz(k) } }
        ->   scf.if (k is within bounds) { %t = dz(k); scf.parallel { scf.if c(i) { %t } } }
             else { as before }

gcc cannot mask such a load, so it would leave the whole loop scalar. A compound condition that is
the same for all iterations is worked out before the loop too.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

from accomp.ir.analysis.addresses import same_value
from accomp.ir.analysis.symbolic import Symbols
from accomp.ir.builder import Builder
from accomp.ir.core import Operation, Value
from accomp.ir.cpu.loops import local
from accomp.ir.cpu.overlap import version
from accomp.ir.cpu.preparing import with_reductions
from accomp.ir.cpu.scalars import has_bounds
from accomp.ir.cpu.uniformity import Uniformity
from accomp.ir.diagnostics import Diagnostics, Remark
from accomp.ir.dialects import arith, lang, memref, scf
from accomp.ir.dialects.arith import integer_of
from accomp.ir.dialects.builtin import Module
from accomp.ir.hoisting import hoist, is_invariant, is_speculatable, recompute
from accomp.ir.passes import Pass
from accomp.ir.types import BOOL, I32, ViewType, pointee_of, split_array
from accomp.ir.worksharing import run_in_order, split_last_dimension, vectorises


@dataclass(frozen=True)
class HoistGuardedLoads(Pass):
    name = "hoist-guarded-loads"

    def run(self, module: Module, diagnostics: Diagnostics) -> None:
        for loop in module.find(scf.Parallel):
            if "gang" in loop.levels or not loop.find(scf.If) or not vectorises(loop):
                continue
            if len(loop.lower) > 1:
                loop = split_last_dimension(loop)
            _hoist_compound_conditions(loop)
            if loads := list(_guarded_loads(loop)):
                _hoist(loop, loads)
                message = "reads its fixed elements first, behind a test of their subscripts"
                diagnostics.remarks.append(Remark(loop.location, self.name, message))


def _hoist_compound_conditions(loop: scf.Parallel) -> None:
    """Left inside, a test such as `k == 1 || k == n` makes gcc tangle the loop with itself."""

    def is_harmless(op: Operation) -> bool:
        parts = (each for each in op.walk() if not isinstance(each, scf.If | scf.Yield))
        return all(map(is_speculatable, parts))

    for choice in loop.find(scf.If):
        test = choice.condition
        compound = isinstance(test.owner, scf.If | arith.AndI | arith.OrI)
        if (
            choice.is_attached
            and loop.contains(choice)
            and compound
            and is_invariant(test, loop, is_harmless)
        ):
            hoist(test, loop)
            builder = Builder.before(with_reductions(loop)[0])
            flag = local(builder, I32, "holds")
            builder.store(builder.convert(test, I32), flag)
            inside = Builder.before(choice)
            choice.condition = inside.convert(inside.load(flag), BOOL)


def _guarded_loads(loop: scf.Parallel) -> Iterator[memref.Load]:
    """A condition that all iterations share may be what says that the array exists at all."""
    uniformity, symbols = Uniformity(loop, loop.indices[0]), Symbols(loop)
    for load in loop.find(memref.Load):
        element = load.memref.owner
        if not isinstance(element, lang.Element) or load.result in uniformity.varying:
            continue
        guards = [op for op in load.ancestors() if op is not loop and loop.contains(op)]
        if not guards or any(map(uniformity.has_uniform_control, guards)):
            continue
        movable = is_invariant(load.memref, loop)
        if movable and has_bounds(element) and not symbols.is_written(load.memref, loop):
            yield load


def _hoist(loop: scf.Parallel, loads: list[memref.Load]) -> None:
    code = with_reductions(loop)
    builder = Builder.before(code[0])
    addresses: dict[memref.Load, Value] = {}
    for load in loads:
        known = (addresses[other] for other in addresses if same_value(other.memref, load.memref))
        addresses[load] = next(known, None) or recompute(load.memref, loop, builder)
    distinct = dict.fromkeys(addresses.values())
    tests = [t for address in distinct for t in _tests(builder, address) if not integer_of(t)]
    if tests:
        copies = version(code, reduce(lambda both, test: builder.binary("&", both, test), tests))
        if loop.enclosing(scf.Parallel) is not None:
            run_in_order(next(op for op in copies if isinstance(op, scf.Parallel)))
    values = {address: Builder.before(code[0]).load(address) for address in distinct}
    for load, address in addresses.items():
        load.replace_with([values[address]])


def _tests(builder: Builder, address: Value) -> Iterator[Value]:
    element = address.owner
    assert isinstance(element, lang.Element)
    array = element.array
    if isinstance(array.type, ViewType):
        if not isinstance(
            getattr(array.owner, "data", array).owner, memref.Alloca | memref.GetGlobal
        ):
            yield builder.compare("ne", builder.first_element(array), 0)
        lowers, extents = (builder.view_dims(array, part) for part in ("lower", "extent"))
    else:
        extents = [builder.index(length or 0) for length in split_array(pointee_of(array.type))[1]]
        lowers = [builder.index(0) for _ in extents]
    for subscript, lower, extent in zip(element.subscripts, lowers, extents, strict=True):
        offset = builder.sub(builder.index(subscript), lower)
        yield builder.compare("ge", offset, 0)
        yield builder.compare("lt", offset, extent)
