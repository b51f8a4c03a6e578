"""The Fisher information where its entries hold sums over units, which a `Matrix` cannot."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any

import sympy

from gaussym.algebra.sympy_bridge import Expr
from gaussym.errors import ModelError, unknown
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
            if str(key) in (name, name.partition("[")[0]):
                return name
        raise ModelError(unknown("parameter", str(key), self.row_names))

    def _upper(self) -> list[SizedFormula]:
        return [self.formulas[cell] for cell in combinations_with_replacement(self.row_names, 2)]

    def _text(self, full: bool) -> str:
        entries = [indented(formula._bare_text()) for formula in self._upper()]
        return "\n".join([*entries, *domain_text(self.domain)])

    def _latex_lines(self) -> Iterator[str]:
        for formula in self._upper():
            yield from formula._bare_latex()
        yield from domain_latex(self.domain)
