"""The first-order autoregression, and the dynamic linear model that observes it with noise."""

from gaussym.algebra.layout import is_sequence, read_size
from gaussym.algebra.registry import BackendLike
from gaussym.algebra.scalar import Scalar
from gaussym.algebra.values import Value
from gaussym.builders.steps import per_step, recursive_model
from gaussym.errors import ModelError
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
    names, coefficients, variances = _chain(n, a, variance, "variance")
    if stationary:
        variances[0] = _stationary_variance(a, variance, backend)
    return recursive_model(names, coefficients, variances, backend)


def dlm(
    n: int,
    a: Value = "a",
    b: Value = "b",
    state_variance: Value = "v2",
    observation_variance: Value = "w2",
    backend: BackendLike = None,
) -> Model:
    """The states x0..xn of `ar1`, observed as yₜ = b·xₜ + uₜ for t = 1..n.

    >>> dlm(3).cov("x1", "y3")
    a**4*b*v2 + a**2*b*v2
    """
    states, coefficients, variances = _chain(n, a, state_variance, "state_variance")
    observations = [f"y{t}" for t in range(1, len(states))]
    for t, loading in enumerate(per_step(b, observations, "b"), start=1):
        coefficients[len(observations) + t, t] = loading
    variances += per_step(observation_variance, observations, "observation_variance")
    return recursive_model(states + observations, coefficients, variances, backend)


def _chain(
    n: int, a: Value, variance: Value, what: str
) -> tuple[list[str], dict[tuple[int, int], Value], list[Value]]:
    names = [f"x{t}" for t in range(read_size(n, "n") + 1)]
    coefficients = {(t + 1, t): value for t, value in enumerate(per_step(a, names[1:], "a"))}
    return names, coefficients, per_step(variance, names, what)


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
