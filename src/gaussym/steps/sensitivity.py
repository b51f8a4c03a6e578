"""How the observed moments move with the parameters, as steps: the Jacobian and the information.

A slope in one cell of L, Ω or c changes V by w·(u vᵀ + v uᵀ) and μ by m·u, where u and v are
columns of U = [L⁻¹, V] on the observed rows. So an entry takes a few steps for each cell.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from gaussym.algebra import DomainMatrix, Matrix, fold_in_pairs
from gaussym.analysis.jacobian import triangle
from gaussym.analysis.observation import Observation
from gaussym.analysis.slopes import Part, slopes
from gaussym.model.moments import Moments
from gaussym.steps.reading import Reader


class _Change(NamedTuple):
    """The columns u and v of U, and the steps w and m."""

    u: int
    v: int
    w: int
    m: int


class Sensitivity:
    """For these observed variables and parameters. `put_in` replaces parameters in the inputs."""

    def __init__(
        self,
        reader: Reader,
        observation: Observation,
        variables: Sequence[str],
        parameters: Sequence[str],
        put_in: Callable[[Matrix], Matrix] = lambda matrix: matrix,
    ) -> None:
        domain, system = reader.domain, observation.system
        self._domain, self._reader, size = domain, reader, len(system.names)
        cells = slopes(observation)
        column = {(k, 0): cell.value for k, cell in enumerate(cells)}
        values = reader.matrix(put_in(Matrix.from_entries((len(cells), 1), column, reader.backend)))
        structure, intercepts = (reader.matrix(put_in(x)) for x in system.matrices[::2])
        errors = reader.covariance(put_in(system.errors))
        observed = [system.index[name] for name in variables]
        self._moments = Moments(structure, errors, observed)

        solved = structure.T.solve(structure.identity(size).columns(observed))
        self._columns = DomainMatrix.block([[solved], [structure.solve(errors @ solved)]]).rows
        means = structure.solve(intercepts).rows
        half = domain.number(Fraction(1, 2))
        changes: defaultdict[str, list[_Change]] = defaultdict(list)
        for (parameter, part, i, j, _), row in zip(cells, values.rows, strict=True):
            slope, own = row.get(0, 0), changes[observation.parameters[parameter]]
            if part == Part.STRUCTURE:
                own.append(
                    _Change(i, size + j, -slope, -domain.multiply(slope, means[j].get(0, 0)))
                )
            elif part == Part.INTERCEPTS:
                own.append(_Change(i, i, 0, slope))
            elif j <= i:  # the cell below the diagonal stands for its mirror image too
                own.append(_Change(i, j, domain.multiply(half, slope) if i == j else slope, 0))
        self._changes = [changes[name] for name in parameters]

    def jacobian(self, with_means: bool) -> DomainMatrix[int]:
        """∂(vech V, μ)/∂θ."""
        domain, size = self._domain, len(self._moments.kept)
        place = {pair: k for k, pair in enumerate(triangle(size))}
        columns = []
        for changes in self._changes:
            parts = []
            for u, v, w, m in changes:
                part: dict[int, int] = {}
                for i, x in self._columns[u].items():
                    for j, y in self._columns[v].items() if w else ():
                        term = domain.multiply(domain.multiply(w, x), y)
                        k = place[min(i, j), max(i, j)]
                        part[k] = domain.add(term, term if i == j else part.get(k, 0))
                    if m:
                        part[len(place) + i] = domain.multiply(m, x)
                parts.append(part)
            columns.append(domain.combination([domain.one] * len(parts), parts))
        return DomainMatrix(domain, columns, len(place) + size * with_means).T

    def information(self) -> DomainMatrix[int]:
        """I[p, q] = Σ w·w′·(Γ[u,u′]·Γ[v,v′] + Γ[u,v′]·Γ[v,u′]) + m·m′·Γ[u,u′], for Γ = UᵀK U."""
        domain, multiply = self._domain, self._domain.multiply
        precision = self._moments.precision().rows

        @cache
        def weighted(u: int) -> dict[int, int]:
            column = self._columns[u]
            return domain.combination(list(column.values()), [precision[i] for i in column])

        @cache
        def gram(u: int, v: int) -> int:
            if (len(self._columns[u]), u) > (len(self._columns[v]), v):
                return gram(v, u)
            column, other = self._columns[u], weighted(v)
            return domain.dot(list(column.values()), [other.get(i, 0) for i in column])

        def term(a: _Change, b: _Change) -> int:
            of_means = multiply(multiply(a.m, b.m), gram(a.u, b.u)) if a.m and b.m else 0
            if not (a.w and b.w):
                return of_means
            pairs = domain.dot([gram(a.u, b.u), gram(a.u, b.v)], [gram(a.v, b.v), gram(a.v, b.u)])
            return domain.add(multiply(multiply(a.w, b.w), pairs), of_means)

        rows: list[dict[int, int]] = [{} for _ in self._changes]
        for p, first in enumerate(self._changes):
            for q, second in enumerate(self._changes[: p + 1]):
                if x := fold_in_pairs(
                    domain.add, [0, *(term(a, b) for a in first for b in second)]
                ):
                    rows[p][q] = rows[q][p] = x
            self._reader.variances.add(rows[p].get(p, 0))
        return DomainMatrix(domain, rows, len(rows))
