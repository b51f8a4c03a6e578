"""The groups' matrices as blocks of one."""

from collections.abc import Iterable, Sequence

from gaussym.algebra import Matrix, Value, block


def block_diagonal(matrices: Sequence[Matrix]) -> Matrix:
    """The matrices along the diagonal, without names.

    >>> block_diagonal([Matrix([["a"]]), Matrix([["b", 1]])]) == [["a", 0, 0], [0, "b", 1]]
    True
    """
    cells: dict[tuple[int, int], Value] = {}
    top, left = 0, 0
    for matrix in matrices:
        cells |= {(top + i, left + j): x for (i, j), x in matrix.formulas().items()}
        top, left = top + matrix.shape[0], left + matrix.shape[1]
    return Matrix.from_entries((top, left), cells, matrices[0].backend)


def stacked(matrices: Iterable[Matrix]) -> Matrix:
    """The matrices one below the other, without names."""
    return block([[matrix.named(None)] for matrix in matrices])


def widened(matrix: Matrix, own: Sequence[str], names: Sequence[str]) -> Matrix:
    """A matrix with a column for each of its `own` names, as one with a column for each name."""
    place = {name: k for k, name in enumerate(names)}
    cells = {(i, place[own[j]]): x for (i, j), x in matrix.entries().items()}
    return Matrix.from_entries((matrix.shape[0], len(names)), cells, matrix.backend)
