"""Covariances and means as sums of basis functions, each checked against the unrolled model.

Every variable is a sum of responses to errors. The response to an error at time u is the
response to the same error at the time from which the equations repeat, delayed.
So for s ≤ t,

    Cov(x[s], y[t]) = Rₓ(s) Ω_start R_y(t)ᵀ + Σₘ Rₓ(s − m) Ω_step R_y(t − m)ᵀ.

The responses are sums of basis functions, and `antidifference` makes the sum telescope.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from gaussym.algebra import Matrix, Scalar, substituted
from gaussym.timeseries.closed_form.basis import (
    MOST_STEPS,
    Basis,
    BasisFunction,
    Mode,
    Pair,
    as_matrix,
    by_pair,
    collected,
    table,
    telescoped,
)
from gaussym.timeseries.closed_form.characteristic import Characteristic
from gaussym.timeseries.closed_form.conditions import Stability
from gaussym.timeseries.closed_form.long_run import LongRun
from gaussym.timeseries.dynamics import Dynamics, covariances, means
from gaussym.timeseries.errors import require
from gaussym.timeseries.stationary import Stationary, unrolled_autocovariances
from gaussym.timeseries.transfer import Transfer


class CovarianceTerms(NamedTuple):
    """Σ c·f(t − s) + Σ c·f(s − origin)·g(t − origin), over basis functions f and g."""

    by_lag: dict[BasisFunction, Scalar]
    transient: dict[Pair, Scalar]


class Expansion(NamedTuple):
    """Some first values, and then Σ c·f(j), with j = 0 at the first value that is not listed."""

    first: list[Scalar]
    later: dict[BasisFunction, Scalar]

    def scaled(self, factor: Scalar) -> "Expansion":
        later = {function: x * factor for function, x in self.later.items()}
        return Expansion([x * factor for x in self.first], later)


class ClosedForms:
    """Derives the formulas of one process, each once."""

    def __init__(self, dynamics: Dynamics) -> None:
        self.dynamics, self.characteristic = dynamics, Characteristic(dynamics)
        self.timeline, self.backend = dynamics.timeline, dynamics.backend
        self.transfer = Transfer(dynamics)
        self.long_run = LongRun(self.characteristic, self.transfer)
        self.covariance, self.mean = cache(self._covariance), cache(self._mean)
        self.autocovariance, self._response = cache(self._autocovariance), cache(self._respond)
        self._part = cache(self._stationary_part)

    @cached_property
    def stationary(self) -> Stationary:
        """The stationary distribution of all the series. Raises if there is none."""
        _ = self.long_run.whole
        return Stationary(self.dynamics)

    def settled(self, *names: str) -> tuple["ClosedForms", Stability]:
        """A stationary process with these series, and what it assumes. Raises if there is none."""
        names = tuple(dict.fromkeys(names))
        return self._part(*names), self.long_run.stability(*names)

    def telescoped(
        self, left: Basis, right: Basis, added: Mapping[Pair, Scalar]
    ) -> dict[Pair, Scalar]:
        """See the function of this name. Raises where that has no answer."""
        if (found := telescoped(left, right, added, self.backend)) is None:
            raise self.characteristic.refusal("only some of two factors' roots are reciprocal")
        return found

    def is_far(self, steps: int) -> bool:
        """Whether this is well past the first values, which a closed form lists one by one."""
        listed = self.timeline.error_lag + self.timeline.max_lag * len(self.dynamics.series)
        return steps > MOST_STEPS + listed

    def lag_basis(self, y: str) -> Basis:
        """Sequences that span the stationary Cov(x[t], y[t+k]) for k ≥ 0, whichever x is."""
        return self.characteristic.basis(y, max(self.timeline.max_lag, self.timeline.error_lag + 1))

    def _stationary_part(self, *names: str) -> "ClosedForms":
        part = self.long_run.part(*names)
        return self if part is self.dynamics else ClosedForms(part)

    def _covariance(self, x: str, y: str) -> CovarianceTerms:
        """Cov(x[s], y[t]) for s ≤ t."""
        (left, down), (right, across) = self._response(x), self._response(y)
        _, at_start, per_step = self._sources
        # The term of the sum over m, as weights on products of basis functions.
        added = by_pair(down @ per_step @ across.T, left.functions, right.functions)
        antidifferences = self.telescoped(left, right, added)
        transient = [
            *by_pair(down @ at_start @ across.T, left.functions, right.functions).items(),
            *added.items(),
            *((pair, -value) for pair, value in antidifferences.items()),
        ]
        terms = CovarianceTerms(
            collected((v, value * u(0)) for (u, v), value in antidifferences.items()),
            self._within_range(collected(transient), x, y),
        )
        self._check_covariance(terms, x, y, len(left.functions) + len(right.functions) + 2)
        return terms

    def _mean(self, x: str) -> Expansion:
        """E x[t], from the series' first time on."""
        timeline, first = self.timeline, self.timeline.first(x)
        forced = timeline.repeats_from - timeline.origin
        basis = self.characteristic.basis(x, forced, with_intercepts=True)
        basis = Basis(max(0, basis.impulses + timeline.origin - first), basis.modes)

        def values(dynamics: Dynamics, count: int) -> Matrix:
            names = self._variables(x, range(first, first + count))
            return means(dynamics.until(first + count), names)

        expansion = fitted(basis, values(self.dynamics, len(basis.functions)))
        unrolled = values(self.dynamics.test_point.dynamics, 2 * len(basis.functions) + 2)
        self._check_expansion(expansion, unrolled, f"the mean of {x}")
        return expansion

    def _autocovariance(self, x: str, y: str) -> Expansion:
        """The stationary Cov(x[t], y[t+k]) for k ≥ 0."""
        tested, basis = self.dynamics.test_point.dynamics, self.lag_basis(y)
        values = self.stationary.by_lag(x, y, range(len(basis.functions)))
        expansion = fitted(basis, Matrix(values, self.backend))
        unrolled = unrolled_autocovariances(tested, x, y, range(2 * len(basis.functions) + 2))
        self._check_expansion(expansion, unrolled, f"the autocovariance of {x} and {y}")
        return expansion

    @cached_property
    def _sources(self) -> tuple[list[str], Matrix, Matrix]:
        """The equations whose errors make up Ω_start and Ω_step, and those two matrices."""
        timeline, system = self.timeline, self.dynamics.sample
        places = timeline.places(timeline.origin + len(system.names))
        times = [places[v][1] if v in places else timeline.repeats_from - 1 for v in system.names]
        cells = system.finite_errors.entries()
        earlier = {(i, j): min(times[i], times[j]) for i, j in cells}
        start = {cell: x for cell, x in cells.items() if earlier[cell] < timeline.repeats_from}
        step = {cell: x for cell, x in cells.items() if earlier[cell] == timeline.repeats_from}
        used = sorted({i for i, _ in start | step})
        at_start, per_step = (
            Matrix.from_entries(system.structure.shape, part, self.backend).take(used, used)
            for part in (start, step)
        )
        return [system.names[i] for i in used], at_start, per_step

    def _respond(self, name: str) -> tuple[Basis, Matrix]:
        """A series' response to each error, as weights on basis functions of t − origin."""
        timeline, origin = self.timeline, self.timeline.origin
        basis = self.characteristic.basis(
            name, timeline.repeats_from + timeline.error_lag - origin + 1
        )
        basis = Basis(max(basis.impulses, timeline.first(name) - origin), basis.modes)
        times = range(timeline.first(name), origin + len(basis.functions))
        names, sources = self._variables(name, times), self._sources[0]
        system = self.dynamics.until(times.stop).ancestral(names)
        units = {(system.index[v], k): 1 for k, v in enumerate(sources) if v in system.index}
        shocks = Matrix.from_entries((len(system.names), len(sources)), units, self.backend)
        chosen = {(t - origin, system.index[v]): 1 for t, v in zip(times, names, strict=True)}
        pick = Matrix.from_entries((len(basis.functions), len(system.names)), chosen, self.backend)
        return basis, basis.fit(pick @ system.structure.solve(shocks))

    def _within_range(self, transient: Mapping[Pair, Scalar], x: str, y: str) -> dict[Pair, Scalar]:
        """The same function of s ≤ t, without the impulses that only act outside that range."""
        low, high = (self.timeline.first(name) - self.timeline.origin for name in (x, y))
        kept: list[tuple[Pair, Scalar]] = []
        for (u, v), value in transient.items():
            if v.mode is None:
                times = range(low, v.shift + 1 if v.shift >= high else 0)
                kept += [((BasisFunction(None, 0, i), v), value * u(i)) for i in times if u(i)]
            elif u.mode is not None or u.shift >= low:
                kept.append(((u, v), value))
        return collected(kept)

    def _check_covariance(self, terms: CovarianceTerms, x: str, y: str, count: int) -> None:
        (point, tested), origin = self.dynamics.test_point, self.timeline.origin
        down, across = (range(self.timeline.first(v), origin + count + 1) for v in (x, y))
        unrolled = covariances(
            tested.until(origin + count), self._variables(x, down), self._variables(y, across)
        )
        left, right = (list(dict.fromkeys(p[side] for p in terms.transient)) for side in (0, 1))
        weights = substituted(as_matrix(terms.transient, left, right, self.backend), point)
        rows = self._table(left, (s - origin for s in down))
        gaps = unrolled - rows @ weights @ self._table(right, (t - origin for t in across)).T
        by_lag = self._sampled(terms.by_lag, count + 1)
        pairs = ((i, j, t - s) for i, s in enumerate(down) for j, t in enumerate(across))
        require(
            all(gaps.scalar(i, j) == by_lag[k] for i, j, k in pairs if k >= 0),
            f"the covariance of {x} and {y}",
        )

    def _check_expansion(self, expansion: Expansion, unrolled: Matrix, what: str) -> None:
        first = [substituted(value, self.dynamics.test_point.values) for value in expansion.first]
        later = self._sampled(expansion.later, unrolled.shape[0] - len(first))
        require(unrolled == [*first, *later], what)

    def _sampled(self, weights: Mapping[BasisFunction, Scalar], count: int) -> list[Scalar]:
        point = self.dynamics.test_point.values
        cells = {(k, 0): substituted(x, point) for k, x in enumerate(weights.values())}
        column = Matrix.from_entries((len(weights), 1), cells, self.backend)
        values = self._table(list(weights), range(count)) @ column
        return [values.scalar(j) for j in range(count)]

    def _table(self, functions: Sequence[BasisFunction], times: Iterable[int]) -> Matrix:
        """The basis functions at the test point."""
        point = self.dynamics.test_point.values
        at = cache(lambda mode: Mode(tuple(substituted(w, point) for w in mode.weights)))
        sampled = [w if w.mode is None else w._replace(mode=at(w.mode)) for w in functions]
        return table(sampled, times, self.backend)

    def _variables(self, name: str, times: Iterable[int]) -> list[str]:
        return [self.timeline.variable(name, time) for time in times]


def fitted(basis: Basis, values: Matrix) -> Expansion:
    """The sequence with these first values.

    The values that impulses touch are listed, and the modes are fitted to those after them.
    Fitting from 0 would run the modes backwards, which divides by their roots.
    """
    weights = basis.fit(values)
    count = max((k + 1 for k in range(basis.impulses) if weights.scalar(k)), default=0)
    smooth = Basis(0, basis.modes)
    later = smooth.fit(values.take(range(count, count + len(smooth.functions))))
    return Expansion(
        [values.scalar(k) for k in range(count)],
        collected((smooth.functions[k], value) for (k, _), value in later.entries().items()),
    )
