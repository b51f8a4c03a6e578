"""What the results of a process share in their text and their LaTeX."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence

from gaussym.expressions.tree import symbols
from gaussym.model.condition import Condition, conditions_latex
from gaussym.printing.display import Displayed
from gaussym.printing.labels import label_tree
from gaussym.printing.latex import Latex
from gaussym.printing.latex_names import name_latex, verbatim
from gaussym.printing.text import line_width, wrapped

_SHORT_GROUP = re.compile(r"\bif [^;]{1,24};|\([^()]{1,24}\)|\[[^][]{1,24}\]")
_PLAIN_WORDS = re.compile(r"[A-Za-z0-9 ,.()\[\]]+")
_NO_BREAK = "\N{NO-BREAK SPACE}"


class Stacked(Displayed):
    """A result whose LaTeX is some lines, one under the other."""

    @abstractmethod
    def _latex_lines(self) -> Iterator[str]: ...

    def _typeset(self) -> str:
        body = " \\\\[1ex]\n".join(rf"\displaystyle {line}" for line in self._latex_lines())
        return f"\\begin{{array}}{{l}}\n{body}\n\\end{{array}}"


def indented(paragraphs: Iterable[str]) -> str:
    """Wrapped lines, indented after the first. Short brackets and conditions stay whole."""
    bound = (_SHORT_GROUP.sub(lambda m: m[0].replace(" ", _NO_BREAK), text) for text in paragraphs)
    lines = (line for text in bound for line in wrapped(text, line_width(None) - 4))
    return "\n    ".join(lines).replace(_NO_BREAK, " ")


def shifted(index: str, offset: int) -> str:
    """As in `n - 1`."""
    return f"{index} {'+' if offset > 0 else '-'} {abs(offset)}" if offset else index


def condition_lines(conditions: Sequence[Condition]) -> list[str]:
    """A line of LaTeX, if there are any conditions."""
    return [r"\qquad\text{if } " + conditions_latex(conditions)] if conditions else []


def dated_latex(name: str, time: object) -> str:
    """A series with its time as a subscript. A combination or a constant has None."""
    if time is None and (tree := label_tree(name)):
        return Latex(symbols(tree)).tree(tree)
    return words_latex(name) if time is None else f"{{{words_latex(name)}}}_{{{time}}}"


def words_latex(text: str) -> str:
    """A name; or words and expressions as they are typed, with their spaces."""
    if " " in text and _PLAIN_WORDS.fullmatch(text):
        return rf"\text{{{text}}}"
    return r"\ ".join(map(verbatim, text.split())) if " " in text else name_latex(text)
