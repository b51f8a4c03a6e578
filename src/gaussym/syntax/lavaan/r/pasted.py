"""Find the code in what was copied from a document or from R's console.

Every character that is kept keeps its line and column, so that messages point into the original.
"""

import re

from gaussym.expressions.tree import Position

_CHUNK = re.compile(
    r"^[ \t]*+```++[ {]*+(?P<language>\w*+)[^`\n]*+\n(?P<code>(?s:.*?))(?:^[ \t]*+```|\Z)",
    re.MULTILINE,
)
_FIRST_PROMPT = re.compile(r"\s*+R?> ")
_PROMPT = re.compile(r"^(?:R?>|\+)(?= |$)", re.MULTILINE)
_TRIVIA = r"(?:[\s;\ufeff]|\#[^\n]*+)*+"
_WRAPPED = re.compile(
    rf"""({_TRIVIA}(?:[\w.]++\s*+(?:<-|=)\s*+)?)
    (?:['‘’‚](.*?)['‘’]|["“”„](.*?)["“”]){_TRIVIA}""",
    re.VERBOSE | re.DOTALL,
)


def code_in(text: str) -> str:
    r"""The text without the prose of R Markdown and without the console's prompts.

    >>> code_in("It's a model:\n```{r}\n> m <- 'y ~ x'\n```")
    "\n\n  m <- 'y ~ x'\n"
    """
    if chunks := list(_CHUNK.finditer(text)):
        # Beside chunks that are marked as R, the others hold output or another language.
        marked = [chunk for chunk in chunks if chunk["language"].lower() == "r"]
        text = _only(marked or chunks, text)
    if _FIRST_PROMPT.match(text):
        text = _PROMPT.sub(lambda prompt: " " * len(prompt[0]), text)
    return text


def unwrapped(text: str) -> str | None:
    """What stands between the outer quotes of model <- '…', whatever quotes it holds itself.

    >>> unwrapped("m <- 'y ~ label('b')*x'")
    "      y ~ label('b')*x"
    """
    if found := _WRAPPED.fullmatch(text):
        return re.sub(".", " ", found[1]) + " " + (found[2] or found[3] or "")
    return None


def in_place(text: str, position: Position) -> str:
    """A part of the original, after as much white space as puts it where it stood."""
    return "\n" * (position.line - 1) + " " * (position.column - 1) + text


def _only(chunks: list[re.Match[str]], text: str) -> str:
    """The chunks' code, with blank lines for the rest."""
    pieces, end = list[str](), 0
    for chunk in chunks:
        pieces += "\n" * text.count("\n", end, chunk.start("code")), chunk["code"]
        end = chunk.end("code")
    return "".join(pieces)
