"""Expressions. fparser groups the operators; the operands are cut out first (see grammar.py)."""

import re
from collections.abc import Callable
from typing import NamedTuple

from accomp.frontend.fortran.source.statement_text import NAME
from accomp.frontend.fortran.syntax import grammar
from accomp.frontend.fortran.syntax import nodes as syntax
from accomp.frontend.fortran.syntax.text import Span, Text

_KIND = rf"(?:_(?P<kind>\d+|{NAME}))?"
_OPERAND = re.compile(
    r"""(?P<boz>[bozx](?:'\?+'|"\?+"))"""
    rf"""|(?:(?P<prefix>\w+)_)?(?P<character>(?:'\?*')+|(?:"\?*")+)"""
    rf"|(?P<name>{NAME})"
    r"|(?:(?P<real>(?:\d+\.(?![a-z]+\.)\d*|\.\d+)(?:[edq][-+]?\d+)?|\d+[edq][-+]?\d+)"
    rf"|(?P<integer>\d+)|(?P<logical>\.(?:true|false)\.)){_KIND}",
    re.A,
)
_OPERATOR = re.compile(r"\*\*|//|[=/<>]=|[-+*/<>]|\.(?!true\.|false\.)[a-z]+\.")
_SELECTOR = re.compile(rf"% *({NAME})")
_KEYWORD = re.compile(rf" *({NAME}) *=(?![=>])")
_STAR = re.compile(r"[*&] *(\d{1,5})|\*")
_SYNONYMS = {
    ".eq.": "==",
    ".ne.": "/=",
    ".lt.": "<",
    ".le.": "<=",
    ".gt.": ">",
    ".ge.": ">=",
    ".xor.": ".neqv.",
}
_STRENGTH = {
    operator: strength
    for strength, level in enumerate(
        (".eqv. .neqv.", ".or.", ".and.", ".not.", "== /= < <= > >=", "//", "+ -", "* /", "**"), 1
    )
    for operator in level.split()
}
_LONGEST_OUTLINE = 12


def canonical_operator(operator: str) -> str:
    return _SYNONYMS.get(operator, operator)


class _Operator(NamedTuple):
    text: str
    offset: int
    unary: bool


_Token = syntax.Expr | _Operator


class ExpressionParser:
    def __init__(self, text: Text, type_spec: Callable[[Span], syntax.TypeSpec]) -> None:
        self._text = text
        self._type_spec = type_spec

    def parse(self, span: Span) -> syntax.Expr:
        text, (position, end) = self._text, span
        tokens: list[_Token] = []
        wants_operand = True
        while (position := text.skip(position)) < end:
            if match := _OPERATOR.match(text.code, position, end):
                operator = canonical_operator(match[0])
                if wants_operand and operator in _STRENGTH and operator not in ("+", "-", ".not."):
                    raise text.error(position, f"expected an operand before '{match[0]}'")
                tokens.append(_Operator(operator, position, wants_operand))
                position, wants_operand = match.end(), True
            elif wants_operand:
                operand, position = self._operand(position, end)
                tokens.append(operand)
                wants_operand = False
            else:
                raise self._unexpected(position, end)
        if wants_operand:
            raise text.error(min(position, end), "expected an expression")
        return self._grouped(tokens)

    def _unexpected(self, position: int, end: int) -> Exception:
        if self._text.code[position] == "[":
            return self._text.error(
                position, "coarrays are not supported, and subscripts go in '( )'"
            )
        if re.match(r"%(val|ref|loc)\b", self._text.code[position:end]):
            return self._text.error(position, "%VAL, %REF and %LOC are not supported; use BIND(C)")
        word = re.match(r"\w+|.", self._text.source.raw[position:end])
        return self._text.error(position, f"unexpected '{word and word[0]}' in an expression")

    def _grouped(self, tokens: list[_Token]) -> syntax.Expr:
        first = tokens[0]
        if len(tokens) == 1 and not isinstance(first, _Operator):
            return first
        operators = [token for token in tokens if isinstance(token, _Operator)]
        if len(operators) <= _LONGEST_OUTLINE and all(each.text in _STRENGTH for each in operators):
            outline = " ".join(each.text if isinstance(each, _Operator) else "X" for each in tokens)
            if tree := grammar.match("Expr", outline):
                return self._filled(tree, tokens[::-1])
        return self._split(tokens)

    def _filled(self, tree: grammar.Node, tokens: list[_Token]) -> syntax.Expr:
        """Put the tokens, which are in reverse order, back into an outline's tree."""
        operands = []
        if grammar.rule_of(tree) != "Name" and len(tree.children) == 3:
            operands.append(self._filled(tree.children[0], tokens))
        token = tokens.pop()
        if not isinstance(token, _Operator):
            return token
        return self._operation(token, *operands, self._filled(tree.children[-1], tokens))

    def _operation(self, operator: _Operator, *operands: syntax.Expr) -> syntax.Expr:
        return syntax.Operation(self._text.at(operator.offset), operator.text, list(operands))

    def _split(self, tokens: list[_Token]) -> syntax.Expr:
        """Cut at the weakest operators what fparser cannot take whole: a long sequence, one with
        defined operators, or the extension `a * -b`."""
        binary = {
            index: token
            for index, token in enumerate(tokens)
            if isinstance(token, _Operator) and not token.unary
        }
        weakest = min((_STRENGTH.get(each.text, 0) for each in binary.values()), default=99)
        first = tokens[0]
        if isinstance(first, _Operator) and (not binary or _STRENGTH.get(first.text, 99) < weakest):
            return self._operation(first, self._grouped(tokens[1:]))
        cuts = [index for index, each in binary.items() if _STRENGTH.get(each.text, 0) == weakest]
        if weakest == _STRENGTH["**"]:
            del cuts[1:]
        result = self._grouped(tokens[: cuts[0]])
        for cut, end in zip(cuts, [*cuts[1:], len(tokens)], strict=True):
            result = self._operation(binary[cut], result, self._grouped(tokens[cut + 1 : end]))
        return result

    def _operand(self, position: int, end: int) -> tuple[syntax.Expr, int]:
        text = self._text
        if position in text.closer:
            return self._bracketed(position), text.closer[position] + 1
        match = _OPERAND.match(text.code, position, end)
        if not match:
            raise self._unexpected(position, end)
        location = text.at(position)
        if not match["name"] and not match["character"]:
            return self._literal(match), match.end()
        result = syntax.Identifier(location, match[0]) if match["name"] else self._literal(match)
        position = match.end()
        while (position := text.skip(position)) < end:
            if inside := text.group(position):
                result = syntax.Apply(location, result, self.arguments(inside))
                position = inside[1] + 1
            elif selector := _SELECTOR.match(text.code, position, end):
                result = syntax.Select(text.at(selector.start(1)), result, selector[1])
                position = selector.end()
            else:
                break
        return result, position

    def _literal(self, match: re.Match[str]) -> syntax.Expr:
        location = self._text.at(match.start())
        category = next(
            each for each in ("integer", "real", "character", "logical", "boz") if match[each]
        )
        suffix = "kind" if match["kind"] else "prefix"
        kind = self.parse(match.span(suffix)) if match[suffix] else None
        text = match[category]
        raw = self._text.source.raw[slice(*match.span(category))]
        if category == "character":
            text = raw[1:-1].replace(2 * raw[0], raw[0])
        elif category == "boz":
            try:
                text = str(int(raw[2:-1], {"b": 2, "o": 8}.get(text[0], 16)))
            except ValueError:
                raise self._text.error(match.start(), f"{raw} has a wrong digit") from None
        return syntax.Literal(location, category, text, kind)

    def _bracketed(self, position: int) -> syntax.Expr:
        text = self._text
        location, inside = text.at(position), (position + 1, text.closer[position])
        if text.code[position] == "[":
            return self._constructor(position, inside)
        if len(text[inside]) > 1 and text[inside][0] == text[inside][-1] == "/":
            slashes = text.code.index("/", position) + 1, text.code.rindex("/", *inside)
            return self._constructor(position, slashes)
        pieces = text.split(inside) or [inside]
        for index, piece in enumerate(pieces[1:], 1):
            if control := _KEYWORD.match(text.code, *piece):
                limits = [(control.end(), piece[1]), *pieces[index + 1 :]]
                if len(limits) not in (2, 3):
                    raise text.error(control.end(), "an implied DO needs a start and an end")
                variable = syntax.Identifier(text.at(control.start(1)), control[1])
                items = [self.parse(each) for each in pieces[:index]]
                return syntax.ImpliedDo(location, items, variable, [*map(self.parse, limits)])
        return syntax.Operation(location, "()", [self.parse(piece) for piece in pieces])

    def _constructor(self, position: int, inside: Span) -> syntax.Expr:
        type_spec = None
        if colons := self._text.find(inside, "::"):
            type_spec = self._type_spec((inside[0], colons.start()))
            inside = (colons.end(), inside[1])
        return syntax.Constructor(self._text.at(position), type_spec, self.sequence(inside))

    def sequence(self, span: Span) -> list[syntax.Expr]:
        return [self.item(piece) for piece in self._text.split(span)]

    def arguments(self, span: Span) -> list[syntax.Argument]:
        arguments = []
        for start, end in self._text.split(span):
            keyword = _KEYWORD.match(self._text.code, start, end)
            value = self.item((keyword.end() if keyword else start, end))
            arguments.append(syntax.Argument(keyword[1] if keyword else None, value))
        return arguments

    def item(self, span: Span) -> syntax.Expr:
        """An expression, a range or `*`."""
        text = self._text
        start = text.skip(span[0])
        if text.code.startswith(("*", "&"), start) and (star := _STAR.fullmatch(text[span])):
            return syntax.Star(text.at(start), int(star[1]) if star[1] else None)
        pieces = text.split(span, ":")
        if len(pieces) < 2:
            return self.parse(span)
        if len(pieces) > 3:
            raise text.error(start, "a range has at most two colons")
        limits = [self.item(piece) if text[piece] else None for piece in pieces]
        return syntax.Range(text.at(start), *limits)
