"""A model's equations at a random point, and how far modular points can be trusted."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from math import ceil, log, log2
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gaussym.algebra import Domain, DomainMatrix, diagonal_blocks
from gaussym.algebra.evaluation.modular import ODDS
from gaussym.algebra.evaluation.residues import ModularPoint
from gaussym.analysis.points import Point, Sampler
from gaussym.expressions.formula import Formula, Terms, total_degree
from gaussym.model.moments import Moments
from gaussym.model.system import System

TOLERANCE = 1e-12
_MOST_POINTS = 16


class Equations:
    """L, Ω and c as plain formulas, ready to be evaluated at many points."""

    def __init__(self, system: System) -> None:
        self.system, self.size = system, len(system.names)
        self.cells = [x.formulas() for x in (system.structure, system.errors, system.intercepts)]
        self.formulas = list(dict.fromkeys(x for part in self.cells for x in part.values()))

    def sampler(self, others: Iterable[Formula] = (), seed: int = 0) -> Sampler:
        """Points for the cells, and for some other formulas."""
        return Sampler([*self.formulas, *others], self.system.structure.backend, self._depth, seed)

    def at(self, point: Point, domain: Domain[Any]) -> list[DomainMatrix[Any]]:
        """L, Ω and c, in one of the point's domains."""
        value = cache(point.value)
        return [
            self._matrix(domain, {cell: value(x) for cell, x in cells.items()}, width)
            for cells, width in zip(self.cells, (self.size, self.size, 1), strict=True)
        ]

    def covariance(
        self, point: Point, kept: Sequence[int], given: Sequence[int] = ()
    ) -> DomainMatrix[Any]:
        structure, errors, _ = self.at(point, point.domain)
        return Moments(structure, errors, kept, given).covariance()

    def generic_covariance(
        self, point: ModularPoint, kept: Sequence[int], given: Sequence[int]
    ) -> DomainMatrix[int]:
        """That of the same graph, with an unrelated number in each cell and for each variance."""
        slopes = {cell: point.random.randrange(point.prime) for cell in self.cells[0]}
        spreads = {}
        for i, j in [*self.cells[1], *((i, i) for i in range(self.size))]:
            spreads[i, j] = spreads[j, i] = point.random.randrange(point.prime)
        structure, errors = (self._matrix(point.domain, x, self.size) for x in (slopes, spreads))
        if undirected := self.system.undirected:  # Ω is K, whose zeros are those of the graph
            unit, added = errors.identity(self.size), structure.rows[len(undirected.rows) :]
            stated = replace(unit, rows=[*unit.take(undirected.rows).rows, *added])
            return Moments(stated, errors, kept, given, inverted=undirected.rows).covariance()
        return Moments(structure, errors, kept, given).covariance()

    def weight(self, power: int, others: Iterable[Formula] = ()) -> float:
        """A bound on degree + log₂ Σ|coefficients| of a numerator made from L, Ω, c and `others`.

        It covers any sum, over up to eight indices, of products of `power` entries of L⁻¹ with
        up to three such cells and two more variables, once it is put over det(L)^power.
        """
        formulas = [*self.formulas, *others]
        cell = max((_weight(x.numerator) for x in formulas), default=0)
        cell += sum(map(_weight, {x.denominator for x in formulas}))
        lengths = np.bincount([i for i, _ in self.cells[0]], minlength=1)
        minor = self.size * cell + float(np.log2(np.maximum(lengths, 1)).sum())
        return power * minor + 3 * cell + 8 * log2(self.size + 1) + 4

    def _depth(self) -> int:
        """At least the number of variables on the longest path."""
        parents, depths = self.system.parents, dict[int, int]()
        for block in diagonal_blocks(self.system.structure):
            above = max((depths.get(j, 0) for i in block for j in parents[i]), default=0)
            depths |= dict.fromkeys(block, above + len(block))
        return max(depths.values(), default=0)

    def _matrix(
        self, domain: Domain[Any], cells: dict[tuple[int, int], Any], width: int
    ) -> DomainMatrix[Any]:
        rows: list[dict[int, Any]] = [{} for _ in range(self.size)]
        for (i, j), x in cells.items():
            if domain.size(x):
                rows[i][j] = x
        return DomainMatrix(domain, rows, width)


def dense(matrix: DomainMatrix[Any]) -> NDArray[Any]:
    """The matrix as an array: of 64-bit integers for residues, and of objects for reals."""
    array = np.full((matrix.height, matrix.width), matrix.domain.zero)
    for i, row in enumerate(matrix.rows):
        array[i, list(row)] = list(row.values())
    return array


def points_needed(weight: float, polynomials: int) -> tuple[int, float]:
    """How many points to draw, and a bound on the chance that, of so many polynomials of this
    weight that are not 0, one vanishes at all the points.

    >>> "{} points, {:.0e}".format(*points_needed(750, 100))
    '3 points, 1e-16'
    """
    chance = weight / ODDS
    if chance >= 1:
        return _MOST_POINTS, 1.0
    count = min(_MOST_POINTS, ceil(log(TOLERANCE / max(polynomials, 1)) / log(chance)))
    return count, min(1.0, polynomials * chance**count)


def _weight(terms: Terms) -> float:
    return total_degree(terms) + log2(sum(abs(c) for _, c in terms) or 1)
