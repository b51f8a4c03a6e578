"""One step of the Kalman filter."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from gaussym.algebra import Matrix
from gaussym.bayes.display import Equations, Listed
from gaussym.bayes.kalman.state_space import StateSpace
from gaussym.bayes.operands import M, Operand, explicit, expression, identity, shown, when_singular

if TYPE_CHECKING:
    from gaussym.algebra.sympy_bridge import Expr

SINGULAR_INNOVATION = (
    "the innovation covariance H P Hᵀ + R is singular: some combination of the observations is "
    "known beforehand; give it noise in observation_covariance, or give None for an observation "
    "that adds nothing"
)

_SYMBOLS = ("mhat", "Phat", "v", "S", "K", "m_new", "P_new")


@dataclass(frozen=True, eq=False, repr=False)
class KalmanStep(Listed):
    """What one step computes. `mean` and `covariance` are those of xₜ given y₁, …, yₜ.

    After a diffuse start, an attribute that is not yet finite raises `ImproperError`.
    """

    predicted_mean: Matrix | Expr
    predicted_covariance: Matrix | Expr
    innovation: Matrix | Expr
    innovation_covariance: Matrix | Expr
    gain: Matrix | Expr
    mean: Matrix | Expr
    covariance: Matrix | Expr
    equations: Equations = field(kw_only=True)

    @property
    def is_proper(self) -> bool:
        """Whether the state has a finite `mean` and `covariance` after this step.

        >>> import gaussym as gs
        >>> trend = gs.KalmanFilter([[1, 1], [0, 1]], [1, 0], gs.identity(2), 1)
        >>> [step.is_proper for step in trend.run(0, float("inf"), 3)]
        [False, True, True]
        """
        return True

    @property
    def log_likelihood(self) -> Expr:
        """log p(yₜ | y₁, …, yₜ₋₁) = log N(innovation; 0, innovation_covariance).

        After a diffuse start, the sum over the steps is the restricted likelihood.

        >>> import gaussym as gs
        >>> gs.KalmanFilter(1, 1, 0, "r").step(0, "p", "y").log_likelihood
        -y**2/(2*(p + r)) - log(p + r)/2 - log(2*pi)/2
        """
        from gaussym.bayes.marginal import of_innovation

        matrices = self._matrices()
        return of_innovation(matrices["innovation"], matrices["innovation_covariance"])

    def _text(self, full: bool) -> str:
        """The matrices or, from matrix symbols, the `equations`."""
        return super()._text(full) if isinstance(self.gain, Matrix) else self.equations.text()

    def _typeset(self) -> str:
        return self.equations.latex()

    def _matrices(self) -> dict[str, Operand]:
        results = {name: x for name, x in vars(self).items() if name != "equations"}
        return {name: x if isinstance(x, Matrix) else expression(x) for name, x in results.items()}


def step(model: StateSpace[M], mean: M, covariance: M, y: M) -> KalmanStep:
    """Predict from xₜ₋₁ ~ N(mean, covariance), and then update with yₜ."""
    predicted = predict(model, mean, covariance)
    results = (*predicted, *update(model, *predicted, y))
    equations = Equations(dict(zip(_SYMBOLS, results, strict=True)))
    return KalmanStep(*map(shown, results), equations=equations)


def predict(model: StateSpace[M], mean: M, covariance: M) -> tuple[M, M]:
    """m̂ = F m + c and P̂ = F P Fᵀ + Q."""
    f = model.transition
    return f @ mean + model.state_intercept, f @ covariance @ f.T + model.state_covariance


def update(model: StateSpace[M], mean: M, covariance: M, y: M) -> tuple[M, M, M, M, M]:
    """From m̂ and P̂: v = y − H m̂ − d, S = H P̂ Hᵀ + R, K = P̂ Hᵀ S⁻¹, m̂ + K v and P̂ − K H P̂."""
    h, d = model.design, model.observation_intercept
    innovation, cross = y - h @ mean - d, h @ covariance
    spread = cross @ h.T + model.observation_covariance
    with when_singular(SINGULAR_INNOVATION):
        gain = covariance @ h.T @ spread.inv()
    if not explicit(gain):
        return innovation, spread, gain, mean + gain @ innovation, covariance - gain @ cross
    # In I − K H the denominator of the step before cancels, before anything is multiplied by it.
    kept = identity(gain, gain.shape[0]) - gain @ h
    return innovation, spread, gain, kept @ mean + gain @ (y - d), kept @ covariance
