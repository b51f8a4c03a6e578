"""The one expression grammar. Text is parsed into a tree, and never evaluated as code.

The model syntaxes add their statements to `EXPRESSION` and their rules to `TreeBuilder`.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import Any
from unicodedata import normalize

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken, v_args

from gaussym.errors import ModelError, TooLargeError
from gaussym.expressions.numerals import read_integer
from gaussym.expressions.sums import AGGREGATES
from gaussym.expressions.tree import (
    MAX_DEPTH,
    MINUS_ONE,
    Aggregate,
    CallNode,
    Comparison,
    Indexed,
    Node,
    Number,
    Position,
    Power,
    Product,
    Range,
    Sum,
    Symbol,
    children,
    located,
    negative,
)

MAX_DIGITS = 4_000
MAX_RANGES = 10

EXPRESSION = r"""
?expression: product | product ((PLUS | MINUS) product)+ -> sum
?product: signed | signed ((TIMES | OVER) signed)+ -> product_of
?signed: power | (PLUS | MINUS) signed -> sign
?power: atom | atom _POWER signed -> raised | atom SUPERSCRIPT -> superscript
?atom: NUMBER -> number
     | NAME -> symbol
     | NAME "(" expression ("," expression)* ")" -> apply
     | NAME "[" expression ("," expression)* "]" -> indexed
     | PI -> pi
     | "(" expression ")"

PI.3: "pi()"
PLUS: "+"
MINUS: /[-−–]/
TIMES: /[*·×⋅∗]/
OVER: /[\/÷]/
_POWER.2: "^" | "**"
SUPERSCRIPT: /⁻?[⁰¹²³⁴-⁹]+/
NUMBER: /([0-9]+(\.(?!\.)[0-9]*)?|\.[0-9]+)([eE][-−+]?[0-9]+)?/
NAME: /[^\W\d¹²³⁰-⁹¼-¾]/ (/[^\W¹²³⁰-⁹¼-¾]/ | MARK | /\.(?=\w)/)*

// Accents and vowel signs, which \w leaves out.
MARK: /[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0eff\u20d0-\u20ff]/
SPACE: /([^\S\n]|[\ufeff\u200b])+/
%ignore SPACE
"""

# lavaan's syntax has no ranges, and its own use for < and ==.
RANGES = r"""
%extend atom: NAME "(" expression ranges ")" -> aggregate
            | "(" expression (COMPARE expression)+ ")" -> comparison
ranges: _FOR range ((_FOR | ",") range)*
range: NAME _IN expression _DOTS expression

COMPARE.2: /[<>]=?|[=!]=|[≤≥≠]/
_FOR.2: /for\b/
_IN.2: /in\b|∈/
_DOTS.2: /\.\.\.?|…/
"""

# Any name at all may stand between backquotes.
_QUOTED = re.compile("(`(?:[^`]|``)*`)")
_VALUE = f"""
{RANGES}
?start: expression
%extend atom: QUOTED -> quoted
QUOTED: /{_QUOTED.pattern}/
"""

_REMEDIES = {
    "NUMBER": "a name, a number or ( must come here",
    "RPAR": "close the bracket with )",
    "RSQB": "close the bracket with ]",
    "_IN": "write a range as for t in 1..n",
    "_DOTS": "write a range as for t in 1..n",
}
_COMPARISONS = "write an equation with =, and a comparison of indices in brackets, as in b*(j > i)"
_STRAY = {
    "∞": "write a flat prior as N(0, inf)",
    "{}": "group with (…), and write an index as x[t-1]",
    "√": "write sqrt(…)",
    "½¼¾": "write a fraction as 1/2",
    ":": "write a range as 1..n, and a definition with :=",
    "%": "begin a comment with #, and write 5% as 0.05",
    "!": "begin a comment with #; there is no factorial",
    "<>←→≤≥≠": _COMPARISONS,
    "Σ∑": "write a sum as sum(x[j] for j in 1..n)",
    "|": "write |a| as abs(a), and y | x as y alone",
    "'′": "give a primed name another spelling, as in a2",
    "@⊗∘": "write a product with *",
    "±∓": "choose + or -",
    "\\$": "write names and formulas without LaTeX, as in beta*x",
}
# What an unexpected token is likely to mean, by the text that ends with it.
_HABITS = {
    r"==$": "write an equation with one =, and a comparison of indices in brackets: (i == j)",
    r"([<>≤≥≠]|[<>!]=)$": _COMPARISONS,
    r"(?<![\w)\]])\(\s*\w+\s*=$": "compare two indices with ==, as in (i == j)",
    r"\b(sum|mean)\(.*\bif$": "multiply by the condition, as in sum((j != i)*x[j] for j in 1..n)",
    r"//$": "begin a comment with #, and divide with one /",
    r"\]\s*\[$": "write two indices as x[i, j]",
    r"(?<!\bin)(?<!\bin )(?<!\w)\[$": "group with (…); square brackets hold an index after a name",
    r"\bN\([^()=]*[=;]$": "write N(mean, variance) with a comma and no keywords, as in N(0, v)",
    r"[-+*/]=$": "give each variable one equation, with a plain =",
}
_LINE_END = re.compile(r"\r\n?|[\v\x85\u2028\u2029]")
# Brackets around brackets leave no trace in the tree, so `check_depth` cannot see them.
_DEEP_BRACKETS = re.compile(rf"(?:\([\s+]*+){{{MAX_DEPTH}}}\(")
_TOO_DEEP = f"an expression is nested deeper than the limit of {MAX_DEPTH} levels; flatten it"


@v_args(inline=True)
class TreeBuilder(Transformer[Token, Any]):
    """Builds the nodes of `expression` while the text is parsed."""

    def __init__(self, longest_integer: int = MAX_DIGITS) -> None:
        super().__init__()
        self.longest_integer = longest_integer

    def number(self, token: Token) -> Node:
        if token.isdecimal() and len(token) <= self.longest_integer:
            return Number(Fraction(read_integer(token)), position(token))
        digits, _, exponent = token.replace("−", "-").lower().partition("e")
        if len(exponent) > 6 or len(digits) + abs(int(exponent or 0)) > MAX_DIGITS:
            limit = self.longest_integer if token.isdecimal() else MAX_DIGITS
            raise TooLargeError(f"a number has more than the limit of {limit:,} digits")
        return Number(Fraction(Decimal(f"{digits}e{exponent or 0}")), position(token))

    def symbol(self, name: Token) -> Node:
        return Symbol(str(name), position(name))

    def quoted(self, token: Token) -> Node:
        return Symbol(token[1:-1].replace("``", "`"), position(token))

    def pi(self, token: Token) -> Node:
        """The constant; without brackets, pi is a name like any other."""
        return CallNode("pi", (), position(token))

    def apply(self, name: Token, *arguments: Node) -> Node:
        return CallNode(str(name), arguments, position(name))

    def indexed(self, name: Token, *indices: Node) -> Node:
        return Indexed(str(name), indices, position(name))

    def aggregate(self, name: Token, body: Node, ranges: tuple[Range, ...]) -> Node:
        if name not in AGGREGATES:
            raise located(
                position(name),
                f"{name}(…) takes no range; write sum(… for j in 1..n) or mean(… for j in 1..n), "
                "or close the bracket before for",
            )
        return Aggregate(str(name), body, ranges, position(name))

    def comparison(self, *parts: Any) -> Node:
        return Comparison(tuple(map(str, parts[1::2])), parts[::2], parts[0].position)

    def ranges(self, *ranges: Range) -> tuple[Range, ...]:
        if len(ranges) > MAX_RANGES:
            raise TooLargeError(f"there are more than the limit of {MAX_RANGES} ranges")
        for i, span in enumerate(ranges):
            if any(span.index == outer.index for outer in ranges[:i]):
                raise located(span.position, f"the index {span.index} has two ranges; rename one")
        return ranges

    def range(self, index: Token, first: Node, last: Node) -> Range:
        return Range(str(index), first, last, position(index))

    def raised(self, base: Node, exponent: Node) -> Node:
        return Power(base, exponent, base.position)

    def superscript(self, base: Node, token: Token) -> Node:
        return self.raised(base, self.number(token.update(value=normalize("NFKC", token))))

    def sign(self, sign: Token, node: Node) -> Node:
        return node if sign.type == "PLUS" else negative(node)

    def sum(self, first: Node, *rest: Any) -> Node:
        return Sum((first, *map(self.sign, rest[::2], rest[1::2])), first.position)

    def product_of(self, first: Node, *rest: Any) -> Node:
        factors = (
            node if operator.type == "TIMES" else Power(node, MINUS_ONE, position(operator))
            for operator, node in zip(rest[::2], rest[1::2], strict=True)
        )
        return Product((first, *factors), first.position)


def parse_expression(text: str, longest_integer: int = MAX_DIGITS) -> Node:
    """The tree of one expression.

    >>> parse_expression("σ²") == parse_expression("σ**2")
    True
    >>> parse_expression("`GDP per head`").name
    'GDP per head'
    """
    # The pieces at odd positions are quoted names, which stay exactly as they are.
    pieces = _QUOTED.split(text)
    pieces[::2] = (cleaned(piece).replace("\n", " ") for piece in pieces[::2])
    try:
        node: Node = _parse_cleaned(_value_parser(longest_integer), "".join(pieces), {})
    except ModelError as error:
        shown = text if len(text) < 60 else text[:57] + "..."
        reason = str(error).removeprefix("line 1, ")
        raise ModelError(f"{shown!r} is not an expression: {reason}") from None
    check_depth([node])
    return node


def make_parser(rules: str, builder: TreeBuilder) -> Lark:
    """A parser of `rules`, which define `start` and may use `expression`."""
    return Lark(EXPRESSION + rules, parser="lalr", transformer=builder)


def parse(parser: Lark, text: str, remedies: Mapping[str, str] | None = None) -> Any:
    """What the parser's builder makes of the text; a mistake gets its place and a remedy.

    `remedies` says what to write where a terminal of the parser's own rules was expected.
    """
    return _parse_cleaned(parser, cleaned(text), remedies or {})


def _parse_cleaned(parser: Lark, text: str, remedies: Mapping[str, str]) -> Any:
    if _DEEP_BRACKETS.search(text):
        raise TooLargeError(_TOO_DEEP)
    try:
        return parser.parse(text)
    except UnexpectedCharacters as error:
        where = Position(error.line, error.column)
        remedy = next((x for chars, x in _STRAY.items() if error.char in chars), "remove it")
        raise located(where, f"unexpected character {error.char!r}; {remedy}") from None
    except UnexpectedToken as error:
        raise _mistake(error, text, remedies) from None


def cleaned(text: str) -> str:
    """The text with accents composed, and with every kind of line end as a line feed."""
    return _LINE_END.sub("\n", normalize("NFC", text))


def check_depth(nodes: Iterable[Node]) -> None:
    """Refuse trees too deep for the recursive code that reads them."""
    for _ in range(MAX_DEPTH):
        if not (nodes := [child for node in nodes for child in children(node)]):
            return
    raise TooLargeError(_TOO_DEEP)


def position(token: Token) -> Position:
    return Position(token.line or 1, token.column or 1)


@cache
def _value_parser(longest_integer: int) -> Lark:
    return make_parser(_VALUE, TreeBuilder(longest_integer))


def _mistake(error: UnexpectedToken, text: str, remedies: Mapping[str, str]) -> ModelError:
    token, expected = error.token, error.accepts or error.expected
    where, shown, start = position(token), repr(token[:30]), token.start_pos or 0
    remedy = _remedy(expected, _REMEDIES) or _remedy(expected, remedies)
    recent = text[max(0, start - 40) : start + len(token)]
    if token.type == "$END":
        where = Position(token.end_line or 1, token.end_column or 1)
    if not token.strip():
        message = f"something is missing at the end; {remedy or 'finish the statement'}"
    elif habit := next((x for end, x in _HABITS.items() if re.search(end, recent)), None):
        message = f"unexpected {shown}; {habit}"
    elif token == "," and text[start - 1 : start + 2].replace(",", "").isdigit():
        message = "unexpected ','; write a decimal with a point, as in 0.5, and 1,000 as 1000"
    elif "TIMES" in expected and (token.type in ("NAME", "NUMBER", "QUOTED") or token == "("):
        other = f", or {remedy}" if remedy in remedies.values() else ""
        message = f"an operator is missing before {shown}; write a product with *, as in 2*a{other}"
    elif token in (")", "]") and expected.isdisjoint(_REMEDIES):
        message = f"unexpected {shown}; no bracket is open, so remove it or add its partner"
    else:
        message = f"unexpected {shown}; {remedy or 'remove it'}"
    return located(where, message)


def _remedy(expected: Collection[str], remedies: Mapping[str, str]) -> str | None:
    return next((remedy for terminal, remedy in remedies.items() if terminal in expected), None)
