"""Polynomials with integer coefficients over numbered unknowns, and proofs of their sign."""

from __future__ import annotations

from collections.abc import Iterable

Monomial = tuple[int, ...]
"""The unknowns that are multiplied, in rising order."""


class Polynomial:
    __slots__ = ("terms",)

    def __init__(self, terms: dict[Monomial, int]) -> None:
        self.terms = {monomial: factor for monomial, factor in terms.items() if factor}

    @classmethod
    def number(cls, value: int) -> Polynomial:
        return cls({(): value})

    @classmethod
    def unknown(cls, name: int) -> Polynomial:
        return cls({(name,): 1})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()))

    def __add__(self, other: Polynomial | int) -> Polynomial:
        terms = dict(self.terms)
        for monomial, factor in _lifted(other).terms.items():
            terms[monomial] = terms.get(monomial, 0) + factor
        return Polynomial(terms)

    def __neg__(self) -> Polynomial:
        return self * -1

    def __sub__(self, other: Polynomial | int) -> Polynomial:
        return self + -other

    def __mul__(self, other: Polynomial | int) -> Polynomial:
        terms: dict[Monomial, int] = {}
        for right, second in _lifted(other).terms.items():
            for left, first in self.terms.items():
                monomial = tuple(sorted(left + right))
                terms[monomial] = terms.get(monomial, 0) + first * second
        return Polynomial(terms)

    @property
    def constant(self) -> int | None:
        """Its value, if it has no unknowns."""
        return None if any(self.terms) else self.terms.get((), 0)

    @property
    def unknowns(self) -> set[int]:
        return {name for monomial in self.terms for name in monomial}

    def split(self, name: int) -> tuple[Polynomial, Polynomial]:
        """`slope` and `rest`, such that this is `slope * name + rest` and `rest` lacks `name`."""
        slope: dict[Monomial, int] = {}
        rest: dict[Monomial, int] = {}
        for monomial, factor in self.terms.items():
            if name in monomial:
                at = monomial.index(name)
                slope[monomial[:at] + monomial[at + 1 :]] = factor
            else:
                rest[monomial] = factor
        return Polynomial(slope), Polynomial(rest)

    def substitute(self, name: int, value: Polynomial) -> Polynomial:
        slope, rest = self.split(name)
        return slope.substitute(name, value) * value + rest if slope.terms else self


def _lifted(value: Polynomial | int) -> Polynomial:
    return Polynomial.number(value) if isinstance(value, int) else value


def is_never_negative(claim: Polynomial, facts: Iterable[Polynomial]) -> bool:
    """Tries to prove `claim >= 0` from `fact >= 0` for each fact.

    Each fact becomes an unknown of its own, with a negative number, in place of one that it holds.
    The claim is proved once it is a sum of products of those alone.
    """
    pending = sorted(facts, key=lambda fact: -fact.terms.get((), 0), reverse=True)
    while True:
        if all(f > 0 and all(name < 0 for name in names) for names, f in claim.terms.items()):
            return True
        if not pending:
            return False
        fact, slack = pending.pop(0), Polynomial.unknown(-1 - len(pending))
        for name in sorted(fact.unknowns, key=lambda name: -fact.terms.get((name,), 0)):
            slope, rest = fact.split(name)
            if name >= 0 and slope.constant in (1, -1):
                value = (slack - rest) * slope
                claim = claim.substitute(name, value)
                pending = [other.substitute(name, value) for other in pending]
                break
