"""Sentences on what a reader might not expect of a parameter table."""

import re
from collections.abc import Iterator, Sequence

from gaussym.errors import listing
from gaussym.syntax.lavaan.options import Options
from gaussym.syntax.lavaan.rows import WEIGHT, Row
from gaussym.syntax.lavaan.table import Table, doubled


def table_notes(tables: Sequence[Table], options: Options) -> Iterator[str]:
    """The sentences, some of them once for each group."""
    rows = [row for table in tables for row in table.rows]
    for table in tables:
        yield from _fixed_predictors(table)
    yield from _unmatched_labels(rows)
    for earlier, later, is_sum in doubled(rows):
        outcome = "which is their sum" if is_sum else "and the latter holds"
        yield f"{rows[earlier]} and {rows[later]} are one coefficient, {outcome}."
    if any(row.op == WEIGHT.op for row in rows):
        yield "The weights, the logs of the groups' sizes, are known constants, and add no error."
    if tables[1:]:
        yield from _surprises_in_groups(rows, options)


def _surprises_in_groups(rows: Sequence[Row], options: Options) -> Iterator[str]:
    """lavaan says nothing of either."""
    spelled = {row.compact for row in rows}
    for name in options.group_partial:
        if name not in spelled:
            yield f'group.partial has "{name}", which is no row, so it frees nothing.'
    for row in rows:
        if row.label and re.fullmatch(r"-?[0-9.]+", row.label):
            yield (
                f"lavaan reads the {row.label} in {row} as a label, and fixes nothing; for a value "
                f'beside a label write two terms, as in c({row.label}, NA)*x + c("", b)*x.'
            )


def _fixed_predictors(table: Table) -> Iterator[str]:
    """Where fixed.x = TRUE would take a moment from the data, and fixed.x = FALSE makes it 0."""
    exogenous = set(table.exogenous)
    fixed = {row.op for row in table.rows if row.fixed and row.lhs in exogenous}
    if moments := [name for op, name in (("~1", "mean"), ("~~", "variance")) if op in fixed]:
        every = " + ".join(table.exogenous)
        means = f"; {every} ~ 1" if "~1" in fixed else ""
        yield f"That fixes the {listing(moments)} of {listing(table.exogenous)} at 0."
        yield f"To free the predictors' moments, add: {every} ~~ {every}{means}"


def _unmatched_labels(rows: Sequence[Row]) -> Iterator[str]:
    """Where equal("y~x") finds no unlabelled row of just that spelling; lavaan says nothing."""
    names = {row.name for row in rows if not row.label}
    for label in dict.fromkeys(row.label for row in rows):
        if label and "~" in label and label not in names:
            yield f'equal("{label}") names no row in lavaan 0.7; to tie rows, give them one label.'
