"""Steps as text, LaTeX and JSON."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gaussym.expressions.tree import Indexed, Node, Symbol
from gaussym.printing.json import Document, Stored, header
from gaussym.printing.latex import NOTEBOOK_ROWS, Latex
from gaussym.printing.notation import Notation
from gaussym.printing.tables import latex_table
from gaussym.printing.text import MAX_LINES, MAX_TERMS, line_width, wrapped
from gaussym.steps.listing import Listing

if TYPE_CHECKING:
    from gaussym.steps.result import Steps

_ENDS = 12  # the lines that an abbreviation keeps at each end
_INDENT = "    "


def steps_text(steps: Steps, full: bool, hint: str = "text(full=True)") -> str:
    """The lines for a terminal. If they are abbreviated, a note says that `hint` shows all."""
    sheet, width = _Sheet(steps, None if full else MAX_LINES), line_width(None)
    notation, lines = Notation(None if full else MAX_TERMS), []
    for sides in sheet.equations():
        text = " = ".join(map(notation.tree, sides)) if sides else "..."
        first, *rest = wrapped(text, width if len(text) <= width else width - len(_INDENT))
        lines += [first, *(_INDENT + line for line in rest)]
    notes = " ".join(sheet.notes(notation, hint))
    return "\n".join([*lines, *wrapped(notes, width)]).rstrip()


def steps_latex(steps: Steps, full: bool) -> str:
    """The lines as an array, abbreviated for a notebook unless `full`."""
    sheet = _Sheet(steps, None if full else NOTEBOOK_ROWS)
    notation = Latex([*sheet.names, *sheet.listing.names.values()], None if full else MAX_TERMS)
    rows = [
        (notation.tree(sides[0]), "= " + notation.tree(sides[1])) if sides else (r"\vdots",)
        for sides in sheet.equations()
    ]
    notes = (("", rf"\text{{{note}}}") for note in sheet.notes(notation, "latex()"))
    return latex_table([*rows, *notes])


def steps_to_dict(steps: Steps) -> Document:
    listing, write = _Sheet(steps, None).listing, Stored().tree
    results = sorted(steps.graph.results.items())
    return header("steps") | {
        "shape": list(steps.shape),
        "row_names": steps.row_names and list(steps.row_names),
        "column_names": steps.column_names and list(steps.column_names),
        "parameters": list(steps.parameters),
        "definitions": [[t, write(listing.definition(k))] for k, t in listing.names.items()],
        "entries": [[i, j, write(listing.tree(x))] for (i, j), x in results],
    }


class _Sheet:
    """A line for each shared step and then for each entry. Of over `most` lines, only the ends.

    A column is shown in full. Of any other matrix, zeros and a mirrored triangle are left out.
    """

    def __init__(self, steps: Steps, most: int | None) -> None:
        results, (height, width) = steps.graph.results, steps.shape
        self._steps = steps
        self._is_symmetric = steps.is_symmetric and height > 1
        cells = [(i, 0) for i in range(height)] if width == 1 else sorted(results)
        shown = ((i, j) for i, j in cells if j <= i or not self._is_symmetric)
        self._entries = {cell: results.get(cell, 0) for cell in shown}
        self.names = {*steps.parameters, *(steps.row_names or ()), *(steps.column_names or ())}
        taken = self.names | steps.accepted_parameters
        self.listing = Listing(steps.graph.steps, self._entries.values(), taken)
        count = len(self.listing.names) + len(self._entries)
        self._left_out = range(0) if most is None or count <= most else range(_ENDS, count - _ENDS)

    def equations(self) -> Iterator[tuple[Node, ...]]:
        """The two sides of each line, and no sides in the place of those that are left out."""
        listing, left_out = self.listing, self._left_out
        for line, (k, name) in enumerate(listing.names.items()):
            if line not in left_out:
                yield Symbol(name), listing.definition(k)
            elif line == left_out.start:
                yield ()
        for line, (cell, x) in enumerate(self._entries.items(), len(listing.names)):
            if line not in left_out:
                yield self._label(cell), listing.tree(x)
            elif line == left_out.start:
                yield ()

    def notes(self, notation: Notation, hint: str) -> Iterator[str]:
        """What was left out, once the equations have been written in this notation."""
        steps, (height, width) = self._steps, self._steps.shape
        if self._is_symmetric:
            yield f"{steps.label} is symmetric."
        if width > 1 and len(steps.graph.results) < height * width:
            yield "The other entries are 0." if self._entries else "All entries are 0."
        if self._left_out or notation.has_cut:
            yield f"{len(steps):,} operations, abbreviated; {hint} shows them all."

    def _label(self, cell: tuple[int, int]) -> Node:
        axes = zip((self._steps.row_names, self._steps.column_names), cell, strict=True)
        indices = tuple(Symbol(names[k]) for names, k in axes if names)
        return Indexed(self._steps.label, indices) if indices else Symbol(self._steps.label)
