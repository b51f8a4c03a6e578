"""Results that are a few named matrices, as text, LaTeX and plain data."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from textwrap import indent

from gaussym.algebra import Matrix
from gaussym.bayes.operands import Operand, explicit, expression
from gaussym.printing.abbreviation import all_cells, spelled
from gaussym.printing.display import Displayed
from gaussym.printing.json import Document
from gaussym.printing.notation import Notation
from gaussym.printing.style import current_style, styled
from gaussym.printing.tables import stacked
from gaussym.printing.text import line_width

_MOST_TYPESET = 300  # terms
_INDENT = "  "
_PLAIN_WORDS = re.compile(r"[A-Za-z0-9 ,=]*")


class Equations(Displayed):
    """Named matrices, each of which is written in terms of the ones before it."""

    def __init__(self, definitions: Mapping[str, Operand]) -> None:
        self._definitions = dict(definitions)

    def _text(self, full: bool) -> str:
        return "\n".join(f"{name} = {value}" for name, value in self._sides(latex=False))

    def _typeset(self) -> str:
        return _aligned(self._sides(latex=True))

    def to_dict(self) -> Document:
        """By name: the equation as text and as LaTeX, and its value in full."""
        with styled("expanded"):
            texts, typeset = self._sides(latex=False), self._sides(latex=True)
        rows = zip(self._definitions.items(), texts, typeset, strict=True)
        return {
            name: {
                "text": " = ".join(text),
                "latex": " = ".join(latex),
                "expression": str(value.to_sympy()),
            }
            for (name, value), text, latex in rows
        }

    def _sides(self, latex: bool) -> list[tuple[str, str]]:
        from gaussym.bayes.textbook import write

        sides = write({name: expression(x) for name, x in self._definitions.items()}, latex)
        if current_style().form == "expanded":
            return sides
        return [
            (name, _entries(x, latex) if isinstance(x, Matrix) else value)
            for (name, value), x in zip(sides, self._definitions.values(), strict=True)
        ]


class Listed(Displayed):
    """A result that shows each of its matrices under its name."""

    @abstractmethod
    def _matrices(self) -> Mapping[str, Operand]:
        """The matrices, by the names of the attributes or arguments that they are."""

    def _title(self) -> str:
        return ""

    def _text(self, full: bool) -> str:
        lines = [self._title()] if self._title() else []
        width = line_width(None) - len(_INDENT)
        for name, x in self._matrices().items():
            value = x.text(full=full, width=width) if isinstance(x, Matrix) else str(x.to_sympy())
            lines += [f"{name}:", indent(value, _INDENT)]
        return "\n".join(lines)

    def _typeset(self) -> str:
        if not (matrices := explicit(*self._matrices().values())):
            return Equations(self._matrices()).latex()
        names = (rf"\text{{{name.replace('_', ' ')}}}" for name in self._matrices())
        return _aligned(zip(names, map(Matrix.latex, matrices), strict=True))

    def to_dict(self) -> Document:
        return {
            name: x.to_dict() if isinstance(x, Matrix) else str(x.to_sympy())
            for name, x in self._matrices().items()
        }

    def _notebook_latex(self) -> str | None:
        """Only text is abbreviated, and only text is safe for a title with a formula in it."""
        terms = sum(map(Matrix.size_in_terms, explicit(*self._matrices().values()) or []))
        title = self._title()
        if terms > _MOST_TYPESET or not _PLAIN_WORDS.fullmatch(title):
            return None
        return stacked([rf"\text{{{title}}}", self.latex()]) if title else self.latex()


def _entries(matrix: Matrix, latex: bool) -> str:
    """A matrix in an equation. As text it is a list of rows, which stays on one line."""
    if latex:
        return matrix.latex()
    texts, (height, width) = spelled(all_cells(matrix), Notation()), matrix.shape
    rows = (", ".join(texts.get((i, j), "0") for j in range(width)) for i in range(height))
    return "[" + ", ".join(f"[{row}]" for row in rows) + "]"


def _aligned(sides: Iterable[tuple[str, str]]) -> str:
    lines = " \\\\\n".join(f"{name} &= {value}" for name, value in sides)
    return f"\\begin{{aligned}}\n{lines}\n\\end{{aligned}}"
