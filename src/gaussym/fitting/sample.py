"""All that the likelihood needs of data, and the likeliest of all means and covariances."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gaussym.errors import ModelError, SingularMatrixError, listing
from gaussym.fitting.patterns import Floats, Normal, Patterns, Precisions
from gaussym.resources.budget import reserve

_LARGEST_VARIANCE = 1e120  # the information holds its square
_LEAST_EIGENVALUE = 1e-12
_LEAST_EM_EIGENVALUE = 3e-8  # below it, the rounding in a step is as large as the eigenvalue
_SMALL_EIGENVALUE = 1e-5  # the information on covariances holds its square
_MOST_EM_STEPS = 10_000


@dataclass(frozen=True, eq=False)
class Sample:
    """Some variables' data. The `patterns` and all moments are those of (x − center)/unit."""

    names: tuple[str, ...]
    center: Floats
    unit: Floats
    patterns: Patterns

    @classmethod
    def of_moments(cls, names: Sequence[str], mean: Floats, covariance: Floats, n: float) -> Sample:
        """Complete data, whose covariance has the divisor n."""
        unit = _deviations(names, covariance.diagonal())
        correlation = covariance / np.outer(unit, unit)
        _require_regular(names, correlation, n, _LEAST_EIGENVALUE)
        return cls(tuple(names), mean, unit, Patterns.of_covariance(correlation, float(n)))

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
        patterns = Patterns.of_rows(centered / unit, present)
        reserve(64 * len(patterns.counts) * len(names) ** 2)
        return cls(tuple(names), first + shift, unit, patterns)

    @property
    def n(self) -> float:
        return self.patterns.n

    @property
    def is_complete(self) -> bool:
        return not self.patterns.gaps

    @cached_property
    def covered(self) -> NDArray[np.bool_]:
        """The lower triangle of pairs that some row has. The others have no sample covariance."""
        return np.tri(len(self.names), dtype=bool) & self.patterns.pairs

    @cached_property
    def constant(self) -> float:
        """What the log likelihood of the data, in their own units, has beside minus the loss."""
        values = self.patterns.counts @ self.patterns.seen
        return float(-values @ np.log(np.sqrt(2 * np.pi) * self.unit))

    def marginal(self, kept: Sequence[int]) -> Sample:
        """The sample of some of the variables."""
        names = tuple(self.names[i] for i in kept)
        return Sample(names, self.center[kept], self.unit[kept], self.patterns.marginal(kept))

    def log_likelihood(self, normal: Normal) -> float:
        precisions = Precisions(self.patterns, normal.covariance)
        distance = float(np.vdot(*precisions.residuals(normal.mean)))
        return self.constant - (precisions.log_determinant() + distance) / 2

    @property
    def saturated(self) -> Normal:
        """The likeliest of all means and covariances, or a guess to start from if none is."""
        return self._search[0]

    @property
    def has_saturated(self) -> bool:
        """False if so much is missing that free moments have no maximum, though a model may."""
        return self._search[1]

    @property
    def collinear(self) -> list[str]:
        """The variables, if any, that are so nearly dependent that rounding may spoil a fit."""
        covariance = self.saturated.covariance
        if np.linalg.eigvalsh(covariance)[0] > _SMALL_EIGENVALUE:
            return []
        return [self.names[i] for i in _involved(covariance, 0.01)]

    @cached_property
    def _search(self) -> tuple[Normal, bool]:
        """Where the EM algorithm ends, and whether that is a maximum."""
        if self.is_complete:
            return self.patterns.complete_moments(), True
        mean, covariance, least = np.zeros(len(self.names)), np.eye(len(self.names)), 1.0
        for _ in range(_MOST_EM_STEPS):
            precisions = Precisions(self.patterns, covariance)
            residuals, _ = precisions.residuals(mean)
            shift = self.patterns.ones @ residuals / self.n
            squares = (residuals.T @ residuals + precisions.uncertainty) / self.n
            change = (squares + squares.T) / 2 - np.outer(shift, shift) - covariance
            mean, covariance = mean + shift, covariance + change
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
        has_all = part.patterns.seen.all(axis=1)
        if (n := part.patterns.counts[has_all].sum()) > len(places):
            covariance = part.patterns.complete_moments().covariance
            _require_regular(part.names, covariance, n, 2 * _LEAST_EM_EIGENVALUE)


def _deviations(names: Sequence[str], variances: Floats) -> Floats:
    for name, variance in zip(names, variances.tolist(), strict=True):
        if variance == 0:
            raise SingularMatrixError(
                f"the sample covariance is singular, since {name} does not vary; leave it out of "
                "the model"
            )
        if not 1 / _LARGEST_VARIANCE < variance < _LARGEST_VARIANCE:
            raise ModelError(
                f"the sample variance of {name} is {variance:g}; check its values, or rescale them"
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
