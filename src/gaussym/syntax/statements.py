"""Read the text of equations into statements, whose indices and sizes are still open."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, fields
from fractions import Fraction
from functools import cache
from typing import Any, TypeAlias

from lark import Lark, Token, v_args

from gaussym.errors import ModelError, unknown
from gaussym.expressions import grammar
from gaussym.expressions.tree import (
    Aggregate,
    CallNode,
    Indexed,
    Node,
    Number,
    Position,
    Range,
    Symbol,
    located,
    symbols,
    walk,
)
from gaussym.syntax.abbreviations import Abbreviations
from gaussym.syntax.recognition import refuse_other_syntax

Reference: TypeAlias = Symbol | Indexed
"""x or x[t-1]."""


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
class Variance:
    """`var(target) = value`, a total variance. A family's name stands for all its members."""

    target: Reference
    value: Node
    ranges: tuple[Range, ...]
    position: Position


@dataclass(frozen=True, slots=True)
class Declaration:
    """`latent x, y[0]`, `known D` or `positive s`. A family's name stands for all its members."""

    word: str
    targets: tuple[Reference, ...]
    ranges: tuple[Range, ...]
    position: Position


@dataclass(frozen=True, slots=True)
class Definition:
    """`name := value`, a function of the parameters."""

    name: str
    value: Node
    position: Position


Statement: TypeAlias = Equation | Covariance | Variance | Declaration | Definition

# The lexer looks only for the terminals that may come next, so `for` and `in` can be names too.
_RULES = r"""
start: statement? (_END statement?)*
?statement: expression "=" expression repeats -> equation
          | expression TILDE expression repeats -> distribution
          | expression ":=" expression repeats -> definition
          | WORD expression ("," expression)* repeats -> declaration
repeats: ranges?
%extend atom: QUOTED -> quoted

QUOTED: /`([^`\n]|``)+`/
TILDE: /[~∼]/
WORD.2: /(latent|known|positive)(?=[^\S\n]+([^\W\d]|`))/
_END.2: /[\n;]/
COMMENT: /#[^\n]*/

// A line without = or ~ continues an unfinished one, or any if it starts with +, -, ) or `for`.
UNFINISHED: /\n(?![^\S\n]*(latent\b|[#\n]|$))/ NO_DECLARATION NO_STATEMENT
NO_DECLARATION: /(?![^\S\n]*(known|positive)[^\S\n]+(?!(for|in)\b)([^\W\d]|`))/
CONTINUED.3: /\n(?=[^\S\n]*([-−–+)]|for\b))/ NO_STATEMENT
NO_STATEMENT: /(?!(`[^`\n]*`|[<>!=]=|[^\n#;=~∼])*+[=~∼])/
%ignore COMMENT
%ignore UNFINISHED
%ignore CONTINUED
"""

_EXPECTED = {
    "EQUAL": "write a statement as y = b*x + N(0, v), y ~ N(b*x, v), cov(x, y) = c or latent x",
    "COMMA": "put a comma between two names or two ranges",
    "_FOR": "after the expression, write only a range (for t in 1..n) or a # comment, and begin "
    "the next statement on a new line",
}
_LAVAAN_OPERATOR = re.compile(r"=~|~~|<~|~\*~|~(?![^~]*\()")
_USE_LAVAAN = "read the text with Model.from_lavaan or --syntax lavaan, or write y ~ N(b*x, v)"
_USE_EQUATIONS = "among equations, write y = b*x + N(0, v) or cov(x, y) = c"
_RANGE_FIRST = re.compile(r"\s*for\s+\w+\s+in\b.*:(?!=)")
GROUP_START = re.compile(r"^\ufeff?[^\S\n]*+(?i:group)[^\S\n]*+:(?!=).*", re.MULTILINE)


def parse_statements(text: str) -> tuple[Statement, ...]:
    """The statements of a text, in order. A name defined by := is written out where it is used.

    >>> (equation,) = parse_statements("x[t] = a*x[t-1] + N(0, v)  for t in 1..n")
    >>> equation.target.name, equation.ranges[0].index, equation.ranges[0].last.name
    ('x', 't', 'n')
    """
    if not isinstance(text, str):
        raise ModelError(f"equations must be text, not {type(text).__name__}; read the file first")
    try:
        statements: tuple[Statement, ...] = grammar.parse(_parser(), text, _EXPECTED)
    except ModelError:
        refuse_other_syntax(grammar.cleaned(text), "equations", "lavaan")
        _refuse_other_habits(grammar.cleaned(text))
        raise
    grammar.check_depth(all_expressions(statements))
    return _with_exogenous(_written_out(statements))


def expressions(statement: Statement) -> tuple[Node, ...]:
    """All the expressions in a statement, the ends of its ranges included."""
    match statement:
        case Definition():
            return (statement.value,)
        case Equation():
            own: tuple[Node, ...] = statement.target, statement.right
        case Covariance():
            own = statement.first, statement.second, statement.value
        case Variance():
            own = statement.target, statement.value
        case Declaration():
            own = statement.targets
    return (*own, *(end for span in statement.ranges for end in (span.first, span.last)))


def all_expressions(statements: Iterable[Statement]) -> list[Node]:
    """The `expressions` of several statements."""
    return [node for statement in statements for node in expressions(statement)]


def ranges_of(statement: Statement) -> tuple[Range, ...]:
    return () if isinstance(statement, Definition) else statement.ranges


def all_ranges(statement: Statement) -> list[Range]:
    """The ranges that repeat a statement, and those of the sums in it."""
    sums = (x for x in walk(*expressions(statement)) if isinstance(x, Aggregate))
    return [*ranges_of(statement), *(span for x in sums for span in x.ranges)]


def _refuse_other_habits(text: str) -> None:
    lines = [line.partition("#")[0] for line in text.split("\n")]
    # lavaan's syntax cannot read a text that is partly equations.
    mixed = any(re.search(r"\bN\(", line) for line in lines)
    for number, line in enumerate(lines, start=1):
        if _RANGE_FIRST.match(line):
            message = "a range follows its statement, as in x[t] = N(0, v) for t in 1..n"
            raise located(Position(number, 1), message) from None
        if GROUP_START.match(line) and mixed:
            message = "this line starts a group; read the text with Groups.parse"
            raise located(Position(number, 1), message) from None
        if found := _LAVAAN_OPERATOR.search(line):
            if found[0] == "<~":
                remedy = "write a composite as an exact relation, as in f = a*x1 + b*x2"
            elif re.fullmatch(r"[\w.\s]+(,[\w.\s]+)+", line[: found.start()]):
                remedy = "give each variable an equation of its own, as in y1 = b*x + N(0, v)"
            else:
                remedy = _USE_EQUATIONS if mixed else _USE_LAVAAN
            message = f"this {found[0]} is lavaan syntax; {remedy}"
            raise located(Position(number, found.start() + 1), message) from None


def _written_out(statements: tuple[Statement, ...]) -> tuple[Statement, ...]:
    """The statements with the value of each := definition in place of its name."""
    values: dict[str, Node] = {}
    variables = {x.target.name for x in statements if isinstance(x, Equation)}
    for x in statements:
        if isinstance(x, Definition):
            if x.name in values or x.name in variables:
                raise located(x.position, f"{x.name} is defined twice; rename or remove one")
            values[x.name] = x.value
    if not values:
        return statements
    abbreviations = Abbreviations(values)
    # Under a range, such a name would silently turn from a parameter into the index.
    taken = {*values, *symbols(*values.values())}

    def expanded(part: Any) -> Any:
        if isinstance(part, Statement | Range):
            return type(part)(*(expanded(getattr(part, f.name)) for f in fields(part)))
        if type(part) is tuple:
            return tuple(map(expanded, part))
        return abbreviations.expanded(part) if isinstance(part, Node) else part

    for x in statements:
        for span in all_ranges(x):
            if span.index in taken:
                message = f"the index {span.index} is also used in a := definition; rename one"
                raise located(span.position, message)
        for use in _named(x):
            if not (isinstance(use, Symbol) and use.name in values):
                continue
            if isinstance(x, Declaration) and x.word != "latent":
                message = f"{use.name} is defined by :=; declare the parameters in it {x.word}"
                raise located(use.position, message)
            raise located(use.position, f"{use.name} is no variable; define a variable with =")
    return tuple(map(expanded, statements))


def _named(statement: Statement) -> tuple[Reference, ...]:
    """What a statement is about, unless it defines that itself."""
    match statement:
        case Covariance():
            return statement.first, statement.second
        case Variance():
            return (statement.target,)
        case Declaration():
            return statement.targets
    return ()


def _with_exogenous(statements: tuple[Statement, ...]) -> tuple[Statement, ...]:
    """The statements, with an equation for each variable that has only its `var(u) = 1`.

    A name that no other statement uses is more likely misspelled, and is refused.
    """
    if not any(isinstance(x, Variance) for x in statements):
        return statements
    relations = (x for x in statements if isinstance(x, Equation | Covariance))
    used = {x.name for x in walk(*all_expressions(relations)) if isinstance(x, Reference)}
    defined = {str(x.target.name) for x in statements if isinstance(x, Equation)}
    result: list[Statement] = []
    for x in statements:
        if isinstance(x, Variance) and x.target.name not in defined:
            if x.target.name not in used:
                fault = unknown("variable", x.target.name, sorted(defined))
                remedy = "one that nothing uses needs an equation, as in x = N(0, v)"
                raise located(x.position, f"{fault} ({remedy})")
            result.append(Equation(x.target, Number(Fraction(0)), x.ranges, x.position))
        result.append(x)
    return tuple(result)


@v_args(inline=True)
class _StatementBuilder(grammar.TreeBuilder):
    def start(self, *statements: Statement) -> tuple[Statement, ...]:
        return statements

    def equation(self, left: Node, right: Node, ranges: tuple[Range, ...]) -> Statement:
        if isinstance(left, CallNode) and left.function.lower() == "cov":
            if len(left.arguments) != 2:
                raise located(left.position, "cov takes two variables, as in cov(x, y) = c")
            first, second = (_reference(x, "each argument of cov") for x in left.arguments)
            return Covariance(first, second, right, ranges, _start(left))
        if isinstance(left, CallNode) and left.function.lower() == "var":
            if len(left.arguments) != 1:
                raise located(left.position, "var takes one variable, as in var(y) = 1")
            target = _reference(left.arguments[0], "the argument of var")
            return Variance(target, right, ranges, _start(left))
        if isinstance(left, CallNode) and left.function.lower() == "sd":
            raise located(left.position, "write a standard deviation s as var(y) = s^2")
        if isinstance(left, CallNode) and left.function.lower() in ("cor", "corr"):
            raise located(
                left.position,
                "a correlation r between errors of variances u and v is cov(x, y) = r*sqrt(u*v)",
            )
        return Equation(_reference(left, "the left side"), right, ranges, _start(left))

    def distribution(
        self, left: Node, tilde: Token, right: Node, ranges: tuple[Range, ...]
    ) -> Statement:
        calls = (node for node in walk(right) if isinstance(node, CallNode))
        if not any(call.function == "N" or call.arguments[1:] for call in calls):
            raise located(
                grammar.position(tilde),
                f"~ without N(mean, variance) is lavaan syntax; {_USE_LAVAAN}",
            )
        return Equation(_reference(left, "the left side"), right, ranges, _start(left))

    def definition(self, left: Node, value: Node, ranges: tuple[Range, ...]) -> Statement:
        if not isinstance(left, Symbol) or ranges:
            raise located(left.position, ":= takes one plain name and no range, as in ab := a*b")
        return Definition(str(left.name), value, _start(left))

    def declaration(self, word: Token, *rest: Any) -> Statement:
        kind = "variable, such as y or y[t]" if word == "latent" else "name, such as s or s[j]"
        targets = tuple(_reference(node, f"each item after {word}", kind) for node in rest[:-1])
        return Declaration(str(word), targets, rest[-1], grammar.position(word))

    def repeats(self, ranges: tuple[Range, ...] = ()) -> tuple[Range, ...]:
        return ranges


def _reference(node: Node, what: str, kind: str = "variable, such as y or y[t]") -> Reference:
    if not isinstance(node, Reference):
        raise located(node.position, f"{what} must be one {kind}")
    return node


def _start(node: Node) -> Position:
    return node.position or Position(1, 1)


@cache
def _parser() -> Lark:
    return grammar.make_parser(grammar.RANGES + _RULES, _StatementBuilder())
