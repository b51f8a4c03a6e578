"""The answers to several questions about each series of a process, printed together."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations_with_replacement
from typing import NamedTuple, TypeAlias

from gaussym.algebra import Value
from gaussym.errors import ImproperError, ModelError
from gaussym.printing.json import Document, header
from gaussym.printing.notation import printable
from gaussym.resources.progress import steps
from gaussym.timeseries.display import Stacked, indented
from gaussym.timeseries.general_formula import GeneralFormula
from gaussym.timeseries.moments import Moments

Task: TypeAlias = Callable[[], GeneralFormula]


class Request(NamedTuple):
    """What all the questions of a report share. Without a `lag`, each has its usual symbol."""

    moments: Moments
    series: Sequence[str]
    lag: Value | None = None
    given: Sequence[str] | None = None
    stationary: bool = False

    @property
    def pairs(self) -> Iterable[tuple[str, ...]]:
        return combinations_with_replacement(self.series, 2)

    def lag_or(self, symbol: str) -> Value:
        return symbol if self.lag is None else self.lag


def _autocovariances(request: Request, scaled: bool) -> Iterator[Task]:
    for x, y in request.pairs:
        yield partial(request.moments.autocovariance, x, y, request.lag_or("k"), scaled=scaled)


def _partial_autocorrelations(request: Request) -> Iterator[Task]:
    for x in request.series:
        yield partial(request.moments.partial_autocorrelation, x, request.lag_or("k"))


def _spectra(request: Request) -> Iterator[Task]:
    return (partial(request.moments.spectral_density, x, y) for x, y in request.pairs)


def _long_run_variances(request: Request) -> Iterator[Task]:
    return (partial(request.moments.long_run_variance, x, y) for x, y in request.pairs)


def _responses(request: Request) -> Iterator[Task]:
    for x in request.series:
        for shock in request.moments.shocks(x):
            yield partial(request.moments.impulse_response, x, shock, request.lag_or("h"))


def _forecast_variances(request: Request) -> Iterator[Task]:
    for x in request.series:
        yield partial(request.moments.forecast_variance, x, request.lag_or("h"), request.given)


def _variances_of_means(request: Request) -> Iterator[Task]:
    """Over the times from 1 to the horizon, or from the first time if that is later."""
    moments, timeline = request.moments, request.moments.timeline
    t = "i" if timeline.horizon == "t" else "t"
    for x in request.series:
        if x not in timeline.series:
            raise ModelError(f"{x!r:.60} is no series; for any sum, use --keep with --show V")
        first = 1 if request.stationary else max(1, timeline.first(x))
        text = f"mean({x}[{t}] for {t} in {first}..{timeline.horizon})"
        yield partial(moments.variance, text, request.stationary)


def _covariances(request: Request) -> Iterator[Task]:
    moments = request.moments
    for x, y in request.pairs:
        is_stationary = request.stationary or moments.is_timeless(x) or moments.is_timeless(y)
        yield partial(moments.covariance, x, y, stationary=is_stationary)


def _means(request: Request) -> Iterator[Task]:
    mean = request.moments.stationary_mean if request.stationary else request.moments.mean
    return (partial(mean, x) for x in request.series)


QUESTIONS: Mapping[str, Callable[[Request], Iterator[Task]]] = {
    "autocovariance": partial(_autocovariances, scaled=False),
    "acf": partial(_autocovariances, scaled=True),
    "pacf": _partial_autocorrelations,
    "spectrum": _spectra,
    "long-run-variance": _long_run_variances,
    "impulse-response": _responses,
    "forecast-variance": _forecast_variances,
    "variance-of-mean": _variances_of_means,
    "V": _covariances,
    "mean": _means,
}


class Report(Stacked):
    """Formulas by question, and a note for each that has none. Raises if no formula is left.

    >>> import gaussym as gs
    >>> Report(Request(gs.arma(0, ["b"]).moments, ["x"], lag=1), ["acf"])
    Cor(x[t], x[t + 1]) = b/(b^2 + 1)
    """

    def __init__(self, request: Request, questions: Sequence[str]) -> None:
        self.formulas: dict[str, list[GeneralFormula]] = {key: [] for key in questions}
        refusals: list[ModelError | ImproperError] = []
        tasks = [(key, task) for key in questions for task in QUESTIONS[key](request)]
        for key, task in steps(tasks, "closed forms"):
            try:
                self.formulas[key].append(task())
            except (ModelError, ImproperError) as error:
                refusals.append(error)
        if refusals and not self._all:
            raise refusals[0]
        self.notes = tuple(dict.fromkeys(map(str, refusals)))

    @property
    def _all(self) -> list[GeneralFormula]:
        return [formula for group in self.formulas.values() for formula in group]

    def _text(self, full: bool) -> str:
        notes = (indented([printable(f"Note: {note}")]) for note in self.notes)
        return "\n\n".join([*(formula.text(full=full) for formula in self._all), *notes])

    def to_dict(self) -> Document:
        """The formulas of each question, in SymPy's notation, and the notes."""
        answers = {key: [x.to_dict() for x in group] for key, group in self.formulas.items()}
        return header("formulas") | answers | {"notes": list(self.notes)}

    def _latex_lines(self) -> Iterator[str]:
        for formula in self._all:
            yield from formula._latex_lines()
