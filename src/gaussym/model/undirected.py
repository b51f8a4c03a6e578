"""A Gaussian that is stated by its precision matrix: a Markov random field."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from gaussym.algebra import (
    Matrix,
    block,
    check_covariance,
    check_order,
    check_symmetric,
    diagonal,
    identity,
    others,
    row_basis,
    together,
    zeros,
)
from gaussym.errors import ModelError


class Undirected(NamedTuple):
    """The density exp(−½ (x − μ)ᵀ K (x − μ)), for a semidefinite K and without names."""

    precision: Matrix
    mean: Matrix

    @classmethod
    def checked(cls, names: tuple[str, ...], precision: Matrix, mean: Matrix) -> Undirected:
        """The field of these variables, unless K is no precision or the mean does not fit it."""
        _check_precision(precision, names)
        if mean.shape != (len(names), 1):
            shape = "{}×{}".format(*mean.shape)
            raise ModelError(
                f"the mean has shape {shape}; give one value for each of the {len(names)} variables"
            )
        for axis in precision.row_names, precision.column_names, mean.row_names:
            check_order(names, axis)
        return cls(precision.named(None), mean.named(None).to_backend(precision.backend))

    @property
    def rows(self) -> range:
        """The places of the field's variables in its system. Expressions in them come after."""
        return range(self.precision.shape[0])

    def take(self, places: Sequence[int]) -> Undirected:
        """The field of some whole components of the graph."""
        kept = [i for i in places if i in self.rows]
        return Undirected(self.precision.take(kept, kept), self.mean.take(kept))

    def stated(self, rows: Matrix, constants: Matrix) -> tuple[Matrix, Matrix, Matrix]:
        """I, K and μ, each followed by its part of some exact equations rows·x = constants."""
        backend = self.precision.backend
        structure = _above(identity(len(self.rows), backend), rows)
        return structure, self.links(zeros(*rows.shape, backend)), block([[self.mean], [constants]])

    def links(self, rows: Matrix) -> Matrix:
        """K, followed by the rows of further equations."""
        return _above(self.precision, rows)

    def equations(self) -> tuple[Matrix, Matrix, Matrix, list[int]]:
        """L, Ω, c and the flat rows of equations that have this density.

        A regular K gives K x = K μ + e with e ~ N(0, K). A singular K leaves x free along its null
        space. Then the first variables that settle a point of that space get flat priors, and the
        others keep their equations.

        >>> walk = Undirected(Matrix([["k", "-k"], ["-k", "k"]]), Matrix([0, 0]))
        >>> structure, errors, _, flat = walk.equations()
        >>> structure == [[1, 0], ["-k", "k"]], errors == [[0, 0], [0, "k"]], flat
        (True, True, [0])
        """
        structure = errors = self.precision
        if flat := row_basis(self.precision.null_space()):
            size, backend = self.precision.shape[0], self.precision.backend
            regular = set(others(size, flat))
            kept = diagonal([int(i in regular) for i in range(size)], backend)
            free = diagonal([int(i not in regular) for i in range(size)], backend)
            structure, errors = together(kept @ structure + free, kept @ errors @ kept)
        return structure, errors, structure @ self.mean, flat


def _above(square: Matrix, rows: Matrix) -> Matrix:
    """The square matrix that has these rows below the `square` one, and zeros beside that."""
    if not rows.shape[0]:
        return square
    return block([[square, zeros(square.shape[0], rows.shape[0], square.backend)], [rows]])


def _check_precision(precision: Matrix, names: Sequence[str]) -> None:
    height, width = precision.shape
    if height != width:
        raise ModelError(f"K has shape {height}×{width}, but a precision must be square")
    try:
        check_covariance(precision, "K", names)
    except ModelError:
        check_symmetric(precision, "K", names)
        raise ModelError(
            "K is not positive semidefinite, so it is the precision of no distribution; make its "
            "diagonal larger, or its other entries smaller. If floats have rounded a singular K, "
            "give it exactly, as in gaussym.Matrix(whole_numbers) * 0.1"
        ) from None
