"""Dense linear algebra that is the same in floats, in long decimals and in exact fractions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from math import lcm
from typing import Any, TypeAlias

import numpy as np

from gaussym.algebra import Matrix
from gaussym.algebra.evaluation.decimals import (
    DECIMAL_DIGITS,
    FLOAT_DIGITS,
    Array,
    decimal,
    precision,
    sparse_product,
)
from gaussym.errors import TooLargeError

Scaled: TypeAlias = tuple[Array, int]
"""Rounded numbers over 1, or integers over their common denominator, which spares many gcds."""


class NotPositiveDefiniteError(ArithmeticError):
    """A pivot is not clearly positive. Callers find out whether that is due to rounding."""

    def __init__(self, position: int | None = None) -> None:
        self.position = position


@dataclass(frozen=True)
class Arithmetic:
    """Numbers of so many digits, or exact ones. With `random`, rounding is exaggerated."""

    digits: int | None = None
    random: np.random.Generator | None = None

    def read(self, matrix: Matrix) -> Array:
        """A matrix without parameters."""
        entries = matrix.entries()
        if self.digits is None:
            array = np.full(matrix.shape, Fraction(), dtype=object)
            numbers: list[object] = [x.constant for x in entries.values()]
        else:
            sizes = list(map(decimal, entries.values()))
            in_floats = self.digits == FLOAT_DIGITS
            if in_floats and any(abs(x.adjusted()) > 300 for x in sizes):
                raise FloatingPointError
            array = np.full(matrix.shape, 0.0 if in_floats else Decimal(0))
            numbers = list(sizes)
        for cell, number in zip(entries, numbers, strict=True):
            array[cell] = number
        return self.shaken(array)

    def shaken(self, array: Array) -> Array:
        """Each entry changed at random, by well above its rounding error."""
        if self.random is None or self.digits is None:
            return array
        noise = self.random.integers(-3000, 3000, array.shape)
        unit: Any = Decimal(1).scaleb(-self.digits) if array.dtype == object else 1e-18
        shaken: Array = array * (1 + noise.astype(array.dtype) * unit)
        return shaken

    def split(self, array: Array) -> Scaled:
        if self.digits is not None:
            return array, 1
        below = lcm(*{x.denominator for x in array.flat})
        return np.frompyfunc(lambda x: x.numerator * (below // x.denominator), 1, 1)(array), below

    def joined(self, above: Array, below: int) -> Array:
        return above * Fraction(1, below) if self.digits is None else above / below

    def product(self, first: Scaled, second: Scaled) -> Scaled:
        return self.shaken(sparse_product(first[0], second[0])), first[1] * second[1]

    def whitening(self, matrix: Array) -> tuple[Array, Array]:
        """A triangular T and positive pivots d such that the inverse is Tᵀ diag(d)⁻¹ T.

        A pivot that rounding alone could have made positive does not count.
        """
        if matrix.dtype != object:
            return self.shaken(_float_whitening(matrix)), np.ones(len(matrix))
        least = matrix.diagonal() * (Decimal(1).scaleb(5 - self.digits) if self.digits else 0)
        lower, inverse, pivots = 0 * matrix, 0 * matrix, 0 * least
        for k in range(len(matrix)):
            used = lower[k, :k].nonzero()[0]
            column = matrix[k:, k] - lower[k:, used] @ (lower[k, used] * pivots[used])
            if not column[0] > abs(least[k]):
                raise NotPositiveDefiniteError(k)
            pivots[k], lower[k:, k] = column[0], column / column[0]
            inverse[k, :k] -= lower[k, used] @ inverse[used, :k]
            inverse[k, k] = lower[k, k]
        return self.shaken(inverse), pivots


EXACT = Arithmetic()


def attempts(compute: Callable[[Arithmetic], Array]) -> Iterator[tuple[Array, Array]]:
    """A result and the likely error of each entry: in floats, then in ever longer decimals.

    The error is how far the result moves when all intermediate values are shaken. Unlike a
    condition number, that does not depend on units, and counts only what this result feels.
    """
    random = np.random.default_rng(0)
    for digits in (FLOAT_DIGITS, *DECIMAL_DIGITS):
        # One shake can happen to change little. Decimals are shaken harder, so one is enough.
        shakes = 2 if digits == FLOAT_DIGITS else 1
        try:
            with precision(max(digits, DECIMAL_DIGITS[0])), np.errstate(all="raise"):
                result = compute(Arithmetic(digits))
                moves = [abs(compute(Arithmetic(digits, random)) - result) for _ in range(shakes)]
        except (FloatingPointError, NotPositiveDefiniteError):
            continue
        if result.dtype == object or np.isfinite([result, *moves]).all():
            yield result, np.max(moves, axis=0)


def is_small(error: Array, size: Array, digits: int = 9) -> Array:
    """For each entry, whether the error leaves so many digits of this size."""
    with np.errstate(all="ignore"):
        return np.asarray(error * 10**digits <= abs(size))


def too_few_digits() -> TooLargeError:
    return TooLargeError(
        f"V or the information is singular at these values, or too near it for "
        f"{DECIMAL_DIGITS[-1]:,} digits; choose other values"
    )


def clearly_positive(matrix: Array) -> bool:
    """Whether the least eigenvalue is above 0 by far more than rounding could account for."""
    largest = abs(matrix).max(initial=0)
    return bool(largest and np.linalg.eigvalsh((matrix / largest).astype(float))[0] > 1e-9)


def _float_whitening(matrix: Array) -> Array:
    if not (matrix.diagonal() > 0).all():
        raise NotPositiveDefiniteError
    scale = np.sqrt(matrix.diagonal())
    try:
        lower = np.linalg.cholesky(matrix / scale / scale[:, None])
    except np.linalg.LinAlgError:
        raise NotPositiveDefiniteError from None
    if not (lower.diagonal() > 1e-6).all():
        raise NotPositiveDefiniteError
    # The transpose is upper triangular, so that the solver exchanges no rows and keeps its zeros.
    whitening: Array = np.linalg.inv(lower.T).T / scale
    return whitening
