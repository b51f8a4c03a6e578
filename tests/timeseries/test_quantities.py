"""Spectra, responses, forecasts, partial correlations and sums, against statsmodels and NumPy."""

import pickle
from functools import cache

import numpy as np
import pytest
import sympy
from scipy.linalg import solve_discrete_are, toeplitz
from statsmodels.tsa.arima_process import ArmaProcess
from statsmodels.tsa.vector_ar.var_model import VARProcess

import gaussym as gs
from dense_processes import DenseVar, random_var
from gaussym.timeseries.closed_form.assemble import Assembler

MEAN = "mean(x[t] for t in 1..n)"
STATIONARY_AR1 = "x[0] = N(0, g); x[t] = r*x[t-1] + N(0, g*(1 - r^2)) for t in 1..n"
LOCAL_LEVEL = """
    m[0] = N(0, p); m[t] = m[t-1] + N(0, q) for t in 1..n
    y[t] = m[t] + N(0, r) for t in 0..n;  d[t] = y[t] - y[t-1] for t in 1..n;  latent m
"""


def at(formula, **values):
    return complex(formula.subs(values).evalf())


def peer(ar, ma=()):
    return ArmaProcess(np.r_[1, -np.array(ar, dtype=float)], np.r_[1, ma])


@cache
def arma11(backend=None):
    return gs.arma(["phi"], ["theta"], "v", backend=backend)


def size(expression):
    """The count of names and numbers, but for signs and the exponents."""
    if expression.is_Atom:
        return int(expression != -1)
    return size(expression.base) if expression.is_Pow else sum(map(size, expression.args))


TEXTBOOK = [
    (
        lambda b: gs.Process.parse(STATIONARY_AR1, backend=b).var(MEAN),
        "g/n*((1 + r)/(1 - r) - 2*r*(1 - r^n)/(n*(1 - r)^2))",
    ),
    (
        lambda b: arma11(b).spectral_density("x"),
        "v/(2*pi)*(1 + 2*theta*cos(omega) + theta^2)/(1 - 2*phi*cos(omega) + phi^2)",
    ),
    (lambda b: arma11(b).long_run_variance("x"), "v*(1 + theta)^2/(1 - phi)^2"),
    (lambda b: arma11(b).impulse_response("x", "e").args[-1].expr, "(phi + theta)*phi^(h-1)"),
    (
        lambda b: arma11(b).forecast_variance("x"),
        "v*(1 + (phi + theta)^2*(1 - phi^(2*h-2))/(1 - phi^2))",
    ),
    (
        lambda b: arma11(b).forecast_variance("x").subs({"phi": 1}),
        "v*(1 + (h - 1)*(1 + theta)^2)",
    ),
    (
        lambda b: gs.arma(0, ["theta"], backend=b).partial_autocorrelation("x"),
        "-(-theta)^k*(1 - theta^2)/(1 - theta^(2*k+2))",
    ),
    (
        lambda b: gs.arma([0] * 11 + ["Phi"], 0, "v", backend=b).autocovariance("x"),
        "Piecewise((v*Phi^(Abs(k)/12)/(1 - Phi^2), Eq(Mod(Abs(k), 12), 0)), (0, True))",
    ),
    (
        lambda b: gs.Process.parse(LOCAL_LEVEL, backend=b).autocorrelation("d", lag=1),
        "-r/(q + 2*r)",
    ),
]


@pytest.mark.parametrize(("ask", "text"), TEXTBOOK, ids=[text[:24] for _, text in TEXTBOOK])
def test_the_textbook_formulas_are_as_short_as_in_the_books(ask, text, backend):
    formula, expected = ask(backend), sympy.sympify(text)
    names = ["g", "r", "v", "q", "phi", "theta", "Phi", "omega"]
    point = {name: sympy.Rational(k + 2, 13) for k, name in enumerate(names)}
    for steps in 1, 2, 24:
        values = point | dict.fromkeys("nhk", steps)
        assert at(formula, **values) == pytest.approx(at(expected, **values))
    assert size(formula) <= size(expected) + 1


@pytest.mark.parametrize(
    ("ar", "ma"), [([0.5, -0.6], [0.3, 0.2]), ([1.4, -0.49], [0.5, 0]), ([0.5, 0], [0, -0.25])]
)
def test_arma_2_2_at_complex_double_and_zero_roots(ar, ma):
    names = ["phi1", "phi2", "theta1", "theta2", "v2"]
    values, theirs = dict(zip(names, [*ar, *ma, 1], strict=True)), peer(ar, ma)
    response, forecast, mean, spectrum, partial = arma22_formulas()
    psi, gamma = theirs.impulse_response(400), theirs.acovf(20)
    for steps in 1, 17:
        assert at(response, h=steps, **values) == pytest.approx(psi[steps])
        assert at(forecast, h=steps, **values) == pytest.approx(sum(psi[:steps] ** 2))
        assert at(mean, n=steps, **values) == pytest.approx(toeplitz(gamma[:steps]).mean())
    power = abs(psi @ np.exp(-0.7j * np.arange(400))) ** 2 / (2 * np.pi)
    assert at(spectrum, omega=0.7, **values) == pytest.approx(power)
    assert at(partial, **values) == pytest.approx(theirs.pacf(4)[3])


@cache
def arma22_formulas():
    process = gs.arma(2, 2)
    questions = process.impulse_response, process.forecast_variance
    others = process.spectral_density("x"), process.partial_autocorrelation("x", lag=3)
    return *(ask("x") for ask in questions), process.var(MEAN, stationary=True), *others


@pytest.mark.parametrize("seed", range(2))
def test_random_vector_autoregressions(seed):
    dense = random_var(seed)
    process, noise = dense.process(), dense.noise.astype(float)
    theirs, V = VARProcess(dense.coefficients(), None, noise), dense.covariance(24)
    psi, mse, gamma = theirs.ma_rep(300), theirs.mse(23), theirs.acf(23)
    response, forecast = process.impulse_response("y", shock="x"), process.forecast_variance("y")
    mean = "mean(y[t] for t in 1..n)"
    started, settled = process.var(mean), process.var(mean, stationary=True)
    sums = process.cov("sum(x[t] for t in 1..m)", "sum(y[t] - 2*x[t-1] for t in 2..n)")
    for n in 1, 23:
        assert at(response, h=n) == pytest.approx(psi[n, 1, 0])
        assert at(forecast, h=n) == pytest.approx(mse[n - 1, 1, 1])
        assert at(started, n=n) == pytest.approx(V[:n, 1, :n, 1].mean())
        assert at(settled, n=n) == pytest.approx(toeplitz(gamma[:n, 1, 1]).mean())
        assert at(sums, m=n, n=9) == pytest.approx((V[:n, 0, 1:9, 1] - 2 * V[:n, 0, :8, 0]).sum())
    gain = np.tensordot(np.exp(-0.7j * np.arange(301)), psi, 1)
    cross, expected = process.spectral_density("x", "y"), (gain @ noise @ gain.conj().T)[1, 0]
    assert at(cross, omega=0.7) == pytest.approx(expected / (2 * np.pi))
    assert sympy.lambdify("omega", cross)(0.7) == pytest.approx(expected / (2 * np.pi))
    total = theirs.long_run_effects()
    assert at(process.long_run_variance("x", "y")) == pytest.approx((total @ noise @ total.T)[0, 1])


def test_the_variance_of_a_mean_at_a_unit_root():
    formula, V = gs.ar1_process(variance=1).var(MEAN), DenseVar({1: [[1]]}, [[1]]).covariance(9)
    assert at(formula, a=1, n=9) == pytest.approx(V.mean())
    assert sympy.lambdify(sympy.symbols("a n"), formula)(1 - 1e-12, 9) == pytest.approx(V.mean())
    assert pickle.loads(pickle.dumps(formula)).subs({"a": 1, "n": 1}) == 2
    assert formula.subs({"n": 0}) is sympy.nan


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("mean(x)", [1 / 6] * 6),
        ("x[n] - mean(x[t] for t in 1..n)", [0, -0.2, -0.2, -0.2, -0.2, 0.8]),
        ("sum(x[t] for t in 1..n)/(n - 1)", [0, *[0.25] * 5]),
        ("sum(t*x[t] for t in 1..3)", [0, 1, 2, 3, 0, 0]),
        ("mean(x[n-j] for j in 0..1) + x[2]", [0, 0, 1, 0, 0.5, 0.5]),
        ("sum(x[t]/n - a*x[0] for t in 2..n)", [-2, 0, 0.2, 0.2, 0.2, 0.2]),
    ],
)
def test_linear_combinations(text, weights):
    V = toeplitz(0.5 ** np.arange(6))
    process = gs.Process.parse(STATIONARY_AR1.replace("r*", "a*").replace("r^", "a^"))
    for stationary in False, True:
        formula = process.var(text, stationary)
        assert at(formula, n=5, a=0.5, g=1) == pytest.approx(weights @ V @ weights)


@pytest.mark.parametrize("ma", [[2], [-1], [2.5, 1], [1, 2], [3, 1]])
def test_forecasts_without_invertibility_are_those_of_a_long_past(ma):
    V, past = toeplitz(peer([0.5], ma).acovf(603)), slice(600)
    left = V[600:, 600:] - V[600:, past] @ np.linalg.solve(V[past, past], V[past, 600:])
    process, values = gs.arma([0.5], len(ma), 1), {f"theta{k + 1}": x for k, x in enumerate(ma)}
    for horizon in 1, 3:
        own = at(process.forecast_variance("x", horizon), **values)
        # On the unit circle, a finite past converges slowly.
        assert own == pytest.approx(
            left[horizon - 1, horizon - 1], rel=2e-3 if ma == [-1] else 1e-8
        )


def test_a_compiled_forecast_variance_knows_both_sides_of_invertibility():
    formula = gs.arma(0, ["b"], 1).forecast_variance("x", horizon=1)
    assert sympy.lambdify("b", formula)(np.array([0.5, 1, -3])) == pytest.approx([1, 1, 9])


@pytest.mark.parametrize(
    ("transition", "design"), [([[1]], [[1]]), ([[1.5]], [[2]]), ([[1, 1], [0, 1]], [[1, 0]])]
)
def test_forecasts_of_noisy_observations_are_the_kalman_filters(transition, design):
    T, Z, Q = np.array(transition), np.array(design), np.diag([2, 0.5][: len(transition)])
    formula = gs.state_space(T, Z, Q, "w").forecast_variance("y")
    P = solve_discrete_are(T.T, Z.T, Q, [[3]])
    for horizon in range(1, 9):
        assert at(formula, w=3, h=horizon) == pytest.approx((Z @ P @ Z.T).item() + 3)
        P = T @ P @ T.T + Q


def test_a_series_reveals_a_state_only_where_it_loads_on_it():
    process = gs.Process.parse("""
        m[t] = N(0, 1) for t in 0..n;  latent m
        y[t] = b*m[t] for t in 0..n;  x[t] = m[t-1] + N(0, 1) for t in 1..n
    """)
    formula = process.forecast_variance("x", horizon=1)
    assert formula.subs({"b": 2}) == 1
    assert formula.subs({"b": 0}) in (2, sympy.nan)


def test_a_forecast_says_what_it_is_given():
    process = gs.Process.parse(LOCAL_LEVEL)
    assert process.forecast_variance("y", given=["m", "y"]) == sympy.sympify("h*q + r")
    assert process.forecast_variance("y") == process.forecast_variance("y", given="y")
    text = arma11().moments.forecast_variance("x").text()
    assert "Var(x[t + h] | x up to t)" in text
    assert "|theta| < 1" in text


@pytest.mark.parametrize(
    ("ar", "ma"), [([0.5, -0.3, 0.2], []), ([0.5], [0.4]), ([0.5, -0.6], [2]), ([], [-1])]
)
def test_partial_autocorrelations_at_every_lag(ar, ma):
    values = {f"phi{k + 1}": x for k, x in enumerate(ar)} | dict(zip(["theta1"], ma, strict=False))
    formula, expected = (
        gs.arma(len(ar), len(ma)).partial_autocorrelation("x"),
        peer(ar, ma).pacf(12),
    )
    for lag in 1, 2, 3, 11:
        assert at(formula, k=lag, **values) == pytest.approx(expected[lag], abs=1e-12)


def test_partial_autocorrelations_of_a_differenced_local_level():
    formula = gs.Process.parse(LOCAL_LEVEL).partial_autocorrelation("d")
    gamma = np.r_[7, -3, np.zeros(8)]
    assert at(formula, q=1, r=3, k=9) == pytest.approx(
        np.linalg.solve(toeplitz(gamma[:9]), gamma[1:])[-1]
    )


@pytest.mark.parametrize(
    "ask", ["spectral_density", "long_run_variance", "impulse_response", "forecast_variance"]
)
def test_a_wrong_formula_is_withheld(monkeypatch, ask):
    right = Assembler.sum
    monkeypatch.setattr(Assembler, "sum", lambda *given: right(*given) + 1)
    monkeypatch.setattr("gaussym.timeseries.closed_form.verify._BITS", (512,))
    process = gs.arma(["a"], ["b"])
    for question in getattr(process, ask), lambda x: process.var(f"mean({x})"):
        with pytest.raises(gs.GaussymError, match="withheld"):
            question("x")
