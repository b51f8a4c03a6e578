"""A process with one more series: a linear combination of the others, or a running total."""

from collections.abc import Callable, Container, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from gaussym.algebra import Matrix, Scalar, Value, to_tree
from gaussym.expressions.tree import Indexed, Node, Symbol, rewritten, symbols
from gaussym.model.system import System
from gaussym.printing.expressions import expression_text
from gaussym.printing.notation import Notation
from gaussym.timeseries.dynamics import Dynamics
from gaussym.timeseries.questions import offset
from gaussym.timeseries.timeline import Series, Timeline


class Derived(NamedTuple):
    """name[t] = constant + Σ weight·series[t − lag], with the weights by series and lag."""

    name: str
    weights: Mapping[tuple[str, int], Scalar]
    constant: Value = 0

    def first(self, timeline: Timeline) -> int:
        """The first time at which all its terms exist."""
        return max(timeline.first(x) + lag for x, lag in self.weights if x != self.name)


def with_series(dynamics: Dynamics, derived: Derived) -> Dynamics:
    """The same process with this series too. One that refers to its own past starts from 0."""
    timeline = dynamics.timeline
    if derived.name in timeline.series:
        return dynamics
    regular, end = derived.first(timeline), min(x.end for x in timeline.series.values())
    own_lag = max((lag for x, lag in derived.weights if x == derived.name), default=0)
    extended = replace(
        timeline,
        series={**timeline.series, derived.name: Series(regular - own_lag, regular, end)},
        repeats_from=max(timeline.repeats_from, regular),
        max_lag=max(timeline.max_lag, *(lag for _, lag in derived.weights)),
    )
    return Dynamics(partial(_unrolled, dynamics.unroll, extended, derived), extended)


def running_total(name: str, dynamics: Dynamics) -> Derived:
    """total[t] = total[t−1] + name[t]."""
    total, one = f"total of {name}", Scalar(1, dynamics.backend)
    return Derived(total, {(total, 1): one, (name, 0): one})


def name_of(tree: Node, series: Container[str]) -> str:
    """The name of a combination as a series, with every time in it: (y[t] - b*x[t])."""

    def dated(node: Node) -> Node:
        if isinstance(node, Symbol) and node.name in series:
            return Indexed(str(node.name), (Symbol("t"),))
        return node if isinstance(node, Indexed) else rewritten(node, dated)

    return f"({Notation().tree(dated(tree))})"


def text_at(name: str, time: Scalar) -> str:
    """Such a series at a time: (y[t] - y[t-1]) at t + k is y[t + k] - y[t + k - 1]."""

    def moved(node: Node) -> Node:
        if isinstance(node, Indexed) and "t" in symbols(*node.indices):
            index = time + offset(Scalar(node.indices[0], time.backend))
            return Indexed(node.name, (to_tree(expression_text(index.to_sympy())),))
        return rewritten(node, moved)

    return Notation().tree(moved(to_tree(name)))


def _unrolled(
    unroll: Callable[[int], System], timeline: Timeline, derived: Derived, n: int
) -> System:
    system, (first, regular, end) = unroll(n), timeline.series[derived.name]
    times, backend = range(first, n + end + 1), system.structure.backend
    names = (*system.names, *(timeline.variable(derived.name, t) for t in times))
    index, size, added = {name: k for k, name in enumerate(names)}, len(system.names), len(times)
    rows: dict[tuple[int, int], Value] = {(k, size + k): 1 for k in range(added)}
    for t in range(regular, times.stop):
        for (x, lag), weight in derived.weights.items():
            rows[t - first, index[timeline.variable(x, t - lag)]] = -weight
    levels = {(t - first, 0): derived.constant for t in range(regular, times.stop)}
    return system.extended(
        names[size:],
        Matrix.from_entries((added, len(names)), rows, backend),
        Matrix.from_entries((added, 1), levels, backend),
    )
