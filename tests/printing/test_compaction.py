"""Compact matrices, read back as a person would read them."""

import re
from pathlib import Path

import pytest
from rich.cells import cell_len

import gaussym as gs

EXAMPLES = Path(__file__).parents[2] / "examples"
TRIANGLE = "Symmetric; the lower triangle is left out."


def read_back(text, rows, columns):
    """The matrix that a table stands for, from its factor, its legend and its cells alone."""
    body, _, legend = text.removesuffix(TRIANGLE).partition("\nwhere ")
    names = {}
    for name, formula in re.findall(r"(\w+) = (.*?)(?=\s+\w+ = |$)", legend.replace("\n", " ")):
        names[name] = substituted(formula, names)
    cells = {}
    for panel in body.split("\n\n"):
        factor, times, table = panel.rpartition(" times\n")
        header, *lines = table.rstrip().splitlines()
        starts = [match.start() for match in re.finditer(r"\S+", header)]
        for line in lines:
            for name, start, end in zip(header.split(), starts, [*starts[1:], -1], strict=True):
                if cell := line[start:end].strip():
                    cell = "0" if cell == "." else substituted(cell, names)
                    cells[line.split()[0], name] = f"({factor})*({cell})" if times else cell
    if text.endswith(TRIANGLE):
        cells |= {(y, x): cell for (x, y), cell in cells.items()}
    return [[cells[x, y] for y in columns] for x in rows]


def substituted(formula, names):
    return re.sub(
        r"\w+", lambda word: f"({names[word[0]]})" if word[0] in names else word[0], formula
    )


MATRICES = {
    "dlm K": lambda: gs.dlm(3).precision(),
    "dlm V": lambda: gs.dlm(3).covariance(),
    "long dlm V": lambda: gs.dlm(6).covariance(),
    "dlm L": lambda: gs.dlm(4).structure(),
    "stationary V": lambda: gs.ar1(5, stationary=True).covariance(),
    "correlation": lambda: gs.ar1(4).correlation(),
    "naive Bayes": lambda: (
        gs.naive_bayes(5, a=list("abcde")).marginal(["x1", "x2", "x3"]).precision()
    ),
    "taken names": lambda: gs.dlm(3).covariance().subs({"a": "s1", "b": "2*g_2/3"}),
    "not square": lambda: gs.dlm(3).covariance().take(slice(1, 5), slice(None)),
    "mediation": lambda: gs.Model.parse((EXAMPLES / "mediation.eq").read_text()).covariance(),
}


@pytest.mark.parametrize("name", MATRICES)
@pytest.mark.parametrize("width", [64, 80, 200])
def test_a_compact_table_reads_back_as_the_matrix(name, width):
    matrix = MATRICES[name]()
    text = matrix.text(width=width, compact=True, full=True)
    assert max(map(cell_len, text.splitlines())) <= width
    assert matrix == read_back(text, matrix.row_names, matrix.column_names)


@pytest.mark.parametrize("moment", ["covariance", "precision"])
def test_the_worked_example_is_one_panel_at_80_columns(moment, backend):
    text = getattr(gs.dlm(3, backend=backend), moment)().text(width=80)
    assert "\n\n" not in text
    assert len(text.splitlines()) <= 12


def test_a_table_that_fits_stays_plain_unless_asked():
    precision = gs.ar1(1).precision()
    assert precision.text(width=80) == precision.text(width=80, compact=False)
    assert precision.text(compact=True).splitlines() == [
        "1/v2 times",
        "     x0       x1",
        "x0 [ 1 + a^2  -a ]",
        "x1 [ -a       1  ]",
    ]


def test_compaction_and_dots_can_be_turned_off():
    precision = gs.dlm(3).precision()
    assert "where" in precision.text(width=80)
    assert "where" not in precision.text(width=80, compact=False)
    assert " . " in precision.text(width=80)
    assert " . " not in precision.text(width=80, dots=False)


def test_latex_is_compact_only_when_asked():
    covariance = gs.dlm(3).covariance()
    assert "where" not in covariance.latex()
    assert r"s_{1} &= v^2\,\left(1 + a^{2}\right)" in covariance.latex(
        compact=True, symbols="squares"
    )
    assert gs.ar1(2).precision().latex(compact=True).startswith(r"\frac{1}{v_{2}}\,\left[")


def test_a_name_does_not_look_like_a_symbol():
    latex = gs.dlm(3).covariance().latex(compact=True, symbols={"v2": "s_{1}"})
    assert r"g_{1} &= s_{1}" in latex


def test_an_expanded_matrix_cannot_be_compact():
    with pytest.raises(gs.ModelError, match="leave out compact"):
        gs.identity(2).text(form="expanded", compact=True)
