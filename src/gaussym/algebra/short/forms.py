"""The ways to write a value, and what each costs to read.

The cost is mostly the size, which is the count of names and numbers. Brackets and bars cost a part
of one name each, so they decide between forms of about the same size.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from gaussym.algebra.short import monomials
from gaussym.algebra.short.polynomials import Polynomial
from gaussym.algebra.short.products import UNIT, Ratio

NAME = 100
_ONE = 75
"""A term 1 costs less than a name, so that (n − 1)·r is chosen over n·r − r."""

_ONE_ABOVE = 90
"""So does a 1 above a bar, so that 1/v + 1/w is chosen over (v + w)/(v·w)."""

_BRACKET = 20
_BAR = 8
_FRACTION_AMONG_TERMS = 60


class Bars(IntEnum):
    """The worst fractions in a form, by what it costs to put them inside another fraction."""

    NONE = 0
    OVER_NAMES = 50
    OTHER = 130


class Bracket(NamedTuple):
    """A sum of several forms."""

    terms: tuple[Form, ...]
    cost: int
    bars: Bars


class Form(NamedTuple):
    """A ratio times powers of brackets. Signs and order are left to `reading_order`."""

    ratio: Ratio
    brackets: tuple[tuple[Bracket, int], ...]
    cost: int
    bars: Bars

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

    def size(self) -> int:
        """The names and numbers."""
        inside = sum(term.size() for bracket, _ in self.brackets for term in bracket.terms)
        return self.ratio.size(alone=all(k < 0 for _, k in self.brackets)) + inside

    def is_minimal(self) -> bool:
        """Whether no name stands twice, and no number but 1 in a sum: little can be gained."""
        seen, pending = 0, [self]
        while pending:
            form = pending.pop()
            top, up, bottom, down = form.ratio
            names = monomials.support(up + down)
            if seen & names or (form is not self and abs(top) * bottom > 1):
                return False
            seen |= names
            for bracket, _ in form.brackets:
                pending += bracket.terms
        return True

    @property
    def divides_by_sum(self) -> bool:
        return any(k < 0 for _, k in self.brackets)


def product(ratio: Ratio, brackets: tuple[tuple[Bracket, int], ...] = ()) -> Form:
    own = Bars.OVER_NAMES if ratio.down else Bars.OTHER if ratio.bottom > 1 else Bars.NONE
    if not (brackets or ratio.up) and abs(ratio.top) == 1:
        one = _ONE_ABOVE + _BAR if own else _ONE
        return Form(ratio, (), one + NAME * ratio.size(alone=False), own)
    cost, alone, inside = 0, True, Bars.NONE
    for bracket, k in brackets:
        cost, inside = cost + bracket.cost, max(inside, bracket.bars)
        if k < 0:
            own = Bars.OTHER
        else:
            alone = False
    cost += NAME * ratio.size(alone) + (_BAR + inside if own else 0)
    return Form(ratio, brackets, cost, max(own, inside))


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
    return product(UNIT, ((bracket(terms), 1),))


def bracket(terms: Sequence[Form]) -> Bracket:
    cost = _BRACKET + sum([term.cost for term in terms])
    bars = max([term.bars for term in terms])
    if bars and any(term.divides_by_sum for term in terms):
        cost += _FRACTION_AMONG_TERMS
    return Bracket(tuple(terms), cost, bars)


def negative(form: Form) -> Form:
    top, up, bottom, down = form.ratio
    return Form(Ratio(-top, up, bottom, down), *form[1:])


def expanded(p: Polynomial) -> Form:
    """A polynomial, term by term."""
    if len(p) == 1:
        return product(Ratio(p[0][1], p[0][0]))
    return product(UNIT, ((bracket([product(Ratio(c, m)) for m, c in p]), 1),))
