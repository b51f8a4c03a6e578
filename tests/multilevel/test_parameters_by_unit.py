"""Families of parameters: their members in queries, their values, and their estimates."""

import numpy as np
import pytest
import sympy

import gaussym as gs

parse = gs.Multilevel.parse
k, n, s, t = sympy.symbols("k n s t")
e, loading = sympy.IndexedBase("e"), sympy.IndexedBase("l")

FACTOR = "f = N(0, 1); x[i] = l[i]*f + N(0, e[i]) for i in 1..n; latent f"
SCALE = """
f[p] = N(0, v)                          for p in 1..k
x[p,i] = m[i] + l[i]*f[p] + N(0, e[i])  for p in 1..k, i in 1..n
latent f
"""
BLOCKS = """
u[i] = N(0, t)                       for i in 1..k
y[i,j] = mu + a[j] + u[i] + N(0, s)  for i in 1..k, j in 1..n
latent u
"""
SCHOOLS = "mu = N(0, inf); th[j] = N(mu, t) for j in 1..J; y[j] = N(th[j], s[j]) for j in 1..J"
LOADINGS, ERRORS = np.array([0.9, 0.5, 0.7, 1.2, 0.4, 0.8]), np.array([0.3, 1, 0.6, 2, 0.7, 0.5])


def test_a_numbered_member_in_a_query_is_the_models_own():
    assert parse(FACTOR).var("x[1] - l[1]*f") == e[1]
    assert parse(FACTOR).moments.var("x[2]/l[2]").expression == 1 + e[2] / loading[2] ** 2


def test_a_member_before_the_range_is_written_as_the_others_are():
    model = parse("x[0] = N(0, e[0]); x[i] = x[0] + N(0, e[i]) for i in 1..n")
    assert model.cov("x[0]/e[0]", "x[1]") == 1
    assert model.var("x[0]") == e[0]


def test_equal_correlations_beside_unequal_variances():
    model = parse("""y[i] = N(mu, e[i]^2) for i in 1..n
        cov(y[i], y[j]) = t*e[i]*e[j] for i in 1..n, j in i+1..n""").subs({"t": "3/10"})
    covariance = np.outer(ERRORS, ERRORS) * (0.3 + 0.7 * np.eye(6))
    assert at_scale(model.determinant(), 6) == pytest.approx(np.linalg.det(covariance))
    entry = model.precision("y[2]", "y[5]")
    assert at_scale(entry, 6) == pytest.approx(np.linalg.inv(covariance)[1, 4])


def test_the_restricted_density_of_groups_with_their_own_variances():
    model = parse("m[j] = N(0, inf) for j in 1..k; y[j,i] = N(m[j], e[j]) for j in 1..k, i in 1..n")
    density = model.marginal("y").log_density().subs({k: 1, n: 2}).doit()
    y = sympy.IndexedBase("y")
    # Integrating out the mean of two values leaves the density of their difference.
    value = density.subs({y[1, 1]: 3, y[1, 2]: 1, e[1]: 5})
    assert float(value) == pytest.approx(-np.log(2 * np.pi * 10) / 2 - 4 / 20)


def test_means_of_unequal_groups_have_one_kind_of_weight():
    model = parse("y[j] = N(mu, t + s/m[j]) for j in 1..k; known m, s")
    assert "= 2/Σⱼ(m[j]^2/(m[j]*t + s)^2)" in str(model.moments.delta_variance("t"))


def test_eight_schools_from_an_array_and_its_size():
    variances = [225, 100, 256, 121, 81, 121, 100, 324]
    model = parse(SCHOOLS).subs({"J": 8, "t": 25, "s": variances})
    assert float(model.given("y").var("mu")) == pytest.approx(20.178930298)


@pytest.mark.parametrize(
    ("values", "words", "mended", "variance"),
    [
        ({"l": [1, 2]}, "their number too", {"n": 2, "l": [1, 2], "e": 1}, 11),
        ({"e": "1 - l[i]^2"}, "one value for all", {"e": "1 - t^2", "l": "t", "n": 1}, 1),
    ],
)
def test_values_that_need_a_size(values, words, mended, variance):
    with pytest.raises(gs.ModelError, match=words):
        parse(FACTOR).subs(values)
    assert parse(FACTOR).subs(mended).var("sum(x)") == variance


def test_values_after_large_sizes():
    model = parse(SCALE).subs({"k": 50_000, "n": 2}).subs({"l": [1, 2], "e": 3, "v": 1})
    assert model.with_known("m").var("mean(x)") == sympy.Rational(15, 4 * 50_000)


@pytest.mark.parametrize("backend", ["flint", "symengine", "sympy"])
def test_contrasts_of_fixed_effects(backend):
    model = parse(BLOCKS, backend=backend)
    assert model.delta_variance("a[1] - a[2]") == 2 * s / k
    assert model.delta_variance("mu + a[j]") == (s + t) / k


@pytest.mark.parametrize(
    ("text", "estimand"),
    [(BLOCKS, "a[1]"), (SCALE, "v"), ("y[i] = N(a[i] + b[i], 1) for i in 1..n", "a[i]")],
)
def test_what_is_not_identified(text, estimand):
    with pytest.raises(gs.SingularMatrixError, match="do not identify"):
        parse(text).delta_variance(estimand)


def scale_covariance(count):
    """The inverse information about the loadings and the errors' variances, from one person."""
    slopes, errors, units = LOADINGS[:count], ERRORS[:count], np.eye(count)
    precision = np.linalg.inv(np.outer(slopes, slopes) + np.diag(errors))
    changes = [np.outer(x, slopes) + np.outer(slopes, x) for x in units] + [*map(np.diag, units)]
    information = [[np.trace(precision @ a @ precision @ b) / 2 for a in changes] for b in changes]
    return np.linalg.inv(information)


def at_scale(formula, count):
    values = {loading[i + 1]: x for i, x in enumerate(LOADINGS)}
    values |= {e[i + 1]: x for i, x in enumerate(ERRORS)}
    return float(formula.subs({k: 1, n: count}).doit().xreplace(values))


def test_the_variance_of_a_loading_needs_three_items():
    formula = parse(SCALE).subs({"v": 1}).moments.delta_variance("l[2]")
    assert formula.domain == (k >= 1, n >= 3)
    for count in 3, 6:
        assert at_scale(formula.expression, count) == pytest.approx(scale_covariance(count)[1, 1])


def test_the_variance_of_a_sum_of_parameters():
    total = "sum(l[i] for i in 1..n)^2 + sum(e[i] for i in 1..n)"
    gradient = np.repeat([2 * LOADINGS[:5].sum(), 1], 5)
    formula = parse(SCALE).subs({"v": 1}).delta_variance(total)
    assert at_scale(formula, 5) == pytest.approx(gradient @ scale_covariance(5) @ gradient)


def test_an_identified_product_of_unidentified_parameters():
    product = parse(SCALE).subs({"l": "b", "e": "s", "m": 0}).delta_variance("b^2*v")
    between = 2 * ((s + n * t) ** 2 + s**2 / (n - 1)) / (k * n**2)
    assert sympy.simplify(product.subs({"b": 1, "v": t}) - between) == 0


def test_a_factor_score_is_one_sum_over_the_persons_own_answers():
    score = str(parse(SCALE).subs({"v": 1}).given("x").moments.mean("f[p]"))
    assert "= Σᵢ(l[i]*(x[p,i] - m[i])/e[i])/(1 + Σᵢ(l[i]^2/e[i]))" in score


def test_a_matrix_of_ones_is_told_from_a_size_of_its_name():
    model = parse("u = N(0, t); y[j] = u + N(0, s) for j in 1..J").marginal("y")
    assert "I[J]/s - t*J[J]/(s*(s + J*t))" in str(model.precision())


def test_an_improper_variance_names_no_data_where_none_are_given():
    with pytest.raises(gs.ImproperError, match="infinite variance, since the prior of mu"):
        parse(SCHOOLS).var("y[j]")
