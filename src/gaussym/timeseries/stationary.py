"""The stationary distribution, from the Yule–Walker equations."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import combinations_with_replacement
from typing import TypeAlias

from gaussym.algebra import Matrix, Scalar, Value, compact, identity, substituted, zeros
from gaussym.errors import SingularMatrixError, listing
from gaussym.expressions.tree import Symbol
from gaussym.model.system import System
from gaussym.resources.progress import steps
from gaussym.timeseries.dynamics import Dynamics, covariances, means
from gaussym.timeseries.errors import NotStationaryError

Moment: TypeAlias = tuple[int, int, int]
"""(i, j, h) stands for Cov(xᵢ[t], xⱼ[t−h])."""

# No text can spell this name, so it is no parameter's.
_TIME = "time of the trend"


class Stationary:
    """The moments of x[t] = A₁ x[t−1] + … + L₀⁻¹(c + B u + e[t]) that do not depend on t.

    Whether the roots allow them is for the caller to check.
    """

    def __init__(self, dynamics: Dynamics) -> None:
        self.dynamics = dynamics
        require_timeless_inputs(dynamics)
        self._mixing = dynamics.lags[0].inv()
        self._transitions = {
            lag: -self._mixing @ matrix
            for lag, matrix in enumerate(dynamics.lags)
            if lag and matrix.nonzero()
        }
        self._parents: list[list[tuple[int, int, Scalar]]] = [[] for _ in dynamics.series]
        for lag, matrix in self._transitions.items():
            for (i, k), weight in matrix.entries().items():
                self._parents[i].append((k, lag, weight))

    def mean(self, time: Scalar) -> Matrix:
        """L(1)⁻¹ (c + B E u); with a trend, the polynomial that the mean approaches."""
        dynamics = self.dynamics
        return self._level(time) + self._gain @ means(dynamics.sample, dynamics.inputs)

    @cached_property
    def with_inputs(self) -> Matrix:
        """Cov(x[t], u)."""
        dynamics = self.dynamics
        return self._gain @ covariances(dynamics.sample, dynamics.inputs, dynamics.inputs)

    def covariances(self, wanted: Sequence[Moment]) -> list[Scalar]:
        """The moments, with what the inputs add to every lag alike."""
        dynamics, own = self.dynamics, self._given_inputs(wanted)
        if not dynamics.inputs:
            return own
        shared = self.with_inputs @ self._gain.T
        return [x + shared.scalar(i, j) for x, (i, j, _) in zip(own, wanted, strict=True)]

    def by_lag(self, x: str, y: str, lags: Iterable[int]) -> list[Scalar]:
        """Cov(x[t], y[t+lag]) for each lag."""
        i, j = map(self.dynamics.series.index, (x, y))
        return self.covariances([(j, i, lag) for lag in lags])

    def started(self, system: System) -> System:
        """The same equations, but with starting values from the stationary distribution."""
        dynamics, timeline, size = self.dynamics, self.dynamics.timeline, len(system.names)
        # The series and the time of each variable whose error the start may affect.
        near = {
            system.index[variable]: (dynamics.series.index(name), time)
            for variable, (name, time) in timeline.places(
                timeline.repeats_from + timeline.error_lag
            ).items()
            if variable in system.index
        }
        early = {k for k, (_, time) in near.items() if time < timeline.repeats_from}
        regular = [series.regular for series in timeline.series.values()]
        starting = {k for k, (i, time) in near.items() if time < regular[i]}
        structure, intercepts = (
            {cell: x for cell, x in matrix.entries().items() if cell[0] not in starting}
            for matrix in (system.structure, system.intercepts)
        )
        for k in sorted(starting):
            structure[k, k] = Scalar(1, dynamics.backend)
            intercepts[k, 0] = self._level(near[k][1]).scalar(near[k][0])
            for (_, j), gain in self._gain.take([near[k][0]]).entries().items():
                structure[k, system.index[dynamics.inputs[j]]] = -gain
        errors = {
            cell: x for cell, x in system.finite_errors.entries().items() if early.isdisjoint(cell)
        }
        errors |= self._early_errors(near, early, starting)
        return System(
            system.names,
            Matrix.from_entries((size, size), structure, dynamics.backend),
            Matrix.from_entries((size, size), errors, dynamics.backend),
            Matrix.from_entries((size, 1), intercepts, dynamics.backend),
            declarations=system.declarations,
            flat=system.flat.difference(system.names[k] for k in early),
        )

    def _early_errors(
        self, near: dict[int, tuple[int, int]], early: set[int], starting: set[int]
    ) -> dict[tuple[int, int], Scalar]:
        """The entries of Ω that involve an early variable, by position in the system.

        A starting value has no equation, so its error is its whole deviation from the mean. Two
        of those covary as the series do, and one covaries with an ordinary error as x[t] does.
        """
        # Each pair is taken once, with a starting value first if it has one.
        ordered = sorted(near, key=lambda k: (k not in starting, k))
        moments = {
            (k, m): (near[k][0], near[m][0], near[k][1] - near[m][1])
            for k, m in combinations_with_replacement(ordered, 2)
            if k in early or m in early
        }
        own = {cell: moment for cell, moment in moments.items() if cell[1] in starting}
        cells = dict(zip(own, self._given_inputs(list(own.values())), strict=True))
        crossed = self._with_errors(max((h for _, _, h in moments.values()), default=0))
        for (k, m), (i, j, h) in moments.items():
            if m not in starting and h in crossed:
                cells[k, m] = (crossed[h] if k in starting else self._noise(h)).scalar(i, j)
        return cells | {(m, k): x for (k, m), x in cells.items()}

    def _given_inputs(self, wanted: Sequence[Moment]) -> list[Scalar]:
        """Solve γ(h) = Σₗ Aₗ γ(h − l) + Cov(L₀⁻¹e[t], x[t−h]), for only the moments needed."""
        moments = list(dict.fromkeys(self._canonical(*moment) for moment in wanted))
        place = {moment: k for k, moment in enumerate(moments)}
        weights: dict[tuple[int, int], Value] = {}
        for row, (i, j, h) in enumerate(moments):  # the list grows until it is closed
            for k, lag, weight in self._parents[i]:
                if (needed := self._canonical(k, j, h - lag)) not in place:
                    place[needed] = len(moments)
                    moments.append(needed)
                cell = row, place[needed]
                weights[cell] = weights[cell] + weight if cell in weights else weight
        forcing = {-h: self._mixing @ matrix.T for h, matrix in self._with_errors(0).items()}
        right = {(k, 0): forcing[h].scalar(i, j) for (i, j, h), k in place.items() if h in forcing}
        size, backend = len(moments), self.dynamics.backend
        equations = identity(size, backend) - Matrix.from_entries((size, size), weights, backend)
        solution = _solved(compact(equations), Matrix.from_entries((size, 1), right, backend))
        return [solution.scalar(place[self._canonical(*moment)]) for moment in wanted]

    def _canonical(self, i: int, j: int, h: int) -> Moment:
        """The same moment with h ≥ 0. At h = 0 the series with fewer parents is put first."""
        swap = h < 0 or (h == 0 and (len(self._parents[i]), i) > (len(self._parents[j]), j))
        return (j, i, -h) if swap else (i, j, h)

    def _with_errors(self, last: int) -> dict[int, Matrix]:
        """Cov(x[t], e[t−h]), from the first h at which it is not 0 to the last."""
        result: dict[int, Matrix] = {}
        for h in steps(range(-self.dynamics.timeline.error_lag, last + 1), "impulse responses"):
            past = [
                a @ result[h - lag] for lag, a in self._transitions.items() if h - lag in result
            ]
            result[h] = sum(past, self._mixing @ self._noise(h))
        return result

    def _noise(self, h: int) -> Matrix:
        """Cov(e[t], e[t−h])."""
        errors = self.dynamics.errors
        if abs(h) >= len(errors):
            return zeros(*errors[0].shape, self.dynamics.backend)
        return errors[h] if h >= 0 else errors[-h].T

    def _level(self, time: Scalar | int) -> Matrix:
        return substituted(self._trend, {_TIME: time})

    @cached_property
    def _trend(self) -> Matrix:
        """The polynomial m with L(z) m(t) = c(t). Each round settles the highest power left."""
        dynamics = self.dynamics
        time = Scalar(Symbol(_TIME), dynamics.backend)
        force = dynamics.intercepts_at(time)
        level = self._long_run(force)
        for _ in range(dynamics.timeline.trend):
            terms = (
                matrix @ substituted(level, {_TIME: time - lag})
                for lag, matrix in enumerate(dynamics.lags)
                if matrix.nonzero()
            )
            level = level - self._long_run(sum(terms, -force))
        return level

    @cached_property
    def _gain(self) -> Matrix:
        return self._long_run(self.dynamics.loadings)

    def _long_run(self, force: Matrix) -> Matrix:
        """L(1)⁻¹ times a constant force: the level at which it holds the series."""
        now, *earlier = self.dynamics.lags
        return _solved(sum(earlier, now), force) if force.nonzero() else force


def require_timeless_inputs(dynamics: Dynamics) -> None:
    """Raise if a value of a series, such as x[0], enters at every step."""
    timed = dynamics.timeline.places(dynamics.timeline.repeats_from)
    if held := [v for v in dynamics.sample.ancestral(dynamics.inputs).names if v in timed]:
        raise NotStationaryError(
            f"the process never forgets {listing(held)}, which enters at every step, so it "
            "has no stationary distribution; use a variable without a time index there"
        )


def unrolled_autocovariances(dynamics: Dynamics, x: str, y: str, lags: Sequence[int]) -> Matrix:
    """Cov(x[t], y[t+lag]) in the model unrolled from the stationary start, as a column."""
    timeline = dynamics.timeline
    # Later than the start, which would merely repeat the Yule–Walker solution.
    now = timeline.repeats_from + timeline.max_lag - min([0, *lags])
    system = Stationary(dynamics).started(dynamics.until(now + max([0, *lags])))
    rows = [timeline.variable(y, now + lag) for lag in lags]
    return covariances(system, rows, [timeline.variable(x, now)])


def _solved(equations: Matrix, right: Matrix) -> Matrix:
    try:
        return equations.solve(right)
    except SingularMatrixError:
        raise NotStationaryError(
            "the process is not stationary: two of its roots multiply to 1, so one is on or "
            "outside the unit circle; use cov or unroll, which start from the starting values"
        ) from None
