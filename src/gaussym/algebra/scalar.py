"""One exact formula, with arithmetic."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from typing import TYPE_CHECKING, Any, cast

from gaussym.algebra.backend import Backend
from gaussym.algebra.evaluation.floats import to_floats
from gaussym.algebra.rational.conversion import formulas, move, restore
from gaussym.algebra.rational.derivatives import differentiate
from gaussym.algebra.rational.entry import Entry
from gaussym.algebra.rational.field import Element, Field
from gaussym.algebra.rational.joining import join
from gaussym.algebra.rational.radicals import reduce_roots
from gaussym.algebra.rational.reading import Value, call_of, read_values, to_tree
from gaussym.algebra.rational.substitution import substitute
from gaussym.algebra.registry import BackendLike, get_backend
from gaussym.arguments import by_name, name_of
from gaussym.errors import ModelError
from gaussym.expressions.formula import Formula
from gaussym.expressions.tree import Node, Power
from gaussym.printing.display import Displayed
from gaussym.printing.json import Document, header, scalar_text
from gaussym.printing.latex import NOTEBOOK_TERMS, scalar_latex
from gaussym.printing.style import Form, Symbols, styled
from gaussym.printing.text import formula_text
from gaussym.resources.budget import derivation

if TYPE_CHECKING:
    from gaussym.algebra.compiled_scalar import CompiledScalar
    from gaussym.algebra.sympy_bridge import Expr


class Scalar(Element, Displayed):
    """A rational function in lowest terms, still in its backend's form.

    `M[i, j]` converts an entry to SymPy; `M.scalar(i, j)` gives this, to go on computing.

    >>> a = Scalar("a")
    >>> ((1 - a**2) / (1 - a)).to_sympy()
    a + 1
    """

    __slots__ = ()
    __array_ufunc__ = None  # NumPy and SymPy then leave mixed arithmetic to this class
    _op_priority = 0.0  # but a SymPy matrix still takes it as a factor

    def __init__(self, value: Value, backend: BackendLike = None) -> None:
        if backend is None and isinstance(value, Element):
            backend = value.field.backend
        self.field, (self.entry,) = read_values([value], get_backend(backend))

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names that occur in the formula."""
        return tuple(str(g) for g in self.field.occurring([self.entry]) if isinstance(g, str))

    @property
    def accepted_parameters(self) -> frozenset[str]:
        """The names that `subs` takes: the scalar's own, and those of its matrix or model."""
        return self.field.known

    @property
    def backend(self) -> Backend[Any]:
        """The engine that holds the formula."""
        return self.field.backend

    @property
    def size(self) -> int:
        """The number of terms in the numerator."""
        return self.field.size(self.entry)

    @property
    def constant(self) -> Fraction | None:
        """The value, if it is a rational number."""
        return self.field.constant(self.entry)

    @property
    def numerator(self) -> Scalar:
        """The p of p/q in lowest terms, where both have integer coefficients."""
        return reduced_scalar(self.field, self.field.parts(self.entry)[0])

    @property
    def denominator(self) -> Scalar:
        """The q of p/q in lowest terms, where both have integer coefficients."""
        return reduced_scalar(self.field, self.field.parts(self.entry)[1].expanded(self.field.ring))

    def formula(self) -> Formula:
        """The terms above and below the bar, as plain data that is the same on every backend.

        >>> Scalar("2*a").formula().numerator
        (((('a', 1),), 2),)
        """
        return formulas(self.field, [self.entry])[0]

    def short(self) -> Node:
        """For gaussym's own use: the tree of the short form, with its parts in reading order."""
        return self._short_forms([self.formula()])[0]

    def _short_forms(self, formulas: Iterable[Formula]) -> list[Node]:
        """The short forms of some formulas that are printed together, found on this backend."""
        from gaussym.algebra.short.trees import short_trees

        return short_trees(formulas, self.backend)

    def to_sympy(self) -> Expr:
        """The formula as a SymPy expression.

        >>> Scalar("a^2/v").to_sympy()
        a**2/v
        """
        from gaussym.algebra.sympy_bridge import to_sympy

        return to_sympy([self.formula()])[0]

    def text(self, *, full: bool = False, form: Form | None = None) -> str:
        """The formula as `Scalar` reads it. It is never abbreviated.

        >>> Scalar("-a/(v - a^2*v)").text()
        '-a/(v*(1 - a^2))'
        """
        with styled(form):
            return formula_text(self)

    def latex(self, *, form: Form | None = None, symbols: Symbols | None = None) -> str:
        r"""The formula as LaTeX, without dollar signs.

        >>> print(Scalar("sigma^2/(1 - a1^2)").latex())
        \frac{\sigma^{2}}{1 - a_{1}^{2}}
        """
        with styled(form, symbols):
            return scalar_latex(self)

    def to_dict(self) -> Document:
        """The parameters, and the formula as a string that `Scalar` reads.

        >>> Scalar("(1 - a)^2").to_dict()["formula"]
        'a^2 - 2*a + 1'
        """
        return header("scalar") | {
            "parameters": list(self.parameters),
            "formula": scalar_text(self),
        }

    def _latex(self, printer: object) -> str:
        """For `sympy.latex`, which does not convert its argument."""
        return self.latex()

    def _notebook_latex(self) -> str | None:
        long = self.size > NOTEBOOK_TERMS or self.denominator.size > NOTEBOOK_TERMS
        return None if long else self.latex()

    def to_float(self, values: Mapping[Any, Value] | None = None) -> float:
        """The value as a float. Terms that cancel cost no accuracy, and other names are ignored.

        >>> Scalar("1/(1 - a^2)").to_float({"a": 0.6})
        1.5625
        """
        return to_floats(self.field, [self.entry], by_name({} if values is None else values))[0]

    def compile(self) -> CompiledScalar:
        """A fast NumPy function of the parameters, by name. Arrays broadcast.

        >>> Scalar("1 - a^2").compile()(a=[0.5, 2]).tolist()
        [0.75, -3.0]
        """
        from gaussym.algebra.compiled_scalar import CompiledScalar
        from gaussym.algebra.matrix import Matrix

        return CompiledScalar(Matrix([[self]]).compile())

    def code(self, language: str) -> str:
        """Source that defines `evaluate`, as `Matrix.code` does for a 1×1 matrix.

        >>> "matrix evaluate(vector p)" in Scalar("1 - a^2").code("stan")
        True
        """
        from gaussym.algebra.matrix import Matrix

        return Matrix([[self]]).code(language)

    @derivation
    def subs(self, values: Mapping[Any, Value]) -> Scalar:
        """The formula with parameters replaced, all at once.

        A name that neither the scalar nor its matrix or model has is an error.

        >>> Scalar("a + 2*b").subs({"a": "b", "b": "a"})
        2*a + b
        """
        named = by_name(values, self.field.known)
        field, (entry,) = substitute(self.field, [self.entry], named)
        return reduced_scalar(field, entry)

    @derivation
    def diff(self, parameter: object) -> Scalar:
        """The derivative ∂x/∂θ.

        >>> Scalar("a^2*v").diff("a")
        2*a*v
        """
        field, (entry,) = differentiate(self.field, [self.entry], name_of(parameter))
        return reduced_scalar(field, entry)

    def apply(self, function: str) -> Scalar:
        """f(x), for `sqrt`, `log` or another function that text may call.

        >>> Scalar("2*v").apply("log")
        log(2*v)
        """
        return self._derived(call_of(function, self.formula(), self.backend))

    def __bool__(self) -> bool:
        return not self.field.is_zero(self.entry)

    def __eq__(self, other: object) -> bool:
        try:
            field, x, y = self._aligned(cast("Value", other))
        except ModelError:
            return False
        return field.equal(x, y) or (bool(field.calls) and field.is_zero(field.subtract(x, y)))

    def __hash__(self) -> int:
        """Equal scalars hash alike, on any backends, and like an equal int or `Fraction`.

        With calls there is no normal form to hash: cos(w)² + sin(w)² equals 1.
        """
        formula = self.formula()
        if formula.generators != formula.parameters:
            raise TypeError("unhashable type: a Scalar with functions in it; use its formula()")
        return hash(formula if formula.constant is None else formula.constant)

    def __neg__(self) -> Scalar:
        return reduced_scalar(self.field, self.field.negate(self.entry))

    def __add__(self, other: Value) -> Scalar:
        return self._combine(Field.add, other)

    def __sub__(self, other: Value) -> Scalar:
        return self._combine(Field.subtract, other)

    def __rsub__(self, other: Value) -> Scalar:
        return self._combine(lambda field, x, y: field.subtract(y, x), other)

    def __mul__(self, other: Value) -> Scalar:
        return self._combine(Field.multiply, other)

    def __truediv__(self, other: Value) -> Scalar:
        return self._combine(_divide, other)

    def __rtruediv__(self, other: Value) -> Scalar:
        return self._combine(lambda field, x, y: _divide(field, y, x), other)

    __radd__ = __add__
    __rmul__ = __mul__

    def __pow__(self, exponent: Value) -> Scalar:
        if isinstance(exponent, int):
            base = self if exponent >= 0 else 1 / self
            return reduced_scalar(base.field, base.field.power(base.entry, abs(exponent)))
        exponent = Scalar(exponent, self.backend)
        return self._derived(Power(to_tree(self.formula()), to_tree(exponent.formula())))

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self.field, self.formula())

    def _sympy_(self) -> Expr:
        """SymPy's functions convert their arguments with this."""
        return self.to_sympy()

    def _symengine_(self) -> object:
        """Else SymEngine would use `_sympy_`, and take over mixed arithmetic."""
        return NotImplemented

    def _derived(self, node: Node) -> Scalar:
        """The value of a tree that is built on this scalar, and so accepts the same names."""
        field, (entry,) = read_values([node], self.backend)
        return wrap_scalar(field.knowing(self.field.known), entry)

    def _aligned(self, other: Value) -> tuple[Field, Entry, Entry]:
        """One field for this scalar and the other value, and both as its entries."""
        if type(other) is int or type(other) is Fraction:
            return self.field, self.entry, self.field.number(other)
        if not isinstance(other, Element):
            other = Scalar(other, self.field.backend)
        field = join([self.field, other.field])
        return (
            field,
            move([self.entry], self.field, field)[0],
            move([other.entry], other.field, field)[0],
        )

    def _combine(self, operation: Callable[[Field, Entry, Entry], Entry], other: Value) -> Scalar:
        if getattr(other, "shape", ()):
            return NotImplemented  # type: ignore[no-any-return]
        field, x, y = self._aligned(other)
        return reduced_scalar(field, operation(field, x, y))


def wrap_scalar(field: Field, entry: Entry) -> Scalar:
    """The `Scalar` of an entry whose roots are reduced already, as those of a matrix are."""
    scalar = object.__new__(Scalar)
    scalar.field, scalar.entry = field, entry
    return scalar


def reduced_scalar(field: Field, entry: Entry) -> Scalar:
    """The `Scalar` of an entry that was just computed, and so may hold √p² for p."""
    return wrap_scalar(field, reduce_roots(field, entry))


def _divide(field: Field, x: Entry, y: Entry) -> Entry:
    if field.is_zero(y):
        raise ModelError("division by zero: the divisor is always 0")
    return field.divide(x, y)


def _unpickle(field: Field, formula: Formula) -> Scalar:
    return reduced_scalar(field, restore(field, [formula])[0])
