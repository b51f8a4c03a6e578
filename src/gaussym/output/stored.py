"""Read the formulas of a JSON file: the grammar's expressions, with integers of any length.

The parser can read them all. But nearly every one is a ratio of expanded polynomials, just as it
was written, and splitting that at its signs is some fifty times faster. Whatever is not plainly of
that form, mistakes included, is left to the parser.
"""

import re
from functools import cache

from gaussym.algebra import MAX_BITS, BackendLike, Scalar
from gaussym.errors import ModelError
from gaussym.expressions.formula import ONE, Call, Formula, Generator, Monomial, Terms, ordered
from gaussym.expressions.numerals import read_integer
from gaussym.expressions.tree import Node
from gaussym.output.documents import field
from gaussym.printing.json import Document
from gaussym.printing.notation import is_plain

_LONGEST_INTEGER = MAX_BITS // 3  # a digit holds over three bits

_CALL = re.compile(r"(?<![\w.])[a-z]+\((?:[^()]|\([^()]*\))*\)")
_SIGN = re.compile(r" ([-+]) ")
_FRACTION = re.compile(r"(?:\(([^()/]+)\)|([^()/ ]+))/(?:\(([^()/]+)\)|([^()/ *-]+))")
_FACTOR = re.compile(r"([^^]+)(?:\^([1-9][0-9]{0,4}))?")


class FormulaReader:
    """Reads such strings as values. One instance serves a file, whose entries share their terms.

    >>> FormulaReader()("2*a^3 - 1").numerator
    (((('a', 3),), 2), ((), -1))
    """

    def __init__(self, backend: BackendLike = None) -> None:
        self._backend = backend
        self._calls: dict[str, Call] = {}
        self._key = cache(self._key_of_call)
        self._value = cache(self._read)
        self._term = cache(self._read_term)
        self._factor = cache(self._read_factor)
        self._denominator = cache(self._read_denominator)

    def __call__(self, text: object) -> Formula | Node:
        if not isinstance(text, str):
            raise ModelError(f"a formula must be a string, not {text!r:.60}")
        return self._value(text)

    def scalars(self, document: Document, key: str) -> dict[str, Scalar]:
        """The formulas of an object in the document, by name."""
        texts = field(document, key, dict)
        return {name: Scalar(self(text), self._backend) for name, text in texts.items()}

    def _read(self, text: str) -> Formula | Node:
        if "`" in text:
            return _parsed(text)
        flat = _CALL.sub(lambda found: self._key(found[0]), text) if "(" in text else text
        if "/" in flat and (fraction := _FRACTION.fullmatch(flat)):
            above = self._read_sum(fraction[1] or fraction[2])
            below = self._denominator(fraction[3] or fraction[4])
        else:
            above, below = self._read_sum(flat), ONE
        return Formula(above, below) if above and below else _parsed(text)

    def _key_of_call(self, text: str) -> str:
        """A key of `_calls` to stand in for the call, if it is one generator."""
        call = Scalar(_parsed(text), self._backend).formula().lone_generator
        if not isinstance(call, Call):
            return text
        key = f"`{len(self._calls)}`"
        self._calls[key] = call
        return key

    def _read_denominator(self, text: str) -> Terms | None:
        terms = self._read_sum(text)
        # With calls, distinct terms can still sum to 0, as in cos(w)^2 + sin(w)^2 - 1.
        if terms and "`" in text and not Scalar(Formula(terms), self._backend):
            return None
        return terms

    def _read_sum(self, text: str) -> Terms | None:
        """The terms, if all can be read and no monomial stands twice."""
        parts = ["-" if text.startswith("-") else "+", *_SIGN.split(text.removeprefix("-"))]
        signs, bodies = parts[::2], parts[1::2]
        terms = dict(term for term in map(self._term, signs, bodies) if term)
        return tuple(terms.items()) if len(terms) == len(bodies) else None

    def _read_term(self, sign: str, text: str) -> tuple[Monomial, int] | None:
        parts, size = text.split("*"), 1
        if parts[0].isascii() and parts[0].isdigit() and len(parts[0]) <= _LONGEST_INTEGER:
            size = read_integer(parts.pop(0))
        factors = dict(factor for factor in map(self._factor, parts) if factor)
        if not size or len(factors) < len(parts):
            return None
        monomial = tuple((g, factors[g]) for g in ordered(factors) if g in factors)
        return monomial, size if sign == "+" else -size

    def _read_factor(self, text: str) -> tuple[Generator, int] | None:
        found = _FACTOR.fullmatch(text)
        if found and (found[1] in self._calls or is_plain(found[1])):
            return self._calls.get(found[1], found[1]), int(found[2] or 1)
        return None


def _parsed(text: str) -> Node:
    from gaussym.expressions.grammar import parse_expression  # most files never need the parser

    return parse_expression(text, _LONGEST_INTEGER)
