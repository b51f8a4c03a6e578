"""Matrices of a standard form, and matrices put together from others."""

from collections.abc import Iterable, Sequence

from gaussym.algebra.labelled import MatrixLike
from gaussym.algebra.linalg.matrix import DomainMatrix
from gaussym.algebra.matrix import Matrix, unify, wrap
from gaussym.algebra.rational.reading import Value
from gaussym.algebra.registry import BackendLike
from gaussym.algebra.subscripts import check_labels, labels_of, read_axis
from gaussym.arguments import is_sequence, read_size
from gaussym.errors import ModelError, TooLargeError

MAX_GENERIC_ENTRIES = 20_000


def zeros(height: int, width: int, backend: BackendLike = None) -> Matrix:
    """The matrix of zeros.

    >>> zeros(1, 3)
    [ 0  0  0 ]
    """
    return Matrix.from_entries((height, width), {}, backend)


def identity(size: int, backend: BackendLike = None) -> Matrix:
    """The identity matrix I.

    >>> identity(2)
    [ 1  0 ]
    [ 0  1 ]
    """
    size, _ = zeros(size, size, backend).shape  # refuses a bad size
    return diagonal([1] * size, backend)


def diagonal(values: Iterable[Value], backend: BackendLike = None) -> Matrix:
    """The square matrix with these values on its diagonal. A series gives it its labels.

    >>> diagonal(["u", "v"])
    [ u  0 ]
    [ 0  v ]
    """
    if not isinstance(values, Iterable):
        raise ModelError(f"a diagonal is a list of values, such as [{values!r:.40}]")
    entries = {(i, i): value for i, value in enumerate(values)}
    size = len(entries)
    names = read_axis(None, labels_of(values)[0], size, "row")
    matrix = Matrix.from_entries((size, size), entries, backend)
    return matrix.named(names, names) if names else matrix


def vector(name: str, dimension: int, backend: BackendLike = None) -> Matrix:
    """A generic column.

    >>> vector("m", 3).parameters
    ('m1', 'm2', 'm3')
    """
    return general(name, dimension, 1, backend)


def general(name: str, height: int, width: int, backend: BackendLike = None) -> Matrix:
    """A generic matrix, with a parameter of its own in each cell.

    >>> general("f", 2, 2).parameters
    ('f11', 'f12', 'f21', 'f22')
    """
    return Matrix.from_entries((height, width), _generic(name, height, width), backend)


def symmetric(name: str, dimension: int, backend: BackendLike = None) -> Matrix:
    """A generic symmetric matrix. From dimension 10 on, the subscripts are parted: s1_10.

    >>> symmetric("s", 2) == [["s11", "s12"], ["s12", "s22"]]
    True
    """
    names = _generic(name, dimension, dimension, square=True)
    entries = {(i, j): names[min(i, j), max(i, j)] for i, j in names}
    return Matrix.from_entries((dimension, dimension), entries, backend)


def block(grid: Sequence[Sequence[MatrixLike]]) -> Matrix:
    """One matrix from rows of blocks, without names.

    >>> block([[identity(1), vector("m", 1)], [0, [[1]]]]) == [[1, "m1"], [0, 1]]
    True
    """
    grid = _read_blocks(grid)
    heights = [{matrix.shape[0] for matrix in band} for band in grid]
    widths = {sum(matrix.shape[1] for matrix in band) for band in grid}
    if len(widths) != 1 or any(len(options) != 1 for options in heights):
        shapes = [[matrix.shape for matrix in band] for band in grid]
        raise ModelError(f"blocks of shapes {shapes} do not make a rectangle")
    parts = iter(unify(*(matrix for band in grid for matrix in band))[1])
    return wrap(DomainMatrix.block([[next(parts) for _ in band] for band in grid]))


def block_diagonal(matrices: Sequence[Matrix]) -> Matrix:
    """The matrices along the diagonal, without names.

    >>> block_diagonal([Matrix([["a"]]), Matrix([["b", 1]])]) == [["a", 0, 0], [0, "b", 1]]
    True
    """
    field, parts = unify(*matrices)
    rows, width = [], 0
    for part in parts:
        rows += [{width + j: x for j, x in row.items()} for row in part.rows]
        width += part.width
    return wrap(DomainMatrix(field, rows, width))


def backend_of(backend: BackendLike, matrices: Iterable[object]) -> BackendLike:
    """The backend asked for, else that of the first `Matrix`."""
    owners = (x.backend for x in matrices if isinstance(x, Matrix))
    return next(owners, None) if backend is None else backend


def _read_blocks(grid: Sequence[Sequence[MatrixLike]]) -> list[list[Matrix]]:
    bands = list(grid) if is_sequence(grid) else []
    if not bands or any(hasattr(band, "shape") or not is_sequence(band) for band in bands):
        raise ModelError("block takes a list of rows, each a list of blocks: [[A, B], [C, D]]")
    bands = [list(band) for band in bands]
    given = [x for band in bands for x in band]
    check_labels(given)
    backend = backend_of(None, given)
    return [[x if isinstance(x, Matrix) else Matrix(x, backend) for x in band] for band in bands]


def _generic(
    name: str, height: int, width: int, square: bool = False
) -> dict[tuple[int, int], str]:
    height, width = read_size(height, "the dimension"), read_size(width, "the dimension")
    if height * width > MAX_GENERIC_ENTRIES:
        raise TooLargeError(f"a generic matrix has at most {MAX_GENERIC_ENTRIES:,} entries")
    if not isinstance(name, str) or not name.replace(".", "_").isidentifier():
        raise ModelError(f"{name!r} cannot begin the entries' names; give a name such as 's'")
    stem = name + "_" if name[-1].isdigit() else name
    if width == 1 and not square:
        return {(i, 0): f"{stem}{i + 1}" for i in range(height)}
    gap = "" if max(height, width) < 10 else "_"
    return {(i, j): f"{stem}{i + 1}{gap}{j + 1}" for i in range(height) for j in range(width)}
