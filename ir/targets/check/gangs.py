"""A region's gangs or teams: how many of them run, and the code that each of them repeats.

One gang stands for all, and the runtime is told which of its code lies outside the gang loops.
Where the program can tell how many there are, they run in turn, as iterations of a parallel loop.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from accomp.ir.analysis.addresses import origins, storage_of
from accomp.ir.analysis.calls import called_by
from accomp.ir.analysis.effects import call_may_do_anything, call_touches_memory
from accomp.ir.analysis.polynomials import known_integer
from accomp.ir.analysis.speculation import is_invariant
from accomp.ir.core.builder import Builder, SymbolTable
from accomp.ir.core.interfaces import Loop, SymbolOp
from accomp.ir.core.operations import Operation, Value
from accomp.ir.core.types import I32, ViewType
from accomp.ir.dialects import acc, func, lang, memref, omp, scf
from accomp.ir.targets.check import hooks
from accomp.ir.targets.check.teams import TEAMS, is_one
from accomp.ir.transforms.canonical.hoisting import hoist
from accomp.ir.transforms.directives.acc_to_omp_host import MOST_GANGS
from accomp.ir.transforms.directives.combined_constructs import outermost_of_chain
from accomp.ir.transforms.directives.gangs import (
    gang_count_shows,
    gang_loops,
    narrow_to_share,
    region_reductions,
    routine_levels,
)
from accomp.ir.transforms.directives.reduction_lowering import combines, init_of, use_recipe
from accomp.ir.transforms.directives.worksharing import take_accumulators

_AUTO = re.compile(r"\bauto\b", re.IGNORECASE)
_ASKS_OF_TEAMS = re.compile(r"(?:accomp_)?omp_get_(team_num|num_teams)_?")
_LIBRARY = re.compile(r"(accomp|omp)_.*")


def has_one_gang(compute: acc.Compute) -> bool:
    """Whether the directive asks for exactly one gang."""
    return bool(compute.num_gangs) and all(known_integer(n) == 1 for n in compute.num_gangs)


def _questions(scope: Operation) -> Iterator[tuple[func.Call, str]]:
    matches = ((call, _ASKS_OF_TEAMS.fullmatch(call.callee)) for call in scope.find(func.Call))
    return ((call, match[1]) for call, match in matches if match)


def asks_team_number(op: Operation) -> bool:
    match = _ASKS_OF_TEAMS.fullmatch(op.callee) if isinstance(op, func.Call) else None
    return bool(match and match[1] == "team_num")


def answer_for_teams_in_turn(call: func.Call, table: SymbolTable) -> bool:
    """A callee learns only as it runs that the teams take turns. False for any other call."""
    if not (match := _ASKS_OF_TEAMS.fullmatch(call.callee)):
        return False
    after = Builder.after(call, table)
    answer = after.call_library(hooks.HEADER, f"accomp_check_{match[1]}", [call.result], I32)
    call.result.replace_uses(answer.result, lambda user: user is not answer)
    return True


def _answer(league: Operation, team_num: Value, num_teams: Value) -> None:
    for call, question in list(_questions(league)):
        answer = team_num if question == "team_num" else num_teams
        call.replace_with([Builder.before(call).convert(answer, call.result.type)])


def _may_call_distribute(league: omp.Teams, symbols: Mapping[str, SymbolOp]) -> bool:
    callees = called_by(league, symbols)
    if any(callee.find(omp.Distribute) for callee in callees):
        return True
    return any(calls_other_file(op, symbols) for code in (league, *callees) for op in code.walk())


def calls_other_file(op: Operation, symbols: Mapping[str, SymbolOp]) -> bool:
    """Whether it may reach code of the program's own that this file does not hold."""
    if not call_may_do_anything(op) or isinstance(op, lang.Macro):
        return False
    callee = symbols.get(op.callee) if isinstance(op, func.Call) else None
    return not isinstance(callee, func.Func) or not (
        callee.body.blocks or callee.from_header or _LIBRARY.fullmatch(callee.sym_name)
    )


def _auto_loops(compute: Operation) -> list[Operation]:
    """Those that a compiler may share out among the gangs, or else run in each of them."""
    marked = [op for op in compute.walk() if _AUTO.search(op.attributes.get("directive") or "")]
    if compute in marked:  # A combined directive's text is on the construct.
        marked[:1] = [
            op for op in compute.regions[0].entry if isinstance(op, Loop) or op.find(Loop)
        ]
    return [
        op for op in dict.fromkeys(marked) if not gang_loops(op) and op not in gang_loops(compute)
    ]


class Gangs:
    """Of one function. Make it before any hook is added, and before reductions are expanded."""

    def __init__(self, function: func.Func, table: SymbolTable, followed: set[Operation]) -> None:
        self._table = table
        self.in_turn: dict[Operation, None] = {}
        """The constructs whose gangs or teams run one after another."""
        self.standing_for_all: dict[Operation, None] = {}
        """Those whose one gang runs code that each would."""
        self.repeated: dict[Operation, Operation] = {}
        """The operations outside the gang loops, and their constructs."""
        self.loops: dict[Operation, Sequence[Operation]] = {}
        """For each construct, the loops that its gangs may share."""
        self._unnumbered: list[Operation] = [
            loop.nest for loop in function.find(omp.Distribute) if _is_in_team(loop, followed)
        ]
        symbols = table.symbols
        for op in function.walk():
            if isinstance(op, acc.Parallel) and not has_one_gang(op):
                calls_gangs, undecided = "gang" in routine_levels(op, symbols), _auto_loops(op)
                if op.num_gangs or gang_loops(op) or calls_gangs:
                    counted = not (calls_gangs or undecided) and gang_count_shows(op, symbols)
                    self._unnumbered += undecided
                    self._add(op, [*gang_loops(op), *undecided], counted)
            elif isinstance(op, omp.Teams) and hooks.region_of(op) and not is_one(op.num_teams):
                loops = [loop.nest for loop in op.find(omp.Distribute)]
                asks = any(any(_questions(code)) for code in (op, *called_by(op, symbols)))
                self._add(op, loops, asks and not (loops or _may_call_distribute(op, symbols)))

    def _add(self, construct: Operation, loops: Sequence[Operation], counted: bool) -> None:
        recipes = (*construct.find(acc.ReductionInit), *construct.find(acc.ReductionCombine))
        apart = {op for outer in (*loops, *recipes) for op in outer.walk()}
        outside = [op for op in construct.walk() if op not in apart and may_share(op, construct)]
        self.loops[construct] = loops
        self.repeated |= dict.fromkeys(outside, construct)
        if counted or outside:
            (self.in_turn if counted else self.standing_for_all)[construct] = None

    def regions_with_repeated_writes(self) -> set[Operation | None]:
        writers = (op for op in self.repeated if not isinstance(op, memref.Load))
        return set(map(hooks.region_of, writers))

    def instrument(self) -> None:
        for construct in self.standing_for_all:
            builder = Builder.at_start(construct.regions[0], self._table)
            hooks.call(builder, "accomp_check_every_gang")
        for loop in map(outermost_of_chain, self._unnumbered):
            hooks.around(loop, self._table, "accomp_check_unnumbered_loop")
        for construct in self.in_turn:
            self._run_in_turn(construct)

    def _run_in_turn(self, construct: Operation) -> None:
        builder = Builder.after(construct, self._table)
        builder.location = construct.location
        if isinstance(construct, acc.Parallel):
            asked = builder.convert(builder.product(construct.num_gangs), I32)
            count = builder.binary("max", builder.binary("min", asked, MOST_GANGS), 1)
        else:
            assert isinstance(construct, omp.Teams)
            count = builder.constant(TEAMS, I32)
            if construct.num_teams is not None:
                count = builder.binary("min", builder.convert(construct.num_teams, I32), count)
        place = hooks.site(builder, "", [*hooks.family(construct), "ACROSS_TEAMS", "LEAGUE"])
        level = hooks.ask(builder, "accomp_check_loop", place, hooks.flags(builder, "PER_GANG"))
        with builder.range(0, count, "gang") as gang:
            hooks.call(builder, "accomp_check_iteration", level)
            hooks.call(builder, "accomp_check_play_team", level, gang, count)
            builder.insert(construct.detach())
        hooks.call(builder, "accomp_check_loop_end", level)
        _answer(construct, gang, count)
        for loop in gang_loops(construct):
            if not any(
                isinstance(op, scf.Parallel) and "gang" in op.levels for op in loop.ancestors()
            ):
                before = Builder.before(loop, self._table)
                narrow_to_share(before, loop, before.index(gang), before.index(count))


def _is_in_team(loop: omp.Distribute, followed: set[Operation]) -> bool:
    """Whether its iterations are told apart as strands, which have no numbers."""
    return loop.enclosing(omp.Parallel) in followed or bool(loop.find(omp.Scan))


def may_share(op: Operation, construct: Operation) -> bool:
    """Whether it may use memory that the gangs have in common."""
    if isinstance(op, memref.Access):
        root = storage_of(op.address)
        if isinstance(op, memref.Load) and not isinstance(op.result.type, ViewType):
            return not isinstance(root.owner, memref.Alloca) or not root.is_defined_in(construct)
        is_argument = isinstance(construct, func.Func) and root.owner is construct.body.entry
        is_own = root is [*origins(op.address)][-1] and root.is_defined_in(construct)
        is_own = is_own and not (is_argument or isinstance(root.owner, memref.GetGlobal))
        return isinstance(op, memref.Store) and not is_own
    return isinstance(op, memref.Copy) or call_touches_memory(op)


def expand_reductions(function: func.Func, table: SymbolTable) -> dict[Operation, str]:
    """Give reductions plain copies; gives their storage, and who shares each."""
    storage: dict[Operation, str] = {}

    def expand(copy: Value, sharing: str, among_gangs: bool) -> None:
        storage.update(dict.fromkeys(init_of(copy).find(memref.Allocation), sharing))
        for op in combines(copy) if among_gangs else ():
            hooks.around(op, table, "accomp_check_combining")
        use_recipe(copy, concurrent=False)

    for compute in function.find(acc.Compute):
        _map_reduced_members(compute)
        for copy in region_reductions(compute):
            expand(copy, "PER_LANE", True)
    for loop in function.find(scf.Parallel):
        among_gangs = "gang" in loop.levels and loop.enclosing(scf.Parallel) is None
        for copy in take_accumulators(loop):
            expand(copy, "FOR_NEXT_LOOP", among_gangs and hooks.region_of(loop) is not None)
    return storage


def _map_reduced_members(compute: acc.Compute) -> None:
    """A reduction implies `copy`; `acc-implicit-data` has said so only for whole variables."""
    for init in compute.find(acc.ReductionInit):
        var, bounds = init.var, init.bounds
        if isinstance(load := storage_of(var).owner, memref.Load) and isinstance(
            var.type, ViewType
        ):
            var = load.memref
        part = isinstance(var.owner, lang.Field | lang.Element)
        if part and all(is_invariant(each, compute) for each in (var, *bounds)):
            for each in (var, *bounds):
                hoist(each, compute)
            acc.add_data_clause(compute, "copy", var, bounds, init.var_name or "").implicit = True
