"""The square-root smoother, which inverts no predicted covariance and subtracts none.

After a block of the filter, the last state is m + T z with standard normal sources z. Later
observations tell about the block only through z. So each state of the block is kept as its slopes
in z and an independent rest, and so are the sources that the block started from. Going back, the
smoothed z of one block gives its states, and the smoothed z of the block before it.
"""

from typing import NamedTuple

import numpy as np

from gaussym.algebra.evaluation.decimals import Array
from gaussym.bayes.kalman.square_root import (
    Block,
    SquareRootFilter,
    covariances_of,
    least_trusted,
    like,
    square,
    square_with,
    variances_of,
)


class SmoothedBlock(NamedTuple):
    """The means and covariances of a block in floats, and the [m | S] of its starting sources."""

    mean: Array
    covariance: Array
    sources: Array


class Link(NamedTuple):
    """A block's states and then its starting sources, given the observations up to its end."""

    recursion: SquareRootFilter
    steps: slice
    means: Array
    slopes: Array
    """The loadings on z."""
    state_rest: Array
    """The covariance of each state given z, in floats."""
    source_rest: Array
    """A root of the covariance of the starting sources given z."""
    filtered: tuple[Array, Array]
    """The variances and squared means of the states, which smoothing may cancel."""

    def smoothed(self, sources: Array, digits: int) -> SmoothedBlock | None:
        """From the smoothed [m | S] of z, which has so many digits. None if too many are lost."""
        shape = self.state_rest.shape[:2]
        count = shape[0] * shape[1]
        sources = like(self.slopes, sources)
        rows = self.slopes @ sources
        rows[:, 0] += self.means
        states = rows[:count].reshape(*shape, rows.shape[1])
        rest = self.state_rest.diagonal(axis1=1, axis2=2)
        variances = variances_of(states) + like(rows, rest)
        weights = (self.slopes[:count] ** 2).reshape(*shape, len(sources))
        for least in (
            least_trusted(*self.filtered, self.recursion.digits),
            least_trusted(weights.sum(axis=2), weights @ sources[:, 0] ** 2, digits),
        ):
            if not self.recursion.stand_out(states[:, :, 0] ** 2, variances, *least):
                return None
        root = square(np.hstack([rows[count:, 1:], self.source_rest]))
        return SmoothedBlock(
            states[:, :, 0].astype(float),
            covariances_of(states[:, :, 1:]) + self.state_rest,
            np.hstack([rows[count:, :1], root]),
        )


def link(recursion: SquareRootFilter, steps: slice, block: Block, width: int) -> tuple[Link, Array]:
    """The link of a block that started from so many sources, and the T of its last state."""
    count, size, columns = block.filtered.shape
    starting = like(block.filtered, np.eye(width, columns, k=1))
    rows = np.vstack([block.filtered.reshape(-1, columns), starting])
    # The innovations are independent, so one projection conditions on them all. A second one
    # removes what their rounding left.
    seen = block.variances != 0
    innovations = block.innovations[seen]
    for _ in range(2):
        rows -= (rows[:, 1:] @ innovations[:, 1:].T / block.variances[seen]) @ innovations
    root, slopes, rest = square_with(block.filtered[-1, :, 1:], rows[:, 1:])
    state_rest = covariances_of(rest[: count * size].reshape(count, size, columns - 1))
    source_rest = square(rest[count * size :])
    filtered = variances_of(block.filtered), block.filtered[:, :, 0] ** 2
    return Link(
        recursion, steps, rows[:, 0].copy(), slopes, state_rest, source_rest, filtered
    ), root
