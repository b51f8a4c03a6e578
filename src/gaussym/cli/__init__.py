"""The `gaussym` command: arguments in, text out."""

import signal
import sys
from typing import Any

import click

from gaussym.cli import backends, derive, questions, saving
from gaussym.errors import GaussymError
from gaussym.output.notation import printable


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except GaussymError as error:
            message = "\n".join(map(printable, str(error).split("\n")))
            raise click.ClickException(message) from None
        except BrokenPipeError:
            raise  # click ends quietly when the reader, such as `head`, has gone
        except OSError as error:
            raise click.ClickException(f"cannot write the output: {error.strerror}") from None

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_Commands,
    commands=[
        derive.derive,
        questions.explain,
        questions.identify,
        questions.implications,
        questions.standardize,
        questions.information,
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
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    cli()
