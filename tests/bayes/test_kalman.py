"""The Kalman filter, against conditioning, the oracle, SciPy and statsmodels."""

from random import Random

import numpy as np
import pytest
from scipy.linalg import solve_discrete_are
from statsmodels.tsa.statespace.kalman_filter import KalmanFilter as Reference

import gaussym as gs
from oracle import at, conditional, plus, product, transpose

TREND, UNIT = [[1, 1], [0, 1]], [[1, 0], [0, 1]]


def agree(step, gaussian):
    return (step.mean, step.covariance) == (gaussian.mean(), gaussian.covariance())


def test_the_recursion_equals_given_on_the_unrolled_model(backend):
    steps = gs.KalmanFilter("a", "b", "v2", "w2", backend=backend).run(0, "v2", 5)
    model = gs.dlm(5, backend=backend)
    assert steps[-1].mean.backend.name == backend
    for t, step in enumerate(steps, start=1):
        assert agree(step, model.given([f"y{s + 1}" for s in range(t)]).marginal(f"x{t}"))


def test_twenty_steps():
    last = gs.KalmanFilter("a", "b", "v2", "w2").run(0, "v2", 20)[-1]
    assert agree(last, gs.dlm(20).given([f"y{t + 1}" for t in range(20)]).marginal("x20"))


def test_numbers_symbols_and_gaps_as_observations(backend):
    kalman = gs.KalmanFilter("a", "b", "v2", "w2", backend=backend)
    last = kalman.run(0, "v2", [0.5, None, "2*u", float("nan")])[-1]
    assert agree(last, gs.dlm(4).given({"y1": 0.5, "y3": "2*u"}).marginal("x4"))
    assert kalman.run(0, 1, 0) == kalman.run(0, 1, []) == []


def test_a_vector_state_with_intercepts_equals_given(backend):
    model = gs.Model.parse(
        """
        u[0] = N(m, p)
        v[0] = N(0, 1)
        u[t] = u[t-1] + v[t-1] + N(0, q) for t in 1..3
        v[t] = a*v[t-1] + N(c, 1) for t in 1..3
        y[t] = u[t] + N(0, r) for t in 1..3
        z[t] = u[t] - v[t] + 2 for t in 1..3
        """,
        backend=backend,
    )
    kalman = gs.KalmanFilter(
        [[1, 1], [0, "a"]], [[1, 0], [1, -1]], [["q", 0], [0, 1]], [["r", 0], [0, 0]],
        state_intercept=[0, "c"], observation_intercept=[0, 2], backend=backend,
    )  # fmt: skip
    last = kalman.run(["m", 0], [["p", 0], [0, 1]], [["y1", "z1"], [None, "z2"], ["y3", None]])[-1]
    assert agree(last, model.given(["y1", "z1", "z2", "y3"]).marginal(["u3", "v3"]))


@pytest.mark.parametrize(("d", "k"), [(1, 2), (2, 2), (3, 1)])
def test_a_generic_step_matches_the_oracle(backend, d, k):
    model = gs.general("f", d, d), gs.general("h", k, d), gs.symmetric("q", d), gs.symmetric("r", k)
    state = gs.vector("m", d), gs.symmetric("p", d), gs.vector("y", k)
    step, random = gs.KalmanFilter(*model, backend=backend).step(*state), Random(1)
    point = {name: random.randint(1, 99) for x in model + state for name in x.parameters}
    f, h, q, r, m, p, y = (at(x, point) for x in model + state)
    predicted = plus(product(f, p, transpose(f)), q)
    cross = product(h, predicted)
    spread = plus(product(cross, transpose(h)), r)
    joint = np.block(
        [[np.array(predicted), np.array(cross).T], [np.array(cross), np.array(spread)]]
    )
    means = product(f, m) + product(h, f, m)
    expected = conditional(means, joint.tolist(), range(d), range(d, d + k), transpose(y)[0])
    assert (at(step.mean, point), at(step.covariance, point)) == expected
    assert at(step.predicted_covariance, point) == predicted
    assert product(at(step.gain, point), spread) == transpose(cross)


def test_an_observation_never_merges_with_a_parameter():
    assert gs.KalmanFilter(1, 1, 1, "y1").run(0, 1, 1)[0].mean == ["2*y1_obs/(2 + y1)"]
    assert gs.KalmanFilter(1, [1, 1], 1, UNIT).run(0, 1, 1)[0].mean.parameters == ("y1_1", "y1_2")


@pytest.mark.parametrize(
    "point",
    [
        (0.9, 2, 1, 3), (1, 1, 2, 1), (-1.5, -0.5, 1, 2), (0, 1, 2, 3),
        (0.5, 1, 0, 2), (2, 3, 0, 2), (0.7, 3, 2, 0), (0.5, 0, 3, 1),
    ],
)  # fmt: skip
def test_the_steady_state_matches_scipy(backend, point):
    a, b, q, r = point
    variance = solve_discrete_are([[a]], [[b]], [[q]], [[r]]).item()
    gain = variance * b / (b * b * variance + r)
    values = dict(zip("abqr", point, strict=True))
    # Each degenerate case is derived both from numbers, and from symbols for what is not 0.
    for arguments in (point, [name if x else 0 for name, x in values.items()]):
        steady = gs.KalmanFilter(*arguments, backend=backend).steady_state()
        found = steady.predicted_covariance, steady.gain, steady.covariance
        expected = variance, gain, variance * (1 - gain * b)
        assert [x.to_numpy(values).item() for x in found] == pytest.approx(expected, abs=1e-9)


def test_the_steady_state_solves_the_riccati_equation_exactly(backend):
    kalman = gs.KalmanFilter("a", "b", "q", "r", backend=backend)
    assert kalman.riccati("P") == ["a^2*P*r/(b^2*P + r) + q - P"]
    assert kalman.riccati(kalman.steady_state().predicted_covariance) == [0]
    assert repr(kalman.steady_state().conditions) == "(b^2 ≠ 0,)"
    (condition,) = gs.KalmanFilter("a", 0, "q", "r").steady_state().conditions
    assert str(condition) == "a^2 < 1"
    assert [bool(condition.relation.subs("a", a)) for a in (0.5, -2)] == [True, False]
    assert gs.KalmanFilter(1, 1, 0, "r").steady_state().predicted_covariance == [0]


def test_the_steady_state_with_several_series_or_states():
    noise = np.array([[2, 1], [1, 3]])
    steady = gs.KalmanFilter(1.1, [1, -2], 2, noise).steady_state()
    expected = solve_discrete_are([[1.1]], [[1, -2]], [[2]], noise)
    assert steady.predicted_covariance.to_numpy() == pytest.approx(expected)
    solution = solve_discrete_are(transpose(TREND), [[1], [0]], UNIT, [[3]])
    residual = gs.KalmanFilter(TREND, [[1, 0]], UNIT, 3).riccati((solution + solution.T) / 2)
    assert residual.to_numpy() == pytest.approx(np.zeros((2, 2)), abs=1e-9)


def statsmodels_filter(f, q, h, r, observations):
    """The filtered moments from x₀ ~ N(0, I). statsmodels starts from the prediction of x₁."""
    f, size = np.array(f, float), len(f)
    reference = Reference(
        len(h),
        size,
        design=h,
        obs_cov=r,
        transition=f,
        selection=np.eye(size),
        state_cov=q,
        tolerance=0,
    )
    reference.bind(observations.reshape(len(observations), -1).copy())
    reference.initialize_known(np.zeros(size), f @ f.T + q)
    result = reference.filter()
    return result.filtered_state.T, result.filtered_state_cov.transpose(2, 0, 1)


def test_a_compiled_step_filters_ten_thousand_observations_like_statsmodels():
    observations = np.random.default_rng(0).normal(size=10_000).cumsum()
    step = gs.KalmanFilter(0.9, 1.5, 2, 3).step("m", "p", "y")
    mean, variance = step.mean.compile(), step.covariance.compile()
    m, p, found = 0, 1, []
    for y in observations:
        m, p = mean(m=m, p=p, y=y).item(), variance(p=p).item()
        found.append(m)
    expected, _ = statsmodels_filter([[0.9]], [[2]], [[1.5]], [[3]], observations)
    np.testing.assert_allclose(found, expected.ravel(), atol=1e-9)


@pytest.mark.parametrize(("correlation", "n"), [(0, 300), (0.5, 10_000)])
def test_a_compiled_filter_matches_statsmodels(correlation, n):
    random = np.random.default_rng(1)
    observations = random.normal(size=(n, 2)).cumsum(axis=0)
    observations[random.random(observations.shape) < 0.1] = np.nan
    design, noise = [[1, 0], [1, 2]], [[1, correlation], [correlation, 2]]
    compiled = gs.KalmanFilter(TREND, design, [["mean", 0], [0, "v"]], noise).compile()
    found = compiled(None, UNIT, observations, {"v": 0.1}, mean=2)
    expected = statsmodels_filter(TREND, np.diag([2, 0.1]), design, noise, observations)
    np.testing.assert_allclose(found.mean, expected[0], atol=1e-8)
    np.testing.assert_allclose(found.covariance, expected[1], atol=1e-8)


def test_a_compiled_filter_with_intercepts_and_an_exact_series_equals_run():
    noise = [[2, 0, 1], [0, 0, 0], [1, 0, "r"]]
    intercepts = {"state_intercept": [1, "c"], "observation_intercept": [2, 3, -1]}
    kalman = gs.KalmanFilter(TREND, [[1, 0], [1, 1], [2, -1]], UNIT, noise, **intercepts)
    arguments, values = ([1, 2], UNIT, [[1, 2, 3], None, [4, None, 0]]), {"c": 2, "r": 5}
    found, expected = kalman.compile()(*arguments, values), kalman.run(*arguments)[-1]
    assert found.mean[-1] == pytest.approx(expected.mean.to_numpy(values).ravel())
    assert found.covariance[-1] == pytest.approx(expected.covariance.to_numpy(values))


LEVEL = gs.KalmanFilter(1, 1, "q", 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gs.KalmanFilter([[1, 1]], 1, 1, 1), "transition has shape 1×2"),
        (lambda: gs.KalmanFilter(TREND, [[1, 0]], 1, 1), "state_covariance has shape 1×1"),
        (lambda: gs.KalmanFilter(TREND, [[1, 0]], TREND, 1), "state_covariance is not symmetric"),
        (lambda: gs.KalmanFilter(TREND, [1, 0, 0], UNIT, 1), "design has shape 3×1"),
        (lambda: gs.KalmanFilter(TREND, [[1, 0]], UNIT, UNIT), "observation_covariance has shape"),
        (lambda: gs.KalmanFilter(1, 1, 1, -1), "in observation_covariance, .* negative"),
        (lambda: gs.KalmanFilter(1, 1, 1, 1, state_intercept=[1, 2]), "state_intercept has shape"),
        (lambda: LEVEL.step([0, 0], 1, 0), "mean has shape 2×1"),
        (lambda: LEVEL.step(0, -1, 0), "in covariance, .* negative"),
        (lambda: LEVEL.step(0, 1, [1, 2]), "observation has shape 2×1"),
        (lambda: LEVEL.run(0, 1, [1, [1, 2]]), "observation 2 has length 2"),
        (lambda: LEVEL.run(0, 1, [float("inf")]), "in observations"),
        (lambda: LEVEL.run(0, 1, "y"), "an entry for each step"),
        (lambda: LEVEL.run(0, 1, -1), "negative"),
        (lambda: LEVEL.run(0, 1, 5_000), "limit of 1,000"),
        (lambda: gs.KalmanFilter(1, 1, 0, 0).run(0, 1, 2), "innovation covariance .* is singular"),
        (lambda: gs.KalmanFilter(1, 0, 1, 1).steady_state(), "no steady state"),
        (lambda: gs.KalmanFilter(TREND, [[1, 0]], UNIT, 1).steady_state(), "scalar state"),
        (lambda: LEVEL.compile()(0, 1, [1]), "no number is given for 'q'"),
        (lambda: LEVEL.compile()(0, 1, [1], q=[1, [2]]), "a full array of numbers"),
        (lambda: LEVEL.compile()(0, 1, [1], q=-5), "state_covariance, .* negative"),
        (lambda: LEVEL.compile()(0, "p", [1], q=1, p=-1), "in covariance, .* negative"),
        (lambda: LEVEL.compile()(0, 1, [1, "y"], q=1), "at observation 2"),
        (lambda: LEVEL.compile()(0, 1, [[[1, 2]]], q=1), "observation 1"),
        (lambda: LEVEL.compile()(0, 1, 10, q=1), "an entry for each step"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(gs.GaussymError, match=message):
        call()


def test_a_filter_takes_the_arguments_of_state_space(backend):
    matrices = TREND, [1, 0], "q", "r"
    named = {"selection": [1, 2], "state_intercept": [0, "c"], "observation_intercept": 3}
    last = gs.KalmanFilter(*matrices, **named, backend=backend).run([1, 0], UNIT, 2)[-1]
    process = gs.state_space(*matrices, **named, initial_mean=[1, 0], initial_covariance=UNIT)
    assert agree(last, process.unroll(2).given(["y1", "y2"]).marginal(["x1_2", "x2_2"]))
