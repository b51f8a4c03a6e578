"""All the general formulas of a process together."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import combinations_with_replacement, product

from gaussym.errors import ImproperError, ModelError, SingularMatrixError, unknown
from gaussym.model.condition import Condition
from gaussym.model.variables import items_of
from gaussym.printing.json import Document, header
from gaussym.printing.notation import printable
from gaussym.resources.budget import derivation
from gaussym.resources.progress import steps
from gaussym.timeseries.display import Stacked, indented
from gaussym.timeseries.errors import NoClosedFormError, NotStationaryError
from gaussym.timeseries.general_formula import GeneralFormula
from gaussym.timeseries.moments import Moments
from gaussym.timeseries.power_form import PowerForm, stationary_form
from gaussym.timeseries.precision_band import PrecisionBand

_OTHER_GAPS = ("power", "improper", "unstable")
PARTS = ("mean", "V", "K")


class Summary(Stacked):
    """The means, the covariances of every pair of series, and the band of K.

    Each is derived when it is first read, and printing reads only the parts in `show`.
    """

    def __init__(
        self, moments: Moments, stationary: bool = False, show: str | Iterable[str] | None = None
    ) -> None:
        self.show = _read_parts(PARTS if show is None else show)
        self._moments, self.stationary = moments, stationary
        self._gaps: dict[str, list[str]] = {part: [] for part in (*PARTS, *_OTHER_GAPS)}
        if stationary and not any(map(moments.may_be_stationary, moments.observed)):
            _ = moments.stationary  # refuses now, rather than when the summary is printed

    @cached_property
    def means(self) -> tuple[GeneralFormula, ...]:
        """The mean of each series that has a closed form.

        >>> import gaussym as gs
        >>> gs.arma([1], intercept="c").formulas().means[0].expression
        c*(t + 1)
        """
        moments, series = self._moments, self._moments.dynamics.series
        if self.stationary:
            return self._derived("mean", (partial(moments.stationary_mean, x) for x in series))
        return self._derived("mean", (partial(moments.mean, f"{x}[t]") for x in series))

    @cached_property
    def covariances(self) -> tuple[GeneralFormula, ...]:
        """Cov(x[s], y[t]), or the stationary Cov(x[t], y[t+k]), for each pair with a closed form.

        >>> import gaussym as gs
        >>> gs.ar1_process(variance=1).formulas(stationary=True).covariances[0].expression
        a**Abs(k)/(1 - a**2)
        """
        moments, series = self._moments, self._moments.dynamics.series
        if self.stationary:
            pairs = combinations_with_replacement(series, 2)
            return self._derived("V", (partial(moments.autocovariance, x, y) for x, y in pairs))
        dated = product((f"{x}[s]" for x in series), (f"{y}[t]" for y in series))
        return self._derived("V", (partial(moments.covariance, x, y) for x, y in dated))

    @cached_property
    @derivation
    def band(self) -> PrecisionBand | None:
        """The band of K, or None if there is none.

        >>> import gaussym as gs
        >>> gs.arma(1).formulas().band.least, gs.arma(1, 1).formulas().band
        (1, None)
        """
        try:
            return self._moments.band(self.stationary)
        except (ModelError, SingularMatrixError) as error:
            self._gaps["K"].append(str(error))
            return None

    @cached_property
    def formulas(self) -> tuple[GeneralFormula, ...]:
        """The means and covariances that are shown.

        >>> import gaussym as gs
        >>> [formula.moment for formula in gs.arma(1).formulas().formulas]
        ['E', 'Cov']
        """
        means = self.means if "mean" in self.show else ()
        return means + (self.covariances if "V" in self.show else ())

    @cached_property
    @derivation
    def power_form(self) -> PowerForm | None:
        """What stands in for shown formulas that have no closed form.

        >>> import gaussym as gs
        >>> gs.arma(1).formulas().power_form, gs.arma(3).formulas().power_form.transition.shape
        (None, (3, 3))
        """
        _ = self.formulas  # deriving them records which have no closed form
        if not any(self._gaps[part] for part in self.show if part != "K"):
            return None
        try:
            form = self._moments.power_form
            return stationary_form(form, self._moments.stationary) if self.stationary else form
        except (ModelError, ImproperError) as error:
            self._gaps["power"].append(str(error))
            return None

    @property
    def notes(self) -> tuple[str, ...]:
        """Why something that would be shown is missing.

        >>> import gaussym as gs
        >>> gs.arma(1, 1).formulas(show="K").notes
        ('there is no precision matrix, and so no band: ...',)
        """
        _ = self.power_form  # deriving a part records what it lacks
        if "K" in self.show:
            _ = self.band
        parts = *self.show, *_OTHER_GAPS
        return tuple(dict.fromkeys(x for part in parts for x in self._gaps[part]))

    def _text(self, full: bool) -> str:
        parts = ["Stationary moments"] if self.stationary else []
        parts += [result.text(full=full) for result in self._results()]
        parts += [indented([printable(f"Note: {note}")]) for note in self.notes]
        return "\n\n".join(parts)

    def to_dict(self) -> Document:
        """The parts that are shown. Formulas in the times are in SymPy's notation."""
        document = header("formulas") | {"stationary": self.stationary}
        if "mean" in self.show:
            document["mean"] = [formula.to_dict() for formula in self.means]
        if "V" in self.show:
            document["V"] = [formula.to_dict() for formula in self.covariances]
        if self.power_form:
            document["power_form"] = self.power_form.to_dict()
        if "K" in self.show:
            document["K"] = self.band.to_dict() if self.band else None
        return document | {"notes": list(self.notes)}

    def _latex_lines(self) -> Iterator[str]:
        if self.stationary:
            yield r"\text{Stationary moments}"
        for result in self._results():
            yield from result._latex_lines()
        if "K" in self.show and not self.band:
            yield r"K \text{ has no band.}"

    def _results(self) -> list[Stacked]:
        found = *self.formulas, self.power_form, self.band if "K" in self.show else None
        return [result for result in found if result]

    @derivation
    def _derived(
        self, part: str, tasks: Iterable[Callable[[], GeneralFormula]]
    ) -> tuple[GeneralFormula, ...]:
        results = []
        for task in steps(list(tasks), "closed forms"):
            try:
                results.append(task())
            except NoClosedFormError as error:
                self._gaps[part].append(str(error))
            except ImproperError as error:
                self._gaps["improper"] = self._gaps["improper"] or [str(error)]
            except NotStationaryError as error:
                self._gaps["unstable"] = self._gaps["unstable"] or [str(error)]
        return tuple(results)


def all_conditions(moments: Moments) -> tuple[Condition, ...]:
    """What the closed forms assume, and then what the stationary moments do, if there are any."""
    found = Summary(moments).formulas
    with suppress(NotStationaryError):
        found += Summary(moments, stationary=True).formulas
    conditions = [c for formula in found for c in formula.conditions]
    with suppress(NotStationaryError):
        conditions += moments.stationarity
    return tuple(sorted(dict.fromkeys(conditions), key=lambda c: c.stationarity))


def _read_parts(show: str | Iterable[str]) -> tuple[str, ...]:
    parts = items_of(show)
    for part in parts:
        if part not in PARTS:
            raise ModelError(unknown("part", part, PARTS))
    return tuple(part for part in PARTS if part in parts)
