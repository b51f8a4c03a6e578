"""Read `cov` statements, which must treat all pairs of different units alike."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, product
from typing import Any, TypeAlias

from gaussym.algebra import Backend, Scalar
from gaussym.expressions.indices import Scope, holds
from gaussym.expressions.tree import (
    Aggregate,
    Comparison,
    Indexed,
    Node,
    Number,
    Position,
    Product,
    Range,
    Symbol,
    rewritten,
    symbols,
    walk,
)
from gaussym.multilevel.errors import needs_sizes
from gaussym.multilevel.layout import Index, Indices, Series, in_order
from gaussym.multilevel.reading.forms import FormReader, Loop
from gaussym.multilevel.reading.ties import pattern_of, span_of
from gaussym.syntax.statements import Covariance, Reference, Statement

Pair: TypeAlias = tuple[Series, Series]
Order: TypeAlias = tuple[int, ...]
"""For each index that two series share, whether the second's unit is before (−1), at or after."""

Errors: TypeAlias = dict[Pair, dict[Indices, Scalar]]
"""Cov(e[a], e′[b]) = Σ c·∏δ, as the c for each set of indices in the product."""


def over_whole_ranges(statement: Statement, backend: Backend[Any]) -> Statement:
    """A covariance with `j in i+1..n` as `j in 1..n`, and its value times (j > i)."""
    if not isinstance(statement, Covariance):
        return statement
    ends = walk(*(end for span in statement.ranges for end in (span.first, span.last)))
    if any(isinstance(x, Indexed | Comparison) for x in ends):
        return statement
    ranges: dict[str, Range] = {}
    value = statement.value
    for span in statement.ranges:
        ranges[span.index] = span
        first, last = span_of(span, backend)
        for name in [name for name in ranges if name != span.index]:
            outer, unit = ranges[name], Scalar(Symbol(name), backend)
            outer_first, outer_last = span_of(outer, backend)
            if (gap := (first - unit).constant) in (0, 1) and name not in last.parameters:
                operator, whole = ">" if gap else ">=", (outer.first, span.last)
                is_whole = (last - outer_last).constant in (0, gap)
            elif (gap := (unit - last).constant) in (0, 1) and name not in first.parameters:
                operator, whole = "<" if gap else "<=", (span.first, outer.last)
                is_whole = (outer_first - first).constant in (0, gap)
            else:
                continue
            if is_whole:
                for each in outer, span:
                    ranges[each.index] = replace(each, first=whole[0], last=whole[1])
                holding = Comparison((operator,), (Symbol(span.index), Symbol(name)), span.position)
                value = Product((holding, value), value.position)
    return replace(statement, value=value, ranges=tuple(ranges.values()))


def read_covariances(statements: Sequence[Covariance], reader: FormReader) -> Errors:
    """The covariances of the errors, without their variances."""
    stated = defaultdict[Pair, dict[Order, Scalar]](dict)
    places: dict[Pair, Position] = {}
    for statement in statements:
        x, y = (reader.layout.variables[pattern_of(z)] for z in (statement.first, statement.second))
        places[x, y] = places[y, x] = statement.position
        for order, value in _values(statement, x, y, reader):
            stated[x, y][order] = value
            stated[y, x][tuple(-side for side in order)] = _transposed(value, (x, y), order, reader)
    return {pair: _in_deltas(pair, cells, places[pair], reader) for pair, cells in stated.items()}


def _values(
    statement: Covariance, x: Series, y: Series, reader: FormReader
) -> Iterator[tuple[Order, Scalar]]:
    """The value for each order of the two units, unless it is 0."""
    first, second = _letters(statement.first, x), _letters(statement.second, y)
    spans = {span.index: span for span in statement.ranges}
    loops = {name: Loop(f"{name}#unused", span) for name, span in spans.items()}
    loops |= {name: Loop(index.own, spans[name]) for index, name in first.items()}
    shared = _shared((x, y))
    pairs = [{first[index], second[index]} for index in shared]
    for node in walk(statement.value):
        is_of_units = isinstance(node, Comparison) and symbols(node).keys() & spans.keys()
        if is_of_units and set(symbols(node)) not in pairs:
            raise needs_sizes(node.position, "this comparison sets some units apart")
    for order in product(*((-1, 0, 1) if len(pair) == 2 else (0,) for pair in pairs)):
        scope = {first[index]: 0 for index in shared}
        scope |= {second[index]: side for index, side in zip(shared, order, strict=True)}
        same = [index for index, side in zip(shared, order, strict=True) if not side]
        loops |= {b: Loop(i.own if i in same else i.other, spans[b]) for i, b in second.items()}
        if value := reader.form(_decided(statement.value, scope), loops).constant:
            yield order, value


def _transposed(value: Scalar, pair: Pair, order: Order, reader: FormReader) -> Scalar:
    """The value with the `own` and the `other` unit exchanged, if they differ."""
    index = reader.atoms.varying
    if not index or dict(zip(_shared(pair), order, strict=True)).get(index) == 0:
        return value
    return reader.atoms.relabelled(value, {index.own: index.other, index.other: index.own})


def _in_deltas(
    pair: Pair, cells: dict[Order, Scalar], position: Position, reader: FormReader
) -> dict[Indices, Scalar]:
    """The coefficients of the products of δ's, by inclusion and exclusion."""
    atoms, shared = reader.atoms, _shared(pair)
    for order in product((-1, 0, 1), repeat=len(shared)):
        if cells.get(order, atoms.zero) != cells.get(tuple(map(abs, order)), atoms.zero):
            raise needs_sizes(position, "this covariance depends on the order of the units")
    values = {
        same: cells.get(tuple(int(index not in same) for index in shared), atoms.zero)
        for same in _subsets(shared)
    }
    coefficients = {
        indices: atoms.added(values[x] * (-1) ** len(indices - x) for x in values if x <= indices)
        for indices in values
    }
    if varying := atoms.varying:
        for indices, value in coefficients.items():
            if varying in indices:
                coefficients[indices] = atoms.relabelled(value, {varying.other: varying.own})
            elif atoms.products(value, varying.own, varying.other) is None:
                cause = "this covariance is no product of one factor for each unit"
                raise needs_sizes(position, cause)
    return {indices: value for indices, value in coefficients.items() if value}


def _letters(reference: Reference, series: Series) -> dict[Index, str]:
    slots = zip(
        series.slots, reference.indices if isinstance(reference, Indexed) else (), strict=True
    )
    return {i: str(x.name) for i, x in slots if isinstance(i, Index) and isinstance(x, Symbol)}


def _shared(pair: Pair) -> list[Index]:
    return in_order(set(pair[0].indices) & set(pair[1].indices))


def _subsets(indices: Sequence[Index]) -> list[Indices]:
    return [frozenset(x) for size in range(len(indices) + 1) for x in combinations(indices, size)]


def _decided(node: Node, scope: Scope) -> Node:
    """The tree with 1 or 0 for each comparison of the two units."""
    if isinstance(node, Comparison):
        return Number(Fraction(holds(node, scope)), node.position)
    return node if isinstance(node, Aggregate) else rewritten(node, lambda x: _decided(x, scope))
