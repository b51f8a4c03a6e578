"""Formulas and matrices as LaTeX that needs amsmath alone."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import chain
from math import prod
from typing import TYPE_CHECKING

from gaussym.arguments import Names
from gaussym.expressions.functions import SPELLED
from gaussym.expressions.tree import Aggregate, CallNode, Node, Number, Product
from gaussym.printing.abbreviation import (
    Shown,
    Window,
    all_cells,
    ends,
    parameters_in,
    spelled,
    written,
)
from gaussym.printing.compaction import Layout, layouts
from gaussym.printing.forms import in_form
from gaussym.printing.labels import label_tree
from gaussym.printing.latex_names import distinct_names, latex_binding, name_latex
from gaussym.printing.notation import Binding, Notation, Written, factors
from gaussym.printing.style import current_style
from gaussym.printing.tables import stacked
from gaussym.resources.budget import derivation, reserve

if TYPE_CHECKING:
    from gaussym.algebra import Matrix, Scalar

NOTEBOOK_SIDE = 12
NOTEBOOK_ROWS = 40
NOTEBOOK_TERMS = 1_000

# In characters of text, which is wider than the same formula typeset.
PAGE_WIDTH = 90
NOTEBOOK_WIDTH = 110

_WHOLE_POWER = re.compile(r"([^^]+)\^(?:([0-9])|\{([0-9]{1,9})\})")
_OPERATORS = {
    "acos": r"\arccos",
    "asin": r"\arcsin",
    "atan": r"\arctan",
    "atanh": r"\operatorname{artanh}",
    "erfc": r"\operatorname{erfc}",
}


class Latex(Notation):
    """Spells formulas in these names, no two of which will look alike."""

    times = r"\,"
    ellipsis = r"\cdots"

    def __init__(self, names: Iterable[str], most: int | None = None):
        super().__init__(most)
        self.names = distinct_names(names)
        self.symbols = current_style().symbols

    def name(self, name: str) -> str:
        """A label that is a formula is set as one, in brackets if it is a sum."""
        if name not in self.symbols and (tree := label_tree(name)):
            return self.bound(self.written(tree), Binding.PRODUCT)
        return self.names.get(name) or name_latex(name)

    def written(self, node: Node) -> Written:
        if not isinstance(node, Aggregate):
            return super().written(node)
        sign = r"\sum" if node.function == "sum" else r"\operatorname*{mean}"
        signs = (
            f"{sign}_{{{self.name(x.index)}={self.tree(x.first)}}}^{{{self.tree(x.last)}}} "
            for x in node.ranges
        )
        body = self.bound(self.written(node.body), Binding.PRODUCT)
        return Written("".join(signs) + body, Binding.SUM)

    def power(self, base: Node, exponent: Fraction) -> Written:
        """exp(2x) for exp(x)², which is how lowest terms hold it."""
        if exponent == 1 or not (isinstance(base, CallNode) and base.function == "exp"):
            return super().power(base, exponent)
        parts = list(factors(base.arguments[0]))
        number = exponent * prod(x.value for x in parts if isinstance(x, Number))
        others = (x for x in parts if not isinstance(x, Number))
        return self.written(CallNode("exp", (Product((Number(number), *others)),)))

    def symbol(self, name: str) -> Written:
        text = self.names.get(name) or name_latex(name)
        return Written(text, latex_binding(text) if name in self.symbols else Binding.ATOM)

    def indexed(self, name: str, indices: Sequence[str]) -> Written:
        stem = self.name(name)
        stem = f"{{{stem}}}" if "_" in stem or name in self.symbols else stem
        return Written(f"{stem}_{{{','.join(indices)}}}")

    def remark(self, text: str) -> str:
        return rf"\text{{({text})}}"

    def group(self, text: str) -> str:
        return rf"\left({text}\right)"

    def multiplied(self, factors: Sequence[str]) -> str:
        """A number after another factor gets a dot, or else 2·3 would read as 23."""
        first, *others = factors
        return first + "".join((r" \cdot " if x[0].isdigit() else self.times) + x for x in others)

    def raised(self, base: Written, exponent: Written) -> Written:
        """A symbol such as v² to a whole power keeps one exponent, as in v⁴."""
        inner = _WHOLE_POWER.fullmatch(base.text) if base.text in self.symbols.values() else None
        if inner and base.binding == Binding.POWER and re.fullmatch("[0-9]{1,9}", exponent.text):
            base = Written(inner[1])
            exponent = Written(str(int(inner[2] or inner[3]) * int(exponent.text)))
        return Written(f"{self.bound(base, Binding.ATOM)}^{{{exponent.text}}}", Binding.POWER)

    def fraction(self, above: Written, below: Written) -> str:
        return rf"\frac{{{above.text}}}{{{below.text}}}"

    def applied(self, function: str, arguments: Sequence[str]) -> str:
        inner = ", ".join(arguments)
        if function == "pi":
            taken = r"\pi" in map(name_latex, self.names)
            return r"\pi_{\mathrm{const}}" if taken else r"\pi"
        if function == "sqrt":
            return rf"\sqrt{{{inner}}}"
        if function == "abs":
            return rf"\left|{inner}\right|"
        if function in SPELLED:
            return _OPERATORS.get(function, "\\" + function) + self.group(inner)
        is_word = function.isascii() and function.isalpha()
        operator = rf"\operatorname{{{function}}}" if is_word else name_latex(function)
        return operator + self.group(inner)


def scalar_latex(x: Scalar) -> str:
    """One formula, without dollar signs."""
    return Latex(x.parameters).scalar(x).text


@derivation
def matrix_latex(
    matrix: Matrix,
    *,
    factor: bool = False,
    dots: bool | None = None,
    labels: bool = False,
    compact: bool = False,
    left: str = "",
    position: int = 0,
) -> str:
    """The whole matrix, without dollar signs. See `Matrix.latex`.

    `left` is LaTeX that stands before it, on its own line. `position` is as for `matrix_text`.
    """
    reserve(40 * matrix.shape[0] * matrix.shape[1])
    names = (matrix.row_names, matrix.column_names) if labels else (None, None)
    notation = Latex([*matrix.parameters, *(names[0] or ()), *(names[1] or ())])
    common, rest = matrix._split_factor() if factor else (None, matrix)
    front = (
        None
        if common is None or common == 1
        else in_form([common.formula()], matrix._short_forms)[0]
    )
    plain = Layout(all_cells(rest), front)
    layout = _fitting(layouts(matrix, plain, compact, position), PAGE_WIDTH)
    dots = compact if dots is None else dots
    return _with_legend(
        left + _array(Window.whole(matrix), layout, notation, *names, dots), layout, notation
    )


@derivation
def notebook_latex(matrix: Matrix) -> str | None:
    """The labelled matrix for a notebook, abbreviated if it is large. None leaves it as text."""
    height, width = matrix.shape
    if not (height and width):
        return None
    most_rows = NOTEBOOK_SIDE if width > 3 else NOTEBOOK_ROWS
    small = width <= NOTEBOOK_SIDE and height <= most_rows
    window = Window.whole(matrix) if small else Window(ends(height, 5, 2), ends(width, 4, 1))
    most = max(3, NOTEBOOK_TERMS // (len(matrix.nonzero()) or 1)) if small else 3
    layout = Layout(window.cells(matrix, most))
    names = [name for cell in layout.cells.values() for name in parameters_in(cell)]
    for labels, positions in zip((matrix.row_names, matrix.column_names), window, strict=True):
        names += [labels[k] for k in positions if labels and k is not None]
    notation = Latex(names, most)
    if small:
        layout = _fitting(layouts(matrix, layout, None), NOTEBOOK_WIDTH)
    is_sparse = small and width > 4 and 2 * len(layout.cells) < height * width
    dots = is_sparse or not layout.is_plain
    text = _array(window, layout, notation, matrix.row_names, matrix.column_names, dots)
    text = _with_legend(text, layout, notation)
    if window.has_gap or notation.has_cut:
        note = rf"{height} \times {width}\text{{, abbreviated; latex() gives everything}}"
        text = rf"\begin{{array}}{{l}}{text} \\ {note}\end{{array}}"
    return text


def _fitting(choices: Iterator[Layout[Shown]], room: int) -> Layout[Shown]:
    """The first layout whose text would be no wider than the room, or else the narrowest."""
    first, second = next(choices), next(choices, None)
    if second is None:
        return first
    tried = []
    for layout in chain([first, second], choices):
        widths: Counter[int] = Counter()
        for (_, j), text in spelled(layout.cells, Notation()).items():
            widths[j] = max(widths[j], len(text) + 2)
        if widths.total() <= room:
            return layout
        tried.append((widths.total(), layout))
    return min(tried, key=lambda pair: pair[0])[1]


def _with_legend(array: str, layout: Layout[Shown], notation: Latex) -> str:
    """The matrix, and under it what its names stand for and why half of it may be empty."""
    parts = [f"{notation.name(name)} &= {notation.tree(x)}" for name, x in layout.named.items()]
    rows = [array]
    if parts:
        body = " \\\\\n".join(parts)
        rows.append(f"\\begin{{aligned}}\n\\text{{where }} {body}\n\\end{{aligned}}")
    if layout.is_triangle:
        rows.append(r"\text{Symmetric; the lower triangle is left out.}")
    return stacked(rows)


def _array(
    window: Window,
    layout: Layout[Shown],
    notation: Latex,
    row_names: Names,
    column_names: Names,
    dots: bool,
) -> str:
    """An `array` after its factor, since amsmath's own matrices stop at ten columns."""
    texts, zero = spelled(layout.cells, notation), r"\cdot" if dots else "0"

    def entry(i: int | None, j: int | None) -> str:
        if i is None:
            return r"\ddots" if j is None else r"\vdots"
        if j is None:
            return r"\cdots"
        return "" if layout.is_triangle and i > j else texts.get((i, j), zero)

    def label(names: tuple[str, ...], k: int | None) -> str:
        return "" if k is None else notation.name(names[k])

    rows = [[entry(i, j) for j in window.columns] for i in window.rows]
    columns, header = "c" * max(1, len(window.columns)), ""
    if row_names:
        rows = [[label(row_names, i), *row] for i, row in zip(window.rows, rows, strict=True)]
        columns = "c|" + columns
    if column_names:
        heads = [""] * bool(row_names) + [label(column_names, j) for j in window.columns]
        header = " & ".join(heads) + " \\\\ \\hline\n"
    # Fractions in neighbouring rows would touch.
    gap = "[1ex]" if any(r"\frac" in text for text in texts.values()) else ""
    body = f" \\\\{gap}\n".join(map(" & ".join, rows)).strip()
    body += "\n" if body else ""
    array = f"\\begin{{array}}{{{columns}}}\n{header}{body}\\end{{array}}"
    is_labelled = bool(row_names or column_names)
    array = array if is_labelled else rf"\left[{array}\right]"
    if layout.factor is None:
        return array
    factor = notation.bound(written(layout.factor, notation), Binding.PRODUCT)
    # Without brackets, a factor could be taken for a part of the middle row's name.
    return factor + (r" \times " if is_labelled else notation.times) + array
