"""Standard deviations and correlations, with roots split only where the signs are known."""

from collections.abc import Collection
from fractions import Fraction
from math import gcd

from gaussym.algebra.construction import diagonal
from gaussym.algebra.expression import Node, Number, Power, Product, Symbol
from gaussym.algebra.forms import congruence
from gaussym.algebra.formula import Formula, Generator, Terms
from gaussym.algebra.matrix import Matrix
from gaussym.algebra.scalar import Scalar
from gaussym.errors import ModelError
from gaussym.model.system import System


def variance_parameters(system: System) -> frozenset[str]:
    """The parameters that are an error's variance all by themselves, and so are not negative."""
    names = set()
    for (i, j), formula in system.errors.formulas().items():
        match formula:
            case Formula([([(str(name), 1)], c)], [((), _)]) if i == j and c > 0:
                names.add(name)
    return frozenset(names)


def standard_deviations(covariance: Matrix, positive: Collection[str]) -> list[Scalar]:
    """√Vᵢᵢ for each variable. Raises if one is 0."""
    deviations = []
    for i, name in enumerate(covariance.row_names or ()):
        if not (variance := covariance.scalar(i, i)):
            raise ModelError(f"{name} has variance 0, so it has no standard scale or correlation")
        deviations.append(square_root(variance, positive))
    return deviations


def correlation(covariance: Matrix, positive: Collection[str]) -> Matrix:
    """Vᵢⱼ / (√Vᵢᵢ √Vⱼⱼ)."""
    scales = diagonal(
        [1 / x for x in standard_deviations(covariance, positive)], covariance.backend
    )
    return congruence(scales, covariance).named(covariance.row_names, covariance.row_names)


def square_root(x: Scalar, positive: Collection[str]) -> Scalar:
    """√x for x ≥ 0, as a product of the roots of those factors that are evidently not negative.

    Such factors recur from one variance to the next, and then their roots cancel.

    >>> square_root(Scalar("4*v*(1 + a^2)"), {"v"}).to_sympy()
    2*sqrt(v)*sqrt(a**2 + 1)
    """
    backend = x.field.backend
    (above_root, above), (below_root, below) = (_peeled(side, positive) for side in x.formula())
    root = Scalar(above_root, backend) / Scalar(below_root, backend)
    if _evident(above, positive) or _evident(below, positive):
        top, bottom = (Scalar(Formula(side), backend).apply("sqrt") for side in (above, below))
        return root * top / bottom
    return root * (Scalar(Formula(above), backend) / Formula(below)).apply("sqrt")


def _peeled(terms: Terms, positive: Collection[str]) -> tuple[Node, Terms]:
    """The root of the integer and the positive parameters that divide all terms, and the rest."""
    content = gcd(*(c for _, c in terms))
    lowest = {
        g: min(dict(monomial).get(g, 0) for monomial, _ in terms)
        for g, _ in terms[0][0]
        if g in positive
    }
    rest = tuple(
        (tuple((g, left) for g, e in monomial if (left := e - lowest.get(g, 0))), c // content)
        for monomial, c in terms
    )
    powers: list[tuple[Node, int]] = [(Symbol(g), e) for g, e in lowest.items()]
    powers.append((Number(Fraction(content)), 1))
    return Product(tuple(Power(base, Number(Fraction(e, 2))) for base, e in powers)), rest


def _evident(terms: Terms, positive: Collection[Generator]) -> bool:
    return all(c > 0 and all(e % 2 == 0 or g in positive for g, e in m) for m, c in terms)
