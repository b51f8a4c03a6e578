"""The equations L x = c + e, e ~ N(0, Ω), that stand behind every Gaussian."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import TypeAlias

from gaussym.algebra import (
    BackendLike,
    Matrix,
    Value,
    accepting,
    assuming_positive,
    check_covariance,
    check_order,
    check_symmetric,
    compact,
    congruence,
    dependencies,
    diagonal,
    identity,
    together,
    unify,
    wrap,
)
from gaussym.errors import ModelError, SingularMatrixError, listing
from gaussym.model.declarations import Declarations
from gaussym.model.moments import exact_combinations

ALL = slice(None)
ERRORS = "the error covariance"
NOTHING_DECLARED = Declarations()

Cells: TypeAlias = Mapping[tuple[int, int], Value]


@dataclass(frozen=True, eq=False)
class System:
    """Invertible L, symmetric Ω and the column c, without names on them. Row i goes with xᵢ.

    A `stored` system comes from a file, which opens even if its Ω is no covariance. That is checked
    when a moment is derived from it. The `declarations` go with every system made from this one.
    """

    names: tuple[str, ...]
    structure: Matrix
    errors: Matrix
    intercepts: Matrix
    stored: bool = field(default=False, kw_only=True)
    declarations: Declarations = field(default=NOTHING_DECLARED, kw_only=True)

    @classmethod
    def checked(
        cls,
        names: tuple[str, ...],
        structure: Matrix,
        errors: Matrix,
        intercepts: Matrix,
        *,
        what: str = ERRORS,
        stored: bool = False,
        declarations: Declarations = NOTHING_DECLARED,
    ) -> System:
        """The system, unless it does not describe a distribution. Messages call Ω `what`."""
        size = len(names)
        for part, matrix, shape in (
            ("L", structure, (size, size)),
            (what, errors, (size, size)),
            ("the column of intercepts", intercepts, (size, 1)),
        ):
            if matrix.shape != shape:
                actual, needed = "{}×{}".format(*matrix.shape), "{}×{}".format(*shape)
                raise ModelError(f"{part} has shape {actual}, but {size} variables need {needed}")
        axes = [x for m in (structure, errors, intercepts) for x in (m.row_names, m.column_names)]
        for one, other in combinations([names, *filter(None, axes)], 2):
            check_order(one, other)
        if declared := declarations.known | declarations.positive:
            structure, errors, intercepts = (
                assuming_positive(accepting(matrix, declared), declarations.positive)
                for matrix in (structure, errors, intercepts)
            )
        check = check_symmetric if stored else check_covariance
        check(errors, what, names)
        # The means keep their own generators, so that the covariances do not pay for them.
        structure, errors = together(structure.named(None), errors.named(None))
        _check_solvable(structure, names)
        intercepts = intercepts.named(None).to_backend(structure.backend)
        return cls(names, structure, errors, intercepts, stored=stored, declarations=declarations)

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

    @cached_property
    def parameters(self) -> frozenset[str]:
        return frozenset(name for matrix in self.matrices for name in matrix.parameters)

    @property
    def matrices(self) -> tuple[Matrix, Matrix, Matrix]:
        return self.structure, self.errors, self.intercepts

    def ancestral(self, names: Sequence[str]) -> System:
        """The equations of these variables and their ancestors, which settle their distribution."""
        if len(set(names)) == len(self.names):
            return self
        kept = dependencies(self.structure, [self.index[name] for name in names])
        if len(kept) == len(self.names):
            return self
        parts = self.structure.take(kept, kept), self.errors.take(kept, kept)
        if 2 * len(kept) < len(self.names):
            parts = compact(parts[0]), compact(parts[1])
        structure, errors = together(*parts)
        names, intercepts = tuple(self.names[i] for i in kept), self.intercepts.take(kept)
        return System(names, structure, errors, intercepts, declarations=self.declarations)

    def normalized(self) -> System:
        """The same equations, each solved for its own variable: row i is divided by L[i, i].

        A row with a 0 there stays as it is.
        """
        field, (values,) = unify(self.structure)
        if all(i in row and field.equal(row[i], field.one) for i, row in enumerate(values.rows)):
            return self
        own = (self.structure.scalar(i, i) for i in range(len(self.names)))
        scale = diagonal([1 / x if x else 1 for x in own], field.backend)
        structure, errors = together(scale @ self.structure, congruence(scale, self.errors))
        return replace(self, structure=structure, errors=errors, intercepts=scale @ self.intercepts)

    def subs(self, values: Mapping[str, Value]) -> System:
        matrices = [accepting(m, values).subs(values) for m in self.matrices]
        return System.checked(
            self.names, *matrices, declarations=self.declarations.subs(values, self)
        )

    def declaring(self, declarations: Declarations) -> System:
        """The same equations under these declarations, so that √(σ²) may become σ."""
        if declarations == self.declarations:
            return self
        return System.checked(
            self.names, *self.matrices, stored=self.stored, declarations=declarations
        )

    def relations(self, among: Sequence[int]) -> tuple[Matrix, Matrix]:
        """A basis R x[among] = r of the relations that hold without error among some variables."""
        field, (structure, errors) = unify(self.structure, self.errors)
        exact = exact_combinations(structure, errors, among)
        if not exact.rows:
            return wrap(exact.zeros(0, len(among))), wrap(exact.zeros(0, 1))
        weights = exact @ structure.columns(among)
        true_weights = (field.zero if field.is_zero(x) else x for x in weights.entries())  # sin(π)
        return wrap(weights.refilled(field, true_weights)), wrap(exact) @ self.intercepts


def _check_solvable(structure: Matrix, names: tuple[str, ...]) -> None:
    field, (values,) = unify(structure)
    for part in values.diagonal_blocks():
        first = part[0]
        if len(part) == 1 and not field.is_zero(values.rows[first].get(first, field.zero)):
            continue
        square = structure.take(part, part)
        if square.rank() == len(part):
            continue
        free = square.null_space().take(ALL, [0])
        involved = listing(names[part[i]] for i, _ in free.nonzero())
        raise SingularMatrixError(
            f"L is singular: the equations do not determine {involved}; look for a feedback loop "
            "whose coefficients multiply to 1, or an equation that repeats others"
        )
