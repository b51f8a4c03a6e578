"""`Model.express`: formulas in the names that := defines."""

import pytest
import sympy

import gaussym as gs

ERROR = """
    T = N(0, vt); x = T + N(0, ve); y = b*T + N(0, v)
    rel := vt/(vt + ve); sd := sqrt(v)
"""
MEDIATION = """
    x = N(0, vx); m = a*x + N(0, vm); y = c*x + b*m + N(0, vy)
    ab := a*b; total := c + ab; share := ab/total
"""
TWINS = """
    x = N(0, a^2 + c^2 + e^2)
    h2 := a^2/(a^2 + c^2 + e^2); c2 := c^2/(a^2 + c^2 + e^2); cubic := 1 + a + a^3
"""


@pytest.mark.parametrize(
    ("text", "x", "expected"),
    [
        (ERROR, "b*vt/(vt + ve)", "b*rel"),
        (ERROR, "ve/(vt + ve)", "1 - rel"),
        (ERROR, "sqrt(vt/(vt + ve))", "sqrt(rel)"),
        (ERROR, "b/sqrt(v)", "b/sd"),
        (ERROR, "vt + ve", "vt + ve"),
        (ERROR, "rel*(vt + ve)", "vt"),
        (MEDIATION, "a*b", "ab"),
        (MEDIATION, "a*b/(c + a*b)", "share"),
        (MEDIATION, "(c + a*b)^2*vx + b^2*vm + vy", "total^2*vx + b^2*vm + vy"),
        (MEDIATION, "a", "a"),
        (TWINS, "(a^2 - c^2)/(a^2 + c^2 + e^2)", "h2 - c2"),
        (TWINS, "e*(1 + a + a^3)", "e*cubic"),
        (TWINS, "e + 1 + a + a^3", "e + cubic"),
        ("x = N(0, v); same := v", "v", "same"),
        ("x = N(0, v); same := v", "2*v", "2*v"),
        ("x = N(0, v); y = a*x + N(0, v)", "v + a^2*v", "v*(1 + a^2)"),
    ],
)
def test_uses_a_name_only_where_it_helps(text, x, expected):
    assert gs.Model.parse(text).express(x) == sympy.sympify(expected)


@pytest.mark.parametrize("text", [ERROR, MEDIATION])
def test_a_matrix_is_the_same_once_the_definitions_are_put_back(text):
    model = gs.Model.parse(text)
    matrix = model.given("x").covariance() if text is ERROR else model.covariance()
    result = model.express(matrix)
    assert {symbol.name for symbol in result.free_symbols} & model.defined.keys()
    difference = result.subs(model.defined) - matrix.to_sympy()
    assert difference.applyfunc(sympy.cancel).is_zero_matrix
    assert model.express(matrix.to_sympy()) == result


def test_lavaan_definitions():
    model = gs.Model.from_lavaan("m ~ a*x\ny ~ c*x + b*m\nab := a*b\ntotal := c + ab")
    assert str(model.express(model.cov("x", "y") / model.cov("x", "x"))) == "total"


def test_what_is_no_formula():
    with pytest.raises(gs.ModelError, match="give a real number, a string"):
        gs.Model.parse(ERROR).express(None)
