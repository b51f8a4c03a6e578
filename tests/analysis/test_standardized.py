import pickle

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
            found = result.defined_scalars[lhs].to_float(estimates)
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


# The values and std.all are from lavaan 0.6-14, fitted to its PoliticalDemocracy data.
@pytest.mark.parametrize(
    ("text", "values", "expected"),
    [
        (
            "y5 ~ k*y1\ny2 ~ k*x1\ny1 ~ g*y2\nd := k*g",
            {"k": 0.742813, "g": 0.401248, "v_y5": 3.056847, "v_y2": 14.756449, "v_y1": 4.31195},
            0.444279,
        ),
        (
            "y1 ~ a*x1\ny2 ~ b*y1\na == b\nd := a*b",
            {"b": 0.96151, "v_y1": 5.883409, "v_y2": 9.785332},
            0.169981,
        ),
        (
            "y1 ~ a*x1\ny2 ~ b*y1\na == 2*b\ne := a\nd := e + b",
            {"b": 0.83135, "v_y1": 5.842449, "v_y2": 9.807212},
            1.030808,
        ),
        (
            "y1 ~ a*x1\ny2 ~ b*y1\na == 0.5\nd := a*b",
            {"b": 0.908818, "v_y1": 6.194747, "v_y2": 9.766482},
            0.085436,
        ),
        (
            "y1 ~~ k*y1\nf =~ x1 + k*x2 + x3\ny1 ~ f\nd := k",
            {"k": 2.830824, "b_y1_f": 1.630465, "v_f": 0.281559},
            0.790882,
        ),
        (
            "y2 ~ k*1 + y1\ny1 ~ k*x1\nd := k",
            {"k": 1.023456, "b_y2_y1": 0.650357, "v_y2": 10.322898, "v_y1": 5.858798},
            0.283466,
        ),
    ],
)
def test_a_label_keeps_the_cell_that_lavaan_gives_it(text, values, expected, backend):
    model, values = gs.Model.from_lavaan(text, backend), values | {"v_x1": 0.529987}
    for form in (model, model.subs(values)):
        for copy in (form, pickle.loads(pickle.dumps(form)), gs.Model.from_json(form.to_json())):
            found = copy.standardized().defined_scalars["d"].to_float(values)
            assert found == pytest.approx(expected, abs=2e-6)


def test_subs_and_standardizing_commute():
    model = gs.Model.parse(MEDIATION.replace("c*x + ", ""))
    values = {"a": 2, "b": 3, "vx": 1, "vm": 1, "vy": 4}
    # a·b·sd(x)/sd(y), where Var(y) = 36 + 9 + 4.
    assert model.subs({"a": 2}).standardized().defined_scalars["indirect"].to_float(values) == 6 / 7
    assert model.subs(values).standardized().defined == {"indirect": sympy.Rational(6, 7)}


def test_a_notebook_gets_latex_unless_it_is_long():
    latex = gs.Model.parse("x = N(0, 1); y = 2 + a*x + N(0, 1)").standardized()._repr_latex_()
    assert r"y \sim x & \frac{a}{\sqrt{1 + a^{2}}}" in latex
    assert r"y \sim 1 & \frac{2}{\sqrt{1 + a^{2}}}" in latex
    assert gs.ar1(60).standardized()._repr_latex_() is None
