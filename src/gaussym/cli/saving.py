"""The commands that make a file: a diagram, or a NumPy module."""

import click

from gaussym.cli.options import on_model, view_options
from gaussym.cli.results import compute, distribution, quantity_key
from gaussym.cli.sources import Source


@click.command()
@on_model
@click.option("--output", "-o", metavar="FILE", help="A .svg, .pdf, .png or .dot file.")
@click.option("--variances/--no-variances", default=True, help="Draw the errors' variances.")
def diagram(source: Source, output: str | None, variances: bool) -> str:
    """Draw the path diagram. Without -o, print it as DOT text."""
    from gaussym.output.diagram import path_diagram

    picture = path_diagram(source.model(), variances=variances)
    if output is None:
        return str(picture.source).rstrip()
    picture.write(output)
    return ""


@click.command("compile")
@on_model
@click.option("--show", default="V", show_default=True, metavar="WHAT", help="As for derive.")
@view_options
@click.option("--output", "-o", metavar="FILE", help="The .py file to write.")
def compile_command(
    source: Source, show: str, given: dict[str, str | None], keep: list[str], output: str | None
) -> str:
    """Write a matrix as a Python module that needs only NumPy."""
    key = quantity_key(show)
    compiled = compute(distribution(source, given, keep), key).compile()
    if output is None:
        return compiled.source.rstrip()
    compiled.save(output)
    return ""
