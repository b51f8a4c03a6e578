"""The checks that every saved document passes: its header, and the types of its keys."""

import json
from collections.abc import Mapping
from typing import Any

from gaussym.arguments import read_names
from gaussym.errors import ModelError
from gaussym.model.reading import Reading
from gaussym.printing.json import VERSION, Document
from gaussym.syntax.recognition import refuse_other_syntax

MATRIX, GAUSSIAN = "gaussym.matrix", "gaussym.gaussian"
MODEL, GROUPS = "gaussym.model", "gaussym.groups"
_READERS = {
    MATRIX: "Matrix.from_json",
    GAUSSIAN: "Gaussian.from_json",
    MODEL: "Model.from_json",
    GROUPS: "Groups.from_json",
}
_KINDS = {list: "a list", dict: "an object", str: "a string", int: "a whole number"}


def loads(text: str | bytes) -> Any:
    if not isinstance(text, str | bytes):
        raise ModelError(f"JSON must be text, not {type(text).__name__}; read the file first")
    try:
        return json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text)
    except (ValueError, RecursionError) as error:
        if isinstance(text, str):
            refuse_other_syntax(text, "json")
        raise ModelError(f"this is not JSON: {error}; give the text that to_json wrote") from None


def check_header(document: Any, *formats: str) -> str:
    found = document.get("format") if isinstance(document, dict) else None
    if not isinstance(found, str) or found not in _READERS:
        raise ModelError(
            f'this JSON lacks "format": "{formats[0]}"; give the text that to_json wrote'
        )
    if found not in formats:
        raise ModelError(f"this JSON holds a {found}; read it with {_READERS[found]}")
    if (version := field(document, "version", int)) > VERSION:
        raise ModelError(
            f"this JSON is in version {version} of the format, and this gaussym reads up to "
            f"version {VERSION}; upgrade gaussym"
        )
    if version < 1:
        raise damaged(f"there is no version {version}")
    return found


def field(document: Mapping[str, Any], key: str, kind: type) -> Any:
    if type(document.get(key)) is not kind:
        raise damaged(
            f"{key!r} must be {_KINDS[kind]}" if key in document else f"{key!r} is missing"
        )
    return document[key]


def names_in(document: Document, key: str) -> tuple[str, ...]:
    names = field(document, key, list)
    if not all(isinstance(name, str) for name in names):
        raise damaged(f"{key!r} must be a list of strings")
    return read_names(names, len(names), f"{key!r}") or ()


def damaged(fault: str) -> ModelError:
    return ModelError(f"this JSON is damaged: {fault}; mend it, or save it again with to_json")


def read_reading(document: Document) -> Reading | None:
    match document.get("reading"):
        case None:
            return None
        case {"call": str(call), "notes": [*notes]} if all(isinstance(x, str) for x in notes):
            return Reading(call, tuple(notes), document["reading"].get("meanstructure") is True)
    raise damaged("'reading' must hold a string 'call' and a list of strings 'notes'")
