"""A process as one first-order recurrence, whose moments are powers of a matrix."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import sympy

from gaussym.algebra import Matrix, Scalar, Value, block, congruence, identity, substituted, zeros
from gaussym.algebra.sympy_bridge import Expr
from gaussym.errors import ModelError
from gaussym.expressions.tree import Symbol
from gaussym.printing.json import Document
from gaussym.timeseries.closed_form.spelling import cases, relation
from gaussym.timeseries.display import Stacked, shifted
from gaussym.timeseries.dynamics import Dynamics, covariances, means
from gaussym.timeseries.matrix_product import MatrixProduct
from gaussym.timeseries.precision_band import Place
from gaussym.timeseries.questions import Dated, offset
from gaussym.timeseries.stationary import Stationary


@dataclass(frozen=True, eq=False, repr=False)
class PowerForm(Stacked):
    """z[t] = A z[t−1] + c + u[t] with Var(u[t]) = Q, and z[t₀] ~ N(m, P).

    For t₀ ≤ s ≤ t, with σ = s − t₀,

        Cov(z[s], z[t]) = (A^σ P (Aᵀ)^σ + Σⱼ Aʲ Q (Aᵀ)ʲ) (Aᵀ)ᵗ⁻ˢ,   j = 0, …, σ − 1.

    With a trend, c is a polynomial in t. If it is `stationary`, m and P hold at every time, and
    this comes to P (Aᵀ)ᵗ⁻ˢ.

    >>> import gaussym as gs
    >>> form = gs.arma(["a", "b"], variance="v").power_form()
    >>> form.transition == [["a", "b"], [1, 0]], form.noise == [["v", 0], [0, 0]], form.start
    (True, True, 1)
    """

    state: tuple[Place, ...]
    transition: Matrix
    intercepts: Matrix
    noise: Matrix
    start: int
    start_mean: Matrix
    start_covariance: Matrix
    stationary: bool = False

    def _text(self, full: bool) -> str:
        if self.stationary:
            lines = [
                "z[t] = A z[t-1] + c + N(0, Q), and z[t] ~ N(m, P) at every t",
                "Cov(z[t], z[t + k]) = P A'^k for k ≥ 0",
            ]
        else:
            start = self.start
            lines = [
                f"z[t] = A z[t-1] + c + N(0, Q), and z[{start}] ~ N(m, P)",
                f"Cov(z[s], z[t]) = (A^r P A'^r + Σ A^j Q A'^j) A'^(t - s) for {start} ≤ s ≤ t,",
                f"    with r = {shifted('s', -start)} and j = 0..r-1",
            ]
        lines += [f"\n{name}:\n{x.text(full=full)}" for name, x in self._matrices().items()]
        return "\n".join(lines)

    def to_dict(self) -> Document:
        return {"start": self.start} | {name: x.to_dict() for name, x in self._matrices().items()}

    def _latex_lines(self) -> Iterator[str]:
        start = "t" if self.stationary else self.start
        yield rf"z_t = A z_{{t-1}} + c + N(0, Q), \quad z_{{{start}}} \sim N(m, P)"
        if self.stationary:
            yield r"\operatorname{Cov}(z_t, z_{t+k}) = P (A^\top)^k, \quad k \geq 0"
        else:
            yield (
                r"\operatorname{Cov}(z_s, z_t) = \Big(A^r P (A^\top)^r + \sum_{j=0}^{r-1} A^j Q "
                rf"(A^\top)^j\Big) (A^\top)^{{t-s}}, \quad r = {shifted('s', -self.start)}"
            )
        yield "z_t = (" + ", ".join(place.latex() for place in self.state) + ")"
        yield from (f"{name} = {matrix.latex()}" for name, matrix in self._matrices().items())

    def _matrices(self) -> dict[str, Matrix]:
        parts = self.transition, self.intercepts, self.noise, self.start_mean, self.start_covariance
        return dict(zip("AcQmP", parts, strict=True))


def companion_form(dynamics: Dynamics, index: str) -> PowerForm:
    """The state holds each series back to its longest lag."""
    if dynamics.has_lagged_errors:
        raise ModelError(
            "errors at different times are correlated, so there is no first-order form; write "
            "them as a series, as in e[t] = N(0, v) and x[t] = e[t] + b*e[t-1]"
        )
    series, timeline, backend = dynamics.series, dynamics.timeline, dynamics.backend
    used = {(j, lag) for lag, matrix in enumerate(dynamics.lags) for _, j in matrix.nonzero()}
    past = sorted({(back, j) for j, lag in used for back in range(1, lag)})
    state = [Place(name, 0, index) for name in series]
    state += [Place(series[j], -back, index) for back, j in past]
    state += map(Place, dynamics.inputs)
    slot, size = {place: k for k, place in enumerate(state)}, len(state)
    cells: dict[tuple[int, int], Value] = {
        (i, slot[Place(series[j], 1 - lag, index)]): -x
        for lag, matrix in enumerate(dynamics.lags[1:], start=1)
        for (i, j), x in matrix.entries().items()
    }
    for (i, j), x in dynamics.loadings.entries().items():
        cells[i, slot[Place(dynamics.inputs[j])]] = x
    for place in state[len(series) :]:
        # An input stays as it is, and x[t−1] takes the value that x[t] had.
        source = place if place.offset is None else place._replace(offset=place.offset + 1)
        cells[slot[place], slot[source]] = 1
    extra = size - len(series)
    entry = block([[dynamics.lags[0].inv()], [zeros(extra, len(series), backend)]])
    mixing = block([[entry, identity(size, backend).take(slice(None), range(len(series), size))]])
    start, sample = timeline.repeats_from - 1, dynamics.sample
    # A series that begins after the start is in no lag, so it may start as 0.
    names = {k: place.variable(timeline, start) for k, place in enumerate(state)}
    names = {k: name for k, name in names.items() if name in sample.index}
    spread = identity(size, backend).take(slice(None), list(names))
    known, labels = list(names.values()), list(map(str, state))
    return PowerForm(
        tuple(state),
        (mixing @ Matrix.from_entries((size, size), cells, backend)).named(labels, labels),
        (entry @ dynamics.intercepts_at(Scalar(Symbol(index), backend))).named(labels),
        congruence(entry, dynamics.errors[0]).named(labels, labels),
        start,
        (spread @ means(sample, known)).named(labels),
        congruence(spread, covariances(sample, known, known)).named(labels, labels),
    )


def stationary_form(form: PowerForm, stationary: Stationary) -> PowerForm:
    """The same recurrence, from the stationary distribution."""
    dynamics, labels = stationary.dynamics, list(map(str, form.state))
    timed = [(dynamics.series.index(p.name), p.offset) for p in form.state if p.offset is not None]
    rows, inputs, sample = [i for i, _ in timed], dynamics.inputs, dynamics.sample
    values = stationary.covariances([(i, j, s - t) for i, s in timed for j, t in timed])
    cells = {divmod(k, len(timed)): x for k, x in enumerate(values)}
    own = Matrix.from_entries((len(timed), len(timed)), cells, dynamics.backend)
    cross = stationary.with_inputs.take(rows)
    covariance = block([[own, cross], [cross.T, covariances(sample, inputs, inputs)]])
    now = Scalar(Symbol(form.state[0].base), dynamics.backend)
    levels = Matrix([stationary.mean(now + shift).scalar(i) for i, shift in timed])
    mean = block([[levels], [means(sample, inputs)]])
    return replace(
        form,
        start_mean=mean.named(labels),
        start_covariance=covariance.named(labels, labels),
        stationary=True,
    )


def power_covariance(form: PowerForm, x: Dated, y: Dated) -> Expr:
    """Cov(x, y), where x's index is the earlier."""

    def ordered(x: Dated, y: Dated) -> Expr:
        g, h, a = _row(form, x.name), _row(form, y.name), form.transition
        s, t, j = _steps(form, x), _steps(form, y), sympy.Dummy("j")
        from_start = MatrixProduct.of(g, (a, s), form.start_covariance, (a.T, t), h.T)
        from_noise = MatrixProduct.of(g, (a, j), form.noise, (a.T, j + t - s), h.T)
        return from_start + sympy.Sum(from_noise, (j, 0, s - 1))

    gap = y.time - x.time
    if offset(gap) < 0:
        return cases([(ordered(x, y), relation(gap, ">="))], ordered(y, x))
    return ordered(x, y)


def power_mean(form: PowerForm, x: Dated, trend: int) -> Expr:
    """With further states for the intercepts, the mean is a plain power.

    After j steps they are the binomial coefficients C(j, k), since c = Σₖ C(j, k) Δᵏc.
    """
    backend, size, count = form.transition.backend, len(form.state), trend + 1
    intercepts, time = form.intercepts.named(None), form.state[0].base
    values = [substituted(intercepts, {time: form.start + 1 + j}) for j in range(count)]
    differences = []
    while values:
        differences.append(values[0])
        values = [later - earlier for earlier, later in pairwise(values)]
    cells = {(k, j): 1 for k in range(count) for j in (k - 1, k) if j >= 0}
    pascal = Matrix.from_entries((count, count), cells, backend)
    matrix = block([[form.transition, block([differences])], [zeros(count, size, backend), pascal]])
    row = block([[_row(form, x.name), zeros(1, count, backend)]])
    start = block([[form.start_mean], [identity(count, backend).take(slice(None), [0])]])
    return MatrixProduct.of(row, (matrix, _steps(form, x)), start)


def power_autocovariance(
    form: PowerForm, stationary: Stationary, x: str, y: str, lag: Scalar
) -> Expr:
    """Cov(z[t+k], x[t]) = Aᵏ Cov(z[t], x[t]) for k ≥ 0."""
    series = stationary.dynamics.series

    def ahead(x: str, y: str, lag: Scalar) -> Expr:
        i = series.index(x)
        timed = [(series.index(p.name), i, p.offset) for p in form.state if p.offset is not None]
        column = Matrix(stationary.covariances(timed), form.transition.backend)
        column = block([[column], [stationary.with_inputs.take([i]).T]])
        return MatrixProduct.of(_row(form, y), (form.transition, lag.to_sympy()), column)

    return cases([(ahead(x, y, lag), relation(lag, ">="))], ahead(y, x, -lag))


def _row(form: PowerForm, name: str) -> Matrix:
    names = [place.name for place in form.state]
    if name not in names:
        raise ModelError(f"{name} is no part of the state; give numbers for the times")
    return identity(len(names), form.transition.backend).take([names.index(name)])


def _steps(form: PowerForm, x: Dated) -> Expr:
    if x.time.constant is not None and x.time.constant < form.start:
        raise ModelError(
            f"the matrix-power form starts at time {form.start}; for {x.name} before that, "
            "give numbers for both times"
        )
    return (x.time - form.start).to_sympy()
