"""The response of a series to a unit error in one equation."""

from contextlib import suppress

from gaussym.algebra import Matrix, Scalar
from gaussym.algebra.sympy_bridge import Expr
from gaussym.timeseries.closed_form.assemble import Assembler
from gaussym.timeseries.closed_form.derive import ClosedForms, fitted
from gaussym.timeseries.closed_form.spelling import relation
from gaussym.timeseries.closed_form.verify import verify_sequence
from gaussym.timeseries.errors import NoClosedFormError
from gaussym.timeseries.general_formula import GeneralFormula
from gaussym.timeseries.lag_polynomials import degree, power_series
from gaussym.timeseries.questions import Dated, offset


def impulse_response(forms: ClosedForms, x: Dated, shock: Dated) -> GeneralFormula:
    """The coefficient of zʰ in an entry of L(z)⁻¹, where x is h steps after the shock."""
    assembler, lag = Assembler(forms), x.time - shock.time
    column = forms.dynamics.series.index(shock.name)
    response = forms.transfer.row(x.name).get(column, lag * 0)
    if not response or (lag.constant is not None and lag.constant < 0):
        return assembler.finished("Response", [x, shock], (lag * 0).to_sympy())
    if lag.constant is not None:
        value = _at_lag(assembler, x.name, response, lag)
        return assembler.finished("Response", [x, shock], value)
    value = _closed_form(assembler, x.name, response, lag)
    formula = assembler.finished("Response", [x, shock], value, [relation(lag, ">=")])
    count = degree(response) + degree(1 / response) + 3
    unrolled = forms.transfer.unrolled_responses(x.name, count)
    values = {h: unrolled.scalar(h, column) for h in range(count)}
    verify_sequence(forms.dynamics, formula, lag, values)
    return formula


def _at_lag(assembler: Assembler, name: str, response: Scalar, lag: Scalar) -> Expr:
    if assembler.closed_forms.is_far(offset(lag)):
        with suppress(NoClosedFormError):
            return _closed_form(assembler, name, response, lag)
    return assembler.value(power_series(response, offset(lag) + 1)[-1])


def _closed_form(assembler: Assembler, name: str, response: Scalar, lag: Scalar) -> Expr:
    basis = assembler.closed_forms.characteristic.spanning([response], name)
    values = Matrix(power_series(response, len(basis.functions)), lag.backend)
    return assembler.along(fitted(basis, values), lag)
