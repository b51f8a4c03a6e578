"""lavaan's parameter table: the written rows, then those that the defaults of sem() add."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, combinations_with_replacement, islice
from typing import NamedTuple

from gaussym.errors import ModelError, TooLargeError
from gaussym.syntax.lavaan.grammar import Relation
from gaussym.syntax.lavaan.rows import ONE, ZERO, Row, written_rows

MAX_ROWS = 100_000


class Table(NamedTuple):
    """The variables and rows, all in lavaan's order."""

    observed: list[str]
    latent: list[str]
    rows: list[Row]


def complete_table(relations: Iterable[Relation]) -> Table:
    """The table of some relations.

    >>> from gaussym.syntax.lavaan.grammar import parse_statements
    >>> [str(row) for row in complete_table(parse_statements("y ~ x + z")).rows]
    ['y ~ x', 'y ~ z', 'y ~~ y', 'x ~~ x', 'x ~~ z', 'z ~~ z']
    """
    rows = _limited(written_rows(relations))
    if not rows:
        raise ModelError("the lavaan text has no variables; write a statement such as y ~ x")
    latent = list(dict.fromkeys(_left(rows, "=~")))
    # lavaan turns each covariance to put the earlier variable first, then orders them anew.
    place = {name: i for i, name in enumerate(latent + _observed(rows, latent))}
    rows = [
        replace(row, lhs=row.rhs, rhs=row.lhs)
        if row.op == "~~" and place[row.lhs] > place[row.rhs]
        else row
        for row in _with_markers(rows)
    ]
    observed, written = _observed(rows, latent), {row.key for row in rows}
    added = (row for row in _defaults(rows, observed, latent) if row.key not in written)
    return Table(observed, latent, rows + _limited(added))


def _observed(rows: Sequence[Row], latent: Sequence[str]) -> list[str]:
    """Indicators, then outcomes, then predictors, then the rest."""
    names = _right(rows, "=~") + _left(rows, "~") + _right(rows, "~")
    names += _left(rows, "~~") + _right(rows, "~~") + _left(rows, "~1")
    return _without(dict.fromkeys(names), latent)


def _with_markers(rows: Sequence[Row]) -> Iterator[Row]:
    """A factor's first loading sets its scale: it is fixed at its start value, else at 1."""
    scaled: set[str] = set()
    for row in rows:
        if row.op == "=~" and row.lhs not in scaled:
            scaled.add(row.lhs)
            if not (row.fixed or row.freed):
                row = replace(row, fixed=row.start or ONE, marker=True)
        yield row


def _defaults(rows: Sequence[Row], observed: list[str], latent: list[str]) -> Iterator[Row]:
    indicators, outcomes, predictors = _right(rows, "=~"), _left(rows, "~"), _right(rows, "~")
    with_moments = _left(rows, "~~") + _right(rows, "~~") + _left(rows, "~1")
    exogenous = _without(observed, indicators + outcomes + with_moments)
    terminal = set(outcomes).difference(indicators, predictors)
    loadings, loads = Counter(_left(rows, "=~")), Counter(indicators)
    sole = {
        row.rhs
        for row in rows
        if row.op == "=~" and row.lhs != row.rhs and loadings[row.lhs] == loads[row.rhs] == 1
    }
    for name in _without(observed, exogenous) + latent:
        yield Row(name, "~~", name, fixed=ZERO if name in sole else None)
    for pairs in (
        combinations(_without(latent, indicators + outcomes), 2),
        combinations([name for name in latent + observed if name in terminal], 2),
        combinations_with_replacement(exogenous, 2),
    ):
        yield from (Row(lhs, "~~", rhs) for lhs, rhs in pairs)
    if _left(rows, "~1"):
        yield from (Row(name, "~1", "") for name in observed)
        yield from (Row(name, "~1", "", fixed=ZERO) for name in latent)


def _limited(rows: Iterable[Row]) -> list[Row]:
    taken = list(islice(rows, MAX_ROWS + 1))
    if len(taken) > MAX_ROWS:
        raise TooLargeError(
            f"the model has more than the limit of {MAX_ROWS:,} written or default rows, counting "
            "a covariance for each pair of predictors and of outcomes; write it as equations"
        )
    return taken


def _left(rows: Sequence[Row], op: str) -> list[str]:
    return [row.lhs for row in rows if row.op == op]


def _right(rows: Sequence[Row], op: str) -> list[str]:
    return [row.rhs for row in rows if row.op == op]


def _without(names: Iterable[str], others: Iterable[str]) -> list[str]:
    excluded = set(others)
    return [name for name in names if name not in excluded]
