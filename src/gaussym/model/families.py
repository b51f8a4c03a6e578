"""The names of indexed variables, the same from text and from a builder."""

from collections.abc import Sequence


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
