"""Read the sizes, names and dictionaries of values that users pass in."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, TypeAlias, TypeVar

from gaussym.errors import ModelError, TooLargeError, listing, unknown
from gaussym.expressions.arrays import spread
from gaussym.expressions.formula import Formula, natural

T = TypeVar("T")

Names: TypeAlias = tuple[str, ...] | None

MAX_SIZE = 100_000


def is_sequence(value: object) -> bool:
    """Whether this is several values rather than one."""
    if isinstance(value, str | bytes | Mapping | set | frozenset | Formula):
        return False
    return isinstance(value, Iterable) and getattr(value, "ndim", 1) > 0


def is_matrix(value: object) -> bool:
    """Whether this is rows of values, or anything with a shape, and not one value."""
    return is_sequence(value) or bool(getattr(value, "shape", ()))


def as_list(value: Any) -> list[Any]:
    """The items of a sequence, or a list of the one value.

    >>> as_list("a*b"), as_list(("a", "b"))
    (['a*b'], ['a', 'b'])
    """
    return list(value) if is_sequence(value) else [value]


def read_size(size: object, what: str, least: int = 0, most: int = MAX_SIZE) -> int:
    """A count such as n, checked."""
    if isinstance(size, bool) or not isinstance(size, Integral):
        raise ModelError(f"{what} must be a whole number, not {size!r}")
    if int(size) < least:
        negative = "negative: it " if int(size) < 0 else "too small: it "
        raise ModelError(f"{what} = {size} is {negative}must be {least} or more")
    if int(size) > most:
        raise TooLargeError(f"{what} is above the limit of {most:,}")
    return int(size)


def read_names(names: Iterable[object] | None, count: int, kind: str) -> Names:
    if names is None:
        return None
    result = tuple(name_of(name, kind) for name in as_list(names))
    if len(result) != count:
        raise ModelError(f"{len(result)} names are given for {count} {kind}s; give one for each")
    if len(set(result)) < count:
        repeated = [name for name, times in Counter(result).items() if times > 1]
        raise ModelError(f"the {kind} name {listing(repeated)} is given twice; names must differ")
    return result


def group_names(keys: Iterable[object]) -> tuple[str, ...]:
    """The names of groups, of which a whole number may be one.

    >>> group_names(["mz", 2])
    ('mz', '2')
    """
    names = [str(key) if isinstance(key, Integral) else key for key in keys]
    if any(isinstance(name, str) and not name.strip() for name in names):
        raise ModelError("a group's name is empty; give it one")
    return read_names(names, len(names), "group") or ()


def group_tags(names: Sequence[str]) -> list[str]:
    """What stands for each group in the name of a symbol: its letters and digits, or its number.

    >>> group_tags(["mz", "Grant-White"]), group_tags(["<40", ">40"])
    (['mz', 'GrantWhite'], ['1', '2'])
    """
    tags = [re.sub(r"[^A-Za-z0-9_]", "", name).strip("_") for name in names]
    if all(tags) and len(set(tags)) == len(tags):
        return tags
    return [str(k + 1) for k in range(len(names))]


def group_endings(names: Sequence[str]) -> list[str]:
    """What ends the name that is made for a parameter of one group alone.

    >>> group_endings(["mz", "2"])
    ['_mz', '_g2']
    """
    return [f"_g{tag}" if tag[0].isdigit() else f"_{tag}" for tag in group_tags(names)]


def name_of(key: object, kind: str = "parameter") -> str:
    """The name meant by a string or a symbol."""
    name = key if isinstance(key, str) else getattr(key, "name", None)
    if not isinstance(name, str):
        raise ModelError(f"a {kind} is named by a string or a symbol, not by {key!r:.60}")
    return str(name)


class DefinedName(str):
    """The key of a value that follows from the others beside it, as a `:=` name's estimate does."""


def by_name(values: Mapping[Any, T], known: frozenset[str] | None = None) -> dict[str, T]:
    """The values keyed by plain names, which must be among the `known` ones if those are given.

    An array for a family of known names is spread over its members. A `DefinedName` is left out.
    """
    if not hasattr(values, "items"):
        raise ModelError(
            f"give the values as a dictionary such as {{'a': 0.5}}, not {values!r:.60}"
        )
    named = {name_of(k): x for k, x in values.items() if not isinstance(k, DefinedName)}
    if known is None:
        return named
    named = spread(named, known)
    for name in named:
        if name not in known:
            raise ModelError(unknown("parameter", name, sorted(known, key=natural)))
    return named
