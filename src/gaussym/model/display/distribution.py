"""A Gaussian that is no model: a description, or its mean and covariance."""

from __future__ import annotations

from textwrap import indent
from typing import TYPE_CHECKING

from gaussym.algebra import Matrix
from gaussym.errors import ImproperError, listing
from gaussym.model.display.small import small_moments
from gaussym.printing.abbreviation import all_cells, ends, spelled
from gaussym.printing.latex import Latex, matrix_latex
from gaussym.printing.notation import Notation
from gaussym.printing.reading import noted, reading_rows
from gaussym.printing.style import current_style
from gaussym.printing.tables import formulas_text, latex_table, stacked
from gaussym.printing.text import line_width, matrix_text, wrapped
from gaussym.resources.budget import derivation, reserve

if TYPE_CHECKING:
    from gaussym.model.gaussian import Gaussian

_MOST_NAMES = 8
_MOST_TERMS = 4
_ONE_LINE = 300  # characters of LaTeX
_INDENT = "  "


def description_text(gaussian: Gaussian, full: bool) -> str:
    """The variables, what they are conditioned on, the parameters, and moments that are small."""
    parts = _description(gaussian, Notation(None if full else _MOST_TERMS))
    lines = (
        f"{label} {listing(items, len(items) if full else _MOST_NAMES) or 'no variables'}"
        for label, items in parts.items()
    )
    text = "\n".join(part for line in lines for part in wrapped(line, line_width(None)))
    if moments := small_moments(gaussian):
        text += "\n" + _moments_text(*moments, full)
    return noted(text, gaussian.reading)


def notebook_latex(gaussian: Gaussian) -> str:
    """The distribution if its moments are small, and else the description."""
    if not (moments := small_moments(gaussian)):
        return _description_latex(gaussian)
    notation = _latex_notation(gaussian, None)
    mean, covariance = moments
    arrays = _array(mean, notation), _array(covariance, notation)
    rows = [_normal(gaussian, notation, *arrays)]
    if len(gaussian.variables) > 1 and sum(map(len, arrays)) > _ONE_LINE:
        compact = current_style().form == "short"
        rows = [
            _normal(gaussian, notation, r"\text{mean}", r"\text{covariance}"),
            matrix_latex(mean, compact=compact, dots=False, left=r"\text{mean} = "),
            matrix_latex(covariance, compact=compact, left=r"\text{covariance} = ", position=1),
        ]
    rows += (rf"{label}\ {call}" for label, call in reading_rows(gaussian.reading))
    return stacked(rows)


def _description_latex(gaussian: Gaussian) -> str:
    """The description, abbreviated for a notebook."""
    notation, rows = _latex_notation(gaussian, _MOST_TERMS), []
    for label, items in _description(gaussian, notation).items():
        shown = (notation.ellipsis if k is None else items[k] for k in ends(len(items), 8, 1))
        rows.append((rf"\text{{{label}}}", ", ".join(shown)))
    return latex_table(rows + reading_rows(gaussian.reading))


@derivation
def distribution_latex(gaussian: Gaussian) -> str:
    """x | given ~ N(μ, V), with the moments derived; if it is improper, the description."""
    if not gaussian.variables:
        return _description_latex(gaussian)
    notation = _latex_notation(gaussian, None)
    try:
        mean, covariance = (_array(x, notation) for x in (gaussian.mean(), gaussian.covariance()))
    except ImproperError:
        return _description_latex(gaussian)
    return _normal(gaussian, notation, mean, covariance)


def _moments_text(mean: Matrix, covariance: Matrix, full: bool) -> str:
    if mean.shape[0] == 1:
        return formulas_text({"mean": mean.scalar(0), "variance": covariance.scalar(0)}, full)
    width, lines = line_width(None) - len(_INDENT), []
    for position, (label, matrix) in enumerate([("mean", mean), ("covariance", covariance)]):
        if matrix.nonzero():
            table = matrix_text(matrix, full=full, width=width, position=position)
            lines += [f"{label}:", indent(table, _INDENT)]
        else:
            lines.append(f"{label} 0")
    return "\n".join(lines)


def _normal(gaussian: Gaussian, notation: Latex, mean: str, covariance: str) -> str:
    left = _bracketed([[notation.name(name)] for name in gaussian.variables])
    if given := _conditions(gaussian, notation):
        left += r" \mid " + ", ".join(given)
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
    cells = spelled(all_cells(matrix), notation)
    return _bracketed([[cells.get((i, j), "0") for j in range(width)] for i in range(height)])


def _bracketed(rows: list[list[str]]) -> str:
    """A matrix, or its entry if it has only one."""
    return rows[0][0] if len(rows) == 1 else rf"\left[{latex_table(rows)}\right]"
