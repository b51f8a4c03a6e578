"""Formulas for every size that the books give."""

import math

import numpy as np
import pytest
import sympy

import gaussym as gs
from random_designs import evaluate

GROUP = "u = N(0, t); y[j] = mu + u + N(0, s) for j in 1..n; latent u"
TRIAL = """
u[i] = N(0, t)                  for i in 1..k
y[i,j] = mu + u[i] + N(0, s)    for i in 1..k, j in 1..n
latent u
"""
SCHOOLS = """
mu = N(0, inf)
th[j] = mu + N(0, t)       for j in 1..J
y[j] = th[j] + N(0, s[j])  for j in 1..J
latent mu, th
known s
"""
FACTOR = "f = N(0, 1); x[i] = l[i]*f + N(0, e[i]) for i in 1..n; latent f"
EQUICORRELATED = "x[i] = N(0, v) for i in 1..p; cov(x[i], x[j]) = r*v for i in 1..p, j in i+1..p"
CROSSED = """
a[i] = N(0, va)     for i in 1..k
b[i,j] = N(0, vb)   for i in 1..k, j in 1..m
c[r] = N(0, vc)     for r in 1..q
y[i,j,h,r] = mu + a[i] + b[i,j] + c[r] + N(0, vs) for i in 1..k, j in 1..m, h in 1..n, r in 1..q
latent a, b, c
"""


def same(result, expected):
    names = {name: sympy.IndexedBase(name) for name in "lexy"}
    return sympy.simplify(result - sympy.sympify(expected, names)) == 0


def with_arrays(expression, size, **arrays):
    members = {
        sympy.IndexedBase(name)[k]: value
        for name, values in arrays.items()
        for k, value in enumerate(values, start=1)
    }
    return float(expression.subs(size).doit().subs(members))


def test_the_mean_of_equicorrelated_variables(backend):
    model = gs.Multilevel.parse(EQUICORRELATED, backend=backend)
    assert same(model.var("mean(x)"), "v*(1 + (p - 1)*r)/p")


@pytest.mark.parametrize("given", ["x", "mean(x)"])
def test_a_later_mean_given_the_earlier(given):
    model = gs.Multilevel.parse(f"""{EQUICORRELATED}
        var(y[j]) = v                    for j in 1..q
        cov(y[i], y[j]) = r*v*(i < j)    for i in 1..q, j in 1..q
        cov(x[i], y[j]) = r*v            for i in 1..p, j in 1..q""")
    expected = "v*((1 + (q - 1)*r)/q - p*r^2/(1 + (p - 1)*r))"
    assert same(model.given(given).var("mean(y)"), expected)


def test_one_group(backend):
    group = gs.Multilevel.parse(GROUP, backend=backend)
    data, posterior = group.marginal("y"), group.given("y")
    assert same(data.precision("y[i]", "y[j]"), "(KroneckerDelta(i, j) - t/(s + n*t))/s")
    assert same(data.determinant(), "s^(n - 1)*(s + n*t)")
    assert same(posterior.mean("u"), "n*t*(Sum(y[j], (j, 1, n))/n - mu)/(s + n*t)")
    assert same(posterior.var("u"), "s*t/(s + n*t)")


def test_the_intraclass_correlation(backend):
    formula = gs.Multilevel.parse(GROUP, backend=backend).moments.delta_variance("t/(s + t)")
    in_rho = formula.expression.subs({"t": "rho", "s": "1 - rho"})
    assert same(in_rho, "2*(1 - rho)^2*(1 + (n - 1)*rho)^2/(n*(n - 1))")
    assert formula.domain == (sympy.Symbol("n") >= 2,)


def test_groups():
    trial = gs.Multilevel.parse(TRIAL)
    assert same(trial.var("mean(y)"), "t/k + s/(k*n)")
    assert same(trial.cov("y[i,j]", "y[p,q]"), "KroneckerDelta(i, p)*(t + s*KroneckerDelta(j, q))")
    assert [str(trial.cov("y[1,1]", f"y[{x}]")) for x in ("1,1", "1,2", "2,1")] == [
        "s + t",
        "t",
        "0",
    ]
    assert same(trial.given("y").mean("u[i]"), "t*(Sum(y[i,j], (j, 1, n)) - n*mu)/(s + n*t)")
    assert same(trial.fisher_information()["t", "t"], "k*n^2/(2*(s + n*t)^2)")


def test_the_eight_schools(backend):
    posterior = gs.Multilevel.parse(SCHOOLS, backend=backend).given("y")
    y = [28, 8, -3, 7, -1, 1, 18, 12]
    s = [sd**2 for sd in (15, 10, 16, 11, 9, 11, 10, 18)]
    found = [
        with_arrays(x, {"J": 8, "t": 25}, y=y, s=s)
        for x in (posterior.mean("mu"), posterior.var("mu"))
    ]
    assert found == pytest.approx([7.850983234, 20.178930298], abs=1e-8)


def test_schools_with_n_pupils_each():
    text = SCHOOLS.replace("y[j]", "y[j,i]").replace("s[j])  for", "s[j]) for i in 1..n,")
    variance = gs.Multilevel.parse(text).given("y").var("mu")
    expected = 1 / (1 / (2 + 3 / 7) + 1 / (2 + 5 / 7))
    assert with_arrays(variance, {"J": 2, "n": 7, "t": 2}, s=[3, 5]) == pytest.approx(expected)


def test_the_restricted_information_of_a_meta_analysis():
    formula = gs.Multilevel.parse(SCHOOLS).moments.delta_variance("t")
    w = 1 / (2 + np.array([1, 3, 4, 8, 9]))
    P = np.diag(w) - np.outer(w, w) / w.sum()
    found = with_arrays(formula.expression, {"J": 5, "t": 2}, s=[1, 3, 4, 8, 9])
    assert found == pytest.approx(2 / np.trace(P @ P))
    assert formula.domain == (sympy.Symbol("J") >= 2,)


def test_factor_scores_and_reliability(backend):
    factor = gs.Multilevel.parse(FACTOR, backend=backend)
    score = "Sum(l[i]*x[i]/e[i], (i, 1, n))/(1 + Sum(l[i]^2/e[i], (i, 1, n)))"
    assert same(factor.given("x").mean("f"), score)
    reliability = factor.cov("f", "sum(x)") ** 2 / factor.var("sum(x)")
    loadings = "Sum(l[i], (i, 1, n))^2"
    assert same(reliability, f"{loadings}/({loadings} + Sum(e[i], (i, 1, n)))")


def test_the_information_about_each_loading():
    information = gs.Multilevel.parse(FACTOR).fisher_information()
    loadings, errors = np.array([1, 2, 0.5, 3, 1.5]), [2, 1, 3, 4, 1]
    K = np.linalg.inv(np.outer(loadings, loadings) + np.diag(errors))
    slopes = [np.outer(x, loadings) + np.outer(loadings, x) for x in np.eye(5)]
    for i, p in (1, 1), (2, 4):
        found = with_arrays(information["l", "l"], {"n": 5, "i": i, "p": p}, l=loadings, e=errors)
        assert found == pytest.approx(np.trace(K @ slopes[i - 1] @ K @ slopes[p - 1]) / 2)


def test_standardized_items():
    factor = gs.Multilevel.parse("f = N(0, 1); x[i] = l[i]*f for i in 1..n; var(x) = 1")
    assert same(factor.given("x").var("f"), "1/(1 + Sum(l[i]^2/(1 - l[i]^2), (i, 1, n)))")


def test_the_stepped_wedge_unrolls():
    wedge = gs.Multilevel.parse("""
        u[i] = N(0, t) for i in 1..k
        y[i,j] = b[j] + theta*(j > i) + u[i] + N(0, s) for i in 1..k, j in 1..k+1
        latent u""")
    expected = sympy.sympify("12*s*(s + (k + 1)*t)/((k^2 - 1)*(2*s + (k + 2)*t))").subs("k", 3)
    assert same(wedge.unroll(k=3).delta_variance("theta", n=1), expected)


def test_random_slopes_on_fixed_occasions():
    growth = gs.Multilevel.parse("""
        u[i] = N(a, t) for i in 1..k; g[i] = N(b, w) for i in 1..k
        y[i,j] = u[i] + g[i]*j + N(0, s) for i in 1..k, j in 0..3
        latent u, g""")
    assert same(growth.delta_variance("b"), "(w + s/5)/k")  # 5 is Σ (j − 1.5)²


def test_two_crossed_indices_of_one_size():
    model = gs.Multilevel.parse("""
        a[i] = N(0, u) for i in 1..n; b[i] = N(0, v) for i in 1..n
        y[i,j] = a[i] + b[j] + N(0, s) for i in 1..n, j in 1..n""")
    assert same(model.var("mean(y)"), "(u + v)/n + s/n^2")
    assert same(model.cov("y[1,2]", "y[2,1]"), 0)


def test_fixed_effects_as_flat_priors():
    text = TRIAL.replace("mu", "b[j]") + "b[j] = N(0, inf) for j in 1..n"
    model = gs.Multilevel.parse(text)
    assert same(model.given("y").var("b[1] - b[2]"), "2*s/k")
    assert same(model.var("y[1,j] - y[2,j]"), "2*(s + t)")


def test_the_restricted_likelihood():
    density = gs.Multilevel.parse("mu = N(0, inf); y[j] = mu + N(0, s) for j in 1..n")
    y = np.array([1, 4, 2, 8, 5])
    expected = -(4 * math.log(2 * math.pi * 3) + math.log(5) + 5 * y.var() / 3) / 2
    found = with_arrays(density.marginal("y").log_density(), {"n": 5, "s": 3}, y=y)
    assert found == pytest.approx(expected)


@pytest.mark.parametrize("crossed", [True, False])
def test_the_delta_method_in_a_deep_design(crossed):
    text = CROSSED if crossed else CROSSED.replace(" + c[r]", "")
    variance = gs.Multilevel.parse(text).delta_variance("va/(va + vs)")
    sizes, values = {"k": 5, "m": 2, "n": 1, "q": 3}, {"va": 2, "vb": 3, "vc": 5, "vs": 7}

    def slope(*kept):
        blocks = [np.eye(n) if x in kept else np.ones((n, n)) for x, n in sizes.items()]
        return np.kron(np.kron(*blocks[:2]), np.kron(*blocks[2:]))

    slopes = {"va": slope("k"), "vs": slope(*sizes), "vb": slope("k", "m")}
    slopes |= {"vc": slope("q")} if crossed else {}
    K = np.linalg.inv(sum(values[name] * x for name, x in slopes.items()))
    information = [[np.trace(K @ p @ K @ q) / 2 for p in slopes.values()] for q in slopes.values()]
    gradient = np.array([7, -2, 0, 0][: len(slopes)]) / 81
    expected = gradient @ np.linalg.solve(information, gradient)
    assert evaluate(variance, sizes | values) == pytest.approx(expected)
