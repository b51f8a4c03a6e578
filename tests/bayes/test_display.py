"""The results and models of the Bayes updates as text, LaTeX and JSON."""

import json

import numpy as np
import pytest
import sympy

import gaussym as gs

P, M = sympy.MatrixSymbol("sigma", 2, 2), sympy.MatrixSymbol("m", 2, 1)


@pytest.mark.parametrize(
    "build",
    [
        lambda: gs.NormalMean(0, 1, "sigma"),
        lambda: gs.NormalMean(M, P, P).observe(M).predictive(),
        lambda: gs.BayesianRegression([1, 2], [3, 4], "sigma", prior_covariance=1),
        lambda: gs.QuadraticForm(0, "sigma"),
        lambda: gs.QuadraticForm(M, P),
        lambda: gs.KalmanFilter(1, 1, 1, "sigma"),
        lambda: gs.KalmanFilter(P, P, P, P),
        lambda: gs.KalmanFilter(1, 1, 1, "sigma").step(0, 1, 2),
        lambda: gs.KalmanFilter(P, P, P, P).step(M, P, M),
        lambda: gs.KalmanFilter(1, 1, 1, "sigma").steady_state(),
    ],
)
def test_every_form_shows_the_parameter(build):
    result = build()
    assert "sigma" in repr(result) or "σ" in repr(result)
    assert r"\sigma" in result.latex()
    assert "sigma" in json.dumps(json.loads(result.to_json()))


def test_the_matrices_of_a_step_can_be_read_back():
    document = gs.KalmanFilter(1, 1, "q", "r").step(0, "p", "y").to_dict()
    assert gs.Matrix.from_json(json.dumps(document["gain"])) == ["(p + q)/(p + q + r)"]


def test_a_form_is_saved_with_its_constant():
    assert gs.QuadraticForm(2, 3, 1).to_dict()["value_at_0"] == "13"


def test_a_steady_state_shows_its_conditions():
    steady = gs.KalmanFilter("a", 0, "q", "r").steady_state()
    assert repr(steady).endswith("conditions:\n  a^2 < 1")
    assert steady.latex().endswith(r"\text{if } a^{2} < 1")
    assert steady.to_dict()["conditions"] == ["a^2 < 1"]


def test_a_notebook_typesets_only_what_is_short():
    assert r"\text{precision}" in gs.QuadraticForm(0, "p")._repr_latex_()
    assert gs.QuadraticForm([0] * 20, np.eye(20) + 1)._repr_latex_() is None


def test_a_normal_mean_is_given_the_total_of_its_draws():
    assert "given `total 1` = a + b" in str(gs.NormalMean(0, 1, 1).observe("a", "b").posterior())
