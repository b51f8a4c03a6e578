"""The groups as the analysis sees them: one observation of each, side by side.

Side by side they have the Jacobian of the groups' own moments, since the moments between groups
are 0 whatever the parameters. Only the count of moments and the weights in the information differ
from those of one model, and the classes here supply those.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property, reduce
from operator import add
from typing import Any

import numpy as np

from gaussym.algebra import Matrix, Scalar, Value, accepting, together
from gaussym.algebra.evaluation.decimals import Array
from gaussym.analysis.arrays import Arithmetic
from gaussym.analysis.estimates import Estimates
from gaussym.analysis.exact_relations import ExactRelations, exact_relations
from gaussym.analysis.information import InformationFormulas
from gaussym.analysis.jacobian import moment_labels
from gaussym.analysis.moment_calls import MomentCall
from gaussym.analysis.observation import Observation
from gaussym.errors import ModelError, listing
from gaussym.expressions.formula import natural
from gaussym.groups.blocks import block_diagonal, stacked
from gaussym.groups.members import in_group, within
from gaussym.model.declarations import Declarations
from gaussym.model.gaussian import Gaussian
from gaussym.model.reading import Reading
from gaussym.model.system import System
from gaussym.printing.notation import is_plain, quoted


class Pooled(Observation):
    """One draw from each group. `members` has the observation of each alone."""

    def __init__(
        self,
        groups: Mapping[str, Gaussian],
        definitions: Mapping[str, Scalar],
        reading: Reading | None,
    ) -> None:
        self.groups = groups
        self.members = {name: Observation(x, tag=f" in {name}") for name, x in groups.items()}
        super().__init__(side_by_side(self.members))
        self.definitions, self.reading = dict(definitions), reading
        self.scales = {
            scale: in_group(variable, group)
            for group, member in self.members.items()
            for scale, variable in member.scales.items()
        }
        estimated = {name for member in self.members.values() for name in member.parameters}
        constants = {name: group for group, x in self.members.items() for name in x.constants}
        for name in estimated.intersection(constants):
            raise ModelError(
                f"{name} is known in the group {constants[name]}, and estimated in another; make "
                "it known in all, or give it another name in one"
            )
        # The definitions may hold constants that no equation does.
        known = {
            name for gaussian in groups.values() for name in gaussian.system.declarations.known
        }
        defining = {name for x in definitions.values() for name in x.parameters}
        self.constants = tuple(sorted({*constants, *(known & defining) - estimated}, key=natural))

    @cached_property
    def relations(self) -> dict[str, ExactRelations]:
        """Each group's own exact relations."""
        return {name: exact_relations(member) for name, member in self.members.items()}

    @property
    def has_means(self) -> bool:
        """Whether any group has a mean structure."""
        return any(member.has_means for member in self.members.values())

    @property
    def free_moments(self) -> int:
        """The sum of the groups' counts. If one has a mean structure, the means of all count."""
        counts = (self.moments(len(x.free)) + x.slopes.rank() for x in self.relations.values())
        return sum(counts) - len(self.scales)

    @property
    def moment_labels(self) -> tuple[str, ...]:
        """The rows of the Jacobian."""
        return tuple(
            in_group(label, group)
            for group, member in self.members.items()
            for label in moment_labels(member.variables, self.has_means)
        )

    def require_moments(self, answer: str) -> None:
        for group, member in self.members.items():
            with within(group):
                member.require_moments(answer)

    def implied(self, moment: MomentCall) -> Scalar:
        """A moment of one group, which is its last argument or stands in each variable's name."""
        function, arguments = moment
        for group, gaussian in self.groups.items():
            ending = in_group("", group)
            if len(arguments) > moment.arity and arguments[-1] == group:
                own = arguments[:-1]
            elif all(x.endswith(ending) for x in arguments):
                own = tuple(x.removesuffix(ending) for x in arguments)
            else:
                continue
            with within(group):
                return MomentCall(function, own).implied(gaussian, self.has_means)
        first = next(iter(self.groups))
        group = first if is_plain(first) else quoted(first)
        example = MomentCall(function, (*arguments[: moment.arity], group))
        raise ModelError(
            f"{moment} names none of the groups {listing(self.groups)}; write it as {example}"
        )

    def check_apart(self, sizes: Mapping[str, Scalar]) -> None:
        for name in (name for size in sizes.values() for name in size.parameters):
            if name in self.parameters:
                raise ModelError(f"{name} is a parameter; give the sample size another name")


def side_by_side(members: Mapping[str, Observation]) -> Gaussian:
    """The joint distribution of one independent draw from each group."""
    systems = [member.system for member in members.values()]
    structure, errors = together(
        block_diagonal([system.structure for system in systems]),
        block_diagonal([system.errors for system in systems]),
    )
    accepted = {name for member in members.values() for name in member.gaussian.accepted_parameters}
    intercepts = accepting(stacked(system.intercepts for system in systems), accepted)
    names = [in_group(x, group) for group, member in members.items() for x in member.system.names]
    drawn = [in_group(x, group) for group, member in members.items() for x in member.variables]
    declared = Declarations()
    for member in members.values():
        declared = declared.adding(member.constants, member.system.declarations.positive)
    system = System(tuple(names), structure, errors, intercepts, declarations=declared)
    return Gaussian(system, tuple(drawn))


class PooledEstimates(Estimates):
    """The groups at some values, whose information is Σ wᵢ Iᵢ for numbers wᵢ."""

    def __init__(
        self, pooled: Pooled, at: Mapping[Any, Value], weights: Mapping[str, Scalar]
    ) -> None:
        free = {group: relations.free for group, relations in pooled.relations.items()}
        super().__init__(pooled, at, [in_group(x, group) for group in free for x in free[group]])
        place = {name: k for k, name in enumerate(pooled.parameters)}
        self._weights = Matrix([[weights[group] for group in free]], pooled.backend)
        self._parts = {
            group: ([place[name] for name in member.parameters], Estimates(member, at, free[group]))
            for group, member in pooled.members.items()
        }

    def information(self, arithmetic: Arithmetic) -> Array:
        """Each group's is computed alone, since the cost grows faster than the size."""
        (weights,) = arithmetic.read(self._weights)
        total = np.full((self._count, self._count), 0 * weights[0])
        for weight, (group, (places, part)) in zip(weights, self._parts.items(), strict=True):
            with within(group):
                total[np.ix_(places, places)] += weight * part.information(arithmetic)
        return total


class PooledFormulas(InformationFormulas):
    """Σ nᵢ Iᵢ as formulas. The moments of different groups' samples are independent."""

    def __init__(
        self, pooled: Pooled, parameters: Sequence[str], sizes: Mapping[str, Scalar]
    ) -> None:
        self.parameters = parameters
        self._parts = [
            (sizes[group], InformationFormulas(member, pooled.relations[group].free, parameters))
            for group, member in pooled.members.items()
        ]
        self.covariance_slopes = stacked(part.covariance_slopes for _, part in self._parts)
        self.mean_slopes = stacked(part.mean_slopes for _, part in self._parts)

    def rows(self, places: Sequence[int]) -> Matrix:
        return reduce(add, (part.rows(places) * size for size, part in self._parts))

    def covariances_spread(self) -> Matrix:
        return block_diagonal([part.covariances_spread() / size for size, part in self._parts])

    def means_spread(self) -> Matrix:
        return block_diagonal([part.means_spread() / size for size, part in self._parts])
