"""All that the likelihood needs of data: the moments of each pattern of missing values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gaussym.errors import ConvergenceError, ModelError, SingularMatrixError, listing
from gaussym.resources.budget import reserve

Floats: TypeAlias = NDArray[np.floating[Any]]
Places: TypeAlias = NDArray[np.intp]

_LEAST_EIGENVALUE = 1e-12
_MOST_EM_STEPS = 10_000


class Normal(NamedTuple):
    mean: Floats
    covariance: Floats


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows in which the same variables are `seen` form a pattern, along each first axis.

    The moments are those of (x − center)/unit, with the divisor n and zeros for what is not seen.
    """

    names: tuple[str, ...]
    center: Floats
    unit: Floats
    seen: NDArray[np.bool_]
    counts: Floats
    means: Floats
    covariances: Floats

    @classmethod
    def of_moments(cls, names: Sequence[str], mean: Floats, covariance: Floats, n: float) -> Sample:
        """Complete data, whose covariance has the divisor n."""
        unit = _deviations(names, covariance.diagonal())
        correlation = covariance / np.outer(unit, unit)
        _require_regular(names, correlation, n)
        seen = np.ones((1, len(names)), bool)
        counts, means = np.array([float(n)]), np.zeros(seen.shape)
        return cls(tuple(names), mean, unit, seen, counts, means, correlation[None])

    @classmethod
    def of_rows(cls, names: Sequence[str], rows: Floats) -> Sample:
        """Data with NaN for what is missing. Each row has a value, and so has each column."""
        present = ~np.isnan(rows)
        # Subtracting one of its values first leaves a constant column exactly 0.
        first = rows[present.argmax(axis=0), range(len(names))]
        centered = np.where(present, rows - first, 0)
        shift = centered.sum(axis=0) / present.sum(axis=0)
        centered -= shift * present
        if present.all():
            covariance = centered.T @ centered / len(rows)
            return cls.of_moments(names, first + shift, covariance, len(rows))
        unit = _deviations(names, (centered**2).sum(axis=0) / present.sum(axis=0))
        seen, pattern, counts = np.unique(present, axis=0, return_inverse=True, return_counts=True)
        reserve(64 * len(seen) * len(names) ** 2)
        parts = np.split((centered / unit)[np.argsort(pattern.ravel())], counts.cumsum()[:-1])
        means = np.array([part.mean(axis=0) for part in parts])
        spreads = [(x - m).T @ (x - m) / len(x) for x, m in zip(parts, means, strict=True)]
        return cls(tuple(names), first + shift, unit, seen, 1.0 * counts, means, np.array(spreads))

    @cached_property
    def n(self) -> float:
        return float(self.counts.sum())

    @cached_property
    def missing(self) -> int:
        """How many values are missing."""
        return int(self.counts @ (~self.seen).sum(axis=1))

    @cached_property
    def pairs(self) -> NDArray[np.bool_]:
        """For each pattern, the pairs of variables that are both seen."""
        return self.seen[:, :, None] & self.seen[:, None, :]

    def marginal(self, kept: Sequence[int]) -> Sample:
        """The sample of some of the variables."""
        names = tuple(self.names[i] for i in kept)
        center, unit, seen = self.center[kept], self.unit[kept], self.seen[:, kept]
        means, covariances = self.means[:, kept], self.covariances[:, kept][:, :, kept]
        return Sample(names, center, unit, seen, self.counts, means, covariances)

    def precisions(self, covariance: Floats) -> tuple[Floats, float]:
        """Each pattern's K = V[seen, seen]⁻¹ among zeros, and Σ n log det V[seen, seen].

        NumPy raises `LinAlgError` unless they are positive definite.
        """
        if not self.missing:
            roots = np.linalg.cholesky(covariance).diagonal()
            return np.linalg.inv(covariance)[None], 2 * self.n * np.log(roots).sum()
        padded = np.where(self.pairs, covariance, np.eye(len(covariance)))
        roots = np.linalg.cholesky(padded).diagonal(axis1=1, axis2=2)
        return np.linalg.inv(padded) * self.pairs, 2 * self.counts @ np.log(roots).sum(axis=1)

    def squares(self, residuals: Floats) -> Floats:
        """Each pattern's second moments about a mean from which its own differs by `residuals`."""
        return self.covariances + residuals[:, :, None] * residuals[:, None, :]

    def log_likelihood(self, normal: Normal) -> float:
        """That of the data in their own units, under a distribution in the sample's."""
        precisions, log_determinant = self.precisions(normal.covariance)
        squares = self.squares(self.means - normal.mean)
        distance = self.counts @ (precisions * squares).sum(axis=(1, 2))
        constant = self.counts @ self.seen @ np.log(2 * np.pi * self.unit**2)
        return float(-(log_determinant + distance + constant) / 2)

    @cached_property
    def saturated(self) -> Normal:
        """The likeliest of all means and covariances; with missing values, by the EM algorithm."""
        if not self.missing:
            return Normal(self.means[0], self.covariances[0])
        mean, covariance = np.zeros(len(self.names)), np.eye(len(self.names))
        weights = self.counts / self.n
        for _ in range(_MOST_EM_STEPS):
            precisions, _ = self.precisions(covariance)
            residuals = self.means - mean
            excess = precisions @ self.squares(residuals) @ precisions - precisions
            shift = covariance @ np.einsum("p,pij,pj->i", weights, precisions, residuals)
            change = covariance @ np.tensordot(weights, excess, 1) @ covariance
            mean = mean + shift
            covariance = covariance + (change + change.T) / 2 - np.outer(shift, shift)
            _require_regular(self.names, covariance, self.n)
            if max(abs(shift).max(), abs(change).max()) < 1e-8:
                return Normal(mean, covariance)
        scarce = self.names[int((self.counts @ self.seen).argmin())]
        raise ConvergenceError(
            f"so many values are missing, most of all of {scarce}, that the sample's means and "
            f"covariances did not converge; leave {scarce} out of the model"
        )


def _deviations(names: Sequence[str], variances: Floats) -> Floats:
    for name, variance in zip(names, variances.tolist(), strict=True):
        if not 0 <= variance < np.inf:
            raise ModelError(f"the sample variance of {name} is {variance:g}; check its values")
        if variance == 0:
            raise SingularMatrixError(
                f"the sample covariance is singular, since {name} does not vary; leave it out of "
                "the model"
            )
    return np.sqrt(variances)


def _require_regular(names: Sequence[str], correlation: Floats, n: float) -> None:
    least = np.linalg.eigvalsh(correlation)[0]
    if least > _LEAST_EIGENVALUE:
        return
    weights = abs(np.linalg.eigh(correlation)[1][:, 0])
    involved = listing(x for x, w in zip(names, weights, strict=True) if w > 1e-3 * weights.max())
    if least < -1e-8:
        raise ModelError(
            f"the sample covariance gives a combination of {involved} a negative variance, which "
            "no data do; check its entries"
        )
    if n <= len(names):
        raise SingularMatrixError(
            f"the sample covariance is singular, since {len(names)} variables need more than "
            f"{n:g} rows; give more rows, or fit fewer variables"
        )
    raise SingularMatrixError(
        f"the sample covariance is singular, since {involved} are linearly dependent in the rows "
        "that have them all; leave one of them out of the model"
    )
