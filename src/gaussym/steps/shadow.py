"""A check of the results by a second run, in which the rounding errors are made far larger.

An elimination can cancel terms of size 1/v although the problem is well conditioned, and a bound on
all that could cancel grows exponentially along a chain. So the *shadow* run shakes a term of each
sum that may cancel, by about a million roundings. How far a result then moves, scaled back, is its
rounding error.
"""

from collections.abc import Callable, Collection
from functools import cache
from random import Random

from gaussym.algebra import fold_in_pairs
from gaussym.algebra.evaluation.precise import near_one
from gaussym.expressions.tree import Number, Symbol
from gaussym.steps.graph import Derivation
from gaussym.steps.pivots import Pivots
from gaussym.steps.program import StepProgram

_ROUNDINGS = 2**20
_SPARE_DIGITS = 4  # for an entry that is small beside the others


def doubtful_sums(derivation: Derivation, pivots: Pivots) -> set[int]:
    """The sums that may cancel what a division has made large."""
    steps, divided, sums = derivation.steps, set[int](), set[int]()
    for k, (operation, operands) in enumerate(steps):
        is_quotient = operation == "/" and not isinstance(steps[operands[1]][0], Number)
        if is_quotient or not divided.isdisjoint(map(abs, operands)):
            divided.add(k)
            if operation == "+" and k not in derivation.stable and pivots.may_cancel(operands):
                sums.add(k)
    return sums


class Shadow:
    """Adds the second run to a program, and checks results by it."""

    def __init__(self, program: StepProgram, derivation: Derivation, sums: Collection[int]) -> None:
        self._program, self._derivation, self._random = program, derivation, Random(0)
        self._shaken = self._run(sums)
        self._unit = program.function(
            "-", program.function(near_one(_ROUNDINGS)), program.number(1)
        )

    def beside_diagonal(self) -> dict[int, int]:
        """The entries of a symmetric matrix, if their errors are small beside √(Mᵢᵢ·Mⱼⱼ)."""
        program, results = self._program, self._derivation.results

        @cache
        def root(i: int) -> int:
            return program.function("sqrt", self._size(results.get((i, i), 0)))

        cells = {abs(x): cell for cell, x in results.items()}
        return self._checked(lambda k: program.multiply(*map(root, cells[k])))

    def beside_inputs(self) -> dict[int, int]:
        """The results, if their errors are like what rounding the parameters would cause.

        That is the best that any algorithm can promise, and takes a third run.
        """
        steps = enumerate(self._derivation.steps)
        moved = self._run({k for k, (leaf, _) in steps if isinstance(leaf, Symbol)})
        return self._checked(lambda k: self._change(k, moved))

    def beside_average(self) -> dict[int, int]:
        """The results, if their errors are small beside the average entry and below their own."""
        program, results = self._program, self._derivation.results.values()
        total = fold_in_pairs(program.add, list(map(self._size, results)))
        average = program.divide(total, program.number(len(results)))
        spare = program.number(1, _SPARE_DIGITS)
        return {
            k: program.checked(x, program.multiply(spare, self._change(k, self._shaken)))
            for k, x in self._checked(lambda _: average).items()
        }

    def _checked(self, scale: Callable[[int], int]) -> dict[int, int]:
        """By step, the results that the shadow moves, if their errors are small beside a scale."""
        program, checked = self._program, {}
        for k in dict.fromkeys(map(abs, self._derivation.results.values())):
            if self._shaken[k] != program.values[k]:
                allowed = program.multiply(program.number(10**program.digits), scale(k))
                excess = program.function("-", self._change(k, self._shaken), allowed)
                checked[k] = program.checked(program.values[k], excess)
        return checked

    def _change(self, k: int, run: list[int]) -> int:
        """How far step k moved in a run, for each unit of the shaking."""
        program = self._program
        change = program.function("abs", program.function("-", run[k], program.values[k]))
        return program.divide(change, self._unit)

    def _size(self, x: int) -> int:
        return self._program.function("abs", self._program.values[abs(x)])

    def _run(self, shaken: Collection[int]) -> list[int]:
        """The steps again, with these names or the second terms of these sums shaken."""
        program, values = self._program, list[int]()
        for k, (_, operands) in enumerate(self._derivation.steps):
            parts = [values[abs(x)] for x in operands]
            if k in shaken and not parts:
                values.append(self._shake(program.values[k]))
                continue
            if k in shaken:
                parts[1] = self._shake(parts[1])
            is_same = parts == [program.values[abs(x)] for x in operands]
            values.append(program.values[k] if is_same else program.computed(k, parts))
        return values

    def _shake(self, x: int) -> int:
        roundings = self._random.choice([-1, 1]) * self._random.randrange(
            _ROUNDINGS // 4, _ROUNDINGS
        )
        return self._program.multiply(x, self._program.function(near_one(roundings)))
