"""Rows grouped by their missing values, and the precision of what each of them has."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Places: TypeAlias = NDArray[np.intp]


class Normal(NamedTuple):
    mean: Floats
    covariance: Floats


class Gap(NamedTuple):
    """The `patterns` that lack equally many variables, which are at their `places`.

    Each of their `rows` has its pattern's position among them in `owners`.
    """

    patterns: Places
    places: Places
    rows: Places
    owners: Places


@dataclass(frozen=True, eq=False)
class Patterns:
    """The rows in which the same variables are `seen` form a pattern, and `counts` has its size.

    A likelihood needs only the sums of squares and products of each pattern's [1, X]. So `ones` and
    `rows` may be fewer rows that have the same sums. They hold 0 for what is not seen, and come in
    the order of their `owners`, the patterns.
    """

    seen: NDArray[np.bool_]
    counts: Floats
    ones: Floats
    rows: Floats
    owners: Places

    @classmethod
    def of_covariance(cls, covariance: Floats, n: float) -> Patterns:
        """Complete rows whose mean is 0."""
        size = len(covariance)
        ones, rows = np.zeros(size + 1), np.zeros((size + 1, size))
        ones[0], rows[1:] = n**0.5, np.linalg.cholesky(n * covariance).T
        return cls(np.ones((1, size), bool), np.array([n]), ones, rows, np.zeros(size + 1, int))

    @classmethod
    def of_rows(cls, rows: Floats, present: NDArray[np.bool_]) -> Patterns:
        _, firsts, owners, counts = np.unique(
            np.packbits(present, axis=1), True, True, True, axis=0
        )
        table = np.column_stack([np.ones(len(rows)), rows])[np.argsort(owners.ravel())]
        parts: list[Any] = [
            np.linalg.qr(x, mode="r") if len(x) > len(x.T) else x
            for x in np.split(table, counts.cumsum()[:-1])
        ]
        table = np.concatenate(parts)
        owners = np.arange(len(parts)).repeat(list(map(len, parts)))
        return cls(present[firsts], 1.0 * counts, table[:, 0], table[:, 1:], owners)

    @cached_property
    def n(self) -> float:
        return float(self.counts.sum())

    @cached_property
    def gaps(self) -> list[Gap]:
        lacking, gaps = (~self.seen).sum(axis=1), []
        for count in sorted(set(lacking.tolist()) - {0}):
            patterns = np.flatnonzero(lacking == count)
            places = np.nonzero(~self.seen[patterns])[1].reshape(-1, count)
            rows = np.flatnonzero(lacking[self.owners] == count)
            gaps.append(Gap(patterns, places, rows, patterns.searchsorted(self.owners[rows])))
        return gaps

    @cached_property
    def pairs(self) -> NDArray[np.bool_]:
        """Which two variables some row has both of."""
        return self.seen.T @ self.seen

    def marginal(self, kept: Sequence[int]) -> Patterns:
        return replace(self, seen=self.seen[:, kept], rows=self.rows[:, kept])

    def complete_moments(self) -> Normal:
        """Those of the rows that lack nothing, with the divisor n."""
        chosen = np.asarray(self.seen.all(axis=1))
        n, own = self.counts[chosen].sum(), chosen[self.owners]
        mean = self.ones[own] @ self.rows[own] / n
        centered = self.rows[own] - self.ones[own, None] * mean
        return Normal(mean, centered.T @ centered / n)

    def split(self, by_row: Floats) -> list[Floats]:
        """Each pattern's part of something that has an item for each row."""
        return np.split(by_row, np.flatnonzero(np.diff(self.owners)) + 1)


class Precisions:
    """Each pattern's V[seen, seen]⁻¹ among zeros, which is K − K M K for the `whole` K = V⁻¹.

    M is the covariance of the missing values given the others, K[missing, missing]⁻¹ among zeros.
    So only blocks as small as the gaps are inverted. `uncertainty` is Σ n M. The zeros are made
    exact, lest rounding pass for information on variables that are never seen together.
    """

    def __init__(self, patterns: Patterns, covariance: Floats) -> None:
        self.patterns, self._covariance = patterns, covariance
        self.whole = np.linalg.inv(covariance)
        self.uncertainty = np.zeros(covariance.shape)
        self._blocks = []
        for gap in patterns.gaps:
            cells = gap.places[:, :, None] * len(covariance) + gap.places[:, None, :]
            block = np.linalg.inv(self.whole.take(cells))
            weighted = patterns.counts[gap.patterns, None, None] * block
            sums = np.bincount(cells.ravel(), weighted.ravel(), covariance.size)
            self.uncertainty += sums.reshape(covariance.shape)
            self._blocks.append((gap, block))

    def log_determinant(self) -> float:
        """Σ n log det V[seen, seen]. NumPy raises `LinAlgError` unless V is positive definite."""
        total = self.patterns.n * _log_determinants(self._covariance)
        for gap, block in self._blocks:
            total -= self.patterns.counts[gap.patterns] @ _log_determinants(block)
        return float(total)

    def total(self) -> Floats:
        """The sum over all rows of the data."""
        total = self.patterns.n * self.whole
        if not self._blocks:
            return total
        return (total - self.whole @ self.uncertainty @ self.whole) * self.patterns.pairs

    def each(self) -> Floats:
        """All of them, along the first axis."""
        stack = self.whole[None].repeat(len(self.patterns.counts), axis=0)
        for gap, block in self._blocks:
            rows = self.whole[gap.places]
            stack[gap.patterns] -= rows.swapaxes(1, 2) @ block @ rows
            seen = self.patterns.seen[gap.patterns]
            stack[gap.patterns] *= seen[:, :, None] & seen[:, None, :]
        return stack

    def residuals(self, mean: Floats) -> tuple[Floats, Floats]:
        """The rows less the mean, with the expectation of each missing value given the others.

        Beside them are their pulls: each row's own precision times its residuals.
        """
        residuals = self.patterns.rows - self.patterns.ones[:, None] * mean
        for gap, block in self._blocks:
            places = gap.places[gap.owners]
            pulls = np.take_along_axis(residuals[gap.rows] @ self.whole, places, axis=1)
            residuals[gap.rows[:, None], places] -= (block[gap.owners] @ pulls[:, :, None])[:, :, 0]
        pulls = residuals @ self.whole
        if self._blocks:
            pulls *= self.patterns.seen[self.patterns.owners]
        return residuals, pulls


def _log_determinants(matrices: Floats) -> Any:
    return 2 * np.log(np.linalg.cholesky(matrices).diagonal(0, -2, -1)).sum(axis=-1)
