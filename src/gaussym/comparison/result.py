"""What a comparison found."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from math import inf
from os import PathLike
from typing import TYPE_CHECKING

from gaussym.comparison import table
from gaussym.comparison.timing import Timing
from gaussym.printing.display import Displayed
from gaussym.printing.json import Document

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from rich.console import RenderableType


@dataclass(frozen=True)
class SizeResult:
    """The backends at one size."""

    n: int
    timings: Mapping[str, Timing]
    equal: bool | None
    """Whether the backends that finished agree exactly; None if there were fewer than two."""
    difference: str = ""

    @property
    def seconds(self) -> dict[str, float]:
        """The time of each backend that finished."""
        return {name: t.seconds for name, t in self.timings.items() if t.seconds is not None}

    @property
    def ratios(self) -> dict[str, float]:
        """Each time over the fastest.

        >>> timings = {"a": Timing("finished", 2.0), "b": Timing("finished", 0.5)}
        >>> SizeResult(5, timings, True).ratios
        {'a': 4.0, 'b': 1.0}
        """
        seconds = self.seconds
        return {name: time / min(seconds.values()) for name, time in seconds.items()}


@dataclass(frozen=True, repr=False)
class Comparison(Displayed):
    """The times of the backends: a row for each size, with its `n`, `seconds` and `ratios`."""

    model: str
    quantity: str
    time_limit: float
    borrows: Mapping[str, str]
    """For each backend, what it takes from another engine; empty if nothing."""
    rows: tuple[SizeResult, ...]

    @property
    def backends(self) -> tuple[str, ...]:
        """The names of the backends."""
        return tuple(self.borrows)

    @property
    def equal(self) -> bool | None:
        """False if results differ at any size; None if no two backends finished at any size."""
        verdicts = [row.equal for row in self.rows if row.equal is not None]
        return all(verdicts) if verdicts else None

    def to_dict(self) -> Document:
        rows = [
            {
                "n": row.n,
                "equal": row.equal,
                "difference": row.difference,
                "timings": {
                    name: asdict(timing) | {"ratio": row.ratios.get(name)}
                    for name, timing in row.timings.items()
                },
            }
            for row in self.rows
        ]
        limit = None if self.time_limit == inf else self.time_limit
        head = {"model": self.model, "quantity": self.quantity, "time_limit": limit}
        body = {"backends": list(self.backends), "borrows": dict(self.borrows), "equal": self.equal}
        return head | body | {"rows": rows}

    def plot(self, path: str | PathLike[str] | None = None) -> Figure:
        """Time against n on log-log axes, saved to `path` if one is given. Needs matplotlib.

        >>> row = SizeResult(5, {"flint": Timing("finished", 0.1)}, None)
        >>> Comparison("dlm", "mean", 30, {"flint": ""}, (row,)).plot().axes[0].get_title()
        'mean of dlm'
        """
        from gaussym.comparison.plot import plot_comparison

        return plot_comparison(self, path)

    def _text(self, full: bool) -> str:
        return table.comparison_text(self)

    def _typeset(self) -> str:
        return table.comparison_latex(self)

    def _notebook_latex(self) -> str | None:
        """The typeset table has no notes, so a comparison with some stays text."""
        return None if any(table.notes(self)) else self.latex()

    def __rich__(self) -> RenderableType:
        return table.comparison_table(self)
