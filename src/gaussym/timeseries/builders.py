"""Standard processes. Their equations are those of `builders.chains`."""

from collections.abc import Sequence
from functools import partial
from numbers import Integral

from gaussym.algebra import forms
from gaussym.algebra.budget import derivation
from gaussym.algebra.construction import identity, zeros
from gaussym.algebra.layout import is_sequence, read_size
from gaussym.algebra.matrix import Matrix, MatrixLike
from gaussym.algebra.registry import BackendLike, get_backend
from gaussym.algebra.scalar import Scalar
from gaussym.algebra.values import Value
from gaussym.builders.chains import Layer, arma_model, state_space_model
from gaussym.builders.steps import member
from gaussym.errors import ModelError
from gaussym.model.system import check_covariance
from gaussym.timeseries.process import Process
from gaussym.timeseries.timeline import Series, Source, Timeline


@derivation
def arma(
    ar: int | Sequence[Value] = 1,
    ma: int | Sequence[Value] = 0,
    variance: Value = "v2",
    intercept: Value = 0,
    backend: BackendLike = None,
) -> Process:
    """x[t] = c + φ₁x[t−1] + … + φₚx[t−p] + e[t] + θ₁e[t−1] + … + θ_q e[t−q], for t ≥ 0.

    `ar` and `ma` are lists of coefficients, or orders, which give phi1, … and theta1, …. Before
    time 0 everything is 0. With an MA part, the errors are a latent series e.

    >>> arma(0, 1).autocorrelation("x", lag=1)
    theta1/(theta1**2 + 1)
    """
    backend = get_backend(backend)
    phi, theta = _weights(ar, "ar", "phi", backend), _weights(ma, "ma", "theta", backend)
    depth = max(len(phi), len(theta))
    series = {"x": Series(0, depth)} | ({"e": Series(0, 0)} if theta else {})
    spread, level = Scalar(variance, backend), Scalar(intercept, backend)
    unroll = partial(arma_model, phi, theta, spread, level, backend)
    return Process(Source(Timeline(series, depth, depth, 0, member), unroll, unroll))


@derivation
def state_space(
    transition: MatrixLike,
    design: MatrixLike,
    state_covariance: MatrixLike,
    observation_covariance: MatrixLike,
    *,
    selection: MatrixLike = None,
    state_intercept: MatrixLike = None,
    observation_intercept: MatrixLike = None,
    initial_mean: MatrixLike = None,
    initial_covariance: MatrixLike = None,
    backend: BackendLike = None,
) -> Process:
    """x[t] = c + T x[t−1] + R η[t] and y[t] = d + Z x[t] + ε[t], for t ≥ 1.

    T is the `transition`, Z the `design` and R the `selection`; η and ε have the two covariances.
    By default x[0] ~ N(0, Var(Rη)), as in `dlm`. Several series are named x1, x2, … and y1, y2, ….

    >>> state_space(1, 1, "v", "w").cov("y[s]", "y[t]")
    v*(s + 1) + w*KroneckerDelta(s, t)
    """
    if backend is None:
        given = (transition, design, state_covariance, observation_covariance)
        backend = next((x.backend for x in given if isinstance(x, Matrix)), None)

    def read(what: str, value: MatrixLike, height: int | None, width: int | None) -> Matrix:
        try:
            matrix = Matrix(value, get_backend(backend)).named(None)
        except ModelError as error:
            raise ModelError(f"in {what}: {error}") from None
        if what == "design" and matrix.shape == (width, 1):
            matrix = matrix.T  # a flat list reads as a column, but here it can only be a row
        needed = height or matrix.shape[0] or 1, width or matrix.shape[1] or 1
        if matrix.shape != needed:
            shapes = "shape {}×{}, but the other matrices need {}×{}".format(*matrix.shape, *needed)
            raise ModelError(f"{what} has {shapes}")
        if what.endswith("covariance"):
            check_covariance(matrix, what)
        return matrix

    def column(what: str, value: MatrixLike, height: int) -> Matrix:
        return zeros(height, 1, backend) if value is None else read(what, value, height, 1)

    moves = read("transition", transition, None, None)
    if (size := moves.shape[0]) != moves.shape[1]:
        raise ModelError("transition has shape {}×{}, but it must be square".format(*moves.shape))
    loadings = read("design", design, None, size)
    mixing = read(
        "selection", identity(size, backend) if selection is None else selection, size, None
    )
    shocks, count = mixing.shape[1], loadings.shape[0]
    noise = forms.congruence(mixing, read("state_covariance", state_covariance, shocks, shocks))
    states, observations = _names("x", size), _names("y", count)
    layers = (
        Layer(
            states,
            zeros(size, size, backend),
            read(
                "initial_covariance",
                noise if initial_covariance is None else initial_covariance,
                size,
                size,
            ),
            column("initial_mean", initial_mean, size),
        ),
        Layer(states, moves, noise, column("state_intercept", state_intercept, size)),
        Layer(
            observations,
            loadings,
            read("observation_covariance", observation_covariance, count, count),
            column("observation_intercept", observation_intercept, count),
        ),
    )
    series = dict.fromkeys(states, Series(0, 1)) | dict.fromkeys(observations, Series(1, 1))
    unroll = partial(state_space_model, *layers)
    return Process(Source(Timeline(series, 1, 1, 0, member), unroll, unroll))


def ar1_process(a: Value = "a", variance: Value = "v2", backend: BackendLike = None) -> Process:
    """The model `ar1` for every n.

    >>> ar1_process().cov("x[s]", "x[t]")
    v2*(a**(-s + t) - a**(s + t + 2))/(1 - a**2)
    """
    return arma([_one(a, "a")], 0, _one(variance, "variance"), backend=backend)


def dlm_process(
    a: Value = "a",
    b: Value = "b",
    state_variance: Value = "v2",
    observation_variance: Value = "w2",
    backend: BackendLike = None,
) -> Process:
    """The model `dlm` for every n."""
    named = {"a": a, "b": b, "state_variance": state_variance}
    named["observation_variance"] = observation_variance
    return state_space(*(_one(value, what) for what, value in named.items()), backend=backend)


def _one(value: Value, what: str) -> Value:
    if is_sequence(value):
        raise ModelError(f"a process has the same {what} at every step; give one value, or an n")
    return value


def _weights(
    given: int | Sequence[Value], what: str, stem: str, backend: BackendLike
) -> list[Scalar]:
    if isinstance(given, Integral):
        given = [f"{stem}{k + 1}" for k in range(read_size(given, f"the order {what}"))]
    if not is_sequence(given):
        raise ModelError(
            f"{what} must be an order or a list of coefficients, such as [{given!r:.40}]"
        )
    column = Matrix(given, backend)
    if column.shape[1] > 1:
        raise ModelError(f"{what} must be a flat list; for several series, use state_space")
    return [column.scalar(k) for k in range(column.shape[0])]


def _names(stem: str, count: int) -> list[str]:
    return [stem] if count == 1 else [f"{stem}{k + 1}" for k in range(count)]
