"""Total variances, from which the errors' own are solved."""

import re
from pathlib import Path
from random import Random

import numpy as np
import pytest
from click.testing import CliRunner

import gaussym as gs
from gaussym.cli import cli

SAVED = Path(__file__).parents[1] / "data" / "saved"
MEDIATION = "x = 0; m = a*x; y = b*m + c*x"


def standard(text, backend=None):
    return gs.Model.parse(text, backend=backend).with_variances(1)


def slope(model, y, on):
    return model.regression(y, on=on).scalar(on[0])


def test_bias_amplification(backend):
    model = standard("z = 0; u = 0; x = c3*z + c1*u; y = c0*x + c2*u", backend)
    assert slope(model, "y", ["x", "z"]) - "c0" == "c1*c2/(1 - c3^2)"


def test_controlling_for_an_outcomes_child(backend):
    model = standard("x = 0; y = a*x; z = d*y", backend)
    assert slope(model, "y", ["x", "z"]) == "a*(1 - d^2)/(1 - a^2*d^2)"


def test_m_bias(backend):
    text = "T = a*u; M = b*u + c*w; Y = d*w; cov(u, w) = rho\n"
    model = gs.Model.parse(text + "; ".join(f"var({x}) = 1" for x in "uwTMY"), backend=backend)
    expected = "a*d*(rho - (b + c*rho)*(c + b*rho))/(1 - (a*b + a*c*rho)^2)"
    assert slope(model, "Y", ["T", "M"]) == expected


def test_gain_score_and_ancova(backend):
    text = "A = 0; Z = al*A; P = b1*A; Y = tau*Z + b2*A; gain = Y - P"
    model = gs.Model.parse(text, backend=backend).with_variances(dict.fromkeys("AZPY", 1))
    assert slope(model, "gain", ["Z"]) == "tau + al*(b2 - b1)"
    assert slope(model, "Y", ["Z", "P"]) == "tau + al*b2*(1 - b1^2)/(1 - al^2*b1^2)"


def random_model(rng, feedback):
    """Small numbers in a random graph, and the total variances of some of its variables."""
    size = rng.randint(2, 4 if feedback else 6)
    order = rng.sample(range(size), size)
    slopes, errors = np.zeros((size, size)), np.eye(size)
    for k, i in enumerate(order):
        for j in order[:k]:
            slopes[i, j] = rng.choice((0, 1, -2, 1.5)) / 10
            slopes[j, i] = rng.choice((0, 0, 0.1)) * feedback
            errors[i, j] = errors[j, i] = rng.choice((0, 0, 0.1))
    stated = {i: rng.choice((1, 1.5)) for i in rng.sample(range(size), rng.randint(1, size))}
    return np.eye(size) - slopes, errors, stated


@pytest.mark.parametrize("feedback", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_only_the_stated_errors_change_and_treks_still_sum(seed, feedback):
    structure, errors, stated = random_model(Random(seed), feedback)
    if seed % 3 == 0:
        structure[0] *= 2
    model = gs.Model.from_matrices(structure, errors)
    model = model.with_variances({f"x{i}": total for i, total in stated.items()})
    solved, inverse = model.error_covariance().to_numpy(), np.linalg.inv(structure)
    covariance = inverse @ solved @ inverse.T
    assert [covariance[i, i] for i in stated] == pytest.approx(list(stated.values()))
    assert {(i, j) for i, j in np.argwhere(solved != errors)} <= {(i, i) for i in stated}
    for i, j in zip(*np.triu_indices(len(errors)), strict=True):
        treks = model.treks(f"x{i}", f"x{j}")
        products = [trek.product_scalar.to_float() for trek in treks]
        assert (treks.count, sum(products)) == (len(products), pytest.approx(covariance[i, j]))


def test_a_feedback_loop(backend):
    model = standard("x = a*y; y = b*x", backend)
    # Var(x) = (u + a²v)/(1 − ab)² and Var(y) = (v + b²u)/(1 − ab)², solved by hand.
    assert model.error_covariance().scalar("x", "x") == "(1 - a^2)*(1 - a*b)/(1 + a*b)"
    assert model.cov_scalar("x", "y") == "(a + b)/(1 + a*b)"


def test_wrights_rules(backend):
    model = standard(MEDIATION + "; z = d*x + N(0, v); w = N(0, 1); cov(z, w) = r", backend)

    def routes(x, y):
        return sorted(trek.text() for trek in model.treks(x, y))

    assert routes("m", "y") == ["m ← x → y: a*c", "m → y: b"]
    assert routes("y", "z") == ["y ← m ← x → z: a*b*d", "y ← x → z: c*d"]
    assert (routes("z", "w"), routes("y", "w"), routes("y", "y")) == (["z ↔ w: r"], [], ["y: 1"])


def test_the_top_of_a_trek_has_its_total_variance():
    model = gs.Model.parse("x = N(0, u); m = a*x + N(0, v); y = b*m; z = c*m; var(y) = g")
    ((trek),) = model.treks("y", "z")
    assert (trek.left, trek.product_scalar) == (("m", "y"), "b*c*(a^2*u + v)")


def test_do_keeps_the_solved_errors():
    model = standard(MEDIATION).do({"m": 0})
    assert model.cov_scalar("y", "y") == "1 - b^2 - 2*a*b*c"
    assert sum(trek.product_scalar for trek in model.treks("y", "y")) == "1 - b^2 - 2*a*b*c"
    assert gs.Model.parse(model.text()).covariance() == model.covariance()


def test_a_replaced_variance_is_put_into_what_uses_it():
    text = """
    x = N(0, s^2); z = N(0, u); cov(x, z) = r*s*sqrt(u)
    y = b*x + N(0, v); unexplained := v/4
    var(x) = 4; var(z) = 1; var(y) = 4
    """
    model = gs.Model.parse(text)
    assert (model.parameters, model.cov_scalar("x", "z")) == (("b", "r"), "2*r")
    assert model.defined_scalars == {"unexplained": "1 - b^2"}


def test_a_numeric_covariance_beside_errors_that_are_left_out():
    assert gs.Model.parse("var(x) = 9; var(y) = 1; cov(x, y) = 2").covariance() == [[9, 2], [2, 1]]
    with pytest.raises(gs.ModelError, match=r"line 1, .* correlation of x and y is beyond"):
        gs.Model.parse("var(x) = 1; var(y) = 1; cov(x, y) = 2")


def test_families_and_long_chains():
    text = "x[t] = (t > 0)*a*x[t-1] for t in 0..n\n"
    model = gs.Model.parse(text + "var(x) = g", {"n": 1200})
    assert model.error_covariance().scalar("x1200", "x1200") == "g*(1 - a^2)"
    assert model.treks("x0", "x1200").count == 1
    growing = gs.Model.parse(text + "var(x[t]) = t + 1 for t in 0..n", {"n": 2})
    assert growing.cov_scalar("x1", "x2") == "2*a"


def test_a_marker_gives_way_to_its_factors_variance():
    marked, free = (gs.Model.from_lavaan("f =~ x + y + z", std_lv=x) for x in (False, True))
    assert marked.with_variances(1).covariance() == free.with_variances(1).covariance()
    assert marked.with_variances(1).cov_scalar("x", "y") == "lambda_x*lambda_y"
    assert marked.with_variances({"f": "g"}).cov_scalar("x", "f") == "g"
    assert marked.with_variances(dict.fromkeys("xyz", 1)).cov_scalar("x", "y") == "lambda_y*v_f"
    tied = gs.Model.from_lavaan("f =~ a*x + a*y + z").with_variances(1)
    assert tied.cov_scalar("x", "y") == "lambda_x^2"
    assert gs.Model.from_lavaan("f =~ x; y ~ f").with_variances(1).parameters == ("b_y_f",)


def test_a_dagitty_model():
    model = gs.Model.from_dagitty("dag { x -> y; x <-> y }").with_variances(1)
    assert model.cov_scalar("x", "y") == "b_y_x + c_x_y"
    assert model.error_covariance().scalar("y", "y") == "1 - b_y_x^2 - 2*b_y_x*c_x_y"


def test_a_freed_marker_is_shared_by_groups_only_if_the_other_loadings_are():
    apart = gs.Groups.from_lavaan("f =~ x + y + z + w", groups=2).with_variances(1)
    assert apart["2"].cov_scalar("x", "y") == "lambda_x_g2*lambda_y_g2"
    assert apart.identify().degrees_of_freedom == 2 + 2
    equal = gs.Groups.from_lavaan("f =~ x + y + z + w", groups=2, group_equal=["loadings"])
    assert equal.with_variances(1)["2"].cov_scalar("x", "y") == "lambda_x*lambda_y"
    labelled = gs.Groups.from_lavaan("y ~ c(a, b)*x; y ~~ c(u, v)*y; d := u - v").with_variances(1)
    assert gs.Scalar(labelled.defined["d"]) == "(1 - a^2) - (1 - b^2)"


def test_a_family_takes_one_total_or_an_array():
    model = gs.Model.parse("x = N(0, 1); y[j] = b*x for j in 1..2")
    assert model.with_variances({"y": 2}).cov("y1", "y1") == 2
    assert model.with_variances({"y": [2, 3]}).cov("y2", "y2") == 3


def test_totals_are_printed_saved_and_drawn(backend):
    text = MEDIATION + "; cov(x, y) = k; ab := a*b; var(x) = g; var(m) = 1; var(y) = 1"
    model = gs.Model.parse(text, backend=backend)
    for again in gs.Model.parse(model.text()), gs.Model.from_json(model.to_json(), backend):
        assert again.text() == model.text()
        assert again.identify().moments == 4
        assert again.subs({"g": 1}).identify().moments == 3
    assert "var(x) = g" in model.text()
    assert r"\mathrm{Var}(x) &= g" in model.latex()
    assert "1 - a^2*g" in model.diagram().source
    assert model.subs({"g": 1}).standardized().defined_scalars == {"ab": "a*b"}


def test_a_saved_model_of_version_2_loads():
    text = (SAVED / "total-variances-2.json").read_text(encoding="utf-8")
    model = gs.Model.from_json(text)
    assert model.delta_variance_scalar("r") == "(1 - r^2)^2/n"
    assert model.to_json() + "\n" == text


@pytest.mark.parametrize(
    ("text", "variances", "message"),
    [
        ("x = 0; y = 2*x", 1, "y cannot have the total variance 1: its error would need"),
        ("x = 0; y = x + b*z; z = 0", 1, "the variance of y is negative: -b^2"),
        ("x = 0", -1, "the total variance of x is negative"),
        ("x = 0", {"y": 1}, "unknown variable 'y'"),
        ("x = 0", [1], "or a dictionary such as"),
        ("x = y/2; y = -2*x", 1, "do not determine their errors' variances"),
        ("x = N(0, v); y = b*x + N(0, v); d := v", 1, "v has no one value"),
        ("x = N(0, inf); y = x", {"y": 1}, "flat prior"),
    ],
)
def test_refusals(text, variances, message):
    with pytest.raises(gs.ModelError, match=re.escape(message)):
        gs.Model.parse(text).with_variances(variances)


def test_values_that_leave_a_negative_variance_are_refused():
    with pytest.raises(gs.ModelError, match=r"total variances.* the variance of m is negative"):
        standard(MEDIATION).subs({"a": 2})


def test_a_process_refuses_them():
    with pytest.raises(gs.ModelError, match=r"line 1, column 42: .* with_variances"):
        gs.Process.parse("x[0] = 0; x[t] = a*x[t-1] for t in 1..n; var(x) = 1")
    unrolled = gs.Process.parse("x[0] = 0; x[t] = a*x[t-1] for t in 1..n").unroll(2)
    assert unrolled.with_variances(1).cov_scalar("x0", "x2") == "a^2"


def test_the_command_line():
    def run(line):
        command, *options = line.split()
        result = CliRunner().invoke(cli, [command, "-", *options], input="x = 0; y = r*x")
        assert result.exit_code == 0, result.output
        return result.output

    assert "x → y  r" in run("explain x y --unit-variances")
    assert "0.075" in run("information --unit-variances --at r=0.5 --observations 100")
    assert "3/4" in run("derive --unit-variances --do x=1 --set r=0.5 --show V")


def test_groups_on_the_command_line():
    arguments = ["identify", "-", "--syntax", "lavaan", "--unit-variances"]
    result = CliRunner().invoke(cli, arguments, input="f =~ x + c(a, b)*y + z + w")
    assert "lambda_x_g1, lambda_x_g2" in " ".join(result.output.split())
    assert "4 degrees of freedom" in result.output
