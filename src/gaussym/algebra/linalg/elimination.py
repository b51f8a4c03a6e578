"""Sparse Gaussian elimination, for any shape and rank."""

from collections.abc import Collection, Iterable
from functools import reduce
from typing import Generic, NamedTuple

from gaussym.algebra.domain import Domain, E, Row, Rows, SingularError
from gaussym.algebra.linalg import sparse
from gaussym.algebra.linalg.covariance_recursion import recursive_covariance
from gaussym.algebra.linalg.graph import blocks
from gaussym.algebra.linalg.pivoting import Pivoting
from gaussym.resources.progress import steps


class Pivot(NamedTuple, Generic[E]):
    """One step: x[column] = Σ solved[j]·x[j] follows from `row`, whose entry there was `value`."""

    row: int
    column: int
    value: E
    reciprocal: E
    solved: Row[E]


def eliminate(domain: Domain[E], matrix: Rows[E], unknowns: int) -> list[Pivot[E]]:
    """Eliminate the first `unknowns` columns as far as the rank allows."""
    pivoting = Pivoting(matrix, unknowns, domain.size, domain.is_zero)
    pivots: list[Pivot[E]] = []

    def update(_: int, weight: E, row: Row[E]) -> Row[E]:
        return sparse.add(domain, [row], [domain.combination([weight], [pivots[-1].solved])])[0]

    for i, column, row in pivoting:
        reciprocal = domain.reciprocal(value := row.pop(column))
        solved = domain.combination([domain.negate(reciprocal)], [row])
        pivots.append(Pivot(i, column, value, reciprocal, solved))
        pivoting.clear(column, update)
    return pivots


def back_substitute(domain: Domain[E], pivots: list[Pivot[E]]) -> dict[int, Row[E]]:
    """Each pivot's unknown in terms of the columns that hold no pivot."""
    solution: dict[int, Row[E]] = {}
    for pivot in steps(pivots[::-1], "substituting"):
        parts = [solution.get(j, {j: domain.one}) for j in pivot.solved]
        solution[pivot.column] = domain.combination(list(pivot.solved.values()), parts)
    return solution


def rank(domain: Domain[E], matrix: Rows[E], width: int) -> int:
    least, is_exact = domain.least_rank(matrix, width)
    if is_exact or least == min(len(matrix), width):
        return least
    return len(eliminate(domain, matrix, width))


def null_space(domain: Domain[E], matrix: Rows[E], width: int) -> list[Row[E]]:
    """A basis of the vectors x with A x = 0, as rows."""
    if not width or (len(matrix) >= width and domain.least_rank(matrix, width)[0] == width):
        return []
    if (found := domain.null_space(matrix, width)) is not None:
        return found
    solution = back_substitute(domain, eliminate(domain, matrix, width))
    basis = sparse.transpose([solution.get(j, {j: domain.one}) for j in range(width)], width)
    return [{j: x for j, x in row.items() if not domain.is_zero(x)} for row in basis if row]


def row_basis(domain: Domain[E], matrix: Rows[E], width: int) -> list[int]:
    """The rows that are no combination of those before them."""
    basis: list[int] = []
    solved: dict[int, Row[E]] = {}  # for each pivot's column, its unknown in terms of the others
    for i, original in enumerate(matrix):
        if len(basis) == width:
            break
        row = dict(original)
        for column, others in solved.items():
            if column in row:
                row = domain.combination([row.pop(column), domain.one], [others, row])
        if row := {j: x for j, x in row.items() if not domain.is_zero(x)}:
            column = min(row, key=lambda j: domain.size(row[j]))
            scale = domain.negate(domain.reciprocal(row.pop(column)))
            solved[column] = domain.combination([scale], [row])
            basis.append(i)
    return basis


def is_odd(cells: Iterable[tuple[int, int]]) -> bool:
    """Whether the permutation with a 1 in each of these cells is odd.

    >>> is_odd([(0, 1), (1, 0), (2, 2)])
    True
    """
    permutation = [{column: 1} for _, column in sorted(cells)]
    cycles = blocks(permutation)
    return (len(permutation) - len(cycles)) % 2 == 1


class Elimination(Generic[E]):
    """The `Solver` that works in every domain.

    Any non-zero `factor` gives the same results. One that the entries of A⁻¹ share saves time.
    """

    def __init__(self, domain: Domain[E], matrix: Rows[E], factor: E | None = None) -> None:
        self.domain, self.matrix, self.size = domain, matrix, len(matrix)
        self.factor = domain.one if factor is None else factor

    def determinant(self) -> E:
        domain, pivots = self.domain, eliminate(self.domain, self.matrix, self.size)
        if len(pivots) < self.size:
            return domain.zero
        # In this order, each pivot's denominator cancels against the product so far.
        product = reduce(domain.multiply, (pivot.value for pivot in pivots))
        odd = is_odd((pivot.row, pivot.column) for pivot in pivots)
        return domain.negate(product) if odd else product

    def solve(self, right: Rows[E], wanted: Collection[int]) -> list[Row[E]]:
        """Solving [A, −B] for its first columns gives A⁻¹B in terms of the others."""
        size, negated = self.size, sparse.negated(self.domain, right)
        solution = back_substitute(
            self.domain, self._pivots(sparse.beside(self.matrix, negated, size))
        )
        return [{j - size: x for j, x in solution[i].items()} for i in range(size)]

    def symmetric_inverse(self, wanted: Collection[int]) -> list[Row[E]]:
        if 2 * len(wanted) > self.size:
            pivots = self._pivots(self.matrix)
            if all(pivot.row == pivot.column for pivot in pivots):
                # Read backwards, a symmetric elimination is a recursive model with covariance A⁻¹.
                variances = {pivot.row: {pivot.row: pivot.reciprocal} for pivot in pivots}
                parents = {pivot.row: pivot.solved for pivot in reversed(pivots)}
                errors = [variances[i] for i in range(self.size)]
                return recursive_covariance(self.domain, parents, errors, self.factor)
        units = [{i: self.domain.one} if i in wanted else {} for i in range(self.size)]
        return sparse.mirror(sparse.lower_triangle(self.solve(units, wanted)))

    def _pivots(self, matrix: Rows[E]) -> list[Pivot[E]]:
        pivots = eliminate(self.domain, matrix, self.size)
        if len(pivots) < self.size:
            raise SingularError
        return pivots
