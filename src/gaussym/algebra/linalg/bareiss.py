"""Fraction-free elimination, for matrices of numbers.

Every entry along the way is a minor, so each division is exact, and the only gcds are those that
reduce the answers. Polynomial minors would swell too much, but integers only grow longer.
"""

from functools import partial
from itertools import repeat
from typing import NamedTuple

from gaussym.algebra.budget import steps
from gaussym.algebra.field import Entry, Field, Row
from gaussym.algebra.linalg import sparse
from gaussym.algebra.linalg.pivoting import Pivoting
from gaussym.algebra.linalg.sparse import Rows
from gaussym.algebra.ring import Polynomial


class Step(NamedTuple):
    """minor·x[column] + Σ rest[j]·x[j] = 0 follows from `row`."""

    row: int
    column: int
    minor: Polynomial
    rest: Row


def is_numeric(field: Field, matrix: Rows) -> bool:
    return not field.generators or all(
        field.constant(x) is not None for row in matrix for x in row.values()
    )


def eliminate(field: Field, matrix: Rows, unknowns: int) -> tuple[list[Step], list[Entry]]:
    """The steps, and what each row was first multiplied by to clear its denominators."""
    rows, scales = sparse.cleared(field, matrix)
    pivoting, done = Pivoting(field, rows, unknowns), list[Step]()
    # A row is left alone by steps that do not touch it, so it keeps the divisor of its last one.
    divisors = [field.one] * len(rows)

    def update(step: Step, k: int, weight: Polynomial, row: Row) -> Row:
        crossed = sparse.combination(field, [step.minor, field.negate(weight)], [row, step.rest])
        divisor, divisors[k] = divisors[k], step.minor
        return _divided(field, crossed, divisor)

    for i, column, row in pivoting:
        if done and divisors[i] is not done[-1].minor:
            row = _divided(field, field.scale(done[-1].minor, row), divisors[i])
        done.append(Step(i, column, row.pop(column), row))
        pivoting.clear(column, partial(update, done[-1]))
    return done, scales


def back_substitute(field: Field, done: list[Step]) -> dict[int, Row]:
    """Each pivot's unknown, times the last minor, in terms of the columns that hold no pivot."""
    numerators: dict[int, Row] = {}
    for step in steps(done[::-1], "substituting"):
        parts = [numerators.get(j, {j: done[-1].minor}) for j in step.rest]
        total = sparse.combination(field, list(step.rest.values()), parts)
        numerators[step.column] = _divided(field, total, field.negate(step.minor))
    return numerators


def _divided(field: Field, row: Row, divisor: Polynomial) -> Row:
    return dict(zip(row, map(field.ring.divide, row.values(), repeat(divisor)), strict=True))
