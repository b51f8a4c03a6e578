"""Spans of time, which are joined in pairs.

A span says how its observations and its last state depend on the state before it. Two spans in a
row are again one, and its observations can be compressed to as many as there are states. So after
log₂ n rounds a single span is left. Spans with the same missing values are of one *kind*, and share
their matrices. The data meet only in matrix products, and nothing needs to converge.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gaussym.algebra.evaluation.decimals import Array
from gaussym.bayes.kalman.scan.stacks import applied, product, solved, taken, triangular, zeros

_CACHED_FLOATS, _MOST_FLOATS = 2**20, 2**26
_GATHERED, _FEW_KINDS = 16, 8
_LEAST_PIVOT = 1e-9


class Spans(NamedTuple):
    """(r, x′) = G e + A x + B u, from standard normal sources e, the state x and the inputs u.

    The rows r are observed to be 0, and x′ is the last state. Without r and x, that is just a
    distribution of x′. Without x′, it is what some observations say about x.
    """

    matrices: Array
    """The stack of [G | A | B], for each point and kind."""
    kinds: Array
    """The kind of each span, which is the same at all points."""
    inputs: Array
    """Each u, in the shape (entries, points, spans). One point may stand for all."""
    observed: int
    """The length of r."""
    sources: int
    """The length of e."""

    @property
    def states(self) -> int:
        """The length of x."""
        return int(self.matrices.shape[1] - self.sources - len(self.inputs))

    @property
    def slopes(self) -> Array:
        """A."""
        return self.matrices[:, self.sources : self.sources + self.states]

    @property
    def is_long(self) -> bool:
        """Whether it pays to compress. That has a fixed cost, so few kinds first gather rows."""
        is_due = self.observed >= _GATHERED or self.matrices.shape[3] > _FEW_KINDS
        return is_due and self.observed > self.states

    def at(self, which: slice | Array) -> Spans:
        """Some of the spans."""
        inputs = self.inputs[..., which]
        return Spans(self.matrices, self.kinds[which], inputs, self.observed, self.sources)


class Compressed(NamedTuple):
    """Spans with G = [[I, 0], [0, C]] and B = I, and the density that compressing left out."""

    spans: Spans
    deviations: Array
    """For each former row r, point and kind, its standard deviation given x and those before."""
    residuals: Array
    """Independent standard normal values that do not depend on x, shaped as the inputs are."""


def single_steps(transition: Array, noise: Array, series: Array) -> Spans:
    """Each step (yₜ, xₜ) = A xₜ₋₁ + b + G e as a span, from A and [b | G] at each point.

    The row of a missing value is a source of its own, which adds nothing to the density.
    """
    seen, (points, height, _) = ~np.isnan(series), noise.shape
    gapped = np.asarray(~seen.all(axis=0))
    kinds = np.zeros(len(series), int)
    for column in seen.T[gapped]:
        kinds = _numbered(2 * kinds + column)[1]
    kept = np.ones((height, kinds.max() + 1), bool)
    for j in np.flatnonzero(gapped):
        kept[j][kinds] = seen[:, j]
    unit = np.eye(height, len(gapped))[None].repeat(points, axis=0)
    parts, inputs = [noise[..., 1:], transition, -unit], np.where(seen, series, 0).T
    if noise[..., 0].any():
        parts, inputs = [*parts, noise[..., :1]], np.vstack([inputs, np.ones(len(series))])
    rows, own = (x.transpose(1, 2, 0)[..., None] for x in (np.dstack(parts), unit[..., gapped]))
    matrices = np.hstack([own * ~kept[:, None, None], rows * kept[:, None, None]])
    return Spans(matrices, kinds, inputs[:, None], len(gapped), own.shape[1] + noise.shape[2] - 1)


def halves(spans: Spans) -> tuple[Spans, Spans]:
    """The first and the second of each pair. A span in which nothing happens fills the last."""
    if len(spans.kinds) % 2:
        old, kinds, inputs, observed, sources = spans
        height, width, points, number = old.shape
        matrices = zeros(height, width, points, number + 1)
        matrices[..., :-1] = old
        # Each row r is a source of its own, and x′ is x.
        matrices[..., -1] = np.eye(height, width, sources - observed)[..., None]
        inputs = np.concatenate([inputs, np.zeros((*inputs.shape[:2], 1))], axis=2)
        spans = Spans(matrices, np.concatenate([kinds, [number]]), inputs, observed, sources)
    return spans.at(slice(0, None, 2)), spans.at(slice(1, None, 2))


def joined(first: Spans, second: Spans) -> Spans:
    """Each of the first spans followed by its second, as one."""
    early, late, kinds = first.matrices, second.matrices, first.kinds
    if early.shape[3] * (number := late.shape[3]) > 1:
        pairs, kinds = _numbered(first.kinds * number + second.kinds)
        early, late = taken(early, pairs // number), taken(late, pairs % number)
    count, width, sources = first.observed, early.shape[1], second.sources
    inputs = sources + second.states
    # The rows are r₁, r₂ and x′, and the columns are e₂, e₁, x, u₁ and u₂.
    both = zeros(count + len(late), sources + width + len(second.inputs), *late.shape[2:])
    both[:count, sources : sources + width] = early[:count]
    both[count:, sources : sources + width] = product(late[:, sources:inputs], early[count:])
    both[count:, :sources] = late[:, :sources]
    both[count:, sources + width :] = late[:, inputs:]
    shape = max(first.inputs.shape[1:], second.inputs.shape[1:])
    values = np.empty((len(first.inputs) + len(second.inputs), *shape))
    values[: len(first.inputs)], values[len(first.inputs) :] = first.inputs, second.inputs
    return Spans(both, kinds, values, count + second.observed, sources + first.sources)


def compressed(spans: Spans) -> Compressed:
    """The same spans with one row r for each entry of x, and a triangular C."""
    count, states, size = spans.observed, spans.states, len(spans.matrices) - spans.observed
    # With G = [[L, 0], [K, C]], the rows L⁻¹ r have independent unit noise, and given that they
    # are 0, x′ loses K L⁻¹ r and keeps the loadings C.
    lower = triangular(spans.matrices[:, : spans.sources], count + size)[0]
    known, deviations = spans.matrices[:, spans.sources :], pivots(lower[:count])
    np.einsum("iipk->ipk", lower[:count, :count])[...] = deviations
    white = solved(lower[:count, :count], known[:count])
    state = known[count:] - product(lower[count:, :count], white)
    height = states + size
    matrices = zeros(height, 2 * height + states, *lower.shape[2:])
    np.einsum("iipk->ipk", matrices[:states, :states])[...] = 1
    np.einsum("iipk->ipk", matrices[:, height + states :])[...] = 1
    matrices[states:, states:height] = lower[count:, count:]
    weights = [state, white]
    if states:
        # A rotation leaves x in the first rows only. The others are residuals, whatever x is.
        kept, rest = (x.swapaxes(0, 1) for x in triangular(white.swapaxes(0, 1), states))
        matrices[:states, height : height + states] = kept[:, :states]
        matrices[states:, height : height + states] = state[:, :states]
        weights = [kept[:, states:], state[:, states:], rest]
    values = applied(np.concatenate(weights), spans.kinds, spans.inputs)
    result = Spans(matrices, spans.kinds, values[:height], states, height)
    return Compressed(result, deviations, values[height:])


def pivots(lower: Array) -> Array:
    """The diagonals of lower triangular matrices, with NaN for what may be mere rounding."""
    diagonal = np.einsum("iipk->ipk", lower[:, : len(lower)])
    return np.where(diagonal > _LEAST_PIVOT * abs(lower).sum(axis=1), diagonal, np.nan)


def points_at_once(size: int, series: Array, keeping: bool) -> int:
    """How many points with so many states to take together, or 0 if one takes too much memory.

    `keeping` says whether each step's moments are wanted.
    """
    (count, width), missing = series.shape, np.isnan(series)
    kinds, cells = 0, (size + width) ** 2
    if missing.any():
        # Spans of 16 steps stand for all lengths.
        patterns = np.packbits(np.append(missing, np.zeros(-count % 16 * width, bool)))
        kinds = min(count, width * len(set(patterns.view(f"V{2 * width}").tolist())))
    floats = count * (cells if keeping else size + width) + 32 * kinds * cells
    floats += 64 * (size + 16) ** 2
    return max(1, _CACHED_FLOATS // floats) if count and floats < _MOST_FLOATS else 0


def _numbered(keys: Array) -> tuple[Array, Array]:
    """The distinct keys, and the place of each key among them. `np.unique` is much slower."""
    if keys.max() < 8 * len(keys) + 1000:
        is_there = np.bincount(keys).astype(bool)
        return is_there.nonzero()[0], is_there.cumsum().take(keys) - 1
    ordered = np.sort(keys)
    distinct = np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])
    return distinct, distinct.searchsorted(keys)
