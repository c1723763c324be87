"""OpenACC's `device_type` clause: which of a directive's clauses hold for our output.

`device_type(*)` and `device_type(default)` select any output. A named type selects it only if it is
for the host or a named device, since portable OpenMP is tied to none.
"""

from __future__ import annotations

from collections.abc import Sequence

from accomp.frontend.directives.model import Clause, Directive, Fragment

# A device-specific clause replaces the default clauses of its own group.
_PARALLELISM = frozenset({"gang", "worker", "vector", "seq", "independent", "auto"})


def type_name(written: Fragment) -> str:
    return written.text.lower().removeprefix("acc_device_")


def for_this_device(directive: Directive, names: Sequence[str]) -> Directive:
    """The directive without `device_type`, and with only the clauses that apply."""
    general: list[Clause] = []
    groups: dict[str, list[Clause]] = {}
    current = general
    for clause in directive.clauses:
        if clause.name == "device_type":
            current = []
            groups.update({type_name(name): current for name in clause.arguments})
        else:
            current.append(clause)
    specific = next((groups[name] for name in (*names, "default", "*") if name in groups), [])
    replaced = {clause.name for clause in specific}
    if replaced & _PARALLELISM:
        replaced |= _PARALLELISM if "seq" in replaced or directive.name == "routine" else {"seq"}
    if replaced & {"independent", "auto"}:
        replaced |= {"independent", "auto"}
    kept = [clause for clause in general if clause.name not in replaced]
    return directive._replace(clauses=(*kept, *specific))
