"""Questions about two variables or two lists of them. Each may also be an expression."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gaussym.algebra import Matrix, Scalar
from gaussym.errors import ModelError
from gaussym.model.combinations import weights_of, with_expressions
from gaussym.model.query import Query
from gaussym.model.variables import Variables, is_several, read_single, read_variables

if TYPE_CHECKING:
    from gaussym.algebra.sympy_bridge import Expr
    from gaussym.model.gaussian import Gaussian


def read_pair(gaussian: Gaussian, x: object, y: object) -> tuple[Gaussian, tuple[str, str]]:
    """The names of two single variables or expressions, and a Gaussian that has both."""
    wider, ((first, second),) = with_expressions(gaussian, [x, y])
    return wider, (read_single(wider, first), read_single(wider, second))


def covariance_of(gaussian: Gaussian, x: object, y: object) -> Expr | Matrix:
    """One covariance; or the block V[x, y], if either is a family or a list."""
    if not (is_several(gaussian, x) or is_several(gaussian, y)):
        return pair_covariance(gaussian, x, y).to_sympy()
    wider, groups = with_expressions(gaussian, x, *([] if y is x else [y]))
    rows, columns = (read_variables(wider, z, distinct=True) for z in (groups[0], groups[-1]))
    return wider.marginal(list(dict.fromkeys(rows + columns))).covariance().take(rows, columns)


def pair_covariance(gaussian: Gaussian, x: object, y: object) -> Scalar:
    wider, pair = read_pair(gaussian, x, y)
    return wider.marginal(list(dict.fromkeys(pair))).covariance().scalar(*pair)


def partial_correlation(
    gaussian: Gaussian, x: object, y: object, given: Variables | None
) -> Scalar:
    """By default, all the variables are given that stand in neither x nor y."""
    wider, pair = read_pair(gaussian, x, y)
    if given is None:
        used = {*pair, *weights_of(wider, pair[0]), *weights_of(wider, pair[1])}
        given = [name for name in gaussian.variables if name not in used]
    return wider.given(given).marginal(list(dict.fromkeys(pair))).correlation().scalar(*pair)


def regression_query(
    gaussian: Gaussian, y: Variables, on: Variables
) -> tuple[Query, tuple[str, ...], tuple[str, ...]]:
    """The query for y given `on` and then the evidence, with the names in both arguments."""
    wider, groups = with_expressions(gaussian, y, on)
    outcomes, predictors = (read_variables(wider, group, distinct=True) for group in groups)
    if shared := [name for name in outcomes if name in predictors]:
        raise ModelError(f"{shared[0]} cannot be regressed on itself; take it out of `on`")
    query = Query.of(wider.system, outcomes, predictors + gaussian.evidence.informative.names)
    return query, outcomes, predictors
