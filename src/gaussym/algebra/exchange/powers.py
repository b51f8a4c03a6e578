"""Moments of z[t] = A z[t−1] + u[t] as SymPy expressions in powers of A."""

import sympy

from gaussym.algebra.exchange import Expr
from gaussym.algebra.matrix import Matrix
from gaussym.algebra.scalar import Scalar


def propagated(row: Matrix, transition: Matrix, steps: Scalar, column: Matrix) -> Expr:
    """row · Aᵏ · column."""
    return _product(row, (transition, steps.to_sympy()), column)


def accumulated(
    rows: tuple[Matrix, Matrix],
    transition: Matrix,
    start: Matrix,
    noise: Matrix,
    steps: tuple[Scalar, Scalar],
) -> Expr:
    """g Aˢ P (Aᵀ)ᵗ hᵀ + Σⱼ g Aʲ Q (Aᵀ)ʲ⁺ᵗ⁻ˢ hᵀ, with j from 0 to s − 1."""
    (g, h), (s, t), j = rows, (x.to_sympy() for x in steps), sympy.Dummy("j")
    first = _product(g, (transition, s), start, (transition.T, t), h.T)
    later = _product(g, (transition, j), noise, (transition.T, j + t - s), h.T)
    return first + sympy.Sum(later, (j, 0, s - 1))


def _product(*factors: Matrix | tuple[Matrix, Expr]) -> Expr:
    """The one entry of a product that stays unevaluated until `doit`."""
    parts = [
        sympy.MatPow(x[0].to_sympy().as_immutable(), x[1])
        if isinstance(x, tuple)
        else x.to_sympy().as_immutable()
        for x in factors
    ]
    return sympy.Trace(sympy.MatMul(*parts))
