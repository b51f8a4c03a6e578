"""Which cell of a model each label in its definitions names."""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from gaussym.algebra.expression import Symbol
from gaussym.algebra.scalar import Scalar
from gaussym.model.system import System

Cell: TypeAlias = tuple[str, ...]
"""("coefficient", child, parent), ("covariance", x, y) or ("intercept", x)."""


class Labels(NamedTuple):
    """Definitions as formulas in cells, whatever constraints and `subs` have put in those.

    Cells that are equal differ once standardized, so the parameters alone would not do.
    """

    cells: dict[str, Cell]
    definitions: dict[str, Scalar]

    @classmethod
    def of(cls, cells: Mapping[str, Cell], definitions: Mapping[str, Scalar]) -> "Labels":
        """The definitions in which every name has a cell, and those names' cells."""
        kept = {name: x for name, x in definitions.items() if cells.keys() >= set(x.parameters)}
        return cls({label: cells[label] for x in kept.values() for label in x.parameters}, kept)


def find_labels(system: System, definitions: Mapping[str, Scalar]) -> Labels:
    """Take a parameter as the label of the first cell that it fills alone."""
    wanted = {name for x in definitions.values() for name in x.parameters}
    cells: dict[str, Cell] = {}
    for kind, matrix in zip(
        ("coefficient", "covariance", "intercept"), system.matrices, strict=True
    ):
        for (i, j), formula in sorted(matrix.formulas().items()) if wanted else ():
            if not (names := wanted.intersection(formula.parameters)):
                continue
            row, column = (system.structure.scalar(k, k) for k in (i, j))
            scale = {"coefficient": -row, "covariance": row * column, "intercept": row}[kind]
            for name in sorted(names):
                if scale and matrix.scalar(i, j) == scale * Symbol(name):
                    ends = (i,) if kind == "intercept" else (i, j)
                    cells[name] = (kind, *(system.names[k] for k in ends))
                    wanted.remove(name)
    return Labels.of(cells, definitions)
