"""A program as plain arithmetic, beside the conditions under which its results can be trusted.

A layout's checks put NaN in place of a value. Here they stand apart from it, so that they neither
delay the arithmetic nor take part in its derivatives.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gaussym.algebra.evaluation.instructions import InstructionList
from gaussym.algebra.evaluation.precise import (
    ROUNDINGS_WITHIN_TOLERANCE,
    Instruction,
    parameter_position,
)
from gaussym.output.code.array_runner import LEAST, MOST, SMALLEST_FLOAT, as_float
from gaussym.output.code.runtime import Layout

_CHECKS = frozenset({"checked", "finite", "moderate"})
_MAY_UNDERFLOW = frozenset({"divide", "exp", "erfc", "power"})
_POLYNOMIAL = frozenset({"+", "*"})
# If an operand of one of these is not finite, then neither is its value.
_REVEALING = frozenset({"+", "-", "*", "negative", "abs", "sqrt", "log", "sin", "cos"})


class Underflow(NamedTuple):
    """What it takes to tell whether underflow in a product may have spoiled a polynomial.

    A term is a coefficient times at most `degree` of the `factors`, each to at most its exponent.
    So the factors below 1 bound it from below, and nothing has underflowed if their product is at
    least `exp(lowest)`. If it is less, an error as large as the smallest float may have arisen, and
    the factors above 1 may have multiplied it. That is harmless if every one of the `polynomials`
    is at least their product times `exp(floor)`.
    """

    factors: list[int]
    exponents: list[int]
    degree: int
    polynomials: list[int]
    lowest: float
    floor: float


class Routine(NamedTuple):
    """The steps, with operations that every language has, and what is wanted of them.

    The flattened matrix has the step `values[k]` at each of `cells[k]`, and 0 elsewhere. It is
    right if it is finite, if all `conditions` are true, and if `underflow` did no harm.
    """

    layout: Layout
    steps: list[Instruction]
    values: list[int]
    cells: list[list[int]]
    conditions: list[int]
    underflow: Underflow | None

    @property
    def outputs(self) -> dict[str, list[int]]:
        """The lists that the arithmetic fills, by their names in the exported code."""
        outputs = {"values": self.values, "conditions": self.conditions}
        if self.underflow:
            outputs["factors"] = self.underflow.factors
            outputs["polynomials"] = self.underflow.polynomials
        return outputs

    @property
    def placement(self) -> tuple[list[int], list[int]]:
        """The cells that are not 0, and for each the position of its step in `values`."""
        pairs = sorted((cell, k) for k, cells in enumerate(self.cells) for cell in cells)
        return [cell for cell, _ in pairs], [k for _, k in pairs]


def plain_routine(layout: Layout) -> Routine:
    """The layout's program with its checks set apart.

    >>> import gaussym as gs
    >>> from gaussym.output.code.compiled import matrix_layout
    >>> routine = plain_routine(matrix_layout(gs.Matrix(["1/(1 - a)"])))
    >>> [routine.steps[k][0] for k in routine.conditions]
    ['at_most', 'is_finite']
    """
    # Only a program of expanded polynomials has factors, and only it promises a relative error.
    is_expanded = bool(layout.factors)
    lowering = _Lowering(watch_underflow=is_expanded)
    position: list[int] = []
    for operation, operands in layout.steps:
        position.append(lowering.lower(operation, [position[k] for k in operands]))
    results = [position[step] for step in layout.results]
    cells: dict[int, list[int]] = {}
    for cell, source in zip(layout.cells, layout.sources, strict=True):
        cells.setdefault(results[source], []).append(cell)
    used = lowering.require_finite(cells, results)
    factors = [(results[k], exponent) for k, exponent in layout.factors]
    steps, conditions = lowering.instructions, list(lowering.conditions)
    underflow = _underflow(steps, used, results, factors, layout.degree) if is_expanded else None
    return Routine(layout, steps, list(cells), list(cells.values()), conditions, underflow)


class _Lowering(InstructionList):
    """Plain steps, some of which are conditions."""

    def __init__(self, watch_underflow: bool) -> None:
        super().__init__()
        self.conditions: dict[int, None] = {}
        self._watch_underflow = watch_underflow

    def lower(self, operation: str, operands: Sequence[int]) -> int:
        """The plain step that has the value of a layout's instruction."""
        step = self.step
        if not operands:
            is_number = parameter_position(operation) is None
            return self._float(as_float(operation)) if is_number else step(operation)
        x = operands[0]
        if operation == "checked":
            share = float(self.instructions[operands[2]][0]) / ROUNDINGS_WITHIN_TOLERANCE
            error = step("*", self._float(float(f"{share:.3g}")), operands[1])
            self._require("at_most", error, step("abs", x))
        elif operation == "moderate":
            size = step("+", step("abs", x), step("is_zero", x))
            self._require("at_most", self._float(LEAST), size)
            self._require("at_most", size, self._float(MOST))
        if operation in _CHECKS:
            return x
        if operation == "condition":  # a ratio of sizes, in which 0/0 is 0
            return step("/", x, step("+", operands[1], step("is_zero", operands[1])))
        value = step("/" if operation == "divide" else operation, *operands)
        if self._watch_underflow and operation in _MAY_UNDERFLOW:
            size = step("+", step("abs", value), step("is_zero", x))
            self._require("at_most", self._float(SMALLEST_FLOAT), size)
        return value

    def require_finite(self, entries: Iterable[int], results: Iterable[int]) -> list[int]:
        """See to it that no step behind the results is infinite or NaN, and give those steps.

        The entries are tested in the end, and most faults spread to them. A step needs a condition
        of its own only if all its uses could hide one, as 1/x and exp(x) do.
        """
        revealed, hidden = set(entries), set(results)
        used = []
        for step in reversed(range(len(self.instructions))):
            if step not in revealed and step not in hidden:
                continue
            used.append(step)
            operation, operands = self.instructions[step]
            is_number = not operands and parameter_position(operation) is None
            if step not in revealed and not (is_number and operation != "nan"):
                self._require("is_finite", step)
            shown = len(operands) if operation in _REVEALING else int(operation == "/")
            revealed.update(operands[:shown])
            hidden.update(operands[shown:])
        return used[::-1]

    def _require(self, relation: str, *operands: int) -> None:
        self.conditions[self.step(relation, *operands)] = None

    def _float(self, x: float) -> int:
        return self.step(repr(x))


def _underflow(
    steps: Sequence[Instruction],
    used: Sequence[int],
    results: Iterable[int],
    factors: Sequence[tuple[int, int]],
    degree: int,
) -> Underflow:
    """The bounds for the polynomials that are results, or operands of anything but + and ×."""
    bases = [step for step, _ in factors]
    is_base, ends = set(bases), set(results)
    # By step, the logarithm of a bound on the sum of its coefficients, each taken as 1 or more.
    weight: dict[int, float] = {}
    smallest_number = 1.0
    for step in used:
        operation, operands = steps[step]
        weight[step] = 0.0
        if operation in _POLYNOMIAL:
            x, y = (0.0 if k in is_base else weight[k] for k in operands)
            of_sum = max(x, y) + math.log1p(math.exp(-abs(x - y)))
            weight[step] = x + y if operation == "*" else of_sum
        elif operands:
            ends.update(operands)
        elif parameter_position(operation) is None and (size := abs(float(operation))) > 0:
            weight[step] = max(0.0, math.log(size))
            smallest_number = min(smallest_number, size)
    polynomials = sorted(step for step in ends if steps[step][0] in _POLYNOMIAL)
    # An error of the smallest float is a mere rounding of anything that is this large.
    safe = math.log(SMALLEST_FLOAT * 2**53)
    return Underflow(
        bases,
        [exponent for _, exponent in factors],
        degree,
        polynomials,
        lowest=round(safe - math.log(smallest_number), 1),
        floor=round(safe + math.log(degree) + max(weight.values(), default=0.0), 1),
    )
