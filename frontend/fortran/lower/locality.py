"""Whether a DO CONCURRENT can run on many threads as it stands.

A variable of unspecified locality that several iterations define acts as a private one, so the
loop is parallel only if each such variable can be made local.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from accomp.frontend.fortran import tree
from accomp.frontend.fortran.lower.traversal import (
    Designator,
    name_of,
    parts_of,
    root_of,
    statements_in,
    variables_in,
    walk,
)
from accomp.frontend.fortran.lower.types import is_boxed, is_number


class Usage(NamedTuple):
    is_parallel: bool
    scratch: list[tree.Variable]
    """The numbers that every iteration defines before it uses them."""


def in_memory_order(
    controls: Sequence[tree.LoopControl], body: list[tree.Statement]
) -> list[tree.LoopControl]:
    """Outermost first, so that the first array that uses every index is walked in order."""
    indices = {control.variable for control in controls}
    for node in walk(body) if len(controls) > 1 else ():
        if isinstance(node, tree.Index) and indices <= variables_in(node.subscripts):
            depth = {v: d for d, s in enumerate(node.subscripts) for v in variables_in(s)}
            return sorted(controls, key=lambda control: -depth[control.variable])
    return list(controls)


def defined_by(statement: tree.Statement) -> Iterator[tree.Expr]:
    """What the statement itself may define."""
    match statement:
        case tree.Assignment():
            yield statement.target
        case tree.PointerAssignment():
            yield statement.pointer
        case tree.Do(control=control):
            yield name_of(control.variable)
        case tree.Allocate():
            yield from (allocation.object for allocation in statement.allocations)
            yield from filter(None, (statement.stat, statement.errmsg))
        case tree.Deallocate():
            yield from filter(None, (*statement.objects, statement.stat, statement.errmsg))
        case tree.CallStatement(call=tree.IntrinsicCall() as call):
            yield from (a for a in call.arguments.values() if isinstance(a, Designator))
        case tree.CallStatement(call=tree.Call() as call):
            yield from _defined_arguments(call)


def _defined_arguments(call: tree.Call) -> Iterator[tree.Expr]:
    read_only = [dummy.intent == "in" or dummy.by_value for dummy in call.procedure.dummies]
    for position, argument in enumerate(call.arguments):
        if isinstance(argument, Designator) and not any(read_only[position : position + 1]):
            yield argument


def may_define(body: list[tree.Statement]) -> set[tree.Variable | None]:
    """The variables that these statements may define by name, or give another name to."""
    found: set[tree.Variable | None] = set()
    for node in walk(body):
        targets: Iterable[tree.Expr] = ()
        match node:
            case tree.Call():
                targets = _defined_arguments(node)
            case tree.IntrinsicCall(name="loc" | "c_loc"):
                targets = node.arguments.values()
            case tree.ImpliedDo():
                found.add(node.variable)
            case tree.Associate():
                targets = (selector for _, selector in node.associations)
            case tree.InputOutput():
                read = (item for item in walk(node.items) if isinstance(item, tree.Name))
                targets = [*node.specifiers.values(), *(read if node.verb == "read" else ())]
                found.update(
                    member for _, member in (node.namelist.members if node.namelist else ())
                )
            case tree.Statement():
                targets = defined_by(node)
        found.update(map(root_of, targets))
    return found


def analyse(loop: tree.DoConcurrent) -> Usage:
    indices = {control.variable for control in loop.controls}
    settled = {*loop.local, *loop.local_init, *loop.shared, *(v for _, v in loop.reductions)}
    statements = list(statements_in(loop.body))
    aliases: dict[tree.Variable | None, tree.Expr] = {}
    scratch: dict[tree.Variable, None] = {}
    for statement in statements:
        match statement:
            case tree.InputOutput() | tree.Stop():
                return Usage(False, [])
            case tree.Block():
                settled.update(v for v in statement.scope.variables if not v.saved)
            case tree.Associate():
                aliases.update(statement.associations)
        for target in defined_by(statement):
            parts = parts_of(target)
            while root_of(parts[0]) in aliases:
                parts = parts_of(aliases[root_of(parts[0])]) + parts
            root = root_of(parts[0])
            subscripts = [part.subscripts for part in parts if isinstance(part, tree.Index)]
            if root in settled or root in scratch or indices <= variables_in(subscripts):
                continue
            if root is None or not _is_defined_first(root, loop):
                return Usage(False, [])
            scratch[root] = None
    return Usage(True, list(scratch))


def _is_defined_first(variable: tree.Variable, loop: tree.DoConcurrent) -> bool:
    hidden = variable.saved or variable.storage or variable.target or variable.scope is None
    if hidden or variable.rank or is_boxed(variable) or not is_number(variable.type) or loop.mask:
        return False
    called = (node.procedure for node in walk(loop.body) if isinstance(node, tree.Call))
    if variable.optional or any(variable in callee.host_variables for callee in called):
        return False
    for statement in loop.body:
        defined = {root_of(target) for target in defined_by(statement)}
        if isinstance(statement, tree.Assignment) and variable in defined:
            return isinstance(statement.target, tree.Name) and variable not in variables_in(
                statement.value
            )
        if isinstance(statement, tree.Do) and variable in defined:
            return variable not in variables_in(statement.control)
        inside = list(statements_in([statement]))
        if variable in variables_in(statement) or any(
            isinstance(inner, tree.Cycle | tree.Goto | tree.Label) for inner in inside
        ):
            return False
    return False
