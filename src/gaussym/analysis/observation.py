"""What the questions need to know of a Gaussian: what is observed, and what is to be estimated."""

from collections.abc import Sequence
from functools import cached_property

from gaussym.algebra import (
    Matrix,
    Scalar,
    Value,
    accepted,
    accepting,
    assuming_positive,
    block,
    block_diagonal,
    diagonal,
    together,
    zeros,
)
from gaussym.analysis.equations import Equations
from gaussym.analysis.moment_calls import MomentCall, with_moments
from gaussym.analysis.restricted import require_moments, restricted
from gaussym.errors import ModelError, listing, unknown
from gaussym.expressions.formula import fresh_name, natural
from gaussym.expressions.tree import Symbol
from gaussym.model.combinations import weights_of
from gaussym.model.definitions import without_definitions
from gaussym.model.evidence import Evidence
from gaussym.model.gaussian import Gaussian
from gaussym.model.model import Model
from gaussym.model.system import ALL, System


class Observation:
    """One draw of a model's observed variables, or of all variables of any other Gaussian.

    The `parameters` are the names in the equations that are estimated. The `constants` are declared
    known or stand only in given values, so nothing is differentiated in them. `joint` holds the
    equations of the variables, of the given ones, and of their ancestors. Under flat priors, the
    `gaussian` is that of the error contrasts.

    A fixed total variance only chooses a variable's unit, which data must estimate as well. So the
    `parameters` begin with the `scales`, the logarithms of factors on such variables, which are 0
    here. Results show only the model's `own_parameters`. A `tag` tells one sample's scales from
    another's.
    """

    def __init__(self, gaussian: Gaussian, tag: str = "") -> None:
        model = gaussian if isinstance(gaussian, Model) else None
        self.variables = model.observed if model else gaussian.variables
        involved = [*self.variables, *gaussian.evidence.names]
        # A parameter that the error contrasts do not feel is still one, and is not identified.
        names = set(gaussian.system.ancestral(involved).parameters if gaussian.system.flat else ())
        self._stated = gaussian
        gaussian = restricted(gaussian, self.variables)
        self.gaussian, self.backend = gaussian, gaussian.backend
        self.definitions = model.defined_scalars if model else {}
        self.reading = gaussian.reading
        self.joint = gaussian.system.ancestral([*gaussian.variables, *gaussian.evidence.names])
        names |= self.joint.parameters
        known = self.joint.declarations.known
        self.own_parameters = tuple(sorted(names - known, key=natural))
        self._tag = tag
        given = set(gaussian.evidence.informative.values.parameters)
        defining = {name for x in self.definitions.values() for name in x.parameters}
        constants = (given - names) | (known & (names | defining))
        self.constants = tuple(sorted(constants, key=natural))

    @cached_property
    def scales(self) -> dict[str, str]:
        """The variable of each scale."""
        taken = self.joint.parameters
        return {fresh_name(f"the scale of {x}{self._tag}", taken): x for x in self._rescaled()}

    @property
    def parameters(self) -> tuple[str, ...]:
        return (*self.scales, *self.own_parameters)

    @cached_property
    def system(self) -> System:
        """Equations under which the variables have their distribution, with nothing left given."""
        evidence = self.gaussian.evidence.informative
        return _conditioned(self.joint, evidence) if evidence.names else self.joint

    @cached_property
    def equations(self) -> Equations:
        return Equations(self.system)

    @cached_property
    def joint_equations(self) -> Equations:
        return self.equations if self.system is self.joint else Equations(self.joint)

    @property
    def positions(self) -> list[int]:
        """The places of the variables, which are the same in `joint` and in `system`."""
        return [self.joint.index[name] for name in self.variables]

    @property
    def has_means(self) -> bool:
        """Whether there is a mean structure: lavaan's, or an intercept or given value but 0."""
        is_stated = self.reading is not None and self.reading.has_means
        return is_stated or bool(self.system.intercepts.nonzero())

    def moments(self, variables: int) -> int:
        """How many variances, covariances and means so many variables have."""
        return variables * (variables + 1) // 2 + (variables if self.has_means else 0)

    def expression(self, expression: Value) -> Scalar:
        """A function of the parameters, in which constants, defined names and moments may stand."""
        symbols = [*self.own_parameters, *self.constants]
        known = [*symbols, *self.definitions]
        if isinstance(expression, str) and expression in known:
            expression = Symbol(expression)
        value = with_moments(expression, self.implied, self.backend)
        value = without_definitions(value, self.definitions, symbols)
        # An intervention may have taken a definition's parameter out of the equations.
        defining = {name for x in self.definitions.values() for name in x.parameters}
        for name in value.parameters:
            if name not in symbols and name not in defining:
                raise ModelError(unknown("parameter", name, known))
        return assuming_positive(value, self.joint.declarations.positive)

    def require_moments(self, answer: str) -> None:
        """Refuse an answer in the observed moments, if a flat prior makes some of them infinite."""
        require_moments(self._stated, answer)

    def implied(self, moment: MomentCall) -> Scalar:
        """A covariance or a mean, as a formula in the parameters."""
        return moment.implied(self._stated, self.has_means)

    def by_parameter(self, matrix: Matrix, rows: Sequence[str]) -> Matrix:
        """A result with a column for each parameter, whose `subs` takes all the model's names."""
        sources = (*self.gaussian.system.matrices, self.gaussian.evidence.values)
        known = accepted(*sources)
        return accepting(matrix.named(rows, self.own_parameters), known)

    def _rescaled(self) -> list[str]:
        """The variables with a fixed total variance, but for exact functions of the others."""
        declared = self.joint.declarations
        if not (fixed := declared.rescaled.intersection(self.joint.names)):
            return []
        weights, _ = self.system.relations(self.positions)
        exact = set(determined(self.system, self.positions, weights))
        free = [name for j, name in enumerate(self.variables) if j not in exact]
        for name in filter(declared.expressions.__contains__, free):
            if mixed := [x for x in weights_of(self.gaussian, name) if x in fixed]:
                raise ModelError(
                    f"{name} is in the units of {listing(mixed)}, which a total variance has fixed "
                    f"and the data must estimate; keep {listing(mixed)} in place of the expression"
                )
        return [name for name in free if name in fixed]


def determined(system: System, positions: Sequence[int], weights: Matrix) -> list[int]:
    """For each exact relation among some variables, the place of one that the others give."""
    # Of the variables in a relation, the last one without an error counts as determined.
    involved = {j for _, j in weights.nonzero()}
    noisy = {i for i, _ in system.errors.nonzero()}
    chosen: list[int] = []
    for j in sorted(involved, key=lambda j: (positions[j] in noisy, -j)):
        if len(chosen) < weights.shape[0] and weights.take(ALL, [*chosen, j]).rank() > len(chosen):
            chosen.append(j)
    return chosen


def _conditioned(system: System, evidence: Evidence) -> System:
    """Equations whose solution x has the conditional distribution, by Matheron's rule.

    A draw of the errors is moved by Ω r, just so far that the given variables take their values:

        L x − Ω r = c + e,      xᵢ = value if i is given,      (Lᵀ r)ᵢ = 0 if it is not.

    The multipliers r are further variables. Every cell is a cell of L, Ω or c or a value, so all
    that works on a system works on the conditional distribution, without a formula for it.
    """
    size, backend = len(system.names), system.structure.backend
    values = {
        system.index[name]: evidence.values.scalar(k) for k, name in enumerate(evidence.names)
    }
    given = diagonal([int(i in values) for i in range(size)], backend)
    free = diagonal([int(i not in values) for i in range(size)], backend)
    structure = block([[system.structure, -system.errors], [given, free @ system.structure.T]])
    errors = block_diagonal([system.errors, zeros(size, size, backend)])
    column = Matrix.from_entries((size, 1), {(i, 0): x for i, x in values.items()}, backend)
    names = (*system.names, *(fresh_name(f"multiplier {i}", system.index) for i in range(size)))
    structure, errors = together(structure, errors)
    intercepts = block([[system.intercepts], [column]])
    return System(names, structure, errors, intercepts, declarations=system.declarations)
