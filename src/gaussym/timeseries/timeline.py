"""Which variables make up each series, and from when the equations repeat."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from gaussym.errors import TooLargeError
from gaussym.expressions.families import member
from gaussym.model.declarations import Declarations
from gaussym.model.model import Model

Unroll: TypeAlias = Callable[[int], Model]

MAX_LAG = 1_000


class Series(NamedTuple):
    """It runs from time `first` to n + `end`, and follows its recurrence from time `regular`."""

    first: int
    regular: int
    end: int = 0


@dataclass(frozen=True)
class Timeline:
    """From time `repeats_from` on, every step has the same equations.

    `max_lag` is the longest lag in an equation, and `error_lag` the longest lag between errors
    that are correlated. The intercepts are polynomials in the time of degree `trend` at most.
    """

    series: Mapping[str, Series]
    repeats_from: int
    max_lag: int
    error_lag: int
    horizon: str = "n"
    trend: int = 0

    def __post_init__(self) -> None:
        if max(self.max_lag, self.error_lag, self.repeats_from - self.origin) > MAX_LAG:
            raise TooLargeError(
                f"a process has lags and starting values over at most {MAX_LAG:,} steps; "
                "beyond that, use Model.parse with a size"
            )

    @property
    def origin(self) -> int:
        """The first time of any series."""
        return min(series.first for series in self.series.values())

    @property
    def sample_time(self) -> int:
        """A step so late that no lag reaches a starting value, and that the trend is determined.

        An equation may use x[0] as an input, and that must not be taken for x[t − 1].
        """
        return self.repeats_from + max(self.max_lag, self.error_lag, self.trend)

    def first(self, name: str) -> int:
        """A variable outside time counts as a series that never changes."""
        return self.series[name].first if name in self.series else self.origin

    def variable(self, name: str, time: int) -> str:
        return member(name, time) if name in self.series else name

    def size(self, time: int) -> int:
        """An n at which every series has reached this time."""
        return max(0, max(time, self.repeats_from) - min(s.end for s in self.series.values()))

    def places(self, last: int) -> dict[str, tuple[str, int]]:
        """The series and the time of each variable, up to a time."""
        return {
            member(name, time): (name, time)
            for name, series in self.series.items()
            for time in range(series.first, last + 1)
        }


class Unrolling(NamedTuple):
    """The two ways to unroll a process.

    `series_only` leaves out the variables that depend on the horizon, such as
    gap = y[n] − y[1]. `extra` are the names that only those use.
    """

    timeline: Timeline
    whole: Unroll
    series_only: Unroll
    extra: frozenset[str] = frozenset()


def declared(unroll: Unroll, declarations: Declarations, n: int) -> Model:
    """The model of size n under further declarations, whose names a short model may lack."""
    model = unroll(n)
    both = model.system.declarations.adding(declarations.known, declarations.positive)
    if (system := model.system.declaring(both)) is model.system:
        return model
    return Model(system, model.latent, model.defined_scalars, labels=model.labels)
