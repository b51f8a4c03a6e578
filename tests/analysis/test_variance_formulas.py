"""Formulas for variances, by blocks and in the dual form, against the inverse in fractions."""

from fractions import Fraction
from random import Random

import numpy as np
import pytest

import gaussym as gs
import oracle
from gaussym.algebra.least_variance import least_variance
from textbook_information import inverse, textbook

WAVES = "i =~ 1*a + 1*b + 1*c + 1*d\ns =~ 0*a + 1*b + 2*c + 3*d\n"
EQUAL = "a ~~ e*a\nb ~~ e*b\nc ~~ e*c\nd ~~ e*d"


def check(model, expressions):
    random = Random(1)
    point = {p: Fraction(random.randrange(2, 90), 7) for p in model.parameters}
    covariance = inverse(textbook(model, point))
    for expression in expressions:
        value = gs.Scalar(expression)
        gradient = np.array([value.diff(p).subs(only(value, point)).constant for p in point])
        found = model.delta_variance_scalar(expression, n=3)
        assert found.subs(only(found, point)).constant == gradient @ covariance @ gradient / 3


def only(value, point):
    return {p: point[p] for p in value.parameters}


@pytest.mark.parametrize("residuals", ["", EQUAL], ids=["free", "equal"])
def test_growth(residuals):
    model = gs.Model.from_lavaan(WAVES + residuals, function="growth")
    check(model, ["m_s", "v_s", "c_i_s", "m_s^2/v_s"])


def test_five_waves():
    text = "i =~ 1*a + 1*b + 1*c + 1*d + 1*e\ns =~ 0*a + 1*b + 2*c + 3*d + 4*e"
    check(gs.Model.from_lavaan(text, function="growth"), ["m_i", "v_s"])


@pytest.mark.parametrize(
    "equations",
    [
        "f = N(0, 1); x = a*f + N(0, u); y = b*f + N(0, v); z = c*f + N(0, w); latent f",
        "f = N(m, 1); x = a*f + N(0, u); y = b*f + N(0, u); latent f",
        "f = N(0, a); x = m + f + N(0, u); y = m + b*f + N(0, u); latent f",
        "z = N(0, 1); x = c*z + a*y + N(0, u); y = b*x + N(0, u)",
    ],
    ids=["saturated", "loadings in the means", "means apart", "feedback"],
)
def test_every_parameter(equations, backend):
    model = gs.Model.parse(equations, backend=backend)
    check(model, [*model.parameters, "a*b/u"])


def test_factors_with_constraints():
    model = gs.Model.from_lavaan("f =~ a + b + e\ng =~ c + d\ng ~ k*f")
    check(model, ["k", "k^2*v_f/v_g"])


def test_a_call_in_a_loading():
    text = "f = N(0, t); x = f + N(0, u); y = {}*f + N(0, u); z = f + N(0, v); latent f"
    plain, called = (gs.Model.parse(text.format(x)) for x in ("b", "exp(k)"))
    expected = plain.delta_variance_scalar("log(b)").subs({"b": "exp(k)"})
    assert called.delta_variance_scalar("k") == expected


def test_least_variance_with_a_redundant_column(backend):
    design = gs.Matrix([[1, "a", 2], ["a", 1, "2*a"], [1, 1, 2], [0, "b", 0]], backend)
    spread = gs.Matrix([["u", 1, 0, 0], [1, "v", 0, 0], [0, 0, "1/u", 0], [0, 0, 0, 2]], backend)
    point = {"a": 3, "b": 5, "u": 7, "v": 11}
    j, w = np.array(oracle.at(design, point))[:, :2], np.array(oracle.at(spread, point))
    expected = np.array([3, 1]) @ inverse(j.T @ inverse(w) @ j) @ [3, 1]
    found = least_variance(gs.Matrix([["a", 1, "2*a"]], backend), design, spread)
    assert found.subs(point).constant == expected
    with pytest.raises(gs.SingularMatrixError, match="no variance exists"):
        least_variance(gs.Matrix([[1, 0, 0]], backend), design, spread)


def test_a_free_intercept_has_the_variance_of_a_sample_mean():
    text = "f =~ a + b + c + d\ng =~ e + h + i + j\nk =~ l + m + o + p"
    model = gs.Model.from_lavaan(text, meanstructure=True)
    with gs.budget(0.1):
        assert model.delta_variance_scalar("m_b", n=1) == gs.Scalar("lambda_b^2*v_f + v_b")


def test_too_much_work_is_refused_and_each_remedy_helps():
    model = gs.Model.from_lavaan("f =~ a + b + c + d + e + h")
    point = {p: 1 + Fraction(k, 3) for k, p in enumerate(model.parameters)}
    with gs.budget(0.008):
        with pytest.raises(gs.TooLargeError, match=r"400,000 products.*at=.*raise the budget"):
            model.delta_variance("v_f")
        expected = model.delta_variance_scalar("v_f", at=point, n=1).to_float()
        assert model.subs(dict.fromkeys(model.parameters[:8], 1)).delta_variance_scalar("v_f")
    assert model.delta_variance_scalar("v_f", n=1).to_float(point) == pytest.approx(expected)


def test_a_slope_among_many_predecessors():
    lines = (f"x{i} ~ " + " + ".join(f"x{j}" for j in range(i)) for i in range(1, 9))
    model = gs.Model.from_lavaan("\n".join(lines))
    # The last predecessor's variance given the others is that of its error.
    assert model.delta_variance_scalar("b_x8_x7", n=1) == gs.Scalar("v_x8/v_x7")
