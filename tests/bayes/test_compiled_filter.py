"""The compiled Kalman filter, against the textbook recursion in fractions."""

from fractions import Fraction

import mpmath
import numpy as np
import pandas as pd
import pytest

import gaussym as gs
from state_spaces import assert_six_digits, exact, long_floats, random_case, textbook

TREND, UNIT = [[1, 1], [0, 1]], np.eye(2)


def check(f, h, q, r, mean, covariance, observations, zero=0.0, read=exact):
    """The filter, the smoother and the likelihood keep six digits."""
    expected, smoothed, likelihoods = textbook(f, h, q, r, mean, covariance, observations, read)
    compiled = gs.KalmanFilter(f, h, q, r).compile()
    if len(expected) < len(observations):
        for method in compiled, compiled.smooth, compiled.log_likelihood:
            with pytest.raises(gs.SingularMatrixError, match=f"observation {len(expected) + 1}:"):
                method(mean, covariance, observations)
    arguments = mean, covariance, observations[: len(expected)]
    found = compiled(*arguments)
    assert_six_digits(found, expected, zero)
    assert_six_digits(compiled.smooth(*arguments), smoothed, zero)
    assert found.log_likelihood == pytest.approx(likelihoods, rel=1e-5, abs=1e-5)
    assert compiled.log_likelihood(*arguments) == pytest.approx(
        likelihoods.sum(), rel=1e-6, abs=1e-6
    )
    return found, expected


@pytest.mark.parametrize("seed", [*range(40), 133, 280, 1021, 4090, 5007, 5181, 10594])
def test_random_filters(seed):
    check(*random_case(seed))


def test_a_vague_start():
    observations = [[1], [2], [3], [4]]
    found, _ = check(TREND, [[1, 0]], 1e-6 * UNIT, [[1e-4]], [0, 0], 1e13 * UNIT, observations)
    assert found.covariance[-1, 1, 1] == pytest.approx(2.1917e-5, rel=1e-4)


def test_a_vague_direction_that_is_never_observed():
    observations = [[t % 7] for t in range(150)]
    found, expected = check(UNIT, [[1, 3]], 0 * UNIT, [[1e-4]], [0, 0], 1e13 * UNIT, observations)
    assert found.mean[-1] == pytest.approx(expected[-1][0], rel=1e-9)


def test_a_vague_state_that_is_first_observed_late():
    observations = [[t % 5, None if t < 140 else t] for t in range(150)]
    check(UNIT, [[1, 0], [1, 1]], 0 * UNIT, 1e-4 * UNIT, [0, 0], np.diag([1, 1e25]), observations)


def test_a_seasonal_model_from_a_vague_start():
    f = np.eye(13, k=-1, dtype=int)
    f[:3] = [[1, 1] + [0] * 11, [0, 1] + [0] * 11, [0, 0] + [-1] * 11]
    q, h = np.diag([1e-6] * 3 + [0] * 10), [[1, 0, 1] + [0] * 10]
    observations = [[None if t == 4 else t + t % 12] for t in range(18)]
    with mpmath.workdps(100):
        check(f, h, q, [[1e-4]], [0] * 13, 1e13 * np.eye(13), observations, read=long_floats)


def test_a_dense_start():
    start = 1e13 * (np.eye(6) + 0.5)
    check(np.eye(6), np.tri(6), 0 * start, 1e-4 * np.eye(6), [0] * 6, start, [range(6)] * 2)


@pytest.mark.parametrize(
    ("model", "observations", "remedied", "mean"),
    [
        ((0.9, [[1], [3]], 1, 0 * UNIT), [[1, 5]], [[1, None]], 1),
        ((1, [[0.1], [0.3]], 1, [[0.01, 0.03], [0.03, 0.09]]), [[1, 3]], [[1, None]], 20 / 3),
        ((0.7, 0.3, 0, 0), [3, 2.1], [3, None], 7),
        ((1, [["sqrt(2)"], [2]], 1, 0 * UNIT), [[1, 2]], [[None, 2]], 1),
    ],
)
def test_a_singular_innovation_is_refused_as_by_run(model, observations, remedied, mean):
    kalman = gs.KalmanFilter(*model)
    for run in (kalman.run, kalman.compile()):
        with pytest.raises(gs.SingularMatrixError, match=r"is singular.*give None"):
            run(0, 1, observations)
    assert kalman.compile()(0, 1, remedied).mean[-1, 0] == pytest.approx(mean)
    assert float(kalman.run(0, 1, remedied)[-1].mean[0]) == pytest.approx(mean)


def test_a_nearly_singular_innovation_is_not_refused():
    check([[0.9]], [[1], [3]], [[1]], [[0, 0], [0, 1e-60]], [0], [[1]], [[1, 5]], zero=1e-12)


@pytest.mark.parametrize(
    "observations",
    [
        [3, pd.NA, 6],
        [3, np.ma.masked, 6],
        np.ma.array([3, 99, 6], mask=[0, 1, 0]),
        list(np.ma.array([[3], [99], [6]], mask=[0, 1, 0])),
        pd.Series([3, pd.NA, 6], dtype="Int64"),
        pd.DataFrame({"y": pd.array([3, None, 6], dtype="Float64")}),
        np.array([3, np.nan, 6], dtype=np.float32),
        ["3", None, Fraction(6)],
    ],
)
def test_markers_of_missing_values(observations):
    kalman = gs.KalmanFilter(1, 1, 1, 1)
    assert kalman.run(0, 1, observations)[-1].mean == ["54/11"]
    assert kalman.compile()(0, 1, observations).mean[:, 0] == pytest.approx([2, 2, 54 / 11])


def test_a_frame_with_several_nullable_columns():
    frame = pd.DataFrame({"y": [3, None], "z": [None, 6.5]}).convert_dtypes()
    kalman = gs.KalmanFilter(1, [1, 1], 1, UNIT)
    assert kalman.run(0, 1, frame)[-1].mean == ["77/16"]
    assert kalman.compile()(0, 1, frame).mean[-1, 0] == pytest.approx(77 / 16)


def test_a_variance_beyond_floats():
    kalman = gs.KalmanFilter(1e100, 1, 1, 1)
    with pytest.raises(gs.ModelError, match=r"at observation 2: .* too large .* use run"):
        kalman.compile()(0, 1, [None, None])
    assert kalman.run(0, 1, [None, None])[-1].covariance[0] == 10**400 + 10**200 + 1
    assert kalman.compile()(0, 1e300, [5]).mean[0, 0] == pytest.approx(5)


def test_values_that_make_no_covariance():
    compiled = gs.KalmanFilter(UNIT, UNIT, [[1, "r"], ["r", 1]], UNIT).compile()
    with pytest.raises(gs.ModelError, match=r"state_covariance.*semidefinite"):
        compiled(None, UNIT, [[1, 2]], r=2)


@pytest.mark.parametrize("design", [[[1, 0.4]], [[0.3, -1.7]], [[1 / 3, 0.9]]])
def test_a_filter_goes_on_from_its_own_singular_covariance(design):
    kalman = gs.KalmanFilter([[0.5, 0.3], [1, 0]], design, [[1, 0], [0, 0]], 0)
    compiled, data = kalman.compile(), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]
    expected = kalman.run([0, 0], np.eye(2), data)[-1].mean.to_numpy().ravel()
    first = compiled([0, 0], np.eye(2), data[:5])
    for t in range(5):
        rest = compiled(first.mean[t], first.covariance[t], data[t + 1 :])
        np.testing.assert_allclose(rest.mean[-1], expected, rtol=1e-9)


def test_the_result_is_a_pair():
    result = gs.KalmanFilter(1, 1, 1, 1).compile()(0, 1, [3])
    mean, covariance = result
    assert len(result) == 2
    assert result[0].item() == mean.item() == pytest.approx(2)
    assert result[-1].item() == covariance.item() == pytest.approx(2 / 3)
