"""The Fisher information of one observation of a model's observed variables.

I[p, q] = ½ tr(K ∂ₚV K ∂_qV) + ∂ₚμᵀ K ∂_qμ
"""

from collections.abc import Mapping
from fractions import Fraction
from numbers import Rational, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gaussym.algebra.budget import derivation, reserve
from gaussym.algebra.construction import accepted, accepting
from gaussym.algebra.forms import congruence
from gaussym.algebra.matrix import Matrix
from gaussym.algebra.substitution import by_name
from gaussym.algebra.values import Value
from gaussym.analysis.likelihood import derivatives, half_vector
from gaussym.analysis.parameters import Part, slopes
from gaussym.errors import ModelError, SingularMatrixError, listing
from gaussym.model.model import Model

Array: TypeAlias = NDArray[Any]
"""Floats or, for exact arithmetic, `Fraction`s."""

_SMALLEST_PIVOT = 1e-12


class NotPositiveDefiniteError(ArithmeticError):
    """A pivot is not positive. Callers turn this into a message with names."""

    def __init__(self, position: int) -> None:
        self.position = position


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
        matrix = _symbolic(model)
    else:
        values = read_point(model, at)
        array = information_array(model, values, exact=not any(map(_is_float, values.values())))
        cells = {(i, j): x for i, row in enumerate(array.tolist()) for j, x in enumerate(row) if x}
        matrix = Matrix.from_entries((len(names), len(names)), cells, model.backend)
    return accepting(matrix.named(names, names), accepted(model.structure()))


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
    errors, intercepts, weights = (_fractions(m) if exact else m.to_numpy() for m in matrices[1:])
    with np.errstate(all="ignore"):
        solved = _fractions(matrices[0].inv()) if exact else _float_inverse(matrices[0].to_numpy())
        gram, mean = _gram(model, solved, errors), (solved @ intercepts)[:, 0]
        if not cells:
            return gram[:0, :0]
        owner, part, u, j = np.array([cell[:4] for cell in cells]).T
        v = np.where(part == Part.STRUCTURE, size + j, j)
        s = weights[:, 0]
        w = np.choose(part, [-s, s / 2, 0 * s])
        m = np.choose(part, [-s * mean[j], 0 * s, s])
        uu, uv = gram[np.ix_(u, u)], gram[np.ix_(u, v)]
        pairs = np.outer(w, w) * (uu * gram[np.ix_(v, v)] + uv * uv.T) + np.outer(m, m) * uu
        starts = np.searchsorted(owner, range(len(model.parameters)))
        information: Array = np.add.reduceat(np.add.reduceat(pairs, starts), starts, axis=1)
    return _finite((information + information.T) / 2)


def positive_inverse(matrix: Array) -> Array:
    """The inverse of a symmetric matrix, by sweeps whose pivots show that it is positive definite.

    In floats, a pivot that rounding alone could have made positive does not count.
    """
    least = matrix.diagonal() * (0 if matrix.dtype == object else _SMALLEST_PIVOT)
    swept = matrix.copy()
    for k in range(len(swept)):
        if not (pivot := swept[k, k]) > abs(least[k]):
            raise NotPositiveDefiniteError(k)
        scaled = swept[k] / pivot
        swept -= np.outer(swept[k], scaled)
        swept[k, :] = swept[:, k] = scaled
        swept[k, k] = -1 / pivot
    return -swept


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


def _gram(model: Model, solved: Array, errors: Array) -> Array:
    observed = [model.system.index[name] for name in model.observed]
    cross = _finite(_product(_product(solved[observed], errors), solved.T))
    try:
        precision = positive_inverse(cross[:, observed])
    except NotPositiveDefiniteError as error:
        given = f" given {listing(model.observed[: error.position], 4)}" if error.position else ""
        raise SingularMatrixError(
            "V is not positive definite at these values, so there is no information: the variance "
            f"of {model.observed[error.position]}{given} is not above 0; check the error variances "
            "and covariances"
        ) from None
    columns = np.hstack([solved[observed], cross])
    return _product(columns.T, _product(columns.T, precision).T)


def _product(left: Array, right: Array) -> Array:
    """A B. In fractions, each product is dear enough that it pays to skip the zeros of A."""
    if left.dtype != object or not left.size:
        return left @ right
    return np.array([row[row != 0] @ right[row != 0] + Fraction() for row in left])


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


def _fractions(matrix: Matrix) -> Array:
    array = np.full(matrix.shape, Fraction(), dtype=object)
    for cell, formula in matrix.formulas().items():
        array[cell] = formula.constant
    return array


def _is_float(value: Value) -> bool:
    return isinstance(value, Real) and not isinstance(value, Rational)
