"""The equations L x = c + e, e ~ N(0, Ω), that stand behind every Gaussian."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from gaussym.algebra import forms
from gaussym.algebra.construction import accepting, compact, identity, together
from gaussym.algebra.layout import check_order
from gaussym.algebra.matrix import Matrix
from gaussym.algebra.registry import BackendLike
from gaussym.algebra.scalar import Scalar
from gaussym.algebra.values import Value
from gaussym.errors import ModelError, SingularMatrixError, listing

ALL = slice(None)

Cells: TypeAlias = Mapping[tuple[int, int], Value]


@dataclass(frozen=True, eq=False)
class System:
    """Invertible L, symmetric Ω and the column c, without names on them. Row i goes with xᵢ."""

    names: tuple[str, ...]
    structure: Matrix
    errors: Matrix
    intercepts: Matrix

    @classmethod
    def checked(
        cls, names: tuple[str, ...], structure: Matrix, errors: Matrix, intercepts: Matrix
    ) -> System:
        """The system, unless it does not describe a distribution."""
        size = len(names)
        for what, matrix, shape in (
            ("L", structure, (size, size)),
            ("the error covariance", errors, (size, size)),
            ("the column of intercepts", intercepts, (size, 1)),
        ):
            if matrix.shape != shape:
                actual, needed = "{}×{}".format(*matrix.shape), "{}×{}".format(*shape)
                raise ModelError(f"{what} has shape {actual}, but {size} variables need {needed}")
        for given in (errors.row_names, errors.column_names, intercepts.row_names):
            check_order(names, given)
        check_covariance(errors, "the error covariance", names)
        # The means keep their own generators, so that the covariances do not pay for them.
        structure, errors = together(structure.named(None), errors.named(None))
        _check_solvable(structure, names)
        return cls(names, structure, errors, intercepts.named(None).to_backend(structure.backend))

    @classmethod
    def from_cells(
        cls,
        names: Sequence[str],
        coefficients: Cells,
        errors: Cells,
        intercepts: Cells,
        backend: BackendLike,
    ) -> System:
        """x = B x + c + e, from the entries of B, Ω and c."""
        size = len(names)
        # Reading Ω beside B, as one matrix, puts both over the same parameters without converting.
        stacked = {**coefficients, **{(i, size + j): x for (i, j), x in errors.items()}}
        both = Matrix.from_entries((size, 2 * size), stacked, backend)
        structure = identity(size, both.backend) - both.take(ALL, slice(size))
        column = Matrix.from_entries((size, 1), intercepts, both.backend)
        return cls.checked(tuple(names), structure, both.take(ALL, slice(size, None)), column)

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(self.names)}

    @property
    def matrices(self) -> tuple[Matrix, Matrix, Matrix]:
        return self.structure, self.errors, self.intercepts

    def ancestral(self, names: Sequence[str]) -> System:
        """The equations of these variables and their ancestors, which settle their distribution."""
        kept = forms.dependencies(self.structure, [self.index[name] for name in names])
        if len(kept) == len(self.names):
            return self
        parts = self.structure.take(kept, kept), self.errors.take(kept, kept)
        if 2 * len(kept) < len(self.names):
            parts = compact(parts[0]), compact(parts[1])
        structure, errors = together(*parts)
        return System(
            tuple(self.names[i] for i in kept), structure, errors, self.intercepts.take(kept)
        )

    def subs(self, values: Mapping[str, Value]) -> System:
        return System.checked(
            self.names, *(accepting(m, values).subs(values) for m in self.matrices)
        )

    def relations(self, among: Sequence[int]) -> tuple[Matrix, Matrix]:
        """A basis R x[among] = r of the relations that hold without error among some variables.

        λᵀL x = λᵀc + λᵀe is one if Ω λ = 0 and λᵀL is 0 at the other variables.
        """
        rows = others(len(self.names), forms.lone_diagonal(self.errors))
        exact, structure = self.errors.take(rows, rows).null_space(), self.structure.take(rows)
        if exact.shape[1]:
            hidden = structure.take(ALL, others(len(self.names), among))
            exact = exact @ (hidden.T @ exact).null_space()
        weights = exact.T @ structure.take(ALL, among)
        cells = {cell: x for cell, x in weights.entries().items() if x}  # sin(π) is no weight
        return Matrix.from_entries(
            weights.shape, cells, weights.backend
        ), exact.T @ self.intercepts.take(rows)


def others(size: int, positions: Iterable[int]) -> list[int]:
    """The positions below `size` but for these."""
    return sorted(set(range(size)).difference(positions))


def check_covariance(matrix: Matrix, what: str, names: Sequence[str] | None = None) -> None:
    """Refuse a matrix that is not square and symmetric, or has a negative number as a variance."""
    height, width = matrix.shape
    if height != width:
        raise ModelError(f"{what} has shape {height}×{width}, but a covariance must be square")
    labels = names or [f"row {i}" for i in range(height)]
    if matrix != matrix.T:
        i, j = next(cell for cell, x in (matrix - matrix.T).entries().items() if x)
        one, other = matrix.scalar(i, j), matrix.scalar(j, i)
        fault = f"are {one} one way and {other} the other"
        if one.constant and other.constant and abs(one.constant / other.constant - 1) < 1e-9:
            fault = "differ by rounding; pass (S + S.T)/2"
        raise ModelError(
            f"{what} is not symmetric: its entries for {labels[i]} and {labels[j]} {fault}"
        )
    for (i, j), x in matrix.entries().items():
        if i == j and (value := x.constant if x.field.calls == () else _number(x)) and value < 0:
            raise ModelError(f"in {what}, the variance of {labels[i]} is negative: {x}")


def _number(x: Scalar) -> float | None:
    return None if x.parameters else x.to_float()


def _check_solvable(structure: Matrix, names: tuple[str, ...]) -> None:
    diagonal = {i for (i, j), x in structure.entries().items() if i == j and x}
    for part in forms.diagonal_blocks(structure):
        if (
            part[0] in diagonal
            if len(part) == 1
            else structure.take(part, part).rank() == len(part)
        ):
            continue
        free = structure.take(part, part).null_space().take(ALL, [0])
        involved = listing(names[part[i]] for i, _ in free.nonzero())
        raise SingularMatrixError(
            f"L is singular: the equations do not determine {involved}; look for a feedback loop "
            "whose coefficients multiply to 1, or an equation that repeats others"
        )
