"""Groups as text and as LaTeX: each model under its name, then what belongs to all."""

from collections import Counter
from copy import copy
from itertools import islice
from typing import Any

from gaussym.algebra import substituted
from gaussym.expressions.formula import fresh_name
from gaussym.expressions.tree import Symbol
from gaussym.groups.equations import header
from gaussym.groups.named import NamedModels
from gaussym.model.declarations import Declarations
from gaussym.model.gaussian import Gaussian
from gaussym.model.model import Model
from gaussym.model.system import System
from gaussym.printing.latex import Latex
from gaussym.printing.notation import printable
from gaussym.printing.reading import reading_lines, reading_rows
from gaussym.printing.tables import latex_table
from gaussym.printing.text import formula_text, line_width, wrapped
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
    """Text that `Groups.parse` reads back, unless it is abbreviated."""
    aliases, shown = _aliases(groups), list(islice(groups, None if full else MAX_GROUPS_SHOWN))
    parts = []
    for name in shown:
        member = _alone(groups[name])
        if own := {x: Symbol(aliases[x]) for x in member.parameters if x in aliases}:
            member = _alone(member.subs(own))
        parts.append(f"{printable(header(name) + _size(groups, name))}\n{member.text(full=full)}")
    notes = [f"{alias} stands for {name}, whose name is taken." for name, alias in aliases.items()]
    notes.append(f"Shared: {', '.join(_shared(groups)) or 'no parameter'}.")
    if len(shown) < len(groups):
        parts.append("...")
        notes.append(f"{len(groups):,} groups, abbreviated; text(full=True) shows everything.")
    lines = [_definitions(groups, aliases).text(full=full)] if groups.defined_scalars else []
    width = line_width(None) - 2
    lines += [f"# {line}" for note in notes for line in wrapped(printable(note), width)]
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


def _aliases(groups: NamedModels[Any]) -> dict[str, str]:
    """Names, the same in all groups, for the parameters and definitions named as variables."""
    variables = {name for member in groups.values() for name in member.variables}
    endings = dict.fromkeys(groups.defined_scalars, "_def")
    endings |= dict.fromkeys(groups.parameters, "_par")
    taken = {*variables, *endings}
    return {x: fresh_name(x, taken, ending) for x, ending in endings.items() if x in variables}


def _definitions(groups: NamedModels[Any], aliases: dict[str, str]) -> Model:
    """A model without variables, which prints the definitions and the constants of those alone."""
    symbols = {name: Symbol(alias) for name, alias in aliases.items()}
    defined = {
        aliases.get(k, k): substituted(x, symbols) for k, x in groups.defined_scalars.items()
    }
    known = {name for member in groups.values() for name in member.system.declarations.known}
    declarations = Declarations(known=frozenset(known.difference(groups.parameters)))
    system = System.from_cells((), {}, {}, {}, groups.backend)
    return Model(system.declaring(declarations), [], defined)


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
