"""Read a question about a process, and guard the formula that answers it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property, partial, reduce
from typing import Any, Literal, TypeAlias

from gaussym.algebra import Matrix, Scalar, Value
from gaussym.errors import ImproperError, ModelError, listing, unknown
from gaussym.model.condition import Condition
from gaussym.model.system import System
from gaussym.model.variables import items_of
from gaussym.resources.budget import derivation
from gaussym.timeseries.closed_form.assemble import Assembler
from gaussym.timeseries.closed_form.conditions import nonzero_conditions
from gaussym.timeseries.closed_form.derive import ClosedForms
from gaussym.timeseries.closed_form.guarded import guarded
from gaussym.timeseries.closed_form.substitution import Substitution
from gaussym.timeseries.combinations import Combination, CombinationReader
from gaussym.timeseries.derived_series import Derived, with_series
from gaussym.timeseries.dynamics import Dynamics
from gaussym.timeseries.errors import POWER_REMEDY, NoClosedFormError, NotStationaryError
from gaussym.timeseries.general_formula import GeneralFormula
from gaussym.timeseries.power_form import PowerForm, companion_form
from gaussym.timeseries.precision_band import PrecisionBand, precision_band
from gaussym.timeseries.quantities import (
    covariance,
    forecast,
    partial_correlation,
    response,
    spectrum,
    sums,
)
from gaussym.timeseries.questions import Dated, QuestionReader
from gaussym.timeseries.stationary import Stationary

Form: TypeAlias = Literal["closed", "power"]
Derivation: TypeAlias = Callable[..., GeneralFormula]


class Moments:
    """The answers of a `Process`, each as a `GeneralFormula` with its times and conditions."""

    def __init__(
        self, dynamics: Dynamics, parameters: tuple[str, ...], observed: tuple[str, ...]
    ) -> None:
        self.dynamics, self.timeline = dynamics, dynamics.timeline
        self.parameters, self.observed = parameters, observed
        self._reader = QuestionReader(
            self.timeline, dynamics.sample.names, parameters, dynamics.backend
        )
        self._forms = ClosedForms(dynamics)

    @cached_property
    def stationarity(self) -> tuple[Condition, ...]:
        """What the stationary moments assume. Raises if the process cannot be stationary.

        >>> import gaussym as gs
        >>> gs.ar1_process().moments.stationarity
        (|a| < 1 (stationarity),)
        """
        return self._forms.long_run.whole.conditions

    @property
    def stationary(self) -> Stationary:
        """For gaussym's own use: the stationary distribution. Raises if there is none."""
        return self._forms.stationary

    @cached_property
    def power_form(self) -> PowerForm:
        """See `Process.power_form`."""
        return companion_form(self.dynamics, self._index("t"))

    @derivation
    def covariance(
        self, x: str, y: str, form: Form = "closed", stationary: bool = False
    ) -> GeneralFormula:
        """Cov(x[s], y[t]), or that of two sums; from the starting values unless `stationary`.

        >>> import gaussym as gs
        >>> gs.ar1_process(a=1, variance="v").moments.covariance("x[s]", "x[t]")
        Cov(x[s], x[t]) = v*(s + 1)
            for 0 ≤ s ≤ t
        """
        reader, closed = self._reader, _is_closed(form)
        if not stationary and reader.is_single(x) and reader.is_single(y):
            pair = reader.in_order(reader.dated(x), reader.dated(y))
            return self._answer(covariance.covariance, pair, closed)
        if not closed:
            raise ModelError("the matrix-power form is for two single values; leave form out")
        combining = CombinationReader(reader, stationary)
        left, right = combining.combinations(x, y)
        order = self._time("t") - self._time("s")
        moments = self._with(combining.derived.values())
        return moments._answer(sums.covariance_of_sums, left, right, stationary, order)

    @derivation
    def variance(self, x: str, stationary: bool = False) -> GeneralFormula:
        """The variance of a value or a sum. A text without times asks for the stationary one.

        >>> import gaussym as gs
        >>> gs.arma(0, ["b"], "v").moments.variance("sum(x[t] for t in 1..n)")
        Var(sum(x[t] for t in 1..n)) = v*(n*(b + 1)^2 - 2*b)
            for n ≥ 1
        """
        return self.covariance(x, x, stationary=stationary or self.is_timeless(x))

    @derivation
    def mean(self, x: str, form: Form = "closed") -> GeneralFormula:
        """E x[t], or that of a combination such as x[t] - x[t-1], from the starting values.

        >>> import gaussym as gs
        >>> gs.arma([1], intercept="c").moments.mean("x[t]")
        E(x[t]) = c*(t + 1)
            for t ≥ 0
        """
        if self.is_timeless(x):
            return self.stationary_mean(x)
        if self._reader.is_single(x):
            return self._answer(covariance.mean, self._reader.dated(x), _is_closed(form))
        moments, (name,) = self._having(x)
        return moments._answer(covariance.mean, Dated(name, moments._time("t")), _is_closed(form))

    @derivation
    def stationary_mean(self, x: str) -> GeneralFormula:
        """The limit of E x[t], which is c/(1 − φ₁ − … − φₚ) for an autoregression.

        >>> import gaussym as gs
        >>> gs.arma(["a"], intercept="c").moments.stationary_mean("x")
        E(x[t]) = c/(1 - a)
            assuming stationarity: |a| < 1
        """
        moments, (name,) = self._having(x)
        return moments._answer(covariance.stationary_mean, Dated(name, moments._time("t")))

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
        >>> gs.arma(0, ["b"], "v").moments.autocovariance("x", lag=1)
        Cov(x[t], x[t + 1]) = b*v
        """
        moments, (first, second) = self._having(x, x if y is None else y)
        pair = moments._apart(first, second, lag, "the lag")
        return moments._answer(covariance.autocovariance, pair, _is_closed(form), scaled)

    def autocorrelation(
        self, x: str, y: str | None = None, lag: Value = "k", form: Form = "closed"
    ) -> GeneralFormula:
        """The stationary Cov(x[t], y[t+lag]) / √(Var x · Var y).

        >>> import gaussym as gs
        >>> gs.ar1_process().moments.autocorrelation("x")
        Cor(x[t], x[t + k]) = a^|k|
            assuming stationarity: |a| < 1
        """
        return self.autocovariance(x, y, lag, form, scaled=True)

    @derivation
    def partial_autocorrelation(self, x: str, lag: Value = "k") -> GeneralFormula:
        """The stationary correlation of x[t] and x[t+lag], given the values of x between them.

        >>> import gaussym as gs
        >>> gs.arma(["a"]).moments.partial_autocorrelation("x", 1)
        Cor(x[t], x[t + 1] | the values between) = a
            assuming stationarity: |a| < 1
        """
        moments, (name,) = self._having(x)
        pair = moments._apart(name, name, lag, "the lag")
        return moments._answer(partial_correlation.partial_autocorrelation, pair)

    @derivation
    def spectral_density(self, x: str, y: str | None = None) -> GeneralFormula:
        """Σₖ Cov(x[t], y[t+k]) exp(−ikω) / 2π.

        >>> import gaussym as gs
        >>> gs.arma(0, ["b"], "v").moments.spectral_density("x")
        Spectrum(x) = v*(b^2 + 2*b*cos(omega) + 1)/(2*pi)
        """
        moments, names = self._having(x, x if y is None else y)
        return moments._answer(spectrum.spectral_density, *names, moments._time("omega").to_sympy())

    @derivation
    def long_run_variance(self, x: str, y: str | None = None) -> GeneralFormula:
        """Σₖ Cov(x[t], y[t+k]), over k of both signs.

        >>> import gaussym as gs
        >>> gs.arma(0, ["b"], "v").moments.long_run_variance("x")
        LongRunVar(x) = v*(b + 1)^2
        """
        moments, names = self._having(x, x if y is None else y)
        return moments._answer(spectrum.long_run_variance, *names)

    @derivation
    def impulse_response(
        self, x: str, shock: str | None = None, lag: Value = "h"
    ) -> GeneralFormula:
        """The change in x[t+lag] from a unit error in the equation of shock[t].

        >>> import gaussym as gs
        >>> gs.arma(["a"]).moments.impulse_response("x")
        Response(x[t + h], x[t]) = a^h
            for h ≥ 0
        """
        moments, (name,) = self._having(x)
        source = moments._usual_shock(name) if shock is None else self._reader.series(shock)
        cause, effect = moments._apart(source, name, lag, "the lag")
        return moments._answer(response.impulse_response, effect, cause)

    @derivation
    def forecast_variance(
        self, x: str, horizon: Value = "h", given: str | Iterable[str] | None = None
    ) -> GeneralFormula:
        """Var(x[t+horizon]) given the infinite past up to t, by default of the observed series.

        >>> import gaussym as gs
        >>> gs.arma([1], variance="v").moments.forecast_variance("x")
        Var(x[t + h] | x up to t) = h*v
            for h ≥ 1
        """
        texts = self.observed if given is None else items_of(given)
        moments, (name, *known) = self._having(x, *texts)
        now, later = moments._apart(name, name, horizon, "the horizon")
        if (steps := (later.time - now.time).constant) is not None and steps < 1:
            raise ModelError(f"the horizon must be 1 or more, not {steps}")
        return moments._answer(
            forecast.forecast_variance, later, now.time, tuple(dict.fromkeys(known))
        )

    def is_timeless(self, x: str) -> bool:
        """Whether a text names series without times, and so asks for a stationary moment.

        >>> import gaussym as gs
        >>> list(map(gs.dlm_process().moments.is_timeless, ["y - b*x", "y[t]", "mean(y)"]))
        [True, False, False]
        """
        return self._reader.is_timeless(x)

    def may_be_stationary(self, x: str) -> bool:
        """Whether a series has stationary moments, under their conditions.

        >>> import gaussym as gs
        >>> list(map(gs.arma([1]).moments.may_be_stationary, ["x", "x[t] - x[t-1]"]))
        [False, True]
        """
        moments, (name,) = self._having(x)
        try:
            _ = moments._forms.settled(name)[0].stationary
        except NotStationaryError:
            return False
        return True

    def shocks(self, x: str) -> list[str]:
        """The series whose equations have an error term that reaches x.

        >>> import gaussym as gs
        >>> gs.dlm_process().moments.shocks("y")
        ['x', 'y']
        """
        moments, (name,) = self._having(x)
        return [self.dynamics.series[i] for i in moments._forms.transfer.from_errors(name)]

    def band(self, stationary: bool = False) -> PrecisionBand:
        """The band of K = Lᵀ Ω⁻¹ L, as `Process.precision_band` gives it.

        >>> import gaussym as gs
        >>> gs.ar1_process().moments.band().at(1)["x0", "x1"]
        -a/v2
        """
        assumed = self.stationarity if stationary else ()

        def conditions(matrices: Iterable[Matrix]) -> tuple[Condition, ...]:
            speller = Assembler(self._forms).speller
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
            "autocovariance, spectral_density and the like"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Moments, (self.dynamics, self.parameters, self.observed)

    def _answer(self, derive: Derivation, *question: object) -> GeneralFormula:
        """The formula, guarded so that it is derived anew at values where its conditions fail."""
        try:
            formula = derive(self._forms, *question)
        except ImproperError as error:
            cause, _, _ = str(error).partition("; ")
            raise ImproperError(
                f"{cause}; make it finite, or take one size, with unroll(n) or -n, and condition "
                "that with given(...) or --given"
            ) from None
        except NoClosedFormError as error:
            if derive.__module__ == covariance.__name__:
                raise
            raise NoClosedFormError(str(error).removesuffix(POWER_REMEDY)) from None
        substitution = Substitution(formula, partial(_rederived, self.dynamics, derive, question))
        return replace(formula, expression=guarded(substitution))

    def _having(self, *texts: object) -> tuple["Moments", list[str]]:
        """The process with these series or combinations of series, and their names in it."""
        combining = CombinationReader(self._reader, bare=True)
        names = list(map(combining.series, texts))
        return self._with(combining.derived.values()), names

    def _with(self, derived: Iterable[Derived]) -> "Moments":
        dynamics = reduce(with_series, derived, self.dynamics)
        if dynamics is self.dynamics:
            return self
        names = (name for matrix in dynamics.sample.matrices for name in matrix.parameters)
        return Moments(dynamics, tuple({*self.parameters, *names}), self.observed)

    def _apart(self, x: str, y: str, lag: Value, what: str) -> tuple[Dated, Dated]:
        """x at the time t, and y some steps later."""
        steps = self._reader.index(lag, what)
        now = self._time("u" if "t" in steps.parameters else "t")
        return Dated(x, now), Dated(y, now + steps)

    def _usual_shock(self, x: str) -> str:
        """The one error that reaches a series, or else its own."""
        shocks = self.shocks(x)
        if len(shocks) > 1 and x not in shocks:
            raise ModelError(
                f"the errors of {listing(shocks)} reach {x}; name one, as in shock={shocks[0]!r}"
            )
        return shocks[0] if len(shocks) == 1 else x

    def _started(self, n: int) -> System:
        return self.stationary.started(self.dynamics.unroll(n))

    def _time(self, name: str) -> Scalar:
        return self._reader.index(name, "an index")

    def _index(self, name: str) -> str:
        return self._time(name).parameters[0]


@derivation
def _rederived(
    dynamics: Dynamics, derive: Derivation, question: Iterable[object], values: Mapping[str, Value]
) -> GeneralFormula:
    """The answer to the same question, with some parameters replaced."""
    asked = (x.at(values) if isinstance(x, Combination) else x for x in question)
    return derive(ClosedForms(dynamics.subs(values)), *asked)


def _is_closed(form: object) -> bool:
    if form not in ("closed", "power"):
        raise ModelError(unknown("form", form, ["closed", "power"]))
    return form == "closed"
