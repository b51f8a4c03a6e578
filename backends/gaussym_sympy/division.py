"""Exact division and gcd of SymPy's sparse polynomials.

SymPy's `div` goes on after it is clear that there is a remainder. Its `gcd` is exponential in
the number of generators, used or not, and can raise HeuristicGCDFailed. So the common cases are
settled first, and SymPy's gcd sees only the generators that the answer has.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache
from heapq import heapify, heappop, heappush
from itertools import compress
from math import gcd as integer_gcd
from math import prod
from operator import gt, itemgetter, sub
from random import Random
from typing import Any, TypeAlias

from sympy import ZZ
from sympy.polys.galoistools import gf_gcd
from sympy.polys.polyerrors import HeuristicGCDFailed

Polynomial: TypeAlias = Any

_PRIME = 2**31 - 1


def degrees(p: Polynomial) -> tuple[int, ...]:
    return tuple(map(max, *p)) if len(p) > 1 else next(iter(p), ())


def divide(p: Polynomial, q: Polynomial) -> Polynomial | None:
    """p / q, or None as soon as a remainder is certain."""
    ring, quotient = p.ring, p.ring.zero
    if not p:
        return p
    room = tuple(map(sub, degrees(p), degrees(q)))
    if min(room) < 0 or ring.monomial_div(max(p), max(q)) is None:
        return None
    # From the lowest term up, since Python's heaps give the least item.
    (low, low_coefficient), *rest = sorted(q.items())
    remainder, heap = dict(p), list(p)
    heapify(heap)
    while heap:
        if not (coefficient := remainder.pop(monomial := heappop(heap))):
            continue
        shift = ring.monomial_div(monomial, low)
        factor, left = divmod(coefficient, low_coefficient)
        if shift is None or left or any(map(gt, shift, room)):
            return None
        quotient[shift] = factor
        # A division that fails can first run through a long power series.
        if len(quotient) == len(p) + 1 and not _values_divide(p, q):
            return None
        for other, c in rest:
            if (target := ring.monomial_mul(shift, other)) in remainder:
                remainder[target] -= factor * c
            else:
                remainder[target] = -factor * c
                heappush(heap, target)
    return quotient


def gcd(p: Polynomial, q: Polynomial, ring_of: Callable[[int], Any]) -> Polynomial:
    """The gcd, with a positive leading coefficient. `ring_of(n)` is a ring of n generators."""
    if len(p) == 1 or len(q) == 1:
        return _content(p, q)
    common = _content(p, q)
    p, q = sorted((x.quo_term(_content(x).LT) for x in (p, q)), key=len)
    inside = _generators_of_gcd(p, q)
    if not inside:
        return common
    # A divisor in the `inside` generators alone divides each coefficient of the others.
    pieces = sorted(_coefficients(p, inside, ring_of) + _coefficients(q, inside, ring_of), key=len)
    result = pieces[0]
    for piece in pieces[1:]:
        if divide(piece, result) is None:
            narrower = len(pieces) > 2 or len(result) == 1
            result = gcd(result, piece, ring_of) if narrower else _engine_gcd(result, piece)
    sign, lifted = 1 if result.LC > 0 else -1, p.ring.zero
    for exponents, coefficient in result.items():
        full = [0] * p.ring.ngens
        for i, exponent in zip(inside, exponents, strict=True):
            full[i] = exponent
        lifted[tuple(full)] = sign * coefficient
    return lifted * common


def _engine_gcd(p: Polynomial, q: Polynomial) -> Polynomial:
    try:
        return p.gcd(q)
    except HeuristicGCDFailed:
        return p.ring.dmp_inner_gcd(p, q)[0]


def _content(*polynomials: Polynomial) -> Polynomial:
    monomials = [monomial for p in polynomials for monomial in p]
    result = polynomials[0].ring.zero
    lowest = tuple(map(min, *monomials)) if len(monomials) > 1 else monomials[0]
    result[lowest] = ZZ(integer_gcd(*(int(c) for p in polynomials for c in p.values())))
    return result


def _generators_of_gcd(p: Polynomial, q: Polynomial) -> list[int]:
    """All generators but those that the gcd provably lacks.

    With numbers for the other generators, the gcd's image divides both images. It keeps its
    degree if p does, so coprime images prove that this degree is 0.
    """
    shared = [i for i, pair in enumerate(zip(degrees(p), degrees(q), strict=True)) if all(pair)]
    left, right = _images(p, shared), _images(q, shared)
    inside = []
    for i in sorted(shared, key=lambda i: len(left[i]) * len(right[i])):
        if not (left[i][0] and right[i][0]) or len(gf_gcd(left[i], right[i], _PRIME, ZZ)) > 1:
            inside.append(i)
        elif any(1 in Counter(map(itemgetter(i), x)).values() for x in (p, q)):
            return []  # the gcd divides each coefficient of this generator, and one is a monomial
    return sorted(inside)


def _images(p: Polynomial, generators: list[int]) -> dict[int, list[Any]]:
    """For each generator, p modulo a prime on the line through a fixed point along that axis."""
    point, highest = _point(p), degrees(p)
    images = {i: [0] * (highest[i] + 1) for i in generators}
    total = 0
    for exponents, coefficient in p.items():
        value, powers = int(coefficient), list(compress(enumerate(exponents), exponents))
        for i, exponent in powers:
            value = value * pow(point[i], exponent, _PRIME) % _PRIME
        total += value
        for i, exponent in powers:
            if i in images:
                images[i][exponent] += value
    return {
        i: [ZZ(c % _PRIME) for c in (*image[:0:-1], total - sum(image))]
        for i, image in images.items()
    }


def _coefficients(p: Polynomial, inside: list[int], ring_of: Callable[[int], Any]) -> list[Any]:
    outside = [i not in inside for i in range(p.ring.ngens)]
    groups: defaultdict[tuple[int, ...], Any] = defaultdict(lambda: ring_of(len(inside)).zero)
    for exponents, coefficient in p.items():
        groups[tuple(compress(exponents, outside))][tuple(exponents[i] for i in inside)] = (
            coefficient
        )
    return list(groups.values())


def _values_divide(p: Polynomial, q: Polynomial) -> bool:
    point = [value % 251 + 2 for value in _point(p)]
    top, bottom = (
        sum(int(c) * prod(map(pow, point, exponents)) for exponents, c in x.items()) for x in (p, q)
    )
    return bool(top % bottom == 0 if bottom else top == 0)


def _point(p: Polynomial) -> list[int]:
    return _seeded_point(p.ring.ngens)


@cache
def _seeded_point(generators: int) -> list[int]:
    return Random(0).sample(range(2, _PRIME), generators)
