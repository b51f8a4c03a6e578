"""What the marginal likelihoods share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from gaussym.algebra.scalar import Scalar
from gaussym.builders.operands import Operand
from gaussym.errors import ModelError

if TYPE_CHECKING:
    from gaussym.algebra.exchange import Expr

NO_DENSITY = "the observations have a singular covariance, and so no density; add noise to them"


def require_proper(prior_covariance: Operand) -> None:
    if prior_covariance is None:
        raise ModelError("a flat prior has no marginal likelihood; give a prior_covariance")


def log_likelihood(
    count: Expr, determinants: Sequence[tuple[Scalar | int, Operand]], distances: Sequence[Operand]
) -> Expr:
    """−½ [count·log 2π + Σ power·log|matrix| + Σ tr(distance)]."""
    from gaussym.algebra.exchange.matrix_expressions import log_normal

    logs = [(Scalar(power).to_sympy(), matrix.det()) for power, matrix in determinants]
    if any(determinant.is_negative for _, determinant in logs):
        raise ModelError(
            "the covariance of the observations has a negative determinant; check that the "
            "prior covariance and the noise are positive semidefinite"
        )
    return log_normal(count, logs, sum(distance.trace() for distance in distances))
