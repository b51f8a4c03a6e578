"""Rational functions as plain data, the same for every backend.

This is the form in which results are printed, stored and moved between backends.
"""

from __future__ import annotations

import re
from collections.abc import Container, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import gcd
from typing import Any, NamedTuple, TypeAlias

from gaussym.errors import ModelError


class Name(str):
    """A parameter's name that remembers the user's own symbol, to give it back."""

    symbol: Any

    @classmethod
    def of(cls, symbol: Any) -> Name:
        name = cls(symbol.name)
        name.symbol = symbol
        return name


class BareName(Name):
    """The name of a symbol that can have no assumptions, and so gives way to one that has some."""


class Positive(str):
    """The name of a parameter that is declared to be above 0."""


class _PositiveName(Name, Positive):
    """The same, for a name that remembers the user's symbol."""


def as_positive(name: str) -> str:
    """The same name, as a generator that is above 0."""
    if isinstance(name, Positive):
        return name
    if not isinstance(name, Name):
        return Positive(name)
    positive = _PositiveName(name)
    positive.symbol = name.symbol
    return positive


@dataclass(frozen=True)
class Call:
    """A subexpression that is not rational, such as cos(w): one more generator.

    `function` is a key of `functions.FUNCTIONS`. A square root of p is pow(p, 1/2).
    """

    function: str
    arguments: tuple[Formula, ...]

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        """Without what is cached: a name has another hash in another process."""
        return Call, (self.function, self.arguments)

    @cached_property
    def _hash(self) -> int:
        """A call is a key in every term that has it, and its arguments can be very long."""
        return hash((self.function, self.arguments))

    @cached_property
    def generators(self) -> tuple[Generator, ...]:
        """The generators inside the arguments, at any depth."""
        return ordered(g for argument in self.arguments for g in argument.generators)

    @cached_property
    def root(self) -> int | None:
        """The q for which this is a q-th root, if it is one."""
        exponent = self.arguments[1].constant if self.function == "pow" else None
        return exponent.denominator if exponent and exponent.numerator == 1 else None

    @cached_property
    def depth(self) -> int:
        return 1 + max((g.depth for g in self.generators if isinstance(g, Call)), default=0)

    @cached_property
    def order(self) -> tuple[Any, ...]:
        """The sort key. Inner calls sort before those that contain them."""
        sides = [
            [([(g.order if isinstance(g, Call) else (-1, g), e) for g, e in m], c) for m, c in side]
            for argument in self.arguments
            for side in argument
        ]
        return len(self.generators), self.function, sides


Generator: TypeAlias = str | Call
"""A variable of the polynomials: a parameter's name, or a call."""

Monomial: TypeAlias = tuple[tuple[Generator, int], ...]
"""Pairs of a generator and its exponent, in the order of `ordered`."""

Terms: TypeAlias = tuple[tuple[Monomial, int], ...]
"""A polynomial, as pairs of a monomial and its coefficient."""

ONE: Terms = (((), 1),)


class Formula(NamedTuple):
    """A fraction in lowest terms, each side a sum of (monomial, integer coefficient) terms.

    Terms are in lexicographic order. Of the denominator's terms of least degree the first is
    positive, which gives 1/(1 − a²) and not −1/(a² − 1).

    >>> import gaussym as gs
    >>> gs.Scalar("2*v/(1 - a^2)").formula()
    Formula(numerator=(((('v', 1),), 2),), denominator=(((('a', 2),), -1), ((), 1)))
    """

    numerator: Terms
    denominator: Terms = ONE

    @classmethod
    def number(cls, value: Fraction | int) -> Formula:
        return cls((((), value.numerator),) if value else (), (((), value.denominator),))

    @classmethod
    def of(cls, generator: Generator) -> Formula:
        monomial = ((generator, 1),)
        return cls(((monomial, 1),))

    @property
    def lone_generator(self) -> Generator | None:
        """The generator, if the formula is just that."""
        match self:
            case [([(generator, 1)], 1)], [((), 1)]:
                return generator
        return None

    @property
    def term_count(self) -> int:
        """The terms above and below the bar. A denominator of 1 counts too."""
        return len(self.numerator) + len(self.denominator)

    @property
    def constant(self) -> Fraction | None:
        """The value, if it is a rational number."""
        if any(monomial for side in self for monomial, _ in side):
            return None
        return Fraction(self.numerator[0][1] if self.numerator else 0, self.denominator[0][1])

    @property
    def generators(self) -> tuple[Generator, ...]:
        """The generators that occur, at any depth."""
        return ordered(g for side in self for monomial, _ in side for g, _ in monomial)

    @property
    def parameters(self) -> tuple[str, ...]:
        return tuple(g for g in self.generators if isinstance(g, str))


def ordered(generators: Iterable[Generator]) -> tuple[Generator, ...]:
    """The distinct generators and those inside them: names in natural order, then calls.

    One global order makes a polynomial's leading term the same in every ring that holds it.

    >>> ordered(["b", "a10", "a2", "b"])
    ('a2', 'a10', 'b')
    """
    names: dict[str, str] = {}
    calls: set[Call] = set()
    pending = list(generators)
    for generator in pending:
        if isinstance(generator, Call):
            if generator not in calls:
                calls.add(generator)
                pending += generator.generators
        elif (known := names.setdefault(generator, generator)) is not generator:
            merged = _merged(known, generator)
            is_positive = isinstance(known, Positive) or isinstance(generator, Positive)
            names[generator] = as_positive(merged) if is_positive else merged
    return (*sorted(names.values(), key=natural), *sorted(calls, key=lambda call: call.order))


def natural(name: str) -> tuple[str, str]:
    """The sort key that puts a2 before a10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(12), name), name


def fresh_name(name: str, taken: Container[str], suffix: str = "_") -> str:
    """The name, with the suffix added as often as it takes to be new.

    >>> fresh_name("y", {"x"}), fresh_name("y", {"y", "y_obs"}, "_obs")
    ('y', 'y_obs_obs')
    """
    while name in taken:
        name += suffix
    return name


def _merged(known: str, other: str) -> str:
    if not isinstance(other, Name):
        return known
    if not isinstance(known, Name) or known.symbol == other.symbol:
        return other
    bare, rest = (known, other) if isinstance(known, BareName) else (other, known)
    if isinstance(bare, BareName) and not rest.symbol.is_Dummy:
        return rest
    raise ModelError(
        f"two different SymPy symbols are both named {known!r}, perhaps dummies or with different "
        "assumptions; use one of them throughout, or rename one"
    )


# Polynomials as terms


def negated(terms: Terms) -> Terms:
    return tuple((monomial, -c) for monomial, c in terms)


def total_degree(terms: Terms) -> int:
    """The highest sum of exponents in a term."""
    return max((sum(e for _, e in monomial) for monomial, _ in terms), default=0)


def lowest_sign(terms: Terms) -> int:
    """The sign of the first term of least degree: 1 for 1 − a², and −1 for a² − 1."""
    _, coefficient = min(terms, key=lambda term: sum(e for _, e in term[0]))
    return 1 if coefficient > 0 else -1


def is_plainly_nonnegative(terms: Terms, positive: Container[Generator]) -> bool:
    """Whether no term can be negative, if the generators in `positive` are not."""
    return all(
        c > 0 and all(e % 2 == 0 or g in positive or isinstance(g, Positive) for g, e in monomial)
        for monomial, c in terms
    )


def split_content(
    terms: Terms, among: Container[Generator] | None = None
) -> tuple[int, Monomial, Terms]:
    """A non-zero polynomial as c·m·rest, with the greatest integer c > 0 and monomial m.

    With `among`, m has those generators only: `among=()` takes out the integer alone.

    >>> import gaussym as gs
    >>> split_content(gs.Scalar("4*a^2*v - 2*v").formula().numerator)
    (2, (('v', 1),), (((('a', 2),), 2), ((), -1)))
    """
    common = {g: e for g, e in terms[0][0] if among is None or g in among}
    for monomial, _ in terms:
        if not common:
            break
        common = {g: min(e, common[g]) for g, e in monomial if g in common}
    content = gcd(*(c for _, c in terms))
    if content == 1 and not common:
        return 1, (), terms

    def lowered(monomial: Monomial) -> Monomial:
        return tuple((g, e - common.get(g, 0)) for g, e in monomial if e > common.get(g, 0))

    rest = tuple((lowered(monomial), c // content) for monomial, c in terms)
    return content, tuple(common.items()), rest


def collect(terms: Terms, generator: Generator) -> dict[int, Terms]:
    """The coefficients pₖ of p = Σ pₖ·gᵏ, by k. Those that are 0 are left out.

    >>> import gaussym as gs
    >>> collect(gs.Scalar("3*a^2*v + 1").formula().numerator, "a")
    {2: (((('v', 1),), 3),), 0: (((), 1),)}
    """
    groups: dict[int, list[tuple[Monomial, int]]] = {}
    for monomial, c in terms:
        others = dict(monomial)
        exponent = others.pop(generator, 0)
        groups.setdefault(exponent, []).append((tuple(others.items()), c))
    return {exponent: tuple(group) for exponent, group in groups.items()}
