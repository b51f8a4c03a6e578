"""Wright's rules, by which a covariance in a model without feedback is traced along its arrows.

If xᵢ comes after xⱼ, then

    Cov(xᵢ, xⱼ) = Cov(eᵢ, xⱼ) + Σₚ B[i, p] Cov(xₚ, xⱼ)
    Cov(eᵢ, xⱼ) = Ω[i, j] + Σₚ B[j, p] Cov(eᵢ, xₚ)

and the tracing stops where the two paths meet at a variable whose total variance is stated.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")


class _Pair(NamedTuple):
    """Cov(xᵢ, xⱼ), or Cov(eᵢ, xⱼ)."""

    i: int
    j: int
    of_error: bool = False


class Tracing(Generic[T]):
    """Covariances in any kind of number that has `one` and a `dot` product, each derived once.

    `order` lists the variables, each after its parents. `parents` holds the rows of B, and `errors`
    those of Ω, whose diagonal is not read where `totals` has the variance.

    >>> def dot(xs, ys): return sum(x * y for x, y in zip(xs, ys))
    >>> chain = Tracing([0, 1, 2], [{}, {0: 2}, {1: 3}], [{}, {}, {}], {0: 1, 1: 5, 2: 50}, 1, dot)
    >>> chain.covariance(1, 2), chain.explained(2)
    (15, 45)
    """

    def __init__(
        self,
        order: Sequence[int],
        parents: Sequence[Mapping[int, T]],
        errors: Sequence[Mapping[int, T]],
        totals: Mapping[int, T],
        one: T,
        dot: Callable[[Sequence[T], Sequence[T]], T],
    ) -> None:
        self.rank = {i: k for k, i in enumerate(order)}
        self.parents, self.errors, self.totals = parents, errors, totals
        self._one, self._dot = one, dot
        self._values: dict[_Pair, T] = {}

    def covariance(self, i: int, j: int) -> T:
        """Cov(xᵢ, xⱼ)."""
        return self._value(self._pair(i, j))

    def with_error(self, i: int, j: int) -> T:
        """Cov(eᵢ, xⱼ), for an xⱼ that comes before xᵢ."""
        return self._value(_Pair(i, j, of_error=True))

    def explained(self, i: int) -> T:
        """Var(xᵢ) − Var(eᵢ) = Σₚ B[i, p] (Cov(xᵢ, xₚ) + Cov(eᵢ, xₚ))."""
        _, terms = self._explained_terms(i)
        return self._dot([weight for weight, _ in terms], [self._value(x) for _, x in terms])

    def _pair(self, i: int, j: int) -> _Pair:
        return _Pair(i, j) if self.rank[i] >= self.rank[j] else _Pair(j, i)

    def _value(self, wanted: _Pair) -> T:
        """Depth first, on a stack of its own, since a chain may be longer than Python's."""
        values, pending = self._values, [wanted]
        while pending:
            if (pair := pending.pop()) in values:
                continue
            constants, terms = self._terms(pair)
            if missing := [other for _, other in terms if other not in values]:
                pending += [pair, *missing]
                continue
            weights = [self._one] * len(constants) + [weight for weight, _ in terms]
            values[pair] = self._dot(weights, constants + [values[other] for _, other in terms])
        return values[wanted]

    def _terms(self, pair: _Pair) -> tuple[list[T], list[tuple[T, _Pair]]]:
        """The covariance as a sum of constants, and of other covariances times weights."""
        i, j, of_error = pair
        if of_error:
            own = [self.errors[i][j]] if j in self.errors[i] else []
            return own, [(b, _Pair(i, p, of_error=True)) for p, b in self.parents[j].items()]
        if i == j:
            return ([self.totals[i]], []) if i in self.totals else self._explained_terms(i)
        terms = [(b, self._pair(p, j)) for p, b in self.parents[i].items()]
        if self.is_correlated(i):
            terms.append((self._one, _Pair(i, j, of_error=True)))
        return [], terms

    def _explained_terms(self, i: int) -> tuple[list[T], list[tuple[T, _Pair]]]:
        """Var(xᵢ), as its error's variance and the rest."""
        terms = [(b, _Pair(i, p)) for p, b in self.parents[i].items()]
        if self.is_correlated(i):
            terms += [(b, _Pair(i, p, of_error=True)) for p, b in self.parents[i].items()]
        return [self.errors[i][i]] if i in self.errors[i] else [], terms

    def is_correlated(self, i: int) -> bool:
        """Whether the error of xᵢ has a covariance with another."""
        return len(self.errors[i]) > (i in self.errors[i])
