"""The bias, the variance and the R² of least squares."""

import numpy as np
import pytest
import sympy

import gaussym as gs

LOOP = """
    u = N(1, 2)
    z = u/2 + N(0, 1)
    x = a*z + u + y/5 + N(0, 1)
    y = b*x - u + N(3, 2)
    w[i] = i*y/2 + z + N(0, 1) for i in 1..2
    latent u
"""
NAMES = ["u", "z", "x", "y", "w1", "w2"]
VALUES = {"a": 0.7, "b": -0.4}


def dense_loop():
    """L⁻¹ and the errors' standard deviations, in the order of `NAMES`."""
    slopes = np.zeros((6, 6))
    slopes[1, 0], slopes[2, [0, 1, 3]], slopes[3, [0, 2]] = 0.5, [1, 0.7, 0.2], [-1, -0.4]
    slopes[4, [1, 3]], slopes[5, [1, 3]] = [1, 0.5], [1, 1]
    return np.linalg.inv(np.eye(6) - slopes), np.sqrt([2, 1, 1, 2, 1, 1])


def dense_regression(y, on):
    """The slopes, the residual variance and the regressors' covariance, from rows of weights."""
    solved, deviations = dense_loop()
    covariance = (solved * deviations) @ (solved * deviations).T
    among, across = on @ covariance @ on.T, on @ covariance @ y
    slopes = np.linalg.solve(among, across)
    return slopes, y @ covariance @ y - across @ slopes, among


@pytest.mark.parametrize(
    ("text", "arguments", "expected"),
    [
        ("z = 0; u = 0; x = c3*z + c1*u; y = c0*x + c2*u", ("x", "y", "z"), "c1*c2/(1 - c3^2)"),
        ("x = 0; y = a*x; z = d*y", ("x", "y", ["z"]), "a*(1 - d^2)/(1 - a^2*d^2) - a"),
        (
            "u = 0; w = 0; T = a*u; M = b*u + c*w; Y = d*w; cov(u, w) = rho",
            ("T", "Y", ["M"]),
            "a*d*(rho - (b + c*rho)*(c + b*rho))/(1 - (a*b + a*c*rho)^2)",
        ),
        ("A = 0; Z = al*A; P = b1*A; Y = tau*Z + b2*A", ("Z", "Y - P"), "al*(b2 - b1)"),
        (
            "A = 0; Z = al*A; P = b1*A; Y = tau*Z + b2*A",
            ("Z", "Y", ["P"]),
            "al*b2*(1 - b1^2)/(1 - al^2*b1^2)",
        ),
    ],
)
def test_textbook_biases_with_unit_variances(text, arguments, expected, backend):
    lines = [x if "cov" in x else f"{x} + N(0, 1)" for x in text.split(";")]
    model = gs.Model.parse(";".join(lines), backend=backend).with_variances(1)
    assert model.bias_scalar(*arguments) == expected


def test_a_control_that_costs_precision(backend):
    model = gs.Model.parse("z = N(0, 1); x = a*z + N(0, 1); y = b*x + N(0, v)", backend=backend)
    assert model.regression_variance("y", on=["x", "z"]).scalar("x", "x") == "v/n"
    assert model.regression_variance_scalar("y", on="x") == "v/(n*(1 + a^2))"
    assert isinstance(model.regression_variance("y", on="x"), sympy.Expr)
    assert model.regression_variance("y", on=["x"], n=50).scalar(0) == "v/(50*(1 + a^2))"
    assert model.given("z").regression_variance_scalar("y", on="x") == "v/n"


def test_expressions_and_families_agree_with_dense_algebra(backend):
    model = gs.Model.parse(LOOP, backend=backend)
    u, z, x, y, w1, w2 = np.eye(6)
    slopes, residual, among = dense_regression(y - z, np.array([x, w1, w2, z + u]))
    bias = model.bias_scalar("x", "y - z", adjust=["w", "z + u"])
    assert bias.to_float(VALUES) == pytest.approx(slopes[0] + 0.4)
    variance = model.regression_variance("y - z", on=["x", "w", "z + u"], n=10)
    assert variance.row_names == ("x", "w1", "w2", "z + u")
    assert variance.to_numpy(VALUES) == pytest.approx(residual * np.linalg.inv(among) / 10)
    _, before, _ = dense_regression(y - z, np.array([x, z + u]))
    share = model.r_squared_scalar("y - z", on="w", given=["x", "z + u"])
    assert share.to_float(VALUES) == pytest.approx(1 - residual / before)


def test_the_variance_is_that_of_simulated_slopes():
    solved, deviations = dense_loop()
    draws = np.random.default_rng(0).normal(size=(2000, 300, 6)) * deviations @ solved.T
    draws -= draws.mean(axis=1, keepdims=True)
    design = draws[..., [2, 4]]
    across = design.transpose(0, 2, 1)
    slopes = np.linalg.solve(across @ design, across @ draws[..., [3]])[..., 0]
    formula = gs.Model.parse(LOOP).regression_variance("y", on=["x", "w1"], n=300)
    assert np.diag(formula.to_numpy(VALUES)) == pytest.approx(slopes.var(axis=0), rel=0.1)


def test_a_family_leaves_out_the_cause_and_the_outcome():
    model = gs.Model.parse(LOOP)
    assert model.bias("x", "y", "observed") == model.bias("x", "y", ["z", "w1", "w2"])
    assert model.r_squared("w1", on="w") == model.r_squared("w1", on="w2")


def test_r_squared_takes_collinear_and_repeated_regressors():
    model = gs.Model.parse("x = N(0, 1); z = 2*x; y = b*x + N(0, 1)")
    assert model.r_squared_scalar("y", on=["x", "z"]) == "b^2/(1 + b^2)"
    assert model.r_squared("y", on=["x", "z"], given="x") == 0
    assert model.r_squared("y", on=[]) == 0
    assert model.r_squared("z", on="x") == 1


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda m: m.bias("x", "x"), "both the cause and the outcome"),
        (lambda m: m.bias("x", "y", ["y"]), "take it out of the variables to adjust for"),
        (lambda m: m.bias("x", "y", ["z"]), "exact relation holds for"),
        (lambda m: m.bias("x", "y", ["q"]), "unknown variable"),
        (lambda m: m.regression_variance("y", on=[]), "name a variable"),
        (lambda m: m.regression_variance("y", on=["x", "z"]), "slopes are not determined"),
        (lambda m: m.regression_variance("y", on="x", n="b"), "b is a parameter"),
        (lambda m: m.regression_variance("y", on="x", n=0), "above 0"),
        (lambda m: m.regression_variance_scalar("z", on=["x", "y"]), "take an entry"),
        (lambda m: m.r_squared("y", on=["x", "y"]), "take it out of `on`"),
        (lambda m: m.r_squared("z", on="y", given="x"), "variance 0 given x"),
    ],
)
def test_refusals(ask, words):
    with pytest.raises(gs.GaussymError, match=words):
        ask(gs.Model.parse("x = N(0, 1); z = 2*x; y = b*x + N(0, 1)"))
