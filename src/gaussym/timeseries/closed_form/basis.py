"""The sequences that linear recurrences are solved by, and how to fit and sum them.

A quadratic factor's two roots never appear: its sequences are written with the Lucas sequence
U(j) = (λ₁ʲ − λ₂ʲ)/(λ₁ − λ₂), so every coefficient stays a rational function of the parameters.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from math import comb
from typing import NamedTuple, TypeAlias, TypeVar

from gaussym.algebra import BackendLike, Matrix, Scalar, block, identity, zeros
from gaussym.model.system import ALL

Key = TypeVar("Key")

MOST_STEPS = 200
"""Beyond so many steps, a closed form takes over from going step by step."""


def _counts(x: Scalar | int) -> bool:
    """False for the plain zeros that fill a seasonal sequence, which need no arithmetic."""
    return not isinstance(x, int) or x != 0


class Mode:
    """The recurrence u(j) = w₁ u(j−1) + … + w_d u(j−d), and its solution 0, …, 0, 1, …

    That is λʲ for d = 1, and the Lucas sequence for d = 2.

    >>> [Mode((Scalar(1), Scalar(1)))[j] for j in range(7)]
    [0, 1, 1, 2, 3, 5, 8]
    """

    def __init__(self, weights: tuple[Scalar, ...]) -> None:
        self.weights, self.degree = weights, len(weights)
        self._values: list[Scalar | int] = [*[0] * (self.degree - 1), 1]

    def __getitem__(self, j: int) -> Scalar | int:
        if self.degree == 1:
            return self.weights[0] ** j
        if self.degree == 2 and j > MOST_STEPS:
            return self._doubled(j)[0]
        if j < len(known := self._values):
            return known[j]
        # Threads may share a mode, so each extends its own copy.
        values, taps = list(known), [(k, w) for k, w in enumerate(self.weights, start=1) if w]
        while len(values) <= j:
            values.append(sum(w * values[-k] for k, w in taps if _counts(values[-k])))
        self._values = values
        return values[j]

    def _doubled(self, j: int) -> tuple[Scalar | int, Scalar | int]:
        """U(j) and U(j + 1), from those at half the index."""
        if not j:
            return 0, 1
        (p, q), (u, v) = self.weights, self._doubled(j // 2)
        even, odd = u * (2 * v - p * u), v * v + q * u * u
        return (odd, p * odd + q * even) if j % 2 else (even, odd)

    def at(self, z: Scalar) -> Scalar:
        """The characteristic polynomial zᵈ − w₁ zᵈ⁻¹ − … − w_d."""
        value = z**0
        for weight in self.weights:
            value = value * z - weight
        return value

    def is_reciprocal(self, other: Mode) -> bool:
        """Whether its roots are the reciprocals of the other's, so that some products are 1."""
        return self.degree == other.degree and self.weights == other.reciprocal().weights

    def reciprocal(self) -> Mode:
        """The mode whose roots are the reciprocals of these."""
        *inner, last = self.weights
        return Mode((*(-w / last for w in reversed(inner)), 1 / last))

    def advanced(self, steps: int) -> list[Scalar | int]:
        """The c₀, c₁, … with u(j + steps) = c₀ u(j) + c₁ u(j+1) + …, one for each root."""
        values: list[Scalar | int] = [1, *[0] * (self.degree - 1)]
        for _ in range(steps):
            *values, last = 0, *values
            if last:
                values = [x + last * w for x, w in zip(values, self.weights[::-1], strict=True)]
        return values


class BasisFunction(NamedTuple):
    """The sequence jᵖᵒʷᵉʳ · mode[j + shift] or, without a mode, the impulse at j = shift."""

    mode: Mode | None
    power: int = 0
    shift: int = 0

    def __call__(self, j: int) -> Scalar | int:
        if self.mode is None:
            return int(j == self.shift)
        value = self.mode[j + self.shift]
        return j**self.power * value if self.power else value


Pair: TypeAlias = tuple[BasisFunction, BasisFunction]


def collected(terms: Iterable[tuple[Key, Scalar]]) -> dict[Key, Scalar]:
    """The sum of the coefficients of each key, without those that come to 0."""
    sums: dict[Key, Scalar] = {}
    for key, value in terms:
        sums[key] = sums[key] + value if key in sums else value
    return {key: value for key, value in sums.items() if value}


def table(functions: Sequence[BasisFunction], times: Iterable[int], backend: BackendLike) -> Matrix:
    """A row for each time, and a column for each function."""
    times = list(times)
    cells = {
        (i, k): x
        for i, j in enumerate(times)
        for k, function in enumerate(functions)
        if _counts(x := function(j))
    }
    return Matrix.from_entries((len(times), len(functions)), cells, backend)


class Basis:
    """The impulses at j = 0, 1, …, and the functions of some modes, with multiplicities."""

    def __init__(self, impulses: int, modes: Mapping[Mode, int]) -> None:
        self.impulses, self.modes = impulses, modes
        self.groups: dict[Mode | None, list[BasisFunction]] = {
            None: [BasisFunction(None, 0, j) for j in range(impulses)]
        }
        for mode, count in modes.items():
            self.groups[mode] = [
                BasisFunction(mode, p, s) for p in range(count) for s in range(mode.degree)
            ]

    @cached_property
    def functions(self) -> list[BasisFunction]:
        return [function for group in self.groups.values() for function in group]

    def fit(self, values: Matrix) -> Matrix:
        """The C with values[j] = Σₖ functions[k](j) C[k], from a row for each function.

        This is a partial fraction expansion. Applying a mode's recurrence to a sequence removes
        that mode from it, so each mode is fitted alone, after the others have been removed.
        """
        backend, size = values.backend, len(self.functions)
        rest = values.take(range(self.impulses))
        parts = []
        for mode in self.modes:
            functions = self.groups[mode]
            later = range(self.impulses, size)
            both = block([[table(functions, later, backend), values.take(later)]])
            for other, count in self.modes.items():
                for _ in range(0 if other is mode else count):
                    both = _filter(other, both.shape[0], backend) @ both
            own = both.take(ALL, slice(len(functions)))
            right = both.take(ALL, slice(len(functions), None))
            parts.append([own.inv() @ right])
            rest -= table(functions, range(self.impulses), backend) @ parts[-1][0]
        return block([[rest], *parts])


def telescoped(
    left: Basis, right: Basis, added: Mapping[Pair, Scalar], backend: BackendLike
) -> dict[Pair, Scalar] | None:
    """The F with F(i, j) − F(i+1, j+1) = Σ added[u, v]·u(i)·v(j), in the same form.

    It is None if only some of the roots of two modes are reciprocal.
    """
    found: dict[Pair, Scalar] = {}
    for f, g in dict.fromkeys((u.mode, v.mode) for u, v in added):
        rows, columns, resonant = left.groups[f], right.groups[g], False
        if f is not None and g is not None and f.is_reciprocal(g):
            resonant, rows = True, Basis(0, {f: left.modes[f] + right.modes[g]}).functions
        weights = as_matrix(added, rows, columns, backend)
        if (solved := antidifference(rows, columns, weights, resonant)) is None:
            return None
        found |= by_pair(solved, rows, columns)
    return found


def by_pair(
    matrix: Matrix, rows: Sequence[BasisFunction], columns: Sequence[BasisFunction]
) -> dict[Pair, Scalar]:
    """The entries that are not 0, by the functions of their row and column."""
    return {(rows[i], columns[j]): value for (i, j), value in matrix.entries().items() if value}


def as_matrix(
    cells: Mapping[Pair, Scalar],
    rows: Sequence[BasisFunction],
    columns: Sequence[BasisFunction],
    backend: BackendLike,
) -> Matrix:
    """The inverse of `by_pair`. Cells of other functions are left out."""
    entries = {
        (i, j): cells[u, v]
        for i, u in enumerate(rows)
        for j, v in enumerate(columns)
        if (u, v) in cells
    }
    return Matrix.from_entries((len(rows), len(columns)), entries, backend)


def antidifference(
    left: Sequence[BasisFunction], right: Sequence[BasisFunction], weights: Matrix, resonant: bool
) -> Matrix | None:
    """The X for which F(i, j) = left(i)ᵀ X right(j) has F(i, j) − F(i+1, j+1) = leftᵀ W right.

    With f(j + 1) = J f(j), this is the Stein equation X − Jᵀ X J′ = W. Where the roots
    are reciprocal (`resonant`), that equation is singular: `left` must then have spare powers
    of i, and F(0, j) = 0 singles out one solution. If it does not, the result is None.
    """
    backend, (height, width) = weights.backend, weights.shape
    size, across = height * width, _advance(right)
    cells = {
        (i * width + j, k * width + m): x * y
        for (k, i), x in _advance(left).items()
        for (m, j), y in across.items()
    }
    stein = identity(size, backend) - Matrix.from_entries((size, size), cells, backend)
    stacked = {(i * width + j, 0): x for (i, j), x in weights.entries().items()}
    column = Matrix.from_entries((size, 1), stacked, backend)
    if resonant:
        start = {
            (j, i * width + j): function(0) for i, function in enumerate(left) for j in range(width)
        }
        gauge = Matrix.from_entries((width, size), start, backend)
        null = block([[stein, -column], [gauge, zeros(width, 1, backend)]]).null_space()
        if null.shape[1] != 1 or not null.scalar(size):
            return None
        solution = null.take(range(size)) / null.scalar(size)
    else:
        solution = stein.solve(column)
    unstacked = {divmod(k, width): x for (k, _), x in solution.entries().items()}
    return Matrix.from_entries((height, width), unstacked, backend)


def _advance(functions: Sequence[BasisFunction]) -> dict[tuple[int, int], Scalar | int]:
    """The entries of the J with f(j + 1) = J f(j), for the column f of these functions."""
    place = {function: k for k, function in enumerate(functions)}
    cells: dict[tuple[int, int], Scalar | int] = {}
    for k, (mode, power, shift) in enumerate(functions):
        if mode is None:
            if shift:
                cells[k, place[BasisFunction(None, 0, shift - 1)]] = 1
            continue
        last = shift == mode.degree - 1
        following = dict(enumerate(reversed(mode.weights))) if last else {shift + 1: 1}
        for lower in range(power + 1):
            for target, weight in following.items():
                cells[k, place[BasisFunction(mode, lower, target)]] = comb(power, lower) * weight
    return cells


def _filter(mode: Mode, length: int, backend: BackendLike) -> Matrix:
    """The matrix that takes a sequence to the residuals of a mode's recurrence."""
    taps: list[Scalar | int] = [*(-weight for weight in reversed(mode.weights)), 1]
    height = length - mode.degree
    cells = {(j, j + k): tap for j in range(height) for k, tap in enumerate(taps)}
    return Matrix.from_entries((height, length), cells, backend)
