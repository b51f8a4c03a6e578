"""Determinants and inverses by expansion in minors, without a division.

The minors of the first k rows follow from those of the first k − 1, and likewise from the last
row up; a cofactor is a sum of products of one of each (Laplace). No intermediate result outgrows
the answer, whereas elimination multiplies two minors only to divide by a third. The price is the
number of minors, which is small for small or thin matrices: chains, rings, stars, ladders.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import TypeAlias

from gaussym.algebra.budget import steps
from gaussym.algebra.field import Entry, Field, Row
from gaussym.algebra.linalg import sparse
from gaussym.algebra.linalg.sparse import Rows
from gaussym.algebra.relations import vanishes
from gaussym.algebra.ring import Polynomial
from gaussym.algebra.transport import once_each

Minors: TypeAlias = dict[int, Polynomial]
"""The non-zero minors of some rows, by the bit set of their columns."""

_MINORS_PER_GENERATOR = 4
_MOST_MINORS = 20_000


def expansion_order(field: Field, matrix: Rows) -> list[int] | None:
    """An order of the rows in which minors beat elimination, or None if none is found.

    Elimination suffers more the more generators there are, so those buy more minors.
    """
    entries = sparse.entries(matrix)
    if any(field.parts(x)[1].factors for x in entries):
        return None
    if not (generators := len(field.occurring(entries))):
        return None
    limit = _MINORS_PER_GENERATOR * generators
    if sum(map(field.size, entries)) <= 4 * generators:
        # With a parameter for nearly every term nothing cancels, and elimination swells most.
        limit = max(limit, min(generators**2, _MOST_MINORS))
    order = _narrow_order(matrix)
    rows, level = [matrix[i] for i in order], {0}
    for row, closed in zip(rows, _closed_columns(rows, len(rows)), strict=True):
        level = {columns for used in level for _, columns in _extensions(used, row, closed, 0)}
        if len(level) > limit:
            return None
    return order


def determinant(field: Field, matrix: Rows, order: Sequence[int]) -> Entry:
    rows, scales = sparse.cleared(field, sparse.take(matrix, order, order))
    result = _levels(field, rows, 0)[-1].get((1 << len(rows)) - 1, field.zero)
    for scale in scales:
        result = field.divide(result, scale)
    return result


def inverse(
    field: Field,
    matrix: Rows,
    order: Sequence[int],
    wanted_rows: Collection[int],
    wanted_columns: Collection[int],
) -> list[Row] | None:
    """A⁻¹ with only the wanted rows and columns filled in, or None if A is singular."""
    size, ring = len(matrix), field.ring
    symmetric = wanted_rows == wanted_columns and sparse.is_symmetric(field, matrix)
    rows, scales = sparse.cleared(field, sparse.take(matrix, order, order))
    everything, odd = (1 << size) - 1, sum(1 << j for j in range(1, size, 2))
    spare = sum(1 << j for j, index in enumerate(order) if index in wanted_rows)
    above = _levels(field, rows, spare)
    if vanishes(field, det := above[-1].get(everything, field.zero)):
        return None
    below = _levels(field, rows[::-1], spare, symmetric)[::-1]
    over_det = field.reciprocal(det)
    weights = once_each(lambda scale: field.multiply(scale, over_det), scales)
    closed = [0, *_closed_columns(rows, size)]
    result: list[Row] = [{} for _ in rows]
    for k in steps([k for k in range(size) if order[k] in wanted_columns], "expanding minors"):
        # The signs of reversing the rows below, and of the k lowest column positions.
        base = (size - k - 1) // 2 + k // 2
        allowed = spare & ((2 << k) - 1) if symmetric else spare
        products: dict[int, tuple[list[Polynomial], list[Polynomial]]] = {}
        for used, upper in above[k].items():
            signed = {0: upper}
            for j in _bits((closed[k] & ~used or everything & ~used) & allowed):
                rest = everything ^ used ^ 1 << j
                if (lower := below[k + 1].get(rest)) is not None:
                    swaps = base + (used & odd).bit_count() + (rest & (1 << j) - 1).bit_count()
                    if swaps % 2 not in signed:
                        signed[1] = ring.negate(upper)
                    left, right = products.setdefault(j, ([], []))
                    left.append(signed[swaps % 2])
                    right.append(lower)
        for j, pairs in products.items():
            if ring.size(cofactor := ring.dot(*pairs)):
                result[order[j]][order[k]] = x = field.multiply(cofactor, weights[k])
                if symmetric:
                    result[order[k]][order[j]] = x
    return result


def _levels(field: Field, rows: Rows, spare: int, triangle: bool = False) -> list[Minors]:
    """The minors of the first k rows, for each k, that leave out at most one `spare` column.

    With `triangle`, the rows come last first, and a spare column must not be that of a row so far.
    """
    ring, size = field.ring, len(rows)
    levels: list[Minors] = [{0: ring.one}]
    for k, (row, closed) in enumerate(zip(rows, _closed_columns(rows, size), strict=True)):
        signed = row, {j: ring.negate(x) for j, x in row.items()}
        allowed = spare & (1 << size - k - 1) - 1 if triangle else spare
        products: dict[int, tuple[list[Polynomial], list[Polynomial]]] = {}
        for used, minor in levels[-1].items():
            for j, columns in _extensions(used, row, closed, allowed):
                left, right = products.setdefault(columns, ([], []))
                left.append(signed[(used >> j).bit_count() % 2][j])
                right.append(minor)
        levels.append({s: p for s, pairs in products.items() if ring.size(p := ring.dot(*pairs))})
    return levels


def _extensions(used: int, row: Row, closed: int, spare: int) -> Iterator[tuple[int, int]]:
    """The columns that this row can add to `used` without stranding a closed column."""
    for j in row:
        if not used >> j & 1:
            columns = used | 1 << j
            stranded = closed & ~columns
            if not stranded or (stranded & spare and stranded.bit_count() == 1):
                yield j, columns


def _closed_columns(rows: Rows, size: int) -> list[int]:
    """For each row, the columns in which no later row has an entry."""
    closed, result = (1 << size) - 1, []
    for row in reversed(rows):
        result.append(closed)
        closed &= ~sum(1 << j for j in row)
    return result[::-1]


def _narrow_order(matrix: Rows) -> list[int]:
    """Greedily, the row that leaves the fewest columns begun but unfinished."""
    holders = sparse.transpose(matrix, len(matrix))
    pending = Counter(j for row in matrix for j in row)
    begun: set[int] = set()

    def growth(i: int) -> tuple[int, int]:
        return sum((j not in begun) - (pending[j] == 1) for j in matrix[i]), i

    scores, order = {i: growth(i) for i in range(len(matrix))}, []
    near: set[int] = set()
    while scores:
        order.append(i := min(near or scores, key=scores.__getitem__))
        del scores[i]
        near.discard(i)
        pending.subtract(matrix[i].keys())
        changed = [j for j in matrix[i] if j not in begun or pending[j] == 1]
        begun.update(matrix[i])
        for k in {k for j in changed for k in holders[j] if k in scores}:
            scores[k] = growth(k)
            near.add(k)
    return order


def _bits(mask: int) -> Iterator[int]:
    while mask:
        yield (mask & -mask).bit_length() - 1
        mask &= mask - 1
