"""What the code around an access says about the races that it can take part in."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from accomp.ir.analysis.addresses import same_value
from accomp.ir.analysis.counted_loops import depends_on
from accomp.ir.analysis.memory import variable_name
from accomp.ir.analysis.reductions import reduction_operator
from accomp.ir.core.builder import Builder, SymbolTable
from accomp.ir.core.interfaces import SymbolOp
from accomp.ir.core.operations import Operation, Value
from accomp.ir.dialects import acc, func, memref, omp, scf
from accomp.ir.targets.check import hooks
from accomp.ir.targets.check.identity import Personal, may_reach_our_code
from accomp.ir.targets.check.teams import host_leagues
from accomp.ir.transforms.directives.combined_constructs import outermost_of_chain

Traits = Iterator[tuple[Operation, str]]


class AccessTraits:
    """Of one function. Make it before any hook is added."""

    def __init__(self, function: func.Func, table: SymbolTable, followed: set[Operation]) -> None:
        self.of_access: dict[Operation, list[str]] = {}
        """Names from accomp_check.h, less ACCOMP_SITE_."""
        self._function, self._table = function, table
        self._personal_calls: list[Operation] = []
        self._telling_shares: set[Operation] = set()
        for op, trait in (
            *self._among_threads(followed),
            *_among_teams(function, table.symbols),
            *_in_concurrent_loops(function),
            *_of_values(function),
        ):
            if trait not in self.of_access.setdefault(op, []):
                self.of_access[op].append(trait)

    def instrument(self) -> None:
        for op in self._function.walk() if self._telling_shares else ():
            goes_on = isinstance(op, omp.Distribute) or op.attributes.get("nowait")
            if op in self._telling_shares and goes_on and outermost_of_chain(op) is op:
                hooks.call(Builder.after(op, self._table), "accomp_check_identify_members")
        for call in self._personal_calls:
            if call.is_attached:
                hooks.around(call, self._table, "accomp_check_personal_call")

    def _among_threads(self, followed: set[Operation]) -> Traits:
        function, symbols = self._function, self._table.symbols
        teams = {*followed, *host_leagues(function)}
        for scope in (op for op in function.walk() if op is function or op in teams):
            own = [op for op in scope.walk() if _team_of(op, teams) is scope]
            if not any(isinstance(op, memref.Access | func.CallLike) for op in own):
                continue
            personal = Personal(scope, symbols)
            self._telling_shares |= personal.telling_shares.intersection(own)
            for op in own:
                if isinstance(op, memref.Access) and not personal.of_place(op):
                    yield op, "ANY_THREAD"
                elif may_reach_our_code(op, symbols) and personal.of_call(op):
                    self._personal_calls.append(op)
        for task in function.find(omp.Deferrable):
            for op in Personal(task, symbols).common_accesses():
                if op.enclosing(omp.Deferrable) is task:
                    yield op, "ANY_RUNNER"


def _team_of(op: Operation, teams: set[Operation]) -> Operation | None:
    """The innermost of the teams around it, or else its function."""
    return next((o for o in op.ancestors() if o in teams or isinstance(o, func.Func)), None)


def _among_teams(function: func.Func, symbols: Mapping[str, SymbolOp]) -> Traits:
    for target in function.find(omp.Target):
        for op in Personal(target, symbols).common_accesses():
            yield op, "ANY_TEAM"


def _in_concurrent_loops(function: func.Func) -> Traits:
    for loop in function.find(scf.SteppedLoop):
        for op in loop.find(memref.Access) if loop.reduced or loop.shared else ():
            if (name := variable_name(op.address)) in loop.reduced:
                yield op, "ANY_ORDER"
            elif name in loop.shared:
                yield op, "LISTED_SHARED"


def _of_values(function: func.Func) -> Traits:
    for load in function.find(memref.Load):
        section = load.enclosing(omp.Critical)
        if _only_updates(load.result, load) or (
            section and reduction_operator(section, load.memref)
        ):
            yield load, "ACCUMULATES"
    for store in function.find(memref.Store):
        if isinstance(store.memref.owner, memref.Alloca | memref.GetGlobal | acc.DataEntry):
            loops = (op for op in store.ancestors() if isinstance(op, scf.Parallel))
            if any(depends_on(store.value, i, loop) for loop in loops for i in loop.indices):
                yield store, "VARIES"


def _only_updates(value: Value, load: memref.Load) -> bool:
    """Whether the value goes nowhere but back to where it was loaded from."""
    while len(value.users) == 1:
        (user,) = value.users
        if isinstance(user, memref.Store):
            return user.value is value and same_value(user.memref, load.memref)
        if not user.pure or len(user.results) != 1:
            break
        value = user.result
    return False
