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
    """(r, x′) = A x + B u + G e: from the state x, the inputs u and standard normal sources e.

    The rows r are observed to be 0, and x′ is the last state. Each kind has its A, B and G.
    """

    transition: Array
    """A."""
    weights: Array
    """B."""
    loadings: Array
    """G."""
    kinds: Array
    """The kind of each span, which is the same at all points."""
    inputs: Array
    """The u of each span, as a row."""

    @property
    def observed(self) -> int:
        """The number of rows r."""
        return int(self.transition.shape[2] - self.transition.shape[3])


def points_at_once(size: int, series: Array) -> int:
    """How many points with so many states to take together, or 0 if one is too large."""
    count, width = series.shape
    kinds = min(count, 1 + np.count_nonzero(np.isnan(series)))
    floats = (
        count * (size + width) + 16 * kinds * (size + width) ** 2 + 64 * (size + _GATHERED) ** 2
    )
    return max(1, _CACHED_FLOATS // floats) if count and floats < _MOST_FLOATS else 0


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
        totals = -((count - len(flat)) * LOG_2PI + parts.sum(axis=1)) / 2
    return np.where(agreed & np.isfinite(totals), totals, np.nan)


def _deviance(model: Roots, flat: list[int], series: Array) -> Array:
    """The two columns log det V and (y − μ)ᵀ V⁻¹ (y − μ), for all the observations y ~ N(μ, V)."""
    spans, size = _single_steps(model, series), model.transition.shape[1]
    deviance = np.zeros((len(model.transition), 2))
    while len(spans.kinds) > 1:
        spans = _joined(spans)
        many_kinds = spans.transition.shape[1] > _FEW_KINDS
        if spans.observed > size and (spans.observed >= _GATHERED or many_kinds):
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

    def rows(of_state: Array) -> Array:
        """The loadings of yₜ and xₜ, from those of xₜ."""
        return np.concatenate([h @ of_state, of_state], axis=1)

    def padded(of_series: Array) -> Array:
        """The same for something that only yₜ depends on."""
        none = np.zeros((len(of_series), size, of_series.shape[2]))
        return np.concatenate([of_series, none], axis=1)

    unit = np.eye(width + size, width)
    weights = _beside(rows(c) + padded(d), -unit)[:, None] * kept
    loadings = _beside(rows(shocks), padded(errors))[:, None] * kept
    inputs = np.hstack([np.ones((len(series), 1)), np.where(seen, series, 0)])
    dummies = (unit * ~kept)[..., ~seen.all(axis=0)]
    return Spans(rows(f)[:, None] * kept, weights, _beside(loadings, dummies), kinds, inputs[None])


def _joined(spans: Spans) -> Spans:
    """Half as many spans. If one is left over, it is joined to a span in which nothing happens."""
    if len(spans.kinds) % 2:
        spans = _with_empty_span(spans)
    count, size = spans.observed, spans.transition.shape[3]
    number = spans.transition.shape[1]
    pairs, kinds = _numbered(spans.kinds[::2] * number + spans.kinds[1::2])
    first, second = np.divmod(pairs, number)
    onward = spans.transition[:, second]

    def carried(matrix: Array) -> Array:
        """The loadings of all rows, on something that enters in the first span."""
        return np.concatenate([matrix[:, first, :count], onward @ matrix[:, first, count:]], axis=2)

    def of_both(matrix: Array) -> Array:
        width = matrix.shape[3]
        result = np.zeros((len(matrix), len(pairs), 2 * count + size, 2 * width))
        result[..., :width], result[:, :, count:, width:] = carried(matrix), matrix[:, second]
        return result

    inputs = spans.inputs.reshape(len(spans.inputs), len(kinds), -1)
    return Spans(
        carried(spans.transition), of_both(spans.weights), of_both(spans.loadings), kinds, inputs
    )


def _with_empty_span(spans: Spans) -> Spans:
    transition, weights, loadings = (
        np.concatenate([x, np.zeros_like(x[:, :1])], axis=1) for x in spans[:3]
    )
    count, size = spans.observed, transition.shape[3]
    transition[:, -1, count:] = np.eye(size)
    loadings[:, -1, :count] = np.eye(count, loadings.shape[3])
    inputs = np.concatenate([spans.inputs, np.zeros_like(spans.inputs[:, :1])], axis=1)
    kinds = np.append(spans.kinds, transition.shape[1] - 1)
    return Spans(transition, weights, loadings, kinds, inputs)


def _compressed(spans: Spans) -> tuple[Spans, Array]:
    """The spans with at most one row r for each state, and the deviance of what that leaves out."""
    count, size = spans.observed, spans.transition.shape[3]
    # With G = [[L, 0], [K, C]], the rows L⁻¹ r have independent unit noise, and given that they
    # are 0, x′ loses K L⁻¹ r and keeps the loadings C.
    lower = _triangular(spans.loadings, count)
    known = _beside(spans.transition, spans.weights)
    # In reverse order L is upper triangular, so that the solver exchanges no rows.
    backwards = slice(count - 1, None, -1)
    white = np.linalg.solve(lower[..., backwards, backwards], known[..., backwards, :])
    state = known[..., count:, :] - lower[..., count:, backwards] @ white
    # A rotation leaves x in the first rows only. The others are residuals, whatever x is.
    rotation = np.linalg.qr(white[..., :size], mode="complete")[0]
    rows, kept = rotation.swapaxes(-1, -2) @ white, min(count, size)
    rows = np.concatenate([rows[..., :kept, :], state, rows[..., kept:, :]], axis=2)
    height = kept + size
    values = _applied(rows[..., size:], spans.kinds, spans.inputs)
    residuals = values[..., height:]
    frequencies = np.bincount(spans.kinds, minlength=lower.shape[1])
    deviance = _log_determinant(lower[..., :count, :count]) @ frequencies
    loadings = np.zeros((*lower.shape[:2], height, kept + lower.shape[3] - count))
    loadings[..., :kept, :kept], loadings[..., kept:, kept:] = (
        np.eye(kept),
        lower[..., count:, count:],
    )
    weights = np.broadcast_to(np.eye(height), (*lower.shape[:2], height, height))
    return (
        Spans(rows[..., :height, :size], weights, loadings, spans.kinds, values[..., :height]),
        np.column_stack([deviance, np.einsum("psi,psi->p", residuals, residuals)]),
    )


def _started(span: Spans, model: Roots, flat: list[int], steps: int) -> Array:
    """The deviance of the one compressed span, which is a regression on the start's sources.

    The prior gives each of those a row of its own, unless it is flat.
    """
    count, size = span.observed, span.transition.shape[3]
    design, sources = span.transition[:, 0, :count], model.spread.shape[2]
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
    return np.column_stack([_log_determinant(lower[:, :unknowns, :unknowns]), distance])


def _triangular(loadings: Array, count: int) -> Array:
    """A lower triangular root, with NaN for any of its first pivots that may be mere rounding."""
    if (lacking := count - loadings.shape[-1]) > 0:
        loadings = _beside(loadings, np.zeros((loadings.shape[-2], lacking)))
    lower, first = square(loadings), np.arange(count)
    pivots, sizes = lower[..., first, first], abs(lower[..., :count, :]).sum(axis=-1)
    lower[..., first, first] = np.where(abs(pivots) > _LEAST_PIVOT * sizes, pivots, np.nan)
    return lower


def _log_determinant(lower: Array) -> Array:
    """log det L Lᵀ."""
    logarithm: Array = 2 * np.log(abs(lower.diagonal(axis1=-2, axis2=-1))).sum(axis=-1)
    return logarithm


def _applied(matrices: Array, kinds: Array, inputs: Array) -> Array:
    """Each span's inputs times the matrix of its kind. One product serves the commonest kind."""
    commonest = np.bincount(kinds).argmax()
    values: Array = inputs @ matrices[:, commonest].swapaxes(1, 2)
    others = np.flatnonzero(kinds != commonest)
    values[:, others] = (matrices[:, kinds[others]] @ inputs[:, others, :, None])[..., 0]
    return values


def _numbered(keys: Array) -> tuple[Array, Array]:
    """The distinct keys, and the place of each key among them."""
    ordered = np.sort(keys)  # `np.unique` takes several times as long.
    distinct = np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])
    return distinct, distinct.searchsorted(keys)


def _beside(left: Array, right: Array) -> Array:
    """Two stacks of matrices side by side. The right one may be shared along the first axes."""
    result = np.empty((*left.shape[:-1], left.shape[-1] + right.shape[-1]))
    result[..., : left.shape[-1]], result[..., left.shape[-1] :] = left, right
    return result
