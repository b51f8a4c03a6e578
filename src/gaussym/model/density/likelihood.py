"""The log density of a Gaussian, and its score."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from gaussym.algebra import (
    Matrix,
    Scalar,
    accepted,
    accepting,
    block,
    congruence,
    reduced_scalar,
    to_tree,
    unify,
)
from gaussym.errors import TooLargeError
from gaussym.expressions.tree import CallNode, Symbol
from gaussym.model.density.generalized_variance import generalized_variance
from gaussym.model.density.innovations import innovations
from gaussym.model.density.problem import density_problem
from gaussym.model.density.residuals import Residuals
from gaussym.model.fixed import value_symbols
from gaussym.model.flat import seen_by
from gaussym.model.gaussian import Gaussian
from gaussym.model.query import Query
from gaussym.resources.budget import derivation, one_of
from gaussym.resources.progress import steps

if TYPE_CHECKING:
    from gaussym.algebra.sympy_bridge import Expr

_MOST_EXPANDED_TERMS = 50_000  # SymPy takes about ten seconds for so many
_PARTS_OF_THE_BUDGET = 128  # A formula that fills one of them is far past that.


@derivation
def log_density(gaussian: Gaussian) -> Expr:
    """−½ Σ (log 2π + log sᵢ + eᵢ²/sᵢ), over the innovations eᵢ and their variances sᵢ.

    >>> log_density(Gaussian.from_moments(["m"], [["v"]], names=["x"]))
    -log(v)/2 - log(2*pi)/2 - (-m + x)**2/(2*v)
    """
    from gaussym.model.density import nested

    query, places, volume = density_problem(gaussian)
    column = block([[_value_column(gaussian)], [gaussian.evidence.informative.values]])
    values = dict(zip(places, column.to_sympy(), strict=True))
    numbers = nested.NestedNumbers(gaussian.backend)
    field, (structure, errors, intercepts) = unify(*query.matrices)
    exact = Residuals.of(structure, errors, intercepts, {}, query.flat, query.inverted)

    def nested_density(is_number: Callable[[Expr], bool]) -> Expr:
        equations = exact.converted(numbers, lambda x: numbers.of(reduced_scalar(field, x)))
        arguments = equations, query.kept, query.given, values, is_number
        found = innovations(*arguments, variances_once=True)
        return nested.normal_log_density(numbers, found, numbers.of(volume))

    with suppress(nested.TooNestedError):
        return nested_density(lambda slope: slope.is_number)
    # An estimate stands in every residual, so along a chain it is far shorter to divide by a slope.
    if query.system.flat:
        with suppress(nested.TooNestedError):
            return nested_density(lambda _: True)
    with one_of(_PARTS_OF_THE_BUDGET):
        logarithms, distance = _terms(gaussian)
    if distance.size > _MOST_EXPANDED_TERMS:
        raise TooLargeError(
            f"this density is too deep for SymPy to hold nested, and has {distance.size:,} terms "
            "when expanded; take steps.log_density() or log_density_matrix(), or put numbers in "
            "first with subs(...)"
        )
    return nested.guarding_floats(logarithms.to_sympy() + distance.to_sympy())


@derivation
def log_density_matrix(gaussian: Gaussian) -> Matrix:
    """The log density as a 1×1 matrix, to compile or evaluate without passing through SymPy."""
    logarithms, distance = _terms(gaussian)
    return _serving(Matrix([logarithms + distance]), gaussian)


@derivation
def score(gaussian: Gaussian) -> Matrix:
    """The gradient of the log density in the parameters, as a column.

    >>> score(Gaussian.from_moments(["m"], [["v"]], names=["x"]))["m"]
    (-m + x)/v
    """
    density_problem(gaussian)  # refuses if there is no density
    system, conditions = gaussian.system, gaussian.evidence.informative.names
    joint = generalized_variance(system, [*gaussian.variables, *conditions])
    determinant, distance = joint / generalized_variance(system, conditions), _distance(gaussian)
    names = score_parameters(gaussian)
    cells = {
        (k, 0): (determinant.diff(name) / determinant + distance.diff(name)) / -2
        for k, name in enumerate(steps(names, "differentiating"))
    }
    column = Matrix.from_entries((len(names), 1), cells, gaussian.backend)
    return _serving(column.named(names), gaussian)


def score_parameters(gaussian: Gaussian) -> list[str]:
    """The parameters in which the density is differentiated."""
    fixed = gaussian.evidence.placeholders | gaussian.system.declarations.known
    return [name for name in gaussian.parameters if name not in fixed]


def _terms(gaussian: Gaussian) -> tuple[Scalar, Scalar]:
    """−½ (k log 2π + log det V) and −½ (x − μ)ᵀ K (x − μ).

    The determinant is the product of the innovations' variances. With a logarithm for each, the
    sum is real exactly where V is positive definite.
    """
    (query, places, flat_volume), backend = density_problem(gaussian), gaussian.backend
    field, (structure, errors) = unify(*query.matrices[:2])
    origin = structure.zeros(structure.width, 1)
    centred = Residuals.of(structure, errors, origin, {}, query.flat, query.inverted)
    values = dict.fromkeys(places, field.zero)
    arguments = centred, query.kept, query.given, values
    # With evidence only variances are left, and in lowest terms those have lost any divisor.
    found = innovations(*arguments, lambda x: bool(query.given) or field.constant(x) is not None)
    # How many times each formula is a factor of (2π)ᵏ det V.
    factors = [*(variance for _, variance in found.residuals), *found.precisions]
    counts = Counter(reduced_scalar(field, x).formula() for x in factors)
    counts[(2 * Scalar(CallNode("pi", ()), backend)).formula()] += found.dimension
    counts[flat_volume.formula()] += 1
    for volume, exponent in found.volumes:
        counts[(reduced_scalar(field, volume) ** 2).formula()] -= exponent
    logarithms = [CallNode("log", (to_tree(formula),)) for formula in counts]
    total = Matrix([list(counts.values())], backend) @ Matrix(logarithms, backend)
    return total.scalar(0) / -2, _distance(gaussian) / -2


def _distance(gaussian: Gaussian) -> Scalar:
    """(x − μ)ᵀ K (x − μ)."""
    evidence = gaussian.evidence.informative
    # An improper distribution has no mean, but any of its modes serves.
    settled = seen_by(gaussian.system, evidence.names)
    centre = Query.of(settled, gaussian.variables, evidence.names).mean(evidence.values)
    gaps = _value_column(gaussian) - centre
    return congruence(gaps.T, gaussian.precision()).scalar(0, 0)


def _value_column(gaussian: Gaussian) -> Matrix:
    symbols = value_symbols(gaussian, gaussian.variables).values()
    cells = {(i, 0): Symbol(symbol) for i, symbol in enumerate(symbols)}
    return Matrix.from_entries((len(cells), 1), cells, gaussian.backend)


def _serving(matrix: Matrix, gaussian: Gaussian) -> Matrix:
    """The matrix, with a `subs` that takes the Gaussian's parameters and values."""
    symbols = value_symbols(gaussian, gaussian.variables).values()
    known = accepted(*gaussian.system.matrices)
    return accepting(matrix, [*symbols, *known, *gaussian.parameters])
