"""Small polynomials as plain tuples, which the search can take apart and use as keys.

The search looks at thousands of small parts of a formula. To pass each through a backend would
cost more than the arithmetic does.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from heapq import heapify, heappop, heappush
from itertools import pairwise
from math import gcd, isqrt
from typing import TypeAlias

from gaussym.algebra.short import monomials
from gaussym.algebra.short.monomials import BITS, FIELD, MAX_VARIABLES, TOP_BITS, Packed
from gaussym.algebra.short.work import Work

Polynomial: TypeAlias = tuple[tuple[Packed, int], ...]
"""Pairs of a monomial and its coefficient, with the leading term first."""

MAX_DEGREE = FIELD // 16
"""The highest exponent in a formula to search, which leaves room for products of its parts."""


def from_terms(terms: Mapping[Packed, int]) -> Polynomial:
    return tuple(sorted([term for term in terms.items() if term[1]], reverse=True))


def add(p: Polynomial, q: Polynomial, weight: int = 1) -> Polynomial:
    """p + weight·q."""
    total = dict(p)
    for m, c in q:
        total[m] = total.get(m, 0) + weight * c
    return from_terms(total)


def multiply(p: Polynomial, q: Polynomial, work: Work) -> Polynomial:
    work.spend(len(p) * len(q) + 4)
    total: defaultdict[Packed, int] = defaultdict(int)
    for m, c in p:
        for n, d in q:
            total[m + n] += c * d
    return from_terms(total)


def scaled(p: Polynomial, monomial: Packed, number: int = 1) -> Polynomial:
    return tuple([(m + monomial, c * number) for m, c in p])


def occurring(p: Polynomial) -> Packed:
    """A monomial of all the variables. An exponent is 1 exactly where p is linear."""
    union = 0
    for m, _ in p:
        union |= m
    return union


def present(p: Polynomial) -> Packed:
    """The product of the variables that occur, each once."""
    return monomials.support(occurring(p))


def primitive(p: Polynomial) -> tuple[int, Packed, Polynomial]:
    """Non-zero p as c·m·rest, where the rest has no content and a positive leading coefficient."""
    common = p[-1][0]
    for m, _ in p:
        if not common:
            break
        common = monomials.gcd(common, m)
    content = gcd(*[c for _, c in p]) * (1 if p[0][1] > 0 else -1)
    if content == 1 and not common:
        return 1, 0, p
    return content, common, tuple([(m - common, c // content) for m, c in p])


def by_degree(p: Polynomial, variable: int) -> dict[int, Polynomial]:
    """The terms, grouped by their exponent of the variable."""
    groups: defaultdict[int, list[tuple[Packed, int]]] = defaultdict(list)
    shift = BITS * variable
    for term in p:
        groups[term[0] >> shift & FIELD].append(term)
    return {exponent: tuple(group) for exponent, group in groups.items()}


def coefficients(p: Polynomial, variable: int) -> dict[int, Polynomial]:
    """The pₖ of p = Σ pₖ·xᵏ that are not 0, by k."""
    groups = by_degree(p, variable)
    return {k: scaled(group, -monomials.power(variable, k)) for k, group in groups.items()}


def quotient(p: Polynomial, q: Polynomial, work: Work) -> Polynomial | None:
    """p/q, if q divides p."""
    work.spend(2)
    for (m, c), (n, d) in (p[0], q[0]), (p[-1], q[-1]):
        if c % d or not monomials.divides(n, m):
            return None
    result = _divided(p, q, work, most_left=0)
    return result and tuple(result[0])


def with_remainder(
    p: Polynomial, q: Polynomial, variable: int, work: Work
) -> tuple[Polynomial, Polynomial] | None:
    """The s and r of p = s·q + r, with q's term of highest degree in the variable as its lead.

    None if the remainder has many more terms than p.
    """
    top = BITS * MAX_VARIABLES

    def ranked(terms: Polynomial) -> Polynomial:
        return from_terms({monomials.degree(m, variable) << top | m: c for m, c in terms})

    def unranked(terms: Iterable[tuple[Packed, int]]) -> Polynomial:
        return from_terms({m & (1 << top) - 1: c for m, c in terms})

    work.spend(2 * len(p) + len(q))
    result = _divided(ranked(p), ranked(q), work, most_left=len(p) + 2)
    return result and (unranked(result[0]), unranked(result[1]))


def _divided(
    p: Polynomial, q: Polynomial, work: Work, most_left: int
) -> tuple[list[tuple[Packed, int]], list[tuple[Packed, int]]] | None:
    """Long division. It gives up when the remainder, or the quotient, grows too long."""
    (lead, lead_coefficient), tail = q[0], q[1:]
    rest, pending = dict(p), [-m for m, _ in p]
    whole: list[tuple[Packed, int]] = []
    left: list[tuple[Packed, int]] = []
    work.spend(len(p) // 2 + 4)
    while pending:
        m = -heappop(pending)
        if not (c := rest.pop(m)):
            continue
        if c % lead_coefficient or not monomials.divides(lead, m):
            left.append((m, c))
        else:
            m, c = m - lead, c // lead_coefficient
            whole.append((m, c))
            work.spend(len(q) + 1)
            for n, d in tail:
                if m + n not in rest:
                    heappush(pending, -m - n)
                rest[m + n] = rest.get(m + n, 0) - c * d
        if len(left) > most_left or len(whole) > 2 * len(p) + 8 or 4 * m & TOP_BITS:
            return None
    return whole, left


def square_root(p: Polynomial, work: Work) -> Polynomial | None:
    """The r with r² = p and a positive leading coefficient, if there is one."""
    square, coefficient = p[0]
    lead, lead_coefficient = square // 2, isqrt(abs(coefficient))
    if lead & TOP_BITS or square % 2 or lead_coefficient**2 != coefficient:
        return None
    root, rest = [(lead, lead_coefficient)], dict(p[1:])
    pending = [-m for m in rest]
    heapify(pending)
    while pending:
        m = -heappop(pending)
        if not (c := rest.pop(m)):
            continue
        if c % (2 * lead_coefficient) or not monomials.divides(lead, m) or len(root) > len(p):
            return None
        m, c = m - lead, c // (2 * lead_coefficient)
        if 4 * m & TOP_BITS or not work.affords(2 * len(root)):
            return None
        for n, d in [*((n, 2 * d) for n, d in root[1:]), (m, c)]:
            if m + n not in rest:
                heappush(pending, -m - n)
            rest[m + n] = rest.get(m + n, 0) - c * d
        root.append((m, c))
    return tuple(root)


def series_divisor(p: Polynomial) -> Polynomial | None:
    """a − b, if p is a multiple of aⁿ + aⁿ⁻¹b + … + bⁿ for two terms a and b, and n is above 1."""
    if len(p) < 3:
        return None
    (m, c), (n, d) = p[:2]
    if not all(i - j == m - n and e * d == f * c for (i, e), (j, f) in pairwise(p)):
        return None
    return primitive(((m, c), (n, -d)))[2]
