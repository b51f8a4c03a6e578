"""High powers that lowest terms hide: in 1 − (1 − r)⁶, and in the closed form of a series."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial, reduce
from itertools import combinations_with_replacement
from math import prod
from typing import NamedTuple

from gaussym.algebra.short import monomials, polynomials
from gaussym.algebra.short.factors import Factorizer
from gaussym.algebra.short.polynomials import Polynomial
from gaussym.algebra.short.products import Factored
from gaussym.algebra.short.work import Work

_ONE: Polynomial = ((0, 1),)

_MOST_TERMS = 400
"""In the product that is looked at."""

_MOST_END_TERMS = 12
"""In the two coefficients from which a base is guessed."""

_MOST_VARIABLES = 3

_LONG_SERIES = 8


class PowerAndRest(NamedTuple):
    """A value as cofactor·(power + rest)^exponent."""

    cofactor: Factored
    power: Factored
    rest: Factored
    exponent: int


def series_divisors(p: Polynomial, work: Work) -> list[Polynomial]:
    """A few of x − 1 and x² − 1 that cancel most terms of a series in x, such as Σ (n − k)·xᵏ."""
    x = polynomials.present(p)
    if len(p) < _LONG_SERIES or monomials.count(x) > 1:
        return []
    best: list[Polynomial] = []
    fewest = len(p) // 2 + 1
    for count in 1, 2, 3:
        for steps in combinations_with_replacement((x, 2 * x), count):
            divisors: list[Polynomial] = [((step, 1), (0, -1)) for step in steps]
            product = reduce(partial(polynomials.multiply, work=work), divisors, p)
            if len(product) < fewest:
                best, fewest = divisors, len(product)
    return best


def powers_with_rests(x: Factored, factor: Factorizer) -> Iterator[PowerAndRest]:
    """The ways in which the factors of x that share a variable multiply to a power and a rest."""
    for variable, k, sums in _by_variable(x, factor)[:_MOST_VARIABLES]:
        p, part = _ONE, Factored(sums=tuple((q, 1) for q in sums))
        for q in sums:
            p = polynomials.multiply(p, q, factor.work)
        for base, n, multiplier, end in _guesses(p, variable, factor):
            multiple = polynomials.multiply(p, multiplier, factor.work)
            if terms := _split(multiple, base, n, variable, end, len(p) // 2, factor):
                whole = part.times(factor(multiplier))
                yield PowerAndRest(x.over(whole.power(k)), *terms, k)


def _by_variable(x: Factored, factor: Factorizer) -> list[tuple[int, int, list[Polynomial]]]:
    """A variable, an exponent, and the sums that have both, if their product may hold a cube."""
    groups: defaultdict[tuple[int, int], list[Polynomial]] = defaultdict(list)
    heights: defaultdict[tuple[int, int], int] = defaultdict(int)
    for p, k in x.sums:
        factor.work.spend(4 + len(p))
        for variable, bits in monomials.exponents(polynomials.occurring(p)):
            groups[variable, k].append(p)
            heights[variable, k] += bits
    return [
        (*key, groups[key])
        for key in sorted(groups, key=lambda key: -heights[key])
        if 2 < heights[key] <= polynomials.MAX_DEGREE
        and prod(map(len, groups[key])) > 2
        and sum(map(len, groups[key])) <= _MOST_TERMS
        and factor.work.left > min(prod(map(len, groups[key])), _MOST_TERMS**2 // 4)
    ]


def _guesses(
    p: Polynomial, variable: int, factor: Factorizer
) -> Iterator[tuple[Polynomial, int, Polynomial, bool]]:
    """A base u, an exponent n, a multiplier of p, and whether uⁿ has p's highest or lowest terms.

    If uⁿ = (a·x + b)ⁿ begins with g + h, then n·g + h is a multiple of u. The exponent is p's
    degree d, or one more if the rest has cancelled a term. A series 1 + u + … + uᵈ gives d·u + 1
    instead, and needs the multiplier u − 1; one in u² needs u² − 1.
    """
    work = factor.work
    work.spend(len(p))
    groups = polynomials.by_degree(p, variable)
    d = max(groups)
    if len(groups) <= max(d, 2):
        return
    for is_highest, (g, h) in (True, (groups[d], groups[d - 1])), (False, (groups[0], groups[1])):
        if len(g) + len(h) > _MOST_END_TERMS:
            continue
        for n in range(max(d, 3), d + 2):
            for u, _ in factor(polynomials.add(h, g, n)).sums:
                if not monomials.degree(polynomials.occurring(u), variable):
                    continue
                yield u, n, _ONE, is_highest
                if n == d and is_highest:
                    yield (
                        u,
                        d + 2,
                        polynomials.add(polynomials.multiply(u, u, work), _ONE, -1),
                        True,
                    )
                    for sign in 1, -1:
                        shifted = polynomials.add(u, _ONE, sign)
                        if base := polynomials.quotient(shifted, ((0, d),), work):
                            yield base, d + 1, polynomials.add(base, _ONE, sign), True


def _split(
    p: Polynomial,
    base: Polynomial,
    n: int,
    variable: int,
    is_highest: bool,
    most: int,
    factor: Factorizer,
) -> tuple[Factored, Factored] | None:
    """The multiple of baseⁿ that begins as p does, and a rest of at `most` so many terms."""
    work = factor.work
    work.spend(len(p))
    # The coefficients of a power that is really there are about as long as those of p.
    if n * (_bits(base) - 1) > 2 * _bits(p) + 8:
        return None
    ends = (polynomials.by_degree(q, variable) for q in (p, base))
    end_of_p, end_of_base = (groups[max(groups) if is_highest else min(groups)] for groups in ends)
    weight = factor(end_of_p).over(factor(end_of_base).power(n))
    height = n * monomials.largest(polynomials.occurring(base))
    if weight.denominator.sums or height > polynomials.MAX_DEGREE:
        return None
    top, up, bottom, down = weight.ratio
    power: Polynomial = ((up, top),)
    for q, k in (*weight.sums, (base, n)):
        for _ in range(k):
            if work.is_spent or len(power) > len(p) + 2:
                return None
            power = polynomials.multiply(power, q, work)
    rest = polynomials.add(polynomials.scaled(p, down, bottom), power, -1)
    if not 0 < len(rest) <= most:
        return None
    return weight.times(factor(base).power(n)), factor(rest).over(weight.denominator)


def _bits(p: Polynomial) -> int:
    return max(c.bit_length() for _, c in p)
