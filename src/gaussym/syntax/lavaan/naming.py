"""Give each row of the table its value: a number, its label, or a name made for it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import count

import rustworkx

from gaussym.algebra.expression import Node, Symbol, located
from gaussym.algebra.registry import BackendLike
from gaussym.algebra.scalar import Scalar
from gaussym.algebra.values import to_tree
from gaussym.errors import GaussymError, TooLargeError, unknown
from gaussym.syntax.lavaan.rows import Row, on_line
from gaussym.syntax.lavaan.table import Table

MAX_PARAMETERS = 10_000


def row_values(table: Table, reserved: Iterable[str], backend: BackendLike) -> list[Node]:
    """A constant or a symbol for each row. No name that is made is among the `reserved` ones."""
    rows = table.rows
    loads = Counter(row.rhs for row in rows if row.op == "=~")
    values: dict[int, Node] = {}
    wanted: dict[tuple[int, ...], str] = {}
    for group in _equal_rows(rows):
        members = [rows[i] for i in group]
        if value := _fixed_value(members, backend) or _label(members):
            values |= dict.fromkeys(group, value)
        else:
            source = next((row for row in members if not row.label), members[0])
            wanted[group] = _name(source, loads[source.rhs] > 1)
    if len(wanted) + len({x for x in values.values() if isinstance(x, Symbol)}) > MAX_PARAMETERS:
        raise TooLargeError(
            f"the model has more than the limit of {MAX_PARAMETERS:,} parameters, counting a "
            "covariance for each pair of predictors and of outcomes; share labels, or fix some"
        )
    taken = {*reserved, *table.observed, *table.latent, *(row.label or "" for row in rows)}
    for group, name in zip(wanted, _distinct(list(wanted.values()), taken), strict=True):
        values |= dict.fromkeys(group, Symbol(name))
    return [values[i] for i in range(len(rows))]


def _equal_rows(rows: Sequence[Row]) -> list[tuple[int, ...]]:
    """The rows in groups that share a label, or that equal("f=~x") joins."""
    first: dict[str, int] = {}
    for i, row in enumerate(rows):
        first[row.lhs + row.op + row.rhs] = i
        if row.op == "~~":
            first[row.rhs + row.op + row.lhs] = i
    graph: rustworkx.PyGraph[int, None] = rustworkx.PyGraph()
    graph.add_nodes_from(range(len(rows)))
    for i, row in enumerate(rows):
        if row.label:
            if "~" in row.label and row.label not in first:
                others = [name for name, j in first.items() if "~" in name and j != i]
                raise located(row.position, unknown("parameter", row.label, others))
            graph.add_edge(first.setdefault(row.label, i), i, None)
    return sorted(tuple(sorted(group)) for group in rustworkx.connected_components(graph))


def _fixed_value(members: Sequence[Row], backend: BackendLike) -> Node | None:
    """One fixed row fixes all that are equal to it."""
    fixed = [row for row in members if row.fixed]
    for row in fixed[1:]:
        first = fixed[0]
        if row.fixed != first.fixed and Scalar(row.fixed, backend) != Scalar(first.fixed, backend):
            rule = " (a first loading is fixed unless it has NA*)" * (row.marker or first.marker)
            raise located(
                row.position or first.position,
                f"{row} is held equal to {first}{on_line(first)}, but they are fixed at different "
                f"values{rule}; change a label or a value",
            )
    return fixed[0].fixed if fixed else None


def _label(members: Sequence[Row]) -> Node | None:
    """The group's label, if a formula can hold it."""
    labels = dict.fromkeys(row.label for row in members if row.label and "~" not in row.label)
    return next((Symbol(label) for label in labels if _is_name(label)), None)


def _is_name(text: str) -> bool:
    try:
        return to_tree(text) == Symbol(text)
    except GaussymError:
        return False


def _name(row: Row, loads_twice: bool) -> str:
    """A letter for the kind of row, then the variables as its subscript, the affected one first.

    >>> _name(Row("f", "=~", "x"), False), _name(Row("y", "~", "x"), False)
    ('lambda_x', 'b_y_x')
    """
    match row.op:
        case "=~":
            name = f"lambda_{row.rhs}_{row.lhs}" if loads_twice else f"lambda_{row.rhs}"
        case "~":
            name = f"b_{row.lhs}_{row.rhs}"
        case "~~":
            name = f"v_{row.lhs}" if row.lhs == row.rhs else f"c_{row.lhs}_{row.rhs}"
        case _:
            name = f"m_{row.lhs}"
    # R allows dots that the expression grammar does not.
    return re.sub(r"\.(?![^\W_])", "", name)


def _distinct(names: Sequence[str], taken: set[str]) -> Iterator[str]:
    """The names, with a number after each that is taken.

    >>> list(_distinct(["v", "w", "w", "w_2"], {"v"}))
    ['v_2', 'w', 'w_3', 'w_2']
    """
    spoken_for = taken.union(names)
    for name in names:
        if name in taken:
            name = next(new for k in count(2) if (new := f"{name}_{k}") not in spoken_for)
        taken.add(name)
        spoken_for.add(name)
        yield name
