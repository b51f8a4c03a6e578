"""Compare a finished formula, the very expression that is returned, with the unrolled model."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product
from random import Random
from typing import TypeAlias

import sympy
from sympy.core.assumptions import check_assumptions

from gaussym.algebra import Scalar
from gaussym.algebra.evaluation.real_points import real_point
from gaussym.algebra.sympy_bridge import Expr, to_sympy
from gaussym.expressions.formula import Call, Formula
from gaussym.model.gaussian import Gaussian
from gaussym.timeseries.closed_form.evaluate import Indices, Values, evaluate
from gaussym.timeseries.dynamics import Dynamics, TestPoint
from gaussym.timeseries.errors import require
from gaussym.timeseries.general_formula import GeneralFormula
from gaussym.timeseries.questions import Dated, offset
from gaussym.timeseries.stationary import unrolled_autocovariances
from gaussym.timeseries.timeline import Timeline

Expected: TypeAlias = Sequence[tuple[Indices, Expr]]

FARTHEST = 100  # steps after the starting values, or of a lag
_MOST_TRIED = 2_000  # values of the indices; only a question in many indices has more
# Terms may cancel by more digits than can be foreseen, so a mismatch is tried again with more.
_BITS = 1 << 9, 1 << 11, 1 << 13, 1 << 15, 1 << 17


def verify_by_time(dynamics: Dynamics, formula: GeneralFormula, dated: Sequence[Dated]) -> None:
    """Raise unless a mean or a covariance holds at the first times of its domain."""
    timeline = dynamics.timeline
    if not (samples := list(_samples(timeline, formula, dated))):
        return
    last = max(max(times) for _, times in samples)
    cells = [
        [timeline.variable(x.name, time) for x, time in zip(dated, times, strict=True)]
        for _, times in samples
    ]
    names = tuple(dict.fromkeys(name for cell in cells for name in cell))
    for point in _test_points(dynamics, formula):
        unrolled = Gaussian(point.dynamics.until(last), names)
        moments = unrolled.mean() if len(dated) == 1 else unrolled.covariance()
        values = [moments[cell[0] if len(cell) == 1 else tuple(cell)] for cell in cells]
        _compare(formula, [(at, x) for (at, _), x in zip(samples, values, strict=True)], point)
        del samples[:-2], cells[:-2]  # the last times are enough to show a wrong sign


def verify_by_lag(
    dynamics: Dynamics, formula: GeneralFormula, x: Dated, y: Dated, scale: Expr
) -> None:
    """Raise unless a formula is `scale` times the stationary covariance at the short lags."""
    gap, timeline = y.time - x.time, dynamics.timeline
    lag, longest = gap.to_sympy(), min(max(timeline.max_lag, timeline.error_lag) + 2, FARTHEST)
    tried = grid([lag], [j - offset(gap) for j in range(-longest, longest + 1)])
    lags = {k: at for at in tried if abs(k := int(evaluate(lag, {}, at))) <= longest}
    for point in _test_points(dynamics, formula):
        unrolled = unrolled_autocovariances(point.dynamics, x.name, y.name, list(lags))
        _compare(formula, [(at, unrolled[k] * scale) for k, at in enumerate(lags.values())], point)
        lags = dict(list(lags.items())[-2:])  # the last lags are enough to show a wrong sign


def verify_values(dynamics: Dynamics, formula: GeneralFormula, expected: Expected) -> None:
    """Raise unless a formula has these values, which the unrolled model has at the test point."""
    _compare(formula, expected, dynamics.test_point)


def verify_sequence(
    dynamics: Dynamics, formula: GeneralFormula, index: Scalar, values: Mapping[int, Scalar]
) -> None:
    """The same for a formula in one lag, with the values by lag."""
    lag = index.to_sympy()
    points = grid([lag], [j - offset(index) for j in values])
    found = {int(evaluate(lag, {}, at)): at for at in points}
    expected = [(at, values[j].to_sympy()) for j, at in found.items() if j in values]
    verify_values(dynamics, formula, expected)


def _test_points(dynamics: Dynamics, formula: GeneralFormula) -> list[TestPoint]:
    """A rational identity holds for all signs if for any. One with roots is tried with both."""
    if formula.where and dynamics.mirrored_point.values != dynamics.test_point.values:
        return [dynamics.test_point, dynamics.mirrored_point]
    return [dynamics.test_point]


def _samples(
    timeline: Timeline, formula: GeneralFormula, dated: Sequence[Dated]
) -> Iterator[tuple[Indices, list[int]]]:
    """Values of the indices, with their times: where a series begins, and where all repeat."""
    marks = {timeline.repeats_from, *(timeline.first(x.name) for x in dated)}
    starts = {0, *(mark - offset(x.time) for mark in marks for x in dated)}
    written = [x.time.to_sympy() for x in dated]
    for at in grid(written, sorted({start + j for start in starts for j in range(3)})):
        times = [int(evaluate(time, {}, at)) for time in written]
        is_near = max(times) <= timeline.repeats_from + FARTHEST
        if is_near and all(evaluate(bound, {}, at) for bound in formula.domain):
            yield at, times


def grid(times: Sequence[Expr], values: Sequence[int]) -> Iterator[Indices]:
    """Each way to give these values to the indices, as far as their assumptions allow."""
    indices = sorted({index for time in times for index in time.free_symbols}, key=str)
    allowed = ([x for x in values if check_assumptions(x, against=index)] for index in indices)
    for chosen in islice(product(*allowed), _MOST_TRIED):
        yield dict(zip(indices, chosen, strict=True))


def _compare(formula: GeneralFormula, expected: Expected, point: TestPoint) -> None:
    """Require the formula to be within 2⁻²⁵⁶ of each expected value.

    The forms for real and for complex roots are each right for any roots, so both are compared.
    """
    expression, indices = formula.expression, {index for at, _ in expected for index in at}
    root_tests = [
        x for x in expression.atoms(sympy.Lt, sympy.Gt) if indices.isdisjoint(x.free_symbols)
    ]
    variants = {expression, expression.xreplace({x: x.negated for x in root_tests})}
    symbols = sympy.Tuple(expression, *(x for _, x in expected)).free_symbols - indices
    what = f"{formula.moment}({', '.join(name for name, _ in formula.variables)})"
    for inner in _values_inside_calls(point.dynamics):
        # A weight in the question may have a name that the process lacks.
        spare = {x.name: Random(x.name).randrange(2, 1 << 20) for x in symbols}
        named: dict[str, object] = {**spare, **inner, **point.values}
        values = {symbol: sympy.Rational(named[symbol.name]) for symbol in symbols}
        for variant, (at, value) in product(variants, expected):
            require(_are_close(variant, value, values, at), what)


def _are_close(x: Expr, y: Expr, values: Values, at: Indices) -> bool:
    gaps = (evaluate(x, values, at, bits) - evaluate(y, values, at, bits) for bits in _BITS)
    return any(abs(gap) < 2.0**-256 for gap in gaps)


def _values_inside_calls(dynamics: Dynamics) -> list[Mapping[str, Expr]]:
    """Values for parameters such as w in cos(w): with each sign that leaves the functions real."""
    generators = dynamics.generators
    monomials = [((g, 1),) for g in generators if isinstance(g, Call)]
    calls = to_sympy(Formula(((monomial, 1),)) for monomial in monomials)
    if not calls:
        return [{}]
    drawn = {name: sympy.Rational(x) for name, x in real_point(generators).items()}
    symbols = sorted(sympy.Tuple(*calls).free_symbols, key=str)
    mirrored = {symbol: drawn[symbol.name] for symbol in symbols}
    for symbol in symbols:
        trial = mirrored | {symbol: -mirrored[symbol]}
        is_signed = symbol.is_nonnegative or symbol.is_nonpositive
        if not is_signed and not any(evaluate(call, trial, {}, _BITS[0]).imag for call in calls):
            mirrored = trial
    return [drawn, {symbol.name: x for symbol, x in mirrored.items()}]
