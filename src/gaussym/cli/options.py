"""The options that several commands share."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, TypeAlias

import click

from gaussym.cli import lavaan
from gaussym.cli.built_in import COEFFICIENTS
from gaussym.cli.lists import assignment, items, nested
from gaussym.cli.sources import Source
from gaussym.printing.style import FORMS, SQUARES, Form, styled

Command: TypeAlias = Callable[..., Any]


def listed(ctx: click.Context, param: click.Parameter, values: Iterable[str]) -> list[str]:
    """An option may be repeated, and each use may hold a list, with commas outside brackets."""
    return [part for value in values for part in items(value) if part]


def optional_values(
    ctx: click.Context, param: click.Parameter, values: Iterable[str]
) -> dict[str, str | None]:
    """name or name=value, several times."""
    result: dict[str, str | None] = {}
    for item in listed(ctx, param, values):
        name, equals, value = assignment(item)
        if name.isdecimal():
            raise click.BadParameter(f"{name} is no name; write a decimal with a point, as in 0.5")
        if name in result:
            raise click.BadParameter(f"{name} is given twice")
        result[name] = value if equals else None
    return result


def assignments(
    ctx: click.Context, param: click.Parameter, values: Iterable[str]
) -> dict[str, str]:
    """name=value, several times."""
    result = optional_values(ctx, param, values)
    if bare := [name for name, value in result.items() if value is None]:
        raise click.BadParameter(f"{bare[0]} has no value; write {bare[0]}=0.5")
    return {name: value for name, value in result.items() if value is not None}


def parameter_values(
    ctx: click.Context, param: click.Parameter, values: Iterable[str]
) -> dict[str, Any]:
    """name=value, or name=[value, …] for a whole family, several times."""
    return {name: nested(value) for name, value in assignments(ctx, param, values).items()}


def _sizes(ctx: click.Context, param: click.Parameter, values: Iterable[str]) -> dict[str, int]:
    pairs = assignments(ctx, param, values).items()
    return {name: click.INT(value, param, ctx) for name, value in pairs}


def several(name: str, *rest: str, metavar: str, callback: Command = listed, help: str) -> Command:
    return click.option(name, *rest, metavar=metavar, multiple=True, callback=callback, help=help)


def stacked(*decorators: Command) -> Command:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def format_option(*formats: str) -> Command:
    choice = click.Choice(["text", *formats])
    return click.option("--format", "-f", "style", type=choice, default="text", show_default=True)


def forms_option(*others: str, **settings: Any) -> Command:
    """Let `--form` choose how formulas print. The command itself looks out for the `others`."""

    def decorate(command: Command) -> Command:
        @click.option("--form", type=click.Choice([*FORMS, *others]), **settings)
        @wraps(command)
        def run(source: Source, form: Form | None, **arguments: Any) -> Any:
            with styled(form if form in FORMS else None):
                return command(source, **arguments)

        wrapped: Command = run
        return wrapped

    return decorate


def _symbols(ctx: click.Context, param: click.Parameter, values: Iterable[str]) -> dict[str, str]:
    """NAME=LATEX, several times. LaTeX may hold commas, so each use gives one symbol."""
    pairs = [value.partition("=") for value in values]
    if bare := [name + equals for name, equals, _ in pairs if not (name and equals)]:
        raise click.BadParameter(f"{bare[0]!r} is not NAME=LATEX; write, say, 'v2=v^2'")
    return {name.strip(): latex for name, _, latex in pairs}


def symbol_options(command: Command) -> Command:
    """Let `--symbol` and `--squares` give names their LaTeX. The command has a `--format`."""

    @several(
        "--symbol", "symbols", metavar="NAME=LATEX", callback=_symbols, help="LaTeX: set a name so."
    )
    @click.option("--squares", is_flag=True, help="LaTeX: set v2 and w2 as squares.")
    @wraps(command)
    def run(source: Source, symbols: dict[str, str], squares: bool, **arguments: Any) -> Any:
        if (symbols or squares) and arguments["style"] != "latex":
            raise click.UsageError("--symbol and --squares are for LaTeX; add --format latex")
        with styled(symbols=SQUARES | symbols if squares else symbols):
            return command(source, **arguments)

    wrapped: Command = run
    return wrapped


def _coefficient_option(key: str) -> Command:
    flags = [lavaan.flag(key), f"-{key}"] if len(key) == 1 else [lavaan.flag(key)]
    return click.option(*flags, metavar="VALUE", help=COEFFICIENTS[key])


form_option = forms_option(
    default="short", show_default=True, help="Of the formulas; expanded is in lowest terms."
)
full_option = click.option("--full", is_flag=True, help="Abbreviate nothing.")
expression_option = click.option(
    "--expression",
    "-e",
    "expressions",
    multiple=True,
    metavar="FORMULA",
    help="Also this function of the parameters.",
)
budget_option = click.option(
    "--budget", "gigabytes", type=float, metavar="GB", help="The memory budget.  [default: 2]"
)
view_options = stacked(
    several(
        "--given",
        metavar="NAME[=VALUE],…",
        callback=optional_values,
        help="Condition on variables, families, linear expressions or `observed`.",
    ),
    several("--keep", metavar="NAME,…", help="Keep only these, named as for --given."),
)
model_options = stacked(
    click.argument("name", metavar="MODEL"),
    several("--size", "sizes", metavar="NAME=N,…", callback=_sizes, help="A file's other sizes."),
    click.option(
        "--syntax",
        type=click.Choice(["equations", "lavaan", "dagitty", "json"]),
        help="How to read a file.  [default: by its suffix]",
    ),
    several(
        "--set",
        "values",
        metavar="NAME=VALUE,…",
        callback=parameter_values,
        help="Replace parameters; s=[1,2] gives a whole family.",
    ),
    click.option("--unit-variances", is_flag=True, help="Give every variable total variance 1."),
    several("--known", metavar="NAME,…", help="Constants of the design, never estimated."),
    several("--positive", metavar="NAME,…", help="Parameters above 0, so that sqrt(s^2) is s."),
    several(
        "--do", metavar="NAME[=VALUE],…", callback=optional_values, help="Intervene on variables."
    ),
    click.option("--stationary", is_flag=True, help="Start from the stationary distribution."),
    *map(_coefficient_option, COEFFICIENTS),
    click.option("--in-group", metavar="NAME", help="Of several groups, this one alone."),
    *lavaan.OPTIONS,
)
