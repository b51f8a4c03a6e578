"""A Gröbner basis at the planted moments, which can repeat any of its reductions in steps.

Buchberger's algorithm runs on residues, where it is cheap, and each element remembers how it was
made. Steps are recorded only for the few elements that an answer needs.

The libraries' routines cannot take its place. At numbers they are quick, but they do not tell how
an element was made, so they give a count and no formula. With the moments as symbols, SymPy takes
seconds or far longer on most graphs of four nodes, and FLINT has no such coefficients. And where a
model has constraints, free moments have no solution at all: zeros must be decided on the model.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from heapq import heapify, heappop, heappush
from itertools import count
from typing import TypeAlias

from gaussym.estimands.monomials import Order
from gaussym.estimands.planted import Planted
from gaussym.estimands.polynomials import Polynomial

Packed: TypeAlias = dict[int, int]
"""A polynomial whose monomials are packed by an `Order`."""

_WORK_OF_A_PAIR = 8
_UNKNOWNS_PER_UNIT = 100


@dataclass(eq=False)
class _Element:
    """A monic polynomial, as its leading monomial and the residues of its other terms.

    It is what was left of its `source`, steps or a multiple of an earlier element, when each of the
    `reductions` had cancelled a monomial with a multiple of an element.
    """

    lead: int
    tail: Packed
    source: Packed | tuple[_Element, int]
    reductions: list[tuple[int, _Element]]
    steps: Packed | None = None


class Basis:
    """The basis of the ideal of some equations.

    With moments on the model there is a solution, so the ideal holds 1 only if more is added.
    """

    def __init__(self, planted: Planted, order: Order) -> None:
        self._planted, self._order = planted, order
        self._elements: list[_Element] = []
        self._pairs: list[tuple[int, int, int, _Element, _Element]] = []
        self._ticket = count()

    @property
    def leads(self) -> list[int]:
        return [x.lead for x in self._elements]

    def extended(self, equations: Iterable[Polynomial]) -> Basis:
        """The basis with these equations too. Whatever has the lowest degree is reduced first."""
        basis = copy(self)
        basis._pairs = []
        basis._complete([self._order.packed(p) for p in equations if p])
        return basis

    def remainder(self, p: Polynomial) -> Polynomial:
        """The normal form of a polynomial, in steps."""
        steps = self._order.packed(p)
        left, reductions = self._reduced(self._residues(steps))
        self._record(x for _, x in reductions)
        steps = self._replayed(steps, reductions)
        return {self._order.unpacked(m): steps[m] for m in left}

    def _complete(self, pending: list[Packed]) -> None:
        degree = self._order.degree
        pending.sort(key=lambda p: max(map(degree, p)))
        pending.reverse()
        while (pending or self._pairs) and self.leads != [0]:
            if pending and not (self._pairs and self._pairs[0][0] < max(map(degree, pending[-1]))):
                steps = pending.pop()
                self._insert(*self._reduced(self._residues(steps)), steps)
            else:
                _, multiple, _, one, other = heappop(self._pairs)
                shift = multiple - one.lead
                start = {m + shift: x for m, x in one.tail.items()} | {multiple: 1}
                self._insert(*self._reduced(start, first=other), (one, shift))

    def _reduced(
        self, p: Packed, first: _Element | None = None
    ) -> tuple[Packed, list[tuple[int, _Element]]]:
        """What is left of p, from the highest monomial down, and the reductions that were made."""
        prime, guard, elements = self._planted.point.prime, self._order.guard, self._elements
        left, reductions, work = {}, [], 0
        heap = [-m for m in p]
        heapify(heap)
        while heap:
            monomial = -heappop(heap)
            if not (weight := p.pop(monomial) % prime):
                continue
            work += 2 + len(elements) // 4
            reducer, first = first, None
            if reducer is None:
                for reducer in elements:
                    if not (reducer.lead - monomial) & guard:
                        break
                else:
                    left[monomial] = weight
                    continue
            reductions.append((monomial, reducer))
            shift = monomial - reducer.lead
            for m, x in reducer.tail.items():
                m += shift
                if m in p:
                    p[m] -= weight * x
                else:
                    p[m] = -weight * x
                    heappush(heap, -m)
            self._spend(work + len(reducer.tail))
            work = 0
        self._spend(work)
        return left, reductions

    def _insert(
        self,
        left: Packed,
        reductions: list[tuple[int, _Element]],
        source: Packed | tuple[_Element, int],
    ) -> None:
        if not left:
            return
        prime, divides, lead = self._planted.point.prime, self._order.divides, max(left)
        scale = pow(left.pop(lead), -1, prime)
        new = _Element(lead, {m: x * scale % prime for m, x in left.items()}, source, reductions)
        self._update_pairs(new)
        kept = [x for x in self._elements if not divides(lead, x.lead)]
        self._elements = sorted([*kept, new], key=lambda x: x.lead)

    def _update_pairs(self, new: _Element) -> None:
        """Keep only the pairs that the criteria of Gebauer and Möller do not show to be useless."""
        order, lead = self._order, new.lead
        self._spend(_WORK_OF_A_PAIR * len(self._elements) + len(self._pairs))
        pairs = [
            pair
            for pair in self._pairs
            if not order.divides(lead, pair[1])
            or pair[1] in (order.lcm(lead, pair[3].lead), order.lcm(lead, pair[4].lead))
        ]
        multiples = [(order.lcm(lead, x.lead), x) for x in self._elements]
        multiples.sort(key=lambda pair: (pair[0], pair[0] != lead + pair[1].lead))
        minimal: list[int] = []
        for multiple, other in multiples:
            if all((m - multiple) & order.guard for m in minimal):
                minimal.append(multiple)
                if multiple != lead + other.lead:
                    pairs.append((order.degree(multiple), multiple, next(self._ticket), other, new))
        self._spend(len(multiples) * len(minimal) // 2)
        heapify(pairs)
        self._pairs = pairs

    def _record(self, elements: Iterable[_Element]) -> None:
        """Give these elements their steps, after all those that they were made from."""
        planted, pending = self._planted, list(elements)
        while pending:
            element = pending[-1]
            if element.steps is not None:
                pending.pop()
                continue
            source = element.source
            parts = [x for _, x in element.reductions]
            parts += [source[0]] if isinstance(source, tuple) else []
            if missing := [x for x in parts if x.steps is None]:
                pending += missing
                continue
            if isinstance(source, tuple):
                origin, shift = source
                source = {m + shift: x for m, x in (origin.steps or {}).items()}
                source[origin.lead + shift] = planted.one
            steps = self._replayed(source, element.reductions)
            scale = planted.reciprocal(steps[element.lead])
            element.steps = {m: planted.multiply(steps[m], scale) for m in element.tail}

    def _replayed(self, start: Packed, reductions: Sequence[tuple[int, _Element]]) -> Packed:
        add, multiply, p = self._planted.add, self._planted.multiply, dict(start)
        for monomial, reducer in reductions:
            weight, shift = -p.pop(monomial), monomial - reducer.lead
            for m, x in (reducer.steps or {}).items():
                p[m + shift] = add(p.get(m + shift, 0), multiply(weight, x))
        return p

    def _spend(self, work: int) -> None:
        """With more unknowns the monomials are longer integers, and cost more."""
        self._planted.spend(work + work * len(self._order.unknowns) // _UNKNOWNS_PER_UNIT)

    def _residues(self, steps: Packed) -> Packed:
        return {m: self._planted.residue[x] for m, x in steps.items()}
