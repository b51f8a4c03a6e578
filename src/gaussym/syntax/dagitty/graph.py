"""The variables and arrows that dagitty's statements declare, each with its attributes."""

from itertools import pairwise, product
from typing import TypeAlias

from gaussym.errors import ModelError, TooLargeError
from gaussym.expressions.tree import MAX_DEPTH, Position, located, with_position
from gaussym.model.markup import Link
from gaussym.printing.notation import printable
from gaussym.syntax.dagitty.grammar import Attribute, Chain, End, Parsed, Word
from gaussym.syntax.lavaan.naming import MAX_PARAMETERS

Attributes: TypeAlias = dict[str, Attribute]

MAX_MENTIONS = 20 * MAX_PARAMETERS

_SYNONYMS = {"l": "latent", "u": "latent", "unobserved": "latent", "a": "adjusted", "s": "selected"}
_SYNONYMS |= {"e": "exposure", "source": "exposure", "o": "outcome", "target": "outcome"}

_KINDS = {
    "pdag": "a pdag (partially directed graph) stands for a whole class of DAGs",
    "mag": "a mag (maximal ancestral graph) stands for many DAGs with unseen variables",
    "pag": "a pag (partial ancestral graph) stands for a whole class of ancestral graphs",
    "graph": "a graph (undirected) has no equations",
}
_AS_DAG = "write dag { … }, with x -> y for a cause and x <-> y for correlated errors"
_UNDIRECTED = "; for an undirected model, use Gaussian.from_precision"
_DOT_KEYWORDS = ("node", "edge", "subgraph")


class Graph:
    """`variables` and `links` in the order of the text. As in dagitty, a later attribute wins."""

    def __init__(self, parsed: Parsed) -> None:
        self.variables: dict[str, Attributes] = {}
        self.links: dict[Link, Attributes] = {}
        self._is_dot = parsed.kind.text == "digraph"
        self._mentions = 0
        if fault := _KINDS.get(parsed.kind.text):
            other = _UNDIRECTED if parsed.kind.text == "graph" else ""
            raise located(parsed.kind.position, f"{fault}, so it is no one model; {_AS_DAG}{other}")
        self._members(parsed.body, 0)

    def _members(self, end: End, depth: int) -> list[str]:
        """Declare what is in a name or in braces, and give its variables."""
        if isinstance(end, Word):
            return [self._variable(end)]
        if depth > MAX_DEPTH:
            raise _too_large(end.position, f"{MAX_DEPTH} levels of braces; flatten it")
        return list({name: None for x in end.chains for name in self._chain(x, depth + 1)})

    def _chain(self, chain: Chain, depth: int) -> list[str]:
        first = chain.ends[0]
        if isinstance(first, Word) and not (first.is_quoted or chain.arrows):
            if first.text == "graph" and chain.attributes:
                return []  # graph [bb="…"] is about the whole drawing
            is_keyword = first.text in _DOT_KEYWORDS and self._is_dot
            if is_keyword or (first.text == "node" and chain.attributes):
                raise _drawing_only(first, "statement")
        ends = [self._members(end, depth) for end in chain.ends]
        attributes = {_SYNONYMS.get(x.key.text, x.key.text): x for x in chain.attributes}
        for arrow, (left, right) in zip(chain.arrows, pairwise(ends), strict=True):
            _check_arrow(arrow, attributes)
            self._count(len(left) * len(right) * (1 + len(attributes)), arrow.position)
            for x, y in product(left, right):
                self.links.setdefault(self._link(x, arrow, y), {}).update(attributes)
        if not chain.arrows:
            self._count(len(ends[0]) * len(attributes), first.position)
            for name in ends[0]:
                self.variables[name].update(attributes)
        return [name for end in ends for name in end]

    def _variable(self, name: Word) -> str:
        if not name.text.strip():
            raise located(name.position, "a variable's name is empty; write one between the quotes")
        if name.text not in self.variables:
            self._count(1, name.position)
        self.variables.setdefault(name.text, {})
        return name.text

    def _link(self, x: str, arrow: Word, y: str) -> Link:
        if arrow.text == "<->":
            return (y, "<->", x) if (y, "<->", x) in self.links else (x, "<->", y)
        if x == y:
            raise located(
                arrow.position,
                f"{printable(x)} has an arrow to itself, which would only rescale its equation; "
                "remove the arrow, or give the earlier and the later value names of their own",
            )
        return (x, "->", y) if arrow.text == "->" else (y, "->", x)

    def _count(self, mentions: int, position: Position) -> None:
        self._mentions += mentions
        if self._mentions > MAX_MENTIONS or len(self.variables) + len(self.links) > MAX_PARAMETERS:
            limit = f"{MAX_PARAMETERS:,} variables and arrows"
            raise _too_large(position, f"{limit}; keep the part that the question is about")


def _check_arrow(arrow: Word, attributes: Attributes) -> None:
    if arrow.text == "--":
        raise located(
            arrow.position,
            "the undirected edge -- is no part of a DAG; write -> or <- for a cause, or <-> for "
            f"correlated errors{_UNDIRECTED}",
        )
    if "@" in arrow.text:
        raise located(
            arrow.position,
            f"the edge {arrow.text} of a pag leaves a direction open, so it is no part of a DAG; "
            "write -> or <- for a cause, or <-> for correlated errors",
        )
    # In DOT these turn an arrow round or hide it, so that the text is not what the drawing shows.
    for key, value in attributes.values():
        setting = key.text, value.text if value else ""
        if setting in (("dir", "both"), ("dir", "back"), ("dir", "none"), ("style", "invis")):
            raise _drawing_only(key._replace(text="=".join(setting)), "attribute")


def _drawing_only(word: Word, what: str) -> ModelError:
    return located(
        word.position,
        f"the {what} {word.text} is Graphviz's DOT, which describes a drawing and no model; keep "
        "only the variables and the arrows ->, <- and <->, as in dag { x -> y  x <-> y }",
    )


def _too_large(position: Position, limit: str) -> TooLargeError:
    return TooLargeError(with_position(position, f"the graph passes the limit of {limit}"))
