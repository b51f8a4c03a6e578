"""Linear algebra on stacks of matrices, as arrays of shape (rows, columns, points, kinds).

LAPACK takes one matrix at a time, which is slow for thousands of tiny ones. Those are taken row by
row, with each operation along the whole stack. The order in memory suits the method.
"""

from contextlib import suppress
from functools import lru_cache

import numpy as np

from gaussym.algebra.evaluation.decimals import Array

_MOST_CELLS, _FEWEST_MATRICES = 150, 30
_FEWEST_GATHERED = 5000

_lower_ones = lru_cache(maxsize=64)(np.tri)


def zeros(rows: int, columns: int, points: int, kinds: int) -> Array:
    """A new stack."""
    if _are_many_and_tiny(rows, columns, points, kinds):
        return np.zeros((rows, columns, points, kinds))
    return _swapped(np.zeros((points, kinds, rows, columns)))


def taken(stack: Array, kinds: Array) -> Array:
    """The matrices of these kinds."""
    rows, columns, points, _ = stack.shape
    if _are_many_and_tiny(rows, columns, points, len(kinds)):
        return stack.take(kinds, axis=3)
    return _swapped(_swapped(stack).take(kinds, axis=1))


def product(left: Array, right: Array) -> Array:
    """Each A B."""
    if _are_many_and_tiny(*right.shape):
        return np.asarray(np.einsum("ijpk,jlpk->ilpk", left, right))
    return _swapped(_swapped(left) @ _swapped(right))


def triangular(rows: Array, count: int) -> tuple[Array, Array]:
    """L and C for which [[L₁, 0], [L₂, C]] has the same inner products as the rows.

    L₁ is lower triangular, has `count` rows, and no negative number on its diagonal.
    """
    if count > 1 and not _are_many_and_tiny(*rows.shape):
        if (lacking := count - rows.shape[1]) > 0:
            rows = np.hstack([rows, zeros(len(rows), lacking, *rows.shape[2:])])
        # The raw result is Rᵀ, with the reflections above its diagonal.
        raw = np.linalg.qr(rows.transpose(2, 3, 1, 0), mode="raw")[0][..., : len(rows)]
        signs = np.copysign(1, raw.diagonal(axis1=2, axis2=3))[:, :, None]
        full = _swapped(raw * (signs * _lower_ones(*raw.shape[2:])))
        return full[:, :count], full[count:, count:]
    # This is modified Gram–Schmidt.
    lower = np.zeros((len(rows), count, *rows.shape[2:]))
    for j in range(count):
        row, rows = rows[0], rows[1:]
        lower[j, j] = length = np.sqrt(np.einsum("jpk,jpk->pk", row, row))
        if len(rows):
            direction = row / np.where(length, length, 1)
            lower[j + 1 :, j] = slopes = np.einsum("ijpk,jpk->ipk", rows, direction)
            rows = rows - slopes[:, None] * direction
    return lower, rows


def solved(lower: Array, right: Array) -> Array:
    """Each L⁻¹ B, for a lower triangular L whose diagonal has no 0."""
    if len(lower) > 2 and not _are_many_and_tiny(*right.shape):
        # In reverse order L is upper triangular, so that the solver exchanges no rows. It may
        # refuse the whole stack for one NaN.
        with suppress(np.linalg.LinAlgError):
            backwards = np.linalg.solve(_swapped(lower[::-1, ::-1]), _swapped(right[::-1]))
            return _swapped(backwards[:, :, ::-1].copy())
    rows = right.copy(order="K")
    for j, row in enumerate(rows):
        if j:
            row -= np.einsum("jpk,jlpk->lpk", lower[j, :j], rows[:j])
        row /= lower[j, j]
    return rows


def applied(matrices: Array, kinds: Array, vectors: Array) -> Array:
    """Each vector times the matrix of its kind. Vectors have the shape (rows, points, spans)."""

    def one_by_one(kinds: Array, vectors: Array) -> Array:
        return np.asarray(np.einsum("ijps,jps->ips", taken(matrices, kinds), vectors))

    if len(kinds) * matrices[..., 0].size < _FEWEST_GATHERED:
        return one_by_one(kinds, vectors)
    frequencies = np.bincount(kinds)
    commonest = frequencies.argmax()
    if 3 * frequencies[commonest] < len(kinds):
        return one_by_one(kinds, vectors)
    # One matrix product serves a kind that many spans have.
    matrix = np.ascontiguousarray(matrices[..., commonest].transpose(2, 0, 1))
    values: Array = (matrix @ vectors.swapaxes(0, 1)).swapaxes(0, 1)
    if len(others := np.flatnonzero(kinds != commonest)):
        values[..., others] = one_by_one(kinds[others], vectors[..., others])
    return values


def _are_many_and_tiny(rows: int, columns: int, points: int, kinds: int) -> bool:
    return rows * columns <= _MOST_CELLS and points * kinds >= _FEWEST_MATRICES


def _swapped(stack: Array) -> Array:
    """From this module's order of the axes to NumPy's, or back."""
    return stack.transpose(2, 3, 0, 1)
