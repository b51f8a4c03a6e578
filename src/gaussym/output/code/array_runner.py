"""Run a program's steps on arrays of floats, with NaN wherever floats cannot vouch for a value.

Saved modules hold a copy of this file, so it needs only NumPy.
"""

import math
import sys
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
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
UFUNCS = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "condition": "divide"}


def as_float(number: str) -> float:
    """A number in a program; NaN if no float holds it."""
    if number == "pi":
        return math.pi
    if number[-1] == "u":
        return 1 + int(number[1:-1]) * sys.float_info.epsilon
    value = float(number)
    return value if SMALLEST_FLOAT <= abs(value) < math.inf or not Decimal(number) else math.nan


class ArrayRunner:
    """Entries are computed in place, and other arrays are dropped once they have been used.

    `cells` gives the rows of the output that a step fills. `width` is the most arrays that are
    held at once beside the output.
    """

    def __init__(self, steps: Sequence[Instruction], cells: Mapping[int, list[int]]) -> None:
        last_use = {k: step for step, (_, operands) in enumerate(steps) for k in operands}
        self._start: list[Any] = [None] * len(steps)
        self._parameters: dict[int, int] = {}
        self._given = {step: rows for step, rows in cells.items() if not steps[step][1]}
        self._calls, held, self.width = [], set(), 1
        for step, (name, operands) in enumerate(steps):
            if operands:
                home, *copies = cells.get(step, [-1])
                spent = [k for k in operands if last_use[k] == step]
                function = ON_ARRAYS.get(name) or getattr(np, UFUNCS.get(name, name))
                self._calls.append((step, function, operands, home, copies, spent))
                held.update([step] if home < 0 else [])
                self.width = max(self.width, len(held))
                held.difference_update(spent)
            elif (position := parameter_position(name)) is not None:
                self._parameters[step] = position
            else:
                self._start[step] = as_float(name)
        self._lacks_a_number = any(x != x for x in self._start)

    def run(self, point: Sequence[Any], out: NDArray[np.float64]) -> bool:
        """Fill the rows of `out`, and tell whether a NaN may be among them."""
        values = self._start.copy()
        for step, position in self._parameters.items():
            values[step] = point[position]
        for step, rows in self._given.items():
            out[rows] = values[step]
        faults: list[str] = []
        doubtful = self._lacks_a_number
        with np.errstate(all="call", call=lambda kind, _: faults.append(kind)):
            for step, function, operands, home, copies, spent in self._calls:
                row = out[home] if home >= 0 else None
                if len(operands) == 2:  # nearly all steps, and a third quicker than the general way
                    values[step] = result = function(values[operands[0]], values[operands[1]], row)
                else:
                    values[step] = result = function(*map(values.__getitem__, operands), row)
                if faults:
                    is_normal = np.isfinite(result) & (abs(result) >= SMALLEST_FLOAT)
                    values[step] = _stored(np.where(is_normal, result, np.nan), row)
                    doubtful = True
                    faults.clear()
                for cell in copies:
                    out[cell] = row
                for k in spent:
                    values[k] = None
        return doubtful


def _accurate_or_nan(
    value: Any, magnitude: Any, roundings: float, _degree: float, _places: float, out: Any
) -> Any:
    allowed = ROUNDINGS_WITHIN_TOLERANCE / roundings
    # Comparing the extremes is quicker, and settles it where the points are alike.
    least = np.maximum.reduce(magnitude, None) / allowed
    if least < np.minimum.reduce(value, None) or least < -np.maximum.reduce(value, None):
        return _stored(value, out)
    return _nan_unless(np.divide(magnitude, allowed) <= abs(value), value, out)


def _positive_or_nan(x: Any, out: Any) -> Any:
    if np.minimum.reduce(x, None) > LEAST and np.maximum.reduce(x, None) < MOST:
        return _stored(x, out)
    return _nan_unless((x > LEAST) & (x < MOST), x, out)


def _moderate_or_nan(x: Any, out: Any) -> Any:
    return _nan_unless(((abs(x) > LEAST) | (x == 0)) & (abs(x) < MOST), x, out)


def _nan_unless(is_good: Any, x: Any, out: Any) -> Any:
    if np.all(is_good):
        return _stored(x, out)
    _report_fault()
    return _stored(np.where(is_good, x, np.nan), out)


def _erfc_of_array(x: Any, out: Any) -> Any:
    value = np.vectorize(math.erfc, otypes=[float])(x)
    if np.min(value) < SMALLEST_FLOAT:
        _report_fault()
    return _stored(value, out)


def _report_fault() -> None:
    """Tell the runner that something is amiss, in the same way as NumPy's own functions do."""
    report: Any = np.geterrcall()
    report("inaccurate", 0)


def _stored(value: Any, out: Any) -> Any:
    if out is None:
        return value
    out[...] = value
    return out


ON_ARRAYS: dict[str, Callable[..., Any]] = {
    "checked": _accurate_or_nan,
    "positive": _positive_or_nan,
    "moderate": _moderate_or_nan,
    "erfc": _erfc_of_array,
    "finite": _stored,  # on arrays an overflow is a fault already
}
