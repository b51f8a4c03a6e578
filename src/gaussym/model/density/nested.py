"""SymPy expressions that stay nested as they were computed, so that floats do not cancel."""

from typing import Any

import sympy

from gaussym.algebra import Backend, Domain, Scalar, factored
from gaussym.algebra.sympy_bridge import Expr, to_sympy
from gaussym.expressions.formula import Call, Formula
from gaussym.model.density.innovations import Innovations

# SymPy walks through a shared part each time that it stands, and recurses at each level.
_MOST_NODES = 500_000
_MOST_LEVELS = 180
_MOST_FACTORED_TERMS = 200


class TooNestedError(Exception):
    """An expression has outgrown what SymPy can print and substitute in."""


class NestedNumbers(Domain[Expr]):
    """Arithmetic on SymPy expressions that nothing expands."""

    zero, one = sympy.Integer(0), sympy.Integer(1)

    def __init__(self, backend: Backend[Any]) -> None:
        self._backend = backend
        self._extents: dict[Expr, tuple[int, int]] = {}

    def of(self, x: Scalar) -> Expr:
        """x in a form that floats can be put into: as it is, factored, or guarded."""
        if _is_stable(x.formula()):
            return x.to_sympy()
        number, powers = factored(x, _MOST_FACTORED_TERMS)
        product = sympy.Rational(number)
        for terms, power in powers.items():
            (factor,) = to_sympy([Formula(terms)])
            product *= (factor if _is_stable(Formula(terms)) else guarding_floats(factor)) ** power
        return product

    def add(self, x: Expr, y: Expr) -> Expr:
        self.check_size(total := x + y)
        return total

    def negate(self, x: Expr) -> Expr:
        return -x

    def multiply(self, x: Expr, y: Expr) -> Expr:
        return x * y

    def reciprocal(self, x: Expr) -> Expr:
        return 1 / x

    def size(self, x: Expr) -> int:
        return int(x != 0)

    def is_zero(self, x: Expr) -> bool:
        if x.is_Atom:
            return bool(x == 0)
        self.check_size(x)
        return not Scalar(x.replace(exact, sympy.Id), self._backend)

    def check_size(self, x: Expr) -> None:
        nodes, levels = self._extent(x)
        if nodes > _MOST_NODES or levels > _MOST_LEVELS:
            raise TooNestedError

    def _extent(self, x: Expr) -> tuple[int, int]:
        if x not in self._extents:
            parts = [self._extent(part) for part in x.args] or [(0, 0)]
            self._extents[x] = 1 + sum(n for n, _ in parts), 1 + max(depth for _, depth in parts)
        return self._extents[x]


class exact(sympy.Function):  # type: ignore[misc]
    """Its argument; a float becomes the decimal that it prints, so that `subs` rounds nothing.

    >>> x = sympy.Symbol("x")
    >>> (exact(x) ** 2 - 2 * exact(x) + 1).subs(x, 1.00000001)
    1/10000000000000000
    """

    def __new__(cls, x: Expr, **options: Any) -> Any:
        if x.is_number:
            return x.xreplace({y: Scalar(y).to_sympy() for y in x.atoms(sympy.Float)})
        return super().__new__(cls, x, **options)

    def fdiff(self, argindex: int = 1) -> Expr:
        return sympy.Integer(1)

    def doit(self, **hints: Any) -> Expr:
        """The bare argument. `expand` and `simplify` give it too."""
        return self.args[0].doit(**hints)

    _eval_expand_basic = _eval_simplify = doit

    def _printed(self, printer: Any) -> str:
        (x,) = self.args
        return str(printer._print(x) if x.is_Atom else f"({printer._print(x)})")

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        return f"{{{self._printed(printer)}}}" + (f"^{{{exp}}}" if exp else "")

    _sympystr = _pythoncode = _numpycode = _mpmathcode = _lambdacode = _printed


def _is_stable(formula: Formula) -> bool:
    """Whether each symbol stands once on each side of the bar, as in (a + b·x)/(1 − r²).

    The rounding error is then no more than what a change in the values' last digits would make.
    """
    for side in formula:
        generators = [g for monomial, _ in side for g, _ in monomial]
        arguments = (x for g in generators if isinstance(g, Call) for x in g.arguments)
        if len(set(generators)) < len(generators) or not all(map(_is_stable, arguments)):
            return False
    return True


def guarding_floats(x: Expr) -> Expr:
    """An expanded expression in which `subs` computes exactly, since floats would cancel."""
    return x.xreplace({symbol: exact(symbol) for symbol in x.free_symbols})


def normal_log_density(numbers: NestedNumbers, found: Innovations[Expr], flat_volume: Expr) -> Expr:
    """The logarithm of the innovations' density, less ½ log flat_volume."""
    terms = [-sympy.log(2 * sympy.pi) * found.dimension / 2]
    terms += [-sympy.log(x) / 2 for x in (flat_volume, *found.precisions)]
    terms += [exponent * sympy.log(volume**2) / 2 for volume, exponent in found.volumes]
    for residual, variance in found.residuals:
        terms += [-sympy.log(variance) / 2, -(residual**2) / variance / 2]
    total = sympy.Add(*terms)
    numbers.check_size(total)
    return total
