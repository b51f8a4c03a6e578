"""The matrices of a compiled filter at its points: exactly at one, and in floats at many."""

import math
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from gaussym.algebra import Matrix, row_basis, substituted
from gaussym.algebra.evaluation.decimals import FLOAT_DIGITS, Array, decimal, precision
from gaussym.arguments import is_sequence
from gaussym.bayes.kalman.square_root import SquareRootFilter, square_root_filter, variances_of
from gaussym.bayes.kalman.state_space import StateSpace, joint_step
from gaussym.errors import ModelError, listing

_LEAST_PIVOT = 1e-6
_SMALLEST = np.finfo(float).smallest_normal


class Points:
    """The values of some parameters. Arrays broadcast to one `shape`, and count in C order."""

    def __init__(self, names: Iterable[str], values: Mapping[str, Any]) -> None:
        names = list(dict.fromkeys(names))
        if missing := [repr(name) for name in names if name not in values]:
            raise ModelError(f"no number is given for {listing(missing)}; add it to the values")
        self._shared = {name: values[name] for name in names}
        arrays = {name: _array(name, x) for name, x in self._shared.items() if is_sequence(x)}
        try:
            self.shape = np.broadcast_shapes(*(x.shape for x in arrays.values()))
        except ValueError:
            shapes = ", ".join(f"{name!r} {x.shape}" for name, x in arrays.items())
            raise ModelError(f"the shapes of {shapes} do not broadcast together") from None
        self._arrays = {name: np.broadcast_to(x, self.shape).ravel() for name, x in arrays.items()}
        self.count = math.prod(self.shape)

    def __getitem__(self, which: int | slice) -> dict[str, Any]:
        """The values at one point, or at several."""
        return self._shared | {name: x[which] for name, x in self._arrays.items()}

    def exactly(self, matrices: Iterable[Matrix], k: int) -> list[Matrix]:
        """The matrices at one point."""
        point = self[k]
        numbers = [substituted(x, point) if x.parameters else x for x in matrices]
        if left := [name for matrix in numbers for name in matrix.parameters]:
            raise ModelError(f"the values must be numbers, but one of them contains {left[0]}")
        return numbers

    def describe(self, k: int) -> str:
        """Such as "at the point [2], where q = -1.0"."""
        index = [int(i) for i in np.unravel_index(k, self.shape)]
        values = [f"{name} = {x[k]}" for name, x in self._arrays.items()]
        return f"at the point {index}, where {listing(values)}"


def _array(name: str, value: Any) -> Array:
    try:
        if not np.ma.is_masked(value):
            return np.asarray(value if hasattr(value, "__array__") else list(value))
    except ValueError:
        pass
    raise ModelError(f"the value of {name!r} must be a number, or a full array of numbers")


class InFloats:
    """A matrix as a function of the values at some points, which gives a stack of matrices.

    A constant that is too small for a float is NaN.
    """

    def __init__(self, matrix: Matrix) -> None:
        self._matrix = matrix
        self._function = matrix.compile() if matrix.parameters else None
        self._constant = np.zeros(matrix.shape)
        with precision(20):
            for cell, x in () if self._function else matrix.entries().items():
                value = float(number := decimal(x))
                self._constant[cell] = np.nan if number and abs(value) < _SMALLEST else value

    def __call__(self, values: Mapping[str, Any], count: int) -> Array:
        matrices = self._function(values) if self._function else self._constant
        return np.broadcast_to(matrices, (count, *matrices.shape[-2:]))


class RootInFloats(InFloats):
    """The same for an S with S Sᵀ = matrix. It is NaN where that is not clearly a covariance.

    The rank is decided on the formulas, so that a singular covariance stays exactly singular.
    """

    @cached_property
    def _pivots(self) -> list[int]:
        return row_basis(self._matrix)

    def __call__(self, values: Mapping[str, Any], count: int) -> Array:
        matrices = super().__call__(values, count)
        variances = matrices.diagonal(axis1=1, axis2=2)
        if np.count_nonzero(matrices) == np.count_nonzero(variances):
            unit = np.eye(variances.shape[1])[:, variances.any(axis=0)]
            return np.asarray(np.sqrt(variances)[:, :, None] * unit)
        # Cholesky's method, at all points at once.
        rest, root = matrices.copy(), np.empty((*variances.shape, len(self._pivots)))
        for k, j in enumerate(self._pivots):
            pivot = rest[:, j, j]
            pivot = np.where(pivot > _LEAST_PIVOT * abs(variances[:, j]), pivot, np.nan)
            root[:, :, k] = column = rest[:, :, j] / np.sqrt(pivot)[:, None]
            rest -= column[:, :, None] * column[:, None, :]
            rest[:, j, :] = rest[:, :, j] = 0
        return root


class FilterInFloats:
    """The same for a model, as a filter whose arrays have the points along their first axis."""

    def __init__(self, model: StateSpace[Matrix]) -> None:
        self._parts = (
            *map(InFloats, (joint_step(model), model.design)),
            *map(RootInFloats, (model.state_covariance, model.observation_covariance)),
        )

    def __call__(self, values: Mapping[str, Any], count: int) -> SquareRootFilter:
        step, design, shocks, errors = (part(values, count) for part in self._parts)
        recursion = square_root_filter(step, design, shocks, errors, FLOAT_DIGITS)
        # Where the shocks cancel from a series, what is left of its noise may be mere rounding.
        of_series = recursion.noise[:, : design.shape[1]]
        terms = design**2 @ (shocks**2).sum(axis=2, keepdims=True)
        of_series[variances_of(of_series) < _LEAST_PIVOT**2 * terms[..., 0]] = np.nan
        return recursion
