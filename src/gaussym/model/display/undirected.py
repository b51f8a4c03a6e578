"""An undirected model as it was stated: its precision and its mean. Nothing is derived."""

from __future__ import annotations

from textwrap import indent
from typing import TYPE_CHECKING, cast

from gaussym.algebra import Matrix
from gaussym.errors import listing
from gaussym.printing.latex import matrix_latex
from gaussym.printing.notation import Notation
from gaussym.printing.tables import latex_table
from gaussym.printing.text import line_width, matrix_text, wrapped

if TYPE_CHECKING:
    from gaussym.model.gaussian import Gaussian
    from gaussym.model.undirected import Undirected

_MOST_NAMES = 8
_INDENT = "  "


def undirected_text(model: Gaussian, full: bool) -> str:
    """The variables and the declarations, and then K, and μ unless it is 0."""
    notation, width = Notation(), line_width(None)
    lists = {
        "Undirected model in": model.variables,
        "known": model.known,
        "positive": model.positive,
    }
    lines = []
    for label, names in lists.items():
        if names:
            shown = listing(map(notation.name, names), len(names) if full else _MOST_NAMES)
            lines += wrapped(f"{label} {shown}", width)
    for position, (label, matrix) in enumerate(_stated(model).items()):
        table = matrix_text(matrix, full=full, width=width - len(_INDENT), position=position)
        lines += [f"{label}:", indent(table, _INDENT)]
    return "\n".join(lines)


def undirected_latex(model: Gaussian) -> str:
    """K with the names of the variables, and μ unless it is 0."""
    symbols = {"precision": "K", "mean": r"\mu"}
    return latex_table(
        [matrix_latex(matrix, labels=True, left=f"{symbols[label]} = ", position=position)]
        for position, (label, matrix) in enumerate(_stated(model).items())
    )


def _stated(model: Gaussian) -> dict[str, Matrix]:
    precision, mean = cast("Undirected", model.system.undirected)
    names = model.variables
    stated = {"precision": precision.named(names, names), "mean": mean.named(names)}
    return stated if mean.nonzero() else {"precision": stated["precision"]}
