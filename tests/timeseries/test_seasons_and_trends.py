"""Seasonal lags, trends, and series that are stationary beside a unit root."""

from itertools import combinations

import numpy as np
import pytest
import sympy
from scipy.linalg import toeplitz
from statsmodels.tsa.arima_process import arma_acovf, arma_impulse_response

import gaussym as gs

WALK = "x[0] = N(0, p); x[t] = c + x[t-1] + N(0, q) for t in 1..n; "
LEVEL = WALK + "y[t] = x[t] + N(0, r) for t in 0..n; d[t] = y[t] - y[t-1] for t in 1..n"


def at(formula, **values):
    return complex(formula.subs(values).evalf())


def yearly(period, *weights):
    return [x for weight in weights for x in (*[0] * (period - 1), weight)]


def lag_polynomial(ar, values):
    return np.r_[1, [-float(sympy.sympify(x).subs(values)) for x in ar]]


@pytest.mark.parametrize(
    ("ar", "values"),
    [
        (yearly(49, "P"), {"P": -0.5}),
        (yearly(12, "1/4"), {}),
        (yearly(4, "P", "R"), {"P": 0.5, "R": -0.3}),
        (["a", *[0] * 10, "P", "-a*P"], {"a": 0.5, "P": -0.6}),
        (["a", 0, 0, "P", "-a*P"], {"a": 0.5, "P": 0.0625}),
    ],
)
def test_seasonal_autocovariances(ar, values):
    formula, lags = gs.arma(ar, variance=1).autocovariance("x"), np.arange(-99, 100)
    expected = arma_acovf(lag_polynomial(ar, values), [1], 100)[abs(lags)]
    assert sympy.lambdify("k", formula.subs(values))(lags) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("ar", [yearly(7, 1), [-1] * 6, [1, 0, 0, 0, 1, -1], yearly(5, "P")])
def test_seasonal_moments_from_the_start(ar):
    psi = arma_impulse_response(lag_polynomial(ar, {"P": -0.5}), [1], 40)
    root = np.tril(toeplitz(psi))
    process, V = gs.arma(ar, variance=1), root @ root.T
    covariance, forecast = process.cov("x[s]", "x[t]"), process.forecast_variance("x")
    for s, t in (0, 0), (1, 36), (29, 39):
        assert at(covariance, s=s, t=t, P=-0.5) == pytest.approx(V[s, t])
        assert at(forecast, h=t + 1, P=-0.5) == pytest.approx(V[t, t])


def test_a_far_seasonal_lag():
    process = gs.arma(yearly(12, "P"), variance=1)
    assert process.autocorrelation("x", lag=12_000) == sympy.Symbol("P") ** 1000
    assert process.impulse_response("x", lag=12_001) == 0


def test_a_seasonal_spectrum_keeps_its_factors():
    formula = gs.arma(yearly(12, "1/4"), ["b"], 1).spectral_density("x")
    assert {x.args[0] for x in formula.atoms(sympy.cos)} == set(sympy.sympify("omega, 12*omega"))


def test_a_difference_is_stationary_beside_its_unit_root():
    process, (c, q, r) = gs.Process.parse(LEVEL), sympy.symbols("c q r")
    for difference in "d", "y[t] - y[t-1]":
        own = [process.autocovariance(difference).subs({"k": lag}) for lag in (0, -1, 2)]
        assert own == [q + 2 * r, -r, 0]
        assert process.stationary_mean(difference) == c
        assert process.long_run_variance(difference) == q
    with pytest.raises(gs.NotStationaryError, match="unit circle"):
        process.autocovariance("d", "y")
    assert [x.variables[0][0] for x in process.formulas(stationary=True).covariances] == ["d"]


def test_a_cointegrating_combination():
    process = gs.Process.parse(
        WALK + "y[0] = 0; y[t] = y[t-1] - g*(y[t-1] - b*x[t-1]) + N(0, w) for t in 1..n"
    )
    b, g, q, w = sympy.symbols("b g q w")
    assert sympy.cancel(process.var("y - b*x") - (w + b**2 * q) / (1 - (1 - g) ** 2)) == 0
    assert process.autocorrelation("y - b*x", lag=3).expand() == ((1 - g) ** 3).expand()
    with pytest.raises(gs.NotStationaryError):
        process.var("y - x")


def test_a_combination_that_remembers_its_start_is_not_stationary():
    walks = "e[t] = N(0, 1) for t in 1..n; " + "; ".join(
        f"{x}[0] = N(0, 1); {x}[t] = {x}[t-1] + e[t] for t in 1..n" for x in "xy"
    )
    with pytest.raises(gs.NotStationaryError):
        gs.Process.parse(walks).var("x - y")


def test_a_root_that_cancels_at_a_special_point():
    formula = gs.ar1_process(variance=1).var("x[t] - x[t-1]", stationary=True)
    assert [formula.subs({"a": a}) for a in (0, 1, 2)] == [2, 1, sympy.nan]
    values = sympy.lambdify("a", formula)(np.array([0, 1, 2]))
    assert values == pytest.approx([2, 1, np.nan], nan_ok=True)


@pytest.mark.parametrize("a", [0.5, 1, -1])
def test_a_polynomial_trend(a):
    process = gs.Process.parse(
        "x[0] = 1; x[t] = 2 + b*(t - 2)^2 + a*x[t-1] + N(0, 1) for t in 1..n"
    )
    path = [1.0]
    for t in range(1, 81):
        path.append(2 + 3 * (t - 2) ** 2 + a * path[-1])
    for form in "closed", "power":
        formula = process.mean("x[t]", form)
        assert [at(formula.subs({"t": t, "a": a}).doit(), b=3) for t in (1, 19)] == pytest.approx(
            [path[1], path[19]]
        )
    if abs(a) < 1:
        limit, started = process.mean("x"), process.unroll(2, stationary=True).mean()
        assert at(limit, a=a, b=3, t=80) == pytest.approx(path[80])
        assert at(started["x0"], a=a, b=3) == pytest.approx(at(limit, a=a, b=3, t=0))


def test_the_difference_of_a_trend():
    process = gs.Process.parse("y[t] = b0 + b1*t + N(0, v) for t in 1..n")
    assert process.mean("y[t]") == sympy.sympify("b0 + b1*t")
    assert process.stationary_mean("y[t] - y[t-1]") == sympy.Symbol("b1")


def test_each_indicator_is_one_term():
    formula = gs.Process.parse(LEVEL).moments.covariance("d[s]", "d[t]")
    assert formula.text().startswith("Cov(d[s], d[t]) = (q + 2*r)*[s = t] - r*[t = s + 1]\n")


@pytest.mark.parametrize(
    "ask",
    [
        lambda p: p.autocovariance("x", "e"),
        lambda p: p.autocovariance("e", "x"),
        lambda p: p.cov("x[k]", "sum(x[t] for t in 3..7)"),
    ],
)
def test_no_two_cases_overlap(ask):
    *special, _ = ask(gs.arma(["a"], ["b", "c"])).args
    for (_, one), (_, other) in combinations(special, 2):
        assert not any(one.subs({"k": k}) & other.subs({"k": k}) for k in range(-9, 10))
    assert len(special) > 1


@pytest.mark.parametrize(
    ("ar", "ma"),
    [
        (yearly(3, 1), []),
        (yearly(4, 1), [0.5]),
        (yearly(4, -1), []),
        (yearly(4, 0.0625), [-2]),
        ([1, 0, 0, 1, -1], [0.5, 0, 0, -0.25, -0.125]),
    ],
)
def test_seasonal_covariances_from_the_start(ar, ma):
    process = gs.arma(ar, ma, variance=1)
    psi = arma_impulse_response(lag_polynomial(ar, {}), [1, *ma], 30)
    responses = toeplitz(psi, np.zeros(30))
    expected = responses @ responses.T
    general, next_step = process.cov("x[s]", "x[t]"), process.cov("x[t]", "x[t+1]")
    for s, t in (0, 0), (0, 4), (3, 7), (14, 14), (14, 17), (15, 26), (17, 29), (21, 22):
        assert at(general, s=s, t=t) == pytest.approx(expected[s, t])
        assert at(next_step, t=s) == pytest.approx(expected[s, s + 1])


@pytest.mark.parametrize("period", [4, 5])
def test_a_seasonal_walk_counts_its_cycles(period):
    walk, (s, t, h) = gs.arma(yearly(period, 1), variance=1), sympy.symbols("s t h")
    same_season = sympy.Eq(sympy.Mod(t - s, period), 0)
    expected = sympy.Piecewise((sympy.floor(s / period) + 1, same_season), (0, True))
    assert walk.cov("x[s]", "x[t]") == expected
    assert walk.cov("x[t]", "x[t+1]") == 0
    assert walk.forecast_variance("x").expand() == sympy.floor((h - 1) / period) + 1


def test_the_mean_of_a_difference():
    process = gs.Process.parse("x[0] = 0; x[t] = 2 + 3*t + a*x[t-1] + N(0, 1) for t in 1..n")
    formula = process.mean("x[t] - x[t-1] + 7")
    for a in 0, 1, -0.5:
        means = [0]
        for t in range(1, 6):
            means.append(2 + 3 * t + a * means[-1])
            assert at(formula, a=a, t=t) == pytest.approx(means[t] - means[t - 1] + 7)
