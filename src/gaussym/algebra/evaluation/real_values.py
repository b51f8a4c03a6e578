"""The value of a formula at a real point, at any precision."""

from collections.abc import Mapping
from decimal import Context, Decimal
from fractions import Fraction
from threading import local
from typing import Any, TypeAlias

import mpmath

from gaussym.algebra.evaluation.precise import decimal_context
from gaussym.errors import TooLargeError
from gaussym.expressions.formula import Call, Formula, Generator, Terms

Mpf: TypeAlias = Any
"""A number of mpmath, which has no types."""

Point: TypeAlias = Mapping[str, Fraction]

BITS = 192
_LARGEST_ARGUMENT = 1 << 64  # beyond this, exp and cos take unbounded time
_MPMATH = {"abs": "fabs", "pow": "power"}

_thread = local()


class OutsideDomainError(ArithmeticError):
    """A call has no real value at a point."""

    def __init__(self, call: Call) -> None:
        self.call = call


class Values(dict[Generator, Mpf]):
    """The generators' values at a point, to so many bits, computed when first asked for.

    >>> import gaussym as gs
    >>> float(Values({"a": Fraction(9, 4)}).of(gs.Scalar("1/(1 + sqrt(a))").formula()))
    0.4
    """

    def __init__(self, point: Point, bits: int = BITS) -> None:
        # mpmath's precision is shared state, so each thread has a context of its own.
        if not hasattr(_thread, "context"):
            _thread.context = mpmath.MPContext()
        self.context, self.point, self.bits = _thread.context, point, bits
        self.height = 0  # the bits of the longest coefficient so far
        self.span = 0  # and how many bits the farthest value is from 1

    def parts(self, terms: Terms) -> list[Mpf]:
        """The value of each term."""
        self.height = max([self.height, *(c.bit_length() for _, c in terms)])
        with self.context.workprec(self.bits):
            powers = {
                (g, e): self[g] ** e for g, e in dict.fromkeys(x for m, _ in terms for x in m)
            }
            return [self.context.fprod([c, *map(powers.__getitem__, m)]) for m, c in terms]

    def of(self, formula: Formula) -> Mpf:
        """Raises ZeroDivisionError at a pole."""
        with self.context.workprec(self.bits):
            above, below = (self.context.fsum(self.parts(side)) for side in formula)
            return above / below

    def __missing__(self, generator: Generator) -> Mpf:
        with self.context.workprec(self.bits):
            if isinstance(generator, Call):
                value = self._call(generator)
            else:
                exact = self.point[generator]
                value = self.context.mpf(exact.numerator) / exact.denominator
        self[generator] = value
        self.span = max(self.span, abs(self.context.mag(value)) if value else 0)
        return value

    def _call(self, call: Call) -> Mpf:
        context = self.context
        if not call.arguments:
            return +context.pi
        try:
            arguments = list(map(self.of, call.arguments))
            if call.function not in ("abs", "log") and abs(arguments[-1]) > _LARGEST_ARGUMENT:
                if not self.point:
                    raise TooLargeError(f"the argument of {call.function} is above 2^64")
                raise OutsideDomainError(call)
            if call.function == "tanh":
                self.span = max(self.span, int(abs(arguments[0])))
            if call.function == "erfc":  # it nears 2 as fast as exp(−x²) nears 0
                self.span = max(self.span, int(arguments[0] ** 2))
            value = getattr(context, _MPMATH.get(call.function, call.function))(*arguments)
        except ZeroDivisionError:
            raise OutsideDomainError(call) from None
        if not isinstance(value, context.mpf) or not context.isfinite(value):
            raise OutsideDomainError(call)
        return value


def as_decimal(x: Mpf, context: Context) -> Decimal:
    """The number, rounded to a decimal context."""
    mantissa, exponent = x.man_exp
    power = decimal_context(context.prec + 5).power(2, int(exponent))
    size = context.multiply(abs(int(mantissa)), power)
    return size.copy_negate() if x < 0 else size
