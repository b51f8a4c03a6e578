"""Closed forms in time, against the oracle's dense arithmetic on unrolled models."""

import pickle
from fractions import Fraction
from itertools import combinations_with_replacement, product
from pathlib import Path
from random import Random

import pytest
import sympy

import gaussym as gs
import oracle
from gaussym.expressions.families import flat_name
from gaussym.timeseries import power_form
from gaussym.timeseries.closed_form import basis, spelling, verify

s, t, k, a, b, v, w = sympy.symbols("s t k a b v w")
EXAMPLES = Path(__file__).parents[2] / "examples"
AR1 = "x[0] = N(0, v); x[t] = a*x[t-1] + N(0, v) for t in 1..n"


def lagged(right, depth=2):
    return f"x[t] = N(m, p) for t in 0..{depth - 1}; x[t] = {right} + N(c, v) for t in {depth}..n"


TEXTS = {
    "two roots": lagged("(a + b)*x[t-1] - a*b*x[t-2]"),
    "repeated root": lagged("2*a*x[t-1] - a^2*x[t-2]"),
    "quadratic": lagged("a*x[t-1] + b*x[t-2]"),
    "complex": lagged("x[t-1]/3 - x[t-2]/2"),
    "reciprocal": lagged("(a + 1/a)*x[t-1] - x[t-2]"),
    "on the circle": lagged("a*x[t-1] - x[t-2]"),
    "both unit roots": lagged("x[t-2]"),
    "quarterly": lagged("-x[t-1] - x[t-2] - x[t-3]", 3),
    "repeated complex": lagged("-2*x[t-2] - x[t-4]", 4),
    "hidden double root": lagged("sqrt(2)*x[t-1] - x[t-2]/2"),
    "moving average": "e[t] = N(0, v) for t in -1..n; x[t] = e[t] + b*e[t-2] for t in 1..n",
    "arma": "e[t] = N(0, v) for t in 0..n; x[0] = N(0, p)\n"
    "x[t] = a*x[t-1] + e[t] + b*e[t-1] for t in 1..n",
    "same step": "x[1] = N(0, p); x[t] = a*x[t-1] + b*y[t] + N(c, v) for t in 2..n\n"
    "y[t] = d*x[t] + N(0, w) for t in 2..n",
    "lagged errors": AR1 + "; cov(x[t], x[t-2]) = c for t in 2..n",
    "random intercept": "u = N(m, w); x[0] = u + N(0, p)\n"
    "x[t] = u + a*x[t-1] + N(0, v) for t in 1..n",
    "baseline": AR1 + "; y[t] = x[t] - b*x[0] + N(0, w) for t in 2..n",
    "written ahead": "x[0] = N(0, p); x[t+1] = a*x[t] + N(0, v) for t in 0..n\n"
    "y[t] = x[t] + N(0, w) for t in 0..n-1",
    "late start": "x[1990] = N(m, p); x[t] = x[t-1] + N(c, v) for t in 1991..n",
    "trend": (EXAMPLES / "local_trend_process.eq").read_text(),
}


def point_for(process, seed=0):
    draw = Random(seed)
    return {name: Fraction(draw.randrange(2, 60), 61) for name in process.parameters}


def unrolled_moments(model, point):
    matrices = model.structure(), model.error_covariance(), model.intercepts()
    mean, covariance = oracle.moments(*(oracle.at(matrix, point) for matrix in matrices))
    cells = product(enumerate(model.variables), repeat=2)
    means = {x: row[0] for x, row in zip(model.variables, mean, strict=True)}
    return means, {(x, y): covariance[i][j] for (i, x), (j, y) in cells}


def as_function(expression, point, *indices):
    """The formula as it is written: arithmetic leaves a plain SymPy expression."""
    values = {sympy.Symbol(p): sympy.Rational(x) for p, x in point.items()}
    exact = (-expression).xreplace(values) * -1
    assert not exact.has(sympy.Sum)
    delta = {"KroneckerDelta": lambda i, j: int(i == j)}
    return sympy.lambdify(indices, exact, [delta, "mpmath"])


def close(value, expected):
    return complex(value) == pytest.approx(float(expected), rel=1e-7, abs=1e-7)


def check_against_oracle(process, steps=7):
    timeline, point = process.moments.timeline, point_for(process)
    model = process.unroll(timeline.origin + steps + 1)
    if "sqrt" in repr(model):
        mean, covariance = model.mean().to_numpy(point), model.covariance().to_numpy(point)
        means = dict(zip(model.variables, mean[:, 0], strict=True))
        covariances = dict(zip(product(model.variables, repeat=2), covariance.flat, strict=True))
    else:
        means, covariances = unrolled_moments(model, point)
    times = {x: range(timeline.first(x), timeline.origin + steps) for x in process.series}
    for x in process.series:
        formula = as_function(process.mean(f"{x}[t]"), point, t)
        assert all(close(formula(j), means[flat_name(x, [j])]) for j in times[x])
    for x, y in product(process.series, repeat=2):
        formula = as_function(process.cov(f"{x}[s]", f"{y}[t]"), point, s, t)
        for i, j in product(times[x], times[y]):
            if i <= j:
                assert close(formula(i, j), covariances[flat_name(x, [i]), flat_name(y, [j])])


@pytest.mark.parametrize("name", TEXTS)
def test_closed_forms_equal_the_unrolled_moments(name):
    check_against_oracle(gs.Process.parse(TEXTS[name]))


def random_text(seed):
    """A cascade, so that its characteristic polynomial has factors of degree 1 and 2 only."""
    draw, names, lines = Random(seed), [], []
    weights = ["1", "-1", "a", "1/a", "b", "1/2", "2", "-a"]
    for name in "xyz"[: draw.randint(1, 3)]:
        terms = [f"{draw.choice(weights)}*{name}[t-{lag}]" for lag in (1, 2) if draw.random() < 0.5]
        terms += [f"{draw.choice(weights)}*{other}[t-{draw.randint(0, 2)}]" for other in names]
        lines.append(f"{name}[t] = N({draw.randint(0, 1)}, p) for t in {draw.randint(-1, 0)}..1")
        lines.append(f"{name}[t] = {' + '.join([*terms, 'N(c, v)'])} for t in 2..n")
        if names and draw.random() < 0.4:
            lines.append(f"cov({name}[t], x[t-{draw.randint(0, 1)}]) = r for t in 2..n")
        names.append(name)
    return "\n".join(lines)


@pytest.mark.parametrize("seed", range(8))
def test_random_processes(seed):
    check_against_oracle(gs.Process.parse(random_text(seed)), steps=6)


@pytest.mark.parametrize("name", ["quadratic", "arma", "trend", "reciprocal", "same step"])
def test_backends_give_the_same_formulas(name, backend):
    own, default = gs.Process.parse(TEXTS[name], backend=backend), gs.Process.parse(TEXTS[name])
    x = own.series[-1]
    assert own.cov(f"{x}[s]", f"{x}[t]") == default.cov(f"{x}[s]", f"{x}[t]")
    assert own.backend.name == backend


def test_textbook_formulas(backend):
    process = gs.Process.parse(AR1, backend=backend)
    assert process.cov("x[s]", "x[t]") == v * (a ** (t - s) - a ** (s + t + 2)) / (1 - a**2)
    assert process.cov("x[t]", "x[t]") == v * (1 - a ** (2 * t + 2)) / (1 - a**2)
    assert process.cov("x[0]", "x[t]") == v * a**t
    assert process.subs({"a": 1}).cov("x[s]", "x[t]") == v * (s + 1)
    assert process.subs({"a": -1}).cov("x[s]", "x[t]") == v * (s + 1) * (-1) ** (t - s)
    assert process.subs({"a": 0}).cov("x[s]", "x[t]") == v * sympy.KroneckerDelta(s, t)
    assert [c.relation for c in process.conditions] == [sympy.Ne(a**2, 1), abs(a) < 1]


@pytest.mark.parametrize(
    ("x", "y"),
    [
        ("e[t]", "x[s]"),
        ("x[s+1]", "e[t-1]"),
        ("x[t]", "e[t-1]"),
        ("e[t]", "x[t]"),
        ("x[3]", "e[t]"),
        ("x[t]", "x[0]"),
        ("e[s]", "x[4]"),
        ("x[2]", "x[1]"),
    ],
)
def test_offsets_fixed_times_and_either_order(x, y):
    process = gs.Process.parse(TEXTS["arma"])
    point = point_for(process)
    _, covariances = unrolled_moments(process.unroll(7), point)
    formula = as_function(process.cov(x, y), point, s, t)
    for i, j in list(combinations_with_replacement(range(6), 2))[1:]:
        names = (f"{z[0]}{sympy.sympify(z[2:-1]).subs({s: i, t: j})}" for z in (x, y))
        assert close(formula(i, j), covariances[tuple(names)])


def test_complex_roots_evaluate_to_real_numbers():
    process, values = gs.arma(["a", "b"], variance=1), {"a": Fraction(1, 3), "b": Fraction(-1, 2)}
    expected = float(process.subs(values).unroll(7).cov("x3", "x7"))
    general = process.cov("x[s]", "x[t]").subs({s: 3, t: 7, a: values["a"], b: values["b"]})
    assert float(general) == pytest.approx(expected)
    numeric = process.subs(values).cov("x[s]", "x[t]")
    assert not numeric.has(sympy.I)
    assert float(numeric.subs({s: 3, t: 7})) == pytest.approx(expected)


@pytest.mark.parametrize(("first", "second"), [(0.5, -0.6), (-1, -0.5), (0.5, 0.3), (0.5, 0)])
def test_numbers_in_a_symbolic_formula_give_floats(first, second):
    formula, expected = gs.arma(["a", "b"]).autocorrelation("x"), [1, first / (1 - second)]
    for _ in range(6):
        expected.append(first * expected[-1] + second * expected[-2])
    found = [float(formula.subs({a: first, b: second, k: lag})) for lag in range(8)]
    assert found == pytest.approx(expected)


def test_a_cycle_keeps_its_own_frequency():
    ((name, body),) = gs.arma(["2*a*cos(w)", "-a^2"]).moments.autocovariance("x").where
    (j,) = name.args
    assert body == a ** (j - 1) * sympy.sin(j * w) / sympy.sin(w)


@pytest.mark.parametrize(
    ("ar", "expected"),
    [
        (["a", "-a^2"], "(a ≠ 0, a^2 ≠ 1, |a^2| < 1 (stationarity))"),
        (["exp(-g)"], "(exp(-2*g) ≠ 1, |exp(-g)| < 1 (stationarity))"),
        (["a", "b"], "|b| < 1 (stationarity), |a| < 1 - b (stationarity))"),
    ],
)
def test_conditions_are_those_of_real_parameters(ar, expected):
    assert repr(gs.arma(ar).conditions).endswith(expected)


def test_a_variable_outside_time():
    process = gs.Process.parse(TEXTS["random intercept"])
    formula = process.cov("u", "x[t]").subs(t, 3)
    assert sympy.cancel(formula - w * (1 + a + a**2 + a**3)) == 0


def test_parameters_never_merge_with_indices():
    process = gs.Process.parse("x[0] = N(0, s); x[i] = t*x[i-1] + N(0, k*n) for i in 1..T")
    formula = process.cov("x[s]", "x[t]")
    at = {sympy.Symbol("s_index"): 1, sympy.Symbol("t_index"): 3}
    assert sympy.cancel(formula.subs(at) - process.unroll(3).cov("x1", "x3")) == 0
    i, j = sympy.symbols("i j")
    assert process.cov("x[i]", "x[j]").subs({i: 1, j: 3}) == formula.subs(at)
    assert sympy.Symbol("k_index") in process.autocovariance("x").free_symbols
    with pytest.raises(gs.ModelError, match="k is a parameter"):
        process.autocovariance("x", lag=k)
    band = gs.ar1_process("n", "t").precision_band()
    assert band.at(4) == gs.ar1(4, "n", "t").precision()


@pytest.mark.parametrize("name", sorted(TEXTS.keys() - {"moving average", "arma", "lagged errors"}))
def test_the_band_lays_out_the_precision(name):
    process = gs.Process.parse(TEXTS[name])
    band = process.precision_band()
    for n in band.least, band.least + 9:
        assert band.at(n) @ process.unroll(n).covariance() == gs.identity(band.at(n).shape[0])


def test_the_band_of_an_autoregression(backend):
    band = gs.Process.parse(AR1, backend=backend).precision_band()
    assert band.first == [["(1 + a^2)/v", "-a/v"]]
    assert band.interior == [["-a/v", "(1 + a^2)/v", "-a/v"]]
    assert band.interior.column_names == ("x[t-1]", "x[t]", "x[t+1]")
    assert band.last == [["-a/v", "1/v"]]
    assert band.at(0) == [["1/v"]]
    assert gs.Process.parse(AR1, backend=backend).precision_band(stationary=True).first == [
        ["1/v", "-a/v"]
    ]


def test_where_there_is_no_band():
    with pytest.raises(gs.SingularMatrixError, match="exact relation"):
        gs.arma(1, 1).precision_band()
    with pytest.raises(gs.ModelError, match="dense"):
        gs.Process.parse(TEXTS["lagged errors"]).precision_band()


def test_the_matrix_power_form():
    process = gs.arma([0.5, "1/5", 0.1], [2], variance=3, intercept=1)
    with pytest.raises(gs.NoClosedFormError, match=r"degree 3.*form='power'"):
        process.cov("x[s]", "x[t]")
    model = process.unroll(7)
    formula = process.cov("e[s]", "x[t]", form="power")
    for i, j in (2, 2), (2, 5), (4, 7):
        assert formula.subs({s: i, t: j}).doit() == model.cov(f"e{i}", f"x{j}")
    assert process.mean("x[t]", form="power").subs(t, 6).doit() == model.mean()["x6"]
    formula, model = process.autocovariance("e", "x", form="power"), process.unroll(7, True)
    for lag in -2, 0, 3:
        assert formula.subs(k, lag).doit() == model.cov("e4", f"x{4 + lag}")


def test_a_wrong_formula_is_withheld(monkeypatch):
    right = basis.antidifference
    monkeypatch.setattr(basis, "antidifference", lambda *given: right(*given) * 2)
    with pytest.raises(gs.GaussymError, match="withheld"):
        gs.Process.parse(AR1).cov("x[s]", "x[t]")


@pytest.mark.parametrize(
    "ask",
    [
        lambda p: p.cov("x[s]", "x[t]"),
        lambda p: p.cov("x[3]", "x[t-1]"),
        lambda p: p.mean("x[t]"),
        lambda p: p.autocovariance("x"),
        lambda p: p.autocorrelation("x", lag="1 - k"),
    ],
)
@pytest.mark.parametrize("branch", [1, 2])
def test_a_slip_in_writing_a_formula_is_withheld(monkeypatch, ask, branch):
    right = spelling.Speller._roots

    def wrong(*given):
        (j,), body = right(*given).args
        case = body.args[branch].expr
        return sympy.Lambda(j, body.xreplace({case: case * 2}))

    monkeypatch.setattr(verify, "_BITS", verify._BITS[:2])  # more only take longer to fail
    monkeypatch.setattr(spelling.Speller, "_roots", wrong)
    with pytest.raises(gs.GaussymError, match="withheld"):
        ask(gs.Process.parse(TEXTS["quadratic"]))


@pytest.mark.parametrize("ar", [["a", "-a^2"], ["2*abs(a)*cos(1)", "-a^2"]], ids=str)
@pytest.mark.parametrize("sign", [1, -1])
def test_a_formula_that_holds_for_one_sign_only_is_withheld(monkeypatch, ar, sign):
    right = spelling.Speller._roots
    monkeypatch.setattr(verify, "_BITS", verify._BITS[:2])
    monkeypatch.setattr(
        spelling.Speller,
        "_roots",
        lambda *given: right(*given).xreplace({abs(a): sign * a, a: sign * abs(a)}),
    )
    with pytest.raises(gs.GaussymError, match="withheld"):
        gs.arma(ar).autocovariance("x")


def test_a_wrong_power_form_is_withheld(monkeypatch):
    monkeypatch.setattr(power_form, "_steps", lambda _, x: x.time.to_sympy())
    with pytest.raises(gs.GaussymError, match="withheld"):
        gs.arma(3).cov("x[s]", "x[t]", form="power")


def test_the_power_form_states_its_times():
    assert gs.arma(3).moments.covariance("x[s]", "x[t]", "power").domain == (s >= 2, t >= s)


def test_sizes_come_second_as_in_a_model():
    text = "x[0] = 0; x[t] = x[t-1] + N(0, m) for t in 1..n; u[i] = N(0, 1) for i in 1..m"
    process = gs.Process.parse(text, {"m": 3}, "sympy")
    assert (process.cov("x[s]", "x[t]"), process.backend.name) == (3 * s, "sympy")


def test_unrolling_equals_parsing_with_a_size(backend):
    text = AR1 + "\ny[t] ~ N(b*x[t], w) for t in 1..n\ngap = g*y[n] - y[n-20]\nlatent x\nab := a*b"
    process = pickle.loads(
        pickle.dumps(gs.Process.parse(text, backend=backend).subs({"a": "2*b", "g": 3}))
    )
    own = process.unroll(21)
    other = gs.Model.parse(text, {"n": 21}, backend).subs({"a": "2*b", "g": 3})
    assert (own.variables, own.latent, own.defined) == (
        other.variables,
        other.latent,
        other.defined,
    )
    assert own.structure() == other.structure()
    assert own.error_covariance() == other.error_covariance()
    assert process.parameters == ("b", "v", "w")


def test_the_worked_examples_as_processes(backend):
    for process, model in (gs.ar1_process, gs.ar1), (gs.dlm_process, gs.dlm):
        own = pickle.loads(pickle.dumps(process(backend=backend))).unroll(3)
        assert own.variables == model(3).variables
        assert own.covariance() == model(3).covariance()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("x[t] = a[t]*x[t-1] + N(0, v) for t in 1..n", "not time-invariant"),
        ("x[t] = N(0, v*t) for t in 1..n", "changes with the time t"),
        ("x[t] = x[t-1] + N(0, v/n) for t in 1..n", "changes with the horizon n"),
        ("x[t] = x[t-2] + N(0, v) for t in 1..n", r"starting value for x\[-1\]"),
        ("x[t] = x[t+1] + N(0, v) for t in 1..n", "future"),
        ("x[t] = x[n] + N(0, v) for t in 1..n", "future"),
        ("x[t] = x[5] + N(0, v) for t in 1..n", "future"),
        ("x[t] = x[t/2] + N(0, v) for t in 1..n", "not time-invariant"),
        ("x[2*t] = N(0, v) for t in 1..n", "not time-invariant"),
        ("x[t] = N(0, v) for t in 1..2*n", "not time-invariant"),
        ("x[t] = N(0, v) for t in 1..n-1; x[n] = N(0, w)", "horizon"),
        ("y[i, t] = N(0, v) for i in 1..2, t in 1..n", "one range"),
        ("x[t] = N(0, v) for t in 1..n; cov(x[t], x[0]) = c for t in 1..n", "not time-invariant"),
        ("x[t] = N(0, v) for t in 1..n; cov(x[t], x[t-1]) = c for t in 1..n-1", "stops before"),
        ("x[t] = N(0, v) for t in 1..n; y[t] = N(0, v) for t in 1..m", "one open horizon"),
        ("x[t] = x[t-1]*x[t-1] for t in 1..n", "not linear"),
    ],
)
def test_errors_name_the_line(line, message):
    with pytest.raises(gs.ModelError, match=f"line 2.*{message}"):
        gs.Process.parse("x[0] = N(0, v)\n" + line)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda p: p.cov("x", "x[t]"), r"like 'x\[t\]'"),
        (lambda p: p.cov("z[s]", "x[t]"), "unknown series name 'z'"),
        (lambda p: p.cov("x[-1]", "x[t]"), "starts at time 0"),
        (lambda p: p.cov("x[s*t]", "x[t]"), "whole number or an index"),
        (lambda p: p.cov(None, "x[t]"), "no series at a time"),
        (lambda p: p.cov("x[s]", "x[t]", form="matrix"), "unknown form"),
        (lambda p: p.autocovariance("x", lag=0.5), "whole number"),
        (lambda p: p.autocovariance("x", lag=10**9), "limit"),
        (lambda p: p.unroll(-1), "negative"),
        (lambda p: p.subs({"z": 1}), "unknown parameter"),
        (lambda p: p.subs({"v": -1}), "negative"),
        (lambda p: gs.Process.parse("x = N(0, v)"), "open horizon"),
        (lambda p: gs.arma(5000), "at most 1,000"),
    ],
)
def test_bad_questions(ask, message):
    with pytest.raises(gs.GaussymError, match=message):
        ask(gs.Process.parse(AR1))


def test_the_states_of_a_state_space_model_are_latent():
    process = gs.dlm_process()
    for model in gs.dlm(2), process.unroll(2), process.subs({"b": 1}).unroll(2, stationary=True):
        assert (model.latent, model.observed) == (("x0", "x1", "x2"), ("y1", "y2"))
        assert model.covariance().shape == (5, 5)
    assert gs.state_space([[1, 1], [0, 1]], [[1, 0]], gs.identity(2), 1).unroll(1).observed == (
        "y1",
    )
