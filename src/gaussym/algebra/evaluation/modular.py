"""Residues modulo a prime below 2³¹, so that a product fits in 64 bits, and dense elimination."""

from collections.abc import Sequence
from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gaussym.algebra.domain import Domain, Row, Rows
from gaussym.algebra.linalg.sparse import others
from gaussym.algebra.prime_field import PrimeField

ODDS = 30 * 25_000_000
"""A polynomial that is not 0 vanishes at a random point modulo a `random_prime` with probability
at most (degree + log₂ Σ|coefficients|) / ODDS.

The point is a root with probability at most degree / 2³⁰ (Schwartz–Zippel). A coefficient of b bits
has at most b/30 factors among the more than 25 million primes that can be drawn.
"""


def random_prime(random: Random, bits: int = 31) -> int:
    """A uniform choice among the primes of so many bits that are 3 modulo 4."""
    while True:
        n = random.randrange(2 ** (bits - 1) + 3, 2**bits, 4)
        # Miller–Rabin, which these bases make exact below 3,215,031,751. Among long random
        # numbers, the composite ones that pass are too rare to be met.
        if all(pow(base, n // 2, n) in (1, n - 1) for base in (2, 3, 5, 7)):
            return n


class ResidueArrays(PrimeField):
    """A prime field in which an entry may be a NumPy array, for many right-hand sides at once.

    >>> from gaussym.algebra import DomainMatrix
    >>> L = DomainMatrix(ResidueArrays(7), [{0: 1}, {0: 3, 1: 2}], 2)
    >>> L.solve(DomainMatrix(L.domain, [{0: np.array([1, 2])}, {}], 1)).rows[1]
    {0: array([2, 4])}
    """

    def add(self, x: int, y: int) -> int:
        total = x + y
        # NumPy divides by a constant faster than it takes remainders.
        total -= total // self.prime * self.prime
        return total

    def reciprocal(self, x: int) -> int:
        if not x:
            raise ZeroDivisionError
        return pow(int(x), -1, self.prime)

    def size(self, x: int) -> int:
        return 1 if isinstance(x, np.ndarray) or x else 0

    def dot(self, left: Sequence[int], right: Sequence[int]) -> int:
        """Each product is reduced, so that the sum stays within 64 bits."""
        return sum(map(self.multiply, left, right)) % self.prime

    def combination(self, weights: Sequence[int], rows: Rows[int]) -> Row[int]:
        return Domain.combination(self, weights, rows)


class Echelon(NamedTuple):
    """Column free[k] of a matrix is Σᵢ weights[i, k] times its column pivots[i]."""

    pivots: list[int]
    free: list[int]
    weights: NDArray[Any]


def echelon(matrix: NDArray[Any], arrays: Domain[Any]) -> Echelon:
    """The reduced row echelon form, in a domain whose entries may be arrays.

    >>> found = echelon(np.array([[2, 4, 1], [1, 2, 0]]), ResidueArrays(7))
    >>> found.pivots, found.free, found.weights.tolist()
    ([0, 2], [1], [[2], [0]])
    """
    rows, pivots = matrix.copy(), list[int]()
    for j in range(rows.shape[1]):
        rest = rows[len(pivots) :, j:]
        if (usable := rest[:, 0].nonzero()[0]).size:
            rest[[0, usable[0]]] = rest[[usable[0], 0]]
            pivot(rest, 0, 0, arrays)
            pivots.append(j)
    free = others(rows.shape[1], pivots)
    weights = rows[: len(pivots), free]
    for i in reversed(range(len(pivots) if free else 0)):
        weights[:i] = arrays.add(weights[:i], rows[:i, pivots[i], None] * -weights[i])
    return Echelon(pivots, free, weights)


def pivot(rows: NDArray[Any], i: int, j: int, arrays: Domain[Any]) -> None:
    """Make column j the i-th unit vector by row operations, in place."""
    scaled = arrays.multiply(rows[i], arrays.reciprocal(rows[i, j]))
    rows[:] = arrays.add(rows, rows[:, j, None] * -scaled)
    rows[i] = scaled
