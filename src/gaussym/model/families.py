"""The names of indexed variables, the same from text and from a builder."""

from gaussym.expressions.families import flat_name

__all__ = ["flat_name", "member"]


def member(series: str, time: int) -> str:
    """The name of a series at a time."""
    return flat_name(series, [time])
