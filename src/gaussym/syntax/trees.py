"""Visit and rewrite expression trees."""

from collections.abc import Callable, Iterator
from operator import is_

from gaussym.algebra.expression import Apply, Indexed, Node, Power, Product, Sum, Symbol, children


def walk(*nodes: Node) -> Iterator[Node]:
    """These nodes and all those below them, in the order of the text."""
    pending = list(reversed(nodes))
    while pending:
        yield (node := pending.pop())
        pending += reversed(children(node))


def symbols(*nodes: Node) -> dict[str, Symbol]:
    """The first use of each plain name."""
    found: dict[str, Symbol] = {}
    for node in walk(*nodes):
        if isinstance(node, Symbol):
            found.setdefault(str(node.name), node)
    return found


def rewritten(node: Node, rewrite: Callable[[Node], Node]) -> Node:
    """The node with each child rewritten. It is the same object if they are, and is read once."""
    old = children(node)
    new = tuple(map(rewrite, old))
    if all(map(is_, old, new)):
        return node
    match node:
        case Sum() | Product():
            return type(node)(new, node.position)
        case Apply(name) | Indexed(name):
            return type(node)(name, new, node.position)
    return Power(new[0], new[1], node.position)
