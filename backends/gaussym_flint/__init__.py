"""The FLINT backend: python-flint's multivariate polynomials over the integers."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import chain, compress, repeat
from math import lcm
from random import Random
from typing import Any

from flint import fmpq, fmpq_mpoly, fmpz, fmpz_mat, fmpz_mpoly
from flint.utils.flint_exceptions import DomainError

from gaussym.algebra.backend import Powers, Rows, Term, trial_point
from gaussym.algebra.dense import DenseIntegerBackend, Table, has_long_integers
from gaussym_flint.conversion import (
    WIDE,
    context,
    from_rationals,
    from_terms,
    monomials,
    partly_at,
    value_at,
)

# project_to_context multiplies each term by a matrix with a cell for each pair of generators.
_LARGEST_PROJECTION = 128 * 128
_FEW_TERMS = 16
_SHORT_DENOMINATOR = 1 << 12
_LOW_DEGREE = 16
_LONG_NUMBER = 256  # bits
_LARGEST_FACTORED = 512  # in total degree


class FlintBackend(DenseIntegerBackend[Any]):
    """The fastest backend, and the default."""

    name = "flint"
    solves_long_integers = True

    # The operators themselves, so that a loop over a row makes no Python call per entry.
    size: Any = staticmethod(len)
    add: Any = staticmethod(operator.add)
    negate: Any = staticmethod(operator.neg)
    multiply: Any = staticmethod(operator.mul)
    equal: Any = staticmethod(operator.eq)
    power: Any = staticmethod(operator.pow)
    gcd: Any = staticmethod(fmpz_mpoly.gcd)

    def polynomial(self, terms: Sequence[Term], generators: int) -> Any:
        return from_terms(terms, generators)

    def terms(self, p: Any) -> list[Term]:
        return list(zip(monomials(p), map(int, p.coeffs()), strict=True))

    def divide(self, p: Any, q: Any) -> Any:
        try:
            return p / q
        except DomainError:
            return None

    def integer_product(self, left: Table, right: Table) -> Table:
        product: Table = (fmpz_mat(left) * fmpz_mat(right)).tolist()
        return product

    def integer_solve(self, matrix: Table, right: Table) -> tuple[Table, Any]:
        """The echelon form of [A, B] is fastest, but only `solve` stops once it has a result."""
        if has_long_integers(matrix):
            solution: Any = fmpz_mat(matrix).solve(fmpz_mat(right))
            numerators, denominator = solution.numer_denom()
            return numerators.tolist(), denominator
        echelon, denominator, _ = fmpz_mat(list(map(operator.add, matrix, right))).rref()
        return [row[len(matrix) :] for row in echelon.tolist()], denominator

    def integer_determinant(self, matrix: Table) -> Any:
        return fmpz_mat(matrix).det()

    def rank(self, matrix: Rows[Any], width: int, generators: int) -> int:
        if not (table := self._dense_and_short(matrix, width, generators)):
            return super().rank(matrix, width, generators)
        return int(fmpz_mat(table).rank())

    def constant(self, value: Any, generators: int) -> Any:
        return context(generators).constant(value)

    def table(self, rows: Rows[Any], width: int, generators: int) -> Table | None:
        entries = chain.from_iterable(map(dict.values, rows))
        if generators and not all(map(fmpz_mpoly.is_constant, entries)):
            return None
        value: Any = fmpz_mpoly.leading_coefficient
        zeros = repeat(self.constant(0, generators))
        return [list(map(value, map(row.get, range(width), zeros))) for row in rows]

    def shared_part(self, polynomials: Iterable[Any], q: Any) -> Any:
        """gcd(Π p mod q, q): for long numbers, a product costs a fraction of a gcd."""
        modulus, product = q.leading_coefficient(), fmpz(1)
        if modulus.bit_length() < _LONG_NUMBER or not q.is_constant():
            return q
        for p in polynomials:
            if not (product := product * p.content() % modulus):
                return q
        return q.context().constant(product.gcd(modulus))

    def integer(self, p: Any) -> int | None:
        return int(p.leading_coefficient()) if len(p) < 2 and p.is_constant() else None

    def coefficients(self, p: Any) -> list[int]:
        return list(map(int, p.coeffs()))

    def total_degree(self, p: Any) -> int:
        return int(p.total_degree())

    def degrees(self, p: Any) -> dict[int, int]:
        if not p:
            return {}
        degrees = p.degrees()
        return {i: int(degrees[i]) for i in compress(range(len(degrees)), degrees)}

    def highest(self, p: Any, generators: int) -> Any:
        return p.degrees()

    def sample(self, p: Any, count: int) -> list[Powers]:
        places = Random(0).sample(range(len(p)), min(count, len(p)))
        dense = map(p.monomial, places)
        return [tuple((i, int(e)) for i, e in compress(enumerate(m), m)) for m in dense]

    def may_divide(self, p: Any, q: Any, generators: int) -> bool:
        # Most trial divisions fail at the ends of the polynomials, which costs far less to see.
        for above, below in ((0, 0), (len(p) - 1, len(q) - 1)):
            if any(map(operator.lt, p.monomial(above), q.monomial(below))):
                return False
        point = trial_point(generators)
        top, bottom = p(*point), q(*point)
        return bool(top % bottom == 0 if bottom else top == 0)

    def content(self, p: Any, generators: int) -> Any:
        content = p.term_content()
        return content if p.leading_coefficient() > 0 else -content

    def factor(self, p: Any, generators: int) -> list[tuple[Any, int]]:
        used = list(self.degrees(p))
        parts = [(from_rationals(q), power) for q, power in self._factors_over(used, p)]
        spread = self.embed([q for q, _ in parts], used, generators)
        return [(q, power) for q, (_, power) in zip(spread, parts, strict=True)]

    def proves_irreducible(self, p: Any) -> bool:
        used = list(self.degrees(p))
        if len(used) > WIDE or p.total_degree() > _LARGEST_FACTORED:
            return False
        return [power for _, power in self._factors_over(used, p)] == [1]

    def derivative(self, p: Any, generator: int, generators: int) -> Any:
        return p.derivative(generator)

    def embed(
        self, polynomials: Iterable[Any], places: Sequence[int], generators: int
    ) -> list[Any]:
        ring = context(generators)
        slow = len(places) * generators > _LARGEST_PROJECTION
        mapping = {i: place for i, place in enumerate(places) if place >= 0}
        results = []
        for p in polynomials:
            if len(p) < 2 and p.is_constant():
                results.append(ring.constant(p.leading_coefficient()))
            elif p.context() is ring or slow or (len(places) > WIDE and len(p) < 4):
                # Within one context, project_to_context ignores the mapping.
                results += super().embed([p], places, generators)
            else:
                results.append(p.project_to_context(ring, mapping))
        return results

    def specialize(
        self, polynomials: Iterable[Any], values: Mapping[int, Fraction], generators: int
    ) -> list[tuple[Any, int]]:
        ring = context(generators)
        exact: dict[Any, fmpq] = {i: fmpq(*value.as_integer_ratio()) for i, value in values.items()}
        point = [exact[i] for i in range(generators)] if len(exact) == generators else None
        # FLINT cancels a fraction for each term, which is quick only while the fractions are short.
        are_short = all(x.denominator < _SHORT_DENOMINATOR for x in values.values())
        few = _FEW_TERMS**2 if are_short else _FEW_TERMS
        results = []
        for p in polynomials:
            if len(p) < 2 and p.is_constant():
                results.append((p, 1))
            elif point is not None and len(p) > few:
                above, below = value_at(p, point)
                results.append((ring.constant(above), int(below)))
            elif point is not None and (len(p) > 3 or generators <= WIDE):
                value = fmpq_mpoly(p)(*point)
                results.append((ring.constant(value.p), int(value.q)))
            elif generators > WIDE and len(p) > _FEW_TERMS * len(exact) and _is_low(p, exact):
                results.append(partly_at(p, exact))
            elif generators > WIDE:
                results += super().specialize([p], values, generators)
            else:
                terms = fmpq_mpoly(p).subs(exact).to_dict()
                scale = lcm(*(int(c.q) for c in terms.values()))
                whole = {monomial: (c * scale).p for monomial, c in terms.items()}
                results.append((ring.from_dict(whole), scale))
        return results

    def bytes_per_term(self, generators: int) -> int:
        return 16 + generators

    def _factors_over(self, used: list[int], p: Any) -> Any:
        """The factors over ℚ, in a context of only the generators used.

        Factoring takes memory for each generator of the context, and over ℤ it can overflow.
        """
        if len(used) < (generators := p.context().nvars()):
            place = {i: k for k, i in enumerate(used)}
            (p,) = self.embed([p], [place.get(i, -1) for i in range(generators)], len(used))
        return fmpq_mpoly(p).factor()[1]


def _is_low(p: Any, generators: Iterable[int]) -> bool:
    """Whether p has a low degree in each of these generators."""
    degrees = p.degrees()
    return all(degrees[i] <= _LOW_DEGREE for i in generators)
