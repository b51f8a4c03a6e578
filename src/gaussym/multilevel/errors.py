"""The errors for what has no formula for every size."""

from gaussym.errors import ModelError
from gaussym.expressions.tree import Position, with_position

UNROLL = "give every size, as with unroll(n=3) or --size n=3"


class NeedsSizesError(ModelError):
    """The units are not exchangeable, so only the model at given sizes has an answer."""


class LagError(ModelError):
    """An equation refers to an earlier or a later unit, as those of a `Process` do."""


def needs_sizes(position: Position | None, cause: str) -> NeedsSizesError:
    """The refusal, with its place and its remedy."""
    message = f"{cause}, so there is no formula for every size; {UNROLL}"
    return NeedsSizesError(with_position(position, message))
