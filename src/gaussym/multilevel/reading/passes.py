"""Write out the ranges whose ends are numbers, and put in the values that `subs` has given."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import permutations

from gaussym.algebra import Scalar, Value, to_tree
from gaussym.errors import TooLargeError
from gaussym.expressions.families import flat_name, members
from gaussym.expressions.indices import Scope, holds, index_range, index_value
from gaussym.expressions.sums import is_switched_off
from gaussym.expressions.tree import (
    MINUS_ONE,
    Aggregate,
    Comparison,
    Indexed,
    Node,
    Number,
    Power,
    Product,
    Range,
    Sum,
    Symbol,
    rewritten,
    symbols,
    with_position,
)
from gaussym.model.infinite import INF, is_infinite
from gaussym.multilevel.errors import UnitApartError, sets_apart
from gaussym.multilevel.source import Source
from gaussym.syntax.linear import ONE
from gaussym.syntax.statements import Declaration, Definition, Equation, Statement, Variance

MAX_PASSES = 20_000
ZERO = Number(Fraction(0))


class Passes:
    """Writes trees and statements in which only the open ranges are left.

    Each sum then has one range, and a mean is a sum over its count. A parameter whose indices are
    all numbers has its flat name, and is listed in `fixed`, unless it is `by_unit`, as l[1] is
    among l[i] for i in 1..n. The units that are `apart` in the source are written out too.
    """

    def __init__(self, source: Source, by_unit: Callable[[Indexed], bool] | None = None) -> None:
        self.source, self._by_unit = source, by_unit
        self.fixed: list[Indexed] = []
        self.with_values: list[Indexed] = []
        """The parameters whose indices are all numbers, and which `subs` has replaced."""
        self._count = 0
        self._open: list[Range] = []
        """The open ranges. A scope has the place of each under its letter and a #."""

    def statements(self) -> list[Statement]:
        try:
            return [each for x in self.source.statements for each in self._passes(x)]
        except UnitApartError as error:
            self.source = self.source.with_unit_apart(error)
            return self.statements()

    def tree(self, node: Node, scope: Scope) -> Node:
        match node:
            case Symbol(name) if name in scope:
                return Number(Fraction(scope[str(name)]), node.position)
            case Symbol():
                return self.replaced(node, self.source.substitutions)
            case Indexed():
                return self._member(node, scope)
            case Comparison() if (deciding := self._deciding(node, scope)) is not None:
                return Number(Fraction(holds(node, deciding)), node.position)
            case Product() if is_switched_off(node, scope):
                return Number(Fraction(0), node.position)
            case Aggregate(function, body, ranges):
                total = self._sum(node, body, ranges, scope)
                if function == "sum":
                    return total
                count = self._sum(node, ONE, ranges, scope)
                return Product((total, Power(count, MINUS_ONE, node.position)), node.position)
        return rewritten(node, lambda child: self.tree(child, scope))

    def _passes(self, x: Statement) -> Iterator[Statement]:
        if isinstance(x, Definition):
            yield replace(x, value=self.tree(x.value, self.source.sizes))
            return
        for ranges, scope in self._scopes(x.ranges, self.source.sizes):
            if isinstance(x, Equation):
                right = self.tree(x.right, scope)
                yield Equation(self._target(x.target, scope), right, ranges, x.position)
            elif isinstance(x, Declaration):
                targets = tuple(self._target(target, scope) for target in x.targets)
                yield replace(x, targets=targets, ranges=ranges)
            elif isinstance(x, Variance):
                value = self.tree(x.value, scope)
                yield Variance(self._target(x.target, scope), value, ranges, x.position)
            elif not is_switched_off(x.value, scope):
                first, second = self._target(x.first, scope), self._target(x.second, scope)
                value = self.tree(x.value, scope)
                yield replace(x, first=first, second=second, value=value, ranges=ranges)

    def _scopes(
        self, ranges: Sequence[Range], scope: Scope
    ) -> Iterator[tuple[tuple[Range, ...], Scope]]:
        """The open ranges at each pass through the others."""
        if not ranges:
            yield (), scope
            return
        span, *rest = ranges
        if symbols(span.first, span.last).keys() <= scope.keys():
            values = index_range(span, scope)
            self._count += len(values)
            if self._count > MAX_PASSES:
                message = (
                    f"ranges with numbers for ends pass the limit of {MAX_PASSES:,} passes; end "
                    "the range with a name such as n, and put its value into the result"
                )
                raise TooLargeError(with_position(span.position, message))
            for value in values:
                yield from self._scopes(rest, {**scope, span.index: value})
            return
        first, last = self._index(span.first, scope), self._index(span.last, scope)
        if (units := self.source.apart.get(last)) and first == Number(Fraction(units.start)):
            for value in units:
                yield from self._scopes(rest, {**scope, span.index: value})
            first = Number(Fraction(units.stop))
        self._open.append(span := replace(span, first=first, last=last))
        outer = {name: value for name, value in scope.items() if name != span.index}
        for inner, each in self._scopes(rest, outer | {f"{span.index}#": len(self._open) - 1}):
            yield (span, *inner), each

    def _range_of(self, node: Node, scope: Scope) -> Range | None:
        """The open range whose letter this is."""
        is_open = isinstance(node, Symbol) and node.name not in scope and f"{node.name}#" in scope
        return self._open[scope[f"{next(iter(symbols(node)))}#"]] if is_open else None

    def _deciding(self, comparison: Comparison, scope: Scope) -> Scope | None:
        """A scope that decides a comparison. Any other unit comes after one that is apart."""
        if symbols(comparison).keys() <= scope.keys():
            return scope
        for letter, other in permutations(comparison.operands, 2):
            span = self._range_of(letter, scope)
            units = self.source.apart.get(span.last, ()) if span else ()
            is_apart = isinstance(other, Symbol) and scope.get(str(other.name)) in units
            if span and is_apart and len(comparison.operands) == 2:
                return {**scope, span.index: index_value(span.first, scope)}
        return None

    def _sum(self, node: Node, body: Node, ranges: Sequence[Range], scope: Scope) -> Node:
        terms = []
        for spans, inner in self._scopes(ranges, scope):
            term = self.tree(body, inner)
            for span in reversed(spans):
                term = Aggregate("sum", term, (span,), node.position)
            terms.append(term)
        return terms[0] if len(terms) == 1 else Sum(tuple(terms) or (ZERO,), node.position)

    def _index(self, node: Node, scope: Scope) -> Node:
        if symbols(node).keys() <= scope.keys():
            return Number(Fraction(index_value(node, scope)), node.position)
        return rewritten(node, lambda child: self._part_of_index(child, scope))

    def _part_of_index(self, node: Node, scope: Scope) -> Node:
        if isinstance(node, Symbol) and node.name in scope:
            return Number(Fraction(scope[str(node.name)]), node.position)
        return rewritten(node, lambda child: self._part_of_index(child, scope))

    def _target(self, node: Symbol | Indexed, scope: Scope) -> Symbol | Indexed:
        if isinstance(node, Symbol):
            return node
        return replace(node, indices=tuple(self._index(x, scope) for x in node.indices))

    def _member(self, node: Indexed, scope: Scope) -> Node:
        node = replace(node, indices=tuple(self._index(x, scope) for x in node.indices))
        if node.name in self.source.families or (self._by_unit and self._by_unit(node)):
            return node
        for numbers in members(node.name, self.source.substituted_names):
            for index, unit in zip(node.indices, numbers, strict=False):
                span = self._range_of(index, scope)
                if span and not (isinstance(span.first, Number) and unit < span.first.value):
                    raise sets_apart(None, f"a value for {node.name}", span.first, span.last, unit)
        result = self.replaced(node, self.source.substitutions)
        if result is node and not symbols(node):
            self.fixed.append(node)
            return Symbol(_flat(node), node.position)
        if not symbols(node):
            self.with_values.append(node)
        return result

    def replaced(self, node: Node, substitutions: Sequence[Mapping[str, Value]]) -> Node:
        """The tree with the values of each substitution in turn."""
        if not isinstance(node, Symbol | Indexed):
            return rewritten(node, lambda child: self.replaced(child, substitutions))
        names = [str(node.name)]
        if isinstance(node, Indexed) and not symbols(node):
            names.insert(0, _flat(node))
        for k, values in enumerate(substitutions):
            for name in filter(values.__contains__, names):
                value = Symbol(INF) if is_infinite(values[name]) else _tree(values[name])
                at_sizes = self._part_of_index(value, self.source.sizes)
                return self.replaced(at_sizes, substitutions[k + 1 :])
        return node


def query_tree(tree: Node, source: Source, by_unit: Callable[[Indexed], bool]) -> Node:
    """A query is in the names that the model has after `subs`, so no values go into it."""
    return Passes(replace(source, substitutions=()), by_unit).tree(tree, source.sizes)


def _flat(node: Indexed) -> str:
    return flat_name(node.name, [index_value(x, {}) for x in node.indices])


def _tree(value: Value) -> Node:
    return value.short() if isinstance(value, Scalar) else to_tree(value)
