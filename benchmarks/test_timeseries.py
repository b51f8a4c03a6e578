"""Stationary moments and closed forms on each backend, with exactly equal results."""

import pytest

from gaussym.timeseries.builders import arma, dlm_process
from gaussym.timeseries.process import Process

VAR1 = """
x[0] = N(0, u)
y[0] = N(0, v)
x[t] = a*x[t-1] + b*y[t-1] + N(0, u) for t in 1..n
y[t] = c*x[t-1] + d*y[t-1] + N(0, v) for t in 1..n
cov(x[t], y[t]) = w for t in 1..n
"""

LOCAL_TREND = """
slope[0] = N(0, u)
level[0] = N(0, v)
slope[t] = slope[t-1] + N(0, u) for t in 1..n
level[t] = level[t-1] + slope[t-1] + N(0, v) for t in 1..n
y[t] = level[t] + N(0, w) for t in 1..n
"""


def first_lags(process):
    return [process.autocovariance("x", lag=lag) for lag in range(4)]


def stationary_covariance(process):
    return [process.autocovariance(x, y, lag=0) for x, y in ("xx", "xy", "yy")]


def any_lag(process):
    return process.autocovariance("x")


def any_times(series):
    return lambda process: process.cov(f"{series}[s]", f"{series}[t]")


CASES = {
    "stationary ARMA(1, 1), lags 0 to 3": (lambda b: arma(1, 1, backend=b), first_lags),
    "stationary ARMA(3, 2), lags 0 to 3": (lambda b: arma(3, 2, backend=b), first_lags),
    "stationary 2×2 VAR(1)": (lambda b: Process.parse(VAR1, b), stationary_covariance),
    "ARMA(2, 1) at lag k": (lambda b: arma(2, 1, backend=b), any_lag),
    "AR(2) at s and t": (lambda b: arma(2, backend=b), any_times("x")),
    "dlm at s and t": (lambda b: dlm_process(backend=b), any_times("y")),
    "local trend at s and t": (lambda b: Process.parse(LOCAL_TREND, b), any_times("y")),
}


@pytest.mark.parametrize("case", CASES)
def test_process(measure, case, backend, other):
    build, derive = CASES[case]
    result = measure(derive, lambda: build(backend), table="formulas", case=case, who=backend)
    assert result == derive(build(other))
