"""`gaussym explain`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import product
from typing import TYPE_CHECKING

import click

from gaussym.algebra import Scalar
from gaussym.cli.forms import if_readable, in_form, steps_option
from gaussym.cli.options import full_option, several
from gaussym.cli.results import titled
from gaussym.cli.running import on_model
from gaussym.cli.sources import Source
from gaussym.errors import ModelError, SingularMatrixError, TooLargeError, listing
from gaussym.expressions.formula import fresh_name
from gaussym.model.model import Model
from gaussym.printing.notation import printable
from gaussym.printing.tables import formulas_text, text_table

if TYPE_CHECKING:
    from gaussym.analysis.effects import Effects


@click.command()
@on_model
@click.argument("x", required=False)
@click.argument("y", required=False)
@several(
    "--given", metavar="NAME,…", help="Also the bias and the variance when adjusted for these."
)
@steps_option
@full_option
def explain(source: Source, x: str | None, y: str | None, given: list[str], full: bool) -> str:
    """Show why X and Y covary: the treks, and the effect of X on Y.

    For a dagitty graph, X and Y default to its exposure and outcome, and then --given to its
    adjusted and selected variables.
    """
    model = source.model()
    marks = model.markup
    pairs = list(product(marks.exposure if x is None else [x], marks.outcome if y is None else [y]))
    if not pairs:
        raise ModelError(
            "name the two variables X and Y after the model, or mark them in a dagitty graph as "
            "x [exposure] and y [outcome]"
        )
    marked = [*marks.adjusted, *marks.selected] if y is None else []
    held = [name for name in dict.fromkeys(marked) if name not in source.do]  # those are constant
    return "\n\n".join(
        _explained(model, *pair, given or [name for name in held if name not in pair], full)
        for pair in pairs
    )


def _explained(model: Model, x: str, y: str, given: list[str], full: bool) -> str:
    parts = [
        formulas_text({f"cov({x}, {y})": model.cov_scalar(x, y)}, full),
        model.treks(x, y).text(full=full, note=False),
    ]
    if x == y:
        return "\n\n".join(parts)
    try:
        effects = model.effects(x, y)
    except (ModelError, SingularMatrixError) as error:
        return "\n\n".join([*parts, printable(f"No effects are shown: {error}")])
    parts.append(effects.text(full=full, note=False))
    with suppress(SingularMatrixError):  # a constant has effects, but no regression on it
        rows = {
            f"regression of {y} on {x}": effects.regression_scalar,
            "confounding bias": effects.confounding_bias_scalar,
        }
        parts.append(formulas_text(rows, full))
    if given:
        parts += _adjusted(model, effects, given, full)
    return "\n\n".join(parts)


def _adjusted(model: Model, effects: Effects, given: list[str], full: bool) -> Iterator[str]:
    """The slope when adjusted, what bias is left, and what that does to the slope's variance."""
    from gaussym.analysis.regression import read_adjustment  # it loads NumPy

    wider, x, y, controls = read_adjustment(model, effects.cause, effects.outcome, given)
    condition, adjusted = f"given {listing(given)}", wider.given(controls)
    title = f"regression of {y} on {x} {condition}"
    slope = in_form(
        printable(f"The {title}"),
        lambda: wider.regression(y, on=[x, *controls]).scalar(0),
        lambda: adjusted.steps.regression(y, on=x),
        cells=1,
    )
    if isinstance(slope, Scalar):
        shown = formulas_text({title: slope, "remaining bias": slope - effects.total_scalar}, full)
    else:
        shown = titled(printable(title), slope, full)
        shown += "\nThe remaining bias is this slope less the total effect."
    yield "\n".join([shown, *_cautions(model, x, controls)])
    n = fresh_name("n", adjusted.parameters)
    with suppress(SingularMatrixError, TooLargeError):  # the bias stands without these
        variances = {
            f"  {label}": if_readable(partial(g.regression_variance_scalar, y, x, n))
            for label, g in {"unadjusted": wider, condition: adjusted}.items()
        }
        readable = {label: v for label, v in variances.items() if v is not None}
        long = [(label, "too long; see --full") for label, v in variances.items() if v is None]
        lines = [formulas_text(readable, full), *text_table(long)]
        yield "\n".join(["Large-sample variance of the slope", *filter(None, lines)])


def _cautions(model: Model, cause: str, controls: list[str]) -> Iterator[str]:
    """The controls that no data hold, and those that come after the cause."""
    if latent := [name for name in controls if name in model.latent]:
        yield printable(f"Note: data cannot be adjusted for the latent {listing(latent)}.")
    if affected := [name for name in controls if model.effect_scalar(cause, name)]:
        yield printable(f"Note: {cause} has an effect on {listing(affected)}.")
