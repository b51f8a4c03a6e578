"""Information and standard errors at extreme values, against the textbook formula in fractions."""

from decimal import Decimal
from fractions import Fraction
from random import Random

import numpy as np
import pytest

import gaussym as gs
import oracle
from analysis_models import same
from textbook_information import inverse, textbook

LINE = "x = N(mu, v); y = a + b*x + N(0, w)"


def close(found, expected):
    return abs(Fraction(found) - expected) <= abs(expected) * Fraction(2, 10**9)


def check(model, point):
    expected = textbook(model, point)
    found = oracle.at(model.fisher_information(point), {})
    assert all(map(close, np.ravel(found), expected.flat))
    if (covariance := inverse(expected)) is None:
        with pytest.raises(gs.SingularMatrixError, match="singular at these values"):
            model.standard_errors(point, 1)
        return
    errors = model.standard_errors(point, 1, model.parameters).values()
    assert all(map(close, (Fraction(x) ** 2 for x in errors), covariance.diagonal()))


MODELS = [
    LINE,
    "x = N(mu, v); z = N(mu2, v2); y = a + b*x + c*z + N(0, w); cov(x, z) = r",
    "f = N(mu, v); x = f + N(0, w1); y = a + b*f + N(0, w2); z = c*f + N(0, w3); latent f",
    "z = N(mu, v); u = N(0, v2); x = z + b*y + N(0, w1); y = a + c*x + u + N(0, w2)",
    "x[0] = N(mu, v); x[t] = a + b*x[t-1] + N(0, w) for t in 1..9",
    "x[0] = N(mu, v); x[t] = b*x[t-1] + N(0, w) for t in 1..4; y[t] = a + x[t] + N(0, w2) "
    "for t in 0..4; latent x",
]


def random_case(seed):
    random, model = Random(seed), gs.Model.parse(MODELS[seed % len(MODELS)])
    choices = {
        "m": [0.0, 3.5, 1.7e9, -1e15, 1e-12],
        "a": [1.0, -2e8, 1e-7],
        "b": [0.5, -0.999999, 0.9999999999, 1e-9, -3e6, 0.0],
        "c": [-0.3, 1.000001, 4e5, 1e-5],
        "v": [1.0, 1e6, 1e-14, 1e20, 1e-60],
        "w": [1.0, 0.7, 1e-18, 1e12, 1e70],
    }
    point = {p: random.choice(choices[p[0]]) for p in model.parameters if p != "r"}
    if "r" in model.parameters:
        correlation = random.choice([0.3, -0.999999, 1 - 1e-14])
        point["r"] = correlation * (point["v"] * point["v2"]) ** 0.5
    return model, point


@pytest.mark.parametrize("seed", range(36))
def test_random_values(seed):
    check(*random_case(seed))


@pytest.mark.parametrize("mu", [0, 1.7e9, -1e150])
def test_the_origin_does_not_matter(mu):
    point = {"mu": mu, "v": 1e6, "a": 1, "b": 2, "w": 1}
    model = gs.Model.parse(LINE)
    assert model.standard_errors(point, 100)["b"] == pytest.approx(1e-4, rel=1e-9)
    # The line's height at the mean of x is known as well as a mean is, and then mu adds b²·v.
    assert float(model.delta_variance("a + b*mu", point, 1)) == pytest.approx(4e6 + 1, rel=1e-9)


@pytest.mark.parametrize("v", [1e-300, 1e300])
def test_squares_beyond_floats(v):
    model, point = gs.Model.parse("x = N(m, v)"), {"m": 0, "v": v}
    assert model.standard_errors(point, 2)["v"] == pytest.approx(v, rel=1e-9, abs=0)
    check(model, point)


def test_a_standard_error_beyond_floats():
    model, point = gs.Model.parse("x = N(m, 1)"), {"m": 0}
    with pytest.raises(gs.ModelError, match=r"outside the range.*use delta_variance"):
        model.standard_errors(point, 1, "m/10^400")
    assert Decimal(str(model.delta_variance("m/10^400", point, 1))) == Decimal("1e-800")


def test_a_long_chain_near_a_unit_root():
    model = gs.Model.parse("x[0] = N(mu, v); x[t] = a + b*x[t-1] + N(0, v) for t in 1..17")
    point = {"mu": 1.7e9, "v": 1e-6, "a": 1700.0, "b": 0.999999}
    expected = textbook(model, point)
    scale = np.sqrt(expected.diagonal().astype(float))
    gaps = model.fisher_information(point).to_numpy() - expected.astype(float)
    assert (abs(gaps) <= 1e-9 * np.outer(scale, scale)).all()
    errors = model.standard_errors(point, 1).values()
    assert all(map(close, (x**2 for x in errors), inverse(expected).diagonal()))


def test_an_indefinite_error_covariance():
    model = gs.Model.parse(MODELS[2])
    check(model, {"mu": 1e9, "v": 2.0, "a": 1, "b": 0.5, "c": 0.8, "w1": -0.1, "w2": 1, "w3": 1})


def test_v_on_either_side_of_singular():
    model = gs.Model.parse("x = N(0, u); y = N(0, v); cov(x, y) = r")
    check(model, {"u": 0.1, "v": 0.9, "r": 0.29999999999999993})
    for r in (0.3, 0.30000000000000004):
        with pytest.raises(gs.SingularMatrixError, match=r"not positive definite.*y given x"):
            model.standard_errors({"u": 0.1, "v": 0.9, "r": r}, 1)


def test_irrational_values():
    model = gs.Model.parse("x = N(exp(m), 2); y = a + sqrt(b)*x + N(0, 3)")
    errors = model.standard_errors({"m": 40, "a": 0, "b": 2}, 1)
    assert errors["b"] == pytest.approx((4 * 2 * 3 / 2) ** 0.5, rel=1e-9)


def test_an_unidentified_model_where_one_of_its_parameters_has_no_effect():
    model = gs.Model.parse("x = N(0, 1); y = a*b*x + N(0, 4)")
    for point in ({"a": 0, "b": 3}, {"a": 3, "b": 0}):
        assert model.standard_errors(point, 1, "a*b") == pytest.approx({"a*b": 2})


# Observed variables that are exact functions of others


@pytest.mark.parametrize(
    "extra", ["gain = y - x", "gain = y - x; total = x + y; none = 0*x", "h = 2*x; g = h - y"]
)
def test_an_exact_function_adds_nothing(backend, extra):
    model = gs.Model.parse(f"x = N(0, u); y = b*x + N(0, v); {extra}", backend=backend)
    found, point = model.identify(), {"u": 2.0, "b": 0.3, "v": 8}
    assert (found.moments, found.degrees_of_freedom) == (3, 0)
    assert same(model.delta_variance("b"), "v/(n*u)")
    assert same(model.fisher_information()["b", "b"], "u/v")
    assert float(model.fisher_information(point)["b", "b"]) == pytest.approx(0.25)
    assert model.standard_errors(point, 100)["b"] == pytest.approx(0.2)


def test_an_exact_relation_through_a_latent_variable():
    model = gs.Model.parse("f = N(m, v); x = 2*f; y = 3*f + 1; latent f")
    assert model.identify().degrees_of_freedom == 0
    assert model.standard_errors({"m": 1, "v": 4}, 1) == pytest.approx({"m": 2, "v": 32**0.5})


def test_a_model_of_constants():
    model = gs.Model.parse("x = c")
    assert model.identify().moments == 1
    assert model.delta_variance("c") == 0
    assert model.standard_errors({"c": 2.5}, 10) == {"c": 0}


def test_parameters_in_an_exact_relation_are_known_without_error(backend):
    model = gs.Model.parse("x = N(0, u); y = b*x + N(0, v); z = a*y - x", backend=backend)
    point = {"u": 2, "b": 0.3, "v": 8, "a": 5}
    assert (model.identify().moments, model.identify().degrees_of_freedom) == (4, 0)
    assert model.delta_variance("a") == 0
    assert same(model.delta_variance("a*b"), "a**2*v/(n*u)")
    assert model.standard_errors(point, 100, ["a", "a*b"]) == pytest.approx({"a": 0, "a*b": 1})
    with pytest.raises(gs.SingularMatrixError, match=r"infinite, since a can be read .* subs"):
        model.fisher_information()
    assert same(model.subs({"a": 5}).fisher_information()["b", "b"], "u/v")


def test_an_exact_relation_that_gives_a_sum_of_parameters():
    model = gs.Model.parse("x = N(0, 1); y = a*x + N(0, 1); w = b*x + N(0, 1); z = (a + b)*x")
    # With a + b known, y and w are two equally good readings of a.
    assert same(model.delta_variance("a"), "1/(2*n)")
    assert model.standard_errors({"a": 1, "b": 2}, 2) == pytest.approx({"a": 0.5, "b": 0.5})
    assert model.identify().degrees_of_freedom == 5
