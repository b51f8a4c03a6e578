"""The operations of `Matrix`. They check their input, and `linalg` and `printing` do the work."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from numbers import Integral
from typing import TYPE_CHECKING, Any, cast

from gaussym.algebra import subscripts
from gaussym.algebra.domain import SingularError
from gaussym.algebra.folding import by_squaring
from gaussym.algebra.labelled import LabelledMatrix, MatrixLike
from gaussym.algebra.linalg.matrix import DomainMatrix
from gaussym.algebra.rational import conversion
from gaussym.algebra.rational.derivatives import differentiate
from gaussym.algebra.rational.entry import Entry
from gaussym.algebra.rational.field import Field
from gaussym.algebra.rational.joining import all_equal, join
from gaussym.algebra.rational.radicals import reduce_roots
from gaussym.algebra.rational.reading import Value
from gaussym.algebra.rational.substitution import substitute
from gaussym.algebra.registry import BackendLike
from gaussym.algebra.scalar import Scalar, reduced_scalar, wrap_scalar
from gaussym.arguments import Names, by_name, is_matrix, is_sequence, name_of, read_size
from gaussym.errors import ModelError, SingularMatrixError, listing
from gaussym.printing.display import Displayed
from gaussym.printing.json import Document, matrix_to_dict
from gaussym.printing.latex import matrix_latex, notebook_latex
from gaussym.printing.style import Form, Symbols, styled
from gaussym.printing.text import matrix_text
from gaussym.resources.budget import derivation

if TYPE_CHECKING:
    from gaussym.algebra.sympy_bridge import Expr
    from gaussym.expressions.formula import Formula
    from gaussym.expressions.tree import Node
    from gaussym.output.code.compiled import CompiledMatrix


class Matrix(LabelledMatrix, Displayed):
    """An immutable sparse matrix of rational functions in lowest terms.

    >>> A = Matrix([[1, "a"], ["b", 1]])
    >>> A.inv()[0, 1]
    -a/(-a*b + 1)
    >>> A @ A.inv() == [[1, 0], [0, 1]]
    True
    """

    __slots__ = ()
    __array_ufunc__ = None  # NumPy and SymPy then leave mixed arithmetic to this class
    _op_priority = 100.0
    _iterable = False  # SymPy then converts the whole matrix, and does not go through its rows

    @property
    def T(self) -> Matrix:
        """The transpose Aᵀ, with the names of rows and columns exchanged."""
        return wrap(self._values.T, self._column_names, self._row_names)

    def __neg__(self) -> Matrix:
        return wrap(-self._values, self._row_names, self._column_names)

    @derivation
    def __add__(self, other: MatrixLike) -> Matrix:
        other = self._coerce(other)
        if other.shape != self.shape:
            raise self._mismatch("add or subtract", other, "the shapes must be equal")
        _, (left, right) = unify(self, other)
        row_names = _agreed(self._row_names, other._row_names)
        column_names = _agreed(self._column_names, other._column_names)
        return wrap(left + right, row_names, column_names)

    __radd__ = __add__

    def __sub__(self, other: MatrixLike) -> Matrix:
        return self + -self._coerce(other)

    def __rsub__(self, other: MatrixLike) -> Matrix:
        return -self + self._coerce(other)

    @derivation
    def __matmul__(self, other: MatrixLike) -> Matrix:
        other = self._coerce(other)
        if self._width != len(other._rows):
            raise self._mismatch(
                "multiply", other, "the first needs a column per row of the second"
            )
        subscripts.check_order(self._column_names, other._row_names)
        _, (left, right) = unify(self, other)
        return wrap(left @ right, self._row_names, other._column_names)

    def __rmatmul__(self, other: MatrixLike) -> Matrix:
        return self._coerce(other) @ self

    @derivation
    def __mul__(self, value: Value) -> Matrix:
        field, (values, factor) = unify(self, Matrix([[self._factor(value)]], self.backend))
        weight = factor.rows[0].get(0, field.zero)
        scaled = conversion.once_each(
            lambda x: reduce_roots(field, field.multiply(weight, x)), values.entries()
        )
        return self._refilled(field, scaled)

    __rmul__ = __mul__

    def __truediv__(self, value: Value) -> Matrix:
        return self * (1 / self._factor(value))

    @derivation
    def __pow__(self, exponent: int) -> Matrix:
        """A product of `exponent` copies, or of the inverse if that is negative."""
        self._require_square("take a power of")
        if not isinstance(exponent, Integral):
            raise ModelError(f"the power of a matrix must be a whole number, not {exponent!r:.40}")
        if read_size(abs(int(exponent)), "the power") == 0:
            return wrap(self._values.identity(self._width))
        base = self.inv() if exponent < 0 else self
        return by_squaring(Matrix.__matmul__, base, abs(int(exponent)))

    @derivation
    def __eq__(self, other: object) -> bool:
        """Whether the shapes and entries are equal, on any two backends. Names do not count."""
        if not (isinstance(other, Matrix) or is_sequence(other) or hasattr(other, "tolist")):
            return NotImplemented
        other = self._coerce(cast("MatrixLike", other))
        if other.shape != self.shape:
            return False
        if self._field.calls or other._field.calls:
            difference = self - other
            return all(map(difference._field.is_zero, difference._entries()))
        if any(x.keys() != y.keys() for x, y in zip(self._rows, other._rows, strict=True)):
            return False
        cells = [(x[j], y[j]) for x, y in zip(self._rows, other._rows, strict=True) for j in x]
        return all_equal(self._field, other._field, cells)

    @derivation
    def inv(self) -> Matrix:
        """A⁻¹. Raises `SingularMatrixError`, naming dependent rows, if there is none.

        >>> Matrix([[1, "a"], [0, 1]]).inv()[0, 1]
        -a
        """
        inverse = self._solved("invert", self._values.inverse)
        return wrap(inverse, self._column_names, self._row_names)

    @derivation
    def solve(self, right: MatrixLike) -> Matrix:
        """The X with A X = B, for invertible A. This is quicker than `A.inv() @ B`.

        >>> Matrix([[1, "a"], [0, 2]]).solve([0, "c"]).T
        [ -a*c/2  c/2 ]
        """
        right = self._coerce(right)
        if len(right._rows) != len(self._rows):
            raise self._mismatch("solve with", right, "both need the same number of rows")
        subscripts.check_order(self._row_names, right._row_names)
        _, (left, given) = unify(self, right)
        solution = self._solved("solve with", lambda: left.solve(given))
        return wrap(solution, self._column_names, right._column_names)

    def det(self) -> Expr:
        """The determinant, as a SymPy expression.

        >>> import gaussym as gs
        >>> gs.symmetric("s", 2).det()
        s11*s22 - s12**2
        """
        return self.det_scalar().to_sympy()

    @derivation
    def det_scalar(self) -> Scalar:
        """The determinant, as a `Scalar`.

        >>> import gaussym as gs
        >>> gs.symmetric("s", 2).det_scalar()
        s11*s22 - s12^2
        """
        self._require_square("take the determinant of")
        return wrap_scalar(self._field, self._values.determinant())

    def trace(self) -> Expr:
        """Σ Aᵢᵢ, as a SymPy expression.

        >>> import gaussym as gs
        >>> gs.symmetric("s", 2).trace()
        s11 + s22
        """
        return self.trace_scalar().to_sympy()

    @derivation
    def trace_scalar(self) -> Scalar:
        """Σ Aᵢᵢ, as a `Scalar`.

        >>> import gaussym as gs
        >>> gs.diagonal(["a^2", 1]).trace_scalar()
        1 + a^2
        """
        self._require_square("take the trace of")
        diagonal = [row[i] for i, row in enumerate(self._rows) if i in row]
        return reduced_scalar(self._field, self._field.sum(diagonal))

    @derivation
    def rank(self) -> int:
        """The rank for generic values of the parameters.

        >>> Matrix([[1, "a"], ["a", "a^2"]]).rank()
        1
        """
        return self._values.rank()

    @derivation
    def null_space(self) -> Matrix:
        """A matrix N of independent columns that span the solutions of A x = 0.

        >>> Matrix([[1, "a"]]).null_space().T
        [ -a  1 ]
        """
        return wrap(self._values.null_space(), self._column_names)

    @derivation
    def diff(self, parameter: object) -> Matrix:
        """∂A/∂θ, entry by entry.

        >>> Matrix([["a^2", "b"]]).diff("a")
        [ 2*a  0 ]
        """
        return self._refilled(*differentiate(self._field, self._entries(), name_of(parameter)))

    @derivation
    def subs(self, values: Mapping[Any, Value]) -> Matrix:
        """The matrix with parameters replaced, all at once.

        A name that neither the matrix nor its model has is an error.

        >>> Matrix([["a + 2*b"]]).subs({"a": "b", "b": "a"})[0, 0]
        2*a + b
        """
        named = by_name(values, self._field.known)
        return self._refilled(*substitute(self._field, self._entries(), named))

    # Display, and other forms

    @classmethod
    def from_json(cls, text: str, backend: BackendLike = None) -> Matrix:
        """The matrix that `to_json` wrote, on any backend.

        >>> Matrix.from_json(Matrix([["1 - a^2", 0]]).to_json())
        [ 1 - a^2  0 ]
        """
        from gaussym.output.json import matrix_from_json

        return matrix_from_json(text, backend)

    def text(
        self,
        *,
        full: bool = False,
        form: Form | None = None,
        width: int | None = None,
        dots: bool | None = None,
        compact: bool | None = None,
    ) -> str:
        """A labelled table no wider than `width`, by default the terminal's.

        A table that is too wide is made compact: the common factor goes in front, zeros are dots,
        repeated parts get names, and a symmetric matrix may show one triangle. `compact=True`
        always does the first two, and `compact=False` none. Columns that still do not fit go on in
        further panels. A large matrix is abbreviated, unless `full` is set. Formulas are in the
        short form, or with `form="expanded"` in lowest terms.

        >>> print(Matrix([["a/v", 0, "1/v"]]).text(compact=True))
        1/v times
        [ a  .  1 ]
        """
        with styled(form):
            return matrix_text(self, full=full, width=width, dots=dots, compact=compact)

    def latex(
        self,
        *,
        form: Form | None = None,
        symbols: Symbols | None = None,
        factor: bool = False,
        dots: bool | None = None,
        labels: bool = False,
        compact: bool = False,
    ) -> str:
        r"""The whole matrix as LaTeX, without dollar signs.

        `factor` pulls out what all entries share, `dots` prints zeros as dots, and `labels` adds
        the names of the rows and columns. `compact` narrows the matrix for a page, as in `text`.
        `symbols` gives the LaTeX of some names, and `form` is as in `text`.

        >>> print(Matrix([["v2", 0, "a*v2"]]).latex(factor=True, dots=True, symbols={"v2": "v^2"}))
        v^2\,\left[\begin{array}{ccc}
        1 & \cdot & a
        \end{array}\right]
        """
        with styled(form, symbols):
            return matrix_latex(self, factor=factor, dots=dots, labels=labels, compact=compact)

    def to_dict(self) -> Document:
        """The shape, the names, and the entries that are not 0, as plain data.

        >>> Matrix([[0, "1 - a^2"]]).to_dict()["entries"]
        [[0, 1, '1 - a^2']]
        """
        return matrix_to_dict(self)

    def _latex(self, printer: object) -> str:
        """For `sympy.latex`, which does not convert its argument."""
        return self.latex()

    def _notebook_latex(self) -> str | None:
        return notebook_latex(self)

    def compile(self) -> CompiledMatrix:
        """A fast NumPy function of the parameters, by name.

        >>> Matrix([["a^2", 1]]).compile()(a=0.5).tolist()
        [[0.25, 1.0]]
        """
        from gaussym.output.code.compiled import compile_matrix

        return compile_matrix(self)

    def code(self, language: str) -> str:
        """Source that defines `evaluate`, in "python", "jax", "r", "c" or "stan".

        It is as accurate as `compile()`, or else reports failure.

        >>> "int evaluate(const double *parameters, double *result)" in Matrix(["a^2"]).code("c")
        True
        """
        from gaussym.output.code.export import matrix_code

        return matrix_code(self, language)

    def _split_factor(self) -> tuple[Scalar, Matrix]:
        """The factor that all entries share, and the matrix without it."""
        from gaussym.algebra.common_factor import split_common_factor

        return split_common_factor(self)

    def _short_forms(self, formulas: Iterable[Formula]) -> list[Node]:
        """The short forms of the entries in view, which share one bound on the work."""
        from gaussym.algebra.short.trees import short_trees

        return short_trees(formulas, self.backend)

    def _coerce(self, other: MatrixLike) -> Matrix:
        return other if isinstance(other, Matrix) else Matrix(other, self.backend)

    def _factor(self, value: Value) -> Scalar:
        if is_matrix(value):
            raise ModelError("* and / take one value; use @ for the product of two matrices")
        return Scalar(value, self.backend)

    def _mismatch(self, action: str, other: Matrix, rule: str) -> ModelError:
        shapes = " and ".join("{}×{}".format(*matrix.shape) for matrix in (self, other))
        return ModelError(f"cannot {action} matrices of shapes {shapes}: {rule}")

    def _require_square(self, action: str) -> None:
        if len(self._rows) != self._width:
            shape = "{}×{}".format(*self.shape)
            raise ModelError(f"cannot {action} a matrix of shape {shape}: it must be square")

    def _solved(
        self, action: str, compute: Callable[[], DomainMatrix[Entry]]
    ) -> DomainMatrix[Entry]:
        self._require_square(action)
        try:
            return compute()
        except SingularError:
            relation = self.T.null_space().take(slice(None), [0])
        rows = [(self._row_names or range(self._width))[i] for i, _ in relation.nonzero()]
        several = len(rows) > 1
        fault = f"rows {listing(rows)} are linearly dependent" if several else f"row {rows[0]} is 0"
        raise SingularMatrixError(f"the matrix is singular, so it has no inverse: {fault}")


wrap = Matrix._wrap


def unify(*matrices: Matrix) -> tuple[Field, list[DomainMatrix[Entry]]]:
    """One field for all the matrices, and each of them over it, for the algorithms."""
    field = join([matrix._field for matrix in matrices])
    return field, [
        DomainMatrix(field, m._rows, m._width)
        if field.holds_entries_of(m._field)
        else m._values.refilled(field, conversion.move(m._entries(), m._field, field))
        for m in matrices
    ]


def _agreed(left: Names, right: Names) -> Names:
    """The names of a sum: those of its terms, unless they differ."""
    subscripts.check_order(left, right)
    if left is None or right is None:
        return left or right
    return left if left == right else None
