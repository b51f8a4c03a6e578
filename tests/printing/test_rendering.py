"""Notebook output in KaTeX and MathJax, and `latex()` in pdfLaTeX.

The renderers run where Node finds them: `npm install katex mathjax-node mathjax-full`, and name
the `node_modules` folder in NODE_PATH.
"""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import sympy

import gaussym as gs
from gaussym.printing.notebook import MAX_CHARACTERS, MAX_MACROS, for_notebook
from typesetting import assert_compiles

EXAMPLES = Path(__file__).parents[2] / "examples"

NAMES = [
    *map(chr, range(0x20, 0x7F)),
    *"Σ Λ_0 β̂2 größe łø 収入 доход ℬ ≠ © 𝚤 😀 é ệ e\u0323 \u0338 \x1b ybar muhat".split(),  # noqa: SIM905
    *[r"\input{x}", "$x$", "a b", "x_{1", "50%", "a'", "[1ex]", "a__b", "_x", "a^b"],
]


def symbols(names):
    return [sympy.Symbol(name) for name in names]


def full(entry, height, width):
    names = [f"item_no{k}" for k in range(max(height, width))]
    rows = [[entry.replace("#", f"{i}_{j}") for j in range(width)] for i in range(height)]
    return gs.Matrix(rows, None, names[:height], names[:width])


def posterior(mean, prior, noise, average, count):
    d = sympy.Symbol("d")
    shapes = (mean, 1), (prior, d), (noise, d), (average, 1)
    operands = (sympy.MatrixSymbol(name, d, width) for name, width in shapes)
    return gs.normal_posterior(*operands, n=sympy.Symbol(count))


def kalman_step(noise):
    F, H, P = (sympy.MatrixSymbol(name, 2, 2) for name in ("Φ", "H_obs", "P₀"))
    m, y = (sympy.MatrixSymbol(name, 2, 1) for name in "my")
    return gs.KalmanFilter(F, H, sympy.Identity(2), noise).step(m, P, y).equations


@pytest.fixture(scope="module")
def results():
    """Every kind of result, at the largest size that a notebook shows whole, and beyond."""
    democracy = gs.Model.from_lavaan((EXAMPLES / "political_democracy.lav").read_text("utf-8"))
    factors = gs.Model.from_lavaan("visual =~ " + " + ".join(f"item.{k}" for k in range(14)))
    process = gs.Process.parse("größe[0] = 0; größe[t] = доход*größe[t-1] + N(0, Σ) for t in 1..n")
    quarters = [NAMES[k::4] for k in range(4)]
    return {
        "dlm": gs.dlm(5).covariance(),
        "long chain": gs.ar1(100).covariance(),
        "lavaan": democracy.marginal(democracy.observed).covariance(),
        "cut sums": full("(one + two + b#)^3/(three + four + b#)^3", 12, 12),
        "tall": full("(alpha + load.ing + b#)^3", 40, 3),
        "calls": full("sqrt(a#)*abs(b)*exp(c)*acos(d)*a^t", 12, 12),
        "operator": full("atanh(a#)", 12, 12),
        "long numbers": full("7^900*a#", 12, 12),
        **{f"names {k}": gs.Matrix(symbols(part), None, part) for k, part in enumerate(quarters)},
        "scalar": gs.Scalar("(income + age + b_y_x)^12/(rate + size + 1)^12"),
        "model": democracy,
        "long model": gs.dlm(40),
        "model's names": gs.Model.from_matrices(
            gs.identity(20), gs.diagonal(symbols(NAMES[-20:])), NAMES[-20:], latent=NAMES[-3:]
        ),
        "gaussian": gs.dlm(2).given({"y1": "sqrt(2)", "y2": None}).subs({"a": 1, "b": 1, "w2": 1}),
        "small posterior": gs.dlm(2).given(["y1", "y2"]),
        "compact": gs.dlm(3).covariance(),
        "filter": gs.KalmanFilter("a", "b", "q", "r"),
        "standardized": factors.standardized(),
        "process": process.formulas(),
        "dlm process": gs.dlm_process().formulas(),
        "arma": gs.arma(2, 1).formulas(stationary=True),
        "power form": gs.arma(3).formulas(),
        "posterior": posterior("μ₀", "Λ_0", "Σ", "収入", "n%"),
        "alike": posterior("m_1", "S1", "S_1", "m1", "a^b"),
        "kalman": kalman_step(sympy.Matrix([[sympy.Symbol("σ"), 0], [0, sympy.Symbol("é&")]])),
    }


@pytest.fixture(scope="module")
def shown(results):
    texts = {name: result._repr_latex_() for name, result in results.items()}
    assert [name for name, text in texts.items() if text is None] == []
    return {name: text[1:-1] for name, text in texts.items()}


def test_notebook_output_has_no_macro_that_a_renderer_limits(shown):
    for text in shown.values():
        commands = set(re.findall(r"\\[A-Za-z]+|\\.", text))
        assert not commands & {r"\,", r"\ ", r"\cdots", r"\mathit", r"\mathrm", r"\mathtt"}
        assert not commands & {r"\mathbb", r"\mathcal", r"\;", r"\!"}


def test_what_would_pass_a_limit_stays_text():
    assert for_notebook("x" * (MAX_CHARACTERS + 1)) is None
    assert for_notebook(r"a \neq " * (MAX_MACROS + 1)) is None
    assert gs.Scalar("1/(a + b + c + d)^30")._repr_latex_() is None


@pytest.mark.parametrize("package", ["katex", "mathjax-node", "mathjax-full"])
def test_notebook_output_renders(package, shown):
    find = ["node", "-e", f"require.resolve('{package}/package.json')"]
    if not shutil.which("node") or subprocess.run(find, capture_output=True).returncode:
        pytest.skip(f"needs Node and {package}")
    most = {
        macro: for_notebook(f"a {macro} " * MAX_MACROS)[1:-1]
        for macro in (r"\neq", r"\operatorname{f}", r"\qquad", r"\vdots")
    }
    formulas = shown | most | {"control": r"\frac{a}{"}
    command = ["node", Path(__file__).with_name("render.js"), package]
    output = subprocess.check_output(command, input=json.dumps([*formulas.values()]), text=True)
    errors = {name: x for name, x in zip(formulas, json.loads(output), strict=True) if x}
    assert list(errors) == ["control"], errors


def test_latex_is_ascii_but_for_the_letters_of_the_standard_fonts(results):
    for result in results.values():
        if hasattr(result, "latex"):
            assert {c for c in result.latex() if not c.isascii()} <= set("ßæÆøØœŒłŁı")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_with_amsmath_alone(results, tmp_path):
    too_wide = ("long chain", "cut sums", "long numbers", "standardized")
    assert_compiles([x.latex() for name, x in results.items() if name not in too_wide], tmp_path)


def test_matrix_symbols_are_spelled_like_other_names():
    text = posterior("mu_0", "Λ0", "income", "ybar", "count").latex()
    for name in ("mu_0", "Λ0", "income", "ybar", "count"):
        assert gs.Scalar(name).latex() in text
    assert gs.Scalar("ybar*chat").latex() == r"\mathit{chat}\,\bar{y}"
    alike = posterior("m", "S1", "S_1", "y", "n").latex()
    assert r"\mathtt{S1}" in alike
    assert r"\mathtt{S\_1}" in alike


def test_a_common_factor_leaves_no_needless_sign():
    single = gs.Matrix([["(y - m)/s"]])
    assert single.latex(factor=True) == single.latex()
    for difference in ("y - m", "m - y"):
        row = gs.Matrix([[f"({difference})/s", f"2*({difference})/s"]])
        assert row.latex(factor=True).splitlines()[:2] == [
            rf"\frac{{{difference}}}{{s}}\,\left[\begin{{array}}{{cc}}",
            "1 & 2",
        ]
