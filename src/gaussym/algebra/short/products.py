"""A rational function as a product of powers: the values that the search works on."""

from __future__ import annotations

from collections.abc import Sequence
from math import gcd
from typing import NamedTuple, TypeAlias

from gaussym.algebra.short import monomials
from gaussym.algebra.short.monomials import Packed
from gaussym.algebra.short.polynomials import Polynomial


class Ratio(NamedTuple):
    """One term over another, in lowest terms: top·up/(bottom·down). The sign is in `top`."""

    top: int = 1
    up: Packed = 0
    bottom: int = 1
    down: Packed = 0

    def times(self, other: Ratio) -> Ratio:
        if other == UNIT:
            return self
        top, bottom = self.top * other.top, self.bottom * other.bottom
        up, down = self.up + other.up, self.down + other.down
        number, monomial = gcd(top, bottom), monomials.gcd(up, down)
        return Ratio(top // number, up - monomial, bottom // number, down - monomial)

    def power(self, k: int) -> Ratio:
        top, up, bottom, down = self
        if k < 0:
            top, up, bottom, down, k = bottom if top > 0 else -bottom, down, abs(top), up, -k
        return Ratio(top**k, up * k, bottom**k, down * k)

    def size(self, alone: bool) -> int:
        """Its names and numbers. If it is `alone` above the bar, a 1 there is written too."""
        top, up, bottom, down = self
        has_number = abs(top) != 1 or (alone and not up)
        return has_number + (bottom != 1) + monomials.count(up + down)


UNIT = Ratio()

Power: TypeAlias = tuple[Polynomial, int]


class Factored(NamedTuple):
    """A ratio times powers of sums, which are sorted, without content and with positive leads."""

    ratio: Ratio = UNIT
    sums: tuple[Power, ...] = ()

    @classmethod
    def of(cls, p: Polynomial, exponent: int = 1) -> Factored:
        return cls(UNIT, ((p, exponent),))

    def times(self, other: Factored) -> Factored:
        ratio = self.ratio.times(other.ratio)
        if not (self.sums and other.sums):
            return Factored(ratio, self.sums or other.sums)
        powers = dict(self.sums)
        for p, k in other.sums:
            powers[p] = powers.get(p, 0) + k
        return Factored(ratio, tuple(sorted([pair for pair in powers.items() if pair[1]])))

    def power(self, k: int) -> Factored:
        return Factored(self.ratio.power(k), tuple([(p, e * k) for p, e in self.sums]))

    def over(self, other: Factored) -> Factored:
        return self.times(other.power(-1))

    @property
    def is_sum(self) -> bool:
        return self.ratio == UNIT and len(self.sums) == 1 and self.sums[0][1] == 1

    @property
    def denominator(self) -> Factored:
        below = tuple([(p, -k) for p, k in self.sums if k < 0])
        return Factored(Ratio(self.ratio.bottom, self.ratio.down), below)


ONE = Factored()


def shared(values: Sequence[Factored]) -> Factored:
    """What all the values have above the bar, over what they all have below it."""
    (top, up, bottom, down), sums = values[0]
    for ratio, others in values[1:]:
        top, up = gcd(top, ratio.top), monomials.gcd(up, ratio.up)
        bottom, down = gcd(bottom, ratio.bottom), monomials.gcd(down, ratio.down)
        if sums:
            powers = dict(others)
            sums = tuple(
                (p, min(k, powers[p], key=abs)) for p, k in sums if k * powers.get(p, 0) > 0
            )
    return Factored(Ratio(abs(top), up, bottom, down), sums)
