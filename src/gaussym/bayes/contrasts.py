"""Observations of a quantity with a flat prior: some settle it, and the rest compare with those."""

from typing import NamedTuple

from gaussym.algebra import Matrix, diagonal, identity, others, row_basis


class Contrasts(NamedTuple):
    """For y = X θ + e, where the variance of θ has a part κ P∞ and κ grows without bound.

    The *anchors* are the first entries of y that P∞ reaches independently. They settle as much of
    θ as y can, and so tell nothing else. The *contrasts* are the other entries, less what the
    anchors give for them, and have a finite variance.

    >>> found = Contrasts.of(Matrix([1, 1, 2]), Matrix(1))
    >>> found.gain == [[1, 0, 0]], found.weights == [[-1, 1, 0], [-2, 0, 1]]
    (True, True)
    """

    gain: Matrix
    """The slopes of the mean of θ in the anchors, with columns of 0 for the other entries of y."""
    weights: Matrix
    """The contrasts are weights·y."""
    spread: Matrix
    """The variance of the anchors, over κ."""

    @classmethod
    def of(cls, design: Matrix, diffuse: Matrix) -> "Contrasts":
        cross, count = design @ diffuse, design.shape[0]
        anchors, unit = row_basis(cross), identity(count, design.backend)
        spread = cross.take(anchors) @ design.take(anchors).T
        gain = spread.solve(cross.take(anchors)).T @ unit.take(anchors)
        rest = others(count, anchors)
        return cls(gain, unit.take(rest) - design.take(rest) @ gain, spread)


def diffuse_part(like: Matrix, flat: list[int]) -> Matrix:
    """The P∞ of a covariance whose variances are infinite at these places."""
    return diagonal([int(i in flat) for i in range(like.shape[0])], like.backend)
