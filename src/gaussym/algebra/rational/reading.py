"""Read the values that users give: numbers, text, and other libraries' expressions."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from fractions import Fraction
from functools import cache
from math import inf, isfinite
from numbers import Rational, Real
from typing import Any, Protocol, SupportsFloat, TypeAlias

from gaussym.algebra.backend import Backend
from gaussym.algebra.folding import fold_in_pairs
from gaussym.algebra.rational.conversion import move, reader, writer
from gaussym.algebra.rational.entry import Entry
from gaussym.algebra.rational.field import Element, Field
from gaussym.algebra.rational.joining import join
from gaussym.algebra.rational.positivity import applied_with_signs
from gaussym.algebra.rational.radicals import reduce_roots
from gaussym.errors import ModelError, TooLargeError, unknown
from gaussym.expressions import generators
from gaussym.expressions.families import flat_name
from gaussym.expressions.formula import Call, Formula, Generator, Name
from gaussym.expressions.functions import SPELLED
from gaussym.expressions.indices import index_value
from gaussym.expressions.misspellings import other_spelling
from gaussym.expressions.sums import AGGREGATES, written_out
from gaussym.expressions.tree import (
    MINUS_ONE,
    Aggregate,
    CallNode,
    Comparison,
    Indexed,
    Node,
    Number,
    Power,
    Product,
    Sum,
    Symbol,
    children,
    located,
)
from gaussym.resources.budget import derivation


class Symbolic(Protocol):
    """An expression of SymPy or SymEngine."""

    @property
    def free_symbols(self) -> Iterable[object]: ...


Value: TypeAlias = SupportsFloat | str | Symbolic | Element | Formula | Node
"""A number, a string, a SymPy or SymEngine expression, a `Scalar`, a `Formula` or a `Node`."""

MAX_CALL_DEPTH = 8


@derivation
def read_values(values: Iterable[Value], backend: Backend[Any]) -> tuple[Field, list[Entry]]:
    """A field that holds all the values, and the values as its entries."""
    values = list(values)
    distinct = {_identity(value): value for value in values}
    lowering = _Lowering(backend)
    trees: dict[object, Node] = {}
    stored: dict[object, Formula] = {}
    elements: dict[Field, dict[object, Entry]] = {}
    for key, value in distinct.items():
        if isinstance(value, Element):
            elements.setdefault(value.field, {})[key] = value.entry
        elif isinstance(value, Formula):
            stored[key] = value
        else:
            trees[key] = lowering.rational(to_tree(value))
    monomials = {
        monomial for formula in stored.values() for side in formula for monomial, _ in side
    }
    lowering.generators += (generator for monomial in monomials for generator, _ in monomial)
    field = join([Field(backend, lowering.generators), *elements])
    evaluate = _Evaluation(field)
    entries = {key: reduce_roots(field, evaluate(tree)) for key, tree in trees.items()}
    read = reader(field)
    over = cache(lambda terms: field.reciprocal(read(Formula(terms))))
    for key, (above, below) in stored.items():
        entries[key] = reduce_roots(field, field.multiply(read(Formula(above)), over(below)))
    for source, group in elements.items():
        entries.update(zip(group, move(group.values(), source, field), strict=True))
    return field, [entries[_identity(value)] for value in values]


def call_of(function: str, x: Formula, backend: Backend[Any]) -> Node:
    """The tree of function(x). A root or an abs of a long x is made without a tree for x itself."""
    if function not in ("sqrt", "abs"):
        return CallNode(function, (generators.tree(x),))
    if function == "abs":
        return _Lowering(backend).applied("abs", *read_values([x], backend))
    return _Lowering(backend).applied("pow", *read_values([x, Fraction(1, 2)], backend))


def to_tree(value: Any) -> Node:
    """The expression tree of any value but a `Scalar`. A float means the decimal that it prints.

    >>> to_tree(0.1).value
    Fraction(1, 10)
    """
    if isinstance(value, Node):
        return value
    if isinstance(value, str):
        if value.isascii() and value.isidentifier():
            return Symbol(value)
        from gaussym.expressions.grammar import parse_expression

        return parse_expression(value)
    if isinstance(value, Formula):
        return generators.tree(value)
    if hasattr(value, "free_symbols") and not getattr(value, "is_Matrix", False):
        from gaussym.algebra.sympy_bridge import from_sympy

        return from_sympy(value)
    if getattr(value, "shape", None) == () and hasattr(value, "dtype"):
        value = value[()]  # a NumPy array of no dimensions holds one scalar
    if isinstance(value, Rational) and not isinstance(value, bool):
        return Number(Fraction(int(value.numerator), int(value.denominator)))
    if isinstance(value, Real | Decimal) and not isinstance(value, bool):
        if value == inf:
            raise ModelError(
                "inf cannot be a coefficient: a value must be finite, but for a flat prior's whole "
                "variance. Put that into the model, with its subs(...) or on the diagonal of its "
                "covariance: in a list or an array, or as the text 'inf'"
            )
        if not isfinite(value):
            raise ModelError(f"{value} cannot be a coefficient: a value must be finite, not NaN")
        return Number(Fraction(str(value)))
    raise ModelError(
        f"{value!r:.60} cannot be a coefficient: give a real number, a string such as '1 - a^2', "
        "or a SymPy expression"
    )


def _identity(value: Value) -> object:
    return value if type(value) in (int, float, str) else (id(value),)


def _symbols(nodes: Iterable[Node]) -> Iterator[Name]:
    """The user's own symbols in some trees."""
    for node in nodes:
        if isinstance(node, Symbol) and isinstance(node.name, Name):
            yield node.name
        yield from _symbols(children(node))


class _Lowering:
    """Replaces what is not rational by generators, and collects them all."""

    def __init__(self, backend: Backend[Any]) -> None:
        self.backend = backend
        self.generators: list[Generator] = []
        self._applied: dict[tuple[str, tuple[Node, ...]], Node] = {}
        self._factors: dict[int, tuple[Node, Node]] = {}

    def rational(self, node: Node) -> Node:
        match node:
            case Number():
                return node
            case Symbol(name):
                self.generators.append(name)
                return node
            case Sum(terms):
                return Sum(tuple(map(self.rational, terms)), node.position)
            case Product(factors):
                return Product(tuple(map(self._factor, factors)), node.position)
            case Power(base, Number(value) as exponent) if value.denominator == 1:
                return Power(self.rational(base), exponent, node.position)
            case Power(base, exponent):
                return self._call("pow", (base, exponent), node)
            case CallNode("sqrt", (x,)):
                return self._call("pow", (x, Number(Fraction(1, 2))), node)
            case CallNode("tan", (x,)):
                secant = Power(CallNode("cos", (x,)), MINUS_ONE, node.position)
                return self.rational(Product((CallNode("sin", (x,)), secant)))
            case CallNode(function) if function in AGGREGATES:
                return self.rational(written_out(node, {}))
            case CallNode("cov" | "var" as function):
                raise located(
                    node.position,
                    f"{function}(…) is a moment, and cannot stand in a coefficient or a Scalar; "
                    f"write a parameter, or the formula that a model's {function}(...) gives",
                )
            case CallNode(function, arguments):
                if function not in SPELLED and arguments:
                    if spelling := other_spelling(function):
                        raise located(
                            node.position, f"unknown function {function!r}; write {spelling}"
                        )
                    hint = unknown("function", function, SPELLED)
                    raise located(node.position, f"{hint} (a product needs a *)")
                if len(arguments) > 1:
                    raise located(node.position, f"{function} takes one argument")
                return self._call(function, arguments, node)
            case Indexed(name, indices):
                return self.rational(Symbol(flat_name(name, [index_value(x, {}) for x in indices])))
            case Aggregate() | Comparison():
                return self.rational(written_out(node, {}))

    def _factor(self, node: Node) -> Node:
        """A long factor may stand in every term of a sum, and is then read once."""
        if isinstance(node, Number | Symbol):
            return self.rational(node)
        if id(node) not in self._factors:
            self._factors[id(node)] = self.rational(node), node  # kept, so that its id stays taken
        return self._factors[id(node)][0]

    def _call(self, function: str, arguments: tuple[Node, ...], source: Node) -> Node:
        # Two different symbols of one name make equal trees, and must still meet in the field.
        self.generators += _symbols(arguments)
        if (function, arguments) not in self._applied:
            field, entries = read_values(arguments, self.backend)
            try:
                self._applied[function, arguments] = self.applied(function, field, entries)
            except ModelError as error:
                raise located(source.position, str(error)) from None
        return self._applied[function, arguments]

    def applied(self, function: str, field: Field, arguments: list[Entry]) -> Node:
        """function(arguments) as a rational tree, whose calls have real values."""
        if any(call.depth >= MAX_CALL_DEPTH for call in field.calls):
            raise TooLargeError(f"functions nest deeper than the limit of {MAX_CALL_DEPTH}")
        node = applied_with_signs(field, function, tuple(map(writer(field), arguments)))
        first = len(self.generators)
        node = self.rational(node)
        for call in self.generators[first:]:
            if isinstance(call, Call):
                from gaussym.algebra.evaluation.real_points import check_real

                check_real(call)
        return node


class _Evaluation:
    """Computes the trees that `_Lowering` has left."""

    def __init__(self, field: Field) -> None:
        self.field = field
        self._leaves: dict[Generator | Fraction, Entry] = {}
        self._factors: dict[int, Entry] = {}

    def __call__(self, node: Node) -> Entry:
        field, leaves = self.field, self._leaves
        match node:
            case Symbol(name):
                if name not in leaves:
                    leaves[name] = field.generator(name)
                return leaves[name]
            case Number(value):
                if value not in leaves:
                    leaves[value] = field.number(value)
                return leaves[value]
            case Sum(terms):
                return field.sum(list(map(self, terms)))
            case Product(factors):
                values = list(map(self._factor, factors))
                return fold_in_pairs(field.multiply, values or [field.one])
            case Power(base, Number(value)):
                x = self(base)
                if value < 0 and field.is_zero(x):
                    raise located(node.position, "division by zero: a denominator is always 0")
                return field.power(x, int(value))
        raise AssertionError(node)

    def _factor(self, node: Node) -> Entry:
        """A factor with a sum in it may be long, and shared by many terms."""
        base = node.base if isinstance(node, Power) else node
        if isinstance(base, Number | Symbol):
            return self(node)
        if id(node) not in self._factors:
            self._factors[id(node)] = self(node)
        return self._factors[id(node)]
