"""Which series settle into a stationary distribution, and what that assumes."""

from collections.abc import Sequence
from functools import cache, cached_property

from gaussym.errors import listing
from gaussym.model.correlation import variance_parameters
from gaussym.timeseries.closed_form.characteristic import Characteristic
from gaussym.timeseries.closed_form.conditions import Stability, stability
from gaussym.timeseries.dynamics import Dynamics, covariances
from gaussym.timeseries.errors import NotStationaryError
from gaussym.timeseries.lag_polynomials import at
from gaussym.timeseries.reduced_form import reduced_form
from gaussym.timeseries.stationary import require_timeless_inputs
from gaussym.timeseries.transfer import Transfer


class LongRun:
    """A series is stationary if its response to a push on any equation dies out.

    It then forgets the starting values too, whatever roots the other series have.
    """

    def __init__(self, characteristic: Characteristic, transfer: Transfer) -> None:
        self.characteristic, self.transfer = characteristic, transfer
        self.dynamics = transfer.dynamics
        self.positive = variance_parameters(self.dynamics.sample)
        self.stability = cache(self._stability)

    @cached_property
    def whole(self) -> Stability:
        """What makes every series stationary. Raises if nothing can."""
        series = self.dynamics.series
        labels = (listing(series[i] for i in block) for block in self.dynamics.blocks)
        groups = zip(labels, self.characteristic.factors, strict=True)
        return stability(self.characteristic, dict(groups), self.positive)

    @cached_property
    def has_unstable_root(self) -> bool:
        """Whether it is proved that some series is not stationary."""
        try:
            _ = self.whole
        except NotStationaryError:
            return True
        return False

    def part(self, *names: str) -> Dynamics:
        """A stationary process that has these series. Raises if they cannot be stationary."""
        self.stability(*names)
        if not self.has_unstable_root:
            return self.dynamics
        require_timeless_inputs(self.dynamics)
        return reduced_form(self.transfer, names)

    def lasting_inputs(self, x: str, y: str) -> list[str]:
        """The variables outside time that add to Cov(x[t], y[t+k]) at every lag."""
        require_timeless_inputs(self.dynamics)
        left, right = (self._moved_by(name) for name in (x, y))
        if not (left and right):
            return []
        shared = covariances(self.dynamics.sample, left, right).nonzero()
        return list(dict.fromkeys(left[i] for i, _ in shared))

    def _moved_by(self, name: str) -> Sequence[str]:
        """The inputs that shift the level of a stationary series."""
        row, loadings = self.transfer.row(name), self.dynamics.loadings
        return [
            variable
            for j, variable in enumerate(self.dynamics.inputs)
            if sum(at(x, 1) * loadings.scalar(i, j) for i, x in row.items())
        ]

    def _stability(self, *names: str) -> Stability:
        """What makes these series stationary. Raises if nothing can."""
        characteristic = self.characteristic
        if set(names) == set(self.dynamics.series):
            return self.whole
        poles = characteristic.poles(x for v in names for x in self.transfer.row(v).values())
        if poles.keys() == {mode for block in characteristic.factors for mode in block}:
            return self.whole
        return stability(characteristic, {listing(names): poles}, self.positive)
