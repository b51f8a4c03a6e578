"""The one place where polynomials grow, and so where their size is bounded.

An engine may abort the process when memory runs out, so each result is bounded before the
engine is called.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from math import comb, inf, log2, prod
from operator import mul
from typing import Any, Generic, NewType

from gaussym.algebra.backend import Backend, P, Term
from gaussym.algebra.domain import Row, Rows
from gaussym.algebra.rational.cofactors import terms_by_gaps, terms_by_images
from gaussym.errors import TooLargeError
from gaussym.resources.budget import remaining, reserve, spend

Polynomial = NewType("Polynomial", object)
"""An engine's own polynomial: only its backend looks inside."""

MAX_DEGREE = 100_000
MAX_BITS = 10_000_000

_AUDIT_BYTES = 4_000_000  # reading the memory in use costs as much as a hundred small products
_LOW_DEGREE = 256  # up to here, the length of a quotient's coefficients is left out of account
_SAMPLED_TERMS = 200
_LISTED_TERM_BYTES = 1000  # a term as Python objects
_LONG_LIST_BYTES = 200_000_000
_DIVISION_WORK, _GCD_WORK = 40, 200  # for each term, in products of terms that take as long
_FEW_GENERATORS = 6
_OVERHEAD = 16  # in terms, for each result: its object, and a coefficient that may be long


class Ring(Generic[P]):
    """ℤ[x₀, …, xₙ₋₁] on a backend, within the budget."""

    def __init__(self, backend: Backend[P], generators: int) -> None:
        # Every generator gets a term, and every term has room for every generator.
        if (least := generators * backend.bytes_per_term(generators)) > _AUDIT_BYTES:
            reserve(least)
        self.backend = backend
        self.generators = generators
        self.size = self.backend.size
        self.equal = self.backend.equal
        self.zero = self.backend.polynomial([], generators)
        self.one = self.backend.polynomial([((), 1)], generators)
        self._term_bytes = backend.bytes_per_term(generators)
        self._allowance = self._credit = _AUDIT_BYTES // self._term_bytes

    def polynomial(self, terms: Sequence[Term]) -> P:
        self._charge(len(terms))
        return self.backend.polynomial(terms, self.generators)

    def integer(self, value: int) -> P:
        return self.one if value == 1 else self.polynomial([((), value)] if value else [])

    def negate(self, p: P) -> P:
        self._charge(self.size(p))
        return self.backend.negate(p)

    def derivative(self, p: P, generator: int) -> P:
        self._charge(self.size(p))
        return self.backend.derivative(p, generator, self.generators)

    def sum(self, polynomials: Sequence[P]) -> P:
        if len(polynomials) < 2:
            return polynomials[0] if polynomials else self.zero
        self._charge(sum(map(self.size, polynomials)))
        if len(polynomials) == 2:
            return self.backend.add(*polynomials)
        return self.backend.sum(polynomials)

    def multiply(self, p: P, q: P) -> P:
        if p is self.one or q is self.one:
            return q if p is self.one else p
        terms = self.size(p) * self.size(q)
        if terms > self._allowance:
            return self._large_product(*sorted((p, q), key=self.size))
        self._charge(terms)
        return self.backend.multiply(p, q)

    def combination(self, weights: Sequence[P], rows: Rows[P]) -> Row[P]:
        """Σ wᵢ·rowᵢ as a new row, bounded as one batch."""
        if len(rows) == 1 and weights[0] is self.one:
            self.hold(len(rows[0]))
            return dict(rows[0])
        size = self.size
        lengths = [sum(map(size, row.values())) for row in rows]
        terms = sum(map(mul, map(size, weights), lengths))
        if terms > self._allowance and max(map(size, weights)) > 1:
            # The bound may be far too high, so the products are taken one at a time.
            return self._cautious_combination(weights, rows)
        self._charge(terms * min(len(rows), 2), max(map(len, rows), default=0))
        return self.backend.product([dict(enumerate(weights))], rows, self.generators)[0]

    def product(self, left: Rows[P], right: Rows[P]) -> list[Row[P]]:
        """A B, for matrices of integers."""
        self.hold(len(left) * len({j for row in right for j in row}))
        return self.backend.product(left, right, self.generators)

    def solve(self, matrix: Rows[P], right: Rows[P]) -> list[tuple[Row[P], P]]:
        """A⁻¹B. By Hadamard's bound, a number in it is about as long as a column of A in all."""
        length = sum(max(map(self._norm, row.values())).bit_length() for row in matrix) // 8
        cells = len(matrix) * len({j for row in right for j in row})
        most = cells * (length + _OVERHEAD * self._term_bytes)
        if most > _AUDIT_BYTES and 2 * most > remaining():
            # The bound may be far too high, and the default is checked row by row.
            return Backend.solve(self.backend, matrix, right, self.generators)
        self._charge(cells * length // self._term_bytes, cells)
        return self.backend.solve(matrix, right, self.generators)

    def determinant(self, matrix: Rows[P]) -> P:
        return self.backend.determinant(matrix, self.generators)

    def rank(self, matrix: Rows[P], width: int) -> int:
        return self.backend.rank(matrix, width, self.generators)

    def dot(self, left: Sequence[P], right: Sequence[P]) -> P:
        """Σ pᵢ·qᵢ."""
        if len(left) == 1:
            return self.multiply(left[0], right[0])
        terms = sum(map(mul, map(self.size, left), map(self.size, right)))
        if terms > self._allowance or not left:
            return self.sum(list(map(self.multiply, left, right)))
        self._charge(2 * terms)
        return self.backend.sum(list(map(self.backend.multiply, left, right)))

    def power(self, p: P, exponent: int) -> P:
        """pᵏ, for k ≥ 0."""
        if exponent < 2 or p is self.one or not self.size(p):
            return p if exponent else self.one
        degrees = self.backend.degrees(p).values()
        if exponent * max(degrees, default=0) > MAX_DEGREE:
            raise TooLargeError(f"a power has a degree above the limit of {MAX_DEGREE:,}")
        bits = _checked_bits(min(exponent, 2 * MAX_BITS) * log2(self._norm(p)))
        # A term of pᵏ is a choice of k terms of p, and lies in the box of its degrees.
        terms = min(
            comb(exponent + self.size(p) - 1, self.size(p) - 1),
            prod(exponent * degree + 1 for degree in degrees),
        )
        self._charge(2 * terms * (self._term_bytes + bits // 8) // self._term_bytes)
        return self.backend.power(p, exponent)

    def quotient(self, p: P, q: P) -> P:
        """p/q, where q is known to divide p: as a gcd, which `gcd` has sized, or as one term."""
        quotient = self.backend.divide(p, q)
        assert quotient is not None
        return quotient

    def divide(self, p: P, q: P, degree: int | None = None, terms: float = inf) -> P | None:
        """p/q, or None if that is no polynomial.

        Two bounds on an exact quotient spare an estimate: in each generator its degree is below
        `degree`, and it has at most so many `terms`.
        """
        if self.size(q) == 1 or not self.size(p):
            return self.backend.divide(p, q)
        self._spend(_DIVISION_WORK * self.size(p))
        if degree is None:
            degree = int(max(self.backend.highest(p, self.generators)))
        if not self._ends_soon(p, q, degree):
            # A division that fails can first run through a long power series.
            if not self.backend.may_divide(p, q, self.generators):
                return None
            if degree > _LOW_DEGREE or terms > self._allowance:
                self._reserve_cofactors(p, q)
        return self.backend.divide(p, q)

    def gcd(self, p: P, q: P) -> P:
        """The gcd of non-zero p and q. An engine finds both cofactors on the way to it."""
        small = self._is_plainly_small
        if self.size(p) > 1 and self.size(q) > 1 and not (small(p, q) and small(q, p)):
            self._spend(_GCD_WORK * (self.size(p) + self.size(q)))
            self._reserve_cofactors(p, q)
        return self.backend.gcd(p, q)

    def lcm(self, p: P, q: P) -> P:
        return self.multiply(p, self.quotient(q, self.gcd(p, q)))

    def embed(self, polynomials: Sequence[P], places: Sequence[int]) -> list[P]:
        """Polynomials of another ring on the same backend, moved into this one."""
        self._charge(sum(map(self.size, polynomials)), len(polynomials))
        return self.backend.embed(polynomials, places, self.generators)

    def specialize(
        self, polynomials: Sequence[P], values: Mapping[int, Fraction]
    ) -> list[tuple[P, int]]:
        """Each p at xᵢ = values[i], as a polynomial over a positive integer."""
        heights = {i: log2(max(abs(v.numerator), v.denominator)) for i, v in values.items()}
        if sum(heights.values()) * MAX_DEGREE > 8 * MAX_BITS:
            for p in polynomials:
                degrees = self.backend.degrees(p).items()
                _checked_bits(sum(heights.get(i, 0) * degree for i, degree in degrees))
        self._charge(0, len(polynomials))
        return self.backend.specialize(polynomials, values, self.generators)

    def hold(self, entries: int) -> None:
        """Count cells that take memory without any arithmetic, as shared entries do."""
        self._charge(0, entries)

    def require_listable(self, p: P) -> None:
        """Refuse a polynomial that could never be shown, saved or converted within the budget."""
        if (size := self.size(p) * _LISTED_TERM_BYTES) > _LONG_LIST_BYTES:
            reserve(size)

    def _cautious_combination(self, weights: Sequence[P], rows: Rows[P]) -> Row[P]:
        total: Row[P] = {}
        for j in dict.fromkeys(j for row in rows for j in row):
            pairs = [(w, row[j]) for w, row in zip(weights, rows, strict=True) if j in row]
            if self.size(p := self.dot(*zip(*pairs, strict=True))):
                total[j] = p
        return total

    def _large_product(self, short: P, long: P) -> P:
        """A product whose bound, one term per pair of terms, may be far above its true size.

        If the bound does not fit, multiply by as many terms at a time as do fit.
        """
        self._spend(self.size(short) * self.size(long))
        term_bytes = self._term_bytes
        if self.size(short) > 16:
            term_bytes += (self._norm(short) * self._norm(long)).bit_length() // 8
        bytes_per_step = self.size(long) * term_bytes
        if 2 * self.size(short) * bytes_per_step < remaining():
            return self.backend.multiply(short, long)
        total, terms = self.zero, self.backend.terms(short)
        while terms:
            reserve(2 * (bytes_per_step + self.size(total) * term_bytes))
            count = max(1, int(remaining() / 8 / bytes_per_step))
            part, terms = self.polynomial(terms[:count]), terms[count:]
            total = self.sum([total, self.backend.multiply(part, long)])
        return total

    def _ends_soon(self, p: P, q: P, degree: int) -> bool:
        """Whether the long division of p by q is little work, even if it fails.

        Each step trades the divisor's leading term for one of its others, so a term of the
        quotient is a term of p and a choice of at most `degree` such trades.
        """
        # A gap to fill needs a degree of 3: (a² − 1)/(a − 1) has no more terms than a² − 1.
        if not 2 < degree <= _LOW_DEGREE:
            return degree <= 2
        return self.size(p) * comb(degree + self.size(q) - 1, degree) < self._allowance

    def _is_plainly_small(self, p: P, q: P) -> bool:
        """Whether the quotient of p by a divisor of q is too short to ask the budget about."""
        highest = list(map(int, self.backend.highest(p, self.generators)))
        if self._ends_soon(p, q, degree := max(highest)):
            return True
        return degree <= _LOW_DEGREE and prod(x + 1 for x in highest) < self._allowance

    def _reserve_cofactors(self, p: P, q: P) -> None:
        """Refuse unless gcd(p, q) and its cofactors fit, by the first estimate that says so."""
        of_p, of_q = self.backend.degrees(p), self.backend.degrees(q)
        shared = [i for i in of_p if i in of_q and max(of_p[i], of_q[i]) > 2]
        if not shared:
            return
        term_bytes = 2 * self._term_bytes
        if max(max(of_p[i], of_q[i]) for i in shared) > _LOW_DEGREE:
            term_bytes += max(self._norm(p), self._norm(q)).bit_length() // 8
        for count in (0, _SAMPLED_TERMS):
            size = term_bytes * max(
                terms_by_gaps(self.size(x), degrees, shared, self.backend.sample(x, count))
                for x, degrees in ((p, of_p), (q, of_q))
            )
            if size < _AUDIT_BYTES or size < remaining():
                return
        reserve(min(size, _LISTED_TERM_BYTES * (self.size(p) + self.size(q))))
        terms = self.backend.terms
        reserve(term_bytes * terms_by_images(terms(p), terms(q), shared))

    def _norm(self, p: P) -> int:
        return sum(map(abs, self.backend.coefficients(p)))

    def _spend(self, products: int) -> None:
        """In a few generators, formulas grow slowly and engines multiply them as dense arrays."""
        if self.generators > _FEW_GENERATORS:
            spend(products)

    def _charge(self, terms: int, results: int = 1) -> None:
        self._credit -= terms + _OVERHEAD * results
        if self._credit < 0:
            used, self._credit = self._allowance - self._credit, self._allowance
            self._spend(used)
            reserve(terms * self._term_bytes)


@lru_cache(maxsize=256)
def ring_of(backend: Backend[Any], generators: int) -> Ring[Any]:
    """One ring for each size, so that fields of equal generators share entries as they are."""
    return Ring(backend, generators)


def _checked_bits(bits: float) -> int:
    if bits > MAX_BITS:
        raise TooLargeError(f"a power has a number above the limit of {MAX_BITS:,} bits")
    return int(bits)
