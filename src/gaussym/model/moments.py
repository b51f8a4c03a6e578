"""The mean, covariance and precision of some variables of a system, given some others.

There are two routes. The covariance route takes Schur complements in V, which is dense, and
suits little evidence. The precision route eliminates in K, which is as sparse as the model.
"""

from collections.abc import Sequence
from typing import NamedTuple

from gaussym.algebra import forms
from gaussym.algebra.construction import block, identity, together, zeros
from gaussym.algebra.linalg.sparse import places
from gaussym.algebra.matrix import Matrix
from gaussym.errors import SingularMatrixError, listing
from gaussym.model.system import ALL, System, others

_LITTLE_EVIDENCE = 2


def mean(system: System, kept: Sequence[int], given: Sequence[int], values: Matrix) -> Matrix:
    """E(x[kept] | x[given] = values)."""
    return _means(system, system.intercepts, kept, given, values)


def slopes(system: System, kept: Sequence[int], on: Sequence[int], given: Sequence[int]) -> Matrix:
    """How E(x[kept] | x[on], x[given]) changes with x[on]: a row for each of `kept`."""
    among, backend = [*on, *given], system.structure.backend
    _require_free(system, among, "the slopes are not determined")
    units = identity(len(among), backend).take(ALL, range(len(on)))
    return _means(system, zeros(len(system.names), len(on), backend), kept, among, units)


def covariance(system: System, kept: Sequence[int], given: Sequence[int]) -> Matrix:
    """V₁₁ − V₁₂ V₂₂⁻¹ V₂₁ or, which is the same, a block of (K₁₁)⁻¹."""
    if not given:
        return forms.sandwich(system.structure, system.errors, kept)
    if _suits_covariances(system, given):
        return _complement(*_joint(system, kept, given))
    extended = _extended_precision(system).matrix
    free = others(extended.shape[0], given)
    return forms.selected_inverse(extended.take(free, free), places(kept, free))


def precision(system: System, kept: Sequence[int], given: Sequence[int]) -> Matrix:
    """Lᵀ Ω⁻¹ L, without the given variables, and with the hidden ones eliminated."""
    among = [*kept, *given]
    _require_free(system, among, "there is no precision matrix")
    if len(system.names) > 4 * len(among) and len(among) <= 2:
        return covariance(system, kept, given).inv()
    extended = _extended_precision(system, invert_blocks=len(among) == len(system.names)).matrix
    return _complement(extended, kept, others(extended.shape[0], among))


def _means(
    system: System, intercepts: Matrix, kept: Sequence[int], given: Sequence[int], values: Matrix
) -> Matrix:
    """A conditional mean for each column of `intercepts` and `values`."""
    if not given or _suits_covariances(system, given):
        means = system.structure.solve(intercepts)
        if not given:
            return means.take(kept)
        joint, own, other = _joint(system, kept, given)
        joint, means, values = together(joint, means, values)
        surprise = joint.take(other, other).solve(values - means.take(given))
        return means.take(kept) + joint.take(own, other) @ surprise
    matrix, weights, inverted, bordering = _extended_precision(system)
    residuals = intercepts - system.structure.take(ALL, given) @ values
    pull = system.structure.take(inverted).T @ (weights @ residuals.take(inverted))
    right = block([[pull], [residuals.take(bordering)]])
    free = others(matrix.shape[0], given)
    return forms.selected_solution(matrix.take(free, free), right.take(free), places(kept, free))


def _require_free(system: System, among: Sequence[int], consequence: str) -> None:
    relations, _ = system.relations(among)
    if relations.shape[0]:
        involved = listing(system.names[among[j]] for _, j in relations.take([0]).nonzero())
        raise SingularMatrixError(
            f"{consequence}: the covariance is singular, as an exact relation holds for "
            f"{involved}; leave one out, as with marginal(...) or --keep, or add an error term"
        )


class _ExtendedPrecision(NamedTuple):
    matrix: Matrix
    weights: Matrix
    inverted: list[int]
    bordering: list[int]


def _extended_precision(system: System, invert_blocks: bool = False) -> _ExtendedPrecision:
    """K, bordered by a Lagrange multiplier for each equation whose error is not inverted.

        ⎡ L₁ᵀ Ω₁⁻¹ L₁   L₂ᵀ ⎤
        ⎣      L₂       −Ω₂ ⎦

    Eliminating the multipliers gives K where it exists. Keeping them covers exact relations, and
    keeps the determinants of correlated errors out of the denominators.
    """
    errors, structure = system.errors, system.structure
    size = len(system.names)
    inverted = list(range(size)) if invert_blocks else forms.lone_diagonal(errors)
    bordering = others(size, inverted)
    weights = forms.selected_inverse(errors.take(inverted, inverted), range(len(inverted)))
    matrix = forms.congruence(structure.take(inverted).T, weights)
    if bordering:
        border = structure.take(bordering)
        matrix = block([[matrix, border.T], [border, -errors.take(bordering, bordering)]])
    return _ExtendedPrecision(matrix, weights, inverted, bordering)


def _suits_covariances(system: System, given: Sequence[int]) -> bool:
    """Whether the evidence is little; or, where correlated errors make K dense, not much."""
    correlated = any(i != j for i, j in system.errors.nonzero())
    most = _LITTLE_EVIDENCE * (3 if correlated else 1)
    return len(given) <= most and 2 * len(given) <= len(system.names)


def _joint(
    system: System, kept: Sequence[int], given: Sequence[int]
) -> tuple[Matrix, range, range]:
    joint = forms.sandwich(system.structure, system.errors, [*kept, *given])
    return joint, range(len(kept)), range(len(kept), len(kept) + len(given))


def _complement(matrix: Matrix, own: Sequence[int], other: Sequence[int]) -> Matrix:
    parts = matrix.take(own, own), matrix.take(own, other), matrix.take(other, other)
    return forms.schur_complement(*parts)
