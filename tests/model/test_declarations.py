"""Parameters that are declared `known` or `positive`."""

import pickle
import re
from pathlib import Path

import numpy as np
import pytest
import sympy
from click.testing import CliRunner

import gaussym as gs
from gaussym.cli import cli

SAVED = Path(__file__).parents[1] / "data" / "saved"
PAIR = "x = N(0, sigma^2); y = N(0, tau^2); cov(x, y) = rho*sigma*tau"
GROWTH = """
I = N(mi, vi); S = N(ms, vs); cov(I, S) = c
y[j] = I + j*D*S + N(0, e) for j in 0..3
latent I, S
"""
VALUES = {"mi": 1, "vi": 2, "ms": 0.5, "vs": 0.3, "c": 0.1, "e": 0.7, "D": 2}


def test_the_root_of_a_positive_square(backend):
    plain = gs.Model.parse(PAIR, backend=backend)
    assert plain.correlation().scalar("x", "y").parameters == ("rho", "sigma", "tau")
    stated = gs.Model.parse(f"{PAIR}; positive sigma, tau", backend=backend)
    for model in stated, plain.with_positive(["sigma", "tau"]):
        assert model.positive == ("sigma", "tau")
        assert model.correlation()["x", "y"] == sympy.Symbol("rho")
        assert model.partial_correlation("x", "y") == sympy.Symbol("rho")
        assert model.standardized().covariances["x", "y"] == sympy.Symbol("rho")


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("sqrt(s^2)", "s"),
        ("abs(-s*a)", "s*abs(a)"),
        ("abs(-s - t)", "s + t"),
        ("abs(s - t)", "abs(s - t)"),
        ("sqrt(4*s^2/t^4)", "2*s/t^2"),
        ("sqrt(s^2*a^2)", "s*sqrt(a^2)"),
        ("sqrt(s^2*(1 - a^2))", "s*sqrt(1 - a^2)"),
        ("sqrt((s + t)^2*a)", "(s + t)*sqrt(a)"),
        ("sqrt((s - t)^2)", "sqrt((s - t)^2)"),
        ("sqrt(s^2 + t^2)", "sqrt(s^2 + t^2)"),
        ("sqrt(s*t)/sqrt(s)", "sqrt(t)"),
        ("(s^3)^(1/3)", "s"),
        ("exp(sqrt(s^2))", "exp(s)"),
        ("(s^2)^a", "(s^a)^2"),
    ],
)
def test_calls_in_equations_and_definitions(written, expected, backend):
    text = f"x = N(s, t); y = {written}*x + a; d := {written}; positive s, t"
    model = gs.Model.parse(text, backend=backend)
    wanted = gs.Scalar(expected).formula()
    assert model.coefficients().scalar("y", "x").formula() == wanted
    assert model.defined_scalars["d"].formula() == wanted


def test_a_zero_is_decided_by_the_declaration():
    model = gs.Model.parse("x = N(0, 1); y = (log(s^2) - 2*log(abs(s)))*x + N(0, 1); positive s")
    assert model.independent("x", "y")


def test_a_lavaan_model_and_a_users_symbols():
    model = gs.Model.from_lavaan("y ~ b*x; x ~~ u*x; y ~~ v*y").subs({"u": "s^2", "v": 0})
    assert model.with_positive(["s", "b"]).correlation()["x", "y"] == 1
    s = sympy.Symbol("s", real=True)
    one = gs.Gaussian.from_moments([0, 0], [[s**2, s * s / 2], [s * s / 2, 1]])
    assert one.with_positive(s).correlation()[0, 1] == s / 2


@pytest.mark.parametrize("value", [0, -1, -0.5, "-a^2", "-tau", "1 - sqrt(2)"])
def test_a_value_that_is_not_positive_is_refused(value):
    model = gs.Model.parse(f"{PAIR}; positive sigma, tau")
    for x in model, model.given("y"), model.correlation(), model.cov_scalar("x", "y"):
        with pytest.raises(gs.ModelError, match="sigma is declared positive"):
            x.subs({"sigma": value})


def test_numbers_are_checked_wherever_they_come_in():
    model = gs.Model.parse(f"{PAIR}; positive sigma, tau")
    values = {"sigma": -1, "tau": 1, "rho": 0.5}
    for ask in model.correlation().to_numpy, model.fisher_information:
        with pytest.raises(gs.ModelError, match="sigma is declared positive"):
            ask(values)
    with pytest.raises(gs.ModelError, match="negative"):
        gs.Model.parse("x = N(0, -s); positive s")


def test_declarations_follow_a_new_name():
    model = gs.Model.parse(f"{PAIR}; z = D*x + b; positive sigma, tau; known D")
    renamed = model.subs({"sigma": "2*s", "tau": 3, "D": "b*h"})
    assert (renamed.positive, renamed.known) == (("s",), ("h",))
    assert renamed.correlation()["x", "y"] == sympy.Symbol("rho")
    assert model.subs({"D": "b", "b": "D"}).known == ("b",)


def test_declarations_survive(backend):
    text = f"{PAIR}; w = N(0, 1); z = D*x + w; positive sigma, tau; known D"
    model = gs.Model.parse(text, backend=backend)
    for other in (
        model.marginal(["x", "y", "z"]),
        model.given({"w": 1}),
        model.do({"w": 1}),
        model.subs({"rho": "rho"}),
        gs.Model.parse(model.text(), backend=backend),
        gs.Model.from_json(model.to_json(), backend),
        gs.Gaussian.from_json(model.given("w").to_json(), backend),
        pickle.loads(pickle.dumps(model)),
    ):
        assert (other.known, other.positive) == (("D",), ("sigma", "tau"))
        assert other.marginal(["x", "y"]).correlation()[0, 1] == sympy.Symbol("rho")
        assert "D" not in other.identify().parameters
    assert r"\text{known:}\ D" in model.latex()
    assert "known D\npositive sigma\n" in model.marginal("z").text()


def test_a_saved_model_of_version_2_loads():
    text = (SAVED / "declarations-2.json").read_text(encoding="utf-8")
    model = gs.Model.from_json(text)
    assert (model.known, model.positive) == (("D",), ("s",))
    assert model.correlation().scalar("x", "y") == "D*s/sqrt(D^2*s^2 + v)"
    assert model.to_json() + "\n" == text
    assert gs.Model.parse("x = N(0, s^2)").to_dict()["version"] == 1


def test_a_process_keeps_them():
    text = "x[0] = N(0, 1); x[t] = abs(a)*x[t-1] + N(0, k*s^2) for t in 1..n"
    stated = gs.Process.parse(f"{text}; positive a, s; known k")
    for process in stated, gs.Process.parse(text).with_positive(["a", "s"]).with_known("k"):
        assert process.autocorrelation("x", lag=1) == sympy.Symbol("a")
        assert process.cov("x[s0]", "x[t]").subs({"s0": 0, "t": 2}) == sympy.Symbol("a") ** 2
        assert process.unroll(0).parameters == ()
        for model in process.unroll(2), process.subs({"s": "w"}).unroll(2, stationary=True):
            assert (model.known, len(model.positive)) == (("k",), 2)
        assert process.formulas().text()
        with pytest.raises(gs.ModelError, match="declared positive"):
            process.subs({"a": -0.5})


def test_known_spacing(backend):
    assert not gs.Model.parse(GROWTH, backend=backend).identify()
    model = gs.Model.parse(GROWTH + "known D", backend=backend)
    estimated = ("c", "e", "mi", "ms", "vi", "vs")
    assert model.identify().identified == estimated
    assert model.identify().degrees_of_freedom == 14 - 6
    assert model.jacobian().column_names == estimated
    assert model.fisher_information(VALUES).row_names == estimated
    assert model.delta_variance_scalar("ms") == "(vs + e/(5*D^2))/n"
    assert model.delta_variance_scalar("D*ms") == "(D^2*vs + e/5)/n"
    errors = model.standard_errors(VALUES, 100)
    assert tuple(errors) == estimated
    assert errors["ms"] == pytest.approx(np.sqrt((0.3 + 0.7 / 20) / 100))
    assert errors == pytest.approx(model.subs({"D": 2}).standard_errors(VALUES, 100))


def test_the_score_leaves_out_what_is_known():
    assert gs.Model.parse("y = N(b*D, v); known D").score().row_names == ("b", "v")


def test_a_constant_in_a_definition_alone():
    model = gs.Model.parse("y = N(b, v); per_year := b*k; known k")
    assert model.delta_variance_scalar("per_year") == "k^2*v/n"
    assert gs.Model.parse(model.text()).delta_variance_scalar("per_year") == "k^2*v/n"


@pytest.mark.parametrize(
    ("statement", "known"),
    [
        ("known t", ("t1", "t2", "t3")),
        ("known t[2], v", ("t2", "v")),
        ("known t[j] for j in 2..n", ("t2", "t3")),
        ("known n", ()),
    ],
)
def test_families(statement, known):
    text = "y[j] = N(b*t[j], v) for j in 1..n"
    assert gs.Model.parse(f"{text}\n{statement}", {"n": 3}).known == known
    assert gs.Model.parse(text, {"n": 3}).with_known("t").known == ("t1", "t2", "t3")


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("known y", "line 2, column 7: y is a variable"),
        ("positive t[9]", "line 2, column 10: unknown parameter 't[9]'"),
        ("known 2*b", "an operator|must be one|missing"),
        ("positive b*t", "line 2, column 10: each item after positive must be one name"),
    ],
)
def test_mistakes(statement, message):
    pattern = message if "|" in message else re.escape(message)
    with pytest.raises(gs.ModelError, match=pattern):
        gs.Model.parse(f"y[j] = N(b*t[j], v) for j in 1..3\n{statement}")


@pytest.mark.parametrize("word", ["known", "positive", "sum", "mean", "var"])
def test_no_word_is_reserved(word):
    variable = gs.Model.parse(f"{word} = N(0, v)\ny = 2*\n  {word}\nlatent {word}")
    assert (variable.latent, variable.cov_scalar("y", "y")) == ((word,), "4*v")
    family = gs.Model.parse(f"{word}[t] = N(0, v) for t in 1..2\ny = {word}[2]")
    assert family.cov_scalar("y", "y") == "v"
    parameter = gs.Model.parse(f"y[t] = N(0, v) +\n  {word} for t in 1..2\nknown {word}")
    assert parameter.mean() == [word, word]
    assert gs.Model.parse(parameter.text()).known == (word,)


def test_the_command_line(tmp_path):
    def run(text, *arguments):
        (path := tmp_path / "model.eq").write_text(text)
        result = CliRunner().invoke(cli, [arguments[0], str(path), *arguments[1:]])
        assert result.exit_code == 0, result.output
        return result.output

    assert "sigma" not in run(PAIR, "derive", "--show", "correlation", "--positive", "sigma,tau")
    assert "Globally identified" in run(GROWTH, "identify", "--known", "D")
    at = ",".join(f"{name}={x}" for name, x in VALUES.items())
    errors = run(GROWTH, "information", "--known", "D", "--at", at, "--observations", "100")
    assert re.search(r"ms +0\.0578792", errors)
    assert "D" not in errors


def test_steps_take_the_root_too():
    correlation = gs.Model.parse(f"{PAIR}; positive sigma, tau").steps.correlation()
    assert "sqrt" not in correlation.text()
    assert correlation.expand() == [[1, "rho"], ["rho", 1]]
