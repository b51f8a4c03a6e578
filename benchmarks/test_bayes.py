"""The Kalman filter and quadratic forms on each backend, with exactly equal results."""

import pytest

import gaussym as gs
from benchmarks.workloads import dlm, numbered
from gaussym.bayes.kalman import KalmanFilter
from gaussym.bayes.quadratic import QuadraticForm


def generic_step(d, backend):
    """d states and one series, with a parameter in every cell."""
    F, H = gs.general("f", d, d, backend), gs.general("h", 1, d, backend)
    kalman = KalmanFilter(F, gs.symmetric("q", d, backend), H, "r", backend=backend)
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
        lambda: KalmanFilter("a", "v2", "b", "w2", backend=backend),
        table="formulas",
        case="Kalman filter of dlm",
        n=n,
        who=backend,
    )
    state = dlm(n, other).given(numbered("y", range(1, n + 1))).marginal(f"x{n}")
    assert (last.mean, last.covariance) == (state.mean(), state.covariance())


def generic_forms(d, backend):
    return [
        QuadraticForm(gs.vector(centre, d, backend), gs.symmetric(precision, d, backend))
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
