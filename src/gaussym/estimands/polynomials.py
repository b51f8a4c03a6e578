"""Polynomials in the unknowns, with coefficients that are steps on the observed moments."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, reduce
from math import prod
from operator import and_
from typing import TypeAlias

from gaussym.algebra import Domain
from gaussym.estimands.planted import OutOfReachError, Planted
from gaussym.expressions.formula import Call, Formula, Generator, Terms

Monomial: TypeAlias = tuple[int, ...]
"""The numbers of some unknowns in order, each as often as its exponent says."""

Polynomial: TypeAlias = dict[Monomial, int]
"""The coefficient of each monomial: a step, or its residue. It is never changed once made."""

UNIT: Polynomial = {(): 1}

_MOST_ROWS = 100  # of a determinant, whose expansion is recursive


class Ring:
    """The unknowns are the estimated parameters, the calls on them, and reciprocals.

    Each reciprocal t of a polynomial p adds t·p − 1 to the `relations`, so that no equation has a
    denominator. A root r of p adds r² − p, or the like, and r = |p| adds r² − p².
    """

    def __init__(self, planted: Planted) -> None:
        self.planted = planted
        self.unknowns: dict[Generator, int] = {}
        self.relations: list[Polynomial] = []
        self._residues: list[int] = []
        self._estimated = set(planted.observation.own_parameters)
        self._reciprocals: dict[frozenset[tuple[Monomial, int]], Polynomial] = {}

    @property
    def size(self) -> int:
        """The number of unknowns."""
        return len(self._residues)

    def read(self, formula: Formula) -> Polynomial:
        above, below = map(self._terms, formula)
        return self.multiply(above, self.reciprocal(below))

    def residues(self, p: Polynomial) -> Polynomial:
        """The polynomial at the planted moments."""
        residue = self.planted.residue
        return {m: r for m, x in p.items() if (r := residue[x])}

    def value(self, p: Polynomial) -> int:
        """The polynomial at the planted moments and the planted solution."""
        terms = (x * prod(self._residues[u] for u in m) for m, x in self.residues(p).items())
        return sum(terms) % self.planted.point.prime

    def dot(self, pairs: Iterable[tuple[Polynomial, Polynomial]]) -> Polynomial:
        """Σ p·q."""
        add, multiply = self.planted.add, self.planted.multiply
        total: Polynomial = {}
        for p, q in pairs:
            for m, x in p.items():
                for n, y in q.items():
                    key = tuple(sorted(m + n)) if m and n else m or n
                    term = multiply(x, y)
                    total[key] = add(total[key], term) if key in total else term
        return {m: x for m, x in total.items() if x}

    def multiply(self, p: Polynomial, q: Polynomial) -> Polynomial:
        return self.dot([(p, q)])

    def subtract(self, p: Polynomial, q: Polynomial) -> Polynomial:
        return self.dot([(p, UNIT), (q, {(): -1})]) if q else p

    def reciprocal(self, p: Polynomial) -> Polynomial:
        if is_constant(p):
            return {(): self.planted.reciprocal(p[()])}
        if (key := frozenset(p.items())) not in self._reciprocals:
            residue = self.planted.point.domain.reciprocal(self.value(p))
            reciprocal: Polynomial = {(self._new(residue),): 1}
            self._reciprocals[key] = reciprocal
            self.relations.append(self.subtract(self.multiply(reciprocal, p), UNIT))
        return self._reciprocals[key]

    def determinant(self, rows: Sequence[Mapping[int, Polynomial]]) -> Polynomial:
        """That of a square matrix whose columns have any numbers, by expansion in minors."""
        if len(rows) > _MOST_ROWS:
            raise OutOfReachError

        @cache
        def minor(columns: tuple[int, ...]) -> Polynomial:
            if not columns:
                return UNIT
            self.planted.spend(len(columns))
            row = rows[-len(columns)]
            return self.dot(
                (negated(row[j]) if k % 2 else row[j], minor(columns[:k] + columns[k + 1 :]))
                for k, j in enumerate(columns)
                if j in row
            )

        return minor(tuple(sorted({j for row in rows for j in row})))

    def _terms(self, terms: Terms) -> Polynomial:
        return self.dot(
            (
                {(): self.planted.recorded.number(c)},
                reduce(self.multiply, (self._power(g, e) for g, e in monomial), UNIT),
            )
            for monomial, c in terms
        )

    def _power(self, generator: Generator, exponent: int) -> Polynomial:
        self.planted.spend(exponent**2)
        names = generator.generators if isinstance(generator, Call) else (generator,)
        if self._estimated.isdisjoint(names):
            return reduce(self.multiply, [{(): self.planted.constant(generator)}] * exponent)
        if generator not in self.unknowns:
            self.unknowns[generator] = self._new(self.planted.point.value(Formula.of(generator)))
            if isinstance(generator, Call) and (generator.root or generator.function == "abs"):
                p = self.read(generator.arguments[0])
                power = self._power(generator, generator.root or 2)
                self.relations.append(
                    self.subtract(power, p if generator.root else self.multiply(p, p))
                )
        return {(self.unknowns[generator],) * exponent: 1}

    def _new(self, residue: int) -> int:
        self._residues.append(residue)
        return len(self._residues) - 1


def is_constant(p: Polynomial) -> bool:
    return not any(p)


def negated(p: Polynomial) -> Polynomial:
    return {m: -x for m, x in p.items()}


def unknowns_of(p: Iterable[Monomial]) -> set[int]:
    return {u for monomial in p for u in monomial}


def substituted(p: Polynomial, values: Mapping[int, int], domain: Domain[int]) -> Polynomial:
    """The polynomial with values for some unknowns, and without the terms that are then 0."""
    total: Polynomial = {}
    for monomial, x in p.items():
        if domain.is_zero(x):
            continue
        for u in monomial:
            if u in values:
                x = domain.multiply(x, values[u])
        key = tuple([u for u in monomial if u not in values])
        total[key] = domain.add(total[key], x) if key in total else x
    return {m: x for m, x in total.items() if not domain.is_zero(x)}


def primitive(p: Polynomial) -> Polynomial:
    """An equation without the unknowns that divide all its terms, since no generic one is 0."""
    if not p or () in p or not set.intersection(*map(set, p)):
        return p
    common = reduce(and_, map(Counter, p))
    return {tuple((Counter(m) - common).elements()): x for m, x in p.items()}
