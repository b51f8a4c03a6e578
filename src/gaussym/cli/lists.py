"""Lists in the value of an option, whose items may hold commas in brackets, as x[1,2] does."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import click

_MAX_NESTING = 10


def items(text: str) -> list[str]:
    """The parts between the commas that stand in no bracket.

    >>> items("a=1, s=[2,3], x[1,2]")
    ['a=1', 's=[2,3]', 'x[1,2]']
    """
    ends = [-1, *_outside_brackets(text, ","), len(text)]
    return [text[start + 1 : end].strip() for start, end in pairwise(ends)]


def assignment(text: str) -> tuple[str, str, str]:
    """The text before and after its first = that stands in no bracket, as `str.partition` gives.

    >>> assignment("(1 == 1)*x = 2"), assignment("x")
    (('(1 == 1)*x', '=', '2'), ('x', '', ''))
    """
    for place in _outside_brackets(text, "="):
        return text[:place].strip(), "=", text[place + 1 :].strip()
    return text, "", ""


def nested(text: str, depth: int = 0) -> Any:
    """A value in square brackets as a list of such values, and any other as it is.

    >>> nested("[[1, a], [2, b]]"), nested("a[1]")
    ([['1', 'a'], ['2', 'b']], 'a[1]')
    """
    if not text.startswith("["):
        return text
    if not text.endswith("]") or text.count("[") != text.count("]") or depth == _MAX_NESTING:
        raise click.BadParameter(f"{text:.40} is no list; write one as 's=[1,2,3]', in quotes")
    return [nested(item, depth + 1) for item in items(text[1:-1]) if item]


def _outside_brackets(text: str, mark: str) -> Iterator[int]:
    """The places of a mark that stand in no bracket, and in no name between backquotes."""
    depth, is_quoted = 0, False
    for place, character in enumerate(text):
        is_quoted ^= character == "`"
        if not is_quoted:
            depth += (character in "([") - (character in ")]")
            if character == mark and depth <= 0:
                yield place
