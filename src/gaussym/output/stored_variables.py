"""The families and the expressions among a system's variables, as keys of a JSON document.

Version 1 allows both keys, since a reader that passes over them gets the same distribution.
"""

from contextlib import suppress
from typing import Any

from gaussym.errors import ModelError
from gaussym.expressions.families import flat_name
from gaussym.model.declarations import Family
from gaussym.model.system import System
from gaussym.model.variables import numbered
from gaussym.output.documents import damaged
from gaussym.printing.json import Document


def variables_to_dict(system: System) -> Document:
    """A family is written only where the names alone would tell something else."""
    declarations = system.declarations
    families = {
        name: list(map(list, family))
        for name, family in declarations.families.items()
        if not _is_evident(name, family, system)
    }
    expressions = [name for name in system.names if name in declarations.expressions]
    keys = {"families": families, "expressions": expressions}
    return {key: value for key, value in keys.items() if value}


def families_from_dict(document: Document) -> dict[str, Family]:
    families, variables = document.get("families", {}), set(document["names"])
    if not isinstance(families, dict) or not all(isinstance(x, list) for x in families.values()):
        raise damaged("'families' must be an object of lists")

    def member(name: str, indices: Any) -> tuple[tuple[int, ...], str]:
        is_valid = name and isinstance(indices, list) and {*map(type, indices)} == {int}
        if not is_valid or flat_name(name, indices) not in variables:
            raise damaged(f"{indices!r:.60} in 'families' names no member of {name!r:.60}")
        return tuple(indices), flat_name(name, indices)

    return {name: dict(sorted(member(name, x) for x in xs)) for name, xs in families.items()}


def _is_evident(name: str, family: Family, system: System) -> bool:
    with suppress(ModelError):
        return numbered(name, system.names) == family
    return False
