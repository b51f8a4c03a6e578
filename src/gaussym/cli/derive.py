"""`gaussym derive`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

from gaussym.algebra import Matrix, get_backend
from gaussym.bayes.normal import general_posterior
from gaussym.cli.every_size import DETERMINANT, for_every_size
from gaussym.cli.forms import chosen_form, steps_option
from gaussym.cli.options import (
    format_option,
    full_option,
    several,
    symbol_options,
    view_options,
)
from gaussym.cli.results import (
    QUANTITIES,
    Quantity,
    as_json,
    distribution,
    in_best_form,
    quantity_key,
    titled,
)
from gaussym.cli.running import on_model
from gaussym.cli.series import (
    SERIES_QUESTIONS,
    is_about_series,
    lag_option,
    series_report,
    series_word,
)
from gaussym.cli.sources import Source
from gaussym.cli.streams import note
from gaussym.errors import ImproperError, ModelError, SingularMatrixError, unknown
from gaussym.model.display.text import model_text
from gaussym.model.gaussian import Gaussian
from gaussym.model.model import Model
from gaussym.printing.display import Displayed
from gaussym.printing.latex import matrix_latex
from gaussym.printing.reading import reading_to_dict
from gaussym.printing.style import SQUARES, current_style
from gaussym.printing.text import matrix_text

if TYPE_CHECKING:
    from gaussym.groups.groups import Groups
    from gaussym.steps.result import Steps


@click.command()
@on_model
@several(
    "--show",
    metavar="WHAT,…",
    help=f"Of {', '.join(QUANTITIES)}, model; for open sizes, determinant; for a time series "
    "without -n, also "
    f"{', '.join(SERIES_QUESTIONS)}.  [default: K,V]",
)
@view_options
@lag_option
@format_option("latex", "json")
@steps_option
@full_option
@click.option(
    "--compact/--plain",
    default=None,
    help="The common factor out, and names for repeated parts.  [default: compact in text]",
)
@click.option("--dots/--no-dots", default=None, help="Print zeros as dots.  [default: if compact]")
@click.option("--factor", is_flag=True, help="LaTeX: pull out a common factor.")
@click.option("--labels", is_flag=True, help="LaTeX: name the rows and columns.")
@symbol_options
def derive(
    source: Source,
    show: list[str],
    given: dict[str, str | None],
    keep: list[str],
    lag: str | None,
    style: str,
    full: bool,
    **layout: Any,
) -> str:
    """Derive a model's precision K, covariance V and mean.

    MODEL is ar1, dlm, naive-bayes, arma, posterior, a file of equations, a .lav file in lavaan's
    syntax, a .R script that fits one, a .dag file with a dagitty graph, or - for standard input.
    Without its sizes, a time series or a multilevel model gives its formulas for every size, and
    posterior gives those for every dimension.
    """
    extra = ["model", DETERMINANT, *SERIES_QUESTIONS]
    keys = list(dict.fromkeys(quantity_key(series_word(word), extra) for word in show))
    is_in_time = lag is not None or not SERIES_QUESTIONS.keys().isdisjoint(keys)
    if not is_in_time and (multilevel := source.multilevel()):
        return _shown(for_every_size(source, multilevel, keys, given, keep), style, full)
    if DETERMINANT in keys:
        raise ModelError("the determinant is for a multilevel model whose sizes are left out")
    if is_about_series(source, keys, keep, lag):
        return _shown(series_report(source, keys, given, keep, lag), style, full)
    if source.is_general:
        if given or keep or source.do or set(keys) - {"K", "V", "mean"}:
            raise ModelError(
                "formulas for every n are of K, V and mean alone; give a size, as in -n 3"
            )
        if chosen_form() == "steps":
            raise ModelError("formulas for every n have no steps; give a size, as in -n 3")
        return _shown(_general(source, keys), style, full)
    results = _results(source, keys, given, keep)
    if style == "json":
        reading = reading_to_dict(source.reading)
        documents = {key: result.to_dict() | reading for key, result in results.items()}
        return as_json(documents["model"] if keys == ["model"] else documents)
    return "\n\n".join(
        _shown(x, style, full)
        if isinstance(x, Gaussian | Mapping)
        else _matrix(QUANTITIES[key], x, style, full, position, **layout)
        for position, (key, x) in enumerate(results.items())
    )


def _results(
    source: Source, keys: list[str], given: dict[str, str | None], keep: list[str]
) -> Mapping[str, Matrix | Steps | Gaussian | Groups[Any]]:
    if groups := source.together():
        return {key: groups if key == "model" else in_best_form(groups, key) for key in keys}
    gaussian = distribution(source, given, keep)
    if source.in_group is None:  # a name that one group lacks may be another's
        _note_unknown_symbols(gaussian)
    if not keys:
        return _usual(gaussian, source)
    return {key: gaussian if key == "model" else in_best_form(gaussian, key) for key in keys}


def _general(source: Source, keys: list[str]) -> Displayed:
    """The formulas for every n, or for every dimension."""
    if source.name != "posterior":
        return source.process().formulas(source.stationary, keys or None)
    if source.values or source.stationary:
        raise ModelError("the posterior of any dimension takes no values; give one, as in -d 2")
    get_backend(source.backend)  # unused, but a misspelled name is still a mistake
    return general_posterior()


def _note_unknown_symbols(gaussian: Gaussian) -> None:
    """One list of symbols may serve several models, so a name that this one lacks is no error."""
    if names := [x for x in current_style().symbols.items() if x not in SQUARES.items()]:
        known = [*gaussian.system.names, *gaussian.parameters, *gaussian.system.parameters]
        for name in (name for name, _ in names if name not in known):
            note(f"--symbol has an {unknown('name', name, known)}")


def _usual(gaussian: Gaussian, source: Source) -> dict[str, Matrix | Steps]:
    """K and V where they exist, and the mean unless it is 0."""
    results = {}
    if source.name != "posterior":
        try:
            results["K"] = in_best_form(gaussian, "K")
        except SingularMatrixError as error:
            note(error)
    try:
        results["V"] = in_best_form(gaussian, "V")
    except ImproperError as error:
        if not results:
            raise
        note(error)
        return results
    mean = in_best_form(gaussian, "mean")
    if mean.nonzero() if isinstance(mean, Matrix) else mean.graph.results:
        results["mean"] = mean
    return results


def _matrix(
    quantity: Quantity,
    matrix: Matrix | Steps,
    style: str,
    full: bool,
    position: int,
    *,
    compact: bool | None,
    dots: bool | None,
    factor: bool,
    labels: bool,
) -> str:
    if not isinstance(matrix, Matrix):
        return (
            _shown(matrix, style, full)
            if style == "latex"
            else titled(quantity.title, matrix, full)
        )
    if style == "latex":
        latex = matrix_latex(
            matrix,
            factor=factor,
            dots=dots,
            labels=labels,
            compact=bool(compact),
            left=f"{quantity.latex} = ",
            position=position,
        )
        return f"\\[\n{latex}\n\\]"
    if compact is None:
        compact = current_style().form == "short"
    text = matrix_text(
        matrix, full=full, dots=dots, compact=compact, hint="--full", position=position
    )
    return f"{quantity.title}\n{text}"


def _shown(result: Displayed, style: str, full: bool) -> str:
    if style == "json":
        return result.to_json()
    if style == "latex":
        return f"\\[\n{result.latex()}\n\\]"
    if isinstance(result, Model):
        return model_text(result, full=full, hint="--full")
    return result.text(full=full).replace("text(full=True)", "--full")
