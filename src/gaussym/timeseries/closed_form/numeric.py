"""A formula as a function of floats and arrays, which recomputes what floats get wrong."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, reduce
from itertools import starmap
from typing import Any

import mpmath
import numpy as np
import sympy

from gaussym.algebra.sympy_bridge import Expr
from gaussym.timeseries.closed_form.conditions import is_stable
from gaussym.timeseries.closed_form.substitution import Substitution

_MOST_CANCELLATION = 1e5  # floats are trusted while about 11 of their digits are left
_CONSTANT_DIGITS = 50
_SLACK = 1e-9


class NumericFunction:
    """A formula as a function of the values of some of its symbols, which `lambdify` calls."""

    def __init__(self, substitution: Substitution, symbols: Sequence[Expr]) -> None:
        self.substitution, self.symbols = substitution, symbols

    def __reduce__(self) -> tuple[Any, ...]:
        return NumericFunction, (self.substitution, self.symbols)

    def in_mpmath(self, *point: Any) -> Any:
        """The value at mpmath's current precision."""
        bits = mpmath.mp.prec
        values = (sympy.Float(x, precision=bits) if isinstance(x, int) else x for x in point)
        return self._value(list(values))._to_mpmath(bits, allow_ints=False)

    def in_floats(self, *arguments: Any) -> Any:
        """The values at numbers or arrays. Where too many digits cancel, they are recomputed."""
        arrays = [np.asarray(np.asarray(x) + np.float64(0)) for x in arguments]
        with np.errstate(all="ignore"):
            value, magnitude, bounds, recurrences, provisos = self._compiled(*arrays)
            if any(x.dtype.kind != "f" for x in arrays):  # complex numbers, or symbols
                return value
            # On the edge of the stable region a root may cancel, so the moment may still exist.
            exists = _all([*bounds, *(is_stable(_damped(weights)) for weights in recurrences)])
            trusted = np.isfinite(value) & (magnitude <= _MOST_CANCELLATION * abs(value))
            trusted = _all([trusted, *map(is_stable, (*recurrences, *provisos))])
        if (trusted & exists).all():
            return np.asarray(value)[()]
        result = np.where(exists, value, np.nan)
        result, doubtful, *arrays = np.broadcast_arrays(result, exists & ~trusted, *arrays)
        result, is_complex = result.copy(), self.substitution.formula.expression.has(sympy.I)
        for place in map(tuple, np.argwhere(doubtful)):
            exact = self._value([float(x[place]) for x in arrays])
            if exact.is_extended_real:
                result[place] = float(exact)
            else:
                result[place] = complex(exact) if is_complex and exact.is_number else np.nan
        return result[()]

    def _value(self, point: Sequence[Any]) -> Expr:
        numbers = (sympy.sympify(x, strict=True) for x in point)
        return self.substitution(dict(zip(self.symbols, numbers, strict=True)))

    @cached_property
    def _compiled(self) -> Callable[..., Any]:
        """The formula, its size before cancellation, its domain and its recurrences, in NumPy."""
        formula, known = self.substitution.formula, set(self.symbols)
        value = formula.expression.replace(
            sympy.KroneckerDelta, lambda i, j: sympy.Piecewise((1, sympy.Eq(i, j)), (0, True))
        )
        value = value.replace(_is_long_number, lambda x: x.evalf(_CONSTANT_DIGITS))
        # k/49 is computed as k·(1/49), which may fall just short of a whole number.
        value = value.replace(sympy.floor, lambda x: sympy.floor(x + _SLACK))
        bounds = [x for x in formula.domain if x.free_symbols <= known]
        recurrences, provisos = (
            [x for x in starmap(sympy.Tuple, group) if x.free_symbols <= known]
            for group in (formula.recurrences, formula.provisos)
        )
        # SymPy's code for a sum takes only one whole number as a limit, and no array.
        sums = {x: sympy.Dummy() for x in value.atoms(sympy.Sum)}
        value = value.xreplace(sums)
        outputs = [value, _magnitude(value), bounds, recurrences, provisos]
        function = sympy.lambdify(
            [*self.symbols, *sums.values()], outputs, "numpy", docstring_limit=0
        )
        totals = [_summation(x, self.symbols) for x in sums]
        return lambda *arrays: function(*arrays, *(total(*arrays) for total in totals))


def _all(conditions: Sequence[Any]) -> Any:
    return reduce(np.logical_and, conditions, np.True_)


def _damped(weights: Sequence[Any]) -> list[Any]:
    """The recurrence whose roots are a little smaller."""
    return [w * (1 - _SLACK) ** lag for lag, w in enumerate(weights, start=1)]


def _is_long_number(x: Expr) -> bool:
    """Whether it is a fraction with more digits than NumPy's integers hold."""
    return bool(x.is_Rational) and max(abs(x.p), x.q) >= 1 << 63


def _summation(total: Expr, symbols: Sequence[Expr]) -> Callable[..., Any]:
    """A sum from 0 to an upper limit as a function of arrays."""
    ((j, _, last),) = total.limits
    term, limit = sympy.lambdify([j, *symbols], total.function), sympy.lambdify(symbols, last)

    def summed(*arrays: Any) -> Any:
        ends = np.asarray(limit(*arrays))
        steps = range(int(ends.max(initial=0, where=np.isfinite(ends))) + 1)
        return sum(np.where(i <= ends, term(i, *arrays), 0) for i in steps)

    return summed


def _magnitude(expression: Expr) -> Expr:
    """The size of the expression if nothing cancelled, which bounds its rounding error."""

    @cache
    def of(x: Expr) -> Expr:
        if x.is_Add or x.is_Mul:
            return x.func(*map(of, x.args))
        if x.is_Piecewise:
            return sympy.Piecewise(*((of(y), when) for y, when in x.args), evaluate=False)
        if isinstance(x, sympy.Abs):
            return of(x.args[0])
        if x.is_Pow and x.exp.is_Integer and x.exp > 0:
            return of(x.base) ** x.exp
        if x.is_Pow and not x.base.is_Atom:
            return size(x) * of(x.base) / size(x.base)
        if x.is_Function and len(x.args) == 1 and not isinstance(x, sympy.floor):
            return size(x) + size(x.fdiff()) * of(x.args[0])
        return size(x)

    def size(x: Expr) -> Expr:
        # Python's own abs, which spares SymPy's search for the sign.
        return abs(x) if x.is_Number or x is sympy.I else sympy.Function("abs")(x)

    return of(expression)
