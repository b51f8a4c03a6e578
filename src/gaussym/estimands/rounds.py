"""Solve in rounds whatever is linear in the unknowns that are still open, the shortest first.

That covers regressions, instruments, the front door, the half-trek criterion and a factor's
triads. Each round chooses its equations with residues alone, and records steps for those only.
"""

from collections.abc import Collection, Iterable
from math import inf
from typing import NamedTuple

from gaussym.estimands.echelon import Echelon
from gaussym.estimands.planted import WORK_OF_A_TERM
from gaussym.estimands.polynomials import (
    Monomial,
    Polynomial,
    Ring,
    primitive,
    substituted,
    unknowns_of,
)

_SLACK = 1.5  # a round takes what is at most so many times as long as its shortest formula


class _Equation(NamedTuple):
    """An equation, with the residues of what is open in it, and the length of its known parts."""

    steps: Polynomial
    open: Polynomial
    length: int
    unknowns: set[int]

    @property
    def is_linear(self) -> bool:
        return max(map(len, self.open), default=0) == 1


class Rounds:
    """The `values` of the unknowns that are solved so far, as steps."""

    def __init__(self, ring: Ring, equations: Iterable[Polynomial]) -> None:
        self._ring, self._planted = ring, ring.planted
        self.values: dict[int, int] = {}
        self._residues: dict[int, int] = {}
        self._equations: list[_Equation] = []
        self.add(equations)

    def solve(self, wanted: Collection[int]) -> None:
        """Go on until these unknowns are solved, or no linear set of equations gives another."""
        while not all(u in self.values for u in wanted) and (sets := self._shortest_sets()):
            before = set(self.values)
            for unknown, equations in sets:
                if unknown not in self.values:
                    self._solve_set(equations)
            solved = self.values.keys() - before
            self._planted.spend(len(self._equations))
            updated = (
                x if solved.isdisjoint(x.unknowns) else self._examined(x.steps)
                for x in self._equations
            )
            self._equations = [x for x in updated if x.open]

    def add(self, equations: Iterable[Polynomial]) -> None:
        """Take further equations into the next rounds."""
        self._equations += [x for x in map(self._examined, equations) if x.open]

    def add_differences(self) -> bool:
        """Add the linear differences of equations that share their products. Were any new?

        That is how a random intercept drops out of a panel.
        """
        first: dict[frozenset[tuple[Monomial, int]], _Equation] = {}
        known = {frozenset(x.open.items()) for x in self._equations if x.is_linear}
        count = len(self._equations)
        for equation in sorted(self._equations, key=lambda x: x.length):
            products = frozenset((m, x) for m, x in equation.open.items() if len(m) > 1)
            if products and (other := first.setdefault(products, equation)) is not equation:
                new = self._examined(self._ring.subtract(equation.steps, other.steps))
                if new.is_linear and frozenset(new.open.items()) not in known:
                    self._equations.append(new)
        return len(self._equations) > count

    def remaining(self, p: Polynomial) -> Polynomial:
        """The polynomial in the open unknowns."""
        return substituted(p, self.values, self._planted)

    def _shortest_sets(self) -> list[tuple[int, list[_Equation]]]:
        """For the unknowns with the shortest formulas, the equations that give those."""
        linear = [x for x in self._equations if x.is_linear]
        linear.sort(key=lambda x: x.length)
        found: list[tuple[int, int, list[_Equation]]] = []
        for equation in linear:
            unknown, *others = unknowns_of(equation.open)
            if not others:
                found.append((equation.length, unknown, [equation]))
        shortest = found[0][0] if found else inf
        echelon = Echelon(self._planted.point.domain, self._planted)
        for equation in linear:
            if equation.length > _SLACK * shortest:
                break
            for unknown, _, used in echelon.add(equation.open):
                length = len(used) * sum(linear[k].length for k in used)
                found.append((length, unknown, [linear[k] for k in sorted(used)]))
                shortest = min(shortest, length)
        found.sort(key=lambda x: x[0])
        return [(unknown, x) for length, unknown, x in found if length <= _SLACK * shortest]

    def _solve_set(self, equations: list[_Equation]) -> None:
        echelon = Echelon(self._planted, self._planted)
        for row in [primitive(self.remaining(x.steps)) for x in equations]:
            for unknown, value, _ in echelon.add(row):
                self.values[unknown] = value
                self._residues[unknown] = self._planted.residue[value]

    def _examined(self, steps: Polynomial) -> _Equation:
        planted, values = self._planted, self.values
        planted.spend(WORK_OF_A_TERM * len(steps))
        residues = self._ring.residues(steps)
        left = primitive(substituted(residues, self._residues, planted.point.domain))
        length = sum(
            1 + planted.length(steps[m]) + sum([planted.length(values.get(u, 0)) for u in m])
            for m in (residues if left else ())
        )
        return _Equation(steps, left, length, unknowns_of(residues))
