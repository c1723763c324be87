"""OpenACC's `device_type` clause: which of a directive's clauses hold for our output.

The output is portable OpenMP, tied to no vendor's device. So `device_type(*)` and
`device_type(default)` select it, and clauses tuned for a named device do not apply.
"""

from __future__ import annotations

from accomp.frontend.directives.model import Clause, Directive

# A device-specific clause replaces the default clauses of its own group.
_PARALLELISM = frozenset({"gang", "worker", "vector", "seq", "independent", "auto"})


def for_this_device(directive: Directive) -> Directive:
    """The directive without `device_type`, and with only the clauses that apply."""
    general: list[Clause] = []
    groups: dict[str, list[Clause]] = {}
    current = general
    for clause in directive.clauses:
        if clause.name == "device_type":
            current = []
            groups.update({name.text.lower(): current for name in clause.arguments})
        else:
            current.append(clause)
    specific = groups.get("default", groups.get("*", []))
    replaced = {clause.name for clause in specific}
    if replaced & _PARALLELISM:
        replaced |= _PARALLELISM if "seq" in replaced or directive.name == "routine" else {"seq"}
    if replaced & {"independent", "auto"}:
        replaced |= {"independent", "auto"}
    kept = [clause for clause in general if clause.name not in replaced]
    return directive._replace(clauses=(*kept, *specific))
