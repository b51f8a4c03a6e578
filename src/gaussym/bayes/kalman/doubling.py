"""The likelihood of a whole series at many points, by joining spans of time in pairs.

A span says how its observations and its last state depend on the state before it. Two spans in a
row are again one, and its observations can be compressed to as many as there are states. So after
log₂ n rounds a single span is left. Spans with the same missing values are of one *kind*, and share
their matrices. The data meet only in matrix products, and nothing needs to converge.

All arrays have the points along their first axis.
"""

from typing import NamedTuple

import numpy as np

from gaussym.algebra.evaluation.decimals import Array
from gaussym.bayes.kalman.square_root import LOG_2PI, square

# Compressing has a fixed cost, so spans of few kinds first gather so many observations.
_GATHERED, _FEW_KINDS = 16, 8
_CACHED_FLOATS, _MOST_FLOATS = 2**20, 2**26
_LEAST_PIVOT = 1e-9
_SHAKE, _AGREEMENT = 2.0**-48, 1e-9


class Roots(NamedTuple):
    """A model and its start in floats, with a root S in place of each covariance S Sᵀ."""

    transition: Array
    state_intercept: Array
    shocks: Array
    design: Array
    observation_intercept: Array
    errors: Array
    mean: Array
    spread: Array


class Spans(NamedTuple):
    """(r, x′) = G e + A x + B u, from standard normal sources e, the state x and the inputs u.

    The rows r are observed to be 0, and x′ is the last state.
    """

    matrices: Array
    """[G | A | B] for each kind."""
    kinds: Array
    """The kind of each span, which is the same at all points."""
    inputs: Array
    """The u of each span, as a row."""
    size: int
    """The number of states."""

    @property
    def observed(self) -> int:
        """The number of rows r."""
        return int(self.matrices.shape[2] - self.size)

    @property
    def sources(self) -> int:
        """The number of sources e."""
        return int(self.matrices.shape[3] - self.size - self.inputs.shape[2])


def points_at_once(size: int, series: Array) -> int:
    """How many points with so many states to take together, or 0 if filtering is the better way.

    It is if one point takes too much memory, or if large matrices come in many kinds.
    """
    (count, width), missing = series.shape, np.isnan(series)
    kinds, cells = 0, (size + width) ** 2
    if missing.any():
        patterns = {missing[t : t + _GATHERED].tobytes() for t in range(0, count, _GATHERED)}
        kinds = min(count, width * len(patterns))
    floats = count * (size + width) + 32 * kinds * cells + 64 * (size + _GATHERED) ** 2
    # These are measured costs, in microseconds.
    is_quicker = 2 * kinds * cells < 2000 + count * (5 + cells / 15)
    return max(1, _CACHED_FLOATS // floats) if count and is_quicker and floats < _MOST_FLOATS else 0


def log_likelihoods(model: Roots, flat: list[int], series: Array) -> Array:
    """log p(y₁, …, yₙ) at each point, and NaN where floats cannot vouch for it.

    Each point is also computed with its matrices shaken, which must give nearly the same.
    """
    random, count = np.random.default_rng(0), int((~np.isnan(series)).sum())
    shaken = (x * (1 + random.uniform(-_SHAKE, _SHAKE, x.shape[1:])) for x in model)
    both = Roots(*map(np.concatenate, zip(model, shaken, strict=True)))
    with np.errstate(all="ignore"):
        parts, others = np.split(_deviance(both, flat, series), 2)
        agreed = (abs(parts - others) <= _AGREEMENT * (count + abs(parts))).all(axis=1)
        totals = ((len(flat) - count) * LOG_2PI - parts.sum(axis=1)) / 2
    return np.where(agreed & np.isfinite(totals), totals, np.nan)


def _deviance(model: Roots, flat: list[int], series: Array) -> Array:
    """The two columns log det V and (y − μ)ᵀ V⁻¹ (y − μ), for all the observations y ~ N(μ, V)."""
    spans = _single_steps(model, series)
    deviance = np.zeros((len(model.transition), 2))
    while len(spans.kinds) > 1:
        spans = _joined(spans)
        is_due = spans.observed >= _GATHERED or spans.matrices.shape[1] > _FEW_KINDS
        if is_due and spans.observed > spans.size and len(spans.kinds) > 1:
            spans, part = _compressed(spans)
            deviance += part
    spans, part = _compressed(spans)
    return np.asarray(deviance + part + _started(spans, model, flat, len(series)))


def _single_steps(model: Roots, series: Array) -> Spans:
    """Each step as a span, with the inputs (1, yₜ) and the rows H xₜ + d + noise − yₜ.

    The row of a missing value is a source of its own, which adds nothing to the deviance.
    """
    f, c, shocks, h, d, errors, _, _ = model
    (width, size), seen = h.shape[1:], ~np.isnan(series)
    kinds = np.zeros(len(series), int)
    for column in seen.T[~seen.all(axis=0)]:
        kinds = _numbered(2 * kinds + column)[1]
    patterns = np.empty((kinds.max() + 1, width), bool)
    patterns[kinds] = seen
    kept = np.hstack([patterns, np.ones((len(patterns), size), bool)])[:, :, None]
    unit = np.eye(width + size, width)
    # The columns are the errors, the shocks, xₜ₋₁ and the input 1.
    of_state = np.concatenate([np.zeros((len(f), size, errors.shape[2])), shocks, f, c], axis=2)
    of_series = h @ of_state
    of_series[..., : errors.shape[2]] = errors
    of_series[..., -1:] += d
    rows = _beside(np.concatenate([of_series, of_state], axis=1), -unit)[:, None] * kept
    own_sources = (unit * ~kept)[..., ~seen.all(axis=0)]
    inputs = np.hstack([np.ones((len(series), 1)), np.where(seen, series, 0)])
    return Spans(_beside(own_sources, rows), kinds, inputs[None], size)


def _joined(spans: Spans) -> Spans:
    """Half as many spans. If one is left over, it is joined to a span in which nothing happens."""
    matrices, kinds, inputs, size = _with_empty_span(spans) if len(spans.kinds) % 2 else spans
    count, sources, width = spans.observed, spans.sources, inputs.shape[2]
    points, number, height, columns = matrices.shape
    pairs, kinds = _numbered(kinds[::2] * number + kinds[1::2])
    first, second = (matrices.take(x, axis=1) for x in np.divmod(pairs, number))
    # The rows are r₁, r₂ and x′, and the columns are e₂, e₁, x, u₁ and u₂.
    both = np.zeros((points, len(pairs), count + height, sources + columns + width))
    both[..., :count, sources:-width] = first[..., :count, :]
    both[..., count:, sources:-width] = second[..., sources:-width] @ first[..., count:, :]
    both[..., count:, :sources] = second[..., :sources]
    both[..., count:, -width:] = second[..., -width:]
    return Spans(both, kinds, inputs.reshape(len(inputs), len(kinds), -1), size)


def _with_empty_span(spans: Spans) -> Spans:
    matrices, inputs = (
        np.concatenate([x, np.zeros((len(x), 1, *x.shape[2:]))], axis=1)
        for x in (spans.matrices, spans.inputs)
    )
    # Each row r is a source of its own, and x′ is x.
    rows = np.arange(matrices.shape[2])
    matrices[:, -1, rows, rows + spans.sources - spans.observed] = 1
    return Spans(matrices, np.append(spans.kinds, matrices.shape[1] - 1), inputs, spans.size)


def _compressed(spans: Spans) -> tuple[Spans, Array]:
    """The spans with at most one row r for each state, and the deviance of what that leaves out."""
    count, size, kept = spans.observed, spans.size, min(spans.observed, spans.size)
    # With G = [[L, 0], [K, C]], the rows L⁻¹ r have independent unit noise, and given that they
    # are 0, x′ loses K L⁻¹ r and keeps the loadings C.
    lower = _triangular(spans.matrices[..., : spans.sources], count)
    known = spans.matrices[..., spans.sources :]
    # In reverse order L is upper triangular, so that the solver exchanges no rows.
    backwards = slice(count - 1, None, -1)
    white = np.linalg.solve(lower[..., backwards, backwards], known[..., backwards, :])
    state = known[..., count:, :] - lower[..., count:, backwards] @ white
    # A rotation leaves x in the first rows only. The others are residuals, whatever x is.
    rows = np.asarray(np.linalg.qr(white, mode="r"))
    rows = np.concatenate([rows[..., :kept, :], state, rows[..., kept:, :]], axis=2)
    height, sources = kept + size, kept + lower.shape[3] - count
    values = _applied(rows[..., size:], spans.kinds, spans.inputs)
    inputs, residuals = values[..., :height], values[..., height:]
    matrices = np.zeros((*lower.shape[:2], height, sources + size + height))
    matrices[..., :kept, :kept] = np.eye(kept)
    matrices[..., kept:, kept:sources] = lower[..., count:, count:]
    matrices[..., sources:-height] = rows[..., :height, :size]
    matrices[..., -height:] = np.eye(height)
    deviance = np.empty((len(matrices), 2))
    deviance[:, 0] = _log_determinant(lower, count) @ np.bincount(spans.kinds)
    deviance[:, 1] = np.einsum("psi,psi->p", residuals, residuals)
    return Spans(matrices, spans.kinds, inputs, size), deviance


def _started(span: Spans, model: Roots, flat: list[int], steps: int) -> Array:
    """The deviance of the one compressed span, which is a regression on the start's sources.

    The prior gives each of those a row of its own, unless it is flat.
    """
    count, size, sources = span.observed, span.size, model.spread.shape[2]
    design = span.matrices[:, 0, :count, span.sources : span.sources + size]
    values = span.inputs[:, 0, :count, None]
    columns = _beside(
        design @ _beside(model.spread, np.eye(size)[:, flat]),
        design @ model.mean + values,
    )
    unknowns = sources + len(flat)
    lower = _triangular(_beside(columns.swapaxes(1, 2), np.eye(unknowns + 1, sources)), unknowns)
    distance = (lower[:, unknowns, unknowns:] ** 2).sum(axis=1)
    # What is left of large terms has few digits, so shaking might give the same by chance.
    terms = abs(design) @ abs(model.mean) + abs(values)
    rounding = np.finfo(float).eps * terms.sum(axis=(1, 2))
    distance[rounding * (rounding + np.sqrt(distance)) > _AGREEMENT * (steps + distance)] = np.nan
    return np.column_stack([_log_determinant(lower, unknowns), distance])


def _triangular(loadings: Array, count: int) -> Array:
    """A lower triangular root, with NaN for any of its first pivots that may be mere rounding."""
    if (lacking := count - loadings.shape[-1]) > 0:
        loadings = _beside(loadings, np.zeros((loadings.shape[-2], lacking)))
    lower, first = square(loadings), np.arange(count)
    pivots, sizes = lower[..., first, first], abs(lower[..., :count, :]).sum(axis=-1)
    lower[..., first, first] = np.where(abs(pivots) > _LEAST_PIVOT * sizes, pivots, np.nan)
    return lower


def _log_determinant(lower: Array, count: int) -> Array:
    """log det L Lᵀ, for the first rows and columns."""
    pivots = lower.diagonal(axis1=-2, axis2=-1)[..., :count]
    return np.asarray(2 * np.log(abs(pivots)).sum(axis=-1))


def _applied(matrices: Array, kinds: Array, inputs: Array) -> Array:
    """Each span's inputs times the matrix of its kind. One product serves a kind that most have."""
    frequencies = np.bincount(kinds)
    commonest = frequencies.argmax()
    if 2 * frequencies[commonest] < len(kinds):
        return np.asarray(np.einsum("psij,psj->psi", matrices.take(kinds, axis=1), inputs))
    values: Array = inputs @ matrices[:, commonest].swapaxes(1, 2)
    others = np.flatnonzero(kinds != commonest)
    values[:, others] = np.einsum("psij,psj->psi", matrices[:, kinds[others]], inputs[:, others])
    return values


def _numbered(keys: Array) -> tuple[Array, Array]:
    """The distinct keys, and the place of each key among them."""
    ordered = np.sort(keys)  # `np.unique` takes several times as long.
    distinct = np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])
    return distinct, distinct.searchsorted(keys)


def _beside(left: Array, right: Array) -> Array:
    """Two stacks of matrices side by side. One of them may be shared along the first axes."""
    shape = max(left.shape, right.shape, key=len)[:-1]
    result = np.empty((*shape, left.shape[-1] + right.shape[-1]))
    result[..., : left.shape[-1]], result[..., left.shape[-1] :] = left, right
    return result
