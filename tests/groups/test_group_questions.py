"""Identification, information and standard errors of groups."""

import json
from pathlib import Path

import numpy as np
import pytest
import sympy

import gaussym as gs

FITS = json.loads((Path(__file__).parents[1] / "data" / "lavaan_group_fits.json").read_text())


def groups_of(backend=None, **texts):
    return gs.Groups({name: gs.Model.parse(text, backend=backend) for name, text in texts.items()})


def same(result, expected):
    return sympy.cancel(result - sympy.sympify(expected)) == 0


def fitted(name, backend=None):
    """The groups, with lavaan's estimates and standard errors by gaussym's names."""
    fit = FITS[name]
    groups = gs.Groups.from_lavaan(fit["script"], backend, groups=2)
    names = [row.value for row in gs.parameter_table(fit["script"], groups=2)]
    estimates, errors = (
        {k: x for k, x in zip(names, fit[key], strict=True) if k in groups.parameters}
        for key in ("estimates", "errors")
    )
    return groups, estimates, errors | dict(fit["defined"])


@pytest.mark.parametrize("name", FITS)
def test_standard_errors_and_degrees_of_freedom_are_lavaans(name):
    groups, estimates, errors = fitted(name)
    assert groups.standard_errors(estimates, FITS[name]["sizes"]) == pytest.approx(errors, rel=1e-5)
    found = groups.identify()
    assert (bool(found), found.degrees_of_freedom) == (True, FITS[name]["degrees_of_freedom"])


def test_every_route_gives_the_twins_standard_error(backend):
    twins, estimates, errors = fitted("twins", backend)
    assert twins.sizes == {"mz": 534, "dz": 328}
    assert twins.standard_errors(estimates) == pytest.approx(errors, rel=1e-5)
    sizes = {"p": 534, "q": 328}
    variances = [
        twins.delta_variance("a").subs(estimates),
        twins.delta_variance("a", n=["p", "q"]).subs(estimates | sizes),
        twins.delta_variance("a", estimates),
        twins.delta_variance("a", estimates, ["p", "q"]).subs(sizes),
        twins.delta_variance("a", estimates, ["267*k", "164*k"]).subs("k", 2),
        np.linalg.inv(twins.fisher_information().to_numpy(estimates))[0, 0],
        np.linalg.inv(twins.fisher_information(estimates).to_numpy())[0, 0],
    ]
    assert list(map(float, variances)) == pytest.approx([errors["a"] ** 2] * 7, rel=1e-5)


def test_two_samples_have_the_textbook_variances(backend):
    welch = groups_of(backend, a="y = N(p, u)", b="y = N(q, v)")
    assert same(welch.delta_variance("p - q"), "u/n_a + v/n_b")
    assert same(welch.delta_variance("log(u/v)"), "2/n_a + 2/n_b")
    assert same(welch.subs({"u": "v"}).delta_variance("v"), "2*v**2/(n_a + n_b)")
    assert same(welch.subs({"q": "p"}).delta_variance("p"), "1/(n_a/u + n_b/v)")
    assert welch.fisher_information(n={"b": 3, "a": 2}) == gs.diagonal(
        ["2/u", "3/v", "1/u^2", "3/(2*v^2)"], backend
    )


def test_a_formula_with_latent_variables_weighs_each_group():
    groups = gs.Groups.from_lavaan(
        "f =~ x + k*y; f ~~ c(s, t)*f; x ~~ u*x; y ~~ w*y", meanstructure=False
    )
    values = {"k": 0.8, "s": 1.5, "t": 0.4, "u": 0.7, "w": 0.3}

    def information(variance, size):
        def covariance(x):
            loadings = np.array([1, x["k"]])
            return x[variance] * np.outer(loadings, loadings) + np.diag([x["u"], x["w"]])

        moved = [covariance(values | {k: x + 1e-20j}).imag / 1e-20 for k, x in values.items()]
        slopes = [np.linalg.solve(covariance(values), x) for x in moved]
        return size / 2 * np.array([[np.trace(p @ q) for p in slopes] for q in slopes])

    expected = np.linalg.inv(information("s", 30) + information("t", 70))[0, 0]
    formula = groups.delta_variance("k")
    assert float(formula.subs(values | {"n_1": 30, "n_2": 70})) == pytest.approx(expected)


def test_a_group_may_lack_variables():
    """Anderson's variance of a mean, where y is missing in a part of the sample."""
    model = gs.Model.parse("x = N(m, u); y = c + b*x + N(0, v); mean_y := c + b*m")
    design = gs.Groups({"whole": model, "part": model.marginal("x")})
    assert same(design.delta_variance("mean_y"), "v/n_whole + b**2*u/(n_whole + n_part)")
    assert (design.identify().moments, design.identify().degrees_of_freedom) == (7, 2)


def test_a_group_may_be_conditional():
    model = gs.Model.parse("x = N(0, 1); y = c + b*x + N(0, v)")
    doses = gs.Groups({"low": model.given({"x": 0}), "high": model.given({"x": "dose"})})
    assert same(doses.delta_variance("b"), "v*(1/n_low + 1/n_high)/dose**2")
    at = {"b": 1, "c": 0, "v": 4, "dose": 2}
    assert doses.standard_errors(at, [8, 8], "b") == pytest.approx({"b": 0.5})


def test_an_exact_relation_in_one_group_gives_its_parameter_to_all():
    groups = groups_of(exact="x = N(0, u); y = b*x", noisy="x = N(0, u); y = b*x + N(0, v)")
    at = {"b": 1, "u": 1, "v": 2}
    assert groups.delta_variance("b") == 0
    assert same(groups.delta_variance("v"), "2*v**2/n_noisy")
    assert float(groups.delta_variance("v", at).subs("n_noisy", 8)) == pytest.approx(1)
    assert groups.identify().moments == 2 + 3
    with pytest.raises(gs.SingularMatrixError, match=r"in the group exact, .* infinite"):
        groups.fisher_information()


def test_groups_identify_what_none_does_alone():
    groups = groups_of(one="y = N(0, a + b + c*d)", two="y = N(0, a + 2*b + c*d)")
    found = groups.identify("a + c*d")
    assert (found.identified, found.tradeoffs) == (("b",), (("a", "c", "d"),))
    assert found.expressions == {"a + c*d": True}
    assert same(groups.delta_variance("b", n=[2, 2]), "(a + b + c*d)**2 + (a + 2*b + c*d)**2")
    with pytest.raises(gs.SingularMatrixError, match="no variance exists for a"):
        groups.delta_variance("a")


def test_the_means_of_all_groups_count_if_one_has_any():
    groups = groups_of(control="y = N(0, v)", treated="y = N(d, v)")
    assert groups.identify().degrees_of_freedom == 2
    jacobian = groups.jacobian()
    assert jacobian == [[0, 1], [0, 0], [0, 1], [1, 0]]
    assert jacobian.row_names[1] == "mean(y) in control"
    # lavaan() fixes the intercepts at 0, and counts the means all the same.
    assert gs.Groups.from_lavaan("y ~~ y", groups=2, function="lavaan").identify().moments == 4


@pytest.mark.parametrize(
    ("n", "words"),
    [
        (None, r"need sample sizes, not n_a and n_b.*n=\[100, 100\]"),
        (200, r"one sample size is given for the groups a and b.*n=\[100, 100\]"),
        ("n", "one sample size"),
        ([1, 2, 3], "3 sample sizes"),
        ({"a": 100}, "no sample size is given for b"),
        ({"a": 100, "bb": 100}, "did you mean 'b'"),
        ([100, 0], "of b is 0"),
        ([100, None], "no sample size is given for b"),
    ],
)
def test_sizes_that_could_be_misread_are_refused(n, words):
    groups = groups_of(a="y = N(m, 2)", b="y = N(m, 2)")
    with pytest.raises(gs.ModelError, match=words):
        groups.standard_errors({"m": 0}, n)
    assert groups.standard_errors({"m": 0}, [100, 100]) == pytest.approx({"m": 0.1})


def test_a_size_is_never_a_parameter():
    groups = groups_of(a="y = N(m, n_a)", b="y = N(m, n_a)")
    assert same(groups.delta_variance("m"), "n_a/(n_a_ + n_b)")
    with pytest.raises(gs.ModelError, match="n_a is a parameter"):
        groups.delta_variance("m", n=["n_a", "n_b"])


def test_a_fault_at_some_values_names_its_group():
    groups = groups_of(a="y = N(m, u)", b="y = N(m, v)")
    with pytest.raises(gs.SingularMatrixError, match="in the group b, V is not positive"):
        groups.standard_errors({"m": 0, "u": 1, "v": -1}, [10, 10])
    with pytest.raises(gs.ModelError, match="no number is given for u and v"):
        groups.standard_errors({"m": 0}, [10, 10])


def test_a_known_constant_is_known_in_every_group():
    groups = groups_of(a="y = N(m, v/k); known k", b="y = N(m, v*k)")
    with pytest.raises(gs.ModelError, match="k is known in the group a, and estimated in another"):
        groups.identify()
    assert same(groups.with_known("k").delta_variance("m"), "v/(n_a*k + n_b/k)")


def test_flat_priors_leave_each_group_its_contrasts():
    text = "m = N(0, inf); y[i] = m + N(0, v) for i in 1..{}; latent m"
    groups = groups_of(pairs=text.format(2), triples=text.format(3))
    assert same(groups.delta_variance("v"), "2*v**2/(n_pairs + 2*n_triples)")
    assert groups.standard_errors({"v": 1}, [2, 3]) == pytest.approx({"v": 0.5})
