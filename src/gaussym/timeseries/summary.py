"""All the general formulas of a process together."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import combinations_with_replacement, product

from gaussym.algebra.budget import steps
from gaussym.errors import ModelError, SingularMatrixError
from gaussym.timeseries.band import PrecisionBand
from gaussym.timeseries.conditions import Condition
from gaussym.timeseries.errors import NoClosedFormError, NotStationaryError
from gaussym.timeseries.formulas import GeneralFormula
from gaussym.timeseries.moments import Moments
from gaussym.timeseries.power_form import PowerForm


@dataclass(frozen=True, eq=False)
class Summary:
    """The `notes` say why a part is missing. The `power_form` stands in for missing formulas."""

    stationary: bool
    means: tuple[GeneralFormula, ...]
    covariances: tuple[GeneralFormula, ...]
    band: PrecisionBand | None
    power_form: PowerForm | None
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        from gaussym.output.processes import summary_text

        return summary_text(self)

    def _repr_latex_(self) -> str:
        from gaussym.output.processes import summary_latex

        return rf"$\displaystyle {summary_latex(self)}$"


def summarize(moments: Moments, stationary: bool = False) -> Summary:
    """The means, the covariances of every pair of series, and the band of K."""
    notes: list[str] = []
    means, covariances = _formulas(moments, stationary, notes)
    power_form = rows = None
    if notes:
        try:
            form = moments.power_form
            power_form = form.started(moments.stationary) if stationary else form
        except ModelError as error:
            notes.append(str(error))
    try:
        rows = moments.band(stationary)
    except (ModelError, SingularMatrixError) as error:
        notes.append(str(error))
    return Summary(stationary, means, covariances, rows, power_form, tuple(dict.fromkeys(notes)))


def all_conditions(moments: Moments) -> tuple[Condition, ...]:
    """What the closed forms assume, and then what the stationary moments do, if there are any."""
    found = [*_formulas(moments, False, [])]
    assumed: tuple[Condition, ...] = ()
    with suppress(NotStationaryError):
        found += _formulas(moments, True, [])
        assumed = moments.stationarity
    own = (c for formulas in found for x in formulas for c in x.conditions if not c.stationarity)
    return (*dict.fromkeys(own), *assumed)


def _formulas(
    moments: Moments, stationary: bool, notes: list[str]
) -> tuple[tuple[GeneralFormula, ...], tuple[GeneralFormula, ...]]:
    def derived(tasks: Iterable[Callable[[], GeneralFormula]]) -> tuple[GeneralFormula, ...]:
        results = []
        for task in steps(list(tasks), "closed forms"):
            try:
                results.append(task())
            except NoClosedFormError as error:
                notes.append(str(error))
        return tuple(results)

    series = moments.dynamics.series
    if stationary:
        pairs = combinations_with_replacement(series, 2)
        means = derived(partial(moments.stationary_mean, x) for x in series)
        return means, derived(partial(moments.autocovariance, x, y) for x, y in pairs)
    means = derived(partial(moments.mean, f"{x}[t]") for x in series)
    dated = product((f"{x}[s]" for x in series), (f"{y}[t]" for y in series))
    return means, derived(partial(moments.covariance, x, y) for x, y in dated)
