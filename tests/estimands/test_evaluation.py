"""Estimands with roots and calls, and their values at known moments."""

import math

import pytest
import sympy

import gaussym as gs

MOMENTS = [[2, 0.6, 0.5], [0.6, 1, 0.4], [0.5, 0.4, 1]]
SAMPLE = gs.Gaussian.from_moments([0, 0, 0], MOMENTS, ["x", "y", "z"])
CORRELATION = 0.6 / math.sqrt(2)
PAIR = "x = N(0, u); y = N(0, v); cov(x, y) = c"
DEVIATIONS = "x = N(0, s^2); y = b*x + N(0, t^2)"
FACTOR = "f = N(0, 1); x = k*f + N(0, u); y = l*f + N(0, v); z = m*f + N(0, w); latent f"


@pytest.mark.parametrize(
    ("text", "asked", "count", "value"),
    [
        (DEVIATIONS + "; positive s, t", "t", 1, math.sqrt(1 - 0.6**2 / 2)),
        (DEVIATIONS + "; positive s", "s", 2, math.sqrt(2)),
        (FACTOR + "; positive k", "l", 1, math.sqrt(0.6 * 0.4 / 0.5)),
        ("x = N(0, u); y = N(0, v); cov(x, y) = r*sqrt(u*v)", "r", 1, CORRELATION),
        ("x = N(0, exp(2*s)); y = b*exp(s)*x + N(0, v)", "s", 1, math.log(2) / 2),
        (PAIR, "c/sqrt(u*v)", 1, CORRELATION),
        (PAIR, "atanh(c/sqrt(u*v))", 1, math.atanh(CORRELATION)),
        (PAIR, "1/(1 + exp(c))", 1, 1 / (1 + math.exp(0.6))),
    ],
)
def test_roots_and_calls_have_one_value(text, asked, count, value):
    model = gs.Model.parse(text)
    assert model.identify().solutions == count
    assert float(SAMPLE.evaluate(model.estimand(asked))) == pytest.approx(value)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("x = N(a, 1); y = b*cos(a)*x + N(0, 1)", {"a": -2, "b": 3}),
        ("x = N(0, s); y = N(0, s); cov(x, y) = s*r^d; known d", {"s": 2, "r": 0.3, "d": 2.5}),
        ("x = N(0, s); y = N(0, s); cov(x, y) = s*2^h", {"s": 2, "h": -1.5}),
        ("x = N(r*cos(w), 1); y = N(r*sin(w), 1); positive r", {"r": 2, "w": 4}),
        ("x = N(s, abs(s)); y = N(k*abs(s), 1)", {"s": -2, "k": 3}),
        ("x = N(0, log(1 + exp(a)))", {"a": -3}),
    ],
)
def test_parameters_inside_calls_are_recovered(text, values):
    model = gs.Model.parse(text)
    truth, found = model.subs(values), model.estimand()
    assert found.keys() == values.keys() - {"d", "w"}
    for name, formula in found.items():
        assert float(truth.evaluate(formula).subs(values)) == pytest.approx(values[name])


def test_moments_that_are_equal_for_one_sign_only_stay_apart():
    model = gs.Model.parse("x = N(s, abs(s))")
    for s in (-2, 2):
        assert model.subs({"s": s}).evaluate(model.estimand("s*abs(s)")) == s * abs(s)


def test_a_nested_call_leaves_the_other_estimands_as_they_are():
    found = gs.Model.parse(PAIR + "; size := log(1 + sqrt(u))").estimand()
    values = {name: float(SAMPLE.evaluate(x)) for name, x in found.items()}
    assert values == pytest.approx({"c": 0.6, "u": 2, "v": 1, "size": math.log(1 + math.sqrt(2))})


def test_a_nested_call_of_an_open_sign_is_not_guessed():
    with pytest.raises(gs.UndecidableError):
        gs.Model.parse(DEVIATIONS).estimand("log(1 + sqrt(5 + s))")


def test_equal_moments_are_named_once():
    text = "e[t] = N(0, v) for t in 0..3; y[t] = e[t] + h*e[t-1] for t in 1..3; latent e"
    expected = sympy.sympify("v**2 - v*cov(y1, y1) + cov(y1, y2)**2")
    assert gs.Model.parse(text).estimand("v") == expected


def test_a_distribution_without_intercepts_has_mean_zero():
    assert SAMPLE.evaluate("mean(x) + var(x)") == 2


def test_falconers_formula_at_the_data():
    pair = gs.Model.parse("p = N(0, a + c + e); q = N(0, a + c + e); cov(p, q) = r*a + c")
    twins = gs.Groups({"mz": pair.subs({"r": 1}), "dz": pair.subs({"r": 0.5})})
    data = {
        group: gs.Gaussian.from_moments([0, 0], [[10, r], [r, 10]], ["p", "q"])
        for group, r in [("mz", 8), ("dz", 5)]
    }
    assert gs.Groups(data).evaluate(twins.estimand("a")) == 2 * (8 - 5)


def test_steps_serve_as_a_formula_does(monkeypatch):
    monkeypatch.setattr("gaussym.estimands.writing.shortest_tree", lambda *_: None)
    model = gs.Model.parse("x = N(0, u); y = b*x + N(0, v)")
    steps = model.estimand("b")
    assert steps.text() == "b = cov(x, y)/cov(x, x)"
    assert "mathtt" not in steps.latex()
    assert float(SAMPLE.evaluate(steps)) == pytest.approx(0.6 / 2)
    assert model.delta_variance_scalar(steps) == "v/(n*u)"


def test_the_limit_of_a_correlation():
    model = gs.Model.parse("x = N(0, u); y = N(0, v); cov(x, y) = r*sqrt(u*v)")
    found = model.limit(under=gs.Model.parse("x = N(0, 1); y = b*x + N(0, w)"))
    assert found.scalars["r"] == "b/sqrt(b^2 + w)"
