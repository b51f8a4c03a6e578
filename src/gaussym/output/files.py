"""Write results to files: whole or not at all, and in the language that the suffix names."""

import errno
import os
import re
import stat
from contextlib import suppress
from os import PathLike
from pathlib import Path

from gaussym.errors import GaussymError, ModelError

_SUFFIXES = {"Python": (".py", ".pyw"), "JSON": (".json",)}
NEUTRAL_SUFFIXES = ("", ".txt")
_DESCRIPTOR = re.compile(r"/dev/(stdout|stderr|fd/\d+)|/proc/[^/]+/fd/\d+")


def read_path(path: str | PathLike[str]) -> Path:
    if not isinstance(path, str | PathLike) or "\0" in str(path) or not str(path):
        raise ModelError(f"a file is named by a string or a Path, not by {path!r:.60}")
    return Path(path)


def check_destination(path: str | PathLike[str], language: str | None = None) -> None:
    """Refuse a folder, a file in no folder, and a suffix that is not one of this language."""
    file = read_path(path)
    if os.path.isdir(file) or str(path).endswith(("/", os.sep)):
        raise _refusal(path, "it names a folder; add a file's name")
    if language and file.suffix.lower() not in (*_SUFFIXES[language], *NEUTRAL_SUFFIXES):
        suffix = _SUFFIXES[language][0]
        raise _refusal(path, f"the text is {language}, not {file.suffix}; end the name in {suffix}")
    if not os.path.isdir(file.parent):
        raise _refusal(path, f"create the folder {file.parent} first")


def write_file(path: str | PathLike[str], content: bytes, language: str | None = None) -> None:
    """Like a plain write, except that a failure leaves what was there before."""
    check_destination(path, language)
    file = Path(path)
    try:
        old = _status(file)
        if old is None:
            _replace(file, content, None)
        elif not stat.S_ISREG(old.st_mode) or _DESCRIPTOR.fullmatch(os.path.abspath(file)):
            # A pipe or a device has no old content, and a redirection has been set up already.
            with file.open("ab") as stream:
                stream.write(content)
        else:
            _rewrite(file, content, old)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise GaussymError(
            f"cannot write {str(path)!r}: {error.strerror}; choose another path"
        ) from None


def _refusal(path: str | PathLike[str], reason: str) -> ModelError:
    return ModelError(f"cannot write {str(path)!r}: {reason}")


def _status(file: Path) -> os.stat_result | None:
    try:
        return file.stat()
    except FileNotFoundError:
        return None


def _rewrite(file: Path, content: bytes, old: os.stat_result) -> None:
    """Replace the file, unless a new one cannot have its place, its owner and its other names."""
    os.close(os.open(file, os.O_WRONLY))  # a read-only file must refuse, as it does a plain write
    if old.st_nlink == 1:
        try:
            return _replace(file, content, old)
        except OSError as error:
            if error.errno not in (errno.EACCES, errno.EPERM, errno.EBUSY, errno.EROFS):
                raise
    return _overwrite(file, content)


def _replace(file: Path, content: bytes, old: os.stat_result | None) -> None:
    """Write a new file beside the one that `file` leads to, and rename it in one step."""
    target = Path(os.path.realpath(file))
    draft = target.with_name(f".gaussym-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as stream:
            if old is not None:
                new = draft.stat()
                if hasattr(os, "chown") and (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
                    os.chown(draft, old.st_uid, old.st_gid)
                draft.chmod(stat.S_IMODE(old.st_mode))
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    finally:
        with suppress(OSError):
            draft.unlink()


def _overwrite(file: Path, content: bytes) -> None:
    """Write in place. The file is cut only afterwards, so putting it back needs no new space."""

    def put(data: bytes) -> None:
        with file.open("r+b") as stream:
            stream.write(data)
            stream.truncate()

    before = file.read_bytes()
    try:
        put(content)
    except BaseException:
        put(before)
        raise
