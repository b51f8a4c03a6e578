"""What the formulas assume, and the refusal of a process that cannot be stationary."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial, reduce
from itertools import combinations, takewhile
from math import comb
from operator import mul
from typing import Any, NamedTuple

import numpy as np

from gaussym.algebra import BackendLike, Scalar
from gaussym.algebra.sympy_bridge import Expr
from gaussym.expressions.formula import Formula
from gaussym.model.condition import Condition
from gaussym.timeseries.closed_form.basis import Mode
from gaussym.timeseries.closed_form.characteristic import Characteristic
from gaussym.timeseries.closed_form.signs import never_all_positive, never_zero
from gaussym.timeseries.closed_form.spelling import Speller, nonzero, smaller
from gaussym.timeseries.errors import NotStationaryError

# Partial autocorrelations in symbols double in length at each order, and soon say nothing.
_MOST_TERMS = 12


def nonzero_conditions(
    speller: Speller, backend: BackendLike, indices: Collection[str] = ()
) -> list[Condition]:
    """That nothing which a formula divides by is 0, except what never is, or counts steps."""
    divisors = [
        terms
        for terms in speller.divisors
        if set((x := Scalar(Formula(terms), backend)).parameters).difference(indices)
        and not never_zero(x.formula())
    ]
    return [Condition(x) for x in nonzero(divisors) if x.is_Relational]


class Stability(NamedTuple):
    """Conditions that put some roots inside the unit circle, and the recurrences with those roots.

    The recurrences are the weights of each factor that has parameters.
    """

    conditions: tuple[Condition, ...] = ()
    recurrences: tuple[tuple[Expr, ...], ...] = ()


def stability(
    characteristic: Characteristic, groups: Mapping[str, Iterable[Mode]], positive: Collection[str]
) -> Stability:
    """What makes the modes of some series stable. Raises if it is proved that nothing can.

    This is the Schur–Cohn test: every partial autocorrelation must be between −1 and 1.
    """
    conditions, margins, last_weights = list[Condition](), list[Scalar](), list[Scalar]()
    for series, modes in groups.items():
        for mode in modes:
            partials = list(
                takewhile(partial(_is_short, mode), _partial_autocorrelations(mode.weights))
            )
            own = [*(1 - x**2 for x in partials), *_necessary(mode)]
            factor = characteristic.written(mode)
            if never_all_positive(own, positive):
                raise _refusal(f"for {series}, the characteristic factor {factor}")
            margins += own
            last_weights.append(mode.weights[-1])
            if len(partials) < mode.degree:
                conditions.append(Condition(polynomial=factor.to_sympy(), stationarity=True))
            else:
                conditions += _inequalities(mode, partials)
    # A last weight is ± the product of its factor's roots, so products of them are below 1 too.
    margins += [1 - (x * y) ** 2 for x, y in combinations(last_weights, 2)]
    if len(last_weights) > 2:
        margins.append(1 - reduce(mul, last_weights) ** 2)
    if never_all_positive(margins, positive):
        raise _refusal("whatever the parameters, the characteristic polynomial")
    found = (mode for modes in groups.values() for mode in modes)
    return Stability(tuple(dict.fromkeys(conditions)), recurrences_of(found))


def recurrences_of(modes: Iterable[Mode]) -> tuple[tuple[Expr, ...], ...]:
    """The weights, in SymPy, of the modes that have parameters."""
    found = (mode.weights for mode in modes if any(w.parameters for w in mode.weights))
    return tuple(tuple(w.to_sympy() for w in weights) for weights in found)


def is_stable(weights: Sequence[Any]) -> Any:
    """Whether u(j) = w₁ u(j−1) + … dies out, for exact numbers or for arrays of floats."""
    stable: Any = True
    for x in _partial_autocorrelations(weights):
        stable = stable & np.asarray(abs(x) < 1, dtype=bool)
        if not stable.any():
            break
    return stable


def _inequalities(mode: Mode, partials: Sequence[Scalar]) -> Iterator[Condition]:
    """|x| < 1 for each partial autocorrelation, unless that always holds."""
    bounds: list[tuple[Scalar, Scalar | int]] = [(x, 1) for x in partials if x]
    if mode.degree == 2 and mode.weights[0]:
        # Without a fraction, these are the textbook's triangle: |φ₂| < 1 and |φ₁| < 1 − φ₂.
        bounds = [(mode.weights[1], 1), (mode.weights[0], 1 - mode.weights[1])]
    for x, bound in bounds:
        margin = bound**2 - x**2
        if margin.parameters and not _is_positive(margin):
            yield Condition(smaller(x, bound), stationarity=True)


def _is_short(mode: Mode, x: Scalar) -> bool:
    return mode.degree <= 2 or not x.parameters or sum(map(len, x.formula())) <= _MOST_TERMS


def _is_positive(x: Scalar) -> bool:
    return never_zero(x.numerator.formula()) and never_all_positive([-x], ())


def _refusal(culprit: str) -> NotStationaryError:
    return NotStationaryError(
        f"the process is not stationary: {culprit} has a root on or outside the unit circle; "
        "use cov or unroll, which begin at the starting values"
    )


def _partial_autocorrelations(weights: Sequence[Any]) -> Iterator[Any]:
    """Levinson's recursion run backwards, from the highest order. It ends early at one of ±1."""
    while weights:
        *rest, last = weights
        yield last
        scale = 1 - last**2
        if isinstance(last, Scalar) and not scale:
            return
        is_zero = isinstance(last, Scalar) and not last  # as most are, in a seasonal model
        pairs = zip(rest, reversed(rest), strict=True)
        weights = rest if is_zero else [(x + last * y) / scale for x, y in pairs]


def _necessary(mode: Mode) -> list[Scalar]:
    """Values that are positive for a stable factor: its signs at ±1, and bounds on its weights."""
    one, degree = mode.weights[0] ** 0, mode.degree
    bounds = [comb(degree, k) ** 2 - w**2 for k, w in enumerate(mode.weights, start=1) if w]
    return [mode.at(one), (-1) ** degree * mode.at(-one), *bounds]
