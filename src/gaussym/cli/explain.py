"""`gaussym explain`."""

from contextlib import suppress
from itertools import product

import click

from gaussym.cli.options import form_option, full_option, on_model, several
from gaussym.cli.sources import Source
from gaussym.errors import ModelError, SingularMatrixError, listing
from gaussym.model.model import Model
from gaussym.printing.notation import printable
from gaussym.printing.tables import formulas_text


@click.command()
@on_model
@click.argument("x", required=False)
@click.argument("y", required=False)
@several("--given", metavar="NAME,…", help="Also show the regression adjusted for these.")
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
        bias = model.bias_scalar(x, y, adjust=given)
        rows = {
            f"{regression} given {listing(given)}": effects.total_scalar + bias,
            "remaining bias": bias,
        }
        parts.append(formulas_text(rows, full))
    return "\n\n".join(parts)
