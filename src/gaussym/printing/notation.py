"""The walk over a formula. Text, LaTeX and JSON differ only in how they spell its parts."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import IntEnum
from fractions import Fraction
from functools import lru_cache
from math import log10
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from gaussym.errors import GaussymError
from gaussym.expressions.formula import (
    ONE,
    Call,
    Formula,
    Generator,
    Monomial,
    Terms,
    negated,
    split_content,
)
from gaussym.expressions.numerals import digits
from gaussym.expressions.tree import CallNode, Indexed, Node, Number, Power, Product, Sum, Symbol
from gaussym.printing.forms import Formed, in_form

if TYPE_CHECKING:
    from gaussym.algebra import Scalar

T = TypeVar("T")

MAX_BRIEF_DIGITS = 200
HALF = Fraction(1, 2)


class Binding(IntEnum):
    """How tightly a piece of text holds together, which decides where it needs brackets."""

    SUM = 0
    PRODUCT = 1
    POWER = 2
    ATOM = 3


class Written(NamedTuple):
    """A part of a formula in some notation."""

    text: str
    binding: Binding = Binding.ATOM


class Notation:
    """Writes formulas in the expression grammar; a subclass spells the parts another way.

    With `most`, a sum of more terms keeps its ends only, and a long number its first digits. One
    instance serves a whole matrix, whose entries share most of their monomials.
    """

    times = "*"
    ellipsis = "..."

    def __init__(self, most: int | None = None) -> None:
        self.most = most
        self.has_cut = False
        self._monomials: dict[Monomial, str] = {}
        self._generators: dict[Generator, Written] = {}
        self._prepared: dict[Formula, Formed] = {}

    def prepare(self, values: Iterable[Scalar]) -> None:
        """Shorten these values under one bound on the work, before `scalar` is asked for them."""
        if owners := {x.formula(): x for x in values}:
            search = next(iter(owners.values()))._short_forms
            self._prepared |= zip(owners, in_form(owners, search, self.most), strict=True)

    def scalar(self, x: Scalar) -> Written:
        """A formula in the form of the current style."""
        if (formula := x.formula()) not in self._prepared:
            (self._prepared[formula],) = in_form([formula], x._short_forms, self.most)
        return self.formed(self._prepared[formula])

    def formed(self, x: Formed) -> Written:
        return self.expanded(x) if isinstance(x, Formula) else self.written(x)

    # A tree, in the order given

    def tree(self, node: Node) -> str:
        """The expression with the fewest brackets, and each product as one fraction.

        >>> from gaussym.expressions.grammar import parse_expression
        >>> Notation().tree(parse_expression("((-2)*a/b*c^-2 + (1/(1 + 1/v))^(1/2))"))
        '-2*a/(b*c^2) + sqrt(1/(1 + 1/v))'
        """
        return self.written(node).text

    def written(self, node: Node) -> Written:
        match node:
            case Symbol(generator):
                return self.generator(generator)
            case Sum([term]):
                return self.written(term)
            case Sum(terms):
                text = self._joined(terms, self.tree)
                return Written(text, Binding.SUM if terms else Binding.ATOM)
            case Indexed(name, indices):
                return self.indexed(name, [self.tree(index) for index in indices])
            case CallNode("pow", [base, exponent]):
                return self.written(Power(base, exponent))
            case CallNode(function, arguments):
                return Written(self.applied(function, [self.tree(x) for x in arguments]))
            case Power(base, exponent) if not isinstance(exponent, Number):
                power = self.written(exponent)
                if power == self.written(Number(HALF)):
                    return self.power(base, HALF)
                return self.raised(self.written(base), power)
        return self._product(node)

    def _product(self, node: Node) -> Written:
        above: list[Written] = []
        below: list[Written] = []
        is_negative = False
        for factor in factors(node):
            match factor:
                case Number(value):
                    is_negative ^= value < 0
                    if abs(value.numerator) != 1:
                        above.append(Written(self.integer(abs(value.numerator))))
                    if value.denominator != 1:
                        below.append(Written(self.integer(value.denominator)))
                case Power(base, Number(exponent)):
                    (below if exponent < 0 else above).append(self.power(base, abs(exponent)))
                case _:
                    above.append(self.written(factor))
        return self.quotient(above, below, is_negative)

    def power(self, base: Node, exponent: Fraction) -> Written:
        if exponent == 1:
            return self.written(base)
        if exponent == HALF:
            return Written(self.applied("sqrt", [self.tree(base)]))
        return self.raised(self.written(base), self.written(Number(exponent)))

    # A formula in lowest terms. It may have millions of terms, so no tree is built for them.

    def formula(self, formula: Formula) -> str:
        return self.expanded(formula).text

    def expanded(self, formula: Formula) -> Written:
        above, below = formula
        if below == ONE:
            return self.polynomial(above)
        is_negative = all(c < 0 for _, c in above)
        content, monomial, rest = split_content(below)
        parts = [p for p in (((monomial, content),), rest) if p != ONE]
        numerator = self.polynomial(negated(above) if is_negative else above)
        return self.quotient([numerator], list(map(self.polynomial, parts)), is_negative)

    def polynomial(self, terms: Terms) -> Written:
        if len(terms) != 1:
            return Written(self.sum(terms), Binding.SUM if terms else Binding.ATOM)
        ((monomial, c),) = terms
        number = [Written(self.integer(abs(c)))] if abs(c) != 1 else []
        return self.quotient(number + [self.factor(*pair) for pair in monomial], [], c < 0)

    def sum(self, terms: Terms) -> str:
        return self._joined(reading_order(terms), self.term)

    def term(self, term: tuple[Monomial, int]) -> str:
        monomial, coefficient = term
        sign, size = "-" if coefficient < 0 else "", abs(coefficient)
        if not monomial:
            return sign + self.integer(size)
        if (text := self._monomials.get(monomial)) is None:
            text = self.times.join(self.factor(g, e).text for g, e in monomial)
            self._monomials[monomial] = text
        return sign + text if size == 1 else sign + self.integer(size) + self.times + text

    def factor(self, generator: Generator, exponent: int) -> Written:
        base = self.generator(generator)
        return base if exponent == 1 else self.raised(base, Written(digits(exponent)))

    def generator(self, generator: Generator) -> Written:
        if (written := self._generators.get(generator)) is None:
            written = (
                self.call(generator) if isinstance(generator, Call) else self.symbol(generator)
            )
            self._generators[generator] = written
        return written

    def call(self, call: Call) -> Written:
        if is_power(call):
            return self.raised(*map(self.expanded, call.arguments))
        arguments = [self.formula(x) for x in call.arguments[:1]]
        return Written(self.applied("sqrt" if call.root else call.function, arguments))

    # What both share. Brackets are decided here, and in `raised` and `fraction`.

    def _joined(self, terms: Sequence[T], write: Callable[[T], str]) -> str:
        """The sum of the terms, of which only the ends are written if there are too many."""
        if self.most is None or len(terms) <= self.most:
            return joined(map(write, terms))
        self.has_cut = True
        return joined([*map(write, terms[: self.most - 1]), self.ellipsis, write(terms[-1])])

    def integer(self, value: int) -> str:
        if self.most is None or log10(value or 1) < min(MAX_BRIEF_DIGITS, 10 * self.most):
            return digits(value)
        self.has_cut = True
        dropped = int(log10(value)) - 8
        head = str(value // 10**dropped)
        return f"{head[:6]}{self.ellipsis}{self.remark(f'{len(head) + dropped:,} digits')}"

    def bound(self, part: Written, least: Binding) -> str:
        """The text, in brackets if it binds less tightly than its place needs."""
        return part.text if part.binding >= least else self.group(part.text)

    def product(self, factors: Sequence[Written]) -> Written:
        if len(factors) <= 1:
            return factors[0] if factors else Written("1")
        texts = [self.bound(factor, Binding.PRODUCT) for factor in factors]
        texts = [self.group(text) if text[0] == "-" else text for text in texts]
        return Written(self.multiplied(texts), Binding.PRODUCT)

    def quotient(
        self, above: Sequence[Written], below: Sequence[Written], is_negative: bool
    ) -> Written:
        result = self.product(above)
        if below:
            result = Written(self.fraction(result, self.product(below)), Binding.PRODUCT)
        if is_negative:
            result = Written("-" + self.bound(result, Binding.PRODUCT), Binding.PRODUCT)
        return result

    # The spelling

    def name(self, name: str) -> str:
        return name if is_plain(name) else printable(quoted(name))

    def symbol(self, name: str) -> Written:
        return Written(self.name(name))

    def indexed(self, name: str, indices: Sequence[str]) -> Written:
        return Written(f"{self.name(name)}[{','.join(indices)}]")

    def remark(self, text: str) -> str:
        return f"<{text}>"

    def group(self, text: str) -> str:
        return f"({text})"

    def multiplied(self, factors: Sequence[str]) -> str:
        return self.times.join(factors)

    def raised(self, base: Written, exponent: Written) -> Written:
        text = f"{self.bound(base, Binding.ATOM)}^{self.bound(exponent, Binding.ATOM)}"
        return Written(text, Binding.POWER)

    def fraction(self, above: Written, below: Written) -> str:
        return f"{self.bound(above, Binding.PRODUCT)}/{self.bound(below, Binding.POWER)}"

    def applied(self, function: str, arguments: Sequence[str]) -> str:
        return f"{function}({', '.join(arguments)})"


def factors(node: Node) -> Iterator[Node]:
    """The factors of a product, with those of the products inside it."""
    match node:
        case Product(parts) | Sum([_] as parts):
            for part in parts:
                yield from factors(part)
        case Power(base, Number(1)):
            yield from factors(base)
        case _:
            yield node


def joined(terms: Iterable[str]) -> str:
    """The sum of terms that carry their own minus signs.

    >>> joined(["a", "-b", "c"]), joined([])
    ('a - b + c', '0')
    """
    first, *others = list(terms) or ["0"]
    return first + "".join([" - " + t[1:] if t[0] == "-" else " + " + t for t in others])


def reading_order(terms: Terms) -> Terms:
    """The terms with a positive one first, if there is one: 1 − a², not −a² + 1."""
    if not terms or terms[0][1] > 0:
        return terms
    if terms[-1][1] > 0:
        return terms[::-1]
    first = next((i for i, (_, c) in enumerate(terms) if c > 0), 0)
    return (terms[first], *terms[:first], *terms[first + 1 :])


def is_power(generator: Generator) -> bool:
    """Whether the generator is written with an exponent of its own."""
    return isinstance(generator, Call) and generator.function == "pow" and generator.root != 2


@lru_cache(maxsize=4096)
def is_plain(name: str) -> bool:
    """Whether the expression grammar reads this text as this one name."""
    if name.isascii():
        return bool(re.fullmatch(r"[A-Za-z_](\.?\w)*", name))
    from gaussym.expressions.grammar import parse_expression

    try:
        return name.isprintable() and parse_expression(name) == Symbol(name)
    except GaussymError:
        return False


def quoted(name: str) -> str:
    """The name between backquotes, where the grammar reads any text as a name."""
    return "`" + name.replace("`", "``") + "`"


def printable(text: str) -> str:
    r"""The text with control characters spelled out, so that none reaches a terminal.

    >>> print(printable("σ\x1b[2J"))
    σ\x1b[2J
    """
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
