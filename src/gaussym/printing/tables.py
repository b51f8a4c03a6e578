"""Answers that are a list of labelled values, as text and as LaTeX."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from gaussym.printing.notation import printable
from gaussym.printing.text import MAX_TERMS, formula_text, line_width, text_width, wrapped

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


def formulas_text(formulas: Mapping[str, Scalar], full: bool = False) -> str:
    """A line for each label and formula. Long sums are cut unless `full`."""
    most = None if full else MAX_TERMS
    rows = ((label, formula_text(x, most)) for label, x in formulas.items())
    return "\n".join(text_table(rows))
