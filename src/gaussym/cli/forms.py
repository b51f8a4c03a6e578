"""The choice between a result in lowest terms and its steps."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from typing import TYPE_CHECKING, TypeVar

import click

from gaussym.algebra import Matrix, Scalar
from gaussym.cli.options import forms_option
from gaussym.cli.streams import note
from gaussym.errors import TooLargeError
from gaussym.printing.text import MAX_SIDE
from gaussym.resources.budget import budget, setting

if TYPE_CHECKING:
    from gaussym.steps.result import Steps

Exact = TypeVar("Exact", Matrix, Scalar)

# A result that can be read needs little memory, so the attempt to expand one may end early.
_LEAST_GIGABYTES, _GIGABYTES_PER_CELL = 0.05, 5e-6
_READABLE_CHARACTERS = 400
_SHORTENED_TERMS = 2_000
_GLIMPSED_TERMS = 1_000  # of a large matrix, only the ends of a few entries are shown

steps_option = forms_option(
    "steps", help="Expanded is in lowest terms.  [default: short, or steps if that is too large]"
)
"""`--form` for a command whose results go through `in_form`."""


def chosen_form() -> str | None:
    form: str | None = click.get_current_context().params["form"]
    return form


def steps_shown(steps: Steps, full: bool) -> str:
    from gaussym.steps.display import steps_text

    return steps_text(steps, full, hint="--form steps --full")


def in_form(
    title: str, exact: Callable[[], Exact], steps: Callable[[], Steps], cells: int
) -> Exact | Steps:
    """What `--form` asks for. Without it, the steps if the result is too large to expand or read.

    `cells` is about the number of its entries.
    """
    options = click.get_current_context().params
    if chosen_form() == "steps":
        return steps()
    if chosen_form() or options.get("style") == "json":
        return exact()
    try:
        with _budget_for(cells):
            result = exact()
    except TooLargeError:
        derived, fault = steps(), "expand"
    else:
        if options["full"] or _is_readable(result) or len(derived := steps()) > _terms(result):
            return result
        fault = "read"
    note(
        f"{title} is too large to {fault}, so it is shown in steps; "
        "--form short insists on the whole formula"
    )
    return derived


def if_readable(exact: Callable[[], Scalar]) -> Scalar | None:
    """A formula that has no steps, unless it is too large and the options do not insist on it."""
    if chosen_form() not in (None, "steps") or click.get_current_context().params["full"]:
        return exact()
    with suppress(TooLargeError), _budget_for(1):
        return result if _is_readable(result := exact()) else None
    return None


def _budget_for(cells: int) -> AbstractContextManager[None]:
    options = click.get_current_context().params
    is_patient = options["full"] or options["gigabytes"]
    enough = _LEAST_GIGABYTES + _GIGABYTES_PER_CELL * cells
    return budget(setting() if is_patient else min(setting(), enough))


def _is_readable(result: Matrix | Scalar) -> bool:
    matrix = Matrix(result)
    height, width = matrix.shape
    if max(height, width) > MAX_SIDE:
        return matrix.size_in_terms() <= _GLIMPSED_TERMS * height * width
    entries = matrix.entries().values()
    longest = max(entries, key=_terms, default=Scalar(0, matrix.backend))
    return _terms(longest) <= _SHORTENED_TERMS and len(longest.text()) <= _READABLE_CHARACTERS


def _terms(result: Matrix | Scalar) -> int:
    if isinstance(result, Scalar):
        return result.size + result.denominator.size
    return result.size_in_terms()
