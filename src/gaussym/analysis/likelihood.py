"""The log density of a Gaussian, its score, and the Jacobian of a model's moments."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

from gaussym.algebra import forms
from gaussym.algebra.budget import derivation, steps
from gaussym.algebra.construction import accepted, accepting, block, zeros
from gaussym.algebra.expression import Apply, Symbol
from gaussym.algebra.matrix import Matrix
from gaussym.algebra.scalar import Scalar
from gaussym.analysis.parameters import has_means
from gaussym.errors import SingularMatrixError
from gaussym.model.gaussian import Gaussian
from gaussym.model.generalized_variance import generalized_variance
from gaussym.model.model import Model

if TYPE_CHECKING:
    from gaussym.algebra.exchange import Expr


@derivation
def log_density(gaussian: Gaussian) -> Expr:
    """−½ (k log 2π + log det V + (x − μ)ᵀ K (x − μ)), with the three terms kept apart.

    >>> log_density(Gaussian.from_moments([0], [["v"]], names=["x"]))
    -log(v)/2 - log(2*pi)/2 - x**2/(2*v)
    """
    constant, volume, distance = (term.to_sympy() for term in _terms(gaussian))
    return constant + volume + distance


@derivation
def log_density_matrix(gaussian: Gaussian) -> Matrix:
    """The log density as a 1×1 matrix, to compile or evaluate without passing through SymPy."""
    constant, volume, distance = _terms(gaussian)
    return _serving(Matrix([constant + volume + distance]), gaussian)


@derivation
def score(gaussian: Gaussian) -> Matrix:
    """The gradient of the log density in the parameters, as a column.

    >>> score(Gaussian.from_moments(["m"], [["v"]], names=["x"]))["m"]
    (-m + x)/v
    """
    determinant, distance = _determinant_and_distance(gaussian)
    names = [name for name in gaussian.parameters if name not in gaussian.evidence.placeholders]
    cells = {
        (k, 0): (determinant.diff(name) / determinant + distance.diff(name)) / -2
        for k, name in enumerate(steps(names, "differentiating"))
    }
    column = Matrix.from_entries((len(names), 1), cells, gaussian.backend)
    return _serving(column.named(names), gaussian)


@derivation
def jacobian(model: Model) -> Matrix:
    """The derivatives of the observed moments: a row for each moment, a column for each parameter.

    The rows are var(x), cov(x, y), … down the columns of V's lower triangle, and then mean(x), …
    if the model has a mean structure.

    >>> import gaussym as gs
    >>> jacobian(gs.ar1(1))["var(x1)", "a"]
    2*a*v2
    """
    observed, names = model.marginal(model.observed), model.observed
    labels = [
        f"var({names[i]})" if i == j else f"cov({names[i]}, {names[j]})"
        for i, j in triangle(len(names))
    ]
    column = half_vector(observed.covariance())
    if has_means(model):
        labels += [f"mean({name})" for name in names]
        column = block([[column], [observed.mean()]])
    matrix = derivatives(column, model.parameters).named(labels, model.parameters)
    return accepting(matrix, accepted(model.structure()))


def triangle(size: int) -> list[tuple[int, int]]:
    return [(i, j) for i in range(size) for j in range(i, size)]


def half_vector(matrix: Matrix, off_diagonal: int = 1) -> Matrix:
    """vech of a symmetric matrix, with the entries off its diagonal times a number."""
    cells: Mapping[tuple[int, int], Scalar] = matrix.entries()
    places = triangle(matrix.shape[0])
    entries = {
        (k, 0): cells[i, j] * (1 if i == j else off_diagonal)
        for k, (i, j) in enumerate(places)
        if (i, j) in cells
    }
    return Matrix.from_entries((len(places), 1), entries, matrix.backend)


def derivatives(column: Matrix, names: Sequence[str]) -> Matrix:
    """A column of derivatives for each name."""
    columns = [column.diff(name) for name in steps(names, "differentiating")]
    return block([[zeros(column.shape[0], 0, column.backend), *columns]])


def _terms(gaussian: Gaussian) -> tuple[Scalar, Scalar, Scalar]:
    determinant, distance = _determinant_and_distance(gaussian)
    circle = (2 * Scalar(Apply("pi", ()), gaussian.backend)).apply("log")
    constant = circle * Fraction(-len(gaussian.variables), 2)
    return constant, determinant.apply("log") / -2, distance / -2


def _determinant_and_distance(gaussian: Gaussian) -> tuple[Scalar, Scalar]:
    """det V and (x − μ)ᵀ K (x − μ)."""
    try:
        precision = gaussian.precision()
    except SingularMatrixError as error:
        raise SingularMatrixError(f"there is no density, since {error}") from None
    symbols = gaussian.value_symbols(gaussian.variables).values()
    cells = {(i, 0): Symbol(symbol) for i, symbol in enumerate(symbols)}
    gaps = Matrix.from_entries((len(cells), 1), cells, gaussian.backend) - gaussian.mean()
    system = gaussian.system
    given = gaussian.evidence.informative(system).names
    joint = generalized_variance(system, gaussian.variables + given)
    determinant = joint / generalized_variance(system, given)
    return determinant, forms.congruence(gaps.T, precision).scalar(0, 0)


def _serving(matrix: Matrix, gaussian: Gaussian) -> Matrix:
    """The matrix, with a `subs` that takes the Gaussian's parameters and values."""
    symbols = gaussian.value_symbols(gaussian.variables).values()
    known = (name for m in gaussian.system.matrices for name in accepted(m))
    return accepting(matrix, [*symbols, *known, *gaussian.parameters])
