"""The Kalman filter as formulas."""

from __future__ import annotations

from collections.abc import Iterable
from numbers import Integral
from typing import TYPE_CHECKING, cast

from gaussym.algebra import BackendLike, Matrix, MatrixLike, together
from gaussym.arguments import read_size
from gaussym.bayes.contrasts import diffuse_part
from gaussym.bayes.display import Listed
from gaussym.bayes.kalman.diffuse import DiffuseStep, State, filtered_state, predicted
from gaussym.bayes.kalman.observations import read_observations, series_labels
from gaussym.bayes.kalman.smoother import (
    SmoothedStep,
    abstract_step_back,
    as_step,
    smooth,
    step_back,
)
from gaussym.bayes.kalman.state_space import StateSpace, observing, read_state, read_state_space
from gaussym.bayes.kalman.steady_state import SteadyState, steady_state
from gaussym.bayes.kalman.step import KalmanStep, predict, step, update
from gaussym.bayes.operands import Operand, alike, explicit, shown
from gaussym.bayes.reader import Reader
from gaussym.errors import ModelError, TooLargeError
from gaussym.expressions.formula import fresh_name
from gaussym.resources.budget import derivation
from gaussym.resources.progress import steps

if TYPE_CHECKING:
    from gaussym.algebra.sympy_bridge import Expr
    from gaussym.bayes.kalman.compiled import CompiledFilter

MAX_SYMBOLIC_STEPS = 1_000


class KalmanFilter(Listed):
    """The filter for xₜ = F xₜ₋₁ + c + N(0, Q), observed as yₜ = H xₜ + d + N(0, R).

    The arguments are those of `state_space`.

    >>> KalmanFilter(1, 1, "q", "r").step("m", "p", "y").gain[0]
    (p + q)/(p + q + r)
    """

    @derivation
    def __init__(
        self,
        transition: MatrixLike,
        design: MatrixLike,
        state_covariance: MatrixLike,
        observation_covariance: MatrixLike,
        *,
        selection: MatrixLike | None = None,
        state_intercept: MatrixLike | None = None,
        observation_intercept: MatrixLike | None = None,
        backend: BackendLike = None,
    ) -> None:
        given = transition, design, state_covariance, observation_covariance
        optional = selection, state_intercept, observation_intercept
        self._reader = Reader.of(backend, *given, *optional)
        self._model = read_state_space(self._reader, *given, *optional)

    @derivation
    def step(
        self, mean: MatrixLike | None, covariance: MatrixLike, observation: MatrixLike
    ) -> KalmanStep:
        """Predict from xₜ₋₁ ~ N(mean, covariance), then update with the observation yₜ.

        m̂ = F m + c,   P̂ = F P Fᵀ + Q,   K = P̂ Hᵀ (H P̂ Hᵀ + R)⁻¹,
        and the new moments are m̂ + K (y − H m̂ − d) and P̂ − K H P̂.

        >>> KalmanFilter(1, 1, "q", "r").step("m", "p", "y").mean[0]
        (m*r + p*y + q*y)/(p + q + r)
        """
        read, design = self._reader.noting(mean, covariance, observation), self._model.design
        centre, spread, flat = read_state(read, self._model.transition, mean, covariance)
        y = read.column("observation", observation, design.shape[0], design=design)
        if flat:
            return self.run(mean, covariance, cast("Iterable[object]", y.T))[0]
        m, p, y, *model = alike(centre, spread, y, *self._model)
        return step(StateSpace(*model), m, p, y)

    @derivation
    def run(
        self, mean: MatrixLike | None, covariance: MatrixLike, observations: Iterable[object] | int
    ) -> list[KalmanStep]:
        """The steps for t = 1..n, from x₀ ~ N(mean, covariance).

        `observations` has a value or a column for each step, with None, NaN, `pd.NA` or a masked
        value for what is missing. A number n stands for the symbols y1..yn (y1_1, y1_2, … for
        several series). A `covariance` of inf, or with inf on its diagonal, is a diffuse start.

        >>> KalmanFilter(1, 1, 1, 1).run(0, 1, 2)[-1].mean[0]
        y1/4 + 5*y2/8
        >>> KalmanFilter(1, 1, 1, 1).run(0, float("inf"), 2)[-1].mean[0]
        y1/3 + 2*y2/3
        """
        read = self._reader.noting(mean, covariance).noting_axes(series_labels(observations))
        centre, spread, flat = read_state(read, self._model.transition, mean, covariance)
        m, p, *model = _explicit("run", centre, spread, *self._model)
        series = int(self._model.design.shape[0])
        if isinstance(observations, Integral):
            taken = {name for matrix in (m, p, *model) for name in matrix.parameters}
            observations = _symbols(read_size(observations, "n"), series, taken)
        rows = read_observations(observations, series)
        cells = {(j, t): y for t, row in enumerate(rows) for j, y in row.items()}
        try:
            values = Matrix.from_entries((series, len(rows)), cells, read.backend)
        except ModelError as error:
            raise ModelError(f"in observations: {error}") from None
        m, p, values, *model = together(m, p, values, *model)
        results: list[KalmanStep] = []
        diffuse = State(m, p, diffuse_part(p, flat)) if flat else None
        for t in steps(range(len(rows)), "filtering"):
            present = list(rows[t])
            observed = observing(StateSpace(*model), present)
            y = values.take(present, [t])
            if diffuse and not (ahead := predicted(observed, diffuse)).is_proper:
                results.append(first := DiffuseStep(observed, ahead, y))
                m, p, _ = diffuse = first.state
            else:
                results.append(last := step(observed, m, p, y))
                m, p, diffuse = cast("Matrix", last.mean), cast("Matrix", last.covariance), None
        return results

    @derivation
    def smooth(
        self, mean: MatrixLike | None, covariance: MatrixLike, observations: Iterable[object] | int
    ) -> list[SmoothedStep]:
        """The moments of xₜ given all of y₁, …, yₙ, for t = 1..n. The arguments are as for `run`.

        >>> KalmanFilter(1, 1, "q", "r").smooth(0, float("inf"), 2)[0].mean[0]
        (q*y1 + r*y1 + r*y2)/(q + 2*r)
        """
        start = read_state(self._reader, self._model.transition, mean, covariance)[:2]
        *model, _, _ = _explicit("smooth", *self._model, *start)
        filtered = self.run(mean, covariance, observations)
        return smooth(StateSpace(*model), list(map(filtered_state, filtered)))

    @derivation
    def smooth_step(
        self,
        mean: MatrixLike | None,
        covariance: MatrixLike,
        next_mean: MatrixLike | None,
        next_covariance: MatrixLike,
    ) -> SmoothedStep:
        """Smooth the filtered xₜ ~ N(m, P), from the smoothed xₜ₊₁ ~ N(m′, P′).

        With J = P Fᵀ P̂⁻¹, the moments are m + J (m′ − m̂) and P + J (P′ − P̂) Jᵀ.
        In a matrix with entries, P̂ may be singular.

        >>> KalmanFilter(1, 1, "q", "r").smooth_step("m", "p", "s", "v").mean[0]
        (m*q + p*s)/(p + q)
        """
        read = self._reader.noting(mean, covariance, next_mean, next_covariance)
        m, p, flat = read_state(read, self._model.transition, mean, covariance)
        *ahead, flat_ahead = read_state(
            read, self._model.transition, next_mean, next_covariance, "next_"
        )
        operands = (m, p, *ahead, *self._model)
        if not (flat or flat_ahead or explicit(*operands)):
            m, p, centre, spread, *model = alike(*operands)
            return abstract_step_back(StateSpace(*model), m, p, centre, spread)
        matrices = _explicit("an infinite variance", *operands)
        filtered = State(matrices[0], matrices[1], diffuse_part(matrices[1], flat))
        following = State(matrices[2], matrices[3], diffuse_part(matrices[3], flat_ahead))
        return as_step(step_back(StateSpace(*matrices[4:]), filtered, following))

    @derivation
    def riccati(self, covariance: MatrixLike) -> Matrix | Expr:
        """F (P − P Hᵀ (H P Hᵀ + R)⁻¹ H P) Fᵀ + Q − P: 0 at the steady predicted covariance P.

        >>> KalmanFilter(1, 1, "q", "r").riccati("P")[0]
        (-P**2 + P*q + q*r)/(P + r)
        """
        read = self._reader.noting(covariance)
        centre, spread, flat = read_state(read, self._model.transition, None, covariance)
        if flat:
            raise ModelError("a steady covariance is finite; give a symbol in place of inf")
        origin, p, *operands = alike(centre, spread, *self._model)
        model = StateSpace(*operands)
        *_, filtered = update(model, origin, p, model.observation_intercept)
        _, following = predict(model, origin, filtered)
        return shown(following - p)

    @derivation
    def steady_state(self) -> SteadyState:
        """The limit of the variances and the gain, for a scalar state.

        >>> KalmanFilter(1, 1, "q", "r").steady_state().predicted_covariance[0]
        q/2 + sqrt(q**2 + 4*q*r)/2
        """
        return steady_state(StateSpace(*_explicit("steady_state", *self._model)))

    def compile(self) -> CompiledFilter:
        """`run` in floating point, as a square-root filter for long series of numbers.

        >>> KalmanFilter(1, 1, "q", 1).compile()(0, 1, [3, None], q=1).mean.round(9).tolist()
        [[2.0], [2.0]]
        """
        from gaussym.bayes.kalman.compiled import CompiledFilter

        return CompiledFilter(StateSpace(*_explicit("compile", *self._model)), self._reader)

    def _title(self) -> str:
        return "Kalman filter"

    def _matrices(self) -> dict[str, Operand]:
        return self._model._asdict()


def _explicit(action: str, *operands: Operand) -> list[Matrix]:
    if not (matrices := explicit(*operands)):
        raise ModelError(
            f"{action} needs matrices with entries; with matrix symbols, use step, smooth_step "
            "or riccati"
        )
    return matrices


def _symbols(count: int, series: int, taken: set[str]) -> list[list[str]]:
    if count > MAX_SYMBOLIC_STEPS:
        raise TooLargeError(
            f"n is above the limit of {MAX_SYMBOLIC_STEPS:,} steps with symbols as observations; "
            "for a long series of numbers, use compile()"
        )
    suffixes = [""] if series == 1 else [f"_{j + 1}" for j in range(series)]
    return [[fresh_name(f"y{t + 1}{x}", taken, "_obs") for x in suffixes] for t in range(count)]
