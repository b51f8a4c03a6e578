"""The field of rational functions: the `Domain` of every exact result."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from copy import copy
from typing import Any, cast

from gaussym.algebra.backend import Backend
from gaussym.algebra.domain import Domain, Row, Rows, Solver, stored_entries
from gaussym.algebra.linalg import sparse
from gaussym.algebra.rational import clearing, conversion, denominator, engine, minors
from gaussym.algebra.rational.arithmetic import FractionArithmetic
from gaussym.algebra.rational.denominator import Denominator
from gaussym.algebra.rational.entry import Entry, Quotient, are_polynomials
from gaussym.algebra.rational.radicals import calls_in, reduce_roots
from gaussym.algebra.rational.ring import Polynomial
from gaussym.algebra.registry import BackendLike, get_backend, portable
from gaussym.expressions.formula import Generator

_LONG_ROW = 4
_MANY_PRODUCTS = 8  # for each entry of the operands


class Field(FractionArithmetic, Domain[Entry]):
    """ℚ(g₀, …, gₙ₋₁) on a backend: its fractions, their zero test, and the quick ways with rows.

    `known` holds further names that may be given values, to no effect: those of the model that
    a result came from.
    """

    def __init__(
        self, backend: Backend[Any], generators: Iterable[Generator], known: Iterable[str] = ()
    ) -> None:
        super().__init__(backend, generators)
        self.known = frozenset(known).union(g for g in self.generators if isinstance(g, str))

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

    def is_zero(self, x: Entry) -> bool:
        """Exact, unless the numerator has calls: then it is also evaluated at seeded points."""
        numerator, _ = self.parts(x)
        if not self.ring.size(numerator):
            return True
        if not self.calls or not calls_in(self, numerator):
            return False
        from gaussym.algebra.evaluation.real_points import is_zero

        return is_zero(conversion.writer(self)(numerator).numerator)

    def combination(self, weights: Sequence[Entry], rows: Rows[Entry]) -> Row[Entry]:
        """Long rows of polynomials go to the backend whole."""
        if len(rows) == 1:
            return self._scaled(weights[0], rows[0])
        are_long = sum(map(len, rows)) >= _LONG_ROW * len(rows) > 0
        if not (are_long and all(are_polynomials(row.values()) for row in rows)):
            return super().combination(weights, rows)
        above, below = self.over_one_denominator(weights)
        total = cast("Row[Entry]", self.ring.combination(above, cast("Rows[Polynomial]", rows)))
        return total if below is self.unit else self._scaled(Quotient(self.ring.one, below), total)

    def product(
        self, left: Rows[Entry], right: Rows[Entry], lower: bool = False
    ) -> list[Row[Entry]]:
        """Dense matrices of numbers go to the backend whole."""
        lengths = list(map(len, right))
        products = sum(lengths[j] for row in left for j in row)
        if (
            products > _MANY_PRODUCTS * (sum(map(len, left)) + sum(lengths))
            and self.is_numeric(left)
            and self.is_numeric(right)
        ):
            return engine.product(self, left, right, lower)
        return super().product(left, right, lower)

    def is_numeric(self, matrix: Rows[Entry]) -> bool:
        entries = (x for row in matrix for x in row.values())
        return not self.generators or all(self.constant(x) is not None for x in entries)

    def solver(self, block: Rows[Entry]) -> Solver[Entry] | None:
        # With calls, a matrix can be singular although its polynomials are not.
        if self.is_numeric(block) or (self.backend.solves_polynomials and not self.calls):
            return engine.EngineSolver(self, block)
        if multiple := engine.MultipleSolver.of(self, block):
            return multiple
        order = minors.expansion_order(self, block)
        return minors.Minors(self, block, order) if order else None

    def least_rank(self, matrix: Rows[Entry], width: int) -> tuple[int, bool]:
        return engine.least_rank(self, matrix, width)

    def null_space(self, matrix: Rows[Entry], width: int) -> list[Row[Entry]] | None:
        return engine.null_space(self, matrix, width)

    def common_factor(self, parents: dict[int, Row[Entry]], errors: Rows[Entry]) -> Entry:
        return clearing.shared_reciprocal(self, parents, errors)

    def tidied(self, rows: list[Row[Entry]]) -> list[Row[Entry]]:
        """The rows with their roots reduced."""
        if not self.calls:
            return rows
        reduced = conversion.once_each(lambda x: reduce_roots(self, x), stored_entries(rows))
        return sparse.refilled(self, rows, reduced)

    def hold(self, cells: int) -> None:
        self.ring.hold(cells)

    def _scaled(self, weight: Entry, row: Row[Entry]) -> Row[Entry]:
        ring = self.ring
        if weight is self.one:
            ring.hold(len(row))
            return dict(row)
        if len(row) < _LONG_ROW or not are_polynomials(row.values()):
            return {j: self.multiply(weight, x) for j, x in row.items()}
        polynomials = cast("Row[Polynomial]", row)
        if type(weight) is not Quotient:
            return cast("Row[Entry]", ring.combination([weight], [polynomials]))
        below = weight.denominator
        shared = ring.backend.shared_part(polynomials.values(), below.term)
        if below.factors or shared is below.term:
            return {j: self._multiple(p, weight) for j, p in polynomials.items()}
        # Only the shared part of the denominator can cancel, so the long rest needs no gcds.
        short, rest = (Denominator(x, {}) for x in (shared, ring.quotient(below.term, shared)))
        cancelled = ((j, *denominator.cancel(ring, p, short)) for j, p in polynomials.items())
        return {
            j: Quotient(ring.multiply(p, weight.numerator), denominator.product(ring, d, rest))
            for j, p, d in cancelled
        }


def _unpickle(backend: BackendLike, generators: Iterable[Generator], known: Iterable[str]) -> Field:
    return Field(get_backend(backend), generators, known)


class Element:
    """An entry together with its field."""

    __slots__ = ("entry", "field")

    field: Field
    entry: Entry
