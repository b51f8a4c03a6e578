"""A Gaussian's density as a product of independent normal residuals, one for each variable.

Each equation starts as such a residual. A variable is integrated out by reversing the arrows from
it to its children, one child at a time, until no other equation has it. On a state-space model
this is the Kalman filter. Variances are only added, multiplied and divided, so floats do not
cancel in them. It works in any `Domain`.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from heapq import heappop, heappush
from typing import Generic, NamedTuple

from gaussym.algebra import Domain, E
from gaussym.model.density.residuals import REST, Residual, Residuals, put_in
from gaussym.resources.progress import steps


class Innovations(NamedTuple, Generic[E]):
    """The density is ∏ N(value; 0, variance) · ∏ |volume|^exponent, over these pairs."""

    residuals: list[tuple[E, E]]
    volumes: list[tuple[E, int]]


def innovations(
    equations: Residuals[E],
    kept: Sequence[int],
    given: Sequence[int],
    values: Mapping[int, E],
    variances_once: bool = False,
) -> Innovations[E]:
    """The density of x[kept] given x[given], which no exact relation ties, at xⱼ = values[j].

    `variances_once` writes u·v/(u + v) as 1/(1/u + 1/v). That has a pole where a variance is 0, but
    in a formula that shares no parts, a chain's variance would else double in size at each step.
    """
    domain, order = equations.domain, equations.order
    # To condition, the kept variables are integrated out too, and what that takes away is theirs.
    known = {j: values[j] for j in given or kept}
    residuals = {
        i: Residual(put_in(domain, x.weights, known), x.variance) for i, x in equations.rows.items()
    }
    elimination = _Elimination(domain, residuals, order, variances_once)
    hidden = set(order).difference(kept, given)
    volumes = [(weight, -1) for _, weight, _ in elimination.remove(hidden)]
    if given:
        volumes = []
        final = [
            Residual(put_in(domain, {j: domain.one} | own.weights, values), own.variance)
            for j, _, own in elimination.remove(kept)
        ]
    else:
        volumes += [(x, 1) for x in equations.determinants]
        final = [residuals[i] for i in order if i in residuals]
    return Innovations([(x.weights.get(REST, domain.zero), x.variance) for x in final], volumes)


class _Elimination(Generic[E]):
    """Takes variables out of some residuals, which it changes in place."""

    def __init__(
        self,
        domain: Domain[E],
        residuals: dict[int, Residual[E]],
        order: Sequence[int],
        variances_once: bool,
    ) -> None:
        self._domain, self._residuals, self._variances_once = domain, residuals, variances_once
        self._place = {i: k for k, i in enumerate(order)}
        self._holders: defaultdict[int, set[int]] = defaultdict(set)
        self._loads = Counter[int]()
        for i, residual in residuals.items():
            self._put(i, residual)

    def remove(self, variables: Collection[int]) -> Iterator[tuple[int, E, Residual[E]]]:
        """Each variable, the weight that was divided by, and its residual given all those left.

        The variable whose residuals have the fewest unknowns in all goes first. That keeps the
        residuals short, and keeps many of them from being carried along a chain.
        """
        pending = set(variables)
        queue = sorted(map(self._priority, pending))
        for _ in steps(range(len(pending)), "integrating"):
            entry = heappop(queue)
            while entry[-1] not in pending or entry != self._priority(entry[-1]):
                entry = heappop(queue)  # the variable has changed or gone since it was queued
            pending.remove(j := entry[-1])
            neighbours = {k for i in self._holders[j] for k in self._residuals[i].weights}
            yield j, *self._remove(j)
            for k in neighbours & pending:
                heappush(queue, self._priority(k))

    def _priority(self, j: int) -> tuple[int, int, int]:
        return self._loads[j], self._place[j], j

    def _remove(self, j: int) -> tuple[E, Residual[E]]:
        # Its own equation comes first: that of a child would divide by a slope, which may be 0.
        # Then come the observed children. After an unknown one, they would take that on.
        def urgency(i: int) -> tuple[bool, bool, int, int]:
            unknowns = self._residuals[i].weights.keys() - {REST}
            return i != j, i in unknowns, len(unknowns), self._place[i]

        order = sorted(self._holders[j], key=urgency)
        rows = {i: self._take(i) for i in order}
        slopes = {i: row.weights.pop(j) for i, row in rows.items()}
        first = next(i for i in order if not self._domain.is_zero(slopes[i]))
        own = self._divided(rows.pop(first), slopes[first])
        for i, child in rows.items():
            own, child = self._reversed(own, slopes[i], child)
            self._put(i, child)
        return slopes[first], own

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
