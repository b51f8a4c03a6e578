"""Denominators, kept as products of known factors.

In elimination a few determinants make up every denominator. Keeping them apart turns common
denominators into bookkeeping, and most gcds into trial divisions.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from math import comb, prod
from operator import lt, sub
from weakref import WeakValueDictionary

from gaussym.algebra.rational.ring import Polynomial, Ring

# A proof of irreducibility costs a few gcds, so it is for factors that keep coming back.
_GCDS_BEFORE_PROOF = 3
_FEW_TERMS = 32

_factors: WeakValueDictionary[tuple[object, ...], Factor] = WeakValueDictionary()


class Factor:
    """A polynomial of several terms, with no content and a positive leading coefficient.

    `irreducible` is true only where that is proved. Other factors may share divisors. `highest`
    has its degree in each generator, and `absent` is a generator that it lacks, if there is one.
    `pieces` are the factors that it has been seen to split into, if any.
    """

    def __init__(self, polynomial: Polynomial, highest: Sequence[int], total_degree: int) -> None:
        self.polynomial, self.highest, self.total_degree = polynomial, highest, total_degree
        self.absent = next((i for i in reversed(range(len(highest))) if not highest[i]), None)
        self.irreducible, self.gcds = False, 0
        self.pieces: list[Factor] = []


def factor_of(ring: Ring[Polynomial], p: Polynomial, irreducible: bool) -> Factor:
    """The one `Factor` in use for this polynomial, so that denominators compare by identity."""
    highest = ring.backend.highest(p, ring.generators)
    key: tuple[object, ...] = ring, ring.size(p), hash(tuple(highest))
    # Different polynomials can agree in all of that, and then take the next key that is free.
    while (factor := _factors.get(key)) and not ring.equal(factor.polynomial, p):
        key = (*key, None)
    if factor is None:
        factor = _factors[key] = Factor(p, highest, ring.backend.total_degree(p))
    factor.irreducible |= irreducible
    return factor


class Denominator:
    """A single positive term, times powers of factors. Entries share these by identity."""

    __slots__ = ("_expanded", "factors", "term")

    def __init__(self, term: Polynomial, factors: Mapping[Factor, int]) -> None:
        self.term, self.factors = term, factors
        self._expanded = None if factors else term

    def expanded(self, ring: Ring[Polynomial]) -> Polynomial:
        if self._expanded is None:
            self._expanded = _product(ring, self.term, self.factors)
        return self._expanded


def from_polynomial(ring: Ring[Polynomial], p: Polynomial) -> tuple[bool, Denominator]:
    """Whether non-zero p has a negative leading coefficient, and ±p as a denominator."""
    ring.require_listable(p)  # the search for factors of millions of terms takes minutes
    single = ring.size(p) == 1
    content = p if single else ring.backend.content(p, ring.generators)
    negative = ring.backend.coefficients(content)[0] < 0
    term = _shared_one(ring, ring.negate(content) if negative else content)
    if single:
        return negative, Denominator(term, {})
    primitive = p if term is ring.one and not negative else ring.quotient(p, content)
    return negative, Denominator(term, Counter(_split(ring, primitive)))


def product(ring: Ring[Polynomial], d: Denominator, e: Denominator) -> Denominator:
    factors = dict(d.factors)
    for factor, exponent in e.factors.items():
        factors[factor] = factors.get(factor, 0) + exponent
    return Denominator(ring.multiply(d.term, e.term), factors)


def common(
    ring: Ring[Polynomial], denominators: Sequence[Denominator]
) -> tuple[Denominator, list[Polynomial]]:
    """A common multiple of the denominators, and what each must be multiplied by to give it."""
    term = ring.one
    factors: dict[Factor, int] = {}
    for d in denominators:
        if term is ring.one:
            term = d.term
        elif d.term is not ring.one and d.term is not term:
            term = ring.lcm(term, d.term)
        for factor, exponent in d.factors.items():
            if exponent > factors.get(factor, 0):
                factors[factor] = exponent
    multipliers = [
        _product(
            ring,
            ring.one if d.term is term else _shared_one(ring, ring.quotient(term, d.term)),
            {factor: exponent - d.factors.get(factor, 0) for factor, exponent in factors.items()},
        )
        for d in denominators
    ]
    return Denominator(term, factors), multipliers


def cancel(
    ring: Ring[Polynomial], numerator: Polynomial, d: Denominator
) -> tuple[Polynomial, Denominator]:
    """Bring a non-zero numerator over d to lowest terms. If it already is, d itself comes back."""
    original, term, factors = numerator, d.term, d.factors
    if numerator is ring.one or (term is ring.one and not factors):
        return numerator, d
    if term is not ring.one:
        shared = ring.gcd(numerator, term)
        if not ring.equal(shared, ring.one):
            numerator = ring.quotient(numerator, shared)
            term = _shared_one(ring, ring.quotient(term, shared))
    if factors and ring.size(numerator) > 1:  # each multiple of a factor has several terms
        numerator, factors = _cancel_factors(ring, numerator, factors)
    return numerator, d if numerator is original else Denominator(term, factors)


def _cancel_factors(
    ring: Ring[Polynomial], numerator: Polynomial, factors: Mapping[Factor, int]
) -> tuple[Polynomial, dict[Factor, int]]:
    pending = list(factors.items())
    kept: dict[Factor, int] = {}
    while pending:
        factor, exponent = pending.pop()
        if factor.pieces:
            pending += [(piece, exponent) for piece in factor.pieces]
            continue
        while exponent and (quotient := _divided(ring, numerator, factor)) is not None:
            numerator, exponent = quotient, exponent - 1
        if not exponent:
            continue
        if not factor.irreducible:
            shared = ring.gcd(numerator, factor.polynomial)
            if ring.size(shared) > 1:
                parts = (ring.quotient(factor.polynomial, shared), shared)
                factor.pieces = [piece for part in parts for piece in _split(ring, part)]
                pending.append((factor, exponent))
                continue
            factor.gcds += 1
            if factor.gcds == _GCDS_BEFORE_PROOF:
                factor.irreducible = ring.backend.proves_irreducible(factor.polynomial)
        kept[factor] = kept.get(factor, 0) + exponent
    return numerator, kept


def _divided(ring: Ring[Polynomial], p: Polynomial, factor: Factor) -> Polynomial | None:
    """p / factor, or None. Nearly all trial divisions fail, so quick tests come first."""
    backend = ring.backend
    if ring.size(p) > _FEW_TERMS:
        highest = backend.highest(p, ring.generators)
        if any(map(lt, highest, factor.highest)):
            return None
        exponents = [int(x) + 1 for x in map(sub, highest, factor.highest) if x]
        return ring.divide(p, factor.polynomial, max(exponents, default=1), prod(exponents))
    # If the factor lacks x, it divides ∂p/∂x too, which is impossible if that is a single term.
    absent = factor.absent
    if absent is not None and ring.size(backend.derivative(p, absent, ring.generators)) == 1:
        return None
    if (degree := backend.total_degree(p)) < factor.total_degree:
        return None
    terms = comb(degree - factor.total_degree + ring.generators, ring.generators)
    return ring.divide(p, factor.polynomial, degree, terms)


def _split(ring: Ring[Polynomial], p: Polynomial) -> list[Factor]:
    """The factors of p that can be had without factoring.

    If p = g·x + h is linear in some x, then p / gcd(g, h) is irreducible. A determinant is
    linear in each parameter that fills one cell, so this often splits it completely.
    """
    factors: list[Factor] = []
    while ring.size(p) > 1:
        whole = factor_of(ring, p, irreducible=False)
        if whole.irreducible or 1 not in whole.highest:
            return [*factors, whole]
        content = ring.gcd(p, ring.derivative(p, whole.highest.index(1)))
        if ring.size(content) == 1:
            whole.irreducible = True
            return [*factors, whole]
        factors.append(factor_of(ring, ring.quotient(p, content), irreducible=True))
        p = content
    return factors


def _product(ring: Ring[Polynomial], term: Polynomial, factors: Mapping[Factor, int]) -> Polynomial:
    for factor, exponent in factors.items():
        for _ in range(exponent):
            term = ring.multiply(term, factor.polynomial)
    return term


def _shared_one(ring: Ring[Polynomial], term: Polynomial) -> Polynomial:
    return ring.one if ring.equal(term, ring.one) else term
