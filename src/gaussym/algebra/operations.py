"""What the model layers need of a `Matrix` beyond its public methods."""

from collections.abc import Sequence

from gaussym.algebra.domain import SingularError
from gaussym.algebra.linalg.matrix import DomainMatrix
from gaussym.algebra.matrix import Matrix, unify, wrap
from gaussym.algebra.rational.at_a_point import residues
from gaussym.errors import SingularMatrixError
from gaussym.resources.budget import derivation


@derivation
def congruence(outer: Matrix, inner: Matrix) -> Matrix:
    """A S Aᵀ for symmetric S, computed as one triangle.

    >>> congruence(Matrix([["a", 1]]), Matrix([["u", 0], [0, "v"]]))[0, 0]
    a**2*u + v
    """
    _, (a, s) = unify(outer, inner)
    return wrap(a.congruence(s), outer.row_names, outer.row_names)


@derivation
def inverse_congruence(outer: Matrix, inner: Matrix) -> Matrix:
    """A S⁻¹ Aᵀ for symmetric S, from only the part of S⁻¹ that A touches.

    >>> inverse_congruence(Matrix([["q", 0]]), Matrix([["u", 0], [0, 0]]))[0, 0]
    q**2/u
    """
    _, (a, s) = unify(outer, inner)
    touched = a.filled_columns()
    try:
        return wrap(a.columns(touched).congruence(s.symmetric_inverse(touched)))
    except SingularError:
        raise SingularMatrixError("a symmetric matrix that must be inverted is singular") from None


def dependencies(matrix: Matrix, start: Sequence[int]) -> list[int]:
    """The unknowns of A x = b that those in `start` depend on, themselves included."""
    return unify(matrix)[1][0].dependencies(start)


def diagonal_blocks(matrix: Matrix) -> list[list[int]]:
    """The index sets that make a square matrix block lower triangular, in that order."""
    return unify(matrix)[1][0].diagonal_blocks()


@derivation
def row_basis(matrix: Matrix) -> list[int]:
    """The rows that are no combination of those before them.

    >>> row_basis(Matrix([[0, 0], [1, "a"], ["b", "a*b"], [1, 1], [0, 1]]))
    [1, 3]
    """
    return unify(matrix)[1][0].row_basis()


@derivation
def at_a_point(matrix: Matrix) -> DomainMatrix[int] | None:
    """The residues at one point, if there are any. A minor that is not 0 there is not 0 at all.

    >>> at_a_point(Matrix([["a", 1], ["a^2", "a"]])).rank(), at_a_point(Matrix(["cos(a)"]))
    (1, None)
    """
    field, (values,) = unify(matrix)
    return residues(field, values.rows, values.width)
