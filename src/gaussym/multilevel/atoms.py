"""Names for the parts of a formula that the algebra lacks: l[i], ȳ, δᵢⱼ and sums over units.

Each such *atom* is one more parameter to the algebra, and becomes its tree in a result.
"""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import combinations
from typing import Any

from gaussym.algebra import Backend, Scalar, Value, substituted
from gaussym.expressions.formula import as_positive
from gaussym.expressions.tree import (
    Aggregate,
    Comparison,
    Indexed,
    Node,
    Number,
    Symbol,
    rewritten,
    symbols,
    walk,
)
from gaussym.multilevel.errors import needs_sizes
from gaussym.multilevel.layout import Index, Label, Labels, Series, number_of
from gaussym.multilevel.separation import common_factor, orientation, separated


class Atoms:
    """The atoms of one design. Parameters differ between the units of the `varying` index."""

    def __init__(self, backend: Backend[Any], varying: Index | None) -> None:
        self.backend, self.varying = backend, varying
        self.zero, self.one = Scalar(0, backend), Scalar(1, backend)
        self.trees: dict[str, Node] = {}
        self.summands: dict[str, Scalar] = {}
        self.positive: set[str] = set()
        """The families of parameters that are above 0."""
        self.single: dict[str, Node] = {}
        """How to write the plain names that stand beside a range of their family, as x[0] does."""
        self.apart: set[Label] = set()
        """The labels of the units that are written out."""
        self._data: set[str] = set()
        """The families of variables whose values stand in atoms."""
        self._names: dict[object, str] = {}

    def scalar(self, value: Value) -> Scalar:
        return Scalar(value, self.backend)

    def added(self, terms: Iterable[Scalar]) -> Scalar:
        return sum(terms, self.zero)

    def member(self, series: Series, labels: Labels) -> Scalar:
        """A parameter or a value at these labels, and averaged over its other indices."""
        if not series.indices:
            return self.scalar(Symbol(series.member({})))
        slots = [
            Symbol(labels.get(x, x.summed)) if isinstance(x, Index) else Number(Fraction(x))
            for x in series.slots
        ]
        tree: Node = Indexed(series.family, tuple(slots))
        if spans := tuple(x.span(x.summed) for x in series.indices if x not in labels):
            tree = Aggregate("mean", tree, spans)
        return self.atom(tree)

    def value(self, series: Series, labels: Labels) -> Scalar:
        """The `member` of a series of variables."""
        self._data.add(series.family)
        return self.member(series, labels)

    def delta(self, first: Label, second: Label) -> Scalar:
        """δ, which is 1 if two labels are of one unit, and else 0."""
        if first == second:
            return self.one
        if number_of(first) is not None and number_of(second) is not None:
            return self.zero
        ordered = sorted([first, second], key=lambda x: (number_of(x) is not None, x))
        return self.atom(Comparison(("==",), tuple(map(Symbol, ordered))))

    def deltas(self, x: Scalar) -> dict[str, list[Label]]:
        """The δ's in a formula, with their two labels."""
        trees = {name: self.trees.get(name) for name in x.parameters}
        return {k: list(symbols(tree)) for k, tree in trees.items() if isinstance(tree, Comparison)}

    def holds(self, name: str, label: Label) -> bool:
        """Whether this is the name of an atom that depends on the label."""
        if name in self.summands:
            return label != self._index.summed and self.depends(self.summands[name], label)
        return name in self.trees and label in symbols(self.trees[name])

    def depends(self, x: Scalar, label: Label) -> bool:
        return any(self.holds(name, label) for name in x.parameters)

    def relabelled(self, x: Scalar, labels: Mapping[Label, Label]) -> Scalar:
        """The formula at other units."""
        moved = {old: new for old, new in labels.items() if old != new}
        names = [name for name in x.parameters if any(self.holds(name, old) for old in moved)]
        return substituted(x, {name: self._moved(name, moved) for name in names}) if names else x

    def total(self, x: Scalar, label: Label, count: Scalar | None = None) -> Scalar:
        """Σ x over the `count` units that a label runs over; by default, the varying index's."""
        count = self._index.count if count is None else count
        for name, pair in self.deltas(x).items():
            if label in pair:
                apart, same = x.subs({name: 0}), x.subs({name: 1})
                other = pair[pair[0] == label]
                once = self.relabelled(same - apart, {label: other})
                return self.total(apart, label, count) + once
        if not self.depends(x, label):
            return x * count
        # Σ l·(y − m)/e reads better whole, while sums of parameters cancel only if they are split.
        if data := [name for name in self._holding(x, label) if self._is_data(name)]:
            factor = self.common_factor(x, label)
            # The sign is that of the data, and a single value comes before a mean.
            leading = min(data, key=lambda name: (len(list(walk(self.trees[name]))), name))
            factor *= self.orientation((x / factor).diff(leading), label)
            return factor * self._sum(x / factor, label)
        return self.added(
            factor * (self._sum(part, label) if self.depends(part, label) else part * count)
            for factor, part in self.separated(x, label)
        )

    def separated(self, x: Scalar, label: Label) -> list[tuple[Scalar, Scalar]]:
        """x as Σ factor·part, where only the parts depend on the label."""
        return separated(x, self._holding(x, label))

    def products(
        self, x: Scalar, first: Label, second: Label
    ) -> list[tuple[Scalar, Scalar, Scalar]] | None:
        """x as Σ factor·f(first)·g(second), if it has that form."""
        pairs = self.separated(x, second)
        if any(self.depends(part, first) for _, part in pairs):
            return None
        return [(c, f, g) for rest, g in pairs for c, f in self.separated(rest, first)]

    def common_factor(self, x: Scalar, *labels: Label) -> Scalar:
        """The factors of x that depend on none of the labels."""
        return common_factor(x, {name for label in labels for name in self._holding(x, label)})

    def orientation(self, x: Scalar, label: Label) -> int:
        """The sign with which x reads best in a sum over the label."""
        return orientation(x, self._holding(x, label))

    def sums_of_data(self, x: Scalar) -> list[str]:
        """The atoms of x that are sums over the values of variables."""
        sums = (name for name in x.parameters if name in self.summands)
        return [name for name in sums if any(map(self._is_data, self.summands[name].parameters))]

    def gathered(self, x: Scalar) -> Scalar:
        """x, which is linear in the data, with Σ(y − ȳ) + Σ(ȳ − m) as Σ(y − m)."""
        for first, second in combinations(self.sums_of_data(x), 2):
            if ratio := (x.diff(second) / x.diff(first)).constant:
                summand = self.summands[first] + self.summands[second] * ratio
                both = x.diff(first) * self.total(summand, self._index.summed)
                return self.gathered(x.subs({first: 0, second: 0}) + both)
        return x

    def derivative(self, x: Scalar, parameter: str) -> Scalar:
        """∂x/∂θ by the chain rule, where θ is a parameter or an atom such as l[i]."""
        slopes = ((name, self._slope(name, parameter)) for name in x.parameters)
        return self.added(x.diff(name) * slope for name, slope in slopes if slope)

    @property
    def _index(self) -> Index:
        assert self.varying is not None
        return self.varying

    def _holding(self, x: Scalar, label: Label) -> set[str]:
        return {name for name in x.parameters if self.holds(name, label)}

    def _slope(self, name: str, parameter: str) -> Scalar:
        if name in self.summands:
            return self.total(self.derivative(self.summands[name], parameter), self._index.summed)
        tree, other = self.trees.get(name), self.trees.get(parameter)
        if isinstance(tree, Indexed) and isinstance(other, Indexed) and tree.name == other.name:
            (label,), (unit,) = symbols(tree), symbols(other)
            is_same_family = renamed(tree, {label: unit}) == other
            return self.delta(label, unit) if is_same_family else self.zero
        return self.one if name == parameter else self.zero

    def _is_data(self, name: str) -> bool:
        tree = self.trees.get(name)
        tree = tree.body if isinstance(tree, Aggregate) else tree
        return isinstance(tree, Indexed) and tree.name in self._data

    def atom(self, tree: Node) -> Scalar:
        """The name that stands for a tree."""
        # Terms are printed in the order of their names: by family, and y[i,j] before ȳ[i,·].
        member = tree.body if isinstance(tree, Aggregate) else tree
        stem = member.name if isinstance(member, Indexed) else "~"
        depth = len(tree.ranges) if isinstance(tree, Aggregate) else 0
        name = self._names.setdefault(tree, f"{stem}[{depth} {len(self._names)}]")
        self.trees[name] = tree
        return self.scalar(Symbol(as_positive(name) if stem in self.positive else name))

    def _sum(self, summand: Scalar, label: Label) -> Scalar:
        summand = self.relabelled(summand, {label: self._index.summed})
        name = self._names.setdefault(summand.formula(), f"~sum {len(self._names)}")
        self.summands[name] = summand
        return self.scalar(Symbol(name))

    def _moved(self, name: str, labels: Mapping[Label, Label]) -> Scalar:
        if name in self.summands:
            if self._index.summed in labels.values():
                raise needs_sizes(None, "a sum over pairs of units is no product of two sums")
            summed = self._index.summed
            free = {old: new for old, new in labels.items() if old != summed}
            return self.total(self.relabelled(self.summands[name], free), summed)
        tree = renamed(self.trees[name], labels)
        if isinstance(tree, Comparison):
            first, second = (label for x in tree.operands for label in symbols(x))
            return self.delta(first, second)
        tree = renamed(tree, {x: number_of(x) or 0 for x in self.apart})
        if isinstance(tree, Indexed) and not symbols(tree):
            (name,) = self.scalar(tree).parameters
            return self.scalar(Symbol(as_positive(name) if tree.name in self.positive else name))
        return self.atom(tree)


def renamed(tree: Node, labels: Mapping[Label, Label | int]) -> Node:
    """The tree with other names, or numbers, for some labels that no sum runs over."""
    if isinstance(tree, Symbol):
        new = labels.get(str(tree.name), tree.name)
        return Number(Fraction(new)) if isinstance(new, int) else Symbol(new)
    bound = [span.index for span in tree.ranges] if isinstance(tree, Aggregate) else []
    free = {old: new for old, new in labels.items() if old not in bound}
    return rewritten(tree, lambda child: renamed(child, free))
