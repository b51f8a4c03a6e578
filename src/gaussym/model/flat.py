"""What flat priors leave open, and what some variables settle of it.

With flat errors β, x = x₀ + A β for A = L⁻¹[:, flat]. The columns of A span the *flat directions*:
the moves of x that change no other equation. Everything here is the limit of β ~ N(0, κI) as κ
grows. A distribution is *proper* if no flat direction moves its variables but not the given ones.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from gaussym.algebra import (
    DomainMatrix,
    Matrix,
    Scalar,
    at_a_point,
    identity,
    others,
    row_basis,
    unify,
)
from gaussym.errors import ImproperError, listing
from gaussym.model.system import ALL, System


def flat_directions(system: System, fixed: Collection[str] = ()) -> Matrix:
    """Independent columns that span the flat directions along which the `fixed` variables stay.

    Mostly there are none, which a rank at one point proves without any formula for A.
    """
    size = len(system.names)
    free = others(size, (system.index[name] for name in fixed))
    moves = system.structure.take(others(size, system.flat_rows), free).null_space()
    return identity(size, moves.backend).take(ALL, free) @ moves


def anchors_among(system: System, names: Sequence[str]) -> list[str]:
    """The first of these variables that settle as much of the flat errors as they all do."""
    moves = flat_directions(system).take([system.index[name] for name in names])
    return [names[k] for k in row_basis(moves)]


def seen_by(system: System, names: Collection[str]) -> System:
    """Equations that give these variables the same distribution, and whose flat errors they settle.

    A flat error that they do not feel, or cannot tell from earlier ones, is fixed at 0.
    """
    if not system.flat:
        return system
    rows = system.flat_rows[::-1]
    unseen = row_basis(system.structure.take(rows) @ flat_directions(system, names))
    if not unseen:
        return system
    flat = system.flat.difference(system.names[rows[k]] for k in unseen)
    return replace(system, flat=flat, undirected=None)


def require_proper(system: System, kept: Sequence[str], given: Sequence[str]) -> None:
    """Refuse if a flat prior leaves one of the kept variables with an infinite variance."""
    if not system.flat:
        return
    free = others(len(system.names), (system.index[name] for name in given))
    rows = others(len(system.names), system.flat_rows)
    # Where these equations have full rank at a point, what moves there moves in general. So a
    # refusal mostly needs no formula for the directions, which can be as long as a covariance.
    residues = at_a_point(system.structure) if len(rows) < len(free) else None
    if residues is not None and residues.take(rows, free).rank() == len(rows):
        _require_unmoved(system, residues, kept, given)
    _require_unmoved(system, unify(system.structure)[1][0], kept, given)


def _require_unmoved(
    system: System, structure: DomainMatrix[Any], kept: Sequence[str], given: Sequence[str]
) -> None:
    """Refuse if a flat direction of this L, in any domain, moves a kept variable."""
    size, is_zero = len(system.names), structure.domain.is_zero
    free = others(size, (system.index[name] for name in given))
    moves = structure.take(others(size, system.flat_rows), free).null_space()
    directions = structure.identity(size).columns(free) @ moves
    moved = directions.take([system.index[name] for name in kept])
    if not (anchors := [kept[k] for k in moved.row_basis()]):
        return
    evidence = f" given {listing(given, 4)}" if given else ""
    if system.undirected:
        cause, remedy = "K is singular", f"condition on {listing(anchors)}, or on other variables"
    else:
        felt = sorted({j for row in moved.rows for j, x in row.items() if not is_zero(x)})
        errors = structure.take(system.flat_rows) @ directions.columns(felt)
        pairs = zip(system.flat_rows, errors.rows, strict=True)
        priors = [system.names[i] for i, row in pairs if not all(map(is_zero, row.values()))]
        cause = f"the prior of {listing(priors)} is flat"
        them = "it" if len(priors) == 1 else "them"
        remedy = f"condition on {listing(priors)}, or on variables that measure {them}"
    raise ImproperError(
        f"the distribution is improper: {anchors[0]} has an infinite variance{evidence}, since "
        f"{cause}; {remedy}, with given(...) or --given, or ask for the precision, which exists"
    )


def flat_volume(system: System, names: Collection[str]) -> Scalar:
    """What the flat errors that `seen_by` fixes at 0 contribute to det V[names, names].

    Let X be the rows of A for these variables, and write X = X₁ C with the columns X₁ of the
    errors that stay flat. Then X Xᵀ = X₁ (C Cᵀ) X₁ᵀ, and the factor is det C Cᵀ. With the errors U
    for which X U = 0, and their rows U₂ for the fixed errors, that is det UᵀU / (det U₂)².

    A singular K has no flat errors of its own. It is the limit of K + I/κ, so lengths are those of
    the directions themselves, which gives the product of its eigenvalues above 0.
    """
    unseen = flat_directions(system, names)
    errors = system.structure.take(system.flat_rows[::-1]) @ unseen
    fixed = errors.take(row_basis(errors)).det_scalar() ** 2
    if not system.undirected:
        return (errors.T @ errors).det_scalar() / fixed
    every, unseen = (x.take(system.undirected.rows) for x in (flat_directions(system), unseen))
    scale = every.take(system.flat_rows).det_scalar() ** 2 / (every.T @ every).det_scalar()
    return (unseen.T @ unseen).det_scalar() * scale / fixed
