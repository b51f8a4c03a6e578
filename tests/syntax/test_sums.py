"""Sums and means over ranges, and comparisons of indices."""

import operator
import re

import numpy as np
import pytest

import gaussym as gs
from gaussym.syntax.equations import open_sizes

X = "x[j] = N(0, v) for j in 1..3\n"


@pytest.mark.parametrize(
    ("right", "plain"),
    [
        ("sum(w[j]*x[j] for j in 1..n)", "w[1]*x[1] + w[2]*x[2] + w[3]*x[3]"),
        ("mean(x[j] for j in 2..n)", "(x[2] + x[3])/2"),
        ("mean(x) - sum(x)", "-2*(x[1] + x[2] + x[3])/3"),
        ("a*sum(x[j] + c for j in 1..n-1)/n", "a*(x[1] + x[2] + 2*c)/3"),
        ("sum(x[j] for j in 3..2) + c", "c"),
        ("sum(sum(i*x[j] for j in i..n) for i in 1..n)", "x[1] + 3*x[2] + 6*x[3]"),
        ("sum(c[i,j]*x[j] for i in 1..2, j in i+1..n)", "c[1,2]*x[2] + (c[1,3] + c[2,3])*x[3]"),
        ("mean(x[j] for i in 1..2 for j in 1..i)", "(2*x[1] + x[2])/3"),
        ("sum(a^j for j in 0..2)*x[1]", "(1 + a + a^2)*x[1]"),
        ("sum(w[j]*x[j] for j in 1..2)/sum(w[j] for j in 1..2)", "(w1*x[1] + w2*x[2])/(w1 + w2)"),
        ("N(0, sum(s[j]^2 for j in 1..2))", "N(0, s1^2 + s2^2)"),
        ("mean(N(m, v) for j in 1..n)", "N(m, v/3)"),
        ("sum(x[j] for j in 1..2) + j", "x[1] + x[2] + j"),
        ("sum(x[n] for n in 2..n)", "x[2] + x[3]"),
        ("sum((1 < j <= n/2 + 1)*x[j] for j in 0..9)", "x[2]"),
        ("sum(x[j]*(j != 2)/(j - 2) for j in 1..n)", "x[3] - x[1]"),
        ("sum(x[j - (j > 1)] for j in 1..n)", "2*x[1] + x[2]"),
        ("sum(x[j]\n    for j in 1..2) +\n  (n >= 3)*c", "x[1] + x[2] + c"),
    ],
)
def test_a_sum_is_its_terms(right, plain, backend):
    text = f"{X}y = {right}"
    model = gs.Model.parse(text, dict.fromkeys(open_sizes(text), 3), backend)
    expected = gs.Model.parse(f"{X}y = {plain}", backend=backend)
    assert model.system.matrices == expected.system.matrices


@pytest.mark.parametrize(
    ("sign", "holds"),
    [
        *zip(["<", "<=", "≤"], [operator.lt, operator.le, operator.le], strict=True),
        *zip([">", ">=", "≥"], [operator.gt, operator.ge, operator.ge], strict=True),
        *zip(["==", "!=", "≠"], [operator.eq, operator.ne, operator.ne], strict=True),
    ],
)
def test_a_comparison_is_0_or_1(sign, holds):
    model = gs.Model.parse(f"y[i, j] = N(5*(j {sign} i), 1) for i in 1..3, j in 1..3")
    assert model.mean() == [5 * holds(j, i) for i in range(3) for j in range(3)]


def test_a_failed_comparison_spares_a_start():
    model = gs.Model.parse("x[t] = (t > 1)*a*x[t-1] + N(0, v) for t in 1..3")
    assert model.cov_scalar("x1", "x3") == "a^2*v"


def test_a_failed_comparison_states_no_covariance():
    text = "y[i] = N(0, 1) for i in 1..3; cov(y[i], y[j]) = r*(i < j) for i in 1..3, j in 1..3"
    assert gs.Model.parse(text).covariance() == [[1, "r", "r"], ["r", 1, "r"], ["r", "r", 1]]


def test_bounds_follow_the_statements_index():
    model = gs.Model.parse(X + "s[t] = sum(x[j] for j in 1..t) for t in 0..3")
    totals = model.marginal([f"s{t}" for t in range(4)]).covariance()
    assert (totals.to_numpy({"v": 1}) == np.minimum.outer(range(4), range(4))).all()


def test_an_index_may_be_used_again_inside_a_sum():
    model = gs.Model.parse(X + "d[j] = x[j] - mean(x[j] for j in 1..3) for j in 1..3")
    centred = model.marginal(["d1", "d2", "d3"]).covariance().to_numpy({"v": 1})
    assert centred == pytest.approx(np.eye(3) - 1 / 3)


def test_covariances_and_definitions():
    text = """
    y[i] = N(b[i], v)  for i in 1..n
    cov(y[i], y[j]) = sum(l[i, f]*l[j, f] for f in 1..2)*(j == i + 1)  for i in 1..n, j in i+1..n
    average := mean(b[i] for i in 1..n)
    z[i] = y[i] - average  for i in 1..n
    """
    assert open_sizes(text) == ("n",)
    model = gs.Model.parse(text, {"n": 3})
    assert model.cov_scalar("y1", "y2") == "l1_1*l2_1 + l1_2*l2_2"
    assert model.cov_scalar("y1", "y3") == 0
    assert model.defined_scalars["average"] == "(b1 + b2 + b3)/3"
    assert model.mean().scalar("z1") == "(2*b1 - b2 - b3)/3"


def test_a_value_may_hold_a_sum():
    model = gs.Model.parse("y[j] = N(b[j], v) for j in 1..3")
    assert model.delta_variance_scalar("mean(b[j] for j in 1..3)") == "v/(3*n)"
    with pytest.raises(gs.ModelError, match="J is no index of a range; write a whole number"):
        gs.Scalar("sum(b[j] for j in 1..J)")


@pytest.mark.parametrize(
    ("right", "message"),
    [
        ("sum(x[j] for j in 1..J)", "line 2, column 26: the size J is missing"),
        ("sum(x[j] for j in 1..4)", "line 2, column 9: x[4] is outside its family"),
        ("sum(x[j]*x[j] for j in 1..3)", "line 2, column 14: the product of the variable x"),
        ("N(0, sum(x))", "line 2, column 14: the variable x stands inside a variance"),
        ("sum(x[j] for j in 1..5/2)", "line 2, column 26: this index comes to 5/2"),
        ("sum(a for j in 1..2, j in 1..2)", "line 2, column 26: the index j has two ranges"),
        ("x[1]/(1 > 2)", "division by zero"),
    ],
)
def test_mistakes(right, message):
    with pytest.raises(gs.ModelError, match=re.escape(message)):
        gs.Model.parse(f"{X}y = {right}")


@pytest.mark.parametrize(
    "text",
    [
        "y = sum(a for j in 1..10^9)",
        "y = sum(a for i in 1..10^5, j in 1..10^5)",
        "y = sum(sum(a for j in i..0) for i in 1..10^9)",
        "y = sum(sum(a for j in 1..i) for i in 1..10^5)",
        "y[i] = sum(a for j in 1..10^5) for i in 1..1000",
        "y = N(0, 1); d := sum(j for j in 1..10^9)",
        "x[i] = N(0, 1) for i in 1..3000; y[i] = mean(x) for i in 1..3000",
    ],
)
def test_too_long_a_sum_is_refused_before_it_is_written(text):
    with pytest.raises(gs.TooLargeError, match=r"line 1, column \d+: .* 5,000,000 symbols"):
        gs.Model.parse(text)


def test_a_process_takes_sums_of_fixed_length():
    start = "x[t] = 0 for t in 1-p..0\n"
    text = start + "x[t] = sum(phi[k]*x[t-k] for k in 1..p) + N(0, v) for t in 1..n"
    process = gs.Process.parse(text + "\nm = mean(x[t] for t in 1..n); s = sum(x)", {"p": 2})
    assert gs.Scalar(process.autocorrelation("x", lag=1)) == "phi1/(1 - phi2)"
    assert process.unroll(2).cov_scalar("m", "s") == "v*((1 + phi1)^2 + 1)/2"


@pytest.mark.parametrize(
    ("right", "message"),
    [
        ("sum(a*x[j] for j in 0..t-1)", "column 18: the length of this sum is not fixed"),
        ("mean(x[j] for j in 0..n)", "column 18: the length of this mean is not fixed"),
        ("x[t-1] + b*(t > 3)", "column 30: this intercept is no polynomial in the time t"),
    ],
)
def test_a_process_refuses_what_changes_with_time(right, message):
    text = f"x[0] = 0; x[t] = {right} + N(0, v) for t in 1..n"
    with pytest.raises(gs.ModelError, match=re.escape(message)):
        gs.Process.parse(text)


def test_a_weighted_mean():
    text = "x[j] = N(j, 1) for j in 1..n; y = sum(j*x[j] for j in 1..n)/sum(j for j in 1..n)"
    assert 3 * gs.Model.parse(text, {"n": 2000}).mean()["y"] == 2 * 2000 + 1


def test_a_stepped_wedge_under_flat_priors():
    text = """
    theta = N(0, inf); b[j] = N(0, inf) for j in 1..k+1; u[i] = N(0, t) for i in 1..k
    y[i, j] = b[j] + theta*(j > i) + u[i] + N(0, s) for i in 1..k, j in 1..k+1
    """
    posterior = gs.Model.parse(text, {"k": 3}).given("y")
    assert posterior.cov_scalar("theta", "theta") == "12*s*(s + 4*t)/(8*(2*s + 5*t))"
