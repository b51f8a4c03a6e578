"""Write a series as a response to innovations: what the past of some series does not predict."""

from collections.abc import Collection, Iterable
from itertools import combinations, islice
from math import gcd
from typing import NamedTuple

from gaussym.algebra import Matrix, Scalar, factored, substituted
from gaussym.errors import ModelError, listing
from gaussym.model.condition import Condition
from gaussym.timeseries.closed_form.basis import Mode
from gaussym.timeseries.closed_form.conditions import Stability, recurrences_of, stability
from gaussym.timeseries.closed_form.derive import ClosedForms
from gaussym.timeseries.closed_form.spelling import nonzero
from gaussym.timeseries.errors import NotStationaryError, require
from gaussym.timeseries.lag_polynomials import at, coefficients, conjugate, degree, lag_operator

_MOST_TRIED = 50  # sets of exact equations


class Innovations(NamedTuple):
    """The forecast error at horizon h has the variance Σ ψⱼ Ω ψⱼᵀ over j < h.

    ψⱼ holds the coefficients of zʲ in the `responses`, and Ω is the `covariance`. The innovations
    are the model's own errors if `are_errors`. All this holds where the `provisos` do.
    """

    responses: list[Scalar]
    covariance: Matrix
    provisos: Stability
    are_errors: bool = False


def innovations(forms: ClosedForms, x: str, given: Collection[str]) -> Innovations:
    """Those of x, given the infinite past of some series. Raises if they have no formula."""
    if (provisos := _reveals_the_errors(forms, x, given)) is not None:
        responses = forms.transfer.from_errors(x)
        covariance = forms.dynamics.errors[0].take(list(responses), list(responses))
        return Innovations(list(responses.values()), covariance, provisos, are_errors=True)
    is_alone = x in given and _add_nothing(forms, x, given)
    if is_alone and (found := _own_innovations(forms, x)):
        return found
    series = forms.dynamics.series
    remedies = ["condition a model of one size, with unroll(n).given(...)"]
    if _reveals_the_errors(forms, x, series) is not None:
        remedies.insert(0, f"take every series as observed, with given={list(series)}")
    if not is_alone and _own_innovations(forms, x):
        remedies.insert(0, f"use its own past alone, with given={x!r}")
    raise ModelError(
        f"the past of {listing(given) or 'no series'} does not reveal the errors that drive {x}, "
        f"and the variance that this leaves has no formula here; {', or '.join(remedies)}"
    )


def _reveals_the_errors(forms: ClosedForms, x: str, given: Collection[str]) -> Stability | None:
    """What makes the given past determine the past of all that drives x. None if nothing does.

    The equations without an error say M(z)·hidden = known. They can be solved from the past alone
    if det M(z) has no root inside the unit circle, which for an ARMA process is invertibility.
    """
    dynamics, drivers = forms.dynamics, forms.dynamics.ancestors(x)
    lagged = (cell for matrix in dynamics.errors[1:] for cell in matrix.nonzero())
    if any(i in drivers for i, _ in lagged):
        return None
    unseen = {i for i, name in enumerate(dynamics.series) if name not in given}
    if not (hidden := sorted(unseen.intersection(drivers))):
        return Stability()
    if x not in given and dynamics.loadings.nonzero():
        return None
    exact = []
    for i in range(len(dynamics.series)):
        used = unseen.intersection(j for _, j in dynamics.polynomial.take([i]).nonzero())
        if (i, i) not in forms.transfer.noise and used and used.issubset(hidden):
            exact.append(i)
    for rows in islice(combinations(exact, len(hidden)), _MOST_TRIED):
        determinant = dynamics.polynomial.take(list(rows), hidden).det_scalar()
        if loading := at(determinant, 0):
            modes = forms.characteristic.poles([1 / determinant])
            # A root on the circle leaves a level or a cycle unknown, which the given series lack.
            if (found := _not_explosive(forms, modes, or_on_circle=x in given)) is not None:
                visible = [
                    Condition(x) for x in nonzero(factored(loading.numerator)[1]) if x.is_Relational
                ]
                return Stability((*visible, *found.conditions), found.recurrences)
    return None


def _add_nothing(forms: ClosedForms, x: str, given: Collection[str]) -> bool:
    """Whether the other given series are functions of the past of x, as its differences are."""
    dynamics, known = forms.dynamics, {forms.dynamics.series.index(x)}
    polynomial, wanted = dynamics.polynomial, set(map(dynamics.series.index, given))
    exact = {
        i: {j for _, j in polynomial.take([i]).nonzero()} - {i}
        for i in range(len(dynamics.series))
        if (i, i) not in forms.transfer.noise
        and not degree(polynomial.scalar(i, i))
        and not dynamics.loadings.take([i]).nonzero()
    }
    while more := {i for i, parents in exact.items() if parents <= known} - known:
        known |= more
    return wanted <= known


def _own_innovations(forms: ClosedForms, x: str) -> Innovations | None:
    """Given its own past alone: the invertible moving average with the covariances of d(z) x."""
    transfer, characteristic, z = forms.transfer, forms.characteristic, lag_operator(forms.backend)
    below, rest = transfer.autoregressive_part(x), transfer.filtered_covariances(x)
    unrolled, point = transfer.unrolled_generating_function(x, x), forms.dynamics.test_point.values
    require(substituted(rest / below / conjugate(below), point) == unrolled, f"the past of {x}")
    # Whether a root that no error excites shows in the forecasts depends on the starting values.
    excited = characteristic.poles([1 / below])
    idle = characteristic.poles(transfer.row(x).values()) - excited
    if (found := _not_explosive(forms, idle)) is None:
        return None
    conditions, recurrences = found.conditions, found.recurrences + recurrences_of(excited)
    above, parts = z**0, list(transfer.moving_average_part(x).values())
    for mode, count in characteristic.poles([1 / parts[0]]).items() if len(parts) == 1 else ():
        # A factor and the one with the reciprocal roots give the same covariances, up to a scale.
        for candidate in mode, mode.reciprocal():
            if (found := _not_explosive(forms, [candidate])) is not None:
                factor = (z**candidate.degree * candidate.at(1 / z)) ** count
                above, rest = above * factor, rest / factor / conjugate(factor)
                conditions += found.conditions
                recurrences += found.recurrences
                break
    c = coefficients(rest)
    step = gcd(*c) or 1
    if (order := max(c, default=0) // step) > 2:
        return None
    covariance = _invertible_weights([c.get(step * k, z * 0) for k in range(order + 1)])
    responses = [above * z ** (step * k) / below for k in range(order + 1)]
    return Innovations(responses, covariance, Stability(conditions, recurrences))


def _invertible_weights(c: list[Scalar]) -> Matrix:
    """θθᵀ for the invertible θ₀ + θ₁z + θ₂z² with the autocovariances c₀, c₁ and c₂."""
    match c:
        case [c0, c1]:
            first = (c0 + (c0**2 - 4 * c1**2).apply("sqrt")) / 2
            return Matrix([[first, c1], [c1, c0 - first]])
        case [c0, c1, c2]:
            # θ(1) and θ(−1) are the roots of the spectrum at 0 and π, and θ₀θ₂ = c₂.
            plus, minus = ((c0 + 2 * sign * c1 + 2 * c2).apply("sqrt") for sign in (1, -1))
            even = (plus + minus) / 2
            gap = (even**2 - 4 * c2).apply("sqrt")
            theta = Matrix([(even + gap) / 2, (plus - minus) / 2, (even - gap) / 2])
            return theta @ theta.T
    return Matrix([c])


def _not_explosive(
    forms: ClosedForms, modes: Iterable[Mode], or_on_circle: bool = True
) -> Stability | None:
    """What makes the modes die out, but for those known to be on the circle. None if nothing."""
    inside = [mode for mode in modes if not (or_on_circle and _is_on_circle(forms, mode))]
    try:
        return stability(forms.characteristic, {"": inside}, forms.long_run.positive)
    except NotStationaryError:
        return None


def _is_on_circle(forms: ClosedForms, mode: Mode) -> bool:
    if any(w.parameters for w in mode.weights):
        return False
    if mode.degree > 2:
        season = forms.characteristic.season(mode)
        return season is not None and _is_on_circle(forms, season.yearly)
    first, last = mode.weights[0], mode.weights[-1]
    return last**2 == 1 if mode.degree == 1 else last == -1 and abs(first.to_float()) <= 2
