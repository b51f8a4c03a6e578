import shutil

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import gaussym as gs
from gaussym.algebra.common_factor import split_common_factor
from gaussym.printing.latex_names import distinct_names, name_latex
from typesetting import assert_compiles

AWKWARD = [
    *map(chr, range(0x180)),
    *map(chr, range(0x391, 0x3CA)),
    *[
        "v2",
        "v_2",
        "_x",
        "x_",
        "a__b",
        "a'",
        "β̂2",
        "größe",
        "収入",
        "",
        r"\input{x}",
        "^^5c",
        "a.b",
    ],
]


@pytest.mark.parametrize(
    ("name", "latex"),
    [
        ("a", "a"),
        ("a12", "a_{12}"),
        ("s1_10", "s_{1,10}"),
        ("lambda", r"\lambda"),
        ("Omega2", r"\Omega_{2}"),
        ("σ", r"\sigma"),
        ("β₁", r"\beta_{1}"),
        ("sigma_x", r"\sigma_{x}"),
        ("y_obs", r"y_{\mathit{obs}}"),
        ("b_y_x", "b_{y,x}"),
        ("ind.60", r"\mathit{ind{.}60}"),
        ("x̄", r"\bar{x}"),
        ("a&b", r"\mathtt{a\&b}"),
        (r"\input", r"\mathtt{{\backslash}input}"),
    ],
)
def test_names(name, latex):
    assert name_latex(name) == latex


@given(st.sets(st.text("vσ2₂_. sigmaAΑ\\µμ", max_size=3), min_size=40, max_size=80))
def test_distinct_names_never_print_alike(names):
    names |= {"sigma", "σ", "v2", "v_2", "v₂", *AWKWARD}
    assert len(set(distinct_names(names).values())) == len(names)


@pytest.mark.parametrize(
    ("value", "latex"),
    [
        ("-a/(2*v - 2*v*a^2)", r"-\frac{a}{2\,v\,\left(1 - a^{2}\right)}"),
        ("sqrt(1 - rho^2)", r"\sqrt{1 - \rho^{2}}"),
        ("(1 + a)^(2*t)", r"\left(\left(a + 1\right)^{t}\right)^{2}"),
        ("abs(a)*atan(b)", r"\left|a\right|\,\arctan\left(b\right)"),
        (2 * sympy.pi, r"2\,\pi"),
        (sympy.pi + sympy.Symbol("pi"), r"\pi + \pi_{\mathrm{const}}"),
    ],
)
def test_formulas(value, latex):
    assert gs.Scalar(value).latex(form="expanded") == latex


@pytest.mark.parametrize(
    ("rows", "factor"),
    [
        ([["v/(1 - a^2)", "a*v/(1 - a^2)"]], "v/(1 - a^2)"),
        ([["(1 + a^2)/v", "-a/v"], ["-a/v", "1/v"]], "1/v"),
        ([["6 - 6*a^2", "4*a - 4"]], "2 - 2*a"),
        ([["1/2", "1/3", "1/6"]], "1/6"),
        ([[f"v/(w*(1 + a{k}))" for k in range(30)]], "v/w"),
        ([["a*sqrt(b)", "sqrt(b)"]], "sqrt(b)"),
        ([["cos(w)^2 + sin(w)^2 - 1", "a"]], "a"),
        ([["a", "b"]], "1"),
        ([[0, 0]], "1"),
    ],
)
def test_common_factor(rows, factor, backend):
    matrix = gs.Matrix(rows, backend)
    common, rest = split_common_factor(matrix)
    assert gs.Scalar(common) == factor
    assert rest * factor == matrix


def test_a_factor_that_is_a_sum_is_bracketed():
    assert gs.Matrix([["a + b", "2*a + 2*b"]]).latex(factor=True).startswith(r"\left(a + b\right)")


def test_labels_and_dots():
    assert gs.ar1(1).structure().latex(labels=True, dots=True).splitlines() == [
        r"\begin{array}{c|cc}",
        r" & x_{0} & x_{1} \\ \hline",
        r"x_{0} & 1 & \cdot \\",
        r"x_{1} & -a & 1",
        r"\end{array}",
    ]


def test_notebooks_abbreviate_only_large_matrices():
    assert "abbreviated" not in gs.dlm(3).covariance()._repr_latex_()
    large = gs.ar1(100).covariance()._repr_latex_()
    assert r"101 \times 101" in large
    assert len(large) < 5000
    assert r"\text{収入}" in gs.Matrix([["収入"]])._repr_latex_()
    assert "<b" not in gs.Matrix([[sympy.Symbol("<b>é</b>")]])._repr_latex_()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_it_compiles_with_amsmath_alone(tmp_path):
    squares = gs.Matrix([sympy.Symbol(name) ** 2 for name in AWKWARD], None, AWKWARD)
    functions = ["abs", "exp", "log", "cos", "sin", "cosh", "sinh", "tanh", "acos", "asin", "atan"]
    parts = [
        squares.latex(labels=True),
        gs.Matrix([f"{f}(a)^3" for f in [*functions, "atanh", "sqrt"]] + ["a^(2*t)"]).latex(),
        gs.dlm(6).precision().latex(factor=True, dots=True, labels=True),
        gs.dlm(6).covariance().latex(),
        gs.ar1(50).covariance()._repr_latex_().strip("$"),
        gs.zeros(0, 0).latex(),
    ]
    assert_compiles(parts, tmp_path)


def test_a_power_of_an_exponential_is_one_exponential():
    assert gs.Scalar("1 - exp(-2*k*t)").latex() == r"1 - \exp\left(-2\,k\,t\right)"
