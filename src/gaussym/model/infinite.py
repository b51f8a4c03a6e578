"""Infinite variances, as users write them: `math.inf`, SymPy's `oo` or the text "inf"."""

from collections.abc import Collection, Mapping
from decimal import Decimal
from math import inf
from numbers import Real

from gaussym.algebra import (
    BackendLike,
    Matrix,
    MatrixLike,
    Scalar,
    Value,
    accepting,
    labels_of,
    read_axis,
    read_grid,
)
from gaussym.errors import ModelError
from gaussym.expressions.formula import Call, Formula
from gaussym.expressions.tree import Symbol

INF = "inf"
INFINITE = Formula.of(INF)
"""How an infinite variance is shown. Nothing computes with it."""


def is_infinite(value: object) -> bool:
    """Whether a value that stands for a variance is +∞.

    >>> [is_infinite(x) for x in (inf, "inf", -inf, "2*inf")]
    [True, True, False, False]
    """
    if isinstance(value, str):
        return value.strip() == INF
    is_number = isinstance(value, Real | Decimal) or getattr(value, "is_Number", False)
    return bool(is_number and value == inf)


def read_covariance(given: MatrixLike, backend: BackendLike) -> tuple[Matrix, list[int]]:
    """The finite part of a covariance matrix, and the places of its infinite variances.

    A finite covariance beside an infinite variance is a correlation of 0, so it is left out.

    >>> finite, flat = read_covariance([[inf, "c"], ["c", "v"]], None)
    >>> finite == [[0, 0], [0, "v"]], flat
    (True, [0])
    """
    matrix = Matrix(given, backend) if isinstance(given, Matrix) else _spelled(given, backend)
    if INF not in matrix.accepted_parameters:
        return matrix, []
    cells = matrix.formulas()
    flat = sorted(i for (i, j), x in cells.items() if i == j and x == INFINITE)
    if not flat:
        return matrix, []
    if any(i != j and x == INFINITE for (i, j), x in cells.items()):
        raise ModelError("only a variance can be inf; make the covariances off the diagonal 0")
    return without_rows(matrix, flat, forgetting=INF), flat


def showing_infinite(finite: Matrix, flat: Collection[int]) -> Matrix:
    """The matrix that `read_covariance` splits so, with the symbol inf for each flat variance."""
    if not flat:
        return finite
    cells = {(i, i): Symbol(INF) for i in flat}
    return finite + Matrix.from_entries(finite.shape, cells, finite.backend)


def without_rows(matrix: Matrix, rows: Collection[int], forgetting: str | None = None) -> Matrix:
    """The matrix with zeros in these rows, and in the same columns."""
    dropped = set(rows)
    cells = {cell: x for cell, x in matrix.formulas().items() if dropped.isdisjoint(cell)}
    result = Matrix.from_entries(matrix.shape, cells, matrix.backend)
    result = accepting(result, matrix.accepted_parameters - {forgetting})
    return result.named(matrix.row_names, matrix.column_names)


def finite_values(
    values: Mapping[str, Value], errors: Matrix, *elsewhere: Matrix | Scalar
) -> dict[str, Value]:
    """A substitution without its infinite values, whose parameters may not stand `elsewhere`.

    The text "inf" is a name like any other, unless it replaces a parameter of the `errors`.
    """
    finite = {}
    for name, value in values.items():
        if not is_infinite(value) or (isinstance(value, str) and name not in errors.parameters):
            finite[name] = value
            continue
        for place in elsewhere:
            entries = place.entries().values() if isinstance(place, Matrix) else [place]
            if holders := [x for x in entries if name in x.parameters]:
                raise _not_a_variance(name, holders[0])
    return finite


def infinite_rows(errors: Matrix, infinite: Collection[str]) -> list[int]:
    """The variances that grow without bound with these parameters, which stand nowhere else."""
    rows = []
    for (i, j), formula in errors.formulas().items():
        for name in set(infinite).intersection(formula.parameters):
            if i != j or not _grows(formula, name):
                raise _not_a_variance(name, errors.scalar(i, j))
            rows.append(i)
    return rows


def _spelled(given: MatrixLike, backend: BackendLike) -> Matrix:
    """The matrix, with the symbol inf for each infinite number on its diagonal."""
    try:
        return Matrix(given, backend)
    except ModelError:
        grid, width = read_grid(given)
        flat = [i for i, row in enumerate(grid[:width]) if is_infinite(row[i])]
        if not flat:
            raise
    for i in flat:
        grid[i] = [*grid[i][:i], INF, *grid[i][i + 1 :]]
    down, across = labels_of(given)
    rows = read_axis(None, down, len(grid), "row")
    return Matrix(grid, backend, rows, read_axis(None, across, width, "column"))


def _grows(formula: Formula, name: str) -> bool:
    """Whether it is a polynomial in the parameter, whose highest power is not plainly negative."""
    above, below = formula
    calls = (g for g in formula.generators if isinstance(g, Call))
    if name in Formula(below).parameters or any(name in call.generators for call in calls):
        return False
    degrees = [dict(monomial).get(name, 0) for monomial, _ in above]
    leading = [c for (_, c), degree in zip(above, degrees, strict=True) if degree == max(degrees)]
    return max(leading) > 0 or any(c < 0 for _, c in below)


def _not_a_variance(name: str, place: Scalar) -> ModelError:
    return ModelError(
        f"{name} cannot be infinite, since it stands in {place}, which is not a variance that "
        f"grows with it; give {name} a finite value, or write N(0, inf) where the prior is flat"
    )
