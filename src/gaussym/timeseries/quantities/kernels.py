"""The covariance of two values or running totals, from which that of any two sums follows.

A sum from a to b is the running total at b less that at a − 1.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from itertools import product
from typing import NamedTuple

from gaussym.algebra import Matrix, Scalar
from gaussym.timeseries.closed_form.assemble import Assembler
from gaussym.timeseries.closed_form.basis import Basis, BasisFunction
from gaussym.timeseries.closed_form.conditions import Stability
from gaussym.timeseries.closed_form.derive import ClosedForms
from gaussym.timeseries.closed_form.seasons import Product
from gaussym.timeseries.combinations import Stretch
from gaussym.timeseries.derived_series import running_total, with_series
from gaussym.timeseries.dynamics import covariances
from gaussym.timeseries.errors import NoClosedFormError
from gaussym.timeseries.questions import Dated, offset
from gaussym.timeseries.stationary import unrolled_autocovariances


class End(NamedTuple):
    """A series at a time, or its running total at that time."""

    name: str
    time: Scalar
    is_total: bool


class FromStart:
    """From the starting values, the running totals are just further series."""

    assumed = Stability()

    def __init__(self, forms: ClosedForms, stretches: Iterable[Stretch]) -> None:
        self.dynamics = dynamics = forms.dynamics
        self._totals = {x.name: running_total(x.name, dynamics) for x in stretches if x.is_sum}
        for total in self._totals.values():
            dynamics = with_series(dynamics, total)
        self.forms = ClosedForms(dynamics) if self._totals else forms

    def products(self, earlier: End, later: End) -> list[Product]:
        """Their covariance."""
        x, y = (Dated(self._totals[v].name if total else v, t) for v, t, total in (earlier, later))
        timeline, assembler = self.forms.timeline, Assembler(self.forms)
        if earlier.is_total and x.time == timeline.first(x.name):
            return []
        if x.time.parameters or y.time.parameters:
            return assembler.products(x, y)
        if self.forms.is_far(offset(y.time) - timeline.repeats_from):
            with suppress(NoClosedFormError):
                return assembler.products(x, y)
        rows, columns = ([timeline.variable(v.name, offset(v.time))] for v in (x, y))
        return [
            (covariances(self.forms.dynamics.until(offset(y.time)), rows, columns).scalar(0), [])
        ]

    def unrolled(self, x: str, rows: range, y: str, columns: range) -> Matrix:
        """The covariances of two series at these times, at the test point."""
        variable = self.dynamics.timeline.variable
        system = self.dynamics.test_point.dynamics.until(max(rows[-1], columns[-1]))
        return covariances(
            system, [variable(x, t) for t in rows], [variable(y, t) for t in columns]
        )


class Settled:
    """In the stationary state, two totals at a and b have the covariance −F(b − a).

    F has the autocovariance as its second difference. Terms in a alone or b alone are left out,
    since they cancel from a difference of totals.
    """

    def __init__(self, forms: ClosedForms, stretches: Iterable[Stretch]) -> None:
        self.forms, self.assumed = forms.settled(*(x.name for x in stretches))
        self.dynamics, self._expansion = self.forms.dynamics, cache(self._expand)

    def products(self, earlier: End, later: End) -> list[Product]:
        """Their covariance."""
        gap, pair = later.time - earlier.time, (earlier[::2], later[::2])
        if gap.parameters or self.forms.is_far(offset(gap)):
            try:
                return [(c, [(function, gap)]) for function, c in self._expansion(*pair)]
            except NoClosedFormError:
                if gap.parameters:
                    raise
        return [(self._values(*pair, [offset(gap)])[0], [])]

    def unrolled(self, x: str, rows: range, y: str, columns: range) -> Matrix:
        """The covariances of two series at these times, at the test point."""
        lags = range(columns[0] - rows[-1], columns[-1] - rows[0] + 1)
        column = unrolled_autocovariances(self.dynamics.test_point.dynamics, x, y, lags)
        return Matrix([[column.scalar(t - s - lags[0]) for t in columns] for s in rows])

    def _expand(
        self, x: tuple[str, bool], y: tuple[str, bool]
    ) -> list[tuple[BasisFunction, Scalar]]:
        basis, unit = self.forms.lag_basis(y[0]), self.forms.characteristic.unit
        modes = dict(basis.modes)
        if totals := x[1] + y[1]:
            modes[unit] = modes.get(unit, 0) + totals
        basis = Basis(basis.impulses, modes)
        values = Matrix(self._values(x, y, range(len(basis.functions))), self.forms.backend)
        return [(basis.functions[k], c) for (k, _), c in basis.fit(values).entries().items()]

    def _values(
        self, x: tuple[str, bool], y: tuple[str, bool], gaps: Sequence[int]
    ) -> list[Scalar]:
        """The covariances at gaps that are not negative. A value is a difference of two totals."""
        if not (x[1] or y[1]):
            return self.forms.stationary.by_lag(x[0], y[0], gaps)
        first, *later = self.forms.stationary.by_lag(x[0], y[0], range(max(gaps) + 1))
        twice_summed = {-1: first / 2, 0: first * 0, 1: first / 2}
        for k, covariance in enumerate(later, start=1):
            twice_summed[k + 1] = 2 * twice_summed[k] - twice_summed[k - 1] + covariance
        lags = [(0,) if is_total else (0, 1) for _, is_total in (x, y)]
        return [
            sum(
                (-((-1) ** (i + j)) * twice_summed[k + i - j] for i, j in product(*lags)), first * 0
            )
            for k in gaps
        ]
