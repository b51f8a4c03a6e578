"""Elimination that takes one linear equation at a time."""

from gaussym.algebra import Domain
from gaussym.estimands.planted import WORK_OF_A_TERM, Planted
from gaussym.estimands.polynomials import Monomial, Polynomial, unknowns_of


class Echelon:
    """Linear equations in reduced row echelon form, and which of the added ones made each row."""

    def __init__(self, domain: Domain[int], planted: Planted) -> None:
        self._domain, self._spend, self._count = domain, planted.spend, 0
        self._rows: dict[Monomial, tuple[Polynomial, set[int]]] = {}

    @property
    def rank(self) -> int:
        return len(self._rows)

    def reduced(self, row: Polynomial) -> tuple[Polynomial, set[int]]:
        """What is left of a row without the pivots, and the equations that cleared those."""
        used: set[int] = set()
        for pivot in [m for m in row if m in self._rows]:
            other, sources = self._rows[pivot]
            row = self._cleared(row, pivot, other)
            used |= sources
        return row, used

    def add(self, row: Polynomial) -> list[tuple[int, int, set[int]]]:
        """Each unknown that is now determined, its value, and the equations that this took."""
        domain, rows = self._domain, self._rows
        row, used = self.reduced(row)
        used.add(self._count)
        self._count += 1
        if not (pivot := next(filter(None, row), ())):
            return []
        scale = domain.reciprocal(row[pivot])
        row = {m: domain.multiply(x, scale) for m, x in row.items()}
        self._spend(len(rows))
        changed = [m for m, (other, _) in rows.items() if pivot in other]
        for m in changed:
            rows[m] = self._cleared(rows[m][0], pivot, row), rows[m][1] | used
        rows[pivot] = row, used
        return [
            (m[0], domain.negate(rows[m][0].get((), domain.zero)), rows[m][1])
            for m in (pivot, *changed)
            if len(unknowns_of(rows[m][0])) == 1
        ]

    def _cleared(self, row: Polynomial, pivot: Monomial, other: Polynomial) -> Polynomial:
        domain, total = self._domain, dict(row)
        weight = domain.negate(row[pivot])
        self._spend(WORK_OF_A_TERM * len(other) + len(row))
        for m, x in other.items():
            total[m] = domain.add(total.get(m, domain.zero), domain.multiply(weight, x))
        return {m: x for m, x in total.items() if not domain.is_zero(x)}
