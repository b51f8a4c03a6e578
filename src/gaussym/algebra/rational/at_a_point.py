"""A matrix of formulas at one point, modulo a prime: quick bounds on its rank and null space."""

from __future__ import annotations

from fractions import Fraction
from random import Random
from typing import TYPE_CHECKING

from gaussym.algebra.domain import Row, Rows, stored_entries
from gaussym.algebra.linalg import elimination, sparse
from gaussym.algebra.linalg.matrix import DomainMatrix
from gaussym.algebra.prime_field import PrimeField
from gaussym.algebra.rational.entry import Entry
from gaussym.algebra.rational.radicals import calls_in
from gaussym.algebra.rational.ring import Polynomial

if TYPE_CHECKING:
    from gaussym.algebra.rational.field import Field

RESIDUES = PrimeField(2**31 - 1)
LEAST_SPARSE_WIDTH = 32


def residues(field: Field, matrix: Rows[Entry], width: int) -> DomainMatrix[int] | None:
    """The matrix at a point modulo a prime, unless it has calls or a pole there."""
    rows = None if has_calls(field, matrix) else residue_rows(field, matrix)
    return DomainMatrix(RESIDUES, list(rows), width) if rows else None


def rank_at_a_point(field: Field, matrix: Rows[Entry] | Rows[Polynomial], width: int) -> int:
    """No more than the true rank."""
    return elimination.rank(RESIDUES, residue_rows(field, matrix), width)


def small_null_space(field: Field, matrix: Rows[Entry], width: int) -> list[Row[Entry]] | None:
    """A basis of small numbers for a large, sparse matrix, as sums and differences have.

    An exact elimination passes through long numbers or formulas even if the answer is short. The
    null space at a point is no smaller than the true one, so if its vectors hold, they are all.
    """
    if width < LEAST_SPARSE_WIDTH or sparse.is_dense(matrix, width) or has_calls(field, matrix):
        return None
    basis = []
    for vector in elimination.null_space(RESIDUES, residue_rows(field, matrix), width):
        fractions = {j: RESIDUES.small_fraction(x) for j, x in vector.items()}
        basis.append({j: field.number(x) for j, x in fractions.items() if x is not None})
        if len(basis[-1]) < len(vector):
            return None
    return None if any(field.product(matrix, sparse.transpose(basis, width))) else basis


def has_calls(field: Field, matrix: Rows[Entry]) -> bool:
    """Calls may obey relations that residues drawn for them do not."""
    polynomials = field.polynomials(stored_entries(matrix)) if field.calls else ()
    return any(calls_in(field, p) for p in polynomials)


def residue_rows(field: Field, matrix: Rows[Entry] | Rows[Polynomial]) -> Rows[int]:
    """The residues at fixed values of the generators; no rows at all if that is a pole."""
    ring, prime = field.ring, RESIDUES.prime
    parts = [field.parts(x) for row in matrix for x in row.values()]
    numerators, denominators = [p for p, _ in parts], [d.expanded(ring) for _, d in parts]
    distinct = {id(p): p for p in numerators + denominators}
    polynomials = list(distinct.values())
    if field.generators:
        random = Random(0)
        point = {i: Fraction(random.randint(2, 999)) for i in range(ring.generators)}
        pairs = ring.specialize(polynomials, point)
    else:
        pairs = [(p, 1) for p in polynomials]
    # The point is whole, so each scale divides its value.
    wholes = ((ring.backend.integer(p) or 0) // scale for p, scale in pairs)
    residue = {key: value % prime for key, value in zip(distinct, wholes, strict=True)}
    tops, bottoms = [residue[id(p)] for p in numerators], [residue[id(p)] for p in denominators]
    if not all(bottoms):
        return []
    over = {x: RESIDUES.reciprocal(x) for x in set(bottoms)}
    values = (top * over[bottom] % prime for top, bottom in zip(tops, bottoms, strict=True))
    return sparse.refilled(RESIDUES, matrix, values)
