"""Monomials packed into integers, with a field of bits for each variable's exponent.

A product of monomials is then a sum of integers, and their order is lexicographic. The top bit of
each field stays clear, so that one subtraction compares all the exponents at once.

>>> m = power(0, 2) + power(3, 1)
>>> exponents(m), degree(m, 0), divides(power(0, 1), m), exponents(gcd(m, power(0, 5)))
([(0, 2), (3, 1)], 2, True, [(0, 2)])
"""

from typing import TypeAlias

Packed: TypeAlias = int

BITS = 12
MAX_VARIABLES = 96
FIELD = (1 << BITS) - 1
_ONES = sum(1 << BITS * variable for variable in range(MAX_VARIABLES))
TOP_BITS = _ONES << BITS - 1
_LOW_BITS = TOP_BITS - _ONES


def power(variable: int, exponent: int = 1) -> Packed:
    return exponent << BITS * variable


def degree(m: Packed, variable: int) -> int:
    return m >> BITS * variable & FIELD


def exponents(m: Packed) -> list[tuple[int, int]]:
    """The variables that occur, rising, each with its exponent."""
    pairs = []
    while m:
        variable = (m.bit_length() - 1) // BITS
        exponent = m >> BITS * variable
        pairs.append((variable, exponent))
        m -= exponent << BITS * variable
    return pairs[::-1]


def variables(m: Packed) -> list[int]:
    return [variable for variable, _ in exponents(m)]


def largest(m: Packed) -> int:
    """The highest exponent."""
    return max((exponent for _, exponent in exponents(m)), default=0)


def support(m: Packed) -> Packed:
    """The product of the variables that occur, each once."""
    return ((m + _LOW_BITS) & TOP_BITS) >> BITS - 1


def count(m: Packed) -> int:
    """How many variables occur."""
    return ((m + _LOW_BITS) & TOP_BITS).bit_count()


def divides(m: Packed, n: Packed) -> bool:
    return m <= n and not (n - m) & TOP_BITS


def gcd(m: Packed, n: Packed) -> Packed:
    if not (m and n):
        return 0
    not_less = ((m | TOP_BITS) - n) & TOP_BITS
    from_n = not_less - (not_less >> BITS - 1)
    return m ^ ((m ^ n) & from_n)
