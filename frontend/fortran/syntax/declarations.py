"""Specification statements. Each function takes the offset after the statement's keyword."""

import re

from accomp.frontend.fortran.source.statement_text import NAME
from accomp.frontend.fortran.syntax import nodes as syntax
from accomp.frontend.fortran.syntax.expressions import canonical_operator
from accomp.frontend.fortran.syntax.grammar import Node, listed, match, rule_of
from accomp.frontend.fortran.syntax.nodes import Entity, Statement
from accomp.frontend.fortran.syntax.outline import Outline
from accomp.frontend.fortran.syntax.text import Span

_PREFIX = re.compile(r" *(pure|impure|elemental|recursive|non_recursive|module)")
_PROCEDURE = re.compile(rf" *(?:(subroutine) *{NAME}|(function) *{NAME} *\()")
_GENERIC = re.compile(r"(operator|assignment|read|write) *\(")
_BLOCK = re.compile(rf"/ *({NAME})? */")
_REPEAT = re.compile(rf" *(\d+|{NAME}) *\*")
_OLD_INITIAL = re.compile(r"\(|/")


def procedure_heading(outline: Outline) -> Statement | None:
    """FUNCTION or SUBROUTINE, with its prefixes as attributes and its dummies as operands."""
    position, prefixes, type_span = outline.start, [], None
    while not (heading := _PROCEDURE.match(outline.code, position)):
        if prefix := _PREFIX.match(outline.code, position):
            prefixes.append(prefix[1])
            position = prefix.end()
        elif type_span is None and (end := outline.type_end(position)):
            type_span, position = (position, end), end
        else:
            return None
    outline.keyword = heading[1] or heading[2]
    statement = entry(outline, heading.end(1 if heading[1] else 2))[0]
    statement.attributes |= {prefix: [] for prefix in prefixes}
    statement.type = outline.type_spec(type_span) if type_span else None
    return statement


def entry(outline: Outline, offset: int) -> list[Statement]:
    rest = outline.hide_inside((offset, outline.end)).strip()
    # Only ENTRY's rule takes every mix of dummies, RESULT and BIND, and it wants parentheses.
    rest = re.sub(rf"^({NAME}?) *(bind *\(c\b.*\))?$", r"\1() \2", rest)
    name, dummies, suffix = outline.match("Entry_Stmt", f"entry {rest}").children
    statement = outline.statement()
    statement.name = str(name)
    statement.operands = [outline.expr(dummy) for dummy in listed(dummies)]
    if suffix is not None and rule_of(suffix) == "Suffix":
        statement.attributes["result"] = [outline.identifier(suffix.children[0])]
        suffix = suffix.children[1]
    if suffix is not None:
        _attribute(outline, suffix, statement)
    return [statement]


def named(outline: Outline, offset: int) -> list[Statement]:
    """A keyword and at most a name: PROGRAM, END DO, ELSE, EXIT and their like."""
    statement = outline.statement()
    statement.name = outline.text[offset, outline.end] or None
    if statement.name and not re.fullmatch(NAME, statement.name):
        raise outline.malformed()
    return [statement]


def submodule(outline: Outline, offset: int) -> list[Statement]:
    """The operands are the ancestor module and any parent submodule."""
    parent, name = outline.match("Submodule_Stmt", f"submodule {outline.code[offset:]}").children
    statement = outline.statement()
    statement.name = str(name)
    statement.operands = [outline.identifier(each) for each in parent.children if each]
    return [statement]


def _entity_name(outline: Outline, span: Span) -> str:
    """A name, a `/block/`, or the operator of a generic specification."""
    written = outline.text[span]
    if generic := _GENERIC.match(written):
        operator = written[generic.end() : -1].strip()
        outline.match("Generic_Spec", f"{generic[1]}({operator})")
        return f"{generic[1]}({operator})" if operator.isalpha() else canonical_operator(operator)
    if not re.fullmatch(rf"{NAME}|/ *{NAME} */", written):
        raise outline.malformed()
    return written.replace(" ", "")


def interface(outline: Outline, offset: int) -> list[Statement]:
    """INTERFACE and END INTERFACE."""
    statement = outline.statement()
    if outline.text[offset, outline.end]:
        statement.name = _entity_name(outline, (offset, outline.end))
    return [statement]


def use(outline: Outline, offset: int) -> list[Statement]:
    """Each entity's `initial` is its name in the module."""
    only = outline.text.find((offset, outline.end), ":")
    colons = outline.text.find((offset, outline.end), "::")
    comma = outline.text.find((colons.end() if colons else offset, outline.end), ",")
    listing = only or comma
    head = outline.code[offset : only.end() if only else comma.start() if comma else None]
    nature, _, name, _, _ = outline.match("Use_Stmt", f"use {head}").children
    statement = outline.statement()
    statement.operands = [outline.identifier(name)]
    statement.attributes = {str(word).lower(): [] for word in (nature, only and "only") if word}
    for start, end in outline.text.split((listing.end(), outline.end)) if listing else ():
        arrow = outline.text.find((start, end), "=>")
        location = outline.text.at(outline.text.skip(arrow.end() if arrow else start))
        local = _entity_name(outline, (start, arrow.start() if arrow else end))
        remote = _entity_name(outline, (arrow.end(), end)) if arrow else local
        statement.entities.append(
            Entity(location, local, initial=syntax.Identifier(location, remote))
        )
    return [statement]


def implicit(outline: Outline, offset: int) -> list[Statement]:
    """One statement per type, whose text is its letters."""
    statements = []
    for start, end in outline.text.split((offset, outline.end)):
        opening = outline.code.rfind("(", start, end)
        if opening < 0 or not outline.text[start, end].endswith(")"):
            raise outline.malformed()
        statement = outline.statement()
        statement.type = outline.type_spec((start, opening))
        for letters in listed(
            outline.match("Letter_Spec_List", outline.text[outline.group(opening)])
        ):
            first, last = (
                ord(str(each or letters.children[0]).lower()) for each in letters.children
            )
            statement.text += "".join(map(chr, range(first, last + 1)))
        statements.append(statement)
    return statements


def implicit_none(outline: Outline, offset: int) -> list[Statement]:
    """The attributes are `type` and `external`."""
    words = re.findall(r"[^ (),]+", outline.code[offset:]) or ["type"]
    if not {"type", "external"}.issuperset(words):
        raise outline.malformed()
    statement = outline.statement()
    statement.attributes = {word: [] for word in words}
    return [statement]


def _attribute(outline: Outline, tree: Node, statement: Statement) -> None:
    word, _, inside = str(tree).replace(" ", "").removesuffix(")").partition("(")
    word = word.lower()
    operands: list[syntax.Expr] = []
    if word == "intent":
        word = inside.lower()
    elif word == "dimension":
        operands = _dimensions(outline, inside)
    elif word == "bind":
        inside = inside.partition("=")[2]
        operands = [outline.expressions.parse(outline.span(inside))] if inside else []
    elif inside:
        operands = [outline.identifier(inside)]
    statement.attributes[word] = operands


def _dimensions(outline: Outline, placeholder: Node | str) -> list[syntax.Expr]:
    span = outline.span(placeholder)
    return [] if outline.text[span] == ".." else outline.expressions.sequence(span)


def _attributes(outline: Outline, offset: int, statement: Statement, *rules: str) -> int:
    """Read `, attribute, ... ::` if it is there, and return where the entities start."""
    colons = outline.text.find((offset, outline.end), "::")
    if not colons:
        comma = outline.text.skip(offset)
        return comma + 1 if outline.code.startswith(",", comma) else offset
    first, *pieces = outline.text.split((offset, colons.start())) or [(offset, offset)]
    if outline.text[first]:
        raise outline.malformed()
    for piece in pieces:
        hidden = outline.hide_inside(piece, whole=outline.text[piece].startswith("dim")).strip()
        tree = next(filter(None, (match(rule, hidden) for rule in rules)), None)
        if tree is None:
            raise outline.unknown_attribute(piece)
        _attribute(outline, tree, statement)
    return colons.end()


def _entity(outline: Outline, span: Span) -> Entity:
    text, (start, end) = outline.text, span
    location, initial = text.at(text.skip(start)), None
    if equals := text.find(span, "=", "=>"):
        initial, end = outline.expressions.parse((equals.end(), end)), equals.start()
    if re.fullmatch(NAME, text[start, end]):
        return Entity(location, text[start, end], initial=initial)
    hidden = outline.hide_inside((start, end), whole=True)
    name, dimensions, length, _ = outline.match("Entity_Decl", hidden).children
    return Entity(
        location,
        str(name),
        None if dimensions is None else _dimensions(outline, dimensions),
        outline.length(length) if length else None,
        initial,
    )


def _entities(outline: Outline, span: Span) -> list[Entity]:
    return [_entity(outline, piece) for piece in outline.text.split(span) or [span]]


def _slashes(outline: Outline, span: Span) -> list[int]:
    """The offsets of the slashes outside parentheses."""
    found, (position, end) = [], span
    while mark := _OLD_INITIAL.search(outline.code, position, end):
        position = outline.text.closer.get(mark.start(), mark.end())
        if mark[0] == "/":
            found.append(mark.start())
    return found


def type_declaration(outline: Outline, _: int) -> list[Statement]:
    """The old `integer i /1/` adds DATA statements."""
    statement = outline.statement("declaration")
    end = outline.type_end(outline.start)
    if end is None:
        raise outline.malformed()
    statement.type = outline.type_spec((outline.start, end))
    position = _attributes(outline, end, statement, "Attr_Spec")
    statements = [statement]
    if not outline.text.find((position, outline.end), "=", "=>"):
        for before, values in _slashed(outline, position):
            statement.entities += _entities(outline, before)
            last = statement.entities[-1]
            statements.append(_data_set(outline, [syntax.Identifier(*last[:2])], values))
            position = outline.text.skip(values[1] + 1) + 1
    if position < outline.end or len(statements) == 1:
        statement.entities += _entities(outline, (position, outline.end))
    return statements


def _slashed(outline: Outline, position: int) -> list[tuple[Span, Span]]:
    """The spans before and between the slashes of `a /1/, b /2/`."""
    slashes = _slashes(outline, (position, outline.end))
    if len(slashes) % 2:
        raise outline.malformed()
    pairs = []
    for opening, closing in zip(slashes[::2], slashes[1::2], strict=True):
        pairs.append(((position, opening), (opening + 1, closing)))
        position = outline.text.skip(closing + 1)
        position += outline.code.startswith(",", position)
    return pairs


def _data_set(outline: Outline, objects: list[syntax.Expr], values: Span) -> Statement:
    statement = outline.statement("data")
    statement.operands = objects
    for start, end in outline.text.split(values):
        repeat = _REPEAT.match(outline.code, start, end)
        value = outline.expressions.parse((repeat.end() if repeat else start, end))
        if repeat:
            count = outline.expressions.parse(repeat.span(1))
            value = syntax.Range(count.location, count, value)
        statement.arguments.append(syntax.Argument(None, value))
    return statement


def data(outline: Outline, offset: int) -> list[Statement]:
    """One statement per set: objects as operands, and values as arguments (`3*0` as `3:0`)."""
    sets = _slashed(outline, offset)
    if not sets or outline.text[sets[-1][1][1] + 1, outline.end]:
        raise outline.malformed()
    sequence = outline.expressions.sequence
    return [_data_set(outline, sequence(objects), values) for objects, values in sets]


def procedure(outline: Outline, offset: int) -> list[Statement]:
    """A procedure declaration, component or binding, or a generic's PROCEDURE statement."""
    statement = outline.statement()
    if inside := outline.text.group(offset):
        offset = inside[1] + 1
        spec = outline.type_spec(inside) if outline.text[inside] else None
        if spec and spec.name == outline.text[inside]:
            spec = spec._replace(keyword="procedure")
        statement.type = spec
    rules = ("Proc_Attr_Spec", "Binding_Attr", "Binding_PASS_Arg_Name", "Access_Spec")
    position = _attributes(outline, offset, statement, *rules)
    statement.entities = _entities(outline, (position, outline.end))
    return [statement]


def generic_binding(outline: Outline, offset: int) -> list[Statement]:
    statement = outline.statement()
    position = _attributes(outline, offset, statement, "Access_Spec")
    arrow = outline.text.find((position, outline.end), "=>")
    if not arrow:
        raise outline.malformed()
    statement.name = _entity_name(outline, (position, arrow.start()))
    statement.entities = _entities(outline, (arrow.end(), outline.end))
    return [statement]


def type_definition(outline: Outline, offset: int) -> list[Statement]:
    statement = outline.statement()
    position = _attributes(outline, offset, statement, "Type_Attr_Spec")
    if "(" in outline.code[position:]:
        raise outline.text.error(position, "parameterized derived types are not supported")
    statement.name = outline.identifier(outline.hide((position, outline.end))).name
    return [statement]


def entity_list(outline: Outline, offset: int) -> list[Statement]:
    """A keyword and names: an attribute statement, IMPORT, FINAL, ENUMERATOR and their like."""
    statement = outline.statement()
    if outline.keyword in ("intent", "bind"):
        offset = outline.group(offset)[1] + 1
        hidden = outline.hide_inside((outline.start, offset))
        _attribute(outline, outline.match("Attr_Spec", hidden), statement)
    elif outline.keyword == "pointer" and outline.text.group(offset):
        raise outline.text.error(outline.start, "Cray pointers are not supported")
    elif outline.keyword != "dimension":
        statement.attributes[outline.keyword] = []
    span = (_attributes(outline, offset, statement), outline.end)
    if outline.keyword == "parameter":
        span = outline.group(offset)
    for piece in outline.text.split(span):
        written = outline.text[piece]
        if written.startswith("/") or (
            outline.keyword in ("public", "private") and _GENERIC.match(written)
        ):
            location = outline.text.at(outline.text.skip(piece[0]))
            statement.entities.append(Entity(location, _entity_name(outline, piece)))
        else:
            statement.entities.append(_entity(outline, piece))
    return [statement]


def groups(outline: Outline, offset: int) -> list[Statement]:
    """COMMON or NAMELIST: one statement per group."""
    openings = _slashes(outline, (offset, outline.end))[::2]
    statements = []
    for start, end in zip([offset, *openings], [*openings, outline.end], strict=True):
        if not outline.text[start, end]:
            continue
        statement = outline.statement()
        block = _BLOCK.match(outline.code, start, end)
        statement.name = (block[1] if block else None) or ""
        end = start + len(outline.code[start:end].rstrip(" ,"))
        statement.entities = _entities(outline, (block.end() if block else start, end))
        statements.append(statement)
    return statements


def equivalence(outline: Outline, offset: int) -> list[Statement]:
    """One statement per set."""
    statements = []
    for start, _ in outline.text.split((offset, outline.end)):
        statements.append(outline.statement())
        statements[-1].operands = outline.expressions.sequence(outline.group(start))
    return statements


def enum(outline: Outline, offset: int) -> list[Statement]:
    outline.match("Enum_Def_Stmt", "enum" + outline.code[offset:].replace(" ", ""))
    return [outline.statement()]


def format_statement(outline: Outline, offset: int) -> list[Statement]:
    start, end = outline.group(offset)
    statement = outline.statement()
    statement.text = outline.text.source.raw[start - 1 : end + 1]
    return [statement]
