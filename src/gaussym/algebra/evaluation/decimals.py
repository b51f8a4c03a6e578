"""Arrays of `Decimal`s, for the computations that floats cannot vouch for.

NumPy runs the same code on them as on floats. They have any precision, and do not overflow.
"""

from contextlib import AbstractContextManager
from decimal import Context, Decimal, getcontext, localcontext
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gaussym.algebra.evaluation.precise import decimal_context
from gaussym.algebra.evaluation.real_points import approximate
from gaussym.algebra.matrix import Matrix
from gaussym.algebra.scalar import Scalar

Array: TypeAlias = NDArray[Any]
"""Floats, or objects such as `Decimal`s."""

FLOAT_DIGITS = 16
DECIMAL_DIGITS = [38 * 2**k for k in range(8)]
"""The precisions to try in turn where floats have too few digits."""


def precision(digits: int) -> AbstractContextManager[Context]:
    """Compute with so many digits in this block. As with floats, 0/0 is NaN and raises nothing."""
    return localcontext(decimal_context(digits, traps=[]))


def decimal(number: Scalar) -> Decimal:
    """A value without parameters, at the current precision.

    >>> with precision(20):
    ...     decimal(Scalar("2/3")), decimal(Scalar("sqrt(2)"))
    (Decimal('0.66666666666666666667'), Decimal('1.4142135623730950488'))
    """
    if (value := number.constant) is not None:
        return Decimal(value.numerator) / value.denominator
    return approximate(number.formula(), getcontext().prec)


def decimals(matrix: Matrix) -> Array:
    """A matrix without parameters, at the current precision."""
    array = np.full(matrix.shape, Decimal(0), dtype=object)
    for cell, number in matrix.entries().items():
        array[cell] = decimal(number)
    return array


def sparse_product(left: Array, right: Array) -> Array:
    """A B. On objects, each product is dear enough that it pays to skip the zeros of A."""
    if left.dtype != object or not left.size:
        return left @ right
    product = np.empty((len(left), right.shape[1]), dtype=object)
    for i, row in enumerate(left):
        used = row.nonzero()[0]
        product[i] = row[used] @ right[used] if used.size else row[0]
    return product
