"""The exact decomposition S = L D Lᵀ of a symmetric matrix, which may be singular."""

from gaussym.algebra.domain import Domain, E, Row
from gaussym.algebra.linalg import sparse
from gaussym.algebra.linalg.matrix import DomainMatrix
from gaussym.algebra.matrix import Matrix, unify, wrap
from gaussym.algebra.scalar import Scalar
from gaussym.resources.budget import derivation


def ldl(matrix: DomainMatrix[E]) -> tuple[DomainMatrix[E], DomainMatrix[E]]:
    """L with determinant 1, and the diagonal D, in the order of the rows.

    For a covariance, L is unit lower triangular, and D has the variance of each variable given
    those before it. An indefinite S can have a pivot of 0 beside other entries. Then a later
    variable is mixed into that one, and L gets entries above its diagonal.
    """
    domain, size = matrix.domain, matrix.width
    upper = [{j: x for j, x in row.items() if j >= i} for i, row in enumerate(matrix.rows)]
    lower, pivots = sparse.identity(domain, size), list[Row[E]]()
    mixtures = []
    for k in range(size):
        row = {j: x for j, x in upper[k].items() if not domain.is_zero(x)}
        if row and k not in row:
            partner = min(row)
            sign, row = _mixed(domain, upper, k, partner)
            earlier = {j: x for j, x in lower[partner].items() if j < k}
            lower[k] = domain.combination([domain.one, sign], [lower[k], earlier])
            mixtures.append((k, sign, partner))
        pivots.append({k: row.pop(k)} if row else {})
        if not row:
            continue
        for i, ratio in domain.combination([domain.reciprocal(pivots[k][k])], [row]).items():
            lower[i][k] = ratio
            tail = {j: x for j, x in row.items() if j >= i}
            upper[i] = domain.combination([domain.one, domain.negate(ratio)], [upper[i], tail])
    # So far these rows are those of xₖ ± xⱼ. Taking xⱼ out again gives those of xₖ.
    for k, sign, partner in reversed(mixtures):
        lower[k] = domain.combination([domain.one, domain.negate(sign)], [lower[k], lower[partner]])
    return (
        DomainMatrix(domain, domain.tidied(lower), size),
        DomainMatrix(domain, domain.tidied(pivots), size),
    )


@derivation
def matrix_ldl(matrix: Matrix) -> tuple[Matrix, list[Scalar]]:
    """The L of `ldl`, and the diagonal of its D.

    >>> lower, pivots = matrix_ldl(Matrix([[4, 2, 0], [2, 1, 0], [0, 0, "v"]]))
    >>> lower == [[1, 0, 0], ["1/2", 1, 0], [0, 0, 1]], pivots
    (True, [4, 0, v])
    """
    _, (values,) = unify(matrix)
    lower, diagonal = map(wrap, ldl(values))
    return lower, [diagonal.scalar(k, k) for k in range(values.width)]


def _mixed(domain: Domain[E], upper: list[Row[E]], k: int, j: int) -> tuple[E, Row[E]]:
    """A sign for which xₖ ± xⱼ has a pivot Sⱼⱼ ± 2Sₖⱼ that is not 0, and its row."""
    column = {i: upper[i][j] for i in range(k, j) if j in upper[i]}
    for sign in domain.one, domain.negate(domain.one):
        row = domain.combination([domain.one, sign], [upper[k], column | upper[j]])
        row[k] = domain.dot([domain.one, sign], [row[k], row.get(j, domain.zero)])
        if not domain.is_zero(row[k]):
            break
    return sign, row
