"""A model's equations as text that `Model.parse` reads back."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from gaussym.model import equations
from gaussym.model.display.writer import MAX_ITEMS, MAX_TERMS, Aliases, Writer
from gaussym.model.infinite import INF
from gaussym.printing.notation import Notation, joined, printable
from gaussym.printing.reading import reading_lines
from gaussym.printing.text import line_width, text_width, wrapped
from gaussym.resources.budget import derivation

if TYPE_CHECKING:
    from gaussym.model.model import Model

MAX_COMMENT_COLUMN = 56
INDENT = "    "

# The equation reader goes on past a line break before a sign, or after an operator or a comma.
_BREAK = re.compile(r"(?= [-+] )|(?<=[*/,=])(?! ?(?:latent|for)\b)")
_QUOTED = re.compile("`[^`]*`")


class _Line(NamedTuple):
    statement: str
    comment: str = ""


@derivation
def model_text(model: Model, *, full: bool = False, hint: str = "text(full=True)") -> str:
    """The equations. Unless `full`, a long model is abbreviated and says that `hint` shows all."""
    notation = _AliasNotation(Aliases(model), None if full else MAX_TERMS)
    writer = _TextWriter(model, notation, None if full else MAX_ITEMS)
    lines = [
        *map(writer.equation, writer.some(range(len(model.variables)))),
        *map(writer.covariance, writer.some(equations.correlated(writer.system))),
        *map(writer.variance, writer.totals()),
    ]
    if model.latent:
        lines.append(_Line(f"latent {writer.latent()}"))
    lines += (_Line(f"{word} {names}") for word, names in writer.declared().items())
    lines += map(writer.definition, writer.some(list(model.defined_scalars)))
    width = line_width(None)
    printed = _laid_out(lines, width)
    for name, alias in notation.renamed.items():
        other = "variable" if name in model.system.index else "definition"
        printed += _comment(printable(f"{alias} is the parameter {name}, not the {other}"), width)
    if notation.has_cut:
        note = f"{len(model.variables):,} variables, abbreviated; {hint} shows everything."
        printed += _comment(note, width)
    return "\n".join(printed + reading_lines(model.reading, "# ")) or "# no variables"


def _laid_out(statements: Sequence[_Line], width: int) -> list[str]:
    """Each statement with its comment beside it, aligned as far as there is room, or above it."""
    commented = (text_width(text) for text, note in statements if note)
    column, lines = min(max(commented, default=0), MAX_COMMENT_COLUMN), []
    for text, note in statements:
        spare = width - text_width(f"{text}  # {note}")
        if note and spare >= 0:
            lines.append(f"{text}{' ' * min(spare, column - text_width(text))}  # {note}")
        else:
            lines += _comment(note, width) + _continued(text, width)
    return lines


def _comment(note: str, width: int) -> list[str]:
    return [f"# {line}" for line in wrapped(note, width - 2) if line]


def _continued(statement: str, width: int) -> list[str]:
    """The statement on several lines, broken only where it still parses."""
    masked = _QUOTED.sub(lambda name: "_" * len(name[0]), statement)
    breaks = [x.start() for x in _BREAK.finditer(masked, max(0, masked.find("=")))]
    first, *pieces = (statement[i:j] for i, j in pairwise([0, *breaks, len(statement)]))
    lines = [first]
    for piece in pieces:
        if text_width(lines[-1] + piece) <= width:
            lines[-1] += piece
        else:
            lines.append(INDENT + piece.lstrip())
    return lines


class _AliasNotation(Notation):
    """Writes each parameter by its alias, and keeps a list of those that differ."""

    def __init__(self, aliases: Aliases, most: int | None) -> None:
        super().__init__(most)
        self.aliases = aliases
        self.renamed: dict[str, str] = {}

    def name(self, name: str) -> str:
        if (alias := self.aliases.parameter(name)) != name:
            self.renamed[name] = alias
        return super().name(alias)


class _TextWriter(Writer):
    """Writes each statement as a line. None stands for lines that are left out."""

    notation: _AliasNotation

    def variable(self, i: int) -> str:
        return Notation().name(self.model.variables[i])

    def equation(self, i: int | None) -> _Line:
        if i is None:
            return _Line("...")
        left, parents, intercept, variance = equations.equation(self.system, i)
        terms = [self.formula(intercept)] if intercept else []
        terms += self.terms(parents)
        # An error with a covariance must be written, even if its variance is 0.
        if self.model.variables[i] in self.system.flat:
            terms.append(f"N(0, {INF})")
        elif variance or self.system.finite_errors.take([i]).nonzero():
            written = self.formula(variance)
            # By itself, a parameter named inf would be read back as a flat prior.
            terms.append(f"N(0, 1*{INF})" if written == INF else f"N(0, {written})")
        statement = f"{joined(self.terms(left))} = {joined(terms)}"
        if i not in left:
            return _Line(statement, "a row of L that lacks its own variable")
        names = self.model.variables
        cells: dict[tuple[str, ...], str] = {("intercept", names[i]): "intercept"}
        for j in parents:
            cells["coefficient", names[i], names[j]] = f"coefficient of {self.variable(j)}"
        cells["covariance", names[i], names[i]] = "variance"
        added = [words for cell, words in cells.items() if cell in self.model.defaults]
        return _Line(statement, f"default: {', '.join(added)}" if added else "")

    def covariance(self, pair: tuple[int, int] | None) -> _Line:
        if pair is None:
            return _Line("...")
        value = self.formula(equations.covariance(self.system, *pair))
        statement = f"cov({', '.join(map(self.variable, pair))}) = {value}"
        x, y = (self.model.variables[k] for k in pair)
        is_default = {("covariance", x, y), ("covariance", y, x)} & self.model.defaults
        return _Line(statement, "default" if is_default else "")

    def variance(self, i: int | None) -> _Line:
        return _Line("..." if i is None else f"var({self.variable(i)}) = {self.total(i)}")

    def definition(self, name: str | None) -> _Line:
        if name is None:
            return _Line("...")
        value = self.formula(self.model.defined_scalars[name])
        return _Line(f"{Notation().name(self.notation.aliases.definition(name))} := {value}")
