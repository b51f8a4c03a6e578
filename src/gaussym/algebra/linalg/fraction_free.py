"""Fraction-free elimination, for matrices of numbers.

Rows are kept as coprime integers, so the work on a row is whole-row arithmetic and one running gcd,
and not a fraction for each entry. Polynomial rows would swell too much this way.
"""

from functools import reduce
from itertools import repeat
from typing import NamedTuple

from gaussym.algebra.budget import steps
from gaussym.algebra.field import Entry, Field, Row
from gaussym.algebra.linalg import sparse
from gaussym.algebra.linalg.pivoting import Pivoting
from gaussym.algebra.linalg.sparse import Rows
from gaussym.algebra.ring import Polynomial


class Step(NamedTuple):
    """pivot·x[column] + Σ rest[j]·x[j] = 0 follows from `row`, as `scale` times a reduced row."""

    row: int
    column: int
    pivot: Polynomial
    rest: Row
    scale: Entry


def is_numeric(field: Field, matrix: Rows) -> bool:
    return not field.generators or all(
        field.constant(x) is not None for row in matrix for x in row.values()
    )


def eliminate(field: Field, matrix: Rows, unknowns: int) -> list[Step]:
    """Eliminate the first `unknowns` columns as far as the rank allows."""
    rows, scales = sparse.cleared(field, matrix)
    pivoting, done = Pivoting(field, rows, unknowns), list[Step]()

    def update(k: int, weight: Polynomial, row: Row) -> Row:
        step = done[-1]
        row = sparse.combination(field, [step.pivot, field.negate(weight)], [row, step.rest])
        number = next((x for j, x in row.items() if j < unknowns), field.one)
        content, row = _primitive(field, number, row)
        scales[k] = field.multiply(scales[k], field.divide(step.pivot, content))
        return row

    for i, column, row in pivoting:
        done.append(Step(i, column, row.pop(column), row, scales[i]))
        pivoting.clear(column, update)
    return done


def back_substitute(field: Field, done: list[Step]) -> dict[int, tuple[Row, Polynomial]]:
    """Each pivot's unknown in the columns that hold no pivot, as numerators over one integer."""
    ring, solution = field.ring, dict[int, tuple[Row, Polynomial]]()
    for step in steps(done[::-1], "substituting"):
        parts = [solution.get(j, ({j: ring.one}, ring.one)) for j in step.rest]
        common = ring.one
        for _, below in parts:
            common = ring.multiply(common, ring.divide(below, ring.gcd(common, below)))
        multipliers = (ring.divide(common, below) for _, below in parts)
        weights = list(map(ring.multiply, step.rest.values(), multipliers))
        total = sparse.combination(field, weights, [row for row, _ in parts])
        below = ring.negate(ring.multiply(common, step.pivot))
        content, total = _primitive(field, below, total)
        solution[step.column] = total, ring.divide(below, content)
    return solution


def _primitive(field: Field, number: Polynomial, row: Row) -> tuple[Polynomial, Row]:
    """The greatest divisor of `number` that divides the whole row, and the row over it."""
    content = reduce(field.ring.gcd, row.values(), number)
    return content, dict(
        zip(row, map(field.ring.divide, row.values(), repeat(content)), strict=True)
    )
