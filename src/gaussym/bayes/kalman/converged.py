"""The filter's means once its covariance has stopped changing.

The gain is then constant, so the means follow mₜ = Φ mₜ₋₁ + gₜ. That takes a number of array
operations that grows only as the logarithm of the number of steps.
"""

import numpy as np

from gaussym.algebra.evaluation.decimals import Array
from gaussym.bayes.kalman.square_root import SquareRootFilter, log_densities, square, variances_of

_UNCHANGED = 1e-13
_ROUNDING = 1e-15


def has_converged(covariances: Array, innovations: Array, floor: Array) -> bool:
    """Whether some steps' covariances and innovation variances differ by rounding alone.

    The latter show a small variance that lies between the axes, which the former would hide.
    """
    if (abs(innovations - innovations[-1]) > _UNCHANGED * innovations[-1]).any():
        return False
    deviations = np.sqrt(covariances[-1].diagonal())
    slack = _UNCHANGED * deviations + _ROUNDING * np.sqrt(floor)
    allowed = np.outer(slack, deviations + slack)
    return bool((abs(covariances - covariances[-1]) <= allowed + allowed.T).all())


def steady_steps(
    recursion: SquareRootFilter, state: Array, observations: Array
) -> tuple[Array, Array] | None:
    """The means and log likelihoods of steps without missing values, from a converged [m | S].

    None if rounding may have cost too many digits.
    """
    count, series = observations.shape
    transition, intercepts = recursion.transition, recursion.noise[:, :1]
    lower = square(np.hstack([transition @ state[:, 1:], recursion.noise[:, 1:]]))
    deviations = lower.diagonal()[:series]
    # This takes the surprises of all series to their innovations, each given those before it.
    decorrelating = np.linalg.inv((lower[:series, :series] / deviations).T).T
    gain = lower[series:, :series] / deviations
    closed_loop = transition[series:] - gain @ decorrelating @ transition[:series]
    if not np.isfinite(closed_loop).all() or abs(np.linalg.eigvals(closed_loop)).max() > 1 + 1e-9:
        return None  # A variance too small to be seen may yet grow.

    def errors(means: Array) -> tuple[Array, Array]:
        """The innovations, and how far each column of means is from a step on the one before."""
        predicted = np.dot(transition, np.hstack([state[:, :1], means[:, :-1]])) + intercepts
        innovations = np.dot(decorrelating, observations.T - predicted[:series])
        return innovations, predicted[series:] - means + np.dot(gain, innovations)

    # Φ is rounded, which would bias means that are far from 0. The errors are computed without it,
    # so that a second round removes the bias.
    means = np.zeros((len(state), count))
    for _ in range(2):
        means += (correction := _recurrence(closed_loop, errors(means)[1]))
    variances = variances_of(state)
    allowed = 1e-3 * np.sqrt(variances + recursion.floor)[:, None] + 1e-8 * abs(means)
    spreads = np.broadcast_to(deviations**2, observations.shape)
    constant = np.broadcast_to(variances, (count, len(state)))
    if not (abs(correction) <= allowed).all() or not recursion.is_accurate(
        state, means.T, constant, spreads, np.ones(observations.shape, bool)
    ):
        return None
    return means.T, log_densities(errors(means)[0].T, spreads)


def _recurrence(matrix: Array, inputs: Array) -> Array:
    """The columns xₜ = Φ xₜ₋₁ + gₜ, from 0. Every other one follows such a recurrence in Φ².

    >>> _recurrence(np.array([[2.0]]), np.ones((1, 5))).tolist()
    [[1.0, 3.0, 7.0, 15.0, 31.0]]
    """
    values, count = inputs.copy(), inputs.shape[1]
    if count > 1 and matrix.any():
        pairs = np.dot(matrix, inputs[:, :-1:2]) + inputs[:, 1::2]
        values[:, 1::2] = odd = _recurrence(matrix @ matrix, pairs)
        values[:, 2::2] += np.dot(matrix, odd[:, : (count - 1) // 2])
    return values
