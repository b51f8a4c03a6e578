"""The value of a SymPy formula in the times, with as many digits as its cancellations need."""

from collections.abc import Mapping
from functools import lru_cache
from operator import eq, ge, gt, le, lt, ne
from threading import get_ident
from typing import Any, TypeAlias

import mpmath
import sympy

from gaussym.algebra.sympy_bridge import Expr
from gaussym.timeseries.matrix_product import MatrixProduct, product_entry

Values: TypeAlias = Mapping[Expr, Expr]
Indices: TypeAlias = Mapping[Expr, int]

_DOUBLINGS = 6
_MOST_REMEMBERED = 20_000
_COMPARISONS = {"==": eq, "!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge}
_MPMATH_NAMES = {"Pow": "power", "Abs": "fabs"}


def evaluate(x: Expr, parameters: Values, at: Indices, bits: int = 53) -> Any:
    """x in mpmath's complex floating point of so many bits. A relation is 1 if it holds, else 0.

    >>> a, t = sympy.symbols("a t")
    >>> print(evaluate(a**t, {a: sympy.Rational(1, 2)}, {t: 3}), evaluate(t >= 4, {}, {t: 3}))
    0.125 0.0
    """
    return _evaluator(frozenset(parameters.items()), bits, get_ident())(x, at)


def accurate_value(x: Expr, parameters: Values, at: Indices, bits: int) -> Expr:
    """x as a `Float` with so many correct bits, or nan if it should be real and is not.

    The working precision is doubled until the result stays. Only 0 never does.

    >>> a, t = sympy.symbols("a t")
    >>> accurate_value((1 - a**t) / (1 - a), {a: 1 + sympy.Rational(1, 10**40)}, {t: 7}, 53)
    7.00000000000000
    """
    # With fewer bits than the numbers have, a small difference could be lost in both rounds alike.
    longest = max(map(_longest_number, (x, *parameters.values())))
    working = 1 << (bits + 2 * longest + 32).bit_length()
    try:
        rough = evaluate(x, parameters, at, working)
        for doubling in range(1, _DOUBLINGS):
            fine = evaluate(x, parameters, at, working << doubling)
            if abs(fine - rough) * 2**bits <= abs(fine):
                real, imaginary = (sympy.Float(y, precision=bits) for y in (fine.real, fine.imag))
                if abs(fine.imag) * 2**bits <= abs(fine):
                    return real
                return real + sympy.I * imaginary if x.has(sympy.I) else sympy.nan
            rough = fine
    except ZeroDivisionError:
        return sympy.nan
    return sympy.S.Zero if mpmath.isfinite(rough) else sympy.nan


class _Evaluator:
    """Evaluates at fixed parameters. What does not depend on the times is computed once.

    Parts are told apart by identity, since SymPy compares two equal trees leaf by leaf.
    """

    def __init__(self, point: frozenset[tuple[Expr, Expr]], bits: int, thread: int) -> None:
        self.context = _context(bits, thread)
        self.parameters: Values = dict(point)
        self._known: dict[tuple[object, ...], tuple[Expr, Any]] = {}
        self._parts: dict[int, tuple[Expr, frozenset[Expr]]] = {}

    def __call__(self, x: Expr, at: Indices) -> Any:
        symbols = self._symbols(x)
        key = id(x), *(pair for pair in at.items() if pair[0] in symbols)
        if key not in self._known:
            if len(self._known) > _MOST_REMEMBERED:
                self._known.clear()
                self._parts.clear()
            # Each entry holds its part, so that no other can take that identity.
            self._known[key] = x, self.context.convert(self._value(x, at))
        return self._known[key][1]

    def _symbols(self, x: Expr) -> frozenset[Expr]:
        """Like `free_symbols`, but each part of the tree is visited once."""
        if id(x) not in self._parts:
            inner = [{x}] if x.is_Symbol else map(self._symbols, x.args)
            self._parts[id(x)] = x, frozenset().union(*inner)
        return self._parts[id(x)][1]

    def _value(self, x: Expr, at: Indices) -> Any:
        context = self.context
        if x in at:
            return at[x]
        if x is sympy.true or x is sympy.false:
            return int(bool(x))
        if x.is_Atom:
            return self.parameters.get(x, x)._to_mpmath(context.prec, allow_ints=False)
        if isinstance(x, sympy.floor | sympy.Mod):  # of indices, where no rounding is allowed
            return x.xreplace({**self.parameters, **{k: sympy.Integer(j) for k, j in at.items()}})
        if x.is_Piecewise:
            return self(next(y for y, when in x.args if self(when, at)), at)
        if isinstance(x, sympy.Sum):
            ((j, *ends),) = x.limits
            low, high = (int(self(end, at)) for end in ends)
            return context.fsum(self(x.function, {**at, j: i}) for i in range(low, high + 1))
        if isinstance(x, MatrixProduct):
            return product_entry(
                ([[self(entry, {}) for entry in row] for row in m.tolist()], self(k, at))
                for m, k in x.args
            )
        parts = [self(part, at) for part in x.args]
        if x.is_Add or x.is_Mul:
            return context.fsum(parts) if x.is_Add else context.fprod(parts)
        if x.is_Relational:
            return int(_COMPARISONS[x.rel_op]((parts[0] - parts[1]).real, 0))
        if x.is_Boolean:
            return int(bool(x.func(*map(bool, parts))))
        if isinstance(x, sympy.KroneckerDelta):
            return int(parts[0] == parts[1])
        if isinstance(x, sympy.atan2):  # mpmath's own takes no complex arguments
            rise, run = parts
            return -1j * context.log((run + 1j * rise) / context.sqrt(run**2 + rise**2))
        name = type(x).__name__
        return getattr(context, _MPMATH_NAMES.get(name, name))(*parts)


# The next call is often at the same parameters and another time.
_evaluator = lru_cache(maxsize=8)(_Evaluator)


@lru_cache(maxsize=64)
def _longest_number(x: Expr) -> int:
    return max((max(abs(n.p), n.q).bit_length() for n in x.atoms(sympy.Rational)), default=0)


@lru_cache(maxsize=64)
def _context(bits: int, thread: int) -> Any:
    """mpmath changes a context's precision while it works, so threads must not share one."""
    context = mpmath.MPContext()
    context.prec = bits
    return context
