"""The Fisher information of one observation of a model's observed variables.

I[p, q] = ½ tr(K ∂ₚV K ∂_qV) + ∂ₚμᵀ K ∂_qμ
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from numbers import Rational, Real
from typing import Any

import numpy as np

from gaussym.algebra.budget import derivation, reserve
from gaussym.algebra.construction import accepted, accepting
from gaussym.algebra.forms import congruence
from gaussym.algebra.matrix import Matrix
from gaussym.algebra.substitution import by_name
from gaussym.algebra.values import Value
from gaussym.analysis.arrays import (
    Array,
    NotPositiveDefiniteError,
    Scaled,
    clearly_positive,
    fractions,
    joined,
    positive_inverse,
    product,
    split,
)
from gaussym.analysis.likelihood import derivatives, half_vector
from gaussym.analysis.parameters import Part, slopes
from gaussym.errors import ModelError, SingularMatrixError, TooLargeError, listing
from gaussym.model.gaussian import Gaussian
from gaussym.model.model import Model
from gaussym.model.system import System

_ROUNDING = 1e-14


@derivation
def fisher_information(model: Model, at: Mapping[Any, Value] | None = None) -> Matrix:
    """The information as formulas, or at some values: exactly, unless one of them is a float.

    >>> model = Model.from_matrices([[1]], [["v"]], intercepts=["m"])
    >>> fisher_information(model) == [["1/v", 0], [0, "1/(2*v^2)"]]
    True
    >>> fisher_information(model, at={"m": 0, "v": 3})["v", "v"]
    1/18
    """
    names = model.parameters
    if at is None:
        with advising_values():
            matrix = _symbolic(model)
    else:
        values = read_point(model, at)
        array = information_array(model, values, exact=not any(map(_is_float, values.values())))
        if array.dtype != object:
            scale = np.sqrt(abs(array.diagonal()))
            array[abs(array) < _ROUNDING * np.outer(scale, scale)] = 0
        cells = {(i, j): x for i, row in enumerate(array.tolist()) for j, x in enumerate(row) if x}
        matrix = Matrix.from_entries((len(names), len(names)), cells, model.backend)
    return accepting(matrix.named(names, names), accepted(model.structure()))


@contextmanager
def advising_values() -> Iterator[None]:
    """Where formulas grow too large, name the remedy that these questions have of their own."""
    try:
        yield
    except TooLargeError as error:
        cause = re.split(r"[.;] ", str(error))[0]
        raise TooLargeError(
            f"{cause}. Give a value for each parameter with at= or --at, which needs no formulas; "
            "for a formula, fix some parameters first with subs(...) or --set, or raise the budget"
        ) from None


def read_point(model: Model, at: Mapping[Any, Value]) -> dict[str, Value]:
    """The values of the model's parameters, of which none may be missing."""
    values = by_name(at)
    if missing := [name for name in model.parameters if name not in values]:
        raise ModelError(f"no number is given for {listing(missing)}; add it to the values")
    return {name: values[name] for name in model.parameters}


@derivation
def information_array(model: Model, at: Mapping[Any, Value], exact: bool = False) -> Array:
    """The information at some values, as a NumPy array in the order of `model.parameters`.

    A slope in one cell changes V by w·(u vᵀ + v uᵀ) and μ by m·u, where u and v are columns of
    U = [L⁻¹, V] on the observed rows. So all that is needed of K is Γ = Uᵀ K U.
    """
    values, cells, size = read_point(model, at), slopes(model), len(model.variables)
    reserve(8 * (8 * size**2 + 4 * len(cells) ** 2))
    column = Matrix.from_entries(
        (len(cells), 1), {(k, 0): cell.value for k, cell in enumerate(cells)}, model.backend
    )
    matrices = [accepting(m, values).subs(values) for m in (*model.system.matrices, column)]
    if left := [name for matrix in matrices for name in matrix.parameters]:
        raise ModelError(f"the values must be numbers, but one of them contains {left[0]}")
    if not matrices[0].determinant():
        raise SingularMatrixError(
            "L is singular at these values, as when the coefficients of a feedback loop multiply "
            "to 1; choose values off this pole"
        )
    exact = exact and all(x.constant is not None for m in matrices for x in m.formulas().values())
    errors, intercepts, weights = (fractions(m) if exact else m.to_numpy() for m in matrices[1:])
    # The system is left unchecked, since V can be positive definite where Ω is not.
    observed = Gaussian(System(model.variables, *matrices[:3]), model.observed)
    with np.errstate(all="ignore"):
        solved = fractions(matrices[0].inv()) if exact else _float_inverse(matrices[0].to_numpy())
        (g, under), mean = _gram(observed, solved, errors), (solved @ intercepts)[:, 0]
        if not cells:
            return g[:0, :0]
        owner, part, u, j = np.array([cell[:4] for cell in cells]).T
        v = np.where(part == Part.STRUCTURE, size + j, j)
        s = weights[:, 0]
        steps = [np.choose(part, [-s, s / 2, 0 * s]), np.choose(part, [-s * mean[j], 0 * s, s])]
        (w, m), below = split(np.array(steps))
        uu, uv = g[np.ix_(u, u)], g[np.ix_(u, v)]
        pairs = np.outer(w, w) * (uu * g[np.ix_(v, v)] + uv * uv.T) + np.outer(m, m * under) * uu
        starts = np.searchsorted(owner, range(len(model.parameters)))
        summed = np.add.reduceat(np.add.reduceat(pairs, starts), starts, axis=1)
        return _finite(joined(summed + summed.T, 2 * (below * under) ** 2))


def _symbolic(model: Model) -> Matrix:
    """∂K = −K ∂V K, so that the trace is −½ tr(∂ₚK ∂_qV)."""
    observed, names = model.marginal(model.observed), model.parameters
    try:
        precision = observed.precision()
    except SingularMatrixError as error:
        raise SingularMatrixError(f"there is no information, since {error}") from None
    weights = derivatives(half_vector(precision, off_diagonal=2), names)
    spread = weights.T @ derivatives(half_vector(observed.covariance()), names)
    return spread / -2 + congruence(derivatives(observed.mean(), names).T, precision)


def _gram(gaussian: Gaussian, solved: Array, errors: Array) -> Scaled:
    observed = [gaussian.system.index[name] for name in gaussian.variables]
    loadings = product(split(solved[observed]), split(errors))
    cross = _finite(joined(*product(loadings, split(solved.T))))
    precision = split(_precision(gaussian, cross[:, observed]))
    columns, below = split(np.hstack([solved[observed], cross]))
    return product((columns.T, below), product(precision, (columns, below)))


def _precision(gaussian: Gaussian, covariance: Array) -> Array:
    if covariance.dtype == object and clearly_positive(covariance):
        # Eliminating in the sparse equations is far quicker than sweeping V in fractions.
        return fractions(gaussian.precision())
    try:
        return positive_inverse(covariance)
    except NotPositiveDefiniteError as error:
        names = gaussian.variables
        given = f" given {listing(names[: error.position], 4)}" if error.position else ""
        rounded = "" if covariance.dtype == object else ", or too near it for floats"
        raise SingularMatrixError(
            "V is not positive definite at these values, so there is no information: the variance "
            f"of {names[error.position]}{given} is not above 0{rounded}; check the error "
            "variances and covariances"
        ) from None


def _float_inverse(matrix: Array) -> Array:
    try:
        return np.linalg.inv(matrix)
    except np.linalg.LinAlgError:
        raise SingularMatrixError(
            "L is too near to singular at these values for floats; move away from this pole"
        ) from None


def _finite(array: Array) -> Array:
    if array.dtype != object and not np.isfinite(array).all():
        raise ModelError("the moments at these values are too large for floats; rescale the model")
    return array


def _is_float(value: Value) -> bool:
    return isinstance(value, Real) and not isinstance(value, Rational)
