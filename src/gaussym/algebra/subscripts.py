"""Read a matrix's rows, labels and subscripts, as users give them."""

import re
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any, TypeAlias

from gaussym.algebra.rational.reading import Value
from gaussym.arguments import Names, as_list, is_sequence, name_of, read_names
from gaussym.errors import ModelError, listing, unknown
from gaussym.expressions.families import read_member

FrameLabels: TypeAlias = tuple[Any, ...]
"""The labels along one axis of a data frame, which need not be strings or distinct."""


def read_grid(rows: Any) -> tuple[list[list[Value]], int]:
    """The rows and the number of columns. A flat list is a column, and one value is 1×1."""
    if hasattr(type(rows), "filled") and rows.mask.any():
        raise ModelError("the array has masked entries; give them values, as with array.filled(0)")
    width = rows.shape[1] if len(getattr(rows, "shape", ())) == 2 else None
    if getattr(rows, "is_Matrix", False) or hasattr(rows, "nrows"):
        if not hasattr(rows, "tolist"):
            raise ModelError(f"{rows} has no entries; give an explicit matrix")
        rows = rows.tolist()
    elif hasattr(rows, "__array__") and width is not None:
        rows = rows.__array__()
        # Python's own numbers are quicker to read, but a narrower float would gain false digits.
        rows = rows.tolist() if rows.dtype.name in ("float64", "int64") else rows
    grid = [as_list(row) for row in as_list(rows)]
    for i, row in enumerate(grid):
        if len(row) != len(grid[0]):
            raise ModelError(
                f"the rows are ragged: row {i} has length {len(row)} but row 0 has length "
                f"{len(grid[0])}; give every row the same length"
            )
    return grid, len(grid[0]) if grid else width or 0


def labels_of(table: Any) -> tuple[FrameLabels, FrameLabels]:
    """The row and column labels of a data frame or a series. Other input has none."""
    if not hasattr(table, "__array__"):
        return (), ()
    rows, columns = (getattr(table, axis, ()) for axis in ("index", "columns"))
    # A series answers to its labels as attributes, so it may seem to have columns.
    columns = columns if len(getattr(table, "shape", ())) == 2 else ()
    return tuple(rows) if is_sequence(rows) else (), tuple(columns) if is_sequence(columns) else ()


def read_axis(names: Iterable[object] | None, labels: FrameLabels, count: int, kind: str) -> Names:
    """The names that are given, or else the labels if those are distinct strings."""
    if given := read_names(names, count, kind):
        _check_places(given, labels)
        return given
    usable = all(isinstance(x, str) for x in labels) and len(set(labels)) == len(labels)
    return tuple(map(str, labels)) if labels and usable else None


def check_labels(tables: Iterable[Any], names: Sequence[str] = ()) -> None:
    """Refuse labelled input whose positions, by which it is read, are at odds with its labels.

    The same labels must be in one order everywhere, and each of `names` in its own place.
    """
    orders: dict[frozenset[object], FrameLabels] = {}
    for labels in (axis for table in tables for axis in labels_of(table) if axis):
        _check_places(names, labels)
        other = orders.setdefault(frozenset(labels), labels)
        if len(other) == len(labels) and other != labels:
            raise _two_orders(other, labels)


def check_order(names: Names, others: Names) -> None:
    """Matrices combine by position, which cannot be meant if they have one set of names."""
    if names and others and names != others and set(names) == set(others):
        raise _two_orders(names, others)


def is_several(key: object) -> bool:
    """Whether a subscript stands for a list of positions, and not for one."""
    return isinstance(key, slice) or is_sequence(key)


def select(key: Any, names: Names, count: int, kind: str) -> Sequence[int]:
    """The positions meant by a position, a name, a slice of positions or a list of them."""
    if isinstance(key, slice):
        try:
            return range(count)[key]
        except (TypeError, ValueError):
            raise ModelError(
                "a slice takes positions and a step other than 0; for names, give a list"
            ) from None
    keys = as_list(key)
    named = any(type(k) is not int for k in keys)
    place = {name: i for i, name in enumerate(names or ())} if named else {}
    return [_position(k, place, count, kind) for k in keys]


def chosen(names: Names, positions: Sequence[int]) -> Names:
    """The names at these positions, unless one would stand twice."""
    if names is None or len(set(positions)) < len(positions):
        return None
    return tuple(names[i] for i in positions)


def _check_places(names: Sequence[str], labels: FrameLabels) -> None:
    place = {name: i for i, name in enumerate(names)}
    if any(place.get(label, i) != i for i, label in enumerate(labels)):
        raise _two_orders(names, labels)


def _two_orders(names: Iterable[object], others: Iterable[object]) -> ModelError:
    return ModelError(
        f"the same names stand in two orders: {listing(names)}, against {listing(others)}; "
        "reorder one matrix with M[names, names], or drop its names with M.named(None) (for a "
        "data frame: M.loc[names, names], or M.to_numpy(); a column takes the names once)"
    )


def _position(key: Any, place: dict[str, int], count: int, kind: str) -> int:
    if isinstance(key, Integral) and not isinstance(key, bool):
        if not -count <= int(key) < count:
            raise ModelError(f"there is no {kind} {key}: the matrix has {count} {kind}s")
        return int(key) % count
    is_formula = hasattr(key, "free_symbols") and not hasattr(key, "name") and key.free_symbols
    name = str(key) if is_formula else name_of(key, kind)
    if name in place:
        return place[name]
    # A query takes y[2] for y2, and an expression with any spaces, so its result does too.
    alike = [x for x in place if x == read_member(name) or _unspaced(x) == _unspaced(name)]
    if len(alike) != 1:
        raise ModelError(unknown(f"{kind} name", name, list(place)))
    return place[alike[0]]


def _unspaced(text: str) -> str:
    return "".join(part.strip() for part in re.split(r"([-+*/^,()\[\]])", text))
