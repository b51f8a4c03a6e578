"""The options that set the factors' scales and origins once equal rows have been tied."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from gaussym.algebra import BackendLike, Scalar
from gaussym.expressions.tree import Number, Sum, Symbol, negative
from gaussym.syntax.lavaan.grammar import Constraint
from gaussym.syntax.lavaan.options import Options
from gaussym.syntax.lavaan.rows import ZERO, Row
from gaussym.syntax.lavaan.table import Table


def effects_coded(rows: Sequence[Row], options: Options) -> tuple[list[Row], list[Constraint]]:
    """Each factor's loadings average 1, and its indicators' intercepts sum to 0.

    As in lavaan, a sum that has a fixed term is left alone. A factor whose indicators' intercepts
    are constrained gets a free intercept. What is equal among groups is coded in the first alone.
    """
    coded, constraints, parts = list(rows), [], options.effect_coding
    intercepts = {(row.group, row.lhs): i for i, row in enumerate(rows) if row.op == "~1"}
    for (group, factor), places in _loadings(rows).items() if parts else ():
        inherited = options.group_equal if group else ()
        is_free = not any(rows[i].fixed for i in places)
        if "loadings" in parts and "loadings" not in inherited and is_free:
            constraints.append(_summing(places, len(places)))
        if "intercepts" not in parts or not intercepts:
            continue
        means = sorted(intercepts[group, rows[i].rhs] for i in places)
        if "intercepts" in inherited:
            # lavaan ties these to the first group's, even where `group.partial` names them.
            pairs = [(i, intercepts.get((0, rows[i].lhs), i)) for i in means]
            constraints += [Constraint(_label(i), _label(j), None) for i, j in pairs]
        elif not any(coded[i].fixed for i in means):
            constraints.append(_summing(means, 0))
            if not (own := rows[intercepts[group, factor]]).position:
                coded[intercepts[group, factor]] = replace(own, fixed=None)
    return coded, constraints


def variances_coded(rows: Sequence[Row], options: Options) -> tuple[list[Row], list[Constraint]]:
    """Each factor's variances average 1 over the groups, if they are free in all but the first."""
    coded, constraints = list(rows), list[Constraint]()
    if "mg.lv.variances" not in options.effect_coding or not rows[-1].group:
        return coded, constraints
    variances = defaultdict(list)
    for i, row in enumerate(rows):
        if row.op == "~~" and row.lhs == row.rhs:
            variances[row.lhs].append(i)
    for factor in dict.fromkeys(factor for _, factor in _loadings(rows)):
        first, *others = places = variances[factor]
        if not any(rows[i].fixed for i in others):
            constraints.append(_summing(places, len(places)))
            if not (rows[first].group or rows[first].position):
                coded[first] = replace(rows[first], fixed=None, marker=False)
    return coded, constraints


def with_marker_origins(table: Table, backend: BackendLike) -> Table:
    """Each marker's intercept is 0, and the factors' intercepts are free in their place."""
    markers = set(_markers(table.rows, backend)).difference(table.latent)
    factors = {row.lhs for row in table.rows if row.op == "=~" and row.lhs != row.rhs}
    rows = [
        replace(row, fixed=ZERO if row.lhs in markers else None)
        if markers and row.op == "~1" and not row.position and row.lhs in markers | factors
        else row
        for row in table.rows
    ]
    return table._replace(rows=rows)


def _markers(rows: Sequence[Row], backend: BackendLike) -> Iterator[str]:
    """Each factor's first indicator that has a loading of 1, and no other fixed loading but 0."""
    fixed = {i: Scalar(x.fixed, backend) for i, x in enumerate(rows) if x.op == "=~" and x.fixed}
    loaded: dict[str, list[int]] = defaultdict(list)
    for i, value in fixed.items():
        loaded[rows[i].rhs] += [i] if value else []
    for places in _loadings(rows).values():
        alone = [i for i in places if i in fixed and fixed[i] == 1 and loaded[rows[i].rhs] == [i]]
        yield from (rows[i].rhs for i in alone[:1])


def _loadings(rows: Sequence[Row]) -> dict[tuple[int, str], list[int]]:
    """The places of each factor's loadings, by group and factor."""
    places = defaultdict(list)
    for i, row in enumerate(rows):
        if row.op == "=~":
            places[row.group, row.lhs].append(i)
    return places


def _summing(places: Sequence[int], total: int) -> Constraint:
    """The first row is the total less the others, so that it is the one to be solved for."""
    first, *others = map(_label, places)
    return Constraint(first, Sum((Number(Fraction(total)), *map(negative, others))), None)


def _label(place: int) -> Symbol:
    return Symbol(f".p{place + 1}.")
