"""A singular precision matrix whose entries were rounded to floats.

Read as decimals, such a K has an eigenvalue near ±10⁻¹⁶ in place of 0. It would be refused as
indefinite, or worse, count as proper, with a wrong density and one degree of freedom too many.
"""

from collections import defaultdict
from collections.abc import Callable
from fractions import Fraction
from sys import float_info
from typing import TypeAlias

from gaussym.algebra import Matrix, Scalar
from gaussym.errors import ModelError
from gaussym.expressions.formula import Formula

Numbers: TypeAlias = dict[tuple[int, int], Fraction]

_ROUNDING = Fraction(8 * float_info.epsilon)
_SHORT = 12  # A decimal with no more digits is taken to be as it was meant.
_LARGEST_DENOMINATOR = 1000
_MOST_DENSE = 2000  # variables


def without_rounding(precision: Matrix) -> Matrix:
    """The singular matrix from which K differs by rounding alone; or K, if there is none.

    That matrix is a multiple of simple fractions, or has rows that sum to 0. Any other K that is
    singular but for rounding is refused.

    >>> without_rounding(Matrix([[0.1 + 0.2, -0.3], [-0.3, 0.3]])).rank()
    1
    """
    size, width = precision.shape
    if size != width or not (found := _rounded_numbers(precision)):
        return precision
    numbers, scale = found
    nullity = _rough_nullity(numbers, size) if size <= _MOST_DENSE else None
    if nullity == 0:
        return precision
    repairs: list[Callable[[Numbers], Numbers]] = [_in_simple_ratios, _with_zero_sums, dict]
    for repair in repairs:
        cells = repair(numbers)
        if all(abs(cells[k] - x) <= _ROUNDING * abs(x) for k, x in numbers.items()):
            exact = Matrix.from_entries(precision.shape, cells, precision.backend)
            if size - exact.rank() >= (nullity or 1):
                return (exact * scale).named(precision.row_names, precision.column_names)
    if nullity is None:
        return precision
    raise ModelError(
        "K is singular but for the rounding of its floats, so every answer would depend on that "
        "rounding; compute K exactly, from fractions or as a product of gaussym.Matrix objects"
    )


def _rounded_numbers(precision: Matrix) -> tuple[Numbers, Scalar] | None:
    """K as floats times one product of parameters, if any of those floats has many digits."""
    numbers, products = {}, set()
    for cell, formula in precision.formulas().items():
        match formula:
            case Formula([(above, c)], [(below, d)]):
                numbers[cell] = Fraction(c, d)
                products.add(Formula(((above, 1),), ((below, 1),)))
            case _:
                return None
    distinct = set(numbers.values())
    if len(products) != 1 or not all(float_info.min < abs(x) < float_info.max for x in distinct):
        return None
    are_floats = all(Fraction(str(float(x))) == x for x in distinct)
    if not are_floats or all(Fraction(f"{float(x):.{_SHORT}g}") == x for x in distinct):
        return None
    return numbers, Scalar(products.pop(), precision.backend)


def _rough_nullity(numbers: Numbers, size: int) -> int:
    """How many eigenvalues are 0 within rounding, once the diagonal is scaled to 1."""
    import numpy as np

    dense = np.zeros((size, size))
    for cell, x in numbers.items():
        dense[cell] = x
    scales = np.sqrt(abs(dense.diagonal()))
    scales[scales == 0] = 1
    values = abs(np.linalg.eigvalsh(dense / scales / scales[:, None]))
    return int((values <= float(_ROUNDING) * values.max()).sum())


def _in_simple_ratios(numbers: Numbers) -> Numbers:
    unit = min(map(abs, numbers.values()))
    return {
        k: (x / unit).limit_denominator(_LARGEST_DENOMINATOR) * unit for k, x in numbers.items()
    }


def _with_zero_sums(numbers: Numbers) -> Numbers:
    sums: defaultdict[int, Fraction] = defaultdict(Fraction)
    for (i, _), x in numbers.items():
        sums[i] += x
    return {(i, j): x - sums[i] if i == j else x for (i, j), x in numbers.items()}
