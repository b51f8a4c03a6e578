"""What follows from parameters that are declared positive: √(σ²) is σ, and σ cannot be −1."""

from collections.abc import Collection
from fractions import Fraction

from gaussym.algebra.rational.conversion import reader, writer
from gaussym.algebra.rational.field import Field
from gaussym.expressions.formula import (
    ONE,
    Formula,
    Generator,
    Name,
    Positive,
    Terms,
    is_plainly_nonnegative,
    negated,
    split_content,
)
from gaussym.expressions.generators import applied, tree
from gaussym.expressions.tree import CallNode, Node, Number, Power, Product, Symbol

_MOST_TERMS_FACTORED = 64


def applied_with_signs(field: Field, function: str, arguments: tuple[Formula, ...]) -> Node:
    """function(arguments), with the positive factors taken out of an abs or a power.

    For p > 0, |p·x| is p·|x| and (pᵏ·x)ʳ is pᵏʳ·xʳ.
    """
    positive = {g for g in field.generators if _is_positive(g)}
    if not positive or function not in ("abs", "pow"):
        return applied(function, arguments)
    base, *exponent = arguments
    (top, above), (bottom, below) = (_positive_factors(field, side, positive) for side in base)
    factors = top + [(factor, -count) for factor, count in bottom]
    rest = Formula(above, below)
    is_lone_factor = [count for _, count in factors] == [1] and rest == Formula(ONE)
    if function == "abs" and (sign := _plain_sign(base, positive)):
        return Product((Number(Fraction(sign)), tree(base)))
    if not factors or is_lone_factor:
        return applied(function, arguments)
    power = tree(exponent[0]) if exponent else Number(Fraction(1))
    outside = (Power(x, Product((Number(Fraction(count)), power))) for x, count in factors)
    inside = Power(tree(rest), power) if exponent else CallNode("abs", (tree(rest),))
    return Product((*outside, inside))


def cannot_be_positive(value: Formula, positive: Collection[Generator]) -> bool:
    """Whether the value is a number that is not above 0, or plainly never is, as −a²."""
    if value.generators and not value.parameters:
        from gaussym.algebra.evaluation.real_points import approximate

        return approximate(value) <= 0
    return not value.numerator or _plain_sign(value, positive) < 0


def _is_positive(g: Generator) -> bool:
    """Whether g is declared positive, or is a SymPy symbol that is."""
    return isinstance(g, Positive) or (isinstance(g, Name) and bool(g.symbol.is_positive))


def _plain_sign(value: Formula, positive: Collection[Generator]) -> int:
    """1 or −1 if the terms show that the value never has the other sign, and else 0."""
    sign = 1
    for side in value:
        if not is_plainly_nonnegative(side, positive):
            sign *= -1 if is_plainly_nonnegative(negated(side), positive) else 0
    return sign


def _positive_factors(
    field: Field, terms: Terms, positive: Collection[Generator]
) -> tuple[list[tuple[Node, int]], Terms]:
    """The positive parameters and repeated positive sums that divide a polynomial, and the rest."""
    if not terms:
        return [], terms
    content, monomial, rest = split_content(terms, among=positive)
    factors: list[tuple[Node, int]] = [(Symbol(g), count) for g, count in monomial]
    read, write = reader(field), writer(field)
    left = field.multiply(field.number(content), read(Formula(rest)))
    if 2 < len(rest) <= _MOST_TERMS_FACTORED:
        _, _, primitive = split_content(rest if rest[0][1] > 0 else negated(rest))
        polynomial, _ = field.parts(read(Formula(primitive)))
        for part, count in field.backend.factor(polynomial, field.ring.generators):
            if count > 1 and _plain_sign(write(part), positive) > 0:
                factors.append((tree(write(part)), count))
                left = field.divide(left, field.power(part, count))
    return factors, write(left).numerator
