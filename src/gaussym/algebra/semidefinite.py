"""Decide whether a symmetric matrix of numbers is positive semidefinite.

Rounded arithmetic can prove it either way. With the unit roundoff u, the LDLᵀ factorization of an
n×n matrix is exact for one whose correlations differ by about n²u in norm. So if it succeeds with
the variances lowered by more than that, the matrix is definite, and if it fails with them raised,
the matrix is indefinite. Between the two, more digits decide, and in the end fractions.
"""

from collections.abc import Callable
from decimal import Decimal, localcontext
from fractions import Fraction
from functools import cache, lru_cache
from heapq import heappop, heappush
from typing import TypeAlias, TypeVar, cast

from gaussym.algebra.domain import E, Rows
from gaussym.algebra.evaluation.precise import decimal_context
from gaussym.expressions.formula import Formula

Constant: TypeAlias = Fraction | Formula
"""A rational number, or a formula without parameters such as √2."""

Rounded = TypeVar("Rounded", float, Decimal)
Number = TypeVar("Number", float, Decimal, Fraction)

_FLOAT_RANGE = 1e-100, 1e100
_DIGITS = 38
_IRRATIONAL_DIGITS = 300


def is_semidefinite(block: Rows[Constant], slack: Fraction = Fraction(0)) -> bool:
    """Whether the matrix is positive semidefinite with its variances multiplied by 1 + slack.

    The matrix is symmetric, and each of its variances is positive.

    >>> third = Fraction(1, 3)
    >>> is_semidefinite([{0: third, 1: Fraction(1)}, {0: Fraction(1), 1: 1 / third}])
    True
    """
    if (verdict := _in_floats(block, slack)) is not None:
        return verdict
    if any(isinstance(x, Formula) for row in block for x in row.values()):
        # As in every test for zero with calls, what cancels to so many digits counts as 0.
        verdict = _in_decimals(block, slack, _DIGITS)
        if verdict is None:
            verdict = _in_decimals(block, slack, _IRRATIONAL_DIGITS)
        return verdict is not False
    exact = _raised(cast("Rows[Fraction]", block), slack)
    if _is_dominant(exact):
        return True
    verdict = _in_decimals(block, slack, _DIGITS)
    return _eliminates(exact) if verdict is None else verdict


@lru_cache(maxsize=4096)
def to_decimal(formula: Formula, digits: int) -> Decimal:
    """The value of a formula without parameters, which is not 0."""
    from gaussym.algebra.evaluation.real_points import approximate

    return approximate(formula, digits + 2)


def _in_floats(block: Rows[Constant], slack: Fraction) -> bool | None:
    @cache
    def irrational(formula: Formula) -> float:
        return float(to_decimal(formula, 18))

    try:
        rounded = _mapped(block, lambda x: irrational(x) if isinstance(x, Formula) else float(x))
    except OverflowError:
        return None
    low, high = _FLOAT_RANGE
    if any(row[i] <= low or max(map(abs, row.values())) >= high for i, row in enumerate(rounded)):
        return None
    return _verdict(rounded, float(slack), 2.0**-53)


def _in_decimals(block: Rows[Constant], slack: Fraction, digits: int) -> bool | None:
    def rounded(x: Constant) -> Decimal:
        if isinstance(x, Formula):
            return to_decimal(x, digits)
        return x.numerator / Decimal(x.denominator)

    with localcontext(decimal_context(digits)):
        roundoff = Decimal(10) ** (1 - digits)
        return _verdict(_mapped(block, rounded), rounded(slack), roundoff)


def _verdict(block: Rows[Rounded], slack: Rounded, roundoff: Rounded) -> bool | None:
    """What rounded entries prove: None if the least eigenvalue is too near 0."""
    margin = 4 * (len(block) + 3) ** 2 * roundoff
    lowered = _raised(block, slack - margin)
    # NumPy is quicker unless the matrix is small, or large and sparse.
    is_dense = len(block) > 20 and 30 * sum(map(len, block)) > len(block) ** 2
    succeeds = _factors_densely if is_dense else _eliminates
    if _is_dominant(lowered) or succeeds(lowered):
        return True
    return None if succeeds(_raised(block, slack + margin)) else False


def _is_dominant(block: Rows[Number]) -> bool:
    """Gershgorin's condition: no variance is less than the rest of its row together."""
    return all(2 * row[i] >= sum(map(abs, row.values())) for i, row in enumerate(block))


def _eliminates(block: Rows[Number]) -> bool:
    """Whether no pivot is negative, or 0 beside other entries. The shortest row goes first.

    This is not `linalg.eliminate`, which treats the two triangles apart. The bound on the rounding
    errors needs them to stay equal, and that is also ten times as quick.
    """
    rows = {i: dict(row) for i, row in enumerate(block)}
    queue = sorted((len(row), i) for i, row in rows.items())
    while queue:
        length, i = heappop(queue)
        if len(rows.get(i, ())) != length:  # the row has changed or gone since it was queued
            continue
        row = rows.pop(i)
        pivot = row.pop(i)
        others = [(j, x) for j, x in row.items() if x]
        if not (pivot > 0 or (pivot == 0 and not others)):
            return False
        for place, (j, x) in enumerate(others):
            target, ratio = rows[j], x / pivot
            for k, y in others[place:]:
                target[k] = rows[k][j] = target.get(k, 0) - ratio * y
        for j in row:
            del rows[j][i]
            heappush(queue, (len(rows[j]), j))
    return True


def _factors_densely(block: Rows[Number]) -> bool:
    """Whether every pivot of LDLᵀ is positive. Unlike NumPy's Cholesky, it also takes decimals."""
    import numpy

    # L takes the place of the lower triangle, and D that of the diagonal.
    a = numpy.array([[row.get(j, 0) for j in range(len(block))] for row in block])
    with numpy.errstate(all="ignore"):
        for k in range(len(a)):
            a[k:, k] -= a[k:, :k] @ (a[k, :k] * a.diagonal()[:k])
            if not a[k, k] > 0:
                return False
            a[k + 1 :, k] /= a[k, k]
    return True


def _raised(block: Rows[Number], slack: Number) -> Rows[Number]:
    return [row | {i: row[i] * (1 + slack)} for i, row in enumerate(block)]


def _mapped(block: Rows[Constant], function: Callable[[Constant], E]) -> Rows[E]:
    return [{j: function(x) for j, x in row.items()} for row in block]
