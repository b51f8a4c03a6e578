"""`gaussym information`."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from gaussym.algebra import Matrix, Scalar, accepted
from gaussym.cli.every_size import information_for_every_size
from gaussym.cli.forms import in_form, steps_option
from gaussym.cli.groups import read_observations
from gaussym.cli.options import expression_option, full_option, parameter_values, several
from gaussym.cli.results import QUANTITIES, in_best_form, titled
from gaussym.cli.running import on_model
from gaussym.cli.sources import Source
from gaussym.errors import UndecidableError
from gaussym.expressions.arrays import spread
from gaussym.expressions.tree import Symbol
from gaussym.model.gaussian import Gaussian
from gaussym.model.model import Model
from gaussym.printing.notation import printable
from gaussym.printing.tables import text_table
from gaussym.printing.text import MAX_LINES, MAX_TERMS, formula_text

if TYPE_CHECKING:
    from gaussym.groups.groups import Groups

_UNIDENTIFIED = "not identified"


@click.command()
@on_model
@several(
    "--at", metavar="NAME=VALUE,…", callback=parameter_values, help="Values for all parameters."
)
@click.option(
    "--observations",
    metavar="N",
    help="The sample size, or each group's, as in 50,60.  [default: a symbol]",
)
@expression_option
@steps_option
@full_option
def information(
    source: Source,
    at: dict[str, Any],
    observations: str | None,
    expressions: tuple[str, ...],
    full: bool,
) -> str:
    """Give the Fisher information, and delta-method variances.

    With --at and --observations, give standard errors instead. Without its sizes, a multilevel
    model gives formulas for every size.
    """
    if multilevel := source.multilevel():
        refused = [name for name, x in {"--at": at, "--observations": observations}.items() if x]
        return information_for_every_size(source, multilevel, expressions, refused)
    if groups := source.together():
        return _groups_information(groups, at, observations, expressions, full)
    model = source.stated()
    at = spread(at, accepted(*model.system.matrices))
    wanted = [*(model.defined_scalars if isinstance(model, Model) else ()), *expressions]
    if at and observations:
        wanted = [*(name for name in model.parameters if name not in model.known), *wanted]
        errors = model.standard_errors(at, observations, _estimable(model, wanted))
        return _errors_text(errors, wanted)
    title, decimal = QUANTITIES["information"].title, any("." in x for x in at.values())
    if decimal:  # exact fractions would run to hundreds of digits
        floats = {name: Scalar(x, model.backend).to_float() for name, x in at.items()}
        matrix = f"{title}\n{_decimals_text(model.fisher_information(floats), full)}"
    else:
        matrix = titled(
            title, model.fisher_information(at) if at else in_best_form(model, "information"), full
        )
    return "\n\n".join([matrix, *_variances(model, wanted, at, observations or "n", full)])


def _variances(
    model: Gaussian | Groups[Any], wanted: list[str], at: dict[str, Any], size: Any, full: bool
) -> list[str]:
    """A table of the delta-method variances, and then each one that is shown in steps."""
    rows, in_steps = {f"Var({x})": _UNIDENTIFIED for x in wanted}, []
    for x in _estimable(model, wanted):
        label = f"Var({x})"
        if at:
            rows[label] = _rounded(model.delta_variance_scalar(x, at, size))
            continue
        exact = partial(model.delta_variance_scalar, x, n=size)
        variance = in_form(
            printable(label), exact, partial(model.steps.delta_variance, x, n=size), 1
        )
        if isinstance(variance, Scalar):
            rows[label] = formula_text(variance, None if full else MAX_TERMS)
        else:
            del rows[label]
            in_steps.append(titled(printable(label), variance, full))
    return ["\n".join(text_table(rows.items())), *in_steps] if rows else in_steps


def _groups_information(
    groups: Groups[Any],
    at: dict[str, Any],
    observations: str | None,
    expressions: tuple[str, ...],
    full: bool,
) -> str:
    """With values, standard errors; and otherwise formulas, in which the sizes may be symbols."""
    sizes, wanted = read_observations(observations), [*groups.defined_scalars, *expressions]
    if at:
        wanted = [*(name for name in groups.parameters if name not in groups.known), *wanted]
        return _errors_text(groups.standard_errors(at, sizes, _estimable(groups, wanted)), wanted)
    sized = groups if sizes is None else type(groups)(groups, sizes)
    matrix = titled("Fisher information of all groups", in_best_form(sized, "information"), full)
    return "\n\n".join([matrix, *_variances(groups, wanted, {}, sizes, full)])


def _errors_text(errors: dict[str, float], wanted: list[str]) -> str:
    rows = {f"  {x}": f"{errors[x]:.6g}" if x in errors else _UNIDENTIFIED for x in wanted}
    return "\n".join(["Standard errors", *text_table(rows.items())])


def _estimable(model: Gaussian | Groups[Any], expressions: list[str]) -> list[str]:
    """The expressions, but for those that are known not to be identified."""
    try:
        verdicts = model.identify(expressions).expressions if expressions else {}
    except UndecidableError:
        return expressions
    return [x for x in expressions if verdicts[x] is not False]


def _rounded(variance: Scalar) -> str:
    """A number to six digits, over the sample size if that is a symbol."""
    if not variance.parameters:
        return f"{variance.to_float():.6g}"
    size = variance.parameters[0]
    number = (variance * Symbol(size)).constant
    if number is None:
        return formula_text(variance)
    return printable(f"{float(number):.6g}/{size}")


def _decimals_text(matrix: Matrix, full: bool) -> str:
    """A symmetric matrix of numbers: a line for each entry of its upper half that is not 0."""
    names, numbers = matrix.row_names or (), matrix.to_numpy()
    cells = sorted((i, j) for i, j in matrix.nonzero() if i <= j)
    shown = cells if full else cells[:MAX_LINES]
    lines = text_table((f"  {names[i]}, {names[j]}", f"{numbers[i, j]:.6g}") for i, j in shown)
    return "\n".join(lines if shown == cells else [*lines, "  ..."])
