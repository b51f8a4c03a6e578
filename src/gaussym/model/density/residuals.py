"""The equations of a system as independent normal residuals."""

from __future__ import annotations

from collections.abc import Callable, Collection, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from gaussym.algebra import Domain, DomainMatrix, E, ldl

F = TypeVar("F")

REST = -1
"""The column of a residual's constant term."""


class Residual(NamedTuple, Generic[E]):
    """Σ weights[j]·xⱼ + weights[REST] ~ N(0, variance)."""

    weights: dict[int, E]
    variance: E


@dataclass(frozen=True)
class Residuals(Generic[E]):
    """A residual for each equation, their causal order, and the determinants of L's blocks."""

    domain: Domain[E]
    rows: dict[int, Residual[E]]
    order: list[int]
    determinants: list[E]

    @staticmethod
    def of(
        structure: DomainMatrix[E],
        errors: DomainMatrix[E],
        intercepts: DomainMatrix[E],
        known: Mapping[int, E],
        flat: Collection[int] = (),
        inverted: Container[int] = (),
    ) -> Residuals[E]:
        """Each row of L x − c, less its error's regression on the earlier errors.

        That regression fills the rows in, so the `known` values of x are put in before it. A
        `flat` equation has no residual. In the `inverted` rows, `errors` holds Ω⁻¹.
        """
        domain, blocks = structure.domain, structure.diagonal_blocks()
        order = [i for block in blocks for i in block]
        place = {i: k for k, i in enumerate(order)}
        equations = [
            put_in(domain, row | {REST: domain.negate(constant[0])} if constant else row, known)
            for row, constant in zip(structure.rows, intercepts.rows, strict=True)
        ]
        rows: dict[int, Residual[E]] = {}
        absent = set(flat)
        for group in errors.diagonal_blocks():
            group.sort(key=place.__getitem__)
            if group[0] in inverted:
                rows.update(_by_precision(errors, equations, group))
                continue
            if group[0] in absent:
                continue
            if len(group) == 1:
                variance = errors.rows[i := group[0]].get(i, domain.zero)
                is_exact = domain.is_zero(variance)
                rows[i] = Residual(equations[i], domain.zero if is_exact else variance)
                continue
            # Even if Ω is indefinite, the variables that are observed may have a density.
            lower, pivots = ldl(errors.take(group, group))
            solved = lower.solve(DomainMatrix(domain, [equations[i] for i in group], len(order)))
            for k, i in enumerate(group):
                rows[i] = Residual(solved.rows[k], pivots.rows[k].get(k, domain.zero))
        determinants = (_determinant(structure, block) for block in blocks)
        volumes = [x for x in determinants if not domain.equal(x, domain.one)]
        return Residuals(domain, rows, order, volumes)

    def converted(self, domain: Domain[F], convert: Callable[[E], F]) -> Residuals[F]:
        """The same residuals in another domain."""
        rows = {}
        for i, (row, variance) in self.rows.items():
            weights = {j: convert(x) for j, x in row.items() if not self.domain.is_zero(x)}
            rows[i] = Residual(weights, convert(variance))
        return Residuals(domain, rows, self.order, list(map(convert, self.determinants)))


def put_in(domain: Domain[E], weights: Mapping[int, E], values: Mapping[int, E]) -> dict[int, E]:
    """New weights, in which the variables that have values have joined the constant term."""
    result = {j: x for j, x in weights.items() if j not in values}
    if known := [j for j in weights if j in values]:
        total = domain.dot([weights[j] for j in known], [values[j] for j in known])
        if domain.size(rest := domain.add(total, result.pop(REST, domain.zero))):
            result[REST] = rest
    return result


def _by_precision(
    precision: DomainMatrix[E], equations: Sequence[dict[int, E]], group: list[int]
) -> Iterator[tuple[int, Residual[E]]]:
    """With Ω⁻¹ = U D Uᵀ, the entries of Uᵀe are independent, and flat where D has a 0."""
    domain, backwards = precision.domain, group[::-1]
    lower, pivots = ldl(precision.take(backwards, backwards))
    mixed = lower.T @ DomainMatrix(domain, [equations[i] for i in backwards], precision.width)
    for k, i in enumerate(backwards):
        if pivots.rows[k]:
            yield i, Residual(mixed.rows[k], domain.reciprocal(pivots.rows[k][k]))


def _determinant(structure: DomainMatrix[E], block: list[int]) -> E:
    if len(block) == 1:
        return structure.rows[block[0]][block[0]]
    return structure.take(block, block).determinant()
