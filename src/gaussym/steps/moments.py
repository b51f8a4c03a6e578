"""The choices among the algorithms for the moments that suit steps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from gaussym.algebra import DomainMatrix, places
from gaussym.model.moments import Moments
from gaussym.model.query import Query
from gaussym.steps.reading import Reader


@dataclass(frozen=True)
class StepMoments(Moments[int]):
    """`Moments` of a query's equations, which stand in the given `order`.

    Elimination breaks ties by that order. With children before their parents, a variable that tells
    nothing about the others drops out without a trace, and is then computed from its own equation.
    """

    order: Sequence[int] = ()

    @staticmethod
    def of(reader: Reader, query: Query) -> StepMoments:
        structure, errors = reader.matrix(query.matrices[0]), reader.covariance(query.matrices[1])
        order = _children_first(structure) if query.given else list(range(structure.width))
        kept, given, flat = (places(x, order) for x in (query.kept, query.given, query.flat))
        matrices = structure.take(order, order), errors.take(order, order)
        return StepMoments(*matrices, kept, given, flat, places(query.inverted, order), order)

    def mean(self, intercepts: DomainMatrix[int], values: DomainMatrix[int]) -> DomainMatrix[int]:
        return super().mean(intercepts.take(self.order), values)

    @property
    def _suits_covariances(self) -> bool:
        """K is sparse, and its fractions cost steps nothing, so little evidence is no reason."""
        return self._has_dense_numbers


def _children_first(structure: DomainMatrix[int]) -> list[int]:
    """The variables by the length of the longest path into them, from the longest down."""
    depths: dict[int, int] = {}
    for block in structure.diagonal_blocks():
        parents = (j for i in block for j in structure.rows[i] if j in depths)
        depths |= dict.fromkeys(block, 1 + max(map(depths.__getitem__, parents), default=0))
    return sorted(depths, key=lambda i: (-depths[i], i))
