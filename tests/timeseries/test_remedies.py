"""Each remedy that a time-series message offers, followed as a user would."""

import re

import pytest
import sympy

import gaussym as gs

P, M = gs.Process.parse, gs.Model.parse
START = "x[0] = N(0, 1); "
WALK = START + "x[t] = x[t-1] + N(0, 1) for t in 1..n; "
LAGGED = WALK + "cov(x[t], x[t-1]) = 1/4 for t in 2..n"
CUBIC = "x[t] = 0 for t in -2..0; x[t] = x[t-1] + x[t-3] + N(0, 1) for t in 1..n; "
BASELINE = START + "x[t] = x[t-1]/2 + x[0] + N(0, 1) for t in 1..n"


def variance(text, name="x[2]", **sizes):
    return P(text, sizes=sizes).cov(name, name)


def quoted_remedy(text):
    with pytest.raises(gs.ModelError) as error:
        P(text)
    return re.search("`(.*)`", str(error.value))[1]


@pytest.mark.parametrize(
    "text",
    ["x[t]=a*x[t-1]+N(0,v)", "x[0]=0; x[n]=a*x[n-1]+N(0,v)", "x = N(0, v)", "x[i]=0 for i in 1..3"],
)
def test_the_suggested_recurrence_is_a_process(text):
    assert variance(quoted_remedy(text), "x[1]") == sympy.sympify("a**2*v + v")


@pytest.mark.parametrize(("lag", "expected"), [(1, 4), (3, 2)])
def test_the_suggested_starting_values_suffice(lag, expected):
    text = f"x[t] = x[t-{lag}] + N(0, 1) for t in 1..n"
    assert variance(f"{quoted_remedy(text)}; {text}", "x[4]") == expected


# The faulty text, words of its message, the text that follows them, and then Var(x[2]).
TEXTS = [
    (
        "y[t] = x[t]; " + WALK,
        "add a range such as for t in 1..n",
        WALK + "y[t]=x[t] for t in 1..n",
        3,
    ),
    (
        START + "x[t] = N(0, n) for t in 1..n",
        "rename it or the horizon",
        START + "x[t] = N(0, n) for t in 1..T",
        "n",
    ),
    (
        START + "x[t] = N(0, t) for t in 1..n",
        "rename it or the time",
        START + "x[i] = N(0, t) for i in 1..n",
        "t",
    ),
    (WALK + "y[t] = x[n] for t in 1..n", "variable without an index", WALK + "y = x[n]", 3),
    (LAGGED + "-2", "let it run to n ", LAGGED, "7/2"),
    (WALK + "cov(x[t], x[0]) = 1/9 for t in 2..n", "t plus a fixed number", LAGGED, "7/2"),
    (START + "x[t] = x[t-1] + N(0, 1) for t in 1..2*n", "n plus a fixed number", WALK, 3),
    (
        WALK + "u = N(0, 1); cov(x[t], u) = 1/4 for t in 1..n",
        "make it a series",
        WALK + "u[t] = N(0, 1) for t in 1..n; cov(x[t], u[t]) = 1/4 for t in 1..n",
        3,
    ),
    (
        "x[i, t] = N(0, 1) for i in 1..2, t in 1..n",
        "a line for each series",
        "x[t] = N(0, 1) for t in 1..n; y[t] = N(0, 1) for t in 1..n",
        1,
    ),
]


@pytest.mark.parametrize(("faulty", "words", "mended", "expected"), TEXTS)
def test_remedies_in_the_text(faulty, words, mended, expected):
    with pytest.raises(gs.ModelError, match=re.escape(words)):
        P(faulty)
    assert variance(mended) == sympy.sympify(expected)


def at(formula, **values):
    return formula.subs(values).doit()


SIZED = "u[i] = N(0, 1) for i in 1..k; w[i] = N(0, 1) for i in 1..m; " + WALK
VARYING = START + "x[t] = t*x[t-1] + N(0, 1) for t in 1..n"
FAR = "x[t] = 0 for t in -1000..0; x[t] = x[t-1001] + N(0, 1) for t in 1..n"
AS_SERIES = "e[t] = N(0, 1) for t in 0..n; x[t] = e[t] + 2*e[t-1] for t in 1..n"
INTERCEPT = "u = N(0, g); x[t] = u + N(0, 1) for t in 1..n"
TWO_ERRORS = WALK + "y[t] = N(0, 1) for t in 1..n; z[t] = 2*x[t] + y[t] for t in 1..n"

# The faulty call, words of its message, the call that follows them, and its answer.
CALLS = [
    (lambda: P(SIZED), "sizes={'k': 3, 'm': 3}", lambda: variance(SIZED, k=3, m=3), 3),
    (lambda: P(VARYING), "Model.parse", lambda: M(VARYING, {"n": 2}).cov("x2", "x2"), 9),
    (lambda: P(FAR), "Model.parse with a size", lambda: M(FAR, {"n": 2}).cov("x2", "x2"), 1),
    (lambda: P(WALK).cov("x", "x"), "'x[t]'", lambda: P(WALK).cov("x[t]", "x[t]"), "t + 1"),
    (
        lambda: P(WALK).autocovariance("x"),
        "use cov or unroll",
        lambda: P(WALK).unroll(2).cov("x2", "x2"),
        3,
    ),
    (
        lambda: P(BASELINE).mean("x"),
        "without a time index",
        lambda: P("u = N(1, 1); " + BASELINE.replace("+ x[0]", "+ u")).mean("x"),
        2,
    ),
    (
        lambda: variance(CUBIC, "x[t]"),
        "form='power'",
        lambda: at(P(CUBIC).cov("x[t]", "x[t]", "power"), t=4),
        7,
    ),
    (lambda: variance(CUBIC, "x[t]"), "numbers for the times", lambda: variance(CUBIC, "x[4]"), 7),
    (
        lambda: P(CUBIC).cov("x[-1]", "x[t]", "power"),
        "numbers for both",
        lambda: P(CUBIC).cov("x[-1]", "x[3]", "power"),
        0,
    ),
    (
        lambda: P(WALK + "u = x[0]").cov("u", "x[t]", "power"),
        "numbers for the times",
        lambda: P(WALK + "u = x[0]").cov("u", "x[3]", "power"),
        1,
    ),
    (
        lambda: P(LAGGED).power_form(),
        "as a series",
        lambda: at(P(AS_SERIES).cov("x[t]", "x[t]", "power"), t=3),
        5,
    ),
    (
        lambda: P(LAGGED).precision_band(),
        "unroll(n).precision()",
        lambda: P(LAGGED).unroll(2).precision()["x2", "x2"],
        "16/15",
    ),
    (
        lambda: P(AS_SERIES).precision_band(),
        "marginal(names)",
        lambda: P(AS_SERIES).unroll(2).marginal(["x1", "x2"]).precision()[0, 0],
        "5/21",
    ),
    (
        lambda: gs.ar1_process(["a", "b"]),
        "ar1 and dlm",
        lambda: gs.ar1(2, ["a", "b"], 1).cov("x0", "x2"),
        "a*b",
    ),
    (lambda: gs.arma("a"), "['a']", lambda: gs.arma(["a"]).autocorrelation("x", lag=1), "a"),
    (lambda: gs.arma(None), "[0.5]", lambda: gs.arma([0.5]).autocorrelation("x", lag=1), "1/2"),
    (
        lambda: gs.arma(["k"]).autocorrelation("x", lag=sympy.Symbol("k")),
        "another symbol",
        lambda: gs.arma(["k"]).autocorrelation("x", lag="h"),
        "k**Abs(h)",
    ),
    (
        lambda: gs.dlm_process().forecast_variance("x"),
        "given=['x', 'y']",
        lambda: gs.dlm_process().forecast_variance("x", 1, given=["x", "y"]),
        "v2",
    ),
    (
        lambda: gs.dlm_process().forecast_variance("x"),
        "given='x'",
        lambda: gs.dlm_process().forecast_variance("x", 1, given="x"),
        "v2",
    ),
    (
        lambda: P(INTERCEPT).long_run_variance("x"),
        "variance of u to 0 with subs",
        lambda: P(INTERCEPT).subs({"g": 0}).long_run_variance("x"),
        1,
    ),
    (
        lambda: gs.arma(0, [0, 1]).partial_autocorrelation("x"),
        "a number for the lag",
        lambda: gs.arma(0, [0, 1]).partial_autocorrelation("x", 2),
        "1/2",
    ),
    (
        lambda: P(CUBIC).impulse_response("x"),
        "numbers for the times or the lag",
        lambda: P(CUBIC).impulse_response("x", lag=4),
        3,
    ),
    (
        lambda: P(TWO_ERRORS).impulse_response("z"),
        "shock='x'",
        lambda: P(TWO_ERRORS).impulse_response("z", shock="x"),
        2,
    ),
    (
        lambda: P(WALK).var("sum(t*x[t] for t in 1..n)"),
        "numbers for the ends",
        lambda: P(WALK).var("sum(t*x[t] for t in 1..2)"),
        22,
    ),
    (
        lambda: P(WALK).autocovariance("x[t+1] - x[t]"),
        "'y[t] - y[t-1]'",
        lambda: P(WALK).autocovariance("x[t] - x[t-1]", lag=0),
        1,
    ),
    (
        lambda: P("x[t] = 2^t + N(0, 1) for t in 1..n"),
        "b0 + b1*t",
        lambda: P("x[t] = b0 + b1*t + N(0, 1) for t in 1..n").mean("x[2]"),
        "b0 + 2*b1",
    ),
]


@pytest.mark.parametrize(("faulty", "words", "mended", "expected"), CALLS)
def test_remedies_in_the_call(faulty, words, mended, expected):
    with pytest.raises(gs.GaussymError, match=re.escape(words)):
        faulty()
    assert mended() == sympy.sympify(expected)


def test_the_power_form_is_offered_only_where_it_exists():
    with pytest.raises(gs.NoClosedFormError, match=r"numbers for the times or the lag$"):
        variance(CUBIC + "cov(x[t], x[t-1]) = 1/4 for t in 2..n", "x[t]")
