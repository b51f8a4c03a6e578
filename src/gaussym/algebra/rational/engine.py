"""Hand a block to the backend's own matrix operations."""

from __future__ import annotations

from collections.abc import Collection
from functools import reduce
from math import lcm
from random import Random
from typing import TYPE_CHECKING, cast

from gaussym.algebra.domain import Row, Rows, SingularError, stored_entries
from gaussym.algebra.linalg import elimination, sparse
from gaussym.algebra.rational import fraction_free
from gaussym.algebra.rational.at_a_point import (
    LEAST_SPARSE_WIDTH,
    RESIDUES,
    has_calls,
    rank_at_a_point,
    residue_rows,
    small_null_space,
)
from gaussym.algebra.rational.clearing import cleared
from gaussym.algebra.rational.entry import Entry
from gaussym.algebra.rational.ring import Polynomial

if TYPE_CHECKING:
    from gaussym.algebra.rational.field import Field

_LEAST_WIDTH = 8  # a narrower matrix is eliminated as fast as it is handed over
_LONGEST_SCALE = 8  # terms


class EngineSolver:
    """The `Solver` that calls `Backend.solve` and `Backend.determinant`.

    Some engines crash on a singular matrix, or answer wrongly, so `solve` never gets one.
    """

    def __init__(self, field: Field, matrix: Rows[Entry]) -> None:
        self.field, self.matrix, self.size = field, matrix, len(matrix)

    def determinant(self) -> Entry:
        field, (rows, scales) = self.field, cleared(self.field, self.matrix)
        value = field.ring.determinant(rows)
        if not field.size(value) and not field.null_space(self.matrix, self.size):
            value = fraction_free.determinant(field.ring, rows)  # singularity is decided here
        return field.divide(value, reduce(field.multiply, scales))

    def solve(self, right: Rows[Entry], wanted: Collection[int]) -> list[Row[Entry]]:
        field, scales = self.field, list[Entry]()
        if not field.is_numeric(right):
            # Cleared by rows, the denominators of B would make polynomials of the numbers in A.
            columns, scales = cleared(field, sparse.transpose(right, sparse.width_of(right)))
            right = cast("Rows[Entry]", sparse.transpose(columns, self.size))
        solution = self._numerators(right)
        rows = [self._divided(*row) if i in wanted else {} for i, row in enumerate(solution)]
        if all(scale is field.one for scale in scales):
            return rows
        return [{j: field.divide(x, scales[j]) for j, x in row.items()} for row in rows]

    def symmetric_inverse(self, wanted: Collection[int]) -> list[Row[Entry]]:
        field, size = self.field, self.size
        is_sparse = not sparse.is_dense(self.matrix, size)
        if is_sparse and 2 * len(wanted) > size and field.is_numeric(self.matrix):
            # Times their common denominator, the entries of the inverse are integers. The
            # recursion then finds each from a few others, with no gcd of two long numbers.
            factor = field.reciprocal(self._likely_denominator())
            return elimination.Elimination(field, self.matrix, factor).symmetric_inverse(wanted)
        units = [{i: self.field.one} if i in wanted else {} for i in range(self.size)]
        lower: list[Row[Entry]] = [{} for _ in units]
        for i, (row, below) in enumerate(self._numerators(units)):
            if i in wanted:
                lower[i] = self._divided({j: p for j, p in row.items() if j <= i}, below)
        return sparse.mirror(lower)

    def _likely_denominator(self) -> Polynomial:
        """A common denominator of A⁻¹, with luck; without, the recursion is only slower.

        That of A⁻¹b for a random b lacks a prime p with chance 1/p, so small primes are added.
        """
        ring, random = self.field.ring, Random(0)
        right: Rows[Entry] = [{0: ring.integer(random.randint(1, 2**20))} for _ in self.matrix]
        common = reduce(ring.lcm, (below for _, below in self._numerators(right)))
        return ring.multiply(common, ring.integer(lcm(*range(1, 65))))

    def _numerators(self, right: Rows[Entry]) -> list[tuple[Row[Polynomial], Polynomial]]:
        field, size = self.field, self.size
        rows, _ = cleared(field, sparse.beside(self.matrix, right, size))
        square = [{j: p for j, p in row.items() if j < size} for row in rows]
        known = [{j - size: p for j, p in row.items() if j >= size} for row in rows]
        if rank_at_a_point(field, square, size) < size and not self._is_invertible(square):
            raise SingularError
        return field.ring.solve(square, known)

    def _is_invertible(self, square: Rows[Polynomial]) -> bool:
        """The exact test, for when a point was unlucky or the matrix is singular."""
        if self.field.null_space(self.matrix, self.size):
            return False
        return fraction_free.rank(self.field.ring, square, self.size) == self.size

    def _divided(self, numerators: Row[Polynomial], below: Polynomial) -> Row[Entry]:
        return self.field.combination([self.field.reciprocal(below)], [{**numerators}])


class MultipleSolver:
    """The `Solver` for one formula times a matrix of numbers, as the precision κQ of a field is."""

    def __init__(self, field: Field, scale: Entry, numbers: Rows[Entry]) -> None:
        self.field, self.scale, self.numbers = field, scale, EngineSolver(field, numbers)

    @classmethod
    def of(cls, field: Field, matrix: Rows[Entry]) -> MultipleSolver | None:
        """The solver, if the matrix is of that kind and large enough to gain by it."""
        if len(matrix) < LEAST_SPARSE_WIDTH or not (entries := stored_entries(matrix)):
            return None
        if max(map(field.size, entries)) > _LONGEST_SCALE or field.is_zero(scale := entries[0]):
            return None
        over, ratios = field.reciprocal(scale), []
        for x in entries:
            ratios.append(field.multiply(x, over))
            if field.constant(ratios[-1]) is None:
                return None
        return cls(field, scale, sparse.refilled(field, matrix, ratios))

    def determinant(self) -> Entry:
        power = self.field.power(self.scale, self.numbers.size)
        return self.field.multiply(power, self.numbers.determinant())

    def solve(self, right: Rows[Entry], wanted: Collection[int]) -> list[Row[Entry]]:
        return self.numbers.solve(self._divided(right), wanted)

    def symmetric_inverse(self, wanted: Collection[int]) -> list[Row[Entry]]:
        lower = sparse.lower_triangle(self.numbers.symmetric_inverse(wanted))
        return sparse.mirror(self._divided(lower))

    def _divided(self, rows: Rows[Entry]) -> list[Row[Entry]]:
        over = self.field.reciprocal(self.scale)
        return [self.field.combination([over], [row]) for row in rows]


def product(field: Field, left: Rows[Entry], right: Rows[Entry], lower: bool) -> list[Row[Entry]]:
    """A B for matrices of numbers: in whole numbers, with one cancellation for each entry."""
    rows, row_scales = cleared(field, left)
    columns, column_scales = cleared(field, sparse.transpose(right, sparse.width_of(right)))
    over_rows, over_columns = (list(map(field.reciprocal, x)) for x in (row_scales, column_scales))
    whole = field.ring.product(rows, sparse.transpose(columns, len(right)))
    return [
        {
            j: field.multiply(p, field.multiply(scale, over_columns[j]))
            for j, p in row.items()
            if not lower or j <= i
        }
        for i, (row, scale) in enumerate(zip(whole, over_rows, strict=True))
    ]


def least_rank(field: Field, matrix: Rows[Entry], width: int) -> tuple[int, bool]:
    """The rank at a point; for numbers, the rank itself."""
    if field.is_numeric(matrix):
        least = rank_at_a_point(field, matrix, width)
        if least == min(len(matrix), width):
            return least, True
        if small_null_space(field, matrix, width) is None:
            least = field.ring.rank(cleared(field, matrix)[0], width)
        return least, True
    return 0 if has_calls(field, matrix) else rank_at_a_point(field, matrix, width), False


def null_space(field: Field, matrix: Rows[Entry], width: int) -> list[Row[Entry]] | None:
    """A basis that is found modulo a prime and then proved, or None if that does not succeed."""
    if sparse.is_dense(matrix, width):
        return _dense_null_space(field, matrix, width) if field.is_numeric(matrix) else None
    return small_null_space(field, matrix, width)


def _dense_null_space(field: Field, matrix: Rows[Entry], width: int) -> list[Row[Entry]] | None:
    """A basis for a dense matrix of numbers, or None if the prime is unlucky.

    The pivots modulo the prime mark an invertible submatrix, whose unknowns are solved for in terms
    of the others. If those solutions satisfy all the rows, there can be no more.
    """
    if width < _LEAST_WIDTH:
        return None
    if not (pivots := elimination.eliminate(RESIDUES, residue_rows(field, matrix), width)):
        return None
    rows, bound = [pivot.row for pivot in pivots], [pivot.column for pivot in pivots]
    free = sparse.others(width, bound)
    right = sparse.negated(field, sparse.take(matrix, rows, free))
    solved = EngineSolver(field, sparse.take(matrix, rows, bound)).solve(right, range(len(bound)))
    parts = dict(zip(bound + free, solved + sparse.identity(field, len(free)), strict=True))
    basis = [parts[j] for j in range(width)]
    return None if any(field.product(matrix, basis)) else sparse.transpose(basis, len(free))
