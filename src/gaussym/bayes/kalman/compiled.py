"""A Kalman filter in floating point, to run over long series of numbers."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gaussym.algebra import Matrix, MatrixLike, block, check_covariance, matrix_ldl, substituted
from gaussym.algebra.evaluation.decimals import Array, decimal, decimals, precision, sparse_product
from gaussym.arguments import by_name, is_sequence
from gaussym.bayes.contrasts import diffuse_part
from gaussym.bayes.kalman.observations import observation_array, series_labels
from gaussym.bayes.kalman.square_root import SquareRootFilter
from gaussym.bayes.kalman.state_space import StateSpace, read_state
from gaussym.bayes.kalman.support import require_regular_innovations
from gaussym.bayes.kalman.vague import in_the_limit
from gaussym.bayes.operands import explicit
from gaussym.bayes.reader import Reader
from gaussym.errors import ModelError, TooLargeError, listing
from gaussym.expressions.formula import natural
from gaussym.resources.budget import derivation, reserve

_DIGITS = [38 * 2**k for k in range(8)]


class Filtered(NamedTuple):
    """The moments of xₜ given y₁, …, yₜ, for t = 1..n along the first axis.

    While a state is improper after a diffuse start, its variance is inf, and its mean and
    covariances are NaN.
    """

    mean: NDArray[np.float64]
    covariance: NDArray[np.float64]


class CompiledFilter:
    """Call it as `KalmanFilter.run`, with numbers for its `parameters` by keyword or in a mapping.

    It is a square-root filter. Steps that floats cannot vouch for, such as the first ones after a
    very vague start, are done again with more digits.
    """

    def __init__(self, model: StateSpace[Matrix], reader: Reader) -> None:
        self._model, self._reader = model, reader
        self.parameters = tuple(sorted({p for x in model for p in x.parameters}, key=natural))

    @derivation
    def __call__(
        self,
        mean: MatrixLike | None,
        covariance: MatrixLike,
        observations: Iterable[object],
        values: Mapping[Any, Any] | None = None,
        /,
        **named: Any,
    ) -> Filtered:
        point = by_name({} if values is None else values) | named
        read = self._reader.noting(mean, covariance).noting_axes(series_labels(observations))
        centre, spread, flat = read_state(read, self._model.transition, mean, covariance)
        if not (start := explicit(centre, spread)):
            raise ModelError("a compiled filter starts from numbers, not from matrix symbols")
        m, p, *matrices = _numbers([*start, *self._model], point)
        model = StateSpace(*matrices)
        check_covariance(p, "covariance")
        check_covariance(model.state_covariance, "state_covariance")
        check_covariance(model.observation_covariance, "observation_covariance")
        series = observation_array(observations, model.design.shape[0], point)
        reserve(8 * len(series) * (p.shape[0] + 1) ** 2)
        if not flat:
            require_regular_innovations(model, p, ~np.isnan(series))
            return _run(model, m, p, series)
        diffuse = diffuse_part(p, flat)
        require_regular_innovations(model, p + diffuse, ~np.isnan(series))

        def vague(variance: Fraction, observed: Array) -> Filtered:
            return _run(model, m, p + diffuse * variance, observed)

        return Filtered(*in_the_limit(vague, model, flat, series))

    def __repr__(self) -> str:
        return f"<compiled Kalman filter of {self.parameters}>"


def _run(model: StateSpace[Matrix], mean: Matrix, covariance: Matrix, series: Array) -> Filtered:
    """The moments from a finite start, with as many digits as they need."""
    for digits in _DIGITS:
        with precision(digits), np.errstate(all="ignore"):
            state = np.hstack([decimals(mean), _root(covariance)])
            if filtered := _filter(_square_root_filter(model, digits), state, series):
                return filtered
    raise TooLargeError(
        f"the variances are too far apart for {_DIGITS[-1]:,} digits; use run, which is exact"
    )


def _numbers(matrices: list[Matrix], point: Mapping[str, Any]) -> list[Matrix]:
    """The matrices at the point, exactly."""
    names = list(dict.fromkeys(name for matrix in matrices for name in matrix.parameters))
    if missing := [repr(name) for name in names if name not in point]:
        raise ModelError(f"no number is given for {listing(missing)}; add it to the values")
    if several := [name for name in names if is_sequence(point[name])]:
        raise ModelError(f"the value of {several[0]!r} must be one number")
    numbers = [substituted(x, point) if x.parameters else x for x in matrices]
    if left := [name for matrix in numbers for name in matrix.parameters]:
        raise ModelError(f"the values must be numbers, but one of them contains {left[0]}")
    return numbers


def _root(covariance: Matrix) -> Array:
    """An S with S Sᵀ = covariance, in decimals. A direction without variance stays without."""
    size = covariance.shape[0]
    if len(covariance.nonzero()) > 4 * size:
        # The exact decomposition of a dense matrix is slow, and only needed near singular ones.
        array = decimals(covariance)
        scale = np.sqrt(array.diagonal())
        if scale.all():
            correlation = (array / np.outer(scale, scale)).astype(float)
            if np.isfinite(correlation).all() and np.linalg.eigvalsh(correlation)[0] > 1e-5:
                cholesky = np.linalg.cholesky(correlation)
                root: Array = np.frompyfunc(Decimal, 1, 1)(cholesky) * scale[:, None]
                return root
    loadings, variances = matrix_ldl(covariance)
    kept = [k for k, variance in enumerate(variances) if variance]
    return decimals(loadings.take(slice(None), kept)) * [decimal(variances[k]).sqrt() for k in kept]


def _square_root_filter(model: StateSpace[Matrix], digits: int) -> SquareRootFilter:
    """The joint step of yₜ = H xₜ + d + N(0, R) and xₜ = F xₜ₋₁ + c + N(0, Q), in decimals."""
    f, h, c = model.transition, model.design, model.state_intercept
    intercepts = decimals(block([[h @ c + model.observation_intercept], [c]]))
    shocks = _root(model.state_covariance)
    errors = _root(model.observation_covariance)
    none = np.full((len(shocks), errors.shape[1]), Decimal(0))
    loadings = np.block([[sparse_product(decimals(h), shocks), errors], [shocks, none]])
    transition = decimals(block([[h @ f], [f]]))
    floor = np.zeros(len(shocks), dtype=object)
    if errors.shape[1] < len(errors):
        # A series without noise can leave a variance of 0, against which no error is small.
        floor = _first_variances(transition[len(errors) :], shocks)
    return SquareRootFilter(transition, np.hstack([intercepts, loadings]), floor, digits)


def _first_variances(transition: Array, shocks: Array) -> Array:
    """The variance that each state gets from one step's noise, when that first reaches it."""
    variances: Array = (shocks**2).sum(axis=1)
    for _ in range(len(variances)):
        reached = sparse_product(transition**2, variances[:, None])[:, 0]
        new = (variances == 0) & (reached != 0)
        if not new.any():
            break
        variances[new] = reached[new]
    return variances


def _filter(precise: SquareRootFilter, start: Array, series: Array) -> Filtered | None:
    """The moments at all steps, or None if even the precise filter has too few digits.

    Rounding may show only later, so where floats fail, the precise filter takes over from the
    last step that it has done itself.
    """
    count, size, quick = len(series), len(start), precise.in_floats()
    result = Filtered(np.empty((count, size)), np.empty((count, size, size)))

    def advance(recursion: SquareRootFilter, state: Array, t: int, end: int) -> tuple[Array, int]:
        """The state and the time at `end`, or before the first block that fails."""
        while t < end:
            steps = slice(t, min(end, t + recursion.block_length))
            if not (found := recursion.advance(state, series[steps])):
                break
            means, loadings = found.filtered[:, :, 0], found.filtered[:, :, 1:]
            result.mean[steps] = means
            result.covariance[steps] = _covariances(loadings)
            state, t = found.state, steps.stop
        return state, t

    state, done = start, 0
    while (failed := advance(quick, state.astype(float), done, count)[1]) < count:
        end = min(count, failed + quick.block_length)
        state, reached = advance(precise, state, done, end)
        _require_finite(result, done, reached)
        if reached < end:
            return None
        done = end
    return result


def _covariances(roots: Array) -> NDArray[np.float64]:
    """Each S Sᵀ, rounded so that it is exactly a covariance, from which a filter can go on.

    Rounding could make a singular one indefinite, so the variances are raised by more than that.
    """
    _, size, width = roots.shape
    products: NDArray[np.float64] = (roots @ roots.transpose(0, 2, 1)).astype(float)
    if size > 1:
        products = products / 2 + products.transpose(0, 2, 1) / 2
        products[:, range(size), range(size)] *= 1 + size * (width + 3) * np.finfo(float).eps
    return products


def _require_finite(result: Filtered, start: int, end: int) -> None:
    for t in range(start, end):
        if not (np.isfinite(result.mean[t]).all() and np.isfinite(result.covariance[t]).all()):
            raise ModelError(
                f"at observation {t + 1}: the state's mean or variance is too large for a float; "
                "use run, which is exact"
            )
