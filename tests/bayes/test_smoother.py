"""The Kalman smoother, exact and compiled, against the dense joint distribution and statsmodels."""

import json
import math
from random import Random

import numpy as np
import pytest
import sympy
from statsmodels.tsa.statespace.kalman_smoother import KalmanSmoother

import gaussym as gs
from limits import HUGE, close, limiting_density
from oracle import at, conditional

TREND = [[1, 1], [0, 1]]


def joint(f, h, q, r, c, d, mean, covariance, count):
    """The mean and covariance of (x₁, y₁, …, xₙ, yₙ), from their loadings on all the noise."""
    f, h, q, r, c, d, state, covariance = (
        np.array(x, object) for x in (f, h, q, r, c, d, mean, covariance)
    )
    parts = [covariance] + [q, r] * count
    sources = np.split(np.eye(sum(map(len, parts)), dtype=int), np.cumsum([len(x) for x in parts]))
    noise = sum(e.T @ part @ e for e, part in zip(sources, parts, strict=False))
    loadings, means, rows = sources[0], [], []
    for t in range(count):
        state, loadings = f @ state + c, f @ loadings + sources[2 * t + 1]
        means += [state, h @ state + d]
        rows += [loadings, h @ loadings + sources[2 * t + 2]]
    return np.vstack(means).tolist(), (np.vstack(rows) @ noise @ np.vstack(rows).T).tolist()


def check_random_model(seed, backend=None):
    """Singular noise, missing values, intercepts, and a start that is known or flat in part."""
    rng = Random(seed)
    size, series, count = rng.randint(1, 3), rng.randint(1, 2), rng.choice([1, 2, 3, 5])

    def matrix(height, width):
        return np.array(
            [[rng.choice((0, 0, 1, 1, -1, 2)) for _ in range(width)] for _ in range(height)]
        )

    f, h, g = matrix(size, size), matrix(series, size), matrix(size, rng.randint(1, size))
    q, r = g @ g.T, np.eye(series, dtype=int) * rng.randint(0, 2) + 1
    c, d, mean = matrix(size, 1), matrix(series, 1), matrix(size, 1)
    variances = [rng.choice((0, 2, math.inf, math.inf)) for _ in range(size)]
    data = [[rng.choice((None, -1, 2, 3)) for _ in range(series)] for _ in range(count)]
    kalman = gs.KalmanFilter(
        f, h, q, r, state_intercept=c, observation_intercept=d, backend=backend
    )
    arguments, compiled = (mean, np.diag(variances), data), kalman.compile()
    try:
        steps = kalman.run(*arguments)
    except gs.SingularMatrixError:
        for method in kalman.smooth, compiled.smooth, compiled.log_likelihood:
            with pytest.raises(gs.SingularMatrixError):
                method(*arguments)
        return
    vague = np.diag(np.array([min(x, HUGE) for x in variances], object))
    moments, width = joint(f, h, q, r, c, d, mean, vague, count), size + series
    seen = {t * width + size + j: y for t in range(count) for j, y in enumerate(data[t]) if y}
    found = compiled.smooth(*arguments)
    for t, step in enumerate(kalman.smooth(*arguments)):
        states = range(t * width, t * width + size)
        m, p = conditional(*moments, states, list(seen), list(seen.values()))
        proper = np.array(p, float).diagonal() < 1e20
        assert step.is_proper == proper.all()
        if step.is_proper:
            assert close(at(step.mean, {}), m)
            assert close(at(step.covariance, {}), p)
        expected = np.where(np.outer(proper, proper), np.array(p, float), np.nan)
        expected[~proper, ~proper] = np.inf
        np.testing.assert_allclose(found.covariance[t], expected, rtol=1e-7, atol=1e-9)
        centre = np.where(proper, np.array(m, float).ravel(), np.nan)
        np.testing.assert_allclose(found.mean[t], centre, rtol=1e-7, atol=1e-9)
    observed = conditional(*moments, list(seen), [], [])
    total = limiting_density(*observed, list(seen.values())) if seen else 0
    likelihoods = [float(step.log_likelihood) for step in steps]
    assert sum(likelihoods) == pytest.approx(total, abs=1e-9)
    assert compiled(*arguments).log_likelihood == pytest.approx(likelihoods, abs=1e-9)
    assert compiled.log_likelihood(*arguments) == pytest.approx(total, abs=1e-9)


@pytest.mark.parametrize("seed", range(30))
def test_random_models(seed):
    check_random_model(seed)


def test_each_backend(backend):
    check_random_model(100, backend)
    steps = gs.KalmanFilter("a", "b", "v2", "w2", backend=backend).smooth(
        0, "v2", ["y1", None, "y3"]
    )
    for t, step in enumerate(steps, start=1):
        state = gs.dlm(3, backend=backend).given(["y1", "y3"]).marginal(f"x{t}")
        assert (step.mean, step.covariance) == (state.mean(), state.covariance())


@pytest.mark.parametrize(
    ("seed", "count", "series"), [(0, 1, 1), (1, 2, 2), (2, 400, 1), (3, 90, 8)]
)
def test_against_statsmodels(seed, count, series):
    rng = np.random.default_rng(seed)
    f, h = rng.uniform(-0.5, 0.5, (3, 3)).round(2), rng.normal(size=(series, 3)).round(2)
    q, r, data = np.eye(3) + 0.5, np.eye(series) + 0.25, rng.normal(size=(count, series))
    data[1:][rng.random((count - 1, series)) < 0.2] = np.nan
    model = KalmanSmoother(
        series, 3, design=h, transition=f, selection=np.eye(3), state_cov=q, obs_cov=r
    )
    model.bind(data)
    model.initialize_known(f.sum(axis=1), f @ f.T + q)
    expected, compiled = model.smooth(), gs.KalmanFilter(f, h, q, r).compile()
    arguments = np.ones(3), np.eye(3), data
    mean, covariance = compiled.smooth(*arguments)
    np.testing.assert_allclose(mean, expected.smoothed_state.T, atol=1e-8)
    np.testing.assert_allclose(covariance, expected.smoothed_state_cov.T, atol=1e-8)
    np.testing.assert_allclose(compiled(*arguments).log_likelihood, expected.llf_obs, atol=1e-8)
    assert compiled.log_likelihood(*arguments) == pytest.approx(expected.llf_obs.sum(), rel=1e-10)


def test_a_step_back_in_matrix_symbols():
    F, P, Q, V = (sympy.MatrixSymbol(name, 2, 2) for name in "FPQV")
    m, s = (sympy.MatrixSymbol(name, 2, 1) for name in "ms")
    step = gs.KalmanFilter(F, [1, 0], Q, 1).smooth_step(m, P, s, V)
    assert "J = P Fᵀ P̂⁻¹" in step.text()
    assert r"J &= P F^{\top} \hat{P}^{-1}" in step.latex()
    values = {
        F: TREND,
        P: [[2, 1], [1, 3]],
        Q: [[1, 0], [0, 2]],
        m: [1, 2],
        s: [0, 5],
        V: [[1, 1], [1, 2]],
    }
    f, p, q, mean, ahead, spread = (np.array(x, float) for x in values.values())
    gain = p @ f.T @ np.linalg.inv(f @ p @ f.T + q)
    numbers = {symbol: sympy.ImmutableMatrix(x) for symbol, x in values.items()}
    explicit = gs.KalmanFilter(f, [1, 0], q, 1).smooth_step(mean, p, ahead, spread)
    for name, expected in [
        ("mean", (mean + gain @ (ahead - f @ mean))[:, None]),
        ("covariance", p + gain @ (spread - f @ p @ f.T - q) @ gain.T),
    ]:
        assert close(getattr(step, name).xreplace(numbers).doit().as_explicit().tolist(), expected)
        assert close(getattr(explicit, name).to_numpy(), expected)
    with pytest.raises(gs.ModelError, match=r"smooth needs matrices with entries.*smooth_step"):
        gs.KalmanFilter(F, [1, 0], Q, 1).smooth(m, P, 2)


def test_a_step_prints_and_typesets():
    step = gs.KalmanFilter(1, 1, 0, "r").smooth(0, math.inf, 2)[0]
    assert step.text().split()[0] == "mean:"
    assert "r/2" in step.text()
    assert r"\frac{r}{2}" in step.latex()
    assert list(json.loads(step.to_json())) == ["mean", "covariance"]


def test_a_state_that_stays_improper_says_so():
    trend = gs.KalmanFilter(TREND, [1, 0], gs.identity(2), 1)
    step = trend.smooth(0, math.inf, [1, None])[0]
    assert "state 2 infinite" in step.text()
    assert "state 2 infinite" in step.latex()
    with pytest.raises(gs.ImproperError, match=r"no mean: .* give the start a finite variance"):
        _ = step.mean
    assert trend.smooth(None, gs.identity(2), [1, None])[0].mean == ["3/4", "1/4"]


def test_no_observations():
    level = gs.KalmanFilter(1, 1, 1, 1)
    for start in 1, math.inf:
        assert level.smooth(0, start, []) == []
        assert level.compile().smooth(0, start, []).covariance.shape == (0, 1, 1)
        assert level.compile().log_likelihood(0, start, []) == 0
