"""The compiled filter from an infinite variance, as the limit of ever vaguer starts.

Which states are still improper depends on no variance's size, so that is followed in exact
arithmetic. The others are within O(1/κ) of their limits after a start of variance κ, and the
square-root filter takes as many digits as a large κ needs.
"""

from collections.abc import Callable
from fractions import Fraction
from itertools import compress
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gaussym.algebra import DomainMatrix, Matrix, PrimeField
from gaussym.algebra.evaluation.decimals import Array, decimal, precision
from gaussym.bayes.kalman.state_space import StateSpace
from gaussym.errors import TooLargeError

Moments: TypeAlias = tuple[NDArray[np.float64], NDArray[np.float64]]

_RESIDUES = PrimeField(2**127 - 1)
_EXPONENTS = (24, 48, 96, 192)
_AGREEMENT = 1e-5


def in_the_limit(
    run: Callable[[Fraction, Array], Moments],
    model: StateSpace[Matrix],
    flat: list[int],
    series: Array,
) -> Moments:
    """The limit of `run(κ, series)`. An improper state gets a variance of inf, and else NaN."""
    improper, settled = _improper_states(model, flat, ~np.isnan(series))
    noises = model.state_covariance, model.observation_covariance
    with precision(20):
        sizes = [abs(decimal(x)) for noise in noises for x in noise.entries().values()]
    scale = Fraction(10) ** max((x.adjusted() for x in sizes), default=0)

    def masked(exponent: int, count: int) -> Moments:
        mean, covariance = run(scale * 10**exponent, series[:count])
        states = improper[:count]
        mean[states] = np.nan
        covariance[states[:, :, None] | states[:, None, :]] = np.nan
        times, places = states.nonzero()
        covariance[times, places, places] = np.inf
        return mean, covariance

    rough = masked(_EXPONENTS[0], settled)
    for exponent in _EXPONENTS[1:]:
        fine = masked(exponent, settled)
        if _agree(rough, fine, float(scale) * 10.0 ** -(exponent // 2)):
            return masked(exponent, len(series))
        rough = fine
    raise TooLargeError(
        "the observations say too little about the start for floats to reach its limit; rescale "
        "the states, or use run, which is exact"
    )


def _improper_states(
    model: StateSpace[Matrix], flat: list[int], seen: Array
) -> tuple[NDArray[np.bool_], int]:
    """Whether each state is improper at each step, and how many steps it takes to settle all that
    ever is.

    The flat directions move with F, and each observation that feels them takes one away.
    """
    transition, design = _residues(model.transition.T), _residues(model.design)
    directions = transition.identity(transition.width).take(flat)
    improper, settled = np.zeros((len(seen), transition.width), bool), 0
    for t in range(len(seen)):
        directions = directions @ transition
        if not directions.entries():
            break
        felt = design.take(compress(range(design.height), seen[t])) @ directions.T
        for j in range(felt.height):
            if felt.rows[j]:
                unfelt = felt.take([j]).null_space()
                directions, felt, settled = unfelt.T @ directions, felt @ unfelt, t + 1
        improper[t, directions.filled_columns()] = True
    return improper, settled


def _residues(matrix: Matrix) -> DomainMatrix[int]:
    """Numbers modulo a prime so large that none is 0 by chance. An irrational one is rounded."""
    rows: list[dict[int, int]] = [{} for _ in range(matrix.shape[0])]
    for (i, j), x in matrix.entries().items():
        with precision(60):
            if value := Fraction(decimal(x)) if x.constant is None else x.constant:
                inverse = _RESIDUES.reciprocal(value.denominator)
                rows[i][j] = _RESIDUES.multiply(value.numerator, inverse)
    return DomainMatrix(_RESIDUES, rows, matrix.shape[1])


def _agree(rough: Moments, fine: Moments, least: float) -> bool:
    """Whether the finite variances, and the means on their scale, have stopped moving."""
    old, new = (covariance.diagonal(axis1=1, axis2=2) for _, covariance in (rough, fine))
    proper = np.isfinite(new)
    old, new, shift = old[proper], new[proper], (rough[0] - fine[0])[proper]
    scale = abs(fine[0][proper]) + np.sqrt(new + least)
    return bool(
        (abs(old - new) <= _AGREEMENT * new + least).all()
        and (abs(shift) <= _AGREEMENT * scale).all()
    )
