"""The syntax tree of an expression, as parsed from text or taken from another library."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from operator import is_
from typing import NamedTuple, TypeAlias

from gaussym.errors import ModelError
from gaussym.expressions.formula import Generator

MAX_DEPTH = 100


class Position(NamedTuple):
    line: int
    column: int

    @classmethod
    def at(cls, text: str, offset: int) -> Position:
        """The place of the character with this index."""
        return cls(text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset))


def located(position: Position | None, message: str) -> ModelError:
    """An error that says where in the user's text it is."""
    return ModelError(with_position(position, message))


def with_position(position: Position | None, message: str) -> str:
    """The message of `located`, for an error of another class."""
    return f"line {position.line}, column {position.column}: {message}" if position else message


@dataclass(frozen=True, slots=True)
class Number:
    value: Fraction
    position: Position | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Symbol:
    name: Generator
    position: Position | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Indexed:
    """name[i, j]."""

    name: str
    indices: tuple[Node, ...]
    position: Position | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class CallNode:
    """function(x, y) as written. Reading it gives a `Call`, whose arguments are formulas."""

    function: str
    arguments: tuple[Node, ...]
    position: Position | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Sum:
    """x − y is the sum of x and (−1)·y."""

    terms: tuple[Node, ...]
    position: Position | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Product:
    """x / y is the product of x and y⁻¹."""

    factors: tuple[Node, ...]
    position: Position | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Power:
    base: Node
    exponent: Node
    position: Position | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Range:
    """`for index in first..last`, both ends included. It may use the indices of earlier ranges."""

    index: str
    first: Node
    last: Node
    position: Position | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Aggregate:
    """`sum(body for j in 1..J)`, or the `mean`."""

    function: str
    body: Node
    ranges: tuple[Range, ...]
    position: Position | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Comparison:
    """`(j > i)` or `(1 < j <= n)`, which is 1 where it holds and else 0."""

    operators: tuple[str, ...]
    operands: tuple[Node, ...]
    position: Position | None = field(default=None, compare=False)


Node: TypeAlias = (
    Number | Symbol | Indexed | CallNode | Sum | Product | Power | Aggregate | Comparison
)

MINUS_ONE = Number(Fraction(-1))


def children(node: Node) -> tuple[Node, ...]:
    match node:
        case Sum(parts) | Product(parts) | CallNode(_, parts) | Indexed(_, parts):
            return parts
        case Power(base, exponent):
            return base, exponent
        case Comparison(_, operands):
            return operands
        case Aggregate(_, body, ranges):
            return body, *(end for span in ranges for end in (span.first, span.last))
    return ()


def negative(node: Node) -> Node:
    if isinstance(node, Number):
        return Number(-node.value, node.position)
    return Product((MINUS_ONE, node), node.position)


def product_tree(number: Fraction | int, powers: Sequence[tuple[Node, int]]) -> Node:
    """The number, then the powers above the bar, then those below it."""
    factors = [
        base if k == 1 else Power(base, Number(Fraction(k)))
        for base, k in sorted(powers, key=lambda pair: pair[1] < 0)
    ]
    if number != 1 or not factors:
        factors.insert(0, Number(Fraction(number)))
    return factors[0] if len(factors) == 1 else Product(tuple(factors))


def walk(*nodes: Node) -> Iterator[Node]:
    """These nodes and all those below them, in the order of the text."""
    pending = list(reversed(nodes))
    while pending:
        yield (node := pending.pop())
        pending += reversed(children(node))


def symbols(*nodes: Node) -> dict[str, Symbol]:
    """The first use of each plain name, but for the index of a sum inside that sum."""
    found: dict[str, Symbol] = {}
    pending = list(reversed(nodes))
    while pending:
        node = pending.pop()
        if isinstance(node, Symbol):
            found.setdefault(str(node.name), node)
        elif isinstance(node, Aggregate):
            for name, use in outside(node.ranges, symbols(node.body)).items():
                found.setdefault(name, use)
        else:
            pending += reversed(children(node))
    return found


def outside(ranges: Sequence[Range], uses: Mapping[str, Symbol]) -> dict[str, Symbol]:
    """The names in some ranges' ends, and these uses under the ranges, that no range runs over."""
    found = dict(uses)
    for span in reversed(ranges):
        found.pop(span.index, None)
        ends = symbols(span.first, span.last)
        found = ends | {name: use for name, use in found.items() if name not in ends}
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
        case CallNode(name) | Indexed(name):
            return type(node)(name, new, node.position)
        case Comparison(operators):
            return Comparison(operators, new, node.position)
        case Aggregate(function, _, ranges):
            ends = zip(ranges, new[1::2], new[2::2], strict=True)
            spans = tuple(
                Range(span.index, first, last, span.position) for span, first, last in ends
            )
            return Aggregate(function, new[0], spans, node.position)
    return Power(new[0], new[1], node.position)
