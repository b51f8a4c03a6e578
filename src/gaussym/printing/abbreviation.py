"""The part of a large matrix that is shown. Only that part is converted to formulas."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from gaussym.expressions.formula import ONE, Formula, ordered
from gaussym.expressions.tree import Node, Symbol, walk
from gaussym.printing.forms import Formed, briefer, in_form
from gaussym.printing.notation import Notation, Written
from gaussym.printing.style import current_style, styled
from gaussym.resources.budget import reserve
from gaussym.resources.progress import steps

if TYPE_CHECKING:
    from gaussym.algebra import Matrix, Scalar

MAX_SHOWN_TERMS = 1_500
BYTES_PER_TERM = 100
GLIMPSE_TERMS = 2
GLIMPSE_CHARACTERS = 40

Shown: TypeAlias = Formed | int
"""An entry in the short form or in lowest terms or, if too long to convert, its count of terms."""

Cells: TypeAlias = Mapping[tuple[int, int], Shown]


class Window(NamedTuple):
    """Positions of rows and columns. None stands for those that are left out."""

    rows: Sequence[int | None]
    columns: Sequence[int | None]

    @classmethod
    def whole(cls, matrix: Matrix) -> Window:
        return cls(range(matrix.shape[0]), range(matrix.shape[1]))

    @property
    def has_gap(self) -> bool:
        return None in self.rows or None in self.columns

    def cells(self, matrix: Matrix, most: int) -> dict[tuple[int, int], Shown]:
        """The non-zero entries in view, for a notation that cuts sums to `most` terms."""
        rows, columns = ([k for k in side if k is not None] for side in self)
        part = matrix.take(rows, columns)
        entries = part.entries()
        sizes = {cell: size for cell, x in entries.items() if (size := _excess(x))}
        short = {cell: x for cell, x in entries.items() if cell not in sizes}
        # In one batch, a shared denominator and a mirrored entry are converted once.
        formulas = _formed(part.from_entries(part.shape, short, part.backend), most)
        cells: dict[tuple[int, int], Shown] = {**formulas, **sizes}
        return {(rows[i], columns[j]): cell for (i, j), cell in cells.items()}


def corners(matrix: Matrix, window: Window, known: Cells | None) -> Cells:
    """The entries for a glimpse of the matrix. Short forms that are `known` are not sought again.

    In the short form, an entry that would crowd out the other columns only gives its size.
    """
    with styled(None if known is None else "expanded"):
        cells = window.cells(matrix, GLIMPSE_TERMS)
    if current_style().form == "expanded":
        return cells
    notation = Notation(GLIMPSE_TERMS)
    for cell, x in cells.items():
        if known and isinstance(x, Formula) and isinstance(tree := known[cell], Node):
            cells[cell] = briefer(tree, x, GLIMPSE_TERMS)
        is_long = len(written(cells[cell], notation).text) > GLIMPSE_CHARACTERS
        if is_long and isinstance(x, Formula) and x.term_count > 4 and matrix.shape[1] > 1:
            cells[cell] = x.term_count - (x.denominator == ONE)
    return cells


def _excess(x: Scalar) -> int:
    """The number of terms above and below the bar, if either side is too long to show; else 0."""
    above, below = x.size, x.denominator.size
    if max(above, below) <= MAX_SHOWN_TERMS:
        return 0
    return above + below if below > 1 else above


def ends(count: int, head: int, tail: int) -> Sequence[int | None]:
    """The first and last positions, with None between them if that saves anything.

    >>> ends(9, 2, 1)
    [0, 1, None, 8]
    """
    if count <= head + tail + 1:
        return range(count)
    return [*range(head), None, *range(count - tail, count)]


def all_formulas(matrix: Matrix) -> dict[tuple[int, int], Formula]:
    """Every non-zero entry, if the budget has room: plain terms are larger than an engine's."""
    reserve(BYTES_PER_TERM * matrix.size_in_terms())
    return matrix.formulas()


def all_cells(matrix: Matrix) -> Cells:
    """The same, in the form of the current style."""
    reserve(BYTES_PER_TERM * matrix.size_in_terms())
    return _formed(matrix, None)


def parameters_in(cell: Shown) -> Iterable[str]:
    """The parameters that a cell shows."""
    if isinstance(cell, int):
        return ()
    if isinstance(cell, Formula):
        return cell.parameters
    generators = ordered(x.name for x in walk(cell) if isinstance(x, Symbol))
    return (g for g in generators if isinstance(g, str))


def _formed(matrix: Matrix, most: int | None) -> dict[tuple[int, int], Formed]:
    formulas = matrix.formulas()
    return dict(zip(formulas, in_form(formulas.values(), matrix._short_forms, most), strict=True))


def written(cell: Shown, notation: Notation) -> Written:
    """One cell in a notation."""
    if isinstance(cell, int):
        notation.has_cut = True
        return Written(notation.remark(f"{cell:,} terms"))
    return notation.formed(cell)


def spelled(cells: Cells, notation: Notation) -> dict[tuple[int, int], str]:
    """The cells in a notation. One that stands twice, as in a symmetric matrix, is written once."""
    distinct = list({id(cell): cell for cell in cells.values()}.values())
    texts = {id(cell): written(cell, notation).text for cell in steps(distinct, "writing")}
    return {position: texts[id(cell)] for position, cell in cells.items()}
