import subprocess
import sys

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

import gaussym as gs
from gaussym.model.display.text import model_text
from gaussym.model.system import System
from gaussym.printing.abbreviation import Window
from gaussym.printing.text import matrix_text, wrapped

expressions = st.recursive(
    st.sampled_from(["a", "b", "v2", "σ", "ind.60", "2", "-3", "(1/2)", "sqrt(1 + a^2)", "b^t"])
    | st.sampled_from(["exp(-a*b)", "v2^(1/3)", "(1 + a^2)^(-t/2)", "abs(a - b)", "(v2^t)^t"]),
    lambda part: st.builds(
        str.format,
        st.sampled_from(["({} + {})", "({} - {})", "({})*({})", "({})/(7 - ({})^2)", "{1}/a/b"]),
        part,
        part,
    ),
    max_leaves=6,
)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("v2*(1 + a^2)", "a^2*v2 + v2"),
        ("-(a - 1)*(a + 1)", "1 - a^2"),
        ("b - a - c", "b - a - c"),
        ("1/(a^2 - 1)", "-1/(1 - a^2)"),
        ("(-a - b)/c", "-(a + b)/c"),
        ("1/(2*v + 4*v*a)", "1/(2*v*(2*a + 1))"),
        ("a/b/c", "a/(b*c)"),
        ("a/b^2", "a/b^2"),
        ("-0.75", "-3/4"),
        ("0", "0"),
        ("(1 - a^2)^(1/2)", "sqrt(1 - a^2)"),
        ("a^(2/3)", "(a^(1/3))^2"),
        ("(-1)^t", "(-1)^t"),
        ("0^t", "0^t"),
        (sympy.pi * sympy.Symbol("pi"), "pi*pi()"),
        (sympy.Symbol("a - b") * 2, "2*`a - b`"),
    ],
)
def test_expanded_formulas_read_as_people_write_them(value, text, backend):
    assert gs.Scalar(value, backend).text(form="expanded") == text


@given(expressions)
def test_text_parses_back(text):
    value = gs.Scalar(text)
    assert gs.Scalar(value.text()).formula() == value.formula()


def test_long_integers_are_whole_in_a_formula_and_cut_in_a_table():
    matrix = gs.Matrix([[10**5000]])
    assert repr(matrix.scalar(0, 0)) == "1" + "0" * 5000
    assert "100000...<5,001 digits>" in repr(matrix)
    assert "Long entries are cut" in repr(matrix)


@pytest.mark.parametrize("moment", ["covariance", "precision"])
def test_the_expanded_worked_example_is_whole_at_80_columns(moment, backend, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    matrix = getattr(gs.dlm(3, backend=backend), moment)()
    text = matrix.text(form="expanded")
    assert max(map(len, text.splitlines())) <= 80
    read = {}
    for panel in text.split("\n\n"):
        header, *lines = panel.splitlines()
        starts = [header.index(name) for name in header.split()]
        for line in lines:
            for name, start, end in zip(header.split(), starts, [*starts[1:], -1], strict=True):
                read[line.split()[0], name] = line[start:end]
    assert matrix == [[read[x, y] for y in matrix.column_names] for x in matrix.row_names]


@pytest.mark.parametrize("width", [20, 33, 80])
@pytest.mark.parametrize("full", [False, True])
def test_no_line_is_wider_than_asked(width, full):
    names = ["収入" * 30, "x"]
    for matrix in (
        gs.dlm(3).given(["y1", "y2", "y3"]).covariance(),
        gs.ar1(45).precision(),
        gs.Matrix([["収入" * 30 + " + 1", 3**400], [0, 1]], None, names, names),
    ):
        text = matrix_text(matrix, width=width, full=full)
        assert max(map(cell_len, text.splitlines())) <= width


def test_a_wrapped_entry_loses_nothing():
    matrix = gs.Matrix([["(a + b - c)^7/(1 - a + d)^5"]])
    lines = matrix.text(width=40, full=True, form="expanded").splitlines()
    assert len(lines) > 10
    assert matrix == [[" ".join(line.strip("[]") for line in lines)]]


def test_wide_characters_line_up():
    matrix = gs.Matrix([["収入", 1], ["a", "β"]], None, ["年齢", "x"])
    assert repr(matrix) == "年齢 [ 収入  1 ]\nx    [ a     β ]"


def test_a_large_matrix_converts_only_what_it_shows(monkeypatch):
    matrix, converted, formulas = gs.ar1(120).covariance(), [], gs.Matrix.formulas
    monkeypatch.setattr(
        gs.Matrix, "formulas", lambda self: converted.extend(self.nonzero()) or formulas(self)
    )
    lines = repr(matrix).splitlines()
    assert lines[-1] == "121×121, abbreviated; text(full=True) shows everything."
    assert lines[-2].startswith("x120 [ a^120*v2")
    assert len(converted) < 60


def test_options():
    assert "..." not in matrix_text(gs.ar1(60).precision(), full=True)
    assert matrix_text(gs.identity(2), dots=True) == "[ 1  . ]\n[ .  1 ]"
    assert "--full shows" in matrix_text(gs.identity(200), hint="--full")
    assert repr(gs.zeros(0, 3)) == "[] (0×3)"
    with pytest.raises(gs.ModelError, match="width"):
        matrix_text(gs.identity(2), width="wide")


def test_a_huge_entry_gives_its_size():
    assert "<5,456 terms>" in repr(gs.Matrix([["(a + b + c + d)^30"]]))


def test_control_characters_are_spelled_out():
    name = "x\x1b[2J\n\x9b\u202e"
    model = gs.Model.from_matrices([[1]], [[sympy.Symbol(name)]], [name], latent=[name])
    for shown in (model, model.covariance(), model.marginal(name), model.given(name)):
        assert r"x\x1b[2J\n\x9b\u202e" in repr(shown)
        assert all(line.isprintable() for line in repr(shown).split("\n"))


def test_printing_imports_no_sympy():
    code = (
        "import sys, gaussym as gs; m = gs.ar1(3); V = m.covariance();"
        "repr(m), repr(V), V.latex(factor=True), V.to_json(); assert 'sympy' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_model_prints_as_it_was_written(backend):
    text = (
        "f = N(0, 1)\nx = mu - f + N(0, u)\ny = (1 - a)*f - (b/2)*x + g*z + N(0, v)\n"
        "z = -(a + b)*y\nk = 0\ncov(x, y) = c\nlatent f\nab := a*b"
    )
    assert repr(gs.Model.parse(text, backend=backend)) == text


def test_any_diagonal_is_divided_out(backend):
    model = gs.Model.from_matrices(
        [["d", "e"], ["a", -2]], [["u", "c"], ["c", "v"]], intercepts=["m", 1], backend=backend
    )
    again = gs.Model.parse(repr(model), backend=backend)
    assert again.covariance() == model.covariance()
    assert again.mean() == model.mean()


def test_a_zero_on_the_diagonal_prints_the_row():
    model = gs.Model.from_matrices([[0, "b", 1], [1, 1, 0], [0, 0, 1]], gs.identity(3))
    assert repr(model).startswith("b*x1 + x2 = N(0, 1)  # a row of L that lacks its own variable")


def test_defaults_are_marked():
    matrices = gs.Matrix([[1, 0], [-1, 1]]), gs.symmetric("s", 2), gs.Matrix([0, "m"])
    defaults = [("coefficient", "y", "x"), ("intercept", "y"), ("covariance", "y", "x")]
    model = gs.Model(System.checked(("x", "y"), *matrices), defaults=defaults)
    assert repr(model).splitlines() == [
        "x = N(0, s11)",
        "y = m + x + N(0, s22)  # default: intercept, coefficient of x",
        "cov(x, y) = s12        # default",
    ]


def test_a_parameter_named_like_a_variable_stays_apart():
    model = gs.Model.from_matrices([[1, 0], ["-x", 1]], gs.diagonal(["x_par", 1]), ["x", "y"])
    assert "y = x_par_par*x" in repr(model)
    assert gs.Model.parse(repr(model)).subs({"x_par_par": "x"}).covariance() == model.covariance()


def test_a_long_model_is_abbreviated():
    model = gs.ar1(200)
    assert len(repr(model).splitlines()) < 20
    assert "201 variables, abbreviated" in repr(model)
    assert gs.Model.parse(model_text(model, full=True)).precision() == model.precision()


def test_a_gaussian_prints_without_deriving():
    posterior = gs.dlm(300).given([f"y{t}" for t in range(1, 301)]).marginal("x1")
    assert repr(posterior).splitlines()[:2] == [
        "Gaussian in x1",
        "given y1, y2, y3, y4, y5, y6, y7, y8 and 292 more",
    ]


@pytest.mark.parametrize("width", [30, 50, 80])
def test_a_model_fits_the_terminal_and_still_parses(width, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(width))
    factors = "\n".join(f"factor{k} =~ x{k} + y{k} + z{k}" for k in range(9))
    model = gs.Model.from_lavaan(factors + "\nw ~ " + " + ".join(f"x{k}" for k in range(9)))
    model = model.subs({model.parameters[0]: "(alpha*beta*gamma - delta)/(epsilon*zeta - eta^2)"})
    text = model.text(full=True)
    assert max(map(cell_len, f"{text}\n{model.marginal(model.observed)}".splitlines())) <= width
    again = gs.Model.parse(text)
    assert set(again.latent) == set(model.latent)
    assert again.marginal(model.variables).covariance() == model.covariance()


def test_a_window_converts_a_mirrored_entry_once():
    matrix = gs.ar1(2, stationary=True).covariance()
    cells = Window.whole(matrix).cells(matrix, 60)
    assert cells[0, 1] is cells[1, 0]


def test_a_huge_denominator_gives_its_size():
    assert "<5,152 terms>" in gs.Matrix([["1/((a + b + c)^100)"]]).text()


def test_a_long_product_is_broken_between_its_names():
    assert wrapped("b_pressure_salt*b_salt_age^2/v_age + 1", 20) == [
        "b_pressure_salt*",
        "b_salt_age^2/v_age",
        "+ 1",
    ]
