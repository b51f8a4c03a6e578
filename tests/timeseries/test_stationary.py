"""Stationary moments and the builders, against statsmodels, SciPy and NumPy."""

from pathlib import Path
from random import Random

import numpy as np
import pytest
import sympy
from scipy.linalg import solve_discrete_lyapunov
from scipy.stats import multivariate_normal
from statsmodels.tsa.arima.model import ARIMA
from statsmodels.tsa.arima_process import arma_acovf
from statsmodels.tsa.statespace.mlemodel import MLEModel
from statsmodels.tsa.statespace.sarimax import SARIMAX

import gaussym as gs

k, a, v = sympy.symbols("k a v")
VAR = (Path(__file__).parents[2] / "examples" / "cross_lagged_process.eq").read_text()


def at(expression, values):
    return complex(expression.xreplace({sympy.Symbol(p): sympy.S(x) for p, x in values.items()}))


def reference(ar, ma, lags):
    return arma_acovf(np.r_[1, -np.array(ar)], np.r_[1, ma], lags, sigma2=1.5)


def test_arma_3_2_in_symbols(backend):
    process = gs.arma(3, 2, backend=backend)
    values = {"phi1": 0.5, "phi2": -0.3, "phi3": 0.2, "theta1": 0.4, "theta2": -0.7, "v2": 1.5}
    expected = reference([0.5, -0.3, 0.2], [0.4, -0.7], 5)
    for lag in 0, -1, 4:
        assert at(process.autocovariance("x", lag=lag), values) == pytest.approx(expected[abs(lag)])
    assert at(process.autocorrelation("x", lag=2), values) == pytest.approx(
        expected[2] / expected[0]
    )


@pytest.mark.parametrize(("ar", "ma"), [([0.5], [0.4]), ([0.5, -0.6], [0.3, 0.2, 1]), ([], [1, 2])])
def test_a_symbolic_lag_of_either_sign(ar, ma):
    values = {f"phi{i + 1}": x for i, x in enumerate(ar)} | {"v2": 1.5}
    values |= {f"theta{i + 1}": x for i, x in enumerate(ma)}
    for process in gs.arma(len(ar), len(ma)), gs.arma(ar, ma):
        formula = process.autocovariance("x", "x", lag=k)
        own = [at(formula.subs(k, lag), values) for lag in range(-5, 6)]
        assert own == pytest.approx(reference(ar, ma, 6)[abs(np.arange(-5, 6))])


def test_a_seasonal_model():
    ar, ma = ["a", *[0] * 10, "b", "-a*b"], [*[0] * 11, "c"]
    expected = reference([0.5, *[0] * 10, 0.6, -0.3], [*[0] * 11, 0.4], 15)
    formula = gs.arma(ar, ma, 1.5).autocovariance("x", lag=14)
    assert at(formula, {"a": 0.5, "b": 0.6, "c": 0.4}) == pytest.approx(expected[14])


def test_a_vector_autoregression_in_symbols(backend):
    process = gs.Process.parse(VAR, backend=backend)
    values = {"a": 0.5, "b": -0.4, "c": 0.3, "d": 0.2, "u": 2.0, "v": 1.0, "w": 0.5}
    transition = np.array([[0.5, -0.4], [0.3, 0.2]])
    variance = solve_discrete_lyapunov(transition, np.array([[2, 0.5], [0.5, 1]]))
    general, scale = process.autocovariance("x", "y"), np.sqrt(variance[0, 0] * variance[1, 1])
    for lag in -2, 0, 1:
        ahead = np.linalg.matrix_power(transition, abs(lag)) @ variance
        expected = ahead[1, 0] if lag > 0 else ahead[0, 1]
        assert at(process.autocovariance("x", "y", lag), values) == pytest.approx(expected)
        assert at(general.subs(k, lag), values) == pytest.approx(expected)
    assert at(process.autocorrelation("x", "y", 1), values) == pytest.approx(expected / scale)


def test_the_autoregression(backend):
    process = gs.arma(["a"], variance="v", intercept="c", backend=backend)
    lag = sympy.Symbol("k", nonnegative=True)
    assert process.autocovariance("x", lag=lag) == v * a**lag / (1 - a**2)
    assert process.autocorrelation("x") == a ** abs(k)
    assert process.mean("x") == process.stationary_mean("x") == sympy.Symbol("c") / (1 - a)
    assert "stationarity" in str(process.conditions)
    model = gs.ar1_process(backend=backend).unroll(3, stationary=True)
    assert model.covariance() == gs.ar1(3, stationary=True).covariance()


@pytest.mark.parametrize(
    "text",
    [
        "e[t] = N(1, 2) for t in 0..n; x[t] = N(0, 1) for t in 0..1\n"
        "x[t] = 3 + x[t-1]/2 - x[t-2]/3 + e[t] + 2*e[t-2] for t in 2..n",
        "u = N(1, 2); x[0] = N(0, 1); x[t] = u + x[t-1]/2 + y[t]/3 + N(0, 1) for t in 1..n\n"
        "y[t] = x[t]/4 + N(1, 3) for t in 1..n; cov(x[t], y[t-1]) = 1/2 for t in 3..n",
    ],
)
def test_the_stationary_start_is_the_limit(text):
    process = gs.Process.parse(text)
    model, long = process.unroll(3, stationary=True), process.unroll(83)
    later = long.marginal([x if x == "u" else f"{x[0]}{int(x[1:]) + 80}" for x in model.variables])
    assert model.covariance().to_numpy() == pytest.approx(later.covariance().to_numpy())
    assert model.mean().to_numpy() == pytest.approx(later.mean().to_numpy())
    assert process.autocovariance("x").subs(k, 2).simplify() == model.cov("x1", "x3")
    assert process.stationary_mean("x") == model.mean()["x3"]


@pytest.mark.parametrize(
    "ar",
    [
        [1],
        [-1],
        [0.5, 0.5],
        [0, 0, 0, 1.01],
        ["1 + a^2"],
        ["a + 1/a"],
        ["a^2 + a + 2"],
        ["sqrt(2)"],
        ["1 + v2"],
        ["a", -1],
        ["a", "b", 1],
        ["1 + a", "-a"],
        ["a + 1/a", -1],
        ["2*a + 2", "-a*(a + 2)"],
        ["a", "b", "1 - a - b + c^2"],
        ["2*cos(w)", "-cos(w)^2 - sin(w)^2"],
    ],
)
def test_a_root_on_or_outside_the_circle_is_refused(ar):
    process = gs.arma(ar)
    for ask in process.autocovariance, process.stationary_mean, lambda _: process.unroll(2, True):
        with pytest.raises(gs.NotStationaryError, match="unit circle"):
            ask("x")


def test_numbers_are_decided_as_numpy_decides():
    draw, verdicts = Random(1), set()
    for _ in range(40):
        ar = [draw.randrange(-700, 700) / 997 for _ in range(draw.randint(2, 6))]
        ar = [round(x, 3) for x in ar]
        verdicts.add(stable := max(abs(np.roots(np.r_[1, -np.array(ar)]))) < 1)
        if stable:
            assert gs.arma(ar).moments.stationarity == ()
        else:
            with pytest.raises(gs.NotStationaryError):
                gs.arma(ar).stationary_mean("x")
    assert verdicts == {True, False}


def test_the_conditions_are_the_stationary_region():
    conditions, draw = gs.arma(3).moments.stationarity, Random(2)
    for _ in range(30):
        ar = [draw.uniform(-1, 1) for _ in range(3)]
        values = dict(zip(sympy.symbols("phi1:4"), ar, strict=True))
        stable = max(abs(np.roots(np.r_[1, -np.array(ar)]))) < 1
        assert all(c.relation.subs(values) for c in conditions) == stable


@pytest.mark.filterwarnings("ignore:Passing several requirements as one string:DeprecationWarning")
def test_the_parameters_are_those_that_statsmodels_fits():
    data, names = np.array([0.3, -1.0, 2.0, 0.5, 1.5]), [f"x{t}" for t in range(5)]
    seen = gs.arma([0.5, -0.2], [0.4], 1.5, 0.7).unroll(4, stationary=True).marginal(names)
    own = multivariate_normal(seen.mean().to_numpy()[:, 0], seen.covariance().to_numpy())
    for peer, level in (SARIMAX, 0.7), (ARIMA, 0.7 / (1 - 0.5 + 0.2)):
        theirs = peer(data, order=(2, 0, 1), trend="c").loglike([level, 0.5, -0.2, 0.4, 1.5])
        assert own.logpdf(data) == pytest.approx(theirs)


# statsmodels causes this warning in recent versions of NumPy.
@pytest.mark.filterwarnings("ignore:Passing several requirements as one string:DeprecationWarning")
def test_a_state_space_model_has_statsmodels_likelihood():
    transition, design = np.array([[0.5, 1], [-0.25, 0]]), np.array([[1, 2], [0, 1.0]])
    selection, noise, start = np.array([[1], [0.5]]), np.array([[2, 0.5], [0.5, 1]]), np.eye(2)
    process = gs.state_space(
        transition,
        design,
        3,
        noise,
        selection=selection,
        state_intercept=[1, 0],
        observation_intercept=[0, 2],
        initial_mean=[1, -1],
        initial_covariance=start,
    )
    data = np.random.default_rng(0).normal(size=(4, 2))
    peer = MLEModel(np.vstack([[np.nan] * 2, data]), k_states=2, k_posdef=1)
    peer["transition"], peer["design"], peer["selection"] = transition, design, selection
    peer["state_cov"], peer["obs_cov"] = [[3]], noise
    peer["state_intercept"], peer["obs_intercept"] = [1, 0], [0, 2]
    peer.initialize_known(np.array([1.0, -1]), start)
    seen = process.unroll(4).marginal([f"y{i}_{t}" for t in range(1, 5) for i in (1, 2)])
    gap, covariance = data.ravel() - seen.mean().to_numpy()[:, 0], seen.covariance().to_numpy()
    own = np.linalg.slogdet(2 * np.pi * covariance)[1] + gap @ np.linalg.solve(covariance, gap)
    assert -own / 2 == pytest.approx(peer.ssm.loglike())


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: gs.state_space([[1, 2]], 1, 1, 1), "transition has shape 1×2"),
        (lambda: gs.state_space(np.eye(2), [[1, 2, 3]], np.eye(2), 1), "design has shape 1×3"),
        (lambda: gs.state_space(np.eye(2), [1, 0], 1, 1), "state_covariance has shape 1×1"),
        (lambda: gs.state_space(1, 1, 1, np.eye(2)), "observation_covariance has shape 2×2"),
        (lambda: gs.state_space(1, 1, 1, 1, selection=[1, 2]), "selection has shape 2×1"),
        (lambda: gs.state_space(1, 1, 1, 1, initial_mean=[1, 2]), "initial_mean has shape 2×1"),
        (lambda: gs.state_space(1, 1, -1, 1), "state_covariance.*negative"),
        (lambda: gs.state_space([[1], [1, 2]], 1, 1, 1), "in transition.*ragged"),
        (lambda: gs.arma(0.5), r"list of coefficients, such as \[0.5\]"),
        (lambda: gs.arma(1, -1), "negative"),
        (lambda: gs.dlm_process(b=["b1", "b2"]), "same b at every step"),
    ],
)
def test_errors_name_the_matrix(build, message):
    with pytest.raises(gs.ModelError, match=message):
        build()


def test_a_damped_cycle_has_the_variance_of_an_autoregression():
    """A rotation keeps lengths, so the angle drops out."""
    cycle = gs.Process.parse("""c[0] = N(0, 1); d[0] = N(0, 1)
        c[t] = a*cos(w)*c[t-1] + a*sin(w)*d[t-1] + N(0, v) for t in 1..n
        d[t] = a*cos(w)*d[t-1] - a*sin(w)*c[t-1] + N(0, v) for t in 1..n""")
    variance, covariance = cycle.var("c"), cycle.autocovariance("c")
    assert str(variance) == "v/(1 - a**2)"
    values = {"a": 0.5, "w": 1, "v": 1, "k": 2}
    assert covariance.subs(values) == pytest.approx(0.5**2 * np.cos(2) / 0.75)
    for damping in 1, 2:
        assert variance.subs(values | {"a": damping}) is sympy.nan
        assert covariance.subs(values | {"a": damping}) is sympy.nan
