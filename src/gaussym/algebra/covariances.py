"""Refuse a matrix that is no covariance, whatever the values of its parameters.

A block is a principal submatrix whose entries are all numbers, or all multiples of one formula as
in v·[[1, 2], [2, 1]]. Each block must be positive semidefinite.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import gcd
from typing import TypeAlias

from gaussym.algebra.domain import Rows
from gaussym.algebra.linalg import graph, sparse
from gaussym.algebra.matrix import Matrix, unify
from gaussym.algebra.rational.conversion import once_each, writer
from gaussym.algebra.rational.entry import Entry
from gaussym.algebra.rational.field import Field
from gaussym.algebra.semidefinite import Constant, is_semidefinite, to_decimal
from gaussym.errors import ModelError, listing
from gaussym.expressions.formula import ONE, Formula, is_plainly_nonnegative

Multiple: TypeAlias = tuple[Constant, Formula | None]
"""An entry as a number times a unit, such as 2 and v. A very long formula has the unit None."""

_NUMBER = Formula(ONE)
_LONGEST_UNIT = 16  # terms
_ROUNDINGS = ("1e-9", "1e-6", "0.001", "0.01")
_MOST_SEARCHED = 500_000  # entries


def check_covariance(matrix: Matrix, what: str, names: Sequence[str] | None = None) -> None:
    """Refuse a matrix that is not symmetric, or has a block that is not positive semidefinite.

    >>> check_covariance(Matrix([[1, "c", 2], ["c", "v", 0], [2, 0, 1]]), "S", "xyz")
    Traceback (most recent call last):
    gaussym.errors.ModelError: S is not positive semidefinite: the correlation of x and z is ...
    """
    labels = names or [f"row {i}" for i in range(matrix.shape[0])]
    check_symmetric(matrix, what, labels)
    if _is_plain(matrix):
        return
    rows = _multiples(matrix)
    _check_variances(matrix, rows, what, labels)
    for unit, members in _by_unit(rows).items():
        part = sparse.take(rows, members, members)
        numbers = [{j: x for j, (x, own) in row.items() if own == unit} for row in part]
        unknown = [{j for j, (_, own) in row.items() if own != unit} for row in part]
        if failing := _indefinite_block(numbers, unknown):
            fault = _fault(numbers, failing, [labels[i] for i in members])
            raise ModelError(f"{what} is not positive semidefinite: {fault}")


def check_symmetric(matrix: Matrix, what: str, labels: Sequence[str]) -> None:
    height, width = matrix.shape
    if height != width:
        raise ModelError(f"{what} has shape {height}×{width}, but a covariance must be square")
    if matrix != matrix.T:
        i, j = next(cell for cell, x in (matrix - matrix.T).entries().items() if x)
        one, other = matrix.scalar(i, j), matrix.scalar(j, i)
        fault = f"are {one} one way and {other} the other"
        if one.constant and other.constant and abs(one.constant / other.constant - 1) < 1e-9:
            fault = "differ by rounding; pass (S + S.T)/2"
        raise ModelError(
            f"{what} is not symmetric: its entries for {labels[i]} and {labels[j]} {fault}"
        )


def _is_plain(matrix: Matrix) -> bool:
    """Whether no variance has a minus sign or a call, and any covariances are free: most are so.

    A covariance is free if it is no number, and has no parameter that a variance has.
    """
    field, (values,) = unify(matrix)
    if field.calls:
        return False
    rows = list(enumerate(values.rows))
    variances = {id(row[i]): row[i] for i, row in rows if i in row}.values()
    if covariances := [x for i, row in rows for j, x in row.items() if j < i]:
        if any(field.constant(x) is not None for x in covariances):
            return False
        if not set(field.occurring(covariances)).isdisjoint(field.occurring(variances)):
            return False
    return all(min(field.backend.coefficients(p)) > 0 for p in field.polynomials(variances))


def _multiples(matrix: Matrix) -> list[dict[int, Multiple]]:
    """The rows, without the entries that are 0."""
    field, (values,) = unify(matrix)
    write = writer(field)

    def multiple(x: Entry) -> Multiple:
        if (value := field.constant(x)) is not None:
            return value, _NUMBER
        if _is_irrational(field, x):
            return Fraction(0) if field.is_zero(x) else write(x), _NUMBER
        if field.size(x) > _LONGEST_UNIT:
            return Fraction(1), None
        above, below = write(x)
        top, bottom = gcd(*(c for _, c in above)), gcd(*(c for _, c in below))
        top *= 1 if above[0][1] > 0 else -1
        unit = tuple((m, c // top) for m, c in above), tuple((m, c // bottom) for m, c in below)
        return Fraction(top, bottom), Formula(*unit)

    found = iter(once_each(multiple, values.entries()))
    return [{j: x for j, x in zip(row, found, strict=False) if x[0]} for row in values.rows]


def _is_irrational(field: Field, x: Entry) -> bool:
    return bool(field.calls) and not any(isinstance(g, str) for g in field.occurring([x]))


def _check_variances(
    matrix: Matrix, rows: list[dict[int, Multiple]], what: str, labels: Sequence[str]
) -> None:
    """Refuse a negative variance, and a variance of 0 beside a number."""
    variances = {i: row[i] for i, row in enumerate(rows) if i in row}
    negative = [i for i, (x, _) in variances.items() if _is_negative(x)]
    if negative:
        # A formula that is one variable's variance is not negative, so its negative is no variance.
        units = {unit for x, unit in variances.values() if unit and not _is_negative(x)}
        names = {g for unit in units if isinstance(g := unit.lone_generator, str)}
        for i in negative:
            unit = variances[i][1]
            if unit and (
                unit in units or all(is_plainly_nonnegative(side, names) for side in unit)
            ):
                raise ModelError(
                    f"in {what}, the variance of {labels[i]} is negative: {matrix.scalar(i, i)}"
                )
    for i, row in enumerate(rows):
        for j, (_, unit) in row.items():
            if i not in row and unit == _NUMBER:
                raise ModelError(
                    f"{what} is not positive semidefinite: {labels[i]} has variance 0, but the "
                    f"covariance {matrix.scalar(i, j)} with {labels[j]}; make that covariance 0"
                )


def _is_negative(x: Constant) -> bool:
    return to_decimal(x, 15) < 0 if isinstance(x, Formula) else x.numerator < 0


def _by_unit(rows: list[dict[int, Multiple]]) -> dict[Formula, list[int]]:
    """The rows that have covariances, by the unit of which their variance is a multiple."""
    groups = defaultdict(list)
    for i, row in enumerate(rows):
        if len(row) > 1 and i in row and (unit := row[i][1]) and not _is_negative(row[i][0]):
            groups[unit].append(i)
    return {unit: members for unit, members in groups.items() if len(members) > 1}


def _indefinite_block(numbers: Rows[Constant], unknown: Sequence[set[int]]) -> list[int] | None:
    """The rows of a principal submatrix that has no unknown entry and is not semidefinite.

    If all is well with 0 for the unknown entries, there is none. Otherwise take a row with an
    unknown entry: the submatrix lacks either that row, or all the columns unknown in it.
    """
    pending, seen, searched = _components(numbers, range(len(numbers))), set(), 0
    while pending:
        rows = pending.pop()
        if len(rows) == 1 or (members := frozenset(rows)) in seen:
            continue
        seen.add(members)
        complete = all(unknown[i].isdisjoint(members) for i in rows)
        if searched > _MOST_SEARCHED and not complete:
            continue  # There can be exponentially many. `subs` checks again once more is known.
        part = sparse.take(numbers, rows, rows)
        if is_semidefinite(part):
            continue
        if complete:
            return rows
        searched += 200 + sum(map(len, part))
        culprits = _culprits(numbers, rows, Fraction(0))
        i = max(culprits, key=lambda i: len(unknown[i].intersection(culprits)))
        if unknown[i].isdisjoint(culprits):
            return culprits
        pending += _components(numbers, members - {i}) + _components(numbers, members - unknown[i])
    return None


def _components(numbers: Rows[Constant], rows: Iterable[int]) -> list[list[int]]:
    """These rows in groups, with no covariance between any two groups."""
    kept = sorted(rows)
    groups = graph.blocks(sparse.take(numbers, kept, kept))
    return sorted([kept[k] for k in group] for group in groups)


def _culprits(numbers: Rows[Constant], rows: list[int], slack: Fraction) -> list[int]:
    """Few rows of an indefinite submatrix that are indefinite by themselves."""

    def fails(some: list[int]) -> bool:
        return not is_semidefinite(sparse.take(numbers, some, some), slack)

    needed, rest = list[int](), rows
    while len(needed) < 8:
        # The shortest run of the rest that fails beside the needed rows ends in one more of them.
        count = bisect_left(range(len(rest)), True, key=lambda k: fails(needed + rest[:k]))
        if not count:
            return sorted(needed)
        needed, rest = [*needed, rest[count - 1]], rest[: count - 1]
    return sorted(needed + rest)


def _fault(numbers: Rows[Constant], rows: list[int], labels: Sequence[str]) -> str:
    """What is wrong with the indefinite submatrix on these rows, and a remedy."""
    part = sparse.take(numbers, rows, rows)
    slack = next((x for x in _ROUNDINGS if is_semidefinite(part, Fraction(x))), None)
    if slack is None:
        rows = _culprits(numbers, rows, Fraction(_ROUNDINGS[-1]))
    names = listing(labels[i] for i in rows)
    fault = (
        f"the correlation of {names} is beyond ±1"
        if len(rows) == 2
        else f"a combination of {names} would have a negative variance"
    )
    if slack is None:
        return f"{fault}; make the covariances smaller or the variances larger"
    return (
        f"{fault}; if that comes from rounding, multiply each variance by 1 + {slack}, as in "
        f"S + {slack}*numpy.diag(numpy.diag(S))"
    )
