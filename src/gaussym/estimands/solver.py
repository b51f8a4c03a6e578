"""The moment equations, solved: by linear rounds, and by a Gröbner basis for what those leave."""

from collections.abc import Collection, Container, Iterator, Sequence
from functools import cached_property

from gaussym.algebra import DomainMatrix
from gaussym.analysis.observation import Observation
from gaussym.estimands.calls import Calls, calls_of
from gaussym.estimands.equations import MomentEquations
from gaussym.estimands.groebner import Basis
from gaussym.estimands.monomials import Order, standard_monomials
from gaussym.estimands.planted import WORK, OutOfReachError, Planted
from gaussym.estimands.polynomials import (
    UNIT,
    Polynomial,
    Ring,
    is_constant,
    primitive,
    unknowns_of,
)
from gaussym.estimands.rounds import Rounds
from gaussym.expressions.formula import Call, Formula, Generator

_MOST_ROOTS = 64


class Solver:
    """Answers about a model's parameters and some `targets`. Any may raise `OutOfReachError`.

    If they are `signed`, an unknown that is positive and whose square has one value is its root.
    """

    def __init__(
        self,
        observation: Observation,
        targets: Sequence[Formula] = (),
        work: int = WORK,
        signed: bool = True,
    ) -> None:
        cells = observation.equations.formulas
        arguments = [x for call in calls_of([*targets, *cells]) for x in call.arguments]
        self.planted = Planted(observation, [*targets, *arguments], work)
        self.ring = ring = Ring(self.planted)
        self.equations = MomentEquations(ring)
        self._calls = Calls(ring, cells)
        self._own_calls = set(self._calls.open)
        self._parameters = [ring.read(Formula.of(name)) for name in observation.own_parameters]
        positive = observation.joint.declarations.positive
        self._positive = [g for g in ring.unknowns if signed and _is_positive(g, positive)]
        self._targets = {x: ring.read(x) for x in (*targets, *arguments)}
        self.rounds = Rounds(ring, [*self.equations.near, *ring.relations])
        self._has_all = self.equations.all_are_near
        self._derived: list[Polynomial] = []

    def solutions(self) -> int | float:
        """How many complex values of the parameters give the planted moments."""
        wanted = {u for p in self._parameters for u in unknowns_of(p)}
        self.solve(wanted)
        if wanted.issubset(self.rounds.values):
            return 1
        self._require_all_relations()
        order, basis = self._basis
        return standard_monomials(order, basis.leads, self.planted)

    def polynomial(self, target: Formula) -> list[int]:
        """The coefficients, from the constant up, of the target's monic minimal polynomial.

        It must be known that the target is locally identified.
        """
        p = self._targets[target]
        self._solve_calls(target)
        self.solve(unknowns_of(p))
        p = self.rounds.remaining(p)
        coefficients = [-p.get((), 0), 1] if is_constant(p) else self._dependence(p)
        self.planted.verify(coefficients, target)
        return coefficients

    def solve(self, wanted: Collection[int]) -> None:
        """Linear rounds, which get further equations each time that they are stuck."""
        rounds = self.rounds
        rounds.solve(wanted)
        while not all(u in rounds.values for u in wanted):
            if not self._widen():
                return
            rounds.solve(wanted)

    def _widen(self) -> bool:
        """Give the rounds the cheapest further equations, if there are any."""
        if self._add([*self._calls.equations(self.rounds)]) or self.rounds.add_differences():
            return True
        if not self._has_all:
            self._has_all = True
            self.rounds.add(self.equations.essential)
            return True
        return self._add([*self._roots()])

    def _add(self, equations: list[Polynomial]) -> bool:
        """Take in equations that the polynomial ones do not imply, and that a basis lacks."""
        if equations:
            self._derived += equations
            self.rounds.add(equations)
            vars(self).pop("_basis", None)
        return bool(equations)

    def _roots(self) -> Iterator[Polynomial]:
        """x = √c, for each open positive unknown that obeys x² = c."""
        for generator in self._positive:
            if (x := self.ring.unknowns[generator]) in self.rounds.values:
                continue
            _, basis = self._basis
            if is_constant(square := basis.remainder({(x, x): 1})):
                self.planted.verify([-square[()], 0, 1], Formula.of(generator))
                yield {(x,): 1, (): -self.planted.call("sqrt", [square[()]], Formula.of(generator))}

    def _solve_calls(self, target: Formula) -> None:
        """Give the calls that only the target has their values, from those of their arguments."""
        for call in calls_of([target]):
            unknown = self.ring.unknowns.get(call)
            if not (unknown is None or unknown in self.rounds.values or call in self._own_calls):
                polynomials = [self.polynomial(x) for x in call.arguments]
                if any(len(x) > 2 for x in polynomials):
                    raise OutOfReachError
                value = self._calls.value(call, [-x[0] for x in polynomials])
                self._add([{(unknown,): 1, (): -value}])
                self.rounds.solve([unknown])

    def _dependence(self, p: Polynomial) -> list[int]:
        """The first linear relation among the normal forms of 1, p, p², …."""
        _, basis = self._basis
        powers = [UNIT, basis.remainder(p)]
        while len(powers) <= _MOST_ROOTS:
            monomials = dict.fromkeys(m for power in powers for m in power)
            rows = [{k: x[m] for k, x in enumerate(powers) if m in x} for m in monomials]
            residues = [{k: self.planted.residue[x] for k, x in row.items()} for row in rows]
            chosen = DomainMatrix(self.planted.point.domain, residues, len(powers)).row_basis()
            if (degree := len(chosen)) < len(powers):
                if degree > 1:
                    self._require_all_relations()
                matrix = DomainMatrix(self.planted, rows, len(powers)).take(chosen)
                lower = matrix.columns(range(degree)).solve(matrix.columns([degree]))
                return [*(-row.get(0, 0) for row in lower.rows), 1]
            powers.append(basis.remainder(self.ring.multiply(powers[-1], powers[1])))
        raise OutOfReachError

    @cached_property
    def _basis(self) -> tuple[Order, Basis]:
        """That of the open equations, without the solutions at which L is singular."""
        ring, rounds, equations = self.ring, self.rounds, self.equations
        rounds.solve(range(ring.size))
        stated = (*equations.essential, *ring.relations, *self._derived)
        left = [primitive(p) for p in map(rounds.remaining, stated) if p]
        left += self._ratios(left)
        loops = [p for p in map(rounds.remaining, equations.loops()) if not is_constant(p)]
        unknowns = [u for u in range(ring.size) if u not in rounds.values]
        spare = range(ring.size, ring.size + len(loops))
        order = Order([*spare, *unknowns], _eliminated_first(left, unknowns))
        basis = Basis(self.planted, order).extended(left)
        for reciprocal, loop in zip(spare, loops, strict=True):
            if basis.extended([loop]).leads == [0]:  # no solution makes it 0
                basis = basis.extended([{(reciprocal,): 1}])
            else:
                product = ring.multiply({(reciprocal,): 1}, loop)
                basis = basis.extended([ring.subtract(product, UNIT)])
        if basis.leads == [0]:  # the planted point is one of the rare ones that mislead
            raise OutOfReachError
        return order, basis

    def _ratios(self, equations: list[Polynomial]) -> list[Polynomial]:
        """From x·y = a and x·z = b comes b·y = a·z. That is linear, and saves the basis much work.

        A factor's loadings obey such equations if its variance is fixed.
        """
        first: dict[int, tuple[int, int]] = {}
        ratios: list[Polynomial] = []
        for p in equations:
            if sorted(map(len, p)) == [0, 2]:
                pair = max(p)
                b = self.planted.multiply(-p[()], self.planted.reciprocal(p[pair]))
                for x, z in (pair, pair[::-1]):
                    y, a = first.setdefault(x, (z, b))
                    if y != z:
                        ratios.append({(y,): b, (z,): -a})
        return ratios

    def _require_all_relations(self) -> None:
        """Open calls obey more than the equations say, so several solutions may be one in truth."""
        if self._calls.open:
            raise OutOfReachError


def _eliminated_first(equations: list[Polynomial], unknowns: list[int]) -> list[int]:
    """The unknowns that are best written in terms of the others, which keeps the basis small.

    Those are the ones in no product, such as the errors' variances. If the other equations have two
    terms each, they are also those in no product of just two, such as correlations between factors.
    """
    monomials = [m for p in equations for m in p]
    first = set(unknowns) - unknowns_of(m for m in monomials if len(m) > 1)
    if all(len(p) <= 2 for p in equations if first.isdisjoint(unknowns_of(p))):
        first |= set(unknowns) - unknowns_of(m for m in monomials if len(m) <= 2)
    return sorted(first)


def _is_positive(generator: Generator, names: Container[str]) -> bool:
    if isinstance(generator, Call):
        return generator.root == 2 or generator.function in ("exp", "abs")
    return generator in names
