"""Factor the parts of a formula, within a bound on the work.

Nearly every polynomial of a Gaussian model has degree 1 or 2 in some variable, and then a few
divisions factor it. The backend gets the others. Factors are unique, so all backends agree.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from math import isqrt, prod
from typing import Any

from gaussym.algebra.backend import Backend, trial_point
from gaussym.algebra.short import monomials, polynomials
from gaussym.algebra.short.polynomials import Polynomial
from gaussym.algebra.short.products import Factored, Power, Ratio
from gaussym.algebra.short.work import Work

# These keep the slowest backend's factorization to about a second.
_MAX_VARIABLES = 8
_MAX_TERMS = 150
_MAX_DEGREE = 64
_MAX_MIXED_DEGREE = 32  # in several variables
_MAX_BITS = 128

_MAX_MERGED_TERMS = 20
_MAX_MERGED_FACTORS = 12


class Factorizer:
    """Factors polynomials, and remembers them. What it cannot afford to factor stays whole."""

    def __init__(self, backend: Backend[Any], work: Work) -> None:
        self.backend, self.work = backend, work
        self._known: dict[Polynomial, Factored] = {}

    def __call__(self, p: Polynomial) -> Factored:
        """Non-zero p as a product."""
        self.work.spend(2 + len(p) // 8)
        if len(p) == 1:
            return Factored(Ratio(p[0][1], p[0][0]))
        if (result := self._known.get(p)) is None:
            self.work.spend(8 + 2 * len(p))
            number, monomial, rest = polynomials.primitive(p)
            sums = self._factored(p).sums if rest is p else self(rest).sums
            result = self._known[p] = Factored(Ratio(number, monomial), sums)
        return result

    def _factored(self, p: Polynomial) -> Factored:
        """The factors of a polynomial without content."""
        if self.work.is_spent or _has_lone_variable(p):
            return Factored.of(p)
        if (len(p) > 4 or not p[-1][0]) and polynomials.series_divisor(p):
            return Factored.of(p)  # 1 + r + r² + r³ says more than (1 + r)(1 + r²)
        for divisor in self._possible_divisors(p):
            if divisor != p and (rest := polynomials.quotient(p, divisor, self.work)):
                return self(divisor).times(self(rest))
        return Factored.of(p)

    def _possible_divisors(self, p: Polynomial) -> Iterator[Polynomial]:
        """Polynomials of which one divides p, if any does."""
        occurring = monomials.exponents(polynomials.occurring(p))
        variable, _ = min(occurring, key=lambda pair: pair[1])
        self.work.spend(8 + len(occurring) + 2 * len(p))
        coefficients = polynomials.coefficients(p, variable)
        # A factor that lacks the variable divides each of its coefficients.
        yield from (q for q, _ in self(min(coefficients.values(), key=len)).sums)
        degree = max(coefficients)
        if degree == 2:
            yield from self._from_roots(coefficients, variable)
        elif degree > 2:
            if root := polynomials.square_root(p, self.work):
                yield root
            yield from self._from_backend(p)

    def _from_roots(self, by_degree: dict[int, Polynomial], variable: int) -> Iterator[Polynomial]:
        """If ax² + bx + c has factors in x, then one divides 2ax + b + √(b² − 4ac)."""
        work, (c, b, a) = self.work, (by_degree.get(k, ()) for k in range(3))
        work.spend(6 * (len(a) + len(b) + len(c)))
        at_point = _value(b) ** 2 - 4 * _value(a) * _value(c)
        if isqrt(abs(at_point)) ** 2 != at_point or len(b) ** 2 + len(a) * len(c) > work.left:
            return
        square = polynomials.multiply(b, b, work)
        discriminant = polynomials.add(square, polynomials.multiply(a, c, work), -4)
        root = discriminant and polynomials.square_root(discriminant, work)
        if root is not None:
            slope = polynomials.add(polynomials.scaled(a, monomials.power(variable), 2), b)
            yield from (q for q, _ in self(polynomials.add(slope, root)).sums)

    def _from_backend(self, p: Polynomial) -> Iterator[Polynomial]:
        used = monomials.variables(polynomials.occurring(p))
        if len(used) > _MAX_VARIABLES or len(p) > _MAX_TERMS:
            return
        # The backend's first variable is the most significant, and here the last is.
        used.reverse()
        rows = [([monomials.degree(m, variable) for variable in used], c) for m, c in p]
        degree = max(sum(row) for row, _ in rows)
        most = _MAX_DEGREE if len(used) == 1 else _MAX_MIXED_DEGREE
        if degree > most or max(c.bit_length() for _, c in p) > _MAX_BITS:
            return
        if not self.work.affords(300 + len(used) ** 2 * degree * (len(p) + degree) // 4):
            return
        terms = [(tuple((i, e) for i, e in enumerate(row) if e), c) for row, c in rows]
        found = self.backend.factor(self.backend.polynomial(terms, len(used)), len(used))
        factors = sorted(
            tuple((sum(monomials.power(used[i], e) for i, e in powers), c) for powers, c in part)
            for part in (self.backend.terms(q) for q, _ in found)
        )
        self._remember(p, factors)
        yield from factors

    def _remember(self, p: Polynomial, factors: list[Polynomial]) -> None:
        """Note the factors of p, and of each quotient on the way, so that none is asked again."""
        chain = []
        for q in factors:
            self._known[q] = Factored.of(q)
            while len(p) > 1 and (rest := polynomials.quotient(p, q, self.work)):
                chain.append((p, q))
                p = rest
        product = self(p)
        for whole, q in reversed(chain):
            product = self._known[whole] = product.times(Factored.of(q))


def mergers(x: Factored, work: Work) -> Iterator[tuple[Power, Power, Polynomial]]:
    """The pairs of factors on one side of the bar whose product loses terms, with that product."""
    if len(x.sums) < 2:
        return
    alike: defaultdict[tuple[bool, int], list[Power]] = defaultdict(list)
    for p, k in x.sums:
        work.spend(2 + len(p) // 2)
        if len(p) <= _MAX_MERGED_TERMS:
            alike[k > 0, polynomials.present(p)].append((p, k))
    for group in alike.values():
        for (p, j), (q, k) in combinations(group[:_MAX_MERGED_FACTORS], 2):
            product = polynomials.multiply(p, q, work)
            are_conjugate = [(m, abs(c)) for m, c in p] == [(m, abs(c)) for m, c in q]
            if are_conjugate or len(product) <= max(len(p), len(q)):
                yield (p, j), (q, k), product


def _has_lone_variable(p: Polynomial) -> bool:
    """Whether p is linear in a variable that just one term has, which proves it irreducible."""
    seen = repeated = 0
    for m, _ in p:
        repeated |= seen & m
        seen |= m
    # What is left of the exponents after taking 1 from each shows where p is not linear.
    present = monomials.support(seen)
    return bool(present & ~repeated & ~monomials.support(seen - present))


def _value(p: Polynomial) -> int:
    point = trial_point(monomials.MAX_VARIABLES)
    return sum(c * prod([point[i] ** e for i, e in monomials.exponents(m)]) for m, c in p)
