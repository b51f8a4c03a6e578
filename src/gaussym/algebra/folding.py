"""Balanced sums and powers."""

from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")


def fold_in_pairs(combine: Callable[[T, T], T], items: Sequence[T]) -> T:
    """Combine neighbours until one item is left.

    A running total would copy its terms at each step, which is quadratic; this is n log n.

    >>> fold_in_pairs(lambda x, y: f"({x}+{y})", "abcde")
    '(((a+b)+(c+d))+e)'
    """
    while len(items) > 2:
        paired = list(map(combine, items[::2], items[1::2]))
        items = [*paired, items[-1]] if len(items) % 2 else paired
    return combine(items[0], items[1]) if len(items) == 2 else items[0]


def by_squaring(multiply: Callable[[T, T], T], base: T, exponent: int) -> T:
    """A power, for an exponent of 1 or more.

    >>> by_squaring(str.__add__, "ab", 3)
    'ababab'
    """
    if exponent == 1:
        return base
    root = by_squaring(multiply, base, exponent // 2)
    square = multiply(root, root)
    return multiply(square, base) if exponent % 2 else square
