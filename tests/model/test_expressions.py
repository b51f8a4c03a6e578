"""Linear expressions, members and families in queries, against dense NumPy algebra."""

import json
from random import Random

import numpy as np
import pytest
import sympy
from click.testing import CliRunner

import fuzzing
import gaussym as gs
from gaussym.cli import cli

TEXT = """
x = m + N(0, u)
y[j] = a[j]*x + N(0, v) for j in 1..3
z = b*y[1] + c*x + N(0, w)
latent x
ab := a[1]*b
"""
AT = {"m": 1, "u": 2, "a1": 3, "a2": -1, "a3": 2, "v": 5, "b": 4, "c": -2, "w": 3}
B = np.zeros((5, 5))
B[1:, 0], B[4, 1] = [3, -1, 2, -2], 4
PATHS = np.linalg.inv(np.eye(5) - B)
MEAN, V = PATHS[:, 0], PATHS @ np.diag([2, 5, 5, 5, 3]) @ PATHS.T
X, Y1, Y2, Y3, Z = np.eye(5)
YBAR = (Y1 + Y2 + Y3) / 3
x, z, b, j = sympy.symbols("x z b j")
y = sympy.IndexedBase("y")


@pytest.fixture
def model():
    return gs.Model.parse(TEXT)


def number(formula):
    return float(gs.Scalar(formula).to_sympy().subs(AT))


def numbers(matrix):
    return np.array(matrix.to_sympy().subs(AT), dtype=float)


def conditional(kept, given, values):
    kept, given = np.array(kept), np.array(given)
    gain = kept @ V @ given.T @ np.linalg.inv(given @ V @ given.T)
    mean = kept @ MEAN + gain @ (values - given @ MEAN)
    return mean, kept @ V @ kept.T - gain @ given @ V @ kept.T, gain


@pytest.mark.parametrize(
    ("expression", "weights", "constant"),
    [
        ("x - z", X - Z, 0),
        ("z - b*y1 + 2*(m - 4)", Z - 4 * Y1, -6),
        ("y[2]", Y2, 0),
        ("y[1 + 1]", Y2, 0),
        ("`y2`", Y2, 0),
        ("z - ab*x - a[2]*y[3]/2", Z - 12 * X + Y3 / 2, 0),
        ("mean(y) - x", YBAR - X, 0),
        ("sum(y)", 3 * YBAR, 0),
        ("sum(j*a[j]*y[j]*(j > 1) for j in 1..3)", -2 * Y2 + 6 * Y3, 0),
        ("x - x", 0 * X, 0),
        (z - b * y[1], Z - 4 * Y1, 0),
        (y[3], Y3, 0),
        (sympy.Sum(j * y[j], (j, 1, 2)), Y1 + 2 * Y2, 0),
        (gs.Scalar("x + 2*z"), X + 2 * Z, 0),
    ],
    ids=str,
)
def test_moments(expression, weights, constant, backend):
    model = gs.Model.parse(TEXT, backend=backend)
    assert number(model.var(expression)) == pytest.approx(weights @ V @ weights)
    assert number(model.cov_scalar("z", expression)) == pytest.approx(weights @ V @ Z)
    assert numbers(model.marginal(expression).mean()) == pytest.approx(weights @ MEAN + constant)


@pytest.mark.parametrize(
    ("values", "given", "observed"),
    [
        ({"y1 + y2": 3}, [Y1 + Y2], [3]),
        ({"y": [1, 2, 7]}, [Y1, Y2, Y3], [1, 2, 7]),
        ({y: np.array([1.0, 2, 7])}, [Y1, Y2, Y3], [1, 2, 7]),
        ({"y[2]": 5, "y": 0}, [Y1, Y2, Y3], [0, 5, 0]),
        ({"mean(y)": 2, y[1] - x: 1}, [YBAR, Y1 - X], [2, 1]),
        ({"y1": 1, "y2": 2, "y1 + y2": 3}, [Y1, Y2], [1, 2]),
    ],
    ids=str,
)
def test_given(model, values, given, observed):
    mean, covariance, _ = conditional([X, Z, Z - 12 * X], given, observed)
    view = model.given(values)
    for g in view, gs.Gaussian.from_json(view.to_json()):
        result = g.marginal(["x", "z", "z - ab*x"])
        assert numbers(result.mean()).ravel() == pytest.approx(mean)
        assert numbers(result.covariance()) == pytest.approx(covariance)


def test_an_unsupplied_value_has_a_plain_symbol(model):
    view = model.given(["mean(y)", "z - x"])
    assert {"mean_y", "z_minus_x"} < set(view.parameters)
    mean, _, _ = conditional([X], [YBAR, Z - X], [2, 5])
    assert number(view.subs({"mean_y": 2, "z_minus_x": 5}).mean()["x"]) == pytest.approx(mean[0])
    saved = gs.Gaussian.from_json(model.marginal("z - x").subs(AT).to_json())
    variance = (Z - X) @ V @ (Z - X)
    density = saved.log_density().subs("z_minus_x", (Z - X) @ MEAN)
    assert float(density) == pytest.approx(-np.log(2 * np.pi * variance) / 2)


def test_regression_and_correlation(model):
    _, _, gain = conditional([Z - X, Y1], [YBAR, Y2], [0, 0])
    arguments = ["z - x", "y[1]"], ["mean(y)", y[2]]
    slopes = model.regression(*arguments)
    assert numbers(slopes) == pytest.approx(gain.T)
    assert number(slopes[y[2], "z-x"]) == pytest.approx(gain[0, 1])
    assert model.steps.regression(*arguments).expand() == slopes
    for given, rows in (None, [X, Y3]), ("x + y3", [X + Y3]):
        _, c, _ = conditional([Y1 - Y2, Z], rows, [0] * len(rows))
        expected = c[0, 1] / np.sqrt(c[0, 0] * c[1, 1])
        assert number(model.partial_correlation("y1 - y2", "z", given)) == pytest.approx(expected)


def test_independence(model):
    assert model.independent("z - b*y1 - c*x", "y")
    assert model.independent("y2 - y3", "z", given=["x + y1", "x - y1"])
    assert not model.independent("y2", "z", given="x + y1")
    assert not model.independent("y[2]", "y[3]", given=["x", "sum(y)"])


def test_effects_and_treks(model):
    found = model.effects("x", "z - 2*y1")
    assert found.total_scalar == "c + a1*b - 2*a1"
    assert found.direct_scalar == "c - 2*a1"
    assert found.through_scalars == {"y1": gs.Scalar("a1*b")}
    assert number(found.regression) == pytest.approx((Z - 2 * Y1) @ V @ X / 2)
    assert model.effect_scalar("y[1]", "z - y1") == "b - 1"
    assert model.effect_scalar("x", "z", through="y") == "a1*b"
    assert model.do({"y": [1, 2, 3]}).mean().scalar("z") == "b + c*m"
    total = sum(trek.product for trek in model.treks("y1 - y2", "z"))
    assert number(total) == pytest.approx((Y1 - Y2) @ V @ Z)


def test_families(model):
    assert model.marginal(["z", "y"]).variables == ("z", "y1", "y2", "y3")
    assert model.given("y2").marginal("y").variables == ("y1", "y3")
    assert model.given("observed").variables == model.marginal("latent").variables == ("x",)
    assert numbers(model.cov("y", "z - x")).ravel() == pytest.approx(V[1:4] @ (Z - X))
    assert numbers(model.var("y")) == pytest.approx(V[1:4, 1:4])
    assert gs.dlm(10).given("y").variables == tuple(f"x{t}" for t in range(11))
    items = gs.Model.from_lavaan("f =~ q10 + q09 + q11 + r_2 + r_1")
    assert items.marginal(["q", "r[2]"]).variables == ("q09", "q10", "q11", "r_2")


def test_a_family_is_what_its_equations_declare():
    text = (
        "y[i, j] = N(i, 1) for i in 1..2, j in 1..3; y2020 = N(0, 1); y3[t] = y2020 for t in 0..0"
    )
    model = gs.Model.parse(text)
    for g in model.subs({}), gs.Model.from_json(model.to_json()), model.marginal(model.variables):
        assert g.var_scalar("sum(y)") == 6
        assert g.given({"y": [[1, 2, 3], [4, 5, 6]]}).marginal("y[2, 1] + y3[0]").mean() == [[4]]


@pytest.mark.parametrize("families", [[], {"y": 1}, {"y": [[9]]}, {"y": [["1"]]}, {"": [[1]]}])
def test_damaged_families_are_refused(model, families):
    with pytest.raises(gs.ModelError, match="damaged"):
        gs.Model.from_json(json.dumps(model.to_dict() | {"families": families}))


def test_a_variable_keeps_its_own_name():
    names = ["x", "y", "x - y", "y[1]", "y1", "observed"]
    g = gs.Gaussian.from_moments([0] * 6, np.diag([1, 2, 7, 8, 9, 10]), names)
    assert [g.var(name) for name in [*names, "x-y", "2*`x - y`"]] == [1, 2, 7, 8, 9, 10, 3, 28]
    assert g.var(x - sympy.Symbol("y")) == 3


def test_views(model):
    pair = model.marginal(["x + z", "y1"])
    assert pair.var("x+z") == model.var("x + z")
    assert model.marginal(["x", "z", "x + z"]).marginal(["x", "z"]).var("x + z") == pair.var(x + z)
    assert model.given("x").var_scalar("y1 - x") == "v"
    assert model.given("y2").subs({"b": 0}).var("z - ab*y1") == model.given("y2").var("z").subs(
        b, 0
    )
    assert model.var_scalar("k*y1 + (1 - k)*y2") == "(k*a1 + (1 - k)*a2)^2*u + (k^2 + (1 - k)^2)*v"


def test_flat_and_undirected_models():
    walk = gs.Gaussian.from_precision([["k", "-k", 0], ["-k", "2*k", "-k"], [0, "-k", "k"]])
    assert walk.var_scalar("x2 - x0") == "2/k"
    assert walk.given({"sum(x)": 0}).var_scalar("x1") == "2/(9*k)"
    flat = gs.Model.parse("mu = N(0, inf); y[i] = mu + N(0, v) for i in 1..4")
    assert flat.var_scalar("y1 - mean(y)") == "3*v/4"
    assert flat.given("mean(y)").var_scalar("mu") == "v/4"


@pytest.mark.parametrize(
    ("wrong", "words", "mended"),
    [
        ("x - zz", "unknown variable 'zz'; did you mean 'z'", "x - z"),
        ("z - b*xx", "unknown variable 'xx'", "z - b*x"),
        ("x*zz", "if it is the variable z", "k*x"),
        ("y4*x", "if it is the variable y1", "k4*x"),
        ("x*z", "column 3: the product of the variable x and the variable z", "b*z"),
        ("x^2", "inside a power", "2*x"),
        ("log(x)", "inside log", "log(b)*x"),
        ("x + N(0, 1)", "new error term", "x"),
        ("2*b", "there is no variable", "2*b*x"),
        ("y - x", r"y is a family.* mean\(y\)", "mean(y) - x"),
        ("y[4]", r"runs from y\[1\] to y\[3\]", "y[3]"),
        ("x - y[4]", r"runs from y\[1\] to y\[3\]", "x - y[3]"),
        ("y[j]", "whole number", "y[1]"),
        ("mean(yy)", "unknown variable 'yy'", "mean(y)"),
        ("x +", "column 4: something is missing", "x + z"),
        ("y", "one variable is needed here; name one, such as y1", "y1"),
    ],
)
def test_a_remedy_works(model, wrong, words, mended):
    with pytest.raises(gs.ModelError, match=words):
        model.var_scalar(wrong)
    assert model.var_scalar(mended)


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda m: m.do("x + z"), "is an expression"),
        (lambda m: m.effect(x + z, "y1"), "is an expression"),
        (lambda m: m.effect("x", "z", through="mean(y)"), "is an expression"),
        (lambda m: m.given({"y": [1, 2]}), "give 3 values"),
        (lambda m: m.given({"y2": 1, "y[2]": 2}), "twice"),
        (lambda m: m.given({"x": 1, "z": 1, "x + z": 3}), "contradict"),
        (lambda m: m.given("x + z").var("x + z"), "is given"),
        (lambda m: m.given("z").given("observed"), "only a model"),
        (lambda m: m.marginal(["y1", "y2"]).var("mean(y)"), "y3 was left out"),
        (lambda m: m.subs({"b": 2}).var("z - b*x"), "b is not in the equations"),
        (lambda m: gs.Model.from_lavaan("y1 ~ y_2").given("y"), "not numbered alike"),
    ],
)
def test_refusals(model, ask, words):
    with pytest.raises(gs.ModelError, match=words):
        ask(model)


def test_damaged_expressions_give_an_answer_or_a_message(model):
    def expression(rng: Random):
        terms = rng.sample(["x", "y[1]", "mean(y)", "sum(y[j] for j in 1..2)", "`z`", "1"], 2)
        leaves = ("a[1]", "b", "ab", "k", "2")
        return " - ".join(f"({fuzzing.expression(rng, leaves, 1)})*{term}" for term in terms)

    def ask(text):
        assert model.given([text]).text()
        assert model.marginal([text]).covariance().latex(labels=True)

    accepted, faults = fuzzing.fuzz(ask, expression, 250)
    assert faults == []
    assert 25 < accepted < 225


def test_the_command_line(tmp_path):
    (path := tmp_path / "model.eq").write_text(TEXT)
    settings = ",".join(f"{name}={value}" for name, value in AT.items())

    def run(*arguments):
        result = CliRunner().invoke(cli, [arguments[0], str(path), *arguments[1:]])
        assert result.exit_code == 0, result.output
        return result.stdout

    def mean(*options):
        text = run("derive", "--show", "mean", "-f", "json", "--set", settings, *options)
        return numbers(gs.Matrix.from_json(json.dumps(json.loads(text)["mean"]))).ravel()

    expected, _, _ = conditional([Z - 4 * Y1, X], [Y1, Y2, Y3], [1, 2, 7])
    assert mean("--given", "y=[1,2,7]", "--keep", "z - b*y[1],latent") == pytest.approx(expected)
    expected, _, _ = conditional([X], [Y1, Y2, Y3, Z], [1, 2, 7, 0])
    assert mean("--given", "observed", "--set", "y=[1,2,7],z=0") == pytest.approx(expected)
    expected, _, _ = conditional([Y2, Y3], [Y1, YBAR, Y2 + Z], [0, 2, 1])
    given = "y1=0,mean(y),sum((j == 2)*y[j] for j in 1..3) + z=1"
    assert mean("--given", given, "--set", "mean_y=2", "--keep", "y") == pytest.approx(expected)
    assert mean("--do", "y=[1,2,7]", "--keep", "sum(y)") == [10]
    assert "are independent" in run("implications", "--independent", "y2-y3", "z", "--given", "x")
    assert "Effect of x on z - y1" in run("explain", "x", "z - y1")


def test_a_free_weight_is_not_estimated(backend):
    model = gs.Model.parse("x = N(0, 1); y = b*x + N(0, v)", backend=backend)
    # With x beside it, y − k·x tells as much as y does.
    shifted = model.marginal(["x", "y - k*x"])
    assert shifted.delta_variance_scalar("b") == "v/n"
    assert shifted.fisher_information() == [["1/v", 0], [0, "1/(2*v^2)"]]
    assert shifted.score().row_names == ("b", "v")
    assert model.marginal("y - b*x").known == ()
