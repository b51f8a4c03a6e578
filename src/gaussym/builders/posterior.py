"""The conjugate posterior of a normal mean."""

from collections.abc import Iterable

from gaussym.algebra.budget import derivation
from gaussym.algebra.construction import block, identity, zeros
from gaussym.algebra.matrix import Matrix, MatrixLike
from gaussym.algebra.registry import BackendLike
from gaussym.algebra.scalar import Scalar
from gaussym.algebra.values import Value
from gaussym.errors import ModelError
from gaussym.model.evidence import Evidence
from gaussym.model.gaussian import Gaussian, default_names
from gaussym.model.system import System, check_covariance


@derivation
def normal_posterior(
    prior_mean: MatrixLike,
    prior_covariance: MatrixLike,
    covariance: MatrixLike,
    sample_mean: MatrixLike,
    n: Value = "n",
    names: Iterable[object] | None = None,
    backend: BackendLike = None,
) -> Gaussian:
    """The distribution of μ ~ N(μ₀, Λ₀) given the mean ȳ of n draws from N(μ, Σ).

        Λₙ = (Λ₀⁻¹ + nΣ⁻¹)⁻¹,   μₙ = Λₙ (Λ₀⁻¹μ₀ + nΣ⁻¹ȳ)

    It is derived as μ given ȳ ~ N(μ, Σ/n), which inverts only Σ + nΛ₀, and so allows a singular
    Σ or Λ₀. The variables are mu1, mu2, …

    >>> normal_posterior("m", "t2", "s2", "ybar").mean()[0]
    (m*s2 + n*t2*ybar)/(n*t2 + s2)
    """
    arguments = (prior_mean, prior_covariance, covariance, sample_mean)
    if backend is None:
        backend = next((x.backend for x in arguments if isinstance(x, Matrix)), None)
    mean, prior, noise, sample = (Matrix(x, backend).named(None) for x in arguments)
    check_covariance(prior, "prior_covariance")
    check_covariance(noise, "covariance")
    size = prior.shape[0]
    for what, matrix, width in (
        ("prior_mean", mean, 1),
        ("covariance", noise, size),
        ("sample_mean", sample, 1),
    ):
        if matrix.shape != (size, width):
            raise ModelError(
                f"{what} has shape {matrix.shape[0]}×{matrix.shape[1]}, but a {size}×{size} "
                f"prior_covariance needs it to be {size}×{width}"
            )
    count = Scalar(n, backend)
    if (count.constant or 0) < 0:
        raise ModelError(f"n = {count} is negative: it counts the observations")
    labels = default_names([f"mu{i + 1}" for i in range(size)] if names is None else names, size)
    if not count:
        return Gaussian.from_moments(mean, prior, labels)
    # In terms of the sum nȳ ~ N(nμ, nΣ), no entry has n in a denominator.
    unit, none = identity(size, backend), zeros(size, size, backend)
    sums = tuple(f"the sum for {label}" for label in labels)
    system = System.checked(
        labels + sums,
        block([[unit, none], [unit * -count, unit]]),
        block([[prior, none], [none, noise * count]]),
        block([[mean], [zeros(size, 1, backend)]]),
    )
    return Gaussian(system, labels, Evidence(sums, sample * count))
