"""Vanishing tetrads: the 2×2 minors of V, off its diagonal, that are 0 for all parameter values."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from math import comb
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gaussym.algebra.evaluation.modular import ODDS
from gaussym.algebra.evaluation.residues import Signs
from gaussym.analysis.answer import Answer, Line, Listing, listed
from gaussym.analysis.equations import Equations, dense, points_needed
from gaussym.analysis.independence import observed_positions
from gaussym.analysis.observation import Observation
from gaussym.analysis.points import Point
from gaussym.analysis.restricted import require_moments
from gaussym.model.gaussian import Gaussian
from gaussym.printing.json import Document
from gaussym.printing.notation import printable
from gaussym.printing.reading import noted, reading_to_dict
from gaussym.resources.progress import steps

_INFINITE, _ZERO_COLUMN, _OWN_COLUMN = -1, -2, -3  # the sort keys of columns that have no ratio

Classes: TypeAlias = NDArray[np.int16]
"""For one variable a, and all b and c after it: the first column that is parallel to column c in
rows a and b of V. A column of zeros, which is parallel to all, has a number past the last."""


class _Quadruple(NamedTuple):
    a: str
    b: str
    c: str
    d: str


class Tetrad(Answer, _Quadruple):
    """Cov(a, c)·Cov(b, d) = Cov(a, d)·Cov(b, c): the minor on rows a, b and columns c, d is 0."""

    __slots__ = ()

    def _text(self, full: bool) -> str:
        """The equation."""
        a, b, c, d = self
        return printable(f"cov({a}, {c})*cov({b}, {d}) = cov({a}, {d})*cov({b}, {c})")

    def to_dict(self) -> Document:
        """The four names, as `a`, `b`, `c` and `d`."""
        return self._asdict()

    def _lines(self) -> Iterator[Line]:
        a, b, c, d = self
        side = r"\operatorname{cov}(%s, %s) \operatorname{cov}(%s, %s)"
        yield Line(f"{side} = {side}", (a, c, b, d, a, d, b, c))


class Tetrads(Listing[Tetrad]):
    """The vanishing tetrads of the observed variables; each set of four has up to three.

    A tetrad vanishes if columns c and d of rows a and b are parallel, so sorting the columns by
    their ratios counts n⁴ tetrads in about n³ steps. `error_bound` is as in `Identification`.
    """

    def __init__(self, gaussian: Gaussian) -> None:
        require_moments(gaussian, "tetrads")
        observation = Observation(gaussian)
        self.variables, positions = observation.variables, observed_positions(observation)
        self.reading = observation.reading
        equations, sampler = observation.equations, observation.equations.sampler()
        # A tetrad is a product of two covariances. A point is drawn again at a pole, or if a
        # covariance is 0 there by chance, which raises the odds of the other points a little.
        weight, entries = equations.weight(2), comb(len(positions) + 1, 2) + 1
        kept = max(1 - entries * weight / ODDS, 1 / ODDS)
        count, bound = points_needed(2 * weight / kept, 3 * comb(len(positions), 4) + entries)
        self.error_bound = bound if sampler.is_rational else None
        covariance = partial(_Covariance, equations, positions)

        def sampled(region: Signs) -> list[_Covariance]:
            points: list[_Covariance] = []
            pattern = np.zeros((len(positions),) * 2, dtype=bool)
            while len(points) < count:
                points.append(sampler.sample(covariance, region))
                pattern |= points[-1].nonzero
                points = [v for v in points if v.nonzero[pattern].all()]
            return points

        def all_classes(points: list[_Covariance]) -> list[bytes]:
            return [_parallel_columns(points, a).tobytes() for a in range(len(positions) - 3)]

        self._classes: Callable[[int], Classes]
        if len(sampler.regions) == 1:  # with nothing to compare, the sorting can wait
            self._classes = partial(_parallel_columns, sampled(sampler.regions[0]))
            return
        if sampler.regions:
            found = sampler.agreed(lambda region: all_classes(sampled(region)))
        else:
            found = sampler.decide(lambda point: all_classes([covariance(point)]))
        self._classes = lambda a: np.frombuffer(found[a], np.int16).reshape(
            len(positions) - a - 1, -1
        )

    def __iter__(self) -> Iterator[Tetrad]:
        for a, first in enumerate(self.variables[:-3]):
            later = self.variables[a + 1 :]
            for b, classes in enumerate(self._classes(a)):
                zero = classes == len(later)
                parallel = np.triu((classes == classes[:, None]) | zero | zero[:, None], 1)
                parallel[b, :] = parallel[:, b] = False
                for c, d in np.argwhere(parallel).tolist():
                    yield Tetrad(first, later[b], later[c], later[d])

    def _text(self, full: bool) -> str:
        """The count, and the first tetrads."""
        return noted(listed(self.count, "vanishing tetrad", self._shown(full)), self.reading)

    def to_dict(self, *, full: bool = True) -> Document:
        """The count, and the tetrads as lists [a, b, c, d]; only the first ones unless `full`."""
        tetrads = list(map(list, self._shown(full)))
        return {"tetrad_count": self.count, "tetrads": tetrads, **reading_to_dict(self.reading)}

    def _lines(self) -> Iterator[Line]:
        return (line for tetrad in self for line in tetrad._lines())

    def _count(self) -> int:
        total = 0
        for a in steps(range(len(self.variables) - 3), "counting tetrads"):
            size = len(classes := self._classes(a))
            lengths = np.bincount((classes + (size + 1) * np.arange(size)[:, None]).ravel())
            zeros = (classes == size).sum(axis=1)
            total += int((lengths * (lengths - 1) // 2).sum() + zeros @ (size - 1 - zeros))
        return total


class _Covariance:
    """V at a point."""

    def __init__(self, equations: Equations, positions: list[int], point: Point) -> None:
        self.values, self.arrays = dense(equations.covariance(point, positions)), point.arrays
        self.nonzero = self.values.astype(bool)
        self._reciprocals = point.reciprocals(self.values)

    def ratios(self, a: int) -> NDArray[np.int64]:
        """For b and c after a, integers below 2³¹ that are equal along a row b where the ratios
        V[b, c] / V[a, c] are."""
        later = slice(a + 1, None)
        inverses = self._reciprocals[a, later]
        ratios: NDArray[Any] = self.arrays.multiply(self.values[later, later], inverses)
        if ratios.dtype != object:
            return ratios
        # Reals are ranked: in ascending order, the rank goes up at each gap that is not 0.
        order = ratios.argsort()
        ascending = np.take_along_axis(ratios, order, axis=1)
        gaps = (ascending[:, 1:] + -ascending[:, :-1]).astype(bool)
        ranks = np.zeros(ratios.shape, np.int64)
        np.put_along_axis(ranks, order[:, 1:], gaps.cumsum(axis=1), axis=1)
        return ranks


def _parallel_columns(points: list[_Covariance], a: int) -> Classes:
    """The classes of columns whose ratios agree at all the points, found by sorting."""
    later = slice(a + 1, None)
    top, bottom = points[0].nonzero[a, later], points[0].nonzero[later, later]
    ratios = [v.ratios(a) for v in points]
    # Two residues fit in one key, which halves the sorting.
    keys = np.array(ratios[::2])
    for key, ratio in zip(keys, ratios[1::2], strict=False):
        key |= ratio << 31
    keys[0] = np.where(top, keys[0], np.where(bottom, _INFINITE, _ZERO_COLUMN))
    np.fill_diagonal(keys[0], _OWN_COLUMN)
    order = np.lexsort(keys)
    ordered = np.take_along_axis(keys, order[None], axis=2)
    starts = np.diff(ordered, axis=2, prepend=ordered[:, :, :1]).any(axis=0)
    # The sort is stable, so each run of equal keys begins with its first column.
    run_start = np.maximum.accumulate(starts * np.arange(len(order)), axis=1)
    classes = np.empty(order.shape, np.int16)
    np.put_along_axis(classes, order, np.take_along_axis(order, run_start, axis=1), axis=1)
    classes[keys[0] == _ZERO_COLUMN] = len(order)
    return classes
