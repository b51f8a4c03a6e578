"""One group's L, Ω and c in floats, and the moments and slopes that they give at a point."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gaussym.analysis.slopes import Part
from gaussym.expressions.formula import Formula
from gaussym.fitting.formulas import Formulas
from gaussym.fitting.sample import Floats, Places, Sample
from gaussym.model.system import System

# NumPy compares with a plain integer many times as quickly as with a member of an enumeration.
STRUCTURE, ERRORS, INTERCEPTS = map(int, Part)


class Measure(NamedTuple):
    """The hidden parameters, if any, by which a column of data is scale·x + shift."""

    scale: str | None
    shift: str | None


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
    def rank_two(self) -> tuple[Floats, Places, Places]:
        """For each free cell, the w and the columns u and v of `Moments`."""
        part, i, j = self.part[self.free], self.row[self.free], self.column[self.free]
        return np.array([-1, 0.5, 0])[part], i, np.where(part == STRUCTURE, self.size + j, j)


class Moments:
    """V and μ of the observed variables at a point, in the sample's units, and their slopes.

    A slope in one cell changes V by w·(u vᵀ + v uᵀ) and μ by a multiple of u, where u and v are
    columns of [L⁻¹, V] on the observed rows. `weights` holds w for each cell and parameter.
    """

    def __init__(self, cells: Cells, point: Floats, units: Floats, sample: Sample) -> None:
        """`units` are rough sizes of all variables, so that the pivots of L do not follow them."""
        self._cells, self._sample = cells, sample
        values, slopes = cells.formulas(point)
        matrices = cells.matrices(values)
        ratios = units[:, None] / units
        self._solved = np.linalg.inv(matrices[STRUCTURE] / ratios) * ratios
        self._slopes = slopes.take(cells.free, axis=0)
        self._means = self._solved @ matrices[INTERCEPTS, :, 0]
        loadings = self._solved.take(cells.observed, axis=0) / sample.unit[:, None]
        cross = loadings @ matrices[ERRORS] @ self._solved.T
        self.covariance = cross.take(cells.observed, axis=1) / sample.unit
        w, u, v = cells.rank_two
        self.weights = w[:, None] * self._slopes
        columns = np.concatenate([loadings, cross], axis=1)
        self.u, self.v = columns.take(u, axis=1), columns.take(v, axis=1)

    @property
    def mean(self) -> Floats:
        return (self._means[self._cells.observed] - self._sample.center) / self._sample.unit

    def mean_slopes(self) -> Floats:
        """∂μ/∂θ, from L dμ = dc − dL μ."""
        part, column = (x[self._cells.free] for x in (self._cells.part, self._cells.column))
        pushes = np.where(part == STRUCTURE, -self._means[column], part == INTERCEPTS)
        return (self.u * pushes) @ self._slopes

    def move_intercepts(self, step: Floats) -> None:
        """Follow a step in parameters that stand in c alone, and linearly."""
        rows = self._cells.row[self._cells.free]
        self._means = self._means + self._solved[:, rows] @ (self._slopes @ step)

    def trace_slopes(self, matrix: Floats) -> Floats:
        """tr(matrix · ∂V/∂θ), for a symmetric matrix."""
        return 2 * ((matrix @ self.u) * self.v).sum(axis=0) @ self.weights


def _multiple(factor: int, name: str | None) -> Formula:
    return Formula(((((name, 1),), factor),)) if name else Formula.number(factor)
