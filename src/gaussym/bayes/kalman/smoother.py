"""The smoother of Rauch, Tung and Striebel as formulas: the moments of xₜ given all observations.

Once xₜ₊₁ is known, later observations say nothing more about xₜ. So a backward step conditions the
filtered xₜ on xₜ₊₁, as if that were an observation, and averages over the smoothed xₜ₊₁.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from gaussym.algebra import Matrix, congruence, row_basis
from gaussym.bayes.contrasts import Contrasts
from gaussym.bayes.display import Equations, Listed
from gaussym.bayes.kalman.diffuse import State, limiting_gain, updated
from gaussym.bayes.kalman.state_space import StateSpace
from gaussym.bayes.kalman.step import predict
from gaussym.bayes.operands import M, Operand, identity, shown
from gaussym.errors import ImproperError
from gaussym.resources.progress import steps

if TYPE_CHECKING:
    from gaussym.algebra.sympy_bridge import Expr


class SmoothedStep(Listed):
    """The `mean` and `covariance` of xₜ given y₁, …, yₙ.

    If a diffuse start leaves a variance infinite, they raise `ImproperError`.
    """

    def __init__(self, definitions: dict[str, Operand], fault: str = "") -> None:
        self._definitions, self._fault = definitions, fault

    @property
    def mean(self) -> Matrix | Expr:
        """E(xₜ | y₁, …, yₙ).

        >>> import gaussym as gs
        >>> gs.KalmanFilter(1, 1, 1, 1).smooth(0, 1, 2)[0].mean[0]
        y1/2 + y2/4
        """
        return shown(self._finite("mean")["m_s"])

    @property
    def covariance(self) -> Matrix | Expr:
        """Var(xₜ | y₁, …, yₙ).

        >>> import gaussym as gs
        >>> gs.KalmanFilter(1, 1, 1, 1).smooth(0, 1, 2)[0].covariance[0]
        1/2
        """
        return shown(self._finite("covariance")["P_s"])

    @property
    def equations(self) -> Equations:
        """The moments as equations, which from matrix symbols lead up to them.

        >>> import gaussym as gs
        >>> gs.KalmanFilter(1, 1, 1, 1).smooth(0, 1, [4, 8])[0].equations
        mₛ = [[4]]
        Pₛ = [[1/2]]
        """
        return Equations(self._finite("equations"))

    @property
    def is_proper(self) -> bool:
        """Whether the state has a finite `mean` and `covariance`.

        >>> import gaussym as gs
        >>> trend = gs.KalmanFilter([[1, 1], [0, 1]], [1, 0], gs.identity(2), 1)
        >>> [trend.smooth(0, float("inf"), n)[0].is_proper for n in (1, 2)]
        [False, True]
        """
        return not self._fault

    def _finite(self, name: str) -> dict[str, Operand]:
        if self._fault:
            raise ImproperError(
                f"this step has no {name}: {self._fault}; give the start a finite variance"
            )
        return self._definitions

    def _title(self) -> str:
        return f"Smoothed step: {self._fault}" if self._fault else ""

    def _matrices(self) -> dict[str, Operand]:
        if self._fault:
            return {}
        return {"mean": self._definitions["m_s"], "covariance": self._definitions["P_s"]}

    def _text(self, full: bool) -> str:
        if self._fault or isinstance(self.mean, Matrix):
            return super()._text(full)
        return self.equations.text()

    def _typeset(self) -> str:
        return rf"\text{{{self._title()}}}" if self._fault else self.equations.latex()


def smooth(model: StateSpace[Matrix], filtered: list[State]) -> list[SmoothedStep]:
    """The smoothed states, from the filtered ones. The last of both are the same."""
    states = filtered[-1:]
    for state in steps(filtered[-2::-1], "smoothing"):
        states.append(step_back(model, state, states[-1]))
    return [as_step(state) for state in reversed(states)]


def step_back(model: StateSpace[Matrix], filtered: State, following: State) -> State:
    """The smoothed xₜ, from the filtered xₜ and the smoothed xₜ₊₁."""
    f, noise = model.transition, model.state_covariance
    mean, spread = predict(model, filtered.mean, filtered.covariance)
    contrasts = Contrasts.of(f, filtered.diffuse)
    # Where P̂ is singular, some entries of xₜ₊₁ follow from the others, and so add nothing.
    informative = row_basis(congruence(contrasts.weights, spread))
    contrasts = contrasts._replace(weights=contrasts.weights.take(informative))
    gain = limiting_gain(filtered.covariance @ f.T, spread, contrasts)
    state = updated(filtered, gain, f, following.mean - mean, noise + following.covariance)
    return state._replace(diffuse=state.diffuse + congruence(gain, following.diffuse))


def as_step(state: State) -> SmoothedStep:
    """A smoothed state as users get it."""
    if state.is_proper:
        return SmoothedStep({"m_s": state.mean, "P_s": state.covariance})
    return SmoothedStep({}, f"the observations leave {state.infinite_variances()} infinite")


def abstract_step_back(
    model: StateSpace[M], mean: M, covariance: M, next_mean: M, next_covariance: M
) -> SmoothedStep:
    """The step back in matrix symbols, for which P̂ is taken to have an inverse."""
    centre, spread = predict(model, mean, covariance)
    gain = covariance @ model.transition.T @ spread.inv()
    # Equations have no name for Jᵀ, so J (P′ − P̂) Jᵀ is written as J (P′ P̂⁻¹ − I) F P.
    change = next_covariance @ spread.inv() - identity(spread, spread.shape[0])
    return SmoothedStep(
        {
            "mhat": centre,
            "Phat": spread,
            "J": gain,
            "m_s": mean + gain @ (next_mean - centre),
            "P_s": covariance + gain @ change @ model.transition @ covariance,
        }
    )
