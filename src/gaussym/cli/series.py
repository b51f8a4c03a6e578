"""The questions of `gaussym derive` that only a time series has."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import click

from gaussym.cli.forms import chosen_form
from gaussym.cli.sources import Source
from gaussym.errors import ModelError, listing

if TYPE_CHECKING:
    from gaussym.timeseries.report import Report

# Each word for --show, and the method that it stands for, whose name is taken too.
SERIES_QUESTIONS = {
    "autocovariance": "autocovariance",
    "acf": "autocorrelation",
    "pacf": "partial_autocorrelation",
    "spectrum": "spectral_density",
    "long-run-variance": "long_run_variance",
    "impulse-response": "impulse_response",
    "forecast-variance": "forecast_variance",
    "variance-of-mean": "variance_of_mean",
}
_WITH_A_LAG = "autocovariance", "acf", "pacf", "impulse-response", "forecast-variance"
_MOMENTS = {"V", "mean"}
_KEYWORDS = {
    r"given='(\w+)'": r"--given \1",
    r"given=\['(.*?)'\]": r"--given \1",
    r"', '": ",",
    r"with unroll\(n\)\.given\(\.\.\.\)": "with -n and --given",
    r"with subs\b": "with --set",
    r"(numbers for the times or the lag|a number for the lag)": r"\1, as in --lag 3",
}

lag_option = click.option(
    "--lag",
    metavar="K",
    help="A time series' lag or horizon: a number, or a name.  [default: k, h]",
)


def series_word(word: str) -> str:
    """The word for --show that a method's name stands for, or else the word itself."""
    spelled = word.lower().replace("-", "_")
    return next((key for key, name in SERIES_QUESTIONS.items() if spelled == name), word)


def is_about_series(
    source: Source, keys: Sequence[str], keep: Sequence[str], lag: str | None
) -> bool:
    """Whether the options ask one of these questions, or for moments of values at open times."""
    has_times = any("[" in text or "(" in text for text in keep)
    is_of_sums = set(keys) <= _MOMENTS and has_times and source.is_general
    return is_of_sums or lag is not None or any(key in SERIES_QUESTIONS for key in keys)


def series_report(
    source: Source,
    keys: Sequence[str],
    given: Mapping[str, str | None],
    keep: Sequence[str],
    lag: str | None,
) -> Report:
    """The answers for the kept series or expressions, which by default are the observed series."""
    from gaussym.timeseries.report import Report, Request

    _check_options(source, keys, given, keep, lag)
    process = source.process()
    observed = process.moments.observed or process.series
    words = {"observed": observed, "latent": [x for x in process.series if x not in observed]}
    kept, known = (
        [x for word in names for x in words.get(word, [word])] for names in (keep, given)
    )
    request = Request(process.moments, kept or observed, lag, known or None, source.stationary)
    try:
        report = Report(request, keys or ["V"])
    except ModelError as error:
        raise type(error)(_with_options(str(error))) from None
    report.notes = tuple(map(_with_options, report.notes))
    return report


def _check_options(
    source: Source,
    keys: Sequence[str],
    given: Mapping[str, str | None],
    keep: Sequence[str],
    lag: str | None,
) -> None:
    if lag is not None and set(keys).isdisjoint(_WITH_A_LAG):
        raise ModelError(f"--lag is for {listing(_WITH_A_LAG)}; show one of them, or leave it out")
    if not source.is_general or source.do:
        raise ModelError(
            f"{listing(key for key in keys if key in SERIES_QUESTIONS)}: this is for a time series "
            "whose horizon is open; leave out -n and --do"
        )
    if chosen_form() == "steps":
        raise ModelError("formulas for every n have no steps; leave out --form steps")
    answered = {*SERIES_QUESTIONS, *(_MOMENTS if keep else ())}
    if others := [key for key in keys if key not in answered]:
        raise ModelError(
            f"ask for {listing(others)} in a command of its own, or give a size with -n"
        )
    if given and ("forecast-variance" not in keys or any(given.values())):
        raise ModelError(
            "without a size, --given names the series whose past is known in forecast-variance, "
            "and takes no values; to condition on values, give a size, as in -n 3"
        )


def _with_options(message: str) -> str:
    """The message with the command's options in place of Python's keywords."""
    for keyword, option in _KEYWORDS.items():
        message = re.sub(keyword, option, message)
    return message
