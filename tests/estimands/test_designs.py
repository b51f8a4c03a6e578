"""The textbook estimands, the verdicts, the errors and the command line."""

import json
import math

import pytest
import sympy
from click.testing import CliRunner

import gaussym as gs
from gaussym.analysis.observation import Observation
from gaussym.cli import cli
from gaussym.errors import ImproperError, ModelError, UndecidableError
from gaussym.estimands.questions import solutions

INSTRUMENT = "z = N(0, u); x = g*z + N(0, v); y = b*x + N(0, w); cov(x, y) = c"
FRONT_DOOR = "x = N(0, u); m = a*x + N(0, v); y = b*m + N(0, w); cov(x, y) = c"
HIDDEN = "x = N(0, u); m = a*x + N(0, v); y = b*m + N(0, w); latent m; indirect := a*b"
FACTOR = "f = N(0, t); x = f + N(0, u); y = k*f + N(0, v); z = l*f + N(0, w); latent f"
LOOP = "x = a*z + N(0, u); y = b*x + N(0, v); z = c*y + N(0, w)"
SIMPLEX = """
    s[0] = N(0, v[0])
    s[t] = b[t]*s[t-1] + N(0, v[t]) for t in 1..3
    y[t] = s[t] + N(0, e[t]) for t in 0..3
    latent s
"""
TWO_FACTORS = """
    f = N(0, s); a = f + N(0, ea); b = lb*f + N(0, eb); c = lc*f + N(0, ec)
    g = N(0, t); x = g + N(0, ex); y = ly*g + N(0, ey); z = lz*g + N(0, ez)
    cov(f, g) = r; latent f, g
"""
PANEL = "u = N(0, t); y[0] = k*u + N(0, s); y[j] = r*y[j-1] + u + N(0, v[j]) for j in 1..2"
CHAIN = "x[0] = N(0, v[0]); x[i] = b[i]*x[i-1] + N(0, v[i]) for i in 1..{}"


def equal(formula, text):
    return sympy.simplify(formula - sympy.sympify(text)) == 0


@pytest.mark.parametrize(
    ("text", "asked", "expected"),
    [
        (INSTRUMENT, "b", "cov(z, y)/cov(z, x)"),
        (INSTRUMENT, "g*b", "cov(z, y)/cov(z, z)"),
        (FRONT_DOOR, "a", "cov(x, m)/cov(x, x)"),
        (
            FRONT_DOOR,
            "b",
            "(cov(m, y)*cov(x, x) - cov(x, m)*cov(x, y))/(cov(m, m)*cov(x, x) - cov(x, m)**2)",
        ),
        (FACTOR, "t", "cov(x, y)*cov(x, z)/cov(y, z)"),
        (FACTOR, "k", "cov(y, z)/cov(x, z)"),
        (SIMPLEX, "b2", "cov(y0, y2)/cov(y0, y1)"),
        (TWO_FACTORS, "ly", "cov(y, z)/cov(x, z)"),
        (CHAIN.format(3), "b3", "cov(x2, x3)/cov(x2, x2)"),
        (PANEL + "; latent u", "r", "(cov(y0, y2) - cov(y0, y1))/(cov(y0, y1) - cov(y0, y0))"),
        (HIDDEN, "indirect", "cov(x, y)/cov(x, x)"),
        (HIDDEN, "log(a*b)", "log(cov(x, y)/cov(x, x))"),
        ("x = N(m, u); y = k + b*x + N(0, v)", "k", "mean(y) - mean(x)*cov(x, y)/cov(x, x)"),
        ("x = N(0, exp(s))", "s", "log(cov(x, x))"),
        ("x = N(0, 1/t)", "t", "1/cov(x, x)"),
        ("x = N(0, d*v); known d", "v", "cov(x, x)/d"),
        ("x = N(0, s^2)", "s", "s**2 - cov(x, x)"),
        ("x = N(0, s^2)", "s^2", "cov(x, x)"),
        ("x = N(0, s^2)", "2*s", "root_**2 - 4*cov(x, x)"),
    ],
)
def test_textbook_estimands(text, asked, expected):
    formula = gs.Model.parse(text).estimand(asked)
    assert equal(formula.subs(sympy.Symbol("root"), sympy.Symbol("root_")), expected)


@pytest.mark.parametrize("backend", gs.available_backends())
def test_every_backend_gives_the_same(backend):
    assert gs.Model.parse(FRONT_DOOR, backend=backend).estimand() == (
        gs.Model.parse(FRONT_DOOR).estimand()
    )


def test_falconers_formulas():
    pair = gs.Model.parse("p = N(0, a + c + e); q = N(0, a + c + e); cov(p, q) = r*a + c")
    twins = gs.Groups({"mz": pair.subs({"r": 1}), "dz": pair.subs({"r": 0.5})})
    mz, dz = (
        sympy.Function("cov")(sympy.Symbol(f"p in {x}"), sympy.Symbol(f"q in {x}")) for x in twins
    )
    assert twins.estimand("a").expand() == 2 * mz - 2 * dz
    assert twins.estimand("c") == 2 * dz - mz
    assert twins.identify().solutions == 1


def test_a_standardized_slope_is_a_correlation():
    model = gs.Model.parse("x = N(0, u); y = b*x + N(0, v)").with_variances(1)
    assert equal(model.estimand("b"), "cov(x, y)/sqrt(cov(x, x))/sqrt(cov(y, y))")


def test_a_precision_is_an_entry_of_the_inverse():
    model = gs.Gaussian.from_precision([["a", "b"], ["b", "c"]])
    assert equal(model.estimand("b"), "-cov(x0, x1)/(cov(x0, x0)*cov(x1, x1) - cov(x0, x1)**2)")


def test_the_polynomial_of_a_loop_has_both_slopes():
    model = gs.Model.parse(LOOP)
    covariance = model.subs(dict.fromkeys("abc", "1/2") | dict.fromkeys("uvw", 1)).covariance()
    polynomial = model.estimand("a")
    moments = {x: covariance[tuple(map(str, x.args))] for x in polynomial.atoms(sympy.Function)}
    assert sympy.solve(polynomial.subs(moments)) == [sympy.Rational(1, 2), 2]


@pytest.mark.parametrize(
    ("text", "count", "heading"),
    [
        (INSTRUMENT, 1, "Globally identified"),
        (LOOP, 2, "Identified up to 2 solutions"),
        (HIDDEN, math.inf, "Not identified"),
        ("x = N(erfc(w), 1)", None, "Locally identified, and globally undecided"),
    ],
)
def test_verdicts(text, count, heading):
    found = gs.Model.parse(text).identify()
    assert (found.solutions, found.text().splitlines()[0]) == (count, heading)
    assert json.loads(found.to_json())["solutions"] == ("infinite" if count == math.inf else count)


def test_each_factor_of_variance_1_can_flip():
    text = "f =~ a + b + c; g =~ p + q + r; h =~ x + y + z"
    assert gs.Model.from_lavaan(text, std_lv=True).identify().solutions == 8
    assert gs.Model.from_lavaan(text).identify().solutions == 1


def test_many_factors_of_variance_1_are_within_reach():
    text = "; ".join(f"f{k} =~ x{k} + y{k} + z{k}" for k in range(10))
    assert gs.Model.from_lavaan(text, std_lv=True).identify().solutions == 2**10


def test_a_long_chain_takes_only_the_equations_of_neighbours():
    assert gs.Model.parse(CHAIN.format(119)).identify().text().startswith("Globally identified")


def test_distant_variables_serve_where_the_near_ones_do_not(monkeypatch):
    monkeypatch.setattr("gaussym.estimands.equations._FEW_VARIABLES", 0)
    monkeypatch.setattr("gaussym.estimands.equations._NEIGHBOURS", 1)
    model = gs.Model.parse("p = N(0, s); cov(p, x) = k; cov(p, y) = l; " + INSTRUMENT)
    assert equal(model.estimand("b"), "cov(z, y)/cov(z, x)")
    assert gs.Model.parse(LOOP).identify().solutions == 2


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("x = N(cos(w), 1)", math.inf),
        ("y[t] = N(r*cos(t*d + w), 1) for t in 0..2; known d", math.inf),
        ("x = N(cos(w), 1); y = N(w, 1)", 1),
        ("x = N(0, u); y = abs(b)*x + N(0, v)", 2),
        ("x = N(0, exp(a^2))", 2),
        ("x = N(0, exp(a) + s^2); y = N(0, exp(a))", 2),
    ],
)
def test_solutions_with_calls(text, count):
    assert gs.Model.parse(text).identify().solutions == count


def test_an_angle_has_no_estimand_but_its_cosine_has():
    model = gs.Model.parse("x = N(0, 1); y = cos(w)*x + N(0, v)")
    assert list(model.estimand()) == ["v"]
    with pytest.raises(ModelError, match="whole turns"):
        model.estimand("w")
    assert equal(model.estimand("cos(w)"), "cov(x, y)")


def test_past_the_bound_nothing_is_guessed():
    observation = Observation(gs.Model.parse(LOOP))
    assert {solutions(observation, work) for work in range(0, 20_000, 500)} == {None, 2}


@pytest.mark.parametrize(
    ("text", "asked", "error", "words", "remedy", "expected"),
    [
        ("x = N(0, u + v)", "u", ModelError, "number for v", lambda m: m.subs({"v": 1}), "- 1"),
        ("x = N(0, u + v)", "u", ModelError, "with_known", lambda m: m.with_known("v"), "- v"),
        (
            "x = N(0, u*cos(w)); y = N(0, u*sin(w))",
            "u",
            UndecidableError,
            "numbers for some parameters",
            lambda m: m.subs({"w": 0}),
            "",
        ),
        (
            "m = N(0, inf); x = m + N(0, u); latent m; y = m + N(0, u)",
            "u",
            ImproperError,
            "given",
            lambda m: m.given("m"),
            "",
        ),
    ],
)
def test_remedies_work(text, asked, error, words, remedy, expected):
    model = gs.Model.parse(text)
    with pytest.raises(error, match=words):
        model.estimand(asked)
    assert equal(remedy(model).estimand(asked), f"cov(x, x) {expected}")


def run(line, text):
    command, *options = line.split()
    return CliRunner().invoke(cli, [command, "-", *options], input=text, catch_exceptions=False)


def test_the_command_line():
    assert "  b = cov(z, y)/cov(z, x)\n" in run("identify --estimands", INSTRUMENT).output
    assert "s is a root of s^2 - cov(x, x)" in run("identify --estimands", "x = N(0, s^2)").output
    assert "w is undecided" in run("identify --estimands", "x = N(erfc(w), 1)").output
    document = json.loads(run("identify --estimands -f json -e 2*u", HIDDEN).output)
    assert document["estimands"] == {
        "u": {"formula": "cov(x, x)"},
        "indirect": {"formula": "cov(x, y)/cov(x, x)"},
        "2*u": {"formula": "2*cov(x, x)"},
    }
    chain = "x = N(0, v); y = a*x + N(0, u); z = b*y + N(0, w)"
    assert "1 independent constraint, 0 of them not listed" in run("implications", chain).output
    assert json.loads(run("implications -f json", chain).output)["constraints"] == []
