"""Variances of functions of covariances and means."""

import pytest
import sympy

import gaussym as gs

INSTRUMENT = "z = N(m, s); x = g*z + N(0, u); y = b*x + N(0, v); cov(x, y) = c"
VALUES = {"m": 1, "s": 2, "g": 0.5, "u": 1, "b": 3, "v": 4, "c": 1}
PAIR = "x = N(p, u); y = N(q, v); cov(x, y) = c"


def instrument(backend=None):
    return gs.Model.parse(INSTRUMENT, backend=backend).subs({"m": 0})


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("cov(x, y)", "(u*v + c^2)/n"),
        ("var(x - y)", "2*(u + v - 2*c)^2/n"),
        ("mean(x)*mean(y)", "(q^2*u + 2*p*q*c + p^2*v)/n"),
        ("mean(x + 2*y) - p", "4*v/n"),
        ("cov(x, y)/sqrt(var(x)*var(y))", "(1 - c^2/(u*v))^2/n"),
    ],
)
def test_a_saturated_model_gives_the_variances_of_sample_moments(expression, expected, backend):
    assert gs.Model.parse(PAIR, backend=backend).delta_variance_scalar(expression) == expected


def test_the_instrumental_variable_estimate_in_every_form(backend):
    model, (x, y, z), cov = instrument(backend), sympy.symbols("x y z"), sympy.Function("cov")
    for ratio in "cov(z, y)/cov(z, x)", cov(z, y) / cov(z, x):
        assert model.delta_variance_scalar(ratio) == "v/(n*g^2*s)"
        assert model.delta_variance(ratio, at=VALUES, n=2) == pytest.approx(4)
        assert model.steps.delta_variance(ratio).expand().scalar(0) == "v/(n*g^2*s)"
        assert model.standard_errors(VALUES, 2, of=ratio) == {str(ratio): pytest.approx(2)}


def test_an_overidentified_model_gives_less_than_the_plug_in_variance():
    # Without confounding, the best estimate of the ratio is the regression of y on x.
    variance = instrument().subs({"c": 0}).delta_variance_scalar("cov(z, y)/cov(z, x)")
    assert variance == "v/(n*(g^2*s + u))"


def test_families_sums_and_quoted_names():
    model = gs.Model.parse("y[i] = N(m[i], v) for i in 1..3")
    assert model.delta_variance_scalar("mean(y)") == "v/(3*n)"
    assert model.delta_variance_scalar("sum(j*mean(y[j]) for j in 1..2)") == "5*v/n"
    assert model.delta_variance_scalar("var(sum(y))") == "6*v^2/n"
    assert model.delta_variance_scalar("mean(m[j] for j in 1..2)") == "v/(2*n)"
    named = gs.Gaussian.from_moments([0], [["v"]], ["birth weight"])
    assert named.delta_variance_scalar("var(2*`birth weight`) - var(`birth weight`)") == "18*v^2/n"


def test_groups_name_each_moments_group():
    groups = gs.Groups({k: gs.Model.parse(f"y = N(m{k}, v)") for k in "ab"})
    for difference in "mean(y, a) - mean(y, b)", "mean(`y in a`) - mean(`y in b`)":
        assert groups.delta_variance_scalar(difference) == "v/n_a + v/n_b"
        assert groups.steps.delta_variance(difference).expand().scalar(0) == "v/n_a + v/n_b"
    with pytest.raises(gs.ModelError, match=r"write it as var\(y, a\)"):
        groups.delta_variance("var(y)")
    assert groups.delta_variance_scalar("var(y, a)") == "2*v^2/(n_a + n_b)"


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("cov(x)", r"write it as cov\(x, y\)"),
        ("var(x, y)", r"write it as var\(x\)"),
        ("cov(x, q)", "unknown variable"),
        ("mean(x)", "no mean structure"),
        ("1/cov(x, y)", "is 0 under the model"),
        ("var(f)", "not known to identify"),
        ("var(sum(x for j in 1..J))", "J"),
    ],
)
def test_refusals(expression, words):
    model = gs.Model.parse("f = N(0, t); x = f + N(0, u); y = N(0, v); latent f")
    with pytest.raises(gs.GaussymError, match=words):
        model.delta_variance(expression)


def test_a_moment_is_no_coefficient():
    with pytest.raises(gs.ModelError, match="is a moment"):
        gs.Scalar(instrument().estimand("b"))
