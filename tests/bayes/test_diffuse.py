"""Infinite variances as a Kalman start, and in the conjugate updates."""

import math
from random import Random

import numpy as np
import pytest
import sympy
from statsmodels.tsa.statespace.initialization import Initialization
from statsmodels.tsa.statespace.kalman_filter import KalmanFilter

import gaussym as gs
from limits import HUGE, close, limiting_density
from oracle import at, conditional, plus, product, transpose

TREND = [[1, 1], [0, 1]]


def test_a_local_level(backend):
    first, second = gs.KalmanFilter(1, 1, "q", "r", backend=backend).run(0, math.inf, 2)
    assert (first.mean, first.covariance, first.gain) == (["y1"], ["r"], [1])
    assert second.covariance == ["r*(q + r)/(q + 2*r)"]
    assert first.log_likelihood == 0
    with pytest.raises(gs.ImproperError, match="no predicted_covariance"):
        _ = first.predicted_covariance


def test_a_step_that_is_still_improper_says_so():
    trend = gs.KalmanFilter(TREND, [1, 0], gs.identity(2), 1)
    first, gap, last = trend.run(0, math.inf, [1, None, 5])
    for step, words in (first, "state 2 is"), (gap, "states 1 and 2 is"):
        assert words in step.text()
        assert words in step.latex()
        with pytest.raises(gs.ImproperError, match=f"no mean: the variance of {words} still"):
            _ = step.mean
    assert last.mean == [5, 2]
    assert not trend.step(0, math.inf, 1).is_proper


def test_against_the_exact_diffuse_filter_of_statsmodels():
    """A trend and an AR(1). The trend's transition has determinant 1, so x₁ is as flat as x₀."""
    transition, design = np.array([[1, 1, 0], [0, 1, 0], [0, 0, 0.5]]), np.array([[1.0, 0, 1]])
    noise, data = np.diag([2, 0.5, 3]), [1.0, math.nan, 4, 3, 8, 7]
    reference = KalmanFilter(
        1,
        3,
        design=design,
        transition=transition,
        selection=np.eye(3),
        state_cov=noise,
        obs_cov=[[1.5]],
    )
    reference.bind(np.array(data))
    start = Initialization(3)
    start.set((0, 2), "diffuse")
    start.set(2, "stationary")
    reference.initialize(start)
    expected = reference.filter()
    kalman, spread = gs.KalmanFilter(transition, design, noise, 1.5), np.diag([np.inf, np.inf, 4])
    steps, compiled = kalman.run(None, spread, data), kalman.compile()(None, spread, data)
    assert [step.is_proper for step in steps] == [False, False, True, True, True, True]
    for t in range(2, len(data)):
        for mean in steps[t].mean.to_numpy().ravel(), compiled.mean[t]:
            assert mean == pytest.approx(expected.filtered_state[:, t], abs=1e-9)
        for covariance in steps[t].covariance.to_numpy(), compiled.covariance[t]:
            assert covariance == pytest.approx(expected.filtered_state_cov[:, :, t], abs=1e-9)
    total = float(sum(step.log_likelihood for step in steps))
    assert total == pytest.approx(expected.llf_obs.sum() + math.log(2 * math.pi))


@pytest.mark.parametrize("seed", range(25))
def test_any_filter_is_the_limit_of_a_vague_start(seed):
    rng = Random(seed)
    size, series = rng.randint(1, 3), rng.randint(1, 3)

    def matrix(height, width):
        return [[rng.choice((0, 0, 1, 1, -1, 2)) for _ in range(width)] for _ in range(height)]

    f, h, g = matrix(size, size), matrix(series, size), matrix(size, size)
    q, r = product(g, transpose(g)), (np.eye(series, dtype=int) + 1).tolist()
    flat = rng.sample(range(size), rng.randint(1, size))
    data = [[rng.choice((None, -1, 2, 3)) for _ in range(series)] for _ in range(4)]

    def start(value):
        return [
            [(value if i in flat else 2) if i == j else 0 for j in range(size)] for i in range(size)
        ]

    kalman, mean, covariance = gs.KalmanFilter(f, h, q, r), matrix(size, 1), start(HUGE)
    steps = kalman.run(mean, start(math.inf), data)
    compiled = kalman.compile()(mean, start(math.inf), data)
    lift = np.vstack([np.eye(size, dtype=int), h]).tolist()
    errors = np.pad(r, (size, 0)).tolist()
    for t, (step, y) in enumerate(zip(steps, data, strict=True)):
        ahead = plus(product(f, covariance, transpose(f)), q)
        joint = product(lift, f, mean), plus(product(lift, ahead, transpose(lift)), errors)
        seen, values = [size + j for j, x in enumerate(y) if x], [x for x in y if x]
        density = limiting_density(*conditional(*joint, seen, [], []), values) if seen else 0
        assert float(step.log_likelihood) == pytest.approx(density, abs=1e-12)
        mean, covariance = conditional(*joint, range(size), seen, values)
        proper = np.array(covariance, float).diagonal() < 1e20
        assert step.is_proper == proper.all()
        if step.is_proper:
            assert close(at(step.mean, {}), mean)
            assert close(at(step.covariance, {}), covariance)
        expected = np.where(np.outer(proper, proper), np.array(covariance, float), np.nan)
        expected[~proper, ~proper] = np.inf
        np.testing.assert_allclose(compiled.covariance[t], expected, rtol=1e-7, atol=1e-9)
        centre = np.where(proper, np.array(mean, float).ravel(), np.nan)
        np.testing.assert_allclose(compiled.mean[t], centre, rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize("scale", [1e-25, 1e25])
def test_the_compiled_limit_does_not_depend_on_units(scale):
    filtered = gs.KalmanFilter(1, scale, 0, 1).compile()(5, math.inf, [1, 3])
    assert filtered.mean.ravel() * scale == pytest.approx([1, 2])
    assert filtered.covariance.ravel() * scale**2 == pytest.approx([1, 0.5])


def test_only_a_start_can_be_flat():
    for value in math.inf, "inf":
        with pytest.raises(gs.ModelError, match="only a prior or a start can be flat"):
            gs.KalmanFilter(1, 1, 1, value)


def test_a_normal_mean(backend):
    posterior = gs.normal_posterior("m", math.inf, "s", "ybar", backend=backend)
    assert (posterior.mean(), posterior.covariance()) == (["ybar"], ["s/n"])


@pytest.mark.parametrize("variances", [(math.inf, 3), (math.inf, math.inf)])
def test_updates_with_flat_parts(variances, backend):
    prior, centre = np.diag(variances), [[1], [2]]
    vague = [[min(x, HUGE) if i == j else 0 for j in range(2)] for i, x in enumerate(variances)]
    noise, y = [[2, 1], [1, 2]], [1, 4, 2, 0]
    errors = np.kron(np.eye(2, dtype=int), noise).tolist()
    line, units = [[1, 0], [1, 1], [1, 2], [1, 4]], [[1, 0], [0, 1]] * 2
    updates = [
        (gs.NormalMean(centre, prior, noise, backend).observe(y[:2], y[2:]), units),
        (gs.BayesianRegression(line, y, errors, centre, prior, backend), line),
    ]
    if variances[1] == math.inf:
        updates.append((gs.NormalMean(0, math.inf, noise, backend).observe(y[:2], y[2:]), units))
        updates.append((gs.BayesianRegression(line, y, errors, 0, math.inf, backend), line))
    for update, design in updates:
        lift = [[1, 0], [0, 1], *design]
        spread = plus(product(lift, vague, transpose(lift)), np.pad(errors, (2, 0)).tolist())
        joint = product(lift, centre), spread
        mean, covariance = conditional(*joint, [0, 1], [2, 3, 4, 5], y)
        assert close(at(update.posterior().mean(), {}), mean)
        assert close(at(update.posterior().covariance(), {}), covariance)
        expected = limiting_density(*conditional(*joint, [2, 3, 4, 5], [], []), y)
        assert float(update.log_marginal_likelihood()) == pytest.approx(expected)


def test_a_coefficient_that_the_data_do_not_reach_is_improper():
    fit = gs.BayesianRegression([[0, 1], [0, 1]], [1, 3], "s", None, [["inf", 0], [0, "t"]])
    assert fit.posterior().marginal("beta2").covariance() == ["s*t/(s + 2*t)"]
    with pytest.raises(gs.ImproperError, match="beta1"):
        fit.posterior().mean()


def test_the_likelihood_of_a_step_in_matrix_symbols():
    p, m = sympy.MatrixSymbol("P", 1, 1), sympy.MatrixSymbol("m", 1, 1)
    formula = gs.KalmanFilter(1, 1, 1, 2).step(m, p, 3).log_likelihood
    value = formula.subs({p: sympy.Matrix([[1]]), m: sympy.Matrix([[1]])}).doit()
    assert float(value) == pytest.approx(-(math.log(8 * math.pi) + 1) / 2)
