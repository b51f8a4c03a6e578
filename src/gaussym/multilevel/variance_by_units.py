"""The delta method where each unit has parameters of its own, as the items of a scale have.

The information about such parameters is δᵢⱼ·D[i] + Σ U[i]·v[j]: a block for each unit, and a few
products. So the solution x of I x = ∇g is D⁻¹(∇g − U w) in each unit, where w holds the few sums
Σⱼ v[j]·x[j] and the entries of x for the parameters that all units share. That leaves a small
linear system for w (the Woodbury identity), and the variance is ∇gᵀx.
"""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from gaussym.algebra import Matrix, Scalar, block, row_basis
from gaussym.expressions.formula import Formula
from gaussym.model.system import ALL
from gaussym.multilevel.atoms import Atoms
from gaussym.multilevel.errors import needs_sizes

ROW, COLUMN = "#row", "#column"
"""The labels of a parameter that differs by unit, in a row and in a column of the information."""

AtPoint = Callable[[Scalar], Iterator[Fraction]]
"""The values of a formula at a test point with many units, with `ROW` at each in turn."""

_ROUNDING = 1e-12


class _Unknown(NamedTuple):
    """An entry of w: Σⱼ weight[j]·x[j] for a parameter of each unit, and else its entry of x."""

    parameter: int
    weight: Formula | None


def variance_by_units(
    information: Matrix, gradient: Matrix, own: Sequence[int], atoms: Atoms, numbers: AtPoint
) -> Scalar | None:
    """∇gᵀ I⁻ ∇g, or None if g is not identified. The parameters in `own` differ by unit."""
    shared = [k for k in range(information.shape[0]) if k not in own]
    within, loadings, unknowns = _structure(information, own, atoms)
    count = len(unknowns)
    # In each unit, x = solved·(−w, 1). Every equation below is a row that multiplies (−w, 1) too.
    sides = block([[loadings, gradient]])
    solved = _solution(within, sides.take(own, ALL), numbers)
    if solved is None and _solution(within, loadings.take(own, ALL), numbers) is None:
        raise needs_sizes(None, "the data tell of the units' own parameters only through sums")
    if solved is None:
        return None

    def summed(weight: Scalar, parameter: int) -> list[Scalar]:
        row = own.index(parameter)
        return [atoms.total(weight * solved.scalar(row, k), ROW) for k in range(count + 1)]

    equations = [[sides.scalar(p, k) for k in range(count + 1)] for p in shared]
    terms = [summed(gradient.scalar(p), p) for p in own]
    variance = [atoms.added(row[k] for row in terms) for k in range(count + 1)]
    for k, (parameter, weight) in enumerate(unknowns):
        if weight is None:
            variance[k] -= gradient.scalar(parameter)
        else:
            equations.append(summed(atoms.scalar(weight), parameter))
            equations[-1][k] += 1
    if not count:
        return variance[-1]
    system, rows = Matrix(equations, atoms.backend), range(count)
    w = _solution(system.take(rows, rows), system.take(rows, [count]), numbers)
    if w is None:
        return None
    return variance[-1] - atoms.added(variance[k] * w.scalar(k) for k in rows)


def _structure(
    information: Matrix, own: Sequence[int], atoms: Atoms
) -> tuple[Matrix, Matrix, list[_Unknown]]:
    """D, U, and what each column of U multiplies."""
    size, (delta,) = information.shape[0], atoms.delta(ROW, COLUMN).parameters
    places = {_Unknown(k, None): n for n, k in enumerate(k for k in range(size) if k not in own)}
    within, loadings = dict[tuple[int, int], Scalar](), dict[tuple[int, int], Scalar]()
    for (p, q), entry in information.entries().items():
        if delta in entry.parameters:
            same, entry = entry.subs({delta: 1}), entry.subs({delta: 0})
            within[own.index(p), own.index(q)] = atoms.relabelled(same - entry, {COLUMN: ROW})
        for factor, part in atoms.separated(entry, COLUMN):
            if atoms.depends(part, ROW):
                raise needs_sizes(None, "the given values tie each two units' parameters together")
            weight = atoms.relabelled(part, {COLUMN: ROW}).formula() if q in own else None
            loadings[p, places.setdefault(_Unknown(q, weight), len(places))] = factor
    return (
        Matrix.from_entries((len(own), len(own)), within, atoms.backend),
        Matrix.from_entries((size, len(places)), loadings, atoms.backend),
        list(places),
    )


def _solution(left: Matrix, right: Matrix, numbers: AtPoint) -> Matrix | None:
    """Any X with left·X = right, if there is one. A singular `left` serves, as for a contrast.

    Sums can be related in ways that the algebra does not see, so the test point has the last word.
    """
    rows, columns, cells = row_basis(left), row_basis(left.T), {}
    values = {cell: next(numbers(x)) for cell, x in left.take(rows, columns).entries().items()}
    at_point = Matrix.from_entries((len(rows), len(rows)), values, left.backend)
    rows, columns = (
        [rows[k] for k in row_basis(at_point)],
        [columns[k] for k in row_basis(at_point.T)],
    )
    if rows:
        found = left.take(rows, columns).solve(right.take(rows, ALL))
        cells = {(columns[i], j): x for (i, j), x in found.entries().items()}
    solution = Matrix.from_entries(right.shape, cells, left.backend)
    others = [k for k in range(left.shape[0]) if k not in rows]
    gaps = (left.take(others, ALL) @ solution - right.take(others, ALL)).entries().values()
    return solution if all(abs(x) < _ROUNDING for gap in gaps for x in numbers(gap)) else None
