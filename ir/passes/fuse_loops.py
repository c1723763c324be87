"""Fuses neighbouring parallel nests that use the same arrays, so that the data stay in the cache.

    parallel j: row(j) of b from rows j - 1 to j + 1 of a;   parallel j: row(j) of a from b
        ->   parallel block: for j in block: row(j) of b; row(j - 1) of a

Nests are fused on their outermost index. Single loops are fused only if they need no shift, and
share their vector lanes. Either way one team of threads does the work of several.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from accomp.ir.analysis.dependence import Dependence, Dependences, Reference
from accomp.ir.analysis.dependence_accesses import Accesses
from accomp.ir.analysis.memory import effects_within
from accomp.ir.analysis.symbolic import Symbols
from accomp.ir.builder import Builder, SymbolTable
from accomp.ir.core import Block, Operation
from accomp.ir.cpu import forking
from accomp.ir.cpu.costs import trips_of
from accomp.ir.cpu.fusion import Stage, fuse
from accomp.ir.cpu.loops import blocks_of, has_jumps, holds_loops, size_of
from accomp.ir.cpu.overlap import OverlapTest, version
from accomp.ir.cpu.preparing import with_reductions
from accomp.ir.diagnostics import Diagnostics, Remark
from accomp.ir.dialects import acc, func, lang, memref, omp, scf
from accomp.ir.dialects.arith import integer_of
from accomp.ir.dialects.builtin import Module
from accomp.ir.hoisting import is_speculatable
from accomp.ir.passes import Pass, bodies
from accomp.ir.reducing import is_scalar_reduction
from accomp.ir.types import IntType
from accomp.ir.worksharing import FEW_TRIPS, split_last_dimension, vectorises

MOST_STAGES = 8
MOST_HELD_BACK = 16
MOST_IN_ONE_BODY = 400
"""Operations in fused single loops; more would run out of registers."""


class FuseLoops(Pass):
    name = "fuse-loops"

    def run(self, module: Module, diagnostics: Diagnostics) -> None:
        table = SymbolTable(module)
        fuser = _Fuser(table, Accesses(table.symbols), diagnostics.remarks)
        for function in bodies(module):
            for block in list(_host_blocks(function)):
                done: set[Operation] = set()
                for loop in [op for op in block if _is_stage(op)]:
                    if loop not in done:
                        assert isinstance(loop, scf.Parallel)
                        done.update(fuser.fuse_from(loop))


def _host_blocks(parent: Operation) -> Iterator[Block]:
    for block in blocks_of(parent):
        yield block
        for op in block:
            if not isinstance(op, scf.Parallel | omp.OmpConstruct):
                yield from _host_blocks(op)


def _is_stage(op: Operation) -> bool:
    if not isinstance(op, scf.Parallel) or "gang" in op.levels or integer_of(op.step[0]) != 1:
        return False
    type_ = op.lower[0].type
    counts = isinstance(type_, IntType) and type_.signed and type_.width >= 32
    if not counts or has_jumps(op) or op.find(omp.OmpDirective) or trips_of(op, 0) < FEW_TRIPS:
        return False
    even = forking.estimate(op) is not None and not op.find(memref.Alloc)
    return (
        even and all(map(is_scalar_reduction, op.accumulators)) and (_is_nest(op) or vectorises(op))
    )


def _is_nest(loop: scf.Parallel) -> bool:
    return len(loop.lower) > 1 or holds_loops(loop)


def _chain(first: scf.Parallel) -> list[Operation]:
    """The code from `first` to the last loop that might join it."""
    code: list[Operation] = with_reductions(first)
    pending: list[Operation] = []
    count = 1
    op = code[-1].next
    while op is not None and count < MOST_STAGES:
        if isinstance(op, scf.Parallel):
            alike = _is_nest(op) == _is_nest(first) and op.lower[0].type == first.lower[0].type
            if not alike or not _is_stage(op):
                break
            own = with_reductions(op)
            code += [*(each for each in pending if each not in own), *own]
            pending, count, op = [], count + 1, own[-1]
        elif _may_move(op):
            pending.append(op)
        else:
            break
        op = op.next
    return code if count > 1 else []


def _may_move(op: Operation) -> bool:
    if isinstance(op, memref.Access):
        return not op.special_effects()
    if isinstance(op, func.CallLike):
        return op.purity == "none"
    return is_speculatable(op) or isinstance(op, lang.Comment | memref.Alloca | acc.ReductionInit)


class _Fuser:
    def __init__(self, table: SymbolTable, accesses: Accesses, remarks: list[Remark]) -> None:
        self._table, self._accesses, self._remarks = table, accesses, remarks

    def _report(self, op: Operation, message: str) -> None:
        self._remarks.append(Remark(op.location, FuseLoops.name, message))

    def fuse_from(self, first: scf.Parallel) -> list[scf.Parallel]:
        """Fuse as many of the following loops into this one as may be; gives them all."""
        code = _chain(first)
        if not code:
            return []
        scope = Builder.before(code[0]).insert(scf.ExecuteRegion())
        for op in code:
            scope.body.entry.insert(op.detach())
        dependences = Dependences(scope, self._accesses)
        test = OverlapTest(dependences)
        stages = self._stages(code, dependences, test)
        loops = [stage.loop for stage in stages]
        condition = test.build(scope) if test and len(stages) > 1 else None
        for op in code:
            op.move_before(scope)
        scope.erase()
        if len(stages) < 2:
            return []
        kept = [op for loop in loops for op in with_reductions(loop)]
        for op in code[: code.index(loops[-1])]:
            if op not in kept and not isinstance(op, lang.Comment):
                op.move_before(kept[0])
        if condition is not None:
            version(kept, condition)
        for stage in stages:
            if stage.loop is not first:
                shift = f", {stage.lag} behind" if stage.lag else ""
                self._report(
                    stage.loop, f"fused with the loop on line {first.location.line}{shift}"
                )
            if len(stage.loop.lower) > 1:
                _split_first_dimension(stage.loop)
        fuse(stages, self._table)
        return loops

    def _stages(
        self, code: Sequence[Operation], dependences: Dependences, test: OverlapTest
    ) -> list[Stage]:
        symbols, scope = dependences.symbols, dependences.symbols.nest
        everything = dependences.references(scope, with_storage=True)
        stages: list[Stage] = []
        references: list[list[Reference]] = []
        passed: list[Operation] = []
        for op in code:
            if isinstance(op, acc.ReductionInit | acc.ReductionCombine):
                passed += [op] * isinstance(op, acc.ReductionCombine)
                continue
            if not isinstance(op, scf.Parallel):
                if not _commutes(op, passed, symbols):
                    break
                continue
            own = [each for each in everything if op.contains(each.access.op)]
            stage = Stage(op, symbols.polynomial(op.lower[0]), symbols.polynomial(op.upper[0]))
            combines = [
                each for each in with_reductions(op) if isinstance(each, acc.ReductionCombine)
            ]
            if stages:
                placed = _place(stage, own, list(zip(stages, references, strict=True)), dependences)
                reduces_apart = all(_commutes(each, passed, symbols) for each in combines) and all(
                    _commutes(each, [op], symbols)
                    for each in passed
                    if not isinstance(each, scf.Parallel)
                )
                if isinstance(placed, str) or not reduces_apart:
                    why = placed if isinstance(placed, str) else "one needs the other's reduction"
                    self._report(op, f"not fused with the loop before: {why}")
                    break
                stage, overlaps = placed
                if (untestable := test.covers(overlaps)) is not None:
                    self._report(op, f"not fused with the loop before: {untestable}")
                    break
            stages.append(stage)
            references.append(own)
            passed.append(op)
        return stages


def _commutes(op: Operation, others: Sequence[Operation], symbols: Symbols) -> bool:
    own = set(effects_within(op))
    theirs = {effect for other in others for effect in effects_within(other)} if own else ()
    return not any(
        "write" in (a.kind, b.kind) and symbols.may_alias(a.address, b.address)
        for a in own
        for b in theirs
    )


def _place(
    stage: Stage,
    own: list[Reference],
    earlier: list[tuple[Stage, list[Reference]]],
    dependences: Dependences,
) -> tuple[Stage, list[Dependence]] | str:
    """The stage with its shifts, and what must not overlap; or else why it cannot follow."""
    symbols, scope = dependences.symbols, dependences.symbols.nest

    def arrays(references: list[Reference]) -> set[int]:
        routes = (each.route for each in references)
        return {symbols.unknown(route.base) for route in routes if route and route.steps}

    if all(arrays(own).isdisjoint(arrays(theirs)) for _, theirs in earlier):
        return "they share no array"
    lag, lead, overlaps = 0, 0, []
    level = symbols.levels(stage.loop)[0]
    for other, theirs in earlier:
        levels = symbols.levels(other.loop)[0], level
        pairs = [(pair, 1) for pair in dependences.conflicts(theirs, own)]
        pairs += [(pair, -1) for pair in dependences.conflicts(own, theirs)]
        for pair, sign in pairs:
            if pair.by_overlap:
                overlaps.append(pair)
            elif not dependences.never_meet(pair, scope):
                found = dependences.distances(pair, scope, levels[::sign])
                if found is None:
                    return str(pair)
                ahead, behind = (-found[0], found[-1])[::sign]
                lag = max(lag, other.lag + ahead)
                lead = max(lead, other.held_back - other.lag + behind)
    if lag + lead > MOST_HELD_BACK:
        return "it would run too far behind"
    if not _is_nest(stage.loop):
        first = earlier[0][0]
        if lag or lead or (stage.first, stage.end) != (first.first, first.end):
            return "their iterations do not line up"
        if sum(size_of(each.loop) for each in (stage, *(s for s, _ in earlier))) > MOST_IN_ONE_BODY:
            return "the loop would be too long"
    return stage._replace(lag=lag, held_back=lag + lead), overlaps


def _split_first_dimension(band: scf.Parallel) -> None:
    """Leave the band only its outermost index."""
    while len(band.lower) > 1:
        split_last_dimension(band)
