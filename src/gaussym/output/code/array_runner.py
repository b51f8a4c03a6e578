"""Run a program's steps on arrays of floats, with NaN wherever floats cannot vouch for a value.

Saved modules hold a copy of this file, so it needs only NumPy.
"""

import math
import sys
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gaussym.algebra.evaluation.precise import (
    ROUNDINGS_WITHIN_TOLERANCE,
    Instruction,
    parameter_position,
)

SMALLEST_FLOAT = sys.float_info.min  # below it, floats have fewer digits
LEAST, MOST = 1e-60, 1e60  # a product of a few variances between these cannot underflow
_UFUNCS = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "condition": "divide"}

Operation = Callable[[Any, Any, Any], object]


def as_float(number: str) -> float:
    """A number in a program; NaN if no float holds it."""
    if number == "pi":
        return math.pi
    if number[-1] == "u":
        return 1 + int(number[1:-1]) * sys.float_info.epsilon
    value = float(number)
    return value if SMALLEST_FLOAT <= abs(value) < math.inf or not Decimal(number) else math.nan


class ArrayRunner:
    """The steps as calls `function(x, y, out)` on registers, which are used again when free.

    NumPy is twice as quick on a short array if it need not make a new one. `varying` tells which
    parameters are arrays: what depends on the others alone is computed once. `cells` gives the rows
    of the output that a step fills.

    >>> runner = ArrayRunner([("p0", ()), ("*", (0, 0)), ("*", (1, 1))], {2: [0]}, [True])
    >>> runner.run([np.array([2.0, 3.0])], out := np.empty((1, 2))), out.tolist(), runner.width
    (False, [[16.0, 81.0]], 1)
    """

    def __init__(
        self, steps: Sequence[Instruction], cells: Mapping[int, list[int]], varying: Sequence[bool]
    ) -> None:
        self._start: list[Any] = [None] * len(varying)  # the parameters are the first registers
        self._is_array = list(varying)
        self._rows: dict[int, int] = {}
        self._scratch: dict[bool, list[int]] = {False: [], True: []}
        self._calls: list[tuple[Operation, int, int, int]] = []
        self._translate(steps, cells)
        self._lacks_a_number = any(x != x for x in self._start)

    @property
    def width(self) -> int:
        """How many arrays are held beside the parameters and the output."""
        return len(self._scratch[True])

    def run(self, point: Sequence[Any], out: NDArray[np.float64]) -> bool:
        """Fill the rows of `out`, and tell whether a NaN may be among them."""
        registers = [*point, *self._start[len(point) :]]
        for k, cell in self._rows.items():
            registers[k] = out[cell]
        for k, row in zip(self._scratch[True], np.empty((self.width, out.shape[1])), strict=True):
            registers[k] = row
        for k in self._scratch[False]:
            registers[k] = np.empty(())
        faults: list[str] = []
        doubtful = self._lacks_a_number
        with np.errstate(all="call", call=lambda kind, _: faults.append(kind)):
            for function, x, y, z in self._calls:
                function(registers[x], registers[y], registers[z])
                if faults:
                    result = registers[z]
                    result[~(np.isfinite(result) & (abs(result) >= SMALLEST_FLOAT))] = np.nan
                    doubtful = True
                    faults.clear()
        return doubtful

    def _translate(self, steps: Sequence[Instruction], cells: Mapping[int, list[int]]) -> None:
        last_use = {k: step for step, (_, operands) in enumerate(steps) for k in operands}
        free: dict[bool, list[int]] = {False: [], True: []}
        is_array, homes, in_scratch = self._is_array, list[int](), set[int]()
        for step, (name, operands) in enumerate(steps):
            rows = [self._row(cell) for cell in cells[step]] if step in cells else []
            if not operands:
                homes.append(self._leaf(name))
            else:
                x, y = homes[operands[0]], homes[operands[len(operands) > 1]]
                for k in operands:
                    if last_use[k] == step and k in in_scratch:
                        in_scratch.remove(k)
                        free[is_array[homes[k]]].append(homes[k])
                if rows:
                    homes.append(rows.pop())
                else:
                    kind = is_array[x] or is_array[y]
                    homes.append(free[kind].pop() if free[kind] else self._new_scratch(kind))
                    in_scratch.add(step)
                function = _operation(name, *[steps[k][0] for k in operands[2:]])
                self._calls.append((function, x, y, homes[step]))
            for row in rows:
                self._calls.append((_copy, homes[step], row, row))

    def _leaf(self, name: str) -> int:
        position = parameter_position(name)
        return self._register(False, np.array(as_float(name))) if position is None else position

    def _row(self, cell: int) -> int:
        self._rows[register := self._register(True)] = cell
        return register

    def _new_scratch(self, is_array: bool) -> int:
        self._scratch[is_array].append(register := self._register(is_array))
        return register

    def _register(self, is_array: bool, value: Any = None) -> int:
        self._start.append(value)
        self._is_array.append(is_array)
        return len(self._start) - 1


@lru_cache(maxsize=1024)
def _operation(name: str, *numbers: str) -> Operation:
    """An instruction as a function of its first two operands. Any others are numbers."""
    if name == "checked":
        return partial(_accurate_or_nan, ROUNDINGS_WITHIN_TOLERANCE / float(numbers[0]))
    if name in _OWN_OPERATIONS:
        return _OWN_OPERATIONS[name]
    ufunc = getattr(np, _UFUNCS.get(name, name))
    return ufunc if ufunc.nin == 2 else lambda x, _, out: ufunc(x, out)


def _copy(x: Any, _: Any, out: Any) -> None:
    if x is not out:
        out[...] = x


def _accurate_or_nan(allowed: float, value: Any, magnitude: Any, out: Any) -> None:
    # Comparing the extremes is quicker, and settles it where the points are alike.
    least = _greatest(magnitude) / allowed
    if least < _least(value) or least < -_greatest(value):
        _copy(value, None, out)
    else:
        _nan_unless(np.divide(magnitude, allowed) <= abs(value), value, out)


def _positive_or_nan(x: Any, _: Any, out: Any) -> None:
    if _least(x) > LEAST and _greatest(x) < MOST:
        _copy(x, None, out)
    else:
        _nan_unless((x > LEAST) & (x < MOST), x, out)


def _moderate_or_nan(x: Any, _: Any, out: Any) -> None:
    _nan_unless(((abs(x) > LEAST) | (x == 0)) & (abs(x) < MOST), x, out)


def _nan_unless(is_good: Any, x: Any, out: Any) -> None:
    if is_good.all():
        _copy(x, None, out)
    else:
        out[...] = np.where(is_good, x, np.nan)
        _report_fault()


def _erfc_of_array(x: Any, _: Any, out: Any) -> None:
    out[...] = np.vectorize(math.erfc, otypes=[float])(x)
    if not _least(out) >= SMALLEST_FLOAT:
        _report_fault()


def _least(x: Any) -> Any:
    """The minimum, or NaN if there is one. On a short array `min` takes three times as long."""
    return x.item(x.argmin())


def _greatest(x: Any) -> Any:
    return x.item(x.argmax())


def _report_fault() -> None:
    """Tell the runner that something is amiss, in the same way as NumPy's own functions do."""
    report: Any = np.geterrcall()
    report("inaccurate", 0)


_OWN_OPERATIONS: dict[str, Operation] = {
    "positive": _positive_or_nan,
    "moderate": _moderate_or_nan,
    "erfc": _erfc_of_array,
    "finite": _copy,  # on arrays an overflow is a fault already
}
