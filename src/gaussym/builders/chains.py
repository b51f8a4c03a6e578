"""Autoregressions, and the state-space models that observe them with noise."""

from gaussym.algebra import BackendLike, MatrixLike, Scalar
from gaussym.arguments import as_list, read_size
from gaussym.builders.equations import LinearEquation, model_of, per_variable
from gaussym.errors import ModelError
from gaussym.expressions.families import member
from gaussym.model.infinite import is_infinite
from gaussym.model.model import Model


def ar1(
    n: int,
    a: MatrixLike = "a",
    variance: MatrixLike = "v2",
    stationary: bool = False,
    backend: BackendLike = None,
) -> Model:
    """xₜ = a·xₜ₋₁ + eₜ for t = 1..n, and x₀ = e₀, with independent eₜ ~ N(0, variance).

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
    return model_of(states, backend)


def dlm(
    n: int,
    a: MatrixLike = "a",
    b: MatrixLike = "b",
    state_variance: MatrixLike = "v2",
    observation_variance: MatrixLike = "w2",
    backend: BackendLike = None,
) -> Model:
    """The latent states x0..xn of `ar1`, observed as yₜ = b·xₜ + uₜ for t = 1..n.

    Var(eₜ) is the `state_variance`, and Var(uₜ) the `observation_variance`. A sequence gives
    `b` and that variance for y1..yn.

    >>> dlm(3).cov("x1", "y3")
    a**4*b*v2 + a**2*b*v2
    """
    states = _chain(n, a, state_variance, "state_variance")
    names = [member("y", t) for t in range(1, len(states))]
    loadings = per_variable(b, names, "b")
    variances = per_variable(observation_variance, names, "observation_variance")
    observations = [
        LinearEquation(name, {state.variable: loading}, variance)
        for name, state, loading, variance in zip(
            names, states[1:], loadings, variances, strict=True
        )
    ]
    return model_of(states + observations, backend, latent=(x.variable for x in states))


def _chain(n: int, a: MatrixLike, variance: MatrixLike, what: str) -> list[LinearEquation]:
    names = [member("x", t) for t in range(read_size(n, "n") + 1)]
    slopes = per_variable(a, names[1:], "a")
    parents = [{}, *({name: slope} for name, slope in zip(names, slopes, strict=False))]
    return list(map(LinearEquation, names, parents, per_variable(variance, names, what)))


def _stationary_variance(a: MatrixLike, variance: MatrixLike, backend: BackendLike) -> Scalar:
    if any(map(is_infinite, as_list(variance))):
        raise ModelError(
            "a stationary AR(1) has a finite variance; for a flat start, leave out stationary"
        )
    slope, spread = _constant(a, "a", backend), _constant(variance, "variance", backend)
    gap = 1 - slope**2
    if not gap.parameters and gap.to_float() <= 0:
        raise ModelError(f"an AR(1) with a = {slope} is not stationary: that needs -1 < a < 1")
    return spread / gap


def _constant(value: MatrixLike, what: str, backend: BackendLike) -> Scalar:
    values = [Scalar(x, backend) for x in as_list(value)]
    if not values or any(x != values[0] for x in values):
        raise ModelError(f"a stationary AR(1) has the same {what} at every step; give one value")
    return values[0]
