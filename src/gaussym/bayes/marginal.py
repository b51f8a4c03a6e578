"""The log marginal likelihoods, written so that they stay right when floats are put in.

A determinant is a sum of logarithms, and a distance a sum of squares that are not multiplied out.
"""

from collections.abc import Sequence
from typing import NamedTuple, cast

from gaussym.algebra import Matrix, Scalar, congruence, diagonal, diagonal_blocks
from gaussym.algebra.sympy_bridge import Expr
from gaussym.bayes.conditioning import Batch, Data, Normal, require_entries
from gaussym.bayes.contrasts import Contrasts, diffuse_part
from gaussym.bayes.operands import Operand, alike, explicit, identity, when_singular, zeros
from gaussym.bayes.squares import (
    Whitening,
    applied,
    difference,
    independent_sources,
    log_normal,
    residual_squares,
    total,
)
from gaussym.errors import ModelError

_NO_DENSITY = "the observations have a singular covariance, and so no density; add noise to them"
_MOST_NESTED_TERMS = 10**6


class _Terms(NamedTuple):
    """A log density's parts. The flat priors take up `settled` of its dimensions."""

    settled: int
    determinants: list[tuple[Expr | int, Expr]]
    distance: Expr


@when_singular(_NO_DENSITY)
def of_innovation(gap: Operand, covariance: Operand, contrasts: Contrasts | None = None) -> Expr:
    """log N(gap; 0, covariance); after a diffuse start, the restricted likelihood."""
    if isinstance(covariance, Matrix):
        settled, determinants, distance = _restricted(_entries(gap), covariance, contrasts)
        return log_normal(gap.shape[0] - settled, determinants, distance)
    distance = (gap.T @ covariance.inv() @ gap).trace()
    return log_normal(gap.shape[0], _determinants(covariance), distance)


@when_singular(_NO_DENSITY)
def of_normal_mean(
    prior: Normal | None, flat: list[int], noise: Operand, batches: Sequence[Batch]
) -> Expr:
    """The likelihood of draws from N(μ, Σ), with μ ~ N(μ₀, Λ₀) integrated out."""
    data = [x for batch in batches for x in (batch.mean, batch.scatter)]
    prior, diffuse = _parts(prior, flat, noise, *data)
    mean, spread, noise, *data = alike(*prior, noise, *data)
    if not batches:
        return log_normal(0, [], 0)
    counts, means, scatters = [batch.n for batch in batches], data[::2], data[1::2]
    count = sum(counts[1:], counts[0])
    size, both = count.to_sympy(), noise + spread * count
    settled, determinants = 0, _determinants(both) if diffuse is None else []
    if isinstance(both, Matrix) and diffuse is not None:
        contrasts = Contrasts.of(identity(both, both.shape[0]), diffuse * count)
        gaps = _summed_gaps(counts, means, mean)
        settled, determinants, distance = _restricted(gaps, both, contrasts)
        distance /= size
    elif isinstance(both, Matrix):
        distance = Whitening(both).distance(_summed_gaps(counts, means, mean)) / size
    else:
        gap = _average(counts, means) - mean
        distance = (gap.T @ both.inv() @ gap * count).trace()
    if count != 1:
        distance += _scatter_distance(noise, counts, means, sum(scatters[1:], scatters[0]))
        determinants += [((size - 1) * power, x) for power, x in _determinants(noise)]
    return log_normal(size * noise.shape[0] - settled, determinants, distance)


@when_singular(_NO_DENSITY)
def of_regression(prior: Normal | None, flat: list[int], data: Data) -> Expr:
    """log N(y; Xβ₀, XΛ₀Xᵀ + Σ)."""
    x, noise, y = data
    (mean, spread), diffuse = _parts(prior, flat, *data)
    rows, size = x.shape
    if diffuse is not None:
        errors, centre, finite, design, response = require_entries(noise, mean, spread, x, y)
        if errors.rank() == rows:
            return _by_least_squares(errors, centre, finite, design, response, diffuse)
        variance = congruence(design, finite) + errors
        return of_innovation(y - x @ mean, variance, Contrasts.of(design, diffuse))
    if (matrices := explicit(noise, mean, spread, x, y)) and matrices[0].rank() == rows:
        # Each column nests the sums over the rows one level deeper.
        if x.parameters and (rows + size) ** (size + 1) <= _MOST_NESTED_TERMS:
            return _by_projections(*matrices)
        if rows > size:
            errors, centre, finite, design, response = matrices
            return _by_least_squares(errors, centre, finite, design, response)
    covariance, gap = x @ spread @ x.T + noise, y - x @ mean
    if isinstance(covariance, Matrix) and gap.parameters:
        distance = Whitening(covariance).distance(_gap(mean, x, y))
    else:
        distance = (gap.T @ covariance.inv() @ gap).trace()
    return log_normal(rows, _determinants(covariance), distance)


def _parts(
    prior: Normal | None, flat: list[int], like: Operand, *data: Operand
) -> tuple[Normal, Matrix | None]:
    """The finite part of a prior for the columns of `like`, and its P∞ if it has one."""
    if prior and not flat:
        return prior, None
    if not (matrices := explicit(like, *data)):
        raise ModelError(
            "under a flat prior, the marginal likelihood needs matrices with entries; with matrix "
            "symbols, give a finite prior_covariance"
        )
    size = matrices[0].shape[1]
    nothing = zeros(matrices[0], size, size)
    if prior is None:
        prior, flat = Normal(zeros(nothing, size, 1), nothing), list(range(size))
    require_entries(*prior)
    return prior, diffuse_part(nothing, flat)


def _restricted(gaps: list[Expr], covariance: Matrix, contrasts: Contrasts | None) -> _Terms:
    """The terms of N(gaps; 0, covariance): only the `contrasts`, if there are any, have squares."""
    determinants: list[tuple[Expr | int, Expr]] = []
    settled = contrasts.spread.shape[0] if contrasts else 0
    if contrasts and settled:
        determinants.append((1, contrasts.spread.det()))
        gaps = applied(contrasts.weights.to_sympy(), gaps)
        covariance = congruence(contrasts.weights, covariance)
    whitening = Whitening(covariance)
    determinants += [(1, x) for x in whitening.variances]
    return _Terms(settled, determinants, whitening.distance(gaps))


def _determinants(covariance: Operand) -> list[tuple[Expr | int, Expr]]:
    """Pairs of a power and a factor, whose product is the determinant."""
    if not isinstance(covariance, Matrix):
        return [(1, covariance.det())]
    if covariance.parameters:
        _, variances = independent_sources(covariance, "the covariance of the observations")
        return [(1, variance.to_sympy()) for variance in variances]
    return [(1, covariance.take(part, part).det()) for part in diagonal_blocks(covariance)]


def _entries(column: Operand) -> list[Expr]:
    return list(column.to_sympy())


def _average(counts: list[Scalar], means: list[Operand]) -> Operand:
    """Σ nᵢ ȳᵢ / Σ nᵢ."""
    count = sum(counts[1:], counts[0])
    first, *rest = (y * (n / count) for n, y in zip(counts, means, strict=True))
    return sum(rest, first)


def _summed_gaps(counts: list[Scalar], means: list[Operand], origin: Operand) -> list[Expr]:
    """Σ nᵢ (ȳᵢ − origin)."""
    start = _entries(origin)
    gaps = [
        [n.to_sympy() * x for x in difference(_entries(y), start)]
        for n, y in zip(counts, means, strict=True)
    ]
    return list(map(total, zip(*gaps, strict=True)))


def _scatter_distance(
    noise: Operand, counts: list[Scalar], means: list[Operand], within: Operand
) -> Expr:
    """tr(Σ⁻¹S), with the scatter S about ȳ by way of that about the first batch's mean."""
    origin, count = means[0], sum(counts[1:], counts[0])
    if isinstance(noise, Matrix) and any(y.parameters for y in means):
        whitening = Whitening(noise)
        between = total(
            n.to_sympy() * whitening.distance(difference(_entries(y), _entries(origin)))
            for n, y in zip(counts, means, strict=True)
        )
        shift = whitening.distance(_summed_gaps(counts, means, origin)) / count.to_sympy()
        return noise.solve(cast("Matrix", within)).trace() + between - shift
    gap = _average(counts, means) - origin
    scatter = within - gap @ gap.T * count
    for n, y in zip(counts, means, strict=True):
        scatter += (y - origin) @ (y - origin).T * n
    return (noise.inv() @ scatter).trace()


def _gap(mean: Operand, x: Operand, y: Operand) -> list[Expr]:
    """y − X·mean."""
    return difference(_entries(y), applied(x.to_sympy(), _entries(mean)))


def _by_projections(noise: Matrix, mean: Matrix, prior: Matrix, x: Matrix, y: Matrix) -> Expr:
    """For a design with symbols, whose XᵀX would be expanded squares too.

    With Λ₀ = G Gᵀ, the prior is further rows I under the design X G, with the response 0. The
    residual squares of those columns give the determinant, and that of the response the distance.
    """
    whitening, (lower, pivots) = Whitening(noise), independent_sources(prior, "prior_covariance")
    design, rank = (x @ lower).to_sympy(), len(pivots)
    columns = [
        [entry * pivot.apply("sqrt").to_sympy() for entry in whitening(list(design[:, k]))]
        + [int(j == k) for j in range(rank)]
        for k, pivot in enumerate(pivots)
    ]
    response = whitening(_gap(mean, x, y)) + [0] * rank
    variances = whitening.variances + [1] * rank
    *factors, distance = residual_squares([*columns, response], variances)
    return log_normal(x.shape[0], [(1, f) for f in whitening.variances + factors], distance)


def _by_least_squares(
    noise: Matrix, mean: Matrix, prior: Matrix, x: Matrix, y: Matrix, diffuse: Matrix | None = None
) -> Expr:
    """For many rows: the residuals of least squares, and its estimate's distance from the prior.

    With XᵀΣ⁻¹X = L D Lᵀ, the coefficients γ = Lᵀβ have orthogonal columns, and independent
    estimates with the variances D⁻¹. So no large terms cancel between them.
    """
    lower, pivots = independent_sources(x.T @ noise.solve(x), "noise")
    orthogonal = x @ lower @ (lower.T @ lower).inv()
    sampling = diagonal([1 / pivot for pivot in pivots], x.backend)
    estimate = sampling @ (orthogonal.T @ noise.solve(y))
    residuals = y - orthogonal @ estimate
    if residuals.parameters:
        distance = Whitening(noise).distance(_entries(residuals))
    else:
        distance = (residuals.T @ noise.solve(residuals)).trace()
    gaps, spread = _gap(mean, lower.T, estimate), sampling + lower.T @ prior @ lower
    if diffuse is None:
        settled, variances, squares = _restricted(gaps, spread, None)
        factors = [(k, p.to_sympy() * v) for p, (k, v) in zip(pivots, variances, strict=True)]
    else:
        settled, variances, squares = _restricted(gaps, spread, Contrasts.of(lower.T, diffuse))
        factors = [*((1, p.to_sympy()) for p in pivots), *variances]
    return log_normal(x.shape[0] - settled, [*_determinants(noise), *factors], distance + squares)
