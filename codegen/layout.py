"""Questions about lists of statements: which appear, and where braces and blank lines go."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

from accomp.codegen.tree import (
    Blank,
    Body,
    Case,
    Comment,
    Declaration,
    If,
    Label,
    Loop,
    Pragma,
    Scope,
    Simple,
    Statement,
    Switch,
)

_MOST_DECLARATORS = 8


def _appears(statement: Statement) -> bool:
    if isinstance(statement, Declaration):
        return not statement.is_optional or statement.name.reads > 0
    return not isinstance(statement, Label) or statement.jumps > 0


def _visible(body: Sequence[Statement]) -> Body:
    return [statement for statement in body if _appears(statement)]


def printed(body: Sequence[Statement]) -> Iterator[Statement]:
    """The statements that appear, with blank lines around each construct."""
    previous: Statement | None = None
    for statement in _grouped(_visible(body)):
        if _is_open_label(previous):
            # In C11 a label needs a statement after it.
            if isinstance(statement, Declaration | Comment | Pragma):
                yield Simple("")
        elif previous is not None and _stand_apart(previous, statement):
            yield Blank()
        yield statement
        previous = statement
    if _is_open_label(previous):
        yield Simple("")


def _is_open_label(statement: Statement | None) -> bool:
    return isinstance(statement, Label) or (isinstance(statement, Case) and statement.body is None)


def _stand_apart(first: Statement, second: Statement) -> bool:
    if isinstance(first, Comment) or isinstance(second, Label | Case):
        return False
    if isinstance(second, Comment):
        return True
    return isinstance(first, Pragma) and first.body is not None and not is_one_line(first.body)


def _grouped(body: Body) -> Iterator[Statement]:
    """Neighbouring declarations of one type, with no initializers, become one."""
    for specifier, run in groupby(body, _shared_specifier):
        group = list(run)
        if specifier is None:
            yield from group
            continue
        declarations = [statement for statement in group if isinstance(statement, Declaration)]
        for start in range(0, len(declarations), _MOST_DECLARATORS):
            first, *rest = declarations[start : start + _MOST_DECLARATORS]
            declarators = (other.text.removeprefix(specifier) for other in rest)
            merged = Declaration(",".join([first.text, *declarators]), first.name)
            merged.location = first.location
            yield merged


def _shared_specifier(statement: Statement) -> str | None:
    if not isinstance(statement, Declaration) or statement.initializer or statement.name.is_unused:
        return None
    return statement.specifier


def declares(body: Body) -> bool:
    return any(isinstance(statement, Declaration) for statement in body)


def as_expression(body: Body) -> str | None:
    """The statements as one comma expression, if they are all expressions."""
    statements = _visible(body)
    texts = [s.text for s in statements if isinstance(s, Simple) and not s.is_jump]
    return ", ".join(texts) if len(texts) == len(statements) else None


def is_one_line(body: Body) -> bool:
    statements = _visible(body)
    return len(statements) == 1 and isinstance(statements[0], Simple)


def is_one_statement(body: Body) -> bool:
    """Whether a construct's body can do without braces."""
    statements = [s for s in _visible(body) if not isinstance(s, Comment)]
    only = statements[0] if len(statements) == 1 else None
    if isinstance(only, Pragma):
        return only.body is not None
    return isinstance(only, Simple | Loop | Scope | If | Switch)
