"""The exact Kalman filter from a start whose variance is P + κ P∞, as κ grows without bound."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple, cast

from gaussym.algebra import Matrix, congruence, identity, row_basis
from gaussym.bayes.contrasts import Contrasts
from gaussym.bayes.display import Listed
from gaussym.bayes.kalman.state_space import StateSpace
from gaussym.bayes.kalman.step import SINGULAR_INNOVATION, KalmanStep, predict
from gaussym.bayes.operands import Operand, when_singular
from gaussym.errors import ImproperError, listing

if TYPE_CHECKING:
    from gaussym.algebra.sympy_bridge import Expr

_PREDICTED = ("predicted_mean", "predicted_covariance")
_INNOVATION = ("innovation", "innovation_covariance")
_FILTERED = ("gain", "mean", "covariance")


class State(NamedTuple):
    """N(mean, covariance + κ·diffuse). Only what holds in the limit of any such state counts."""

    mean: Matrix
    covariance: Matrix
    diffuse: Matrix

    @property
    def is_proper(self) -> bool:
        return not any(self.diffuse.entries().values())

    def infinite_variances(self) -> str:
        """Such as "the variance of states 1 and 2"."""
        states = [i + 1 for i in range(self.diffuse.shape[0]) if self.diffuse.scalar(i, i)]
        return f"the variance of {'state' if len(states) == 1 else 'states'} {listing(states)}"


class DiffuseStep(KalmanStep):
    """A step whose prediction is improper. It has only those attributes that are finite."""

    def __init__(self, model: StateSpace[Matrix], predicted: State, y: Matrix) -> None:
        h, noise = model.design, model.observation_covariance
        mean, covariance, diffuse = predicted
        innovation = y - h @ mean - model.observation_intercept
        spread, contrasts = congruence(h, covariance) + noise, Contrasts.of(h, diffuse)
        with when_singular(SINGULAR_INNOVATION):
            gain = limiting_gain(covariance @ h.T, spread, contrasts)
        filtered = updated(predicted, gain, h, innovation, noise)
        finite: dict[str, Matrix] = {}
        if not contrasts.spread.shape[0]:
            finite.update(zip(_INNOVATION, (innovation, spread), strict=True))
        if filtered.is_proper:
            finite.update(zip(_FILTERED, (gain, filtered.mean, filtered.covariance), strict=True))
        hidden = {"_finite": finite, "_surprise": (innovation, spread, contrasts)}
        vars(self).update(finite, **hidden, state=filtered)

    state: State
    """For gaussym's own use: what the next step starts from."""
    _finite: dict[str, Matrix]
    _surprise: tuple[Matrix, Matrix, Contrasts]

    @property
    def is_proper(self) -> bool:
        return self.state.is_proper

    @property
    def log_likelihood(self) -> Expr:
        from gaussym.bayes.marginal import of_innovation

        return of_innovation(*self._surprise)

    def __getattr__(self, name: str) -> Any:
        if name in _FILTERED:
            raise ImproperError(
                f"this step has no {name}: {self._fault()}; look at a later step of run(...), or "
                "give the start a finite variance"
            )
        if name in (*_PREDICTED, *_INNOVATION, "equations"):
            raise ImproperError(
                f"this step has no {name}, since it starts from an infinite variance; look at a "
                "step that comes after one whose is_proper is True"
            )
        raise AttributeError(name)

    def _fault(self) -> str:
        needed = len(row_basis(self.state.diffuse))
        return (
            f"{self.state.infinite_variances()} is still infinite, which takes at least {needed} "
            f"more {'observation' if needed == 1 else 'observations'} to settle"
        )

    def _title(self) -> str:
        return "Step from an infinite variance" + ("" if self.is_proper else f": {self._fault()}")

    def _matrices(self) -> dict[str, Operand]:
        return {name: x for name, x in self._finite.items() if all(x.shape)}

    def _text(self, full: bool) -> str:
        return Listed._text(self, full)

    def _typeset(self) -> str:
        return Listed._typeset(self) if self.is_proper else rf"\text{{{self._title()}}}"


def limiting_gain(cross: Matrix, spread: Matrix, contrasts: Contrasts) -> Matrix:
    """The limit of the slopes of x in y, from the finite parts of Cov(x, y) and of Var(y)."""
    # Once the anchors have settled their part of the state, the contrasts update it as usual.
    weights = contrasts.weights
    rest = (cross - contrasts.gain @ spread) @ weights.T
    return contrasts.gain + congruence(weights, spread).solve(rest.T).T @ weights


def updated(state: State, gain: Matrix, design: Matrix, innovation: Matrix, noise: Matrix) -> State:
    """m + K v and (I − K H) P (I − K H)ᵀ + K R Kᵀ, which is Joseph's form."""
    kept = identity(gain.shape[0], gain.backend) - gain @ design
    covariance = congruence(kept, state.covariance) + congruence(gain, noise)
    return State(state.mean + gain @ innovation, covariance, kept @ state.diffuse)


def filtered_state(step: KalmanStep) -> State:
    """The state after a step with entries, whether it is proper or not."""
    if isinstance(step, DiffuseStep):
        return step.state
    mean, covariance = cast("Matrix", step.mean), cast("Matrix", step.covariance)
    return State(mean, covariance, covariance * 0)


def predicted(model: StateSpace[Matrix], state: State) -> State:
    """The state one step on, before its observation."""
    diffuse = congruence(model.transition, state.diffuse)
    return State(*predict(model, state.mean, state.covariance), diffuse)
