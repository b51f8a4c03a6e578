"""Identification, information and the delta method for groups."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from operator import add
from typing import TYPE_CHECKING, Any

from gaussym.algebra import Matrix, Scalar, Value, congruence, inverse_congruence, zeros
from gaussym.analysis.arrays import EXACT
from gaussym.analysis.delta import estimand_gradient, roots, variances_at
from gaussym.analysis.estimates import Estimates
from gaussym.analysis.exact_relations import exact_relations
from gaussym.analysis.identification import Identification, identification
from gaussym.analysis.information import advising_values, as_matrix
from gaussym.analysis.moment_calls import with_moments
from gaussym.analysis.row_space import basis_at
from gaussym.analysis.slopes import gradients
from gaussym.analysis.variance_formula import variance_formula
from gaussym.arguments import as_list
from gaussym.errors import ModelError, listing
from gaussym.groups.blocks import stacked, widened
from gaussym.groups.members import within
from gaussym.groups.pooled import Pooled, PooledEstimates, PooledFormulas
from gaussym.groups.sizes import advice
from gaussym.model.system import ALL
from gaussym.resources.budget import derivation

if TYPE_CHECKING:
    from gaussym.algebra.sympy_bridge import Expr

Values = Mapping[Any, Value]


@derivation
def identify(pooled: Pooled, expressions: Value | Iterable[Value], seed: int) -> Identification:
    return replace(identification(pooled, expressions, seed), moments=pooled.free_moments)


@derivation
def jacobian(pooled: Pooled) -> Matrix:
    """The groups' Jacobians, one below the other."""
    parts = []
    for group, member in pooled.members.items():
        with within(group):
            own = pooled.groups[group].jacobian()
        parts.append(widened(own, member.own_parameters, pooled.own_parameters))
        if pooled.has_means and not member.has_means:
            parts.append(zeros(len(member.variables), len(pooled.own_parameters), pooled.backend))
    return pooled.by_parameter(stacked(parts), pooled.moment_labels)


@derivation
def fisher_information(pooled: Pooled, at: Values | None, sizes: Mapping[str, Scalar]) -> Matrix:
    """Σ nᵢ Iᵢ, in which each group's information has zeros for the parameters that it lacks."""
    pooled.check_apart(sizes)
    parts = {}
    for group, member in pooled.members.items():
        with within(group):
            parts[group] = member.gaussian.fisher_information(at)
    return pooled.by_parameter(_weighted_sum(pooled, parts, sizes), pooled.own_parameters)


@derivation
def evaluated(pooled: Pooled, formula: Value) -> Scalar:
    """A formula in `cov`, `var` and `mean` at the groups' moments."""
    return with_moments(formula, pooled.implied, pooled.backend, "the groups")


@derivation
def delta_variance(
    pooled: Pooled, expression: Value, at: Values | None, sizes: Mapping[str, Scalar]
) -> Scalar:
    """A formula or, at some values, a function of the sizes."""
    pooled.check_apart(sizes)
    # A factor that all sizes have, as in n and 2*n, stays out of the information.
    unit = next(iter(sizes.values()))
    ratios = {group: size / unit for group, size in sizes.items()}
    are_numbers = not any(ratio.parameters for ratio in ratios.values())
    if not are_numbers:
        unit, ratios = Scalar(1, pooled.backend), dict(sizes)
    if at is None:
        basis, gradient = estimand_gradient(pooled, expression)
        with advising_values():
            formulas = PooledFormulas(pooled, basis, ratios)
            return variance_formula(pooled, formulas, gradient, exact_relations(pooled)) / unit
    if not are_numbers:
        return _variance_in_sizes(pooled, expression, at, sizes)
    (variance,) = _variances(pooled, [expression], at, ratios)
    return Scalar(Fraction(variance), pooled.backend) / unit


@derivation
def standard_errors(
    pooled: Pooled, at: Values, sizes: Mapping[str, Scalar], of: Value | Iterable[Value] | None
) -> dict[str, float]:
    """The roots of the variances, by the text of each expression."""
    if symbols := [size for size in sizes.values() if size.parameters]:
        raise ModelError(
            f"standard errors need sample sizes, not {listing(symbols)}; {advice(list(sizes))}"
        )
    asked = [*pooled.own_parameters, *pooled.definitions] if of is None else as_list(of)
    total = reduce(add, sizes.values())
    variances = _variances(pooled, asked, at, {group: n / total for group, n in sizes.items()})
    return roots(dict(zip(map(str, asked), variances, strict=True)), total)


def _variances(
    pooled: Pooled, expressions: list[Value], at: Values, weights: Mapping[str, Scalar]
) -> list[Decimal]:
    estimates = PooledEstimates(pooled, at, weights)
    return variances_at(pooled, expressions, estimates, exact_relations(pooled))


def _variance_in_sizes(
    pooled: Pooled, expression: Value, at: Values, sizes: Mapping[str, Scalar]
) -> Scalar:
    """The variance at numbers for the parameters, as a formula in the sizes."""
    relations = exact_relations(pooled)
    estimates = PooledEstimates(pooled, at, dict.fromkeys(sizes, Scalar(1, pooled.backend)))
    variances_at(pooled, [expression], estimates, relations)  # this refuses where none exists
    parts = {
        group: _RationalEstimates(member, at, pooled.relations[group].free).matrix()
        for group, member in pooled.members.items()
    }
    basis = [name for name in basis_at(pooled, estimates) if name not in pooled.scales]
    places = [pooled.parameters.index(name) for name in basis]
    directions = estimates.put_in(relations.slopes.take(ALL, places)).null_space()
    gradient = gradients([pooled.expression(expression)], basis, pooled.backend)
    own = [pooled.own_parameters.index(name) for name in basis]
    information = _weighted_sum(pooled, parts, sizes).take(own, own)
    return inverse_congruence(
        estimates.put_in(gradient) @ directions, congruence(directions.T, information)
    ).scalar(0, 0)


class _RationalEstimates(Estimates):
    """A group whose equations are rounded to fractions, so that its information is exact.

    Rounding the information itself would raise its rank, and add false powers of the sizes.
    """

    def put_in(self, matrix: Matrix) -> Matrix:
        entries = super().put_in(matrix).entries().items()
        cells = {cell: x.to_float() if x.constant is None else x for cell, x in entries}
        return Matrix.from_entries(matrix.shape, cells, matrix.backend)

    def matrix(self) -> Matrix:
        return as_matrix(self.own_information(EXACT), self.slopes.backend)


def in_floats(variance: Scalar) -> Expr:
    """A formula in the sizes, with 1 as the largest coefficient below its bar."""
    above, below = variance.to_sympy().as_numer_denom()
    scale = max(map(abs, below.expand().as_coefficients_dict().values()))
    rounded: Expr = (above / scale).evalf() / (below / scale).evalf()
    return rounded


def _weighted_sum(
    pooled: Pooled, parts: Mapping[str, Matrix], sizes: Mapping[str, Scalar]
) -> Matrix:
    """Each part has a row and a column for each parameter of its group."""
    names, terms = pooled.own_parameters, []
    for group, member in pooled.members.items():
        wide = widened(parts[group] * sizes[group], member.own_parameters, names)
        terms.append(widened(wide.T, member.own_parameters, names))
    return reduce(add, terms)
