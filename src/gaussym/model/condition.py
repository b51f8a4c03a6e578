"""What a formula assumes about its parameters."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import sympy

from gaussym.algebra import Scalar
from gaussym.algebra.sympy_bridge import Expr, symbol_names
from gaussym.printing.display import Displayed
from gaussym.printing.expressions import expression_latex, expression_source, expression_text
from gaussym.printing.json import Document
from gaussym.printing.latex_names import distinct_names


@dataclass(frozen=True, repr=False)
class Condition(Displayed):
    """A SymPy `relation` that must hold, or a `polynomial` whose roots must be inside the circle.

    `stationarity` marks those that the stationary moments of a process assume.

    >>> import gaussym as gs
    >>> [(c.relation, c.stationarity) for c in gs.ar1_process().conditions]
    [(Ne(a**2, 1), False), (Abs(a) < 1, True)]
    """

    relation: Expr | None = None
    polynomial: Expr | None = None
    stationarity: bool = False

    def _text(self, full: bool) -> str:
        return _requirement(self) + (" (stationarity)" if self.stationarity else "")

    def _typeset(self) -> str:
        return conditions_latex([self])

    def to_dict(self) -> Document:
        kind = "polynomial" if self.relation is None else "relation"
        return {kind: expression_source(_body(self)), "stationarity": self.stationarity}


def compared(x: Scalar, operator: str, bound: int) -> Condition:
    """The condition that x is, say, "<" or "!=" the bound."""
    return Condition(sympy.Rel(x.to_sympy(), bound, operator, evaluate=False))


def conditions_text(conditions: Sequence[Condition]) -> list[str]:
    """A line for the conditions of the formula itself, and one for those of stationarity."""
    own = [_requirement(c) for c in conditions if not c.stationarity]
    stable = [_requirement(c) for c in conditions if c.stationarity]
    lines = ("if ", own), ("assuming stationarity: ", stable)
    return [start + ", ".join(texts) for start, texts in lines if texts]


def conditions_latex(conditions: Sequence[Condition]) -> str:
    """The conditions as one list, in which different names look different."""
    names, texts = distinct_names(symbol_names(map(_body, conditions))), []
    for condition in conditions:
        text = expression_latex(_body(condition), names)
        if condition.relation is None:
            text = rf"\text{{the roots of }} {text} \text{{ lie inside the unit circle}}"
        texts.append(text + (r"\text{ (stationarity)}" if condition.stationarity else ""))
    return r",\ ".join(texts)


def _body(condition: Condition) -> Expr:
    return cast("Expr", condition.polynomial) if condition.relation is None else condition.relation


def _requirement(condition: Condition) -> str:
    text = expression_text(_body(condition))
    return f"the roots of {text} lie inside the unit circle" if condition.relation is None else text
