"""A Kalman filter in floating point, to run over long series of numbers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gaussym.algebra import Matrix, MatrixLike
from gaussym.algebra.evaluation.decimals import Array
from gaussym.arguments import by_name
from gaussym.bayes.kalman.doubling import Roots, log_likelihoods, points_at_once
from gaussym.bayes.kalman.observations import observation_array, series_labels
from gaussym.bayes.kalman.one_point import estimates
from gaussym.bayes.kalman.passes import Estimates
from gaussym.bayes.kalman.points import InFloats, Points, RootInFloats
from gaussym.bayes.kalman.state_space import Start, StateSpace, read_state
from gaussym.bayes.operands import explicit
from gaussym.bayes.reader import Reader
from gaussym.errors import ModelError, SingularMatrixError, TooLargeError
from gaussym.expressions.formula import natural
from gaussym.resources.budget import derivation, reserve
from gaussym.resources.progress import steps


@dataclass(frozen=True, eq=False)
class Filtered:
    """The moments of xₜ given y₁, …, yₜ for t = 1..n, as the pair `mean, covariance`.

    `log_likelihood` has each log p(yₜ | y₁, …, yₜ₋₁). While a state is improper after a diffuse
    start, its variance is inf, and its mean and covariances are NaN.
    """

    mean: NDArray[np.float64]
    covariance: NDArray[np.float64]
    log_likelihood: NDArray[np.float64]

    def __iter__(self) -> Iterator[NDArray[np.float64]]:
        return iter((self.mean, self.covariance))

    def __getitem__(self, position: int) -> NDArray[np.float64]:
        return (self.mean, self.covariance)[position]

    def __len__(self) -> int:
        return 2


class Smoothed(NamedTuple):
    """The moments of xₜ given y₁, …, yₙ for t = 1..n. An improper state is as in `Filtered`."""

    mean: NDArray[np.float64]
    covariance: NDArray[np.float64]


class _Call(NamedTuple):
    """The arguments of a call, once they are read."""

    start: Start
    series: Array
    points: Points


class CompiledFilter:
    """Call it as `KalmanFilter.run`, with numbers for its `parameters` by keyword or in a mapping.

    Arrays of values broadcast, and their axes come first in the results. It is a square-root
    filter. Steps that floats cannot vouch for, such as the first ones after a very vague start,
    are done again with more digits.
    """

    def __init__(self, model: StateSpace[Matrix], reader: Reader) -> None:
        self._model, self._reader = model, reader
        self.parameters = tuple(sorted({p for x in model for p in x.parameters}, key=natural))

    @derivation
    def __call__(
        self,
        mean: MatrixLike | None,
        covariance: MatrixLike,
        observations: Iterable[object],
        values: Mapping[Any, Any] | None = None,
        /,
        **named: Any,
    ) -> Filtered:
        call = self._read(mean, covariance, observations, values, named)
        return Filtered(*self._at_each_point(call, smoothed=False))

    @derivation
    def smooth(
        self,
        mean: MatrixLike | None,
        covariance: MatrixLike,
        observations: Iterable[object],
        values: Mapping[Any, Any] | None = None,
        /,
        **named: Any,
    ) -> Smoothed:
        """`KalmanFilter.smooth` in floating point: the moments of xₜ given y₁, …, yₙ.

        >>> import gaussym as gs
        >>> level = gs.KalmanFilter(1, 1, "q", 1).compile()
        >>> level.smooth(0, 1, [4, 8], q=1).mean.round(9).tolist()
        [[4.0], [6.0]]
        """
        call = self._read(mean, covariance, observations, values, named)
        return Smoothed(*self._at_each_point(call, smoothed=True)[:2])

    @derivation
    def log_likelihood(
        self,
        mean: MatrixLike | None,
        covariance: MatrixLike,
        observations: Iterable[object],
        values: Mapping[Any, Any] | None = None,
        /,
        **named: Any,
    ) -> float | NDArray[np.float64]:
        """log p(y₁, …, yₙ) = Σ log p(yₜ | y₁, …, yₜ₋₁), without the cost of keeping the steps.

        >>> import gaussym as gs
        >>> level = gs.KalmanFilter(1, 1, "q", 1).compile()
        >>> level.log_likelihood(0, 1, [4, 8], q=[1, 10, 100]).round(3).tolist()
        [-10.878, -5.774, -6.621]
        """
        call = self._read(mean, covariance, observations, values, named)
        totals = self._by_doubling(call)
        for k in steps(np.flatnonzero(np.isnan(totals)).tolist(), "filtering"):
            totals[k] = self._at(call, k, smoothed=False).log_likelihood.sum()
        return totals.reshape(call.points.shape) if call.points.shape else float(totals[0])

    def __repr__(self) -> str:
        return f"<compiled Kalman filter of {self.parameters}>"

    def _read(
        self,
        mean: MatrixLike | None,
        covariance: MatrixLike,
        observations: Iterable[object],
        values: Mapping[Any, Any] | None,
        named: dict[str, Any],
    ) -> _Call:
        given = by_name({} if values is None else values) | named
        read = self._reader.noting(mean, covariance).noting_axes(series_labels(observations))
        centre, spread, flat = read_state(read, self._model.transition, mean, covariance)
        if not (start := explicit(centre, spread)):
            raise ModelError("a compiled filter starts from numbers, not from matrix symbols")
        points = Points([*centre.parameters, *spread.parameters, *self.parameters], given)
        series = observation_array(observations, self._model.design.shape[0], given)
        return _Call(Start(start[0], start[1], flat), series, points)

    def _at_each_point(self, call: _Call, smoothed: bool) -> Estimates:
        points, size = call.points, self._model.transition.shape[0]
        if not points.shape:
            return self._at(call, 0, smoothed)
        shapes = [(len(call.series), *[size] * axes) for axes in (1, 2, 0)]
        try:
            reserve(8 * points.count * len(call.series) * (size**2 + size + 1))
        except TooLargeError:
            raise TooLargeError(
                f"{len(call.series):,} steps at {points.count:,} points would not fit in memory; "
                "give fewer points at a time, or use log_likelihood, which keeps no steps"
            ) from None
        found = Estimates(*(np.empty((*points.shape, *shape)) for shape in shapes))
        for k in steps(range(points.count), "filtering"):
            for array, part in zip(found, self._at(call, k, smoothed), strict=True):
                array[np.unravel_index(k, points.shape)] = part
        return found

    def _at(self, call: _Call, k: int, smoothed: bool) -> Estimates:
        (mean, covariance, flat), series, points = call
        reserve(8 * len(series) * (mean.shape[0] + 2) ** 2 * (3 if smoothed else 1))
        try:
            m, p, *model = points.exactly([mean, covariance, *self._model], k)
            return estimates(StateSpace(*model), Start(m, p, flat), series, smoothed)
        except (ModelError, SingularMatrixError) as error:
            if points.shape:
                raise type(error)(f"{points.describe(k)}: {error}") from None
            raise

    def _by_doubling(self, call: _Call) -> Array:
        """The log likelihood at each point. NaN leaves a point to the filter, to mend or refuse."""
        (mean, covariance, flat), series, points = call
        totals = np.full(points.count, np.nan)
        length = points_at_once(mean.shape[0], series)
        with suppress(ModelError), np.errstate(all="ignore"):
            functions = [*self._in_floats, InFloats(mean), RootInFloats(covariance)]
            for first in steps(range(0, points.count if length else 0, length or 1), "filtering"):
                some = slice(first, first + length)
                roots = (function(points[some], len(totals[some])) for function in functions)
                totals[some] = log_likelihoods(Roots(*roots), flat, series)
        return totals

    @cached_property
    def _in_floats(self) -> list[InFloats]:
        return [
            RootInFloats(x) if name.endswith("covariance") else InFloats(x)
            for name, x in self._model._asdict().items()
        ]
