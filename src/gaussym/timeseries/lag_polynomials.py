"""Polynomials and fractions in the lag operator z, each held as one `Scalar`."""

from collections.abc import Iterable

from gaussym.algebra import BackendLike, Scalar, Value, factored, substituted
from gaussym.expressions.formula import Formula, collect
from gaussym.expressions.tree import Symbol

# No text can spell this name, so it is no parameter's.
LAG_OPERATOR = "lag operator"


def lag_operator(backend: BackendLike) -> Scalar:
    """The z of z·x[t] = x[t−1]."""
    return Scalar(Symbol(LAG_OPERATOR), backend)


def at(x: Scalar, z: Value) -> Scalar:
    """x(z)."""
    return substituted(x, {LAG_OPERATOR: z})


def conjugate(x: Scalar) -> Scalar:
    """x(1/z), which on the unit circle is the complex conjugate."""
    return at(x, 1 / lag_operator(x.backend))


def coefficients(x: Scalar) -> dict[int, Scalar]:
    """The cₖ of x = Σ cₖ zᵏ that are not 0, by k, which may be negative.

    >>> z = lag_operator(None)
    >>> coefficients(z / 2 + 3 / z)
    {-1: 3, 1: 1/2}
    """
    above, below = (collect(side, LAG_OPERATOR) for side in x.formula())
    ((shift, terms),) = below.items()
    divisor = Scalar(Formula(terms), x.backend)
    found = {k - shift: Scalar(Formula(above[k]), x.backend) / divisor for k in sorted(above)}
    return {k: c for k, c in found.items() if c}


def is_polynomial(x: Scalar) -> bool:
    """Whether x is a polynomial in z and 1/z."""
    return len(collect(x.formula().denominator, LAG_OPERATOR)) == 1


def degree(x: Scalar) -> int:
    """The highest power of z in the numerator."""
    return max(collect(x.formula().numerator, LAG_OPERATOR), default=0)


def power_series(x: Scalar, count: int) -> list[Scalar]:
    """The first coefficients of a fraction that has no pole at 0.

    >>> power_series(1 / (1 - 2 * lag_operator(None)), 4)
    [1, 2, 4, 8]
    """
    above, below = coefficients(x.numerator), coefficients(x.denominator)
    leading, zero, values = below.pop(0), x * 0, list[Scalar]()
    for j in range(count):
        past = sum((c * values[j - k] for k, c in below.items() if k <= j), zero)
        values.append((above.get(j, zero) - past) / leading)
    return values


def factors(polynomial: Scalar) -> list[tuple[Scalar, int]]:
    """The irreducible factors that have z in them, but for z itself, with their powers."""
    found = factored(polynomial)[1].items() if polynomial else ()
    return [
        (Scalar(Formula(terms), polynomial.backend), power)
        for terms, power in found
        if power > 0 and len(collect(terms, LAG_OPERATOR)) > 1
    ]


def common_denominator(fractions: Iterable[Scalar], backend: BackendLike) -> Scalar:
    """The least polynomial d with d(0) = 1 whose product with each fraction is a polynomial."""
    common = Scalar(1, backend)
    for x in fractions:
        common *= (x * common).denominator
    return common / at(common, 0)
