"""A model's equations as a paper sets them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gaussym.model import equations
from gaussym.model.display.writer import MAX_ITEMS, MAX_TERMS, Aliases, Writer
from gaussym.printing.latex import Latex
from gaussym.printing.notation import joined
from gaussym.printing.reading import reading_rows
from gaussym.printing.tables import latex_table
from gaussym.resources.budget import derivation

if TYPE_CHECKING:
    from gaussym.model.model import Model

_GAP = r"&\vdots"


@derivation
def model_latex(model: Model, *, full: bool = True) -> str:
    """An `aligned` environment: the equations, covariances, definitions and latent variables."""
    writer = _LatexWriter(model, full)
    rows = [
        *map(writer.equation, writer.some(range(len(model.variables)))),
        *map(writer.covariance, writer.some(equations.correlated(writer.system))),
        *map(writer.variance, writer.totals()),
        *map(writer.definition, writer.some(list(model.defined_scalars))),
    ]
    notes = [(r"\text{latent:}", writer.latent())] if model.latent else []
    notes += [(rf"\text{{{word}:}}", names) for word, names in writer.declared().items()]
    notes += reading_rows(model.reading)
    if writer.notation.has_cut:
        notes.append((r"\text{abbreviated;}", r"\text{latex() gives everything}"))
    body = " \\\\\n".join(rows) or r"\text{no variables}"
    aligned = f"\\begin{{aligned}}\n{body}\n\\end{{aligned}}"
    # Within the alignment, a long note would push the errors' column far to the right.
    lines = [aligned, *(rf"{label}\ {text}" for label, text in notes)]
    return latex_table([line] for line in lines) if notes else aligned


class _LatexWriter(Writer):
    """Writes each statement as a row. None stands for rows that are left out."""

    brackets_fractions = False

    def __init__(self, model: Model, full: bool) -> None:
        self.aliases = aliases = Aliases(model)
        parameters = {name: aliases.parameter(name) for name in aliases.parameters}
        definitions = map(aliases.definition, model.defined_scalars)
        names = [*model.variables, *definitions, *parameters.values()]
        notation = Latex(names, None if full else MAX_TERMS)
        self.names = notation.names
        notation.names = self.names | {name: self.names[x] for name, x in parameters.items()}
        super().__init__(model, notation, None if full else MAX_ITEMS // 2)
        is_taken = any(text.startswith(r"\varepsilon") for text in self.names.values())
        self.letter = r"\varepsilon'" if is_taken else r"\varepsilon"

    def variable(self, i: int) -> str:
        return self.names[self.model.variables[i]]

    def equation(self, i: int | None) -> str:
        if i is None:
            return _GAP
        left, parents, intercept, variance = equations.equation(self.system, i)
        terms = [self.formula(intercept)] if intercept else []
        terms += self.terms(parents)
        target = joined(self.terms(left))
        if not (variance or self.system.finite_errors.take([i]).nonzero()):
            return f"{target} &= {joined(terms)}"
        is_flat = self.model.variables[i] in self.system.flat
        spread = r"\infty" if is_flat else self.formula(variance)
        error, normal = self._error(i), rf"\mathrm{{N}}(0, {spread})"
        return rf"{target} &= {joined([*terms, error])}, & {error} &\sim {normal}"

    def covariance(self, pair: tuple[int, int] | None) -> str:
        if pair is None:
            return _GAP
        value = self.formula(equations.covariance(self.system, *pair))
        return rf"\mathrm{{Cov}}({', '.join(map(self._error, pair))}) &= {value}"

    def variance(self, i: int | None) -> str:
        return _GAP if i is None else rf"\mathrm{{Var}}({self.variable(i)}) &= {self.total(i)}"

    def definition(self, name: str | None) -> str:
        if name is None:
            return _GAP
        value = self.formula(self.model.defined_scalars[name])
        return f"{self.names[self.aliases.definition(name)]} &:= {value}"

    def _error(self, i: int) -> str:
        return f"{self.letter}_{{{self.variable(i)}}}"
