"""Read a linear combination of series, which may hold sums and means over a range of times."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from gaussym.algebra import Scalar, Value, substituted, to_tree
from gaussym.errors import ModelError, listing, unknown
from gaussym.expressions.formula import Formula
from gaussym.expressions.sums import is_family_sum, partly_written_out
from gaussym.expressions.tree import (
    Aggregate,
    Indexed,
    Node,
    Range,
    Symbol,
    rewritten,
    symbols,
    walk,
)
from gaussym.syntax.linear import Linear, split
from gaussym.timeseries.derived_series import Derived, name_of
from gaussym.timeseries.questions import Dated, QuestionReader, offset

_LONGEST_JOINED = 60  # steps; a longer lag costs more as part of a series than on its own


class Stretch(NamedTuple):
    """weight·(name[first] + … + name[last]). The name may be that of a variable outside time."""

    weight: Scalar
    name: str
    first: Scalar
    last: Scalar

    @property
    def is_sum(self) -> bool:
        """Whether it may have more than one value."""
        return self.first != self.last


class Combination(NamedTuple):
    """A sum of stretches, and the text that it was read from."""

    text: str
    stretches: tuple[Stretch, ...]

    def at(self, values: Mapping[str, Value]) -> "Combination":
        """The same with some parameters replaced."""
        stretches = (x._replace(weight=substituted(x.weight, values)) for x in self.stretches)
        return Combination(self.text, tuple(stretches))


class CombinationReader:
    """Terms a fixed number of steps apart become one series, which is listed in `derived`.

    So y[t] − y[t−1] can be stationary where y is not. With `bare`, x stands for x[t].
    """

    def __init__(self, reader: QuestionReader, bare: bool) -> None:
        self.reader, self.bare, self.timeline = reader, bare, reader.timeline
        self.derived: dict[str, Derived] = {}
        self._indices: set[str] = set()

    def series(self, text: object) -> str:
        """The name of a series, or of a new one such as y - b*x or y[t] - y[t-1]."""
        if not isinstance(text, str) or text in self.timeline.series or text.isidentifier():
            return self.reader.series(text)
        tree = partly_written_out(to_tree(text), {})
        now, form = self._index("t"), self._linear(tree)
        weights: dict[tuple[str, int], Scalar] = {}
        for weight, (name, time) in self._terms(form):
            lag = (now - time).constant if name in self.timeline.series else 0
            if lag is None or lag < 0 or now.parameters[0] in weight.parameters:
                raise ModelError(
                    f"{text!r:.60} is no series; combine values at t and at fixed lags, with fixed "
                    "weights, as in 'y[t] - y[t-1]'"
                )
            weights[name, int(lag)] = weights.get((name, int(lag)), 0) + weight
        level = Scalar(form.intercept or 0, self.reader.backend)
        if now.parameters[0] in level.parameters:
            raise ModelError(f"write the trend in {text!r:.60} in an equation of the process")
        return self._added(Derived(name_of(tree, self.timeline.series), weights, level))

    def combinations(self, *texts: object) -> list[Combination]:
        """Each text as a sum of stretches. Constants are left out."""
        for text in texts:
            if not isinstance(text, str):
                raise ModelError(f"{text!r:.60} is no text; write it like 'x[t]'")
        trees = [self._with_ranges(to_tree(str(text))) for text in texts]
        for node in walk(*trees):
            spans = node.ranges if isinstance(node, Aggregate) else ()
            ends = [end for span in spans for end in (span.first, span.last)]
            self._indices.update(symbols(*(node.indices if isinstance(node, Indexed) else ends)))
        pairs = zip(texts, trees, strict=True)
        return [Combination(str(text).strip(), tuple(self._stretches(x))) for text, x in pairs]

    def _with_ranges(self, node: Node) -> Node:
        """The tree with mean(x) as the mean over all times at which x exists."""
        if not is_family_sum(node):
            return rewritten(node, self._with_ranges)
        match node.arguments:
            case [Symbol(name)] if name in self.timeline.series:
                (first, _, end), time = self.timeline.series[str(name)], Symbol("the time")
                last = Scalar(Symbol(self.timeline.horizon)) + end
                span = Range("the time", to_tree(first), to_tree(last.formula()))
                return Aggregate(node.function, Indexed(str(name), (time,)), (span,))
        raise ModelError(f"give {node.function} a range, as in {node.function}(x[t] for t in 1..n)")

    def _stretches(self, tree: Node) -> Iterator[Stretch]:
        sums: dict[str, Aggregate] = {}

        def named(node: Node) -> Node:
            if isinstance(node, Aggregate) and not self._runs_along_time(node):
                node = partly_written_out(node, {})
                if isinstance(node, Aggregate):
                    raise ModelError(
                        "a sum of open length takes one range, fixed lags and fixed weights, as "
                        "in sum(x[t] - b*y[t-1] for t in 1..n); for any other, give "
                        "numbers for the ends"
                    )
            if not isinstance(node, Aggregate):
                return rewritten(node, named)
            sums[name := f"sum {len(sums)}"] = node
            return Symbol(name, node.position)

        form = self._linear(named(tree), sums)
        single = [(x, weight) for x, weight in form.terms if x.name not in sums]
        for weight, (name, time) in self._joined(self._terms(Linear(tuple(single)))):
            yield Stretch(weight, name, time, time)
        for x, scale in form.terms:
            if x.name in sums:
                yield from self._summed(sums[str(x.name)], Scalar(scale, self.reader.backend))

    def _runs_along_time(self, total: Aggregate) -> bool:
        """Whether this sums series at its one index plus something, with fixed weights."""
        body = partly_written_out(total.body, {})
        if len(total.ranges) > 1 or any(isinstance(x, Aggregate) for x in walk(body)):
            return False
        (index,) = self._index(total.ranges[0].index).parameters
        form = self._linear(body, indices=[total.ranges[0].index])
        if total.ranges[0].index in symbols(*(weight for _, weight in form.terms)):
            return False
        times = (time for _, (_, time) in self._terms(form))
        return all(index not in time.parameters or time.diff(index) == 1 for time in times)

    def _summed(self, total: Aggregate, scale: Scalar) -> Iterator[Stretch]:
        (span,) = total.ranges
        first, last = (self.reader.index(x, "the end of a range") for x in (span.first, span.last))
        index, count = self._index(span.index), last - first + 1
        if count.constant is not None and count.constant < 1:
            raise ModelError(f"this {total.function} is over an empty range; lengthen the range")
        scale /= count if total.function == "mean" else 1
        form = self._linear(partly_written_out(total.body, {}), indices=[span.index])
        for weight, (name, time) in self._joined(self._terms(form)):
            if index.parameters[0] in time.parameters:
                yield Stretch(scale * weight, name, time - index + first, time - index + last)
            else:
                yield Stretch(scale * weight * count, name, time, time)

    def _joined(self, terms: Iterable[tuple[Scalar, Dated]]) -> Iterator[tuple[Scalar, Dated]]:
        """The same sum, with one series for the terms at each index."""
        groups: dict[Formula, list[tuple[Scalar, Dated]]] = {}
        for weight, x in terms:
            if x.name in self.timeline.series and self._indices.isdisjoint(weight.parameters):
                groups.setdefault((x.time - offset(x.time)).formula(), []).append((weight, x))
            elif self.bare and x.name not in self.timeline.series:
                # Stationary moments are of series, so this becomes one that never changes.
                name = self._added(Derived(f"({x.name})", {(x.name, 0): weight**0}))
                yield weight, Dated(name, x.time)
            else:
                yield weight, x
        for group in groups.values():
            times = [x.time for _, x in group]
            latest = max(times, key=offset)
            if len(group) == 1 or max(offset(latest - time) for time in times) > _LONGEST_JOINED:
                yield from group
                continue
            weights: dict[tuple[str, int], Scalar] = {}
            for weight, x in group:
                key = x.name, offset(latest - x.time)
                weights[key] = weights.get(key, 0) + weight
            name = self._added(Derived(f"({_spelled(weights)})", weights))
            yield latest**0, Dated(name, latest)

    def _linear(self, tree: Node, sums: Iterable[str] = (), indices: Sequence[str] = ()) -> Linear:
        """The terms of a tree, in which the names in `sums` stand for variables too."""
        series = self.timeline.series
        if any(isinstance(x, Aggregate) or is_family_sum(x) for x in walk(tree)):
            raise ModelError("a sum of open length is no series; ask for its var or cov")
        variables = {*series, *self.reader.constants, *sums}
        form = split(tree, lambda reference: reference.name in variables)
        if form.variance:
            raise ModelError("N(…) is a new error term; give it an equation in the process")
        known = {*self.reader.parameters, *self._indices, *indices, "t"}
        for x in walk(form.intercept) if form.intercept else ():
            if isinstance(x, Indexed | Symbol) and x.name not in known:
                raise ModelError(unknown("series name", x.name, list(series)))
        if not form.terms:
            raise ModelError(f"there is no series in this; use {listing(series)}")
        return form

    def _terms(self, form: Linear) -> Iterator[tuple[Scalar, Dated]]:
        for x, weight in form.terms:
            if self.bare and isinstance(x, Symbol) and x.name in self.timeline.series:
                x = Indexed(str(x.name), (Symbol("t"),))
            yield Scalar(weight, self.reader.backend), self.reader.reference(x)

    def _index(self, name: str) -> Scalar:
        return self.reader.index(Symbol(name), "an index")

    def _added(self, derived: Derived) -> str:
        self.derived[derived.name] = derived
        return derived.name


def _spelled(weights: Mapping[tuple[str, int], Scalar]) -> str:
    """The terms as text, as in y[t] - b*x[t-1]."""
    terms = []
    for (name, lag), weight in weights.items():
        factor = "" if weight == 1 else "-" if weight == -1 else f"({weight.text()})*"
        terms.append(f"{factor}{name}[t{f'-{lag}' if lag else ''}]")
    return " + ".join(terms).replace("+ -", "- ")
