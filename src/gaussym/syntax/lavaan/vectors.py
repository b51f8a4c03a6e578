"""Modifiers with an entry for each group, such as c(a, b) and start(c(1, 2))."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from decimal import Decimal
from functools import partial

from gaussym.expressions.tree import CallNode, Node, Number, Symbol, children, located, rewritten
from gaussym.syntax.lavaan.grammar import Quoted, Relation, factors
from gaussym.syntax.lavaan.source import MAX_GROUPS

MISSING = ("NA", "NA_real_", "NaN")
"""R's missing values, which free a parameter."""

_NO_LABEL = Symbol(Quoted(""))


def entries(modifier: Node) -> list[Node]:
    """A modifier for each group, or one for all of them.

    >>> [x.name for x in entries(CallNode("c", (Symbol("a"), Symbol("b"))))]
    ['a', 'b']
    """
    match modifier:
        case CallNode("c" | "fixed", arguments):
            return _of_one_kind(_joined(arguments))
        case CallNode("start", arguments):
            return [replace(modifier, arguments=(x,)) for x in _joined(arguments)]
        case CallNode("label" | "equal", arguments):
            return [replace(modifier, arguments=(x,)) for x in _of_one_kind(_joined(arguments))]
        case CallNode("rep", (value, Number(times) | CallNode("times=", (Number(times),)))):
            once = entries(value)
            if times.denominator == 1 and 0 < times * len(once) <= MAX_GROUPS:
                return once * int(times)
    if isinstance(modifier, CallNode) and modifier.function == "rep":
        raise located(
            modifier.position,
            f"rep() takes an entry and a count from 1 to {MAX_GROUPS:,}, as in rep(a, 2)",
        )
    # R's arithmetic acts on each entry, as in c(1, 2)/10.
    parts = {id(part): entries(part) for part in children(modifier)}
    if (length := max(map(len, parts.values()), default=1)) == 1:
        return [modifier]
    if any(len(found) not in (1, length) for found in parts.values()):
        raise located(modifier.position, "these vectors differ in length; give each group an entry")
    return [rewritten(modifier, partial(_picked, parts, k)) for k in range(length)]


def _picked(parts: dict[int, list[Node]], group: int, part: Node) -> Node:
    found = parts[id(part)]
    return found[group % len(found)]


def entry(modifier: Node, group: int) -> Node:
    """The modifier that holds in the group with this index."""
    found = entries(modifier)
    return found[group if found[1:] else 0]


def vectors(relations: Iterable[Relation]) -> Iterator[tuple[Node, int]]:
    """Each modifier that has several entries, with their number."""
    for term in (term for relation in relations for term in relation.terms):
        for modifier in factors(term)[:-1]:
            if (length := len(entries(modifier))) > 1:
                yield modifier, length


def is_missing(node: Node) -> bool:
    return isinstance(node, Symbol) and node.name in MISSING and not isinstance(node.name, Quoted)


def _joined(arguments: Iterable[Node]) -> list[Node]:
    return [x for argument in arguments for x in entries(argument)]


def _of_one_kind(items: list[Node]) -> list[Node]:
    """An R vector has one type. Beside a label, NA is no label, and a number is a label too."""
    if not any(isinstance(x, Symbol) and not is_missing(x) and x.name != "pi" for x in items):
        return items
    return [_as_label(x) for x in items]


def _as_label(node: Node) -> Node:
    if isinstance(node, Number):
        number = Decimal(node.value.numerator) / node.value.denominator
        return Symbol(Quoted(f"{number:.15g}"), node.position)
    if not isinstance(node, Symbol):
        raise located(
            node.position,
            "a vector holds labels or values, not both; give each its own term, as in "
            'c(1/2, NA)*x + c("", b)*x',
        )
    return _NO_LABEL if is_missing(node) else node
