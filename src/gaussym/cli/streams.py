"""The standard streams, any of which the caller may have closed."""

import os
import sys

import click

from gaussym.errors import ModelError
from gaussym.printing.notation import printable
from gaussym.syntax import files


def prepare() -> None:
    """Write UTF-8, and fill the place of each closed stream, lest the next file opened take it.

    Closed input and output fail on use, as they should. Messages to a closed stderr are dropped.
    """
    for name, access, mode in (
        ("stdin", os.O_WRONLY, "r"),
        ("stdout", os.O_RDONLY, "w"),
        ("stderr", os.O_WRONLY, "w"),
    ):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), mode, encoding="utf-8"))
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]


def read_input() -> str:
    """The text on standard input."""
    try:
        return files.decode(sys.stdin.buffer.read(files.MAX_BYTES + 1))
    except OSError:
        raise ModelError(
            "standard input is closed or cannot be read; pipe the model in, or name its file"
        ) from None


def note(message: object) -> None:
    """Say something beside the result, on standard error."""
    click.echo(printable(f"Note: {message}"), err=True)


def abandon_output() -> None:
    """Drop what standard output still holds, or Python would fail on it once more as it exits."""
    if sys.stdout is not None and (sys.stdout is sys.__stdout__ or sys.__stdout__ is None):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
