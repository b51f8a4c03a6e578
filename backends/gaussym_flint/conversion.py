"""Between FLINT's polynomials and lists of terms.

python-flint passes a Python object for each generator of the context in each term, used or not,
so contexts of many generators take other ways. Printing would be one, but `str` leaks memory.
"""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from itertools import chain, compress
from math import lcm, prod
from typing import Any

from flint import fmpz, fmpz_mpoly, fmpz_mpoly_ctx

from gaussym.algebra.backend import Powers, Term

WIDE = 24
_FEW_TERMS = 6
_WIDEST_PACKED = 4096  # the table for packing takes n²/2 bytes


@cache
def context(generators: int) -> Any:
    # Generators go by position: FLINT takes ASCII names only, and keeps each context for good.
    return fmpz_mpoly_ctx.get(("x", max(generators, 1)), "lex")


def from_terms(terms: Sequence[Term], generators: int) -> Any:
    ring = context(generators)
    if len(terms) < 2 or (generators > WIDE and len(terms) < _FEW_TERMS):
        products = (
            prod((ring.gen(i) ** e for i, e in powers), start=ring.constant(c))
            for powers, c in terms
        )
        return sum(products, ring.constant(0))
    if generators > 4 * WIDE:
        parts = (f"({fmpz(c)})" + "".join(f"*x{i}^{e}" for i, e in powers) for powers, c in terms)
        return fmpz_mpoly("+".join(parts), ring)
    dense = {}
    for powers, coefficient in terms:
        exponents = [0] * generators
        for i, exponent in powers:
            exponents[i] = exponent
        dense[tuple(exponents)] = coefficient
    return ring.from_dict(dense)


def from_rationals(p: Any) -> Any:
    """The polynomial over ℤ without content, and with a positive lead, of which p is a multiple."""
    terms = p.to_dict()
    scale = lcm(*(int(c.q) for c in terms.values()))
    whole = context(p.context().nvars()).from_dict({m: (c * scale).p for m, c in terms.items()})
    primitive = whole.primitive()[1]
    return primitive if primitive.leading_coefficient() > 0 else -primitive


def value_at(p: Any, point: Sequence[Any]) -> tuple[Any, Any]:
    """p at a rational point, as an integer over a positive one.

    FLINT cancels a fraction for each term. With xᵢ = nᵢ/q, the coefficients of p(n·t) are integers,
    and only that polynomial in t is taken at t = 1/q.
    """
    common = lcm(*(int(x.q) for x in point))
    t = context(1).gen(0)
    graded = p.compose(*(t * (x * common).p for x in point))
    coefficients = {int(e): c for (e,), c in graded.terms()}
    total, degree = fmpz(0), 0
    for exponent in sorted(coefficients):
        total = total * fmpz(common) ** (exponent - degree) + coefficients[exponent]
        degree = exponent
    return total, fmpz(common) ** degree


def partly_at(p: Any, values: Mapping[int, Any]) -> tuple[Any, int]:
    """p at rational values of some generators, as a polynomial over a positive integer.

    For x = n/q, Σ pₖ·xᵏ is Σ pₖ·nᵏ·qᵈ⁻ᵏ over qᵈ. The pₖ are split off without listing any terms.
    """
    ring, scale = p.context(), 1
    for i, value in values.items():
        if value.q == 1:
            p = p.subs({i: value.p})
            continue
        total, power = p.subs({i: 0}), fmpz(1)
        rest = (p - total) / ring.gen(i)
        while rest:
            part, power = rest.subs({i: 0}), power * value.p
            total, rest = total * value.q + part * power, (rest - part) / ring.gen(i)
            scale *= int(value.q)
        p = total
    return p, scale


def monomials(p: Any) -> list[Powers]:
    width = p.context().nvars()
    if width <= 8:
        exponents = map(int, chain.from_iterable(p.monoms()))
        return list(map(_sparse, zip(*[exponents] * width, strict=True)))
    places = range(width)
    if len(p) > _FEW_TERMS and width <= _WIDEST_PACKED and p.total_degree() < 256:
        # xᵢ → y^(256^(n − 1 − i)) keeps the terms' order, and makes each exponent one byte.
        packed = (int(e).to_bytes(width) for (e,) in p.compose(*_packing(width)).monoms())
        return [
            tuple(zip(compress(places, b), b.translate(None, b"\0"), strict=True)) for b in packed
        ]
    return [tuple([(i, int(m[i])) for i in compress(places, m)]) for m in p.monoms()]


@lru_cache(maxsize=1 << 14)
def _sparse(exponents: tuple[int, ...]) -> Powers:
    return tuple(compress(enumerate(exponents), exponents))


@lru_cache(maxsize=8)
def _packing(width: int) -> list[Any]:
    return [context(1).term(exp_vec=(256**i,)) for i in reversed(range(width))]
