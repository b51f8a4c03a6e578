"""lavaan's parameter table: the written rows, then those that the options add."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, combinations_with_replacement, islice, product
from typing import NamedTuple

from gaussym.errors import ModelError, TooLargeError
from gaussym.expressions.tree import located
from gaussym.syntax.lavaan.options import Options
from gaussym.syntax.lavaan.rows import ONE, WEIGHT, ZERO, Row

MAX_ROWS = 100_000


class Table(NamedTuple):
    """The variables and rows, all in lavaan's order."""

    observed: list[str]
    latent: list[str]
    exogenous: list[str]
    """The observed predictors about which nothing else is written."""
    rows: list[Row]


def complete_tables(
    written: Iterable[list[Row]], options: Options, has_blocks: bool = False
) -> list[Table]:
    """The tables that the groups' written rows begin.

    >>> [str(row) for row in complete_tables([[Row("y", "~", "x")]], Options())[0].rows]
    ['y ~ x', 'y ~~ y', 'x ~~ x']
    """
    groups = [_without_composites(rows, options) for rows in written]
    if not all(any(row.op != WEIGHT.op for row in rows) for rows in groups):
        raise ModelError("the lavaan text has no variables; write a statement such as y ~ x")
    if any(_left(rows, "~1") for rows in groups):
        options = replace(options, meanstructure=True)
    # lavaan turns each covariance to put the earlier variable first, then orders them anew.
    names = [name for rows in groups for name in _left(rows, "=~")]
    names += [name for rows in groups for name in _observed(rows, ())]
    place = {name: i for i, name in enumerate(dict.fromkeys(names))}
    tables, total = [], 0
    for group, rows in enumerate(groups):
        # The first group sets the factors' scales and origins, but each block stands alone.
        inherited = options.group_equal if group and not has_blocks else ()
        tables.append(_completed([_turned(row, place) for row in rows], options, inherited, total))
        total += len(tables[-1].rows) - len(rows)
    return tables


def regrouped(tables: Sequence[Table], rows: Iterable[Row]) -> list[Table]:
    """The tables with these rows in the place of their own."""
    remaining = iter(rows)
    return [table._replace(rows=list(islice(remaining, len(table.rows)))) for table in tables]


def limited(rows: Iterable[Row], earlier: int = 0) -> list[Row]:
    """The rows, unless they pass the limit together with those of the `earlier` groups."""
    taken = list(islice(rows, MAX_ROWS - earlier + 1))
    if earlier + len(taken) > MAX_ROWS:
        raise TooLargeError(
            f"the model has more than the limit of {MAX_ROWS:,} written or default rows, counting "
            "a covariance for each pair of predictors and of outcomes; write it as equations"
        )
    return taken


def doubled(rows: Sequence[Row]) -> Iterator[tuple[int, int, bool]]:
    """The places of each f =~ y and y ~ f, the earlier one first, and whether they add up.

    lavaan has one coefficient for the two. The later row sets it, and the earlier one is reported
    as 0. If nothing restricts either, their sum is the same model with all of lavaan's parameters.
    """
    loadings = {(row.group, row.rhs, row.lhs): i for i, row in enumerate(rows) if row.op == "=~"}
    uses = Counter(row.name for row in rows)
    for i, row in enumerate(rows):
        if row.op == "~" and (j := loadings.get((row.group, row.lhs, row.rhs))) is not None:
            is_restricted = any(x.fixed or uses[x.name] > 1 for x in (row, rows[j]))
            yield min(i, j), max(i, j), not is_restricted


def _turned(row: Row, place: dict[str, int]) -> Row:
    is_reversed = row.op == "~~" and place[row.lhs] > place[row.rhs]
    return replace(row, lhs=row.rhs, rhs=row.lhs) if is_reversed else row


def _completed(rows: list[Row], options: Options, inherited: Sequence[str], earlier: int) -> Table:
    """One group's table. It takes the `inherited` kinds of rows from the first group."""
    latent = list(dict.fromkeys(_left(rows, "=~")))
    observed, written = _observed(rows, latent), {row.key for row in rows}
    described = _left(rows, "~") + _left(rows, "~~") + _left(rows, "~1")
    exogenous = _without(observed, described + _right(rows, "=~") + _right(rows, "~~"))
    table = Table(observed, latent, exogenous, rows)
    if "intercepts" in inherited and "means" not in inherited:
        options = replace(options, int_lv_free=True)
    added = limited((x for x in _defaults(table, options) if x.key not in written), earlier)
    return table._replace(rows=list(_scaled(rows + added, set(latent), options, inherited)))


def _without_composites(rows: list[Row], options: Options) -> list[Row]:
    """With composites = FALSE, f <~ x stands for f ~ x, f =~ 0 and f ~~ 0*f."""
    firsts = {row.lhs: row.position for row in reversed(rows) if row.op == "<~"}
    if not firsts:
        return rows
    if options.composites:
        name, position = firsts.popitem()
        raise located(
            position,
            f"composites (<~) are not supported. For a formative factor, a weighted sum as in "
            f"lavaan 0.6, pass composites=False or --no-composites, or write ~ for <~ and add "
            f"the line: {name} =~ 0; {name} ~~ 0*{name}",
        )
    written, names = {row.key for row in rows}, dict.fromkeys(_left(rows, "<~"))
    added = [Row(f, op, f, firsts[f], fixed=ZERO) for op in ("=~", "~~") for f in names]
    regressions = [replace(row, op="~") if row.op == "<~" else row for row in rows]
    return regressions + [row for row in added if row.key not in written]


def _observed(rows: Sequence[Row], latent: Sequence[str]) -> list[str]:
    """Indicators, then outcomes, then predictors, then the rest."""
    names = _right(rows, "=~") + _left(rows, "~") + _right(rows, "~")
    names += _left(rows, "~~") + _right(rows, "~~") + _left(rows, "~1")
    return _without(dict.fromkeys(names), latent)


def _defaults(table: Table, options: Options) -> Iterator[Row]:
    observed, latent, exogenous, rows = table
    indicators, outcomes, predictors = _right(rows, "=~"), _left(rows, "~"), _right(rows, "~")
    without_error = _without_error(rows, options)
    for name in _without(observed, exogenous) + latent:
        is_free = options.auto_var and name not in without_error
        yield Row(name, "~~", name, fixed=None if is_free else ZERO)

    sources = _without(latent, indicators + outcomes)
    terminal = set(outcomes).difference(indicators, predictors)
    factors = set(latent)
    if options.auto_cov_lv_x or options.auto_cov_x:
        fixed = ZERO if options.orthogonal or options.orthogonal_x else None
        yield from (Row(x, "~~", y, fixed=fixed) for x, y in combinations(sources, 2))
    if options.auto_cov_x:
        fixed = ZERO if options.orthogonal_x else None
        yield from (Row(x, "~~", y, fixed=fixed) for x, y in product(sources, exogenous))
    if options.auto_cov_y:
        fixed = ZERO if options.orthogonal or options.orthogonal_y else None
        for x, y in combinations([name for name in latent + observed if name in terminal], 2):
            yield Row(x, "~~", y, fixed=fixed if y in factors else None)
    for x, y in combinations_with_replacement(exogenous, 2):
        yield Row(x, "~~", y, fixed=ZERO if x == y and not options.auto_var else None)

    if options.meanstructure:
        for names, is_free in ((observed, options.int_ov_free), (latent, options.int_lv_free)):
            yield from (Row(name, "~1", "", fixed=None if is_free else ZERO) for name in names)
    if options.group_w_free:
        yield WEIGHT


def _without_error(rows: Sequence[Row], options: Options) -> set[str]:
    """A factor's sole indicator, unless it loads elsewhere too; and any formative factor."""
    loadings = [row for row in rows if row.op == "=~"]
    counts, loads = Counter(_left(rows, "=~")), Counter(_right(rows, "=~"))
    sole = {x.rhs for x in loadings if x.lhs != x.rhs and counts[x.lhs] == loads[x.rhs] == 1}
    formative = {x.lhs for x in loadings if x.lhs == x.rhs and not options.composites}
    return formative | sole if options.auto_fix_single else formative


def _scaled(
    rows: Sequence[Row], latent: set[str], options: Options, inherited: Sequence[str]
) -> Iterator[Row]:
    """Each factor's scale is set by its variance or by its first loading, unless that has NA*.

    Where the loadings are the first group's, they set it. lavaan then frees the default variance,
    or the first loading unless its indicator is the first of another factor too.
    """
    by_loading = options.auto_fix_first and not (
        options.std_lv or "loadings" in options.effect_coding
    )
    firsts = {row.lhs: row for row in reversed(rows) if row.op == "=~"}
    markers = Counter(row.rhs for row in firsts.values())
    frees_variances = "loadings" in inherited and "lv.variances" not in inherited
    for row in rows:
        if row.op == "=~":
            is_freed = "loadings" in inherited and markers[row.rhs] == 1
            sets_scale = by_loading and row is firsts[row.lhs] and not is_freed
        else:
            is_variance = row.op == "~~" and row.lhs == row.rhs
            sets_scale = options.std_lv and is_variance and row.lhs in latent
            if sets_scale and frees_variances and not row.position:
                row, sets_scale = replace(row, fixed=None), False
        if sets_scale and not (row.position and (row.fixed or row.freed)):
            row = replace(row, fixed=ONE, marker=True)
        # lavaan keeps a fixed value and a start value in one column, where the latter wins.
        yield replace(row, fixed=row.start) if row.fixed and row.start else row


def _left(rows: Sequence[Row], op: str) -> list[str]:
    return [row.lhs for row in rows if row.op == op]


def _right(rows: Sequence[Row], op: str) -> list[str]:
    return [row.rhs for row in rows if row.op == op]


def _without(names: Iterable[str], others: Iterable[str]) -> list[str]:
    excluded = set(others)
    return [name for name in names if name not in excluded]
