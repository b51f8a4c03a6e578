"""The names of a family's members, such as x3 for x[3], the same from text and from a builder."""

import re
from collections.abc import Iterable, Sequence

_INDEX = r"(?:0|m?[1-9][0-9]{0,12})"
_INDEXED = re.compile(r"\s*([^\s\[\]]+)\s*\[(\s*-?[0-9]{1,13}\s*(?:,\s*-?[0-9]{1,13}\s*)*)\]\s*")


def flat_name(name: str, indices: Sequence[int]) -> str:
    """The name of a family's member.

    >>> flat_name("x", [3]), flat_name("x", [1, 12]), flat_name("x", [-1]), flat_name("y2", [3])
    ('x3', 'x1_12', 'x_m1', 'y2_3')
    """
    parted = indices and (name[-1].isdigit() or indices[0] < 0)
    return name + ("_" if parted else "") + "_".join(map(str, indices)).replace("-", "m")


def member(series: str, time: int) -> str:
    """The name of a series at a time."""
    return flat_name(series, [time])


def read_member(text: str) -> str:
    """The name of a member that is written with brackets. Any other text stays as it is.

    >>> read_member("x[1, 12]"), read_member("x")
    ('x1_12', 'x')
    """
    found = _INDEXED.fullmatch(text)
    return flat_name(found[1], [int(index) for index in found[2].split(",")]) if found else text


def members(family: str, names: Iterable[str]) -> dict[tuple[int, ...], str]:
    """Those of the names that `flat_name` gives to a family's members, in order of their indices.

    >>> members("x", ["x10", "x2", "x_m1", "xy", "x"])
    {(-1,): 'x_m1', (2,): 'x2', (10,): 'x10'}
    """
    pattern, found = re.compile(rf"{re.escape(family)}_?({_INDEX}(?:_{_INDEX})*)"), {}
    for name in names:
        if family and (match := pattern.fullmatch(name)):
            indices = tuple(map(int, match[1].replace("m", "-").split("_")))
            if flat_name(family, indices) == name:
                found[indices] = name
    return dict(sorted(found.items()))
