"""The Fisher information entry by entry. Unlike a `Matrix`, it can hold sums over units."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any

import sympy

from gaussym.algebra.sympy_bridge import Expr
from gaussym.errors import ModelError, unknown
from gaussym.expressions.families import read_member
from gaussym.multilevel.formula import SizedFormula, domain_latex, domain_text
from gaussym.printing.json import Document, header
from gaussym.timeseries.display import Stacked, indented


@dataclass(frozen=True, repr=False)
class InformationTable(Stacked):
    """`table[p, q]` is a SymPy expression. A parameter that differs by unit has one row for all.

    >>> import gaussym as gs
    >>> studies = gs.Multilevel.parse("y[j] = N(mu, s[j]) for j in 1..n; known s")
    >>> studies.fisher_information()["mu", "mu"]
    Sum(1/s[j], (j, 1, n))
    """

    row_names: tuple[str, ...]
    formulas: Mapping[tuple[str, str], SizedFormula]
    domain: tuple[Expr, ...]

    def __getitem__(self, key: tuple[object, object]) -> Expr:
        if not isinstance(key, tuple) or len(key) != 2:
            raise ModelError("an entry has a row and a column, as in table['mu', 'mu']")
        return self.formulas[self._name(key[0]), self._name(key[1])].expression

    def to_sympy(self) -> Any:
        """The entries as a SymPy matrix.

        >>> import gaussym as gs
        >>> studies = gs.Multilevel.parse("y[j] = N(mu, s[j]) for j in 1..n; known s")
        >>> studies.fisher_information().to_sympy().shape
        (1, 1)
        """
        return sympy.Matrix([[self[p, q] for q in self.row_names] for p in self.row_names])

    def to_dict(self) -> Document:
        entries = [formula.to_dict() for formula in self._upper()]
        return header("information") | {"parameters": list(self.row_names), "entries": entries}

    def _name(self, key: object) -> str:
        if isinstance(key, int) and 0 <= key < len(self.row_names):
            return self.row_names[key]
        for name in self.row_names:
            if read_member(str(key)) in (name, name.partition("[")[0]):
                return name
        raise ModelError(unknown("parameter", str(key), self.row_names))

    def _upper(self) -> list[SizedFormula]:
        return [self.formulas[cell] for cell in combinations_with_replacement(self.row_names, 2)]

    def _shown(self) -> tuple[list[SizedFormula], list[str]]:
        """The entries that are not 0, and the words for the others."""
        shown = [x for x in self._upper() if x.expression != 0]
        return shown, ["all other entries are 0"] if len(shown) < len(self._upper()) else []

    def _text(self, full: bool) -> str:
        shown, words = self._shown()
        entries = [indented(formula._bare_text()) for formula in shown]
        return "\n".join([*entries, *words, *domain_text(self.domain)])

    def _latex_lines(self) -> Iterator[str]:
        shown, words = self._shown()
        for formula in shown:
            yield from formula._bare_latex()
        yield from (rf"\text{{{line}}}" for line in words)
        yield from domain_latex(self.domain)
