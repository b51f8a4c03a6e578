"""The errors that gaussym raises. Each message names the cause and a remedy."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class GaussymError(Exception):
    """The base of every error that gaussym raises on purpose."""


class ModelError(GaussymError):
    """A model, matrix, value or query is malformed."""


class UndecidableError(ModelError):
    """Whether a formula with calls is 0 has no one answer, as for abs(a) − a."""


class SingularMatrixError(GaussymError):
    """An inverse that the answer needs does not exist."""


class ImproperError(SingularMatrixError):
    """A flat prior, or a singular precision, leaves a variance infinite that the answer needs."""


class ConvergenceError(GaussymError):
    """A fit found no maximum of the likelihood."""


class BackendError(GaussymError):
    """A backend is unknown or cannot be loaded."""


class TooLargeError(GaussymError):
    """An input or a result is past a stated limit."""


def listing(names: Iterable[object], most: int = 8) -> str:
    """Join names for a message.

    >>> listing(["x", "y", "z"]), listing(range(20), most=3)
    ('x, y and z', '0, 1, 2 and 17 more')
    """
    words = [str(name) for name in names]
    if len(words) > most:
        words[most:] = [f"{len(words) - most} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def unknown(kind: str, name: object, known: Sequence[str]) -> str:
    """Say that a name is unknown, and suggest the nearest one.

    >>> unknown("variable", "incme", ["age", "income"])
    "unknown variable 'incme'; did you mean 'income'?"
    """
    if nearest := get_close_matches(str(name), known, n=1, cutoff=0.5):
        return f"unknown {kind} {name!r}; did you mean {nearest[0]!r}?"
    choices = f"the {kind}s are {listing(known)}" if known else f"there are no {kind}s"
    return f"unknown {kind} {name!r}; {choices}"
