import pytest
import sympy

import gaussym as gs


@pytest.mark.parametrize("name", ["GDP per head", "a - b", "it`s", "pi()", "2", "`"])
def test_any_printed_name_can_be_pasted_back(name):
    value = 2 * sympy.Symbol(name) ** 2 / sympy.Symbol("v")
    assert gs.Scalar(gs.Scalar(value).text()).to_sympy() == value


def test_a_quoted_name_is_not_cleaned():
    assert gs.Scalar("`e\u0301\n` + e\u0301").parameters == ("e\u0301\n", "é")


def test_a_missing_operator_is_named():
    with pytest.raises(gs.ModelError, match="operator is missing"):
        gs.Scalar("2`a b`")


def test_a_printed_model_can_be_pasted_back():
    odd = ["a = b, c - d", "no. #1; x ~ y", "it`s", "a rather long name - with a dash in it", "7"]
    parents = " ".join(f'"{name}"' for name in odd)
    model = gs.Model.from_dagitty(f'dag {{ "it`s" [latent]  {{{parents}}} -> "y = 1" <-> 7 }}')
    again = gs.Model.parse(model.text())
    assert (again.variables, again.latent) == (model.variables, ("it`s",))
    assert again.covariance() == model.covariance()


def test_an_expression_needs_the_quotes():
    model = gs.Model.from_dagitty('dag { "blood pressure" [eps=1]  "pre-test" [eps=2]  y [eps=4] }')
    for name, variance in ("blood pressure", 5), ("pre-test", 6):
        with pytest.raises(gs.ModelError, match=f"between backquotes: `{name}`"):
            model.var(f"y - {name}")
        assert model.var(f"y - `{name}`") == variance
