"""Groups with steps, total variances, families, flat priors and changed models."""

import numpy as np
import pytest
import sympy

import gaussym as gs

PAIR = "p1 = N(mu, a + c + e); p2 = N(mu, a + c + e); cov(p1, p2) = r*a + c"
TWINS = """
A1 =~ NA*p1 + a*p1; A2 =~ NA*p2 + a*p2; C =~ NA*p1 + c*p1 + c*p2
A1 ~~ 1*A1 + c(1, 0.5)*A2 + 0*C; A2 ~~ 1*A2 + 0*C; C ~~ 1*C
p1 ~~ e*p1; p2 ~~ e*p2
h := a^2/(a^2 + c^2 + e)
"""


def groups_of(backend=None, **texts):
    return gs.Groups({name: gs.Model.parse(text, backend=backend) for name, text in texts.items()})


def twins(backend=None):
    pair = gs.Model.parse(PAIR, backend=backend)
    return gs.Groups({"mz": pair.subs({"r": 1}), "dz": pair.subs({"r": 0.5})})


def twin_information(a, c, e, sizes):
    """In the order a, c, e, mu."""
    total = np.zeros((4, 4))
    for r, n in zip([1, 0.5], sizes, strict=True):
        slopes = [np.array([[1, r], [r, 1]]), np.ones((2, 2)), np.eye(2)]
        k = np.linalg.inv(a * slopes[0] + c * slopes[1] + e * slopes[2])
        total[:3, :3] += [[n / 2 * np.trace(k @ x @ k @ y) for x in slopes] for y in slopes]
        total[3, 3] += n * k.sum()
    return total


def test_steps_weigh_each_group_by_its_size(backend):
    steps, at = twins(backend).steps, {"a": 0.5, "c": 0.2, "e": 0.3, "mu": 1}
    expected = twin_information(0.5, 0.2, 0.3, [40, 60])
    assert steps.fisher_information().compile()(at, n_mz=40, n_dz=60) == pytest.approx(expected)
    assert steps.fisher_information(at, [40, 60]).expand().to_numpy() == pytest.approx(expected)
    variance = steps.delta_variance("a", n=["2*k", "3*k"]).compile()(at, k=20)
    assert variance.item() == pytest.approx(np.linalg.inv(expected)[0, 0])


def test_steps_of_groups_with_parameters_of_their_own():
    steps = groups_of(a="y = N(m, u^2)", b="z = N(0, v)").steps
    jacobian = steps.jacobian().expand()
    assert jacobian.row_names == ("var(y) in a", "mean(y) in a", "var(z) in b", "mean(z) in b")
    assert jacobian.to_numpy({"u": 3}).tolist() == [[0, 6, 0], [1, 0, 0], [0, 0, 1], [0, 0, 0]]
    information = steps.fisher_information(n=[4, 8]).compile()(u=2, v=1)
    assert information == pytest.approx(np.diag([1, 2, 4]))


def test_unit_variances_give_falconers_formula():
    groups = gs.Groups.from_lavaan(TWINS, meanstructure=False).with_variances(1)
    at = {"a": 0.7, "c": 0.5}
    expected = 4 * ((1 - 0.74**2) ** 2 / 400 + (1 - 0.495**2) ** 2 / 600)
    assert groups.defined_scalars["h"] == "a^2"
    assert groups.standard_errors(at, [400, 600])["h"] == pytest.approx(expected**0.5)
    assert groups.steps.delta_variance("h", n=[400, 600]).compile()(at) == pytest.approx(expected)


def test_a_definition_across_groups_takes_the_solved_variances():
    groups = gs.Groups.from_lavaan("y ~ c(a, b)*x; y ~~ c(u, v)*y; gap := u - v")
    assert groups.with_variances(1).defined_scalars["gap"] == "b^2 - a^2"


def test_groups_must_agree_on_a_solved_variance_that_is_used():
    text = "y ~ c(a, b)*x; y ~~ v*y; gap := v*(a - b)"
    with pytest.raises(gs.ModelError, match="gap is defined by v, which has no one value"):
        gs.Groups.from_lavaan(text).with_variances(1)
    mended = gs.Groups.from_lavaan(text.replace("v*(a - b)", "a - b")).with_variances(1)
    assert mended.defined_scalars["gap"] == "a - b"


def test_the_models_definitions_follow_a_map():
    text = "x = N(0, 1); y = {}*x + N(0, v); noise := v"
    models = groups_of(one=text.format("a"), two=text.format("b"))
    groups = gs.Groups(models, sizes=[10, 20], definitions={"gap": "a - b"})
    changed = groups.map(lambda model: model.with_variances(1))
    assert changed.defined_scalars == {
        "gap": "a - b",
        "noise_one": "1 - a^2",
        "noise_two": "1 - b^2",
    }
    assert groups.map(lambda model: model.subs({"v": "s^2"})).defined_scalars["noise"] == "s^2"
    assert list(groups.map(lambda model: model.marginal("y")).defined) == ["noise", "gap"]


def test_a_definition_stays_apart_from_another_groups_parameter():
    groups = groups_of(a="y = N(m, 1); k := 2*m", b="y = N(k, 1)")
    assert groups.standard_errors({"m": 0, "k": 0}, [4, 16]) == {"k": 0.25, "m": 0.5, "k_a": 1}


@pytest.mark.parametrize("a", [0.5, "sqrt(1/3)"])
def test_a_variance_in_the_sizes_has_no_terms_from_rounding(a):
    variance = twins().delta_variance("a", {"a": a, "c": 0.2, "e": 0.3, "mu": 0})
    mz, dz = sympy.symbols("n_mz n_dz")
    expected = np.linalg.inv(twin_information(float(sympy.sympify(a)), 0.2, 0.3, [40, 60]))[0, 0]
    assert sympy.lambdify([mz, dz], variance)(40, 60) == pytest.approx(expected)
    below = sympy.denom(variance)
    assert (below.subs(mz, 0), below.subs(dz, 0)) == (0, 0)  # one group alone tells nothing
    assert max(variance.atoms(sympy.Float)) < 100


def test_an_array_serves_groups_with_fewer_members():
    text = "y[j] = N(b*t[j], 1) for j in 1..{}; known t"
    groups, at = groups_of(short=text.format(2), long=text.format(3)), {"b": 1, "t": [1, 2, 3]}
    assert groups.known == ("t1", "t2", "t3")
    assert groups.fisher_information(at, [1, 1])["b", "b"] == 5 + 14
    assert groups.standard_errors(at, [1, 1])["b"] == pytest.approx(19**-0.5)
    assert float(groups.delta_variance("b", at, [1, 1])) == pytest.approx(1 / 19)
    assert groups.steps.delta_variance("b", at, [1, 1]).expand()[0, 0] == sympy.Rational(1, 19)


def test_the_sizes_are_kept_and_take_values():
    groups = gs.Groups(groups_of(a="y = N(m, 1/k); known k", b="y = N(m, 1)"), sizes=["k", 5])
    assert gs.Groups(groups, definitions={"twice": "2*m"}).sizes == {"a": "k", "b": 5}
    assert groups.subs({"k": 3}).fisher_information()["m", "m"] == 3 * 3 + 5
    assert twins().subs({"n_mz": 4, "n_dz": "j"}).sizes == {"mz": 4, "dz": "j"}


def test_improper_groups_have_no_jacobian():
    groups = groups_of(a="mu = N(0, inf); y[j] = mu + N(0, s) for j in 1..2; latent mu")
    for ask in (groups.jacobian, groups.steps.jacobian):
        with pytest.raises(gs.ImproperError, match="in the group a, there are no moments"):
            ask()


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("f =~ x + y + z; x + y + z ~ 0*1", {}, 3),
        ("x ~~ x; y ~~ y", {"function": "lavaan", "meanstructure": True}, 3),
        ("x ~~ x; x ~ 0*1", {}, 1),
    ],
)
def test_means_that_are_fixed_at_0_count_as_in_lavaan(text, options, expected):
    model = gs.Model.from_lavaan(text, **options)
    for same in (model, model.marginal(model.observed), gs.Model.from_json(model.to_json())):
        assert same.identify().degrees_of_freedom == expected
    groups = gs.Groups.from_lavaan(text, groups=2, **options)
    assert groups.identify().degrees_of_freedom == 2 * expected
