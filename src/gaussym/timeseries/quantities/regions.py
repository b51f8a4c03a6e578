"""Split the values of some indices into regions, in each of which all times have one order."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations, pairwise, product
from math import gcd, inf, prod
from typing import NamedTuple

import sympy

from gaussym.algebra import Scalar
from gaussym.algebra.sympy_bridge import Expr
from gaussym.errors import TooLargeError
from gaussym.timeseries.closed_form.spelling import relation
from gaussym.timeseries.questions import offset

MOST_REGIONS = 64


class Line(NamedTuple):
    """An index as slope·direction + constant. Indices that move together share a direction."""

    slope: int
    direction: Scalar
    constant: int

    @classmethod
    def of(cls, index: Scalar) -> "Line":
        """For an index that is no number. The last name in the direction is positive."""
        terms = sorted((str(m[0][0]), c) for m, c in index.formula().numerator if m)
        slope = gcd(*(c for _, c in terms)) * (1 if terms[-1][1] > 0 else -1)
        return cls(slope, (index - offset(index)) / slope, offset(index))

    @property
    def cut(self) -> int:
        """The least value of the direction at which the index is 0 or has the slope's sign."""
        return -(self.constant // self.slope)


class Region(NamedTuple):
    """The least and the greatest value of each direction, which may be infinite."""

    spans: Mapping[Scalar, tuple[float, float]]

    @classmethod
    def where(cls, bounds: Sequence[Scalar]) -> "Region":
        """A region that holds all the points at which the bounds are not negative."""
        spans: dict[Scalar, tuple[float, float]] = {}
        implied = (x + y for x, y in combinations(bounds, 2))
        for slope, direction, constant in (Line.of(x) for x in (*bounds, *implied) if x.parameters):
            low, high = spans.get(direction, (-inf, inf))
            if slope > 0:
                spans[direction] = max(low, -(constant // slope)), high
            else:
                spans[direction] = low, min(high, constant // -slope)
        return cls(spans)

    @property
    def point(self) -> dict[str, int]:
        """The indices that have just one value here."""
        single = ((x, low) for x, (low, high) in self.spans.items() if low == high)
        return {x.parameters[0]: int(low) for x, low in single if len(x.parameters) == 1}

    def span(self, direction: Scalar) -> tuple[float, float]:
        return self.spans.get(direction, (-inf, inf))

    def is_ahead(self, gap: Scalar) -> bool:
        """Whether a gap by which the region was split is 0 or more; else it is 0 or less."""
        if not gap.parameters:
            return offset(gap) >= 0
        line = Line.of(gap)
        return (self.span(line.direction)[0] >= line.cut) == (line.slope > 0)

    def allows(self, index: Scalar, value: int) -> bool:
        """Whether the index may have this value."""
        if not index.parameters:
            return offset(index) == value
        slope, direction, constant = Line.of(index)
        (low, high), (steps, rest) = self.span(direction), divmod(value - constant, slope)
        return not rest and low <= steps <= high

    def split(self, gaps: Iterable[Scalar]) -> list["Region"]:
        """The parts in which no gap changes sign. The last has the greatest values."""
        cuts: dict[Scalar, set[int]] = {}
        for line in (Line.of(gap) for gap in gaps if gap.parameters):
            low, high = self.span(line.direction)
            if low < line.cut <= high:
                cuts.setdefault(line.direction, set()).add(line.cut)
        if prod(len(x) + 1 for x in cuts.values()) > MOST_REGIONS:
            raise TooLargeError(
                f"the order of these times gives more than {MOST_REGIONS} cases; use fewer "
                "indices, or give numbers for them"
            )
        choices = []
        for direction, inner in cuts.items():
            low, high = self.span(direction)
            ends = pairwise([low, *sorted(inner), high + 1])
            choices.append([(direction, (first, after - 1)) for first, after in ends])
        return [Region({**self.spans, **dict(chosen)}) for chosen in product(*choices)]

    def condition(self, whole: "Region") -> Expr:
        """What sets this part apart from the rest of the whole."""
        return sympy.And(*self._relations(whole))

    def _relations(self, whole: "Region") -> Iterator[Expr]:
        for direction, (low, high) in self.spans.items():
            lowest, highest = whole.span(direction)
            if low == high and lowest != highest:
                yield relation(direction, "==", int(low))
                continue
            if low > lowest:
                yield relation(direction, ">=", int(low))
            if high < highest:
                yield relation(direction, "<=", int(high))
