"""What a lavaan text amounts to: each group's table, every row's value, and the definitions."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from typing import Literal, NamedTuple

from gaussym.algebra import BackendLike, Scalar, to_tree
from gaussym.errors import ModelError
from gaussym.expressions.tree import Node, Symbol, located, symbols
from gaussym.model.reading import Reading
from gaussym.syntax.lavaan.coding import effects_coded, variances_coded, with_marker_origins
from gaussym.syntax.lavaan.constraints import LabelScope, solve
from gaussym.syntax.lavaan.equalities import equalized
from gaussym.syntax.lavaan.fits import Request
from gaussym.syntax.lavaan.grammar import (
    Constraint,
    Relation,
    Statement,
    is_bound,
    parse_statements,
)
from gaussym.syntax.lavaan.grouping import Grouping, grouping, one_group, several_groups
from gaussym.syntax.lavaan.naming import row_values, tied
from gaussym.syntax.lavaan.notes import table_notes
from gaussym.syntax.lavaan.options import call_text, resolve
from gaussym.syntax.lavaan.rows import ZERO, Row, has_intercept, merged, written_rows
from gaussym.syntax.lavaan.signs import check_unambiguous
from gaussym.syntax.lavaan.table import Table, complete_tables, doubled, limited, regrouped
from gaussym.syntax.statements import Definition

_CLUSTERS = "The clusters are ignored: standard errors are those of independent observations."


class Contents(NamedTuple):
    """`free` and `values` have an item for each of the `rows`."""

    groups: Grouping
    is_grouped: bool
    tables: list[Table]
    free: list[bool]
    values: list[Node]
    definitions: dict[str, Scalar]
    written: dict[str, Scalar]
    """The same definitions as formulas in the labels."""
    reading: Reading

    @property
    def rows(self) -> list[Row]:
        return [row for table in self.tables for row in table.rows]


def read(
    asked: Request, backend: BackendLike, wanted: Literal["model", "groups", "either"]
) -> Contents:
    """The contents of one model, of groups, or of whichever the text states."""
    try:
        return _contents(asked, backend, wanted)
    except ModelError as error:
        if not (asked.is_pasted and str(error).startswith("line ")):
            raise
        raise type(error)(f"in the text that the script pastes together, {error}") from None


def labelled_rows(rows: Sequence[Row], group: int | None = None) -> dict[str, int]:
    """The first row with each label, in one group or in all. lavaan adds .p1., .p2., … itself."""
    places = [i for i, row in enumerate(rows) if group in (None, row.group)]
    numbered = {f".p{i + 1}.": i for i in places}
    return numbered | {label: i for i in reversed(places) if (label := rows[i].label)}


def _contents(asked: Request, backend: BackendLike, wanted: str) -> Contents:
    statements = list(parse_statements(asked.text))
    relations = [s for s in statements if isinstance(s, Relation)]
    stated = asked.text, relations, asked.arguments
    is_grouped = wanted == "groups" or (wanted == "either" and bool(several_groups(*stated)))
    groups = grouping(*stated) if is_grouped else one_group(*stated)
    function = "sem" if asked.function is None else asked.function
    # What mimic = "Mplus" holds equal depends on whether there are means, written ones included.
    implied = {"meanstructure": True} if is_grouped and any(map(has_intercept, relations)) else {}
    function, options = resolve(function, asked.arguments | implied, is_grouped)
    statements += _further_statements(options.constraints)
    definitions = [s for s in statements if isinstance(s, Definition)]
    constraints = [s for s in statements if isinstance(s, Constraint)]

    # Before lavaan 0.7, pi was a label like any other, and only a label can stand in a formula.
    formulas = [d.value for d in definitions] + [x for c in constraints for x in (c.left, c.right)]
    written = _written(groups, "pi" in symbols(*formulas))
    tables = complete_tables(written, options, groups.has_blocks)
    for table in tables if asked.function is None else ():
        check_unambiguous(table, definitions, asked.arguments)
    rows, coding = effects_coded(tied(equalized(tables, options)), options)
    rows, averaging = variances_coded(rows, options)
    tables = regrouped(tables, rows)
    if options.marker_int_zero:
        tables = [with_marker_origins(table, backend) for table in tables]
    rows = [row for table in tables for row in table.rows]

    values = row_values(tables, groups.names, (definition.name for definition in definitions))
    free = [not row.fixed for row in rows]
    scope = LabelScope(_labels(rows, values), definitions, backend)
    if solved := solve(constraints + coding + averaging, scope):
        trees: dict[Node, Node] = {Symbol(name): to_tree(x.formula()) for name, x in solved.items()}
        values = [trees.get(value, value) for value in values]
        scope = LabelScope(_labels(rows, values), definitions, backend)
    _check_variances(rows, values, backend)
    for earlier, _, is_sum in doubled(rows):
        if not is_sum:
            free[earlier], values[earlier] = False, ZERO

    defined, left_out = scope.definitions()
    scope = LabelScope({label: Symbol(label) for label in scope.labels}, definitions, backend)
    in_labels = {name: x for name, x in scope.definitions()[0].items() if name in defined}
    notes = chain(
        groups.notes,
        table_notes(tables, options),
        (f"{name} is left out: {reason}." for name, reason in left_out.items()),
        ["The bounds on estimates are ignored."] if any(map(is_bound, statements)) else (),
        [_CLUSTERS] if "cluster" in dict(options.estimation) else (),
    )
    has_means = any(row.op == "~1" for row in rows)
    reading = Reading(call_text(function, options), tuple(dict.fromkeys(notes)), has_means)
    return Contents(groups, is_grouped, tables, free, values, defined, in_labels, reading)


def _written(groups: Grouping, pi_is_label: bool) -> Iterator[list[Row]]:
    """Each group's written rows."""
    total = 0
    for group, relations in enumerate(groups.relations):
        rows = limited(written_rows(relations, pi_is_label, group), total)
        total += len(rows)
        yield merged(rows)


def _further_statements(constraints: str) -> list[Statement]:
    """What lavaan takes from the argument `constraints`."""
    try:
        statements = parse_statements(constraints) if constraints.strip() else ()
    except ModelError as error:
        raise ModelError(f"in the argument constraints, {error}") from None
    return [s for s in statements if not isinstance(s, Relation)]


def _labels(rows: Sequence[Row], values: list[Node]) -> dict[str, Node]:
    return {label: values[i] for label, i in labelled_rows(rows).items()}


def _check_variances(rows: Sequence[Row], values: list[Node], backend: BackendLike) -> None:
    constant = cache(lambda value: Scalar(value, backend).constant or 0)
    for row, value in zip(rows, values, strict=True):
        is_variance = row.op == "~~" and row.lhs == row.rhs
        if is_variance and not isinstance(value, Symbol) and constant(value) < 0:
            raise located(
                row.position,
                f"the variance of {row.lhs} is negative: {constant(value)}; it must be 0 or more",
            )
