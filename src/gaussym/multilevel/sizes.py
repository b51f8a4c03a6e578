"""The sizes for which a formula holds, and those at which it is checked."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from math import ceil, prod

import sympy

from gaussym.algebra import Scalar, substituted
from gaussym.algebra.sympy_bridge import Expr
from gaussym.errors import ModelError
from gaussym.expressions.indices import Scope
from gaussym.expressions.tree import (
    CallNode,
    Comparison,
    Indexed,
    Node,
    Number,
    Power,
    Symbol,
    symbols,
    walk,
)
from gaussym.multilevel.errors import needs_sizes
from gaussym.multilevel.layout import Index
from gaussym.multilevel.reading.ties import Layout
from gaussym.multilevel.sample import Point

_FEW_VARIABLES, _MANY_VARIABLES = 40, 150
_POLES = 4
"""How many of the smallest values of each size are searched for a pole."""


class Sizes:
    """The open sizes of a layout. Every range has at least one unit."""

    def __init__(self, layout: Layout, names: Sequence[str]) -> None:
        self.layout, self.names = layout, names
        self._bounds = [index.count - 1 for index in layout.indices]
        self.least = self._raised(dict.fromkeys(names, 1), self._bounds)

    def for_check(self, least: Scope, units: Mapping[Index, int]) -> dict[str, int]:
        """Small sizes that differ where they can, with at least so many `units` of some indices."""
        sizes = self._with_units(least, units)
        for count, most in (2, _MANY_VARIABLES), (3, _FEW_VARIABLES), (4, _FEW_VARIABLES // 2):
            for index in self.layout.indices[count - 3 if count > 2 else 0 :]:
                larger = self._with_units(sizes, {**units, index: count})
                sizes = larger if self._variables(larger) <= most else sizes
        return sizes

    def without_poles(self, trees: Sequence[Node]) -> tuple[dict[str, int], list[Expr]]:
        """The least sizes at which nothing in some trees divides by 0, and any further bounds."""
        divisors = {x: symbols(x).keys() for tree in trees for x in _divisors(tree)}
        least, point = dict(self.least), Point()
        ample = self._with_units({name: x + _POLES for name, x in least.items()}, {})
        labels = {name: 1 for tree in trees for name in _labels(tree) if name not in self.names}

        def has_pole(sizes: Scope) -> bool:
            if not all(_count(index, ample | dict(sizes)) for index in self.layout.indices):
                return False  # the bounds on the ranges leave these sizes out already
            own = [x for x, names in divisors.items() if not names.isdisjoint(sizes)]
            try:
                return not all(point.evaluate(x, labels | ample | dict(sizes)) for x in own)
            except ZeroDivisionError:
                return True
            except (ValueError, ModelError):  # the point is outside a function's domain
                return False

        for name, start in self.least.items():
            poles = [x for x in range(start, start + _POLES) if has_pole({name: x})]
            least[name] = max(poles, default=start - 1) + 1
        corners: list[tuple[str, ...]] = []
        for count in range(2, len(least) + 1) if has_pole(least) else ():
            for names in combinations(least, count):
                is_new = not any(set(corner) <= set(names) for corner in corners)
                if is_new and has_pole({name: least[name] for name in names}):
                    corners.append(names)
        sums = [(sum(map(sympy.Symbol, x)), sum(least[name] for name in x)) for x in corners]
        return least, [sympy.Ge(total, value + 1) for total, value in sums]

    def domain(self, least: Scope, bounds: Iterable[Scalar]) -> list[Expr]:
        """The least sizes as relations, under some more bounds x ≥ 0."""
        every = [*self._bounds, *bounds]
        least = self._raised(least, every)
        others = (x for x in every if _least_value(x) is None and not _follows(x, least))
        return [
            *(sympy.Symbol(name) >= value for name, value in least.items()),
            *dict.fromkeys(x.to_sympy() >= 0 for x in others),
        ]

    def _raised(self, sizes: Scope, bounds: Iterable[Scalar]) -> dict[str, int]:
        result = dict(sizes)
        for bound in bounds:
            if (value := _least_value(bound)) is not None:
                result[bound.parameters[0]] = max(value, result[bound.parameters[0]])
        return result

    def _with_units(self, start: Scope, units: Mapping[Index, int]) -> dict[str, int]:
        """Larger sizes, at which each index has its number of units, or else one."""
        sizes = dict(start)
        for _ in range(1000):
            short = [x for x in self.layout.indices if _count(x, sizes) < units.get(x, 1)]
            if not short:
                return sizes
            names = [*(short[0].count.parameters or symbols(short[0].last))]
            rising = [x for x in names if (short[0].count.diff(x).constant or 1) > 0]
            if not short[0].count.parameters and _count(short[0], sizes):
                return sizes
            sizes[(rising or names)[0]] += 1
        raise needs_sizes(None, "no sizes were found at which every range has units")

    def _variables(self, sizes: Scope) -> int:
        series = self.layout.variables.values()
        return sum(prod(_count(index, sizes) for index in x.indices) for x in series)


def _count(index: Index, sizes: Scope) -> int:
    try:
        return len(index.units(sizes))
    except ModelError:  # an end is no whole number at these sizes
        return 0


def _least_value(bound: Scalar) -> int | None:
    """The least n at which a·n + b ≥ 0, if the bound has that form with a above 0."""
    if len(bound.parameters) != 1:
        return None
    (name,) = bound.parameters
    slope = bound.diff(name).constant
    start = bound.subs({name: 0}).constant if slope else None
    return ceil(-start / slope) if slope and slope > 0 and start is not None else None


def _follows(bound: Scalar, least: Scope) -> bool:
    """Whether x ≥ 0 for all sizes from the least on, as r·n − 1 is."""
    shifts = {name: Scalar(Symbol(name), bound.backend) + least[name] for name in bound.parameters}
    terms, _ = substituted(bound, shifts).formula()
    return not bound.parameters or all(coefficient > 0 for _, coefficient in terms)


def _divisors(tree: Node) -> Iterator[Node]:
    for node in walk(tree):
        match node:
            case Power(base, Number(exponent)) if exponent < 0:
                yield base
            case CallNode("log", (argument,)):
                yield argument


def _labels(tree: Node) -> Iterator[str]:
    for node in walk(tree):
        if isinstance(node, Indexed | Comparison):
            yield from symbols(node)
