"""Some series of a process on their own, without the roots that cancel in them.

Each becomes d(z) x[t] = Σᵢ Nᵢ(z) fᵢ[t], where fᵢ = cᵢ + Bᵢ u + eᵢ is the force on equation i. A
difference or a cointegrating combination has no unit root left in d.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeAlias

from gaussym.algebra import Matrix, Scalar, Value
from gaussym.expressions.families import member
from gaussym.model.system import System
from gaussym.timeseries.dynamics import Dynamics
from gaussym.timeseries.lag_polynomials import coefficients, common_denominator
from gaussym.timeseries.timeline import Series, Timeline
from gaussym.timeseries.transfer import Transfer

Weights: TypeAlias = Mapping[str, Mapping[tuple[str, int], Scalar]]
"""The right side of each series' equation, by series and lag."""


def reduced_form(transfer: Transfer, names: Sequence[str]) -> Dynamics:
    """A process in which these series have the same stationary moments. It starts from zeros."""
    dynamics, weights = transfer.dynamics, dict[str, dict[tuple[str, int], Scalar]]()
    forces = {i: f"force on {dynamics.series[i]}" for x in names for i in transfer.row(x)}
    for name in names:
        row = transfer.row(name)
        common = common_denominator(row.values(), dynamics.backend)
        weights[name] = {(name, lag): -c for lag, c in coefficients(common).items() if lag}
        for i, x in row.items():
            weights[name] |= {(forces[i], lag): c for lag, c in coefficients(x * common).items()}
    longest = max(lag for terms in weights.values() for _, lag in terms)
    first = dynamics.timeline.repeats_from
    series = dict.fromkeys(names, Series(first, first + longest))
    series |= dict.fromkeys(forces.values(), Series(first, first))
    timeline = replace(
        dynamics.timeline, series=series, repeats_from=first + longest, max_lag=longest
    )
    return Dynamics(partial(_unrolled, dynamics, timeline, forces, weights), timeline)


def _unrolled(
    source: Dynamics, timeline: Timeline, forces: Mapping[int, str], weights: Weights, n: int
) -> System:
    inputs, times = source.sample.ancestral(source.inputs), range(timeline.origin, n + 1)
    names = (*inputs.names, *(member(x, t) for x in timeline.series for t in times))
    index = {name: k for k, name in enumerate(names)}
    structure, errors, intercepts = (
        dict[tuple[int, int], Value](matrix.entries())
        for matrix in (inputs.structure, inputs.finite_errors, inputs.intercepts)
    )
    structure |= {(k, k): 1 for k in range(len(inputs.names), len(names))}
    for t in times:
        now = {i: index[member(force, t)] for i, force in forces.items()}
        levels, loadings = source.intercepts_at(t), source.loadings.entries().items()
        intercepts |= {(k, 0): levels.scalar(i) for i, k in now.items()}
        structure |= {(now[i], index[source.inputs[j]]): -x for (i, j), x in loadings if i in now}
        for i, j, lag, x in _error_covariances(source):
            if i in forces and j in forces and t - lag in times:
                earlier = index[member(forces[j], t - lag)]
                errors[now[i], earlier] = errors[earlier, now[i]] = x
        for name, terms in weights.items() if t >= timeline.repeats_from else ():
            row = index[member(name, t)]
            structure |= {(row, index[member(x, t - lag)]): -c for (x, lag), c in terms.items()}
    size, backend = len(names), source.backend
    return System(
        names,
        Matrix.from_entries((size, size), structure, backend),
        Matrix.from_entries((size, size), errors, backend),
        Matrix.from_entries((size, 1), intercepts, backend),
        flat=inputs.flat,
    )


def _error_covariances(dynamics: Dynamics) -> Iterator[tuple[int, int, int, Scalar]]:
    """Each i, j, lag and Cov(eᵢ[t], eⱼ[t − lag])."""
    for lag, matrix in enumerate(dynamics.errors):
        yield from ((i, j, lag, x) for (i, j), x in matrix.entries().items())
