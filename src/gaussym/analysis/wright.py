"""Treks by Wright's rules, for a model without feedback whose total variances are stated.

A trek goes back along arrows and then forward, never back again. It passes no variable twice, and
turns at a variable, whose total variance it takes, or along one two-headed arrow. The treks of the
general rule that share a variable are all in the total variance of the last one that they share.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import prod

from gaussym.algebra import Scalar
from gaussym.model.system import System
from gaussym.model.total_variances import recursive_order, traced_variance
from gaussym.model.tracing import Tracing

Path = tuple[int, ...]


class WrightsRules:
    """The treks of one system. Counting them is tracing with 1 for every arrow and variance."""

    def __init__(self, system: System, order: list[int]) -> None:
        self.system, size = system, len(system.names)
        parents = [dict.fromkeys(row, 1) for row in system.parents]
        errors: list[dict[int, int]] = [{} for _ in range(size)]
        for i, j in system.errors.nonzero():
            errors[i][j] = 1
        # No trek turns at a constant, such as a variable that `do` has set.
        varies: dict[int, int] = {}
        for i in order:
            varies[i] = int(bool(errors[i]) or any(varies[p] for p in parents[i]))
        self._counts = Tracing(order, parents, errors, varies, 1, _dot)
        self._order, self._variances = order, dict[int, Scalar]()

    @classmethod
    def of(cls, system: System) -> WrightsRules | None:
        """The rules, if the system has a stated total variance and no feedback."""
        if system.flat or system.index.keys().isdisjoint(system.declarations.variances):
            return None
        order = recursive_order(normalized := system.normalized())
        return None if order is None else cls(normalized, order)

    def count(self, x: int, y: int) -> int:
        return self._counts.covariance(x, y)

    def turn(self, i: int, j: int) -> Scalar:
        """The factor of a trek whose two paths begin at xᵢ and xⱼ."""
        if i != j:
            return self.system.errors.scalar(i, j)
        if i not in self._variances:
            self._variances[i] = traced_variance(self.system, self._order, i)
        return self._variances[i]

    def treks(self, x: int, y: int) -> Iterator[list[tuple[str, ...]]]:
        """Each trek's paths down to x and to y, by name."""
        for paths in self._paths(x, y):
            yield [tuple(self.system.names[i] for i in path) for path in paths]

    def _paths(self, x: int, y: int) -> Iterator[tuple[Path, Path]]:
        """The path whose top comes later always moves first, so the two only meet at their tops."""
        counts = self._counts
        pending: list[tuple[Path, Path]] = [((x,), (y,))]
        while pending:
            left, right = pending.pop()
            if not counts.covariance(left[0], right[0]):
                continue
            if left[0] == right[0]:
                yield left, right
            elif counts.rank[left[0]] > counts.rank[right[0]]:
                yield from ((left, path) for path in self._across(left[0], right))
                pending += (((p, *left), right) for p in reversed([*counts.parents[left[0]]]))
            else:
                yield from ((path, right) for path in self._across(right[0], left))
                pending += ((left, (p, *right)) for p in reversed([*counts.parents[right[0]]]))

    def _across(self, source: int, start: Path) -> Iterator[Path]:
        """The ways to lengthen a path up to a variable whose error covaries with the source's."""
        counts, pending = self._counts, [start]
        while pending and counts.is_correlated(source):
            path = pending.pop()
            if counts.with_error(source, path[0]):
                if path[0] in counts.errors[source]:
                    yield path
                pending += ((p, *path) for p in reversed([*counts.parents[path[0]]]))


def _dot(weights: Sequence[int], values: Sequence[int]) -> int:
    return sum(map(prod, zip(weights, values, strict=True)))
