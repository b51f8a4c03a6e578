"""Read the times and lags that a user asks about, and keep them apart from the parameters."""

from collections.abc import Sequence
from typing import NamedTuple

from gaussym.algebra import BackendLike, Scalar, Value, to_tree
from gaussym.arguments import read_size
from gaussym.errors import ModelError, unknown
from gaussym.expressions.formula import ONE, Name, fresh_name, total_degree
from gaussym.expressions.sums import is_family_sum
from gaussym.expressions.tree import Indexed, Node, Symbol, symbols, walk
from gaussym.timeseries.timeline import Timeline


class Dated(NamedTuple):
    """A series at a time."""

    name: str
    time: Scalar


class QuestionReader:
    """Reads series, times and lags. An index with a parameter's name s becomes s_index."""

    def __init__(
        self,
        timeline: Timeline,
        variables: Sequence[str],
        parameters: Sequence[str],
        backend: BackendLike,
    ) -> None:
        self.timeline, self.backend = timeline, backend
        self.parameters = frozenset(parameters)
        timed = timeline.places(timeline.origin + len(variables))
        self.constants = [name for name in variables if name not in timed]

    def index(self, value: Value, what: str) -> Scalar:
        """A whole number, or a sum of whole multiples of indices."""
        x = Scalar(value, self.backend)
        above, below = formula = x.formula()
        has_calls = formula.generators != formula.parameters
        if below != ONE or has_calls or total_degree(above) > 1:
            raise ModelError(f"{what} must be a whole number or an index such as t - 1, not {x}")
        read_size(abs(offset(x)), what)
        renamed = {}
        for name in formula.parameters:
            if name in self.parameters and isinstance(name, Name):
                raise ModelError(f"{name} is a parameter; use another symbol for {what}")
            if name in self.parameters:
                taken = {*self.parameters, *x.parameters}
                renamed[name] = Symbol(fresh_name(f"{name}_index", taken))
        return x.subs(renamed)

    def series(self, name: object) -> str:
        if not isinstance(name, str) or name not in self.timeline.series:
            raise ModelError(unknown("series name", name, list(self.timeline.series)))
        return name

    def is_constant(self, node: Node) -> bool:
        """Whether this is a variable outside time, such as a random intercept."""
        return isinstance(node, Symbol) and node.name in self.constants

    def is_single(self, text: object) -> bool:
        """Whether this is at most one variable, and no combination of several."""
        return not isinstance(text, str) or isinstance(to_tree(text), Symbol | Indexed)

    def is_timeless(self, text: object) -> bool:
        """Whether this names a series without a time, outside any sum, as y - b*x does."""
        tree = to_tree(text) if isinstance(text, str) else None
        if tree is None or any(isinstance(x, Indexed) or is_family_sum(x) for x in walk(tree)):
            return False
        return not self.timeline.series.keys().isdisjoint(symbols(tree))

    def reference(self, node: Node | None, text: object = None) -> Dated:
        """x[t-1] or x[0], whether or not that time exists. A variable outside time has no index."""
        if isinstance(node, Symbol) and self.is_constant(node):
            return Dated(str(node.name), Scalar(self.timeline.origin, self.backend))
        if not isinstance(node, Indexed) or len(node.indices) != 1:
            text, series = text or getattr(node, "name", text), list(self.timeline.series)
            example = text if text in series else series[0]
            raise ModelError(f"{text!r:.60} is no series at a time; write it like '{example}[t]'")
        what = f"the time in {text}" if text else f"the time of {node.name}"
        return Dated(self.series(node.name), self.index(node.indices[0], what))

    def dated(self, text: object) -> Dated:
        """The same from a text, for a time that exists."""
        name, time = self.reference(to_tree(text) if isinstance(text, str) else None, text)
        first = self.timeline.first(name)
        if time.constant is not None and time.constant < first:
            raise ModelError(f"there is no {text}: the series {name} starts at time {first}")
        return Dated(name, time)

    def in_order(self, x: Dated, y: Dated) -> tuple[Dated, Dated]:
        """The earlier first: s comes before t, and of two other indices the one named first."""
        gap = y.time - x.time
        signs = {c > 0 for monomial, c in gap.formula().numerator if monomial}
        if len(signs) == 2:  # as in t − s, which only a convention can order
            s, t = (self.index(name, "a time").parameters for name in "st")
            swap = (x.time.parameters, y.time.parameters) == (t, s)
        elif signs:
            swap = signs == {False}
        else:
            swap = offset(gap) < 0
        return (y, x) if swap else (x, y)


def offset(index: Scalar) -> int:
    """The number in an index: −1 for t − 1."""
    return sum(c for monomial, c in index.formula().numerator if not monomial)
