"""The Fisher information of one observation of a model's observed variables.

I[p, q] = ½ tr(K ∂ₚV K ∂_qV) + ∂ₚμᵀ K ∂_qμ
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from numbers import Rational, Real
from typing import Any

import numpy as np

from gaussym.algebra import (
    BackendLike,
    Matrix,
    Scalar,
    Value,
    block,
    diagonal,
    inverse_congruence,
    zeros,
)
from gaussym.algebra.evaluation.decimals import Array, precision
from gaussym.analysis.arrays import EXACT, attempts, is_small, too_few_digits
from gaussym.analysis.estimates import Estimates
from gaussym.analysis.exact_relations import ExactRelations, exact_relations
from gaussym.analysis.jacobian import half_vector, triangle
from gaussym.analysis.observation import Observation
from gaussym.errors import SingularMatrixError, TooLargeError, listing
from gaussym.model.gaussian import Gaussian
from gaussym.model.system import ALL
from gaussym.resources.budget import derivation
from gaussym.resources.progress import steps

_FEW_VARIABLES = 16
_NEGLIGIBLE = 12  # digits


@derivation
def fisher_information(gaussian: Gaussian, at: Mapping[Any, Value] | None = None) -> Matrix:
    """The information as formulas, or at some values: exactly, unless one of them is a float."""
    observation = Observation(gaussian)
    names, relations = observation.own_parameters, exact_relations(observation)
    require_finite_information(relations)
    if at is None:
        with advising_values():
            matrix = information_formulas(observation, relations.free)
    else:
        matrix = information_at(observation, relations.free, at)
    return observation.by_parameter(matrix, names)


def information_at(
    observation: Observation, variables: Sequence[str], at: Mapping[Any, Value]
) -> Matrix:
    """The information in these variables at some values."""
    estimates = Estimates(observation, at, variables)
    is_exact = estimates.is_rational and not any(map(_is_float, estimates.values.values()))
    array = estimates.own_information(EXACT) if is_exact else _rounded(estimates)
    return as_matrix(array, observation.backend)


def as_matrix(square: Array, backend: BackendLike) -> Matrix:
    """A square array of numbers, of which only those that are not 0 need to be read."""
    cells = {(i, j): x for i, row in enumerate(square.tolist()) for j, x in enumerate(row) if x}
    return Matrix.from_entries((len(square), len(square)), cells, backend)


def require_finite_information(relations: ExactRelations) -> None:
    if known := relations.parameters:
        raise SingularMatrixError(
            f"the information is infinite, since {listing(known)} can be read off an exact "
            f"relation for {listing(relations.determined)}; put in numbers with subs(...) or "
            "--set, add an error term, or ask for delta_variance or standard_errors"
        )


@contextmanager
def advising_values() -> Iterator[None]:
    """Where formulas grow too large, name the remedy that these questions have of their own."""
    try:
        yield
    except TooLargeError as error:
        cause = re.split(r"[.;] ", str(error))[0]
        _, found, more_memory = str(error).rpartition("--set, or ")
        raise TooLargeError(
            f"{cause}. Give a value for each parameter with at= or --at, which needs no formulas; "
            "for a formula, take the derivation with g.steps or --form steps, or fix some "
            "parameters first with subs(...) or --set" + (f", or {more_memory}" if found else "")
        ) from None


def information_formulas(observation: Observation, variables: Sequence[str]) -> Matrix:
    """The information in these variables, about all the model's own parameters θ.

    Beside estimated scales s, that is I[θ, θ] − I[θ, s] I[s, s]⁻¹ I[s, θ].
    """
    names = observation.parameters
    whole = InformationFormulas(observation, variables, names).rows(range(len(names)))
    if not observation.scales:
        return whole
    scales, own = slice(len(observation.scales)), slice(len(observation.scales), None)
    lost = inverse_congruence(whole.take(own, scales), whole.take(scales, scales))
    return whole.take(own, own) - lost


class InformationFormulas:
    """The information in some variables about some parameters, derived a few rows at a time."""

    def __init__(
        self, observation: Observation, variables: Sequence[str], parameters: Sequence[str]
    ) -> None:
        self.parameters, backend = parameters, observation.backend
        self.covariance = self.precision = zeros(0, 0, backend)
        mean = zeros(0, 1, backend)
        if variables:
            observed = observation.gaussian.marginal(variables)
            self.covariance, self.precision = observed.covariance(), observed.precision()
            mean = observed.mean()
        self._scaled = {name: variables.index(x) for name, x in observation.scales.items()}
        self._pairs, singles = triangle(len(variables)), [(i,) for i in range(len(variables))]
        self.covariance_slopes = self._slopes(half_vector(self.covariance), self._pairs)
        self.mean_slopes = self._slopes(mean, singles)

    def rows(self, places: Sequence[int]) -> Matrix:
        """I[places, :]."""
        pulls = self.mean_slopes.take(ALL, places).T @ self.precision
        return self._traces(places) / 2 + pulls @ self.mean_slopes

    def _traces(self, places: Sequence[int]) -> Matrix:
        """tr(K ∂ₚV K ∂_qV) = tr(K ∂ₚ∂_qV) − ∂ₚ tr(K ∂_qV), for the parameters p at these places.

        That needs V only where K is not 0, and no derivative of K's long entries.
        """
        moving = {k for _, k in self.covariance_slopes.nonzero()}
        cells: dict[tuple[int, int], Scalar] = {}
        for p in steps([k for k in places if k in moving], "differentiating"):
            pairs, weights, slopes, traces = self._weighted_slopes
            name, pending = self.parameters[p], sorted(moving)
            slopes, traces = slopes.take(ALL, pending), traces.take(ALL, pending)
            row = weights @ self._derivative(slopes, pairs, name) - traces.diff(name)
            for (_, k), x in row.entries().items():
                cells[p, pending[k]] = cells[pending[k], p] = x
            moving.remove(p)
        size = len(self.parameters)
        return Matrix.from_entries((size, size), cells, self.covariance.backend).take(places)

    @cached_property
    def _weighted_slopes(self) -> tuple[list[tuple[int, int]], Matrix, Matrix, Matrix]:
        """The pairs at which K is not 0, their weights and slopes, and each tr(K ∂_qV)."""
        column = half_vector(self.precision, off_diagonal=2)
        used = [k for k, _ in column.nonzero()]
        weights, slopes = column.take(used).T, self.covariance_slopes.take(used)
        return [self._pairs[k] for k in used], weights, slopes, weights @ slopes

    def covariances_spread(self) -> Matrix:
        """n times the covariance of the sample's covariances.

        By Isserlis's theorem, n·Cov(sᵢⱼ, sₖₘ) = Vᵢₖ Vⱼₘ + Vᵢₘ Vⱼₖ.
        """
        size = self.covariance.shape[0]
        v = [[self.covariance.scalar(i, j) for j in range(size)] for i in range(size)]
        pairs = list(enumerate(triangle(size)))
        cells = {
            (p, q): v[i][k] * v[j][m] + v[i][m] * v[j][k]
            for p, (i, j) in pairs
            for q, (k, m) in pairs
        }
        return Matrix.from_entries((len(pairs), len(pairs)), cells, self.covariance.backend)

    def means_spread(self) -> Matrix:
        """n times the covariance of the sample's means."""
        return self.covariance.named(None)

    def blocks(self, touched: Collection[int]) -> tuple[list[int], Matrix]:
        """The places in the diagonal blocks that hold the touched ones, and I on those places."""
        places: list[int] = []
        parts = [self.rows([])]
        while new := sorted(set(touched).difference(places)):
            places += new
            parts.append(self.rows(new))
            touched = {k for _, k in parts[-1].nonzero()}
        return places, block([[part] for part in parts]).take(ALL, places)

    def _slopes(self, column: Matrix, units: Sequence[tuple[int, ...]]) -> Matrix:
        """A column of derivatives for each parameter."""
        names = steps(self.parameters, "differentiating")
        columns = [self._derivative(column, units, name) for name in names]
        return block([[zeros(len(units), 0, column.backend), *columns]])

    def _derivative(self, matrix: Matrix, units: Sequence[tuple[int, ...]], name: str) -> Matrix:
        """A row is in the units of some variables, and so grows with each one's scale."""
        if name not in self._scaled:
            return matrix.diff(name)
        return diagonal([x.count(self._scaled[name]) for x in units], matrix.backend) @ matrix


def _rounded(estimates: Estimates) -> Array:
    """The information to nine digits.

    No precision gives that for an entry whose terms cancel to 0. A small model is then computed
    exactly. In a large one, an error passes if it is negligible against √(I[p, p]·I[q, q]).
    """
    can_be_exact = estimates.is_rational and len(estimates.system.names) <= _FEW_VARIABLES
    with precision(17), np.errstate(all="ignore"):
        for array, error in attempts(estimates.own_information):
            holds = is_small(error, array)
            if not holds.all() and can_be_exact:
                return _shortened(estimates.own_information(EXACT))
            # A diagonal entry that is all rounding counts as 0 once it is below every float.
            least: Any = Decimal("1e-330") if array.dtype == object else 0
            scale = np.sqrt(abs(array.diagonal()) + least)
            scales = np.outer(scale, scale)
            if (holds | is_small(error, scales, _NEGLIGIBLE)).all():
                array[~holds & is_small(abs(array), scales, _NEGLIGIBLE)] = 0
                return _shortened(array) if array.dtype == object else array
    raise too_few_digits()


def _shortened(array: Array) -> Array:
    """The entries as fractions, rounded to the current precision."""

    def shortened(x: Fraction | Decimal) -> Fraction:
        above, below = x.as_integer_ratio()
        return Fraction(Decimal(above) / below)

    return np.asarray(np.frompyfunc(shortened, 1, 1)(array))


def _is_float(value: Value) -> bool:
    return isinstance(value, Real) and not isinstance(value, Rational)
