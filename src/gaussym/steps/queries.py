"""`Gaussian.steps`: the questions, put to the domain of steps."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from gaussym.algebra import DomainMatrix, Value
from gaussym.analysis.delta import sample_size
from gaussym.analysis.exact_relations import exact_relations
from gaussym.analysis.jacobian import moment_labels
from gaussym.analysis.observation import Observation
from gaussym.analysis.restricted import require_moments
from gaussym.model.correlation import no_scale
from gaussym.model.density.likelihood import score_parameters
from gaussym.model.density.problem import density_problem
from gaussym.model.fixed import value_symbols
from gaussym.model.gaussian import Gaussian
from gaussym.model.pairs import regression_query
from gaussym.model.query import Query
from gaussym.model.variables import Variables
from gaussym.resources.budget import derivation
from gaussym.steps.density import log_density
from gaussym.steps.derivatives import gradient
from gaussym.steps.information import Information, putting_in
from gaussym.steps.moments import StepMoments
from gaussym.steps.reading import Reader
from gaussym.steps.recording import recording
from gaussym.steps.result import Steps
from gaussym.steps.sensitivity import Sensitivity


class StepQueries:
    """The methods of a `Gaussian` that can grow large, each giving `Steps` and not a `Matrix`.

    They take the same arguments, and run the same algorithms.

    >>> import gaussym as gs
    >>> gs.dlm(1).marginal("y1").steps.log_density()
    t1 = b^2*(a^2*v2 + v2) + w2
    log_density = -(log(2*pi()) + log(t1) + y1^2/t1)/2
    """

    def __init__(self, gaussian: Gaussian) -> None:
        self._gaussian = gaussian

    def __repr__(self) -> str:
        questions = ", ".join(f"{name}()" for name in vars(StepQueries) if name[0] != "_")
        return f"<steps of a Gaussian: call one of {questions}>"

    @derivation
    def mean(self) -> Steps:
        """μ = L⁻¹c, as a column; given x₂, it is μ₁ + V₁₂ V₂₂⁻¹ (x₂ − μ₂).

        >>> import gaussym as gs
        >>> gs.ar1(1).given("x0").steps.mean()
        mean[x1] = a*x0
        """
        gaussian, query = self._gaussian, self._gaussian.query()
        with recording(self._gaussian) as reader:
            query.require_proper()
            inputs = query.matrices[2], gaussian.evidence.informative.values
            mean = StepMoments.of(reader, query).mean(*map(reader.matrix, inputs))
            return reader.result("mean", mean, gaussian.variables)

    @derivation
    def covariance(self) -> Steps:
        """V = L⁻¹ Ω L⁻ᵀ; given x₂, it is V₁₁ − V₁₂ V₂₂⁻¹ V₂₁.

        >>> import gaussym as gs
        >>> gs.ar1(1).given("x0").steps.covariance()
        V[x1,x1] = v2
        """
        with recording(self._gaussian) as reader:
            return reader.symmetric("V", _covariance(reader, self._gaussian.query()))

    @derivation
    def precision(self) -> Steps:
        """K = V⁻¹.

        >>> import gaussym as gs
        >>> gs.ar1(1).marginal("x1").steps.precision()
        K[x1,x1] = 1/(a^2*v2 + v2)
        """
        query = self._gaussian.query()
        query.require_free([*query.kept, *query.given], "there is no precision matrix")
        with recording(self._gaussian) as reader:
            precision = StepMoments.of(reader, query).precision()
            if len(query.kept) + len(query.given) == len(query.system.names):
                reader.note_stable()  # no variable is eliminated, and Ω has an L D Lᵀ
            return reader.symmetric("K", precision)

    @derivation
    def correlation(self) -> Steps:
        """Vᵢⱼ / (√Vᵢᵢ √Vⱼⱼ).

        >>> import gaussym as gs
        >>> gs.ar1(1).steps.correlation().compile()(a=0.75, v2=1).round(9).tolist()
        [[1.0, 0.6], [0.6, 1.0]]
        """
        with recording(self._gaussian) as reader:
            domain, covariance = reader.domain, _covariance(reader, self._gaussian.query())
            scales = []
            for i, variance in enumerate(_diagonal(covariance)):
                if domain.is_zero(variance):
                    raise no_scale(self._gaussian.variables[i])
                root = self._deviation(reader, self._gaussian.variables[i], variance)
                reader.variances.add(root)
                scales.append({i: domain.reciprocal(root)})
            scaled = DomainMatrix(domain, scales, len(scales)).congruence(covariance)
            rows = [row | {i: domain.one} for i, row in enumerate(scaled.rows)]
            return reader.symmetric("corr", DomainMatrix(domain, rows, len(rows)))

    @derivation
    def regression(self, y: Variables, on: Variables) -> Steps:
        """The slopes V₂₂⁻¹ V₂₁ of y on some variables: a row for each of those.

        >>> import gaussym as gs
        >>> gs.ar1(1).steps.regression("x1", on="x0")
        slope[x0,x1] = a
        """
        query, outcomes, predictors = regression_query(self._gaussian, y, on)
        query.require_free(query.given, "the slopes are not determined")
        query.require_proper()
        with recording(self._gaussian) as reader:
            slopes = StepMoments.of(reader, query).slopes(len(predictors))
            return reader.result("slope", slopes.T, predictors, outcomes)

    @derivation
    def log_density(self) -> Steps:
        """log N(x; μ, V), in names for the values as `given` makes them.

        >>> Gaussian.from_moments(["m"], [["v"]], ["x"]).steps.log_density()
        log_density = -(log(2*pi()) + log(v) + (x - m)^2/v)/2
        """
        with recording(self._gaussian) as reader:
            return reader.column("log_density", [self._log_density(reader)])

    @derivation
    def score(self) -> Steps:
        """∂ log N(x; μ, V)/∂θ, in reverse mode: a column, by parameter.

        >>> Gaussian.from_moments(["m"], [[1]], ["x"]).steps.score()
        score[m] = x - m
        """
        names = tuple(score_parameters(self._gaussian))
        with recording(self._gaussian) as reader:
            density = self._log_density(reader)
            return reader.column("score", gradient(reader.domain, density, names), names)

    @derivation
    def jacobian(self) -> Steps:
        """∂(vech V, μ)/∂θ: a row for each observed moment, and a column for each parameter.

        >>> Gaussian.from_moments([0], [["s^2"]], ["x"]).steps.jacobian()
        J[`var(x)`,s] = 2*s
        """
        require_moments(self._gaussian, "moments to differentiate")
        observation = Observation(self._gaussian)
        observation.scales = {}  # They have no columns here.
        names = observation.own_parameters
        with recording(self._gaussian) as reader:
            sensitivity = Sensitivity(reader, observation, observation.variables, names)
            jacobian = sensitivity.jacobian(observation.has_means)
            labels = moment_labels(observation.variables, observation.has_means)
            return reader.result("J", jacobian, tuple(labels), names)

    @derivation
    def fisher_information(self, at: Mapping[Any, Value] | None = None) -> Steps:
        """I[p, q] = ½ tr(K ∂ₚV K ∂_qV) + ∂ₚμᵀ K ∂_qμ, with the values `at` put in.

        >>> Gaussian.from_moments(["m"], [[4]]).steps.fisher_information()
        I[m,m] = 1/4
        """
        return self._information(at).matrix()

    @derivation
    def delta_variance(
        self, expression: Value, at: Mapping[Any, Value] | None = None, n: Value = "n"
    ) -> Steps:
        """∇gᵀ I⁻¹ ∇g / n, with the values `at` put in. With I = L D Lᵀ, it is a sum of squares.

        >>> Gaussian.from_moments(["m"], [[4]]).steps.delta_variance("m^2")
        variance = 16*m^2/n
        """
        size = sample_size(self._gaussian, n, at is None)
        return self._information(at).delta_variance(expression, size)

    def _information(self, at: Mapping[Any, Value] | None) -> Information:
        observation = Observation(self._gaussian)
        relations = exact_relations(observation)

        def about(reader: Reader, names: Sequence[str]) -> DomainMatrix[int]:
            sensitivity = Sensitivity(reader, observation, relations.free, names, putting_in(at))
            return sensitivity.information()

        return Information(observation, relations, at, about)

    def _deviation(self, reader: Reader, name: str, variance: int) -> int:
        """The root of a variance. That of an error alone is a formula, in which √(σ²) may be σ."""
        system, domain = self._gaussian.system, reader.domain
        if variance == domain.one:
            return variance
        if positive := system.declarations.positive:
            own = system.finite_errors.scalar(system.index[name], system.index[name])
            if positive.intersection(own.parameters) and reader.value(own) == variance:
                return reader.value(own.apply("sqrt"))
        return domain.call("sqrt", variance)

    def _log_density(self, reader: Reader) -> int:
        gaussian = self._gaussian
        own = map(reader.domain.name, value_symbols(gaussian, gaussian.variables).values())
        given = (row.get(0, 0) for row in reader.matrix(gaussian.evidence.informative.values).rows)
        return log_density(reader, density_problem(gaussian), [*own, *given])


def _covariance(reader: Reader, query: Query) -> DomainMatrix[int]:
    query.require_proper()
    return StepMoments.of(reader, query).covariance()


def _diagonal(matrix: DomainMatrix[int]) -> list[int]:
    return [row.get(i, 0) for i, row in enumerate(matrix.rows)]
