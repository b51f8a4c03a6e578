"""Sparse Gaussian elimination in the field, for any shape and rank."""

from random import Random
from typing import NamedTuple

from gaussym.algebra.budget import steps
from gaussym.algebra.field import Entry, Field, Row
from gaussym.algebra.linalg import fraction_free, sparse
from gaussym.algebra.linalg.pivoting import Pivoting
from gaussym.algebra.linalg.sparse import Rows
from gaussym.algebra.relations import vanishes
from gaussym.algebra.substitution import substitute
from gaussym.errors import ModelError


class Pivot(NamedTuple):
    """One step: x[column] = Σ solved[j]·x[j] follows from `row`, whose entry there was `value`."""

    row: int
    column: int
    value: Entry
    reciprocal: Entry
    solved: Row


def eliminate(field: Field, matrix: Rows, unknowns: int) -> list[Pivot]:
    """Eliminate the first `unknowns` columns as far as the rank allows."""
    pivoting, pivots = Pivoting(field, matrix, unknowns), list[Pivot]()

    def update(_: int, weight: Entry, row: Row) -> Row:
        return sparse.add(field, [row], [field.scale(weight, pivots[-1].solved)])[0]

    for i, column, row in pivoting:
        reciprocal = field.reciprocal(value := row.pop(column))
        pivots.append(
            Pivot(i, column, value, reciprocal, field.scale(field.negate(reciprocal), row))
        )
        pivoting.clear(column, update)
    return pivots


def back_substitute(field: Field, pivots: list[Pivot]) -> dict[int, Row]:
    """Each pivot's unknown in terms of the columns that hold no pivot."""
    solution: dict[int, Row] = {}
    for pivot in steps(pivots[::-1], "substituting"):
        parts = [solution.get(j, {j: field.one}) for j in pivot.solved]
        solution[pivot.column] = sparse.combination(field, list(pivot.solved.values()), parts)
    return solution


def rank(field: Field, matrix: Rows, columns: int) -> int:
    largest = min(len(matrix), columns)
    if (least := _rank_at_a_point(field, matrix, columns)) == largest or not field.generators:
        return least
    return len(eliminate(field, matrix, columns))


def null_space(field: Field, matrix: Rows, columns: int) -> list[Row]:
    """A basis of the vectors x with A x = 0, as rows."""
    if len(matrix) >= columns and _rank_at_a_point(field, matrix, columns) == columns:
        return []
    solution = back_substitute(field, eliminate(field, matrix, columns))
    basis = sparse.transpose([solution.get(j, {j: field.one}) for j in range(columns)], columns)
    return [
        {j: x for j, x in vector.items() if not vanishes(field, x)} for vector in basis if vector
    ]


def _rank_at_a_point(field: Field, matrix: Rows, columns: int) -> int:
    """A lower bound on the rank, which proves full rank without a symbolic elimination."""
    if field.calls:
        return 0
    random = Random(0)
    point = {name: random.randint(2, 999) for name in map(str, field.generators)}
    try:
        numbers, values = substitute(field, sparse.entries(matrix), point)
    except ModelError:
        return 0
    return len(fraction_free.eliminate(numbers, sparse.refilled(numbers, matrix, values), columns))
