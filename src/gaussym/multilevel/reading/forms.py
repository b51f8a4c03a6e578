"""Read a right side or a query as a `Form`: a weighted sum of series and of their means."""

import re
from collections.abc import Mapping
from itertools import count
from math import prod
from typing import NamedTuple

from gaussym.algebra import Scalar, Value, assuming_positive, substituted
from gaussym.errors import ModelError, listing
from gaussym.expressions.sums import is_family_sum
from gaussym.expressions.tree import (
    Aggregate,
    CallNode,
    Comparison,
    Indexed,
    Node,
    Number,
    Range,
    Symbol,
    located,
    rewritten,
)
from gaussym.model.infinite import is_infinite
from gaussym.multilevel.atoms import Atoms
from gaussym.multilevel.errors import needs_sizes
from gaussym.multilevel.layout import Form, Index, Label, Series, Term, weighted_sum
from gaussym.multilevel.reading.ties import Layout, span_of, span_text
from gaussym.printing.notation import Notation
from gaussym.syntax.linear import in_the_limit, split

FLAT = "flat variance"
"""The name that stands in a form for an infinite variance."""


class Loop(NamedTuple):
    """What the letter of a range stands for."""

    label: Label
    span: Range


Loops = Mapping[str, Loop]


class FormReader:
    """A letter that no range runs over is a label of its own, as in the query y[i,j]."""

    def __init__(self, layout: Layout, atoms: Atoms, positive: frozenset[str]) -> None:
        self.layout, self.atoms, self.positive = layout, atoms, positive
        self.labels: dict[Label, list[Index]] = {}
        """The labels and numbers that have been read, with the indices that they were used on."""
        self._single = {x.member({}): x for x in layout.variables.values() if not x.indices}
        self._serial = count()

    def form(self, node: Node, loops: Loops) -> Form:
        """Each variable and each sum becomes one name, so that `split` can do the rest."""
        atoms, random, fixed = self.atoms, dict[str, Form](), dict[str, Scalar]()

        def named(part: Node) -> Node:
            if (found := self._part(part, loops)) is None:
                return rewritten(part, named)
            name = f"{_description(part)} (part {len(random) + len(fixed) + 1})"
            if found.terms or found.variance:
                random[name] = found
            else:
                fixed[name] = found.constant
            return Symbol(name, part.position)

        def value(tree: Value | None) -> Scalar:
            if tree is None:
                return atoms.zero
            return assuming_positive(substituted(atoms.scalar(tree), fixed), self.positive)

        try:
            linear = split(named(node), lambda reference: reference.name in random)
        except ModelError as error:
            raise type(error)(re.sub(r" \(part \d+\)", "", str(error))) from None
        spread = in_the_limit(linear.variance, atoms.backend) if linear.variance else None
        own = Form(
            {}, value(linear.intercept), value(Symbol(FLAT) if is_infinite(spread) else spread)
        )
        parts = [(value(slope), random[str(x.name)]) for x, slope in linear.terms]
        return weighted_sum([(atoms.one, own), *parts], atoms.zero)

    def term(self, node: Indexed, loops: Loops) -> Term:
        """The series of variables or parameters that has this member, at its labels."""
        series, labels = self._series(node), dict[Index, Label]()
        for slot, index in zip(series.slots, node.indices, strict=True):
            if isinstance(slot, Index):
                labels[slot] = self._label(index, slot, loops, node)
        return Term.of(series, labels)

    def is_by_unit(self, node: Indexed) -> bool:
        """Whether this is a member of a family of parameters that runs over an open index."""
        return any(_has(x, node) for x in self.layout.parameters.values())

    def _part(self, node: Node, loops: Loops) -> Form | None:
        """The form of a part that is more than arithmetic."""
        atoms = self.atoms
        match node:
            case Symbol(name) if name in loops:
                raise needs_sizes(node.position, f"a coefficient is a function of the index {name}")
            case Symbol(name) if name in self._single:
                return self._alone(Term.of(self._single[str(name)], {}))
            case Symbol(name) if family := self.layout.family(str(name)):
                message = f"{name} is a family; write a member such as {family[-1].name}, or "
                raise located(node.position, f"{message}sum({name}) or mean({name})")
            case Indexed():
                term = self.term(node, loops)
                if self.layout.family(node.name):
                    return self._alone(term)
                return Form({}, atoms.member(term.series, dict(term.labels)), atoms.zero)
            case Comparison():
                return Form({}, self._comparison(node, loops), atoms.zero)
            case Aggregate(_, body, (span,)):
                return self._sum(body, span, loops)
            case CallNode() if is_family_sum(node):
                return self._family_sum(node)
        return None

    def _alone(self, term: Term) -> Form:
        return Form({term: self.atoms.one}, self.atoms.zero, self.atoms.zero)

    def _series(self, node: Indexed) -> Series:
        everything = self.layout.variables | self.layout.parameters
        family = [x for x in everything.values() if x.family == node.name]
        for series in sorted(family, key=lambda x: len(x.indices)):
            if _has(series, node):
                return series
        if not family:
            message = f"{node.name} is no family of the model; give new weights an equation there"
            raise located(node.position, message)
        names = listing(x.name for x in family)
        raise located(node.position, f"there is no {Notation().tree(node)}; write it like {names}")

    def _label(self, index: Node, slot: Index, loops: Loops, node: Indexed) -> Label:
        if isinstance(index, Symbol) and index.name in loops:
            label, span = loops[str(index.name)]
            if span_of(span, self.atoms.backend) != span_of(slot, self.atoms.backend):
                cause = f"{node.name} runs over {span_text(slot)}, but here over {span_text(span)}"
                raise needs_sizes(node.position, cause)
            return label
        if isinstance(index, Number):
            label = slot.numbered(int(index.value))
        elif isinstance(index, Symbol):
            label = str(index.name)
        else:
            raise located(index.position, "an index is one letter or one number; write q for j + 1")
        self.labels.setdefault(label, []).append(slot)
        return label

    def _comparison(self, node: Comparison, loops: Loops) -> Scalar:
        names = [str(x.name) for x in node.operands if isinstance(x, Symbol)]
        if len(names) != 2 or node.operators not in (("==",), ("!=",), ("≠",)):
            raise needs_sizes(node.position, "a coefficient depends on the order of the units")
        same = self.atoms.delta(*(loops[x].label if x in loops else x for x in names))
        return same if node.operators == ("==",) else 1 - same

    def _sum(self, body: Node, span: Range, loops: Loops) -> Form:
        atoms, label = self.atoms, f"{span.index}#{next(self._serial)}"
        first, last = span_of(span, atoms.backend)
        if uses := [name for name in (*first.parameters, *last.parameters) if name in loops]:
            raise needs_sizes(span.position, f"this range depends on {uses[0]}")
        inner, size = self.form(body, {**loops, span.index: Loop(label, span)}), last - first + 1
        terms: dict[Term, Scalar] = {}
        for term, weight in inner.terms.items():
            match [index for index, at in term.labels if at == label]:
                case []:
                    _add(terms, term, atoms.total(weight, label, size))
                case [index]:
                    self._add_sum(terms, term, weight, index, span)
                case _:
                    raise needs_sizes(span.position, "this sum runs along a diagonal")
        constant, variance = (atoms.total(x, label, size) for x in (inner.constant, inner.variance))
        return Form(terms, constant, variance)

    def _add_sum(
        self, terms: dict[Term, Scalar], term: Term, weight: Scalar, index: Index, span: Range
    ) -> None:
        """Add Σ weight·term over an index. With δ in the weight, one unit stands apart."""
        atoms, labels = self.atoms, dict(term.labels)
        label = labels.pop(index)
        for name, pair in atoms.deltas(weight).items():
            if label in pair:
                other, apart = pair[pair[0] == label], weight.subs({name: 0})
                once = atoms.relabelled(weight.subs({name: 1}) - apart, {label: other})
                _add(terms, Term.of(term.series, labels | {index: other}), once)
                if "#" not in other:
                    self.labels.setdefault(other, []).append(index)
                weight = apart
        if atoms.depends(weight, label) and index is not atoms.varying:
            raise needs_sizes(span.position, "these weights differ on a second index")
        averaged = atoms.relabelled(weight, {label: index.summed}) * index.count
        _add(terms, Term.of(term.series, labels), averaged)

    def _family_sum(self, call: CallNode) -> Form:
        match call.arguments:
            case [Symbol(name)] if family := self.layout.family(str(name)):
                counts = {Term.of(x, {}): self._count(x) for x in family}
                whole = self.atoms.added(counts.values()) if call.function == "mean" else 1
                shares = {term: size / whole for term, size in counts.items()}
                return Form(shares, self.atoms.zero, self.atoms.zero)
        raise located(
            call.position,
            f"{call.function} takes a range, as in {call.function}(x[j] for j in 1..n), or the "
            "name of a family of variables",
        )

    def _count(self, series: Series) -> Scalar:
        return prod((index.count for index in series.indices), start=self.atoms.one)


def _add(terms: dict[Term, Scalar], term: Term, weight: Scalar) -> None:
    terms[term] = terms[term] + weight if term in terms else weight


def _has(series: Series, node: Indexed) -> bool:
    is_alike = series.family == node.name and len(series.slots) == len(node.indices)
    return is_alike and all(map(_fits, node.indices, series.slots))


def _fits(index: Node, slot: int | Index) -> bool:
    if isinstance(slot, int):
        return isinstance(index, Number) and index.value == slot
    if isinstance(index, Number) and isinstance(slot.first, Number):
        return index.value >= slot.first.value
    return True


def _description(node: Node) -> str:
    """What a message calls a part."""
    return str(node.name) if isinstance(node, Symbol | Indexed) else "in this sum"
