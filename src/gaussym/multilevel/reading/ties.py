"""Find the indices: the slots of families that the statements tie together.

Two slots are tied if one range runs over both, as i does in y[i,j] = u[i] + …. Neither a range's
letter nor its size says anything, since two crossed indices may both run over 1..n.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

from gaussym.algebra import Backend, Scalar
from gaussym.errors import ModelError
from gaussym.expressions.tree import (
    Aggregate,
    Comparison,
    Indexed,
    Node,
    Number,
    Position,
    Range,
    Sum,
    Symbol,
    children,
    located,
    symbols,
    walk,
    with_position,
)
from gaussym.multilevel.errors import LagError, needs_sizes, sets_apart
from gaussym.multilevel.layout import Index, Pattern, Series, unused_letter
from gaussym.multilevel.source import Source
from gaussym.printing.notation import Notation
from gaussym.syntax.statements import (
    Declaration,
    Definition,
    Equation,
    Reference,
    Statement,
    expressions,
)

_Slot = tuple[Pattern, int]


@dataclass
class Layout:
    """The indices, and the series of variables and of parameters that run over them."""

    indices: list[Index] = field(default_factory=list)
    variables: dict[Pattern, Series] = field(default_factory=dict)
    parameters: dict[Pattern, Series] = field(default_factory=dict)

    @property
    def varying(self) -> Index | None:
        """The one index, if any, between whose units some parameters differ."""
        return next((x.indices[0] for x in self.parameters.values()), None)

    def family(self, name: str) -> list[Series]:
        return [x for x in self.variables.values() if x.family == name]


def find_layout(source: Source, statements: Sequence[Statement], fixed: list[Indexed]) -> Layout:
    """The layout of statements that have only open ranges. `fixed` are members of parameters."""
    ties = _Ties(source)
    for equation in (x for x in statements if isinstance(x, Equation)):
        ties.define(equation)
    for statement in statements:
        ties.read(statement)
    ties.join_alike()
    layout = ties.layout()
    targets = [x.target for x in statements if isinstance(x, Equation)]
    declared = [y for x in statements if isinstance(x, Declaration) for y in x.targets]
    for member in (*targets, *declared, *fixed):
        _refuse_overlap(member, layout)
    return layout


def refuse_lags(source: Source) -> None:
    """Refuse a variable at another step of an open range, as x[t-1] is."""
    for x in (x for x in source.statements if not isinstance(x, Definition)):
        sizes = set(source.open_sizes)
        running = {r.index for r in x.ranges if not sizes.isdisjoint(symbols(r.first, r.last))}
        for node in walk(*expressions(x)):
            if not (isinstance(node, Indexed) and node.name in source.families):
                continue
            if any(isinstance(i, Sum) and running & symbols(i).keys() for i in node.indices):
                message = (
                    f"{Notation().tree(node)} is at a lag, so the units are not exchangeable; read "
                    "a time series with Process.parse, or give the sizes to Model.parse"
                )
                raise LagError(with_position(node.position, message))


def pattern_of(node: Reference) -> Pattern:
    slots = node.indices if isinstance(node, Indexed) else ()
    return str(node.name), tuple(int(x.value) if isinstance(x, Number) else None for x in slots)


def span_of(span: Range | Index, backend: Backend[Any]) -> tuple[Scalar, Scalar]:
    return Scalar(span.first, backend), Scalar(span.last, backend)


def span_text(span: Range | Index) -> str:
    return f"{Notation().tree(span.first)}..{Notation().tree(span.last)}"


class _Ties:
    """A union-find structure on slots and on the letters of ranges, each with its range."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.variables: dict[Pattern, Position] = {}
        self.parameters: dict[Pattern, Position | None] = {}
        self._parents: dict[Hashable, Hashable] = {}
        self._spans: dict[Hashable, Range] = {}

    def define(self, equation: Equation) -> None:
        target, loops = equation.target, self._loops(equation.ranges, {})
        pattern = pattern_of(target)
        if pattern in self.variables:
            line = self.variables[pattern].line
            raise needs_sizes(target.position, f"{target.name} has another range on line {line}")
        self.variables[pattern] = equation.position
        for span in (x for x in equation.ranges if x.index not in symbols(target)):
            message = f"{target.name} is defined anew for each {span.index}; make that its index"
            raise located(target.position, message)
        for slot, loop in self._slots(target, loops):
            self._spans[slot] = self._spans[loop]

    def read(self, statement: Statement) -> None:
        loops = {} if isinstance(statement, Definition) else self._loops(statement.ranges, {})
        for node in expressions(statement):
            self._visit(node, loops)

    def join_alike(self) -> None:
        """Tie slots that nothing ties or crosses, if they look alike or both carry parameters.

        That changes no formula, and lets x[j] − y[j] be one series though x and y are unrelated.
        """
        slots = [_open_slots(pattern) for pattern in self.variables | self.parameters]
        spans = {own[0][0]: {self._spans[slot] for slot in own} for own in slots if own}

        def is_within(one: _Slot, other: _Slot) -> bool:
            """Two arms with n units in each cluster would else be crossed with those units."""
            return spans[one[0]] <= spans[other[0]] or spans[other[0]] <= spans[one[0]]

        for one, other in combinations([slot for own in slots for slot in own], 2):
            is_alike = self._spans[one].index == self._spans[other].index and is_within(one, other)
            roots = {self._root(one), self._root(other)}
            is_wanted = is_alike or (one[0] in self.parameters and other[0] in self.parameters)
            if is_wanted and not any(roots <= set(map(self._root, own)) for own in slots):
                self._tie(one, other)

    def layout(self) -> Layout:
        layout, indices = Layout(), dict[Hashable, Index]()
        for pattern, position in (self.variables | self.parameters).items():
            slots: list[int | Index] = []
            for k, number in enumerate(pattern[1]):
                if number is None and (root := self._root((pattern, k))) not in indices:
                    layout.indices.append(self._index(self._spans[pattern, k], layout.indices))
                    indices[root] = layout.indices[-1]
                slots.append(indices[self._root((pattern, k))] if number is None else number)
            series = Series(pattern[0], tuple(slots))
            if len(set(series.indices)) < len(series.indices):
                raise needs_sizes(position, f"{series.family} runs over pairs of the same units")
            if pattern in self.variables:
                layout.variables[pattern] = series
                continue
            layout.parameters[pattern] = series
            if series.indices != (layout.varying,):
                raise needs_sizes(position, f"with {series.name}, parameters differ on two indices")
        return layout

    def _index(self, span: Range, others: Sequence[Index]) -> Index:
        first, last = span_of(span, self.source.backend)
        letter = unused_letter(span.index, (index.letter for index in others))
        return Index(letter, span.first, span.last, last - first + 1)

    def _loops(self, ranges: Sequence[Range], outer: Mapping[str, object]) -> dict[str, object]:
        loops = dict(outer)
        for span in ranges:
            if uses := [name for name in symbols(span.first, span.last) if name in loops]:
                cause = f"the range of {span.index} depends on {uses[0]}, which is unbalanced"
                raise needs_sizes(span.position, cause)
            if any(isinstance(x, Indexed | Comparison) for x in walk(span.first, span.last)):
                raise needs_sizes(span.position, f"the range of {span.index} is unbalanced")
            loops[span.index] = key = object()
            self._spans[key] = span
        return loops

    def _visit(self, node: Node, loops: Mapping[str, object]) -> None:
        if isinstance(node, Aggregate):
            self._visit(node.body, self._loops(node.ranges, loops))
        elif isinstance(node, Indexed):
            self._reference(node, loops)
        elif isinstance(node, Comparison):
            compared = [loops[name] for name in symbols(node) if name in loops]
            if not all(isinstance(x, Symbol) and x.name in loops for x in node.operands):
                raise needs_sizes(node.position, "this comparison sets some units apart")
            for other in compared[1:]:
                if not self._tie(compared[0], other):
                    raise needs_sizes(node.position, "this comparison sets some units apart")
        else:
            for child in children(node):
                self._visit(child, loops)

    def _reference(self, node: Indexed, loops: Mapping[str, object]) -> None:
        pattern, slots = pattern_of(node), list(self._slots(node, loops))
        if node.name in self.source.families and pattern not in self.variables:
            raise self._missing(node)
        if slots and node.name not in self.source.families:
            self.parameters.setdefault(pattern, node.position)
        for slot, loop in slots:
            whole = self._spans.setdefault(slot, self._spans[loop])
            if not self._tie(slot, loop):
                here = span_text(self._spans[loop])
                cause = f"{node.name} runs over {span_text(whole)}, but here over {here}"
                raise needs_sizes(node.position, cause)

    def _missing(self, node: Indexed) -> ModelError:
        alike = [slots for name, slots in self.variables if name == node.name]
        if all(len(slots) != len(node.indices) for slots in alike):
            message = f"{node.name} has the wrong number of indices; write it as its equation does"
            return located(node.position, message)
        for slots in alike:
            for k, (unit, other) in enumerate(zip(pattern_of(node)[1], slots, strict=False)):
                if unit is not None and other is None:
                    span, text = self._spans[(node.name, slots), k], Notation().tree(node)
                    return sets_apart(node.position, text, span.first, span.last, unit)
        cause = f"{Notation().tree(node)} is not the whole of what one equation defines"
        return needs_sizes(node.position, cause)

    def _slots(
        self, node: Reference, loops: Mapping[str, object]
    ) -> Iterator[tuple[Hashable, Hashable]]:
        """Each open slot, with the range that runs over it."""
        for k, index in enumerate(node.indices if isinstance(node, Indexed) else ()):
            if isinstance(index, Symbol) and index.name in loops:
                yield (pattern_of(node), k), loops[str(index.name)]
            elif not isinstance(index, Number):
                cause = f"an index of {node.name} is neither a range's letter nor a number"
                raise needs_sizes(node.position, cause)

    def _tie(self, one: Hashable, other: Hashable) -> bool:
        """Join two classes, unless their ranges differ."""
        backend = self.source.backend
        if span_of(self._spans[one], backend) != span_of(self._spans[other], backend):
            return False
        if (root := self._root(other)) != self._root(one):
            self._parents[root] = self._root(one)
        return True

    def _root(self, key: Hashable) -> Hashable:
        while key in self._parents:
            key = self._parents[key]
        return key


def _open_slots(pattern: Pattern) -> list[_Slot]:
    return [(pattern, k) for k, number in enumerate(pattern[1]) if number is None]


def _refuse_overlap(member: Reference, layout: Layout) -> None:
    """A number in a slot, as in x[0], must lie before the range of the family's other members."""
    name, numbers = pattern = pattern_of(member)
    for other, series in (layout.variables | layout.parameters).items():
        if other == pattern or other[0] != name or len(other[1]) != len(numbers):
            continue
        may_meet = all(map(_may_meet, numbers, series.slots))
        for unit, slot in zip(numbers, series.slots, strict=True):
            if unit is not None and isinstance(slot, Index) and may_meet:
                text = Notation().tree(member)
                raise sets_apart(member.position, text, slot.first, slot.last, unit)


def _may_meet(number: int | None, slot: int | Index) -> bool:
    if number is None or isinstance(slot, int):
        return number in (None, slot)
    return not isinstance(slot.first, Number) or number >= slot.first.value
