"""The arithmetic of a Kalman step, and the reading of what it is given."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Real
from typing import Any, NamedTuple

from gaussym.algebra.layout import is_sequence
from gaussym.algebra.matrix import Matrix, MatrixLike
from gaussym.builders.operands import (
    Operand,
    identity,
    is_abstract,
    read,
    require_shape,
    when_singular,
    zeros,
)
from gaussym.errors import ModelError


class StateSpace(NamedTuple):
    """The operands F, c, Q, H, d and R of a filter, and the two halves of its step."""

    transition: Operand
    state_intercept: Operand
    state_covariance: Operand
    design: Operand
    observation_intercept: Operand
    observation_covariance: Operand

    def predict(self, mean: Operand, covariance: Operand) -> tuple[Operand, Operand]:
        """m̂ = F m + c and P̂ = F P Fᵀ + Q."""
        f = self.transition
        return f @ mean + self.state_intercept, f @ covariance @ f.T + self.state_covariance

    def weigh(self, covariance: Operand) -> tuple[Operand, Operand, Operand]:
        """From P̂: S = H P̂ Hᵀ + R, the gain K = P̂ Hᵀ S⁻¹, and P̂ − K H P̂."""
        cross = self.design @ covariance
        spread = cross @ self.design.T + self.observation_covariance
        with when_singular(
            "the innovation covariance H P Hᵀ + R is singular: some combination of the "
            "observations is known beforehand; drop it from design, or give it noise in "
            "observation_covariance"
        ):
            gain = covariance @ self.design.T @ spread.inv()
        if not isinstance(gain, Matrix):
            return spread, gain, covariance - gain @ cross
        return spread, gain, self._kept(gain) @ covariance

    def update(self, mean: Operand, covariance: Operand, y: Operand) -> tuple[Operand, ...]:
        """From m̂ and P̂: the innovation v, S, K, and the mean m̂ + K v with its covariance."""
        innovation = y - self.design @ mean - self.observation_intercept
        spread, gain, updated = self.weigh(covariance)
        if not isinstance(gain, Matrix):
            return innovation, spread, gain, mean + gain @ innovation, updated
        estimate = self._kept(gain) @ mean + gain @ (y - self.observation_intercept)
        return innovation, spread, gain, estimate, updated

    def observing(self, rows: Sequence[int]) -> StateSpace:
        """The model with only these of its observed series."""
        return self._replace(
            design=self.design.take(rows),
            observation_intercept=self.observation_intercept.take(rows),
            observation_covariance=self.observation_covariance.take(rows, rows),
        )

    def read_state(self, mean: MatrixLike, covariance: MatrixLike) -> tuple[Operand, Operand]:
        """The moments of a state, checked. A mean of None is 0."""
        arguments = {"mean": mean, "covariance": covariance}
        m, p = read(
            arguments, getattr(self.transition, "backend", None), ["covariance"], optional=["mean"]
        )
        f = self.transition
        require_shape("mean", m, (f.shape[0], 1), transition=f)
        require_shape("covariance", p, f.shape, transition=f)
        return zeros(p, f.shape[0], 1) if m is None else m, p

    def _kept(self, gain: Matrix) -> Operand:
        """I − K H. Times it, the last step's denominator cancels before anything is multiplied."""
        return identity(gain, gain.shape[0]) - gain @ self.design


def read_observations(observations: Any, series: int) -> list[dict[int, Any]]:
    """For each step, the values that are not missing, by series."""
    if is_abstract(observations):
        raise ModelError(f"the observations {observations} have no entries; list the values")
    if isinstance(observations, Matrix):
        height, width = observations.shape
        observations = [[observations.scalar(t, j) for j in range(width)] for t in range(height)]
    elif hasattr(observations, "tolist"):
        observations = observations.tolist()
    elif hasattr(observations, "__array__"):
        observations = observations.__array__().tolist()
    if not is_sequence(observations):
        raise ModelError(f"observations must have an entry for each step, not {observations!r:.60}")
    rows = []
    for t, y in enumerate(observations, start=1):
        row = [None] * series if y is None else list(y) if is_sequence(y) else [y]
        if len(row) != series:
            raise ModelError(
                f"observation {t} has length {len(row)}, but design has {series} rows; give a "
                "value for each, and None for one that is missing"
            )
        if any(map(is_sequence, row)):
            raise ModelError(f"observation {t} is nested too deep; give a flat list of values")
        rows.append({j: x for j, x in enumerate(row) if not _is_missing(x)})
    return rows


def _is_missing(value: object) -> bool:
    return value is None or (isinstance(value, Real) and value != value)
