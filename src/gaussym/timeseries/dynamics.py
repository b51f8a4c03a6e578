"""The recurrence of a process, read from one step of its unrolled equations."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from random import Random

from gaussym.algebra import forms
from gaussym.algebra.construction import accepting, compact
from gaussym.algebra.expression import Symbol
from gaussym.algebra.formula import Call, Generator, ordered
from gaussym.algebra.matrix import Matrix
from gaussym.algebra.scalar import Scalar
from gaussym.model.families import member
from gaussym.model.system import ALL, System
from gaussym.timeseries.timeline import Timeline

# No text can spell this name, so it is no parameter's.
LAG_OPERATOR = "lag operator"


class Dynamics:
    """L₀ x[t] + L₁ x[t−1] + … = c + B u + e[t], with Cov(e[t], e[t−l]) = Ωₗ.

    x[t] holds all the series. u holds the `anchors`: the variables that enter at every step, such
    as a random intercept.
    """

    def __init__(self, unroll: Callable[[int], System], timeline: Timeline) -> None:
        self.unroll, self.timeline = unroll, timeline
        self.series = tuple(timeline.series)
        # So late that no lag reaches a variable which the equations also name by its time.
        time = timeline.settled + max(timeline.depth, timeline.reach)
        self.sample = system = self.until(time)
        self.backend = system.structure.backend

        def step(lag: int) -> list[int]:
            return [system.index[member(name, time - lag)] for name in self.series]

        rows, errors = system.structure.take(step(0)), system.errors.take(step(0))
        lagged = [step(lag) for lag in range(timeline.depth + 1)]
        self.lags = [rows.take(ALL, columns) for columns in lagged]
        self.errors = [errors.take(ALL, step(lag)) for lag in range(timeline.reach + 1)]
        self.intercepts = system.intercepts.take(step(0))
        anchors = sorted({j for _, j in rows.nonzero()}.difference(*lagged))
        self.anchors = tuple(system.names[j] for j in anchors)
        self.loadings = -rows.take(ALL, anchors)

    def until(self, time: int) -> System:
        """Equations that reach this time in every series."""
        return self.unroll(self.timeline.size(time))

    @cached_property
    def polynomial(self) -> Matrix:
        """L(z) = L₀ + L₁ z + …"""
        z = Scalar(Symbol(LAG_OPERATOR), self.backend)
        terms = [matrix * z**lag for lag, matrix in enumerate(self.lags) if matrix.nonzero()]
        return compact(sum(terms[1:], terms[0]))

    @cached_property
    def blocks(self) -> list[list[int]]:
        """The groups of series that feed back on each other."""
        return forms.diagonal_blocks(self.polynomial)

    def ancestors(self, name: str) -> list[int]:
        """The series that drive one, itself included."""
        return forms.dependencies(self.polynomial, [self.series.index(name)])

    @cached_property
    def generators(self) -> tuple[Generator, ...]:
        """The parameters, and the calls of functions on them."""
        formulas = (f for matrix in self.sample.matrices for f in matrix.formulas().values())
        return ordered(g for formula in formulas for g in formula.generators)

    @cached_property
    def point(self) -> dict[str, int]:
        """Seeded values at which to check a formula. Parameters inside calls stay symbolic."""
        inside = {g for call in self.generators if isinstance(call, Call) for g in call.generators}
        names = [g for g in self.generators if isinstance(g, str) and g not in inside]
        return {name: Random(str(name)).randrange(1 << 20, 1 << 30) for name in names}

    @cached_property
    def specimen(self) -> Dynamics:
        """The same process at `point`. The formulas are identities, so any values will do."""

        @cache
        def unroll(n: int) -> System:
            system = self.unroll(n)
            return System(system.names, *(substituted(m, self.point) for m in system.matrices))

        return Dynamics(unroll, self.timeline)

    def covariances(self, system: System, rows: Sequence[str], columns: Sequence[str]) -> Matrix:
        """The covariances of some variables with some others."""
        names = list(dict.fromkeys([*rows, *columns]))
        system = system.ancestral(names)
        joint = forms.sandwich(system.structure, system.errors, [system.index[v] for v in names])
        return joint.named(names, names).take(rows, columns).named(None)

    def means(self, system: System, names: Sequence[str]) -> Matrix:
        """The means of some variables, as a column."""
        system = system.ancestral(names)
        return system.structure.solve(system.intercepts).take([system.index[v] for v in names])


def substituted(matrix: Matrix, values: Mapping[str, int]) -> Matrix:
    """The matrix at these values, of which it need not use all."""
    return accepting(matrix, values).subs(values)
