"""A⁻¹ S A⁻ᵀ, the covariance of the x with A x = e, by way of a model without feedback."""

from collections.abc import Sequence

from gaussym.algebra import denominator
from gaussym.algebra.budget import steps
from gaussym.algebra.field import Field, Row, are_polynomials
from gaussym.algebra.linalg import sparse
from gaussym.algebra.linalg.recursion import recursive_covariance
from gaussym.algebra.linalg.solve import solve
from gaussym.algebra.linalg.sparse import Rows
from gaussym.algebra.linalg.structure import blocks, reachable, tear
from gaussym.algebra.relations import vanishes
from gaussym.algebra.transport import once_each


def sandwich(field: Field, matrix: Rows, inner: Rows, wanted: Sequence[int]) -> list[Row]:
    """(A⁻¹ S A⁻ᵀ)[wanted, wanted], for symmetric S and invertible A."""
    needed = reachable(matrix, wanted) if len(wanted) < len(matrix) else range(len(matrix))
    if len(needed) < len(matrix):
        matrix, inner = sparse.take(matrix, needed, needed), sparse.take(inner, needed, needed)
        wanted = sparse.places(wanted, needed)
    size = len(matrix)
    # A few rows of A⁻¹ cost n products for each entry; the recursion makes all n²/2 entries.
    if 2 * len(wanted) < size and len(wanted) ** 2 < 16 * size:
        units = sparse.transpose([{i: field.one} for i in wanted], size)
        columns = solve(field, sparse.transpose(matrix, size), units)
        return sparse.congruence(field, sparse.transpose(columns, len(wanted)), inner)
    full = _over_one_denominator(field, *_recursive_form(field, matrix, inner))
    return full if list(wanted) == list(range(size)) else sparse.take(full, wanted, wanted)


def _recursive_form(field: Field, matrix: Rows, inner: Rows) -> tuple[dict[int, Row], Rows]:
    """Turn A x = e into x = B x + M e without feedback; gives B, and the covariance of M e."""
    entries = sparse.entries(matrix)
    negated = sparse.refilled(field, matrix, once_each(field.negate, entries))
    parents: dict[int, Row] = {}
    mixing: dict[int, Row] = {}
    for block in blocks(matrix):
        rest = block
        if len(block) > 1:
            solved, order = _solved_rows(field, sparse.take(matrix, block, block))
            inside, rest = set(block), [block[k] for k in order]
            outside = [{j: x for j, x in negated[i].items() if j not in inside} for i in block]
            for k, row in solved.items():
                mixing[block[k]] = {block[m]: x for m, x in row.items()}
                (parents[block[k]],) = sparse.multiply(field, [row], outside)
        for i in rest:
            del negated[i][i]
            parents[i] = negated[i]
            if not field.equal(matrix[i][i], field.one):
                mixing[i] = {i: field.reciprocal(matrix[i][i])}
                parents[i] = field.scale(mixing[i][i], negated[i])
    if not mixing:
        return parents, inner
    outer = [mixing.get(i, {i: field.one}) for i in range(len(matrix))]
    return parents, sparse.congruence(field, outer, inner)


def _solved_rows(field: Field, matrix: Rows) -> tuple[dict[int, Row], list[int]]:
    """The rows of A⁻¹ for a few unknowns that cut every loop, and an order for the others.

    With Y = A₁₂ A₂₂⁻¹, which takes only substitution, those rows are (A₁₁ − Y A₂₁)⁻¹ [I, −Y].
    """
    size = len(matrix)
    unsolvable = [i for i, row in enumerate(matrix) if vanishes(field, row.get(i, field.zero))]
    cut, rest = tear(matrix, unsolvable)
    columns, backwards = sparse.transpose(matrix, size), rest[::-1]
    own, crossing = (sparse.take(columns, backwards, among) for among in (backwards, cut))
    weights: list[Row] = [{i: field.one} for i in cut]
    for i, row in zip(backwards, solve(field, own, crossing), strict=True):
        for k, x in row.items():
            weights[k][i] = field.negate(x)
    reduced = sparse.multiply(field, weights, sparse.take(matrix, range(size), cut))
    return dict(zip(cut, solve(field, reduced, weights), strict=True)), rest


def _over_one_denominator(field: Field, parents: dict[int, Row], errors: Rows) -> list[Row]:
    """The recursion. It is linear in the errors' covariance, so a denominator can wait outside.

    That pays if nearly every result has it, and it is no longer than the longest one it replaces.
    """
    fractional: set[int] = set()
    for i, weights in parents.items():
        if not (are_polynomials(errors[i].values()) and fractional.isdisjoint(weights)):
            fractional.add(i)
    parts = [field.parts(x) for x in sparse.entries(errors)] if fractional else []
    factors = [d.factors.keys() for _, d in parts]
    if (
        4 * len(fractional) <= 3 * len(errors)
        or not are_polynomials(sparse.entries(list(parents.values())))
        or len(set().union(*factors)) > max(map(len, factors))
    ):
        return recursive_covariance(field, parents, errors)
    distinct = list(dict.fromkeys(d for _, d in parts))
    below, multipliers = denominator.common(field.ring, distinct)
    multiplier = dict(zip(distinct, multipliers, strict=True))
    cleared = (field.ring.multiply(p, multiplier[d]) for p, d in parts)
    numerators = recursive_covariance(field, parents, sparse.refilled(field, errors, cleared))
    return sparse.mirror(
        [
            {k: field.quotient(p, below) for k, p in row.items() if k <= i}
            for i, row in enumerate(steps(numerators, "cancelling"))
        ]
    )
