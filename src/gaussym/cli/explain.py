"""`gaussym explain`."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product

import click

from gaussym.cli.options import form_option, full_option, several
from gaussym.cli.running import on_model
from gaussym.cli.sources import Source
from gaussym.errors import ModelError, SingularMatrixError, TooLargeError, listing
from gaussym.expressions.formula import fresh_name
from gaussym.model.model import Model
from gaussym.printing.notation import printable
from gaussym.printing.tables import formulas_text


@click.command()
@on_model
@click.argument("x", required=False)
@click.argument("y", required=False)
@several(
    "--given", metavar="NAME,…", help="Also the bias and the variance when adjusted for these."
)
@form_option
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
    regression = f"regression of {y} on {x}"
    with suppress(SingularMatrixError):  # a constant has effects, but no regression on it
        rows = {
            regression: effects.regression_scalar,
            "confounding bias": effects.confounding_bias_scalar,
        }
        parts.append(formulas_text(rows, full))
    if given:
        from gaussym.analysis.regression import slopes_covariance  # it loads NumPy

        bias, condition = model.bias_scalar(x, y, adjust=given), f"given {listing(given)}"
        rows = {f"{regression} {condition}": effects.total_scalar + bias, "remaining bias": bias}
        parts.append("\n".join([formulas_text(rows, full), *_cautions(model, x, given)]))
        with suppress(SingularMatrixError, TooLargeError):  # the bias stands without these
            n = fresh_name("n", model.parameters)
            rows = {
                f"  {label}": slopes_covariance(model, y, on, n).scalar(0, 0)
                for label, on in {"unadjusted": [x], condition: [x, *given]}.items()
            }
            parts.append(f"Large-sample variance of the slope\n{formulas_text(rows, full)}")
    return "\n\n".join(parts)


def _cautions(model: Model, cause: str, given: list[str]) -> Iterator[str]:
    """The controls that no data hold, and those that come after the cause."""
    named = [name for name in given if name in model.variables]
    if latent := [name for name in named if name in model.latent]:
        yield printable(f"Note: data cannot be adjusted for the latent {listing(latent)}.")
    if affected := [name for name in named if model.effect_scalar(cause, name)]:
        yield printable(f"Note: {cause} has an effect on {listing(affected)}.")
