"""Linear expressions in a query. Each becomes one more exact equation, named by its text."""

from __future__ import annotations

import re
from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from gaussym.algebra import (
    Matrix,
    Scalar,
    Value,
    assuming_positive,
)
from gaussym.model.system import System
from gaussym.model.variables import is_expression, items_of, own_names

if TYPE_CHECKING:
    from gaussym.model.gaussian import Gaussian

G = TypeVar("G", bound="Gaussian")

_WORDS = {"+": "plus", "-": "minus", "−": "minus", "–": "minus", "/": "over"}


class Combination(NamedTuple):
    """Σ weights[x]·x + constant."""

    weights: Mapping[str, Scalar]
    constant: Scalar


def with_expressions(gaussian: G, *groups: object) -> tuple[G, list[list[object]]]:
    """The Gaussian with a variable for each expression in some arguments, and those as names.

    Each group is one item or several. If there is no expression, the Gaussian is the same object.

    >>> import gaussym as gs
    >>> wider, (first, second) = with_expressions(gs.ar1(1), "x1 - x0", ["x0"])
    >>> wider.variables, first, second
    (('x0', 'x1', 'x1 - x0'), ['x1 - x0'], ['x0'])
    """
    own, new = own_names(gaussian), dict[str, Combination]()

    def named(item: object) -> object:
        if type(item) is str and item in own:
            return item
        if not (is_expression(gaussian, item) or _was_left_out(gaussian, item)):
            return item
        from gaussym.syntax.queries import read_expression

        name, combination = read_expression(gaussian, item)
        if combination:
            new[name] = combination
        return name

    def listed(group: object) -> list[object]:
        names = list(map(named, items_of(group)))
        if isinstance(group, set | frozenset):  # in the variables' own order, and then by name
            place = {name: i for i, name in enumerate(gaussian.variables)}
            names.sort(key=lambda name: (place.get(str(name), len(place)), str(name)))
        return names

    lists = list(map(listed, groups))
    if not new:
        return gaussian, lists
    rows = {name: x for name, x in new.items() if name not in gaussian.system.index}
    wider = copy(gaussian)  # its evidence is checked already, and a model stays a model
    wider.system, wider.variables = _extended(gaussian.system, rows), (*gaussian.variables, *new)
    vars(wider).pop("parameters", None)
    return wider, lists


def weights_of(gaussian: Gaussian, name: str) -> dict[str, Scalar]:
    """The variables in an expression, with their weights. Any other variable is 1 times itself."""
    system = gaussian.system
    if name not in system.declarations.expressions:
        return {name: Scalar(1, gaussian.backend)}
    row = system.structure.take([system.index[name]]).entries()
    return {system.names[j]: -x for (_, j), x in row.items() if system.names[j] != name}


def symbol_for(text: str) -> str:
    """A name for the value of an expression.

    >>> symbol_for("x - y"), symbol_for("mean(y)"), symbol_for("2*y[1] + x")
    ('x_minus_y', 'mean_y', 'value_2_y_1_plus_x')
    """
    name = "_".join(_WORDS.get(word, word) for word in re.findall(r"\w+|[-−–+/]", text))
    return name if name[:1].isalpha() else f"value_{name}"


def _extended(system: System, rows: Mapping[str, Combination]) -> System:
    """The system with the equation name = Σ weights[x]·x + constant for each row."""
    size, count, backend = len(system.names), len(rows), system.structure.backend
    cells: dict[tuple[int, int], Value] = {}
    for k, row in enumerate(rows.values()):
        cells |= {(k, system.index[x]): -weight for x, weight in row.weights.items()}
        cells[k, size + k] = 1
    constants = {(k, 0): row.constant for k, row in enumerate(rows.values())}
    positive = system.declarations.positive
    lower = assuming_positive(Matrix.from_entries((count, size + count), cells, backend), positive)
    column = assuming_positive(Matrix.from_entries((count, 1), constants, backend), positive)
    expressions = system.declarations.expressions.union(rows)
    # A free weight is the user's choice, which no data have to estimate.
    chosen = {*lower.parameters, *column.parameters} - system.parameters
    known = system.declarations.known | chosen
    declarations = replace(system.declarations, expressions=expressions, known=known)
    return replace(system.extended(list(rows), lower, column), declarations=declarations)


def _was_left_out(gaussian: Gaussian, item: object) -> bool:
    """Whether this is an earlier query's expression, which can be read again from its variables."""
    if not isinstance(item, str) or item not in gaussian.system.declarations.expressions:
        return False
    return item not in gaussian.variables and item not in gaussian.evidence.names
