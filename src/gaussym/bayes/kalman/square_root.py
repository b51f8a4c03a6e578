"""The square-root Kalman filter, in floats or in decimals of any precision.

A Gaussian vector is held as an array [m | S]: its mean, and its loadings on independent standard
normal sources, so that its covariance is S Sᵀ and no variance can be negative. A step maps the
state to the joint vector (yₜ, xₜ), and gives the new noise columns of its own. Conditioning on a
series then takes that row's projection out of all rows, as in modified Gram–Schmidt. After a block
of steps, a QR decomposition makes S square again.
"""

import math
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from gaussym.algebra.evaluation.decimals import FLOAT_DIGITS, Array, sparse_product

# Variances may span so many digits fewer than the arithmetic has, and means likewise.
_SPARE_FOR_VARIANCES = 7
_SPARE_FOR_MEANS = 6
_NEGLIGIBLE_VARIANCE = 1e-300
_UNCHANGED = 1e-13
_FEW_SERIES = 6

LOG_2PI = math.log(2 * math.pi)


class Estimates(NamedTuple):
    """The moments of xₜ, and log p(yₜ | y₁, …, yₜ₋₁), for t = 1..n along the first axis."""

    mean: Array
    covariance: Array
    log_likelihood: Array


class Block(NamedTuple):
    """Some steps of the filter, on the same sources."""

    innovations: Array
    """The [m | S] of each series' prediction less its value, given the series before it."""
    variances: Array
    """Their variances, and 0 where a value is missing."""
    filtered: Array
    """The [m | S] of each state."""


class SquareRootFilter(NamedTuple):
    """The step (yₜ, xₜ) = A xₜ₋₁ + b + G e, with e ~ N(0, I)."""

    transition: Array
    """A."""
    noise: Array
    """[b | G]."""
    floor: Array
    """For each state, a variance that its rounding errors need not be small against."""
    digits: int

    def at(self, which: int | None) -> "SquareRootFilter":
        """Of a filter whose arrays have points along their first axis, one; None adds that axis."""
        transition, noise, floor, digits = self
        return SquareRootFilter(transition[which], noise[which], floor[which], digits)

    def in_floats(self) -> "SquareRootFilter":
        arrays = (x.astype(float) for x in (self.transition, self.noise, self.floor))
        transition, noise, floor = arrays
        return SquareRootFilter(transition, noise, floor, FLOAT_DIGITS)

    @property
    def block_length(self) -> int:
        """Longer blocks share the cost of the QR decomposition, but make S wider."""
        height, size = self.transition.shape
        columns = max(size, 600 // (height + 1) if self.digits == FLOAT_DIGITS else 16)
        return max(1, min(128, columns // self.noise.shape[1]))

    def advance(self, state: Array, observations: Array, rotating: bool) -> Block | None:
        """Filter these steps from [m | S]. None if rounding may have cost too many digits.

        If it is `rotating`, a step may change to other sources, which is quicker for many series.
        """
        series = observations.shape[1]
        seen = ~np.isnan(observations)
        joints = self._noises(state.shape[1], np.where(seen, observations, 0))
        innovations = np.zeros(seen.shape, state.dtype)
        in_floats = state.dtype != object
        multiply = np.dot if in_floats else sparse_product
        at_once = rotating and in_floats and series > _FEW_SERIES
        condition = _condition_at_once if at_once else _condition
        current = np.zeros_like(joints[0, series:])
        current[:, : state.shape[1]] = state
        for joint, present, variances in zip(joints, seen.tolist(), innovations, strict=True):
            joint += multiply(self.transition, current)
            condition(joint, present, variances)
            current = joint[series:]
        filtered = joints[:, series:]
        if not self.is_accurate(
            state, filtered[:, :, 0], variances_of(filtered), innovations, observations
        ):
            return None
        return Block(joints[:, :series], innovations, filtered)

    def in_innovations(self, root: Array) -> "SquareRootFilter | None":
        """If a step leaves this S as it is, the filter whose state is the mean alone."""
        series = len(self.transition) - len(root)
        lower = square(np.hstack([self.transition @ root, self.noise[:, 1:]]))
        after = lower[series:, series:]
        later = square(np.hstack([self.transition @ after, self.noise[:, 1:]]))
        old, new = root @ root.T, after @ after.T
        scale = np.sqrt(old.diagonal() + 1e-4 * self.floor)  # A variance of 0 is not exact.
        # The innovations show a small variance between the axes, which the covariances would hide.
        first, second = (abs(x.diagonal()[:series]) for x in (lower, later))
        is_steady = (abs(new - old) <= _UNCHANGED * np.outer(scale, scale)).all()
        if not (is_steady and (abs(second - first) <= _UNCHANGED * first).all()):
            return None
        noise = np.hstack([self.noise[:, :1], lower[:, :series]])
        return self._replace(noise=noise, floor=self.floor + old.diagonal())

    def _noises(self, width: int, observations: Array) -> Array:
        """For each step, [b − (y, 0) | G] with G in the columns that belong to that step."""
        count, series = observations.shape
        height, sources = len(self.noise), self.noise.shape[1] - 1
        joints = np.zeros((count, height, width + count * sources), self.noise.dtype)
        columns = width + np.arange(count * sources).reshape(count, sources)
        joints[np.arange(count)[:, None], :, columns] = self.noise[:, 1:].T
        joints[:, :, 0] = self.noise[:, 0]
        if joints.dtype == object:
            observations = np.frompyfunc(lambda y: Decimal(str(y)), 1, 1)(observations)
        joints[:, :series, 0] -= observations
        return joints

    def is_accurate(
        self, state: Array, means: Array, variances: Array, innovations: Array, observations: Array
    ) -> bool:
        """Whether the results are large enough against the terms that cancelled to leave them."""
        series, seen, squares = observations.shape[1], ~np.isnan(observations), means**2
        if state.dtype != object and not (
            np.isfinite(variances + squares).all()
            and (innovations[seen] > _NEGLIGIBLE_VARIANCE).all()
        ):
            return False

        def terms(first: Array, later: Array, added: Array) -> Array:
            """The sums of the squared terms in each step's prediction."""
            before = np.vstack([first, later[:-1]])
            sums: Array = sparse_product(self.transition**2, before.T).T + added
            return sums

        of_means = terms(state[:, 0] ** 2, squares, self.noise[:, 0] ** 2)
        of_means[:, :series] += like(state, np.where(seen, observations, 0)) ** 2
        of_variances = terms(variances_of(state), variances, variances_of(self.noise))
        for_variances, for_means = least_trusted(of_variances, of_means, self.digits)
        # A mean may shrink over several steps, while the rounding of its early size stays.
        for_means = np.maximum.accumulate(for_means)
        return bool(
            (innovations > (for_variances + for_means)[:, :series])[seen].all()
        ) and self.stand_out(squares, variances, for_variances[:, series:], for_means[:, series:])

    def stand_out(
        self, squares: Array, variances: Array, for_variances: Array, for_means: Array
    ) -> bool:
        """Whether states with these squared means and variances reach what `least_trusted` asks."""
        number = Decimal if variances.dtype == object else float
        variances = variances + (self.floor + number(_NEGLIGIBLE_VARIANCE))
        return bool((variances >= for_variances).all() and (variances + squares >= for_means).all())


def square_root_filter(
    step: Array, design: Array, shocks: Array, errors: Array, digits: int
) -> SquareRootFilter:
    """The filter with the `joint_step` [b | A], the design H, and these roots of Q and R.

    Floats may have points along a first axis.
    """
    *points, series, count = errors.shape
    noise = np.zeros((*step.shape[:-1], 1 + count + shocks.shape[-1]), step.dtype)
    noise[..., :1], noise[..., :series, 1 : 1 + count] = step[..., :1], errors
    noise[..., :series, 1 + count :] = sparse_product(design, shocks)
    noise[..., series:, 1 + count :] = shocks
    floor = np.zeros(shocks.shape[:-1], step.dtype)
    if count < series:
        # A series without noise can leave a variance of 0, against which no error is small.
        for k in np.ndindex(*points):
            floor[k] = _first_variances(step[k][series:, 1:], shocks[k])
    return SquareRootFilter(step[..., 1:], like(step, noise), floor, digits)


def _first_variances(transition: Array, shocks: Array) -> Array:
    """The variance that each state gets from one step's noise, when that first reaches it."""
    variances: Array = (shocks**2).sum(axis=1)
    for _ in range(len(variances)):
        reached = sparse_product(transition**2, variances[:, None])[:, 0]
        new = (variances == 0) & (reached != 0)
        if not new.any():
            break
        variances[new] = reached[new]
    return variances


def least_trusted(variances: Array, squares: Array, digits: int) -> tuple[Array, Array]:
    """The least variances and squared means that keep six digits, from terms of these sizes."""
    ten = Decimal(10) if variances.dtype == object else 10.0
    return (
        variances * ten ** (_SPARE_FOR_VARIANCES - digits),
        squares * ten ** (2 * (_SPARE_FOR_MEANS - digits)),
    )


def like(model: Array, array: Array) -> Array:
    """An array of floats or of decimals, in the arithmetic of the model."""
    return np.asarray(np.frompyfunc(Decimal, 1, 1)(array)) if model.dtype == object else array


def variances_of(gaussians: Array) -> Array:
    """The diagonal of S Sᵀ, for each [m | S]."""
    loadings = gaussians[..., 1:]
    variances: Array = np.einsum("...i,...i->...", loadings, loadings)
    return variances


def covariances_of(roots: Array) -> Array:
    """Each S Sᵀ, rounded to floats that are exactly a covariance, from which a filter can go on.

    Rounding could make a singular one indefinite, so the variances are raised by more than that.
    """
    _, size, width = roots.shape
    products: Array = (roots @ roots.transpose(0, 2, 1)).astype(float)
    if size > 1:
        products = products / 2 + products.transpose(0, 2, 1) / 2
        products[:, range(size), range(size)] *= 1 + size * (width + 3) * np.finfo(float).eps
    return products


def log_densities(innovations: Array, variances: Array) -> Array:
    """For each step, Σ log N(innovation; 0, variance) over the variances that are not 0."""
    seen = variances != 0
    variances = np.where(seen, variances, like(variances, np.ones(1)))
    logs = np.vectorize(_log)(variances) if variances.dtype == object else np.log(variances)
    terms = LOG_2PI + logs + (innovations**2 / variances).astype(float)
    densities: Array = np.where(seen, terms / -2, 0.0).sum(axis=1)
    return densities


def _log(x: Decimal) -> float:
    """The logarithm of a number that may be beyond floats. `Decimal.ln` is many times slower."""
    exponent = x.adjusted()
    return math.log(x.scaleb(-exponent)) + exponent * math.log(10)


def _condition(joint: Array, present: list[bool], variances: Array) -> None:
    """Condition [m | S], in place, on those of its first rows that are present being 0.

    Each of these is left as it is given the ones before it.
    """
    for j, is_present in enumerate(present):
        if is_present:
            covariances = joint[j:, 1:].dot(joint[j, 1:])
            variances[j] = variance = covariances[0]
            if variance:
                later = joint[j + 1 :]
                later -= np.dot((covariances[1:] / variance)[:, None], joint[j : j + 1])


def _condition_at_once(joint: Array, present: list[bool], variances: Array) -> None:
    """The same by one QR decomposition, which is quicker for many series."""
    rows, state = np.flatnonzero(present), joint[len(present) :]
    count = len(rows)
    lower = square(np.vstack([joint[rows, 1:], state[:, 1:]]))
    if lower.shape[1] < count or not lower.diagonal()[:count].all():
        return  # The variances stay 0, which asks for more precision.
    variances[rows] = lower.diagonal()[:count] ** 2
    # In reverse order the matrix is upper triangular, so that the solver exchanges no rows.
    surprises = np.linalg.solve(lower[:count, :count][::-1, ::-1], joint[rows[::-1], 0])[::-1]
    joint[rows, 0] = surprises * lower.diagonal()[:count]
    state[:, 0] -= lower[count:, :count] @ surprises
    state[:, 1:] = 0
    state[:, 1 : 1 + lower.shape[1] - count] = lower[count:, count:]


def square(loadings: Array) -> Array:
    """A lower triangular T with T Tᵀ = S Sᵀ, and no more columns than rows. Floats may stack."""
    if loadings.dtype != object:
        return np.asarray(np.linalg.qr(loadings.swapaxes(-1, -2), mode="r")).swapaxes(-1, -2)
    return square_with(loadings, loadings[:0])[0]


def square_with(loadings: Array, others: Array) -> tuple[Array, Array, Array]:
    """T as for `square`; other rows' loadings on its sources; and what is left of these rows."""
    size = len(loadings)
    if loadings.dtype != object:
        directions, upper = np.linalg.qr(loadings.T)
        slopes = others @ directions
        return upper.T, slopes, others - slopes @ directions.T
    rest = np.vstack([loadings, others])
    lower = np.full((len(rest), size), Decimal(0))
    for k, row in enumerate(rest[:size]):
        if length := Decimal(row @ row).sqrt():
            direction = row / length
            lower[k:, k] = rest[k:] @ direction
            rest[k:] -= np.outer(lower[k:, k], direction)
    return lower[:size], lower[size:], rest[size:]
