"""The entries and names of a matrix: how they go in, and how they come out."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeAlias, cast

from gaussym.algebra import subscripts
from gaussym.algebra.backend import Backend
from gaussym.algebra.domain import Row
from gaussym.algebra.evaluation.floats import to_floats
from gaussym.algebra.linalg import sparse
from gaussym.algebra.linalg.matrix import DomainMatrix
from gaussym.algebra.rational import conversion
from gaussym.algebra.rational.entry import Entry
from gaussym.algebra.rational.field import Element, Field
from gaussym.algebra.rational.reading import Value, read_values
from gaussym.algebra.registry import BackendLike, get_backend
from gaussym.algebra.scalar import Scalar, wrap_scalar
from gaussym.arguments import MAX_SIZE, Names, by_name, read_names, read_size
from gaussym.errors import ModelError
from gaussym.expressions.formula import Formula
from gaussym.resources.budget import derivation, reserve

if TYPE_CHECKING:
    from numpy.typing import NDArray

_MAX_SIDE = 4 * MAX_SIZE  # the matrices behind a model may be larger than the model


class Shaped(Protocol):
    """A `Matrix`, a NumPy array, a data frame or series, or a SymPy or SymEngine matrix."""

    @property
    def shape(self) -> tuple[int, ...]: ...


MatrixLike: TypeAlias = Shaped | Sequence[Value | Shaped | Sequence[Value]] | Value
"""A matrix of any library, or a list of rows. A flat list is a column, and one value is 1×1."""


class LabelledMatrix:
    """The part of `Matrix` that holds the entries, and reads them by position or by name."""

    __slots__ = ("_column_names", "_row_names", "_values")

    _values: DomainMatrix[Entry]
    _row_names: Names
    _column_names: Names

    def __init__(
        self,
        rows: MatrixLike,
        backend: BackendLike = None,
        row_names: Iterable[object] | None = None,
        column_names: Iterable[object] | None = None,
    ) -> None:
        if isinstance(rows, LabelledMatrix):
            source = rows if backend is None else rows.to_backend(backend)
        else:
            grid, width = subscripts.read_grid(rows)
            cells = {(i, j): x for i, row in enumerate(grid) for j, x in enumerate(row)}
            source = self.from_entries((len(grid), width), cells, backend)
            down, across = subscripts.labels_of(rows)
            row_names = subscripts.read_axis(row_names, down, len(grid), "row")
            column_names = subscripts.read_axis(column_names, across, width, "column")
        self._values = source._values
        self._row_names = read_names(row_names, len(self._rows), "row") or source._row_names
        self._column_names = read_names(column_names, self._width, "column") or source._column_names

    @classmethod
    def from_entries(
        cls,
        shape: tuple[int, int],
        entries: Mapping[tuple[int, int], Value],
        backend: BackendLike = None,
    ) -> Self:
        """The matrix with these entries, by (row, column), and zeros elsewhere.

        >>> import gaussym as gs
        >>> gs.Matrix.from_entries((1, 3), {(0, 2): "a"})
        [ 0  0  a ]
        """
        height, width = (read_size(n, "a matrix's size", most=_MAX_SIDE) for n in shape)
        if backend is None:
            owners = (x.field.backend for x in entries.values() if isinstance(x, Element))
            backend = next(owners, None)
        field, values = read_values(entries.values(), get_backend(backend))
        rows: list[Row[Entry]] = [{} for _ in range(height)]
        for (i, j), x in zip(entries, values, strict=True):
            if not (0 <= i < height and 0 <= j < width):
                raise ModelError(f"the entry ({i}, {j}) is outside a {height}×{width} matrix")
            if field.size(x):
                rows[i][j] = x
        return cls._wrap(DomainMatrix(field, rows, width))

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of columns."""
        return len(self._rows), self._width

    @property
    def backend(self) -> Backend[Any]:
        """The engine that holds the entries."""
        return self._field.backend

    @property
    def row_names(self) -> Names:
        """The name of each row, or None if the rows have none."""
        return self._row_names

    @property
    def column_names(self) -> Names:
        """The name of each column, or None if the columns have none."""
        return self._column_names

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names that occur in the entries."""
        generators = self._field.occurring(x for row in self._rows[::-1] for x in row.values())
        return tuple(str(g) for g in generators if isinstance(g, str))

    @property
    def accepted_parameters(self) -> frozenset[str]:
        """The names that `subs` takes: the matrix's own, and those of its model."""
        return self._field.known

    def __getitem__(self, key: Any) -> Any:
        """One entry as a SymPy expression or, for lists and slices, a `Matrix`."""
        if not isinstance(key, tuple):
            one_entry = self._width == 1 and not subscripts.is_several(key)
            key = key, 0 if one_entry else slice(None)
        if len(key) != 2:
            raise ModelError(f"a matrix takes a row and a column, not {len(key)} subscripts")
        if any(map(subscripts.is_several, key)):
            return self.take(*key)
        return self.scalar(*key).to_sympy()

    def __iter__(self) -> Iterator[Any]:
        """The entries of a column, or the rows of a wider matrix."""
        return (self[i] for i in range(len(self._rows)))

    def take(self, rows: object, columns: object = slice(None)) -> Self:
        """The submatrix on these rows and columns, each a list or a slice.

        >>> import gaussym as gs
        >>> gs.general("f", 3, 3).take([2], [0, 1])
        [ f31  f32 ]
        """
        down, across = self._select(rows, columns)
        row_names = subscripts.chosen(self._row_names, down)
        column_names = subscripts.chosen(self._column_names, across)
        return self._wrap(self._values.take(down, across), row_names, column_names)

    def scalar(self, row: object, column: object = 0) -> Scalar:
        """One entry as a `Scalar`, where `M[row, column]` gives SymPy.

        >>> import gaussym as gs
        >>> gs.ar1(1).covariance().scalar("x1", "x1")
        v2*(1 + a^2)
        """
        (i,), (j,) = self._select(row, column)
        return wrap_scalar(self._field, self._rows[i].get(j, self._field.zero))

    def nonzero(self) -> list[tuple[int, int]]:
        """The positions of the entries that are not 0, row by row.

        >>> import gaussym as gs
        >>> gs.identity(2).nonzero()
        [(0, 0), (1, 1)]
        """
        return [(i, j) for i, row in enumerate(self._rows) for j in sorted(row)]

    def entries(self) -> dict[tuple[int, int], Scalar]:
        """The entries that are not 0, by position; the inverse of `from_entries`.

        >>> import gaussym as gs
        >>> gs.Matrix([[0, "a"]]).entries()
        {(0, 1): a}
        """
        field, rows = self._field, self._rows
        return {(i, j): wrap_scalar(field, rows[i][j]) for i, j in self.nonzero()}

    def formulas(self) -> dict[tuple[int, int], Formula]:
        """The same entries as plain data. Shared entries give the same object.

        >>> import gaussym as gs
        >>> gs.Matrix([[0, "a/b"]]).formulas()[0, 1].parameters
        ('a', 'b')
        """
        cells = self.nonzero()
        stored = conversion.formulas(self._field, (self._rows[i][j] for i, j in cells))
        return dict(zip(cells, stored, strict=True))

    def size_in_terms(self) -> int:
        """The number of terms in all numerators.

        >>> import gaussym as gs
        >>> gs.Matrix([["a + b", "1/(1 - a)"]]).size_in_terms()
        3
        """
        return sum(map(self._field.size, self._entries()))

    def named(self, rows: Iterable[object] | None, columns: Iterable[object] | None = None) -> Self:
        """The same entries under these names; None removes them.

        >>> import gaussym as gs
        >>> gs.vector("m", 2).named(["x", "y"])["y"]
        m2
        """
        row_names = read_names(rows, len(self._rows), "row") or None
        column_names = read_names(columns, self._width, "column") or None
        return self._wrap(self._values, row_names, column_names)

    @derivation
    def to_backend(self, backend: BackendLike) -> Self:
        """The same matrix on another engine.

        >>> import gaussym as gs
        >>> gs.identity(2).to_backend("sympy").backend.name
        'sympy'
        """
        if (backend := get_backend(backend)) is self.backend:
            return self
        field = Field(backend, self._field.generators, self._field.known)
        return self._refilled(field, conversion.move(self._entries(), self._field, field))

    def to_sympy(self) -> Any:
        """The entries as a `sympy.Matrix`.

        >>> import gaussym as gs
        >>> gs.Matrix([["a^2", 0]]).to_sympy()
        Matrix([[a**2, 0]])
        """
        from gaussym.algebra.sympy_bridge import to_sympy_matrix

        return to_sympy_matrix(self.shape, self.formulas())

    @derivation
    def to_numpy(self, values: Mapping[Any, Value] | None = None) -> NDArray[Any]:
        """The matrix at these values, as floats. Terms that cancel cost no accuracy.

        >>> import gaussym as gs
        >>> gs.Matrix([["a^2", 1]]).to_numpy({"a": 0.5}).tolist()
        [[0.25, 1.0]]
        """
        import numpy

        reserve(8 * len(self._rows) * self._width)
        array = numpy.zeros(self.shape)
        floats = to_floats(self._field, self._entries(), by_name({} if values is None else values))
        down = [i for i, row in enumerate(self._rows) for _ in row]
        across = [j for row in self._rows for j in row]
        array[down, across] = floats
        return array

    def _sympy_(self) -> Any:
        """SymPy's functions convert their arguments with this, and need them immutable."""
        return self.to_sympy().as_immutable()

    def _symengine_(self) -> object:
        """Else SymEngine would use `_sympy_`, and take over mixed arithmetic."""
        return NotImplemented

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        """Floats if there are no parameters, and else SymPy expressions."""
        import numpy

        return numpy.array(self.to_sympy().tolist() if self.parameters else self.to_numpy(), dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        stored = conversion.formulas(self._field, self._entries())
        pattern = [list(row) for row in self._rows]
        names = self._row_names, self._column_names
        return self._unpickle, (self._field, pattern, stored, self._width, *names)

    @classmethod
    def _unpickle(
        cls,
        field: Field,
        pattern: list[list[int]],
        stored: list[Formula],
        width: int,
        *names: Names,
    ) -> Self:
        rows = sparse.refilled(field, pattern, conversion.restore(field, stored))
        return cls._wrap(DomainMatrix(field, rows, width), *names)

    @classmethod
    def _wrap(
        cls, values: DomainMatrix[Entry], row_names: Names = None, column_names: Names = None
    ) -> Self:
        """The `Matrix` of what an algorithm returned. Nothing is checked."""
        matrix = object.__new__(cls)
        matrix._values, matrix._row_names, matrix._column_names = values, row_names, column_names
        return matrix

    @property
    def _field(self) -> Field:
        return cast("Field", self._values.domain)

    @property
    def _rows(self) -> Sequence[Row[Entry]]:
        return self._values.rows

    @property
    def _width(self) -> int:
        return self._values.width

    def _entries(self) -> list[Entry]:
        return self._values.entries()

    def _refilled(self, field: Field, entries: Iterable[Entry]) -> Self:
        """The matrix with these entries in the places of its own."""
        values = self._values.refilled(field, entries)
        return self._wrap(values, self._row_names, self._column_names)

    def _select(self, rows: object, columns: object) -> tuple[Sequence[int], Sequence[int]]:
        return (
            subscripts.select(rows, self._row_names, len(self._rows), "row"),
            subscripts.select(columns, self._column_names, self._width, "column"),
        )
