"""The equations L x = c + e, e ~ N(0, Ω), that stand behind every Gaussian."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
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
    block,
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
    zeros,
)
from gaussym.errors import ImproperError, ModelError, SingularMatrixError, listing
from gaussym.model.declarations import Declarations
from gaussym.model.infinite import finite_values, infinite_rows, is_infinite, without_rows
from gaussym.model.moments import exact_combinations
from gaussym.model.undirected import Undirected

ALL = slice(None)
ERRORS = "the error covariance"
NOTHING_DECLARED = Declarations()

Cells: TypeAlias = Mapping[tuple[int, int], Value]


@dataclass(frozen=True, eq=False)
class System:
    """Invertible L, symmetric Ω and the column c, without names on them. Row i goes with xᵢ.

    A `stored` system comes from a file, which opens even if its Ω is no covariance, or awaits its
    total variances. That is checked when a moment is derived from it. The `declarations` go with
    every system made from this one.

    The errors of the `flat` variables' equations have infinite variance, and `finite_errors` is Ω
    with zeros for them. An `undirected` system is stated by its precision. Its equations give the
    right distribution, but have no causal meaning. Exact equations may follow them.
    """

    names: tuple[str, ...]
    structure: Matrix
    finite_errors: Matrix
    intercepts: Matrix
    stored: bool = field(default=False, kw_only=True)
    flat: frozenset[str] = field(default=frozenset(), kw_only=True)
    undirected: Undirected | None = field(default=None, kw_only=True)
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
        flat: Iterable[int] = (),
    ) -> System:
        """The system, unless it does not describe a distribution. Messages call Ω `what`.

        The errors of the `flat` rows have infinite variance, whatever Ω has for them.
        """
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
        structure, errors, intercepts = _declared(declarations, structure, errors, intercepts)
        if rows := set(flat):
            errors = without_rows(errors, rows)
        check = check_symmetric if stored else check_covariance
        check(
            errors,
            f"{what} that the total variances leave" if declarations.variances else what,
            names,
        )
        # The means keep their own generators, so that the covariances do not pay for them.
        structure, errors = together(structure.named(None), errors.named(None))
        _check_solvable(structure, names)
        intercepts = intercepts.named(None).to_backend(structure.backend)
        return cls(
            names,
            structure,
            errors,
            intercepts,
            stored=stored,
            declarations=declarations,
            flat=frozenset(names[i] for i in rows),
        )

    @classmethod
    def from_precision(
        cls,
        names: tuple[str, ...],
        precision: Matrix,
        mean: Matrix,
        declarations: Declarations = NOTHING_DECLARED,
    ) -> System:
        """The undirected system with this K and μ, unless K is no precision."""
        undirected = Undirected.checked(names, *_declared(declarations, precision, mean))
        structure, errors, intercepts, rows = undirected.equations()
        flat = frozenset(names[i] for i in rows)
        return cls(
            names,
            structure,
            errors,
            intercepts,
            declarations=declarations,
            flat=flat,
            undirected=undirected,
        )

    @classmethod
    def from_cells(
        cls,
        names: Sequence[str],
        coefficients: Cells,
        errors: Cells,
        intercepts: Cells,
        backend: BackendLike,
        *,
        stored: bool = False,
    ) -> System:
        """x = B x + c + e, from the entries of B, Ω and c. A variance may be infinite."""
        size = len(names)
        if flat := {i for (i, j), x in errors.items() if i == j and is_infinite(x)}:
            errors = {cell: x for cell, x in errors.items() if flat.isdisjoint(cell)}
        # Reading Ω beside B, as one matrix, puts both over the same parameters without converting.
        stacked = {**coefficients, **{(i, size + j): x for (i, j), x in errors.items()}}
        both = Matrix.from_entries((size, 2 * size), stacked, backend)
        structure = identity(size, both.backend) - both.take(ALL, slice(size))
        column = Matrix.from_entries((size, 1), intercepts, both.backend)
        spread = both.take(ALL, slice(size, None))
        return cls.checked(tuple(names), structure, spread, column, stored=stored, flat=flat)

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(self.names)}

    @cached_property
    def parameters(self) -> frozenset[str]:
        return frozenset(name for matrix in self.matrices for name in matrix.parameters)

    @cached_property
    def parents(self) -> list[list[int]]:
        """For each variable, the others that stand in its equation."""
        parents: list[list[int]] = [[] for _ in self.names]
        for i, j in self.structure.nonzero():
            if i != j:
                parents[i].append(j)
        return parents

    @cached_property
    def flat_rows(self) -> list[int]:
        return sorted(self.index[name] for name in self.flat)

    @property
    def errors(self) -> Matrix:
        """Ω, for what cannot allow for flat priors, and so must refuse them."""
        if self.flat:
            names = listing(self.names[i] for i in self.flat_rows)
            cause = "K is singular" if self.undirected else f"the prior of {names} is flat"
            remedy = (
                "add a multiple of I to K" if self.undirected else "write N(0, v) for N(0, inf)"
            )
            raise ImproperError(f"this needs finite variances, but {cause}; {remedy}")
        return self.finite_errors

    @property
    def matrices(self) -> tuple[Matrix, Matrix, Matrix]:
        """All the formulas: L, the finite part of Ω, and c."""
        return self.structure, self.finite_errors, self.intercepts

    @property
    def added(self) -> tuple[Matrix, Matrix]:
        """The rows of L and of c that follow those of an undirected model."""
        rows = slice(len(self.undirected.rows if self.undirected else self.names), None)
        return self.structure.take(rows), self.intercepts.take(rows)

    @cached_property
    def as_stated(self) -> tuple[Matrix, Matrix, Matrix]:
        """The `matrices`; but for an undirected model's rows, I, K and μ in place of L, Ω and c."""
        return self.undirected.stated(*self.added) if self.undirected else self.matrices

    def ancestral(self, names: Sequence[str]) -> System:
        """The equations of these variables and their ancestors, which settle their distribution."""
        if len(set(names)) == len(self.names):
            return self
        kept = self.ancestors([self.index[name] for name in names])
        if len(kept) == len(self.names):
            return self
        parts = self.structure.take(kept, kept), self.finite_errors.take(kept, kept)
        if 2 * len(kept) < len(self.names):
            parts = compact(parts[0]), compact(parts[1])
        structure, errors = together(*parts)
        names, intercepts = tuple(self.names[i] for i in kept), self.intercepts.take(kept)
        return System(
            names,
            structure,
            errors,
            intercepts,
            stored=self.stored,
            declarations=self.declarations,
            flat=self.flat.intersection(names),
            undirected=self.undirected.take(kept) if self.undirected else None,
        )

    def ancestors(self, start: Sequence[int]) -> list[int]:
        """These variables and all that they depend on; if undirected, all joined to them."""
        links = self.undirected.links(self.added[0]) if self.undirected else self.structure
        return dependencies(links, start)

    def extended(self, names: Sequence[str], rows: Matrix, constants: Matrix) -> System:
        """The system with further variables, which the exact equations rows·x = constants give."""
        if not names:
            return self
        size, count, backend = len(self.names), len(names), self.structure.backend
        beside = zeros(size, count, backend)
        structure, errors = together(
            block([[self.structure, beside], [rows]]),
            block([[self.finite_errors, beside], [zeros(count, size + count, backend)]]),
        )
        _check_solvable(rows.take(ALL, slice(size, None)), tuple(names))
        return replace(
            self,
            names=(*self.names, *names),
            structure=structure,
            finite_errors=errors,
            intercepts=block([[self.intercepts], [constants]]),
        )

    def restated(
        self, undirected: Undirected, added: Sequence[Matrix], declarations: Declarations
    ) -> System:
        """The undirected system with another K and μ, and other `added` equations."""
        size = len(undirected.rows)
        field = System.from_precision(self.names[:size], *undirected, declarations)
        return field.extended(self.names[size:], *_declared(declarations, *added))

    def normalized(self) -> System:
        """The same equations, each solved for its own variable: row i is divided by L[i, i].

        A row with a 0 there stays as it is.
        """
        field, (values,) = unify(self.structure)
        if all(i in row and field.equal(row[i], field.one) for i, row in enumerate(values.rows)):
            return self
        own = (self.structure.scalar(i, i) for i in range(len(self.names)))
        scale = diagonal([1 / x if x else 1 for x in own], field.backend)
        structure, errors = together(scale @ self.structure, congruence(scale, self.finite_errors))
        intercepts = scale @ self.intercepts
        return replace(self, structure=structure, finite_errors=errors, intercepts=intercepts)

    def subs(self, values: Mapping[str, Value]) -> System:
        """The system at other values. One that makes a variance infinite makes its error flat."""
        structure, errors, intercepts = self.matrices
        stated = (*self.undirected, *self.added) if self.undirected else (structure, intercepts)
        finite = finite_values(values, errors, *stated, *self.declarations.variances.values())
        declarations = self.declarations.subs(finite, self)
        if self.undirected:
            precision, mean, *added = (accepting(m, values).subs(finite) for m in stated)
            return self.restated(Undirected(precision, mean), added, declarations)
        flat = self.flat_rows
        if infinite := values.keys() - finite.keys():
            flat = flat + infinite_rows(errors, infinite)
            errors = without_rows(errors, flat)
        matrices = (accepting(m, values).subs(finite) for m in (structure, errors, intercepts))
        return System.checked(self.names, *matrices, declarations=declarations, flat=flat)

    def declaring(self, declarations: Declarations) -> System:
        """The same equations under these declarations, so that √(σ²) may become σ."""
        if declarations == self.declarations:
            return self
        if self.undirected:
            return self.restated(self.undirected, self.added, declarations)
        return System.checked(
            self.names,
            *self.matrices,
            stored=self.stored,
            declarations=declarations,
            flat=self.flat_rows,
        )

    def relations(self, among: Sequence[int]) -> tuple[Matrix, Matrix]:
        """A basis R x[among] = r of the relations that hold without error among some variables."""
        # A finite precision leaves every combination of its variables some variance.
        loose = self.undirected.rows if self.undirected else self.flat_rows
        field, (structure, errors) = unify(self.structure, self.finite_errors)
        exact = exact_combinations(structure, errors, among, loose)
        if not exact.rows:
            return wrap(exact.zeros(0, len(among))), wrap(exact.zeros(0, 1))
        weights = exact @ structure.columns(among)
        true_weights = (field.zero if field.is_zero(x) else x for x in weights.entries())  # sin(π)
        return wrap(weights.refilled(field, true_weights)), wrap(exact) @ self.intercepts


def _declared(declarations: Declarations, *matrices: Matrix) -> Sequence[Matrix]:
    if not (declared := declarations.known | declarations.positive):
        return matrices
    return [assuming_positive(accepting(x, declared), declarations.positive) for x in matrices]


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
