"""Read dagitty's text into statements. As in dagitty, line breaks and semicolons mean nothing."""

from __future__ import annotations

import re
from functools import cache
from typing import Any, NamedTuple, TypeAlias, cast

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken, v_args

from gaussym.errors import ModelError
from gaussym.expressions.grammar import position
from gaussym.expressions.tree import Position, located


class Word(NamedTuple):
    """A name, a value or an arrow, without its quotes."""

    text: str
    position: Position
    is_quoted: bool = False


class Attribute(NamedTuple):
    """`key=value`, or a key alone."""

    key: Word
    value: Word | None


class Group(NamedTuple):
    """`{ … }`, which stands for all the variables in it."""

    chains: tuple[Chain, ...]
    position: Position


End: TypeAlias = Word | Group


class Chain(NamedTuple):
    """`a -> b <- c [attributes]`. With no arrow, it declares a variable."""

    ends: tuple[End, ...]
    arrows: tuple[Word, ...]
    attributes: tuple[Attribute, ...]


class Parsed(NamedTuple):
    """`kind` is the word before the braces, in lower case."""

    kind: Word
    body: Group


_RULES = r"""
start: HEADER group -> graph
     | statements -> bare
statements: (chain | option | COMMA)*
option: word "=" value
chain: (word | group) (ARROW (word | group))* attributes
group: LBRACE statements "}"
attributes: ("[" (attribute | COMMA)* "]")*
attribute: word ("=" value)?
?value: word | NUMBER -> word
word: NAME | STRING ("+" STRING)*

HEADER.2: /(strict\s+)?(p?dag|mag|pag|(di)?graph)(\s+([\w.]+|"[^"\n]*"))?\s*(?=\{)/i
ARROW: /(<->|<-@|@->|@-@|@--|--@|->|<-|--)(?![-<>])/
NUMBER.2: /[-+−]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?(?![\w.])|-[\w.]+/
NAME: /[\w.\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0eff]+/
STRING: /"(\\["\n]|[^"\n])*+"/ | /[“„][^“”\n]*[”“]/
COMMA: ","
LBRACE: "{"

%ignore /[\s;\ufeff\u200b]+/
%ignore /(#|\/\/)[^\n]*/
%ignore /\/\*.*?\*\//s
"""

_QUOTE = 'put a name that holds it in double quotes, as in "pre-test score"'
_ARROWS = "write an arrow as ->, <- or <->"
_IN_ATTRIBUTES = 'close the attributes with ], and put a formula in quotes, as in [beta="a*b"]'
_STRAY = {
    '"“”„': "close the quotes on the same line",
    "'‘’`": 'put a name in double quotes, as in "blood pressure"',
    "<>→←↔⇒@": _ARROWS,
    "-−–—": f"{_ARROWS}, or {_QUOTE}",
    "\\": "write a quote without a backslash, or give the whole R call dagitty(…)",
}
_UNEXPECTED = {
    "ARROW": "an arrow stands between two variables, with its [attributes] at the end",
    "LSQB": "attributes follow a variable or an arrow, as in u [latent]",
    "RSQB": "no [ is open, so remove it",
    "RBRACE": "no { is open, so remove it",
    "EQUAL": f"{_ARROWS}, and a coefficient as x -> y [beta=0.5]",
    "PLUS": 'write several variables as {x z} -> y, or put the name in double quotes, as in "CD4+"',
}


def parse_graph(text: str) -> Parsed:
    """The statements of a text whose line ends are line feeds.

    >>> (chain,) = parse_graph('dag { "age group" -> y [beta=2] }').body.chains
    >>> [end.text for end in chain.ends], chain.attributes[0].value.text
    (['age group', 'y'], '2')
    """
    try:
        parsed: Any = _parser().parse(text)
    except UnexpectedCharacters as error:
        remedy = next((x for chars, x in _STRAY.items() if error.char in chars), None)
        before = text[: error.pos_in_stream]
        if not remedy and before.rfind("[") > before.rfind("]"):
            remedy = _IN_ATTRIBUTES
        remedy = remedy or ("remove it" + f", or {_QUOTE}" * error.char.isprintable())
        where = Position(error.line, error.column)
        raise located(where, f"unexpected character {error.char!r}; {remedy}") from None
    except UnexpectedToken as error:
        raise _mistake(error) from None
    return cast("Parsed", parsed)


def _mistake(error: UnexpectedToken) -> ModelError:
    token, expected = error.token, error.accepts or error.expected
    if "NUMBER" in expected:
        remedy = "a value must follow =, as in beta=0.5"
    elif token.type == "NUMBER" or (token.startswith("-") and token.type != "ARROW"):
        remedy = _STRAY["-−–—"]
    elif "RSQB" in expected:
        remedy = _IN_ATTRIBUTES
    elif expected == {"STRING"}:
        remedy = "+ joins two quoted strings; remove it"
    elif "NAME" in expected and "COMMA" not in expected:
        remedy = "a variable must follow the arrow"
    elif expected == {"$END"}:
        remedy = "the graph has ended with its }, so remove what follows or move it inside"
    else:
        remedy = _UNEXPECTED.get(token.type, "remove it")
    if token.type != "$END":
        return located(position(token), f"unexpected {token[:30]!r}; {remedy}")
    remedy = "close the graph with }" if "RBRACE" in expected else remedy
    end = Position(token.end_line or 1, token.end_column or 1)
    return located(end, f"something is missing at the end; {remedy}")


@v_args(inline=True)
class _Builder(Transformer[Token, Any]):
    def graph(self, header: Token, body: Group) -> Parsed:
        kind = re.sub(r"\Astrict\s+", "", header.lower()).split()[0]
        return Parsed(Word(kind, position(header)), body)

    def bare(self, chains: tuple[Chain, ...]) -> Parsed:
        return Parsed(Word("", Position(1, 1)), Group(chains, Position(1, 1)))

    def statements(self, *items: Chain | Token | None) -> tuple[Chain, ...]:
        for before, comma, after in zip(items, items[1:], items[2:], strict=False):
            if isinstance(comma, Token) and isinstance(before, Chain) and isinstance(after, Chain):
                _check_comma(before, comma, after)
        return tuple(item for item in items if isinstance(item, Chain))

    def option(self, key: Word, value: Word) -> None:
        """A setting of the whole drawing, such as its bounding box bb, changes nothing here."""
        if key.text in ("beta", "eps"):
            raise located(key.position, f"put {key.text}={value.text} in [ ], after what it is for")

    def chain(self, *parts: Any) -> Chain:
        arrows = tuple(Word(str(arrow), position(arrow)) for arrow in parts[1:-1:2])
        return Chain(parts[:-1:2], arrows, parts[-1])

    def group(self, brace: Token, chains: tuple[Chain, ...]) -> Group:
        return Group(chains, position(brace))

    def attributes(self, *items: Attribute | Token) -> tuple[Attribute, ...]:
        return tuple(item for item in items if isinstance(item, Attribute))

    def attribute(self, key: Word, value: Word | None = None) -> Attribute:
        return Attribute(key, value)

    def word(self, first: Token, *others: Token) -> Word:
        if first.type != "STRING":
            return Word(str(first), position(first))
        # A backslash escapes only a quote or a line break. Any other stays, as in dagitty.
        text = "".join(token[1:-1] for token in (first, *others))
        return Word(text.replace("\\\n", "").replace('\\"', '"'), position(first), True)


def _check_comma(before: Chain, comma: Token, after: Chain) -> None:
    """A comma only parts statements, but `x -> y, z` was surely meant as two arrows."""
    arrow_then_name = before.arrows and not (before.attributes or after.arrows or after.attributes)
    name_then_arrow = after.arrows and not (before.arrows or before.attributes)
    if arrow_then_name or name_then_arrow:
        raise located(
            position(comma),
            "a comma makes no list of variables; write x -> {y z} for two arrows, or part two "
            "statements with ;",
        )


@cache
def _parser() -> Lark:
    return Lark(_RULES, parser="lalr", transformer=_Builder())
