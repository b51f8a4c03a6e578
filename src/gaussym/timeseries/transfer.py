"""How each series responds to each equation's error: the rows of H(z) = L(z)⁻¹."""

from collections.abc import Mapping
from functools import cache, cached_property

from gaussym.algebra import Matrix, Scalar, identity, substituted
from gaussym.model.system import ALL, System
from gaussym.timeseries.dynamics import Dynamics, covariances
from gaussym.timeseries.errors import require
from gaussym.timeseries.lag_polynomials import (
    coefficients,
    common_denominator,
    conjugate,
    degree,
    lag_operator,
    power_series,
)


class Transfer:
    """x[t] = H(z) (c + B u + e[t]), where the coefficient of zʰ is the response after h steps."""

    def __init__(self, dynamics: Dynamics) -> None:
        self.dynamics, self.backend = dynamics, dynamics.backend
        self.row = cache(self._row)

    @cached_property
    def noise(self) -> dict[tuple[int, int], Scalar]:
        """The entries of Ω(z) = Σₕ Cov(e[t], e[t−h]) zʰ, over h of both signs."""
        z, (total, *lagged) = lag_operator(self.backend), self.dynamics.errors
        for h, matrix in enumerate(lagged, start=1):
            if matrix.nonzero():
                total = total + matrix * z**h + matrix.T / z**h
        return total.entries()

    def from_errors(self, name: str) -> dict[int, Scalar]:
        """The part of a row for the equations that have an error term."""
        return {i: x for i, x in self.row(name).items() if (i, i) in self.noise}

    def autoregressive_part(self, name: str) -> Scalar:
        """The least d(z) that turns the series into a moving average of the errors."""
        return common_denominator(self.from_errors(name).values(), self.backend)

    def moving_average_part(self, name: str) -> dict[int, Scalar]:
        """The polynomials Nᵢ(z) of d(z) x[t] = Σᵢ Nᵢ(z) eᵢ[t]."""
        common = self.autoregressive_part(name)
        return {i: x * common for i, x in self.from_errors(name).items()}

    def filtered_covariances(self, name: str) -> Scalar:
        """Σₖ Cov(w[t], w[t+k]) zᵏ for the moving average w = d(z) x."""
        parts = self.moving_average_part(name)
        terms = (
            parts[i] * x * conjugate(parts[j])
            for (i, j), x in self.noise.items()
            if i in parts and j in parts
        )
        return sum(terms, Scalar(0, self.backend))

    def unrolled_generating_function(self, x: str, y: str) -> Scalar:
        """Σₖ Cov(x[t], y[t+k]) zᵏ at the test point, read from the unrolled model.

        The filtered series are moving averages, so after a few steps they are exactly stationary.
        """
        (point, tested), timeline = self.dynamics.test_point, self.dynamics.timeline
        left, right = (substituted(self.autoregressive_part(v), point) for v in (x, y))
        orders = (degree(p) for v in (x, y) for p in self.moving_average_part(v).values())
        reach = max(orders, default=0) + timeline.error_lag + 1
        now = timeline.repeats_from + reach + max(degree(left), degree(right))
        taps, weights = coefficients(left), coefficients(right)
        times = range(now - reach - degree(right), now + reach + 1)
        moments = covariances(
            with_later_errors(tested, timeline.repeats_from, now + reach),
            [timeline.variable(y, t) for t in times],
            [timeline.variable(x, now - lag) for lag in taps],
        )
        column, z = moments @ Matrix(list(taps.values()), self.backend), lag_operator(self.backend)
        total = sum(
            (
                weight * column.scalar(now + k - lag - times.start) * z**k
                for k in range(-reach, reach + 1)
                for lag, weight in weights.items()
            ),
            z * 0,
        )
        return total / (conjugate(left) * right)

    def unrolled_responses(self, name: str, count: int) -> Matrix:
        """At the test point: a row for each step, and a column for each equation's error."""
        tested, timeline = self.dynamics.test_point.dynamics, self.dynamics.timeline
        now = timeline.repeats_from
        system = tested.until(now + count)
        shocked = [system.index[timeline.variable(v, now)] for v in self.dynamics.series]
        shocks = identity(len(system.names), self.backend).take(ALL, shocked)
        rows = [system.index[timeline.variable(name, now + h)] for h in range(count)]
        return system.structure.solve(shocks).take(rows)

    def _row(self, name: str) -> dict[int, Scalar]:
        """The entries that are not 0, by the position of the equation's series."""
        dynamics = self.dynamics
        used = sorted(dynamics.ancestors(name))
        unit = identity(len(used), self.backend).take(
            ALL, [used.index(dynamics.series.index(name))]
        )
        solved = dynamics.polynomial.take(used, used).T.solve(unit)
        row = {used[k]: x for (k, _), x in sorted(solved.entries().items()) if x}
        self._check(name, row)
        return row

    def _check(self, name: str, row: Mapping[int, Scalar]) -> None:
        count = max(degree(x) + degree(1 / x) for x in row.values()) + 2
        unrolled, point = self.unrolled_responses(name, count), self.dynamics.test_point.values
        for i, x in row.items():
            agrees = unrolled.take(ALL, [i]) == power_series(substituted(x, point), count)
            require(agrees, f"the responses of {name}")


def with_later_errors(dynamics: Dynamics, first: int, last: int) -> System:
    """The equations up to the time `last`, with no error but the series' own from `first` on."""
    system, timeline = dynamics.until(last), dynamics.timeline
    names = (timeline.variable(x, t) for x in dynamics.series for t in range(first, last + 1))
    kept = {system.index[name] for name in names}
    cells = {cell: x for cell, x in system.finite_errors.entries().items() if kept.issuperset(cell)}
    errors = Matrix.from_entries(system.structure.shape, cells, dynamics.backend)
    return System(system.names, system.structure, errors, system.intercepts)
