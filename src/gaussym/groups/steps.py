"""`Groups.steps`: the questions about all groups together, put to the domain of steps."""

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import add
from typing import Any

from gaussym.algebra import DomainMatrix, Value
from gaussym.analysis.exact_relations import exact_relations
from gaussym.analysis.restricted import require_moments
from gaussym.groups.members import within
from gaussym.groups.named import NamedModels
from gaussym.groups.sizes import Sizes
from gaussym.resources.budget import derivation
from gaussym.steps.information import Information, putting_in
from gaussym.steps.reading import Reader
from gaussym.steps.recording import recording
from gaussym.steps.result import Steps
from gaussym.steps.sensitivity import Sensitivity


class GroupSteps:
    """The methods of `Groups` that can grow large, each giving `Steps`, for the same arguments.

    >>> import gaussym as gs
    >>> gs.Groups.from_lavaan("y ~ c(a, b)*x").steps.fisher_information().shape
    (10, 10)
    """

    def __init__(self, groups: NamedModels[Any]) -> None:
        self._groups = groups

    def __repr__(self) -> str:
        return "<steps of groups: call one of jacobian(), fisher_information(), delta_variance()>"

    @derivation
    def jacobian(self) -> Steps:
        """∂(vech V, μ)/∂θ of each group, one below the other.

        >>> import gaussym as gs
        >>> gs.Groups({"a": gs.Model.parse("y = N(0, s^2)")}).steps.jacobian()
        J[`var(y) in a`,s] = 2*s
        """
        for name, model in self._groups.items():
            with within(name):
                require_moments(model, "moments to differentiate")
        pooled = self._groups.pooled()
        names = pooled.own_parameters
        with recording(pooled.gaussian) as reader:
            parts = [Sensitivity(reader, x, x.variables, names) for x in pooled.members.values()]
            jacobian = DomainMatrix.block([[part.jacobian(pooled.has_means)] for part in parts])
            return reader.result("J", jacobian, pooled.moment_labels, names)

    @derivation
    def fisher_information(
        self, at: Mapping[Any, Value] | None = None, n: Sizes | None = None
    ) -> Steps:
        """I = Σ nᵢ Iᵢ, with the values `at` put in.

        >>> import gaussym as gs
        >>> gs.Groups({"a": gs.Model.parse("y = N(m, 1)")}).steps.fisher_information()
        I[m,m] = n_a
        """
        return self._information(at, n).matrix()

    @derivation
    def delta_variance(
        self, expression: Value, at: Mapping[Any, Value] | None = None, n: Sizes | None = None
    ) -> Steps:
        """∇gᵀ (Σ nᵢ Iᵢ)⁻¹ ∇g, with the values `at` put in.

        >>> import gaussym as gs
        >>> gs.Groups({"a": gs.Model.parse("y = N(m, 1)")}).steps.delta_variance("m")
        variance = 1/n_a
        """
        return self._information(at, n).delta_variance(expression)

    def _information(self, at: Mapping[Any, Value] | None, n: Sizes | None) -> Information:
        pooled, at = self._groups.pooled(), self._groups.spread(at)
        sizes = self._groups.sizes_of(n)
        pooled.check_apart(sizes)

        def weighted(reader: Reader, group: str, names: Sequence[str]) -> DomainMatrix[int]:
            member, free = pooled.members[group], pooled.relations[group].free
            own = Sensitivity(reader, member, free, names, putting_in(at)).information()
            size = reader.value(sizes[group])
            rows = [{i: size} for i in range(len(names))]
            return DomainMatrix(reader.domain, rows, len(names)) @ own

        def about(reader: Reader, names: Sequence[str]) -> DomainMatrix[int]:
            return reduce(add, (weighted(reader, group, names) for group in sizes))

        return Information(pooled, exact_relations(pooled), at, about)
