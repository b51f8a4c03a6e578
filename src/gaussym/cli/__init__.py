"""The `gaussym` command: arguments in, text out."""

import errno
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from gaussym.cli import backends, derive, explain, information, questions, saving, streams
from gaussym.errors import GaussymError
from gaussym.printing.notation import printable


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except GaussymError as error:
        message = "\n".join(map(printable, str(error).split("\n")))
        raise click.ClickException(message) from None
    except BrokenPipeError:
        raise  # click ends quietly when the reader, such as `head`, has gone
    except OSError as error:
        streams.abandon_output()
        reason = "standard output is closed" if error.errno == errno.EBADF else error.strerror
        raise click.ClickException(f"cannot write the output: {reason}") from None


class _Commands(click.Group):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        # On Windows click would take a formula such as g*b for a pattern of file names.
        kwargs.setdefault("windows_expand_args", False)
        return super().main(*args, **kwargs)

    def make_context(self, *args: Any, **kwargs: Any) -> click.Context:
        with _plain_errors():  # --help and --version print from here
            return super().make_context(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        with _plain_errors():
            return super().invoke(ctx)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_Commands,
    commands=[
        derive.derive,
        explain.explain,
        questions.identify,
        questions.implications,
        questions.standardize,
        information.information,
        saving.diagram,
        saving.compile_command,
        backends.compare,
        backends.backends,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="gaussym")
def cli() -> None:
    """Exact formulas for linear Gaussian models.

    \b
    gaussym derive dlm -n 3             K and V of a dynamic linear model
    gaussym derive ar1                  the same for every n
    gaussym derive model.eq --given y   a model of your own, conditioned
    gaussym identify model.lav          a question about a lavaan model
    """


def main() -> None:
    # Python would hold Ctrl-C back until the engine's call ends, which can take minutes.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    streams.prepare()
    cli()
