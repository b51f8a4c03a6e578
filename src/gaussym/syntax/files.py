"""Read a model's text from a file, or from the bytes of standard input."""

from os import PathLike
from pathlib import Path

from gaussym.errors import ModelError, TooLargeError

MAX_BYTES = 20_000_000


def read_text(path: str | PathLike[str]) -> str:
    """The text of a UTF-8 file."""
    try:
        with Path(path).open("rb") as file:
            return decode(file.read(MAX_BYTES + 1), str(path))
    except OSError as error:
        reason = (error.strerror or str(error)).lower()
        raise ModelError(f"cannot read {path}: {reason}; give the path of a model file") from None


def decode(data: bytes, source: str = "standard input") -> str:
    """UTF-8 bytes as text, without the byte order mark if there is one.

    >>> decode("x = N(0, σ²)".encode("utf-8-sig"))
    'x = N(0, σ²)'
    """
    if len(data) > MAX_BYTES:
        raise TooLargeError(f"{source} is longer than the limit of {MAX_BYTES:,} bytes")
    try:
        # UTF-16 without a byte order mark is valid UTF-8, until its zero bytes are made invalid.
        return data.replace(b"\0", b"\xff").decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ModelError(
            f"{source} is not UTF-8 text (see line {line}): it has another encoding, such as "
            "UTF-16 or Windows-1252; save it as UTF-8"
        ) from None
