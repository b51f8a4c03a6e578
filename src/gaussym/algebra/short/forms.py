"""The ways to write a value, and what each costs to read.

The cost is mostly the size, which is the count of names and numbers. Brackets and bars cost a part
of one name each, so they decide between forms of about the same size.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from gaussym.algebra.short.polynomials import Polynomial
from gaussym.algebra.short.products import UNIT, Ratio

NAME = 100
_BRACKET = 20
_BAR = 8
_FRACTION_AMONG_TERMS = 30
_FRACTION_IN_FRACTION = 50


class Bracket(NamedTuple):
    """A sum of several forms."""

    terms: tuple[Form, ...]
    cost: int
    has_bar: bool


class Form(NamedTuple):
    """A ratio times powers of brackets. Signs and order are left to `reading_order`."""

    ratio: Ratio
    brackets: tuple[tuple[Bracket, int], ...]
    cost: int
    has_bar: bool

    def power(self, k: int) -> Form:
        if k == 1:
            return self
        return product(self.ratio.power(k), tuple([(b, e * k) for b, e in self.brackets]))

    def times(self, other: Form) -> Form:
        return product(self.ratio.times(other.ratio), self.brackets + other.brackets)

    @property
    def is_sum(self) -> bool:
        """Whether this is one bracket or its negative, and so needs none inside a sum."""
        top, *rest = self.ratio
        return [k for _, k in self.brackets] == [1] and (abs(top), *rest) == UNIT

    @property
    def divides_by_sum(self) -> bool:
        return any(k < 0 for _, k in self.brackets)


def product(ratio: Ratio, brackets: tuple[tuple[Bracket, int], ...] = ()) -> Form:
    cost, alone, has_bar, bar_inside = 0, True, bool(ratio.down) or ratio.bottom > 1, False
    for bracket, k in brackets:
        cost += bracket.cost
        alone &= k < 0
        has_bar |= k < 0
        bar_inside |= bracket.has_bar
    cost += NAME * ratio.size(alone) + has_bar * (_BAR + bar_inside * _FRACTION_IN_FRACTION)
    return Form(ratio, brackets, cost, has_bar or bar_inside)


def total(forms: Iterable[Form]) -> Form:
    """The sum of at least two forms."""
    terms: list[Form] = []
    for form in forms:
        if not form.is_sum:
            terms.append(form)
        elif form.ratio.top > 0:
            terms += form.brackets[0][0].terms
        else:
            terms += map(negative, form.brackets[0][0].terms)
    cost = _BRACKET + sum([term.cost for term in terms])
    has_bar = any(term.has_bar for term in terms)
    if has_bar and any(term.divides_by_sum for term in terms):
        cost += _FRACTION_AMONG_TERMS
    return Form(UNIT, ((Bracket(tuple(terms), cost, has_bar), 1),), cost, has_bar)


def negative(form: Form) -> Form:
    top, up, bottom, down = form.ratio
    return Form(Ratio(-top, up, bottom, down), *form[1:])


def expanded(p: Polynomial) -> Form:
    """A polynomial of several terms, term by term."""
    terms = tuple([product(Ratio(c, m)) for m, c in p])
    cost = _BRACKET + sum([term.cost for term in terms])
    return Form(UNIT, ((Bracket(terms, cost, False), 1),), cost, False)
