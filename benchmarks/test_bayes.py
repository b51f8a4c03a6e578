"""The Kalman filter and conjugate updates on each backend, with exactly equal results."""

import numpy as np
import pytest
from sympy import MatrixSymbol, Symbol

import gaussym as gs
from benchmarks.workloads import dlm, numbered


def generic_step(d, backend):
    """d states and one series, with a parameter in every cell."""
    F, H = gs.general("f", d, d, backend), gs.general("h", 1, d, backend)
    kalman = gs.KalmanFilter(F, H, gs.symmetric("q", d, backend), "r", backend=backend)
    return kalman, gs.vector("m", d, backend), gs.symmetric("p", d, backend)


def one_step(arguments):
    kalman, mean, covariance = arguments
    step = kalman.step(mean, covariance, "y")
    return step.gain, step.mean, step.covariance


@pytest.mark.cases("d", [1, 2, 3], [1, 2])
def test_kalman_step(measure, d, backend, other):
    labels = {"table": "formulas", "case": "Kalman step, n states", "n": d, "who": backend}
    result = measure(one_step, lambda: generic_step(d, backend), **labels)
    assert result == one_step(generic_step(d, other))


@pytest.mark.cases("n", [3, 6, 12], [3])
def test_kalman_recursion(measure, n, backend, other):
    last = measure(
        lambda kalman: kalman.run(0, "v2", n)[-1],
        lambda: gs.KalmanFilter("a", "b", "v2", "w2", backend=backend),
        table="formulas",
        case="Kalman filter of dlm",
        n=n,
        who=backend,
    )
    state = dlm(n, other).given(numbered("y", range(1, n + 1))).marginal(f"x{n}")
    assert (last.mean, last.covariance) == (state.mean(), state.covariance())


def generic_forms(d, backend):
    return [
        gs.QuadraticForm(gs.vector(centre, d, backend), gs.symmetric(precision, d, backend))
        for centre, precision in ("ap", "bq")
    ]


def completed_square(forms):
    total = forms[0] + forms[1] * "n"
    return total.centre, total.precision, total.constant


@pytest.mark.cases("d", [1, 2, 3], [1, 2])
def test_quadratic_forms(measure, d, backend, other):
    labels = {"table": "formulas", "case": "sum of quadratic forms", "n": d, "who": backend}
    result = measure(completed_square, lambda: generic_forms(d, backend), **labels)
    assert result == completed_square(generic_forms(d, other))


def steady_state(backend):
    return gs.KalmanFilter("a", "b", "q", "r", backend=backend).steady_state()


def long_series(backend):
    observations = np.random.default_rng(0).normal(size=10_000).cumsum()
    filtered = gs.KalmanFilter(1, 1, "q", "r", backend=backend).compile()
    return filtered(0, 1, observations, q=1, r=2).mean.tolist()


def one_at_a_time(backend):
    belief = gs.NormalMean(None, gs.symmetric("p", 2, backend), gs.symmetric("s", 2, backend))
    for name in "xyz":
        belief = belief.observe(gs.vector(name, 2, backend))
    return belief.posterior().mean(), belief.predictive().covariance()


def marginal_likelihood(backend):
    belief = gs.NormalMean("m", "t2", "s2", backend)
    return belief.observe_mean("ybar", "n", "scatter").log_marginal_likelihood()


def regression(backend, prior="t2"):
    design, response = [[1, x] for x in numbered("x", range(4))], gs.vector("y", 4, backend)
    fit = gs.BayesianRegression(design, response, "s2", None, prior, backend)
    return fit.posterior().mean(), fit.predictive([1, "z"]).covariance()


def any_dimension(backend):
    m, y = (MatrixSymbol(name, Symbol("d"), 1) for name in "my")
    F, H, P, Q, R = (MatrixSymbol(name, Symbol("d"), Symbol("d")) for name in "FHPQR")
    return (
        gs.normal_posterior(m, P, R, y, backend=backend).mean(),
        gs.BayesianRegression(H, y, R, m, P, backend).posterior().mean(),
        gs.KalmanFilter(F, H, Q, R, backend=backend).step(m, P, y).mean,
    )


CASES = {
    "Kalman steady state": steady_state,
    "compiled filter, 10,000 observations": long_series,
    "three draws one at a time, d = 2": one_at_a_time,
    "marginal likelihood of n draws": marginal_likelihood,
    "regression on 4 points": regression,
    "regression on 4 points, flat prior": lambda backend: regression(backend, None),
    "any dimension": any_dimension,
}


@pytest.mark.parametrize("case", CASES)
def test_update(measure, case, backend, other):
    result = measure(CASES[case], lambda: backend, table="formulas", case=case, who=backend)
    assert result == CASES[case](other)
