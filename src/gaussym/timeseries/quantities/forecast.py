"""The variance of a series some steps ahead, given the infinite past."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate

import sympy

from gaussym.algebra import Matrix, Scalar
from gaussym.algebra.sympy_bridge import Expr
from gaussym.errors import listing
from gaussym.timeseries.closed_form.assemble import Assembler
from gaussym.timeseries.closed_form.basis import Basis, by_pair
from gaussym.timeseries.closed_form.conditions import Stability
from gaussym.timeseries.closed_form.derive import ClosedForms
from gaussym.timeseries.closed_form.seasons import Product
from gaussym.timeseries.closed_form.spelling import Cases, by_cases, relation
from gaussym.timeseries.closed_form.verify import verify_sequence
from gaussym.timeseries.dynamics import covariances
from gaussym.timeseries.errors import NoClosedFormError
from gaussym.timeseries.general_formula import GeneralFormula
from gaussym.timeseries.lag_polynomials import degree, power_series
from gaussym.timeseries.quantities.innovations import Innovations, innovations
from gaussym.timeseries.questions import Dated, offset
from gaussym.timeseries.transfer import with_later_errors


def forecast_variance(
    forms: ClosedForms, x: Dated, now: Scalar, given: Sequence[str]
) -> GeneralFormula:
    """Var(x[t+h] | the given series up to t) = Σ ψⱼ Ω ψⱼᵀ over j < h."""
    assembler, horizon = Assembler(forms), x.time - now
    source = innovations(forms, x.name, given)
    if not source.responses:
        value = sympy.S.Zero
    elif horizon.constant is None:
        value = _closed_form(assembler, x.name, source, horizon)
    else:
        value = _at_horizon(assembler, x.name, source, horizon)
    formula = assembler.finished("Var", [x], value, [relation(horizon, ">=", 1)])
    if source.responses and not forms.is_far(offset(horizon)):
        _verify(forms, formula, x.name, source, horizon)
    formula = replace(formula, given=f"{listing(given)} up to {now}")
    return _provided(formula, source.provisos)


def _at_horizon(assembler: Assembler, name: str, source: Innovations, horizon: Scalar) -> Expr:
    if assembler.closed_forms.is_far(offset(horizon)):
        with suppress(NoClosedFormError):
            return _closed_form(assembler, name, source, horizon)
    return assembler.value(_variances(source, offset(horizon))[-1])


def _closed_form(assembler: Assembler, name: str, source: Innovations, horizon: Scalar) -> Expr:
    """The first terms one by one, and then a sum that telescopes."""
    forms = assembler.closed_forms
    basis = forms.characteristic.spanning(source.responses, name)
    listed, smooth = basis.impulses, Basis(0, basis.modes)
    responses = _responses(source, len(basis.functions))
    weights = smooth.fit(responses.take(range(listed, len(basis.functions))))
    added = by_pair(weights @ source.covariance @ weights.T, smooth.functions, smooth.functions)
    steps, later = horizon - listed, list[Product]()
    if not listed and any(map(forms.characteristic.season, basis.modes)):
        # A new cycle adds to the variance one step after it begins, so count from h − 1.
        steps -= 1
        later += [(c, [(u, steps), (v, steps)]) for (u, v), c in added.items()]
    for (u, v), c in forms.telescoped(smooth, smooth, added).items():
        later += [(c * u(0) * v(0), []), (-c, [(u, steps), (v, steps)])]
    *first, head = _variances(source, listed) or [horizon * 0]
    apart = sympy.factor_terms(assembler.value(head) + assembler.sum(later), clear=False)
    value = min(apart, assembler.sum([(head, []), *later]), key=lambda x: x.count(sympy.Symbol))
    return by_cases(Cases(list(map(assembler.value, first)), value), horizon.to_sympy(), start=1)


def _responses(source: Innovations, count: int) -> Matrix:
    """A row ψⱼ for each j below the count."""
    series = (power_series(response, count) for response in source.responses)
    cells = {(j, k): x for k, values in enumerate(series) for j, x in enumerate(values)}
    return Matrix.from_entries((count, len(source.responses)), cells, source.covariance.backend)


def _variances(source: Innovations, last: int) -> list[Scalar]:
    """The forecast variances at the horizons 1, …, `last`."""
    rows = map(_responses(source, last).take, ([j] for j in range(last)))
    return list(accumulate((row @ source.covariance @ row.T).scalar(0) for row in rows))


def _verify(
    forms: ClosedForms, formula: GeneralFormula, name: str, source: Innovations, horizon: Scalar
) -> None:
    """Given all earlier errors, what is left of a variable is due to the later ones."""
    last = max(degree(x) + degree(1 / x) for x in source.responses) + 3
    last = last if horizon.constant is None else offset(horizon)
    if source.are_errors:
        first, tested = forms.timeline.repeats_from, forms.dynamics.test_point.dynamics
        names = [forms.timeline.variable(name, first + j) for j in range(last)]
        moments = covariances(with_later_errors(tested, first, first + last), names, names)
        values = [moments.scalar(j, j) for j in range(last)]
    else:  # the covariances of the series itself have been compared with the unrolled model
        values = _variances(source, last)
    verify_sequence(forms.dynamics, formula, horizon, dict(enumerate(values, start=1)))


def _provided(formula: GeneralFormula, provisos: Stability) -> GeneralFormula:
    """The formula with the conditions outside which it is another.

    One step ahead it may be just v, which would ignore a value for θ. It then names θ in a case,
    as it does a loading that must not be 0.
    """
    conditions = [replace(c, stationarity=False) for c in dict.fromkeys(provisos.conditions)]
    tests = [c.relation for c in conditions if c.relation is not None]
    if len(tests) < len(conditions):  # too long to write; a stable recurrence does have this
        tests += [sympy.Add(*weights) < 1 for weights in provisos.recurrences]
    expression = formula.expression
    is_named = sympy.Tuple(*tests).free_symbols <= expression.free_symbols
    if expression != 0 and (not is_named or sympy.Tuple(*tests).has(sympy.Ne)):
        expression = sympy.Piecewise((expression, sympy.And(*tests)), (sympy.nan, True))
    return replace(
        formula,
        expression=expression,
        conditions=(*formula.conditions, *conditions),
        provisos=provisos.recurrences,
    )
