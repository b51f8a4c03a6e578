"""Read a system from the matrices that a user gives."""

from collections.abc import Iterable
from typing import Any

from gaussym.algebra import (
    BackendLike,
    Matrix,
    MatrixLike,
    backend_of,
    check_labels,
    identity,
    zeros,
)
from gaussym.arguments import is_sequence
from gaussym.errors import ModelError
from gaussym.model.infinite import read_covariance
from gaussym.model.rounded_precision import without_rounding
from gaussym.model.system import System
from gaussym.model.variables import default_names


def from_matrices(
    L: MatrixLike,
    error_covariance: MatrixLike,
    names: Iterable[object] | None,
    intercepts: MatrixLike | None,
    backend: BackendLike,
) -> System:
    """L x = intercepts + e."""
    backend = backend_of(backend, (L, error_covariance, intercepts))
    structure = Matrix(L, backend)
    size = structure.shape[0]
    if size != structure.shape[1]:
        raise ModelError("L has shape {}×{}, but it must be square".format(*structure.shape))
    labels = default_names(structure.column_names if names is None else names, size)
    column = zeros(size, 1, backend) if intercepts is None else Matrix(intercepts, backend)
    errors, flat = read_covariance(error_covariance, backend)
    return System.checked(labels, structure, errors, column, flat=flat)


def from_moments(
    mean: MatrixLike, covariance: MatrixLike, names: Iterable[object] | None, backend: BackendLike
) -> System:
    """x = mean + e."""
    errors, flat = read_covariance(covariance, backend)
    labels = _labels(errors, names)
    check_labels([mean, covariance], labels)
    structure, column = identity(len(labels), errors.backend), Matrix(mean, errors.backend)
    return System.checked(labels, structure, errors, column, what="the covariance", flat=flat)


def from_precision(
    K: MatrixLike, names: Iterable[object] | None, mean: MatrixLike | None, backend: BackendLike
) -> System:
    """The mean defaults to 0, and one value is the mean of every variable."""
    backend = backend_of(backend, (K, mean))
    precision = without_rounding(_read_sparse(K, backend))
    labels = _labels(precision, names)
    check_labels([mean, K], labels)
    column = zeros(len(labels), 1, backend) if mean is None else Matrix(mean, backend)
    if mean is not None and not is_sequence(mean) and getattr(mean, "shape", ()) == ():
        column = column.take([0] * len(labels))
    return System.from_precision(labels, precision, column)


def _labels(square: Matrix, names: Iterable[object] | None) -> tuple[str, ...]:
    """The names default to the matrix's own."""
    own = square.row_names or square.column_names
    return default_names(own if names is None else names, square.shape[0])


def _read_sparse(given: Any, backend: BackendLike) -> Matrix:
    """A precision is mostly zeros, so it may also be one of SciPy's sparse matrices."""
    if not hasattr(type(given), "tocoo"):
        return Matrix(given, backend)
    sparse = given.tocoo(copy=True)
    sparse.sum_duplicates()
    places = zip(sparse.row.tolist(), sparse.col.tolist(), strict=True)
    return Matrix.from_entries(sparse.shape, dict(zip(places, sparse.data, strict=True)), backend)
