"""Solves, inverses and determinants: split into blocks, then pick each block's algorithm."""

from collections.abc import Collection, Iterable, Sequence
from functools import reduce
from typing import TypeVar

from gaussym.algebra.budget import steps
from gaussym.algebra.field import Entry, Field, Row
from gaussym.algebra.folding import fold_in_pairs
from gaussym.algebra.linalg import fraction_free, minors, sparse
from gaussym.algebra.linalg.elimination import Pivot, back_substitute, eliminate
from gaussym.algebra.linalg.recursion import recursive_covariance
from gaussym.algebra.linalg.sparse import Rows
from gaussym.algebra.linalg.structure import blocks
from gaussym.algebra.relations import vanishes

T = TypeVar("T")


class SingularBlockError(Exception):
    """A diagonal block has no inverse. `Matrix` turns this into a message with names."""


def solve(
    field: Field, matrix: Rows, right: Rows, wanted: Iterable[int] | None = None
) -> list[Row]:
    """The X with A X = B, by forward substitution over the blocks of A.

    If only some rows are `wanted`, the others may be left empty.
    """
    solution: list[Row] = [{} for _ in matrix]
    order = blocks(matrix)
    needed = set(range(len(matrix)) if wanted is None else wanted)
    for block in order if wanted is not None else ():
        needed.update({j for i in block for j in matrix[i]}.difference(block))
    for block in steps(order, "solving"):
        inside, remainders = set(block), []
        for i in block:
            earlier = [j for j in matrix[i] if j not in inside and solution[j]]
            weights = [field.negate(matrix[i][j]) for j in earlier]
            parts = [solution[j] for j in earlier]
            if right[i]:
                weights, parts = [*weights, field.one], [*parts, right[i]]
            remainders.append(sparse.combination(field, weights, parts))
        asked = {k for k, i in enumerate(block) if i in needed}
        solved = _solve_block(field, sparse.take(matrix, block, block), remainders, asked)
        for i, row in zip(block, solved, strict=True):
            solution[i] = row
    return solution


def inverse(field: Field, matrix: Rows) -> list[Row]:
    if sparse.is_symmetric(field, matrix):
        return symmetric_inverse(field, matrix, range(len(matrix)))
    return solve(field, matrix, sparse.identity(field, len(matrix)))


def symmetric_inverse(field: Field, matrix: Rows, wanted: Sequence[int]) -> list[Row]:
    """A⁻¹[wanted, wanted] for symmetric A. Blocks with nothing wanted are not looked at."""
    place = {i: k for k, i in enumerate(wanted)}
    result: list[Row] = [{} for _ in wanted]
    reciprocals: dict[int, Entry] = {}  # a model's variances are often all one object
    for block in blocks(matrix):
        if len(block) == 1 and (i := block[0]) in place:
            if (key := id(matrix[i].get(i))) not in reciprocals:
                reciprocals[key] = _reciprocal(field, matrix[i].get(i, field.zero))
            result[place[i]] = {place[i]: reciprocals[key]}
        elif asked := {k: place[i] for k, i in enumerate(block) if i in place}:
            part = _symmetric_block_inverse(field, sparse.take(matrix, block, block), asked.keys())
            for k, i in asked.items():
                result[i] = {asked[j]: x for j, x in part[k].items() if j in asked}
    return result


def determinant(field: Field, matrix: Rows) -> Entry:
    parts = [_block_determinant(field, sparse.take(matrix, b, b)) for b in blocks(matrix)]
    if any(vanishes(field, part) for part in parts):
        return field.zero
    return fold_in_pairs(field.multiply, [field.one, *parts])


def _solve_block(field: Field, matrix: Rows, right: Rows, wanted: set[int]) -> list[Row]:
    size = len(matrix)
    if size == 1:
        return [field.scale(_reciprocal(field, matrix[0].get(0, field.zero)), right[0])]
    if order := minors.expansion_order(field, matrix):
        used = {i for i, row in enumerate(right) if row}
        return sparse.multiply(field, _by_minors(field, matrix, order, wanted, used), right)
    return _solve_by_elimination(field, matrix, right, wanted)


def _solve_by_elimination(
    field: Field, matrix: Rows, right: Rows, wanted: Collection[int], lower: bool = False
) -> list[Row]:
    """The wanted rows of A⁻¹B; with `lower`, only up to the diagonal."""
    size = len(matrix)
    augmented = [
        row | {size + j: field.negate(x) for j, x in extra.items()}
        for row, extra in zip(matrix, right, strict=True)
    ]
    if fraction_free.is_numeric(field, matrix):
        done = _complete(fraction_free.eliminate(field, augmented, size), size)
        solution = fraction_free.back_substitute(field, done)
    else:
        pivots = _complete(eliminate(field, augmented, size), size)
        solution = {i: (row, field.one) for i, row in back_substitute(field, pivots).items()}
    rows: list[Row] = [{} for _ in matrix]
    for i in steps(list(wanted), "cancelling"):
        numerators, below = solution[i]
        row = {j - size: x for j, x in numerators.items() if not lower or j - size <= i}
        rows[i] = field.scale(field.reciprocal(below), row)
    return rows


def _symmetric_block_inverse(field: Field, matrix: Rows, wanted: Collection[int]) -> list[Row]:
    size = len(matrix)
    if order := minors.expansion_order(field, matrix):
        return _by_minors(field, matrix, order, wanted, wanted)
    if 2 * len(wanted) > size and not fraction_free.is_numeric(field, matrix):
        pivots = _complete(eliminate(field, matrix, size), size)
        if all(pivot.row == pivot.column for pivot in pivots):
            # Read backwards, a symmetric elimination is a recursive model with covariance A⁻¹.
            variances = [{pivot.row: pivot.reciprocal} for pivot in sorted(pivots, key=_row)]
            parents = {pivot.row: pivot.solved for pivot in reversed(pivots)}
            return recursive_covariance(field, parents, variances)
    units = [{i: field.one} if i in wanted else {} for i in range(size)]
    return sparse.mirror(_solve_by_elimination(field, matrix, units, wanted, lower=True))


def _block_determinant(field: Field, matrix: Rows) -> Entry:
    size = len(matrix)
    if size == 1:
        return matrix[0].get(0, field.zero)
    if order := minors.expansion_order(field, matrix):
        return minors.determinant(field, matrix, order)
    pivots: Sequence[Pivot | fraction_free.Step]
    if fraction_free.is_numeric(field, matrix):
        pivots = fraction_free.eliminate(field, matrix, size)
        factors = [field.divide(step.pivot, step.scale) for step in pivots]
    else:
        pivots = eliminate(field, matrix, size)
        factors = [pivot.value for pivot in pivots]  # in this order, each denominator cancels
    if len(pivots) < size:
        return field.zero
    cycles = blocks([{pivot.column: field.one} for pivot in sorted(pivots, key=_row)])
    return reduce(field.multiply, factors, field.number((-1) ** (size - len(cycles))))


def _reciprocal(field: Field, x: Entry) -> Entry:
    if vanishes(field, x):
        raise SingularBlockError
    return field.reciprocal(x)


def _by_minors(
    field: Field, matrix: Rows, order: list[int], rows: Collection[int], columns: Collection[int]
) -> list[Row]:
    if (result := minors.inverse(field, matrix, order, rows, columns)) is None:
        raise SingularBlockError
    return result


def _complete(pivots: list[T], size: int) -> list[T]:
    if len(pivots) < size:
        raise SingularBlockError
    return pivots


def _row(pivot: Pivot | fraction_free.Step) -> int:
    return pivot.row
