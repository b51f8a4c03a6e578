"""The compiled filter's shortcuts for long series and many points, against mpmath."""

import math
import tracemalloc

import mpmath
import numpy as np
import pytest
from statsmodels.tsa.statespace.kalman_smoother import KalmanSmoother

import gaussym as gs
from gaussym.bayes.kalman import compiled as module
from state_spaces import assert_six_digits, long_floats, textbook

TREND, UNIT = [[1, 1], [0, 1]], np.eye(2)
LEVEL = gs.KalmanFilter(1, 1, "q", "r").compile()

# F, H, Q, R, the variance of the start, and an offset of the data.
HARD = {
    "local level": ([[1]], [[1]], [[0.5]], [[2]], 10, 0),
    "a large offset": ([[1]], [[1]], [[0.02]], [[1]], 1e20, 1e9),
    "an offset beyond floats": ([[1]], [[1]], [[1]], [[1]], 1e30, 1e13),
    "slow convergence": ([[1]], [[1]], [[1e-10]], [[1]], 1e6, 1e3),
    "a start near a slow limit": ([[1]], [[1]], [[1e-14]], [[1]], 1.1e-7, 0),
    "a trend": (TREND, [[1, 0]], np.diag([1, 0.1]), [[1]], 1e8, 1e6),
    "a trend without noise": (TREND, [[1, 0]], 0 * UNIT, [[1]], 1e8, 0),
    "a smooth trend, seen exactly": (TREND, [[1, 0]], np.diag([0, 1]), [[0]], 1, 0),
    "ARMA": ([[0.5, 1], [0.3, 0]], [[1, 0]], [[1, 0.4], [0.4, 0.16]], [[0]], 1, 0),
    "MA with a unit root": ([[0, 1], [0, 0]], [[1, 0]], [[1, -1], [-1, 1]], [[0]], 1, 0),
    "MA that has no inverse": ([[0, 1], [0, 0]], [[1, 0]], [[1, 2], [2, 4]], [[0]], 1, 0),
    "a tiny variance that explodes": ([[1.2]], [[1]], [[0]], [[1]], 1e-40, 0),
    "tiny variances": ([[0.9]], [[1e100]], [[1e-200]], [[1]], 1e-200, 0),
    "two series": ([[0.5, 0.3], [0, 1]], [[1, 0], [1, 1]], UNIT + 0.5, UNIT - 0.25, 1, 0),
}


def check(f, h, q, r, variance, offset, count=420, gaps=(3, -20)):
    data = offset + np.random.default_rng(1).normal(size=(count, len(h))).cumsum(axis=0).round(2)
    data[gaps, 0] = np.nan
    rows = [[None if math.isnan(y) else y for y in row] for row in data.tolist()]
    start = [0] * len(f), variance * np.eye(len(f))
    with mpmath.workdps(120):
        filtered, smoothed, likelihoods = textbook(f, h, q, r, *start, rows, long_floats)
    compiled, zero = gs.KalmanFilter(f, h, q, r).compile(), 0 if np.any(r) else 1e-12
    found = compiled(*start, data)
    assert_six_digits(found, filtered, zero)
    assert_six_digits(compiled.smooth(*start, data), smoothed, zero)
    assert found.log_likelihood == pytest.approx(likelihoods, rel=1e-5, abs=1e-5)
    total = compiled.log_likelihood(*start, data)
    assert total == pytest.approx(likelihoods.sum(), rel=1e-7 if offset else 1e-11)


@pytest.mark.parametrize("case", HARD)
def test_hard_cases(case):
    check(*HARD[case])


@pytest.mark.parametrize("start", [np.eye(2), math.inf, np.diag([math.inf, 0])])
@pytest.mark.parametrize(("count", "share"), [(2, 0), (37, 0), (64, 0.3), (2501, 0.05)])
def test_ordinary_likelihoods_need_no_filtering(start, count, share, monkeypatch):
    rng = np.random.default_rng(count)
    noise = [["q", "c*q"], ["c*q", "c^2*q"]]
    kalman = gs.KalmanFilter(
        TREND,
        [[1, 0], [1, "c"]],
        noise,
        UNIT + 1,
        state_intercept=[1, "c"],
        observation_intercept=[2, 3],
    ).compile()
    data = np.where(rng.random((count, 2)) < share, np.nan, rng.normal(size=(count, 2)))
    arguments = [1, 2], start, data, {"q": [0.5, 3], "c": 0.4}
    expected = kalman(*arguments).log_likelihood.sum(axis=1)
    monkeypatch.delattr(module, "estimates")
    assert kalman.log_likelihood(*arguments) == pytest.approx(expected, rel=1e-11)


@pytest.mark.parametrize(("count", "share"), [(1, 0), (9, 0.3), (701, 0), (701, 0.1)])
@pytest.mark.parametrize("size", [1, 2, 9])
def test_ordinary_moments_come_from_the_scan(size, count, share, monkeypatch):
    rng = np.random.default_rng(count)
    f, h = rng.uniform(-0.4, 0.4, (size, size)).round(2), rng.normal(size=(2, size)).round(2)
    f[0], q = np.eye(size)[0], np.array([1e-6, 0.5])
    data = np.where(rng.random((count, 2)) < share, np.nan, rng.normal(size=(count, 2)))
    kalman = gs.KalmanFilter(
        f, h, gs.identity(size) * "q", UNIT + 1, observation_intercept=[2, 3]
    ).compile()
    monkeypatch.delattr(module, "estimates")
    arguments = np.ones(size), np.eye(size), data, {"q": q}
    filtered, smoothed = kalman(*arguments), kalman.smooth(*arguments)
    for k, noise in enumerate(q[:, None, None] * np.eye(size)):
        model = KalmanSmoother(2, size, design=h, transition=f, obs_cov=UNIT + 1, tolerance=0)
        model["selection"], model["state_cov"] = np.eye(size), noise
        model.bind(data - [2, 3])
        model.initialize_known(f.sum(axis=1), f @ f.T + noise)
        expected = model.smooth()
        for found, theirs in [
            (filtered.mean, expected.filtered_state),
            (filtered.covariance, expected.filtered_state_cov),
            (filtered.log_likelihood, expected.llf_obs),
            (smoothed.mean, expected.smoothed_state),
            (smoothed.covariance, expected.smoothed_state_cov),
        ]:
            np.testing.assert_allclose(found[k], theirs.T, rtol=1e-8, atol=1e-11)


@pytest.mark.parametrize("case", ["MA that has no inverse", "a smooth trend, seen exactly"])
def test_spans_that_cannot_be_joined(case):
    check(*HARD[case], count=260, gaps=[3])


def test_shocks_that_cancel_from_a_series_leave_it_singular():
    shock = [[0.3], [-0.1]]
    kalman = gs.KalmanFilter(0 * UNIT, [[0.1, 0.3]], 7, 0, selection=shock).compile()
    for method in kalman, kalman.smooth, kalman.log_likelihood:
        with pytest.raises(gs.SingularMatrixError):
            method(None, UNIT, [0, 0])


def test_a_variance_below_floats():
    kalman = gs.KalmanFilter(0, 1e200, "10^-400", 1).compile()
    assert kalman.log_likelihood(0, 1, [2]) == pytest.approx(-math.log(4 * math.pi) / 2 - 1)


def test_arrays_of_values_broadcast():
    q, r, data = np.array([0, 0.5, 2]), [[1], ["1/3"]], [3, None, 6, 4]
    arguments = "m", "q + 1", data, {"q": q, "r": r, "m": 2, "unused": [1] * 7}
    found, smoothed = LEVEL(*arguments), LEVEL.smooth(*arguments)
    totals = LEVEL.log_likelihood(*arguments)
    assert (totals.shape, found.covariance.shape) == ((2, 3), (2, 3, 4, 1, 1))
    for i, j in np.ndindex(2, 3):
        model = [[1]], [[1]], [[q[j]]], [r[i]]
        filtered, back, likelihoods = textbook(*model, [2], [[q[j] + 1]], [[y] for y in data])
        assert_six_digits([x[i, j] for x in found], filtered)
        assert_six_digits([x[i, j] for x in smoothed], back)
        assert found.log_likelihood[i, j] == pytest.approx(likelihoods)
        assert totals[i, j] == pytest.approx(likelihoods.sum())
    assert LEVEL.log_likelihood(0, 1, data, q=[], r=1).shape == (0,)


@pytest.mark.parametrize(
    ("values", "words"),
    [
        (
            {"q": [1, -1], "r": 1},
            r"at the point \[1\], where q = -1: in state_covariance.*negative",
        ),
        (
            {"q": 0, "r": [[1, 0]]},
            r"at the point \[0, 1\], where r = 0: at observation 2: .*singular",
        ),
        ({"q": [1, 2], "r": [1, 2, 3]}, r"'q' \(2,\), 'r' \(3,\) do not broadcast"),
        ({"q": [1, math.nan], "r": 1}, r"at the point \[1\]"),
        ({"q": np.ma.array([1, 2], mask=[0, 1]), "r": 1}, "full array of numbers"),
        ({"q": ["z"], "r": 1}, "contains z"),
        ({"q": [1, 2]}, "no number is given for 'r'"),
    ],
)
def test_bad_points_are_named(values, words):
    for method in LEVEL, LEVEL.smooth, LEVEL.log_likelihood:
        with pytest.raises(gs.GaussymError, match=words):
            method(0, 1, [1, 2], values)


def test_too_many_moments_are_refused():
    with pytest.raises(gs.TooLargeError, match=r"1,000,000 points .* use log_likelihood"):
        LEVEL(0, 1, np.zeros(10**6), q=np.ones(10**6), r=1)


def test_many_likelihoods_take_little_memory():
    data, q = np.random.default_rng(0).normal(size=10_000).cumsum(), np.linspace(0.1, 2, 1000)
    tracemalloc.start()
    try:
        totals = LEVEL.log_likelihood(0, math.inf, data, q=q, r=0)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()
    # Without observation noise, the differences are independent.
    squares = (np.diff(data) ** 2).sum()
    assert totals == pytest.approx(-(9999 * np.log(2 * np.pi * q) + squares / q) / 2, rel=1e-11)
