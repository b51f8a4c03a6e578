"""Determinants and inverses by expansion in minors, without a division.

The minors of the first k rows follow from those of the first k − 1, and likewise from the last
row up; a cofactor is a sum of products of one of each (Laplace). No intermediate result outgrows
the answer, whereas elimination multiplies two minors only to divide by a third. The price is the
number of minors, which is small for small or thin matrices: chains, rings, stars, ladders.

A set of columns is an integer, with bit j set if column j is in it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import reduce
from typing import TYPE_CHECKING, TypeAlias

from gaussym.algebra.domain import E, Row, Rows, SingularError, stored_entries
from gaussym.algebra.linalg import sparse
from gaussym.algebra.rational.clearing import cleared
from gaussym.algebra.rational.conversion import once_each
from gaussym.algebra.rational.entry import Entry
from gaussym.algebra.rational.ring import Polynomial
from gaussym.resources.progress import steps

if TYPE_CHECKING:
    from gaussym.algebra.rational.field import Field

Level: TypeAlias = dict[int, Polynomial]
"""The non-zero minors of some rows, by their set of columns."""

_Products: TypeAlias = dict[int, tuple[list[Polynomial], list[Polynomial]]]

_MINORS_PER_GENERATOR = 4
_MOST_MINORS = 20_000
_LONG_ENTRY = 16  # terms
_ALWAYS_FEW = 4  # rows, which have at most six minors of one size


def expansion_order(field: Field, matrix: Rows[Entry]) -> list[int] | None:
    """An order of the rows in which minors beat elimination, or None if none is found.

    Elimination suffers more the more generators there are, so those buy more minors.
    """
    entries = list({id(x): x for x in stored_entries(matrix)}.values())
    if any(field.parts(x)[1].factors for x in entries):
        return None
    if len(matrix) <= _ALWAYS_FEW:
        return list(range(len(matrix)))
    if _unwinds(field, matrix):
        return None
    generators = len(field.occurring_positions(entries))
    limit = _MINORS_PER_GENERATOR * generators
    if sum(map(field.size, stored_entries(matrix))) <= 4 * generators:
        # With a parameter for nearly every term nothing cancels, and elimination swells most.
        limit = max(limit, min(generators**2, _MOST_MINORS))
    order = _narrow_order(matrix)
    rows, level = [matrix[i] for i in order], {0}
    for row, closed in zip(rows, _closed_columns(rows), strict=True):
        level = {columns for used in level for _, columns in _extensions(used, row, closed, 0)}
        if len(level) > limit:
            return None
    return order


def _unwinds(field: Field, matrix: Rows[Entry]) -> bool:
    """Whether a pivot of one term takes terms out of the longest diagonal entry.

    The covariance of a recursive model is like that: each pivot leaves the covariance of a smaller
    model, whereas its minors are sums of long products that nearly all cancel.
    """
    diagonal = {i: field.size(row[i]) for i, row in enumerate(matrix) if i in row}
    if not diagonal:
        return False
    short, long = min(diagonal, key=diagonal.__getitem__), max(diagonal, key=diagonal.__getitem__)
    across, down = matrix[short].get(long), matrix[long].get(short)
    if diagonal[short] > 1 or diagonal[long] < _LONG_ENTRY or across is None or down is None:
        return False
    if field.size(across) * field.size(down) > _LONG_ENTRY * diagonal[long]:
        return False
    explained = field.divide(field.multiply(across, down), matrix[short][short])
    rest = field.subtract(matrix[long][long], explained)
    return field.size(rest) + field.size(explained) <= diagonal[long]


class Minors:
    """The `Solver` that expands in minors, with the rows and columns in a given order."""

    def __init__(self, field: Field, matrix: Rows[Entry], order: Sequence[int]) -> None:
        self.field, self.order, self.size = field, order, len(matrix)
        self.rows, self.scales = cleared(field, sparse.take(matrix, order, order), primitive=True)
        self.everything = (1 << self.size) - 1

    def determinant(self) -> Entry:
        scaled: Entry = self._levels(self.rows, 0)[-1].get(self.everything, self.field.ring.zero)
        return reduce(self.field.divide, self.scales, scaled)

    def solve(self, right: Rows[Entry], wanted: Collection[int]) -> list[Row[Entry]]:
        """The adjugate times B, over the determinant: each result is cancelled only once."""
        field, order = self.field, self.order
        used = {i for i, row in enumerate(right) if row}
        determinant, columns = self._adjugate(wanted, used, symmetric=False)
        adjugate = sparse.transpose(columns, self.size)
        scaled = [
            field.combination([s], [right[i]]) for s, i in zip(self.scales, order, strict=True)
        ]
        # If the numerators pass the budget, that shows before the slow search for factors.
        numerators = [
            field.combination(list(row.values()), [scaled[k] for k in row]) for row in adjugate
        ]
        reciprocal = field.reciprocal(determinant)
        result: list[Row[Entry]] = [{} for _ in order]
        for i, row in zip(order, numerators, strict=True):
            result[i] = field.combination([reciprocal], [row])
        return result

    def symmetric_inverse(self, wanted: Collection[int]) -> list[Row[Entry]]:
        field, order = self.field, self.order
        determinant, columns = self._adjugate(wanted, wanted, symmetric=True)
        reciprocal = field.reciprocal(determinant)
        weights = once_each(lambda scale: field.multiply(scale, reciprocal), self.scales)
        result: list[Row[Entry]] = [{} for _ in order]
        for i, weight, column in zip(order, weights, columns, strict=True):
            for k, x in field.combination([weight], [{**column}]).items():
                result[i][order[k]] = result[order[k]][i] = x
        return result

    def _adjugate(
        self, wanted_rows: Collection[int], wanted_columns: Collection[int], symmetric: bool
    ) -> tuple[Polynomial, list[Row[Polynomial]]]:
        """The scaled rows' determinant, and the columns of their adjugate, as far as wanted.

        If the matrix is `symmetric`, each column stops at the diagonal.
        """
        ring, size, everything = self.field.ring, self.size, self.everything
        spare = _as_set(j for j, index in enumerate(self.order) if index in wanted_rows)
        above = self._levels(self.rows, spare)
        if self.field.is_zero(determinant := above[-1].get(everything, ring.zero)):
            raise SingularError
        below = self._levels(self.rows[::-1], spare, symmetric)[::-1]
        closed, odd_columns = [0, *_closed_columns(self.rows)], _as_set(range(1, size, 2))
        columns: list[Row[Polynomial]] = [{} for _ in range(size)]
        wanted = [k for k, index in enumerate(self.order) if index in wanted_columns]
        for k in steps(wanted, "expanding minors"):
            allowed = spare & _first(k + 1) if symmetric else spare
            # The swaps that reverse the rows below k, and those that the first k positions need.
            base_swaps = (size - k - 1) // 2 + k // 2
            products: _Products = {}
            for used, upper in above[k].items():
                signed = {0: upper}
                # A closed column that the rows above have left can only be the one struck out.
                candidates = closed[k] & ~used or everything & ~used
                for j in _members(candidates & allowed):
                    rest = everything ^ used ^ (1 << j)
                    if (lower := below[k + 1].get(rest)) is not None:
                        swaps = (used & odd_columns).bit_count() + (rest & _first(j)).bit_count()
                        if (sign := (base_swaps + swaps) % 2) not in signed:
                            signed[sign] = ring.negate(upper)
                        left, right = products.setdefault(j, ([], []))
                        left.append(signed[sign])
                        right.append(lower)
            columns[k] = self._sums(products)
        return determinant, columns

    def _levels(self, rows: Rows[Polynomial], spare: int, triangle: bool = False) -> list[Level]:
        """The minors of the first k rows, for each k, that leave out at most one `spare` column.

        With `triangle`, the rows come last first, and only the columns of the rows still to come
        can be spare.
        """
        ring = self.field.ring
        levels: list[Level] = [{0: ring.one}]
        for k, (row, closed) in enumerate(zip(rows, _closed_columns(rows), strict=True)):
            signed = row, {j: ring.negate(x) for j, x in row.items()}
            allowed = spare & _first(self.size - k - 1) if triangle else spare
            products: _Products = {}
            for used, minor in levels[-1].items():
                for j, columns in _extensions(used, row, closed, allowed):
                    left, right = products.setdefault(columns, ([], []))
                    left.append(signed[(used >> j).bit_count() % 2][j])
                    right.append(minor)
            levels.append(self._sums(products))
        return levels

    def _sums(self, products: _Products) -> dict[int, Polynomial]:
        dot, size = self.field.ring.dot, self.field.ring.size
        return {key: p for key, pairs in products.items() if size(p := dot(*pairs))}


def _extensions(used: int, row: Row[E], closed: int, spare: int) -> Iterator[tuple[int, int]]:
    """The columns that this row can add to `used` without stranding a closed column."""
    for j in row:
        if not used & (1 << j):
            columns = used | (1 << j)
            stranded = closed & ~columns
            if not stranded or (stranded & spare and stranded.bit_count() == 1):
                yield j, columns


def _closed_columns(rows: Rows[E]) -> list[int]:
    """For each row, the columns in which no later row has an entry."""
    closed, result = _first(len(rows)), []
    for row in reversed(rows):
        result.append(closed)
        closed &= ~_as_set(row)
    return result[::-1]


def _narrow_order(matrix: Rows[E]) -> list[int]:
    """Greedily, the row that leaves the fewest columns begun but unfinished."""
    holders = sparse.transpose(matrix, len(matrix))
    pending = Counter(j for row in matrix for j in row)
    begun: set[int] = set()

    def growth(i: int) -> tuple[int, int]:
        return sum([(j not in begun) - (pending[j] == 1) for j in matrix[i]]), i

    scores, order = {i: growth(i) for i in range(len(matrix))}, []
    near: set[int] = set()
    while scores:
        order.append(i := min(near or scores, key=scores.__getitem__))
        del scores[i]
        near.discard(i)
        for j in matrix[i]:
            pending[j] -= 1
        changed = [j for j in matrix[i] if j not in begun or pending[j] == 1]
        begun.update(matrix[i])
        for k in {k for j in changed for k in holders[j] if k in scores}:
            scores[k] = growth(k)
            near.add(k)
    return order


def _first(count: int) -> int:
    """The set of the columns below `count`."""
    return (1 << count) - 1


def _as_set(columns: Iterable[int]) -> int:
    return sum([1 << j for j in columns])


def _members(columns: int) -> Iterator[int]:
    while columns:
        lowest = columns & -columns
        yield lowest.bit_length() - 1
        columns ^= lowest
