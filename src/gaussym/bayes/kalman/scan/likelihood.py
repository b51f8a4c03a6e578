"""The likelihood of a whole series at many points, from the one span that its steps join to."""

from functools import lru_cache

import numpy as np

from gaussym.algebra.evaluation.decimals import Array
from gaussym.bayes.kalman.scan.spans import (
    Spans,
    compressed,
    halves,
    joined,
    pivots,
    single_steps,
)
from gaussym.bayes.kalman.scan.stacks import triangular
from gaussym.bayes.kalman.square_root import LOG_2PI, SquareRootFilter

_SHAKE, _AGREEMENT = 2.0**-48, 1e-9


def log_likelihoods(
    recursion: SquareRootFilter, starts: Array, flat: list[int], series: Array
) -> Array:
    """log p(y₁, …, yₙ) at each point, and NaN where floats cannot vouch for it.

    The starts [m | S] and the arrays of the recursion have the points along their first axis. Each
    point is also computed with its matrices shaken, which must give nearly the same.
    """
    count = np.count_nonzero(~np.isnan(series))
    transition, noise, starts = map(_with_twins, (recursion.transition, recursion.noise, starts))
    span, deviance = _whole(single_steps(transition, noise, series))
    deviance += _started(span, starts, flat, len(series))
    parts, others = deviance.reshape(2, 2, -1).swapaxes(0, 1)
    agreed = (abs(parts - others) <= _AGREEMENT * (count + abs(parts))).all(axis=0)
    totals = ((len(flat) - count) * LOG_2PI - parts.sum(axis=0)) / 2
    return np.where(agreed & np.isfinite(totals), totals, np.nan)


def _with_twins(matrices: Array) -> Array:
    """The matrices, and then the same shaken."""
    return np.concatenate([matrices, matrices * _shakes(matrices.shape[1:])])


@lru_cache(maxsize=16)
def _shakes(shape: tuple[int, ...]) -> Array:
    return 1 + np.random.default_rng(shape).uniform(-_SHAKE, _SHAKE, shape)


def _whole(spans: Spans) -> tuple[Spans, Array]:
    """All the spans as one, and the deviance that compressing them left out.

    The deviance of observations y ~ N(μ, V) has the rows log det V and (y − μ)ᵀ V⁻¹ (y − μ).
    """
    deviance = np.zeros((2, spans.matrices.shape[2]))
    while True:
        is_last = len(spans.kinds) == 1
        if is_last or spans.is_long:
            spans, deviations, residuals = compressed(spans)
            deviance[0] += 2 * np.log(deviations).sum(axis=0) @ np.bincount(spans.kinds)
            deviance[1] += np.einsum("ips,ips->p", residuals, residuals)
        if is_last:
            return spans, deviance
        spans = joined(*halves(spans))


def _started(span: Spans, starts: Array, flat: list[int], steps: int) -> Array:
    """The deviance of the one compressed span, which is a regression on the start's sources.

    The prior gives each of those a row of its own, unless it is flat.
    """
    mean, spread = starts[..., :1], starts[..., 1:]
    points, size, sources = spread.shape
    design, values = (
        span.slopes[:size, ..., 0].transpose(2, 0, 1),
        span.inputs[:size].swapaxes(0, 1),
    )
    unknowns = sources + len(flat)
    rows = np.zeros((points, size + sources, unknowns + 1))
    rows[:, :size] = np.dstack([design @ spread, design[..., flat], design @ mean + values])
    rows[:, size:, :sources] = np.eye(sources)
    lower, rest = triangular(rows.T[..., None], unknowns)
    distance = (rest**2).sum(axis=(0, 1, 3))
    # What is left of large terms has few digits, so shaking might give the same by chance.
    terms = abs(design) @ abs(mean) + abs(values)
    rounding = np.finfo(float).eps * terms.sum(axis=(1, 2))
    distance[rounding * (rounding + np.sqrt(distance)) > _AGREEMENT * (steps + distance)] = np.nan
    return np.array([2 * np.log(pivots(lower[:unknowns])).sum(axis=(0, 2)), distance])
