"""Straight-line arithmetic that keeps a bound on its own rounding error.

Each step has a count r of roundings and a magnitude m, which is what its value would be if no
terms cancelled. With a unit roundoff of u, its error is at most r·u·m. The count is known in
advance. The magnitude is computed by further steps, which are needed only where terms may differ
in sign.

`checked(value, m, r, degree, places)` passes a value on if that bound is small beside it. If not,
it gives NaN, and whoever runs the steps tries again with more digits. The degree, and the decimal
places of the coefficients, tell how close to 0 a value can come without being 0.
"""

from typing import NamedTuple

from gaussym.algebra.evaluation.instructions import InstructionList
from gaussym.algebra.evaluation.precise import ROUNDINGS_WITHIN_TOLERANCE

_ROUNDINGS_OF_A_FUNCTION = 8  # C libraries and NumPy are within 4 units in the last place
_LARGEST_QUICK_EXPONENT = 50
# Only for a polynomial is it known how small a value other than 0 can be. Any other value is given
# the benefit of a higher degree, for the first terms of a series that cancel, and of more places.
SPARE_DEGREE, SPARE_PLACES = 6, 200


class Bound(NamedTuple):
    """What is known in advance about a step.

    `sign` is a bit set: bit 0 stands for a minus, and bit k + 1 for the sign of parameter k.
    The value has the sign of their product, and steps with the same bits cannot cancel. If it is
    None, terms may cancel, and `magnitude` is the step that bounds them.
    """

    roundings: int
    degree: int
    places: int
    is_polynomial: bool
    sign: int | None
    magnitude: int | None = None


def _irrational(roundings: int, sign: int | None, magnitude: int | None = None) -> Bound:
    """The bound of a function's value or of a quotient, which counts as one more variable."""
    return Bound(roundings, 1, 0, False, sign, magnitude)


class BoundedArithmetic(InstructionList):
    """Instructions whose arithmetic also fills in their `bounds`.

    >>> steps = BoundedArithmetic()
    >>> a = steps.parameter(0)
    >>> square = steps.multiply(a, a)
    >>> plus, minus = (steps.add(square, steps.number(c)) for c in (1, -1))
    >>> steps.checked(plus) == plus, steps.instructions[steps.checked(minus)][0]
    (True, 'checked')
    """

    def __init__(self) -> None:
        super().__init__()
        self.bounds: dict[int, Bound] = {}
        self.one = self.number(1)

    def parameter(self, position: int) -> int:
        # Its one rounding is from the decimal that it prints to the float that holds it.
        return self._bounded(self.step(f"p{position}"), Bound(1, 1, 0, True, 2 << position))

    def number(self, whole: int, places: int = 0) -> int:
        step = super().number(whole, places)
        return self._bounded(step, Bound(1, 0, places, True, int(whole < 0)))

    def pi(self) -> int:
        return self._bounded(self.step("pi"), _irrational(1, 0))

    def add(self, x: int, y: int) -> int:
        if (step := self.step("+", x, y)) not in self.bounds:
            a, b = self.bounds[x], self.bounds[y]
            sign = a.sign if a.sign == b.sign else None
            self.bounds[step] = Bound(
                max(a.roundings, b.roundings) + 1,
                max(a.degree, b.degree),
                max(a.places, b.places),
                a.is_polynomial and b.is_polynomial,
                sign,
                self.step("+", self._magnitude(x), self._magnitude(y)) if sign is None else None,
            )
        return step

    def multiply(self, x: int, y: int) -> int:
        if x == self.one or y == self.one:
            return y if x == self.one else x
        if (step := self.step("*", x, y)) not in self.bounds:
            a, b = self.bounds[x], self.bounds[y]
            sign = None if a.sign is None or b.sign is None else a.sign ^ b.sign
            self.bounds[step] = Bound(
                a.roundings + b.roundings + 1,
                a.degree + b.degree,
                a.places + b.places,
                a.is_polynomial and b.is_polynomial,
                sign,
                self.step("*", self._magnitude(x), self._magnitude(y)) if sign is None else None,
            )
        return step

    def divide(self, x: int, y: int) -> int:
        """x/y, to compute on with. Unlike `ratio`, it is watched for underflow."""
        if y == self.one:
            return x
        step = self.step("divide", x, self.checked(y, always=True))
        a, b = self.bounds[x], self.bounds[y]
        roundings = a.roundings + b.roundings + 1
        if a.sign is not None and b.sign is not None:
            return self._bounded(step, _irrational(roundings, a.sign ^ b.sign))
        own = self.step("/", self._magnitude(x), self.step("abs", y))
        magnitude = self.step("+", own, self.step("*", self.step("abs", step), self._condition(y)))
        return self._bounded(step, _irrational(roundings, None, magnitude))

    def ratio(self, x: int, y: int) -> int:
        """x/y as a final result, for x and y that are accurate already."""
        return x if y == self.one else self.step("/", x, y)

    def guarded(self, x: int) -> int:
        """An accurate x, or NaN if it has overflowed, which a division by it would hide."""
        name, operands = self.instructions[x]
        return self.step("finite", x) if operands and name != "checked" else x

    def function(self, name: str, *arguments: int) -> int:
        """f(x), whose magnitude is |f(x)| + |f′(x)|·m for the magnitude m of x."""
        step = self.step(name, *(self.checked(x, always=True) for x in arguments))
        roundings = sum(self.bounds[x].roundings for x in arguments) + _ROUNDINGS_OF_A_FUNCTION
        if name in ("sqrt", "abs") and self.bounds[arguments[0]].sign is not None:
            return self._bounded(step, _irrational(roundings, 0))
        size = self.step("abs", step)
        magnitude = self.step("+", size, self._inherited(name, size, *arguments))
        self.bounds[step] = _irrational(roundings, None, magnitude)
        if name == "exp":
            # One strict check here spares a magnitude for every product and sum of exponentials.
            allowed = _LARGEST_QUICK_EXPONENT * roundings
            strict = self.checked(step, times=ROUNDINGS_WITHIN_TOLERANCE // allowed + 1)
            return self._bounded(strict, _irrational(allowed, 0))
        return step

    def checked(self, x: int, times: int = 1, always: bool = False) -> int:
        """x if it is so accurate that a product of `times` such factors is, and else NaN.

        Without cancellation that holds, so the check is left out unless it is asked for `always`:
        it also stops an overflow, which a division or a function could hide.
        """
        bound = self.bounds[x]
        roundings = bound.roundings * times
        if bound.sign is not None and roundings < ROUNDINGS_WITHIN_TOLERANCE and not always:
            return x
        degree, places = bound.degree, bound.places
        if not bound.is_polynomial:
            degree, places = degree + SPARE_DEGREE, places + SPARE_PLACES
        numbers = map(self.number, (roundings, degree, places))
        return self._bounded(self.step("checked", x, self._magnitude(x), *numbers), bound)

    def _inherited(self, name: str, size: int, x: int, y: int | None = None) -> int:
        """A bound on |f′(x)|·m. `size` is |f(x)|."""
        step, m = self.step, self._magnitude(x)
        if y is not None:
            # By y, the derivative of xʸ is xʸ·log x, and no float has a logarithm beyond 750.
            by_base = step("*", step("abs", y), self._condition(x))
            by_exponent = step("*", self.number(750), self._condition(y))
            return step("*", size, step("+", by_base, by_exponent))
        match name:
            case "abs" | "sin" | "cos":
                return m
            case "log":
                return self._condition(x)
            case "sqrt" | "arctan" | "tanh":
                return step("*", size, self._condition(x))
            case "exp" | "cosh":
                return step("*", size, m)
            case "sinh":
                return step("*", step("+", size, self.one), m)
            case "erfc":
                slope = step("*", self.number(2), step("+", step("abs", x), self.one))
                return step("*", step("*", size, slope), m)
        raise AssertionError(name)

    def _magnitude(self, x: int) -> int:
        bound = self.bounds[x]
        if bound.magnitude is not None:
            return bound.magnitude
        name, operands = self.instructions[x]
        if not operands and name.startswith("-"):
            return self.step(name[1:])
        return self.step("abs", x) if bound.sign else x

    def _condition(self, x: int) -> int:
        """m/|x|, by how much cancellation has raised the relative error; 0 if x is exactly 0."""
        if self.bounds[x].sign is not None:
            return self.one
        size = self.step("abs", self.checked(x, always=True))
        return self.step("condition", self._magnitude(x), size)

    def _bounded(self, step: int, bound: Bound) -> int:
        self.bounds[step] = bound
        return step
