"""A Gaussian prints its moments if they are small, and otherwise derives nothing."""

import pytest

import gaussym as gs
from gaussym.model.query import Query

CHAIN = "x = N(0, v); y = x + N(0, w); z = y + N(0, 1)"


def rows(gaussian):
    return dict(line.split(None, 1) for line in repr(gaussian).splitlines())


def test_one_variable_shows_its_mean_and_variance(backend):
    posterior = gs.Model.parse(CHAIN, backend=backend).given("y").marginal("x")
    assert gs.Scalar(rows(posterior)["mean"]) == "v*y/(v + w)"
    assert gs.Scalar(rows(posterior)["variance"]) == "1/(1/v + 1/w)"
    assert r"x \mid y \sim {\rm N}\left(" in posterior._repr_latex_()


def test_several_variables_show_tables():
    pair = gs.Gaussian.from_moments([0, 0], [[1, "r"], ["r", 1]], ["x", "y"])
    assert repr(pair).splitlines()[2:] == [
        "mean 0",
        "covariance:",
        "      x  y",
        "  x [ 1  r ]",
        "  y [ r  1 ]",
    ]


def test_numbers_may_come_from_a_longer_model():
    walk = gs.ar1(25, a=1, variance=1).given({"x25": 26}).marginal("x12")
    assert (rows(walk)["mean"], rows(walk)["variance"]) == ("13", "13/2")


def complete(size):
    equations = (
        f"x{i} = " + "".join(f"b{i}_{j}*x{j} + " for j in range(i)) + f"N(0, v{i})"
        for i in range(size)
    )
    return gs.Model.parse("\n".join(equations))


@pytest.mark.parametrize(
    "build",
    [
        lambda: gs.dlm(200).given("y200").marginal("x0"),
        lambda: gs.dlm(4).given("y1"),
        lambda: complete(9).given(["x6", "x7", "x8"]).marginal("x0"),
        lambda: complete(6).given(["x3", "x4", "x5"]).marginal("x0"),
        lambda: gs.ar1(2, a="(p + q + r)^9").marginal("x2"),
        lambda: gs.ar1(2, a="p^90000").marginal("x2"),
    ],
)
def test_a_large_question_is_not_even_begun(build, monkeypatch):
    gaussian = build()
    monkeypatch.setattr(Query, "of", lambda *_: pytest.fail("derived"))
    assert "mean" not in repr(gaussian)
    assert r"\sim" not in gaussian._repr_latex_()


def test_a_moment_that_fails_is_left_out(monkeypatch):
    monkeypatch.setattr(Query, "covariance", lambda _: gs.Matrix([[0]]).inv())
    assert repr(gs.Model.parse("x = N(0, 1); y = N(0, 1)").marginal("x")) == "Gaussian in x"
