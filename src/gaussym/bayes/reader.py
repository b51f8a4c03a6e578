"""Read and check the matrices that a user gives."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, TypeGuard

from gaussym.algebra import (
    BackendLike,
    Matrix,
    MatrixLike,
    Value,
    backend_of,
    check_covariance,
    check_order,
    labels_of,
)
from gaussym.arguments import is_sequence
from gaussym.bayes.operands import Operand, Size, expression, zeros
from gaussym.errors import ModelError
from gaussym.model.infinite import read_covariance

if TYPE_CHECKING:
    from gaussym.algebra.sympy_bridge import Expr

Axis = tuple[str, ...]
"""The labels of the rows, or of the columns, of a data frame, a series or a named matrix."""


@dataclass(frozen=True)
class Reader:
    """Reads the arguments of one model as operands without names.

    They are read by position, so it remembers their `axes`: labels that come back in another
    order are refused, also in a later call.
    """

    backend: BackendLike
    axes: tuple[Axis, ...] = ()

    @staticmethod
    def of(backend: BackendLike, *arguments: object) -> Reader:
        """The reader for the arguments of a constructor."""
        return Reader(backend_of(backend, arguments)).noting(*arguments)

    def noting(self, *arguments: object) -> Reader:
        """The reader that also knows the labels of these arguments."""
        return self.noting_axes(axis for x in arguments for axis in axes_of(x))

    def noting_axes(self, axes: Iterable[Axis]) -> Reader:
        """The reader that also knows these labels."""
        known = tuple(dict.fromkeys([*self.axes, *filter(None, axes)]))
        for one, other in combinations(known, 2):
            if len(one) == len(other):
                check_order(one, other)
        return Reader(self.backend, known)

    def matrix(self, what: str, given: MatrixLike) -> Operand:
        """Any matrix. Messages call it `what`."""
        if is_abstract(given):
            return expression(given)
        try:
            return Matrix(given, self.backend).named(None)
        except ModelError as error:
            raise ModelError(f"in {what}: {error}") from None

    def covariance(self, what: str, given: MatrixLike) -> Operand:
        """A positive semidefinite matrix. A matrix symbol is taken to be one."""
        matrix, flat = self.prior(what, given)
        if flat:
            raise ModelError(
                f"{what} has inf on its diagonal, but only a prior or a start can be flat; give a "
                "finite value"
            )
        return matrix

    def prior(self, what: str, given: MatrixLike) -> tuple[Operand, list[int]]:
        """The finite part of a covariance, and the places of its infinite variances."""
        if is_abstract(given):
            require_square(what, expression(given))
            return expression(given, symmetric=True), []
        try:
            matrix, flat = read_covariance(given, self.backend)
        except ModelError as error:
            raise ModelError(f"in {what}: {error}") from None
        require_square(what, matrix)
        check_covariance(matrix, what)
        return matrix.named(None), flat

    def column(self, what: str, given: MatrixLike, height: Size, **cause: Operand) -> Operand:
        """A column of the height that the named `cause` calls for."""
        column = self.matrix(what, given)
        require_shape(what, column, (height, 1), **cause)
        return column

    def mean(self, what: str, given: MatrixLike | None, height: Size, **cause: Operand) -> Operand:
        """The same, but None is 0."""
        (like,) = cause.values()
        if given is None:
            return zeros(like, height, 1)
        return self.column(what, given, height, **cause)


def axes_of(given: object) -> tuple[Axis, Axis]:
    """The labels of the rows and of the columns. Either may be empty."""
    if isinstance(given, Matrix):
        return given.row_names or (), given.column_names or ()
    return labels_of(given)


def is_abstract(given: object) -> TypeGuard[Expr]:
    """Whether this is a matrix without entries: a matrix symbol, or an expression in them."""
    return getattr(given, "is_MatrixExpr", False) and not hasattr(given, "tolist")


def is_one_value(given: object) -> TypeGuard[Value]:
    """Whether this is a value, as opposed to a matrix of any size."""
    return not is_sequence(given) and getattr(given, "shape", ()) == ()


def with_width(design: Operand, width: Size) -> Operand:
    """A flat list reads as a column, but a design of that many columns can only be one row."""
    return design.T if design.shape == (width, 1) else design


def require_shape(what: str, matrix: Operand, shape: tuple[Size, Size], **cause: Operand) -> None:
    """Refuse a matrix of another shape than the one that the named `cause` calls for."""
    if matrix.shape != shape:
        ((other, source),) = cause.items()
        raise ModelError(
            f"{what} has shape {_size(matrix.shape)}, but a {_size(source.shape)} {other} "
            f"needs it to be {_size(shape)}"
        )


def require_square(what: str, matrix: Operand) -> None:
    """Refuse a matrix that is not square."""
    if matrix.shape[0] != matrix.shape[1]:
        raise ModelError(f"{what} has shape {_size(matrix.shape)}, but it must be square")


def _size(shape: tuple[Size, Size]) -> str:
    return "{}×{}".format(*shape)
