"""Lists in the value of an option, whose items may hold commas in brackets, as x[1,2] does."""

from typing import Any

import click

_MAX_NESTING = 10


def items(text: str) -> list[str]:
    """The parts between the commas that stand in no bracket.

    >>> items("a=1, s=[2,3], x[1,2]")
    ['a=1', 's=[2,3]', 'x[1,2]']
    """
    parts, start, depth = [], 0, 0
    for end, character in enumerate(text):
        depth += (character in "([") - (character in ")]")
        if character == "," and depth <= 0:
            parts.append(text[start:end])
            start = end + 1
    return [part.strip() for part in (*parts, text[start:])]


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
