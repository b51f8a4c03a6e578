"""The identities among calls, where all of them are known.

Roots and absolute values are related through the irreducible factors of their arguments, and so
are logarithms. exp(Σ cᵢ·mᵢ), for monomials mᵢ, is a product of powers of the exp(mᵢ), and cos and
sin are the parts of such a product.

No further relation exists among the roots, by Kummer theory, nor among the exponentials and
logarithms, by Ax's theorem. That none ties e, π and the logarithms of primes is Schanuel's
conjecture. A root inside another counts as a parameter if it can take the place of one. Other
calls, such as cos(asin(a)), are left to real points.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from decimal import Context
from fractions import Fraction
from itertools import combinations
from math import gcd, lcm
from typing import Any, NamedTuple

from gaussym.algebra.backend import Backend
from gaussym.algebra.factoring import factored
from gaussym.algebra.scalar import Scalar
from gaussym.expressions.formula import ONE, Call, Formula, Generator, Terms, split_content

CIRCULAR = ("cos", "sin")
_EXPONENTIAL = (*CIRCULAR, "exp", "cosh", "sinh", "tanh")
_PI = Call("pi", ())
_MOST_COINCIDENCES = 10
_TRIAL_BITS = 10
_MOST_BITS = 256


class Logarithm(NamedTuple):
    """log |factor|, for an irreducible polynomial or a prime."""

    factor: Formula


class Exponential(NamedTuple):
    """exp(unit·monomial/divisor). The unit is 1, i or a logarithm, and powers may be negative."""

    unit: Logarithm | complex
    monomial: frozenset[tuple[Generator, int]]
    divisor: Terms


class UnknownRelationsError(Exception):
    """The calls may obey identities that residues would not."""


class Relations:
    """How some calls are related. Raises `UnknownRelationsError` unless all of that is known.

    `exponents` and `logarithms` write calls in terms of unrelated ones. The identities among roots
    and absolute values depend on the signs of the `signed` factors, and on nothing else.
    `positive` holds the bases of the roots that take part in none of them.

    >>> x = Scalar("log(a*b)*log(a^2*b) + sqrt(1 - a^2)")
    >>> relations = Relations(x.formula().generators, x.backend)
    >>> [list(parts.values()) for parts in relations.logarithms.values()], relations.signed
    ([[1, 1], [2, 1]], [])
    """

    def __init__(self, generators: Sequence[Generator], backend: Backend[Any]) -> None:
        self.exponents: dict[Call, dict[Exponential, Fraction]] = {}
        self.logarithms: dict[Call, dict[Logarithm, int]] = {}
        self.positive: list[Formula] = []
        self.signed: list[Formula] = []
        self._backend, self._factorings = backend, dict[Formula, dict[Formula, int]]()
        calls = [g for g in generators if isinstance(g, Call) and g != _PI]
        self._algebraic = [call for call in calls if fraction(call) or call.function == "abs"]
        self._takers = Counter(
            g
            for call in calls
            for g in {g for x in call.arguments for side in x for g in _degrees(side)}
        )
        self._expand([call for call in calls if call not in self._algebraic])
        self._find_signs()
        numbers = {f.numerator[0][1] for x in self._factorings.values() for f in x if f.constant}
        _require(all(gcd(*pair) == 1 for pair in combinations(numbers, 2)))
        self.scale = lcm(*(c.denominator for x in self.exponents.values() for c in x.values()))
        """What makes all multiples in the exponents whole."""
        self.degree = lcm(*((fraction(call) or 1).denominator for call in self._algebraic))
        """A common multiple of the roots' degrees."""

    def _expand(self, calls: list[Call]) -> None:
        """A call is as good as a parameter if it has one that no call related to it can have."""
        uses = Counter(g for call in calls for g in call.generators)
        inverses = [call for call in calls if call.function not in _EXPONENTIAL]
        inverse_uses = Counter(g for call in inverses for g in call.generators)
        for call in calls:
            if _owns_parameter(
                call, uses if call.function in (*_EXPONENTIAL, "pow") else inverse_uses
            ):
                continue
            if call.function == "log":
                self.logarithms[call] = self._logarithm(call.arguments[0])
            else:
                self.exponents[call] = self._exponent(call)
        for call in (*self.exponents, *self.logarithms):
            _require(all(self._is_free(g) or self._is_surd(g) for g in call.generators))
        # With no parameter in common, no sum of fractions over these can cancel.
        divisors = {key.divisor for x in self.exponents.values() for key in x}
        sharers = Counter(g for divisor in divisors for g in Formula(divisor).generators)
        _require(all(isinstance(g, str) and count == 1 for g, count in sharers.items()))

    def _find_signs(self) -> None:
        sharers = Counter(f for call in self._algebraic for f in self._factors(call.arguments[0]))
        for call in self._algebraic:
            _require(all(map(self._is_free, call.generators)))
            powers = self._factors(call.arguments[0])
            # With a factor of its own, a root is tied to nothing but its base.
            if fraction(call) and any(sharers[f] == abs(e) == 1 for f, e in powers.items()):
                self.positive.append(call.arguments[0])
            else:
                _require(call.depth == 1)
                self.signed += powers
        _require(_coincidences([*self.signed, *self.positive]) <= _MOST_COINCIDENCES)

    def _logarithm(self, formula: Formula) -> dict[Logarithm, int]:
        """Of inner calls only exp may occur, and not as a factor, whose logarithm is rational."""
        inner = [g for g in formula.generators if isinstance(g, Call) and g != _PI]
        _require(all(call.function == "exp" and call.generators for call in inner))
        factors = self._factors(formula)
        _require(not any(len(f.numerator) == 1 and len(f.generators) > 1 for f in factors))
        return {Logarithm(f): e for f, e in factors.items()}

    def _exponent(self, call: Call) -> dict[Exponential, Fraction]:
        """The call's last argument, as rational multiples of linearly independent terms."""
        units: Mapping[Any, int] = {1j if call.function in CIRCULAR else 1: 1}
        if call.function not in _EXPONENTIAL:
            _require(call.function == "pow" and _is_plain(call))
            units = self._logarithm(call.arguments[0])
        above, below = call.arguments[-1]
        denominator, common, divisor = split_content(below)
        exponent = {}
        for monomial, c in above:
            powers = Counter(dict(monomial))
            powers.subtract(dict(common))
            left = {g: e for g, e in powers.items() if e}
            self._check_term(call, left, divisor)
            for unit, power in units.items():
                key = Exponential(unit, frozenset(left.items()), divisor)
                exponent[key] = Fraction(c * power, denominator)
        return exponent

    def _check_term(self, call: Call, powers: dict[Generator, int], divisor: Terms) -> None:
        inner = [g for g in powers if isinstance(g, Call) and g != _PI]
        for g in inner:  # a logarithm or an angle would undo the call
            _require(g.function in _EXPONENTIAL or (self._is_surd(g) and powers[g] == 1))
        inside = {*powers, *(g for x in inner for g in x.generators)}
        _require(inside.isdisjoint(Formula(divisor).generators))
        if divisor == ONE and not any(isinstance(g, str) for g in inside):
            # A constant term could give an algebraic number, as in cos(π/7), or a root.
            _require(not powers and call.function != "pow")

    def _is_surd(self, generator: Generator) -> bool:
        """Whether it is the square root of a prime."""
        if not isinstance(generator, Call) or generator.root != 2 or generator.generators:
            return False
        return self._factors(generator.arguments[0]) == {generator.arguments[0]: 1}

    def _is_free(self, generator: Generator) -> bool:
        """Whether no relation holds for it, so that polynomials in it factor as they seem to."""
        for expansions in (self.exponents, self.logarithms):
            if isinstance(generator, Call) and generator in expansions:
                own = expansions[generator].keys()
                return sum(not own.isdisjoint(x) for x in expansions.values()) == 1
        return generator not in self._algebraic or self._replaces_a_generator(generator)

    def _replaces_a_generator(self, root: Generator) -> bool:
        """Whether the root is as good as a parameter, as r = √(1 + a) is with a = r² − 1.

        Its base must be linear in a parameter or such a root, which no other call takes directly.
        """
        if not isinstance(root, Call) or not root.root:
            return False
        above, below = (_degrees(side) for side in root.arguments[0])
        return all(map(self._is_free, root.generators)) and any(
            degree == 1 == self._takers[g] and g not in below
            for g, degree in above.items()
            if isinstance(g, str) or g in self._algebraic
        )

    def _factors(self, formula: Formula) -> dict[Formula, int]:
        """The irreducible polynomials and the primes in a formula, with their powers."""
        if formula not in self._factorings:
            content, polynomials = factored(Scalar(formula, self._backend))
            numbers = _primes(abs(content.numerator))
            numbers.subtract(_primes(content.denominator))
            powers = {Formula(terms): e for terms, e in polynomials.items()}
            self._factorings[formula] = powers | {Formula.number(n): e for n, e in numbers.items()}
        return self._factorings[formula]


def fraction(call: Call) -> Fraction | None:
    """The exponent, if this is a rational power."""
    return call.arguments[1].constant if call.function == "pow" else None


def are_unrelated(generators: set[Generator]) -> bool:
    """Whether each call has a parameter to itself, and so is as good as a parameter."""
    calls = [g for g in generators if isinstance(g, Call)]
    uses = Counter([*generators, *(g for call in calls for g in call.generators)])
    return all(_owns_parameter(call, uses) for call in calls)


def _owns_parameter(call: Call, uses: Counter[Generator]) -> bool:
    return _is_plain(call) and any(uses[g] == 1 for g in call.generators)


def _is_plain(call: Call) -> bool:
    """Whether it holds no call, and is no power such as (−1)ᵗ, which has just a few values."""
    base = call.arguments[0].constant if call.function == "pow" else None
    return call.depth == 1 and (base is None or base > 0)


def _degrees(terms: Terms) -> dict[Generator, int]:
    """The highest power of each generator that stands in the terms themselves."""
    degrees: dict[Generator, int] = {}
    for monomial, _ in terms:
        for generator, exponent in monomial:
            degrees[generator] = max(exponent, degrees.get(generator, 0))
    return degrees


def _coincidences(formulas: Iterable[Formula]) -> int:
    """How many signs must come by chance, as the parameters have served for earlier ones."""
    seen, count = set[str](), 0
    for formula in dict.fromkeys(formulas):
        count += seen.issuperset(formula.parameters)
        seen.update(formula.parameters)
    return count


def _primes(number: int) -> Counter[int]:
    """The small prime factors, and the rest.

    That serves as a prime if it is no power and is coprime to the others, as is checked last.
    """
    powers = Counter[int]()
    for divisor in range(2, min(number + 1, 2**_TRIAL_BITS)):
        while number % divisor == 0:
            number //= divisor
            powers[divisor] += 1
    if number > 1:
        _require(number.bit_length() <= _MOST_BITS)
        context = Context(prec=_MOST_BITS // 4)
        for k in range(2, number.bit_length() // _TRIAL_BITS + 1):
            _require(round(context.power(number, context.divide(1, k))) ** k != number)
        powers[number] = 1
    return powers


def _require(is_known: bool) -> None:
    if not is_known:
        raise UnknownRelationsError
