"""Factor a polynomial over the integers."""

from collections import Counter
from fractions import Fraction

from gaussym.algebra.rational import denominator
from gaussym.algebra.rational.conversion import writer
from gaussym.algebra.rational.denominator import Denominator
from gaussym.algebra.rational.field import Field
from gaussym.algebra.scalar import Scalar
from gaussym.expressions.formula import (
    Formula,
    Terms,
    lowest_sign,
    negated,
    split_content,
)


def factored(x: Scalar, most: int | None = None) -> tuple[Fraction, dict[Terms, int]]:
    """Non-zero x as a number times powers of irreducible polynomials.

    In each factor the first term of least degree is positive, as in 1 − a. A numerator of more
    than `most` terms only has its common term taken out.

    >>> number, powers = factored(Scalar("(2*a - 2)/(3*b^2)"))
    >>> number, [(Scalar(Formula(terms)), power) for terms, power in powers.items()]
    (Fraction(-2, 3), [(1 - a, 1), (b, -2)])
    """
    field = x.field
    numerator, below = field.parts(x.entry)
    if most is not None and field.size(numerator) > most:
        number, powers = _primitive(writer(field)(numerator).numerator)
    else:
        negative, above = denominator.from_polynomial(field.ring, numerator)
        number, powers = _refined(field, above)
        number = -number if negative else number
    divisor, divisors = _refined(field, below)
    powers.subtract(divisors)
    in_order = sorted(powers.items(), key=lambda pair: (pair[1] < 0, len(pair[0]), repr(pair[0])))
    return Fraction(number, divisor), {terms: power for terms, power in in_order if power}


def _refined(field: Field, known: Denominator) -> tuple[int, Counter[Terms]]:
    """The factors that the arithmetic has found are small, so the backend only finishes the job."""
    write = writer(field)
    pieces = [(write(known.term).numerator, 1)]
    for factor, power in known.factors.items():
        p = factor.polynomial
        parts = [(p, 1)] if factor.irreducible else field.backend.factor(p, field.ring.generators)
        pieces += [(write(part).numerator, count * power) for part, count in parts]
    number, powers = 1, Counter[Terms]()
    for terms, power in pieces:
        content, own = _primitive(terms)
        number *= content**power
        powers.update({part: count * power for part, count in own.items()})
    return number, powers


def _primitive(terms: Terms) -> tuple[int, Counter[Terms]]:
    """A polynomial as an integer, powers of generators, and what is left."""
    content, monomial, rest = split_content(terms)
    powers = Counter({Formula.of(g).numerator: exponent for g, exponent in monomial})
    sign = lowest_sign(rest)
    if len(rest) > 1:
        powers[rest if sign > 0 else negated(rest)] = 1
    return sign * content, powers
