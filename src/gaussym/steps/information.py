"""The Fisher information and the delta method as steps, of one Gaussian or of groups."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from gaussym.algebra import DomainMatrix, Matrix, Scalar, Value, ldl, substituted
from gaussym.analysis.delta import estimand_gradient
from gaussym.analysis.exact_relations import ExactRelations
from gaussym.analysis.information import require_finite_information
from gaussym.analysis.observation import Observation
from gaussym.model.system import ALL
from gaussym.steps.reading import Reader
from gaussym.steps.recording import recording
from gaussym.steps.result import Steps


class Information(NamedTuple):
    """What an observation tells at the values `at`. `about` derives it for some parameters."""

    observation: Observation
    relations: ExactRelations
    at: Mapping[Any, Value] | None
    about: Callable[[Reader, Sequence[str]], DomainMatrix[int]]

    def matrix(self) -> Steps:
        """What the scales leave of the information."""
        names, scales = self.observation.parameters, len(self.observation.scales)
        require_finite_information(self.relations)
        with recording(self.observation.gaussian) as reader:
            information = self.about(reader, names)
            if scales:
                information = information.schur_complement(range(scales, len(names)), range(scales))
            return reader.result("I", information, names[scales:], names[scales:])

    def delta_variance(self, expression: Value, size: Scalar | None = None) -> Steps:
        """∇gᵀ I⁻¹ ∇g, over the `size` unless the information is that of the whole sample."""
        observation, relations, put_in = self.observation, self.relations, putting_in(self.at)
        basis, slopes = estimand_gradient(observation, expression)
        with recording(observation.gaussian) as reader:
            domain, slope = reader.domain, reader.matrix(put_in(slopes))
            information = self.about(reader, basis)
            if relations.parameters:
                places = [observation.parameters.index(name) for name in basis]
                directions = reader.matrix(put_in(relations.slopes.take(ALL, places))).null_space()
                information, slope = directions.T.congruence(information), slope @ directions
            needed = information.dependencies(slope.filled_columns())
            lower, pivots = ldl(information.take(needed, needed))
            whitened = lower.solve(slope.columns(needed).T)
            variance = whitened.T.congruence(pivots.inverse()).rows[0].get(0, 0)
            if size is not None:
                variance = domain.multiply(variance, domain.reciprocal(reader.value(size)))
            return reader.column("variance", [variance])


def putting_in(at: Mapping[Any, Value] | None) -> Callable[[Matrix], Matrix]:
    return lambda matrix: matrix if at is None else substituted(matrix, at)
