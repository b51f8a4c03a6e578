"""The two operations that SymEngine lacks, on python-flint's polynomials."""

from itertools import compress
from typing import Any

from flint import fmpz_mpoly, fmpz_mpoly_ctx
from flint.utils.flint_exceptions import DomainError

from gaussym.algebra.backend import Term


def from_text(text: str, generators: int) -> Any:
    """The polynomial that SymEngine printed. Its symbols are this backend's own x0, x1, …"""
    return fmpz_mpoly(text.replace("**", "^"), fmpz_mpoly_ctx.get(("x", max(generators, 1)), "lex"))


def terms(p: Any) -> list[Term]:
    return [
        (tuple((i, int(e)) for i, e in compress(enumerate(exponents), exponents)), int(c))
        for exponents, c in p.terms()
    ]


def gcd(p: Any, q: Any) -> Any:
    return p.gcd(q)


def divide(p: Any, q: Any) -> Any:
    try:
        return p / q
    except DomainError:
        return None
