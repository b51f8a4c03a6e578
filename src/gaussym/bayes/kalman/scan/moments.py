"""The moments at every step, from spans that are joined in pairs and then taken apart again.

On the way down, each span learns its *past*, the filtered state before it, and its *future*, what
the later observations say about its last state. Short spans are then filtered step by step, side by
side. Each must arrive at the past of the next, which checks all that came before.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gaussym.algebra.evaluation.decimals import FLOAT_DIGITS, Array
from gaussym.bayes.kalman.scan.spans import Spans, compressed, halves, joined, single_steps
from gaussym.bayes.kalman.scan.stacks import taken, zeros
from gaussym.bayes.kalman.square_root import (
    Estimates,
    SquareRootFilter,
    covariances_of,
    least_trusted,
    log_densities,
)

_ROUNDS = 3
_STEPS = 2**_ROUNDS
"""The length of the short spans."""
_FORGOTTEN, _UNCHANGED, _MOST_REACH = 1e-17, 1e-13, 1e9
_MEANS_AGREE, _COVARIANCES_AGREE, _ROUNDING = 1e-7, 1e-10, 2e-15


class Scanned(NamedTuple):
    """The estimates at one point."""

    estimates: Estimates
    sources: Array | None
    """If they are smoothed, the smoothed [m | S] of the standard normal z in x₀ = m + S z."""


def scanned(
    recursion: SquareRootFilter, starts: Array, series: Array, smoothed: bool
) -> Iterator[Scanned | None]:
    """Filter or smooth from each [m | S]. None where rounding may have cost too many digits.

    The starts and the arrays of the recursion have the points along their first axis.
    """
    count, seen = len(series), ~np.isnan(series)
    padded = np.vstack([series, np.full((-count % _STEPS, series.shape[1]), np.nan)])
    spans = single_steps(recursion.transition, recursion.noise, padded)
    steps = [spans.at(np.arange(j, len(padded), _STEPS)) for j in range(_STEPS)]
    for _ in range(_ROUNDS):
        spans = joined(*halves(compressed(spans).spans if spans.is_long else spans))
    pasts, futures = _surroundings(_distribution(starts), compressed(spans).spans, smoothed)
    filtered, deviations, residuals = _filtered(pasts, steps)
    if futures is not None:
        both, futures = _smoothed(filtered, steps, futures)
        sources = _sources(starts, futures)
    for k, start in enumerate(starts):
        one, variances = recursion.at(k), deviations[k, :count] ** 2 * seen
        mean, covariance, is_right = _moments(filtered, k, count, one.floor)
        spreads = covariance.diagonal(axis1=1, axis2=2)
        is_right = is_right and one.is_accurate(start, mean, spreads, variances, series)
        if is_right and smoothed:
            least = least_trusted(spreads, mean**2, FLOAT_DIGITS)
            mean, covariance, is_right = _moments(both, k, count, one.floor)
            spreads = covariance.diagonal(axis1=1, axis2=2)
            is_right = is_right and one.stand_out(mean**2, spreads, *least)
        likelihoods = log_densities(residuals[k, :count] * deviations[k, :count], variances)
        found = Scanned(Estimates(mean, covariance, likelihoods), sources[k] if smoothed else None)
        yield found if is_right else None


def _surroundings(start: Spans, spans: Spans, smoothed: bool) -> tuple[Spans, Spans | None]:
    """The past of each span, and its future if that is wanted."""
    count, size, points = len(spans.kinds), spans.states, spans.matrices.shape[2]
    if count == 1 or abs(spans.slopes[size:]).max() < _FORGOTTEN:
        # No span remembers the state before it, so it needs its neighbours only.
        same, places = np.zeros(count, int), np.arange(count)
        pasts = _chained(start, _through(start.at(same), spans)).at(places)
        if not smoothed:
            return pasts, None
        end = _future(np.zeros((points, size, size + 1)))
        return pasts, _chained(_through(spans, end.at(same)), end).at(places + 1)
    first, second = halves(spans)
    pasts, futures = _surroundings(start, _through(first, second), smoothed)
    pair, is_second = np.divmod(np.arange(count), 2)
    pasts = _with_middles(pasts, _through(pasts, first)).at(pair + is_second * len(first.kinds))
    if futures is not None:
        futures = _with_middles(futures, _through(second, futures))
        futures = futures.at(pair + (1 - is_second) * len(first.kinds))
    return pasts, futures


def _filtered(pasts: Spans, steps: list[Spans]) -> tuple[list[Spans], Array, Array]:
    """The states before and after each step, and the innovations' deviations and residuals.

    Those two have the shape (points, times, series).
    """
    states, deviations, residuals = [pasts], [], []
    for step in steps:
        after, deviation, residual = compressed(joined(states[-1], step))
        states.append(after)
        deviations.append(deviation.take(after.kinds, axis=2))
        residuals.append(residual)
    series, points, _ = residuals[0].shape
    by_time = (np.stack(x, axis=3).reshape(series, points, -1) for x in (deviations, residuals))
    deviation, residual = (x.transpose(1, 2, 0) for x in by_time)
    return states, deviation, residual


def _smoothed(states: list[Spans], steps: list[Spans], futures: Spans) -> tuple[list[Spans], Spans]:
    """The same states given their futures too, and the futures of the first ones."""
    found = [_given(states[-1], futures)]
    for state, step in zip(states[-2::-1], steps[::-1], strict=True):
        futures = _through(step, futures)
        found.append(_given(state, futures))
    return found[::-1], futures


def _moments(states: list[Spans], k: int, count: int, floor: Array) -> tuple[Array, Array, bool]:
    """The first means and covariances at a point, and whether the short spans meet."""
    size, offsets = states[0].sources, np.cumsum([0, *(x.matrices.shape[3] for x in states[:-1])])
    roots = np.concatenate([x.matrices[:, :size, k].transpose(2, 0, 1) for x in states])
    covariances = covariances_of(np.ascontiguousarray(roots))
    kinds = np.array([x.kinds for x in states]).T + offsets
    means = np.array([x.inputs[:, k] for x in states]).transpose(2, 0, 1)
    ends, starts = covariances.take(kinds[:-1, -1], 0), covariances.take(kinds[1:, 0], 0)
    variances = ends.diagonal(axis1=1, axis2=2)
    scale = np.sqrt(variances + 1e-8 * floor)  # A variance of 0 comes out as rounding.
    allowed = _MEANS_AGREE * np.sqrt(variances + floor) + _ROUNDING * abs(means[1:, 0])
    meet = (abs(means[1:, 0] - means[:-1, -1]) <= allowed).all()
    meet &= (abs(starts - ends) <= _COVARIANCES_AGREE * scale[:, :, None] * scale[:, None]).all()
    covariance = covariances.take(kinds[:, 1:].ravel()[:count], axis=0)
    return means[:, 1:].reshape(-1, size)[:count], covariance, bool(meet)


def _through(first: Spans, second: Spans) -> Spans:
    return compressed(joined(first, second)).spans


def _chained(first: Spans, second: Spans) -> Spans:
    """The first spans and then the second, which have the same shape."""
    return first._replace(
        matrices=np.concatenate([first.matrices, second.matrices], axis=3),
        kinds=np.concatenate([first.kinds, second.kinds + first.matrices.shape[3]]),
        inputs=np.concatenate([first.inputs, second.inputs], axis=2),
    )


def _with_middles(ends: Spans, middles: Spans) -> Spans:
    """Both chained. Where the covariance has converged, a middle is of the kind of its end."""
    both, width = _chained(ends, middles), ends.sources + ends.states
    origins = np.empty(middles.matrices.shape[3], int)
    origins[middles.kinds] = ends.kinds
    old, new = taken(ends.matrices, origins)[:, :width], middles.matrices[:, :width]
    scale = np.minimum(abs(new).max(axis=0), abs(new).max(axis=1, keepdims=True))
    is_same = (abs(new - old) <= _UNCHANGED * scale).all(axis=(0, 1, 2))
    np.copyto(both.kinds[len(ends.kinds) :], ends.kinds, where=is_same[middles.kinds])
    return both


def _given(states: Spans, futures: Spans) -> Spans:
    """The states given their futures, to which this adds the rows x′ = x."""
    count, size = futures.observed, futures.states
    matrices = zeros(count + size, *futures.matrices.shape[1:])
    matrices[:count] = futures.matrices
    matrices[count:, count : count + size] = np.eye(size)[..., None, None]
    # The rounding of A, times a vague state, would pass for information.
    spread, slopes = (abs(x).max(axis=3) for x in (states.matrices[:, :size], futures.slopes))
    reach = np.einsum("ijp,jlp->p", slopes, spread)
    matrices[:, :, reach > _MOST_REACH] = np.nan
    return _through(states, futures._replace(matrices=matrices))


def _sources(starts: Array, futures: Spans) -> Array:
    """The smoothed [m | S] of the sources of each start."""
    points, _, width = starts.shape
    rows = futures.slopes[..., futures.kinds[0]].transpose(2, 0, 1) @ starts
    rows[..., 0] += futures.inputs[..., 0].T
    standard = np.eye(width - 1, width, k=1)[None].repeat(points, axis=0)
    z = _given(_distribution(standard), _future(rows))
    return np.hstack([z.inputs[:, None], z.matrices[:, : width - 1]])[..., 0].transpose(2, 0, 1)


def _distribution(states: Array) -> Spans:
    """x′ = m + S e as a span with a square S, from the [m | S] at each point."""
    points, size, width = states.shape
    matrices = zeros(size, 2 * size, points, 1)
    matrices[:, : width - 1, :, 0] = states[..., 1:].transpose(1, 2, 0)
    matrices[:, size:] = np.eye(size)[..., None, None]
    return Spans(matrices, np.zeros(1, int), states[..., :1].swapaxes(0, 1), 0, size)


def _future(rows: Array) -> Spans:
    """r = e + A x + u as a span, from the [u | A] at each point."""
    points, count, _ = rows.shape
    unit = np.eye(count)[None].repeat(points, axis=0)
    matrices = np.dstack([unit, rows[..., 1:], unit]).transpose(1, 2, 0)[..., None]
    return Spans(matrices, np.zeros(1, int), rows[..., :1].swapaxes(0, 1), count, count)
