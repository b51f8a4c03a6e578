"""A model at numbers for all its parameters, and its Fisher information there."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gaussym.algebra import Matrix, Value, accepted, diagonal_blocks, substituted
from gaussym.algebra.evaluation.decimals import Array, sparse_product
from gaussym.analysis.arrays import (
    EXACT,
    Arithmetic,
    NotPositiveDefiniteError,
    Scaled,
    clearly_positive,
)
from gaussym.analysis.observation import Observation
from gaussym.analysis.slopes import Part, slopes
from gaussym.arguments import by_name
from gaussym.errors import ModelError, SingularMatrixError, listing
from gaussym.expressions.arrays import spread
from gaussym.model.density.generalized_variance import generalized_variance
from gaussym.model.query import Query
from gaussym.model.system import System
from gaussym.resources.budget import reserve


class Estimates:
    """The equations and their slopes at some values, exactly, as seen through some variables.

    `slopes` is a column, in the order of the function of that name.
    """

    def __init__(
        self, observation: Observation, at: Mapping[Any, Value], variables: Sequence[str]
    ) -> None:
        names = [*observation.own_parameters, *observation.constants]
        given = spread(by_name(at), accepted(*observation.gaussian.system.matrices).union(names))
        if missing := [name for name in names if name not in given]:
            raise ModelError(f"no number is given for {listing(missing)}; add it to the values")
        self.values = {name: given[name] for name in names}
        self._count, self._scales = len(observation.parameters), len(observation.scales)
        self._cells = slopes(observation)
        column = {(k, 0): cell.value for k, cell in enumerate(self._cells)}
        self.slopes = self.put_in(
            Matrix.from_entries((len(column), 1), column, observation.backend)
        )
        # The system is left unchecked, since V can be positive definite where Ω is not.
        self.system = System(
            observation.system.names, *map(self.put_in, observation.system.matrices)
        )
        self._observed = [self.system.index[name] for name in variables]
        try:
            self._loops = _inverted_blocks(self.system.structure)
        except SingularMatrixError:
            if not observation.joint.undirected:
                raise
            raise SingularMatrixError(
                "K is singular at these values; put them into the model with subs(...) or --set, "
                "which gives the restricted information of the other parameters"
            ) from None

    def put_in(self, matrix: Matrix) -> Matrix:
        numbers = substituted(matrix, self.values)
        if left := numbers.parameters:
            raise ModelError(f"the values must be numbers, but one of them contains {left[0]}")
        return numbers

    @property
    def is_rational(self) -> bool:
        matrices = (*self.system.matrices, self.slopes)
        return all(x.constant is not None for m in matrices for x in m.formulas().values())

    def information(self, arithmetic: Arithmetic) -> Array:
        """The information, in the order of the model's parameters.

        A slope in one cell changes V by w·(u vᵀ + v uᵀ) and μ by m·u, where u and v are columns of
        U = [L⁻¹, V] on the observed rows. So all that is needed of K is Γ = Uᵀ K U.
        """
        size, cells = len(self.system.names), self._cells
        bytes_each = 8 if (arithmetic.digits or 0) <= 16 else 112 + (arithmetic.digits or 0) // 2
        reserve(bytes_each * (8 * size**2 + 4 * len(cells) ** 2))
        solved = self._solved(arithmetic)
        g, under = self._gram(arithmetic, solved)
        if not cells:
            return g[:0, :0]
        mean = arithmetic.shaken(solved @ arithmetic.read(self.system.intercepts))[:, 0]
        owner, part, u, j = np.array([cell[:4] for cell in cells]).T
        v = np.where(part == Part.STRUCTURE, size + j, j)
        s = arithmetic.read(self.slopes)[:, 0]
        steps = [np.choose(part, [-s, s / 2, 0 * s]), np.choose(part, [-s * mean[j], 0 * s, s])]
        (w, m), below = arithmetic.split(np.array(steps))
        uu, uv = g[np.ix_(u, u)], g[np.ix_(u, v)]
        pairs = np.outer(w, w) * (uu * g[np.ix_(v, v)] + uv * uv.T) + np.outer(m, m * under) * uu
        starts = np.searchsorted(owner, range(self._count))
        summed = np.add.reduceat(np.add.reduceat(arithmetic.shaken(pairs), starts), starts, axis=1)
        return arithmetic.joined(summed + summed.T, 2 * (below * under) ** 2)

    def own_information(self, arithmetic: Arithmetic) -> Array:
        """What the scales s leave of the information: I[θ, θ] − I[θ, s] I[s, s]⁻¹ I[s, θ]."""
        whole, k = self.information(arithmetic), self._scales
        if not k:
            return whole
        whitening, pivots = arithmetic.whitening(whole[:k, :k])
        cross = arithmetic.shaken(sparse_product(whitening, whole[:k, k:]))
        lost = sparse_product(cross.T / pivots, cross)
        left: Array = whole[k:, k:] - (lost + lost.T) / 2
        return left

    def _solved(self, arithmetic: Arithmetic) -> Array:
        """L⁻¹, block by block. No pivots are chosen, so the variables' units do not matter."""
        if arithmetic is EXACT:
            return EXACT.read(self.system.structure.inv())
        blocks, inverses = self._loops
        structure, inverse = arithmetic.read(self.system.structure), arithmetic.read(inverses)
        solved = 0 * inverse
        for rows in blocks:
            earlier = sparse_product(structure[rows], solved)
            own = inverse[np.ix_(rows, rows)]
            solved[rows] = arithmetic.shaken(inverse[rows] - own @ earlier)
        return solved

    def _gram(self, arithmetic: Arithmetic, solved: Array) -> Scaled:
        split, product, observed = arithmetic.split, arithmetic.product, self._observed
        loadings = product(split(solved[observed]), split(arithmetic.read(self.system.errors)))
        cross = arithmetic.joined(*product(loadings, split(solved.T)))
        precision = split(self._precision(arithmetic, cross[:, observed]))
        columns, below = split(np.hstack([solved[observed], cross]))
        return product((columns.T, below), product(precision, (columns, below)))

    def _precision(self, arithmetic: Arithmetic, covariance: Array) -> Array:
        if arithmetic is EXACT and clearly_positive(covariance):
            # Eliminating in the sparse equations is far quicker than sweeping V in fractions.
            return EXACT.read(Query(self.system, self._observed, []).precision())
        try:
            whitening, pivots = arithmetic.whitening(covariance)
        except NotPositiveDefiniteError as error:
            if error.position is not None:
                self._require_positive_minor(self._observed[: error.position + 1])
            raise
        return arithmetic.shaken(sparse_product(whitening.T / pivots, whitening))

    def _require_positive_minor(self, positions: list[int]) -> None:
        """Refuse if it was not rounding that kept the last of these pivots from being positive."""
        *earlier, last = names = [self.system.names[i] for i in positions]
        minor = generalized_variance(self.system, names)
        if minor and (minor.constant or minor.to_sympy()) > 0:
            return
        given = f" given {listing(earlier, 4)}" if earlier else ""
        raise SingularMatrixError(
            "V is not positive definite at these values, so there is no information: the variance "
            f"of {last}{given} is not above 0; check the error variances and covariances"
        ) from None


def _inverted_blocks(structure: Matrix) -> tuple[list[list[int]], Matrix]:
    """The blocks that make L lower triangular, and the exact inverse of its diagonal of blocks."""
    blocks = diagonal_blocks(structure)
    owner = {i: k for k, rows in enumerate(blocks) for i in rows}
    cells = {(i, j): x for (i, j), x in structure.entries().items() if owner[i] == owner[j]}
    try:
        return blocks, Matrix.from_entries(structure.shape, cells, structure.backend).inv()
    except SingularMatrixError:
        raise SingularMatrixError(
            "L is singular at these values, as when the coefficients of a feedback loop multiply "
            "to 1 or a given variable has no variance; choose values off this pole"
        ) from None
