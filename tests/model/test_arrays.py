"""The values of a whole family of parameters from one array."""

import re

import numpy as np
import pandas as pd
import pytest
import sympy
from click.testing import CliRunner

import gaussym as gs
from gaussym.cli import cli

SCHOOLS = "y[j] = N(m, s[j]) for j in 1..3"
TABLE = "y[i, j] = N(b[i, j], 1) for i in 1..2, j in 0..2"


@pytest.mark.parametrize(
    "array",
    [
        [4, 5, 6],
        (4.0, "5", sympy.Integer(6)),
        range(4, 7),
        np.array([4.0, 5, 6]),
        np.array([[4], [5], [6]]),
        pd.Series([4, 5, 6]),
        pd.Series([4, 5, 6], index=list("cab")),
        pd.Series([6, 4, 5], index=[3, 1, 2]),
        pd.Series({"s2": 5, "s3": 6, "s1": 4}),
        sympy.Matrix([4, 5, 6]),
        gs.Matrix([[4, 5, 6]]),
    ],
    ids=lambda array: type(array).__name__,
)
def test_one_index(array, backend):
    model, expected = gs.Model.parse(SCHOOLS, backend=backend), np.diag([4, 5, 6])
    assert model.subs({"s": array}).covariance() == expected
    assert model.marginal(model.variables).subs({"s": array}).covariance() == expected
    assert model.covariance().subs({"s": array}) == expected
    assert model.cov_scalar("y2", "y2").subs({"s": array}) == 5
    assert (model.covariance().to_numpy({"s": array}) == expected).all()


def test_members_go_by_their_indices():
    model = gs.Model.parse("y[j] = N(b[j], 1) for j in -2..11")
    assert model.subs({"b": range(14)}).mean() == list(range(14))


@pytest.mark.parametrize(
    "array",
    [
        [[1, 2, 3], [4, 5, 6]],
        np.arange(1, 7).reshape(2, 3),
        pd.DataFrame([[1, 2, 3], [4, 5, 6]]),
        pd.DataFrame([[6, 5, 4], [3, 2, 1]], index=[2, 1], columns=[2, 1, 0]),
        sympy.Matrix(2, 3, range(1, 7)),
    ],
    ids=lambda array: type(array).__name__,
)
def test_two_indices(array):
    assert gs.Model.parse(TABLE).subs({"b": array}).mean() == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("array", [[[1, 2], [3]], [[9, 1, 2], [1, 9, 3], [2, 3, 9]]])
def test_a_triangle_from_its_rows_or_from_the_full_table(array):
    text = "y[i] = N(0, 9) for i in 1..3; cov(y[i], y[j]) = c[i, j] for i in 1..3, j in i+1..3"
    assert gs.Model.parse(text).subs({"c": array}).covariance() == [[9, 1, 2], [1, 9, 3], [2, 3, 9]]


def test_one_member_in_brackets_and_a_process():
    assert gs.Model.parse(SCHOOLS).subs({"s[2]": 7}).cov("y2", "y2") == 7
    assert gs.arma(2).subs({"phi": [0.5, 0.25]}).autocorrelation("x", lag=1) * 3 == 2


def test_standard_errors_at_an_array():
    model = gs.Model.parse(SCHOOLS + "; known s")
    errors = model.standard_errors({"m": 0, "s": [2, 3, 6]}, n=4)
    assert errors == pytest.approx({"m": 0.5})


@pytest.mark.parametrize(
    ("text", "values", "message"),
    [
        (SCHOOLS, {"s": [1, 2]}, "wrong length, 2; give 3 values, for s[1] to s[3]"),
        (SCHOOLS, {"s": []}, "wrong length, 0; give 3 values"),
        (SCHOOLS, {"s": np.ones((3, 3))}, "s has one index, so its values must be a flat list"),
        (SCHOOLS, {"s": [1, 2, 3], "s2": 1}, "s2 is given twice"),
        (SCHOOLS, {"m": [1, 2]}, "cannot be a coefficient"),
        (SCHOOLS, {"t": [1, 2]}, "unknown parameter 't'"),
        (TABLE, {"b": np.ones((4, 3))}, "wrong length, 4; give 2 rows, for b[1, 0] to b[2, 2]"),
        (TABLE, {"b": np.ones((3, 3))}, "wrong length, 3; give 2 rows"),
        (TABLE, {"b": [[1, 2, 3], [4]]}, "wrong length, 1; give 3 values, for b[2, 0] to b[2, 2]"),
        (TABLE, {"b": [1, 2]}, "b has 2 indices, so its values must be lists nested 2 deep"),
    ],
)
def test_mistakes(text, values, message):
    with pytest.raises(gs.ModelError, match=re.escape(message)):
        gs.Model.parse(text).subs(values)


def test_the_command_line():
    def run(text, line):
        command, *options = line.split()
        return CliRunner().invoke(cli, [command, "-", *options], input=text).output

    shown = run(TABLE, "derive --show mean --set b=[[1,2,3],[4,5,a]]")
    assert re.findall(r"\[ *(\w+) *\]", shown) == list("12345a")
    errors = run(SCHOOLS, "information --known s --at m=0,s=[2,3,6] --observations 4")
    assert errors.split() == ["Standard", "errors", "m", "0.5"]
    assert "give 3 values" in run(SCHOOLS, "derive --set s=[1,2]")
    assert "'s=[1,2,3]'" in run(SCHOOLS, "derive --set s=[1,2")


def test_a_compiled_function_takes_an_array_for_a_family():
    model = gs.Model.parse(SCHOOLS)
    s, y, m = np.array([4.0, 5, 6]), np.array([1.0, 2, 4]), np.array([[0], [3]])
    expected = -(np.log(2 * np.pi * s) + (y - m) ** 2 / s).sum(axis=1) / 2
    for density in model.log_density_matrix(), model.steps.log_density():
        assert density.compile()(s=s, y=y, m=[0, 3]).ravel() == pytest.approx(expected)
        with pytest.raises(gs.ModelError, match="wrong length, 2; give 3 values"):
            density.compile()(s=s[:2], y=y, m=0)
    last = model.marginal("y3")
    assert last.covariance().compile()(s=s).item() == 6
    assert last.steps.covariance().compile()(s=s).item() == 6
    assert model.var_scalar("y2").compile()({"s[2]": 7}) == 7
