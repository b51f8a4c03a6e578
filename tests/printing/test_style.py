"""The form of formulas and the map of symbols, on every kind of result."""

import pytest
import sympy

import gaussym as gs

MODEL = """
x = N(0, 1)
m = (p + q)^2*x + N(0, 1)
y = m + N(0, 1)
"""
SQUARE = "(p + q)^2"


def model():
    return gs.Model.parse(MODEL)


def kalman():
    return gs.KalmanFilter(SQUARE, 1, 1, 1)


RESULTS = {
    "scalar": lambda: gs.Scalar(SQUARE),
    "matrix": lambda: gs.Matrix([[SQUARE]]),
    "model": model,
    "effects": lambda: model().effects("x", "y"),
    "treks": lambda: model().treks("x", "y"),
    "trek": lambda: model().treks("x", "y")[0],
    "standardized": lambda: gs.Model.parse(f"x = N({SQUARE}, 1)").standardized(),
    "posterior": lambda: model().given({"x": 1}).marginal("m"),
    "filter": kalman,
    "step": lambda: kalman().step([1], [[0]], [0]),
    "power form": lambda: gs.arma([SQUARE]).power_form(),
    "band": lambda: gs.arma([SQUARE], variance=1).precision_band(),
}


@pytest.mark.parametrize("kind", RESULTS)
def test_every_result_takes_a_form_and_symbols(kind):
    result = RESULTS[kind]()
    assert SQUARE in repr(result)
    assert SQUARE not in result.text(form="expanded")
    assert "2*p*q" in result.text(form="expanded")
    assert r"\left(p + q\right)^{2}" in result.latex()
    assert r"\left(p + q\right)^{2}" in result._repr_latex_()
    assert r"\left(p + q\right)^{2}" not in result.latex(form="expanded")
    assert r"\left(\aleph + q\right)^{2}" in result.latex(symbols={"p": r"\aleph", "absent": "z"})
    assert SQUARE not in result.to_json()
    assert SQUARE in repr(result)  # the options have left nothing behind


@pytest.mark.parametrize(
    ("symbol", "product", "square"),
    [
        (r"\lambda_1", r"\lambda_1\,z", r"\lambda_1^{2}"),
        (r"\hat\beta_{y,x}", r"\hat\beta_{y,x}\,z", r"\hat\beta_{y,x}^{2}"),
        ("v^2", r"v^2\,z", "v^{4}"),
        (r"\sigma_x^{2}", r"\sigma_x^{2}\,z", r"\sigma_x^{4}"),
        (r"\sigma^2_x", r"\sigma^2_x\,z", r"\left(\sigma^2_x\right)^{2}"),
        ("b'", r"b'\,z", r"\left(b'\right)^{2}"),
        ("b^{(1)}", r"b^{(1)}\,z", r"\left(b^{(1)}\right)^{2}"),
        (r"\Delta t", r"\Delta t\,z", r"\left(\Delta t\right)^{2}"),
        (r"2\tau^2", r"2\tau^2\,z", r"\left(2\tau^2\right)^{2}"),
        (r"\frac{1}{n}", r"\frac{1}{n}\,z", r"\left(\frac{1}{n}\right)^{2}"),
        ("1 - r", r"\left(1 - r\right)\,z", r"\left(1 - r\right)^{2}"),
        ("-r", r"\left(-r\right)\,z", r"\left(-r\right)^{2}"),
    ],
)
@pytest.mark.parametrize("form", ["short", "expanded"])
def test_a_symbol_stays_whole_in_products_and_under_powers(symbol, product, square, form):
    assert gs.Scalar("a*z").latex(form=form, symbols={"a": symbol}) == product
    assert gs.Scalar("a^2").latex(form=form, symbols={sympy.Symbol("a"): symbol}) == square


def test_symbols_reach_labels_and_formulas_in_the_time():
    latex = gs.ar1(1).precision().latex(labels=True, symbols={"x0": r"\xi", "v2": "v^2"})
    assert latex.count(r"\xi") == 2
    assert r"\frac{1}{v^2}" in latex
    general = gs.ar1_process().moments.covariance("x[0]", "x[t]").latex(symbols={"a": "r^2"})
    assert r"\left(r^2\right)^{t}" in general
    assert r"\left(S^2\right)^{-1}" in gs.general_posterior().latex(symbols={"Sigma": "S^2"})


def test_squares_are_the_variances_of_the_builders():
    assert gs.Scalar("v2/w2^2").latex(symbols="squares") == r"\frac{v^2}{w^{4}}"


def test_a_name_that_would_look_like_a_symbol_is_set_as_typed():
    latex = gs.Scalar("l1*lambda1").latex(symbols={"l1": r"\lambda_1"})
    assert latex == r"\lambda_1\,\mathtt{lambda1}"


@pytest.mark.parametrize(
    ("bad", "words", "mended", "latex"),
    [
        ({"form": "expand"}, "did you mean 'expanded'", {"form": "expanded"}, "b"),
        ({"symbols": ["b"]}, "dictionary", {"symbols": {"b": "v^2"}}, "v^2"),
        ({"symbols": "square"}, "'squares'", {"symbols": "squares"}, "b"),
        ({"symbols": {1: "c"}}, "named by a string", {"symbols": {"b": "c"}}, "c"),
        ({"symbols": {"b": 2}}, "must be LaTeX", {"symbols": {"b": "v^2"}}, "v^2"),
        ({"symbols": {"b": "\beta"}}, "raw string", {"symbols": {"b": r"\beta"}}, r"\beta"),
        ({"symbols": {"b": "$c$"}}, "leave it out", {"symbols": {"b": "c"}}, "c"),
        ({"symbols": {"b": "c_{1"}}, "pair each", {"symbols": {"b": "c_{1}"}}, "c_{1}"),
    ],
)
def test_each_remedy_works(bad, words, mended, latex):
    with pytest.raises(gs.ModelError, match=words):
        gs.Scalar("b").latex(**bad)
    assert gs.Scalar("b").latex(**mended) == latex
