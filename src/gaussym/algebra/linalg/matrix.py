"""A matrix over any domain: the algorithms as methods, with no names and no checks of input."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Generic

from gaussym.algebra.domain import Domain, E, Row, Rows, stored_entries
from gaussym.algebra.linalg import elimination, graph, solve, sparse
from gaussym.algebra.linalg.sandwich import sandwich
from gaussym.resources.budget import one_of


@dataclass(slots=True, eq=False)
class DomainMatrix(Generic[E]):
    """Sparse rows of entries. Operands share one domain, and their shapes fit.

    What needs an inverse that does not exist raises `SingularError`.
    """

    domain: Domain[E]
    rows: Rows[E]
    width: int

    @staticmethod
    def block(grid: Sequence[Sequence[DomainMatrix[E]]]) -> DomainMatrix[E]:
        """One matrix from rows of blocks."""
        rows: list[Row[E]] = []
        for first, *rest in grid:
            joined, width = list(first.rows), first.width
            for matrix in rest:
                joined = sparse.beside(joined, matrix.rows, width)
                width += matrix.width
            rows += joined
        return DomainMatrix(first.domain, rows, width)

    @property
    def height(self) -> int:
        return len(self.rows)

    @property
    def T(self) -> DomainMatrix[E]:
        return DomainMatrix(self.domain, sparse.transpose(self.rows, self.width), len(self.rows))

    def entries(self) -> list[E]:
        """The stored entries, row by row."""
        return stored_entries(self.rows)

    def refilled(self, domain: Domain[E], entries: Iterable[E]) -> DomainMatrix[E]:
        """The same shape, with other entries in the places of `entries()`."""
        return DomainMatrix(domain, sparse.refilled(domain, self.rows, entries), self.width)

    def zeros(self, height: int, width: int) -> DomainMatrix[E]:
        """A matrix of zeros in the same domain."""
        return DomainMatrix(self.domain, [{} for _ in range(height)], width)

    def identity(self, size: int) -> DomainMatrix[E]:
        """An identity matrix in the same domain."""
        return DomainMatrix(self.domain, sparse.identity(self.domain, size), size)

    def take(self, rows: Iterable[int], columns: Sequence[int] | None = None) -> DomainMatrix[E]:
        """The submatrix on these rows and columns; by default, on all columns."""
        if columns is None or (
            len(columns) == self.width and list(columns) == [*range(self.width)]
        ):
            return DomainMatrix(self.domain, [self.rows[i] for i in rows], self.width)
        return DomainMatrix(self.domain, sparse.take(self.rows, rows, columns), len(columns))

    def columns(self, columns: Sequence[int]) -> DomainMatrix[E]:
        return self.take(range(self.height), columns)

    def __neg__(self) -> DomainMatrix[E]:
        return DomainMatrix(self.domain, sparse.negated(self.domain, self.rows), self.width)

    def __add__(self, other: DomainMatrix[E]) -> DomainMatrix[E]:
        return self._result(sparse.add(self.domain, self.rows, other.rows), self.width)

    def __sub__(self, other: DomainMatrix[E]) -> DomainMatrix[E]:
        return self + -other

    def __matmul__(self, other: DomainMatrix[E]) -> DomainMatrix[E]:
        return self._result(self.domain.product(self.rows, other.rows), other.width)

    def congruence(self, inner: DomainMatrix[E]) -> DomainMatrix[E]:
        """A S Aᵀ, for symmetric S."""
        return self._result(sparse.congruence(self.domain, self.rows, inner.rows), self.height)

    def sandwich(self, inner: DomainMatrix[E], wanted: Sequence[int]) -> DomainMatrix[E]:
        """(A⁻¹ S A⁻ᵀ)[wanted, wanted], for symmetric S."""
        return self._result(sandwich(self.domain, self.rows, inner.rows, wanted), len(wanted))

    def inverse(self) -> DomainMatrix[E]:
        return self._result(solve.inverse(self.domain, self.rows), self.width)

    def symmetric_inverse(self, wanted: Sequence[int]) -> DomainMatrix[E]:
        """S⁻¹[wanted, wanted], for symmetric S."""
        return self._result(solve.symmetric_inverse(self.domain, self.rows, wanted), len(wanted))

    def solve(self, right: DomainMatrix[E]) -> DomainMatrix[E]:
        """A⁻¹B."""
        return self._result(solve.solve(self.domain, self.rows, right.rows), right.width)

    def solve_for(self, right: DomainMatrix[E], wanted: Sequence[int]) -> DomainMatrix[E]:
        """(A⁻¹B)[wanted], from only the equations that those rows depend on."""
        linked = self.dependencies(wanted)
        places = sparse.places(wanted, linked)
        square, known = self.take(linked, linked), right.take(linked)
        rows = solve.solve(self.domain, square.rows, known.rows, places)
        return self._result([rows[k] for k in places], right.width)

    def schur_complement(self, own: Sequence[int], other: Sequence[int]) -> DomainMatrix[E]:
        """A − B D⁻¹ Bᵀ, where [[A, B], [Bᵀ, D]] is the symmetric matrix on `own` and `other`."""
        cross = self.take(own, other)
        if not (touched := cross.filled_columns()):
            return self.take(own, own)
        # Each entry of the inverse goes into many entries of the result, which must fit too.
        copies = (sum(map(bool, cross.rows)) / len(touched)) ** 2
        with one_of(copies):
            # Negating D costs less than negating its inverse.
            inverse = (-self.take(other, other)).symmetric_inverse(touched)
        return self.take(own, own) + cross.columns(touched).congruence(inverse)

    def determinant(self) -> E:
        value = solve.determinant(self.domain, self.rows)
        return self.domain.tidied([{0: value}])[0].get(0, self.domain.zero)

    def rank(self) -> int:
        return elimination.rank(self.domain, self.rows, self.width)

    def null_space(self) -> DomainMatrix[E]:
        """Independent columns that span the solutions of A x = 0."""
        return self._result(
            elimination.null_space(self.domain, self.rows, self.width), self.width
        ).T

    def row_basis(self) -> list[int]:
        """The first rows that span the row space."""
        return elimination.row_basis(self.domain, self.rows, self.width)

    def is_dense(self) -> bool:
        return sparse.is_dense(self.rows, self.width)

    def is_numeric(self) -> bool:
        return self.domain.is_numeric(self.rows)

    def filled_columns(self) -> list[int]:
        return sorted({j for row in self.rows for j in row})

    def lone_diagonal(self) -> list[int]:
        """The rows whose one entry is on the diagonal, and is not 0."""
        is_zero = self.domain.is_zero
        rows = enumerate(self.rows)
        return [i for i, row in rows if len(row) == 1 and i in row and not is_zero(row[i])]

    def dependencies(self, start: Iterable[int]) -> list[int]:
        """The unknowns of A x = b that those in `start` depend on, themselves included."""
        return graph.reachable(self.rows, start)

    def diagonal_blocks(self) -> list[list[int]]:
        """The index sets that make a square matrix block lower triangular, in that order."""
        return graph.blocks(self.rows)

    def _result(self, rows: list[Row[E]], width: int) -> DomainMatrix[E]:
        return DomainMatrix(self.domain, self.domain.tidied(rows), width)
