"""Quadratic forms, whose sum completes the square."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from gaussym.algebra import BackendLike, Matrix, MatrixLike, Scalar, Value
from gaussym.bayes.conditioning import Data, Normal, Square, Update
from gaussym.bayes.display import Listed
from gaussym.bayes.distributions import Distribution, VariableNames, variable_names
from gaussym.bayes.operands import Operand, Size, alike, explicit, identity, shown, when_singular
from gaussym.bayes.reader import Reader, axes_of, is_one_value, require_shape
from gaussym.bayes.summands import grouped, two_normals
from gaussym.errors import ModelError, SingularMatrixError
from gaussym.model.gaussian import Gaussian
from gaussym.printing.json import Document
from gaussym.resources.budget import derivation

if TYPE_CHECKING:
    from gaussym.algebra.sympy_bridge import Expr


class QuadraticForm(Listed):
    """Q(x) = (x − centre)ᵀ precision (x − centre) + constant: −2 log of a Gaussian kernel.

    It is kept multiplied out, as xᵀPx − 2hᵀx + r. There a sum is the sum of the parts, even where
    P is singular, and completing the square gives centre = P⁻¹h and constant = r − hᵀP⁻¹h.

    >>> total = QuadraticForm("a", "p") + QuadraticForm("b", "q")
    >>> total.centre[0], total.constant.factor()
    ((a*p + b*q)/(p + q), p*q*(a - b)**2/(p + q))
    """

    @derivation
    def __init__(
        self,
        centre: MatrixLike,
        precision: MatrixLike,
        constant: Value = 0,
        backend: BackendLike = None,
    ) -> None:
        read = Reader.of(backend, centre, precision)
        p = read.covariance("precision", precision)
        point, p = alike(read.column("centre", centre, p.shape[0], precision=p), p)
        h, offset = p @ point, Scalar(constant, read.backend)
        self._set(read, Square(p, h, point.T @ h), offset)
        self._centre, self.constant = point, offset.to_sympy()

    @staticmethod
    @derivation
    def from_observations(
        design: MatrixLike,
        response: MatrixLike,
        covariance: MatrixLike,
        backend: BackendLike = None,
    ) -> QuadraticForm:
        """(y − Xθ)ᵀ Σ⁻¹ (y − Xθ) as a form in θ. The design X may have any rank.

        >>> line = [QuadraticForm.from_observations([[1, x]], y, 1) for x, y in [(0, 1), (1, 3)]]
        >>> list(sum(line).centre)
        [1, 2]
        """
        read = Reader.of(backend, design, response, covariance)
        x, noise = read.matrix("design", design), read.covariance("covariance", covariance)
        y = read.column("response", response, x.shape[0], design=x)
        require_shape("covariance", noise, (x.shape[0], x.shape[0]), design=x)
        of_columns = Reader(read.backend, axes_of(design)[1:])
        return _form(of_columns, Data(x, noise, y).square("covariance"), Scalar(0, read.backend))

    @derivation
    def __add__(self, other: QuadraticForm) -> QuadraticForm:
        if not isinstance(other, QuadraticForm):
            raise ModelError(f"only a QuadraticForm can be added to one, not {other!r:.60}")
        p, q = self._square.precision, other._square.precision
        require_shape("the second form's precision", q, p.shape, precision=p)
        read = self._reader.noting_axes(other._reader.axes)
        total = _form(read, self._square.plus(other._square), self._offset + other._offset)
        total._summands = grouped(self._summands, other._summands)
        return total

    def __radd__(self, other: object) -> QuadraticForm:
        """`sum` starts from 0."""
        return self if isinstance(other, int) and not other else self + other  # type: ignore[operator]

    @derivation
    def __mul__(self, count: Value) -> QuadraticForm:
        """count·Q: so many copies of the form, added up."""
        if not is_one_value(count):
            raise ModelError("a QuadraticForm is multiplied by one value; forms combine by +")
        n = Scalar(count, self._offset.backend)
        form = _form(self._reader, self._square.times(n), self._offset * n)
        form._summands = tuple(summand.times(n) for summand in self._summands)
        return form

    __rmul__ = __mul__

    def __eq__(self, other: object) -> bool:
        """Whether the two are the same function of x."""
        if not isinstance(other, QuadraticForm):
            return NotImplemented
        p, h, r, q, g, s = alike(*self._square, *other._square)
        return p == q and h == g and r + identity(r, 1) * (self._offset - other._offset) == s

    @derivation
    def __call__(self, x: MatrixLike) -> Expr:
        """Q(x).

        >>> QuadraticForm(1, "p", 5)(3)
        4*p + 5
        """
        p = self._square.precision
        point = self._reader.noting(x).column("x", x, p.shape[0], precision=p)
        point, p, h, r = alike(point, *self._square)
        return self._value(point.T @ (p @ point - h * 2) + r)

    @property
    def shape(self) -> tuple[Size, Size]:
        """The shape of the precision."""
        return self._square.precision.shape

    @property
    def precision(self) -> Matrix | Expr:
        """P, which for a sum is the sum of the precisions.

        >>> (QuadraticForm(0, "p") * 3).precision[0]
        3*p
        """
        return shown(self._square.precision)

    @property
    def information(self) -> Matrix | Expr:
        """h = precision · centre, which a form has even if it has no single centre.

        >>> QuadraticForm("a", "p").information[0]
        a*p
        """
        return shown(self._square.information)

    @property
    def centre(self) -> Matrix | Expr:
        """P⁻¹h, where the form is least. Raises `SingularMatrixError` if a sum leaves that open.

        >>> (QuadraticForm(0, 1) + QuadraticForm(4, 3)).centre[0]
        3
        """
        return shown(self._centre)

    @cached_property
    @derivation
    def constant(self) -> Expr:
        """r − hᵀP⁻¹h, the least value of the form.

        >>> (QuadraticForm(0, 1) + QuadraticForm(4, 3)).constant
        12
        """
        p, h, r = self._square
        if self._two_normals:
            (a, first), (b, second) = self._two_normals
            u, v = (summand.information for summand in self._summands)
            gap = a - b
            return self._value(r - u.T @ a - v.T @ b + gap.T @ (first + second).solve(gap))
        if isinstance(p, Matrix) and isinstance(h, Matrix) and (flat := p.null_space()).shape[1]:
            if flat.T @ h != flat.T @ (h * 0):
                raise SingularMatrixError("the form is linear in some direction: no square is left")
            # Any centre will do. This picks the one with no part along the flat directions.
            return self._value(r - h.T @ (p + flat @ flat.T).solve(h))
        return self._value(r if p == p * 0 and h == h * 0 else r - h.T @ self._centre)

    @derivation
    def gaussian(self, names: VariableNames = None) -> Distribution:
        """N(centre, precision⁻¹), whose density is proportional to exp(−Q/2), in mu1, mu2, …

        >>> (QuadraticForm("a", 1) + QuadraticForm("b", 1)).gaussian().mean()["mu1"]
        a/2 + b/2
        """
        if self._two_normals:
            (a, first), (b, second) = self._two_normals
            data = Data(identity(first, self.shape[0]), second, b)
            return Update(Normal(a, first), data, "mu").posterior(names)
        if matrices := explicit(self._centre, self._covariance):
            mean, covariance = matrices  # a multiple of a form can be negative, so they are checked
            return Gaussian.from_moments(
                mean, covariance, variable_names("mu", names, mean.shape[0])
            )
        return Update(Normal(self._centre, self._covariance), None, "mu").posterior(names)

    def to_dict(self) -> Document:
        """P, h, and r as `value_at_0`."""
        return super().to_dict() | {"value_at_0": str(self._value(self._square.level))}

    def _matrices(self) -> dict[str, Operand]:
        return {"precision": self._square.precision, "information": self._square.information}

    def _set(self, reader: Reader, square: Square, offset: Scalar) -> None:
        """The form is the square plus an `offset`, which holds the constants that were given."""
        self._reader, self._square, self._offset = reader, square, offset
        self._summands: tuple[Square, ...] = (square,)

    def _value(self, product: Operand) -> Expr:
        """A 1×1 product plus the constants. With entries, they are joined in lowest terms."""
        if isinstance(product, Matrix):
            return (product.scalar(0) + self._offset).to_sympy()
        return product.trace() + self._offset.to_sympy()

    @cached_property
    def _two_normals(self) -> list[tuple[Matrix, Matrix]]:
        return two_normals(self._summands)

    @cached_property
    def _covariance(self) -> Operand:
        with when_singular(
            "the precision is singular: the form is flat in some direction, so it has no single "
            "centre and is no distribution; add a proper prior or more observations"
        ):
            return self._square.precision.inv()

    @cached_property
    @derivation
    def _centre(self) -> Operand:
        if self._two_normals:
            return self.gaussian().mean().named(None)
        return self._covariance @ self._square.information


def _form(reader: Reader, square: Square, offset: Scalar) -> QuadraticForm:
    form = object.__new__(QuadraticForm)
    form._set(reader, square, offset)
    return form
