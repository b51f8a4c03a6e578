"""A matrix as a function of its parameters: in floats where those suffice, else in decimals.

Saved modules hold a copy of this file, so it needs only NumPy.
"""

import math
import operator
import struct
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache, partial
from types import SimpleNamespace
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from gaussym.algebra.evaluation.precise import Instruction, NoValueError, PreciseRunner
from gaussym.output.code.array_runner import SMALLEST_FLOAT, ArrayRunner, as_float

CACHED_FLOATS, MOST_FLOATS = 2**21, 2**24
SHORT_BLOCK, LONGEST_BLOCK = 2**10, 2**14
PLAIN_NUMBERS = frozenset({float, int, np.float64, np.int64})
SAFELY_ABOVE_UNDERFLOW = 1e-290


def _watched(function: Callable[..., float]) -> Callable[..., float]:
    """The function, with NaN where it underflows."""

    def watched(x: float, *more: float) -> float:
        value = function(x, *more)
        return math.nan if x and abs(value) < SMALLEST_FLOAT else value

    return watched


# At one point, Python's own floats are many times quicker than NumPy's.
ON_FLOATS = SimpleNamespace(
    **{name: getattr(math, name) for name in ("sqrt", "log", "sin", "cos", "sinh", "cosh", "tanh")},
    arctan=math.atan,
    exp=_watched(math.exp),
    erfc=_watched(math.erfc),
    power=_watched(math.pow),
    divide=_watched(operator.truediv),
    condition=operator.truediv,
    finite=lambda x: x if math.isfinite(x) else math.nan,
)


class Layout(NamedTuple):
    """A matrix's program, and where its results go.

    Result k is the step `results[k]`. The flattened matrix has result `sources[k]` at `cells[k]`,
    and result `zero` elsewhere. Every product is made of a number and at most `degree` of the
    results in `factors`, which lists each with its highest exponent. `reasons` pairs some reasons
    why an entry has no value with words that suit this program better.
    """

    parameters: tuple[str, ...]
    shape: tuple[int, int]
    row_names: tuple[str, ...] | None
    column_names: tuple[str, ...] | None
    steps: tuple[Instruction, ...]
    results: tuple[int, ...]
    cells: tuple[int, ...]
    sources: tuple[int, ...]
    zero: int
    factors: tuple[tuple[int, int], ...]
    degree: int
    reasons: tuple[tuple[str, str], ...] = ()


class MatrixFunction:
    """Call it with keyword arguments or one mapping, of numbers or of arrays that broadcast.

    `results` runs the layout's steps on Python's floats. It takes a namespace of functions, NaN,
    `abs`, and then the parameters.
    """

    error: type[Exception] = ValueError

    def __init__(self, results: Callable[..., Sequence[float]], layout: Layout) -> None:
        self.parameters, self.shape = layout.parameters, layout.shape
        self.row_names, self.column_names = layout.row_names, layout.column_names
        self._results, self._layout = results, layout
        self._in_order = _getter(self.parameters)
        self._index = np.full(self.shape, layout.zero, np.intp)
        self._index.put(layout.cells, layout.sources)
        self._pack = struct.Struct(f"{len(layout.results)}d").pack
        numbers = [as_float(x) for x, operands in layout.steps if not operands and x[0] != "p"]
        smallest_number = min((abs(x) for x in numbers if abs(x) > 0), default=1)
        self._least_product = SAFELY_ABOVE_UNDERFLOW / min(smallest_number, 1)
        self._least_factor = self._least_product ** (1 / layout.degree)
        self._precise = PreciseRunner(layout.steps)

    def __call__(
        self, values: Mapping[Any, Any] | None = None, /, *extra: Any, **named: Any
    ) -> NDArray[np.float64]:
        """The matrix at these values; for arrays, of their common shape and then the matrix's."""
        if extra or not (values is None or hasattr(values, "items")):
            raise self.error("give the values by name, as in f(a=0.5) or f({'a': 0.5})")
        given = values if type(values) is dict and not named else _merged(values, named)
        try:
            point = self._in_order(given)
        except KeyError:
            point = self._looked_up(given)
        if (types := set(map(type, point))) <= PLAIN_NUMBERS:
            matrix = self._at(point, point if types == {float} else map(float, point))
            if matrix is not None:
                return matrix
        return self._on_arrays(point)

    def _at(self, point: Sequence[Any], floats: Iterable[float]) -> NDArray[np.float64] | None:
        """The matrix at one point, or None if it takes the route for arrays to tell what failed."""
        try:
            results = self._results(ON_FLOATS, math.nan, abs, *floats)
        except (ArithmeticError, ValueError):
            return None
        if self._may_have_underflowed(results):
            return None
        # Packing is several times quicker than NumPy's own ways to read Python's floats.
        array = np.frombuffer(self._pack(*results))
        matrix = array.take(self._index)
        if np.count_nonzero(np.isfinite(array)) < len(results):
            if not all(map(math.isfinite, point)):
                return None
            self._mend(matrix.ravel(), point)
        return matrix

    def _may_have_underflowed(self, results: Sequence[float]) -> bool:
        """Python's floats underflow in silence, so this bounds the smallest product instead."""
        factors, least = self._layout.factors, self._least_factor
        for k, _ in factors:
            if -least < results[k] < least and results[k]:
                sizes = ((abs(results[k]), exponent) for k, exponent in factors)
                return math.prod(x**e for x, e in sizes if 0 < x < 1) < self._least_product
        return False

    def _mend(self, cells: NDArray[np.float64], point: Sequence[Any]) -> None:
        """Recompute the cells that are not finite, of the flattened matrix at one point."""
        doubtful = np.flatnonzero(~np.isfinite(cells))
        steps = self._step_of_cell[doubtful].tolist()
        try:
            cells[doubtful] = self._precise.run(steps, list(map(_exact, point)))
        except NoValueError as error:
            i, j = divmod(int(doubtful[steps.index(error.step)]), self.shape[1])
            row = self.row_names[i] if self.row_names else i
            column = self.column_names[j] if self.column_names else j
            values = dict(zip(self.parameters[:12], map(float, point), strict=False))
            reason = dict(self._layout.reasons).get(str(error), error)
            raise self.error(
                f"the entry [{row!r}, {column!r}] cannot be computed at {values}: {reason}"
            ) from None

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

    def _read(self, name: str, value: Any) -> tuple[NDArray[Any], NDArray[np.float64]]:
        """The value as an array of what was given, and as floats."""
        try:
            given = np.asarray(value)
            if given.dtype.kind in "biufO" and not np.ma.is_masked(value):
                # A narrow float means the decimal that it prints, as any other does.
                is_narrow = given.dtype.kind == "f" and given.itemsize < 8
                return given, np.asarray(given.astype(str) if is_narrow else given, float)
        except (TypeError, ValueError, OverflowError):
            pass
        raise self._no_number(name)

    def _no_number(self, name: str) -> Exception:
        return self.error(
            f"the value of {name!r} must be a finite real number, or an array of them"
        )

    def _on_arrays(self, point: Sequence[Any]) -> NDArray[np.float64]:
        given, floats = list(point), list(point)
        for k, x in enumerate(point):
            if type(x) is not np.ndarray or x.dtype.char != "d":
                given[k], floats[k] = self._read(self.parameters[k], x)
        shapes = {x.shape for x in floats}
        try:
            batch = np.broadcast_shapes(*shapes)
        except ValueError:
            pairs = zip(self.parameters, floats, strict=True)
            listed = ", ".join(f"{name!r} {x.shape}" for name, x in pairs if x.ndim)
            raise self.error(f"the shapes of {listed} do not broadcast together") from None
        count = math.prod(batch)
        # Each entry is one contiguous run, so that filling it is one plain copy.
        out = self._empty((self._index.size, count))
        out[self._index.ravel() == self._layout.zero] = 0
        if not shapes <= {(), (count,)}:
            given, floats = ([_flat(x, batch) for x in xs] for xs in (given, floats))
        runner = self._runner(tuple([x.ndim > 0 for x in floats]))
        length = _block_length(max(runner.width, 1))
        for start in range(0, count, length):
            block = slice(start, start + length)
            exact, rounded = (
                [x[block] if x.ndim else x for x in xs] if count > length else xs
                for xs in (given, floats)
            )
            self._fill(runner, out[:, block], exact, rounded)
        return out.T.reshape(*batch, *self.shape)

    def _fill(
        self, runner: ArrayRunner, out: NDArray[np.float64], given: list[Any], floats: list[Any]
    ) -> None:
        """Compute a block of points, each a column of `out`."""
        doubtful, sizes = False, np.concatenate([*floats, 1.0], None)
        if not (np.abs(sizes, sizes).min() >= SMALLEST_FLOAT and sizes.max() < math.inf):
            for k, x in enumerate(floats):
                if not np.isfinite(x).all():
                    raise self._no_number(self.parameters[k])
                # A value below the normal floats has lost digits before any arithmetic.
                if (tiny := abs(x) < SMALLEST_FLOAT).any() and (
                    lost := tiny & (given[k] != 0)
                ).any():
                    floats[k], doubtful = np.where(lost, np.nan, x), True
        if runner.run(floats, out) or doubtful:
            for k in np.flatnonzero(~np.isfinite(out).all(axis=0)).tolist():
                self._mend(out[:, k], [x[k] if x.ndim else x[()] for x in given])

    @cached_property
    def _runner(self) -> Callable[[tuple[bool, ...]], ArrayRunner]:
        """The runner for each choice of the parameters that are arrays."""
        cells: dict[int, list[int]] = {}
        for cell, source in zip(self._layout.cells, self._layout.sources, strict=True):
            cells.setdefault(self._layout.results[source], []).append(cell)
        return lru_cache(maxsize=4)(partial(ArrayRunner, self._layout.steps, cells))

    @cached_property
    def _step_of_cell(self) -> NDArray[np.intp]:
        return np.array(self._layout.results)[self._index.ravel()]

    def _empty(self, shape: tuple[int, int]) -> NDArray[np.float64]:
        return np.empty(shape)


def _merged(values: Mapping[Any, Any] | None, named: dict[str, Any]) -> dict[Any, Any]:
    return named if values is None else {**values, **named}


def _getter(keys: Sequence[str]) -> Callable[[Mapping[Any, Any]], Sequence[Any]]:
    """`itemgetter` is twice as quick as a loop, but gives no tuple for fewer than two keys."""
    return operator.itemgetter(*keys) if len(keys) > 1 else lambda x: [x[key] for key in keys]


def _block_length(arrays: int) -> int:
    """How many points to take at once, if so many arrays are held.

    They should fit in the processor's cache. But in a short block, calls cost more than arithmetic.
    """
    fitting = min(CACHED_FLOATS // arrays, LONGEST_BLOCK)
    return max(fitting, min(SHORT_BLOCK, MOST_FLOATS // arrays), 1)


def _flat(array: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    if not array.ndim:
        return array
    return (array if array.shape == shape else np.broadcast_to(array, shape)).ravel()


def _exact(value: Any) -> Fraction:
    """A float means the decimal that it prints: 0.1 is 1/10."""
    if isinstance(value, int | Fraction):
        return Fraction(value)
    try:
        return Fraction(str(value))
    except ValueError:  # it prints as something else, such as True or sqrt(2)
        return Fraction(str(float(value)))
