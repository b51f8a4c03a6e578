"""The note, under an answer, that says how its lavaan text was read. Other models have none."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from gaussym.printing.json import Document
from gaussym.printing.notation import printable
from gaussym.printing.text import line_width, wrapped

if TYPE_CHECKING:
    from gaussym.model.reading import Reading


def reading_lines(reading: Reading | None, mark: str = "") -> list[str]:
    """The note as text, each line after the `mark` that makes it a comment."""
    sentences = str(reading).split("\n") if reading else []
    width = line_width(None) - len(mark)
    return [mark + line for text in sentences for line in wrapped(printable(text), width)]


def noted(text: str, reading: Reading | None, mark: str = "") -> str:
    """An answer with the note below it."""
    lines = reading_lines(reading, mark)
    return "\n".join([text, *lines] if text else lines)


def reading_rows(reading: Reading | None) -> list[tuple[str, str]]:
    """The note as rows for `tables.latex_table`."""
    if not reading:
        return []
    # A saved file could hold anything, and these characters are safe in \text.
    call = re.sub(r"[^A-Za-z0-9 ().,=]", "", reading.call)
    return [(r"\text{read as}", rf"\text{{{call}}}")]


def reading_to_dict(reading: Reading | None) -> Document:
    """The note as a key of a JSON document."""
    if not reading:
        return {}
    means = {"meanstructure": True} if reading.has_means else {}
    return {"reading": {"call": reading.call, "notes": list(reading.notes), **means}}
