"""Write out the sums and means over ranges in an expression, and its comparisons of indices."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from types import MappingProxyType
from typing import TypeAlias, TypeGuard

from gaussym.errors import TooLargeError
from gaussym.expressions.indices import Scope, holds, index_range, scopes
from gaussym.expressions.tree import (
    Aggregate,
    CallNode,
    Comparison,
    Indexed,
    Node,
    Number,
    Product,
    Range,
    Sum,
    Symbol,
    children,
    located,
    outside,
    rewritten,
    symbols,
    walk,
    with_position,
)

Families: TypeAlias = Mapping[str, Sequence[Node]]
"""The members of each family that may be summed by its name alone, as in mean(y)."""

AGGREGATES = ("sum", "mean")
MAX_SYMBOLS = 5_000_000
_NO_FAMILIES: Families = MappingProxyType({})


def written_out(node: Node, scope: Scope, families: Families = _NO_FAMILIES) -> Node:
    """The tree without sums, means and comparisons, and with numbers for the names in `scope`.

    A product with a comparison that fails is 0, and its other factors are not looked at.

    >>> from gaussym import Scalar
    >>> from gaussym.expressions.grammar import parse_expression
    >>> Scalar(written_out(parse_expression("sum(j*b[j]*(j != 2) for j in 1..J)"), {"J": 3}))
    b1 + 3*b3
    >>> Scalar(written_out(parse_expression("2*mean(y)"), {}, {"y": [Symbol("y1"), Symbol("y2")]}))
    y1 + y2
    """
    _check_extent(node, scope, families)
    return _Writer(families, leaves_open=False).write(node, scope)


def partly_written_out(node: Node, scope: Scope) -> Node:
    """The same, but what needs a name outside the scope, or a whole family, stays as it is."""
    return _Writer(_NO_FAMILIES, leaves_open=True).write(node, scope)


def needs_writing_out(*nodes: Node) -> bool:
    """Whether there is a sum, a mean or a comparison in these trees."""
    return any(isinstance(x, Aggregate | Comparison) or is_family_sum(x) for x in walk(*nodes))


def is_family_sum(node: Node) -> TypeGuard[CallNode]:
    """Whether this is a sum or a mean without a range, as mean(y) is."""
    return isinstance(node, CallNode) and node.function in AGGREGATES


def is_switched_off(node: Node, scope: Scope) -> bool:
    """Whether this is a comparison that fails, or a product with one."""
    if isinstance(node, Comparison):
        return _is_decided(node, scope) and not holds(node, scope)
    return isinstance(node, Product) and any(is_switched_off(x, scope) for x in node.factors)


def index_symbols(*nodes: Node) -> dict[str, Symbol]:
    """The first use of each name in an index, a comparison or a range, that no sum runs over."""
    found: dict[str, Symbol] = {}
    for node in nodes:
        if isinstance(node, Indexed | Comparison):
            uses = symbols(node)
        elif isinstance(node, Aggregate):
            uses = outside(node.ranges, index_symbols(node.body))
        else:
            uses = index_symbols(*children(node))
        found |= {name: use for name, use in uses.items() if name not in found}
    return found


def extent(node: Node, scope: Scope, families: Families) -> int:
    """At least the number of symbols once written out. Counting stops past `MAX_SYMBOLS`."""
    if isinstance(node, Aggregate):
        return _extent_over(node.ranges, node.body, scope, families)
    if is_family_sum(node):
        return 1 + sum(len(families.get(name, ())) for name in symbols(node))
    total = 1
    for child in children(node):
        if total <= MAX_SYMBOLS:
            total += extent(child, scope, families)
    return total


def _extent_over(ranges: Sequence[Range], body: Node, scope: Scope, families: Families) -> int:
    if not ranges:
        return extent(body, scope, families)
    (first, *rest), values = ranges, index_range(ranges[0], scope)
    inner = [*rest, *(span for x in walk(body) if isinstance(x, Aggregate) for span in x.ranges)]
    if not values:
        return 1
    if not any(first.index in symbols(span.first, span.last) for span in inner):
        return len(values) * _extent_over(rest, body, {**scope, first.index: values[0]}, families)
    # A pass takes time even where the inner ranges are empty, so those count as symbols too.
    total = len(values) * sum(1 for _ in walk(Aggregate("sum", body, tuple(inner))))
    for value in values:
        if total > MAX_SYMBOLS:
            break
        total += _extent_over(rest, body, {**scope, first.index: value}, families)
    return total


def _check_extent(node: Node, scope: Scope, families: Families) -> None:
    if extent(node, scope, families) > MAX_SYMBOLS:
        message = f"a sum passes the limit of {MAX_SYMBOLS:,} symbols; shorten its ranges"
        raise TooLargeError(with_position(node.position, message))


class _Writer:
    def __init__(self, families: Families, leaves_open: bool) -> None:
        self.families, self.leaves_open = families, leaves_open

    def write(self, node: Node, scope: Scope) -> Node:
        match node:
            case Number():
                return node
            case Symbol(name):
                return Number(Fraction(scope[str(name)]), node.position) if name in scope else node
            case Comparison() if not self._stays_open(node, scope):
                return Number(Fraction(holds(node, scope)), node.position)
            case Product() if is_switched_off(node, scope):
                return Number(Fraction(0), node.position)
            case Product(parts) | Sum(parts) if part := _only_part(node, parts, scope):
                return self.write(part, scope)
            case Aggregate(_, body, ranges):
                if self.leaves_open:
                    if not _range_symbols(node) <= scope.keys():
                        return node
                    _check_extent(node, scope, self.families)
                return _total(node, [self.write(body, inner) for inner in scopes(ranges, scope)])
            case CallNode(function) if function in AGGREGATES and not self.leaves_open:
                return _total(node, self._members(node))
        return rewritten(node, lambda child: self.write(child, scope))

    def _stays_open(self, comparison: Comparison, scope: Scope) -> bool:
        return self.leaves_open and not _is_decided(comparison, scope)

    def _members(self, call: CallNode) -> Sequence[Node]:
        match call.arguments:
            case [Symbol(name)] if name in self.families:
                return self.families[str(name)]
        raise located(
            call.position,
            f"{call.function} takes a range, as in {call.function}(w[j]*x[j] for j in 1..n), or "
            f"the name of a family of variables; write a product as {call.function}*(…)",
        )


def _only_part(node: Node, parts: Sequence[Node], scope: Scope) -> Node | None:
    """The one term or factor that comparisons leave, so that (t == 0)*inf is a whole variance."""
    if isinstance(node, Sum):
        left = [x for x in parts if not is_switched_off(x, scope)]
    else:  # The product is not switched off, so each comparison in it that is decided holds.
        left = [x for x in parts if not _is_decided(x, scope)]
    return left[0] if len(left) == 1 else None


def _is_decided(node: Node, scope: Scope) -> bool:
    return isinstance(node, Comparison) and symbols(node).keys() <= scope.keys()


def _range_symbols(node: Node) -> set[str]:
    """The names on which the lengths of the sums in a tree depend."""
    if isinstance(node, Aggregate):
        inner = {name: Symbol(name) for name in _range_symbols(node.body)}
        return set(outside(node.ranges, inner))
    return set[str]().union(*map(_range_symbols, children(node)))


def _total(source: Aggregate | CallNode, terms: Sequence[Node]) -> Node:
    if source.function == "sum":
        return Sum(tuple(terms) or (Number(Fraction(0)),), source.position)
    if not terms:
        raise located(
            source.position,
            "this mean is over an empty range; lengthen the range, or use sum, which is 0 there",
        )
    share = Number(Fraction(1, len(terms)), source.position)
    return Product((share, Sum(tuple(terms), source.position)), source.position)
