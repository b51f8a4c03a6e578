"""The compiled filter and smoother at one point, with as many digits as they need."""

from decimal import Decimal
from fractions import Fraction

import numpy as np

from gaussym.algebra import Matrix, check_covariance, matrix_ldl
from gaussym.algebra.evaluation.decimals import (
    DECIMAL_DIGITS,
    Array,
    decimal,
    decimals,
    precision,
)
from gaussym.bayes.contrasts import diffuse_part
from gaussym.bayes.kalman.passes import Passes
from gaussym.bayes.kalman.square_root import Estimates, square_root_filter
from gaussym.bayes.kalman.state_space import Start, StateSpace, joint_step
from gaussym.bayes.kalman.support import require_regular_innovations
from gaussym.bayes.kalman.vague import in_the_limit
from gaussym.errors import TooLargeError


def estimates(model: StateSpace[Matrix], start: Start, series: Array, smoothed: bool) -> Estimates:
    """The filtered or `smoothed` moments, from matrices of exact numbers."""
    mean, covariance, flat = start
    check_covariance(covariance, "covariance")
    check_covariance(model.state_covariance, "state_covariance")
    check_covariance(model.observation_covariance, "observation_covariance")
    if not flat:
        require_regular_innovations(model, covariance, ~np.isnan(series))
        return _run(model, mean, covariance, series, smoothed)
    diffuse = diffuse_part(covariance, flat)
    require_regular_innovations(model, covariance + diffuse, ~np.isnan(series))

    def vague(variance: Fraction, observed: Array) -> Estimates:
        return _run(model, mean, covariance + diffuse * variance, observed, smoothed)

    return in_the_limit(vague, model, flat, series, smoothed)


def _run(
    model: StateSpace[Matrix], mean: Matrix, covariance: Matrix, series: Array, smoothed: bool
) -> Estimates:
    """The same from a finite start."""
    step = joint_step(model)
    for digits in DECIMAL_DIGITS:
        with precision(digits), np.errstate(all="ignore"):
            state = np.hstack([decimals(mean), _root(covariance)])
            roots = _root(model.state_covariance), _root(model.observation_covariance)
            recursion = square_root_filter(decimals(step), decimals(model.design), *roots, digits)
            if found := Passes(recursion, state, series, smoothed).run():
                return found
    raise TooLargeError(
        f"the variances are too far apart for {DECIMAL_DIGITS[-1]:,} digits; leave out "
        "compile(), for a filter that is exact"
    )


def _root(covariance: Matrix) -> Array:
    """An S with S Sᵀ = covariance, in decimals. A direction without variance stays without."""
    size = covariance.shape[0]
    if len(covariance.nonzero()) > 4 * size:
        # The exact decomposition of a dense matrix is slow, and only needed near singular ones.
        array = decimals(covariance)
        scale = np.sqrt(array.diagonal())
        if scale.all():
            correlation = (array / np.outer(scale, scale)).astype(float)
            if np.isfinite(correlation).all() and np.linalg.eigvalsh(correlation)[0] > 1e-5:
                cholesky = np.linalg.cholesky(correlation)
                root: Array = np.frompyfunc(Decimal, 1, 1)(cholesky) * scale[:, None]
                return root
    loadings, variances = matrix_ldl(covariance)
    kept = [k for k, variance in enumerate(variances) if variance]
    return decimals(loadings.take(slice(None), kept)) * [decimal(variances[k]).sqrt() for k in kept]
