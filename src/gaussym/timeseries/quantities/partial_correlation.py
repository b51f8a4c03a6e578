"""The correlation of x[t] and x[t+k] given the values between them."""

from contextlib import suppress
from dataclasses import replace

from gaussym.algebra import Matrix, Scalar
from gaussym.algebra.sympy_bridge import Expr
from gaussym.errors import ModelError
from gaussym.timeseries.closed_form.assemble import Assembler
from gaussym.timeseries.closed_form.basis import BasisFunction, Mode
from gaussym.timeseries.closed_form.derive import ClosedForms
from gaussym.timeseries.closed_form.seasons import Product
from gaussym.timeseries.closed_form.spelling import Cases, by_cases, relation
from gaussym.timeseries.closed_form.verify import verify_sequence
from gaussym.timeseries.errors import NoClosedFormError
from gaussym.timeseries.general_formula import GeneralFormula
from gaussym.timeseries.lag_polynomials import coefficients, conjugate, factors
from gaussym.timeseries.questions import Dated, offset
from gaussym.timeseries.stationary import unrolled_autocovariances

_SHORT_LAG = 6  # beyond it a closed form is quicker than the recursion
_LONGEST_CHECKED = 30


def partial_autocorrelation(forms: ClosedForms, pair: tuple[Dated, Dated]) -> GeneralFormula:
    """The last coefficient in the regression of x[t] on its k latest values."""
    x, lag = pair[0].name, pair[1].time - pair[0].time
    part, assumed = forms.settled(x)
    assembler, domain = Assembler(part), [relation(lag, ">=", 1)]
    if lag.constant is None:
        value, listed = _closed_form(assembler, x, lag)
        lags = range(1, min(listed + 4, _LONGEST_CHECKED))
    else:
        lag *= -1 if offset(lag) < 0 else 1
        value = _at_lag(assembler, x, lag)
        lags = range(max(offset(lag), 1), min(offset(lag) + 1, _LONGEST_CHECKED))
    formula = assembler.finished("Cor", pair, value, domain, assumed)
    if lags:
        verify_sequence(part.dynamics, formula, lag, _unrolled(part, x, lags))
    return replace(formula, given="the values between")


def _at_lag(assembler: Assembler, x: str, lag: Scalar) -> Expr:
    if offset(lag) > _SHORT_LAG:
        with suppress(NoClosedFormError):
            return _closed_form(assembler, x, lag)[0]
    forms = assembler.closed_forms
    (value,) = _written(forms, _levinson(forms, x, offset(lag))[-1:])
    return value


def _written(forms: ClosedForms, values: list[Scalar]) -> list[Expr]:
    """Their divisors are not noted: they come from variances, which stationarity keeps from 0."""
    return list(map(Assembler(forms).value, values))


def _levinson(forms: ClosedForms, x: str, last: int) -> list[Scalar]:
    """The partial autocorrelations at the lags 0, …, `last`, by the Durbin–Levinson recursion."""
    variance, *later = forms.stationary.by_lag(x, x, range(last + 1))
    if not variance:
        raise ModelError(f"{x} has stationary variance 0, so it has no correlation")
    correlations = [covariance / variance for covariance in later]
    found, slopes, unexplained = [variance**0], list[Scalar](), variance**0
    for k, correlation in enumerate(correlations):
        if not (unexplained := unexplained * (1 - found[-1] ** 2 if k else 1)):
            raise ModelError(f"the past of {x} predicts it exactly, so no correlation is left")
        if k:
            pairs = zip(slopes, reversed(slopes), strict=True)
            slopes = [*(a - found[-1] * b for a, b in pairs), found[-1]]
        predicted = sum(slope * correlations[k - 1 - j] for j, slope in enumerate(slopes) if slope)
        found.append((correlation - predicted) / unexplained)
    return found


def _closed_form(assembler: Assembler, x: str, lag: Scalar) -> tuple[Expr, int]:
    """For a series that on its own is AR(p) or ARMA(p, 1); and how many values are special."""
    forms = assembler.closed_forms
    below = forms.transfer.autoregressive_part(x)
    spectrum = forms.transfer.filtered_covariances(x) / below / conjugate(below)
    p, q = (
        (max(c, default=0) - min(c, default=0)) // 2
        for c in map(coefficients, (spectrum.denominator, spectrum.numerator))
    )
    if q > 1 or forms.long_run.lasting_inputs(x, x):
        raise NoClosedFormError(
            f"partial autocorrelations have a closed form for AR(p) and ARMA(p, 1), and {x} on its "
            "own is neither. Give a number for the lag"
        )
    if not q:
        first = _written(forms, _levinson(forms, x, p)[1:])
        return by_cases(Cases(first, assembler.value(lag * 0)), lag.to_sympy(), start=1), p
    start = max(p, 1)
    *first_values, now, following = _levinson(forms, x, start + 1)[1:]
    later = _tail(assembler, spectrum.numerator, now, following, lag - start)
    first = _written(forms, first_values)
    return by_cases(Cases(first, later), lag.to_sympy(), start=1), start


def _tail(
    assembler: Assembler, moving_average: Scalar, now: Scalar, following: Scalar, j: Scalar
) -> Expr:
    """The value j steps after `now`, where the MA part has the autocovariances c₀ and c₁.

    The reciprocals follow u(j) = −(c₀/c₁) u(j−1) − u(j−2), whose roots are −θ and −1/θ. So each
    value is a power of a `ratio` over a sequence w, which has no negative powers.
    """
    linear = [c for f, _ in factors(moving_average) if len(c := coefficients(f)) == 2]
    if linear:
        ratio = min((-c[1] / c[0] for c in linear), key=_awkwardness)
    else:
        c = coefficients(moving_average)
        trace = c.get(min(c) + 1, now * 0) / c[min(c)]
        sign = -1 if all(c < 0 for _, c in trace.formula().numerator) else 1
        ratio = -sign * trace.denominator
    scale, power = now.numerator, BasisFunction(Mode((ratio,)))
    w0, w1 = scale / now, scale * ratio / following
    terms: list[Product]
    if not linear:
        lucas = Mode((-trace * ratio, -(ratio**2)))
        terms = [(w0, [(BasisFunction(lucas, 0, 1), j)])]
        terms.append((w1 - lucas.weights[0] * w0, [(BasisFunction(lucas), j)]))
    elif ratio**2 == 1:
        terms = [(w0 + (w1 - w0) * j, [])]
    else:
        fading = (w1 - w0) / (ratio**2 - 1)
        terms = [(w0 - fading, []), (fading, [(BasisFunction(Mode((-ratio,))), 2 * j)])]
    return assembler.sum([(scale, [(power, j)])]) / assembler.sum(terms)


def _awkwardness(root: Scalar) -> tuple[int, float]:
    """θ and 1/θ give the same formula; this prefers θ, and among numbers the smaller."""
    return len(root.denominator.parameters), 0 if root.parameters else abs(root.to_float())


def _unrolled(forms: ClosedForms, x: str, lags: range) -> dict[int, Scalar]:
    """The last slope of each regression, in the unrolled model at the test point."""
    column = unrolled_autocovariances(forms.dynamics.test_point.dynamics, x, x, range(lags.stop))
    values, found = [column.scalar(k) for k in range(lags.stop)], {}
    for k in lags:
        toeplitz = Matrix([[values[abs(i - j)] for j in range(k)] for i in range(k)])
        found[k] = toeplitz.solve(column.take(range(1, k + 1))).scalar(k - 1)
    return found
