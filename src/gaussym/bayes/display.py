"""Results that are a few named matrices, as text, LaTeX and plain data."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from textwrap import indent

from gaussym.algebra import Matrix
from gaussym.bayes.operands import Operand, explicit, expression
from gaussym.printing.display import Displayed
from gaussym.printing.json import Document

_MOST_TYPESET = 300  # terms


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
        rows = zip(self._definitions.items(), self._sides(False), self._sides(True), strict=True)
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

        return write({name: expression(x) for name, x in self._definitions.items()}, latex)


class Listed(Displayed):
    """A result that shows each of its matrices under its name."""

    @abstractmethod
    def _matrices(self) -> Mapping[str, Operand]:
        """The matrices, by the names of the attributes or arguments that they are."""

    def _title(self) -> str:
        return ""

    def _text(self, full: bool) -> str:
        lines = [self._title()] if self._title() else []
        for name, x in self._matrices().items():
            value = x.text(full=full) if isinstance(x, Matrix) else str(x.to_sympy())
            lines += [f"{name}:", indent(value, "  ")]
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
        """A title has no LaTeX, and only text is abbreviated."""
        terms = sum(map(Matrix.size_in_terms, explicit(*self._matrices().values()) or []))
        return None if self._title() or terms > _MOST_TYPESET else self.latex()


def _aligned(sides: Iterable[tuple[str, str]]) -> str:
    lines = " \\\\\n".join(f"{name} &= {value}" for name, value in sides)
    return f"\\begin{{aligned}}\n{lines}\n\\end{{aligned}}"
