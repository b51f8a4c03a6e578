"""Conditioning on single units, and the information and the density given some variables."""

import numpy as np
import pytest
import sympy

import gaussym as gs
from random_designs import evaluate, number

parse = gs.Multilevel.parse
k, n, s, t = sympy.symbols("k n s t")
e = sympy.IndexedBase("e")

TRIAL = "u[i] = N(0, t) for i in 1..k; y[i,j] = u[i] + N(0, s) for i in 1..k, j in 1..n"
FACTOR = "f = N(0, v); x[i] = l[i]*f + N(0, e[i]) for i in 1..n; latent f"
REGRESSION = "x[i] = N(m, v) for i in 1..n; y[i] = a + b*x[i] + N(0, s) for i in 1..n"


def test_one_group_tells_only_of_its_own_effect():
    variance = parse(TRIAL).given("y[1,j]").var("u[i]")
    assert sympy.cancel(variance.subs("i", 1) - s * t / (s + n * t)) == 0
    assert variance.subs("i", 2) == t


def test_a_letter_covers_the_given_members_too():
    text = "y[i] = N(0, v) for i in 1..n; cov(y[i], y[j]) = c for i in 1..n, j in i+1..n"
    model = parse(text).given(["y[1]", "y[3]"])
    mean, covariance, precision = model.mean("y[p]"), model.cov("y[p]", "y[q]"), model.precision
    V = number("c") + (number("v") - number("c")) * np.eye(6)
    gain = V[:, [0, 2]] @ np.linalg.inv(V[np.ix_([0, 2], [0, 2])])
    for p, q in np.ndindex(6, 6):
        scope = {"n": 6, "p": p + 1, "q": q + 1}
        assert evaluate(mean, scope) == pytest.approx(gain[p] @ [number("y", 1), number("y", 3)])
        assert evaluate(covariance, scope) == pytest.approx((V - gain @ V[[0, 2]])[p, q])
    entry = precision("y[p]", "y[q]")
    for p, q in (2, 2), (2, 5), (4, 4), (6, 4):
        value = evaluate(entry, {"n": 6, "p": p, "q": q})
        assert value == pytest.approx(np.linalg.inv(V)[p - 1, q - 1])


def test_the_other_units_are_named_as_such():
    posterior = parse(FACTOR).given({"x[1]": 0}).given("x[2]").marginal("x")
    assert posterior.variables == ("x[i]",)
    assert "i ≥ 3" in str(posterior.formulas("mean"))
    assert "Σ[i≥2](l[i]^2/e[i])" in str(parse(FACTOR).subs({"l[1]": 1}).given("x").moments.var("f"))


def test_a_value_for_one_member_outlasts_one_for_its_family():
    model = parse(FACTOR).subs({"l[1]": 1}).subs({"l": 2, "v": 1})
    assert [model.cov("f", "x[i]").subs("i", unit) for unit in (1, 2)] == [1, 2]
    assert model.unroll(n=2).cov("x1", "x2") == 2


def test_a_declaration_of_one_member_is_not_taken_for_the_family():
    model = parse("y[i] = N(l[i], 1) for i in 1..n; known l[1]")
    assert model.delta_variance("l[1] + l[2]") == 1


def test_a_given_size_with_no_unit_to_spare():
    assert parse(TRIAL).subs({"k": 2}).given("y[2,j]").var("u[2]") == s * t / (s + n * t)


def test_the_variance_of_a_slope_given_the_covariate():
    model = parse(REGRESSION).given("x")
    assert "= s/Σᵢ((x[i] - x̄)^2)\n    for n ≥ 2" in str(model.moments.delta_variance("b"))
    information = model.fisher_information()
    for size in 1, 6:
        design = np.array([[1, number("x", i + 1)] for i in range(size)])
        found = [[evaluate(information[p, q], {"n": size}) for q in "ab"] for p in "ab"]
        assert found == pytest.approx(design.T @ design / number("s"))


def test_the_information_given_the_factor():
    information = parse(FACTOR).given("f").fisher_information()
    assert information["l", "l"].subs("p", "i") == sympy.Symbol("f") ** 2 / e[sympy.Symbol("i")]


@pytest.mark.parametrize(
    ("text", "kept", "square"),
    [
        (REGRESSION, ["x", "y"], "Σᵢ((y[i] - ȳ - b*(x[i] - x̄))^2)/s"),
        (FACTOR, ["f", "x"], "Σᵢ((x[i] - f*l[i])^2/e[i])"),
        (
            "x[i] = N(0, s) for i in 1..k; y[j] = N(0, s) for j in 1..n",
            ["x", "y"],
            "(k + n)*log(s)",
        ),
    ],
)
def test_a_density_is_in_squares_of_residuals(text, kept, square):
    assert square in " ".join(str(parse(text).marginal(kept).moments.log_density()).split())


@pytest.mark.parametrize("values", [{}, {"l[1]": 1}])
def test_a_loading_given_the_factor_is_a_slope_through_the_origin(values):
    variance = parse(FACTOR).subs(values).given("f").delta_variance("l[2]")
    assert variance == e[2] / sympy.Symbol("f") ** 2


def test_a_difference_of_parameters_is_no_pole():
    model = parse("; ".join(f"y{x}[i] = N({x}, s) for i in 1..n" for x in "abcdefghpqrw"))
    a, h = sympy.symbols("a h")
    assert sympy.cancel(model.delta_variance("1/(a - h)") - 2 * s / (n * (a - h) ** 4)) == 0


def test_the_last_unit_is_not_taken_for_all():
    for step in parse(FACTOR).given, parse(FACTOR).marginal:
        with pytest.raises(gs.ModelError, match="sets the last unit apart"):
            step("x[n]")
    variance = parse(FACTOR).subs({"n": 3, "l": 1, "e": 1, "v": 1}).given("x[n]").var("f")
    assert variance == sympy.Rational(1, 2)


def test_a_letter_covers_the_marker_item():
    model = parse(FACTOR).subs({"l[1]": 1}).marginal("x")
    covariance, precision = model.cov("x[p]", "x[q]"), model.precision("x[p]", "x[q]")
    V = factor_covariance([1, number("l", 2), number("l", 3)])
    for p, q in np.ndindex(3, 3):
        scope = {"n": 3, "p": p + 1, "q": q + 1}
        assert evaluate(covariance, scope) == pytest.approx(V[p, q])
        assert evaluate(precision, scope) == pytest.approx(np.linalg.inv(V)[p, q])


def factor_covariance(loadings):
    errors = [number("e", i + 1) for i in range(len(loadings))]
    return number("v") * np.outer(loadings, loadings) + np.diag(errors)


def test_two_loadings_that_are_equal():
    model = parse(FACTOR).subs({"l[1]": "l[2]"})
    V = factor_covariance([number("l", 2), number("l", 2), number("l", 3)])
    assert evaluate(model.marginal("x").determinant(), {"n": 3}) == pytest.approx(np.linalg.det(V))
    pooled = 1 / (sympy.Symbol("f") ** 2 * (1 / e[1] + 1 / e[2]))
    assert sympy.cancel(model.given("f").delta_variance("l[2]") - pooled) == 0


@pytest.mark.parametrize("values", [{"l[1]": 1, "l": 2}, {"l": 2, "l[1]": 1}])
def test_values_for_a_member_and_its_family_at_once(values):
    model = parse(FACTOR).subs(values | {"v": 1})
    assert model.cov("x[1]", "x[2]") == model.unroll(n=2).cov("x1", "x2") == 2


def test_equal_products_of_deltas_are_collected():
    formula = parse("y[i] = N(0, s) for i in 1..n").given("y[2]").cov("y[p]", "y[q]")
    p, q, delta = *sympy.symbols("p q"), sympy.KroneckerDelta
    assert formula == s * delta(p, q) - s * delta(p, 2) * delta(q, 2)


def test_a_row_of_the_information_says_which_units_it_is_of():
    model = parse(FACTOR).subs({"l[1]": 1}).given("f")
    table = model.fisher_information()
    assert table["e[1]", "e[1]"] == 1 / (2 * e[1] ** 2)
    assert str(table.formulas["e1", "e[i]"]) == "I(e[1], e[p] | f) = 0\n    for n ≥ 2, p ≥ 2"
    assert str(table).endswith("for n ≥ 2, p ≥ 2, i ≥ 2")
    means = model.formulas("mean").to_dict()["mean"]
    assert [x["domain"] for x in means] == [["n ≥ 2"], ["n ≥ 2", "i ≥ 2"]]


def test_a_value_for_a_member_that_does_not_exist():
    with pytest.raises(gs.ModelError, match=r"there is no l\[0\]"):
        parse(FACTOR).subs({"l[0]": 1})
    assert parse(FACTOR.replace("1..n", "0..n")).subs({"l[0]": 2, "v": 1}).cov("f", "x[0]") == 2
    assert parse(FACTOR).subs({"l[7]": 2, "v": 1}).unroll(n=7).cov("f", "x7") == 2


def test_a_value_for_a_family_reaches_into_an_earlier_value():
    model = parse(FACTOR).subs({"l[1]": "2*l[2]"}).subs({"l": 3, "v": 1})
    assert model.cov("x[1]", "x[3]") == 6 * 3


def test_terms_that_cancel_are_left_out():
    model = parse(TRIAL).given("y[2,1]").marginal("y")
    entry = model.precision("y[p,q]", "y[p,q]")
    assert not entry.has(sympy.KroneckerDelta(sympy.Symbol("p"), 1))
    assert sympy.cancel(entry.subs({"p": 1, "q": 1}) - (1 - t / (s + n * t)) / s) == 0


def test_a_sum_shows_its_start_unless_that_is_1():
    model = parse(FACTOR.replace("1..n", "0..n"))
    assert "Σ[i≥0](l[i]^2/e[i])" in str(model.given("x").moments.var("f"))
    assert "Σᵢ(l[i]^2/e[i])" in str(model.subs({"l[0]": 1}).given("x").moments.var("f"))


def test_an_estimand_does_not_cover_a_replaced_member():
    model = parse("y[i,j] = N(l[i], s) for i in 1..n, j in 1..k").subs({"l[1]": 1})
    with pytest.raises(gs.ModelError, match="covers l1, which subs has replaced"):
        model.delta_variance("l[p]")
    assert model.delta_variance("l[2]") == s / k
