"""The mean, covariance and precision of some variables of a system, given some others.

There are two routes. The covariance route takes Schur complements in V, which is dense, and
suits little evidence. The precision route eliminates in K, which is as sparse as the model.
Both work in any `Domain`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple

from gaussym.algebra import DomainMatrix, E, others, places
from gaussym.model.exact_sums import SolvedSums, solved_sums

_LITTLE_EVIDENCE = 2


class _ExtendedPrecision(NamedTuple, Generic[E]):
    """K, bordered by a Lagrange multiplier for each equation whose error is not inverted.

        ⎡ L₁ᵀ Ω₁⁻¹ L₁   L₂ᵀ ⎤
        ⎣      L₂       −Ω₂ ⎦

    Eliminating the multipliers gives K where it exists. Keeping them covers exact relations, and
    keeps the determinants of correlated errors out of the denominators.
    """

    matrix: DomainMatrix[E]
    weights: DomainMatrix[E]
    inverted: list[int]
    bordering: list[int]


@dataclass(frozen=True)
class Moments(Generic[E]):
    """The distribution of x[kept] given x[given], for L x = c + e with Var(e) = Ω.

    No exact relation may tie the given variables to each other. The `flat` equations have errors of
    infinite variance, and so say nothing. The given variables must settle those errors, or for the
    precision, the given and the kept ones together. In the `inverted` rows, `errors` holds Ω⁻¹.

    >>> from gaussym.algebra.prime_field import PrimeField
    >>> L = DomainMatrix(PrimeField(101), [{0: 1}, {0: 98, 1: 1}], 2)  # x₁ = 3·x₀ + e₁
    >>> Moments(L, L.identity(2), kept=[0], given=[1]).precision().rows
    [{0: 10}]
    """

    structure: DomainMatrix[E]
    errors: DomainMatrix[E]
    kept: Sequence[int]
    given: Sequence[int] = ()
    flat: Sequence[int] = ()
    inverted: Sequence[int] = ()

    def mean(self, intercepts: DomainMatrix[E], values: DomainMatrix[E]) -> DomainMatrix[E]:
        """E(x[kept] | x[given] = values), for each column of `intercepts` and `values`."""
        if not self.given:
            return self.structure.solve(intercepts).take(self.kept)
        if self._has_covariances and self._suits_covariances:
            return self.mean_by_covariances(intercepts, values)
        if sums := self._solved_sums(self.given):
            (smaller, weights), offsets = self._without(sums), sums.shift @ intercepts
            rest = (intercepts - self.structure @ offsets).take(sums.equations)
            fixed = sums.basis.take(self.kept, smaller.given) @ values + offsets.take(self.kept)
            return weights @ smaller.mean_by_precisions(rest, values) + fixed
        return self.mean_by_precisions(intercepts, values)

    def covariance(self) -> DomainMatrix[E]:
        if not self.given and self._has_covariances:
            return self.structure.sandwich(self.errors, self.kept)
        if self._has_covariances and self._suits_covariances:
            return self.covariance_by_covariances()
        if sums := self._solved_sums(self.given):
            smaller, weights = self._without(sums)
            return weights.congruence(smaller.covariance_by_precisions())
        return self.covariance_by_precisions()

    def precision(self) -> DomainMatrix[E]:
        """Lᵀ Ω⁻¹ L, without the given variables, and with the hidden ones eliminated.

        No exact relation may tie the kept and the given variables.
        """
        among, size = [*self.kept, *self.given], self.structure.width
        # V is cheaper to invert than the hidden variables are to eliminate, if it is at most 2×2.
        is_tiny = size > 4 * len(among) and len(among) <= 2
        if self._has_covariances and (is_tiny or (len(among) < size and self._has_dense_numbers)):
            return self.covariance().inverse()
        if sums := self._solved_sums(among):
            return self._without(sums)[0]._precision_by_elimination()
        return self._precision_by_elimination()

    def _precision_by_elimination(self) -> DomainMatrix[E]:
        among, size = [*self.kept, *self.given], self.structure.width
        extended = self._extended_precision(invert_blocks=len(among) == size).matrix
        return extended.schur_complement(self.kept, others(extended.width, among))

    def slopes(self, count: int) -> DomainMatrix[E]:
        """How the mean changes with each of the first `count` given variables."""
        intercepts = self.structure.zeros(self.structure.width, count)
        return self.mean(intercepts, self.structure.identity(len(self.given)).columns(range(count)))

    def mean_by_covariances(
        self, intercepts: DomainMatrix[E], values: DomainMatrix[E]
    ) -> DomainMatrix[E]:
        """μ₁ + V₁₂ V₂₂⁻¹ (values − μ₂)."""
        means, (joint, own, other) = self.structure.solve(intercepts), self._joint()
        surprise = joint.take(other, other).solve(values - means.take(self.given))
        return means.take(self.kept) + joint.take(own, other) @ surprise

    def mean_by_precisions(
        self, intercepts: DomainMatrix[E], values: DomainMatrix[E]
    ) -> DomainMatrix[E]:
        """The x that minimises (L x − c)ᵀ Ω⁻¹ (L x − c), with the given part held fixed."""
        matrix, weights, inverted, bordering = self._extended_precision()
        residuals = intercepts - self.structure.columns(self.given) @ values
        pull = self.structure.take(inverted).T @ (weights @ residuals.take(inverted))
        right = DomainMatrix.block([[pull], [residuals.take(bordering)]])
        free = others(matrix.width, self.given)
        return matrix.take(free, free).solve_for(right.take(free), places(self.kept, free))

    def covariance_by_covariances(self) -> DomainMatrix[E]:
        """V₁₁ − V₁₂ V₂₂⁻¹ V₂₁."""
        joint, own, other = self._joint()
        return joint.schur_complement(own, other)

    def covariance_by_precisions(self) -> DomainMatrix[E]:
        """A block of the inverse of K without the given variables."""
        extended = self._extended_precision().matrix
        free = others(extended.width, self.given)
        return extended.take(free, free).symmetric_inverse(places(self.kept, free))

    @property
    def _has_covariances(self) -> bool:
        """Whether Ω is finite, and at hand."""
        return not (self.flat or self.inverted)

    @property
    def _suits_covariances(self) -> bool:
        """Whether the evidence is little; or, where correlated errors make K dense, not much."""
        correlated = any(row.keys() - {i} for i, row in enumerate(self.errors.rows))
        most = _LITTLE_EVIDENCE * (3 if correlated else 1)
        return len(self.given) <= min(most, self.structure.width // 2) or self._has_dense_numbers

    @property
    def _has_dense_numbers(self) -> bool:
        """Whether all is numbers and Ω is dense, so that K is as full as V and longer."""
        return self.errors.is_dense() and self.errors.is_numeric() and self.structure.is_numeric()

    def _solved_sums(self, seen: Sequence[int]) -> SolvedSums[E] | None:
        """With numbers alone no formula grows, so nothing is gained."""
        if self.inverted or (self.errors.is_numeric() and self.structure.is_numeric()):
            return None
        rows = others(self.structure.width, self.flat)
        return solved_sums(self.structure, [i for i in rows if not self.errors.rows[i]], set(seen))

    def _without(self, sums: SolvedSums[E]) -> tuple["Moments[E]", DomainMatrix[E]]:
        """The question in the remaining variables, and their weights in the kept ones.

        Its equations are no longer their variables' own, so it suits only the precision route.
        """
        given, rows = places(self.given, sums.variables), sums.equations
        weights = sums.basis.take(self.kept)
        kept = list(dict.fromkeys(j for row in weights.rows for j in row if j not in given))
        structure, errors = self.structure.take(rows) @ sums.basis, self.errors.take(rows, rows)
        smaller = Moments(structure, errors, kept, given, places(self.flat, rows))
        return smaller, weights.columns(kept)

    def _joint(self) -> tuple[DomainMatrix[E], range, range]:
        """V of the kept and the given variables, and the places of each kind in it."""
        joint = self.structure.sandwich(self.errors, [*self.kept, *self.given])
        return joint, range(len(self.kept)), range(len(self.kept), joint.width)

    def _worth_inverting(self) -> list[int]:
        """The errors that stand alone, and the invertible blocks of numbers."""
        errors = self.errors
        inverted = errors.lone_diagonal()
        if len(inverted) < errors.width:
            for block in errors.diagonal_blocks():
                part = errors.take(block, block)
                if len(block) > 1 and part.is_numeric() and part.rank() == len(block):
                    inverted += block
        return sorted(inverted)

    def _extended_precision(self, invert_blocks: bool = False) -> _ExtendedPrecision[E]:
        structure, errors, size = self.structure, self.errors, self.structure.width
        if self.inverted:
            inverted = list(self.inverted)
            weights = errors.take(inverted, inverted)
        else:
            inverted = others(size, self.flat) if invert_blocks else self._worth_inverting()
            weights = errors.take(inverted, inverted).symmetric_inverse(range(len(inverted)))
        bordering = others(size, [*inverted, *self.flat])
        matrix = structure.take(inverted).T.congruence(weights)
        if bordering:
            border, corner = structure.take(bordering), -errors.take(bordering, bordering)
            matrix = DomainMatrix.block([[matrix, border.T], [border, corner]])
        return _ExtendedPrecision(matrix, weights, inverted, bordering)


def exact_combinations(
    structure: DomainMatrix[E],
    errors: DomainMatrix[E],
    among: Sequence[int],
    flat: Sequence[int] = (),
) -> DomainMatrix[E]:
    """A basis of the rows λᵀ for which λᵀL x = λᵀc is a relation among these variables alone.

    That is so if Ω λ = 0, λ is 0 at the `flat` equations, and λᵀL is 0 at the other variables.
    """
    size = structure.width
    rows = others(size, [*errors.lone_diagonal(), *flat])
    if not rows:
        return structure.zeros(0, size)
    exact = errors.take(rows, rows).null_space()
    if exact.width:
        exact = exact @ (structure.take(rows, others(size, among)).T @ exact).null_space()
    return exact.T @ structure.identity(size).take(rows)
