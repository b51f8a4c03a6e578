"""The loss, which is minus the log likelihood but for a constant, and its derivatives.

Each pattern of missing values adds n/2·(log det V + tr(K T)), where V is the covariance of what is
seen, K its inverse, and T the second moments about μ.
"""

from collections.abc import Sequence
from functools import cached_property
from math import isfinite
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gaussym.fitting.cells import INTERCEPTS, Cells, Moments
from gaussym.fitting.sample import Floats, Normal, Sample

_ENTRIES_AT_ONCE = 200_000


class Group(NamedTuple):
    cells: Cells
    units: Floats
    sample: Sample


class Likelihood:
    """That of independent groups. The `linear` parameters stand in c alone, and linearly."""

    def __init__(self, groups: Sequence[Group], positive: NDArray[np.bool_]) -> None:
        self.groups, self.positive = groups, positive
        self.n = sum(group.sample.n for group in groups)
        self.has_means = any((group.cells.part == INTERCEPTS).any() for group in groups)
        is_linear = ~positive
        for cells, _, _ in groups:
            others = cells.part != INTERCEPTS
            others[cells.formulas.curved] = True
            is_linear &= ~cells.formulas.uses[others].any(axis=0)
        self.linear = np.flatnonzero(is_linear)
        self.axes = np.eye(len(positive))

    def moments(self, values: Floats) -> list[Moments]:
        return [Moments(cells, values, units, sample) for cells, units, sample in self.groups]

    def at(self, values: Floats) -> "Point | None":
        """None where the model is no distribution of the data."""
        if min(values[self.positive], default=1) <= 0:
            return None
        try:
            point = Point(self, values)
        except np.linalg.LinAlgError:
            return None
        return point if isfinite(point.loss) else None


class Point:
    """The loss at some values, of which the linear ones are moved to their best by least squares.

    Far from 0, a slope and an intercept move the mean almost alike, and the information is nearly
    singular. So derivatives are along the columns of `directions`, in which the linear parameters
    follow each of the others and keep the mean as near as they can.
    """

    def __init__(self, likelihood: Likelihood, values: Floats) -> None:
        self.likelihood, self.values = likelihood, values
        pairs = zip(likelihood.moments(values), likelihood.groups, strict=True)
        self.terms = [Term(moments, group.sample) for moments, group in pairs]
        if len(likelihood.linear):
            step = np.zeros(len(values))
            step[likelihood.linear] = self._regressed([term.pull for term in self.terms])
            self.values = values + step
            for term in self.terms:
                term.move_intercepts(step)
        self.loss = sum(term.loss for term in self.terms)

    @cached_property
    def directions(self) -> Floats:
        axes, linear = self.likelihood.axes, self.likelihood.linear
        if not len(linear):
            return axes
        directions = axes.copy()
        slopes = [term.total_precision @ term.mean_slopes for term in self.terms]
        directions[linear] = -self._regressed(slopes)
        directions[:, linear] = axes[:, linear]
        return directions

    @cached_property
    def gradient(self) -> Floats:
        return self._gradient([term.moments for term in self.terms])

    @cached_property
    def information(self) -> Floats:
        """The expected second derivatives: Σ n·(tr(K ∂V K ∂V)/2 + ∂μᵀ K ∂μ)."""
        traces = sum(term.traces() for term in self.terms)
        return traces + self._mean_information

    def hessian(self, widths: Floats) -> Floats:
        """The second derivatives themselves, which are the observed information.

        What comes from the curvature of V and μ is found by differences, of these `widths`.
        """
        bends = [
            self._gradient(self.likelihood.moments(self.values + step))
            - self._gradient(self.likelihood.moments(self.values - step))
            for step in (self.directions * widths).T
        ]
        total = np.array(bends).T / (2 * widths) + self._mean_information
        for term in self.terms:
            total += term.traces(observed=True)
            total += 2 * term.mixed() @ (term.mean_slopes @ self.directions)
        return (total + total.T) / 2

    @cached_property
    def _mean_information(self) -> Floats:
        total = np.zeros((len(self.values),) * 2)
        for term in self.terms if self.likelihood.has_means else ():
            slopes = term.mean_slopes @ self.directions
            total += slopes.T @ term.total_precision @ slopes
        return total

    def _gradient(self, moments: Sequence[Moments]) -> Floats:
        """The chain rule, with the slopes of these moments."""
        total = np.zeros(len(self.values))
        for term, own in zip(self.terms, moments, strict=True):
            total += own.trace_slopes(term.excess)
            if self.likelihood.has_means:
                total -= term.pull @ (own.mean_slopes() @ self.directions)
        return total

    def _regressed(self, weighted: Sequence[Floats]) -> Floats:
        """(Σ Xᵀ K X)⁻¹ Σ Xᵀ K y from each group's K y, where X is ∂μ in the linear parameters."""
        designs = [term.mean_slopes[:, self.likelihood.linear] for term in self.terms]
        gram = sum(x.T @ t.total_precision @ x for x, t in zip(designs, self.terms, strict=True))
        right = sum(x.T @ y for x, y in zip(designs, weighted, strict=True))
        return solved(np.asarray(gram), np.asarray(right))


class Term:
    """One group's part of the loss."""

    def __init__(self, moments: Moments, sample: Sample) -> None:
        self.moments, self.sample = moments, sample
        self._precisions, self._log_determinant = sample.precisions(moments.covariance)
        self._weighted = sample.counts[:, None, None] * self._precisions
        self._residuals = sample.means - moments.mean
        self._squares = sample.squares(self._residuals)
        self.total_precision = self._weighted.sum(axis=0)  # Σ n K

    def move_intercepts(self, step: Floats) -> None:
        self._residuals = self._residuals - self.mean_slopes @ step
        self._squares = self.sample.squares(self._residuals)
        self.moments.move_intercepts(step)
        del self.mean_slopes, self.pull

    @property
    def normal(self) -> Normal:
        return Normal(self.sample.means[0] - self._residuals[0], self.moments.covariance)

    @property
    def loss(self) -> float:
        return float(self._log_determinant + np.vdot(self._weighted, self._squares)) / 2

    @cached_property
    def mean_slopes(self) -> Floats:
        return self.moments.mean_slopes()

    @cached_property
    def pull(self) -> Floats:
        """Σ n K (x̄ − μ), which is minus the derivative in μ."""
        return np.einsum("pij,pj->i", self._weighted, self._residuals)

    @cached_property
    def excess(self) -> Floats:
        """Σ n (K − K T K)/2, which is the derivative in V."""
        return (self.total_precision - self._sandwiches.sum(axis=0)) / 2

    def traces(self, observed: bool = False) -> Floats:
        """Σ n tr(K ∂V C ∂V) for each two parameters: C is K T K − K/2, or its expectation K/2."""
        u, v, weights = self.moments.u, self.moments.v, self.moments.weights
        if self.sample.missing:  # the intercepts add nothing, and would cost time in each pattern
            moves = weights.any(axis=1)
            u, v, weights = u[:, moves], v[:, moves], weights[moves]
        cells = np.zeros((len(weights), len(weights)))
        batch = 1 + _ENTRIES_AT_ONCE // (1 + cells.size)
        for start in range(0, len(self._precisions), batch):
            some = slice(start, start + batch)
            k, c = self._precisions[some], self._weighted[some]
            if observed:
                c = 2 * self._sandwiches[some] - c
            uk, cv = u.T @ k, c @ v
            cells += _summed_products(uk @ u, v.T @ cv)
            crossed = _summed_products(uk @ v, cv.swapaxes(1, 2) @ u)
            cells += crossed
            if observed:
                cells += _summed_products(v.T @ k @ v, u.T @ c @ u) + crossed.T
        # With C = K/2 the second two products equal the first two.
        return weights.T @ cells @ weights / (2 if observed else 1)

    def mixed(self) -> Floats:
        """Σ n (x̄ − μ)ᵀ K ∂V K, with a row for each parameter: the derivative in it and in μ."""
        u, v = self.moments.u, self.moments.v
        pulls = np.einsum("pij,pj->pi", self._weighted, self._residuals)
        cells = np.zeros(u.shape)
        for pull, precision in zip(pulls, self._precisions, strict=True):
            cells += precision @ (v * (pull @ u) + u * (pull @ v))
        return (cells @ self.moments.weights).T

    @cached_property
    def _sandwiches(self) -> Floats:
        """n K T K."""
        return self._weighted @ self._squares @ self._precisions


def _summed_products(a: Floats, b: Floats) -> Floats:
    """Σ a ∘ b over the patterns."""
    return np.einsum("pij,pij->ij", a, b)


def solved(gram: Floats, right: Floats, ridge: float = 1e-14) -> Floats:
    """gram⁻¹ right, whatever the units. The ridge keeps a singular matrix from failing."""
    sizes = np.sqrt(gram.diagonal())
    sizes[sizes == 0] = 1
    scaled = gram / sizes / sizes[:, None]
    scaled.flat[:: len(gram) + 1] += ridge
    return (np.linalg.solve(scaled, (right.T / sizes).T).T / sizes).T
