"""The commands that make a file: a diagram, or source code."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from pathlib import Path

import click

from gaussym.cli.model_file import ModelFile
from gaussym.cli.options import form_option, view_options
from gaussym.cli.results import compute, distribution, quantity_key, steps_method
from gaussym.cli.running import on_model
from gaussym.cli.sources import Source
from gaussym.errors import ModelError
from gaussym.model.undirected_model import UndirectedModel
from gaussym.output.files import NEUTRAL_SUFFIXES, check_destination, write_file
from gaussym.printing.reading import noted

SUFFIXES = {
    "python": (".py", ".pyw"),
    "jax": (".jax.py", ".py"),
    "r": (".R",),
    "c": (".c",),
    "stan": (".stan", ".stanfunctions"),
}
"""The ends of a file's name that suit each language."""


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
    from gaussym.output.undirected_diagram import undirected_diagram

    check_output(output, source)
    if groups := source.together():
        picture = groups.diagram(variances=variances)
    elif isinstance(model := source.stated(), UndirectedModel):
        picture = undirected_diagram(model, variances=variances)
    else:
        picture = path_diagram(model, variances=variances)
    if output is None:
        return str(picture.source).rstrip()
    picture.write(output)
    return ""


@click.command("compile")
@on_model
@click.option("--show", default="V", show_default=True, metavar="WHAT", help="As for derive.")
@view_options
@click.option(
    "--output", "-o", metavar="FILE", help="A .py, .jax.py, .R, .c, .stan or .stanfunctions file."
)
@click.option(
    "--language",
    type=click.Choice(list(SUFFIXES), case_sensitive=False),
    help="[default: by the file's suffix, or python]",
)
@click.option(
    "--form",
    type=click.Choice(["steps", "expanded"]),
    default="steps",
    show_default=True,
    help="Follow the derivation, or the entries in lowest terms.",
)
def compile_command(
    source: Source,
    show: str,
    given: dict[str, str | None],
    keep: list[str],
    output: str | None,
    language: str | None,
    form: str,
) -> str:
    """Write a result as a function in Python, JAX, R, C or Stan. Without -o, print it."""
    check_output(output, source)
    language = _language(output or "", language)
    key = quantity_key(show)
    subject = source.together() or distribution(source, given, keep)
    steps = steps_method(subject, key) if form == "steps" else None
    code = (steps() if steps else compute(subject, key)).code(language)
    if output is None:
        return noted(code.rstrip(), source.reading, "// " if language in ("c", "stan") else "# ")
    write_file(output, code.encode())
    return ""


def _language(path: str, chosen: str | None) -> str:
    """The language that was chosen, if the file's name allows it, or else the one that it names."""
    name, suffix = Path(path).name.lower(), Path(path).suffix
    fits = [x for x, ends in SUFFIXES.items() if suffix.lower() in map(str.lower, ends)]
    if chosen and fits and chosen not in fits:
        raise ModelError(
            f"cannot write {path!r}: {suffix} is not for {chosen}; end the name in "
            f"{SUFFIXES[chosen][0]}, or leave out --language"
        )
    if not (chosen or fits or suffix.lower() in NEUTRAL_SUFFIXES):
        raise ModelError(
            f"cannot write {path!r}: {suffix} names no language; end the name in .py, .jax.py, .R, "
            ".c or .stan, or give --language"
        )
    if suffix.lower() == ".stanfunctions":
        return "stanfunctions"
    return chosen or ("jax" if name.endswith(".jax.py") else next(iter(fits), "python"))
