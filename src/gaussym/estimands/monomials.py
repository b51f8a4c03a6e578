"""Monomials as integers that add, and compare as the monomials do."""

from collections.abc import Collection, Iterable, Sequence
from math import inf, prod

from gaussym.estimands.planted import OutOfReachError, Planted
from gaussym.estimands.polynomials import Monomial, Polynomial

_BITS = 8
_FIELD = (1 << _BITS) - 1
_MOST_DEGREE = 60  # so that the product of two monomials still fits the fields


class Order:
    """By the degree in the `first` unknowns, and then graded reverse lexicographic.

    From the top, an integer holds those two degrees; a field with each exponent is subtracted from
    it. So a divides b just if a − b borrows in no field, which would set a bit of the `guard`.

    >>> order = Order([0, 1], first=[])
    >>> x, y = order.pack((0,)), order.pack((1,))
    >>> 2 * x > x + y > x > y, order.divides(x, x + y), order.divides(x, 2 * y)
    (True, True, False)
    """

    def __init__(self, unknowns: Sequence[int], first: Collection[int]) -> None:
        self.unknowns, self._width = unknowns, _BITS * len(unknowns)
        self._shifts = {u: _BITS * k for k, u in enumerate(unknowns)}
        self._first = sum(_FIELD << self._shifts[u] for u in first)
        self._mask = (1 << self._width) - 1
        self.guard = self._mask // _FIELD << (_BITS - 1)

    def pack(self, monomial: Monomial) -> int:
        if len(monomial) > _MOST_DEGREE:
            raise OutOfReachError
        return self._with_degrees(sum(1 << self._shifts[u] for u in monomial))

    def packed(self, p: Polynomial) -> dict[int, int]:
        return {self.pack(m): x for m, x in p.items()}

    def unpacked(self, monomial: int) -> Monomial:
        exponents = (-monomial & self._mask).to_bytes(len(self.unknowns), "little")
        pairs = zip(self.unknowns, exponents, strict=True)
        return tuple(sorted(u for u, exponent in pairs for _ in range(exponent)))

    def degree(self, monomial: int) -> int:
        return (-monomial & self._mask) % _FIELD

    def divides(self, a: int, b: int) -> bool:
        return not (a - b) & self.guard

    def lcm(self, a: int, b: int) -> int:
        a, b = -a & self._mask, -b & self._mask
        a_is_higher = ((((a | self.guard) - b) & self.guard) >> (_BITS - 1)) * _FIELD
        return self._with_degrees(a & a_is_higher | b & ~a_is_higher)

    def _with_degrees(self, exponents: int) -> int:
        # The sum of the digits of a number is the number modulo the highest digit.
        degree, first = exponents % _FIELD, (exponents & self._first) % _FIELD
        if degree > _MOST_DEGREE:
            raise OutOfReachError
        return ((first << _BITS | degree) << self._width) - exponents


def standard_monomials(order: Order, leads: Iterable[int], planted: Planted) -> int | float:
    """How many monomials none of the `leads` divides, which is the number of solutions."""
    supports = {lead: set(order.unpacked(lead)) for lead in leads}
    if {u for x in supports.values() if len(x) == 1 for u in x} != set(order.unknowns):
        return inf
    parts: list[set[int]] = []
    for support in supports.values():
        linked = [part for part in parts if part & support]
        parts = [*(part for part in parts if part not in linked), support.union(*linked)]

    def count(part: set[int]) -> int:
        own = [lead for lead, support in supports.items() if support <= part]
        unknowns, level, total = [order.pack((u,)) for u in part], {0}, 0
        while level:
            total += len(level)
            planted.spend(len(level) * len(unknowns) * len(own))
            above = {m + u for m in level for u in unknowns}
            level = {m for m in above if not any(order.divides(lead, m) for lead in own)}
        return total

    return prod(map(count, parts))
