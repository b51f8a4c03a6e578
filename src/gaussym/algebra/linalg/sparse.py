"""Sums, products and rearrangements of sparse rows."""

from collections.abc import Iterable, Sequence
from functools import partial, reduce
from itertools import compress
from operator import not_
from typing import TypeAlias

from gaussym.algebra import denominator
from gaussym.algebra.budget import steps
from gaussym.algebra.field import Entry, Field, Row, are_polynomials
from gaussym.algebra.folding import fold_in_pairs

Rows: TypeAlias = Sequence[Row]
"""A matrix. Rows are shared between matrices, so a finished one is never changed."""

_LONG_ROW = 4


def entries(rows: Rows) -> list[Entry]:
    return [x for row in rows for x in row.values()]


def refilled(field: Field, rows: Rows, values: Iterable[Entry]) -> list[Row]:
    """The pattern of `rows` with the values in place of `entries(rows)`, zeros left out."""
    stream, size = iter(values), field.size
    return [{j: x for j, x in zip(row, stream, strict=False) if size(x)} for row in rows]


def identity(field: Field, size: int) -> list[Row]:
    return [{i: field.one} for i in range(size)]


def transpose(rows: Rows, columns: int) -> list[Row]:
    result: list[Row] = [{} for _ in range(columns)]
    for i, row in enumerate(rows):
        for j, x in row.items():
            result[j][i] = x
    return result


def take(rows: Rows, which: Iterable[int], columns: Sequence[int]) -> list[Row]:
    """The submatrix on these rows and columns, in their order."""
    place = {j: k for k, j in enumerate(columns)}
    if len(place) < len(columns):
        return [{k: rows[i][j] for k, j in enumerate(columns) if j in rows[i]} for i in which]
    return [{place[j]: x for j, x in rows[i].items() if j in place} for i in which]


def places(items: Iterable[int], among: Sequence[int]) -> list[int]:
    """Where these rows or columns stand after `take` has kept only those `among`."""
    place = {item: k for k, item in enumerate(among)}
    return [place[item] for item in items]


def mirror(lower: list[Row]) -> list[Row]:
    """Complete a lower triangle, in place, to a symmetric matrix that shares its entries."""
    for i, row in enumerate(lower):
        for j, x in row.items():
            lower[j][i] = x
    return lower


def is_symmetric(field: Field, rows: Rows) -> bool:
    return all(
        (y := rows[j].get(i)) is x or (y is not None and field.equal(x, y))
        for i, row in enumerate(rows)
        for j, x in row.items()
    )


def cleared(field: Field, matrix: Rows) -> tuple[list[Row], list[Entry]]:
    """Each row scaled to polynomials that no single term divides, and the scales.

    Equal scales in a run are one object, so that the entries of an inverse share a denominator.
    """
    ring, rows, scales = field.ring, [], list[Entry]()
    for row in matrix:
        parts = [field.parts(x) for x in row.values() or [field.one]]
        common, multipliers = denominator.common(ring, [d for _, d in parts])
        numerators = list(map(ring.multiply, multipliers, (p for p, _ in parts)))
        content = reduce(ring.gcd, numerators, ring.backend.content(numerators[0], ring.generators))
        scale = common.expanded(ring)
        if not ring.equal(content, ring.one):
            numerators = [ring.divide(p, content) for p in numerators]
            scale = field.divide(scale, content)
        rows.append(dict(zip(row, numerators, strict=False)))
        scales.append(scales[-1] if scales and field.equal(scale, scales[-1]) else scale)
    return rows, scales


def combination(field: Field, weights: Sequence[Entry], rows: Rows) -> Row:
    """Σ wᵢ·rowᵢ, for non-zero weights."""
    if len(rows) == 1:
        return field.scale(weights[0], rows[0])
    if sum(map(len, rows)) >= _LONG_ROW * len(rows) > 0 and all(
        map(are_polynomials, [weights, *(row.values() for row in rows)])
    ):
        return fold_in_pairs(
            partial(_add_polynomials, field), list(map(field.scale, weights, rows))
        )
    columns: dict[int, tuple[list[Entry], list[Entry]]] = {}
    for weight, row in zip(weights, rows, strict=True):
        for j, x in row.items():
            if j in columns:
                left, right = columns[j]
                left.append(weight)
                right.append(x)
            else:
                columns[j] = [weight], [x]
    dot, size = field.dot, field.size
    return {j: x for j, pairs in columns.items() if size(x := dot(*pairs))}


def _add_polynomials(field: Field, first: Row, second: Row) -> Row:
    """A sum of rows with no Python step for each entry."""
    row, shared = first | second, list(first.keys() & second.keys())
    sums = field.ring.add_each(*(list(map(part.__getitem__, shared)) for part in (first, second)))
    row.update(zip(shared, sums, strict=True))
    for j in compress(shared, map(not_, map(field.ring.size, sums))):
        del row[j]
    return row


def add(field: Field, left: Rows, right: Rows) -> list[Row]:
    if len(left) == 1 and are_polynomials(left[0].values()) and are_polynomials(right[0].values()):
        return [_add_polynomials(field, left[0], right[0])]
    sums: dict[tuple[int, int], Entry] = {}  # a symmetric matrix holds each entry twice
    result = []
    for first, second in zip(left, right, strict=True):
        row = first | second
        for j in first.keys() & second.keys():
            key = id(first[j]), id(second[j])
            if key not in sums:
                sums[key] = field.add(first[j], second[j])
            row[j] = sums[key]
            if not field.size(row[j]):
                del row[j]
        result.append(row)
    return result


def multiply(field: Field, left: Rows, right: Rows) -> list[Row]:
    return [
        combination(field, list(row.values()), [right[j] for j in row])
        for row in steps(left, "multiplying")
    ]


def symmetric_product(field: Field, left: Rows, right: Rows) -> list[Row]:
    """A product that the caller knows to be symmetric, for half the work."""
    lower = []
    for i, row in enumerate(steps(left, "multiplying")):
        parts = [{k: x for k, x in right[j].items() if k <= i} for j in row]
        lower.append(combination(field, list(row.values()), parts))
    return mirror(lower)


def congruence(field: Field, outer: Rows, inner: Rows) -> list[Row]:
    """A S Aᵀ, for symmetric S."""
    if any(len(row) > 1 for row in outer):
        product = multiply(field, outer, inner)
        return symmetric_product(field, product, transpose(outer, len(inner)))
    # A only picks and scales, so the two weights, which are often the same, go in at once.
    picks = {i: next(iter(row.items())) for i, row in enumerate(outer) if row}
    pickers = transpose(outer, len(inner))
    weights: dict[tuple[int, int], Entry] = {}
    lower: list[Row] = [{} for _ in outer]
    for i, (j, weight) in steps(list(picks.items()), "multiplying"):
        for m, x in inner[j].items():
            for k, other in pickers[m].items():
                if k <= i:
                    if (key := (id(weight), id(other))) not in weights:
                        weights[key] = field.multiply(weight, other)
                    lower[i][k] = field.multiply(weights[key], x)
    return mirror(lower)
