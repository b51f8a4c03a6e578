"""Tell which syntax a text is in, so that a reader can send it to the right one."""

import re
from typing import NamedTuple

from gaussym.expressions.tree import Position, located


class _Sign(NamedTuple):
    syntax: str
    pattern: str
    unless: str = "(?!)"


_BRACE = r"""(?:\s++(?:[\w.]++|"[^"\n]*+"))?\s*+\{"""

# The first that fits names the syntax, so the surest signs come first.
_SIGNS = (
    _Sign("json", r'\A\s*+\{\s*+"[^"\n]*+"\s*+:'),
    _Sign("dagitty", rf"(?i)\A\s*+(?:p?dag|mag|pag){_BRACE}"),
    _Sign("dot", rf"(?i)\A\s*+(?:strict\s++)?(?:di)?graph{_BRACE}"),
    # An R script may draw a graph and fit a lavaan model too.
    _Sign(
        "dagitty",
        rf"""\bdagitty *+\(|["'‘“]\s*+(?:p?dag|mag|pag){_BRACE}""",
        unless=r"=~|~~|\b(?:sem|cfa|growth|lavaan|N) *+\(",
    ),
    _Sign("equations", r"(?<![\w.])N *+\("),
    _Sign("lavaan", r"=~|~~|<~|~"),
    # dagitty lets the braces be left out, but R has such arrows too.
    _Sign("dagitty", r"->|<-(?! *+[0-9.])", unless=r"""[(+*'‘]|<-\s*+["“]|\A[^[]*?="""),
    _Sign("equations", r"""\A\s*+[\w.]++(?:\[[^\]\n]*+\])? *+=(?=[^"'{\n]*+(?:\n|\Z))"""),
)
_MESSAGES = {
    "json": "this is JSON; read a saved model with Model.from_json or --syntax json",
    "dagitty": "this is dagitty syntax; read it with Model.from_dagitty or --syntax dagitty",
    "dot": "this is Graphviz's DOT; if it has only variables and arrows, as in digraph { x -> y }, "
    "read it with Model.from_dagitty or --syntax dagitty",
    "equations": "this is equation syntax; read it with Model.parse or --syntax equations",
    "lavaan": "this is lavaan syntax; read it with Model.from_lavaan or --syntax lavaan",
}
_COMMENT = re.compile(r"\A\ufeff|(?:#|//)[^\n]*+|\A\s*+/\*(?s:.*?)\*/")


def refuse_other_syntax(text: str, *own: str) -> None:
    """Raise if the text looks like a syntax that is not among the reader's `own`.

    >>> refuse_other_syntax("dag { x -> y }", "lavaan")
    Traceback (most recent call last):
    gaussym.errors.ModelError: line 1, column 1: this is dagitty syntax; read it with ...
    """
    code = _COMMENT.sub(lambda comment: re.sub(".", " ", comment[0]), text)
    for syntax, pattern, unless in _SIGNS:
        if (found := re.search(pattern, code)) and not re.search(unless, code):
            if syntax in own:
                return
            start = found.end() - len(found[0].lstrip())
            raise located(Position.at(code, start), _MESSAGES[syntax]) from None
