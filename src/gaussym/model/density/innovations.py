"""A Gaussian's density as a product of independent normal residuals, one for each variable.

Each equation starts as such a residual. A variable is integrated out by reversing the arrows from
it to its children, one child at a time, until no other equation has it. On a state-space model
this is the Kalman filter. Variances are only added, multiplied and divided, so floats do not
cancel in them. It works in any `Domain`.

A variable with a flat prior has no equation, so a child's takes its place, divided by the slope.
A slope that is a formula may be 0 where the density exists, as x₂ − x₁ is for tied covariates. Such
a variable comes last, and its least-squares estimate is put into the residuals.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from typing import Generic

from gaussym.algebra import Domain, E
from gaussym.model.density.residuals import REST, Residual, Residuals, put_in
from gaussym.resources.progress import steps


@dataclass(frozen=True)
class Innovations(Generic[E]):
    """The density is ∏ N(value; 0, variance) · ∏ |volume|^exponent · ∏ √(2π/precision)."""

    residuals: list[tuple[E, E]]
    volumes: list[tuple[E, int]]
    precisions: list[E]
    """Those of the least-squares estimates that stand in the residuals."""

    @property
    def dimension(self) -> int:
        """How many factors 1/√(2π) the density has."""
        return len(self.residuals) - len(self.precisions)


def innovations(
    equations: Residuals[E],
    kept: Sequence[int],
    given: Sequence[int],
    values: Mapping[int, E],
    is_number: Callable[[E], bool],
    variances_once: bool = False,
) -> Innovations[E]:
    """The density of x[kept] given x[given], which no exact relation ties, at xⱼ = values[j].

    `is_number` tells the slopes that can be divided by at all values of the parameters.
    `variances_once` writes u·v/(u + v) as 1/(1/u + 1/v). That has a pole where a variance is 0, but
    in a formula that shares no parts, a chain's variance would else double in size at each step.
    """
    domain, order = equations.domain, equations.order
    # To condition, the kept variables are integrated out too, and what that takes away is theirs.
    known = {j: values[j] for j in given or kept}
    residuals = {
        i: Residual(put_in(domain, x.weights, known), x.variance) for i, x in equations.rows.items()
    }
    elimination = _Elimination(domain, residuals, order, is_number, variances_once)
    hidden = set(order).difference(kept, given)
    elimination.remove(hidden)
    if given:
        volumes, precisions = [], []
        final = [
            Residual(put_in(domain, {j: domain.one} | own.weights, values), own.variance)
            for j, own in elimination.remove(kept).items()
        ]
    else:
        volumes = [(x, -1) for x in elimination.divisors] + [(x, 1) for x in equations.determinants]
        precisions = elimination.precisions
        final = [residuals[i] for i in order if i in residuals]
    pairs = [(x.weights.get(REST, domain.zero), x.variance) for x in final]
    return Innovations(pairs, volumes, precisions)


class _Elimination(Generic[E]):
    """Takes variables out of some residuals, which it changes in place.

    Each variable adds to the `divisors` or, if it is estimated, to the `precisions`.
    """

    def __init__(
        self,
        domain: Domain[E],
        residuals: dict[int, Residual[E]],
        order: Sequence[int],
        is_number: Callable[[E], bool],
        variances_once: bool,
    ) -> None:
        self._domain, self._residuals = domain, residuals
        self._is_number, self._variances_once = is_number, variances_once
        self.divisors: list[E] = []
        self.precisions: list[E] = []
        self._postponed: set[int] = set()
        self._place = {i: k for k, i in enumerate(order)}
        self._holders: defaultdict[int, set[int]] = defaultdict(set)
        self._loads = Counter[int]()
        for i, residual in residuals.items():
            self._put(i, residual)

    def remove(self, variables: Collection[int]) -> dict[int, Residual[E]]:
        """Each variable's residual given all those that are left after it.

        The variable whose residuals have the fewest unknowns in all goes first. That keeps the
        residuals short, and keeps many of them from being carried along a chain.
        """
        pending, removed = set(variables), {}
        queue = sorted(map(self._priority, pending))
        for _ in steps(range(len(pending)), "integrating"):
            pending.remove(j := self._next(queue, pending))
            neighbours = {k for i in self._holders[j] for k in self._residuals[i].weights}
            removed[j] = self._remove(j)
            for k in neighbours & pending:
                heappush(queue, self._priority(k))
        return removed

    def _priority(self, j: int) -> tuple[int, ...]:
        return j in self._postponed, self._loads[j], self._place[j], j

    def _next(self, queue: list[tuple[int, ...]], pending: Collection[int]) -> int:
        while True:
            j = (entry := heappop(queue))[-1]
            if j not in pending or entry != self._priority(j):
                continue  # the variable has changed or gone since it was queued
            if j in self._postponed or self._has_pivot(j):
                return j
            self._postponed.add(j)
            heappush(queue, self._priority(j))

    def _has_pivot(self, j: int) -> bool:
        return j in self._holders[j] or any(self._is_pivot(i, j) for i in self._holders[j])

    def _is_pivot(self, i: int, j: int) -> bool:
        """Whether dividing residual i by its slope in xⱼ brings in no pole."""
        slope = self._residuals[i].weights[j]
        is_safe = i == j or len(self._holders[j]) == 1 or self._is_number(slope)
        return is_safe and not self._domain.is_zero(slope)

    def _in_order(self, j: int) -> list[int]:
        """The residuals that have xⱼ."""

        # Its own equation comes first: that of a child would divide by a slope, which may be 0.
        # Then come the observed children. After an unknown one, they would take that on.
        def urgency(i: int) -> tuple[bool, bool, int, int]:
            unknowns = self._residuals[i].weights.keys() - {REST}
            return i != j, i in unknowns, len(unknowns), self._place[i]

        return sorted(self._holders[j], key=urgency)

    def _remove(self, j: int) -> Residual[E]:
        domain, order = self._domain, self._in_order(j)
        first = next((i for i in order if self._is_pivot(i, j)), None)
        rows = {i: self._take(i) for i in order}
        slopes = {i: row.weights.pop(j) for i, row in rows.items()}
        if first is None:
            # An exact equation leaves nothing to estimate.
            exact = (i for i in order if not domain.size(rows[i].variance))
            first = next((i for i in exact if not domain.is_zero(slopes[i])), None)
        if first is None:
            return self._estimated(rows, slopes)
        self.divisors.append(slopes[first])
        own = self._divided(rows.pop(first), slopes[first])
        for i, child in rows.items():
            own, child = self._reversed(own, slopes[i], child)
            self._put(i, child)
        return own

    def _estimated(self, rows: Mapping[int, Residual[E]], slopes: Mapping[int, E]) -> Residual[E]:
        """From slopeᵢ·x + rᵢ ~ N(0, vᵢ): x + r ~ N(0, 1/p), with p = Σ slopeᵢ²/vᵢ and

        r = Σ slopeᵢ·rᵢ/(vᵢ·p). Each rᵢ − slopeᵢ·r stays, with its variance.
        """
        domain = self._domain
        felt = [i for i in rows if domain.size(slopes[i])]
        gains = [domain.multiply(slopes[i], domain.reciprocal(rows[i].variance)) for i in felt]
        self.precisions.append(precision := domain.dot(gains, [slopes[i] for i in felt]))
        variance = domain.reciprocal(precision)
        total = domain.combination(gains, [rows[i].weights for i in felt])
        own = domain.combination([variance], [total])
        left = {
            i: domain.combination([domain.one, domain.negate(slopes[i])], [rows[i].weights, own])
            for i in felt
        }
        for i, row in rows.items():
            self._put(i, Residual(left.get(i, row.weights), row.variance))
        return Residual(own, variance)

    def _take(self, i: int) -> Residual[E]:
        for j in (unknowns := self._residuals[i].weights.keys() - {REST}):
            self._holders[j].remove(i)
            self._loads[j] -= len(unknowns)
        return self._residuals.pop(i)

    def _put(self, i: int, residual: Residual[E]) -> None:
        self._residuals[i] = residual
        for j in (unknowns := residual.weights.keys() - {REST}):
            self._holders[j].add(i)
            self._loads[j] += len(unknowns)

    def _divided(self, residual: Residual[E], weight: E) -> Residual[E]:
        domain = self._domain
        if domain.equal(weight, domain.one):
            return residual
        scale = domain.reciprocal(weight)
        variance = domain.multiply(domain.multiply(residual.variance, scale), scale)
        return Residual(domain.combination([scale], [residual.weights]), variance)

    def _reversed(
        self, own: Residual[E], slope: E, child: Residual[E]
    ) -> tuple[Residual[E], Residual[E]]:
        """From x + r ~ N(0, u) and slope·x + s ~ N(0, v), by Bayes' rule: x given both, and

        s − slope·r ~ N(0, slope²·u + v).
        """
        domain, u, v = self._domain, own.variance, child.variance
        multiply, reciprocal = domain.multiply, domain.reciprocal
        rows = [child.weights, own.weights]
        difference = domain.combination([domain.one, domain.negate(slope)], rows)
        if not domain.size(u) or (not domain.size(v) and domain.is_zero(slope)):
            return own, Residual(difference, v)
        square = multiply(slope, slope)
        marginal = Residual(difference, domain.add(multiply(square, u), v))
        if not domain.size(v):
            return self._divided(child, slope), marginal
        over_total = reciprocal(marginal.variance)
        gain, share = multiply(multiply(slope, u), over_total), multiply(v, over_total)
        if self._variances_once:
            variance = reciprocal(domain.add(reciprocal(u), multiply(square, reciprocal(v))))
        else:
            variance = multiply(share, u)
        return Residual(domain.combination([gain, share], rows), variance), marginal
