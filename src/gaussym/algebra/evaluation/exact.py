"""Entries without calls at a rational point, by the backend's own exact evaluation.

Each sum is exact, so terms that cancel cost nothing. Only products and quotients are rounded, in
decimals that have twice a float's digits and no limit on their range in practice.

The entries of a large result repeat a few long polynomials, each time with another term as a
factor. Those are evaluated once.
"""

from collections.abc import Mapping, Sequence
from decimal import Decimal, localcontext
from fractions import Fraction
from functools import cache
from math import isfinite, lcm, prod

from gaussym.algebra.backend import Backend
from gaussym.algebra.evaluation.precise import decimal_context
from gaussym.algebra.rational.conversion import once_each
from gaussym.algebra.rational.denominator import Denominator
from gaussym.algebra.rational.entry import Entry
from gaussym.algebra.rational.field import Field
from gaussym.algebra.rational.ring import Polynomial

_DIGITS = 38
_MOST_BITS = 40_000
_FEW_TERMS = 64

_Ratio = tuple[int, int]
"""A numerator and a denominator, which are too long to be worth cancelling."""


def exact_floats(
    field: Field, entries: Sequence[Entry], point: Mapping[str, Fraction]
) -> list[float] | None:
    """The entries at the point, if the backend evaluates polynomials itself.

    The result is None at a pole, past the range of a float, or if the numbers get long.

    >>> import gaussym as gs
    >>> x = gs.Scalar("(a^2 - 2*a + 1)/b", "flint")
    >>> exact_floats(x.field, [x.entry], {"a": 1 + Fraction(1, 10**30), "b": Fraction(4)})
    [2.5e-61]
    """
    # The default lists each term and works on long integers in Python, which a program beats.
    if type(field.backend).specialize is Backend.specialize:
        return None
    with localcontext(decimal_context(_DIGITS)):
        try:
            values = once_each(_Evaluation(field, point).entry, entries)
        except ArithmeticError:
            return None
    return values if all(map(isfinite, values)) else None


class _Evaluation:
    def __init__(self, field: Field, point: Mapping[str, Fraction]) -> None:
        self.field, self.ring = field, field.ring
        # The generators that the point lacks do not occur, so any value will do for them.
        self.point = dict.fromkeys(field.index.values(), Fraction(1))
        self.point |= {field.index[name]: x for name, x in point.items()}
        common = lcm(*(x.denominator for x in point.values()))
        largest = max([Fraction(1), *(abs(x) for x in point.values())])
        self._most_degree = _MOST_BITS // int(common * largest).bit_length()
        self._seen: dict[tuple[int, ...], tuple[Polynomial, _Ratio, Decimal]] = {}
        self._denominator, self._power = cache(self._denominator_value), cache(self._power_value)

    def entry(self, x: Entry) -> float:
        numerator, denominator = self.field.parts(x)
        below = self._denominator(denominator)
        if self.ring.size(numerator) < 2:
            return float(self._term(numerator) / below) + 0.0  # which turns −0.0 into 0.0
        content = self.field.backend.content(numerator, self.ring.generators)
        _, rest = self._sum(self.ring.quotient(numerator, content), denominator)
        return float(self._term(content) * rest / below) + 0.0

    def _denominator_value(self, denominator: Denominator) -> Decimal:
        powers = (self._sum(f.polynomial)[1] ** k for f, k in denominator.factors.items())
        return prod(powers, start=self._term(denominator.term))

    def _term(self, p: Polynomial) -> Decimal:
        """The value of a polynomial of one term, or of none."""
        for powers, coefficient in self.field.backend.terms(p):
            return prod((self._power(*power) for power in powers), start=Decimal(coefficient))
        return Decimal(0)

    def _power_value(self, generator: int, exponent: int) -> Decimal:
        return _decimal(self.point[generator].as_integer_ratio()) ** exponent

    def _sum(self, p: Polynomial, below: Denominator | None = None) -> tuple[_Ratio, Decimal]:
        """The value of p, exact and rounded. `below` is the denominator that p stands over."""
        key = (self.ring.size(p), *self.field.backend.highest(p, self.ring.generators))
        if key not in self._seen or not self.ring.equal(self._seen[key][0], p):
            ratio = (below and self._by_difference(p, below)) or self._exactly(p)
            self._seen[key] = p, ratio, _decimal(ratio)
        return self._seen[key][1:]

    def _by_difference(self, p: Polynomial, below: Denominator) -> _Ratio | None:
        """p as (D − R)/x, if its denominator has a factor D = x·p + R in which R is short.

        That is the diagonal of a precision: Kᵢᵢ = ∂ log D/∂x, for the variance x of an error.
        """
        ring, size = self.ring, self.ring.size(p)
        for factor in below.factors:
            if not _FEW_TERMS < size < ring.size(factor.polynomial) < 2 * size:
                continue
            present = self.field.backend.degrees(p)
            for i, degree in enumerate(factor.highest):
                if degree == 1 and i not in present and (x := self.point[i]):
                    multiple = ring.multiply(p, ring.polynomial([(((i, 1),), -1)]))
                    if ring.size(rest := ring.sum([factor.polynomial, multiple])) < size:
                        (a, b), (c, d) = self._sum(factor.polynomial)[0], self._exactly(rest)
                        return (a * d - c * b) * x.denominator, b * d * x.numerator
        return None

    def _exactly(self, p: Polynomial) -> _Ratio:
        backend = self.field.backend
        if backend.total_degree(p) > self._most_degree:
            raise OverflowError
        ((value, scale),) = backend.specialize([p], self.point, self.ring.generators)
        return backend.integer(value) or 0, scale


def _decimal(ratio: _Ratio) -> Decimal:
    """The quotient, from the leading bits alone: converting a long integer takes quadratic time."""
    above, below = (max(0, x.bit_length() - 4 * _DIGITS) for x in ratio)
    return Decimal(ratio[0] >> above) / (ratio[1] >> below) * Decimal(2) ** (above - below)
