import numpy as np
import pytest
import sympy

import gaussym as gs
from analysis_models import FITS, MEDIATION, lavaan_fit

a, b, u, v, w = sympy.symbols("a b u v w")


def check_against_lavaan(name, backend):
    model, estimates, rows = lavaan_fit(name, backend)
    result, index = model.standardized(), model.variables.index
    slopes, spreads, intercepts = (
        m.to_numpy(estimates) for m in (result.coefficients, result.covariances, result.intercepts)
    )
    for row in rows:
        lhs, op, rhs = row["lhs"], row["op"], row["rhs"]
        if op == ":=":
            found = result.definitions[lhs].to_float(estimates)
        elif op == "~1":
            found = intercepts[index(lhs), 0]
        elif op in ("~", "=~", "~~"):
            found = {"~": slopes, "=~": slopes.T, "~~": spreads}[op][index(lhs), index(rhs)]
        else:
            continue
        assert found == pytest.approx(row["std.all"], abs=1e-9), row


@pytest.mark.parametrize("name", FITS["fits"])
def test_agrees_with_lavaan(name):
    check_against_lavaan(name, None)


@pytest.mark.parametrize("name", ["feedback_two", "regression_means"])
def test_agrees_with_lavaan_on_every_backend(name, backend):
    check_against_lavaan(name, backend)


def test_the_mediator_scale_cancels_in_an_indirect_effect():
    result = gs.Model.parse(MEDIATION.replace("c*x + ", "")).standardized()
    vx, vm, vy = sympy.symbols("vx vm vy")
    spread = sympy.sqrt(a**2 * b**2 * vx + b**2 * vm + vy)
    assert result.defined["indirect"] == a * b * sympy.sqrt(vx) / spread
    assert "m ~ x        a*sqrt(vx)/sqrt(a^2*vx + vm)" in repr(result)


def test_scaling_an_equation_changes_nothing():
    def standardized(k):
        errors = [["u", f"{k}*r"], [f"{k}*r", f"{k * k}*v"]]
        model = gs.Model.from_matrices([[1, 0], [f"-({k})*b", k]], errors, intercepts=[1, k])
        result = model.standardized()
        return result.coefficients, result.covariances, result.intercepts

    assert standardized(-3) == standardized(1)


def test_a_definition_in_parameters_that_are_no_cells_is_left_out():
    model = gs.Model.parse("x = N(0, v)\ny = 2*a*x + N(0, 1)\nd := a")
    assert model.standardized().defined == {}


def test_a_constant_has_no_standard_scale():
    with pytest.raises(gs.ModelError, match="x0 has variance 0"):
        gs.ar1(1).do({"x0": 1}).standardized()


def test_correlations_are_readable(backend):
    correlation = gs.ar1(2, backend=backend).correlation()
    assert correlation["x0", "x1"] == a / sympy.sqrt(a**2 + 1)
    assert correlation["x1", "x2"] == a * sympy.sqrt(a**2 + 1) / sympy.sqrt(a**4 + a**2 + 1)
    assert gs.ar1(2, stationary=True, backend=backend).correlation()["x0", "x2"] == a**2
    loop = gs.Model.parse("x = a*y + N(0, u)\ny = b*x + N(0, v)", backend=backend)
    scale = sympy.sqrt(a**2 * v + u) * sympy.sqrt(b**2 * u + v)
    assert loop.correlation()["x", "y"] == (a * v + b * u) / scale


@pytest.mark.parametrize("loop", [0.4, -0.7, 3.0])
@pytest.mark.parametrize("given", [[], ["k"], ["k", "z"]])
def test_correlations_have_the_right_signs(loop, given):
    text = "z = N(0, s^2)\nx = a*y + z + N(0, u)\ny = b*x + N(0, 1)\nk = x - y + z + N(0, 1)\n"
    model = gs.Model.parse(text + "m = a*k + z + N(0, u)\ncov(x, y) = r")
    values = {"a": -0.8, "b": loop / -0.8, "u": 2, "s": -1.5, "r": -0.3}
    kept = ["x", "y", "m"]
    joint = model.marginal(kept + given).covariance().to_numpy(values)
    conditional = np.linalg.inv(np.linalg.inv(joint)[:3, :3])
    scale = np.sqrt(conditional.diagonal())
    found = model.given(given).marginal(kept).correlation().to_numpy(values)
    assert found == pytest.approx(conditional / np.outer(scale, scale))
