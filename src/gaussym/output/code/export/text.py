"""The parts of exported code that are no arithmetic: its opening comment, and lists."""

from collections.abc import Iterable, Iterator, Sequence
from unicodedata import bidirectional

from gaussym.output.code.runtime import Layout

LINE_WIDTH = 100

FAILURE = "a pole, a value outside a domain, cancellation, overflow or underflow"

# No run of these opens or closes a comment, joins lines or makes a trigraph, in any language.
_HARMLESS = frozenset(" _.,:;()[]{}<>=+-~^|'!&")
_RIGHT_TO_LEFT = frozenset({"R", "AL", "AN"})


def opening_comment(mark: str, text: str, layout: Layout, first_index: int) -> list[str]:
    """The text and then the `legend`, with the mark of a comment before each line."""
    return [f"{mark} {line}".rstrip() for line in [*text.split("\n"), *legend(layout, first_index)]]


def legend(layout: Layout, first_index: int) -> Iterator[str]:
    """The lines of a comment that says which parameter, row and column is which."""
    yield "The result has {} x {} entries.".format(*layout.shape)
    for title, names in ("Rows", layout.row_names), ("Columns", layout.column_names):
        if names:
            yield f"{title}:"
            yield from listed(map(commented, names), 2)
    yield "Parameters:" if layout.parameters else "There are no parameters."
    for index, name in enumerate(layout.parameters, first_index):
        yield f"  p[{index}]  {commented(name)}"


def commented(name: str) -> str:
    r"""A name in quotes, with all that is not safe in a comment spelled as its code point.

    >>> print(commented("σ.1 */"))
    "σ.1 \u002a\u002f"
    """
    return '"' + "".join(c if _is_harmless(c) else code_point(c) for c in name) + '"'


def code_point(character: str) -> str:
    number = ord(character)
    return f"\\u{number:04x}" if number <= 0xFFFF else f"\\U{number:08x}"


def _is_harmless(character: str) -> bool:
    is_letter = character.isalnum() and bidirectional(character) not in _RIGHT_TO_LEFT
    return is_letter or character in _HARMLESS


def listed(items: Iterable[object], indent: int) -> list[str]:
    """The items with commas between them, on as many lines as they need.

    >>> listed(range(3), 2)
    ['  0, 1, 2']
    """
    lines: list[str] = []
    for item in map(str, items):
        if lines and len(lines[-1]) + len(item) + 3 <= LINE_WIDTH:
            lines[-1] += f", {item}"
        else:
            lines.append(" " * indent + item)
    return [f"{line}," for line in lines[:-1]] + lines[-1:]


def enclosed(opening: str, items: Iterable[object], closing: str) -> str:
    """A list between two brackets, on one line if it fits. `opening` starts with its indent."""
    indent = len(opening) - len(opening.lstrip())
    lines = listed(items, indent + 4)
    short = opening + "".join(lines[:2]).lstrip() + closing
    if len(lines) <= 1 and len(short) <= LINE_WIDTH:
        return short
    return "\n".join([opening, *lines, " " * indent + closing])


def file_text(lines: Sequence[str]) -> str:
    return "\n".join(lines) + "\n"
