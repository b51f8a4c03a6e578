"""Run a program's steps in decimal arithmetic, with as many digits as each result needs.

Decimals hold the values that users type exactly, and have exponents up to 10¹⁸, so nothing
underflows or overflows on the way. Saved modules hold a copy of this file, so it uses the
standard library only.
"""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from decimal import (
    MAX_EMAX,
    MIN_EMIN,
    Context,
    Decimal,
    DecimalException,
    Inexact,
    Underflow,
    getcontext,
    localcontext,
)
from fractions import Fraction
from functools import lru_cache, partial
from typing import TypeAlias

from gaussym.algebra.evaluation.decimal_functions import (
    arctan,
    cos,
    cosh,
    erfc,
    pi,
    sin,
    sinh,
    tanh,
)

Instruction: TypeAlias = tuple[str, tuple[int, ...]]
"""An operation and the positions of its operands. Without operands it is a number, `pi`, a
`near_one`, or `p` and the position of a parameter. `evaluation.bounds` explains `checked`."""

ROUNDINGS_WITHIN_TOLERANCE = 2_700_000
"""So many roundings of a float make a relative error of 3·10⁻¹⁰. A numerator and a denominator
that are within that make an entry that is within 10⁻⁹."""

FIRST_DIGITS = 38
MOST_DIGITS_OF_A_FUNCTION = 10_000
GUARD_DIGITS = 10
RELATIVE_ERROR = Decimal("1e-20")

# A step without a value is a NaN. Its payload, which arithmetic passes on, gives the reason.
TOO_FEW_DIGITS, POLE, NOT_REAL, OUT_OF_REACH = (Decimal(f"NaN{k}") for k in range(1, 5))
REASONS = {
    str(POLE): "that is a pole, as a denominator is zero or log(0) occurs; choose values off it",
    str(NOT_REAL): "a function has no real value there; choose values in its domain",
    str(OUT_OF_REACH): (
        f"it is past the limits of {MOST_DIGITS_OF_A_FUNCTION:,} digits for a function and "
        "10^(10^18) for a part; choose less extreme values"
    ),
}


class NoValueError(ArithmeticError):
    """The result at this step has no value as a float."""

    def __init__(self, step: int, reason: str) -> None:
        super().__init__(reason)
        self.step = step


class PreciseRunner:
    """Gives results that are right to the last digit of a float.

    >>> steps = [("p0", ()), ("1e-400", ()), ("*", (0, 0)), ("*", (2, 1))]
    >>> PreciseRunner(steps).run([3], [Fraction(10**201)])
    [100.0]
    """

    def __init__(self, steps: Sequence[Instruction]) -> None:
        self._steps = steps
        # The points of an array tend to ask for the same results.
        self._needed = lru_cache(maxsize=16)(partial(needed_steps, steps))

    def run(self, results: Sequence[int], point: Sequence[Fraction]) -> list[float]:
        """The values of these steps, with `point` for the parameters."""
        found: dict[int, float] = {}
        digits = FIRST_DIGITS
        while pending := tuple(step for step in results if step not in found):
            with localcontext(decimal_context(digits, traps=[])):
                values = _Run(point).values(self._steps, self._needed(pending))
            for step in pending:
                if math.isfinite(number := float(values[step])):
                    found[step] = number + 0.0  # which turns −0.0 into 0.0
                elif not values[step].is_nan():
                    raise NoValueError(step, "it is too large for a float; subs gives it exactly")
                elif (mark := str(values[step].copy_abs())) != str(TOO_FEW_DIGITS):
                    raise NoValueError(step, REASONS.get(mark, REASONS[str(OUT_OF_REACH)]))
            digits *= 2
        return [found[step] for step in results]


class _Run:
    """One pass over some steps, at the precision of the current context.

    `span` is the most digits that a variable has on the far side of 1. For the parameters it is
    log₁₀ q, with q their common denominator; the functions that are met add to it.
    """

    def __init__(self, point: Sequence[Fraction]) -> None:
        self.point = point
        self.span = math.log10(math.lcm(*(x.denominator for x in point)))

    def values(self, steps: Sequence[Instruction], needed: Iterable[int]) -> dict[int, Decimal]:
        values: dict[int, Decimal] = {}
        for step in needed:
            name, operands = steps[step]
            if name == "*":  # nearly all steps are products and sums, so those come first
                values[step] = values[operands[0]] * values[operands[1]]
            elif name == "+":
                values[step] = values[operands[0]] + values[operands[1]]
            else:
                values[step] = self._value(name, *[values[k] for k in operands])
        return values

    def _value(self, name: str, *operands: Decimal) -> Decimal:
        if name in FUNCTIONS_OF_DECIMALS:
            return self._function(name, *operands)
        if operands:
            return self._checked(*operands) if name == "checked" else OPERATIONS[name](*operands)
        if name == "pi":
            getcontext().flags[Inexact] = True
            return pi()
        if (position := parameter_position(name)) is not None:
            x = self.point[position]
            return Decimal(x.numerator) / x.denominator
        if name[-1] == "u":
            return 1 + Decimal(name[1:-1]).scaleb(1 - getcontext().prec)
        return Decimal(name)

    def _checked(
        self,
        value: Decimal,
        magnitude: Decimal,
        roundings: Decimal,
        degree: Decimal,
        places: Decimal,
    ) -> Decimal:
        """The value if it is accurate, or 0 if nothing else is as close to 0 as it is known to be.

        A polynomial is a multiple of 10^−places / q^degree.
        """
        if not (value.is_finite() and magnitude.is_finite()):
            return next((x for x in (value, magnitude) if x.is_nan()), OUT_OF_REACH)
        context = getcontext()
        error = (roundings * magnitude).scaleb(1 - context.prec)
        if not context.flags[Inexact] or error <= RELATIVE_ERROR * abs(value):
            return value
        exponent_of_gap = min(magnitude.adjusted(), 0) - float(places) - self.span * float(degree)
        is_zero = (abs(value) + error).adjusted() + 2 < exponent_of_gap
        return Decimal(0) if is_zero else TOO_FEW_DIGITS

    def _function(self, name: str, *arguments: Decimal) -> Decimal:
        context = getcontext()
        for x in arguments:
            if not x.is_finite():
                return x if x.is_nan() else OUT_OF_REACH
        if context.prec > MOST_DIGITS_OF_A_FUNCTION:
            return OUT_OF_REACH
        value, signals = _with_guard_digits(name, context.prec, *arguments)
        for signal in signals:
            context.flags[signal] = True
        # The value of a function that has zeros may be rounding error alone, as cos(π/2) is.
        sizes = [*arguments, value] if name in ("exp", "power", "cosh", "sinh") else arguments
        self.span = max([self.span, *(abs(x.adjusted()) for x in sizes if x)])
        # These two come closer to a limit than any of the numbers above shows.
        if name in ("tanh", "erfc"):
            size = abs(float(arguments[0]))
            self.span = max(self.span, size if name == "tanh" else size * size / 2)
        return value


def decimal_context(digits: int, traps: list[type[DecimalException]] | None = None) -> Context:
    """So many digits, with exponents that have no limit in practice."""
    return Context(digits, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=traps)


def parameter_position(operation: str) -> int | None:
    """The position of the parameter that a step without operands is, or None if it is a number."""
    return int(operation[1:]) if operation[0] == "p" and operation != "pi" else None


def near_one(roundings: int) -> str:
    """The instruction for 1 plus so many units in the last place, of floats or of decimals."""
    return f"1{roundings:+}u"


def needed_steps(steps: Sequence[Instruction], results: Iterable[int]) -> list[int]:
    """The results and the steps that they depend on, in order."""
    needed, pending = set(), list(results)
    while pending:
        if (step := pending.pop()) not in needed:
            needed.add(step)
            pending += steps[step][1]
    return sorted(needed)


def _divide(x: Decimal, y: Decimal) -> Decimal:
    return x / y if y else _pole()


def _pole() -> Decimal:
    """What a zero below the bar means, unless it may be a number too small even for a decimal."""
    return OUT_OF_REACH if getcontext().flags[Underflow] else POLE


def _log(x: Decimal) -> Decimal:
    return x.ln() if x else _pole()


def _power(x: Decimal, y: Decimal) -> Decimal:
    if not x and y <= 0:
        return _pole() if y else Decimal(1)
    return x**y


@lru_cache(maxsize=256)
def _with_guard_digits(
    name: str, digits: int, *arguments: Decimal
) -> tuple[Decimal, list[type[DecimalException]]]:
    """A function's value, and the signals that computing it raised."""
    with localcontext(prec=digits + GUARD_DIGITS) as context:
        context.clear_flags()
        value = FUNCTIONS_OF_DECIMALS[name](*arguments)
        signals = [signal for signal, is_set in context.flags.items() if is_set]
        return NOT_REAL if str(value) == "NaN" else value, signals


FUNCTIONS_OF_DECIMALS: dict[str, Callable[..., Decimal]] = {
    "sqrt": Decimal.sqrt,
    "exp": Decimal.exp,
    "log": _log,
    "power": _power,
    **{f.__name__: f for f in (sin, cos, arctan, sinh, cosh, tanh, erfc)},
}
OPERATIONS: dict[str, Callable[..., Decimal]] = {
    "-": operator.sub,
    "negative": operator.neg,
    "moderate": operator.pos,
    "/": _divide,
    "divide": _divide,
    "abs": abs,
    "finite": lambda x: OUT_OF_REACH if x.is_infinite() else x,
    "condition": lambda magnitude, size: magnitude / size if size else size,
}
