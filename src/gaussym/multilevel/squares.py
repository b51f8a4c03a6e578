"""The quadratic form (x − μ)ᵀ K (x − μ) as sums of squares of residuals.

Completing the square in one series after the other leaves, for each, its residual given the earlier
ones, weighted by its precision. Only the units' sums keep their products.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from gaussym.algebra import Scalar, substituted
from gaussym.expressions.tree import Aggregate, Node, Power, Product
from gaussym.multilevel.layout import Index, Series, own_labels
from gaussym.multilevel.moments import Conditional
from gaussym.multilevel.small import placeholder
from gaussym.multilevel.strata import Stratum
from gaussym.multilevel.writing import Writer, added, times
from gaussym.syntax.linear import TWO

Statistic = tuple[tuple[Scalar, Scalar], ...]
"""A linear function of the data, as the slope and the value of each term."""


class _Term(NamedTuple):
    """weight·Σ first·second, over the stratum and, if `by_unit`, over the units."""

    weight: Scalar
    first: Statistic
    second: Statistic
    by_unit: bool


def sums_of_squares(
    stratum: Stratum, joint: Conditional, given: Conditional, writer: Writer
) -> Iterator[Node]:
    """One stratum's quadratic form of the `joint` series, less that of the `given` ones."""
    atoms, collected = joint.atoms, dict[object, _Term]()
    kept = [x for x in joint.given if x not in given.given]
    from_the_top = not any(map(joint.design.is_unit, given.given))
    for sign, series in (1, [*given.given, *kept]), (-1, given.given):
        for term in _terms(stratum, joint, list(filter(stratum.has, series)), from_the_top):
            key = term.by_unit, *(_value(x).formula() for x in (term.first, term.second))
            before = collected[key].weight if key in collected else 0
            collected[key] = term._replace(weight=before + sign * term.weight)
    indices = list(dict.fromkeys(i for x in kept if stratum.has(x) for i in x.indices))
    for term in (x for x in collected.values() if x.weight):
        over = [i for i in indices if i in stratum.indices]
        if term.by_unit and atoms.varying:
            over = [
                i for i in dict.fromkeys([*indices, atoms.varying]) if i in (*over, atoms.varying)
            ]
        yield _written(term, over, writer, is_centred=bool(stratum.indices))


def _terms(
    stratum: Stratum, whole: Conditional, series: Sequence[Series], from_the_top: bool
) -> Iterator[_Term]:
    """With `from_the_top`, the units are taken given the top series that are their causes."""
    if not series:
        return
    design, atoms, joint = whole.design, whole.atoms, whole.instead(series)
    units = [x for x in series if design.is_unit(x)]
    tops = [x for x in series if x not in units]
    causes = design.ancestors(tops)
    is_above = not any(map(design.is_unit, causes)) and design.flat.isdisjoint(
        design.ancestors(series)
    )
    first = tops if from_the_top and units and is_above else []
    yield from _terms(stratum, whole, first, from_the_top)
    centre, labels = whole.instead(first), own_labels(stratum.indices)
    gaps = {
        x: atoms.zero
        if x in first
        else joint.data(stratum, labels, x) - centre.own_mean(stratum, x)
        for x in series
    }
    precision = joint.precision(stratum)
    within = {
        (i, j): precision.within(x, y) for (i, x), (j, y) in product(enumerate(units), repeat=2)
    }
    yield from _completed(within, [gaps[x] for x in units], len(units), by_unit=True)
    of_units = {placeholder(x.name): gaps[x] for x in units}
    origin = dict.fromkeys(of_units, 0)
    shares = (substituted(x, of_units) - substituted(x, origin) for x in precision.shares.values())
    statistics = [*(gaps[x] for x in tops), *map(precision.block.total, shares)]
    yield from _completed(precision.core.entries(), statistics, len(tops), by_unit=False)


def _completed(
    matrix: Mapping[tuple[int, int], Scalar], values: Sequence[Scalar], count: int, by_unit: bool
) -> list[_Term]:
    """xᵀ N x, with the square completed in the first `count` values, from the last of them back."""
    cells = {(i, j): x for (i, j), x in matrix.items() if x and values[i] and values[j]}
    squares, alone = [], [((Scalar(1, x.backend), x),) for x in values]
    for k in (k for k in reversed(range(count)) if (k, k) in cells):
        pivot, row = cells[k, k], {j: x for (i, j), x in cells.items() if i == k != j}
        residual = *alone[k], *((x / pivot, values[j]) for j, x in row.items())
        squares.append(_Term(pivot, residual, residual, by_unit))
        for i, j in product(row, repeat=2):
            cells[i, j] = cells.get((i, j), 0) - row[i] * row[j] / pivot
        cells = {cell: x for cell, x in cells.items() if x and k not in cell}
    upper = ((i, j, x if i == j else 2 * x) for (i, j), x in cells.items() if i <= j)
    return squares[::-1] + [_Term(x, alone[i], alone[j], by_unit) for i, j, x in upper]


def _value(statistic: Statistic) -> Scalar:
    first, *others = (slope * value for slope, value in statistic)
    return sum(others, first)


def _written(term: _Term, indices: Sequence[Index], writer: Writer, is_centred: bool) -> Node:
    """A sum of data loses its factor to the weight. A weight that differs by unit stays inside."""
    atoms, part, weight, sides = writer.atoms, writer.part, term.weight, []
    for statistic in term.first, term.second:
        sums = [] if statistic[1:] or term.by_unit else atoms.sums_of_data(_value(statistic))
        factor = _value(statistic).diff(sums[0]) if len(sums) == 1 else atoms.one
        weight *= factor
        if is_centred and statistic[1:]:  # each y − ȳ stays whole
            sides.append(added(times(part(slope), part(x)) for slope, x in statistic))
        else:
            sides.append(part(*(slope * x / factor for slope, x in statistic)))
    body: Node = Power(sides[0], TWO) if term.first == term.second else Product(tuple(sides))
    if atoms.varying and atoms.depends(weight, atoms.varying.own):
        outside = atoms.common_factor(weight, atoms.varying.own)
        outside *= atoms.orientation(weight / outside, atoms.varying.own)
        weight, body = outside, Product((writer.part(weight / outside), body))
    if indices:
        body = Aggregate("sum", body, tuple(x.span(x.own) for x in indices))
    return Product((writer.part(weight), body))
