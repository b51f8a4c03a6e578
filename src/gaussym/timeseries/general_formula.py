"""A moment as a formula in the times, with all that it assumes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from gaussym.algebra.sympy_bridge import Expr, symbol_names
from gaussym.model.condition import Condition, conditions_text
from gaussym.printing.expressions import (
    expression_latex,
    expression_source,
    expression_text,
    inequalities,
)
from gaussym.printing.json import Document
from gaussym.printing.latex_names import distinct_names
from gaussym.printing.notation import printable
from gaussym.timeseries.display import Stacked, condition_lines, dated_latex, indented


@dataclass(frozen=True, repr=False)
class GeneralFormula(Stacked):
    """A moment of some variables as a SymPy `expression`, for the times in `domain`.

    `short` is the same with each Lucas sequence as U(j), which `where` defines.

    >>> import gaussym as gs
    >>> formula = gs.ar1_process(variance=1).moments.covariance("x[0]", "x[t]")
    >>> formula.expression, formula.domain, formula.conditions
    (a**t, (t >= 0,), ())
    """

    moment: str
    variables: tuple[tuple[str, Expr | None], ...]
    expression: Expr
    short: Expr
    where: tuple[tuple[Expr, Expr], ...]
    domain: tuple[Expr, ...]
    conditions: tuple[Condition, ...]

    def _text(self, full: bool) -> str:
        spell = expression_text
        variables = (x if t is None else f"{x}[{spell(t)}]" for x, t in self.variables)
        lines = [printable(f"{self.moment}({', '.join(variables)}) = {spell(self.short)}")]
        lines += [f"where {spell(name)} = {spell(body)}" for name, body in self.where]
        if self.domain:
            lines.append("for " + ", ".join(inequalities(self.domain, spell)))
        lines += conditions_text(self.conditions)
        # Each case of a formula gets a line of its own.
        return indented("\n".join(lines).replace("; ", ";\n").split("\n"))

    def to_dict(self) -> Document:
        names = [x if t is None else f"{x}[{expression_source(t)}]" for x, t in self.variables]
        return {
            "moment": self.moment,
            "variables": names,
            "formula": expression_source(self.expression),
            "domain": list(map(expression_text, self.domain)),
            "conditions": list(map(str, self.conditions)),
        }

    def _latex_lines(self) -> Iterator[str]:
        times = [time for _, time in self.variables if time is not None]
        parts = [self.short, *times, *self.domain, *(x for pair in self.where for x in pair)]
        spell = partial(expression_latex, names=distinct_names(symbol_names(parts)))
        variables = (dated_latex(x, None if t is None else spell(t)) for x, t in self.variables)
        yield rf"\operatorname{{{self.moment}}}({', '.join(variables)}) = {spell(self.short)}"
        for name, body in self.where:
            yield rf"\qquad\text{{where }} {spell(name)} = {spell(body)}"
        if self.domain:
            yield r"\qquad\text{for } " + r",\ ".join(
                inequalities(self.domain, spell, r"\leq \geq")
            )
        yield from condition_lines(self.conditions)
