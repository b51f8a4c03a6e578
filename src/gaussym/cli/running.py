"""Run a command on the model that its arguments name."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import fields
from functools import wraps
from typing import Any

import click

from gaussym.cli import lavaan
from gaussym.cli.built_in import BUILT_IN, COEFFICIENTS, BuiltIn
from gaussym.cli.groups import answered
from gaussym.cli.model_file import ModelFile
from gaussym.cli.options import Command, budget_option, model_options
from gaussym.cli.progress import progress_bar
from gaussym.cli.sources import Source
from gaussym.printing.reading import noted, reading_lines
from gaussym.resources.budget import budget
from gaussym.resources.progress import reporting

_COMMENTS = {"diagram": "// "}
"""What starts a comment in the output of the commands that print code and add no note."""


def take_source(arguments: dict[str, Any]) -> Source:
    """Remove the arguments of `model_options`, and give the source that they describe."""
    given = {key: arguments.pop(key) for key in COEFFICIENTS}
    own = {f.name: arguments.pop(f.name) for f in fields(Source) if f.name in arguments}
    own["lavaan"] = lavaan.take_options(arguments)
    group = own.pop("in_group")
    kind = BuiltIn if own["name"] in BUILT_IN else ModelFile
    source = kind(coefficients={key: x for key, x in given.items() if x is not None}, **own)
    return source if group is None else source.member(group)


def on_model(command: Command) -> Command:
    """Give a command its `Source`, a budget and a progress bar, and print what it returns."""

    @click.option("-n", type=int, help="The size: steps, children, or a posterior's dimension.")
    @model_options
    @click.option(
        "--dimension", "-d", type=int, help="posterior: the dimension; -n is then the count."
    )
    @click.option("--backend", help="flint, symengine, sympy or a plug-in.  [default: flint]")
    @budget_option
    @wraps(command)
    def run(gigabytes: float | None, **arguments: Any) -> None:
        with budgeted(gigabytes), progress_bar() as listener, reporting(listener):
            source = take_source(arguments)
            text = _with_reading(answered(command, source, arguments), source, arguments)
        if text:
            click.echo(text)

    wrapped: Command = run
    return wrapped


def _with_reading(text: str, source: Source, arguments: dict[str, Any]) -> str:
    """A command's output, which ends by saying how a lavaan model was read if it has not yet."""
    style = arguments.get("style")
    if not (reading := source.reading) or style == "json":  # there, it is a key
        return text
    if any("\n".join(reading_lines(reading, mark)) in text for mark in ("", "# ", "// ")):
        return text
    if style == "latex":
        return noted(text, reading, "% ")
    command = click.get_current_context().command.name
    return noted(text, reading, _COMMENTS.get(str(command), "") if text else "")


def budgeted(gigabytes: float | None) -> AbstractContextManager[None]:
    """The memory budget of `--budget`, if that is given."""
    return nullcontext() if gigabytes is None else budget(gigabytes)
