"""The field of rational functions: exact arithmetic, always in lowest terms."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from fractions import Fraction
from functools import lru_cache
from typing import Any, TypeAlias

from gaussym.algebra import denominator
from gaussym.algebra.backend import Backend
from gaussym.algebra.denominator import Denominator, Factor
from gaussym.algebra.folding import fold_in_pairs
from gaussym.algebra.formula import Call, Generator, ordered
from gaussym.algebra.registry import BackendLike, get_backend, portable
from gaussym.algebra.ring import Polynomial, Ring


@lru_cache(maxsize=256)
def _ring(backend: Backend[Any], generators: int) -> tuple[Ring, Denominator]:
    """One ring for each size, so that fields of equal generators share entries as they are."""
    ring = Ring(backend, generators)
    return ring, Denominator(ring.one, {})


@lru_cache(maxsize=256)
def _whole(ring: Ring, value: int) -> Denominator:
    """Decimal data have few denominators, and sums group their terms by identity."""
    return Denominator(ring.integer(value), {})


class Quotient:
    """A non-zero polynomial over a denominator other than 1."""

    __slots__ = ("denominator", "numerator")

    def __init__(self, numerator: Polynomial, denominator: Denominator) -> None:
        self.numerator, self.denominator = numerator, denominator


Entry: TypeAlias = Any
"""A `Quotient`, or a bare polynomial: most entries are polynomials, and pay for no wrapper."""

Row: TypeAlias = dict[int, Entry]
"""The non-zero entries of a row, by column."""


def are_polynomials(entries: Iterable[Entry]) -> bool:
    return Quotient not in map(type, entries)


class Field:
    """ℚ(g₀, …, gₙ₋₁) on a backend. Calls such as cos(w) count as independent generators here.

    `known` holds further names that may be given values, to no effect: those of the model that
    a result came from.
    """

    def __init__(
        self, backend: Backend[Any], generators: Iterable[Generator], known: Iterable[str] = ()
    ) -> None:
        self.backend = backend
        self.generators = ordered(generators)
        self.index = {generator: i for i, generator in enumerate(self.generators)}
        self.calls = tuple(g for g in self.generators if isinstance(g, Call))
        self.known = frozenset(known).union(g for g in self.generators if isinstance(g, str))
        self.ring, self.unit = _ring(backend, len(self.generators))
        self.zero: Entry = self.ring.zero
        self.one: Entry = self.ring.one

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (portable(self.backend), self.generators, sorted(self.known))

    def knowing(self, names: Iterable[str]) -> Field:
        """The same field, with more `known` names."""
        field = copy(self)
        field.known = self.known.union(names)
        return field

    def __copy__(self) -> Field:
        field = object.__new__(Field)
        vars(field).update(vars(self))
        return field

    def holds_entries_of(self, other: Field) -> bool:
        return self.ring is other.ring and self.generators == other.generators

    def number(self, value: Fraction | int) -> Entry:
        numerator = self.ring.integer(value.numerator)
        if value.denominator == 1:
            return numerator
        return Quotient(numerator, _whole(self.ring, value.denominator))

    def generator(self, generator: Generator) -> Entry:
        return self.ring.polynomial([(((self.index[generator], 1),), 1)])

    def parts(self, x: Entry) -> tuple[Polynomial, Denominator]:
        return (x.numerator, x.denominator) if type(x) is Quotient else (x, self.unit)

    def quotient(self, numerator: Polynomial, d: Denominator) -> Entry:
        """numerator / d, brought to lowest terms."""
        if d is self.unit or not self.ring.size(numerator):
            return numerator
        return self.coprime(*denominator.cancel(self.ring, numerator, d))

    def coprime(self, numerator: Polynomial, d: Denominator) -> Entry:
        """numerator / d, which the caller knows to be in lowest terms."""
        return Quotient(numerator, d) if d.factors or d.term is not self.ring.one else numerator

    def size(self, x: Entry) -> int:
        """The number of terms in the numerator: 0 exactly when x is 0."""
        return self.ring.size(x.numerator if type(x) is Quotient else x)

    def constant(self, x: Entry) -> Fraction | None:
        """The value of x, if it is a rational number."""
        numerator, d = self.parts(x)
        if d.factors or (top := self.backend.integer(numerator)) is None:
            return None
        bottom = self.backend.integer(d.term)
        return None if bottom is None else Fraction(top, bottom)

    def polynomials(self, entries: Iterable[Entry]) -> Iterator[Polynomial]:
        """The numerators of the entries, and the distinct parts of their denominators."""
        seen: set[Denominator | Factor] = {self.unit}
        for numerator, d in map(self.parts, entries):
            yield numerator
            if d not in seen:
                yield d.term
                yield from (factor.polynomial for factor in d.factors if factor not in seen)
                seen.update([d], d.factors)

    def occurring(self, entries: Iterable[Entry]) -> tuple[Generator, ...]:
        """The generators that occur in the entries, at any depth."""
        found: set[int] = set()
        for p in self.polynomials(entries):
            if len(found) == len(self.generators):
                break
            found.update(self.backend.degrees(p))
        return ordered(self.generators[i] for i in found)

    def equal(self, x: Entry, y: Entry) -> bool:
        (p, d), (q, e), ring = self.parts(x), self.parts(y), self.ring
        return ring.equal(p, q) and (d is e or ring.equal(d.expanded(ring), e.expanded(ring)))

    def negate(self, x: Entry) -> Entry:
        if type(x) is Quotient:
            return Quotient(self.ring.negate(x.numerator), x.denominator)
        return self.ring.negate(x)

    def add(self, x: Entry, y: Entry) -> Entry:
        if type(x) is not Quotient and type(y) is not Quotient:
            return self.ring.sum((x, y))
        return self._sum_of_fractions([self.parts(x), self.parts(y)])

    def subtract(self, x: Entry, y: Entry) -> Entry:
        return self.add(x, self.negate(y))

    def sum(self, entries: Sequence[Entry]) -> Entry:
        return self.dot([self.one] * len(entries), entries)

    def multiply(self, x: Entry, y: Entry) -> Entry:
        ring = self.ring
        if type(x) is not Quotient and type(y) is not Quotient:
            return ring.multiply(x, y)
        (p, d), (q, e) = self.parts(x), self.parts(y)
        if not (ring.size(p) and ring.size(q)):
            return self.zero
        # Both are in lowest terms, so cancelling crosswise is enough, and on smaller operands.
        p, e = denominator.cancel(ring, p, e)
        q, d = denominator.cancel(ring, q, d)
        return self.coprime(ring.multiply(p, q), self._product(d, e))

    def reciprocal(self, x: Entry) -> Entry:
        """1/x, for x that is not 0."""
        if x is self.one:
            return x
        numerator, d = self.parts(x)
        negative, below = denominator.factored(self.ring, numerator)
        above = d.expanded(self.ring)
        return self.coprime(self.ring.negate(above) if negative else above, below)

    def divide(self, x: Entry, y: Entry) -> Entry:
        return self.multiply(x, self.reciprocal(y))

    def power(self, x: Entry, exponent: int) -> Entry:
        """xᵏ; x is not 0 if k is negative."""
        if exponent <= 0:
            return self.power(self.reciprocal(x), -exponent) if exponent else self.one
        numerator, d = self.parts(x)
        if d is not self.unit:
            if d.factors:
                # Expanding it now keeps a denominator within the limits on powers.
                self.ring.power(d.expanded(self.ring), exponent)
            factors = {factor: count * exponent for factor, count in d.factors.items()}
            d = Denominator(self.ring.power(d.term, exponent), factors)
        return self.coprime(self.ring.power(numerator, exponent), d)

    def dot(self, left: Sequence[Entry], right: Sequence[Entry]) -> Entry:
        """Σ xᵢ·yᵢ. Products over the same denominators are summed before anything is cancelled."""
        if len(left) == 1:
            return self.multiply(left[0], right[0])
        if are_polynomials(left) and are_polynomials(right):
            return self.ring.dot(left, right)
        groups: dict[tuple[Denominator, Denominator], list[tuple[Polynomial, Polynomial]]] = {}
        for (p, d), (q, e) in zip(map(self.parts, left), map(self.parts, right), strict=True):
            groups.setdefault((d, e), []).append((p, q))
        if len(groups) == 1:
            (((d, e), pairs),) = groups.items()
            return self.quotient(self.ring.dot(*zip(*pairs, strict=True)), self._product(d, e))
        alike: dict[frozenset[Factor], list[tuple[Polynomial, Denominator]]] = {}
        for (d, e), pairs in groups.items():
            numerator, below = self.ring.dot(*zip(*pairs, strict=True)), self._product(d, e)
            alike.setdefault(frozenset(below.factors), []).append((numerator, below))
        # Unlike denominators are joined in pairs: such sums tend to telescope.
        return fold_in_pairs(self.add, list(map(self._sum_of_fractions, alike.values())))

    def scale(self, x: Entry, row: Row) -> Row:
        """Non-zero x times each entry of a row."""
        if x is self.one:
            self.ring.hold(len(row))
            return dict(row)
        if type(x) is Quotient or not are_polynomials(row.values()):
            return {column: self.multiply(x, y) for column, y in row.items()}
        return dict(zip(row, self.ring.scale(x, row.values()), strict=True))

    def _product(self, d: Denominator, e: Denominator) -> Denominator:
        if d is self.unit or e is self.unit:
            return e if d is self.unit else d
        return denominator.product(self.ring, d, e)

    def _sum_of_fractions(self, fractions: Sequence[tuple[Polynomial, Denominator]]) -> Entry:
        numerators, denominators = zip(*fractions, strict=True)
        if len(set(denominators)) == 1:
            return self.quotient(self.ring.sum(numerators), denominators[0])
        below, multipliers = denominator.common(self.ring, denominators)
        return self.quotient(self.ring.dot(multipliers, numerators), below)


def _unpickle(backend: BackendLike, generators: Iterable[Generator], known: Iterable[str]) -> Field:
    return Field(get_backend(backend), generators, known)


class Element:
    """An entry together with its field."""

    __slots__ = ("entry", "field")

    field: Field
    entry: Entry
