"""A derivation as the instructions that compiled functions and exported code run."""

from collections.abc import Container, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import reduce

from gaussym.algebra.evaluation.bounds import SPARE_DEGREE, SPARE_PLACES
from gaussym.algebra.evaluation.instructions import (
    INVERSE_FUNCTIONS,
    InstructionList,
    inverse_function,
)
from gaussym.algebra.evaluation.precise import ROUNDINGS_WITHIN_TOLERANCE
from gaussym.expressions.functions import FUNCTIONS
from gaussym.expressions.tree import Number, Symbol
from gaussym.steps.graph import Derivation
from gaussym.steps.pivots import Pivots


class StepProgram(InstructionList):
    """The `instructions` for a derivation, in which a pivot that loses over `digits` gives NaN.

    `values` has the instruction for each step. The `moderate` steps give NaN where they are so far
    from 1 that a product of them could underflow. `joined` is from `joined_logarithms`.
    """

    def __init__(
        self,
        derivation: Derivation,
        parameters: Sequence[str],
        pivots: Pivots,
        digits: int,
        moderate: Container[int],
        joined: Mapping[int, Sequence[int]],
    ) -> None:
        super().__init__()
        self.values: list[int] = []
        self.digits = digits
        self._steps, self._pivots = derivation.steps, pivots
        self._parameters = {name: k for k, name in enumerate(parameters)}
        self._magnitudes: dict[tuple[int, int], int] = {}
        values = self.values
        for k, (_, operands) in enumerate(self._steps):
            if k in joined:
                values.append(self._logarithm([values[x] for x in joined[k]]))
            else:
                values.append(self.computed(k, [values[abs(x)] for x in operands]))
            if k in pivots.checked:
                values[k] = self.checked(values[k], self._magnitude(k, pivots.checked[k]))
            if k in pivots.assumed:
                values[k] = self.step("positive", values[k])
            elif k in moderate:
                values[k] = self.step("moderate", values[k])

    def computed(self, k: int, parts: Sequence[int]) -> int:
        """Step k, from the instructions for its operands without their signs."""
        match self._steps[k]:
            case "+", (_, y) if y > 0 and self.values[0] in parts:
                return parts[parts[0] == self.values[0]]
            case "+", (_, y):
                return self.step("+" if y > 0 else "-", *parts)
            case ("*" | "/") as operation, _:
                return self.step(operation, *parts)
            case Number(value), _:
                return self._fraction(value)
            case Symbol(name), _:
                return self.step(f"p{self._parameters[str(name)]}")
            case str(function), operands:
                arguments = list(map(self.signed, parts, operands))
                if function in INVERSE_FUNCTIONS:
                    return inverse_function(self, function, *arguments)
                name = function if function == "sqrt" else FUNCTIONS[function].numpy
                return self.step(name, *arguments)
        return self.pi()

    def signed(self, instruction: int, sign: int) -> int:
        return self.step("negative", instruction) if sign < 0 else instruction

    def checked(self, value: int, magnitude: int) -> int:
        """The value if it is less than `digits` below the magnitude, and else NaN."""
        roundings = max(1, ROUNDINGS_WITHIN_TOLERANCE // 10**self.digits)
        numbers = map(self.number, (roundings, SPARE_DEGREE, SPARE_PLACES))
        return self.step("checked", value, magnitude, *numbers)

    def _logarithm(self, factors: Sequence[int]) -> int:
        return self.step("log", reduce(self.multiply, factors)) if factors else self.values[0]

    def _fraction(self, value: Fraction) -> int:
        """A decimal if there is one. Else both sides are scaled, as either may overflow a float."""
        above, below = value.as_integer_ratio()
        if not 10 ** (places := below.bit_length() - 1) % below:
            whole = above * 10**places // below
            while places and not whole % 10:
                whole, places = whole // 10, places - 1
            return self.number(whole, places)
        places = Decimal(below).adjusted() if below >> 53 else 0
        return self.divide(self.number(above, places), self.number(below, places))

    def _magnitude(self, top: int, depth: int) -> int:
        """What a step would be if no terms cancelled, down to this depth of nested sums."""
        found, pending = self._magnitudes, [(top, depth)]
        while pending:
            k, depth = key = pending.pop()
            parts = self._parts(k, depth, is_top=k == top)
            if missing := [part for part in parts if part not in found]:
                pending += [key, *missing]
            elif all(found[part] == self._size(part[0]) for part in parts) and not (
                parts and self._steps[k][0] == "+"
            ):
                found[key] = self._size(k)
            else:
                found[key] = self.step(str(self._steps[k][0]), *[found[x] for x in parts])
        return found[key]

    def _parts(self, k: int, depth: int, is_top: bool) -> list[tuple[int, int]]:
        """The steps and depths whose magnitudes make up that of step k. None do, if it is |k|."""
        is_vouched_for = k in self._pivots.checked or k in self._pivots.assumed
        if not depth or (is_vouched_for and not is_top):
            return []
        match self._steps[k]:
            case "+", operands:
                return [(x, depth - (self._steps[x][0] != "+")) for x in map(abs, operands)]
            case "*", (x, y):
                return [(x, depth), (y, depth)]
            case "/", (x, y):
                return [(x, depth), (y, 0)]
        return []

    def _size(self, k: int) -> int:
        value = self.values[k]
        return value if self._pivots.is_nonnegative(k) else self.step("abs", value)
