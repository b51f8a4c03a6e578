"""Answers that are a list of labelled values, as text and as LaTeX."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from gaussym.printing.notation import Notation, printable
from gaussym.printing.text import MAX_TERMS, line_width, text_width, wrapped

if TYPE_CHECKING:
    from gaussym.algebra import Scalar


def text_table(rows: Iterable[tuple[str, str]]) -> list[str]:
    """Two columns, the second wrapped. A label too long for its column has a line to itself.

    >>> text_table([("total", "a*b + c"), ("direct", "c")])
    ['total   a*b + c', 'direct  c']
    """
    labelled, width = [(printable(label), text) for label, text in rows], line_width(None)
    sizes = [text_width(label) for label, _ in labelled]
    margin = max((size for size in sizes if size <= width // 2), default=2) + 2
    lines = []
    for (label, text), size in zip(labelled, sizes, strict=True):
        body = [" " * margin + line for line in wrapped(text, width - margin)]
        lines += [label + body[0][size:], *body[1:]] if size <= margin - 2 else [label, *body]
    return lines


def latex_table(rows: Iterable[Sequence[str]]) -> str:
    r"""Rows of LaTeX cells, aligned on the left.

    >>> print(latex_table([("x", "a")]))
    \begin{array}{ll}x & a\end{array}
    """
    rows = list(rows)
    columns = "l" * max(map(len, rows), default=1)
    body = " \\\\[1ex]\n".join(" & ".join(row) for row in rows)
    return rf"\begin{{array}}{{{columns}}}{body}\end{{array}}"


def stacked(rows: Sequence[str]) -> str:
    """Lines of LaTeX, one under the other and set on the left."""
    if len(rows) == 1:
        return rows[0]
    # An empty row keeps the lines apart: TeX ignores a gap that is less than a tall row's depth.
    body = " \\\\ \\\\[-1ex]\n".join(rf"\displaystyle {row}" for row in rows)
    return f"\\begin{{array}}{{l}}\n{body}\n\\end{{array}}"


def formulas_text(formulas: Mapping[str, Scalar], full: bool = False) -> str:
    """A line for each label and formula. Long sums are cut unless `full`."""
    notation = Notation(None if full else MAX_TERMS)
    notation.prepare(formulas.values())
    return "\n".join(text_table((label, notation.scalar(x).text) for label, x in formulas.items()))
