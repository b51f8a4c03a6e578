"""The errors for what has no formula for every size."""

from gaussym.errors import ModelError
from gaussym.expressions.tree import Node, Position, with_position

UNROLL = "give every size, as with unroll(n=3) or --size n=3"


class NeedsSizesError(ModelError):
    """The units are not exchangeable, so only the model at given sizes has an answer."""


class UnitApartError(NeedsSizesError):
    """One unit of a range differs from the others, until the range's start is written out."""

    first: Node
    last: Node
    unit: int


class LagError(ModelError):
    """An equation refers to an earlier or a later unit, as those of a `Process` do."""


def needs_sizes(position: Position | None, cause: str) -> NeedsSizesError:
    """The refusal, with its place and its remedy."""
    message = f"{cause}, so there is no formula for every size; {UNROLL}"
    return NeedsSizesError(with_position(position, message))


def sets_apart(
    position: Position | None, what: str, first: Node, last: Node, unit: int
) -> UnitApartError:
    """The refusal of something that treats one unit of the range first..last differently."""
    error = UnitApartError(str(needs_sizes(position, f"{what} sets the unit {unit} apart")))
    error.first, error.last, error.unit = first, last, unit
    return error
