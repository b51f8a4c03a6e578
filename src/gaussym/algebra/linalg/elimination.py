"""Sparse Gaussian elimination in the field, for any shape and rank."""

from collections import defaultdict
from heapq import heappop, heappush
from random import Random
from typing import NamedTuple

from gaussym.algebra.budget import steps
from gaussym.algebra.field import Entry, Field, Row
from gaussym.algebra.linalg import sparse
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
    """Eliminate the first `unknowns` columns as far as the rank allows; others are carried along.

    The shortest row goes first, to limit fill-in, and its diagonal entry is preferred, which keeps
    a symmetric matrix symmetric.
    """
    rows = {i: dict(row) for i, row in enumerate(matrix)}
    holders: defaultdict[int, set[int]] = defaultdict(set)
    for i, row in rows.items():
        for j in row:
            holders[j].add(i)

    def cost(i: int) -> tuple[bool, int, int]:
        candidates = [x for j, x in rows[i].items() if j < unknowns]
        off_diagonal = i not in rows[i] and len(candidates) > 1
        return off_diagonal, len(candidates), sum(map(field.size, candidates))

    costs = {i: cost(i) for i in rows}
    queue = sorted(zip(costs.values(), costs, strict=True))
    pivots = []
    for _ in steps(matrix, "eliminating"):
        price, i = heappop(queue)
        while costs.get(i) != price:  # the row has changed or gone since it was queued
            price, i = heappop(queue)
        del costs[i]
        row = rows.pop(i)
        for j in row:
            holders[j].discard(i)
        candidates = sorted(
            (j for j in row if j < unknowns),
            key=lambda j: (j != i, len(holders[j]), field.size(row[j]), j),
        )
        column = next((j for j in candidates if not vanishes(field, row[j])), None)
        if column is None:
            continue
        value = row.pop(column)
        reciprocal = field.reciprocal(value)
        solved = field.scale(field.negate(reciprocal), row)
        pivots.append(Pivot(i, column, value, reciprocal, solved))
        for k in sorted(holders.pop(column)):
            weight = rows[k].pop(column)
            (rows[k],) = sparse.add(field, [rows[k]], [field.scale(weight, solved)])
            for j in solved:
                (holders[j].add if j in rows[k] else holders[j].discard)(k)
            costs[k] = cost(k)
            heappush(queue, (costs[k], k))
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
    if _rank_at_a_point(field, matrix, columns) == largest:
        return largest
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
    if field.calls or not field.generators:
        return 0
    random = Random(0)
    point = {name: random.randint(2, 999) for name in map(str, field.generators)}
    try:
        numbers, values = substitute(field, sparse.entries(matrix), point)
    except ModelError:
        return 0
    return len(eliminate(numbers, sparse.refilled(numbers, matrix, values), columns))
