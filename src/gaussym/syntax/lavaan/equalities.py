"""`group.equal` and `group.partial`: the rows that are the same in every group."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from gaussym.syntax.lavaan.options import Options
from gaussym.syntax.lavaan.rows import WEIGHT, Row
from gaussym.syntax.lavaan.table import Table


def equalized(tables: Sequence[Table], options: Options) -> list[Row]:
    """All groups' rows. One that is held equal takes lavaan's name for the first like it."""
    rows: list[Row] = []
    firsts: dict[str, int] = {}
    for group, table in enumerate(tables):
        for row, kinds in zip(table.rows, _kinds(table), strict=True):
            is_equal = kinds.intersection(options.group_equal)
            if is_equal and row.compact not in options.group_partial:
                named_in = firsts.setdefault(row.compact, group)
            else:
                named_in = group
            rows.append(replace(row, group=group, named_in=named_in) if group else row)
    return rows


def _kinds(table: Table) -> Iterator[set[str]]:
    """For each row, the values of `group.equal` that cover it. Predictors' moments have none."""
    latent, exogenous = set(table.latent), set(table.exogenous)
    formative = {row.lhs for row in table.rows if row.op == "=~" and row.lhs == row.rhs}
    for row in table.rows:
        if row.op == "=~":
            yield {"loadings"}
        elif row.op == "~":
            weights = ("composite.loadings", "composite.weights") if row.lhs in formative else ()
            yield {"regressions", *weights}
        elif row.op == WEIGHT.op or row.lhs in exogenous:
            yield set()
        elif row.op == "~1":
            yield {"means" if row.lhs in latent else "intercepts"}
        elif row.lhs == row.rhs:
            yield {"lv.variances" if row.lhs in latent else "residuals"}
        else:
            yield {"lv.covariances" if row.lhs in latent else "residual.covariances"}
