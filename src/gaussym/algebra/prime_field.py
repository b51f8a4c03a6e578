"""Residues modulo a prime, as a domain."""

from collections.abc import Sequence
from fractions import Fraction
from math import isqrt
from operator import mul

from gaussym.algebra.domain import Domain, Row, Rows

_LEAST_DENSE_SIZE = 24


class PrimeField(Domain[int]):
    """The integers from 0 to `prime` − 1, for a prime below 2³¹.

    >>> from gaussym.algebra.linalg.matrix import DomainMatrix
    >>> DomainMatrix(PrimeField(7), [{0: 1}, {0: 3, 1: 2}], 2).inverse().rows
    [{0: 1}, {0: 2, 1: 4}]
    """

    zero, one = 0, 1

    def __init__(self, prime: int) -> None:
        self.prime = prime

    def add(self, x: int, y: int) -> int:
        return (x + y) % self.prime

    def negate(self, x: int) -> int:
        return -x % self.prime

    def multiply(self, x: int, y: int) -> int:
        return x * y % self.prime

    def reciprocal(self, x: int) -> int:
        return pow(x, -1, self.prime)

    def is_zero(self, x: int) -> bool:
        return not x

    def equal(self, x: int, y: int) -> bool:
        return x == y

    def dot(self, left: Sequence[int], right: Sequence[int]) -> int:
        return int(sum(map(mul, left, right)) % self.prime)

    def combination(self, weights: Sequence[int], rows: Rows[int]) -> Row[int]:
        total: Row[int] = {}
        for weight, row in zip(weights, rows, strict=True):
            total |= {j: total.get(j, 0) + weight * x for j, x in row.items()}
        return {j: residue for j, x in total.items() if (residue := x % self.prime)}

    def small_fraction(self, x: int) -> Fraction | None:
        """The fraction with this residue whose two sides are below √(prime/2), if there is one.

        Each remainder of Euclid's algorithm on the prime and x is a known multiple of x.

        >>> PrimeField(101).small_fraction(-2 * pow(3, -1, 101) % 101)
        Fraction(-2, 3)
        """
        bound = isqrt(self.prime // 2)
        remainders, multiples = (self.prime, x), (0, 1)
        while remainders[1] > bound:
            quotient = remainders[0] // remainders[1]
            remainders = remainders[1], remainders[0] - quotient * remainders[1]
            multiples = multiples[1], multiples[0] - quotient * multiples[1]
        return Fraction(remainders[1], multiples[1]) if abs(multiples[1]) <= bound else None

    def least_rank(self, matrix: Rows[int], width: int) -> tuple[int, bool]:
        """NumPy eliminates a large, dense matrix many times faster."""
        if width < _LEAST_DENSE_SIZE or 4 * sum(map(len, matrix)) <= len(matrix) * width:
            return 0, False
        import numpy

        from gaussym.algebra.evaluation.modular import ResidueArrays, echelon

        dense = numpy.zeros((len(matrix), width), numpy.int64)
        for i, row in enumerate(matrix):
            dense[i, list(row)] = list(row.values())
        return len(echelon(dense, ResidueArrays(self.prime)).pivots), True
