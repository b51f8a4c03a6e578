"""`Gaussian.steps`: the questions, put to the domain of steps."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from gaussym.algebra import DomainMatrix, Matrix, Scalar, SingularError, Value, ldl, substituted
from gaussym.analysis.delta import estimand_gradient, sample_size
from gaussym.analysis.exact_relations import ExactRelations, exact_relations
from gaussym.analysis.information import require_finite_information
from gaussym.analysis.jacobian import moment_labels
from gaussym.analysis.observation import Observation
from gaussym.analysis.restricted import require_moments
from gaussym.arguments import Names
from gaussym.errors import SingularMatrixError
from gaussym.model.correlation import no_scale, variance_parameters
from gaussym.model.density.likelihood import score_parameters
from gaussym.model.density.problem import density_problem
from gaussym.model.fixed import value_symbols
from gaussym.model.gaussian import Gaussian
from gaussym.model.pairs import regression_query
from gaussym.model.query import Query
from gaussym.model.system import ALL
from gaussym.model.variables import Variables
from gaussym.resources.budget import derivation
from gaussym.steps.density import log_density
from gaussym.steps.derivatives import gradient
from gaussym.steps.graph import Derivation
from gaussym.steps.moments import StepMoments
from gaussym.steps.reading import Reader
from gaussym.steps.result import Steps
from gaussym.steps.sensitivity import Sensitivity

Information = Callable[[Reader, Sequence[str]], DomainMatrix[int]]
"""Derives the information about these parameters."""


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
        gaussian, query = self._gaussian, self._query()
        with self._reading() as reader:
            query.require_proper()
            inputs = query.matrices[2], gaussian.evidence.informative.values
            mean = StepMoments.of(reader, query).mean(*map(reader.matrix, inputs))
            return self._result(reader, "mean", mean, gaussian.variables)

    @derivation
    def covariance(self) -> Steps:
        """V = L⁻¹ Ω L⁻ᵀ; given x₂, it is V₁₁ − V₁₂ V₂₂⁻¹ V₂₁.

        >>> import gaussym as gs
        >>> gs.ar1(1).given("x0").steps.covariance()
        V[x1,x1] = v2
        """
        with self._reading() as reader:
            return self._symmetric(reader, "V", _covariance(reader, self._query()))

    @derivation
    def precision(self) -> Steps:
        """K = V⁻¹.

        >>> import gaussym as gs
        >>> gs.ar1(1).marginal("x1").steps.precision()
        K[x1,x1] = 1/(a^2*v2 + v2)
        """
        query = self._query()
        query.require_free([*query.kept, *query.given], "there is no precision matrix")
        with self._reading() as reader:
            precision = StepMoments.of(reader, query).precision()
            if len(query.kept) + len(query.given) == len(query.system.names):
                reader.note_stable()  # no variable is eliminated, and Ω has an L D Lᵀ
            return self._symmetric(reader, "K", precision)

    @derivation
    def correlation(self) -> Steps:
        """Vᵢⱼ / (√Vᵢᵢ √Vⱼⱼ).

        >>> import gaussym as gs
        >>> gs.ar1(1).steps.correlation().compile()(a=0.75, v2=1).round(9).tolist()
        [[1.0, 0.6], [0.6, 1.0]]
        """
        with self._reading() as reader:
            domain, covariance = reader.domain, _covariance(reader, self._query())
            scales = []
            for i, variance in enumerate(_diagonal(covariance)):
                if domain.is_zero(variance):
                    raise no_scale(self._gaussian.variables[i])
                root = self._deviation(reader, self._gaussian.variables[i], variance)
                reader.variances.add(root)
                scales.append({i: domain.reciprocal(root)})
            scaled = DomainMatrix(domain, scales, len(scales)).congruence(covariance)
            rows = [row | {i: domain.one} for i, row in enumerate(scaled.rows)]
            return self._symmetric(reader, "corr", DomainMatrix(domain, rows, len(rows)))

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
        with self._reading() as reader:
            slopes = StepMoments.of(reader, query).slopes(len(predictors))
            return self._result(reader, "slope", slopes.T, predictors, outcomes)

    @derivation
    def log_density(self) -> Steps:
        """log N(x; μ, V), in names for the values as `given` makes them.

        >>> Gaussian.from_moments(["m"], [["v"]], ["x"]).steps.log_density()
        log_density = -(log(2*pi()) + log(v) + (x - m)^2/v)/2
        """
        with self._reading() as reader:
            return self._result(reader, "log_density", _column(reader, self._log_density(reader)))

    @derivation
    def score(self) -> Steps:
        """∂ log N(x; μ, V)/∂θ, in reverse mode: a column, by parameter.

        >>> Gaussian.from_moments(["m"], [[1]], ["x"]).steps.score()
        score[m] = x - m
        """
        names = tuple(score_parameters(self._gaussian))
        with self._reading() as reader:
            density = self._log_density(reader)
            slopes = _column(reader, *gradient(reader.domain, density, names))
            return self._result(reader, "score", slopes, names)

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
        with self._reading() as reader:
            sensitivity = Sensitivity(reader, observation, observation.variables, names)
            jacobian = sensitivity.jacobian(observation.has_means)
            labels = moment_labels(observation.variables, observation.has_means)
            return self._result(reader, "J", jacobian, tuple(labels), names)

    @derivation
    def fisher_information(self, at: Mapping[Any, Value] | None = None) -> Steps:
        """I[p, q] = ½ tr(K ∂ₚV K ∂_qV) + ∂ₚμᵀ K ∂_qμ, with the values `at` put in.

        >>> Gaussian.from_moments(["m"], [[4]]).steps.fisher_information()
        I[m,m] = 1/4
        """
        observation = Observation(self._gaussian)
        relations = exact_relations(observation)
        information = _information(observation, relations, at)
        return self._own_information(observation, relations, information)

    @derivation
    def delta_variance(
        self, expression: Value, at: Mapping[Any, Value] | None = None, n: Value = "n"
    ) -> Steps:
        """∇gᵀ I⁻¹ ∇g / n, with the values `at` put in. With I = L D Lᵀ, it is a sum of squares.

        >>> Gaussian.from_moments(["m"], [[4]]).steps.delta_variance("m^2")
        variance = 16*m^2/n
        """
        observation = Observation(self._gaussian)
        size, relations = sample_size(self._gaussian, n, at is None), exact_relations(observation)
        information = _information(observation, relations, at)
        return self._variance(observation, relations, information, expression, at, size)

    def _own_information(
        self, observation: Observation, relations: ExactRelations, information_about: Information
    ) -> Steps:
        """What the scales leave of the information."""
        names, scales = observation.parameters, len(observation.scales)
        require_finite_information(relations)
        with self._reading() as reader:
            information = information_about(reader, names)
            if scales:
                information = information.schur_complement(range(scales, len(names)), range(scales))
            return self._result(reader, "I", information, names[scales:], names[scales:])

    def _variance(
        self,
        observation: Observation,
        relations: ExactRelations,
        information_about: Information,
        expression: Value,
        at: Mapping[Any, Value] | None,
        size: Scalar | None = None,
    ) -> Steps:
        """∇gᵀ I⁻¹ ∇g, over the `size` unless the information is that of the whole sample."""
        put_in = putting_in(at)
        basis, slopes = estimand_gradient(observation, expression)
        with self._reading() as reader:
            domain, slope = reader.domain, reader.matrix(put_in(slopes))
            information = information_about(reader, basis)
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
            return self._result(reader, "variance", _column(reader, variance))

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

    def _query(self) -> Query:
        return self._gaussian._query()

    @contextmanager
    def _reading(self) -> Iterator[Reader]:
        try:
            yield Reader(self._gaussian.backend)
        except SingularError:
            raise SingularMatrixError(
                "a matrix that must be inverted is singular; check the errors' covariances, and "
                "any values that were put in"
            ) from None

    def _log_density(self, reader: Reader) -> int:
        gaussian = self._gaussian
        own = map(reader.domain.name, value_symbols(gaussian, gaussian.variables).values())
        given = (row.get(0, 0) for row in reader.matrix(gaussian.evidence.informative.values).rows)
        return log_density(reader, density_problem(gaussian), [*own, *given])

    def _symmetric(self, reader: Reader, label: str, matrix: DomainMatrix[int]) -> Steps:
        return self._result(reader, label, matrix, *[self._gaussian.variables] * 2)

    def _result(
        self,
        reader: Reader,
        label: str,
        matrix: DomainMatrix[int],
        rows: Names = None,
        columns: Names = None,
    ) -> Steps:
        gaussian = self._gaussian
        cells = {(i, j): row[j] for i, row in enumerate(matrix.rows) for j in sorted(row)}
        return Steps(
            Derivation.of(reader.domain.steps, cells, reader.variances, reader.stable),
            label,
            (matrix.height, matrix.width),
            rows or None,
            columns or None,
            gaussian.backend,
            gaussian._accepted,
            variance_parameters(gaussian.system) if label == "corr" else frozenset(),
        )


def _covariance(reader: Reader, query: Query) -> DomainMatrix[int]:
    query.require_proper()
    return StepMoments.of(reader, query).covariance()


def _diagonal(matrix: DomainMatrix[int]) -> list[int]:
    return [row.get(i, 0) for i, row in enumerate(matrix.rows)]


def _column(reader: Reader, *entries: int) -> DomainMatrix[int]:
    return DomainMatrix(reader.domain, [{0: x} if x else {} for x in entries], 1)


def _information(
    observation: Observation, relations: ExactRelations, at: Mapping[Any, Value] | None
) -> Information:
    def about(reader: Reader, names: Sequence[str]) -> DomainMatrix[int]:
        return Sensitivity(reader, observation, relations.free, names, putting_in(at)).information()

    return about


def putting_in(at: Mapping[Any, Value] | None) -> Callable[[Matrix], Matrix]:
    return lambda matrix: matrix if at is None else substituted(matrix, at)
