"""Changing, printing and saving a multilevel model, and following what its errors say."""

import json
import math
import pickle

import pytest
import sympy

import gaussym as gs
from gaussym.multilevel.strata import Stratum

parse = gs.Multilevel.parse
k, n, s, t = sympy.symbols("k n s t")

TRIAL = "u[i] = N(0, t) for i in 1..k\ny[i,j] = mu + u[i] + N(0, s) for i in 1..k, j in 1..n"
ITEMS = "f = N(0, 1); x[i] = l[i]*f + N(0, e[i]) for i in 1..n"
PLAIN = "x[i] = N(0, 1) for i in 1..n\n"


@pytest.fixture(scope="module")
def trial():
    return parse(TRIAL)


def test_the_notation_of_the_books(trial):
    assert "E(u[i] | y) = n*t*(ȳ[i,·] - mu)/(s + n*t)" in str(trial.given("y").formulas())
    data = trial.marginal("y")
    assert "Cov(y[i,j], y[l,m]) = s*δᵢₗ*δⱼₘ + t*δᵢₗ" in str(data.covariance())
    assert "s*I[k]⊗I[n] + t*I[k]⊗J[n]" in str(data.covariance())
    assert "Σᵢⱼ((y[i,j] - ȳ[i,·])^2)/s" in " ".join(str(data.moments.log_density()).split())
    assert r"\bar{y}_{i,\cdot}" in trial.given("y").moments.mean("u[i]").latex()
    assert r"\sum_{i=1}^{n} \frac{l_{i}^{2}}{e_{i}}" in parse(ITEMS).precision()._repr_latex_()
    assert r"i = 1, \dots, k" in trial._repr_latex_()


def test_forms(trial):
    formula = trial.moments.covariance("mean(y)", "mean(y)")
    assert formula.text().startswith("Var(mean(y)) = (s/n + t)/k")
    assert formula.text(form="expanded").startswith("Var(mean(y)) = (n*t + s)/(k*n)")


def test_json_and_pickle(trial):
    (entry,) = json.loads(trial.marginal("u").covariance().to_json())["V"]
    assert sympy.sympify(entry["formula"]) == t * sympy.KroneckerDelta(*sympy.symbols("i l"))
    again = parse("\n".join(trial.subs({"t": "2*s"}).to_dict()["equations"]))
    assert again.var("y[1,1]") == 3 * s
    assert pickle.loads(pickle.dumps(trial.given("y"))).var("u[1]") == s * t / (s + n * t)


def test_a_model_prints_as_it_is_read():
    text = PLAIN + "d[i] = sum(x[j]*(j != i) for j in 1..n) - mean(x) for i in 1..n"
    assert parse(str(parse(text))).var("d[1]").subs("n", 4) == sympy.Rational(7, 4)


def test_values(trial):
    assert trial.subs({"n": 1000}).given("y").var("u[i]") == s * t / (s + 1000 * t)
    assert trial.subs({"n": 1}).var("y[i,1]") == s + t
    assert trial.subs({"n": 2}).given("y[i,1]").var("u[i]") == s * t / (s + t)
    assert trial.subs({"t": math.inf}).given("y").var("u[i]") == s / n
    assert trial.subs({"s": "t", "t": "s"}).subs({"s": 0}).var("y[1,1]") == t
    assert parse(ITEMS).subs({"l": 1, "e": "s"}).given("x").var("f") == s / (n + s)
    assert parse(ITEMS).given({"f": 2}).mean("x[3]") == 2 * sympy.IndexedBase("l")[3]
    assert trial.subs({"t": 1}).parameters == ("mu", "s")


def test_values_reach_earlier_expressions_but_not_later_ones():
    data = parse("y[j] = N(mu, s) for j in 1..n; z = N(0, 1); w = z")
    assert data.subs({"mu": "2*mu"}).delta_variance("mu") == s / (4 * n)
    assert data.given({"z": "mu"}).subs({"mu": 3}).mean("w") == 3
    assert data.marginal("s*mean(y)").subs({"s": 2}).determinant() == 8 / n


def test_given_variables_without_errors():
    model = parse("x[i] = a for i in 1..n; y[i] = x[i] + N(0, s) for i in 1..n")
    assert model.given("x").determinant() == s**n


def test_a_view_unrolls(trial):
    means = trial.given("mean(y[i,j] for j in 1..n)").marginal("u").unroll(k=2, n=3)
    assert means.variables == ("u1", "u2")
    assert sympy.cancel(means.var("u1") - s * t / (s + 3 * t)) == 0


def test_the_sizes_for_which_a_formula_holds(trial):
    assert trial.moments.mean("y[3,j]").domain == (k >= 3, n >= 1)
    assert trial.marginal("y").moments.delta_variance("s + t").domain == (k >= 1, n >= 1)
    assert trial.marginal("y").moments.delta_variance("t").domain == (k >= 1, n >= 2)
    # For n = 1 the others' sum is 0 and says nothing, though the formula has no pole there.
    others = parse(PLAIN + "z[i] = sum(x[j]*(j != i) for j in 1..n) for i in 1..n")
    assert others.given("z").moments.covariance("x[i]", "x[i]").domain == (n >= 2,)


def test_a_wrong_formula_is_not_returned(monkeypatch):
    monkeypatch.setattr(Stratum, "averaged", lambda self, indices: self.design.atoms.one)
    with pytest.raises(gs.GaussymError, match="fails its check"):
        parse(TRIAL).var("mean(y)")


@pytest.mark.parametrize(
    ("line", "words", "variance"),
    [
        ("y[i,j] = x[i] for i in 1..n, j in 1..i", "unbalanced", 14),
        ("y[i] = i*x[i] for i in 1..n", "function of the index i", 14),
        ("y[i] = (i > 1)*x[i] for i in 1..n", "sets some units apart", 2),
        ("y[i] = x[i] for i in 2..n", "runs over 1..n, but here over 2..n", 2),
        ("y[i,j] = x[i] + x[j] for i in 1..n, j in 1..n", "pairs of the same units", 108),
        ("y[i,j] = x[i] + a[i] + b[j] for i in 1..n, j in 1..n", "two indices", 27),
        ("y[i] = sum(x[j]*(j < i) for j in 1..n) for i in 1..n", "order of the units", 5),
        ("y = x[n]", "neither a range's letter", 1),
        (
            "y[i] = N(0, 1) for i in 1..n; cov(x[i], y[j]) = c for i in 1..n, j in i+1..n",
            "order of the units",
            3,
        ),
    ],
)
def test_what_is_refused_unrolls(line, words, variance):
    model = parse(PLAIN + line)
    with pytest.raises(gs.NeedsSizesError, match=f"line 2, .*{words}.*unroll"):
        model.var("sum(y)")
    assert model.unroll(n=3).var("sum(y)") == variance


def test_each_range_of_an_equation_is_an_index():
    with pytest.raises(gs.ModelError, match="make that its index"):
        parse("y = N(0, s) for j in 1..n")


def test_the_factors_of_a_determinant_have_no_stray_sign():
    model = parse("""y[i] = N(0, s) for i in 1..n
        cov(y[i], y[j]) = c*(i != j) for i in 1..n, j in 1..n""")
    assert "(s - c)^(n - 1)" in str(model.moments.determinant())


def test_a_lag_names_the_process():
    text = "x[0] = 0\nx[t] = x[t-1] + N(0, 1) for t in 1..n"
    with pytest.raises(gs.LagError, match=r"line 2, .*Process\.parse"):
        parse(text)
    assert gs.Process.parse(text).cov("x[t]", "x[t]") == t


@pytest.mark.parametrize(
    ("wrong", "words", "mended", "answer"),
    [
        (lambda m: m.var("y"), r"such as y\[i,j\]", lambda m: m.var("y[i,j]"), s + t),
        (lambda m: m.var("y[i]"), r"like y\[i,j\]", lambda m: m.var("y[i,j]"), s + t),
        (lambda m: m.var("y[i,k]"), "k is a size", lambda m: m.var("y[i,q]"), s + t),
        (lambda m: m.var("y[i,j+1]"), "write q for", lambda m: m.var("y[i,q]"), s + t),
        (lambda m: m.var("uu"), "unknown variable", lambda m: m.var("u[1]"), t),
        (
            lambda m: m.subs({"tt": 1}),
            "did you mean 't'",
            lambda m: m.subs({"t": 1}).var("u[1]"),
            1,
        ),
        (lambda m: m.unroll(3), "by name", lambda m: m.unroll(k=1, n=3).var("u1"), t),
        (
            lambda m: m.subs({"k": 2}).var("u[3]"),
            "only for k ≥ 3",
            lambda m: m.subs({"k": 3}).var("u[3]"),
            t,
        ),
        (
            lambda m: m.given("u[9]"),
            "sets the unit 9 apart.*unroll",
            lambda m: m.unroll(k=9, n=1).given("u[9]").var("y[9,1]"),
            s,
        ),
        (
            lambda m: m.given({"u": [1, 2]}),
            "without values",
            lambda m: m.given("u").var("y[1,1]"),
            s,
        ),
        (
            lambda m: m.precision("mean(u)", "mean(u)"),
            "choose others with marginal",
            lambda m: m.marginal("mean(u)").precision("mean(u)", "mean(u)"),
            k / t,
        ),
    ],
)
def test_remedies(trial, wrong, words, mended, answer):
    with pytest.raises(gs.ModelError, match=words):
        wrong(trial)
    assert mended(trial) == answer


def test_a_constant_that_only_a_definition_has():
    model = parse("y[i] = N(m, s) for i in 1..n; known c; z := c*m")
    assert model.delta_variance("z") == sympy.Symbol("c") ** 2 * s / n
