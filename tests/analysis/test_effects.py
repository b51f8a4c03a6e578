import pytest
import sympy

import gaussym as gs
import oracle
from analysis_models import MEDIATION, random_model, same, value

FEEDBACK = """
x = N(0, 1)
m = a*x + f*y + N(0, 1)
y = c*x + b*m + N(0, 1)
"""


def intervened(matrices, settings):
    """The moments after replacing equations, by the oracle; None if they have no solution."""
    structure, errors, intercepts = ([list(row) for row in m] for m in matrices)
    for i, setting in settings.items():
        structure[i] = [int(i == j) for j in range(len(structure))]
        intercepts[i] = [setting]
        for j in range(len(errors)):
            errors[i][j] = errors[j][i] = 0
    return oracle.inverse(structure) and oracle.moments(structure, errors, intercepts)


@pytest.mark.parametrize("seed", range(12))
def test_do_and_effect_agree_with_the_oracle(seed, backend):
    model, matrices, point = random_model(seed, backend)
    for i, cause in enumerate(model.variables[:2]):
        low, high = intervened(matrices, {i: 3}), intervened(matrices, {i: 4})
        if not (matrices[0][i][i] and low):
            with pytest.raises(gs.GaussymError):
                model.do({cause: 3})
            continue
        changed = model.do({cause: 3})
        assert (oracle.at(changed.mean(), point), oracle.at(changed.covariance(), point)) == low
        for j, outcome in enumerate(model.variables):
            assert value(model.effect(cause, outcome), point) == high[0][j][0] - low[0][j][0]


def test_parts_of_a_mediated_effect(backend):
    model = gs.Model.parse(MEDIATION, backend=backend)
    assert same(model.effect("x", "y"), "a*b + c")
    assert same(model.effect("x", "y", "direct"), "c")
    assert same(model.effect("x", "y", "indirect"), "a*b")
    assert model.effect("y", "x") == 0
    assert "through m  a*b" in repr(model.effects("x", "y"))


def test_parts_under_feedback(backend):
    found = gs.Model.parse(FEEDBACK, backend=backend).effects("x", "y")
    assert same(found.total, "(a*b + c)/(1 - b*f)")
    assert same(found.direct, "c")
    assert same(found.indirect, "b*(a + c*f)/(1 - b*f)")
    assert same(found.through["m"], found.indirect)


def test_several_mediators_take_every_path_through_any_of_them():
    model = gs.Model.from_lavaan("m ~ a*x\nk ~ d*x + e*m\ny ~ c*x + b*m + f*k")
    assert same(model.effect("x", "y", through="m"), "a*b + a*e*f")
    assert same(model.effect("x", "y", through=["m", "k"]), "a*b + a*e*f + d*f")


def test_confounding_bias_is_regression_minus_effect(backend):
    text = "u = N(0, 1)\nx = g*u + N(0, v)\ny = b*x + h*u + N(0, w)\nlatent u"
    model = gs.Model.parse(text, backend=backend)
    bias = model.regression("y", on="x")["x"] - model.effect("x", "y")
    assert same(bias, "g*h/(g**2 + v)")
    assert model.do("x").latent == ("u",)


def test_a_value_left_out_is_a_symbol_that_no_parameter_has():
    model = gs.Model.from_matrices([[1, 0], ["-x", 2]], gs.identity(2), names=["x", "y"])
    assert same(model.do("x").mean()["y"], "x*x_obs/2")


def test_one_dictionary_still_serves_after_an_intervention():
    changed = gs.Model.parse(MEDIATION).do({"m": 1})
    assert changed.subs({"a": 1, "b": 2, "vm": 3}).mean()["y"] == 2


def test_calls(backend):
    model = gs.ar1(2, a="exp(-k)", backend=backend)
    assert model.effect("x0", "x2") == sympy.exp(-2 * sympy.Symbol("k"))


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda m: m.effect("x", "yy"), "did you mean 'y'"),
        (lambda m: m.effect("x", "y", "drect"), "did you mean 'direct'"),
        (lambda m: m.effect("x", "y", through="x"), "take it out of the mediators"),
        (lambda m: m.effect("x", "y", "direct", "m"), "passes no mediator"),
        (lambda m: m.do({"x": float("nan")}), "finite"),
        (lambda m: m.do(["x", "x"]), "twice"),
    ],
)
def test_bad_questions(ask, message):
    with pytest.raises(gs.ModelError, match=message):
        ask(gs.Model.parse(MEDIATION))


def test_a_variable_without_an_equation_cannot_be_set():
    model = gs.Model.from_matrices([[0, 1], [1, 0]], gs.identity(2))
    with pytest.raises(gs.ModelError, match="no equation of its own"):
        model.effect("x0", "x1")


def test_the_value_of_an_intervention_is_not_estimated():
    model = gs.Model.parse("z = N(0, u); x = a*z + N(0, w); y = b*x + c*z + N(0, v)")
    experiment = model.do("x")
    assert experiment.identify().identified == ("b", "c", "u", "v")
    # The mean of n residuals estimates b·x.
    assert experiment.delta_variance_scalar("b") == gs.Scalar("v/(n*x^2)")
    assert model.do({"x": "c*dose"}).known == ("dose",)
