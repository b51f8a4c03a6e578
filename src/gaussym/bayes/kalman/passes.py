"""The passes of the compiled filter over a series: forwards, and back again to smooth.

The first steps are done in decimals and the rest in floats. Rounding may show only later, so where
floats fail, the decimals go on from the last step that they have done themselves. In
floats, a few steps are taken one by one, and the scan takes all the others if it can.
"""

import numpy as np

from gaussym.algebra.evaluation.decimals import Array
from gaussym.bayes.kalman.backward import Link, link
from gaussym.bayes.kalman.scan.moments import scanned
from gaussym.bayes.kalman.scan.spans import points_at_once
from gaussym.bayes.kalman.square_root import (
    Estimates,
    SquareRootFilter,
    covariances_of,
    like,
    log_densities,
    square,
)
from gaussym.errors import ModelError

_FEWEST_SCANNED = 200
"""Fewer steps than these are quicker one by one."""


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
        self._scan_from = size + 1 if points_at_once(size, series, keeping=True) else count
        self._sources: Array | None = None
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
        found, self._sources = self._found, None
        while t < end:
            stop = min(end, t + recursion.block_length)
            if recursion is self._quick and end - max(t, self._scan_from) >= _FEWEST_SCANNED:
                if t < self._scan_from:
                    stop = min(stop, self._scan_from)
                elif self._scan(state, t):
                    return state, end
                else:
                    continue
            steps = slice(t, stop)
            if not (block := recursion.advance(state, self._series[steps], not self._smoothed)):
                break
            found.mean[steps] = block.filtered[:, :, 0]
            found.covariance[steps] = covariances_of(block.filtered[:, :, 1:])
            found.log_likelihood[steps] = log_densities(block.innovations[:, :, 0], block.variances)
            if self._smoothed:
                latest, root = link(recursion, steps, block, state.shape[1] - 1)
                self._links.append(latest)
            else:
                root = square(block.filtered[-1, :, 1:])
            state, t = np.hstack([block.filtered[-1, :, :1], root]), steps.stop
        return state, t

    def _scan(self, state: Array, t: int) -> bool:
        """Do all the steps from t on. If that fails, it is tried again from a much later state."""
        series, steady = self._series[t:], None
        # A known state may leave the later observations no noise, or an unstable filter, as in a
        # moving average without an inverse. Such spans cannot be joined, but their innovations can.
        if not (self._smoothed or np.isnan(series).any()):
            steady = self._quick.in_innovations(state[:, 1:])
        recursion, start = (steady, state[:, :1]) if steady else (self._quick, state)
        (rest,) = scanned(recursion.at(None), start[None], series, self._smoothed)
        if not rest:
            self._scan_from = 16 * t
            return False
        for array, part in zip(self._found, rest.estimates, strict=True):
            array[t:] = part
        if steady:
            self._found.covariance[t:] = self._found.covariance[t - 1]
        self._sources = rest.sources
        return True

    def _backward(self) -> int:
        """Smooth the linked blocks. Gives 0, or how many steps need decimals if a block fails."""
        if not self._links:
            return 0
        last = self._links[-1]
        width, digits = last.slopes.shape[1], last.recursion.digits
        sources = like(last.slopes, np.eye(width, width + 1, k=1))
        if self._sources is not None:
            sources, digits = self._sources, self._quick.digits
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
