"""∇gᵀ I⁻¹ ∇g as a formula, from no more of the information than it needs.

The information is often block diagonal: means stand apart from covariances, and one regression
from another. Only the blocks that the gradient touches are derived, and each adds its own share.
"""

from gaussym.algebra import (
    Matrix,
    Scalar,
    block,
    block_diagonal,
    congruence,
    diagonal_blocks,
    inverse_congruence,
)
from gaussym.algebra.least_variance import least_variance
from gaussym.analysis.exact_relations import ExactRelations
from gaussym.analysis.information import InformationFormulas
from gaussym.analysis.observation import Observation
from gaussym.model.system import ALL
from gaussym.resources.budget import limited_work


@limited_work()
def variance_formula(
    observation: Observation,
    formulas: InformationFormulas,
    gradient: Matrix,
    relations: ExactRelations,
) -> Scalar:
    """n times the variance, for a gradient with a column for each parameter of the `formulas`."""
    basis = formulas.parameters
    slopes = relations.slopes.take(ALL, [observation.parameters.index(name) for name in basis])
    touched = {k for matrix in (gradient, slopes) for _, k in matrix.nonzero()}
    needed, information = formulas.blocks(touched)
    if relations.parameters:
        directions = slopes.take(ALL, needed).null_space()
        gradient = gradient.take(ALL, needed) @ directions
        return inverse_congruence(gradient, congruence(directions.T, information)).scalar(0, 0)
    total = Scalar(0, observation.backend)
    for rows in diagonal_blocks(information):
        places = [needed[k] for k in rows]
        total += _share(formulas, gradient, places, information.take(rows, rows))
    return total


def _share(
    formulas: InformationFormulas, gradient: Matrix, places: list[int], information: Matrix
) -> Scalar:
    """The variance that comes from the parameters at these places, which have this information.

    With latent variables each entry of the information is over det(V)², and its minors are long.
    If the model has fewer constraints than the block has parameters, the dual form is the smaller.
    """
    own = gradient.take(ALL, places)
    # The moments that do not depend on these parameters tell nothing about them.
    kinds = [
        (slopes, spread)
        for slopes, spread in (
            (formulas.covariance_slopes, formulas.covariances_spread),
            (formulas.mean_slopes, formulas.means_spread),
        )
        if slopes.take(ALL, places).nonzero()
    ]
    if all(x.denominator.size == 1 for x in information.entries().values()):
        return inverse_congruence(own, information).scalar(0, 0)
    design = block([[slopes] for slopes, _ in kinds])
    constraints = design.shape[0] - len({k for _, k in design.nonzero()})
    if constraints > len(places):
        return inverse_congruence(own, information).scalar(0, 0)
    cells = {(0, places[k]): x for (_, k), x in own.entries().items()}
    padded = Matrix.from_entries(gradient.shape, cells, gradient.backend)
    return least_variance(padded, design, block_diagonal([spread() for _, spread in kinds]))
