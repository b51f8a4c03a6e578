"""Standard processes. `unrolling` has their equations at a given size."""

from collections.abc import Sequence
from functools import partial
from numbers import Integral

from gaussym.algebra import BackendLike, Matrix, MatrixLike, Scalar, Value, get_backend
from gaussym.arguments import is_sequence, read_size
from gaussym.bayes.kalman.state_space import read_state, read_state_space
from gaussym.bayes.operands import explicit
from gaussym.bayes.reader import Reader
from gaussym.errors import ModelError
from gaussym.model.infinite import is_infinite
from gaussym.resources.budget import derivation
from gaussym.timeseries.process import Process
from gaussym.timeseries.timeline import Series, Timeline, Unrolling
from gaussym.timeseries.unrolling import Layer, arma_model, state_space_model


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
    max_lag = max(len(phi), len(theta))
    series = {"x": Series(0, max_lag)} | ({"e": Series(0, 0)} if theta else {})
    if is_infinite(variance):
        raise ModelError(
            "an ARMA process has a finite variance; for a flat start, use state_space with "
            "initial_covariance=math.inf"
        )
    spread, level = Scalar(variance, backend), Scalar(intercept, backend)
    unroll = partial(arma_model, phi, theta, spread, level, backend)
    return Process(Unrolling(Timeline(series, max_lag, max_lag, 0), unroll, unroll))


@derivation
def state_space(
    transition: MatrixLike,
    design: MatrixLike,
    state_covariance: MatrixLike,
    observation_covariance: MatrixLike,
    *,
    selection: MatrixLike | None = None,
    state_intercept: MatrixLike | None = None,
    observation_intercept: MatrixLike | None = None,
    initial_mean: MatrixLike | None = None,
    initial_covariance: MatrixLike | None = None,
    backend: BackendLike = None,
) -> Process:
    """x[t] = c + T x[t−1] + R η[t] and y[t] = d + Z x[t] + ε[t], for t ≥ 1.

    T is the `transition`, Z the `design` and R the `selection`; η and ε have the two covariances.
    By default x[0] ~ N(0, Var(Rη)), as in `dlm`. Several series are named x1, x2, … and y1, y2, ….
    The states are latent.

    >>> state_space(1, 1, "v", "w").cov("y[s]", "y[t]")
    v*(s + 1) + w*KroneckerDelta(s, t)
    """
    given = transition, design, state_covariance, observation_covariance
    optional = selection, state_intercept, observation_intercept
    read = Reader.of(backend, *given, *optional, initial_mean, initial_covariance)
    model = read_state_space(read, *given, *optional)
    size = model.transition.shape[0]
    if initial_covariance is None:
        mean = read.mean("initial_mean", initial_mean, size, transition=model.transition)
        spread, flat = model.state_covariance, list[int]()
    else:
        start = initial_mean, initial_covariance
        mean, spread, flat = read_state(read, model.transition, *start, prefix="initial_")
    if not (matrices := explicit(*model, mean, spread)):
        raise ModelError("a process needs matrices with entries; KalmanFilter takes matrix symbols")
    f, c, q, h, d, r, m, p = matrices
    if not size or not h.shape[0]:
        raise ModelError("transition and design must each have at least one row")
    states, observations = _names("x", f.shape[0]), _names("y", h.shape[0])
    layers = Layer(states, f * 0, p, m, flat), Layer(states, f, q, c), Layer(observations, h, r, d)
    series = dict.fromkeys(states, Series(0, 1)) | dict.fromkeys(observations, Series(1, 1))
    unroll = partial(state_space_model, *layers)
    return Process(Unrolling(Timeline(series, 1, 1, 0), unroll, unroll))


def ar1_process(a: Value = "a", variance: Value = "v2", backend: BackendLike = None) -> Process:
    """The model `ar1` for every n: x[t] = a·x[t−1] + e[t].

    >>> ar1_process().moments.covariance("x[s]", "x[t]")
    Cov(x[s], x[t]) = v2*(a^(t - s) - a^(s + t + 2))/(1 - a^2)
        for 0 ≤ s ≤ t
        if a^2 ≠ 1
    """
    return arma([_one(a, "a")], 0, _one(variance, "variance"), backend=backend)


def dlm_process(
    a: Value = "a",
    b: Value = "b",
    state_variance: Value = "v2",
    observation_variance: Value = "w2",
    backend: BackendLike = None,
) -> Process:
    """The model `dlm` for every n: x[t] = a·x[t−1] + e[t], observed as y[t] = b·x[t] + u[t].

    >>> dlm_process(a=1).cov("x[s]", "y[t]")
    b*v2*(s + 1)
    """
    return state_space(
        _one(a, "a"),
        _one(b, "b"),
        _one(state_variance, "state_variance"),
        _one(observation_variance, "observation_variance"),
        backend=backend,
    )


def _one(value: Value, what: str) -> Value:
    if is_sequence(value):
        raise ModelError(
            f"a process has the same {what} at every step; give one value, or use the models "
            "ar1 and dlm, which take a list"
        )
    return value


def _weights(
    given: int | Sequence[Value], what: str, stem: str, backend: BackendLike
) -> list[Scalar]:
    if isinstance(given, Integral):
        given = [f"{stem}{k + 1}" for k in range(read_size(given, f"the order {what}"))]
    if not is_sequence(given):
        example = given if isinstance(given, str | float) and len(str(given)) < 40 else 0.5
        raise ModelError(f"{what} must be an order or a list of coefficients, such as {[example]}")
    column = Matrix(given, backend)
    if column.shape[1] > 1:
        raise ModelError(f"{what} must be a flat list; for several series, use state_space")
    return [column.scalar(k) for k in range(column.shape[0])]


def _names(stem: str, count: int) -> list[str]:
    return [stem] if count == 1 else [f"{stem}{k + 1}" for k in range(count)]
