"""A variable whose total variance is fixed has only been rescaled, so its scale is estimated."""

from pathlib import Path

import numpy as np
import pytest

import gaussym as gs

PAIR = "var(x) = 1; y = r*x; var(y) = 1"


def test_the_variance_of_a_sample_correlation(backend):
    model = gs.Model.parse(PAIR, backend=backend)
    assert model.delta_variance_scalar("r") == "(1 - r^2)^2/n"
    assert model.delta_variance_scalar("atanh(r)") == "1/n"
    assert model.fisher_information() == [["1/(1 - r^2)^2"]]
    assert model.fisher_information({"r": "1/2"}) == [["16/9"]]
    assert model.fisher_information({"r": 0.5}).to_numpy() == pytest.approx(16 / 9)
    assert model.standard_errors({"r": 0.5}, 100) == pytest.approx({"r": 0.075})
    assert model.jacobian() == [0, 1, 0]
    assert model.steps.delta_variance("r").expand() == [["(1 - r^2)^2/n"]]
    assert model.steps.fisher_information().expand() == [["1/(1 - r^2)^2"]]
    assert model.steps.jacobian().expand() == [0, 1, 0]


def test_it_agrees_with_a_simulation():
    draws = np.random.default_rng(0).standard_normal((2, 2000, 400))
    x, y = 3 * draws[0], 0.7 * draws[0] + np.sqrt(1 - 0.49) * draws[1]
    sample = (x * y).sum(axis=1) / np.sqrt((x * x).sum(axis=1) * (y * y).sum(axis=1))
    error = gs.Model.parse(PAIR).standard_errors({"r": 0.7}, 400)["r"]
    assert error == pytest.approx(sample.std(), rel=0.05)


def test_a_mediation_has_the_errors_of_lavaans_standardized_solution():
    model = gs.Model.from_lavaan("m ~ a*x; y ~ b*m + c*x; ab := a*b").with_variances(1)
    values = {"a": 0.5, "b": 0.4, "c": 0.2}
    expected = {"a": 0.05303301, "b": 0.06517668, "c": 0.06841052, "ab": 0.03979950}
    assert model.standard_errors(values, 200) == pytest.approx(expected, rel=1e-5)
    variance = model.delta_variance_scalar("ab", n=200).to_float(values)
    assert variance == pytest.approx(expected["ab"] ** 2, rel=1e-5)
    inverse = np.linalg.inv(200 * model.fisher_information(values).to_numpy())
    assert np.sqrt(inverse.diagonal()) == pytest.approx([expected[x] for x in "abc"], rel=1e-5)


def test_a_factor_has_the_errors_of_lavaans_standardized_solution():
    model = gs.Model.from_lavaan("f =~ y1 + y2 + y3 + y4").with_variances(1)
    errors = model.standard_errors({"lambda_y": [0.8, 0.7, 0.6, 0.5]}, 300)
    assert list(errors.values()) == pytest.approx(
        [0.0401665, 0.0428572, 0.0469859, 0.0520915], rel=1e-5
    )
    found = model.identify()
    assert (len(found.parameters), found.moments, found.degrees_of_freedom) == (4, 6, 2)


@pytest.mark.parametrize(
    ("text", "name", "raw", "expression"),
    [
        ("x = N(0, u); y = b*x; var(y) = 1", "b", "", "b/sqrt(b^2*u + v)"),
        ("var(x) = 4; y = b*x + N(0, v)", "b", "", "b*sqrt(u)/2"),
        ("var(x) = g; y = b*x + N(0, v); known g", "b", "", "b*sqrt(u/g)"),
        ("var(x) = g; y = b*x; var(y) = h", "b", "", "b"),
        ("x = m; y = b*x + N(0, v); var(x) = 1", "m", " + m", "m/sqrt(u)"),
        ("var(x) = 1; y = b*x + N(0, v); gap = y - x", "b", "", "b*sqrt(u)"),
    ],
)
def test_it_is_the_delta_method_in_the_raw_units(text, name, raw, expression):
    values = {"b": 0.6, "u": 1, "v": 0.64, "g": 1, "h": 1, "m": 2}
    values["u"] = 4 if "var(x) = 4" in text else 1
    unscaled = gs.Model.parse(f"x = N(0, u){raw}; y = b*x + N(0, v)")
    expected = unscaled.delta_variance_scalar(expression.replace("/g", ""), n=1).to_float(values)
    model = gs.Model.parse(text)
    assert model.delta_variance_scalar(name, n=1).to_float(values) == pytest.approx(expected)
    assert model.standard_errors(values, 1)[name] ** 2 == pytest.approx(expected)


def test_a_shared_variance_that_is_estimated_is_a_constraint():
    model = gs.Model.parse("var(x) = g; y = r*x; var(y) = g")
    assert model.identify().degrees_of_freedom == 1
    assert gs.Model.parse(PAIR).identify().degrees_of_freedom == 0


def test_a_conditional_distribution_cannot_read_the_slope_off_the_residual_variance():
    model = gs.Model.parse(PAIR)
    assert model.given({"x": 0}).identify().unidentified == ("r",)
    assert model.given({"x": 1}).identify().identified == ("r",)


def test_each_group_has_its_own_scales():
    groups = gs.Groups({"a": gs.Model.parse(PAIR), "b": gs.Model.parse(PAIR)})
    sizes = {"a": 60, "b": 40}
    assert (groups.parameters, groups.identify().degrees_of_freedom) == (("r",), 1)
    assert groups.delta_variance_scalar("r", n=sizes) == "(1 - r^2)^2/100"
    assert groups.standard_errors({"r": 0.5}, sizes) == pytest.approx({"r": 0.075})
    assert groups.fisher_information(n=sizes) == [["100/(1 - r^2)^2"]]


def test_an_intervention_does_not_make_a_scale_known(backend):
    # y ~ N(r·s, (1 − r²)·s²) tells of r only through z = mean/sd, with variance (1 + z²/2)/n.
    trial = gs.Model.parse(PAIR, backend=backend).do({"x": 1})
    variance = "(1 + r^2/(1 - r^2)/2)*(1 - r^2)^3/n"
    for model in trial, gs.Model.from_json(trial.to_json()), trial.do({"x": 1}):
        assert model.delta_variance_scalar("r") == variance
        assert model.steps.delta_variance("r").expand() == [[variance]]
    assert trial.do({"x": 0}).identify().unidentified == ("r",)
    assert trial.with_variances({"y": "g"}).delta_variance_scalar("r") == "g/n"


def test_a_saved_model_keeps_the_units_that_an_intervention_left():
    text = (Path(__file__).parents[1] / "data" / "saved" / "units-2.json").read_text("utf-8")
    model = gs.Model.from_json(text)
    assert model.delta_variance_scalar("r") == "(1 + r^2/(1 - r^2)/2)*(1 - r^2)^3/n"
    assert model.to_json() + "\n" == text


def test_an_expression_does_not_make_a_scale_known():
    model = gs.Model.parse(PAIR)
    gain = model.marginal(["x", "y - x"])
    with pytest.raises(gs.ModelError, match="keep x and y in place of the expression"):
        gain.delta_variance("r")
    assert model.marginal(["y - x", "x", "y"]).delta_variance_scalar("r") == "(1 - r^2)^2/n"
    assert gain.jacobian() == gain.steps.jacobian().expand() == [0, 1, -2]
