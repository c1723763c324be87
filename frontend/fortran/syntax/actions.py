"""Executable statements. Each function takes the offset after the statement's keyword."""

import re
from typing import cast

from accomp.frontend.fortran.source.statement_text import NAME
from accomp.frontend.fortran.syntax import nodes as syntax
from accomp.frontend.fortran.syntax.declarations import named
from accomp.frontend.fortran.syntax.grammar import Node, listed
from accomp.frontend.fortran.syntax.nodes import Argument, Statement
from accomp.frontend.fortran.syntax.outline import Outline
from accomp.frontend.fortran.syntax.text import Span

_DO_LABEL = re.compile(r" *(\d{1,5})? *,? *")
_DO_FORM = re.compile(r"(while|concurrent) *(?=\()")
_LOCALITY = re.compile(r" *(local_init|local|shared|reduce|default) *(?=\()")
_ASSIGN = re.compile(rf" *(\d+) *to *({NAME})$")


def _with(outline: Outline, operands: list[syntax.Expr], name_from: int | None = None) -> Statement:
    statement = named(outline, outline.end if name_from is None else name_from)[0]
    statement.operands = operands
    return statement


def parenthesised(outline: Outline, offset: int) -> list[Statement]:
    """A keyword, operands in parentheses, and perhaps a construct's name: CASE, NULLIFY, ..."""
    inside = outline.group(offset)
    operands = outline.expressions.sequence(inside)
    if not operands or (len(operands) > 1 and outline.keyword not in ("case", "nullify")):
        raise outline.malformed()
    return [_with(outline, operands, inside[1] + 1)]


def else_where(outline: Outline, offset: int) -> list[Statement]:
    return (parenthesised if outline.text.group(offset) else named)(outline, offset)


def else_if(outline: Outline, offset: int) -> list[Statement]:
    hidden = outline.hide_inside((offset, outline.end), whole=True)
    condition, name = outline.match("Else_If_Stmt", f"else if {hidden}").children
    statement = _with(outline, [outline.expr(condition)])
    statement.name = str(name) if name else None
    return [statement]


def arithmetic_if(outline: Outline, offset: int) -> list[Statement]:
    outline.keyword = "arithmetic if"
    hidden = outline.hide_inside((offset, outline.end), whole=True)
    value, *labels = outline.match("Arithmetic_If_Stmt", f"if {hidden}").children
    statement = _with(outline, [outline.expr(value)])
    statement.labels = [int(str(label)) for label in labels]
    return [statement]


def optional_operand(outline: Outline, offset: int) -> list[Statement]:
    """STOP, RETURN and CALL."""
    span = (offset, outline.end)
    given = outline.text[span] or outline.keyword == "call"
    statement = _with(outline, [outline.expressions.parse(span)] if given else [])
    if outline.keyword == "call" and isinstance(call := statement.operands[0], syntax.Apply):
        stars = [value for _, value in call.arguments if isinstance(value, syntax.Star)]
        statement.labels = [star.label for star in stars if star.label]
    return [statement]


def goto(outline: Outline, offset: int) -> list[Statement]:
    """With an operand it is computed, or assigned."""
    rest = outline.text[offset, outline.end]
    statement = outline.statement()
    if inside := outline.text.group(offset):
        position = outline.text.skip(inside[1] + 1)
        index = outline.hide((position + outline.code.startswith(",", position), outline.end))
        tree = outline.match("Computed_Goto_Stmt", f"go to ({outline.text[inside]}) {index}")
        statement.labels = [int(str(label)) for label in listed(tree.children[0])]
        statement.operands = [outline.expr(tree.children[1])]
    elif variable := re.match(NAME, rest):
        statement.keyword = "assigned go to"
        statement.operands = [outline.identifier(variable[0])]
    else:
        statement.labels = [int(str(outline.match("Goto_Stmt", f"go to {rest}").children[0]))]
    return [statement]


def assign(outline: Outline, offset: int) -> list[Statement]:
    match = _ASSIGN.match(outline.code, offset)
    if not match:
        raise outline.malformed()
    statement = _with(outline, [outline.expressions.parse(match.span(2))])
    statement.labels = [int(match[1])]
    return [statement]


def do(outline: Outline, offset: int) -> list[Statement]:
    """The operands are the variable and its limits, or the condition, or none."""
    label = _DO_LABEL.match(outline.code, offset)
    assert label is not None
    statement = outline.statement()
    statement.labels = [int(label[1])] if label[1] else []
    form = _DO_FORM.match(outline.code, label.end())
    if form and form[1] == "concurrent":
        statement.keyword = "do concurrent"
        _locality(outline, concurrent_header(outline, form.end(), statement), statement)
    elif form:
        statement.operands = parenthesised(outline, form.end())[0].operands
    elif label.end() < outline.end:
        control = outline.match("Loop_Control", outline.hide_each((label.end(), outline.end)))
        variable, limits = cast("tuple[Node, list[Node]]", control.children[1])
        statement.operands = [outline.identifier(variable), *map(outline.expr, limits)]
    return [statement]


def concurrent_header(outline: Outline, offset: int, statement: Statement) -> int:
    """Each index becomes an argument whose value is its range, and the mask an operand."""
    start, end = outline.group(offset)
    colons = outline.text.find((start, end), "::")
    if colons and not outline.text.find((start, colons.start()), "="):
        statement.type, start = outline.type_spec((start, colons.start())), colons.end()
    header = outline.match("Forall_Header", f"({outline.hide_each((start, end))})")
    triplets, mask = header.children
    for triplet in listed(triplets):
        index = outline.identifier(triplet.children[0])
        limits = [outline.expr(limit) if limit else None for limit in triplet.children[1:]]
        statement.arguments.append(Argument(index.name, syntax.Range(index.location, *limits)))
    statement.operands = [outline.expr(mask)] if mask else []
    return end + 1


def _locality(outline: Outline, position: int, statement: Statement) -> None:
    """Each list becomes an attribute; REDUCE(+: s) is the attribute `reduce +`."""
    while outline.text[position, outline.end]:
        match = _LOCALITY.match(outline.code, position)
        if not match:
            raise outline.malformed()
        word, (start, end) = match[1], outline.group(match.end())
        if word == "reduce" and (colon := outline.text.find((start, end), ":")):
            word, start = f"reduce {outline.text[start, colon.start()]}", colon.end()
        statement.attributes.setdefault(word, []).extend(outline.expressions.sequence((start, end)))
        position = end + 1


def _association(outline: Outline, span: Span) -> Argument:
    arrow = outline.text.find(span, "=>")
    if not arrow:
        return Argument(None, outline.expressions.parse(span))
    name = outline.identifier(outline.hide((span[0], arrow.start()))).name
    return Argument(name, outline.expressions.parse((arrow.end(), span[1])))


def associations(outline: Outline, offset: int) -> list[Statement]:
    """ASSOCIATE and SELECT TYPE."""
    inside = outline.group(offset)
    statement = _with(outline, [], inside[1] + 1)
    statement.arguments = [_association(outline, piece) for piece in outline.text.split(inside)]
    if not statement.arguments:
        raise outline.malformed()
    return [statement]


def type_guard(outline: Outline, offset: int) -> list[Statement]:
    inside = outline.group(offset)
    statement = _with(outline, [], inside[1] + 1)
    statement.type = outline.type_spec(inside)
    return [statement]


def allocate(outline: Outline, offset: int) -> list[Statement]:
    """ALLOCATE and DEALLOCATE: objects are operands, and options are arguments."""
    start, end = outline.group(offset)
    statement = outline.statement()
    if colons := outline.text.find((start, end), "::"):
        statement.type, start = outline.type_spec((start, colons.start())), colons.end()
    hidden = f"{outline.keyword}({outline.hide_each((start, end))}{outline.code[end:]}"
    *_, objects, options = outline.match(f"{outline.keyword.title()}_Stmt", hidden).children
    statement.operands = [outline.expr(each) for each in listed(objects)]
    for option in listed(options):
        keyword, value = option.children
        statement.arguments.append(Argument(str(keyword).lower(), outline.expr(value)))
    return [statement]


def input_output(outline: Outline, offset: int) -> list[Statement]:
    """Specifiers are arguments, and the list's items are operands."""
    text, statement = outline.text, outline.statement()
    inside = text.group(offset) if outline.keyword != "print" else None
    if inside:
        statement.arguments = outline.expressions.arguments(inside)
        position = text.skip(inside[1] + 1)
        position += outline.code.startswith(",", position)
        statement.operands = outline.expressions.sequence((position, outline.end))
    else:
        items = outline.expressions.sequence((offset, outline.end))
        if not items:
            raise outline.malformed()
        first, *statement.operands = items
        unit = [syntax.Star(first.location)] if outline.keyword in ("read", "print") else []
        statement.arguments = [Argument(None, value) for value in (*unit, first)]
    for keyword, value in statement.arguments:
        if keyword in ("err", "end", "eor"):
            if not isinstance(value, syntax.Literal) or value.category != "integer":
                raise outline.text.error(outline.start, f"{keyword.upper()}= needs a label")
            statement.labels.append(int(value.text))
    return [statement]
