"""Formulas and matrices as JSON data. docs/output.md describes the format."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from gaussym.expressions.formula import ONE, Formula, natural
from gaussym.printing.abbreviation import all_formulas, spelled
from gaussym.printing.notation import Binding, Notation, Written, is_plain, quoted
from gaussym.resources.budget import derivation

if TYPE_CHECKING:
    from gaussym.algebra import Matrix, Scalar

Document: TypeAlias = dict[str, Any]

VERSION = 2
"""The latest. A document that needs none of its keys stays in version 1."""


class Stored(Notation):
    """Writes both sides of a fraction expanded, which is quickest to read back."""

    def expanded(self, formula: Formula) -> Written:
        above, below = map(self.polynomial, formula)
        if formula.denominator == ONE:
            return above
        return Written(self.fraction(above, below), Binding.PRODUCT)

    def name(self, name: str) -> str:
        return name if is_plain(name) else quoted(name)


def header(kind: str) -> Document:
    """The keys with which every document begins.

    >>> header("matrix")
    {'format': 'gaussym.matrix', 'version': 1}
    """
    return {"format": f"gaussym.{kind}", "version": 1}


def in_version_2(**keys: object) -> Document:
    """Those of the keys that hold something, with the version that makes older readers refuse them.

    >>> in_version_2(known=["D"], positive=[]), in_version_2(known=[])
    ({'version': 2, 'known': ['D']}, {})
    """
    used = {key: value for key, value in keys.items() if value}
    return {"version": 2, **used} if used else {}


def scalar_text(value: Scalar) -> str:
    """One formula as a document holds it."""
    return Stored().formula(value.formula())


def scalar_texts(values: Mapping[str, Scalar]) -> dict[str, str]:
    """Named formulas as a document holds them."""
    return {name: scalar_text(value) for name, value in values.items()}


@derivation
def matrix_to_dict(matrix: Matrix) -> Document:
    """The matrix with its names, and its non-zero entries as strings."""
    return {
        **header("matrix"),
        "shape": list(matrix.shape),
        "row_names": matrix.row_names and list(matrix.row_names),
        "column_names": matrix.column_names and list(matrix.column_names),
        **parameter_lists(matrix),
        "entries": entry_list(matrix),
    }


def entry_list(matrix: Matrix) -> list[list[int | str]]:
    """[row, column, formula] for each entry that is not 0."""
    return [[i, j, text] for (i, j), text in spelled(all_formulas(matrix), Stored()).items()]


def parameter_lists(*matrices: Matrix) -> Document:
    """The parameters that occur and, if there are any, the others that `subs` accepts."""
    occurring = {name for matrix in matrices for name in matrix.parameters}
    absent = {name for matrix in matrices for name in matrix.accepted_parameters} - occurring
    lists = {"parameters": sorted(occurring, key=natural)}
    if absent:
        lists["absent_parameters"] = sorted(absent, key=natural)
    return lists


def dumps(document: object, margin: str = "") -> str:
    """JSON with each innermost list on one line, and no control character in it."""
    inner = margin + "  "
    if isinstance(document, dict) and document:
        ends, lines = "{}", [f"{dumps(k)}: {dumps(v, inner)}" for k, v in document.items()]
    elif isinstance(document, list) and document and isinstance(document[0], list | dict):
        ends, lines = "[]", [dumps(item, inner) for item in document]
    else:
        text = json.dumps(document, ensure_ascii=False)
        return text if text.isprintable() else json.dumps(document)
    return f"{ends[0]}\n{inner}" + f",\n{inner}".join(lines) + f"\n{margin}{ends[1]}"
