"""Means and covariances of single values, from the stated start or the stationary one.

At times that are numbers they come from the unrolled model, so every process has them. At large
numbers the closed form is used if there is one, since it is shorter and quicker.
"""

from contextlib import suppress

from gaussym.algebra import Scalar, square_root
from gaussym.algebra.sympy_bridge import Expr
from gaussym.errors import ModelError
from gaussym.timeseries.closed_form.assemble import Assembler
from gaussym.timeseries.closed_form.derive import ClosedForms
from gaussym.timeseries.closed_form.verify import verify_by_lag, verify_by_time
from gaussym.timeseries.dynamics import covariances, means
from gaussym.timeseries.errors import NoClosedFormError
from gaussym.timeseries.general_formula import GeneralFormula
from gaussym.timeseries.power_form import (
    PowerForm,
    companion_form,
    power_autocovariance,
    power_covariance,
    power_mean,
)
from gaussym.timeseries.questions import Dated, offset

# No text can spell this name, so it is no parameter's.
_STATE_TIME = "time of the state"


def covariance(forms: ClosedForms, pair: tuple[Dated, Dated], closed: bool) -> GeneralFormula:
    """Cov(x[s], y[t]), with the earlier first."""
    assembler, timeline = Assembler(forms), forms.timeline
    if all(dated.time.constant is not None for dated in pair):
        last = offset(pair[1].time)
        if forms.is_far(last - timeline.repeats_from):
            with suppress(NoClosedFormError):
                return assembler.covariance(*pair)
        rows, columns = ([timeline.variable(x.name, offset(x.time))] for x in pair)
        value = covariances(forms.dynamics.until(last), rows, columns)[0, 0]
        return assembler.finished("Cov", pair, value)
    if closed:
        formula = assembler.covariance(*pair)
    else:
        form = _power_form(forms)
        domain = assembler.domain(pair, form.start)
        formula = assembler.finished("Cov", pair, power_covariance(form, *pair), domain)
    verify_by_time(forms.dynamics, formula, pair)
    return formula


def mean(forms: ClosedForms, x: Dated, closed: bool) -> GeneralFormula:
    """E x[t]."""
    assembler, dynamics, timeline = Assembler(forms), forms.dynamics, forms.timeline
    if x.time.constant is not None:
        if forms.is_far((time := offset(x.time)) - timeline.repeats_from):
            with suppress(NoClosedFormError):
                return assembler.mean(x)
        value = means(dynamics.until(time), [timeline.variable(x.name, time)])[0]
        return assembler.finished("E", [x], value)
    if not (dynamics.sample.intercepts.nonzero() or dynamics.sample.flat):
        return assembler.finished("E", [x], Scalar(0, dynamics.backend).to_sympy())
    if closed:
        formula = assembler.mean(x)
    else:
        form = _power_form(forms)
        value = power_mean(form, x, timeline.trend)
        formula = assembler.finished("E", [x], value, assembler.domain([x], form.start))
    verify_by_time(dynamics, formula, [x])
    return formula


def stationary_mean(forms: ClosedForms, x: Dated) -> GeneralFormula:
    """The limit of E x[t], or with a trend the polynomial that it approaches."""
    part, assumed = forms.settled(x.name)
    value = part.stationary.mean(x.time)[part.dynamics.series.index(x.name)]
    return Assembler(part).finished("E", [x], value, assumed=assumed)


def autocovariance(
    forms: ClosedForms, pair: tuple[Dated, Dated], closed: bool, scaled: bool
) -> GeneralFormula:
    """The stationary Cov(x[t], y[t+lag]); if `scaled`, the correlation."""
    x, y, lag = pair[0].name, pair[1].name, pair[1].time - pair[0].time
    part, assumed = forms.settled(x, y)
    assembler = Assembler(part)
    scale = 1 / _spread(part, x, y) if scaled else Scalar(1, forms.backend)
    if lag.constant is not None:
        value = _at_lag(assembler, x, y, offset(lag), scale)
    elif closed:
        forward, backward = part.autocovariance(x, y), part.autocovariance(y, x)
        value = assembler.by_lag(forward.scaled(scale), backward.scaled(scale), lag)
    else:
        value = power_autocovariance(_power_form(part), part.stationary, x, y, lag)
        value *= scale.to_sympy()
    formula = assembler.finished("Cor" if scaled else "Cov", pair, value, assumed=assumed)
    if lag.constant is None:
        verify_by_lag(part.dynamics, formula, *pair, scale.to_sympy())
    return formula


def _at_lag(assembler: Assembler, x: str, y: str, lag: int, scale: Scalar) -> Expr:
    forms = assembler.closed_forms
    if forms.is_far(abs(lag)):
        with suppress(NoClosedFormError):
            expansion = forms.autocovariance(*((x, y) if lag > 0 else (y, x)))
            return assembler.along(expansion.scaled(scale), Scalar(abs(lag), scale.backend))
    return (forms.stationary.by_lag(x, y, [lag])[0] * scale).to_sympy()


def _spread(forms: ClosedForms, x: str, y: str) -> Scalar:
    """√(Var x · Var y)."""
    i, j = map(forms.dynamics.series.index, (x, y))
    variances = forms.stationary.covariances([(i, i, 0), (j, j, 0)])
    for name, variance in zip((x, y), variances, strict=True):
        if not variance:
            raise ModelError(f"{name} has stationary variance 0, so it has no correlation")
    if i == j:
        return variances[0]
    return square_root(variances[0] * variances[1], forms.long_run.positive)


def _power_form(forms: ClosedForms) -> PowerForm:
    return companion_form(forms.dynamics, _STATE_TIME)
