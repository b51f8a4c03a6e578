"""The R values that can be known without running a script, and the functions that build them."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from typing import TypeAlias

from gaussym.expressions.tree import Position

# Longer values are left unknown, since each line of a script could double the one before.
MAX_LENGTH = 10_000
MAX_CHARACTERS = 2_000_000


class Literal(str):
    """A string as it stands in the script."""

    position: Position


@dataclass(frozen=True)
class Unknown:
    """What only R could compute."""


@dataclass(frozen=True)
class List:
    items: tuple[tuple[str, Value], ...]

    def updated(self, key: str, value: Value) -> List | Unknown:
        """The list with an element replaced or appended. NULL would delete one."""
        if value == ():
            return UNKNOWN
        if key not in dict(self.items):
            return List((*self.items, (key, value)))
        return List(tuple((name, value if name == key else old) for name, old in self.items))

    def named(self, names: Value) -> List | Unknown:
        """The list with other names."""
        if not isinstance(names, tuple) or len(names) != len(self.items):
            return UNKNOWN
        return List(tuple((_text(k), x) for k, (_, x) in zip(names, self.items, strict=True)))


@dataclass(frozen=True)
class Fit:
    """A call of one of lavaan's functions. The name of a positional argument is ""."""

    function: str
    arguments: tuple[tuple[str, Value], ...]
    position: Position


Item: TypeAlias = str | float | bool
Vector: TypeAlias = tuple[Item, ...]
"""NULL is the empty vector."""
Value: TypeAlias = Vector | List | Fit | Unknown

UNKNOWN = Unknown()
CONSTANTS: dict[str, Value] = {
    "TRUE": (True,),
    "T": (True,),
    "FALSE": (False,),
    "F": (False,),
    "NULL": (),
}


def applied(function: str, arguments: Sequence[tuple[str, Value]]) -> Value:
    """The result of one of a few pure functions on known values; anything else is unknown.

    >>> applied("paste0", [("", ("x",)), ("", (1.0, 2.0)), ("collapse", (" + ",))])
    ('x1 + x2',)
    """
    match function, [value for _, value in arguments]:
        case "list", _:
            return List(tuple(arguments))
        case "[[", [List(items), (str(key),)]:
            return next((value for name, value in items if name == key), UNKNOWN)
        case "[[", [List(items), (float(k),)] if k in range(1, len(items) + 1):
            return items[int(k) - 1][1]
    vectors = [(name, value) for name, value in arguments if isinstance(value, tuple)]
    if function not in _FUNCTIONS or len(vectors) < len(arguments):
        return UNKNOWN
    named = {name: x for name, x in vectors if name and function != "c"}
    try:
        result = _FUNCTIONS[function](*(x for name, x in vectors if name not in named), **named)
    except (TypeError, ValueError):
        return UNKNOWN
    return result if len(result) <= MAX_LENGTH else UNKNOWN


def _text(item: Item) -> str:
    if isinstance(item, bool):
        return str(item).upper()
    return item if isinstance(item, str) else f"{item:.15g}"


def _whole(vector: Vector) -> int:
    (item,) = vector
    if isinstance(item, str) or abs(item) > MAX_LENGTH or item != int(item):
        raise ValueError
    return int(item)


def _recycled(vectors: Sequence[Vector]) -> list[tuple[str, ...]]:
    """The vectors side by side as text, the shorter ones repeated."""
    length = max(map(len, vectors), default=0)
    columns = [list(map(_text, vector or ("",))) for vector in vectors]
    if length * sum(1 + max(map(len, column)) for column in columns) > MAX_CHARACTERS:
        raise ValueError
    return list(islice(zip(*map(cycle, columns), strict=False), length))


def _joined(separator: Vector, parts: Sequence[str]) -> str:
    (between,) = map(_text, separator)
    if len(between) * len(parts) > MAX_CHARACTERS // 1000 + 10 * len(parts):
        raise ValueError
    return between.join(parts)


def _paste(*vectors: Vector, sep: Vector = (" ",), collapse: Vector = ()) -> Vector:
    rows = [_joined(sep, row) for row in _recycled([x for x in vectors if x])]
    return (_joined(collapse, rows),) if collapse else tuple(rows)


def _sprintf(*vectors: Vector) -> Vector:
    """Only %s and %d are read."""
    results = []
    for template, *values in _recycled(vectors) if all(vectors) else []:
        first, *pieces = re.split("%[sd]", template)
        if any("%" in piece for piece in (first, *pieces)):
            raise ValueError
        results.append(first + "".join(x + y for x, y in zip(values, pieces, strict=True)))
    return tuple(results)


def _range(first: Vector, last: Vector) -> Vector:
    start, stop = _whole(first), _whole(last)
    step = 1 if start <= stop else -1
    return tuple(map(float, range(start, stop + step, step)))


def _elements(vector: Vector, places: Vector) -> Vector:
    indices = [_whole((k,)) for k in places if isinstance(k, float)]
    if not places or len(indices) < len(places) or not all(0 < k <= len(vector) for k in indices):
        raise ValueError
    return tuple(vector[k - 1] for k in indices)


def _length(vector: Vector) -> Vector:
    return (float(len(vector)),)


def _character(length: Vector = (0.0,)) -> Vector:
    return ("",) * _whole(length)


def _not(x: Vector) -> Vector:
    return (not _whole(x),)


def _plus(*operands: Vector) -> Vector:
    return (float(sum(map(_whole, operands))),)


def _minus(*operands: Vector) -> Vector:
    *first, last = (_whole(x) for x in operands)
    return (float(sum(first) - last),)


_FUNCTIONS: dict[str, Callable[..., Vector]] = {
    "c": lambda *vectors: tuple(item for vector in vectors for item in vector),
    "paste": _paste,
    "paste0": lambda *vectors, collapse=(): _paste(*vectors, sep=("",), collapse=collapse),
    "sprintf": _sprintf,
    ":": _range,
    "[": _elements,
    "[[": _elements,
    "+": _plus,
    "-": _minus,
    "!": _not,
    "length": _length,
    "character": _character,
}
