"""Short sums as new variables: a formula in s₁ + t, …, s₈ + t has far fewer terms than one in t."""

from collections import Counter
from collections.abc import Iterator
from math import prod
from random import Random
from typing import NamedTuple

from gaussym.algebra.short import monomials, polynomials, splits
from gaussym.algebra.short.factors import Factorizer, mergers
from gaussym.algebra.short.forms import Form
from gaussym.algebra.short.monomials import Packed
from gaussym.algebra.short.polynomials import Polynomial
from gaussym.algebra.short.products import Factored, Ratio
from gaussym.algebra.short.work import Work

_MOST_TERMS = 4
"""In a sum that may become a variable."""

_RAREST = 2
"""How many variables' weights are looked at for such sums."""


_PRIME = 2**61 - 1
_POINT = Random(0).sample(range(1, _PRIME), monomials.MAX_VARIABLES)


class Shifted(NamedTuple):
    """A value in new variables, the sum that each stands for, and the variables that gave way."""

    value: Factored
    sums: dict[int, Polynomial]
    replaced: Packed = 0

    def has_zero(self, form: Form) -> bool:
        """Whether a bracket of the form is 0 once the sums are put in.

        It can be, because with u for 1 − a² the first power of a remains a variable.
        """
        point = list(_POINT)

        def term(m: Packed, c: int) -> int:
            return c * prod(pow(point[v], k, _PRIME) for v, k in monomials.exponents(m))

        def value(x: Form) -> int:
            result = term(x.ratio.up, x.ratio.top)
            result *= pow(term(x.ratio.down, x.ratio.bottom), -1, _PRIME)
            for bracket, k in x.brackets:
                total = sum(map(value, bracket.terms))
                result *= pow(pow(total, -1, _PRIME), -k, _PRIME)
            return result % _PRIME

        for variable, q in self.sums.items():
            point[variable] = sum(term(m, c) for m, c in q)
        try:
            value(form)
        except ValueError:  # 0 has no inverse
            return True
        return False


def shifted(x: Factored, factor: Factorizer) -> Shifted | None:
    """x with variables in place of some sums, if that leaves at most half of its terms."""
    work, x = factor.work, _merged(x, factor.work)
    before = _terms(x)
    if before < 3 * _MOST_TERMS:
        return None
    candidates = [q for q in dict.fromkeys(_known_sums(x, factor)) if len(q) <= _MOST_TERMS]
    uses = Counter(v for q in candidates for v in monomials.variables(polynomials.occurring(q)))
    choices = [(q, lone) for q in candidates if (lone := _lone_term(q, uses))]
    best = Shifted(x, {})
    useless = []
    for q, lone in choices:
        new = _with_variable(best, q, lone, work)
        if _terms(new.value) < _terms(best.value):
            best = new
        else:
            useless.append((q, lone))
    if len(useless) > 1:  # one by one they do not help, but together they may
        new = best
        for q, lone in useless:
            new = _with_variable(new, q, lone, work)
        best = min(best, new, key=lambda result: _terms(result.value))
    x = best.value
    if 2 * _terms(x) > before:
        return None
    value = Factored(x.ratio)
    for p, k in x.sums:
        value = value.times(factor(p).power(k))
    return best._replace(value=value)


def _terms(x: Factored) -> int:
    return sum(len(p) for p, _ in x.sums)


def _merged(x: Factored, work: Work) -> Factored:
    """x with 1 − a² in place of (1 − a)(1 + a)."""
    for (p, j), (q, k), product in list(mergers(x, work)):
        if j == k and (p, j) in x.sums and (q, k) in x.sums:
            x = x.over(Factored.of(p, k)).over(Factored.of(q, k)).times(Factored.of(product, k))
    return x


def _known_sums(x: Factored, factor: Factorizer) -> Iterator[Polynomial]:
    """The factors of x, those of its rarest variables' weights, and the bases of high powers."""
    for p, _ in x.sums:
        if len(p) <= _MOST_TERMS:
            yield p
            continue
        if not factor.work.affords(3 * len(p)):
            return
        for variable, _ in splits.by_frequency(p)[-_RAREST:]:
            groups = polynomials.by_degree(p, variable)
            weight = _merged(factor(groups[max(groups)]), factor.work)
            yield from (q for q, _ in weight.sums)
        for variable, bits in monomials.exponents(polynomials.occurring(p)):
            if bits > 2 and (base := _base(p, variable, factor.work)):
                yield base


def _base(p: Polynomial, variable: int, work: Work) -> Polynomial | None:
    """x + b/(n·a), if p = a·xⁿ + b·xⁿ⁻¹ + … for an n above 2, and that is a polynomial."""
    work.spend(len(p))
    groups = polynomials.by_degree(p, variable)
    n = max(groups)
    if n < 3 or n - 1 not in groups:
        return None
    x = monomials.power(variable)
    rest = polynomials.quotient(groups[n - 1], polynomials.scaled(groups[n], -x, n), work)
    return rest and polynomials.primitive(polynomials.add(rest, ((x, 1),)))[2]


def _lone_term(q: Polynomial, uses: Counter[int]) -> tuple[Packed, int] | None:
    """A term ±xᵈ of q that no other term shares x with. Of those, x is in the fewest other sums."""
    once = [variable for variable, count in splits.by_frequency(q) if count == 1]
    choices = [
        (uses[variable], m, c)
        for m, c in q
        for variable in once
        if abs(c) == 1 and monomials.support(m) == monomials.power(variable)
    ]
    return min(choices)[1:] if choices else None


def _with_variable(old: Shifted, q: Polynomial, lone: tuple[Packed, int], work: Work) -> Shifted:
    """The value with one more variable, for q; or as it was, if that is out of reach."""
    x, sums, replaced = old
    if polynomials.present(q) & replaced:
        return old  # it would bring back a variable that is gone
    used = x.ratio.up | x.ratio.down | sum(map(monomials.power, sums))
    for p in [*(p for p, _ in x.sums), *sums.values(), q]:
        used |= polynomials.occurring(p)
    variable = max(monomials.variables(used)) + 1
    if variable == monomials.MAX_VARIABLES or not work.affords(4 * _terms(x)):
        return old
    new = _substituted(x, q, lone, variable, work)
    return (
        Shifted(new, {**sums, variable: q}, replaced | monomials.support(lone[0])) if new else old
    )


def _substituted(
    x: Factored, q: Polynomial, lone: tuple[Packed, int], variable: int, work: Work
) -> Factored | None:
    """x with the lone term of q replaced, so that q becomes the new variable."""
    ((old, degree),) = monomials.exponents(lone[0])
    rest = tuple(term for term in q if term != lone)
    image = polynomials.scaled(
        polynomials.add(((monomials.power(variable), 1),), rest, -1), 0, lone[1]
    )
    result, height_of_q = Factored(x.ratio), monomials.largest(polynomials.occurring(q))
    room = polynomials.MAX_DEGREE - monomials.largest(x.ratio.up + x.ratio.down)
    for p, k in x.sums:
        groups = polynomials.by_degree(p, old)
        highest = max(groups) // degree
        # No exponent of the result, multiplied out, may outgrow its field.
        room -= abs(k) * (monomials.largest(polynomials.occurring(p)) + highest * height_of_q)
        if room < 0:
            return None
        # By Horner's rule, in the powers of the lone term.
        total: Polynomial = ()
        for height in reversed(range(highest + 1)):
            if work.is_spent:
                return None
            total = polynomials.multiply(total, image, work)
            for exponent in groups.keys() & range(height * degree, (height + 1) * degree):
                total = polynomials.add(
                    total, polynomials.scaled(groups[exponent], -height * lone[0])
                )
        number, monomial, primitive = polynomials.primitive(total)
        sums = ((primitive, 1),) if len(primitive) > 1 else ()
        result = result.times(Factored(Ratio(number, monomial), sums).power(k))
    return result
