"""The compiled filter from an infinite variance, as the limit of ever vaguer starts.

Which states are still improper depends on no variance's size, so that is followed in exact
arithmetic. The others are within O(1/κ) of their limits after a start of variance κ, and the
square-root filter takes as many digits as a large κ needs.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from gaussym.algebra import DomainMatrix, Matrix, PrimeField
from gaussym.algebra.evaluation.decimals import Array, decimal, precision
from gaussym.bayes.kalman.square_root import LOG_2PI, Estimates
from gaussym.bayes.kalman.state_space import StateSpace
from gaussym.errors import TooLargeError

_RESIDUES = PrimeField(2**127 - 1)
_EXPONENTS = (24, 48, 96, 192)
_AGREEMENT = 1e-5


def in_the_limit(
    run: Callable[[Fraction, Array], Estimates],
    model: StateSpace[Matrix],
    flat: list[int],
    series: Array,
    smoothed: bool,
) -> Estimates:
    """The limit of `run(κ, series)`. An improper state gets a variance of inf, and else NaN."""
    transition, design = _residues(model.transition.T), _residues(model.design)
    seen, directions = ~np.isnan(series), transition.identity(transition.width).take(flat)
    improper, anchors, unsettled = _follow(directions, transition, design, seen)
    if smoothed:
        improper = _follow(unsettled, transition, design, np.zeros_like(seen))[0]
    settled = int(anchors.nonzero()[0].max(initial=-1)) + 1
    noises = model.state_covariance, model.observation_covariance
    with precision(20):
        sizes = [abs(decimal(x)) for noise in noises for x in noise.entries().values()]
    order = max((x.adjusted() for x in sizes), default=0)
    scale = Fraction(10) ** order

    def masked(exponent: int, count: int) -> Estimates:
        mean, covariance, likelihood = found = run(scale * 10**exponent, series[:count])
        # A flat direction has the density 1, and not the 1/√(2πκ) of a vague one.
        likelihood += anchors[:count] * (LOG_2PI + (order + exponent) * math.log(10)) / 2
        states = improper[:count]
        mean[states] = np.nan
        covariance[states[:, :, None] | states[:, None, :]] = np.nan
        times, places = states.nonzero()
        covariance[times, places, places] = np.inf
        return found

    rough = masked(_EXPONENTS[0], settled)
    for exponent in _EXPONENTS[1:]:
        fine = masked(exponent, settled)
        if _agree(rough, fine, float(scale) * 10.0 ** -(exponent // 2)):
            return masked(exponent, len(series))
        rough = fine
    raise TooLargeError(
        "the observations say too little about the start for floats to reach its limit; rescale "
        "the states, or leave out compile(), for a filter that is exact"
    )


def _follow(
    directions: DomainMatrix[int],
    transition: DomainMatrix[int],
    design: DomainMatrix[int],
    seen: Array,
) -> tuple[NDArray[np.bool_], NDArray[np.int_], DomainMatrix[int]]:
    """Move the flat directions of x₀ with F. Each observation that feels them takes one away.

    This gives whether each state is improper at each step, how many directions each step settles,
    and the directions of x₀ that none does.
    """
    improper, anchors = np.zeros((len(seen), transition.width), bool), np.zeros(len(seen), int)
    origins = directions
    for t in range(len(seen)):
        directions = directions @ transition
        if not directions.entries():
            break
        felt = design.take(compress(range(design.height), seen[t])) @ directions.T
        for j in range(felt.height):
            if felt.rows[j]:
                unfelt = felt.take([j]).null_space()
                directions, origins, felt = unfelt.T @ directions, unfelt.T @ origins, felt @ unfelt
                anchors[t] += 1
        improper[t, directions.filled_columns()] = True
    return improper, anchors, origins


def _residues(matrix: Matrix) -> DomainMatrix[int]:
    """Numbers modulo a prime so large that none is 0 by chance. An irrational one is rounded."""
    rows: list[dict[int, int]] = [{} for _ in range(matrix.shape[0])]
    for (i, j), x in matrix.entries().items():
        with precision(60):
            if value := Fraction(decimal(x)) if x.constant is None else x.constant:
                inverse = _RESIDUES.reciprocal(value.denominator)
                rows[i][j] = _RESIDUES.multiply(value.numerator, inverse)
    return DomainMatrix(_RESIDUES, rows, matrix.shape[1])


def _agree(rough: Estimates, fine: Estimates, least: float) -> bool:
    """Whether the finite variances, the means and the likelihoods have stopped moving."""
    old, new = (x.covariance.diagonal(axis1=1, axis2=2) for x in (rough, fine))
    proper = np.isfinite(new)
    old, new, shift = old[proper], new[proper], (rough.mean - fine.mean)[proper]
    scale = abs(fine.mean[proper]) + np.sqrt(new + least)
    return bool(
        (abs(old - new) <= _AGREEMENT * new + least).all()
        and (abs(shift) <= _AGREEMENT * scale).all()
        and np.allclose(rough.log_likelihood, fine.log_likelihood, _AGREEMENT, _AGREEMENT)
    )
