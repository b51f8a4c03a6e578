"""A matrix of formulas as a function of its parameters. This module needs only NumPy."""

import math
import struct
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from types import SimpleNamespace
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

BLOCK_FLOATS = 2**21
LONGEST_BLOCK = 2**14
UFUNCS = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide"}
PLAIN_NUMBERS = frozenset({float, int, np.float64, np.int64})

# At one point, Python's own floats are many times quicker than NumPy's.
ON_FLOATS = SimpleNamespace(
    **vars(math),
    abs=math.fabs,
    power=math.pow,
    arccos=math.acos,
    arcsin=math.asin,
    arctan=math.atan,
    arctanh=math.atanh,
)


class Layout(NamedTuple):
    """Where results go: the flattened matrix has result `sources[k]` at `cells[k]`.

    `steps` follow the parameters, and are numbered on from them. Each is a number, or an operator
    or function with the numbers of its operands. Result k is step `results[k]`.
    """

    parameters: tuple[str, ...]
    shape: tuple[int, int]
    row_names: tuple[str, ...] | None
    column_names: tuple[str, ...] | None
    cells: tuple[int, ...]
    sources: tuple[int, ...]
    steps: tuple[tuple[str, tuple[int, ...]], ...]
    results: tuple[int, ...]


class Plan:
    """The steps on arrays. Entries are computed in place, and other arrays dropped once used.

    `width` is the most arrays that are held at once beside the output.
    """

    def __init__(self, layout: Layout) -> None:
        cells: dict[int, list[int]] = {}
        for cell, source in zip(layout.cells, layout.sources, strict=True):
            cells.setdefault(layout.results[source], []).append(cell)
        steps = list(enumerate(layout.steps, len(layout.parameters)))
        last_use = {k: step for step, (_, operands) in steps for k in operands}
        self._numbers = [None if operands else float(name) for name, operands in layout.steps]
        self._calls, held, self.width = [], set(), 1
        for step, (name, operands) in steps:
            if operands:
                home, *copies = cells.pop(step, None) or [-1]
                spent = [k for k in operands if last_use[k] == step]
                function = getattr(np, UFUNCS.get(name, name))
                self._calls.append((step, function, operands, home, copies, spent))
                held.update([step] if home < 0 else [])
                self.width = max(self.width, len(held))
                held.difference_update(spent)
        self._given = cells  # entries that are a number or a parameter

    def run(self, point: list[Any], out: NDArray[np.float64]) -> None:
        """Fill the row of `out` for each cell that is not 0."""
        values = [*point, *self._numbers]
        for step, cells in self._given.items():
            out[cells] = values[step]
        for step, function, operands, home, copies, spent in self._calls:
            row = out[home] if home >= 0 else None
            values[step] = function(*map(values.__getitem__, operands), row)
            for cell in copies:
                out[cell] = row
            for k in spent:
                values[k] = None


class MatrixFunction:
    """Call it with keyword arguments or one mapping, of numbers or of arrays that broadcast.

    `results` runs the layout's steps at one point. It takes a namespace of functions and then the
    parameters. Its first result is 0.
    """

    error: type[Exception] = ValueError

    def __init__(self, results: Callable[..., Sequence[Any]], layout: Layout) -> None:
        self.parameters, self.shape = layout.parameters, layout.shape
        self.row_names, self.column_names = layout.row_names, layout.column_names
        self._results, self._layout = results, layout
        self._index = np.zeros(self.shape, np.intp)
        self._index.put(layout.cells, layout.sources)
        self._pack = struct.Struct(f"{len(layout.results)}d").pack

    def __call__(
        self, values: Mapping[Any, Any] | None = None, /, *extra: Any, **named: Any
    ) -> NDArray[np.float64]:
        """The matrix at these values; for arrays, of their common shape and then the matrix's."""
        if extra or not (values is None or hasattr(values, "items")):
            raise self.error("give the values by name, as in f(a=0.5) or f({'a': 0.5})")
        given = named if values is None else {**values, **named}
        try:
            point = [given[name] for name in self.parameters]
        except KeyError:
            point = self._looked_up(given)
        if PLAIN_NUMBERS.issuperset(map(type, point)):
            try:
                results = self._results(ON_FLOATS, *map(float, point))
                # Packing is several times quicker than NumPy's own ways to read Python's floats.
                array = np.frombuffer(self._pack(*results))
                finite = np.count_nonzero(np.isfinite(array)) == len(results)
                if finite and all(map(math.isfinite, point)):
                    return array.take(self._index)
            except (ArithmeticError, ValueError):
                pass  # The route for arrays meets the same fault, and explains it.
        return self._on_arrays(list(map(self._array, self.parameters, point)))

    def _looked_up(self, given: Mapping[Any, Any]) -> list[Any]:
        named = {getattr(key, "name", key): value for key, value in given.items()}
        # Python respells some keywords: f(ϕ=1) passes φ.
        for name in self.parameters:
            if (keyword := normalize("NFKC", name)) in named and keyword not in self.parameters:
                named.setdefault(name, named[keyword])
        if missing := [name for name in self.parameters if name not in named]:
            shown = ", ".join(map(repr, missing[:8])) + (", ..." if missing[8:] else "")
            raise self.error(f"no number is given for {shown}; add it to the values")
        return [named[name] for name in self.parameters]

    def _array(self, name: str, value: Any) -> NDArray[np.float64]:
        try:
            array = np.asarray(value)
            if (
                array.dtype.kind in "biufO"
                and np.isfinite(floats := np.asarray(array, float)).all()
            ):
                return floats
        except (TypeError, ValueError, OverflowError):
            pass
        raise self.error(f"the value of {name!r} must be a finite real number, or an array of them")

    def _on_arrays(self, arrays: list[NDArray[np.float64]]) -> NDArray[np.float64]:
        try:
            batch = np.broadcast_shapes(*(array.shape for array in arrays))
        except ValueError:
            pairs = zip(self.parameters, arrays, strict=True)
            shapes = ", ".join(f"{name!r} {array.shape}" for name, array in pairs if array.ndim)
            raise self.error(f"the shapes of {shapes} do not broadcast together") from None
        count = math.prod(batch)
        # Each entry is one contiguous run, so that filling it is one plain copy.
        out = self._empty((self._index.size, count))
        out[self._index.ravel() == 0] = 0
        arrays = [x if x.shape in ((), batch) else np.broadcast_to(x, batch) for x in arrays]
        flat = [x.ravel() if x.ndim else x for x in arrays]
        step = min(max(256, BLOCK_FLOATS // self._plan.width), LONGEST_BLOCK)
        faults: list[str] = []
        with np.errstate(all="call", under="ignore", call=lambda kind, _: faults.append(kind)):
            for start in range(0, count, step):
                block = slice(start, start + step)
                point = [x[block] if x.ndim else x for x in flat]
                self._plan.run(point, part := out[:, block])
                if faults:
                    raise self.error(self._explained(faults[0], part, point))
        return out.T.reshape(*batch, *self.shape)

    @cached_property
    def _plan(self) -> Plan:
        return Plan(self._layout)

    def _empty(self, shape: tuple[int, int]) -> NDArray[np.float64]:
        return np.empty(shape)

    def _explained(self, fault: str, part: NDArray[np.float64], point: list[Any]) -> str:
        where = "an entry cannot be computed at these values"
        for cell, k in np.argwhere(~np.isfinite(part))[:1].tolist():
            i, j = divmod(cell, self.shape[1])
            row = self.row_names[i] if self.row_names else i
            column = self.column_names[j] if self.column_names else j
            numbers = [float(x[k] if x.ndim else x) for x in point]
            values = dict(zip(self.parameters[:12], numbers, strict=False))
            where = f"the entry [{row!r}, {column!r}] cannot be computed at {values}"
        cause = {
            "divide by zero": "that is a pole, where a denominator is 0",
            "overflow": "a part of it is too large for a float",
        }.get(fault, "that is a pole with 0/0, or a function has no real value there")
        return f"{where}: {cause}; choose other values"
