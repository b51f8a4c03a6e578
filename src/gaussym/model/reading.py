"""How a lavaan text was read."""

from typing import NamedTuple


class Reading(NamedTuple):
    """The call whose defaults completed a text, and sentences on what a reader might not expect.

    With `has_means` there is a mean structure, so the means count as moments even if all are 0.

    >>> print(Reading("growth(fixed.x = FALSE)"))
    Read as lavaan's growth(fixed.x = FALSE).
    """

    call: str
    notes: tuple[str, ...] = ()
    has_means: bool = False

    def __str__(self) -> str:
        return "\n".join([f"Read as lavaan's {self.call}.", *self.notes])
