"""Give each row of the table its value: a number, its label, or a name made for it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count

from gaussym.algebra import to_tree
from gaussym.arguments import group_endings
from gaussym.errors import GaussymError, TooLargeError
from gaussym.expressions.tree import Node, Symbol
from gaussym.syntax.lavaan.rows import Row
from gaussym.syntax.lavaan.table import Table

MAX_PARAMETERS = 10_000


def tied(rows: Sequence[Row]) -> list[Row]:
    """The rows, where the first fixed one in each set of equal rows fixes the others."""
    result = list(rows)
    for equal in _equal_rows(rows):
        value = next((rows[i].fixed for i in equal if rows[i].fixed), None)
        for i in equal if value and equal[1:] else ():
            # An option may free a default row again, and then `group.equal` no longer holds it.
            named_in = rows[i].named_in if rows[i].position else rows[i].group
            result[i] = replace(rows[i], fixed=value, named_in=named_in)
    return result


def row_values(
    tables: Sequence[Table], groups: Sequence[str], reserved: Iterable[str]
) -> list[Node]:
    """A constant or a symbol for each row. No name that is made is among the `reserved` ones.

    Among several groups, a name that is made for a parameter of one alone ends in that group's.
    """
    rows = [row for table in tables for row in table.rows]
    loads = Counter(rhs for _, rhs in {(row.lhs, row.rhs) for row in rows if row.op == "=~"})
    endings = group_endings(groups)
    values: dict[int, Node] = {}
    wanted: dict[tuple[int, ...], str] = {}
    for equal in _equal_rows(rows):
        members = [rows[i] for i in equal]
        if value := next((row.fixed for row in members if row.fixed), None) or _label(members):
            values |= dict.fromkeys(equal, value)
        else:
            source = next((row for row in members if not row.label), members[0])
            wanted[equal] = made_name(source, loads[source.rhs] > 1)
            if groups[1:] and all(row.group == source.group for row in members):
                wanted[equal] += endings[source.group]
    if len(wanted) + len({x for x in values.values() if isinstance(x, Symbol)}) > MAX_PARAMETERS:
        raise TooLargeError(
            f"the model has more than the limit of {MAX_PARAMETERS:,} parameters, counting a "
            "covariance for each pair of predictors and of outcomes; share labels, or fix some"
        )
    variables = (name for table in tables for name in (*table.observed, *table.latent))
    taken = {*reserved, *variables, *(row.label or "" for row in rows)}
    for equal, name in zip(wanted, numbered_apart(list(wanted.values()), taken), strict=True):
        values |= dict.fromkeys(equal, Symbol(name))
    return [values[i] for i in range(len(rows))]


def _equal_rows(rows: Sequence[Row]) -> list[tuple[int, ...]]:
    """The places of the rows, in sets that share a name."""
    places = defaultdict(list)
    for i, row in enumerate(rows):
        places[row.name].append(i)
    return list(map(tuple, places.values()))


def _label(members: Sequence[Row]) -> Node | None:
    """The rows' label, if a formula can hold it."""
    labels = dict.fromkeys(row.label for row in members if row.label and "~" not in row.label)
    return next((Symbol(label) for label in labels if _is_name(label)), None)


def _is_name(text: str) -> bool:
    try:
        return to_tree(text) == Symbol(text)
    except GaussymError:
        return False


def made_name(row: Row, loads_twice: bool) -> str:
    """A letter for the kind of row, then the variables as its subscript, the affected one first.

    >>> made_name(Row("f", "=~", "x"), False), made_name(Row("y", "~", "x"), False)
    ('lambda_x', 'b_y_x')
    """
    match row.op:
        case "=~":
            name = f"lambda_{row.rhs}_{row.lhs}" if loads_twice else f"lambda_{row.rhs}"
        case "~":
            name = f"b_{row.lhs}_{row.rhs}"
        case "~~":
            name = f"v_{row.lhs}" if row.lhs == row.rhs else f"c_{row.lhs}_{row.rhs}"
        case "%":
            name = "w"
        case _:
            name = f"m_{row.lhs}"
    # R allows dots that the expression grammar does not.
    return re.sub(r"\.(?![^\W_])", "", name)


def numbered_apart(names: Sequence[str], taken: set[str]) -> Iterator[str]:
    """The names, with a number after each that is taken.

    >>> list(numbered_apart(["v", "w", "w", "w_2"], {"v"}))
    ['v_2', 'w', 'w_3', 'w_2']
    """
    spoken_for = taken.union(names)
    for name in names:
        if name in taken:
            name = next(new for k in count(2) if (new := f"{name}_{k}") not in spoken_for)
        taken.add(name)
        spoken_for.add(name)
        yield name
