"""Elementary functions of constants of the real kinds that are wider than Python's float."""

from collections.abc import Callable
from decimal import Context, Decimal, localcontext
from fractions import Fraction

_DIGITS = 80
_NEGLIGIBLE = Decimal(10) ** -_DIGITS


def _series(term: Decimal, ratio: Callable[[int], Decimal]) -> Decimal:
    total, count = term, 0
    while abs(term) > abs(total) * _NEGLIGIBLE:
        count += 1
        term *= ratio(count)
        total += term
    return total


def _atan(x: Decimal) -> Decimal:
    if abs(x) > Decimal("0.1"):
        return 2 * _atan(x / (1 + (1 + x * x).sqrt()))
    return _series(x, lambda n: -x * x * (2 * n - 1) / (2 * n + 1))


def _atan2(y: Decimal, x: Decimal) -> Decimal:
    if not y and x < 0:
        return 4 * _atan(Decimal(1))
    return 2 * _atan(y / ((x * x + y * y).sqrt() + x))


def _sin(x: Decimal) -> Decimal:
    angle = x % (8 * _atan(Decimal(1)))
    return _series(angle, lambda n: -angle * angle / (2 * n * (2 * n + 1)))


def _cos(x: Decimal) -> Decimal:
    return _sin(x + 2 * _atan(Decimal(1)))


_FUNCTIONS: dict[str, Callable[..., Decimal]] = {
    "sqrt": Decimal.sqrt,
    "exp": Decimal.exp,
    "log": Decimal.ln,
    "log10": Decimal.log10,
    "**": lambda x, y: x**y,
    "atan": _atan,
    "atan2": _atan2,
    "asin": lambda x: _atan2(x, (1 - x * x).sqrt()),
    "acos": lambda x: _atan2((1 - x * x).sqrt(), x),
    "sin": _sin,
    "cos": _cos,
    "tan": lambda x: _sin(x) / _cos(x),
}


def evaluate(name: str, *values: Fraction) -> Fraction:
    if name not in _FUNCTIONS:
        raise ValueError(name)
    with localcontext(Context(prec=_DIGITS)):
        return Fraction(_FUNCTIONS[name](*(Decimal(x.numerator) / x.denominator for x in values)))
