"""The symmetric products that Gaussian moments are made of, each computed as one triangle."""

from collections.abc import Sequence

from gaussym.algebra.budget import derivation
from gaussym.algebra.linalg import solve, sparse, structure
from gaussym.algebra.linalg.sandwich import sandwich as sandwich_rows
from gaussym.algebra.matrix import Matrix, computed, unify
from gaussym.algebra.relations import vanishes
from gaussym.errors import SingularMatrixError

# Exact relations are caught earlier, by name. What is left is an Ω that is no true covariance.
_SINGULAR = "a covariance that must be inverted is singular; check the errors' covariances"


@derivation
def congruence(outer: Matrix, inner: Matrix) -> Matrix:
    """A S Aᵀ, for symmetric S.

    >>> congruence(Matrix([["a", 1]]), Matrix([["u", 0], [0, "v"]]))[0, 0]
    a**2*u + v
    """
    field, (a, s) = unify(outer, inner)
    return computed(field, sparse.congruence(field, a, s), len(a), outer.row_names, outer.row_names)


@derivation
def sandwich(matrix: Matrix, inner: Matrix, wanted: Sequence[int]) -> Matrix:
    """(A⁻¹ S A⁻ᵀ)[wanted, wanted], for invertible A and symmetric S.

    >>> sandwich(Matrix([[1, 0], ["-a", 1]]), Matrix([["u", 0], [0, "v"]]), [1])[0, 0]
    a**2*u + v
    """
    field, (a, s) = unify(matrix, inner)
    return computed(field, sandwich_rows(field, a, s, wanted), len(wanted))


@derivation
def selected_inverse(matrix: Matrix, wanted: Sequence[int]) -> Matrix:
    """S⁻¹[wanted, wanted], for symmetric S.

    >>> selected_inverse(Matrix([["p", "q"], ["q", "r"]]), [0])[0, 0]
    r/(p*r - q**2)
    """
    field, (s,) = unify(matrix)
    try:
        return computed(field, solve.symmetric_inverse(field, s, wanted), len(wanted))
    except solve.SingularBlockError:
        raise SingularMatrixError(_SINGULAR) from None


@derivation
def selected_solution(matrix: Matrix, right: Matrix, wanted: Sequence[int]) -> Matrix:
    """(A⁻¹ B)[wanted], from only the equations that those rows depend on.

    >>> selected_solution(Matrix([[1, 0], ["-a", 1]]), Matrix(["p", "q"]), [1])[0]
    a*p + q
    """
    linked = dependencies(matrix, wanted)
    places = sparse.places(wanted, linked)
    field, (a, b) = unify(matrix.take(linked, linked), right.take(linked))
    try:
        rows = solve.solve(field, a, b, places)
    except solve.SingularBlockError:
        raise SingularMatrixError(_SINGULAR) from None
    return computed(field, [rows[k] for k in places], right.shape[1])


@derivation
def schur_complement(own: Matrix, cross: Matrix, other: Matrix) -> Matrix:
    """A − B D⁻¹ Bᵀ, the Schur complement of D in the symmetric [[A, B], [Bᵀ, D]].

    >>> schur_complement(Matrix([["p"]]), Matrix([["q"]]), Matrix([["r"]]))[0, 0]
    (p*r - q**2)/r
    """
    touched = sorted({j for _, j in cross.nonzero()})
    if not touched:
        return own
    return own + congruence(cross.take(slice(None), touched), -selected_inverse(other, touched))


def lone_diagonal(matrix: Matrix) -> list[int]:
    """The rows whose one entry is on the diagonal, and is not 0."""
    field, (rows,) = unify(matrix)
    return [i for i, row in enumerate(rows) if row.keys() == {i} and not vanishes(field, row[i])]


def dependencies(matrix: Matrix, start: Sequence[int]) -> list[int]:
    """The unknowns of A x = b that those in `start` depend on, themselves included."""
    return structure.reachable(unify(matrix)[1][0], start)


def diagonal_blocks(matrix: Matrix) -> list[list[int]]:
    """The index sets that make a square matrix block lower triangular, in that order."""
    return structure.blocks(unify(matrix)[1][0])
