"""Defined names keep their meaning when a model is standardized, changed or printed."""

import pytest

import gaussym as gs

parse = gs.Model.parse
PATH = "x = N(0, u); m = a*x + N(0, v); y = b*m + c*x + N(0, w); "


@pytest.mark.parametrize(
    "text",
    [
        "T = N(0, vT); x = T + N(0, ve); d := vT/(vT + ve)",
        "x = N(0, u); m = x + N(0, v); y = b*m + c*x + N(0, w); d := b + c",
        "x = N(0, u); m = a*x + N(0, v); y = a*m + N(0, w); d := a^2",
    ],
)
def test_a_definition_that_the_standard_scale_would_change_is_left_out(text):
    assert parse(text).standardized().defined == {}


@pytest.mark.parametrize("fixed", ["", "z = y + N(0, 1); "])
def test_a_definition_without_units_stays_the_same(fixed):
    text = "r := k/sqrt(v*s); share := a^2*u/(a^2*u + v); t = N(0, s); cov(m, t) = k"
    model = parse(PATH + fixed + text)
    values = {"a": 2, "b": 3, "c": 5, "u": 7, "v": 4, "w": 1, "s": 9, "k": 3}
    for copy in (model, gs.Model.from_json(model.to_json())):
        found = {
            k: x.to_float() for k, x in copy.subs(values).standardized().defined_scalars.items()
        }
        assert found == pytest.approx({"r": 0.5, "share": 28 / 32})


def test_a_contrast_of_free_coefficients_is_that_of_the_standardized_ones():
    result = parse(PATH + "gap := b - c").standardized()
    slopes = result.coefficients
    assert result.defined_scalars["gap"] == slopes.scalar("y", "m") - slopes.scalar("y", "x")


def test_lavaan_text_keeps_lavaans_rule():
    model = gs.Model.from_lavaan("T =~ x; T ~~ vT*T; x ~~ ve*x; rel := vT/(vT + ve)")
    assert model.standardized().defined_scalars["rel"] == "(vT + ve)/(vT + 2*ve)"


def test_a_value_may_use_a_defined_name():
    model = parse(PATH + "ind := a*b")
    changed = model.subs({"c": "ind"})
    assert changed.covariance().scalar("x", "y") == "2*a*b*u"
    assert parse(changed.text()).covariance() == changed.covariance()
    assert model.do({"x": "2*ind"}).mean().scalar("m") == "2*a^2*b"


def test_a_definition_with_a_variables_name_is_printed_apart():
    model = gs.Model.from_lavaan("y ~ a*x; x := 2*a")
    assert parse(model.text()).defined_scalars == {"x_def": "2*a"}


def test_a_defined_name_in_a_value_means_the_same_after_conditioning():
    model = gs.Model.parse("x = N(0, 1); y = (a + c)*x + N(0, 1); twice := 2*a")
    assert model.given({"x": 1}).subs({"c": "twice"}).mean().scalar("y") == "3*a"
