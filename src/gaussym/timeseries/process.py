"""Time-invariant equations whose horizon stays open."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeVar

from gaussym.algebra import Backend, BackendLike, Scalar, Value, accepted, substituted
from gaussym.arguments import by_name, read_size
from gaussym.errors import ModelError, listing
from gaussym.expressions.families import member
from gaussym.expressions.formula import natural
from gaussym.model.declarations import Declarations, read_parameters
from gaussym.model.infinite import finite_values, is_infinite
from gaussym.model.model import Model
from gaussym.model.system import System
from gaussym.model.variables import Variables
from gaussym.printing.notation import printable
from gaussym.resources.budget import derivation
from gaussym.timeseries.dynamics import Dynamics
from gaussym.timeseries.timeline import Unroll, Unrolling, declared

if TYPE_CHECKING:
    from gaussym.algebra.sympy_bridge import Expr
    from gaussym.model.condition import Condition
    from gaussym.timeseries.moments import Form, Moments
    from gaussym.timeseries.power_form import PowerForm
    from gaussym.timeseries.precision_band import PrecisionBand
    from gaussym.timeseries.summary import Summary

T = TypeVar("T")


class Process:
    """Series that follow the same equations at every step, from some starting values.

    >>> walk = Process.parse("x[0] = N(0, v); x[t] = x[t-1] + N(0, v) for t in 1..n")
    >>> walk.cov("x[s]", "x[t]")
    v*(s + 1)
    >>> walk.unroll(5).cov("x2", "x5")
    3*v
    """

    def __init__(self, source: Unrolling) -> None:
        if not isinstance(source, Unrolling):
            raise ModelError("build a process with Process.parse(text), arma or state_space")
        self._source = source
        self._dynamics = Dynamics(partial(_system, source.series_only), source.timeline)

    @staticmethod
    @derivation
    def parse(
        text: str, sizes: Mapping[str, int] | None = None, backend: BackendLike = None
    ) -> Process:
        """The process of some equations. `sizes` gives every size but the horizon.

        >>> Process.parse("x[0] = 0; x[t] = a*x[t-1] + N(0, v) for t in 1..n")
        Process of x[0], …, with parameters a and v
        """
        from gaussym.timeseries.parsing import parse_process

        return Process(parse_process(text, sizes, backend))

    @property
    def series(self) -> tuple[str, ...]:
        """The names of the series.

        >>> import gaussym as gs
        >>> gs.dlm_process().series
        ('x', 'y')
        """
        return self._dynamics.series

    @property
    def backend(self) -> Backend[Any]:
        """The engine that does the arithmetic.

        >>> import gaussym as gs
        >>> gs.arma(1, backend="sympy").backend.name
        'sympy'
        """
        return self._dynamics.backend

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        """The names that the series depend on.

        >>> import gaussym as gs
        >>> gs.arma(1, 1).parameters
        ('phi1', 'theta1', 'v2')
        """
        matrices = self._dynamics.sample.matrices
        return tuple(sorted({name for m in matrices for name in m.parameters}, key=natural))

    @derivation
    def unroll(self, n: int, stationary: bool = False) -> Model:
        """The model up to the horizon n; with `stationary`, from the stationary distribution.

        >>> import gaussym as gs
        >>> gs.ar1_process(variance=1).unroll(2, stationary=True).cov("x0", "x2")
        a**2/(1 - a**2)
        """
        model = self._source.whole(read_size(n, "n"))
        if not stationary:
            return model
        system = self.moments.stationary.started(model.system)
        return Model(system, model.latent, model.defined_scalars, labels=model.labels)

    @derivation
    def subs(self, values: Mapping[Any, Value]) -> Process:
        """The process with parameters replaced, all at once. Its formulas are derived anew.

        >>> import gaussym as gs
        >>> gs.ar1_process().subs({"a": 1}).cov("x[s]", "x[t]")
        v2*(s + 1)
        """
        named = by_name(values, self._accepted)
        scalars = {k: x if is_infinite(x) else Scalar(x, self.backend) for k, x in named.items()}
        return self._changed(_replaced, scalars)

    def with_known(self, names: Variables) -> Process:
        """The process with these parameters as constants of the design, as `known D` makes them.

        >>> import gaussym as gs
        >>> gs.ar1_process().with_known("a").unroll(1).identify().parameters
        ('v2',)
        """
        known = read_parameters(names, self._accepted)
        return self._changed(declared, Declarations().adding(known=known))

    def with_positive(self, names: Variables) -> Process:
        """The process with these parameters above 0, as `positive sigma` makes them.

        >>> import gaussym as gs
        >>> gs.arma(["abs(a)"], variance=1).with_positive("a").autocorrelation("x", lag=1)
        a
        """
        positive = read_parameters(names, self._accepted)
        return self._changed(declared, Declarations().adding(positive=positive))

    @derivation
    def cov(self, x: str, y: str, form: Form = "closed", stationary: bool = False) -> Expr:
        """The covariance of two series at two times, such as "x[s]" and "y[t]" for s ≤ t.

        A time is a number, an index, or a sum such as t-1 or t+k. With form="power" the result
        is in powers of a matrix, which needs no factors of low degree. Either side may be a sum,
        as for `var`. With `stationary`, the start is the stationary one.

        >>> import gaussym as gs
        >>> gs.ar1_process(variance=1).cov("x[s]", "x[t]")
        (a**(-s + t) - a**(s + t + 2))/(1 - a**2)
        """
        return self.moments.covariance(x, y, form, stationary).expression

    @derivation
    def var(self, x: str, stationary: bool = False) -> Expr:
        """The variance of a value, or of a linear combination of values, sums and means.

        It is from the starting values, unless `stationary` or x has no times, as in "y - b*x".

        >>> import gaussym as gs
        >>> gs.arma([1], variance="v").var("sum(x[t] for t in 0..n-1)")
        n*v*(n + 1)*(2*n + 1)/6
        """
        return self.moments.variance(x, stationary).expression

    @derivation
    def mean(self, x: str, form: Form = "closed") -> Expr:
        """The mean of a series at a time, as in "x[t]"; of a bare "x", the stationary mean.

        >>> import gaussym as gs
        >>> gs.arma(["a"], intercept="c").mean("x[t]")
        c*(1 - a**(t + 1))/(1 - a)
        """
        return self.moments.mean(x, form).expression

    @derivation
    def stationary_mean(self, x: str) -> Expr:
        """The limit of the mean: L(1)⁻¹c for the equations L(B) x[t] = c + e[t].

        >>> import gaussym as gs
        >>> gs.arma([0.5, 0.25], intercept="c").stationary_mean("x")
        4*c
        """
        return self.moments.stationary_mean(x).expression

    @derivation
    def autocovariance(
        self, x: str, y: str | None = None, lag: Value = "k", form: Form = "closed"
    ) -> Expr:
        """The stationary Cov(x[t], y[t+lag]), at a whole number or a symbol of either sign.

        >>> import gaussym as gs
        >>> gs.ar1_process(variance="v").autocovariance("x")
        a**Abs(k)*v/(1 - a**2)
        """
        return self.moments.autocovariance(x, y, lag, form).expression

    @derivation
    def autocorrelation(
        self, x: str, y: str | None = None, lag: Value = "k", form: Form = "closed"
    ) -> Expr:
        """The stationary Cov(x[t], y[t+lag]) / √(Var x · Var y).

        >>> import gaussym as gs
        >>> gs.arma(0, ["b"]).autocorrelation("x", lag=1)
        b/(b**2 + 1)
        """
        return self.moments.autocorrelation(x, y, lag, form).expression

    @derivation
    def partial_autocorrelation(self, x: str, lag: Value = "k") -> Expr:
        """The stationary correlation of x[t] and x[t+lag], given the values of x between them.

        The lag may be a name if the series on its own is AR(p) or ARMA(p, 1).

        >>> import gaussym as gs
        >>> gs.arma(["a", "b"]).partial_autocorrelation("x", lag=2)
        b
        """
        return self.moments.partial_autocorrelation(x, lag).expression

    @derivation
    def spectral_density(self, x: str, y: str | None = None) -> Expr:
        """Σₖ Cov(x[t], y[t+k]) exp(−ikω) / 2π, in the symbol omega. It is real if y is x.

        >>> import gaussym as gs
        >>> gs.ar1_process(variance="v").spectral_density("x")
        v/(2*pi*(a**2 - 2*a*cos(omega) + 1))
        """
        return self.moments.spectral_density(x, y).expression

    @derivation
    def long_run_variance(self, x: str, y: str | None = None) -> Expr:
        """Σₖ Cov(x[t], y[t+k]) over all k: the limit of n times the variance of a mean of n.

        >>> import gaussym as gs
        >>> gs.ar1_process(variance="v").long_run_variance("x")
        v/(1 - a)**2
        """
        return self.moments.long_run_variance(x, y).expression

    @derivation
    def impulse_response(self, x: str, shock: str | None = None, lag: Value = "h") -> Expr:
        """The change in x[t+lag] from a unit error in the equation of the series `shock` at t.

        The default shock is the only error that reaches x, or else that of its own equation.

        >>> import gaussym as gs
        >>> gs.dlm_process().impulse_response("y", shock="x")
        a**h*b
        """
        return self.moments.impulse_response(x, shock, lag).expression

    @derivation
    def forecast_variance(
        self, x: str, horizon: Value = "h", given: str | Iterable[str] | None = None
    ) -> Expr:
        """Var(x[t+horizon]), given the infinite past up to t of the series in `given`.

        By default those are all the series that are not latent. The parameters count as known.

        >>> import gaussym as gs
        >>> gs.ar1_process(variance="v").forecast_variance("x")
        v*(1 - a**(2*h))/(1 - a**2)
        """
        return self.moments.forecast_variance(x, horizon, given).expression

    @derivation
    def precision_band(self, stationary: bool = False) -> PrecisionBand:
        """The first, interior and last rows of K = Lᵀ Ω⁻¹ L, for every horizon.

        >>> import gaussym as gs
        >>> gs.ar1_process(variance=1).precision_band().interior == [["-a", "1 + a^2", "-a"]]
        True
        """
        return self.moments.band(stationary)

    @derivation
    def power_form(self) -> PowerForm:
        """The process as z[t] = A z[t−1] + c + u[t], whose moments are in powers of A.

        >>> import gaussym as gs
        >>> gs.arma(["a", "b"]).power_form().transition == [["a", "b"], [1, 0]]
        True
        """
        return self.moments.power_form

    @derivation
    def formulas(
        self, stationary: bool = False, show: str | Iterable[str] | None = None
    ) -> Summary:
        """Every mean and covariance in s and t, or else the stationary ones, and the band of K.

        Each part is derived when it is first read. `show` picks what prints, of mean, V and K.

        >>> import gaussym as gs
        >>> gs.arma([1], variance="v").formulas(show="V")
        Cov(x[s], x[t]) = v*(s + 1)
            for 0 ≤ s ≤ t
        """
        from gaussym.timeseries.summary import Summary

        return Summary(self.moments, stationary, show)

    @cached_property
    @derivation
    def conditions(self) -> tuple[Condition, ...]:
        """All that the formulas assume: divisors that are not 0, and stationarity.

        >>> import gaussym as gs
        >>> gs.ar1_process().conditions
        (a^2 ≠ 1, |a| < 1 (stationarity))
        """
        from gaussym.timeseries.summary import all_conditions

        return all_conditions(self.moments)

    @cached_property
    def moments(self) -> Moments:
        """The same moments as `GeneralFormula`s, each with its own times and conditions.

        >>> import gaussym as gs
        >>> gs.arma([1], intercept="c").moments.mean("x[t]").domain
        (t >= 0,)
        """
        from gaussym.timeseries.moments import Moments

        timeline = self._source.timeline
        latent = self._source.whole(timeline.size(timeline.sample_time)).latent
        observed = (x for x in self.series if member(x, timeline.sample_time) not in latent)
        return Moments(self._dynamics, self.parameters, tuple(observed))

    @property
    def _accepted(self) -> frozenset[str]:
        return accepted(*self._dynamics.sample.matrices) | self._source.extra

    def _changed(self, change: Callable[[Unroll, T, int], Model], how: T) -> Process:
        """The process whose model of size n is change(unroll, how, n)."""
        timeline, whole, series_only, extra = self._source
        whole, series_only = (partial(change, x, how) for x in (whole, series_only))
        return Process(Unrolling(timeline, whole, series_only, extra))

    def __reduce__(self) -> tuple[Any, ...]:
        return Process, (self._source,)

    def _repr_latex_(self) -> str | None:
        from gaussym.timeseries.notebook import first_steps_latex

        return first_steps_latex(self._source.timeline, self.unroll)

    def __repr__(self) -> str:
        series = listing(f"{x}[{self._source.timeline.first(x)}], …" for x in self.series)
        parameters = f", with parameters {listing(self.parameters)}" if self.parameters else ""
        return printable(f"Process of {series}{parameters}")


def _system(unroll: Unroll, n: int) -> System:
    return unroll(n).system


def _replaced(unroll: Unroll, values: Mapping[str, Value], n: int) -> Model:
    """A short model may lack some of the parameters, so unknown names are no error here."""
    model = unroll(n)
    finite = finite_values(values, model.system.finite_errors, *model.defined_scalars.values())
    definitions = {name: substituted(x, finite) for name, x in model.defined_scalars.items()}
    return Model(model.system.subs(values), model.latent, definitions, labels=model.labels)
