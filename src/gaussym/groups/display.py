"""Groups as text and as LaTeX: each model under its name, then what belongs to all."""

from collections import Counter
from copy import copy
from itertools import islice
from typing import Any

from gaussym.groups.equations import header
from gaussym.groups.named import NamedModels
from gaussym.model.gaussian import Gaussian
from gaussym.model.model import Model
from gaussym.printing.latex import Latex
from gaussym.printing.notation import Notation, printable
from gaussym.printing.reading import reading_lines, reading_rows
from gaussym.printing.tables import latex_table
from gaussym.printing.text import MAX_TERMS, formula_text, line_width, wrapped
from gaussym.resources.budget import derivation

MAX_GROUPS_SHOWN = 6


def heading(groups: NamedModels[Any], name: str) -> str:
    """A group's name, with its sample size if one was given."""
    return printable(f"group {name}{_size(groups, name)}")


def _size(groups: NamedModels[Any], name: str) -> str:
    return f", n = {formula_text(groups.sizes[name])}" if groups.has_sizes else ""


def heading_latex(groups: NamedModels[Any], name: str) -> str:
    size = rf",\ n = {groups.sizes[name].latex()}" if groups.has_sizes else ""
    shown = name if name.isascii() and name.isdigit() else Latex([name], None).name(name)
    return rf"\text{{group }} {shown}{size}"


@derivation
def groups_text(groups: NamedModels[Any], full: bool) -> str:
    shown = list(islice(groups, None if full else MAX_GROUPS_SHOWN))
    parts = [
        f"{printable(header(name) + _size(groups, name))}\n{_alone(groups[name]).text(full=full)}"
        for name in shown
    ]
    width, notation = line_width(None), Notation(None if full else MAX_TERMS)
    lines = []
    for name, value in groups.defined_scalars.items():
        lines += wrapped(f"{notation.name(name)} := {notation.scalar(value).text}", width)
    notes = [f"Shared: {', '.join(_shared(groups)) or 'no parameter'}."]
    if len(shown) < len(groups):
        notes.append(f"{len(groups):,} groups, abbreviated; text(full=True) shows everything.")
    lines += [f"# {line}" for note in notes for line in wrapped(printable(note), width - 2)]
    return "\n\n".join([*parts, "\n".join(lines + reading_lines(groups.reading, "# "))])


@derivation
def groups_latex(groups: NamedModels[Any]) -> str:
    used = [name for x in groups.defined_scalars.values() for name in x.parameters]
    notation = Latex([*groups.defined_scalars, *groups.parameters, *used], None)
    rows = []
    for name, model in groups.items():
        rows += [heading_latex(groups, name), _alone(model).latex()]
    for name, value in groups.defined_scalars.items():
        rows.append(f"{notation.name(name)} := {notation.scalar(value).text}")
    rows += [rf"{label}\ {text}" for label, text in reading_rows(groups.reading)]
    return latex_table([row] for row in rows)


def _alone(member: Gaussian) -> Gaussian:
    """A group without what is printed once, below all of them."""
    bare = copy(member)
    bare.reading = None
    if isinstance(bare, Model):
        bare.defined_scalars = {}
    return bare


def _shared(groups: NamedModels[Any]) -> list[str]:
    uses = Counter(name for model in groups.values() for name in model.parameters)
    return [name for name in groups.parameters if uses[name] > 1]
