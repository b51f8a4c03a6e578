"""Entries as straight-line steps, in which what they share is computed once."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cache, reduce
from itertools import groupby

from gaussym.algebra.backend import Powers, Term
from gaussym.algebra.evaluation.bounds import BoundedArithmetic
from gaussym.algebra.evaluation.instructions import INVERSE_FUNCTIONS, inverse_function
from gaussym.algebra.rational.conversion import reader
from gaussym.algebra.rational.denominator import Denominator
from gaussym.algebra.rational.entry import Entry
from gaussym.algebra.rational.field import Field
from gaussym.algebra.rational.ring import Polynomial
from gaussym.expressions.formula import Call
from gaussym.expressions.functions import FUNCTIONS

_LONGEST_PLAIN_NUMBER = 64  # bits
_DEEPEST_NESTING = 100
_FEW = 8


class Program:
    """The steps for entries of a field, with these parameters as `p0`, `p1`, …

    Terms that begin alike have that factor taken out, and a denominator stays a product of its
    factors. Parts that are alike are one step, so in a chain each covariance is one addition.

    >>> import gaussym as gs
    >>> x = gs.Scalar("a*b^2 + a")
    >>> program = Program(x.field, ["a", "b"], [x.entry])
    >>> program.steps.pruned([program.entry(x.entry)])[0]
    [('1', ()), ('p0', ()), ('p1', ()), ('*', (2, 2)), ('+', (0, 3)), ('*', (1, 4))]
    """

    def __init__(self, field: Field, parameters: Sequence[str], entries: Iterable[Entry]) -> None:
        self.field, self.steps = field, BoundedArithmetic()
        self._rank = _rare_first(field, entries)
        self._ranked = cache(self._ranked_powers)
        self.exponents: dict[int, int] = {}
        """For each step that is a factor in products, the highest power that it has in one."""
        self._parameters = {name: self.steps.parameter(k) for k, name in enumerate(parameters)}
        self._generator = cache(self._generator_step)
        self._power = cache(self._power_step)
        self._odd_powers = cache(_odd_powers)
        self._monomial = cache(self._monomial_step)
        self._term = cache(self._term_step)
        self._denominator = cache(self._denominator_step)
        # Many denominators differ in their single term alone.
        self._factor = cache(lambda factor: self._scaled(factor.polynomial))

    def entry(self, x: Entry) -> int:
        """The step that gives an entry accurately, or else NaN."""
        numerator, denominator = self.field.parts(x)
        below, places = self._denominator(denominator)
        above = self._polynomial(self.field.backend.terms(numerator), places)
        return self.steps.ratio(self.steps.checked(above), below)

    def _denominator_step(self, denominator: Denominator) -> tuple[int, int]:
        """The step for a denominator over 10^places, and that number of places."""
        steps = self.steps
        # The factors' errors add up. A power of 4 serves many denominators with one check.
        times = 4 ** ((sum(denominator.factors.values()).bit_length() + 1) // 2)
        term, places = self._scaled(denominator.term)
        product = steps.checked(term, times)
        for factor, exponent in denominator.factors.items():
            base, own_places = self._factor(factor)
            base = steps.checked(base, times)
            self._note_power(base, exponent)
            product = steps.multiply(product, self._power(base, exponent))
            places += own_places * exponent
        return steps.guarded(product), places

    def _scaled(self, p: Polynomial) -> tuple[int, int]:
        """p over 10^places: exact coefficients can be far too large for floats, unlike ratios."""
        terms = self.field.backend.terms(p)
        largest = max(abs(coefficient) for _, coefficient in terms)
        is_long = largest.bit_length() > _LONGEST_PLAIN_NUMBER
        places = Decimal(largest).adjusted() if is_long else 0
        return self._polynomial(terms, places), places

    def _polynomial(self, terms: Sequence[Term], places: int) -> int:
        """The sum of the terms over 10^places."""
        if not terms:
            return self.steps.number(0)
        if self._rank:
            terms = sorted(((self._ranked(powers), c) for powers, c in terms), reverse=True)
        # Terms that have one sign at every point cannot cancel. Summed apart, they need no bound.
        by_sign: defaultdict[int, list[Term]] = defaultdict(list)
        for term in terms:
            by_sign[self._odd_powers(term[0]) | (term[1] < 0)].append(term)
        groups = by_sign.values() if 2 * len(by_sign) <= len(terms) else [terms]
        return reduce(self.steps.add, [self._nested(group, places) for group in groups])

    def _ranked_powers(self, powers: Powers) -> Powers:
        return tuple(sorted(powers, key=lambda power: self._rank[power[0]]))

    def _nested(self, terms: Sequence[Term], places: int, shared: int = 0) -> int:
        """The sum of sorted terms, without their first `shared` factors."""
        parts = []
        for first, run in groupby(terms, lambda term: term[0][shared : shared + 1]):
            group = list(run)
            if len(group) > 1 and shared < _DEEPEST_NESTING:
                cofactor = self._nested(group, places, shared + 1)
                parts.append(self.steps.multiply(self._monomial(first), cofactor))
            else:
                parts += [self._term(powers[shared:], c, places) for powers, c in group]
        # Summing from the end lets polynomials that end alike share their ends.
        return reduce(self.steps.add, reversed(parts))

    def _term_step(self, powers: Powers, coefficient: int, places: int) -> int:
        return self.steps.multiply(self.steps.number(coefficient, places), self._monomial(powers))

    def _monomial_step(self, powers: Powers) -> int:
        product = self.steps.one
        for generator, exponent in reversed(powers):
            self._note_power(base := self._generator(generator), exponent)
            product = self.steps.multiply(self._power(base, exponent), product)
        return product

    def _power_step(self, base: int, exponent: int) -> int:
        if exponent == 1:
            return base
        half = exponent // 2
        return self.steps.multiply(self._power(base, half), self._power(base, exponent - half))

    def _note_power(self, base: int, exponent: int) -> None:
        if exponent > self.exponents.get(base, 0):
            self.exponents[base] = exponent

    def _generator_step(self, position: int) -> int:
        generator = self.field.generators[position]
        return self._call(generator) if isinstance(generator, Call) else self._parameters[generator]

    def _call(self, call: Call) -> int:
        steps = self.steps
        if not call.arguments:
            return steps.pi()
        arguments = [self._argument(reader(self.field)(formula)) for formula in call.arguments]
        if call.root == 2:
            return steps.function("sqrt", arguments[0])
        if call.function in INVERSE_FUNCTIONS:
            return inverse_function(steps, call.function, arguments[0])
        return steps.function(FUNCTIONS[call.function].numpy, *arguments)

    def _argument(self, x: Entry) -> int:
        numerator, denominator = self.field.parts(x)
        below, places = self._scaled(denominator.expanded(self.field.ring))
        return self.steps.divide(
            self._polynomial(self.field.backend.terms(numerator), places), below
        )


def _rare_first(field: Field, entries: Iterable[Entry]) -> dict[int, int]:
    """For each generator, its place in the order in which factors are taken out of terms.

    Taking rare ones out first leaves cofactors in the common ones, which other entries share.
    With few generators or short entries their own order is as good, and the result is empty.
    """
    count = len(field.generators)
    long = [x for x in entries if field.size(x) > _FEW] if count > _FEW else []
    if not long:
        return {}
    uses = Counter(i for p in field.polynomials(long) for i in field.backend.degrees(p))
    return {i: place for place, i in enumerate(sorted(range(count), key=uses.__getitem__))}


def _odd_powers(powers: Powers) -> int:
    """A bit for each generator on whose sign the monomial's sign depends, from bit 1 on."""
    return sum(2 << generator for generator, exponent in powers if exponent % 2)
