"""The ways to split a polynomial into a sum of parts that may factor or cancel."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from fractions import Fraction
from typing import TypeAlias

from gaussym.algebra.short import monomials, polynomials
from gaussym.algebra.short.factors import Factorizer
from gaussym.algebra.short.monomials import Packed
from gaussym.algebra.short.polynomials import Polynomial
from gaussym.algebra.short.products import Factored, Ratio
from gaussym.algebra.short.work import Work

Split: TypeAlias = tuple[Polynomial, ...]
"""Polynomials whose sum is the one that was split."""

# What `polynomials.occurring` shows of a variable with the exponents 1 and 2, or 2 and 4.
_FIRST_AND_SECOND = 1 | 2
_QUADRATIC = _FIRST_AND_SECOND, 2 | 4

_FEW_TERMS = 14
_MANY_TERMS = 48
_MOST_TRIED = 4
"""How many variables are tried in a polynomial of many terms, or as the lead of a divisor."""


def by_frequency(p: Polynomial) -> list[tuple[int, int]]:
    """Each variable with the number of terms that have it, the most frequent first."""
    counts = sum([monomials.support(m) for m, _ in p[: monomials.FIELD // 2]])
    return sorted(monomials.exponents(counts), key=lambda pair: -pair[1])


def by_variable(p: Polynomial, variable: int) -> Split:
    """The terms with the variable, and those without."""
    field = monomials.power(variable, monomials.FIELD)
    return tuple([t for t in p if t[0] & field]), tuple([t for t in p if not t[0] & field])


def by_source(p: Polynomial, excluded: Packed, factor: Factorizer) -> Split | None:
    """p as Σ weight·source, for variables of which each term has exactly one, to the power 1.

    A covariance is such a sum over variances, and a mean over data. Sources with the same weight
    stay together. Of several sets of sources the one with the most members is likely to be taken,
    because the rarest variables come first, and among those the last in the alphabet.
    """
    factor.work.spend(10 + 4 * len(p))
    occurring = polynomials.occurring(p)
    present = monomials.support(occurring)
    free = present & ~monomials.support(occurring - present) & ~monomials.support(excluded)
    supports = [monomials.support(m) & free for m, _ in p]
    if not all(supports):
        return None
    order = [variable for variable, _ in reversed(by_frequency(p))]
    sources = _exact_cover(supports, free, order, factor.work, Work(3 * len(order)))
    if sources is None:
        return None
    groups: defaultdict[Polynomial, list[tuple[Packed, int]]] = defaultdict(list)
    for variable in sources:
        factor.work.spend(4 + len(p) // 2)
        terms, _ = by_variable(p, variable)
        sign = 1 if terms[0][1] > 0 else -1
        groups[polynomials.scaled(terms, -monomials.power(variable), sign)] += terms
    parts = tuple(tuple(sorted(group, reverse=True)) for group in groups.values())
    return parts if len(parts) > 1 else None


def _exact_cover(
    terms: list[Packed], free: Packed, order: list[int], work: Work, tries: Work
) -> list[int] | None:
    """Some of the `free` variables, of which each term has exactly one."""
    if not terms:
        return []
    work.spend(4 + len(terms))
    choices = min([m & free for m in terms], key=int.bit_count)
    for variable in order:
        if choices & (x := monomials.power(variable)) and tries.affords(1):
            beside = 0
            for m in terms:
                beside |= m if m & x else 0
            rest = [m for m in terms if not m & x]
            if (others := _exact_cover(rest, free & ~beside, order, work, tries)) is not None:
                return [variable, *others]
    return None


def unrelated(p: Polynomial) -> Split:
    """The groups of terms that have no variable in common."""
    groups: list[Packed] = []
    supports = [monomials.support(m) for m, _ in p]
    for joined in supports:
        apart = [group for group in groups if not group & joined]
        groups = [*apart, joined | sum([group for group in groups if group & joined])]
    return tuple(
        tuple([term for term, s in zip(p, supports, strict=True) if s & group or s == group])
        for group in groups
    )


def groupings(p: Polynomial) -> Iterator[Split]:
    """Ways to sort the terms into groups: by a variable, by its powers, by sign, or one aside."""
    counts = by_frequency(p)
    if len(p) > _MANY_TERMS:
        counts = counts[:_MOST_TRIED] + counts[_MOST_TRIED:][-_MOST_TRIED:]
    occurring = polynomials.occurring(p)
    for variable, _ in counts:
        yield by_variable(p, variable)
        if monomials.degree(occurring, variable) > 1:
            yield tuple(polynomials.by_degree(p, variable).values())
    yield unrelated(p)
    yield tuple([t for t in p if t[1] > 0]), tuple([t for t in p if t[1] < 0])
    if len(p) > 3:
        for i in range(len(p)) if len(p) <= _FEW_TERMS else [len(p) - 1]:
            yield p[:i] + p[i + 1 :], p[i : i + 1]


def squares(p: Polynomial, factor: Factorizer) -> Iterator[Split]:
    """ax² + bx + c as a(x + b/2a)² and a rest, wherever that square is a polynomial."""
    work, tried = factor.work, 0
    for variable, _ in reversed(by_frequency(p)):
        if monomials.degree(polynomials.occurring(p), variable) not in _QUADRATIC:
            continue
        if (tried := tried + 1) > _MOST_TRIED and len(p) > _FEW_TERMS:
            return
        work.spend(2 * len(p))
        groups = polynomials.by_degree(p, variable)
        highest = max(groups)
        if highest % 2 or groups.keys() != {0, highest // 2, highest}:
            continue
        a, b = groups[highest], groups[highest // 2]
        if len(b) ** 2 > 8 * len(p) * len(a) or len(b) ** 2 > work.left:
            continue
        square = polynomials.multiply(b, b, work)
        if c := polynomials.quotient(square, polynomials.scaled(a, 0, 4), work):
            rest = polynomials.add(groups[0], c, -1)
            # A square that needs new terms to be taken away again explains nothing.
            if dict(rest).keys() <= dict(groups[0]).keys():
                yield polynomials.add(p, rest, -1), rest


def squares_from_products(p: Polynomial, work: Work) -> Iterator[tuple[Ratio, Split]]:
    """A number m, and m·p as a square and a rest, as in n·Σx² − (Σx)².

    The square is not that of p's own terms in x², but the one that has p's terms xy, xz and yz.
    """
    occurring, terms = polynomials.occurring(p), dict(p)
    quadratic = [v for v, bits in monomials.exponents(occurring) if bits == _FIRST_AND_SECOND]
    for variable in quadratic[:2]:
        work.spend(2 * len(p))
        groups = polynomials.by_degree(p, variable)
        b, (lead, _) = groups.get(1, ()), groups[max(groups)][0]
        if max(groups) != 2 or not 2 < len(b) + 1 <= 2 * len(p) // len(b or p):
            continue
        if not (cross := terms.get(b[0][0] + b[1][0] - lead)):
            continue
        # The square is (2a + b)²/(4a), for the term a = b₀b₁/(2·cross).
        a = Fraction(b[0][1] * b[1][1], 2 * cross)
        root = polynomials.add(polynomials.scaled(b, 0, a.denominator), ((lead, 2 * a.numerator),))
        square = polynomials.quotient(polynomials.multiply(root, root, work), ((lead, 1),), work)
        m = 4 * a.numerator * a.denominator
        rest = square and polynomials.add(polynomials.scaled(p, 0, m), square, -1)
        if square and rest and len(rest) < len(p):
            yield Ratio(m), (square, rest)


def multiples(p: Polynomial, divisor: Polynomial, work: Work) -> Iterator[Split]:
    """p as a multiple of the divisor and a remainder, with several of its terms as the lead."""
    leads: dict[Packed, int] = {}
    for variable, _ in reversed(by_frequency(divisor)):
        work.spend(len(divisor))
        _, lead = max((monomials.degree(m, variable), m) for m, _ in divisor)
        leads.setdefault(lead, variable)
        if len(leads) == _MOST_TRIED:
            break
    for lead, variable in leads.items():
        work.spend(len(p) // 2)
        if any(monomials.divides(lead, m) for m, _ in p) and (
            result := polynomials.with_remainder(p, divisor, variable, work)
        ):
            yield polynomials.add(p, result[1], -1), result[1]


def partial_fractions(p: Polynomial, below: Factored, factor: Factorizer) -> Iterator[Split]:
    """p as r·g and a multiple of f, so that p/(f·g) is r/f and a fraction over g.

    Here f is a factor of the denominator, and r is p/g where f is 0.
    """
    work = factor.work
    if len(below.sums) < 2 or len(p) > _MANY_TERMS:
        return
    for f, _ in below.sums:
        for variable, exponent in monomials.exponents(polynomials.occurring(f))[:_MOST_TRIED]:
            others = [
                q
                for q, k in below.sums
                if q != f and monomials.degree(polynomials.occurring(q), variable)
                for _ in range(k)
            ]
            if exponent > 1 or not 0 < sum(map(len, others)) <= _FEW_TERMS:
                continue
            g = others[0]
            for q in others[1:]:
                g = polynomials.multiply(g, q, work)
            top, bottom = (polynomials.with_remainder(x, f, variable, work) for x in (p, g))
            if not (top and bottom and top[1] and bottom[1]):
                continue
            if residue := polynomials.quotient(top[1], bottom[1], work):
                part = polynomials.multiply(residue, g, work)
                yield part, polynomials.add(p, part, -1)


def at_zero(p: Polynomial, below: Factored, work: Work) -> Iterator[Split]:
    """p/below as its value at x = 0 and a rest, for a variable x that one factor alone has.

    That takes the term with x out of a sum such as Σ nᵢ/(1 + (nᵢ − 1)·r).
    """
    counts = sum(polynomials.present(f) for f, _ in below.sums)
    for f, k in below.sums if len(below.sums) > 1 else ():
        own = [v for v, _ in by_frequency(f) if monomials.degree(counts, v) == 1]
        for variable in own[:2]:
            work.spend(len(p))
            (_, part), (_, f_at_zero) = by_variable(p, variable), by_variable(f, variable)
            for _ in range(k):
                whole = part and f_at_zero and polynomials.quotient(part, f_at_zero, work)
                part = polynomials.multiply(whole or (), f, work)
            if part:
                yield part, polynomials.add(p, part, -1)
                return


def inner_factors(p: Polynomial, factor: Factorizer) -> list[Polynomial]:
    """The sums that divide a variable's leading coefficient in p, the most frequent first."""
    found = Counter[Polynomial]()
    for variable, count in by_frequency(p):
        if count > 1:
            factor.work.spend(len(p))
            groups = polynomials.by_degree(p, variable)
            found.update(q for q, _ in factor(groups[max(groups)]).sums)
    return sorted(found, key=lambda q: (-found[q], len(q)))


def around_inner_factors(p: Polynomial, factor: Factorizer) -> Iterator[Split]:
    """p as a product of sums and a rest, even where the two have terms that merged."""
    if len(p) > 3:
        for divisor in inner_factors(p, factor)[: 8 if len(p) <= _MANY_TERMS else 2]:
            yield from multiples(p, divisor, factor.work)


def near_multiples(p: Polynomial, q: Polynomial, work: Work) -> Iterator[tuple[Ratio, Split]]:
    """Monomials m for which m·p is ±q but for a few terms, with that split of m·p.

    Then p/q is (±1 + rest/q)/m, as in Woodbury's identity.
    """
    work.spend(2 * len(q))
    if len(p) < 3 or len(q) > 2 * len(p):
        return
    terms, (lead, _) = dict(q), p[0]
    shifts = [m - lead for m, _ in q if monomials.divides(lead, m)]
    for shift in [m for m in shifts if monomials.count(m) < 3][:_MOST_TRIED]:
        work.spend(len(p))
        shifted = polynomials.scaled(p, shift)
        agreement = sum([1 if c * terms[m] > 0 else -1 for m, c in shifted if m in terms])
        if 2 * abs(agreement) > len(q):
            near = polynomials.scaled(q, 0, 1 if agreement > 0 else -1)
            if rest := polynomials.add(shifted, near, -1):
                yield Ratio(up=shift), (near, rest)
