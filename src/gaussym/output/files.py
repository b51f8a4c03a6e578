"""Write results to files."""

from os import PathLike
from pathlib import Path

from gaussym.errors import GaussymError, ModelError


def read_path(path: str | PathLike[str]) -> Path:
    if not isinstance(path, str | PathLike) or "\0" in str(path):
        raise ModelError(f"a file is named by a string or a Path, not by {path!r:.60}")
    return Path(path)


def write_file(path: str | PathLike[str], content: bytes) -> None:
    try:
        read_path(path).write_bytes(content)
    except OSError as error:
        raise GaussymError(
            f"cannot write {str(path)!r}: {error.strerror}; choose another path"
        ) from None
