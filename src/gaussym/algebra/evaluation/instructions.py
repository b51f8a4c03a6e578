"""The list of instructions that a program is written into."""

from collections.abc import Iterable
from decimal import MAX_PREC, Decimal

from gaussym.algebra.evaluation.precise import Instruction, decimal_context, needed_steps

INVERSE_FUNCTIONS = ("asin", "acos", "atanh")
_EXACT = decimal_context(MAX_PREC)


class InstructionList:
    """A growing list of distinct instructions. Each method takes and gives positions in that list.

    >>> steps = InstructionList()
    >>> steps.add(steps.number(5, 1), steps.number(5, 1)), steps.instructions
    (1, [('0.5', ()), ('+', (0, 0))])
    """

    def __init__(self) -> None:
        self.instructions: list[Instruction] = []
        self._positions: dict[Instruction, int] = {}

    def step(self, operation: str, *operands: int) -> int:
        """The instruction, which is added unless it is there already."""
        instruction = operation, operands
        position = self._positions.setdefault(instruction, len(self.instructions))
        if position == len(self.instructions):
            self.instructions.append(instruction)
        return position

    def number(self, whole: int, places: int = 0) -> int:
        """whole / 10^places, exactly."""
        return self.step(str(Decimal(whole).scaleb(-places, _EXACT)))

    def pi(self) -> int:
        return self.step("pi")

    def add(self, x: int, y: int) -> int:
        return self.step("+", x, y)

    def multiply(self, x: int, y: int) -> int:
        return self.step("*", x, y)

    def divide(self, x: int, y: int) -> int:
        return self.step("/", x, y)

    def function(self, name: str, *arguments: int) -> int:
        return self.step(name, *arguments)

    def pruned(self, results: Iterable[int]) -> tuple[list[Instruction], dict[int, int]]:
        """The instructions that these results need, and the new position of each step kept."""
        needed = needed_steps(self.instructions, results)
        position = {step: k for k, step in enumerate(needed)}
        kept = map(self.instructions.__getitem__, needed)
        return [(name, tuple([position[k] for k in operands])) for name, operands in kept], position


def inverse_function(steps: InstructionList, name: str, x: int) -> int:
    """The functions that end at x = ±1, through 1 + x and 1 − x, so that those can be checked."""
    one, minus_one = steps.number(1), steps.number(-1)
    above, below = steps.add(one, x), steps.add(one, steps.multiply(minus_one, x))
    if name == "atanh":
        logarithm = steps.function("log", steps.divide(above, below))
        return steps.multiply(steps.number(5, 1), logarithm)
    cosine = steps.function("sqrt", steps.multiply(above, below))
    half = steps.function("arctan", steps.divide(x, steps.add(one, cosine)))
    if name == "asin":
        return steps.multiply(steps.number(2), half)
    right_angle = steps.multiply(steps.number(5, 1), steps.pi())
    return steps.add(right_angle, steps.multiply(steps.number(-2), half))
