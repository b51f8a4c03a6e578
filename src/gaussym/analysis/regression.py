"""What least squares does in a model: its bias for an effect, its variance, and its R²."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from gaussym.algebra import Matrix, Scalar, Value
from gaussym.analysis.delta import sample_size
from gaussym.analysis.effects import effect
from gaussym.errors import ModelError, SingularMatrixError, listing
from gaussym.model.combinations import with_expressions
from gaussym.model.gaussian import Gaussian
from gaussym.model.model import Model
from gaussym.model.pairs import regression_query
from gaussym.model.variables import Variables, is_family, is_several, read_single, read_variables
from gaussym.resources.budget import derivation

if TYPE_CHECKING:
    from gaussym.algebra.sympy_bridge import Expr


@derivation
def bias(model: Model, cause: object, outcome: object, adjust: Variables | None) -> Scalar:
    """The slope of the cause in the regression on it and on `adjust`, less the total effect."""
    total = effect(model, cause, outcome)
    wider, x, y, controls = read_adjustment(model, cause, outcome, adjust)
    return wider.regression(y, on=[x, *controls]).scalar(0) - total


def read_adjustment(
    model: Model, cause: object, outcome: object, adjust: Variables | None
) -> tuple[Model, str, str, list[str]]:
    """A model that has any expressions too, and the names of the cause, outcome and controls."""
    wider, (pair, listed) = with_expressions(model, [cause, outcome], _optional(adjust))
    x, y = (read_single(wider, name) for name in pair)
    if x == y:
        raise ModelError(f"{x} is both the cause and the outcome; name two different variables")
    controls = _regressors(wider, listed, apart=(x, y), argument="the variables to adjust for")
    return wider, x, y, controls


def regression_variance(gaussian: Gaussian, y: object, on: Variables, n: Value) -> Expr | Matrix:
    """One variance; or the slopes' covariance matrix, if `on` is a family or a list."""
    if is_several(gaussian, on):
        return slopes_covariance(gaussian, y, on, n)
    return slope_variance(gaussian, y, on, n).to_sympy()


def slope_variance(gaussian: Gaussian, y: object, on: Variables, n: Value) -> Scalar:
    """The variance of the slope on one regressor."""
    covariance = slopes_covariance(gaussian, y, on, n)
    if covariance.shape != (1, 1):
        raise ModelError(
            f"the slopes on {listing(covariance.row_names or ())} have a matrix of covariances; "
            "take an entry, as with regression_variance(...).scalar(0, 0)"
        )
    return covariance.scalar(0, 0)


@derivation
def slopes_covariance(gaussian: Gaussian, y: object, on: Variables, n: Value) -> Matrix:
    """Var(y | on) V[on, on]⁻¹ / n."""
    size = sample_size(gaussian, n, in_formula=True)
    wider, ((outcome,), listed) = with_expressions(gaussian, [y], on)
    outcome = read_single(wider, outcome)
    regressors = _regressors(wider, listed, apart=[outcome], argument="`on`")
    if not regressors:
        raise ModelError("there is no slope without a regressor; name a variable in `on`")
    query, _, _ = regression_query(wider, outcome, regressors)
    query.require_free(query.given, "the slopes are not determined")
    residual = _unexplained(wider, outcome, regressors)
    return wider.marginal(regressors).precision() * (residual / size)


@derivation
def r_squared(gaussian: Gaussian, y: object, on: Variables, given: Variables | None) -> Scalar:
    """1 − Var(y | on, given) / Var(y | given)."""
    wider, ((outcome,), added, held) = with_expressions(gaussian, [y], on, _optional(given))
    outcome = read_single(wider, outcome)
    controls = _regressors(wider, held, apart=[outcome], argument="`given`")
    regressors = _regressors(wider, added, apart=[outcome], argument="`on`")
    before = _unexplained(wider, outcome, controls)
    if not before:
        condition = f" given {listing(controls)}" if controls else ""
        raise SingularMatrixError(
            f"{outcome} has variance 0{condition}, so there is nothing to explain; give it an "
            "error term"
        )
    return 1 - _unexplained(wider, outcome, list(dict.fromkeys(controls + regressors))) / before


def _unexplained(gaussian: Gaussian, outcome: str, regressors: list[str]) -> Scalar:
    """Var(outcome | regressors)."""
    return gaussian.given(regressors).var_scalar(outcome)


def _regressors(
    gaussian: Gaussian, items: list[object], apart: Collection[str], argument: str
) -> list[str]:
    """The variables that are named, each once. A family leaves out its members that are `apart`."""
    names: list[str] = []
    for item in items:
        meant = read_variables(gaussian, [item])
        if not is_family(gaussian, item) and meant[0] in apart:
            raise ModelError(f"{meant[0]} is in the regression already; take it out of {argument}")
        names += (name for name in meant if name not in apart)
    return list(dict.fromkeys(names))


def _optional(names: Variables | None) -> Variables:
    return () if names is None else names
