"""Read lavaan text into relations, definitions and constraints."""

from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

from lark import Lark, Token, v_args

from gaussym.expressions import grammar
from gaussym.expressions.tree import CallNode, Node, Position, Product, Sum, Symbol, located
from gaussym.syntax.lavaan.source import QUOTED, prepared
from gaussym.syntax.statements import Definition

_RULES = rf"""
start: statement? (_END statement?)*
?statement: expression ("," expression)* RELATION terms -> relation
          | expression DEFINES (condition | opaque) -> definition
          | expression (EQUALS | COMPARES) expression -> constraint
terms: term ((PLUS | MINUS) term)*
?term: product | product "?" product -> started
%override ?atom: NUMBER -> number
     | (NAME | DOTTED) -> symbol
     | (NAME | DOTTED) "(" argument ("," argument)* ")" -> apply
     | QUOTED -> quoted
     | PI -> pi
     | "(" condition ")"
?argument: condition | KEYWORD condition -> named
?condition: expression | expression (EQUALS | COMPARES) expression -> compared
opaque: OPAQUE

RELATION.2: /[=<] *~|~ *~|~|%/
DEFINES: /: *=/
EQUALS: /= *=/
COMPARES: /[<>]=?|[≤≥]/
// R lets a dot stand anywhere in a name: Income..USD. and .p2. are names.
DOTTED.2: (NAME "." | /\.+/ NAME) (NAME | /[0-9.]/)*
KEYWORD.3: /[A-Za-z][\w.]* *=(?! *[=~])/
QUOTED: /{QUOTED}/
// The rest of a definition, if it holds R that is more than arithmetic and calls.
OPAQUE.4: /(?=(?:\\\n|[^\n;])*?(?:[\[%&|{{$:]|\bif *\())(?:\\\n|[^\n;])+/
_END: /[\n;]/
%ignore /\\\n/
"""


class Quoted(str):
    """A name that stood in quotes, and so may hold any characters."""


@dataclass(frozen=True, slots=True)
class Relation:
    """`left op terms`, where op is =~, <~, ~, ~~ or %. Each term is a name times its modifiers."""

    left: tuple[Node, ...]
    op: str
    terms: tuple[Node, ...]
    position: Position
    """That of the operator."""


@dataclass(frozen=True, slots=True)
class Constraint:
    """`left == right`. One that an option adds has no position."""

    left: Node
    right: Node
    position: Position | None


class Inequality:
    """A statement such as a > 0. It changes no formula, so nothing of it is kept."""


Statement: TypeAlias = Relation | Definition | Constraint | Inequality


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


def is_bound(statement: Statement) -> bool:
    """Whether a statement limits an estimate: an inequality, or a term with lower() or upper()."""
    if not isinstance(statement, Relation):
        return isinstance(statement, Inequality)
    modifiers = (x for term in statement.terms for x in factors(term))
    return any(isinstance(x, CallNode) and x.function in ("lower", "upper") for x in modifiers)


@v_args(inline=True)
class _StatementBuilder(grammar.TreeBuilder):
    def start(self, *statements: Statement | None) -> tuple[Statement, ...]:
        return tuple(filter(None, statements))

    def relation(self, *parts: Any) -> Statement:
        *sums, op, terms = parts
        grammar.check_depth([*sums, *terms])
        left = (name for x in sums for name in (x.terms if isinstance(x, Sum) else (x,)))
        return Relation(tuple(left), op.replace(" ", ""), terms, grammar.position(op))

    def definition(self, left: Node, op: Token, value: Node) -> Statement:
        grammar.check_depth([value])
        if not isinstance(left, Symbol) or isinstance(left.name, Quoted):
            raise located(grammar.position(op), ":= takes one name on its left, as in ab := a*b")
        return Definition(str(left.name), value, left.position or grammar.position(op))

    def constraint(self, left: Node, op: Token, right: Node) -> Statement:
        grammar.check_depth([left, right])
        if op.type != "EQUALS":
            return Inequality()
        return Constraint(left, right, grammar.position(op))

    def compared(self, left: Node, op: Token, right: Node) -> Node:
        """As in R, an operator is a call: a < b is `<`(a, b)."""
        name = op.replace(" ", "").replace("≤", "<=").replace("≥", ">=")
        return CallNode(name, (left, right), left.position)

    def named(self, keyword: Token, value: Node) -> Node:
        """The argument sd = 2 is held as the call `sd=`(2)."""
        return CallNode(keyword.replace(" ", ""), (value,), grammar.position(keyword))

    def opaque(self, token: Token) -> Node:
        return CallNode("`" + " ".join(token.replace("\\\n", " ").split()) + "`", ())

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
        return Product(
            (CallNode("start", (value,), value.position), *factors(term)), value.position
        )

    def quoted(self, token: Token) -> Node:
        """In lavaan, the spaces in the name of a row count unless it is in single quotes."""
        is_compact = token.startswith("'") and "~" in token
        text = token[1:-1].replace(" ", "") if is_compact else token[1:-1]
        return Symbol(Quoted(text), grammar.position(token))


@cache
def _parser() -> Lark:
    return grammar.make_parser(_RULES, _StatementBuilder())
