"""What a declarative directive says about the symbols that it names.

The attributes are plain strings, so that a front end can keep them in its module files and copy
them to the `func.func` or `memref.global` of each symbol.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from accomp.frontend.directives.device_types import for_this_device
from accomp.frontend.directives.model import Directive, Fragment
from accomp.ir.diagnostics import error

_LEVELS = ("gang", "worker", "vector", "seq")


class Mark(NamedTuple):
    """With no `name`, the mark is for the procedure or declarations that the directive is on."""

    name: Fragment | None
    attributes: dict[str, str]


def marks(directive: Directive) -> list[Mark]:
    reader = _READERS.get(directive.name.removeprefix("begin "))
    return reader(directive) if reader else []


def _subject(directive: Directive) -> Fragment | None:
    argument = directive.clause("")
    return argument.arguments[0] if argument else None


def _routine(directive: Directive) -> list[Mark]:
    directive = for_this_device(directive)
    levels = list(directive.all(*_LEVELS))
    if len(levels) > 1:
        raise error(levels[1].location, "a routine has only one level of parallelism")
    attributes = {"acc.routine": levels[0].name if levels else "seq"}
    if bind := directive.clause("bind"):
        attributes["acc.bind"] = bind.arguments[0].text
    if directive.clause("nohost"):
        attributes["acc.nohost"] = "true"
    return [Mark(_subject(directive), attributes)]


def _declare(directive: Directive) -> list[Mark]:
    return [
        Mark(variable.base, {"acc.declare": clause.name})
        for clause in directive.clauses
        for variable in clause.variables
    ]


def _declare_target(directive: Directive) -> list[Mark]:
    kind = directive.clause("device_type")
    devices = {"omp.device_type": kind.modifiers[-1].name} if kind else {}
    named = [
        Mark(
            variable.base,
            {"omp.declare_target": "link" if clause.name == "link" else "to", **devices},
        )
        for clause in directive.clauses
        for variable in clause.variables
    ]
    return named or [Mark(None, {"omp.declare_target": "to", **devices})]


def _threadprivate(directive: Directive) -> list[Mark]:
    variables = directive.clauses[0].variables
    for variable in variables:
        if variable.subscripts:
            raise error(variable.whole.location, "only a whole variable can be threadprivate")
    return [Mark(variable.base, {"omp.threadprivate": "true"}) for variable in variables]


def _declare_simd(directive: Directive) -> list[Mark]:
    return [Mark(_subject(directive), {"omp.declare_simd": "true"})]


_READERS: Mapping[str, Callable[[Directive], list[Mark]]] = {
    "routine": _routine,
    "declare": _declare,
    "declare target": _declare_target,
    "threadprivate": _threadprivate,
    "declare simd": _declare_simd,
}
