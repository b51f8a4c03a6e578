"""Real numbers as a domain, in which a zero is what shrinks when the precision doubles."""

from __future__ import annotations

from decimal import Decimal
from functools import lru_cache
from itertools import cycle
from math import prod
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gaussym.algebra.domain import Domain
from gaussym.algebra.evaluation.precise import decimal_context
from gaussym.algebra.evaluation.real_values import Mpf, Point, Values, as_decimal
from gaussym.expressions.formula import ONE, Formula, Terms

_AGREEING_DIGITS = 6
_SHAKEN_DIGITS = 8


class Real:
    """One number, computed both at some precision and at twice that. It is false if it is 0.

    A true value is the same at both precisions, while what is left of a 0 is rounding error, which
    is far smaller at the finer one. A value that the rough precision cannot resolve passes for 0
    too, so only a number that is true is beyond doubt.
    """

    __slots__ = ("domain", "fine", "rough")

    def __init__(self, domain: Reals, rough: Decimal, fine: Decimal) -> None:
        self.domain, self.rough, self.fine = domain, rough, fine

    def __add__(self, other: Real) -> Real:
        if type(other) is not Real:
            return NotImplemented
        domain = self.domain
        rough = domain.shaken(domain.rough.add(self.rough, other.rough))
        return Real(domain, rough, domain.fine.add(self.fine, other.fine))

    def __mul__(self, other: Real) -> Real:
        if type(other) is not Real:
            return NotImplemented
        domain = self.domain
        rough = domain.rough.multiply(self.rough, other.rough)
        return Real(domain, rough, domain.fine.multiply(self.fine, other.fine))

    def __neg__(self) -> Real:
        return Real(self.domain, self.rough.copy_negate(), self.fine.copy_negate())

    def __lt__(self, other: Real) -> bool:
        return self.fine < other.fine

    def __bool__(self) -> bool:
        context = self.domain.rough
        gap = context.subtract(self.rough, self.fine).copy_abs()
        return context.scaleb(gap, _AGREEING_DIGITS) < self.fine.copy_abs()


class Reals(Domain[Real]):
    """Real numbers of so many bits. An entry may also be a NumPy array of them.

    >>> reals = Reals(100)
    >>> third = reals.reciprocal(reals.number(3))
    >>> bool(third), bool(third + third + third + -reals.one)
    (True, False)
    """

    def __init__(self, bits: int) -> None:
        digits = bits * 3 // 10
        # The ten further digits keep the square of a rough error apart from a fine one.
        self.rough, self.fine = decimal_context(digits), decimal_context(2 * digits + 10)
        self._shakes = cycle(_shakes(digits))
        self.zero, self.one = self.number(0), self.number(1)

    def number(self, value: int) -> Real:
        return Real(self, Decimal(value), Decimal(value))

    def pair(self, rough: Mpf, fine: Mpf) -> Real:
        """A number that mpmath has computed at both precisions."""
        return Real(self, self.shaken(as_decimal(rough, self.rough)), as_decimal(fine, self.fine))

    def shaken(self, x: Decimal) -> Decimal:
        """x with its last digits changed at random.

        Otherwise both precisions could drop a tiny t alike, and agree that (1 + t) − 1 − t is −t.
        """
        return self.rough.fma(x, next(self._shakes), x)

    def add(self, x: Real, y: Real) -> Real:
        return x + y

    def negate(self, x: Real) -> Real:
        return -x

    def multiply(self, x: Real, y: Real) -> Real:
        return x * y

    def reciprocal(self, x: Real) -> Real:
        if not x:
            raise ZeroDivisionError
        return Real(self, self.rough.divide(1, x.rough), self.fine.divide(1, x.fine))

    def is_zero(self, x: Real) -> bool:
        return not x

    def size(self, x: Real) -> int:
        """What only seems to be 0 is kept, so that no later value is wrong for the lack of it."""
        return int(type(x) is not Real or bool(x.rough or x.fine))


class RealPoint:
    """The true values of the generators, to so many bits and to twice as many."""

    def __init__(self, random: Random, place: Point, bits: int) -> None:
        self.random = random
        self.domain = Reals(bits)
        self.arrays: Domain[Any] = self.domain
        self._rough, self._fine = Values(place, bits), Values(place, 2 * bits + 40)

    def value(self, formula: Formula) -> Any:
        """Raises ZeroDivisionError at a pole."""
        above, below = formula
        if below == ONE:
            return self._sum(above)
        return self._sum(above) * self.domain.reciprocal(self._sum(below))

    def draw(self, shape: tuple[int, int]) -> NDArray[np.object_]:
        numbers = [self.random.randrange(-(2**40), 2**40) for _ in range(prod(shape))]
        return np.array(list(map(self.domain.number, numbers))).reshape(shape)

    def reciprocals(self, array: NDArray[Any]) -> NDArray[np.object_]:
        inverses = [self.domain.reciprocal(x) if x else self.domain.zero for x in array.flat]
        return np.array(inverses).reshape(array.shape)

    def _sum(self, terms: Terms) -> Real:
        parts = map(self.domain.pair, self._rough.parts(terms), self._fine.parts(terms))
        return sum(parts, self.domain.zero)


@lru_cache(maxsize=16)
def _shakes(digits: int) -> list[Decimal]:
    random = Random(0)
    return [Decimal(f"{k}e-{digits}") for k in random.sample(range(10**_SHAKEN_DIGITS), 4099)]
