"""Read the text of equations into statements, whose indices and sizes are still open."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

from lark import Lark, Token, v_args

from gaussym.algebra import grammar
from gaussym.algebra.expression import Apply, Indexed, Node, Position, Symbol, children, located
from gaussym.errors import ModelError

Reference: TypeAlias = Symbol | Indexed
"""x or x[t-1]."""


@dataclass(frozen=True, slots=True)
class Range:
    """`for index in first..last`, both ends included."""

    index: str
    first: Node
    last: Node
    position: Position


@dataclass(frozen=True, slots=True)
class Equation:
    """`target = right`, or `target ~ right`. The outermost range comes first."""

    target: Reference
    right: Node
    ranges: tuple[Range, ...]
    position: Position


@dataclass(frozen=True, slots=True)
class Covariance:
    """`cov(first, second) = value`, between the errors of two equations."""

    first: Reference
    second: Reference
    value: Node
    ranges: tuple[Range, ...]
    position: Position


@dataclass(frozen=True, slots=True)
class Latent:
    """`latent x, y[0]`. A family's bare name stands for all its members."""

    targets: tuple[Reference, ...]
    ranges: tuple[Range, ...]
    position: Position


@dataclass(frozen=True, slots=True)
class Definition:
    """`name := value`, a function of the parameters."""

    name: str
    value: Node
    position: Position


Statement: TypeAlias = Equation | Covariance | Latent | Definition

# The lexer looks only for the terminals that may come next, so `for` and `in` can be names too.
_RULES = r"""
start: statement? (_END statement?)*
?statement: expression "=" expression ranges -> equation
          | expression TILDE expression ranges -> distribution
          | expression ":=" expression ranges -> definition
          | LATENT expression ("," expression)* ranges -> latent
ranges: (_FOR range ((_FOR | ",") range)*)?
range: NAME _IN expression _DOTS expression

TILDE: /[~∼]/
LATENT.2: /latent(?=[^\S\n]+[^\W\d])/
_FOR.2: /for\b/
_IN.2: /in\b|∈/
_DOTS.2: /\.\.\.?|…/
_END: /[\n;]/
COMMENT: /#[^\n]*/
%ignore COMMENT
"""

_LAVAAN_OPERATOR = re.compile(r"^[^#\n]*?(=~|~~|<~|~\*~)", re.MULTILINE)
_USE_LAVAAN = "read lavaan text with Model.from_lavaan or --syntax lavaan"


def parse_statements(text: str) -> tuple[Statement, ...]:
    """The statements of a text, in order.

    >>> (equation,) = parse_statements("x[t] = a*x[t-1] + N(0, v)  for t in 1..n")
    >>> equation.target.name, equation.ranges[0].index, equation.ranges[0].last.name
    ('x', 't', 'n')
    """
    if not isinstance(text, str):
        raise ModelError(f"equations must be text, not {type(text).__name__}; read the file first")
    statements: tuple[Statement, ...] = grammar.parse(_parser(), text)
    grammar.check_depth(node for statement in statements for node in expressions(statement))
    return statements


def expressions(statement: Statement) -> tuple[Node, ...]:
    """All the expressions in a statement, the ends of its ranges included."""
    match statement:
        case Definition():
            return (statement.value,)
        case Equation():
            own: tuple[Node, ...] = statement.target, statement.right
        case Covariance():
            own = statement.first, statement.second, statement.value
        case Latent():
            own = statement.targets
    return (*own, *(end for span in statement.ranges for end in (span.first, span.last)))


def walk(*nodes: Node) -> Iterator[Node]:
    """These nodes and all those below them, in the order of the text."""
    pending = list(reversed(nodes))
    while pending:
        yield (node := pending.pop())
        pending += reversed(children(node))


@v_args(inline=True)
class _StatementBuilder(grammar.TreeBuilder):
    def start(self, *statements: Statement) -> tuple[Statement, ...]:
        return statements

    def equation(self, left: Any, right: Node, ranges: tuple[Range, ...]) -> Statement:
        if isinstance(left, Apply) and left.function.lower() == "cov":
            if len(left.arguments) != 2:
                raise located(left.position, "cov takes two variables, as in cov(x, y) = c")
            first, second = (_reference(x, "each argument of cov") for x in left.arguments)
            return Covariance(first, second, right, ranges, _start(left))
        if isinstance(left, Apply) and left.function.lower() == "var":
            raise located(left.position, "a variance goes in the equation, as in x = N(0, v)")
        return Equation(_reference(left, "the left side"), right, ranges, left.position)

    def distribution(
        self, left: Node, tilde: Token, right: Node, ranges: tuple[Range, ...]
    ) -> Statement:
        if not any(isinstance(node, Apply) and len(node.arguments) == 2 for node in walk(right)):
            raise located(
                grammar.position(tilde),
                f"~ without N(mean, variance) is lavaan syntax; write y ~ N(b*x, v), or "
                f"{_USE_LAVAAN}",
            )
        return Equation(_reference(left, "the left side"), right, ranges, _start(left))

    def definition(self, left: Node, value: Node, ranges: tuple[Range, ...]) -> Statement:
        if not isinstance(left, Symbol) or ranges:
            raise located(left.position, ":= takes one plain name and no range, as in ab := a*b")
        return Definition(str(left.name), value, _start(left))

    def latent(self, keyword: Token, *rest: Any) -> Statement:
        targets = tuple(_reference(node, "each item after latent") for node in rest[:-1])
        return Latent(targets, rest[-1], grammar.position(keyword))

    def ranges(self, *ranges: Range) -> tuple[Range, ...]:
        for i, span in enumerate(ranges):
            if any(span.index == outer.index for outer in ranges[:i]):
                raise located(span.position, f"the index {span.index} has two ranges; rename one")
        return ranges

    def range(self, index: Token, first: Node, last: Node) -> Range:
        return Range(str(index), first, last, grammar.position(index))


def _reference(node: Node, what: str) -> Reference:
    if not isinstance(node, Reference):
        raise located(node.position, f"{what} must be one variable, such as y or y[t]")
    return node


def _start(node: Node) -> Position:
    return node.position or Position(1, 1)


@cache
def _parser() -> Lark:
    return grammar.make_parser(_RULES, _StatementBuilder())
