"""The recurrence of a process, read from one step of its unrolled equations."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, partial
from itertools import pairwise
from random import Random
from typing import Any, NamedTuple

from gaussym.algebra import (
    Matrix,
    Scalar,
    Value,
    compact,
    dependencies,
    diagonal_blocks,
    substituted,
)
from gaussym.errors import ImproperError
from gaussym.expressions.families import member
from gaussym.expressions.formula import Call, Generator, Name, ordered
from gaussym.model.correlation import variance_parameters
from gaussym.model.gaussian import Gaussian
from gaussym.model.system import ALL, System
from gaussym.timeseries.lag_polynomials import lag_operator
from gaussym.timeseries.timeline import Timeline


class Dynamics:
    """L₀ x[t] + L₁ x[t−1] + … = c(t) + B u + e[t], with Cov(e[t], e[t−l]) = Ωₗ.

    x[t] holds all the series. u holds the `inputs`: variables that enter at every step, such
    as a random intercept.
    """

    def __init__(self, unroll: Callable[[int], System], timeline: Timeline) -> None:
        self.unroll, self.timeline = unroll, timeline
        self.series = tuple(timeline.series)
        time = timeline.sample_time
        self.sample = system = self.until(time)
        self.backend = system.structure.backend

        def step(lag: int) -> list[int]:
            return [system.index[member(name, time - lag)] for name in self.series]

        rows, errors = system.structure.take(step(0)), system.finite_errors.take(step(0))
        if flat := [name for name in self.series if member(name, time) in system.flat]:
            raise ImproperError(
                f"{flat[0]} has a flat prior at every step, so there are no formulas for every n; "
                "give it a finite variance, or read a model of one size, with Model.parse or -n"
            )
        lagged = [step(lag) for lag in range(timeline.max_lag + 1)]
        self.lags = [rows.take(ALL, columns) for columns in lagged]
        self.errors = [errors.take(ALL, step(lag)) for lag in range(timeline.error_lag + 1)]
        self._last_intercepts = [system.intercepts.take(step(k)) for k in range(timeline.trend + 1)]
        inputs = sorted({j for _, j in rows.nonzero()}.difference(*lagged))
        self.inputs = tuple(system.names[j] for j in inputs)
        self.loadings = -rows.take(ALL, inputs)

    @property
    def has_lagged_errors(self) -> bool:
        """Whether errors at different times are correlated."""
        return any(matrix.nonzero() for matrix in self.errors[1:])

    def intercepts_at(self, time: Scalar | int) -> Matrix:
        """c(t), by Newton's interpolation through the last steps of the sample."""
        steps = Scalar(time, self.backend) - self.timeline.sample_time
        differences, weight = self._last_intercepts, steps**0
        total = differences[0]
        for k in range(self.timeline.trend):
            differences = [later - earlier for later, earlier in pairwise(differences)]
            weight = weight * (steps + k) / (k + 1)
            total = total + differences[0] * weight
        return total

    def until(self, time: int) -> System:
        """Equations that reach this time in every series."""
        return self.unroll(self.timeline.size(time))

    @cached_property
    def polynomial(self) -> Matrix:
        """L(z) = L₀ + L₁ z + …"""
        z = lag_operator(self.backend)
        terms = [matrix * z**lag for lag, matrix in enumerate(self.lags) if matrix.nonzero()]
        return compact(sum(terms[1:], terms[0]))

    @cached_property
    def blocks(self) -> list[list[int]]:
        """The groups of series that feed back on each other."""
        return diagonal_blocks(self.polynomial)

    def ancestors(self, name: str) -> list[int]:
        """The series that drive one, itself included."""
        return dependencies(self.polynomial, [self.series.index(name)])

    @cached_property
    def generators(self) -> tuple[Generator, ...]:
        """The parameters, and the calls of functions on them."""
        formulas = (f for matrix in self.sample.matrices for f in matrix.formulas().values())
        return ordered(g for formula in formulas for g in formula.generators)

    def subs(self, values: Mapping[str, Value]) -> Dynamics:
        """The same recurrence with some parameters replaced. Variances are not checked."""
        return Dynamics(partial(_unrolled_at, self.unroll, values), self.timeline)

    @cached_property
    def test_point(self) -> TestPoint:
        """Where formulas are checked. They are identities, so the point need not be stationary."""
        return self._test_point(1)

    @cached_property
    def mirrored_point(self) -> TestPoint:
        """The test point with the other sign for each parameter that may have either."""
        return self._test_point(-1)

    def _test_point(self, side: int) -> TestPoint:
        """Seeded large whole numbers. Parameters inside calls, as in cos(w), stay symbols."""
        inside = {g for call in self.generators if isinstance(call, Call) for g in call.generators}
        variances, values = variance_parameters(self.sample), {}
        for name in self.generators:
            if isinstance(name, str) and name not in inside:
                draw = Random(str(name))
                size, sign = draw.randrange(1 << 20, 1 << 30), side * draw.choice((1, -1))
                if isinstance(name, Name) and name.symbol.is_nonpositive:
                    sign = -1
                elif name in variances or (isinstance(name, Name) and name.symbol.is_nonnegative):
                    sign = 1
                values[name] = sign * size
        unroll = cache(partial(_unrolled_at, self.unroll, values))
        return TestPoint(values, Dynamics(unroll, self.timeline))

    def __reduce__(self) -> tuple[Any, ...]:
        return Dynamics, (self.unroll, self.timeline)


class TestPoint(NamedTuple):
    """Values of the parameters, and the process at those values."""

    values: dict[str, int]
    dynamics: Dynamics


def covariances(system: System, rows: Sequence[str], columns: Sequence[str]) -> Matrix:
    """The covariances of some variables with some others, without their names."""
    joint = Gaussian(system, tuple(dict.fromkeys([*rows, *columns]))).covariance()
    return joint.take(rows, columns).named(None)


def means(system: System, names: Sequence[str]) -> Matrix:
    """The means of some variables as a column, without their names."""
    return Gaussian(system, tuple(names)).mean().named(None)


def _unrolled_at(unroll: Callable[[int], System], values: Mapping[str, Value], n: int) -> System:
    system = unroll(n)
    matrices = (substituted(matrix, values) for matrix in system.matrices)
    return System(system.names, *matrices, flat=system.flat)
