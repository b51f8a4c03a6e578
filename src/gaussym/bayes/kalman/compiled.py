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
from gaussym.bayes.kalman.observations import observation_array, series_labels
from gaussym.bayes.kalman.one_point import estimates
from gaussym.bayes.kalman.points import FilterInFloats, InFloats, Points, RootInFloats
from gaussym.bayes.kalman.scan.likelihood import log_likelihoods
from gaussym.bayes.kalman.scan.moments import scanned
from gaussym.bayes.kalman.scan.spans import points_at_once
from gaussym.bayes.kalman.square_root import Estimates, SquareRootFilter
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
        totals = np.full(call.points.count, np.nan)
        with np.errstate(all="ignore"):
            for some, recursion, starts in self._batches(call, keeping=False):
                totals[some] = log_likelihoods(recursion, starts, call.start.flat, call.series)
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
            reserve(8 * len(call.series) * (size + 2) ** 2 * (3 if smoothed else 1))
            return dict(self._scanned(call, smoothed)).get(0) or self._at(call, 0, smoothed)
        shapes = [(len(call.series), *[size] * axes) for axes in (1, 2, 0)]
        try:
            reserve(8 * points.count * len(call.series) * (size**2 + size + 1))
        except TooLargeError:
            raise TooLargeError(
                f"{len(call.series):,} steps at {points.count:,} points would not fit in memory; "
                "give fewer points at a time, or use log_likelihood, which keeps no steps"
            ) from None
        found = Estimates(*(np.empty((points.count, *shape)) for shape in shapes))
        is_left = np.ones(points.count, bool)

        def keep(k: int, one: Estimates) -> None:
            found.mean[k], found.covariance[k], found.log_likelihood[k] = one
            is_left[k] = False

        for k, quick in self._scanned(call, smoothed):
            keep(k, quick)
        for k in steps(np.flatnonzero(is_left).tolist(), "filtering"):
            keep(k, self._at(call, k, smoothed))
        return Estimates(*(x.reshape(*points.shape, *x.shape[1:]) for x in found))

    def _at(self, call: _Call, k: int, smoothed: bool) -> Estimates:
        """One point, from its exact matrices. This mends or refuses what the scan leaves."""
        (mean, covariance, flat), series, points = call
        reserve(8 * len(series) * (mean.shape[0] + 2) ** 2 * (3 if smoothed else 1))
        try:
            m, p, *model = points.exactly([mean, covariance, *self._model], k)
            return estimates(StateSpace(*model), Start(m, p, flat), series, smoothed)
        except (ModelError, SingularMatrixError) as error:
            if points.shape:
                raise type(error)(f"{points.describe(k)}: {error}") from None
            raise

    def _scanned(self, call: _Call, smoothed: bool) -> Iterator[tuple[int, Estimates]]:
        """The points that floats can vouch for. A flat start needs more digits at first."""
        for some, recursion, starts in () if call.start.flat else self._batches(call, keeping=True):
            with np.errstate(all="ignore"):
                results = list(scanned(recursion, starts, call.series, smoothed))
            yield from ((k, x.estimates) for k, x in enumerate(results, some.start) if x)

    def _batches(
        self, call: _Call, keeping: bool
    ) -> Iterator[tuple[slice, SquareRootFilter, Array]]:
        """Some points at a time, with the filter and the start [m | S] at each, in floats."""
        (mean, covariance, _), series, points = call
        if not (length := points_at_once(mean.shape[0], series, keeping)):
            return
        with suppress(ModelError):
            parts = InFloats(mean), RootInFloats(covariance)
            for first in steps(range(0, points.count, length), "filtering"):
                some = slice(first, min(first + length, points.count))
                at = points[some], some.stop - first
                with np.errstate(all="ignore"):
                    batch = some, self._in_floats(*at), np.dstack([part(*at) for part in parts])
                yield batch

    @cached_property
    def _in_floats(self) -> FilterInFloats:
        return FilterInFloats(self._model)
