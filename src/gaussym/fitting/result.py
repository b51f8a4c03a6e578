"""The result of a fit."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import erfc, isfinite, isnan, log, nan, sqrt
from typing import Generic, TypeVar

import mpmath

from gaussym.analysis.answer import counted
from gaussym.errors import listing
from gaussym.model.reading import Reading
from gaussym.printing.display import Displayed
from gaussym.printing.json import Document
from gaussym.printing.latex import Latex
from gaussym.printing.notation import printable
from gaussym.printing.reading import noted, reading_to_dict
from gaussym.printing.tables import stacked, text_table
from gaussym.printing.text import MAX_LINES, line_width, text_width, wrapped

_MOST_ROWS = 200
_HEADINGS = ("estimate", "std. error", "z", "p")


Fitted = TypeVar("Fitted")


@dataclass(frozen=True, repr=False, eq=False)
class Fit(Displayed, Generic[Fitted]):
    """Maximum likelihood estimates, their standard errors, and how well the model fits.

    >>> import gaussym as gs
    >>> fit = gs.Model.parse("x = N(m, v); sd := sqrt(v)").fit({"x": [1, 5, 1, 5]})
    >>> round(fit.estimates["sd"], 6), round(fit.standard_errors["m"], 6), fit.degrees_of_freedom
    (2.0, 1.0, 0)
    """

    estimates: dict[str, float]
    """Of the parameters, and then of the names that `:=` defines."""
    standard_errors: dict[str, float]
    """By default from the expected information, or from the observed one if values are missing."""
    parameters: tuple[str, ...]
    log_likelihood: float
    chi_square: float
    """Twice the log likelihood that free means and covariances would gain; NaN if unbounded."""
    degrees_of_freedom: int
    free_parameters: int
    """With the units that total variances hide, and the means that missing values call for."""
    baseline_chi_square: float
    """That of the model in which only the predictors covary."""
    baseline_degrees_of_freedom: int
    srmr: float
    """The root mean square of the moments' residuals, in the sample's standard deviations."""
    sizes: dict[str, float]
    """The number of rows in each group. A single model's group has the empty name."""
    missing: int
    """How many values were missing."""
    dropped_rows: int
    """How many rows were left out, and are not counted in `n`."""
    is_listwise: bool
    """Whether those are the rows that lack any value, or else the rows that lack all."""
    ignores_means: bool
    """Whether the sample had means, of which a model without intercepts says nothing."""
    notes: tuple[str, ...]
    """What makes the estimates inadmissible, such as a negative variance."""
    reading: Reading | None
    group_values: dict[str, str] = field(default_factory=dict)
    """The value in the data that each group without a name was matched with."""
    _model_at: Callable[[Mapping[str, float]], Fitted] = field(kw_only=True)

    @property
    def n(self) -> float:
        """The number of rows, in all groups."""
        return sum(self.sizes.values())

    @property
    def p_value(self) -> float:
        """The chance of a larger χ² if the model holds; NaN without degrees of freedom."""
        if self.degrees_of_freedom <= 0 or isnan(self.chi_square):
            return nan
        shape, x = self.degrees_of_freedom / 2, self.chi_square / 2
        return float(mpmath.gammainc(shape, x, mpmath.inf, regularized=True))

    @property
    def cfi(self) -> float:
        """1 − (χ² − df)/(χ² − df of the baseline), kept between 0 and 1."""
        own = self._excess
        worst = max(self.baseline_chi_square - self.baseline_degrees_of_freedom, own)
        return 1 - own / worst if worst else 1.0

    @property
    def rmsea(self) -> float:
        """√(groups·(χ² − df)/(n·df)), or 0 if χ² is below df."""
        freedom = self.degrees_of_freedom
        return sqrt(len(self.sizes) * self._excess / (self.n * freedom)) if freedom else 0.0

    @property
    def aic(self) -> float:
        """−2·log likelihood + 2·free parameters."""
        return 2 * (self.free_parameters - self.log_likelihood)

    @property
    def bic(self) -> float:
        """−2·log likelihood + log(n)·free parameters."""
        return log(self.n) * self.free_parameters - 2 * self.log_likelihood

    @cached_property
    def model(self) -> Fitted:
        """The model, or the groups, with the estimates in place of the parameters."""
        return self._model_at(self.estimates)

    def to_dict(self) -> Document:
        """The estimates, the standard errors and the measures of fit, with None for NaN."""
        measures = ["log_likelihood", "chi_square", "degrees_of_freedom", "p_value", "cfi", "rmsea"]
        measures += ["srmr", "aic", "bic", "free_parameters", "n", "missing", "dropped_rows"]
        return {
            "estimates": _finite(self.estimates),
            "standard_errors": _finite(self.standard_errors),
            **_finite({name: getattr(self, name) for name in measures}),
            **({} if "" in self.sizes else {"sizes": dict(self.sizes)}),
            **({"group_values": dict(self.group_values)} if self.group_values else {}),
            "notes": list(self.notes),
            **reading_to_dict(self.reading),
        }

    @property
    def _excess(self) -> float:
        excess = self.chi_square - self.degrees_of_freedom
        return 0.0 if excess < 1e-8 else excess

    def _measures(self) -> Iterator[tuple[str, str]]:
        groups = "" if "" in self.sizes else f" in {counted(len(self.sizes), 'group')}"
        yield "rows", f"{self.n:,}{groups}"
        if self.missing:
            how = "listwise deletion" if self.is_listwise else "full information"
            yield "missing", f"{counted(self.missing, 'value')}, by {how}"
        if self.dropped_rows:
            which = "with a missing value" if self.is_listwise else "without any value"
            yield "left out", f"{counted(self.dropped_rows, 'row')} {which}"
        if self.ignores_means:
            yield "means", "left free, as the model has no intercept"
        if isnan(self.chi_square):
            yield "chi-square", "none, as too much is missing to estimate free covariances"
        else:
            freedom = f"{counted(self.degrees_of_freedom, 'degree')} of freedom"
            chance = f", p = {self.p_value:.3f}" if self.degrees_of_freedom else ""
            yield "chi-square", f"{self.chi_square:.3f} on {freedom}{chance}"
            yield "CFI, RMSEA, SRMR", f"{self.cfi:.3f}, {self.rmsea:.3f}, {self.srmr:.3f}"
        yield "log likelihood", f"{self.log_likelihood:.3f}"
        yield "AIC, BIC", f"{self.aic:.3f}, {self.bic:.3f}"

    def _rows(self) -> Iterator[tuple[str, ...]]:
        for name, value in self.estimates.items():
            error = self.standard_errors[name]
            z = value / error if error else nan
            test = (f"{z:.2f}", f"{erfc(abs(z) / sqrt(2)):.3f}") if isfinite(z) else ("", "")
            yield name, _number(value, error), _number(error, error), *test

    def _group_size(self, group: str) -> str:
        value = f" ({self.group_values[group]})" if self.group_values else ""
        return printable(f"{self.sizes[group]:,} in {group}{value}")

    def _text(self, full: bool) -> str:
        rows: list[tuple[str, ...]] = [("", *_HEADINGS)]
        for name, *numbers in self._rows():
            rows.append((printable(name) + ("" if name in self.parameters else " :="), *numbers))
        shown = rows if full else rows[: _MOST_ROWS + 1]
        first, *widths = (max(map(text_width, column)) for column in zip(*shown, strict=True))
        measures = dict(self._measures())
        if "" not in self.sizes:
            measures["rows"] = listing(map(self._group_size, self.sizes))
        table = text_table((f"  {label}", text) for label, text in measures.items())
        lines = ["Maximum likelihood fit", *table]
        for name, *numbers in shown:
            cells = [name + " " * (first - text_width(name)), *map(str.rjust, numbers, widths)]
            lines.append(("  " + "  ".join(cells)).rstrip())
        if len(shown) < len(rows):
            lines.append(f"  ... and {len(rows) - len(shown):,} more")
        for note in self.notes:
            lines += wrapped(printable(note), line_width(None))
        return noted("\n".join(lines), self.reading)

    def _typeset(self) -> str:
        notation = Latex(list(self.estimates), None)
        rows = [["", *(rf"\text{{{heading}}}" for heading in _HEADINGS)]]
        rows += [[notation.name(name), *map(_typeset, numbers)] for name, *numbers in self._rows()]
        body = " \\\\\n".join(" & ".join(row) for row in rows)
        lines = [rf"\text{{{label}: {text}}}" for label, text in self._measures()]
        if self.notes:
            lines.append(r"\text{A variance is negative at these estimates.}")
        return stacked([rf"\begin{{array}}{{lrrrr}}{body}\end{{array}}", *lines])

    def _notebook_latex(self) -> str | None:
        return self.latex() if len(self.estimates) <= MAX_LINES and not self.notes else None


def _number(value: float, error: float) -> str:
    """Three decimals, unless the standard error shows that those do not suit the units."""
    return f"{value:.3f}" if not error or 0.005 <= error < 1e5 else f"{value:.3e}"


def _typeset(number: str) -> str:
    digits, _, exponent = number.partition("e")
    return rf"{digits} \cdot 10^{{{int(exponent)}}}" if exponent else digits


def _finite(numbers: Mapping[str, float]) -> dict[str, float | None]:
    return {name: x if isfinite(x) else None for name, x in numbers.items()}
