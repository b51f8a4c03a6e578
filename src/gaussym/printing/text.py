"""Formulas and matrices as text for a terminal."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import TYPE_CHECKING, NamedTuple

from gaussym.arguments import Names, read_size
from gaussym.printing.abbreviation import (
    GLIMPSE_TERMS,
    Cells,
    Shown,
    Window,
    all_cells,
    corners,
    ends,
    spelled,
    written,
)
from gaussym.printing.compaction import Layout, layouts
from gaussym.printing.notation import Binding, Notation, printable
from gaussym.resources.budget import derivation, reserve

if TYPE_CHECKING:
    from gaussym.algebra import Matrix, Scalar

MAX_SIDE = 40
MAX_LINES = 100
MAX_TERMS = 60
MIN_WIDTH = 20
GAP = "  "


def formula_text(x: Scalar, most: int | None = None) -> str:
    """The formula in the expression grammar; with `most`, longer sums lose their middle."""
    return Notation(most).scalar(x).text


@derivation
def matrix_text(
    matrix: Matrix,
    *,
    full: bool = False,
    width: int | None = None,
    dots: bool | None = None,
    compact: bool | None = None,
    hint: str = "text(full=True)",
    position: int = 0,
) -> str:
    """The table of `Matrix.text`. If it is abbreviated, a last line says that `hint` shows all.

    Matrices that are printed together need a `position` each, to give their parts different names.
    """
    width = line_width(width)
    height, columns = matrix.shape
    if not (height and columns):
        return f"[] ({height}×{columns})"
    table = _Table(matrix, width, dots, compact, position)
    if full:
        reserve(100 * height * columns)
        return "\n".join(table.whole(all_cells(matrix), None).lines)
    cells = None
    if height <= MAX_LINES and columns <= MAX_SIDE and table.may_fit():
        cells = Window.whole(matrix).cells(matrix, MAX_TERMS)
        lines, _, has_cut = table.whole(cells, MAX_TERMS)
        if len(lines) <= MAX_LINES:
            if has_cut:
                lines += wrapped(f"Long entries are cut; {hint} shows everything.", width)
            return "\n".join(lines)
    note = f"{height:,}×{columns:,}, abbreviated; {hint} shows everything."
    return "\n".join([*table.glimpse(cells), *wrapped(note, width)])


def line_width(width: int | None) -> int:
    """The width asked for, or else the terminal's."""
    columns = shutil.get_terminal_size().columns if width is None else read_size(width, "width", 1)
    return max(columns, MIN_WIDTH)


def text_width(text: str) -> int:
    """The terminal cells that the text takes."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def wrapped(text: str, width: int) -> list[str]:
    """Lines of at most `width` cells. A formula is broken at its bar, and before signs."""
    if text_width(text) <= width:
        return [text]
    above, bar, below = text.partition(")/(")
    if bar and above.count("(") == above.count(")") + 1:
        return wrapped(above + ")", width) + wrapped("/(" + below, width)
    # A sign stays with the term after it: \0 stands for the space between them.
    words = text.replace(" + ", " +\0").replace(" - ", " -\0").split(" ")
    pieces = [piece for word in words for piece in _chopped(word.replace("\0", " "), width)]
    lines, start = [], 0
    while start < len(pieces):
        end = _line_end(pieces, start, width)
        lines.append(" ".join(pieces[start:end]))
        start = end
    return lines or [""]


def _line_end(pieces: list[str], start: int, width: int) -> int:
    """Where the line from `start` ends: in its second half, before the outermost sign."""
    used, depth, signs = -1, 0, []
    for k in range(start, len(pieces)):
        if pieces[k][:2] in ("+ ", "- ") and 2 * used >= width:
            signs.append((-depth, k))
        used += 1 + text_width(pieces[k])
        if used > width and k > start:
            return max(signs)[1] if signs and signs[-1][1] == k else k
        depth += pieces[k].count("(") - pieces[k].count(")")
    return len(pieces)


def _chopped(word: str, width: int) -> list[str]:
    """Pieces that fit. A product is broken after an operator, so that its names stay whole."""
    if text_width(word) <= width:
        return [word] if word else []
    pieces = [""]
    for factor in re.split(r"(?<=[*/])", word):
        if text_width(pieces[-1] + factor) <= width:
            pieces[-1] += factor
        else:
            pieces += _cut(factor, width)
    return [piece for piece in pieces if piece]


def _cut(word: str, width: int) -> list[str]:
    if word.isascii():
        return [word[i : i + width] for i in range(0, len(word), width)]
    from rich.cells import chop_cells

    return chop_cells(word, width)


def _padded(text: str, width: int) -> str:
    return text + " " * (width - text_width(text))


class _Drawn(NamedTuple):
    lines: list[str]
    fits: bool
    """Whether the table is one panel, with each row on one line."""
    has_cut: bool


@dataclass(frozen=True)
class _Table:
    """Lays out windows of one matrix."""

    matrix: Matrix
    width: int
    dots: bool | None
    compact: bool | None
    position: int

    def may_fit(self) -> bool:
        """False if even the shortest terms would overflow, which spares converting them."""
        height, columns = self.matrix.shape
        few = height * columns <= MAX_LINES // 4
        return few or 4 * self.matrix.size_in_terms() <= MAX_LINES * self.width

    def whole(self, cells: Cells, most: int | None) -> _Drawn:
        """The plainest layout that fits or, if none does, the one of the fewest lines."""
        window, tried = Window.whole(self.matrix), list[tuple[int, _Drawn]]()
        for layout in layouts(self.matrix, Layout(cells), self.compact, self.position):
            if (drawn := self._drawn(window, layout, Notation(most))).fits:
                return drawn
            # A name costs its line, and then looking it up.
            tried.append((len(drawn.lines) + len(layout.named), drawn))
        return min(tried, key=lambda pair: pair[0])[1]

    def glimpse(self, known: Cells | None) -> list[str]:
        """The corners of the matrix, with as many columns as fit side by side."""
        height, columns = self.matrix.shape
        rows, notation = ends(height, 5, 2), Notation(GLIMPSE_TERMS)
        layout = Layout(corners(self.matrix, Window(rows, ends(columns, 6, 1)), known))
        for head in range(6, 0, -1):
            lines = self._drawn(Window(rows, ends(columns, head, 1)), layout, notation).lines
            if "" not in lines:  # an empty line would begin a second panel
                break
        return lines

    def _drawn(self, window: Window, layout: Layout[Shown], notation: Notation) -> _Drawn:
        texts = spelled(layout.cells, notation)
        dots = self.compact or not layout.is_plain if self.dots is None else self.dots

        def entry(i: int | None, j: int | None) -> str:
            if i is None or j is None:
                return "..."
            return "" if layout.is_triangle and i > j else texts.get((i, j), "." if dots else "0")

        columns = [[entry(i, j) for i in window.rows] for j in window.columns]
        matrix = self.matrix
        stubs = _labels(matrix.row_names, window.rows, None in window.rows)
        heads = _labels(matrix.column_names, window.columns, None in window.columns)
        panels = list(self._panels(stubs, heads, columns))
        if len(panels) > 1 and matrix.column_names is None:
            panels = list(self._panels(stubs, _labels(None, window.columns, True), columns))
        fits = len(panels) == 1 and len(panels[0]) == len(stubs) + any(heads)
        front = []
        if layout.factor is not None:
            factor = notation.bound(written(layout.factor, notation), Binding.PRODUCT)
            front = wrapped(f"{factor} times", self.width)
        lines = [line for panel in panels for line in ("", *front, *panel)][1:]
        return _Drawn(lines + self._legend(layout, notation), fits, notation.has_cut)

    def _legend(self, layout: Layout[Shown], notation: Notation) -> list[str]:
        """What the names in the table stand for, and why half of it may be empty."""
        lines: list[str] = []
        for name, part in layout.named.items():
            left = f"{'     ' if lines else 'where'} {name} = "
            first, *others = wrapped(notation.tree(part), self.width - len(left))
            lines += [left + first, *(" " * len(left) + line for line in others)]
        if layout.is_triangle:
            lines += wrapped("Symmetric; the lower triangle is left out.", self.width)
        return lines

    def _panels(
        self, stubs: list[str], heads: list[str], columns: list[list[str]]
    ) -> Iterator[list[str]]:
        """Runs of columns that fit side by side. A column too wide for a panel is wrapped."""
        margin = min(max(map(text_width, stubs)), self.width // 2)
        room = self.width - margin - bool(margin) - len("[  ]")
        panel: list[tuple[list[str], int]] = []
        used = 0
        for head, column in zip(heads, columns, strict=True):
            size = min(max(map(text_width, [head, *column])), room)
            if panel and used + size > room:
                if set(column) == {"..."}:
                    continue
                yield _panel(stubs, margin, panel)
                panel, used = [], 0
            panel.append(([head, *column], size))
            used += size + len(GAP)
        yield _panel(stubs, margin, panel)


def _panel(stubs: list[str], margin: int, columns: list[tuple[list[str], int]]) -> list[str]:
    lines, sizes = [], [size for _, size in columns]
    for i, stub in enumerate(["", *stubs]):
        if i and not any(column[i] for column, _ in columns):
            continue  # the row lies below the diagonal of a triangle
        blocks = [wrapped(column[i], size) for column, size in columns]
        for label, *parts in zip_longest(wrapped(stub, margin), *blocks, fillvalue=""):
            left = _padded(label, margin + 1) if margin else ""
            body = GAP.join(map(_padded, parts, sizes))
            lines.append(f"{left}[ {body} ]" if i else f"{left}  {body}".rstrip())
    return lines if lines[0] else lines[1:]


def _labels(names: Names, positions: Sequence[int | None], numbered: bool) -> list[str]:
    """The names; without any, the positions if the reader could not count them."""
    if names:
        return ["" if k is None else printable(names[k]) for k in positions]
    return [str(k) if numbered and k is not None else "" for k in positions]
