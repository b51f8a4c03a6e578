"""Write the sequences of seasonal factors by cycle and by position within the cycle.

If a factor divides 1 − Φzˢ, its sequences have u(sq + r) = Φ^q u(r). So with q = ⌊j/s⌋ and
r = j mod s, a formula is a power of Φ times a table in r. A quadratic in zˢ is treated alike.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import product
from math import gcd, prod
from typing import NamedTuple, TypeAlias

import sympy

from gaussym.algebra import Matrix, Scalar, substituted
from gaussym.algebra.sympy_bridge import Expr
from gaussym.errors import SingularMatrixError
from gaussym.expressions.formula import Formula
from gaussym.expressions.tree import Symbol
from gaussym.timeseries.closed_form.basis import Basis, BasisFunction, Mode, collected
from gaussym.timeseries.questions import offset

Factor: TypeAlias = tuple[BasisFunction, Scalar]
Product: TypeAlias = tuple[Scalar, Sequence[Factor]]
"""A coefficient times some basis functions, each at its index."""

_Key: TypeAlias = tuple[tuple[tuple[BasisFunction, Formula], ...], tuple[int, ...]]
"""What the terms of one table share: their other factors, and the numbers of their clocks."""

_Cell: TypeAlias = tuple[_Key, tuple[int, ...]]
"""A table, and a position on each of its clocks."""

_Shape: TypeAlias = tuple[tuple[BasisFunction, bool], ...]
"""A product of functions of the position r, or where the flag is set, of s − r."""


class Season(NamedTuple):
    """Every `period`-th value of a sequence follows the recurrence `yearly`."""

    period: int
    yearly: Mode

    def covers(self, mode: Mode) -> bool:
        """Whether that is so for the sequences of this mode."""
        s, weights = self.period, self.yearly.weights
        return mode.degree <= s * len(weights) and all(
            mode[j + s * len(weights)]
            == sum(w * mode[j + s * k] for k, w in enumerate(reversed(weights)))
            for j in range(mode.degree)
        )

    def covered(self, modes: Iterable[Mode]) -> int:
        """How many roots of these modes it covers."""
        return sum(mode.degree for mode in modes if self.covers(mode))


def find_season(mode: Mode, periods: Iterable[int], others: Sequence[Mode]) -> Season | None:
    """The season that covers a mode and the most of the others, if the mode needs one.

    With numbers, 1 − z¹² splits into six factors, and they belong together.
    """
    step = gcd(*(lag for lag, weight in enumerate(mode.weights, start=1) if weight))
    if mode.degree <= 2 and (step == 1 or not mode.weights[-1].parameters):
        return _whole_season(mode, periods, others)
    found = []
    if step > 1 and mode.degree <= 2 * step:
        found.append(Season(step, Mode(mode.weights[step - 1 :: step])))
    return max(
        (season for season in (*found, *_repeating(mode, periods)) if season.covers(mode)),
        key=lambda season: season.covered(others),
        default=None,
    )


def _repeating(mode: Mode, periods: Iterable[int]) -> Iterator[Season]:
    """The periods after which the mode may repeat itself, up to a factor."""
    for period in sorted(s for s in periods if s > mode.degree):
        if not mode[period] and (ratio := mode[period + mode.degree - 1]):
            yield Season(period, Mode((mode.weights[0] * 0 + ratio,)))


def _whole_season(mode: Mode, periods: Iterable[int], others: Sequence[Mode]) -> Season | None:
    """A quadratic on its own is a sine. It is seasonal if all of 1 − Φzˢ is there, as in 1 − z⁴."""
    if mode.degree < 2 or any(weight.parameters for weight in mode.weights):
        return None
    seasons = (x for x in _repeating(mode, periods) if x.covers(mode))
    return next((x for x in seasons if x.covered(others) >= x.period), None)


class _Clock(NamedTuple):
    """A time as period·cycle + position, with a symbol for each of the two."""

    period: int
    time: Scalar
    cycle: Scalar
    position: Scalar


class SeasonalWriter:
    """Rewrites products. `meanings` says what the symbols for cycles and positions stand for."""

    def __init__(
        self,
        seasons: Iterable[Season],
        ordinary: Iterable[Mode],
        unit: Mode,
        point: Mapping[str, int],
    ) -> None:
        self._seasons, self._unit, self._point = list(seasons), unit, point
        self._season_of = cache(lambda m: next((x for x in self._seasons if x.covers(m)), None))
        self._ordinary = [m for m in ordinary if m.degree <= 2 and not self._season_of(m)]
        self._clocks: list[_Clock] = []
        self._numbers: dict[tuple[int, Formula], int] = {}
        self._by_position = cache(self._table)
        self.meanings: dict[Expr, Expr] = {}

    def rewritten(self, products: Iterable[Product]) -> Iterator[Product]:
        """The same sum, without a function of any seasonal mode."""
        cells, factors_of = [], dict[_Key, list[Factor]]()
        for coefficient, factors in products:
            for value, rest, positions in self._by_positions(coefficient, _pinned(factors)):
                clocks = tuple(sorted(positions))
                key = tuple((function, index.formula()) for function, index in rest), clocks
                factors_of[key] = rest
                cells.append(((key, tuple(positions[k] for k in clocks)), value))
        tables: dict[_Key, dict[tuple[int, ...], Scalar]] = {}
        for (key, place), value in collected(self._by_two_times(collected(cells))).items():
            tables.setdefault(key, {})[place] = value
        for key, table in tables.items():
            for value, factors in self._compressed(table, [self._clocks[k] for k in key[1]]):
                yield value, [*factors_of[key], *factors]

    def _by_two_times(self, cells: Mapping[_Cell, Scalar]) -> Iterator[tuple[_Cell, Scalar]]:
        """The same cells, with a table in t − s as part of the one in s and t if both only repeat.

        Beside a seasonal unit root, most of their entries cancel.
        """
        keys = dict.fromkeys(key for key, _ in cells if _only_repeats(key))
        by_gap = {}
        for key in (key for key in keys if len(key[1]) == 2):
            early, late = (self._clocks[k] for k in key[1])
            if early.period == late.period:
                by_gap[early.period, late.time - early.time] = key, early, late
        for (key, place), value in cells.items():
            gap = self._clocks[key[1][0]] if key in keys and len(place) == 1 else None
            if gap is None or (gap.period, gap.time) not in by_gap:
                yield (key, place), value
                continue
            joint, early, late = by_gap[gap.period, gap.time]
            for r in range(gap.period):
                carry, later = divmod(r + place[0], gap.period)
                cycles = {gap.cycle.parameters[0]: late.cycle - early.cycle - carry}
                yield (joint, (r, later)), substituted(value, cycles)

    def _by_positions(
        self, coefficient: Scalar, factors: Sequence[Factor]
    ) -> Iterator[tuple[Scalar, list[Factor], dict[int, int]]]:
        """The product at each position of each clock, which is given by its number."""
        options: list[list[tuple[Scalar | int, Factor, tuple[int, int] | None]]] = []
        for function, index in factors:
            if not (function.mode and (season := self._season_of(function.mode))):
                options.append([(1, (function, index), None)])
                continue
            table = self._by_position(season, function.mode, function.shift)
            if index.constant is not None:
                coefficient *= index**function.power
                cycle, position = divmod(offset(index), season.period)
                found = (row for row in table if row[0] == position)
                options.append([(x, (f, index * 0 + cycle), None) for _, f, x in found])
            else:
                number = self._clock(season.period, index)
                cycles = self._clocks[number].cycle
                powers = [(season.period * cycles + r) ** function.power for r, _, _ in table]
                rows = zip(table, powers, strict=True)
                options.append([(x * j, (f, cycles), (number, r)) for (r, f, x), j in rows])
        for chosen in product(*options):
            places = {place for _, _, place in chosen if place}
            if len(positions := dict(places)) == len(places):
                value = coefficient * prod(x for x, _, _ in chosen)
                yield value, [factor for _, factor, _ in chosen], positions

    def _table(
        self, season: Season, mode: Mode, shift: int
    ) -> list[tuple[int, BasisFunction, Scalar | int]]:
        """The r, f and c for which mode[s·q + r + shift] = Σ c·f(q), where c is not 0."""
        s, yearly = season
        rows: list[tuple[int, BasisFunction, Scalar | int]] = []
        for r in range(s):
            now = mode[r + shift]
            rows.append((r, BasisFunction(yearly, 0, yearly.degree - 1), now))
            if yearly.degree == 2:
                rows.append(
                    (r, BasisFunction(yearly), mode[r + shift + s] - yearly.weights[0] * now)
                )
        return [row for row in rows if row[2]]

    def _clock(self, period: int, index: Scalar) -> int:
        key = period, index.formula()
        if key not in self._numbers:
            names = (f"{word} {len(self._clocks)}" for word in ("cycle", "position"))
            cycle, position = (Scalar(Symbol(name), index.backend) for name in names)
            self._numbers[key] = len(self._clocks)
            self._clocks.append(_Clock(period, index, cycle, position))
            j = index.to_sympy()
            self.meanings[cycle.to_sympy()] = sympy.floor(j / period)
            self.meanings[position.to_sympy()] = sympy.Mod(j, period)
        return self._numbers[key]

    def _compressed(
        self, table: Mapping[tuple[int, ...], Scalar], clocks: Sequence[_Clock]
    ) -> list[Product]:
        """A table by positions as a few terms, where it has a pattern; else an indicator each."""
        if len(clocks) == 1:
            return self._fitted({r: x for (r,), x in table.items()}, clocks[0])
        if len(clocks) == 2 and clocks[0].period == clocks[1].period:
            return list(self._by_diagonals(table, *clocks))
        return [
            (x, [_at_position(r, clock) for r, clock in zip(place, clocks, strict=True)])
            for place, x in table.items()
        ]

    def _by_diagonals(
        self, table: Mapping[tuple[int, ...], Scalar], early: _Clock, late: _Clock
    ) -> Iterator[Product]:
        """A table in s and t as one in s for each position of t − s that can occur."""
        diagonals: dict[int, dict[int, Scalar]] = {}
        for (r, later), x in table.items():
            diagonals.setdefault((later - r) % early.period, {})[r] = x
        gap = late.time - early.time
        if gap.constant is not None:
            yield from self._fitted(diagonals.get(offset(gap) % early.period, {}), early)
            return
        clock = self._clocks[self._clock(early.period, gap)]
        for position, diagonal in diagonals.items():
            for x, factors in self._fitted(diagonal, early):
                yield x, [*factors, _at_position(position, clock)]

    def _fitted(self, table: Mapping[int, Scalar], clock: _Clock) -> list[Product]:
        """The shortest of: some shapes fitted to the middle of the table, and the exceptions."""
        s, position = clock.period, clock.position
        column = Matrix([table.get(r, 0) for r in range(s)], position.backend)
        # The shapes compete in numbers, where a poor fit costs little.
        sampled, fewest, best = substituted(column, self._point), len(table), None
        for shapes in self._shapes():
            if len(shapes) < fewest:
                rows = [
                    [prod(f(s - r if back else r) for f, back in shape) for shape in shapes]
                    for r in range(s)
                ]
                design = Matrix(rows, position.backend)
                with suppress(SingularMatrixError):
                    parts = _fit(substituted(design, self._point), sampled)
                    if (count := sum(len(part.nonzero()) for part in parts)) < fewest:
                        fewest, best = count, (shapes, design)
        terms: list[Product] = []
        if best:
            shapes, design = best
            weights, column = _fit(design, column)
            for (k, _), x in weights.entries().items():
                terms.append(
                    (x, [(f, s - position if back else position) for f, back in shapes[k]])
                )
        return terms + [(x, [_at_position(r, clock)]) for (r, _), x in column.entries().items()]

    def _shapes(self) -> Iterator[list[_Shape]]:
        """Polynomials in the position, and the other factors' sequences, forwards and back."""
        for count in range(1, 5):
            yield [((BasisFunction(self._unit, power), False),) for power in range(count)]
        functions = Basis(0, dict.fromkeys(self._ordinary, 1)).functions
        own = [f for f in functions if f.mode is not self._unit]
        forward: list[_Shape] = [((f, False),) for f in own]
        backward: list[_Shape] = [((f, True),) for f in own]
        squares: list[_Shape] = [
            ((f, False), (g, False)) for k, f in enumerate(own) for g in own[k:]
        ]
        if own:
            yield forward
            yield [*forward, *backward]
            yield from ([(), *shapes] for shapes in (forward, squares))
            yield [(), ((BasisFunction(self._unit, 1), False),), *forward, *backward]


def _only_repeats(key: _Key) -> bool:
    """Whether the other factors of a table are all 1."""
    return all(f.mode and f.mode.degree == 1 and f.mode[1] == 1 for f, _ in key[0])


def _pinned(factors: Sequence[Factor]) -> Sequence[Factor]:
    """The same product, with a number for each index that an impulse among its factors fixes."""
    zeros = [index - function.shift for function, index in factors if not function.mode]
    pinned = []
    for function, index in factors:
        fixed = (index - zero for zero in zeros if function.mode)
        numbers = (j for j in fixed if j.constant is not None and j.constant >= 0)
        pinned.append((function, next(numbers, index)))
    return pinned


def _fit(design: Matrix, column: Matrix) -> tuple[Matrix, Matrix]:
    """The weights that match the column in its middle rows, and what they leave of it."""
    height, width = design.shape
    middle = range(low := (height - width) // 2, low + width)
    weights = design.take(middle).solve(column.take(middle))
    return weights, column - design @ weights


def _at_position(r: int, clock: _Clock) -> Factor:
    return BasisFunction(None, 0, r), clock.position
