"""A Gaussian that is no model: a description, or its mean and covariance."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gaussym.algebra import Matrix
from gaussym.errors import listing
from gaussym.printing.abbreviation import all_formulas, ends, spelled
from gaussym.printing.latex import Latex
from gaussym.printing.notation import Notation
from gaussym.printing.reading import noted, reading_rows
from gaussym.printing.tables import latex_table
from gaussym.printing.text import line_width, wrapped
from gaussym.resources.budget import derivation, reserve

if TYPE_CHECKING:
    from gaussym.model.gaussian import Gaussian

_MOST_NAMES = 8
_MOST_TERMS = 4


def description_text(gaussian: Gaussian, full: bool) -> str:
    """The variables, what they are conditioned on, and the parameters. Nothing is derived."""
    parts = _description(gaussian, Notation(None if full else _MOST_TERMS))
    lines = (
        f"{label} {listing(items, len(items) if full else _MOST_NAMES) or 'no variables'}"
        for label, items in parts.items()
    )
    text = "\n".join(part for line in lines for part in wrapped(line, line_width(None)))
    return noted(text, gaussian.reading)


def description_latex(gaussian: Gaussian) -> str:
    """The description, abbreviated for a notebook."""
    notation, rows = _latex_notation(gaussian, _MOST_TERMS), []
    for label, items in _description(gaussian, notation).items():
        shown = (notation.ellipsis if k is None else items[k] for k in ends(len(items), 8, 1))
        rows.append((rf"\text{{{label}}}", ", ".join(shown)))
    return latex_table(rows + reading_rows(gaussian.reading))


@derivation
def distribution_latex(gaussian: Gaussian) -> str:
    """x | given ~ N(μ, V), with the moments derived."""
    if not gaussian.variables:
        return description_latex(gaussian)
    notation = _latex_notation(gaussian, None)
    left = _bracketed([[notation.name(name)] for name in gaussian.variables])
    if given := _conditions(gaussian, notation):
        left += r" \mid " + ", ".join(given)
    mean, covariance = _array(gaussian.mean(), notation), _array(gaussian.covariance(), notation)
    return rf"{left} \sim \mathrm{{N}}\left({mean}, {covariance}\right)"


def _description(gaussian: Gaussian, notation: Notation) -> dict[str, list[str]]:
    parts = {"Gaussian in": list(map(notation.name, gaussian.variables))}
    if given := _conditions(gaussian, notation):
        parts["given"] = given
    if names := gaussian.parameters:
        label = "with parameters" if len(names) > 1 else "with parameter"
        parts[label] = list(map(notation.name, names))
    for word, declared in ("known", gaussian.known), ("positive", gaussian.positive):
        if declared:
            parts[word] = list(map(notation.name, declared))
    return parts


def _conditions(gaussian: Gaussian, notation: Notation) -> list[str]:
    """Each given variable, with its value unless that is the symbol of the same name."""
    evidence, conditions = gaussian.evidence, []
    values = evidence.values.entries()
    for i, name in enumerate(map(notation.name, evidence.names)):
        value = notation.scalar(values[i, 0]).text if (i, 0) in values else "0"
        conditions.append(name if value == name else f"{name} = {value}")
    return conditions


def _latex_notation(gaussian: Gaussian, most: int | None) -> Latex:
    return Latex([*gaussian.variables, *gaussian.evidence.names, *gaussian.parameters], most)


def _array(matrix: Matrix, notation: Latex) -> str:
    height, width = matrix.shape
    reserve(40 * height * width)
    cells = spelled(all_formulas(matrix), notation)
    return _bracketed([[cells.get((i, j), "0") for j in range(width)] for i in range(height)])


def _bracketed(rows: list[list[str]]) -> str:
    """A matrix, or its entry if it has only one."""
    return rows[0][0] if len(rows) == 1 else rf"\left[{latex_table(rows)}\right]"
