"""Dense linear algebra that is the same in floats and in exact fractions."""

from fractions import Fraction
from math import lcm
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gaussym.algebra.matrix import Matrix

Array: TypeAlias = NDArray[Any]
"""Floats or, for exact arithmetic, `Fraction`s."""
Scaled: TypeAlias = tuple[Array, int]
"""Floats over 1, or integers over their common denominator, which spares a gcd at each step."""

_SMALLEST_PIVOT = 1e-12


class NotPositiveDefiniteError(ArithmeticError):
    """A pivot is not positive. Callers turn this into a message with names."""

    def __init__(self, position: int) -> None:
        self.position = position


def positive_inverse(matrix: Array) -> Array:
    """The inverse of a symmetric matrix, by sweeps whose pivots show that it is positive definite.

    In floats, a pivot that rounding alone could have made positive does not count.
    """
    least = matrix.diagonal() * (0 if matrix.dtype == object else _SMALLEST_PIVOT)
    swept = matrix.copy()
    for k in range(len(swept)):
        if not (pivot := swept[k, k]) > abs(least[k]):
            raise NotPositiveDefiniteError(k)
        scaled = swept[k] / pivot
        swept -= np.outer(swept[k], scaled)
        swept[k, :] = swept[:, k] = scaled
        swept[k, k] = -1 / pivot
    return -swept


def clearly_positive(matrix: Array) -> bool:
    """Whether the least eigenvalue is above 0 by far more than rounding could account for."""
    largest = abs(matrix).max(initial=0)
    return bool(largest and np.linalg.eigvalsh((matrix / largest).astype(float))[0] > 1e-9)


def fractions(matrix: Matrix) -> Array:
    array = np.full(matrix.shape, Fraction(), dtype=object)
    for cell, formula in matrix.formulas().items():
        array[cell] = formula.constant
    return array


def split(array: Array) -> Scaled:
    if array.dtype != object:
        return array, 1
    below = lcm(*{x.denominator for x in array.flat})
    return np.frompyfunc(lambda x: x.numerator * (below // x.denominator), 1, 1)(array), below


def joined(above: Array, below: int) -> Array:
    return above * Fraction(1, below) if above.dtype == object else above / below


def product(first: Scaled, second: Scaled) -> Scaled:
    """A B. In long integers, each product is dear enough that it pays to skip the zeros of A."""
    (left, right), below = (first[0], second[0]), first[1] * second[1]
    if left.dtype != object or not left.size:
        return left @ right, below
    return np.array([row[row != 0] @ right[row != 0] for row in left], object), below
