"""ARMA and state-space models at a given size."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from gaussym.algebra import BackendLike, Matrix, Scalar, Value
from gaussym.builders.equations import LinearEquation, model_of
from gaussym.expressions.families import member
from gaussym.model.model import Model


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
    errors = [LinearEquation(name, {}, variance) for name in e] if theta else []
    loadings: list[Scalar | int] = [1, *theta] if theta else []
    # Most weights of a seasonal model are 0.
    ar = [(lag, weight) for lag, weight in enumerate(phi, start=1) if weight.constant != 0]
    ma = [(lag, w) for lag, w in enumerate(loadings) if isinstance(w, int) or w.constant != 0]
    equations = [
        LinearEquation(
            x[t],
            {x[t - lag]: weight for lag, weight in ar if lag <= t}
            | {e[t - lag]: weight for lag, weight in ma if lag <= t},
            0 if theta else variance,
            intercept,
        )
        for t in range(n + 1)
    ]
    return model_of(equations + errors, backend, latent=(x.variable for x in errors))


class Layer(NamedTuple):
    """series = intercepts + weights·state + N(0, covariance), which is infinite where `flat`."""

    series: Sequence[str]
    weights: Matrix
    covariance: Matrix
    intercepts: Matrix
    flat: Sequence[int] = ()


def state_space_model(start: Layer, states: Layer, observations: Layer, n: int) -> Model:
    """The latent states at times 0..n, and then the observations at times 1..n."""
    equations, covariances = list[LinearEquation](), dict[tuple[str, str], Value]()
    later = range(1, n + 1)
    for layer, times, lag in (start, range(1), 0), (states, later, 1), (observations, later, 0):
        weights, noise, levels = map(
            Matrix.entries, (layer.weights, layer.covariance, layer.intercepts)
        )
        for t in times:
            own = [member(name, t) for name in layer.series]
            parents: list[dict[str, Scalar]] = [{} for _ in own]
            for (i, j), weight in weights.items():
                parents[i][member(states.series[j], t - lag)] = weight
            equations += [
                LinearEquation(x, parents[i], 0, levels.get((i, 0))) for i, x in enumerate(own)
            ]
            covariances |= {(own[i], own[j]): value for (i, j), value in noise.items()}
            covariances |= {(own[i], own[i]): inf for i in layer.flat}
    latent = (member(name, t) for t in range(n + 1) for name in states.series)
    return model_of(equations, states.weights.backend, covariances, latent)
