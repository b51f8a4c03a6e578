"""The FLINT backend: python-flint's multivariate polynomials over the integers."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cache
from itertools import compress
from math import lcm, prod
from typing import Any

from flint import fmpq, fmpq_mpoly, fmpz_mpoly, fmpz_mpoly_ctx
from flint.utils.flint_exceptions import DomainError

from gaussym.algebra.backend import Backend, Powers, Term

# python-flint passes an exponent for every generator of the context, as a Python object each.
# Above this many, it pays to go through a context of only the generators in use.
_WIDE = 24


@cache
def _context(generators: int) -> Any:
    # Generators go by position: FLINT takes ASCII names only, and keeps each context for good.
    return fmpz_mpoly_ctx.get(("x", max(generators, 1)), "lex")


class FlintBackend(Backend[Any]):
    """The fastest backend, and the default."""

    name = "flint"

    # The operators themselves, so that a loop over a row makes no Python call per entry.
    size: Any = staticmethod(len)
    add: Any = staticmethod(operator.add)
    negate: Any = staticmethod(operator.neg)
    multiply: Any = staticmethod(operator.mul)
    equal: Any = staticmethod(operator.eq)
    power: Any = staticmethod(operator.pow)
    gcd: Any = staticmethod(fmpz_mpoly.gcd)

    def polynomial(self, terms: Sequence[Term], generators: int) -> Any:
        context = _context(generators)
        if len(terms) < 2 or (generators > _WIDE and len(terms) < 8):
            products = [
                prod((context.gen(i) ** e for i, e in powers), start=context.constant(c))
                for powers, c in terms
            ]
            return self.sum(products or [context.constant(0)])
        used = sorted({i for powers, _ in terms for i, _ in powers})
        if generators > _WIDE and 2 * len(used) < generators:
            place = {i: k for k, i in enumerate(used)}
            narrow = [(tuple((place[i], e) for i, e in powers), c) for powers, c in terms]
            return self.embed([self.polynomial(narrow, len(used))], used, generators)[0]
        dense = {}
        for powers, coefficient in terms:
            exponents = [0] * generators
            for i, exponent in powers:
                exponents[i] = exponent
            dense[tuple(exponents)] = coefficient
        return context.from_dict(dense)

    def terms(self, p: Any) -> list[Term]:
        places: Sequence[int] = range(p.context().nvars())
        if len(places) > _WIDE and len(p) > 3:
            used = list(self.degrees(p))
            if 2 * len(used) < len(places):
                mapping = {i: k for k, i in enumerate(used)}
                p, places = p.project_to_context(_context(len(used)), mapping), used
        monomials: list[Powers] = [
            tuple(zip(compress(places, exponents), map(int, filter(None, exponents)), strict=True))
            for exponents in p.monoms()
        ]
        return list(zip(monomials, self.coefficients(p), strict=True))

    def divide(self, p: Any, q: Any) -> Any:
        try:
            return p / q
        except DomainError:
            return None

    def integer(self, p: Any) -> int | None:
        return int(p.leading_coefficient()) if p.is_constant() else None

    def coefficients(self, p: Any) -> list[int]:
        return list(map(int, p.coeffs()))

    def degrees(self, p: Any) -> dict[int, int]:
        if p.is_constant():
            return {}
        degrees = p.degrees()
        return {i: int(degrees[i]) for i in compress(range(len(degrees)), degrees)}

    def content(self, p: Any, generators: int) -> Any:
        content = p.term_content()
        return content if p.leading_coefficient() > 0 else -content

    def derivative(self, p: Any, generator: int, generators: int) -> Any:
        return p.derivative(generator)

    def embed(
        self, polynomials: Iterable[Any], places: Sequence[int], generators: int
    ) -> list[Any]:
        context = _context(generators)
        mapping = {i: place for i, place in enumerate(places) if place >= 0}
        results = []
        for p in polynomials:
            if p.is_constant():
                results.append(context.constant(p.leading_coefficient()))
            elif p.context() is context or (len(places) > _WIDE and len(p) < 4):
                # project_to_context ignores the mapping within one context, and between wide
                # ones it first fills a matrix with a cell for each pair of generators.
                results += super().embed([p], places, generators)
            else:
                results.append(p.project_to_context(context, mapping))
        return results

    def specialize(
        self, polynomials: Iterable[Any], values: Mapping[int, Fraction], generators: int
    ) -> list[tuple[Any, int]]:
        context = _context(generators)
        exact = {i: fmpq(value.numerator, value.denominator) for i, value in values.items()}
        point = [exact[i] for i in range(generators)] if len(exact) == generators else None
        results = []
        for p in polynomials:
            if p.is_constant():
                results.append((p, 1))
            elif generators > _WIDE and len(p) < 4:
                results += super().specialize([p], values, generators)
            elif point is not None:
                value = fmpq_mpoly(p)(*point)
                results.append((context.constant(value.p), int(value.q)))
            else:
                # Each value costs a pass over the polynomial, so only those that occur go in.
                present: dict[str | int, fmpq] = {
                    i: exact[i] for i in self.degrees(p) if i in exact
                }
                terms = fmpq_mpoly(p).subs(present).to_dict()
                scale = lcm(*(int(c.q) for c in terms.values()))
                results.append(
                    (context.from_dict({m: (c * scale).p for m, c in terms.items()}), scale)
                )
        return results

    def bytes_per_term(self, generators: int) -> int:
        return 16 + generators
