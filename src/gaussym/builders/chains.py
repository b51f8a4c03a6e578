"""Autoregressions, and the state-space models that observe them with noise."""

from collections.abc import Sequence
from typing import NamedTuple

from gaussym.algebra.layout import is_sequence, read_size
from gaussym.algebra.matrix import Matrix
from gaussym.algebra.registry import BackendLike
from gaussym.algebra.scalar import Scalar
from gaussym.algebra.values import Value
from gaussym.builders.steps import Step, per_step, stepwise_model
from gaussym.errors import ModelError
from gaussym.model.families import member
from gaussym.model.model import Model


def ar1(
    n: int,
    a: Value = "a",
    variance: Value = "v2",
    stationary: bool = False,
    backend: BackendLike = None,
) -> Model:
    """xₜ = a·xₜ₋₁ + eₜ for t = 1..n, and x₀ = e₀.

    A sequence gives `a` for x1..xn and `variance` for x0..xn. With `stationary`, Var(x₀) is
    variance / (1 − a²).

    >>> ar1(3).cov("x1", "x3")
    a**4*v2 + a**2*v2
    >>> ar1(3, stationary=True).cov("x1", "x3")
    a**2*v2/(1 - a**2)
    """
    states = _chain(n, a, variance, "variance")
    if stationary:
        states[0] = states[0]._replace(variance=_stationary_variance(a, variance, backend))
    return stepwise_model(states, backend)


def dlm(
    n: int,
    a: Value = "a",
    b: Value = "b",
    state_variance: Value = "v2",
    observation_variance: Value = "w2",
    backend: BackendLike = None,
) -> Model:
    """The latent states x0..xn of `ar1`, observed as yₜ = b·xₜ + uₜ for t = 1..n.

    >>> dlm(3).cov("x1", "y3")
    a**4*b*v2 + a**2*b*v2
    """
    states = _chain(n, a, state_variance, "state_variance")
    names = [member("y", t) for t in range(1, len(states))]
    loadings = per_step(b, names, "b")
    variances = per_step(observation_variance, names, "observation_variance")
    observations = [
        Step(name, {state.variable: loading}, variance)
        for name, state, loading, variance in zip(
            names, states[1:], loadings, variances, strict=True
        )
    ]
    return stepwise_model(states + observations, backend, latent=(x.variable for x in states))


def arma_model(
    phi: Sequence[Scalar],
    theta: Sequence[Scalar],
    variance: Scalar,
    intercept: Scalar,
    backend: BackendLike,
    n: int,
) -> Model:
    """x0..xn of an ARMA process that is 0 before time 0; with an MA part, the errors e0..en."""
    x, e = ([member(series, t) for t in range(n + 1)] for series in "xe")
    errors = [Step(name, {}, variance) for name in e] if theta else []
    loadings = [1, *theta] if theta else []
    equations = [
        Step(
            x[t],
            {x[t - lag]: weight for lag, weight in enumerate(phi[:t], start=1)}
            | {e[t - lag]: weight for lag, weight in enumerate(loadings[: t + 1])},
            0 if theta else variance,
            intercept,
        )
        for t in range(n + 1)
    ]
    return stepwise_model(equations + errors, backend, latent=(step.variable for step in errors))


class Layer(NamedTuple):
    """series = intercepts + weights·state + N(0, covariance)."""

    series: Sequence[str]
    weights: Matrix
    covariance: Matrix
    intercepts: Matrix


def state_space_model(start: Layer, states: Layer, observations: Layer, n: int) -> Model:
    """The latent states at times 0..n, and then the observations at times 1..n."""
    equations, covariances = list[Step](), dict[tuple[str, str], Scalar]()
    later = range(1, n + 1)
    for layer, times, lag in (start, range(1), 0), (states, later, 1), (observations, later, 0):
        weights, noise, levels = map(Matrix.entries, layer[1:])
        for t in times:
            own = [member(name, t) for name in layer.series]
            parents: list[dict[str, Scalar]] = [{} for _ in own]
            for (i, j), weight in weights.items():
                parents[i][member(states.series[j], t - lag)] = weight
            equations += [Step(x, parents[i], 0, levels.get((i, 0))) for i, x in enumerate(own)]
            covariances |= {(own[i], own[j]): value for (i, j), value in noise.items()}
    latent = (member(name, t) for t in range(n + 1) for name in states.series)
    return stepwise_model(equations, states.weights.backend, covariances, latent)


def _chain(n: int, a: Value, variance: Value, what: str) -> list[Step]:
    names = [member("x", t) for t in range(read_size(n, "n") + 1)]
    slopes = per_step(a, names[1:], "a")
    parents = [{}, *({name: slope} for name, slope in zip(names, slopes, strict=False))]
    return list(map(Step, names, parents, per_step(variance, names, what)))


def _stationary_variance(a: Value, variance: Value, backend: BackendLike) -> Scalar:
    slope, spread = _constant(a, "a", backend), _constant(variance, "variance", backend)
    gap = 1 - slope**2
    if not gap.parameters and gap.to_float() <= 0:
        raise ModelError(f"an AR(1) with a = {slope} is not stationary: that needs -1 < a < 1")
    return spread / gap


def _constant(value: Value, what: str, backend: BackendLike) -> Scalar:
    values = [Scalar(x, backend) for x in (value if is_sequence(value) else [value])]
    if not values or any(x != values[0] for x in values):
        raise ModelError(f"a stationary AR(1) has the same {what} at every step; give one value")
    return values[0]
