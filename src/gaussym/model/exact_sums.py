"""Seen variables that are exact sums of hidden ones, solved for a hidden term each.

In a cross-lagged panel model x = trait + state, so the state is x − trait. That leaves only the
traits to eliminate, where multipliers for the sums would make all the states' covariance dense.
"""

from collections import Counter
from collections.abc import Collection
from typing import Generic, NamedTuple

from gaussym.algebra import DomainMatrix, E, others


class SolvedSums(NamedTuple, Generic[E]):
    """x = basis·x[variables] + shift·c, which leaves only the `equations` of L x = c + e."""

    equations: list[int]
    variables: list[int]
    basis: DomainMatrix[E]
    shift: DomainMatrix[E]


def solved_sums(
    structure: DomainMatrix[E], exact: Collection[int], seen: Collection[int]
) -> SolvedSums[E] | None:
    """Each `exact` equation of a seen variable, solved for a hidden one that no other has.

    Only a coefficient that is a number will do, so that no denominators arise.
    """
    domain, size = structure.domain, structure.width
    counts = Counter(j for i in exact for j in structure.rows[i])
    basis, shift = list(structure.identity(size).rows), list(structure.zeros(size, size).rows)
    solved = {}
    for i in filter(seen.__contains__, exact):
        for j, x in structure.rows[i].items():
            if j not in seen and counts[j] == 1 and domain.is_numeric([{j: x}]):
                rest = {k: y for k, y in structure.rows[i].items() if k != j}
                solved[i], shift[j] = j, {i: domain.reciprocal(x)}
                basis[j] = domain.combination([domain.negate(shift[j][i])], [rest])
                break
    if not solved:
        return None
    variables = others(size, solved.values())
    return SolvedSums(
        others(size, solved),
        variables,
        DomainMatrix(domain, basis, size).columns(variables),
        DomainMatrix(domain, shift, size),
    )
