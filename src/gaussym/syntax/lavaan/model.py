"""From lavaan text to a `Model`, to one for each group, or to the parameter table."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import NamedTuple

from gaussym.algebra import BackendLike, Scalar, accepting, get_backend
from gaussym.expressions.tree import Node, Sum, Symbol, symbols
from gaussym.model.labels import Cell, Labels
from gaussym.model.model import Model
from gaussym.model.reading import Reading
from gaussym.model.system import System
from gaussym.resources.budget import derivation
from gaussym.syntax.lavaan.contents import Contents, labelled_rows, read
from gaussym.syntax.lavaan.fits import request
from gaussym.syntax.lavaan.rows import WEIGHT, Row
from gaussym.syntax.lavaan.table import Table


class ParameterRow(NamedTuple):
    """A row of lavaan's `parTable`.

    `value` is what stands for the row in gaussym's formulas: a parameter's name, a fixed number,
    or what a constraint made of it. `written` is false where a default added the row.
    """

    lhs: str
    op: str
    rhs: str
    value: str
    label: str
    free: bool
    written: bool


class GroupRow(NamedTuple):
    """A row of the `parTable` of several groups: a `ParameterRow` with its group's name."""

    lhs: str
    op: str
    rhs: str
    value: str
    label: str
    free: bool
    written: bool
    group: str


class ParsedGroups(NamedTuple):
    """The groups' models, and what belongs to all of them."""

    models: dict[str, Model]
    definitions: dict[str, Scalar]
    sizes: object
    reading: Reading


@derivation
def parse_lavaan(
    text: str,
    backend: BackendLike = None,
    *,
    function: str | None = None,
    fit: str | int | None = None,
    **options: object,
) -> Model:
    """The model that lavaan fits, with fixed.x = FALSE; see `Model.from_lavaan`.

    The observed variables come first, in lavaan's order, then the latent ones.

    >>> model = parse_lavaan("f =~ x1 + x2 + x3")
    >>> model.variables, model.cov("x2", "x3")
    (('x1', 'x2', 'x3', 'f'), lambda_x2*lambda_x3*v_f)
    """
    backend = get_backend(backend)
    (model,) = _models(read(request(text, function, fit, options), backend, "model"), backend)
    return model


@derivation
def parse_groups(
    text: str,
    backend: BackendLike = None,
    *,
    function: str | None = None,
    fit: str | int | None = None,
    **options: object,
) -> ParsedGroups:
    """The model of each group; see `Groups.from_lavaan`.

    >>> parse_groups("y ~ c(a, b)*x").models["2"].cov("x", "y")
    b*v_x_g2
    """
    backend = get_backend(backend)
    contents = read(request(text, function, fit, options), backend, "groups")
    models = dict(zip(contents.groups.names, _models(contents, backend), strict=True))
    return ParsedGroups(models, contents.definitions, contents.groups.sizes, contents.reading)


@derivation
def parameter_table(
    text: str,
    backend: BackendLike = None,
    *,
    function: str | None = None,
    fit: str | int | None = None,
    **options: object,
) -> list[ParameterRow] | list[GroupRow]:
    """The rows of lavaan's parameter table, in its order, with gaussym's name or value for each.

    The arguments are those of `Model.from_lavaan` or of `Groups.from_lavaan`.

    >>> for row in parameter_table("y ~ 0.5*x"):
    ...     print(row.lhs, row.op, row.rhs, row.value, row.written)
    y ~ x 1/2 True
    y ~~ y v_y False
    x ~~ x v_x False
    """
    contents = read(request(text, function, fit, options), backend, "either")

    @cache
    def shown(value: Node) -> str:
        return str(value.name if isinstance(value, Symbol) else Scalar(value, backend))

    table = [
        ParameterRow(
            row.lhs, row.op, row.rhs, shown(value), row.label or "", is_free, bool(row.position)
        )
        for row, is_free, value in zip(contents.rows, contents.free, contents.values, strict=True)
    ]
    if not contents.is_grouped:
        return table
    names = (contents.groups.names[row.group] for row in contents.rows)
    return [GroupRow(*row, name) for row, name in zip(table, names, strict=True)]


def _models(contents: Contents, backend: BackendLike) -> Iterator[Model]:
    """Each group's model. It has the definitions that use no label but its own."""
    rows = contents.rows
    pairs = list(zip(rows, contents.values, strict=True))
    remaining = iter(pairs)
    weights = symbols(*(x for row, x in pairs if row.op == WEIGHT.op))
    # Each group's results take the values of all the groups' parameters.
    names = frozenset(symbols(*contents.values) if contents.is_grouped else weights)
    for group, table in enumerate(contents.tables):
        placed = [(row, x) for row, x in islice(remaining, len(table.rows)) if row.op != WEIGHT.op]
        system = _system(table, placed, backend)
        if names:
            system = replace(system, intercepts=accepting(system.intercepts, names))
        system = system.declaring(system.declarations.adding(known=weights))
        own = labelled_rows(rows, group) if contents.written else {}
        written = {k: x for k, x in contents.written.items() if own.keys() >= set(x.parameters)}
        # A label names no cell if a loading and a regression share that.
        uses = Counter(_cell(row) for row, _ in placed)
        cells = {label: _cell(rows[i]) for label, i in own.items() if uses[_cell(rows[i])] == 1}
        definitions = {name: contents.definitions[name] for name in written}
        defaults = (cell for row, _ in placed for cell in _default_cells(row))
        labels = Labels.of(cells, written)
        yield Model(system, table.latent, definitions, defaults, labels, contents.reading)


def _system(table: Table, values: list[tuple[Row, Node]], backend: BackendLike) -> System:
    names = (*table.observed, *table.latent)
    index = {name: i for i, name in enumerate(names)}
    slopes: dict[tuple[int, int], Node] = {}
    errors, intercepts = {}, {}
    for row, value in values:
        i, j = index[row.lhs], index.get(row.rhs, 0)
        if row.op == "~1":
            intercepts[i, 0] = value
        elif row.op == "~~":
            errors[i, j] = errors[j, i] = value
        else:
            # A loading and a regression may share a cell; see `doubled`.
            cell = (i, j) if row.op == "~" else (j, i)
            slopes[cell] = Sum((slopes[cell], value)) if cell in slopes else value
    return System.from_cells(names, slopes, errors, intercepts, backend)


def _cell(row: Row) -> Cell:
    """The row's place in the equations. A weight has none."""
    return {
        "=~": ("coefficient", row.rhs, row.lhs),
        "~": ("coefficient", row.lhs, row.rhs),
        "~~": ("covariance", row.lhs, row.rhs),
        "~1": ("intercept", row.lhs),
    }.get(row.op, ())


def _default_cells(row: Row) -> list[Cell]:
    if row.position and not row.marker:
        return []
    return [_cell(row), ("covariance", row.rhs, row.lhs)] if row.op == "~~" else [_cell(row)]
