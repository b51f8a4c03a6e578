"""The equations that tie the unknowns to the observed moments.

A *combination* is one random variable written in two ways, as Σ wⱼ xⱼ over the observed variables
and as Σ aₖ (cₖ + eₖ) over the errors. Any two give the equation w Σ w'ᵀ = a Ω a'ᵀ. Where all is
observed, the rows of L are combinations, and the equations are those of L Σ Lᵀ = Ω.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement, islice
from typing import TypeAlias

from gaussym.algebra import diagonal_blocks, unify
from gaussym.analysis.equations import Equations
from gaussym.estimands.planted import OutOfReachError
from gaussym.estimands.polynomials import UNIT, Polynomial, Ring, is_constant, negated
from gaussym.expressions.formula import Formula

Row: TypeAlias = dict[int, Polynomial]

_MOST_TERMS = 8  # of a variable that is written in its errors
_FEW_VARIABLES = 30  # up to which all are near to each other
_NEIGHBOURS = 8  # that are near to a combination, among more variables than that


@dataclass
class Combination:
    """The weights of the variables, and those of the errors; None if the latter are too long."""

    variables: Row
    errors: Row | None


class MomentEquations:
    """The `essential` equations have just the model's solutions, and some at which L is singular.

    Their number grows with the square of the model's size. Most models are solved by the `near`
    ones, which tie variables that are close in the diagram. Those also have shortcuts, which follow
    from the others and often give a shorter formula.
    """

    def __init__(self, ring: Ring) -> None:
        self._ring, self._planted = ring, ring.planted
        self._observation = observation = ring.planted.observation
        self._place = {j: k for k, j in enumerate(observation.positions)}
        self._structure, self._errors, self._intercepts = map(
            self._rows, observation.equations.cells
        )
        self._units = self._scales()
        self._residuals, self._variables = self._eliminated(), self._written()
        self._links = _links(observation.equations)
        _, (structure,) = unify(observation.system.structure)
        self._sources = {j: set(structure.dependencies([j])) for j in self._place}
        self.all_are_near = len(self._place) <= _FEW_VARIABLES

    @cached_property
    def essential(self) -> list[Polynomial]:
        pairs = combinations_with_replacement(self._residuals.values(), 2)
        return [*self._instruments(None), *self._moments(pairs)]

    @cached_property
    def near(self) -> list[Polynomial]:
        """Of two that are equally short the earlier is used, so the nearest instrument is."""
        if self.all_are_near:
            return [*self.essential, *self._shortcuts(None)]
        rows = self._residuals
        pairs = [(rows[i], rows[j]) for i in rows for j in {i, *self._errors[i]} if i <= j in rows]
        return [
            *self._instruments(_NEIGHBOURS),
            *self._moments(pairs),
            *self._shortcuts(_NEIGHBOURS),
        ]

    def loops(self) -> Iterator[Polynomial]:
        """The factors of det L, one for each set of variables that feed back on each other."""
        for block in diagonal_blocks(self._observation.system.structure):
            rows = [{j: x for j, x in self._structure[i].items() if j in block} for i in block]
            yield self._ring.determinant(rows)

    def _instruments(self, count: int | None) -> Iterator[Polynomial]:
        """Equations that are linear in one residual's weights."""
        for residual, variable, is_instrument in self._meetings(count):
            if is_instrument:
                yield self._covariance(residual, Combination(variable.variables, {}))
        structure, errors, _ = self._observation.equations.cells
        if structure == errors and len(self._place) == len(self._structure):
            # An undirected model has L = Ω = K, and so K Σ = I.
            for i, row in enumerate(self._structure):
                for j in self._nearest(row, count and count + len(row)):
                    product = self._covariance(Combination(row, {}), Combination({j: UNIT}, {}))
                    yield self._ring.subtract(product, UNIT if i == j else {})

    def _shortcuts(self, count: int | None) -> Iterator[Polynomial]:
        """The moments of the variables that are written in their errors."""
        for residual, variable, is_instrument in self._meetings(count):
            if not is_instrument and variable.errors is not None:
                yield self._covariance(residual, variable)
        written = {j: x for j, x in self._variables.items() if x.errors is not None}
        pairs = dict.fromkeys(
            (min(i, j), max(i, j))
            for i in written
            for j in self._nearest([i], count)
            if j in written
        )
        yield from self._moments((written[i], written[j]) for i, j in pairs)

    def _meetings(self, count: int | None) -> Iterator[tuple[Combination, Combination, bool]]:
        """Each residual, a variable near to it, and whether none of their errors covary."""
        for residual in self._residuals.values():
            if list(residual.variables.values()) != [UNIT]:
                related = {k for i in residual.errors or () for k in self._errors[i]}
                for j in self._nearest(
                    residual.variables, count and count + len(residual.variables)
                ):
                    yield residual, self._variables[j], related.isdisjoint(self._sources[j])

    def _nearest(self, start: Iterable[int], count: int | None) -> list[int]:
        """So many observed variables, or all, by their distance in the diagram from some."""
        found = (j for j in _breadth_first(self._links, start) if j in self._place)
        return list(islice(found, count)) if count else list(dict.fromkeys([*found, *self._place]))

    def _moments(self, pairs: Iterable[tuple[Combination, Combination]]) -> Iterator[Polynomial]:
        """The covariance of each pair, and the mean of each combination that is its own partner."""
        for one, other in pairs:
            yield self._covariance(one, other)
            if one is other and self._observation.has_means:
                yield self._mean(one)

    def _eliminated(self) -> dict[int, Combination]:
        """The rows of L x = c + e that are left when some have eliminated the latent variables.

        A latent variable is replaced by an indicator with a fixed loading if it has one, which
        keeps the equations linear in the other loadings; and else by its own equation.
        """
        rows = {i: Combination(row, {i: UNIT}) for i, row in enumerate(self._structure)}
        latent = set(rows).difference(self._place)
        while latent:
            self._planted.spend(sum(len(row.variables) for row in rows.values()))
            *_, i, j = min(self._pivots(rows, latent))
            pivot = rows.pop(i)
            latent.remove(j)
            reciprocal = negated(self._ring.reciprocal(pivot.variables[j]))
            for k, row in rows.items():
                if j in row.variables:
                    weight = self._ring.multiply(row.variables[j], reciprocal)
                    variables = self._sum([(UNIT, row.variables), (weight, pivot.variables)])
                    errors = self._sum([(UNIT, row.errors or {}), (weight, pivot.errors or {})])
                    variables.pop(j, None)
                    rows[k] = Combination(variables, errors)
        return rows

    def _pivots(self, rows: dict[int, Combination], latent: set[int]) -> Iterator[tuple[int, ...]]:
        """Each row and latent column that could be the next pivot, after its drawbacks."""
        for i, row in rows.items():
            held = latent.intersection(row.variables)
            for j in held:
                if self._ring.value(row.variables[j]):
                    is_marker = i != j and len(held) == 1
                    yield not is_constant(row.variables[j]), not is_marker, i != j, len(held), i, j

    def _written(self) -> dict[int, Combination]:
        """Each observed variable, written in its errors if that is short and has no feedback."""
        written: dict[int, Row] = {}
        for i, *loop in diagonal_blocks(self._observation.system.structure):
            row = self._structure[i]
            parents = [j for j in row if j != i]
            if not loop and row[i] == UNIT and all(j in written for j in parents):
                parts = [(negated(row[j]), written[j]) for j in parents]
                errors = self._sum([(UNIT, {i: UNIT}), *parts])
                if sum(map(len, errors.values())) <= _MOST_TERMS:
                    written[i] = errors
        return {j: Combination({j: UNIT}, written.get(j)) for j in self._place}

    def _covariance(self, one: Combination, other: Combination) -> Polynomial:
        """w Σ w'ᵀ − a Ω a'ᵀ."""
        dot, theirs = self._ring.dot, other.errors or {}
        observed = dot(
            (w, dot((v, self._moment("cov", i, j)) for j, v in other.variables.items()))
            for i, w in one.variables.items()
        )
        implied = dot(
            (a, dot((x, theirs[j]) for j, x in self._errors[i].items() if j in theirs))
            for i, a in (one.errors or {}).items()
        )
        return self._ring.subtract(observed, implied)

    def _mean(self, one: Combination) -> Polynomial:
        """w μ − a c."""
        dot = self._ring.dot
        observed = dot((w, self._moment("mean", i)) for i, w in one.variables.items())
        implied = dot((a, self._intercepts[i].get(0, {})) for i, a in (one.errors or {}).items())
        return self._ring.subtract(observed, implied)

    def _moment(self, function: str, *variables: int) -> Polynomial:
        """An observed moment, in the units that the model gives to the variables."""
        step = self._planted.moment(function, *(self._place[j] for j in variables))
        for j in variables:
            if j in self._units:
                step = self._planted.multiply(step, self._units[j])
        return {(): step}

    def _scales(self) -> dict[int, int]:
        """1/√(cov(x, x)/v), for each variable whose total variance is fixed at v."""
        observation, planted, units = self._observation, self._planted, {}
        for name in observation.scales.values():
            total = self._ring.read(observation.gaussian.var_scalar(name).formula())
            if not is_constant(total):
                raise OutOfReachError
            k = observation.variables.index(name)
            ratio = planted.multiply(planted.moment("cov", k, k), planted.reciprocal(total[()]))
            scale = planted.call("sqrt", [ratio], Formula.number(1))
            units[observation.positions[k]] = planted.reciprocal(scale)
        return units

    def _sum(self, parts: list[tuple[Polynomial, Row]]) -> Row:
        """Σ weight·row."""
        columns = dict.fromkeys(j for _, row in parts for j in row)
        totals = {j: self._ring.dot((w, row[j]) for w, row in parts if j in row) for j in columns}
        return {j: x for j, x in totals.items() if x}

    def _rows(self, cells: dict[tuple[int, int], Formula]) -> list[Row]:
        rows: list[Row] = [{} for _ in range(self._observation.equations.size)]
        for (i, j), formula in sorted(cells.items()):
            rows[i][j] = self._ring.read(formula)
        return rows


def _links(equations: Equations) -> list[list[int]]:
    """For each variable, those that an arrow or a covariance joins it to."""
    links: list[set[int]] = [set() for _ in range(equations.size)]
    for i, j in (*equations.cells[0], *equations.cells[1]):
        links[i].add(j)
        links[j].add(i)
    return [sorted(x) for x in links]


def _breadth_first(links: list[list[int]], start: Iterable[int]) -> Iterator[int]:
    """It is lazy, unlike a library's search, as only the first few are wanted from each start."""
    queue = sorted(start)
    seen = set(queue)
    yield from queue
    for i in queue:
        for j in links[i]:
            if j not in seen:
                seen.add(j)
                queue.append(j)
                yield j
