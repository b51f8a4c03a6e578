"""The commands that answer a question about a model."""

from __future__ import annotations

import click

from gaussym.cli.options import expression_option, form_option, format_option, full_option, several
from gaussym.cli.results import as_json
from gaussym.cli.running import on_model
from gaussym.cli.sources import Source
from gaussym.cli.streams import note
from gaussym.errors import ImproperError, ModelError
from gaussym.printing.notation import printable
from gaussym.printing.reading import noted


@click.command()
@on_model
@expression_option
@click.option("--seed", type=int, default=0, show_default=True, help="Of the random points.")
@click.option("--estimands", is_flag=True, help="Also give each one's formula in the moments.")
@format_option("json")
def identify(
    source: Source, expressions: tuple[str, ...], seed: int, estimands: bool, style: str
) -> str:
    """Tell which parameters are identified, before any data."""
    found = (source.together() or source.stated()).identify(expressions, seed)
    if not estimands:
        return found.text() if style == "text" else found.to_json()
    from gaussym.cli.estimands import estimands_text, estimands_to_dict

    if style == "text":
        return f"{found.text()}\n\n{estimands_text(found)}"
    return as_json(found.to_dict() | estimands_to_dict(found))


@click.command()
@on_model
@click.option("--independent", "pair", nargs=2, metavar="X Y", help="Ask about this pair alone.")
@several("--given", metavar="NAME,…", help="With --independent: given these.")
@format_option("json")
@full_option
def implications(
    source: Source, pair: tuple[str, str] | None, given: list[str], style: str, full: bool
) -> str:
    """List the independencies, vanishing tetrads and other constraints that a model implies."""
    model = source.stated()
    if pair:
        verdict = model.independent(*pair, given)
        if style == "json":
            return as_json({"independent": verdict}, source.reading)
        condition = f" given {', '.join(given)}" if given else ""
        relation = "independent" if verdict else "dependent"
        return printable(f"{pair[0]} and {pair[1]} are {relation}{condition}")
    if given:
        raise ModelError("--given goes with --independent X Y")
    statements = model.independencies()
    try:
        tetrads = model.tetrads()
    except ImproperError:
        note("there are no tetrads, as some variances are infinite")
        return statements.text(full=full) if style == "text" else as_json(statements.to_dict())
    others = model.constraints()
    if style == "text":
        reading, tetrads.reading = tetrads.reading, None  # it is said once, at the end
        parts = (part.text(full=full) for part in (statements, tetrads, others))
        return noted("\n\n".join(parts), reading)
    return as_json(statements.to_dict() | tetrads.to_dict(full=full) | others.to_dict())


@click.command()
@on_model
@form_option
@full_option
def standardize(source: Source, full: bool) -> str:
    """Give every coefficient on the standard scale, as lavaan's std.all."""
    return source.model().standardized().text(full=full)
