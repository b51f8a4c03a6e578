"""The compiled Kalman filter beside statsmodels, on the same matrices and with equal results.

statsmodels runs its own Cython filter on a model that is built once, with its shortcut for a
converged covariance left on. For each point it is only handed the matrices that change, and these
are computed before the clock starts.
"""

import math

import numpy as np
import pytest
from statsmodels.tsa.statespace.kalman_smoother import SMOOTHER_STATE, SMOOTHER_STATE_COV
from statsmodels.tsa.statespace.kalman_smoother import KalmanSmoother as Reference

import gaussym as gs

NAMES = ("transition", "design", "state_cov", "obs_cov")
VALUES = {"q": 0.5, "s": 0.01, "g": 0.05, "r": 2.0, "a": 0.5, "b": 0.3, "c": 0.4}
START = 100


def seasonal():
    """A local linear trend and twelve seasons."""
    transition = np.eye(13, k=-1, dtype=int)
    transition[:3] = [[1, 1] + [0] * 11, [0, 1] + [0] * 11, [0, 0] + [-1] * 11]
    return transition, [[1, 0, 1] + [0] * 10], gs.diagonal(["q", "s", "g"] + [0] * 10), "r"


LEVEL = (1, 1, "q", "r")
MODELS = {
    "local level": LEVEL,
    "local level, diffuse": LEVEL,
    "local level, 10% missing": LEVEL,
    "local level, q/r = 10⁻⁸": (1, 1, "q/25000000", "r"),
    "local linear trend": ([[1, 1], [0, 1]], [[1, 0]], [["q", 0], [0, "s"]], "r"),
    "ARMA(2, 1)": ([["a", 1], ["b", 0]], [[1, 0]], [["q", "q*c"], ["q*c", "q*c^2"]], 0),
    "seasonal, 13 states": seasonal(),
    "two series": (
        [["a", "b"], [0, 1]],
        [[1, 0], [1, 1]],
        [["q", "g"], ["g", "q"]],
        [["r", "c"], ["c", "r"]],
    ),
}


class Workload:
    """A model, a series drawn from it, and points near the true one."""

    def __init__(self, case, count, points):
        random, matrices = np.random.default_rng(0), list(map(gs.Matrix, MODELS[case]))
        self.compiled = gs.KalmanFilter(*matrices).compile()
        self.values = {
            name: VALUES[name] * random.uniform(0.8, 1.2, points if points > 1 else None)
            for name in self.compiled.parameters
        }
        self.fixed = {name: x.to_numpy(VALUES) for name, x in zip(NAMES, matrices, strict=True)}
        self.changing = {
            name: x.compile()(self.values).reshape(points, *x.shape)
            for name, x in zip(NAMES, matrices, strict=True)
            if x.parameters
        }
        f, h, q, r = self.fixed.values()
        shocks, errors = (random.multivariate_normal(0 * x[0], x, count) for x in (q, r))
        for t in range(1, count):
            shocks[t] += f @ shocks[t - 1]
        self.data = shocks @ h.T + errors
        if "missing" in case:
            self.data[random.random(count) < 0.1] = np.nan
        self.is_diffuse, self.points = "diffuse" in case, points
        self.start = math.inf if self.is_diffuse else gs.identity(len(f)) * START

    def ours(self, method):
        return method(None, self.start, self.data, self.values)

    def reference(self):
        """A function that calls a method of the statsmodels filter at each point."""
        series, size = self.fixed["design"].shape
        model = Reference(series, size, selection=np.eye(size), **self.fixed)
        model.bind(self.data)
        model.smoother_output = SMOOTHER_STATE | SMOOTHER_STATE_COV
        at = [{name: x[k] for name, x in self.changing.items()} for k in range(self.points)]
        # statsmodels starts from x₁.
        starts = [
            START * x["transition"] @ x["transition"].T + x["state_cov"]
            for x in (self.fixed | x for x in at)
        ]

        def at_each_point(method):
            results = []
            for matrices, start in zip(at, starts, strict=True):
                for name, matrix in matrices.items():
                    model[name] = matrix
                if self.is_diffuse:
                    model.initialize_diffuse()
                else:
                    model.initialize_known(np.zeros(size), start)
                results.append(getattr(model, method)())
            return results

        return at_each_point


def timed(measure, who, case, task, ours, theirs, calls=1):
    """The results of both, of which one is timed over so many calls in a row."""
    labels = {"table": "kalman", "case": f"{case}:", "n": task, "who": who}
    function = ours if who == "gaussym" else theirs
    result = measure(lambda: [function() for _ in range(calls)], calls=calls, **labels)[-1]
    return (result, theirs()) if who == "gaussym" else (ours(), result)


@pytest.mark.parametrize("who", ["gaussym", "statsmodels"])
@pytest.mark.cases("points", [1, 1000], [1, 3])
@pytest.mark.parametrize("case", MODELS)
def test_likelihood(measure, quick, case, points, who):
    work = Workload(case, 300 if quick else 10_000, points)
    reference, task = work.reference(), f"likelihood at {points:,} point{'s' * (points > 1)}"
    ours, theirs = timed(
        measure,
        who,
        case,
        task,
        lambda: work.ours(work.compiled.log_likelihood),
        lambda: reference("loglike"),
        calls=10 if points == 1 else 1,  # as an optimizer would, with the caches warm
    )
    # statsmodels counts log 2π for the observation that settles a diffuse state.
    expected = np.array(theirs) + work.is_diffuse * math.log(2 * math.pi) / 2
    np.testing.assert_allclose(ours, expected, rtol=1e-6)


@pytest.mark.parametrize("who", ["gaussym", "statsmodels"])
@pytest.mark.cases("points", [1, 20], [1, 2])
@pytest.mark.parametrize("case", MODELS)
def test_filter(measure, quick, case, points, who):
    work = Workload(case, 300 if quick else 10_000, points)
    reference, task = work.reference(), f"every step at {points} point{'s' * (points > 1)}"
    ours, theirs = timed(
        measure, who, case, task, lambda: work.ours(work.compiled), lambda: reference("filter")
    )
    last = -1 if points > 1 else ...
    mean, likelihoods = ours.mean[last], ours.log_likelihood[last]
    np.testing.assert_allclose(mean, theirs[-1].filtered_state.T, rtol=1e-5, atol=1e-4)
    np.testing.assert_allclose(likelihoods[1:], theirs[-1].llf_obs[1:], rtol=1e-3)


@pytest.mark.parametrize("who", ["gaussym", "statsmodels"])
@pytest.mark.parametrize("case", ["local level", "local linear trend", "seasonal, 13 states"])
def test_smoother(measure, quick, case, who):
    work = Workload(case, 300 if quick else 10_000, 1)
    reference = work.reference()
    ours, (theirs,) = timed(
        measure,
        who,
        case,
        "smoother",
        lambda: work.ours(work.compiled.smooth),
        lambda: reference("smooth"),
    )
    np.testing.assert_allclose(ours.mean, theirs.smoothed_state.T, rtol=1e-5, atol=1e-4)
