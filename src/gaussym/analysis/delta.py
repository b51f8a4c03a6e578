"""The delta method: the large-sample variance ∇gᵀ I⁻¹ ∇g / n of an estimate g(θ̂).

Where an exact relation among the observed variables holds parameters, the data give its
coefficients without error. The estimate then varies only in the directions N that leave those
unchanged, so that the gradient is ∇gᵀN and the information NᵀI N.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from sys import float_info
from typing import Any

import numpy as np

from gaussym.algebra import Matrix, Scalar, Value
from gaussym.algebra.evaluation.decimals import Array, decimal, precision, sparse_product
from gaussym.analysis.arrays import (
    Arithmetic,
    NotPositiveDefiniteError,
    attempts,
    is_small,
    too_few_digits,
)
from gaussym.analysis.estimates import Estimates
from gaussym.analysis.exact_relations import ExactRelations, exact_relations
from gaussym.analysis.identification import identification
from gaussym.analysis.information import InformationFormulas, advising_values
from gaussym.analysis.observation import Observation
from gaussym.analysis.row_space import basis_at
from gaussym.analysis.slopes import gradients
from gaussym.analysis.variance_formula import variance_formula
from gaussym.arguments import as_list
from gaussym.errors import ModelError, SingularMatrixError, UndecidableError, listing
from gaussym.model.gaussian import Gaussian
from gaussym.model.system import ALL
from gaussym.resources.budget import derivation, limited_work


@derivation
def delta_variance(
    gaussian: Gaussian, expression: Value, at: Mapping[Any, Value] | None = None, n: Value = "n"
) -> Scalar:
    """A formula or, at some values, a rounded number over n."""
    observation = Observation(gaussian)
    size = sample_size(gaussian, n, in_formula=at is None)
    if at is not None:
        (variance,) = _variances(observation, [expression], at)
        return Scalar(Fraction(variance), observation.backend) / size
    basis, gradient = estimand_gradient(observation, expression)
    relations = exact_relations(observation)
    with advising_values(), limited_work():
        formulas = InformationFormulas(observation, relations.free, basis)
        return variance_formula(observation, formulas, gradient, relations) / size


@derivation
def standard_errors(
    gaussian: Gaussian, at: Mapping[Any, Value], n: Value, of: Value | Iterable[Value] | None = None
) -> dict[str, float]:
    """The roots of the variances, by the text of each expression."""
    observation = Observation(gaussian)
    if (size := sample_size(gaussian, n)).parameters:
        raise ModelError(f"standard errors need a number for n, not {size}")
    if of is None:
        of = [*observation.own_parameters, *observation.definitions]
    asked = as_list(of)
    return roots(dict(zip(map(str, asked), _variances(observation, asked, at), strict=True)), size)


def roots(variances: Mapping[str, Decimal], size: Scalar) -> dict[str, float]:
    """The standard errors, from n times the variances."""
    with precision(20):
        errors = {text: (variance / decimal(size)).sqrt() for text, variance in variances.items()}
    for text, error in errors.items():
        if error and not float_info.min <= float(error) <= float_info.max:
            raise ModelError(
                f"the standard error of {text} is {error:.2e}, which is outside the range of "
                "floats; rescale it, or use delta_variance"
            )
    return {text: float(error) for text, error in errors.items()}


def sample_size(gaussian: Gaussian, n: Value, in_formula: bool = False) -> Scalar:
    """n, which in a formula must not have a parameter's name."""
    size = Scalar(n, gaussian.backend)
    if not size.parameters and size.to_float() <= 0:
        raise ModelError(f"n = {size} counts the observations, so it must be above 0")
    if in_formula and (shared := [x for x in size.parameters if x in gaussian.parameters]):
        raise ModelError(f"{shared[0]} is a parameter; name the sample size otherwise, as n='size'")
    return size


def estimand_gradient(
    observation: Observation, expression: Value
) -> tuple[tuple[str, ...], Matrix]:
    """A basis of the parameters, and the gradient in it of an expression that is identified."""
    basis = _basis(observation, [expression])
    return basis, _in_basis(observation, [expression], basis)[1]


def _in_basis(
    observation: Observation, expressions: list[Value], basis: Sequence[str]
) -> tuple[list[int], Matrix]:
    """The places of a basis among the parameters, and the expressions' gradients in it."""
    values = list(map(observation.expression, expressions))
    position = {name: k for k, name in enumerate(observation.parameters)}
    return [position[name] for name in basis], gradients(values, basis, observation.backend)


def _basis(observation: Observation, expressions: list[Value]) -> tuple[str, ...]:
    """Parameters such that fixing the others changes the variance of nothing identified."""
    try:
        found = identification(observation, expressions)
    except UndecidableError:
        return observation.parameters  # inverting the whole information then decides
    if loose := [str(x) for x in expressions if not found.expressions[str(x)]]:
        raise SingularMatrixError(
            f"no variance exists for {listing(loose)}, which the observed moments are not known to "
            "identify; see identify(), and fix a parameter or ask only for what is identified"
        )
    return (*observation.scales, *found.basis)


def _variances(
    observation: Observation, expressions: list[Value], at: Mapping[Any, Value]
) -> list[Decimal]:
    relations = exact_relations(observation)
    estimates = Estimates(observation, at, relations.free)
    return variances_at(observation, expressions, estimates, relations)


def variances_at(
    observation: Observation,
    expressions: list[Value],
    estimates: Estimates,
    relations: ExactRelations,
) -> list[Decimal]:
    """n times the variances, to nine digits."""
    form = _VarianceForm(observation, expressions, estimates, relations)
    for variances, error in attempts(form.evaluate):
        with precision(20):
            if is_small(error, variances).all():
                return list(map(Decimal, variances))
    raise too_few_digits()


class _VarianceForm:
    """∇gᵀ I⁻¹ ∇g at some values, in a basis of the parameters."""

    def __init__(
        self,
        observation: Observation,
        expressions: list[Value],
        estimates: Estimates,
        relations: ExactRelations,
    ) -> None:
        self._observation, self._expressions = observation, expressions
        self._estimates, self._relations = estimates, relations
        self._use(_basis(observation, expressions))
        self._is_checked = False

    def evaluate(self, arithmetic: Arithmetic) -> Array:
        information = self._estimates.information(arithmetic)[np.ix_(self._places, self._places)]
        if self._directions is not None:
            across = arithmetic.read(self._directions.T)
            information = sparse_product(across, sparse_product(across, information).T)
        try:
            whitening, pivots = arithmetic.whitening(arithmetic.shaken(information))
        except NotPositiveDefiniteError:
            self._check_rank()
            raise
        rows = arithmetic.read(self._gradients)
        variances: Array = (sparse_product(rows, whitening.T) ** 2 / pivots).sum(axis=1)
        return variances

    def _use(self, basis: tuple[str, ...]) -> None:
        self._places, formulas = _in_basis(self._observation, self._expressions, basis)
        self._basis, self._gradients = basis, self._estimates.put_in(formulas)
        self._directions: Matrix | None = None
        if self._relations.parameters:
            slopes = self._estimates.put_in(self._relations.slopes.take(ALL, self._places))
            self._directions = slopes.null_space()
            self._gradients = self._gradients @ self._directions

    def _check_rank(self) -> None:
        """Refuse if the information is truly singular, and else use a basis that is regular here.

        With a positive definite V, its rank is that of the moments' Jacobian, which is exact.
        """
        if self._is_checked:
            return
        self._is_checked = True
        with suppress(UndecidableError):
            basis = basis_at(self._observation, self._estimates)
            if len(basis) < len(self._basis):
                lost = next(name for name in self._basis if name not in basis)
                raise SingularMatrixError(
                    "the information is singular at these values, where the moments do not tell "
                    f"{lost} from the other parameters; choose other values, such as coefficients "
                    "that are not 0"
                ) from None
            self._use(basis)
