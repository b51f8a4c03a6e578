"""Starting values: a guess at each cell of L, Ω and c, and the parameters that come nearest.

Each latent variable is stood in for by the first principal component of its children. Then all
variables have a covariance, and each equation is a regression. All of it follows the data's units.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gaussym.fitting.cells import ERRORS, INTERCEPTS, Cells
from gaussym.fitting.likelihood import solved
from gaussym.fitting.patterns import Floats, Normal, Places

_ATTEMPTS = 10
_FEW_PARAMETERS = 100
_OWN_SHARE = 0.25
"""The part of a stand-in's variance that is its own, so that no two of them are collinear."""


class Guess(NamedTuple):
    """A value for each of the cells, and a standard deviation for each variable."""

    cells: Cells
    values: Floats
    units: Floats


def guess(cells: Cells, observed: Normal, is_undirected: bool) -> Guess:
    values, _ = cells.formulas(np.zeros(cells.formulas.uses.shape[1]))
    values[cells.free] = np.nan
    # In these, NaN marks a free cell.
    structure, errors, _ = cells.matrices(values)
    slopes = -structure
    np.fill_diagonal(slopes, 0)
    covariance = _completed(slopes, errors, cells.observed, observed.covariance)
    variances, means = covariance.diagonal(), np.zeros(cells.size)
    means[cells.observed] = observed.mean
    if is_undirected:  # L and Ω are both K
        structure = errors = np.diag(1 / variances)
    else:
        structure, errors = _regressions(slopes, covariance)
    intercepts = np.zeros(structure.shape)
    intercepts[:, 0] = structure @ means
    guessed = np.array([structure, errors, intercepts])[cells.part, cells.row, cells.column]
    return Guess(cells, guessed, np.sqrt(variances))


def starts(guesses: Sequence[Guess], positive: NDArray[np.bool_]) -> Iterator[Floats]:
    """The parameters nearest to the guesses, and then to ever more distant variants of them."""
    first = 0.5 + 0.1 * np.cos(np.arange(len(positive)))  # unequal, lest a − b be 0
    yield _nearest(guesses, first, positive)
    random = np.random.default_rng(0)
    # A large model takes long to fail, and chance seldom gives all its parts a good start.
    for attempt in range(1, _ATTEMPTS if len(first) <= _FEW_PARAMETERS else 3):
        varied = []
        for cells, values, units in guesses:
            is_link = (cells.row != cells.column) & (cells.part != INTERCEPTS)
            factors = random.normal(0.5, 0.1 * attempt, len(values))
            # A factor whose marker is poor may have been guessed upside down.
            factors *= random.choice([1, -1], cells.size)[cells.column]
            # Weak links and large variances make V positive definite.
            factors[cells.part == ERRORS] *= attempt % 2 / 2
            varied.append(Guess(cells, np.where(is_link, factors, 1) * values, units))
            varied[-1].values[~is_link & (cells.part == ERRORS)] *= 1 + attempt / 2
        yield _nearest(varied, first * random.lognormal(0, attempt / 4, len(first)), positive)


def _completed(slopes: Floats, errors: Floats, observed: Places, covariance: Floats) -> Floats:
    """The covariance of all variables, with stand-ins for the latent ones."""
    whole, links = np.zeros(slopes.shape), 1.0 * (slopes != 0)
    whole[observed[:, None], observed] = covariance
    while len(waiting := (whole.diagonal() == 0).nonzero()[0]):
        is_done = whole.diagonal() > 0
        # Children come before their parents, as far as loops allow.
        lacking = np.where(is_done @ links, ~is_done @ links, len(whole))
        j = waiting[lacking[waiting].argmin()]
        (children,) = (links[:, j] * is_done).nonzero()
        if not len(children):
            whole[j, j] = 1
            continue
        deviations = np.sqrt(whole.diagonal()[children])
        rows = whole[children] / deviations[:, None]
        sizes, axes = np.linalg.eigh(rows[:, children] / deviations)
        row = axes[:, -1] @ rows * np.sqrt((1 - _OWN_SHARE) / sizes[-1])
        unit = _unit(slopes[children, j], errors[j, j], row[children] / deviations, deviations)
        whole[j] = whole[:, j] = row * unit
        whole[j, j] = unit**2
    return whole


def _unit(loadings: Floats, variance: float, correlations: Floats, deviations: Floats) -> float:
    """A stand-in's standard deviation and sign, which suit its fixed loadings or its variance."""
    sizes = np.copysign(np.maximum(abs(correlations), 0.2), correlations) * deviations
    if (is_fixed := ~np.isnan(loadings)).any():
        units = sizes[is_fixed] / loadings[is_fixed]
        return float(units[abs(units).argmin()])
    return float(np.copysign(np.sqrt(variance), sizes[0]) if variance > 0 else sizes[0])


def _regressions(slopes: Floats, covariance: Floats) -> tuple[Floats, Floats]:
    """L and Ω, from the regression of each variable on the parents whose slopes are free."""
    is_free, has_parents = np.isnan(slopes), (slopes != 0).any(axis=1)
    structure = np.eye(len(slopes)) - np.where(is_free, 0, slopes)
    # Simple regressions are right for most rows, and take no loop.
    simple = structure @ covariance / covariance.diagonal()
    several = np.flatnonzero(is_free.sum(axis=1) > 1)
    simple[several] = 0
    structure -= simple * is_free
    for i in several:
        rows = covariance[is_free[i]]
        structure[i, is_free[i]] = -solved(rows[:, is_free[i]], rows @ structure[i], 1e-6)
    left = ((structure @ covariance) * structure).sum(axis=1)
    errors = covariance * np.outer(~has_parents, ~has_parents)
    np.fill_diagonal(errors, np.minimum(left, covariance.diagonal()))
    return structure, errors


def _nearest(guesses: Sequence[Guess], point: Floats, positive: NDArray[np.bool_]) -> Floats:
    """Least squares in the free cells, each in its own unit, by the Gauss–Newton method."""

    def misses(point: Floats) -> tuple[Floats, Floats]:
        residuals, jacobians = [], []
        for cells, wanted, units in guesses:
            values, slopes = cells.formulas(point)
            across = units[cells.column]
            # A mean says little about a parameter that stands elsewhere too.
            sizes = units[cells.row] * np.choose(cells.part, [1 / across, across, 1e3])
            residuals.append(((wanted - values) / sizes)[cells.free])
            jacobians.append((slopes / sizes[:, None])[cells.free])
        return np.concatenate(residuals), np.concatenate(jacobians)

    is_linear = not positive.any() and not any(x.cells.formulas.curved for x in guesses)
    if is_linear:
        residuals, jacobian = misses(0 * point)
        return solved(jacobian.T @ jacobian, residuals @ jacobian, 1e-9)
    residuals, jacobian = misses(point)
    for _ in range(100):
        step = solved(jacobian.T @ jacobian, residuals @ jacobian, 1e-6)
        if not abs(jacobian @ step).max(initial=0) > 0.01:
            break
        for _ in range(100):
            trial = np.where(positive, np.maximum(point + step, point / 100), point + step)
            new, slopes = misses(trial)
            if new @ new < residuals @ residuals:
                break
            step /= 2
        else:
            break
        point, residuals, jacobian = trial, new, slopes
    return point
