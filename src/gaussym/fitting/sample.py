"""All that the likelihood needs of data: the moments of each pattern of missing values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gaussym.errors import ModelError, SingularMatrixError, listing
from gaussym.resources.budget import reserve

Floats: TypeAlias = NDArray[np.floating[Any]]
Places: TypeAlias = NDArray[np.intp]

_LEAST_EIGENVALUE = 1e-12
_LEAST_EM_EIGENVALUE = 3e-8  # below it, the rounding in a step is as large as the eigenvalue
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
        _require_regular(names, correlation, n, _LEAST_EIGENVALUE)
        seen = np.ones((1, len(names)), bool)
        counts, means = np.array([float(n)]), np.zeros(seen.shape)
        return cls(tuple(names), mean, unit, seen, counts, means, correlation[None])

    @classmethod
    def of_rows(cls, names: Sequence[str], rows: Floats) -> Sample:
        """Data with NaN for what is missing. Each row has a value, and so has each column."""
        _require_rows(names, len(rows))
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

    @cached_property
    def covered(self) -> NDArray[np.bool_]:
        """The lower triangle of pairs that some row has. The others have no sample covariance."""
        return np.tril(self.pairs.any(axis=0))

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

    @property
    def saturated(self) -> Normal:
        """The likeliest of all means and covariances, or a guess to start from if none is."""
        return self._search[0]

    @property
    def has_saturated(self) -> bool:
        """False if so much is missing that free moments have no maximum, though a model may."""
        return self._search[1]

    @cached_property
    def _search(self) -> tuple[Normal, bool]:
        """Where the EM algorithm ends, and whether that is a maximum."""
        if not self.missing:
            return Normal(self.means[0], self.covariances[0]), True
        mean, covariance = np.zeros(len(self.names)), np.eye(len(self.names))
        weights, least = self.counts / self.n, 1.0
        for _ in range(_MOST_EM_STEPS):
            precisions, _ = self.precisions(covariance)
            residuals = self.means - mean
            excess = precisions @ self.squares(residuals) @ precisions - precisions
            shift = covariance @ np.einsum("p,pij,pj->i", weights, precisions, residuals)
            change = covariance @ np.tensordot(weights, excess, 1) @ covariance
            mean = mean + shift
            covariance = covariance + (change + change.T) / 2 - np.outer(shift, shift)
            before, least = least, np.linalg.eigvalsh(covariance)[0]
            if least <= _LEAST_EM_EIGENVALUE:
                # A small weight may be rounding, or may belong to the relation.
                for share in (1e-3, 1e-6):
                    self._require_independent(_involved(covariance, share))
                break
            # On the way to a singular matrix the steps are small too, but an eigenvalue shrinks.
            if max(abs(shift).max(), abs(change).max()) < 1e-8 and least > 0.9999 * before:
                return Normal(mean, covariance), True
        return Normal(mean, (covariance + np.eye(len(mean))) / 2), False

    def _require_independent(self, places: Sequence[int]) -> None:
        """Refuse a linear relation that holds in more rows than any such variables would fit."""
        part = self.marginal(places)
        counts = part.counts * part.seen.all(axis=1)
        if (n := counts.sum()) > len(places):
            squares = part.squares(part.means - counts @ part.means / n)
            covariance = np.tensordot(counts / n, squares, 1)
            _require_regular(part.names, covariance, n, 2 * _LEAST_EM_EIGENVALUE)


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


def _involved(correlation: Floats, share: float = 1e-3) -> list[int]:
    """The places of the variables in the combination with the least variance."""
    weights = abs(np.linalg.eigh(correlation)[1][:, 0])
    return np.flatnonzero(weights > share * weights.max()).tolist()


def _require_rows(names: Sequence[str], n: float) -> None:
    if n <= len(names):
        raise SingularMatrixError(
            f"the sample covariance is singular, since it needs more rows than variables, and has "
            f"{n:g} for {len(names)}; give more rows, or fit fewer variables"
        )


def _require_regular(names: Sequence[str], correlation: Floats, n: float, limit: float) -> None:
    least = np.linalg.eigvalsh(correlation)[0]
    if least > limit:
        return
    involved = listing(names[i] for i in _involved(correlation))
    if least < -1e-8:
        raise ModelError(
            f"the sample covariance gives a combination of {involved} a negative variance, which "
            "no data do; check its entries"
        )
    _require_rows(names, n)
    raise SingularMatrixError(
        f"the sample covariance is singular, since {involved} are linearly dependent in the rows "
        "that have them all; leave one of them out of the model"
    )
