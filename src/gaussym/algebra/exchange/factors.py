"""Factor a polynomial, and prove that some inequalities have no solution."""

from collections import Counter
from collections.abc import Collection, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from math import gcd, prod

import sympy

from gaussym.algebra import denominator
from gaussym.algebra.denominator import Denominator
from gaussym.algebra.exchange import Expr, to_sympy
from gaussym.algebra.field import Field
from gaussym.algebra.formula import Formula, Generator, Terms, ordered
from gaussym.algebra.scalar import Scalar
from gaussym.algebra.transport import writer


def factored(x: Scalar, most: int | None = None) -> tuple[Fraction, dict[Terms, int]]:
    """Non-zero x as a number times powers of irreducible polynomials.

    In each factor the first term of least degree is positive, as in 1 − a. A numerator of more
    than `most` terms only has its common term taken out.

    >>> number, powers = factored(Scalar("(2*a - 2)/(3*b^2)"))
    >>> number, [(Scalar(Formula(terms)), power) for terms, power in powers.items()]
    (Fraction(-2, 3), [(1 - a, 1), (b, -2)])
    """
    field = x.field
    numerator, below = field.parts(x.entry)
    if most is not None and field.size(numerator) > most:
        number, powers = _primitive(writer(field)(numerator).numerator)
    else:
        negative, above = denominator.factored(field.ring, numerator)
        number, powers = _refined(field, above)
        number = -number if negative else number
    divisor, divisors = _refined(field, below)
    powers.subtract(divisors)
    in_order = sorted(powers.items(), key=lambda pair: (pair[1] < 0, len(pair[0]), repr(pair[0])))
    return Fraction(number, divisor), {terms: power for terms, power in in_order if power}


def never_all_positive(values: Sequence[Scalar], positive: Collection[str]) -> bool:
    """Whether it is proved that no real parameters make all the values positive.

    The `positive` parameters are known to be so. Values in one parameter are decided exactly.

    >>> never_all_positive([Scalar("a - 2"), Scalar("1 - a^2")], ())
    True
    >>> never_all_positive([Scalar("-a^2 - v")], ()), never_all_positive([Scalar("-v")], {"v"})
    (False, True)
    """
    single: dict[Generator, list[Expr]] = {}
    for value in values:
        if not value or (not value.parameters and value.to_float() < 0):
            return True
        if not value.parameters:
            continue
        formula = value.formula()
        above, below = (_real(Formula(side), positive) for side in formula)
        if (above * below).is_nonpositive:
            return True
        if len(formula.generators) == 1:
            single.setdefault(formula.generators[0], []).append(above * below)
    return not all(map(_have_common_solution, single.values()))


def never_zero(formula: Formula) -> bool:
    """Whether it is proved that no real parameters make a polynomial 0, as for 1 + a + a².

    >>> [never_zero(Scalar(p).formula()) for p in ("1 + a + a^2", "1 + a^2 + b^2", "a^2 + b^2")]
    [True, True, False]
    """
    terms = formula.numerator
    if len(formula.generators) == 1 and formula.parameters:
        return not sympy.Poly(*to_sympy([formula])).count_roots()
    return not terms[-1][0] and all(c > 0 and all(e % 2 == 0 for _, e in m) for m, c in terms)


def _refined(field: Field, known: Denominator) -> tuple[int, Counter[Terms]]:
    """The factors that the arithmetic has found are small, so SymPy only finishes the job."""
    write = writer(field)
    pieces = [(write(known.term).numerator, 1)]
    for factor, power in known.factors.items():
        terms = write(factor.polynomial).numerator
        parts = [(terms, 1)] if factor.irreducible else _irreducible(terms)
        pieces += [(part, count * power) for part, count in parts]
    number, powers = 1, Counter[Terms]()
    for terms, power in pieces:
        content, own = _primitive(terms)
        number *= content**power
        powers.update({part: count * power for part, count in own.items()})
    return number, powers


def _irreducible(terms: Terms) -> list[tuple[Terms, int]]:
    generators = ordered(g for monomial, _ in terms for g, _ in monomial)
    dense = tuple((tuple(dict(m).get(g, 0) for g in generators), c) for m, c in terms)
    return [
        (
            tuple(
                (tuple((g, e) for g, e in zip(generators, exponents, strict=True) if e), int(c))
                for exponents, c in part.terms()
            ),
            count,
        )
        for part, count in _factor_list(dense)
    ]


@lru_cache(maxsize=256)
def _factor_list(dense: tuple[tuple[tuple[int, ...], int], ...]) -> list[tuple[Expr, int]]:
    ring = sympy.ring(sympy.symbols(f"g:{len(dense[0][0])}"), sympy.ZZ)[0]
    content, parts = ring.from_dict(dict(dense)).factor_list()
    return [(ring(content), 1), *parts]


def _primitive(terms: Terms) -> tuple[int, Counter[Terms]]:
    """A polynomial as an integer, powers of generators, and what is left."""
    _, lowest = min(terms, key=lambda term: sum(e for _, e in term[0]))
    content = gcd(*(c for _, c in terms)) * (1 if lowest > 0 else -1)
    shared = {g: min(dict(m).get(g, 0) for m, _ in terms) for g, _ in terms[0][0]}
    powers = Counter[Terms]({((((g, 1),), 1),): e for g, e in shared.items() if e})
    if len(terms) > 1:
        lowered = ((((g, e - shared.get(g, 0)) for g, e in m), c) for m, c in terms)
        powers[tuple((tuple((g, e) for g, e in m if e), c // content) for m, c in lowered)] = 1
    return content, powers


def _real(formula: Formula, positive: Collection[str]) -> Expr:
    (expression,) = to_sympy([formula])
    return expression.xreplace(
        {
            symbol: sympy.Symbol(symbol.name, real=True, positive=symbol.name in positive or None)
            for symbol in expression.free_symbols
            if symbol.is_real is None
        }
    )


def _have_common_solution(polynomials: Sequence[Expr]) -> bool:
    """Whether polynomials in one symbol are all positive somewhere: try between their roots."""
    (symbol,) = polynomials[0].free_symbols
    polys = [sympy.Poly(p, symbol) for p in polynomials]
    product, width = prod(polys, start=sympy.Poly(symbol)).sqf_part(), sympy.Integer(1)
    while True:
        spans = [span for span, _ in product.intervals(eps=width)]
        if all(left[1] < right[0] for left, right in pairwise(spans)):
            break
        width /= 1024
    points = [spans[0][0] - 1, *((a[1] + b[0]) / 2 for a, b in pairwise(spans)), spans[-1][1] + 1]
    allowed = [x for x in points if x > 0 or not symbol.is_nonnegative]
    return any(all(p.eval(x) > 0 for p in polys) for x in allowed)
