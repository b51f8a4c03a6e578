"""The delta method as the analysis of variance has it: one term for each stratum.

In lowest terms, the variance of an intraclass correlation in a deep design has thousands of terms.
But the strata's sample moments are independent, and such a design has about as many of them as it
has parameters. If the estimate moves with the moments as aᵀm, and these have the covariance Σ and
one constraint cᵀm = 0, its variance is aᵀΣa − (aᵀΣc)²/cᵀΣc, where each form is a sum over strata.
"""

from collections.abc import Mapping

from gaussym.algebra import Matrix, Scalar, block, diagonal_blocks, identity, row_basis
from gaussym.algebra.short.size import size
from gaussym.analysis.delta import estimand_gradient
from gaussym.analysis.exact_relations import exact_relations
from gaussym.expressions.tree import MINUS_ONE, Node, Power, Product, Sum
from gaussym.groups import questions
from gaussym.groups.blocks import block_diagonal, stacked
from gaussym.groups.pooled import Pooled, PooledFormulas
from gaussym.model.system import ALL
from gaussym.multilevel.writing import Writer, times
from gaussym.syntax.linear import TWO

_FEW_MOMENTS = 3
"""With no more moments than this, the variance in lowest terms may be the shorter."""


def variance_by_strata(
    pooled: Pooled, estimand: Scalar, multiplicities: Mapping[str, Scalar], writer: Writer
) -> Node:
    """The variance by strata or, if that is longer or has several constraints, in lowest terms."""
    tree, moments = _by_strata(pooled, estimand, multiplicities, writer) or (None, 0)
    if tree and moments > _FEW_MOMENTS:
        return tree
    whole = writer.part(questions.delta_variance(pooled, estimand, None, multiplicities))
    return min([whole, tree], key=lambda x: size(writer.tree(x))) if tree else whole


def _by_strata(
    pooled: Pooled, estimand: Scalar, multiplicities: Mapping[str, Scalar], writer: Writer
) -> tuple[Node, int] | None:
    """The variance, and the number of moments that it holds."""
    if exact_relations(pooled).parameters:
        return None
    basis, gradient = estimand_gradient(pooled, estimand)
    formulas = PooledFormulas(pooled, basis, multiplicities)
    slopes = stacked([formulas.covariance_slopes, formulas.mean_slopes])
    if len({i for i, _ in slopes.nonzero()}) > len(basis) + 1:
        return None
    spread = block_diagonal([formulas.covariances_spread(), formulas.means_spread()])
    moments, parameters = _joined_to(gradient, slopes, spread)
    if len(moments) < 2 or len(moments) > len(parameters) + 1:
        return None
    # With the highest strata first, the one that the others determine is that of the means.
    moments.reverse()
    slopes, spread = slopes.take(moments, parameters), spread.take(moments, moments)
    free, gradient = row_basis(slopes), gradient.take(ALL, parameters)
    scale = max((x.denominator for x in gradient.entries().values()), key=lambda x: x.size)
    weights = slopes.take(free).T.solve(gradient.T * scale)
    weights = identity(len(moments), pooled.backend).take(ALL, free) @ weights

    def form(x: Matrix, y: Matrix) -> Node:
        parts = (x.take(k).T @ spread.take(k, k) @ y.take(k) for k in diagonal_blocks(spread))
        return writer.part(*(part.scalar(0) for part in parts))

    constraint = slopes.T.null_space()
    if len(constraint.nonzero()) in (1, 2):
        # One moment is known, or two estimate one thing and are pooled, as in a nested design.
        along = constraint.T @ spread
        weights -= constraint * ((along @ weights).scalar(0) / (along @ constraint).scalar(0))
    variance = form(weights, weights)
    if len(constraint.nonzero()) > 2:
        square = Power(form(weights, constraint), TWO)
        gain = Product((MINUS_ONE, square, Power(form(constraint, constraint), MINUS_ONE)))
        variance = Sum((variance, gain))
    return times(variance, *([] if scale == 1 else [writer.part(1 / scale**2)])), len(moments)


def _joined_to(gradient: Matrix, slopes: Matrix, spread: Matrix) -> tuple[list[int], list[int]]:
    """The moments and the parameters that the gradient's parameters are joined to."""
    count, touched = slopes.shape[0], {k for _, k in gradient.nonzero()}
    graph = block([[spread, slopes], [slopes.T, identity(slopes.shape[1], slopes.backend)]])
    parts = (x for x in diagonal_blocks(graph) if any(k - count in touched for k in x))
    places = sorted(k for part in parts for k in part)
    return [k for k in places if k < count], [k - count for k in places if k >= count]
