"""The loss, which is minus the log likelihood but for a constant, and its derivatives.

Each pattern of missing values adds n/2·(log det V + tr(K T)), where V is the covariance of what is
seen, K its inverse, and T the second moments about μ. Sums are over the patterns.
"""

from collections.abc import Sequence
from functools import cached_property
from math import isfinite
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gaussym.fitting.cells import INTERCEPTS, Cells, Moments
from gaussym.fitting.patterns import Floats, Normal, Precisions
from gaussym.fitting.sample import Sample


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
        self.terms = [Term(group, values) for group in likelihood.groups]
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
        total = np.zeros(len(self.values))
        for term in self.terms:
            total += term.moments.trace_slopes(term.excess)
            if self.likelihood.has_means:
                total -= term.pull @ (term.mean_slopes @ self.directions)
        return total

    @cached_property
    def information(self) -> Floats:
        """The expected second derivatives: Σ n·(tr(K ∂V K ∂V)/2 + ∂μᵀ K ∂μ)."""
        traces = sum(term.expected_traces for term in self.terms)
        return traces + self._mean_information

    @cached_property
    def hessian(self) -> Floats:
        """The second derivatives themselves, which are the observed information."""
        total = self._mean_information.copy()
        for term in self.terms:
            total += term.moments.curvature(term.excess, term.pull, self.directions)
            total += term.observed_traces()
            total += 2 * term.mixed() @ (term.mean_slopes @ self.directions)
        return (total + total.T) / 2

    @cached_property
    def _mean_information(self) -> Floats:
        total = np.zeros((len(self.values),) * 2)
        for term in self.terms if self.likelihood.has_means else ():
            slopes = term.mean_slopes @ self.directions
            total += slopes.T @ term.total_precision @ slopes
        return total

    def _regressed(self, weighted: Sequence[Floats]) -> Floats:
        """(Σ Xᵀ K X)⁻¹ Σ Xᵀ K y from each group's K y, where X is ∂μ in the linear parameters."""
        designs = [term.mean_slopes[:, self.likelihood.linear] for term in self.terms]
        gram = sum(x.T @ t.total_precision @ x for x, t in zip(designs, self.terms, strict=True))
        right = sum(x.T @ y for x, y in zip(designs, weighted, strict=True))
        return solved(np.asarray(gram), np.asarray(right))


class Term:
    """One group's part of the loss."""

    def __init__(self, group: Group, values: Floats) -> None:
        self.sample = group.sample
        self.moments = Moments(group.cells, values, group.units, group.sample)
        self._precisions = Precisions(self.sample.patterns, self.moments.covariance)
        self._log_determinant = self._precisions.log_determinant()
        self.total_precision = self._precisions.total()  # Σ n K
        self._place(self.moments.mean)

    def move_intercepts(self, step: Floats) -> None:
        self._place(self.normal.mean + self.mean_slopes @ step)
        self.moments.move_intercepts(step)
        del self.mean_slopes

    def _place(self, mean: Floats) -> None:
        self.normal = Normal(mean, self.moments.covariance)
        residuals, self._pulls = self._precisions.residuals(mean)
        self.loss = (self._log_determinant + float(np.vdot(self._pulls, residuals))) / 2

    @cached_property
    def mean_slopes(self) -> Floats:
        return self.moments.mean_slopes()

    @property
    def pull(self) -> Floats:
        """Σ n K (x̄ − μ), which is minus the derivative in μ."""
        return self.sample.patterns.ones @ self._pulls

    @cached_property
    def excess(self) -> Floats:
        """Σ n (K − K T K)/2, which is the derivative in V."""
        return (self.total_precision - self._pulls.T @ self._pulls) / 2

    @cached_property
    def expected_traces(self) -> Floats:
        """Σ n tr(K ∂V K ∂V)/2 for each two parameters."""
        return self.moments.trace_products(self._each, None, self.sample.patterns.counts / 2)

    def observed_traces(self) -> Floats:
        """Σ n tr(K ∂V (K T K − K/2) ∂V), of which those are the expectation."""
        sandwiches = np.array([x.T @ x for x in self.sample.patterns.split(self._pulls)])
        products = self.moments.trace_products(self._each, sandwiches, np.ones(len(sandwiches)))
        return products - self.expected_traces

    def mixed(self) -> Floats:
        """Σ n (x̄ − μ)ᵀ K ∂V K, with a row for each parameter: the derivative in it and in μ."""
        patterns, basis = self.sample.patterns, self.moments.basis
        pulls = [x.sum(axis=0) for x in patterns.split(patterns.ones[:, None] * self._pulls)]
        # For each two columns a and b of the basis, Σ (pull·a) K b.
        sums = basis.T @ np.tensordot(np.array(pulls) @ basis, self._each, (0, 0))
        u, v = self.moments.u, self.moments.v
        return self.moments.weights.T @ (sums[u, v] + sums[v, u])

    @cached_property
    def _each(self) -> Floats:
        return self._precisions.each()


def solved(gram: Floats, right: Floats, ridge: float = 1e-14) -> Floats:
    """gram⁻¹ right, whatever the units. The ridge keeps a singular matrix from failing."""
    sizes = np.sqrt(gram.diagonal())
    sizes[sizes == 0] = 1
    scaled = gram / sizes / sizes[:, None]
    scaled.flat[:: len(gram) + 1] += ridge
    return (np.linalg.solve(scaled, (right.T / sizes).T).T / sizes).T
