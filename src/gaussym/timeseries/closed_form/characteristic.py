"""The characteristic polynomial of a process, in irreducible factors."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, cached_property

from gaussym.algebra import Scalar, factored
from gaussym.errors import listing
from gaussym.expressions.formula import Formula, Terms, collect, fresh_name
from gaussym.expressions.tree import Symbol
from gaussym.timeseries.closed_form.basis import Basis, Mode
from gaussym.timeseries.closed_form.circular import without_sine_squares
from gaussym.timeseries.closed_form.seasons import Season, SeasonalWriter, find_season
from gaussym.timeseries.dynamics import Dynamics
from gaussym.timeseries.errors import POWER_REMEDY, NoClosedFormError
from gaussym.timeseries.lag_polynomials import LAG_OPERATOR, degree


class Characteristic:
    """The factors of det L(z), each as the `Mode` whose sequences it annihilates.

    Equal factors are one object, whichever series they come from.
    """

    def __init__(self, dynamics: Dynamics) -> None:
        self.dynamics = dynamics
        self.unit = Mode((Scalar(1, dynamics.backend),))
        self._known = [self.unit]
        self._seasons: list[Season] = []
        self.season = cache(self._season)

    @cached_property
    def factors(self) -> list[Counter[Mode]]:
        """The modes of each block of series, with their multiplicities."""
        polynomial = self.dynamics.polynomial
        found = [
            [
                (mode, count)
                for terms, count in factored(polynomial.take(b, b).det_scalar())[1].items()
                if (mode := self._mode(terms)).degree and count > 0
            ]
            for b in self.dynamics.blocks
        ]
        roots = [mode.weights[0] for modes in found for mode, _ in modes if mode.degree == 1]
        return [
            Counter(
                self._shared(part)
                for mode, count in modes
                for part in _split(mode, [self.unit.weights[0], *roots]) * count
            )
            for modes in found
        ]

    def poles(self, fractions: Iterable[Scalar]) -> Counter[Mode]:
        """The modes of the denominators of some fractions in z, each with its highest power."""
        _ = self.factors  # equal factors must be found equal, however they split
        roots = [mode.weights[0] for mode in self._known if mode.degree == 1]
        found = Counter[Mode]()
        for x in fractions:
            below = ((self._mode(p), -power) for p, power in factored(x, 0)[1].items() if power < 0)
            found |= Counter(
                self._shared(part)
                for mode, count in below
                if mode.degree
                for part in _split(mode, roots) * count
            )
        return found

    def spanning(self, fractions: Sequence[Scalar], name: str) -> Basis:
        """Sequences that span the coefficients of some fractions in z, which belong to a series."""
        modes = self.poles(fractions)
        self._require_closed_form(modes, name)
        return Basis(max([0, *(degree(x) - degree(1 / x) + 1 for x in fractions)]), modes)

    def seasonal_writer(self, modes: Iterable[Mode]) -> SeasonalWriter | None:
        """What writes a formula in these modes by cycle and position, if any of them needs that."""
        seasons = dict.fromkeys(filter(None, map(self.season, modes)))
        if not seasons:
            return None
        own = dict.fromkeys(mode for block in self.factors for mode in block)
        return SeasonalWriter(seasons, own, self.unit, self.dynamics.test_point.values)

    def basis(self, name: str, forced: int, with_intercepts: bool = False) -> Basis:
        """Sequences that span the paths of a series whose forcing ends after `forced` steps.

        With the intercepts, a polynomial force stays. A path's generating function is a polynomial
        over det L(z): the factors give the modes, and any excess of degree gives impulses.
        """
        dynamics = self.dynamics
        if name not in dynamics.series:
            return Basis(0, {self.unit: 1})
        ancestors, modes = dynamics.ancestors(name), Counter[Mode]()
        for block, own in zip(dynamics.blocks, self.factors, strict=True):
            if block[0] in ancestors:
                self._require_closed_form(own, listing(dynamics.series[i] for i in block))
                modes += own
        lags = dict.fromkeys(ancestors, 0)  # the longest lag in each equation
        for lag, matrix in enumerate(dynamics.lags):
            lags.update({i: lag for i, _ in matrix.nonzero() if i in lags})
        excess = sum(lags.values()) - min(lags.values()) - len(Basis(0, modes).functions)
        if with_intercepts:
            modes[self.unit] += dynamics.timeline.trend + 1
        elif dynamics.loadings.take(ancestors).nonzero():
            modes[self.unit] += 1
        return Basis(max(0, forced + excess), modes)

    def written(self, mode: Mode) -> Scalar:
        """zᵈ − w₁ zᵈ⁻¹ − … − w_d, in a symbol that is no parameter."""
        name = fresh_name("z", [x for weight in mode.weights for x in weight.parameters])
        return mode.at(Scalar(Symbol(name), self.dynamics.backend))

    def _mode(self, terms: Terms) -> Mode:
        """The recurrence of a polynomial in the lag operator."""
        by_lag = collect(terms, LAG_OPERATOR)
        own, *earlier = (
            Scalar(Formula(by_lag.get(lag, ())), self.dynamics.backend)
            for lag in range(max(by_lag) + 1)
        )
        while earlier and not earlier[-1]:
            earlier.pop()
        return Mode(tuple(without_sine_squares(-x / own) for x in earlier))

    def _shared(self, mode: Mode) -> Mode:
        for known in self._known:
            if known.weights == mode.weights:
                return known
        self._known.append(mode)
        return mode

    def _season(self, mode: Mode) -> Season | None:
        lags = [lag for lag, matrix in enumerate(self.dynamics.lags) if matrix.nonzero()]
        orders = (sum(x.degree * count for x, count in block.items()) for block in self.factors)
        # Seasonal dummies that sum to 0 have lags up to one less than their period.
        periods = {*lags, *orders, mode.degree + 1, *(lag + 1 for lag in lags)}
        season = find_season(mode, periods, [x for block in self.factors for x in block])
        for known in self._seasons:
            if season and (known.period, known.yearly.weights) == (season[0], season[1].weights):
                return known
        self._seasons += [season] if season else []
        return season

    def _require_closed_form(self, modes: Iterable[Mode], owner: str) -> None:
        for mode in modes:
            if mode.degree > 2 and not self.season(mode):
                raise self.refusal(
                    f"the characteristic polynomial of {owner} has the irreducible factor "
                    f"{self.written(mode)} of degree {mode.degree}, and closed forms need "
                    "factors of degree 1 or 2, in z or in a power of z"
                )

    def refusal(self, cause: str) -> NoClosedFormError:
        """The error for a missing closed form, with the remedies that this process allows."""
        remedy = "Give numbers for the times or the lag"
        if not self.dynamics.has_lagged_errors:
            remedy += POWER_REMEDY
        return NoClosedFormError(f"{cause}. {remedy}")


def _split(mode: Mode, roots: Sequence[Scalar]) -> list[Mode]:
    """A quadratic in two linear factors, if it has a double root or one tied to `roots`.

    Factoring treats √2 and cos(w) as plain symbols, so it misses the roots that need √2² = 2 or
    cos² + sin² = 1. Only equal and reciprocal roots change the shape of a closed form.
    """
    if mode.degree == 2 and any(weight.field.calls for weight in mode.weights):
        trace = mode.weights[0]
        for root in (trace / 2, *roots, *(1 / root for root in roots)):
            if not mode.at(root):
                return [Mode((root,)), Mode((trace - root,))]
    return [mode]
