"""One group's L, Ω and c in floats, and the moments and slopes that they give at a point."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gaussym.analysis.slopes import Part
from gaussym.expressions.formula import Formula
from gaussym.fitting.formulas import Formulas
from gaussym.fitting.patterns import Floats, Places
from gaussym.fitting.sample import Sample
from gaussym.model.system import System

# NumPy compares with a plain integer many times as quickly as with a member of an enumeration.
STRUCTURE, ERRORS, INTERCEPTS = map(int, Part)


class Measure(NamedTuple):
    """The hidden parameters, if any, by which a column of data is scale·x + shift."""

    scale: str | None
    shift: str | None


class RankTwo(NamedTuple):
    """A slope in one of the free `cells` of L and Ω changes V by factor·(u vᵀ + v uᵀ).

    u and v are among a few `columns` of [L⁻¹, V] on the observed rows, at the places `u` and `v`.
    """

    cells: Places
    factors: Floats
    columns: Places
    u: Places
    v: Places


class Cells:
    """The cells that are not 0, each with its `part`, `row` and `column`.

    A variable with a `Measure` gets one more equation, for what is `observed` of it.
    """

    def __init__(
        self,
        system: System,
        observed: Sequence[str],
        parameters: Sequence[str],
        measures: Mapping[str, Measure],
    ) -> None:
        cells = {
            (part, i, j): formula
            for part, matrix in enumerate(system.matrices)
            for (i, j), formula in matrix.formulas().items()
        }
        places = {name: len(system.names) + k for k, name in enumerate(measures)}
        for name, (scale, shift) in measures.items():
            i = places[name]
            cells[STRUCTURE, i, i] = Formula.number(1)
            cells[STRUCTURE, i, system.index[name]] = _multiple(-1, scale)
            if shift:
                cells[INTERCEPTS, i, 0] = _multiple(1, shift)
        self.size = len(system.names) + len(measures)
        self.observed = np.array([places.get(name, system.index[name]) for name in observed])
        self.part, self.row, self.column = np.array(list(cells)).T
        self._places = (self.part * self.size + self.row) * self.size + self.column
        self.formulas = Formulas(list(cells.values()), parameters, system.structure.backend)
        self.free = np.flatnonzero(self.formulas.uses.any(axis=1))

    def matrices(self, values: Floats) -> Floats:
        """L, Ω and c with these values in the cells. c is the first column of a third square."""
        matrices = np.zeros((3, self.size, self.size))
        matrices.put(self._places, values)
        return matrices

    @cached_property
    def rank_two(self) -> RankTwo:
        moving = self.free[self.part[self.free] != INTERCEPTS]
        is_slope, u, j = self.part[moving] == STRUCTURE, self.row[moving], self.column[moving]
        v = j + self.size * is_slope
        columns = np.flatnonzero(np.bincount(np.concatenate([u, v])))
        factors = np.where(is_slope, -1, 0.5)[:, None]
        return RankTwo(moving, factors, columns, columns.searchsorted(u), columns.searchsorted(v))


class Moments:
    """V and μ of the observed variables at a point, in the sample's units, and their slopes.

    `basis` holds the columns of `RankTwo`, and `weights` its factor for each cell and parameter.
    """

    def __init__(self, cells: Cells, point: Floats, units: Floats, sample: Sample) -> None:
        """`units` are rough sizes of all variables, so that the pivots of L do not follow them."""
        self._cells, self._sample, self._point = cells, sample, point
        values, self._slopes = cells.formulas(point)
        matrices = cells.matrices(values)
        ratios = units[:, None] / units
        self._solved = np.linalg.inv(matrices[STRUCTURE] / ratios) * ratios
        self._means = self._solved @ matrices[INTERCEPTS, :, 0]
        self._loadings = self._solved.take(cells.observed, axis=0) / sample.unit[:, None]
        self._spread = matrices[ERRORS] @ self._solved.T
        cross = self._loadings @ self._spread
        self.covariance = cross.take(cells.observed, axis=1) / sample.unit
        moving, factors, columns, self.u, self.v = cells.rank_two
        self.weights = factors * self._slopes.take(moving, axis=0)
        self.basis = np.concatenate([self._loadings, cross], axis=1).take(columns, axis=1)

    @property
    def mean(self) -> Floats:
        return (self._means[self._cells.observed] - self._sample.center) / self._sample.unit

    def mean_slopes(self) -> Floats:
        """∂μ/∂θ."""
        return self._loadings @ self._pushes()

    def move_intercepts(self, step: Floats) -> None:
        """Follow a step in parameters that stand in c alone, and linearly."""
        self._means = self._means + self._solved[:, self._cells.row] @ (self._slopes @ step)

    def trace_slopes(self, matrix: Floats) -> Floats:
        """tr(matrix · ∂V/∂θ), for a symmetric matrix."""
        return 2 * (self.basis.T @ matrix @ self.basis)[self.u, self.v] @ self.weights

    def curvature(self, excess: Floats, pull: Floats, directions: Floats) -> Floats:
        """The second derivatives of tr(excess · V) − pull · μ along some directions.

        They follow from dL⁻¹ = −L⁻¹ dL L⁻¹. A direction may mix in only intercepts that are linear.
        """
        part, i, j = self._cells.part, self._cells.row, self._cells.column
        solved, drawn = self._solved, pull @ self._loadings
        in_errors = self._loadings.T @ excess @ self._loadings  # the derivative in Ω
        in_structure = -2 * in_errors @ self._spread  # that of the trace in L
        # Of two cells, one is in L. Each pair is taken once here, and its mirror image is added.
        free = self._cells.free
        own = free[part[free] == STRUCTURE]
        a, b, c, d = i[own, None], j[own, None], i[free], j[free]
        pairs = np.where(
            part[free] == STRUCTURE,
            in_errors[a, c] * (solved @ self._spread)[b, d] - solved[b, c] * in_structure[a, d],
            -2 * in_errors[a, d] * solved[b, c] * (part[free] == ERRORS),
        )
        moves = solved[j[own]] @ (self._pushes() @ directions)
        half = self._slopes[own].T @ (pairs @ self._slopes[free] + drawn[a] * moves)
        by_part = [in_structure[i, j] + drawn[i] * self._means[j], in_errors[i, j], -drawn[i]]
        return half + half.T + self._cells.formulas.curvature(self._point, np.choose(part, by_part))

    def _pushes(self) -> Floats:
        """L ∂μ/∂θ = ∂c − ∂L μ, for all the variables."""
        part, row, column = self._cells.part, self._cells.row, self._cells.column
        pushes = np.zeros((len(self._means), len(part)))
        pushes[row, range(len(part))] = np.where(
            part == STRUCTURE, -self._means[column], part == INTERCEPTS
        )
        return pushes @ self._slopes

    def trace_products(self, first: Floats, second: Floats | None, counts: Floats) -> Floats:
        """Σ n tr(A ∂V B ∂V) for each two parameters, over stacks of symmetric A and B, or of A."""
        u, v = self.u, self.v
        cells = np.zeros((len(u), len(u)))
        for k, n in enumerate(counts):
            a = self.basis.T @ first[k] @ self.basis
            b = a if second is None else self.basis.T @ second[k] @ self.basis
            # Of the four products of u and v, two are the others with A and B exchanged.
            for x, y in [(2 * n * a, a)] if second is None else [(n * a, b), (n * b, a)]:
                xu, yv = x.take(u, axis=1), y.take(v, axis=1)
                cells += xu.take(u, axis=0) * yv.take(v, axis=0)
                cells += xu.take(v, axis=0) * yv.take(u, axis=0)
        return self.weights.T @ cells @ self.weights


def _multiple(factor: int, name: str | None) -> Formula:
    return Formula(((((name, 1),), factor),)) if name else Formula.number(factor)
