"""Read lavaan text into relations, definitions and constraints."""

from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

from lark import Lark, Token, v_args

from gaussym.algebra import grammar
from gaussym.algebra.expression import Apply, Node, Position, Product, Sum, Symbol, located
from gaussym.syntax.lavaan.source import QUOTED, prepared
from gaussym.syntax.statements import Definition

_RULES = rf"""
start: statement? (_END statement?)*
?statement: expression RELATION terms -> relation
          | expression DEFINES expression -> definition
          | expression EQUALS expression -> constraint
terms: term ((PLUS | MINUS) term)*
?term: product | product "?" product -> started
%extend atom: DOTTED -> symbol | QUOTED -> quoted

RELATION: /= *~|~ *~|~/
DEFINES: /: *=/
EQUALS: /= *=/
// R lets a dot stand anywhere in a name: Income..USD. and .p2. are names.
DOTTED.2: (NAME "." | /\.+/ NAME) (NAME | /[0-9.]/)*
QUOTED: /{QUOTED}/
_END: /[\n;]/
%ignore /\\\n/
"""


class Quoted(str):
    """A name that stood in quotes, and so may hold any characters."""


@dataclass(frozen=True, slots=True)
class Relation:
    """`left op terms`, where op is =~, ~ or ~~. Each term is a variable times its modifiers."""

    left: tuple[Node, ...]
    op: str
    terms: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Constraint:
    """`left == right`."""

    left: Node
    right: Node
    position: Position


Statement: TypeAlias = Relation | Definition | Constraint


def parse_statements(text: str) -> tuple[Statement, ...]:
    """The statements of a text, in order.

    >>> (relation,) = parse_statements("y1 + y2 ~ b*x")
    >>> [node.name for node in relation.left], relation.op, len(relation.terms)
    (['y1', 'y2'], '~', 1)
    """
    statements: tuple[Statement, ...] = grammar.parse(_parser(), prepared(text))
    return statements


def factors(node: Node) -> tuple[Node, ...]:
    return node.factors if isinstance(node, Product) else (node,)


@v_args(inline=True)
class _StatementBuilder(grammar.TreeBuilder):
    def start(self, *statements: Statement) -> tuple[Statement, ...]:
        return statements

    def relation(self, left: Node, op: Token, terms: tuple[Node, ...]) -> Statement:
        grammar.check_depth([left, *terms])
        return Relation(
            left.terms if isinstance(left, Sum) else (left,), op.replace(" ", ""), terms
        )

    def definition(self, left: Node, op: Token, value: Node) -> Statement:
        grammar.check_depth([value])
        if not isinstance(left, Symbol) or isinstance(left.name, Quoted):
            raise located(grammar.position(op), ":= takes one name on its left, as in ab := a*b")
        return Definition(str(left.name), value, left.position or grammar.position(op))

    def constraint(self, left: Node, op: Token, right: Node) -> Statement:
        grammar.check_depth([left, right])
        return Constraint(left, right, grammar.position(op))

    def terms(self, *parts: Any) -> tuple[Node, ...]:
        for sign in parts[1::2]:
            if sign.type == "MINUS":
                raise located(
                    grammar.position(sign),
                    "terms are joined by + alone; write a negative value as in y ~ x + -1*z",
                )
        return parts[::2]

    def started(self, value: Node, term: Node) -> Node:
        """0.5?x is start(0.5)*x."""
        return Product((Apply("start", (value,), value.position), *factors(term)), value.position)

    def quoted(self, token: Token) -> Node:
        return Symbol(Quoted(token[1:-1].replace(" ", "")), grammar.position(token))


@cache
def _parser() -> Lark:
    return grammar.make_parser(_RULES, _StatementBuilder())
