"""The commands that list and compare the backends."""

from dataclasses import replace
from os.path import realpath
from typing import Any

import click

from gaussym.algebra import available_backends, default_name, get_backend
from gaussym.cli import options
from gaussym.cli.groups import side_by_side_distribution
from gaussym.cli.progress import progress_bar
from gaussym.cli.results import QUANTITIES, distribution, quantity_key
from gaussym.cli.running import budgeted, take_source
from gaussym.cli.saving import check_output
from gaussym.comparison import DEFAULT_TIME_LIMIT
from gaussym.errors import BackendError
from gaussym.model.gaussian import Gaussian
from gaussym.output.files import write_file
from gaussym.printing.notation import printable
from gaussym.printing.reading import reading_lines


@click.command()
def backends() -> None:
    """List the installed backends."""
    names = available_backends()
    for name in names:
        try:
            backend = get_backend(name)
        except BackendError as error:
            notes = [str(error)]
        else:
            notes = ["default"] if name == default_name() else []
            if backend.borrows:
                notes.append(f"borrows {backend.borrows}")
        click.echo(printable(f"{name:{max(map(len, names))}}  {'; '.join(notes)}".rstrip()))


@click.command()
@options.several("-n", "wanted", metavar="N,N,…", help="The sizes.  [default: 5,10,20,40]")
@options.model_options
@click.option("--show", default="V", show_default=True, metavar="K|V|mean", help="What to derive.")
@options.view_options
@options.several("--backend", "--backends", "engines", metavar="NAME,…", help="[default: all]")
@click.option(
    "--time-limit",
    type=float,
    default=DEFAULT_TIME_LIMIT,
    show_default=True,
    metavar="SECONDS",
    help="Drop a backend that takes longer at one size.",
)
@click.option("--json", "json_path", metavar="FILE", help="Save the times as JSON.")
@click.option("--plot", "plot_path", metavar="FILE", help="Save a log-log plot.")
@options.budget_option
def compare(
    wanted: list[str],
    show: str,
    given: dict[str, str | None],
    keep: list[str],
    engines: list[str],
    time_limit: float,
    json_path: str | None,
    plot_path: str | None,
    gigabytes: float | None,
    **arguments: Any,
) -> None:
    """Time every backend as n grows, and check that their results are equal.

    The exit status is 1 if any results differ, or if none could be compared.
    """
    from rich.console import Console

    from gaussym.comparison.compare import compare as compare_backends

    source = take_source(arguments)
    check_output(json_path, source, "JSON")
    check_output(plot_path, source)
    if json_path and plot_path and realpath(json_path) == realpath(plot_path):
        raise click.UsageError("--json and --plot name the same file; give each its own")
    if plot_path:
        from gaussym.comparison.plot import check_plot_path

        check_plot_path(plot_path)  # before the timings, not after
    source = source.loaded()
    has_size = bool(wanted) or source.has_size
    usual = [1, 2, 3, 4] if source.name == "posterior" else [5, 10, 20, 40]

    def build(n: int, backend: str) -> Gaussian:
        sized = replace(source, n=n if has_size else None, backend=backend)
        if groups := sized.groups:
            return side_by_side_distribution(sized, groups, given, keep)
        return distribution(sized, given, keep)

    build.__name__ = printable(source.name)
    sizes = [click.INT(n) for n in wanted] or (usual if has_size else [0])
    if (key := quantity_key(show)) not in ("K", "V", "mean"):
        raise click.BadParameter("compare derives K, V or mean", param_hint="--show")
    quantity = QUANTITIES[key].method
    with budgeted(gigabytes), progress_bar() as listener:
        result = compare_backends(build, sizes, engines or None, quantity, time_limit, listener)
    Console().print(result)
    for line in reading_lines(source.reading):
        click.echo(line)
    if json_path:
        write_file(json_path, result.to_json().encode())
    if plot_path:
        result.plot(plot_path)
    if result.equal is False or (result.equal is None and len(result.backends) > 1):
        raise SystemExit(1)
