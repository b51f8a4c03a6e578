"""Standard deviations and correlations, with roots split only where the signs are known."""

from collections.abc import Collection
from fractions import Fraction
from math import gcd

from gaussym.algebra.construction import block, compact, identity, together, zeros
from gaussym.algebra.expression import Node, Number, Power, Product, Symbol
from gaussym.algebra.formula import Formula, Generator, Terms
from gaussym.algebra.matrix import Matrix
from gaussym.algebra.scalar import Scalar
from gaussym.errors import ModelError, listing
from gaussym.model.system import ALL, System

_IMPOSSIBLE = "the covariances that were given are not positive semidefinite"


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
        if (variance.constant or 0) < 0:
            raise ModelError(f"the variance of {name} comes out as {variance}: {_IMPOSSIBLE}")
        deviations.append(square_root(variance, positive))
    return deviations


def correlation(
    covariance: Matrix,
    positive: Collection[str],
    system: System | None = None,
    given: Collection[str] = (),
) -> Matrix:
    """Vᵢⱼ / (√Vᵢᵢ √Vⱼⱼ), for the covariance of some of a system's variables given others."""
    size, names = covariance.shape[0], covariance.row_names
    if (
        system
        and given
        and not all(_splits(covariance.scalar(i, i), positive) for i in range(size))
    ):
        # This factor is positive, which its terms do not show, and it clears the denominators.
        covariance = covariance * generalized_variance(system, given)
    variances = [covariance.scalar(i, i) for i in range(size)]
    # Each root is inverted once, since dividing by a call costs a test for zero.
    deviations = standard_deviations(covariance, positive)
    roots = Matrix([[x, 1 / x] for x in deviations], covariance.backend)
    covariance, roots = together(covariance, roots)

    def entry(i: int, j: int, x: Scalar) -> Scalar:
        """Where a variance divides the covariance, slope × √Vᵢᵢ / √Vⱼⱼ is the shorter form."""
        if x.constant and ((x * x / (variances[i] * variances[j])).constant or 0) > 1:
            pair = listing(names[k] for k in (i, j)) if names else "two variables"
            raise ModelError(f"the correlation of {pair} comes out beyond ±1: {_IMPOSSIBLE}")
        above, below = map(len, x.formula())
        for k, other in ((i, j), (j, i)) if above > 1 else ():
            slope = x / variances[k]
            top, bottom = map(len, slope.formula())
            if top < above and bottom <= below:
                return slope * roots.scalar(k, 0) * roots.scalar(other, 1)
        return x * roots.scalar(i, 1) * roots.scalar(j, 1)

    cells = {(i, j): entry(i, j, x) for (i, j), x in covariance.entries().items() if i < j}
    upper = Matrix.from_entries((size, size), cells, covariance.backend)
    return (upper + upper.T + identity(size, covariance.backend)).named(names, names)


def generalized_variance(system: System, names: Collection[str]) -> Scalar:
    """det V[names, names], from sparse matrices. With H the other variables' columns of L, it is

    det [[Ω, H], [−Hᵀ, 0]] / det(L)².
    """
    system = system.ancestral(list(names))
    border = system.structure.take(ALL, [i for i, x in enumerate(system.names) if x not in names])
    corner = zeros(border.shape[1], border.shape[1], border.backend)
    bordered = compact(block([[system.errors, border], [-border.T, corner]]))
    return bordered.determinant() / system.structure.determinant() ** 2


def square_root(x: Scalar, positive: Collection[str]) -> Scalar:
    """√x for x ≥ 0, as a product of the roots of those factors that are evidently not negative.

    Such factors recur from one variance to the next, and then their roots cancel.

    >>> square_root(Scalar("4*v*(1 + a^2)"), {"v"}).to_sympy()
    2*sqrt(v)*sqrt(a**2 + 1)
    >>> square_root(Scalar("v/(1 - a*b)^2"), {"v"}).to_sympy()
    sqrt(v)/Abs(a*b - 1)
    """
    backend, squared = x.field.backend, _squared_factor(x.denominator, positive)
    sides = (x * squared**2).formula()
    (above_root, above), (below_root, below) = (_peeled(side, positive) for side in sides)
    root = Scalar(above_root, backend) / Scalar(below_root, backend) / squared.apply("abs")
    if _evident(above, positive) or _evident(below, positive):
        top, bottom = (Scalar(Formula(side), backend).apply("sqrt") for side in (above, below))
        return root * top / bottom
    return root * (Scalar(Formula(above), backend) / Formula(below)).apply("sqrt")


def _splits(x: Scalar, positive: Collection[str]) -> bool:
    sides = (x * _squared_factor(x.denominator, positive) ** 2).formula()
    return any(_evident(side, positive) for side in sides)


def _squared_factor(polynomial: Scalar, positive: Collection[str]) -> Scalar:
    """A factor whose square divides the polynomial, as det L does under feedback; else 1.

    In lowest terms, p / (∂p/∂a) has on top each factor with a in it, once.
    """
    factor, formula = polynomial**0, polynomial.formula()
    if _evident(formula.numerator, positive) or formula.generators != formula.parameters:
        return factor
    for name in formula.parameters:
        if slope := polynomial.diff(name):
            radical = (polynomial / slope).numerator
            if (rest := polynomial / radical**2).denominator.constant is not None:
                factor, polynomial = factor * radical, rest
    return factor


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
