"""Standard deviations and correlations."""

from collections.abc import Collection

from gaussym.algebra import Matrix, Scalar, root_splits, square_root, together
from gaussym.errors import ModelError, listing
from gaussym.expressions.formula import Formula
from gaussym.model.density.generalized_variance import generalized_variance
from gaussym.model.system import System

_IMPOSSIBLE = "the covariances that were given are not positive semidefinite"


def variance_parameters(system: System) -> frozenset[str]:
    """The parameters that are not negative: by declaration, or as an error's whole variance."""
    names = set(system.declarations.positive)
    for (i, j), formula in system.finite_errors.formulas().items():
        match formula:
            case Formula([([(str(name), 1)], c)], [((), _)]) if i == j and c > 0:
                names.add(name)
    return frozenset(names)


def standard_deviations(covariance: Matrix, positive: Collection[str]) -> list[Scalar]:
    """√Vᵢᵢ for each variable. Raises if one is 0."""
    deviations = []
    for i, name in enumerate(covariance.row_names or ()):
        if not (variance := covariance.scalar(i, i)):
            raise no_scale(name)
        if (variance.constant or 0) < 0:
            raise ModelError(f"the variance of {name} comes out as {variance}: {_IMPOSSIBLE}")
        deviations.append(square_root(variance, positive))
    return deviations


def no_scale(name: str) -> ModelError:
    return ModelError(
        f"{name} has variance 0, so it has no standard scale or correlation; give it an "
        "error term or, for correlations, leave it out with marginal(...) or --keep"
    )


def correlation(covariance: Matrix, system: System, given: Collection[str]) -> Matrix:
    """Vᵢⱼ / (√Vᵢᵢ √Vⱼⱼ), for the covariance of some of a system's variables given others."""
    size, names, positive = covariance.shape[0], covariance.row_names, variance_parameters(system)
    if given and not all(root_splits(covariance.scalar(i, i), positive) for i in range(size)):
        # Multiplying by det V[given, given] clears the denominators. It changes no correlation,
        # since it is positive, although its terms do not show that.
        covariance = covariance * generalized_variance(system, given)
    deviations = standard_deviations(covariance, positive)
    roots = Matrix([[x, 1 / x] for x in deviations], covariance.backend)
    covariance, roots = together(covariance, roots)
    variances = [covariance.scalar(i, i) for i in range(size)]
    sd, scale = ([roots.scalar(i, j) for i in range(size)] for j in (0, 1))

    def entry(i: int, j: int, x: Scalar) -> Scalar:
        """Where a variance divides the covariance, slope × √Vᵢᵢ / √Vⱼⱼ is the shorter form."""
        if x.constant and ((x * x / (variances[i] * variances[j])).constant or 0) > 1:
            pair = listing(names[k] for k in (i, j)) if names else "two variables"
            raise ModelError(f"the correlation of {pair} comes out beyond ±1: {_IMPOSSIBLE}")
        above, below = _sizes(x)
        if above > 1:
            for k, other in (i, j), (j, i):
                slope = x / variances[k]
                top, bottom = _sizes(slope)
                if top < above and bottom <= below:
                    return slope * sd[k] * scale[other]
        return x * scale[i] * scale[j]

    cells = {(i, j): entry(i, j, x) for (i, j), x in covariance.entries().items() if i < j}
    mirrored = {(j, i): x for (i, j), x in cells.items()}
    ones = {(i, i): 1 for i in range(size)}
    whole = Matrix.from_entries((size, size), {**cells, **mirrored, **ones}, covariance.backend)
    return whole.named(names, names)


def _sizes(x: Scalar) -> tuple[int, int]:
    """The numbers of terms above and below the bar."""
    return x.size, x.denominator.size
