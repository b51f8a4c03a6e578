"""The least variance of a linear unbiased estimate, without the inverse of the covariance.

By the Gauss–Markov theorem, gᵀ(Jᵀ W⁻¹ J)⁻¹ g is the minimum of aᵀW a over the a with Jᵀa = g. If
a₀ is one of those and the columns of N span the solutions of Jᵀa = 0, that minimum is

    det([N, a₀]ᵀ W [N, a₀]) / det(Nᵀ W N).

These matrices have a row for each constraint, and their entries are as simple as those of W.
"""

from functools import reduce

from gaussym.algebra.linalg.matrix import DomainMatrix
from gaussym.algebra.matrix import Matrix, unify
from gaussym.algebra.rational.clearing import cleared
from gaussym.algebra.rational.entry import Entry
from gaussym.algebra.rational.field import Field
from gaussym.algebra.rational.minors import Minors
from gaussym.algebra.scalar import Scalar, reduced_scalar
from gaussym.errors import SingularMatrixError


def least_variance(gradient: Matrix, design: Matrix, covariance: Matrix) -> Scalar:
    """gᵀ(Jᵀ W⁻¹ J)⁻¹ g for the row gᵀ, the design J and the covariance W.

    >>> least_variance(Matrix([1]), Matrix([1, 1]), Matrix([["u", 0], [0, "v"]]))
    u*v/(u + v)
    """
    field, (g, j, w) = unify(gradient, design, covariance)
    polynomials, scales = cleared(field, _weights(g, j).rows, primitive=True)
    moments = DomainMatrix[Entry](field, [{**row} for row in polynomials], w.width).congruence(w)
    # Constraints that have no covariance with the estimate, even through others, cannot help it.
    *constraints, estimate = moments.dependencies([moments.height - 1])
    above, below = (
        _determinant(field, moments.take(rows, rows))
        for rows in ([*constraints, estimate], constraints)
    )
    if field.is_zero(below):
        raise SingularMatrixError("the covariance of the observed moments is singular")
    return reduced_scalar(field, reduce(field.divide, [below, scales[-1], scales[-1]], above))


def _weights(gradient: DomainMatrix[Entry], design: DomainMatrix[Entry]) -> DomainMatrix[Entry]:
    """[N, a₀]ᵀ, from the solutions (a, t) of Jᵀa = t·g."""
    solutions = DomainMatrix.block([[design.T, -gradient.T]]).null_space()
    weights, multiples = solutions.take(range(design.height)), solutions.take([design.height])
    if not (filled := multiples.filled_columns()):
        raise SingularMatrixError("the information is singular, so no variance exists")
    estimate = weights.columns(filled[:1]) @ multiples.columns(filled[:1]).inverse()
    return DomainMatrix.block([[weights @ multiples.null_space(), estimate]]).T


def _determinant(field: Field, matrix: DomainMatrix[Entry]) -> Entry:
    """By minors: they are far longer than the entries, and elimination multiplies two of them."""
    rows = sorted(range(matrix.height), key=lambda i: sum(map(field.size, matrix.rows[i].values())))
    return Minors(field, matrix.rows, rows[::-1]).determinant()
