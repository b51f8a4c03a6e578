"""A result as a formula in the sizes, with the sizes for which it holds."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from gaussym.algebra.short.sympy_trees import tree_to_sympy
from gaussym.algebra.sympy_bridge import Expr, symbol_names
from gaussym.expressions.tree import Node
from gaussym.multilevel.notation import BookLatex, BookText
from gaussym.printing.expressions import (
    expression_latex,
    expression_source,
    expression_text,
    inequalities,
)
from gaussym.printing.json import Document
from gaussym.printing.latex_names import distinct_names
from gaussym.printing.notation import Notation
from gaussym.printing.style import current_style
from gaussym.timeseries.display import Stacked, indented

_LATEX = {"K": "K", "det V": r"\det V", "log p": r"\log p"}


@dataclass(frozen=True, repr=False)
class SizedFormula(Stacked):
    """A `moment` of some variables as a SymPy `expression`, for the sizes in `domain`.

    It prints in the notation of the books.

    >>> import gaussym as gs
    >>> group = gs.Multilevel.parse("u = N(0, t); y[j] = u + N(0, s) for j in 1..n")
    >>> formula = group.given("y").moments.mean("u")
    >>> formula
    E(u | y) = n*t*ȳ/(s + n*t)
        for n ≥ 1
    >>> formula.expression, formula.domain
    (t*Sum(y[j], (j, 1, n))/(n*t + s), (n >= 1,))
    """

    moment: str
    arguments: tuple[Node, ...]
    given: tuple[Node, ...]
    forms: dict[str, Node]
    """The tree in each form."""
    matrices: dict[str, Node]
    """The whole matrix of such entries in I and J, in each form, if it can be written so."""
    domain: tuple[Expr, ...]

    @cached_property
    def expression(self) -> Expr:
        """The formula in the short form, with `Indexed`, `KroneckerDelta` and `Sum`."""
        return tree_to_sympy(self.forms["short"])

    def to_dict(self) -> Document:
        book = BookText([self.forms["short"]])
        return {
            "moment": self.moment,
            "variables": list(map(book.tree, self.arguments)),
            "given": list(map(book.tree, self.given)),
            "formula": expression_source(self.expression),
            "domain": list(map(expression_text, self.domain)),
        }

    def _text(self, full: bool) -> str:
        return indented([*self._bare_text(), *domain_text(self.domain)])

    def _bare_text(self) -> list[str]:
        """The lines without the domain."""
        value, *matrix = self._printed()
        book = BookText([value])
        lines = [f"{self.moment}({self._inside(book, ' | ')}) = {book.tree(value)}"]
        return lines + [f"as a matrix: {book.tree(tree)}" for tree in matrix]

    def _bare_latex(self) -> list[str]:
        """The lines without the domain."""
        value, *matrix = self._printed()
        book = BookLatex([value, *matrix, *self.arguments, *self.given])
        name = _LATEX.get(self.moment, rf"\operatorname{{{self.moment}}}")
        inside = self._inside(book, r" \mid ")
        lines = [f"{name}({inside}) = {book.tree(value)}"]
        return lines + [rf"\qquad\text{{as a matrix: }} {book.tree(tree)}" for tree in matrix]

    def _latex_lines(self) -> Iterator[str]:
        yield from self._bare_latex()
        yield from domain_latex(self.domain)

    def _printed(self) -> list[Node]:
        form = current_style().form
        return [trees[form] for trees in (self.forms, self.matrices) if trees]

    def _inside(self, book: Notation, bar: str) -> str:
        sides = (self.arguments, self.given)
        return bar.join(", ".join(map(book.tree, side)) for side in sides if side)


def domain_text(domain: tuple[Expr, ...]) -> list[str]:
    """A line, if there are any sizes."""
    return ["for " + ", ".join(inequalities(domain, expression_text))] if domain else []


def domain_latex(domain: tuple[Expr, ...]) -> list[str]:
    names = distinct_names(symbol_names(domain))
    bounds = inequalities(domain, lambda x: expression_latex(x, names), r"\leq \geq")
    return [r"\qquad\text{for } " + r",\ ".join(bounds)] if domain else []
