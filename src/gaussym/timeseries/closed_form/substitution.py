"""Put values into a formula so that the result is right, also where its conditions fail.

A closed form such as (1 − a²ᵗ)/(1 − a²) is 0/0 at a = 1, and close to there it loses its digits
in floats. At such a point it is derived anew, and close to one it is given more digits.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import sympy

from gaussym.algebra.sympy_bridge import Expr
from gaussym.errors import GaussymError, ModelError, SingularMatrixError
from gaussym.timeseries.closed_form.conditions import is_stable
from gaussym.timeseries.closed_form.evaluate import Values, accurate_value
from gaussym.timeseries.general_formula import GeneralFormula

_FLOAT_BITS = 53
_SMALL_DIVISOR = 1e-2
_LIMIT_STEP = sympy.Rational(1, 10**60)


class Substitution:
    """Evaluates one formula. The value is nan at a time or a point where the moment does not exist.

    `rederive` gives the formula of the process with some parameters replaced. Without it, the
    value at a special point is taken as a limit.
    """

    def __init__(
        self,
        formula: GeneralFormula,
        rederive: Callable[[Mapping[str, Expr]], GeneralFormula] | None,
    ) -> None:
        self.formula, self.rederive, self.indices = formula, rederive, formula.indices
        self._formula_at = lru_cache(maxsize=16)(self._valid_formula)

    def __reduce__(self) -> tuple[Any, ...]:
        return Substitution, (self.formula, self.rederive)

    @cached_property
    def symbols(self) -> list[Expr]:
        """The parameters and indices that the formula or its domain mentions."""
        mentioned = sympy.Tuple(self.formula.expression, *self.formula.domain).free_symbols
        return sorted(mentioned, key=sympy.default_sort_key)

    def derivative(self, parameter: Expr) -> Substitution:
        """The same for the derivative. A case that holds at isolated points has no part in it."""
        expression = self.formula.expression
        isolated = [x for x in expression.atoms(sympy.Eq) if x.has(parameter)]
        slope = expression.xreplace(dict.fromkeys(isolated, sympy.false)).diff(parameter)
        return Substitution(replace(self.formula, expression=slope), None)

    def __call__(self, values: Values) -> Expr:
        """The formula with its symbols replaced, all at once. A float stands for its decimal."""
        floats = sympy.Tuple(*values.values()).atoms(sympy.Float)
        decimals = {x: _decimal(x) for x in floats}
        exact = {symbol: x.xreplace(decimals) for symbol, x in values.items() if x != symbol}
        times = {symbol: exact.pop(symbol) for symbol in self.indices & exact.keys()}
        if not all(x.is_real for x in (*exact.values(), *times.values()) if x.is_number):
            return self.formula.expression.xreplace(values)
        expression, pending = self._formula_at(frozenset(exact.items()))
        if any(bound.xreplace(times) == sympy.false for bound in self.formula.domain):
            return sympy.nan
        is_limit = bool(pending) and pending != exact
        if not (floats or is_limit) or expression is sympy.nan:
            return expression.xreplace(pending | times)
        whole = {symbol: int(x) for symbol, x in times.items() if x.is_Integer}
        numbers = {k: x for k, x in (pending | times).items() if x.is_number and k not in whole}
        if expression.free_symbols <= {*numbers, *whole}:
            bits = max([_FLOAT_BITS, *(x._prec for x in floats)])
            return accurate_value(expression, numbers, whole, bits)
        # Symbols remain. Floats go in as they are, unless a small divisor would magnify errors.
        if all(abs(x) > _SMALL_DIVISOR for x in self._divisors(pending)):
            pending = {symbol: values[symbol] for symbol in pending}
        return expression.xreplace(pending | times)

    def _valid_formula(self, point: frozenset[tuple[Expr, Expr]]) -> tuple[Expr, dict[Expr, Expr]]:
        """A formula that holds at these parameters, and the values that it still lacks."""
        values = dict(point)
        recurrences = *self.formula.recurrences, *self.formula.provisos
        # Outside the stable region a root may cancel, as the unit root does in a difference.
        is_outside = any(_is_unstable([w.xreplace(values) for w in ws]) for ws in recurrences)
        if not is_outside and all(x.is_nonzero for x in self._divisors(values)):
            return self.formula.expression, values
        try:
            if self.rederive:
                return self.rederive({symbol.name: x for symbol, x in point}).expression, {}
        except (ModelError, SingularMatrixError):
            return sympy.nan, {}
        except GaussymError:
            pass  # the formula at this point is out of reach, but the general one has been checked
        if is_outside:
            return sympy.nan, {}
        # A moment is continuous in the parameters, so a point very close by has the same digits.
        ordered = sorted(values, key=sympy.default_sort_key)
        steps = {x: _LIMIT_STEP * sympy.prime(k + 5) for k, x in enumerate(ordered)}
        return self.formula.expression, {x: values[x] + steps[x] for x in ordered}

    def _divisors(self, values: Values) -> list[Expr]:
        """Those of the formula's divisors that these values turn into numbers."""
        unequal = (c.relation for c in self.formula.conditions if not c.stationarity)
        gaps = (x.lhs - x.rhs for x in unequal if isinstance(x, sympy.Ne))
        divisors = (x.xreplace(values).expand() for x in gaps)
        return [x for x in divisors if x.is_number]


def _is_unstable(weights: Sequence[Expr]) -> bool:
    """Whether a recurrence is known not to die out. An infinite weight is a root at infinity."""
    if any(w.has(sympy.zoo, sympy.nan) for w in weights):
        return True
    # The last weight is the product of the roots, so it may decide while others have no value.
    if any(last.is_number and last.is_real and abs(last) >= 1 for last in weights[-1:]):
        return True
    return all(w.is_number and w.is_real for w in weights) and not is_stable(weights)


def _decimal(x: Expr) -> Expr:
    """The shortest decimal that rounds to a float, so 1.4 is 7/5."""
    is_double = x._prec <= _FLOAT_BITS and sympy.Float(float(x)) == x
    return sympy.Rational(repr(float(x)) if is_double else x)
