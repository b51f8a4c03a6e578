"""The commands that make a file: a diagram, or a NumPy module."""

import os
import sys
from contextlib import suppress

import click

from gaussym.cli.model_file import ModelFile
from gaussym.cli.options import form_option, on_model, view_options
from gaussym.cli.results import compute, distribution, quantity_key
from gaussym.cli.sources import Source
from gaussym.errors import ModelError
from gaussym.output.files import check_destination


def check_output(path: str | None, source: Source, language: str | None = None) -> None:
    """Refuse before the work, not after it: above all, to write over the model's own file."""
    if path is None:
        return
    if isinstance(source, ModelFile) and os.path.isfile(path):
        # Input that cannot be looked at is reported when it is read.
        with suppress(OSError, ValueError):
            model = os.stat(sys.stdin.fileno() if source.name == "-" else source.name)
            if os.path.samestat(model, os.stat(path)):
                raise ModelError(
                    f"cannot write {path!r}: it is the model's own file; choose another name"
                )
    check_destination(path, language)


@click.command()
@on_model
@click.option("--output", "-o", metavar="FILE", help="A .svg, .pdf, .png or .dot file.")
@click.option("--variances/--no-variances", default=True, help="Draw the errors' variances.")
@form_option
def diagram(source: Source, output: str | None, variances: bool) -> str:
    """Draw the path diagram. Without -o, print it as DOT text."""
    from gaussym.output.diagram import path_diagram

    check_output(output, source)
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
    check_output(output, source, "Python")
    key = quantity_key(show)
    compiled = compute(distribution(source, given, keep), key).compile()
    if output is None:
        return compiled.source.rstrip()
    compiled.save(output)
    return ""
