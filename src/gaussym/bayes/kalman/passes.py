"""The passes of the compiled filter over a series: forwards, and back again to smooth.

The first steps are done in decimals and the rest in floats. Rounding may show only later, so where
floats fail, the decimals go on from the last step that they have done themselves.
"""

from typing import NamedTuple

import numpy as np

from gaussym.algebra.evaluation.decimals import Array
from gaussym.bayes.kalman.backward import Link, link
from gaussym.bayes.kalman.converged import has_converged, steady_steps
from gaussym.bayes.kalman.square_root import (
    SquareRootFilter,
    covariances_of,
    like,
    log_densities,
    square,
)
from gaussym.errors import ModelError

_CALM_STEPS = 32
"""So many steps must leave the covariance as it is, for it to count as converged."""
_FEWEST_STEADY_STEPS = 128


class Estimates(NamedTuple):
    """The moments of xₜ, and log p(yₜ | y₁, …, yₜ₋₁), for t = 1..n along the first axis."""

    mean: Array
    covariance: Array
    log_likelihood: Array


class Passes:
    """The work on one series, from the [m | S] of x₀ in the decimals of the `precise` filter."""

    def __init__(
        self, precise: SquareRootFilter, start: Array, series: Array, smoothed: bool
    ) -> None:
        self._precise, self._quick = precise, precise.in_floats()
        self._start, self._series, self._smoothed = start, series, smoothed
        count, size = len(series), len(start)
        self._found = Estimates(
            np.empty((count, size)), np.empty((count, size, size)), np.empty(count)
        )
        self._innovation_variances = np.empty(series.shape)
        self._gaps = np.append(np.flatnonzero(np.isnan(series).any(axis=1)), count)
        self._links: list[Link] = []

    def run(self) -> Estimates | None:
        """The estimates at all steps, or None if even the precise filter has too few digits."""
        careful = 0
        while self._forward(careful):
            if not (needed := self._backward()):
                return self._found
            if needed <= careful:
                break
            careful = max(needed, 2 * careful)
        return None

    def _forward(self, careful: int) -> bool:
        """Filter, with at least so many steps in decimals. Whether these had enough digits."""
        count = len(self._series)
        state, done, end = self._start, 0, min(careful, count)
        while True:
            state, reached = self._advance(self._precise, state, done, end)
            self._require_finite(done, reached)
            if reached < end:
                return False
            done = end
            failed = self._advance(self._quick, state.astype(float), done, count)[1]
            if failed == count:
                return True
            # Often the first few steps are the only hard ones, so the decimals take over gradually.
            more = min(max(done, self._precise.block_length), self._quick.block_length)
            end = min(count, failed + more)

    def _advance(
        self, recursion: SquareRootFilter, state: Array, t: int, end: int
    ) -> tuple[Array, int]:
        """The state and the time at `end`, or before the first block that fails."""
        self._links = [x for x in self._links if x.steps.stop <= t]
        found, may_skip = self._found, recursion is self._quick and not self._smoothed
        while t < end:
            if may_skip and (steps := self._steady_stretch(t)):
                if steady := steady_steps(recursion, state, self._series[steps]):
                    found.mean[steps], found.log_likelihood[steps] = steady
                    found.covariance[steps] = found.covariance[t - 1]
                    state, t = np.hstack([steady[0][-1:].T, state[:, 1:]]), steps.stop
                    continue
                may_skip = False
            steps = slice(t, min(end, t + recursion.block_length))
            if not (block := recursion.advance(state, self._series[steps], not self._smoothed)):
                break
            found.mean[steps] = block.filtered[:, :, 0]
            found.covariance[steps] = covariances_of(block.filtered[:, :, 1:])
            found.log_likelihood[steps] = log_densities(block.innovations[:, :, 0], block.variances)
            self._innovation_variances[steps] = block.variances
            if self._smoothed:
                latest, root = link(recursion, steps, block, state.shape[1] - 1)
                self._links.append(latest)
            else:
                root = square(block.filtered[-1, :, 1:])
            state, t = np.hstack([block.filtered[-1, :, :1], root]), steps.stop
        return state, t

    def _steady_stretch(self, t: int) -> slice | None:
        """The steps from t up to the next missing value, if the covariance has converged."""
        if t < _CALM_STEPS:
            return None
        calm = slice(t - _CALM_STEPS, t)
        end = int(self._gaps[self._gaps.searchsorted(calm.start)])
        if end - t >= _FEWEST_STEADY_STEPS and has_converged(
            self._found.covariance[calm], self._innovation_variances[calm], self._quick.floor
        ):
            return slice(t, end)
        return None

    def _backward(self) -> int:
        """Smooth the linked blocks. Gives 0, or how many steps need decimals if a block fails."""
        if not self._links:
            return 0
        last = self._links[-1]
        width, digits = last.slopes.shape[1], last.recursion.digits
        sources = like(last.slopes, np.eye(width, width + 1, k=1))
        for each in reversed(self._links):
            if not (block := each.smoothed(sources, digits)):
                return int(each.steps.stop) + 1
            self._found.mean[each.steps], self._found.covariance[each.steps], sources = block
            digits = each.recursion.digits
        return 0

    def _require_finite(self, start: int, end: int) -> None:
        mean, covariance, _ = (x[start:end] for x in self._found)
        finite = np.isfinite(mean).all(axis=1) & np.isfinite(covariance).all(axis=(1, 2))
        if not finite.all():
            raise ModelError(
                f"at observation {start + finite.argmin() + 1}: the state's mean or variance is "
                "too large for a float; use run, which is exact"
            )
