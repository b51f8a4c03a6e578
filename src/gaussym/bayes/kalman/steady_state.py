"""The steady state of a Kalman filter whose state is one number."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from gaussym.algebra import Matrix, Scalar
from gaussym.bayes.display import Listed
from gaussym.bayes.kalman.state_space import StateSpace
from gaussym.bayes.kalman.step import update
from gaussym.errors import ModelError
from gaussym.printing.json import Document

if TYPE_CHECKING:
    from gaussym.model.condition import Condition


@dataclass(frozen=True, repr=False)
class SteadyState(Listed):
    """The limits of a step's matrices of the same names, and what they assume.

    >>> import gaussym as gs
    >>> gs.KalmanFilter(1, "b", "q", "r").steady_state().conditions
    (b^2 ≠ 0,)
    """

    predicted_covariance: Matrix
    innovation_covariance: Matrix
    gain: Matrix
    covariance: Matrix
    conditions: tuple[Condition, ...]

    def _text(self, full: bool) -> str:
        assumed = ", ".join(map(str, self.conditions)) or "none"
        return f"{super()._text(full)}\nconditions:\n  {assumed}"

    def _typeset(self) -> str:
        return r" \quad\text{if } ".join(
            [super()._typeset(), *(c.latex() for c in self.conditions)]
        )

    def to_dict(self) -> Document:
        return super().to_dict() | {"conditions": list(map(str, self.conditions))}

    def _matrices(self) -> dict[str, Matrix]:
        return {name: x for name, x in vars(self).items() if name != "conditions"}


def steady_state(model: StateSpace[Matrix]) -> SteadyState:
    """The limit of P ↦ a²rP / (b²P + r) + q from any P > 0: the larger root of

        b²P² − (b²q + (a² − 1)r) P − qr = 0.

    The roots multiply to −qr/b², so the other one is never positive.
    """
    if (size := model.transition.shape[0]) != 1:
        raise ModelError(
            f"the steady state is solved for a scalar state, but transition is {size}×{size}; "
            "riccati(P) gives its equation; for numbers, use scipy.linalg.solve_discrete_are"
        )
    a, q = model.transition.scalar(0), model.state_covariance.scalar(0)
    # |R + P·HHᵀ| = r + b²P, which makes several series as informative as one with this b² and r.
    r = model.observation_covariance.det_scalar()
    b2 = (model.observation_covariance + model.design @ model.design.T).det_scalar() - r
    conditions = _assuming(b2, "!=", 0) if a else ()
    if not a or not r:
        variance = q
    elif not b2:
        variance, conditions = _unobserved(a, q), _assuming(a**2, "<", 1)
    else:
        middle = b2 * q + (a**2 - 1) * r
        root = (middle**2 + 4 * b2 * q * r).apply("sqrt") if q else r * (a**2 - 1).apply("abs")
        variance = (middle + root) / (2 * b2)
    predicted = Matrix([[variance]])
    _, spread, gain, _, filtered = update(model, predicted * 0, predicted, model.design * 0)
    return SteadyState(predicted, spread, gain, filtered, conditions)


def _unobserved(a: Scalar, q: Scalar) -> Scalar:
    """The stationary variance q/(1 − a²)."""
    gap = 1 - a**2
    if not gap.parameters and gap.to_float() <= 0:
        raise ModelError(
            f"there is no steady state: the observations say nothing of the state, and with "
            f"transition = {a} it does not forget its start; that needs -1 < transition < 1"
        )
    return q / gap


def _assuming(x: Scalar, operator: str, bound: int) -> tuple[Condition, ...]:
    """The relation as a condition, unless x is a number."""
    if not x.parameters:
        return ()
    from gaussym.model.condition import compared

    return (compared(x, operator, bound),)
