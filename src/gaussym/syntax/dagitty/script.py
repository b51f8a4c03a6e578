"""Find a graph's text in pasted R code, such as g <- dagitty('dag { x -> y }')."""

import re

from gaussym.errors import ModelError, listing
from gaussym.expressions.tree import located
from gaussym.syntax.lavaan.r.pasted import code_in, in_place
from gaussym.syntax.lavaan.r.tokens import Token, tokens

_HEADER = r"(?i:p?dag|mag|pag|(?:di)?graph)(?:\s++\w++)?\s*+\{"
_GRAPH = re.compile(rf"(?:\s|\ufeff|(?:#|//)[^\n]*+)*+{_HEADER}")
_R_CODE = re.compile(rf"""\b(?:dagitty|dagify) *+\(|["'‘“]\s*+{_HEADER}""")
_CALLS = ("dagitty", "as.dagitty")
_NOT_KNOWN = (
    "the graph of this R code is not known without running it; print the graph in R, as with "
    "cat(g), and give that text"
)


def graph_text(text: str) -> str:
    """The text itself, or the one graph of the R code that it is, at its own line and column.

    >>> graph_text("g <- dagitty('dag { x -> y }')")
    '              dag { x -> y }'
    """
    text = code_in(text)
    if _GRAPH.match(text) or not _R_CODE.search(re.sub(r"#.*", "", text)):
        return text
    code = [token for token in tokens(text) if token.kind != "\n"]
    graphs = [x for i, x in enumerate(code) if x.kind == "string" and _is_graph(code, i)]
    if not graphs:
        raise ModelError(_NOT_KNOWN)
    if len({graph.text for graph in graphs}) > 1:
        lines = listing(graph.position.line for graph in graphs)
        raise ModelError(f"the R code has several graphs, on lines {lines}; give only one of them")
    _refuse_later_latents(code)
    return in_place(graphs[0].text, graphs[0].position)


def _is_graph(code: list[Token], i: int) -> bool:
    """Whether the string at i is a graph. One that is only a part of a graph is refused."""
    before = [token.text for token in code[max(0, i - 4) : i]]
    if before[-3:] == ["(", "x", "="]:
        del before[-2:]
    is_argument = before[-2:] in ([name, "("] for name in _CALLS)
    if not is_argument and not _GRAPH.match(code[i].text):
        return False
    if not is_argument and before[-1:] in (["("], [","]):
        raise located(code[i].position, _NOT_KNOWN)
    return True


def _refuse_later_latents(code: list[Token]) -> None:
    """Of what a script can set afterwards, only the latent variables change any formula."""
    for i, token in enumerate(code):
        following = [x.kind for x in code[i + 1 : i + 5]]
        assigns = following in (["(", "name", ")", arrow] for arrow in ("<-", "="))
        if token.kind == "name" and token.text == "latents" and assigns:
            raise located(
                token.position,
                "R code that changes the graph is not run; write u [latent] in the graph for each "
                "latent variable u, and remove this line",
            )
