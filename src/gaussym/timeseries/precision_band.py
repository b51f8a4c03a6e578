"""The precision matrix for every horizon: its first rows, the row that repeats, its last rows."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gaussym.algebra import Matrix, Scalar, substituted
from gaussym.arguments import read_size
from gaussym.bayes.operands import when_singular
from gaussym.errors import ModelError
from gaussym.model.condition import Condition, conditions_text
from gaussym.model.gaussian import Gaussian
from gaussym.model.system import System
from gaussym.printing.abbreviation import all_cells, spelled
from gaussym.printing.json import Document
from gaussym.printing.latex import Latex
from gaussym.printing.latex_names import name_latex
from gaussym.timeseries.display import Stacked, condition_lines, dated_latex, indented, shifted
from gaussym.timeseries.dynamics import Dynamics
from gaussym.timeseries.errors import require
from gaussym.timeseries.timeline import Timeline


class Place(NamedTuple):
    """A series at `offset` from an index, or at a fixed time. Other variables have no offset."""

    name: str
    offset: int | None = None
    base: str = ""

    def variable(self, timeline: Timeline, time: int) -> str:
        return timeline.variable(self.name, (self.offset or 0) + (time if self.base else 0))

    def latex(self) -> str:
        time = shifted(name_latex(self.base), self.offset or 0) if self.base else self.offset
        return dated_latex(self.name, time)

    def __str__(self) -> str:
        if self.offset is None:
            return self.name
        shift = f"{self.offset:+}" if self.offset else ""
        return f"{self.name}[{self.base + shift if self.base else self.offset}]"


class Rows(NamedTuple):
    """Some rows of K, in the columns where they are not 0."""

    rows: Sequence[Place]
    columns: Sequence[Place]
    values: Matrix

    def latex(self) -> str:
        cells = spelled(all_cells(self.values), Latex(self.values.parameters))
        width = len(self.columns)
        head = " & ".join(["", *(place.latex() for place in self.columns)])
        body = r" \\[1ex] ".join(
            " & ".join([place.latex(), *(cells.get((i, j), "0") for j in range(width))])
            for i, place in enumerate(self.rows)
        )
        return rf"\begin{{array}}{{c|{'c' * width}}} {head} \\ \hline {body} \end{{array}}"


@dataclass(frozen=True, eq=False, repr=False)
class PrecisionBand(Stacked):
    """K for every n ≥ `least`. The interior rows hold for t from `start` to n − `margin`.

    A variable that enters at every step has a full row in K. That row is not listed, since by
    symmetry it is the variable's column in the other rows.
    """

    parts: tuple[Rows, Rows, Rows]
    index: str
    horizon: str
    start: int
    margin: int
    least: int
    conditions: tuple[Condition, ...]
    timeline: Timeline
    unroll: Callable[[int], System]

    @property
    def first(self) -> Matrix:
        """The rows before the time `start`.

        >>> import gaussym as gs
        >>> gs.ar1_process(variance=1).precision_band().first == [["1 + a^2", "-a"]]
        True
        """
        return self.parts[0].values

    @property
    def interior(self) -> Matrix:
        """The rows of a time t, which are the same for every t from `start` to n − `margin`.

        >>> import gaussym as gs
        >>> gs.ar1_process(variance=1).precision_band().interior.column_names
        ('x[t-1]', 'x[t]', 'x[t+1]')
        """
        return self.parts[1].values

    @property
    def last(self) -> Matrix:
        """The rows after the time n − `margin`.

        >>> import gaussym as gs
        >>> gs.ar1_process(variance=1).precision_band().last == [["-a", 1]]
        True
        """
        return self.parts[2].values

    def at(self, n: int) -> Matrix:
        """The whole of K at a horizon, laid out from the band. Below `least` it is derived.

        >>> import gaussym as gs
        >>> gs.ar1_process(variance=1).precision_band().at(1) == [["1 + a^2", "-a"], ["-a", 1]]
        True
        """
        system = self.unroll(n := read_size(n, "n"))
        if n < self.least:
            return _precision(system)
        cells = {}
        times = [0], range(self.start, n - self.margin + 1), [n]
        for (rows, columns, values), span in zip(self.parts, times, strict=True):
            for (i, j), x in substituted(values, {self.horizon: n}).entries().items():
                for t in span:
                    k, m = (
                        system.index[p.variable(self.timeline, t)] for p in (rows[i], columns[j])
                    )
                    cells[k, m] = cells[m, k] = x
        matrix = Matrix.from_entries(system.structure.shape, cells, system.structure.backend)
        return matrix.named(system.names, system.names)

    def _text(self, full: bool) -> str:
        head = indented([f"K for {self.horizon} ≥ {self.least}", *conditions_text(self.conditions)])
        span = f"rows for {self.start} ≤ {self.index} ≤ {shifted(self.horizon, -self.margin)}"
        titled = zip(("first rows", span, "last rows"), self.parts, strict=True)
        parts = (f"{title}:\n{part.values.text(full=full)}" for title, part in titled if part.rows)
        return "\n\n".join([head, *parts])

    def to_dict(self) -> Document:
        return {
            "least": self.least,
            "interior_times": [str(self.start), shifted(self.horizon, -self.margin)],
            "first": self.first.to_dict(),
            "interior": self.interior.to_dict(),
            "last": self.last.to_dict(),
            "conditions": list(map(str, self.conditions)),
        }

    def _latex_lines(self) -> Iterator[str]:
        index, horizon = name_latex(self.index), name_latex(self.horizon)
        yield rf"K \text{{ for }} {horizon} \geq {self.least}"
        yield from condition_lines(self.conditions)
        span = (
            rf"\text{{rows for }} {self.start} \leq {index} \leq {shifted(horizon, -self.margin)}"
        )
        titled = zip((r"\text{first rows}", span, r"\text{last rows}"), self.parts, strict=True)
        yield from (rf"{title}: \quad {part.latex()}" for title, part in titled if part.rows)


def precision_band(
    dynamics: Dynamics,
    unroll: Callable[[int], System],
    indices: tuple[str, str],
    conditions: Callable[[Iterable[Matrix]], tuple[Condition, ...]],
) -> PrecisionBand:
    """Row t of K = Lᵀ Ω⁻¹ L needs only the equations at times t to t + max_lag, so rows repeat."""
    timeline, (index, horizon) = dynamics.timeline, indices
    if dynamics.has_lagged_errors:
        raise ModelError(
            "errors at different times are correlated, so K is dense and has no band; "
            "use unroll(n).precision(), or -n on the command line"
        )
    max_lag, ends = timeline.max_lag, [series.end for series in timeline.series.values()]
    # An input such as x[0] also appears as a lag in the first steps, which delays the repetition.
    dated = not timeline.places(timeline.repeats_from).keys().isdisjoint(dynamics.inputs)
    start = timeline.repeats_from + timeline.error_lag + (max_lag if dated else 0)
    margin, middle = max_lag - min(ends), start + max_lag
    least = max(0, start + margin - 1 + (max_lag if dynamics.inputs else 0))
    n = max(0, middle + max_lag + 1 + margin)
    with when_singular(
        "there is no precision matrix, and so no band: an exact relation holds between the "
        "series, as it does with an MA part. For the K of some of the variables, use "
        "unroll(n).marginal(names).precision(), or -n and --keep on the command line"
    ):
        matrix, following = _precision(unroll(n)), _precision(unroll(n + 1))
    names, timed = matrix.row_names or (), timeline.places(n + max(ends))
    places = {v: Place(*timed.get(v, (v, None))) for v in names}

    def during(first: int, last: int, base: str = "", now: int = 0) -> dict[str, Place]:
        inside = (v for v in names if v in timed and first <= timed[v][1] <= last)
        ordered = sorted(inside, key=lambda v: timed[v][1])
        return {v: Place(timed[v][0], timed[v][1] - now, base) for v in ordered}

    def part(rows: Mapping[str, Place], columns: Mapping[str, Place], source: Matrix) -> Rows:
        values, labels = source.take(list(rows), list(columns)), list(columns.values())
        used = sorted({j for _, j in values.nonzero()})
        down, across = list(rows.values()), [labels[j] for j in used]
        return Rows(
            down, across, values.take(slice(None), used).named(map(str, down), map(str, across))
        )

    constants = {v: places[v] for v in names if v not in timed}
    inputs = {v: places[v] for v in dynamics.inputs}
    # Each further step adds the same amount to the entries between inputs.
    growth = Scalar(horizon, dynamics.backend) - n
    early = constants | during(timeline.origin, middle - 1)
    corner, grown = (m.take(list(early), list(early)) for m in (matrix, following))
    parts = (
        part(
            constants | during(timeline.origin, start - 1),
            early,
            corner + (grown - corner) * growth,
        ),
        part(
            during(middle, middle, index, middle),
            inputs | during(start, middle + max_lag, index, middle),
            matrix,
        ),
        part(
            during(n - margin + 1, n + max(ends), horizon, n),
            inputs | during(start, n + max(ends), horizon, n),
            matrix,
        ),
    )
    assumed = conditions(rows.values for rows in parts)
    band = PrecisionBand(parts, index, horizon, start, margin, least, assumed, timeline, unroll)
    for size in (least, least + 1, n + 2):
        require(band.at(size) == _precision(unroll(size)), "the band of K")
    return band


def _precision(system: System) -> Matrix:
    return Gaussian(system, system.names).precision()
