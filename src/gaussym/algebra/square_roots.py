"""Square roots, split into the roots of factors only where the signs are known."""

from collections.abc import Collection
from fractions import Fraction

from gaussym.algebra.scalar import Scalar
from gaussym.expressions.formula import Formula, Terms, is_plainly_nonnegative, split_content
from gaussym.expressions.tree import Node, Number, Power, Product, Symbol


def square_root(x: Scalar, positive: Collection[str]) -> Scalar:
    """√x for x ≥ 0, as a product of the roots of those factors that are plainly not negative.

    Such factors recur from one variance to the next, and then their roots cancel.

    >>> square_root(Scalar("4*v*(1 + a^2)"), {"v"}).to_sympy()
    2*sqrt(v)*sqrt(a**2 + 1)
    >>> square_root(Scalar("v/(1 - a*b)^2"), {"v"}).to_sympy()
    sqrt(v)/Abs(a*b - 1)
    """
    backend, squared = x.backend, _squared_factor(x.denominator, positive)
    sides = (x * squared**2).formula()
    (above_root, above), (below_root, below) = (_common_root(side, positive) for side in sides)
    root = Scalar(above_root, backend) / Scalar(below_root, backend) / squared.apply("abs")
    if is_plainly_nonnegative(above, positive) or is_plainly_nonnegative(below, positive):
        top, bottom = (Scalar(Formula(side), backend).apply("sqrt") for side in (above, below))
        return root * top / bottom
    return root * (Scalar(Formula(above), backend) / Formula(below)).apply("sqrt")


def root_splits(x: Scalar, positive: Collection[str]) -> bool:
    """Whether √x is the root of its numerator over the root of its denominator."""
    sides = (x * _squared_factor(x.denominator, positive) ** 2).formula()
    return any(is_plainly_nonnegative(side, positive) for side in sides)


def _squared_factor(polynomial: Scalar, positive: Collection[str]) -> Scalar:
    """A factor whose square divides the polynomial, as det L does under feedback; else 1.

    In lowest terms, p / (∂p/∂a) has on top each factor with a in it, once.
    """
    factor, formula = polynomial**0, polynomial.formula()
    if (
        is_plainly_nonnegative(formula.numerator, positive)
        or formula.generators != formula.parameters
    ):
        return factor
    for name in formula.parameters:
        if slope := polynomial.diff(name):
            radical = (polynomial / slope).numerator
            # Dividing twice spares the square, which is far longer than the polynomial itself.
            if (rest := polynomial / radical / radical).denominator.constant is not None:
                factor, polynomial = factor * radical, rest
    return factor


def _common_root(terms: Terms, positive: Collection[str]) -> tuple[Node, Terms]:
    """The root of the integer and the positive parameters that divide all terms, and the rest."""
    content, monomial, rest = split_content(terms, among=positive)
    powers: list[tuple[Node, int]] = [(Symbol(g), e) for g, e in monomial]
    powers.append((Number(Fraction(content)), 1))
    return Product(tuple(Power(base, Number(Fraction(e, 2))) for base, e in powers)), rest
