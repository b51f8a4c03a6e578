"""The names of variables: as users pass them in, and by default."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable
from difflib import get_close_matches
from typing import TYPE_CHECKING, TypeAlias

from gaussym.algebra import Scalar
from gaussym.arguments import is_sequence, name_of, read_names
from gaussym.errors import ModelError, listing, unknown
from gaussym.expressions.families import read_member

if TYPE_CHECKING:
    from gaussym.model.declarations import Family
    from gaussym.model.gaussian import Gaussian
    from gaussym.model.system import System

Variables: TypeAlias = str | Iterable[object]
"""One name, or several. A SymPy symbol stands for its name, and a family's name for its members."""

_KINDS = ("observed", "latent")
_OPERATOR = re.compile(r"[-−–+*·×⋅∗/÷^(\[`]")


def read_variables(gaussian: Gaussian, names: Variables, distinct: bool = False) -> tuple[str, ...]:
    """The variables that are named. A set gives them in the variables' own order."""
    own, result = own_names(gaussian), []
    for item in items_of(names):
        if type(item) is str and item in own:
            result.append(item)
        elif is_expression(gaussian, item):
            raise _no_variable(gaussian, item)
        else:
            result += _meant(gaussian, name_of(item, "variable"), own)
    if isinstance(names, set | frozenset):
        return tuple(sorted(set(result), key=gaussian.variables.index))
    if distinct and len(set(result)) < len(result):
        read_names(result, len(result), "variable")  # refuses a name that is repeated
    return tuple(result)


def read_single(gaussian: Gaussian, name: object) -> str:
    """The one variable that is named."""
    match read_variables(gaussian, [name]):
        case [variable]:
            return variable
        case []:
            raise ModelError(f"{name} stands for no variable here; name one")
        case several:
            raise ModelError(
                f"{name} stands for {listing(several)}, but one variable is needed here; name one, "
                f"such as {several[0]}"
            )


def own_names(gaussian: Gaussian) -> Container[str]:
    """The variables, for quick look-up."""
    system = gaussian.system
    return system.index if gaussian.variables is system.names else set(gaussian.variables)


def items_of(names: object) -> list[object]:
    """The items of a list or a set, or a list of the one item."""
    if isinstance(names, str):
        return [names]
    is_listed = isinstance(names, list | tuple | set | frozenset) or is_sequence(names)
    return list(names) if is_listed and isinstance(names, Iterable) else [names]


def is_expression(gaussian: Gaussian, item: object) -> bool:
    """Whether an item is a formula and no name. A variable's own name is never a formula."""
    name = item if isinstance(item, str) else getattr(item, "name", None)
    if not isinstance(name, str):
        return hasattr(item, "free_symbols") or isinstance(item, Scalar)
    if name in gaussian.system.index or _unquoted(name) in gaussian.system.index:
        return False
    return bool(_OPERATOR.search(name)) and read_member(name) == name


def is_family(gaussian: Gaussian, item: object) -> bool:
    """Whether an item is the name of a family, or `observed` or `latent`."""
    name = item if isinstance(item, str) else getattr(item, "name", None)
    if not isinstance(name, str) or name in gaussian.system.index or read_member(name) != name:
        return False
    return bool(family_of(gaussian.system, name)) or name in _KINDS


def is_several(gaussian: Gaussian, names: object) -> bool:
    """Whether an argument is a list, a set or a family, for which the answer is a matrix."""
    return is_sequence(names) or isinstance(names, set | frozenset) or is_family(gaussian, names)


def family_of(system: System, name: str) -> Family:
    """A family as its equations declare it, or else the variables that are its name and numbers."""
    if declared := system.declarations.families.get(name):
        return declared
    return numbered(name, system.names)


def numbered(name: str, variables: Iterable[str]) -> Family:
    """The variables such as y1, y_1, y.1, y01 or y1_2, unless they mix those spellings.

    >>> numbered("y", ["y10", "y2", "y_m1", "year"])
    {(-1,): 'y_m1', (2,): 'y2', (10,): 'y10'}
    """
    # After a digit, only a mark can tell where the index begins.
    mark = "[._]" if name[-1:].isdigit() else "[._]?"
    index = "(?:(?<=_)m)?[0-9]{1,13}"
    pattern = re.compile(rf"{re.escape(name)}({mark})({index}(?:_{index})*)")
    found = [x for x in map(pattern.fullmatch, variables) if x and name]
    family = {tuple(map(int, x[2].replace("m", "-").split("_"))): x[0] for x in found}
    marks = {x[1] for x in found if not x[2].startswith("m")}
    if len(family) < len(found) or len(marks) > 1 or len(set(map(len, family))) > 1:
        raise ModelError(
            f"{name} is no variable, and {listing(x[0] for x in found)} are not numbered alike, "
            "so they are no one family; list the variables that you mean"
        )
    return dict(sorted(family.items()))


def member_of(system: System, text: str) -> str:
    """The variable that is written with brackets, as y2 is in y[2]."""
    if (flat := read_member(text)) in system.index:
        return flat
    name, _, inside = text.strip().removesuffix("]").partition("[")
    family = family_of(system, name := name.strip())
    if member := family.get(tuple(map(int, inside.split(",")))):
        return member
    if not family:
        raise ModelError(unknown("variable", text, system.names))
    first, last = (f"{name}[{', '.join(map(str, x))}]" for x in (min(family), max(family)))
    raise ModelError(
        f"{text} is outside its family, which runs from {first} to {last}; change the index"
    )


def absent(gaussian: Gaussian, name: str) -> ModelError:
    """The error for a variable of the equations that this view of them lacks."""
    how = "is given" if name in gaussian.evidence.names else "was left out by marginal"
    return ModelError(f"the variable {name} {how}, so it cannot be asked for again")


def default_names(names: Iterable[object] | None, count: int) -> tuple[str, ...]:
    """The names, checked; if there are none, x0, x1, …"""
    return read_names(names, count, "variable") or tuple(f"x{i}" for i in range(count))


def _meant(gaussian: Gaussian, name: str, own: Container[str]) -> list[str]:
    """The variables that a name stands for, among the Gaussian's `own`.

    A family stands for those of its members that are neither given nor left out.
    """
    system = gaussian.system
    if name in system.index:
        meant = [name]
    elif _unquoted(name) in system.index:
        meant = [_unquoted(name)]
    elif read_member(name) != name:
        meant = [member_of(system, name)]
    elif family := family_of(system, name):
        meant = list(family.values())
    elif name in _KINDS and hasattr(gaussian, name):
        return list(getattr(gaussian, name))
    elif name in _KINDS:
        raise ModelError(
            f"only a model has {name} variables, and this is a distribution; list the variables"
        )
    else:
        raise ModelError(unknown("variable", name, gaussian.variables))
    if not any(x in own for x in meant):
        raise absent(gaussian, meant[0])
    return [x for x in meant if x in own]


def _no_variable(gaussian: Gaussian, item: object) -> ModelError:
    if get_close_matches(str(item), gaussian.variables, cutoff=0.8):
        return ModelError(unknown("variable", str(item), gaussian.variables))
    return ModelError(
        f"{str(item)!r:.80} is an expression, which has no equation to replace or to hold fixed, "
        "so it has no meaning here; name one variable"
    )


def _unquoted(text: str) -> str:
    is_quoted = len(text) > 1 and text[0] == text[-1] == "`"
    return text[1:-1].replace("``", "`") if is_quoted else text
