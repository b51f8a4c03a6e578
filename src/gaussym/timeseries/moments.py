"""Answer a question about a process by the route that suits it."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Literal, TypeAlias

from gaussym.algebra import Matrix, Scalar, Value, square_root
from gaussym.algebra.sympy_bridge import Expr
from gaussym.errors import ImproperError, ModelError, listing, unknown
from gaussym.model.condition import Condition
from gaussym.model.correlation import variance_parameters
from gaussym.model.system import System
from gaussym.resources.budget import derivation
from gaussym.timeseries.closed_form.assemble import Assembler
from gaussym.timeseries.closed_form.basis import MOST_STEPS
from gaussym.timeseries.closed_form.conditions import nonzero_conditions, stationarity_conditions
from gaussym.timeseries.closed_form.derive import ClosedForms
from gaussym.timeseries.closed_form.guarded import guarded
from gaussym.timeseries.closed_form.substitution import Substitution
from gaussym.timeseries.closed_form.verify import verify_by_lag, verify_by_time
from gaussym.timeseries.dynamics import Dynamics, covariances, means
from gaussym.timeseries.errors import NoClosedFormError
from gaussym.timeseries.general_formula import GeneralFormula
from gaussym.timeseries.power_form import (
    PowerForm,
    companion_form,
    power_autocovariance,
    power_covariance,
    power_mean,
)
from gaussym.timeseries.precision_band import PrecisionBand, precision_band
from gaussym.timeseries.questions import Dated, QuestionReader, offset
from gaussym.timeseries.stationary import Stationary

Form: TypeAlias = Literal["closed", "power"]


class Moments:
    """The moments of a process, each as a `GeneralFormula` with its times and conditions.

    At times that are numbers they come from the unrolled model, so every process has them. At
    large numbers the closed form is used if there is one, since it is shorter and quicker.
    """

    def __init__(self, dynamics: Dynamics, parameters: tuple[str, ...]) -> None:
        self.dynamics, self.timeline, self.parameters = dynamics, dynamics.timeline, parameters
        self._reader = QuestionReader(
            self.timeline, dynamics.sample.names, parameters, dynamics.backend
        )
        self._closed_forms = ClosedForms(dynamics)
        self._positive = variance_parameters(dynamics.sample)

    @cached_property
    def stationarity(self) -> tuple[Condition, ...]:
        """What the stationary moments assume. Raises if the process cannot be stationary.

        >>> import gaussym as gs
        >>> gs.ar1_process().moments.stationarity
        (|a| < 1 (stationarity),)
        """
        return tuple(stationarity_conditions(self._closed_forms.characteristic, self._positive))

    @cached_property
    def stationary(self) -> Stationary:
        """For gaussym's own use: the stationary distribution. Raises if there is none."""
        _ = self.stationarity
        return Stationary(self.dynamics)

    @cached_property
    def power_form(self) -> PowerForm:
        """See `Process.power_form`."""
        return companion_form(self.dynamics, self._index("t"))

    @derivation
    def covariance(self, x: str, y: str, form: Form = "closed") -> GeneralFormula:
        """Cov(x[s], y[t]), from the starting values.

        >>> import gaussym as gs
        >>> gs.ar1_process(a=1, variance="v").moments.covariance("x[s]", "x[t]")
        Cov(x[s], x[t]) = v*(s + 1)
            for 0 ≤ s ≤ t
        """
        pair = self._reader.in_order(self._reader.dated(x), self._reader.dated(y))
        return self._answer(Moments._covariance, pair, _is_closed(form))

    @derivation
    def mean(self, x: str, form: Form = "closed") -> GeneralFormula:
        """E x[t], from the starting values.

        >>> import gaussym as gs
        >>> gs.arma([1], intercept="c").moments.mean("x[t]")
        E(x[t]) = c*(t + 1)
            for t ≥ 0
        """
        return self._answer(Moments._mean, self._reader.dated(x), _is_closed(form))

    @derivation
    def stationary_mean(self, x: str) -> GeneralFormula:
        """The limit of E x[t], which is c/(1 − φ₁ − … − φₚ) for an autoregression.

        >>> import gaussym as gs
        >>> gs.arma(["a"], intercept="c").moments.stationary_mean("x")
        E(x[t]) = c/(1 - a)
            assuming stationarity: |a| < 1
        """
        return self._answer(Moments._stationary_mean, self._reader.series(x))

    @derivation
    def autocovariance(
        self,
        x: str,
        y: str | None = None,
        lag: Value = "k",
        form: Form = "closed",
        scaled: bool = False,
    ) -> GeneralFormula:
        """The stationary Cov(x[t], y[t+lag]); if `scaled`, the correlation.

        >>> import gaussym as gs
        >>> gs.ar1_process().moments.autocovariance("x", scaled=True)
        Cor(x[t], x[t + k]) = a^|k|
            assuming stationarity: |a| < 1
        """
        x, y = self._reader.series(x), self._reader.series(x if y is None else y)
        steps = self._reader.index(lag, "the lag")
        return self._answer(Moments._autocovariance, x, y, steps, _is_closed(form), scaled)

    def band(self, stationary: bool = False) -> PrecisionBand:
        """The band of K = Lᵀ Ω⁻¹ L, as `Process.precision_band` gives it.

        >>> import gaussym as gs
        >>> gs.ar1_process().moments.band().at(1)["x0", "x1"]
        -a/v2
        """
        assumed = self.stationarity if stationary else ()

        def conditions(matrices: Iterable[Matrix]) -> tuple[Condition, ...]:
            speller = Assembler(self._closed_forms).speller
            for matrix in matrices:
                speller.divide_by(x.denominator for x in matrix.entries().values())
            return (*nonzero_conditions(speller, self.dynamics.backend), *assumed)

        horizon = self._index(self.timeline.horizon)
        indices = self._index("u" if horizon == "t" else "t"), horizon
        unroll = self._started if stationary else self.dynamics.unroll
        return precision_band(self.dynamics, unroll, indices, conditions)

    def __repr__(self) -> str:
        return (
            f"Moments of {listing(self.dynamics.series)}: ask for covariance, mean, "
            "stationary_mean or autocovariance"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Moments, (self.dynamics, self.parameters)

    def _answer(self, derive: Callable[..., GeneralFormula], *question: object) -> GeneralFormula:
        """The formula, guarded so that it is derived anew at values where its conditions fail."""
        try:
            formula = derive(self, *question)
        except ImproperError as error:
            cause, _, _ = str(error).partition("; ")
            raise ImproperError(
                f"{cause}; make it finite, or take one size, with unroll(n) or -n, and condition "
                "that with given(...) or --given"
            ) from None
        is_stationary = any(condition.stationarity for condition in formula.conditions)
        recurrences = self._closed_forms.characteristic.recurrences if is_stationary else []
        substitution = Substitution(
            formula, partial(self._rederived, derive, question), recurrences
        )
        return replace(formula, expression=guarded(substitution))

    @derivation
    def _rederived(
        self,
        derive: Callable[..., GeneralFormula],
        question: tuple[object, ...],
        values: Mapping[str, Value],
    ) -> GeneralFormula:
        return derive(Moments(self.dynamics.subs(values), self.parameters), *question)

    def _covariance(self, pair: tuple[Dated, Dated], closed: bool) -> GeneralFormula:
        assembler = Assembler(self._closed_forms)
        if all(dated.time.constant is not None for dated in pair):
            last = offset(pair[1].time)
            if self._is_far(last - self.timeline.repeats_from):
                with suppress(NoClosedFormError):
                    return assembler.covariance(*pair)
            rows, columns = ([self._variable(dated)] for dated in pair)
            value = covariances(self.dynamics.until(last), rows, columns)[0, 0]
            return assembler.finished("Cov", pair, value)
        if closed:
            formula = assembler.covariance(*pair)
        else:
            domain = assembler.domain(pair, self.power_form.start)
            formula = assembler.finished(
                "Cov", pair, power_covariance(self.power_form, *pair), domain
            )
        verify_by_time(self.dynamics, formula, pair)
        return formula

    def _mean(self, x: Dated, closed: bool) -> GeneralFormula:
        assembler = Assembler(self._closed_forms)
        if x.time.constant is not None:
            if self._is_far(offset(x.time) - self.timeline.repeats_from):
                with suppress(NoClosedFormError):
                    return assembler.mean(x)
            value = means(self.dynamics.until(offset(x.time)), [self._variable(x)])[0]
            return assembler.finished("E", [x], value)
        if not (self.dynamics.sample.intercepts.nonzero() or self.dynamics.sample.flat):
            return assembler.finished("E", [x], Scalar(0, self.dynamics.backend).to_sympy())
        if closed:
            formula = assembler.mean(x)
        else:
            domain = assembler.domain([x], self.power_form.start)
            formula = assembler.finished("E", [x], power_mean(self.power_form, x), domain)
        verify_by_time(self.dynamics, formula, [x])
        return formula

    def _stationary_mean(self, x: str) -> GeneralFormula:
        value = self.stationary.mean[self.dynamics.series.index(x)]
        now = Dated(x, self._reader.index("t", "a time"))
        return Assembler(self._closed_forms).finished("E", [now], value, assumed=self.stationarity)

    def _autocovariance(
        self, x: str, y: str, lag: Scalar, closed: bool, scaled: bool
    ) -> GeneralFormula:
        stationary, assembler = self.stationary, Assembler(self._closed_forms)
        scale = 1 / self._spread(x, y) if scaled else Scalar(1, self.dynamics.backend)
        if lag.constant is not None:
            value = self._at_lag(assembler, x, y, offset(lag), scale)
        elif closed:
            forward = self._closed_forms.autocovariance(stationary, x, y)
            backward = self._closed_forms.autocovariance(stationary, y, x)
            value = assembler.by_lag(forward.scaled(scale), backward.scaled(scale), lag)
        else:
            value = power_autocovariance(self.power_form, stationary, x, y, lag) * scale.to_sympy()
        now = self._reader.index("u" if "t" in lag.parameters else "t", "a time")
        pair = Dated(x, now), Dated(y, now + lag)
        moment = "Cor" if scaled else "Cov"
        formula = assembler.finished(moment, pair, value, assumed=self.stationarity)
        if lag.constant is None:
            verify_by_lag(self.dynamics, formula, *pair, scale.to_sympy())
        return formula

    def _at_lag(self, assembler: Assembler, x: str, y: str, lag: int, scale: Scalar) -> Expr:
        if self._is_far(abs(lag)):
            earlier, later = (x, y) if lag > 0 else (y, x)
            with suppress(NoClosedFormError):
                expansion = self._closed_forms.autocovariance(self.stationary, earlier, later)
                return assembler.along(expansion.scaled(scale), Scalar(abs(lag), scale.backend))
        i, j = map(self.dynamics.series.index, (x, y))
        return (self.stationary.covariances([(j, i, lag)])[0] * scale).to_sympy()

    def _is_far(self, steps: int) -> bool:
        """Whether this is well past the first values, which a closed form lists one by one."""
        listed = self.timeline.error_lag + self.timeline.max_lag * len(self.dynamics.series)
        return steps > MOST_STEPS + listed

    def _started(self, n: int) -> System:
        return self.stationary.started(self.dynamics.unroll(n))

    def _spread(self, x: str, y: str) -> Scalar:
        """√(Var x · Var y)."""
        i, j = map(self.dynamics.series.index, (x, y))
        variances = self.stationary.covariances([(i, i, 0), (j, j, 0)])
        for name, variance in zip((x, y), variances, strict=True):
            if not variance:
                raise ModelError(f"{name} has stationary variance 0, so it has no correlation")
        return variances[0] if i == j else square_root(variances[0] * variances[1], self._positive)

    def _index(self, name: str) -> str:
        return self._reader.index(name, "an index").parameters[0]

    def _variable(self, dated: Dated) -> str:
        return self.timeline.variable(dated.name, offset(dated.time))


def _is_closed(form: object) -> bool:
    if form not in ("closed", "power"):
        raise ModelError(unknown("form", form, ["closed", "power"]))
    return form == "closed"
