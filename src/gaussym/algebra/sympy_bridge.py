"""To and from SymPy, the format that users pass in and get back."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import cache, cmp_to_key
from typing import Any, TypeAlias

import sympy

from gaussym.algebra.rational.conversion import once_each
from gaussym.errors import ModelError, TooLargeError, listing
from gaussym.expressions.formula import (
    ONE,
    BareName,
    Call,
    Formula,
    Generator,
    Monomial,
    Name,
    Terms,
)
from gaussym.expressions.functions import FUNCTIONS, SPELLED
from gaussym.expressions.tree import (
    MAX_DEPTH,
    Aggregate,
    CallNode,
    Indexed,
    Node,
    Number,
    Power,
    Product,
    Range,
    Sum,
    Symbol,
)

Expr: TypeAlias = sympy.Expr

_FUNCTIONS = {f.sympy: name for name, f in FUNCTIONS.items()} | {"tan": "tan"}
_MOMENTS = ("cov", "var", "mean")
_CANONICAL = cmp_to_key(sympy.Basic.compare)
_MANY_TERMS = 8


def to_sympy(formulas: Iterable[Formula]) -> list[Expr]:
    """The formulas as SymPy expressions. What they share is converted once."""
    formulas = list(formulas)
    return once_each(_converter(formulas), formulas)


def to_sympy_matrix(shape: tuple[int, int], cells: dict[tuple[int, int], Formula]) -> Any:
    """The SymPy matrix with these entries, and zeros elsewhere."""
    values = dict(zip(cells, to_sympy(cells.values()), strict=True))
    return sympy.Matrix.from_dok(*shape, values)


def from_sympy(expression: Expr, depth: int = 0) -> Node:
    """The tree of a SymPy expression, or of one that converts itself, as SymEngine's do."""
    if depth > MAX_DEPTH:
        raise TooLargeError(f"an expression is nested deeper than the limit of {MAX_DEPTH} levels")
    if not isinstance(expression, sympy.Basic):
        return _foreign(expression, depth)
    if isinstance(expression, sympy.Symbol):
        if not expression.is_commutative or expression.is_extended_real is False:
            raise ModelError(
                f"the symbol {expression} cannot be a coefficient: a parameter is a real number, "
                "so it commutes; make the symbol without assumptions, or use a matrix of symbols"
            )
        return Symbol(Name.of(expression))
    if isinstance(expression, sympy.Rational):
        return Number(Fraction(int(expression.p), int(expression.q)))
    if isinstance(expression, sympy.Float):
        short = float(expression)
        digits = repr(short) if expression == sympy.Float(short) else str(expression)
        return Number(Fraction(digits))
    if expression is sympy.pi:
        return CallNode("pi", ())
    if expression is sympy.E:
        return CallNode("exp", (Number(Fraction(1)),))
    if isinstance(expression, sympy.Indexed | sympy.Idx | sympy.Sum):
        return _with_indices(expression, depth + 1)
    return _compound(expression, depth)


def _with_indices(expression: Expr, depth: int) -> Node:
    if isinstance(expression, sympy.Idx):
        return from_sympy(expression.label, depth)
    if isinstance(expression, sympy.Indexed):
        indices = tuple(from_sympy(index, depth) for index in expression.indices)
        return Indexed(str(expression.base.name), indices)
    # SymPy lists the innermost range first.
    ranges = tuple(
        Range(str(index), from_sympy(first, depth), from_sympy(last, depth))
        for index, first, last in reversed(expression.limits)
    )
    return Aggregate("sum", from_sympy(expression.function, depth), ranges)


def _foreign(expression: Expr, depth: int) -> Node:
    if getattr(expression, "is_Dummy", False):
        # Its name does not tell it from another dummy, but its SymPy form does.
        return from_sympy(expression._sympy_())
    if expression.is_Symbol:
        return Symbol(BareName.of(sympy.Symbol(expression.name)))
    return _compound(expression, depth) if expression.args else from_sympy(expression._sympy_())


def _compound(expression: Expr, depth: int) -> Node:
    kind = type(expression).__name__
    if kind in _MOMENTS:
        return CallNode(kind, tuple(from_sympy(x, depth + 1) for x in expression.args))
    if kind not in ("Add", "Mul", *_FUNCTIONS):
        raise ModelError(
            f"{expression} cannot be a coefficient: a value must be real and finite, and built "
            f"from numbers, symbols, powers and {listing(SPELLED, most=20)}"
        )
    parts = tuple(from_sympy(argument, depth + 1) for argument in expression.args)
    if kind in ("Add", "Mul"):
        return Sum(parts) if kind == "Add" else Product(parts)
    return Power(parts[0], parts[1]) if kind == "Pow" else CallNode(_FUNCTIONS[kind], parts)


def _converter(formulas: Iterable[Formula]) -> Callable[[Formula], Expr]:
    @cache
    def generator(g: Generator) -> Expr:
        if not isinstance(g, Call):
            return g.symbol if isinstance(g, Name) else sympy.Symbol(g)
        function = getattr(sympy, FUNCTIONS[g.function].sympy)
        return function(*map(convert, g.arguments)) if g.arguments else function

    @cache
    def power(g: Generator, exponent: int) -> Expr:
        return generator(g) ** exponent

    pairs = _powers_of_symbols(formulas)
    ranks = {pair: k for k, pair in enumerate(sorted(pairs, key=lambda p: _CANONICAL(power(*p))))}

    @cache
    def term(monomial: Monomial, coefficient: int) -> Expr:
        if len(monomial) < 2 or not all(pair in ranks for pair in monomial):
            return sympy.Mul(coefficient, *(power(*pair) for pair in monomial))
        # Powers of distinct symbols do not combine, so Mul would only sort them, term by term.
        factors = [power(*pair) for pair in sorted(monomial, key=ranks.__getitem__)]
        if coefficient != 1:
            factors.insert(0, sympy.Integer(coefficient))
        return sympy.Mul(*factors, evaluate=False)

    @cache
    def polynomial(terms: Terms) -> Expr:
        summands = [term(*pair) for pair in terms]
        if len(terms) < _MANY_TERMS or not all(pair in ranks for m, _ in terms for pair in m):
            return sympy.Add(*summands)
        return _sum_of_unlike_terms(summands)

    def convert(formula: Formula) -> Expr:
        above = polynomial(formula.numerator)
        value = above if formula.denominator == ONE else above / polynomial(formula.denominator)
        return _merged_exponentials(value) if _is_exponential_term(formula) else value

    return convert


def _powers_of_symbols(formulas: Iterable[Formula]) -> set[tuple[Generator, int]]:
    """The powers of parameters that are factors of terms, inside calls too."""
    monomials = {monomial for formula in formulas for side in formula for monomial, _ in side}
    pairs = {pair for monomial in monomials for pair in monomial}
    calls = {g for g, _ in pairs if isinstance(g, Call)}
    inner = _powers_of_symbols(x for call in calls for x in call.arguments) if calls else set()
    return inner | {pair for pair in pairs if isinstance(pair[0], str)}


def _sum_of_unlike_terms(terms: list[Expr]) -> Expr:
    """What `Add` makes of terms that do not combine, without its many slow comparisons.

    SymPy orders products by their length and then factor by factor, so ranking the few distinct
    factors orders all the products. Each other term goes before or after all of those.
    """
    products = [x for x in terms if x.is_Mul]
    factors = sorted({factor for x in products for factor in x.args}, key=_CANONICAL)
    rank = {factor: k for k, factor in enumerate(factors)}
    products.sort(key=lambda x: (len(x.args), [rank[factor] for factor in x.args]))
    numbers = [x for x in terms if x.is_Number]
    others = [x for x in terms if not (x.is_Mul or x.is_Number)]
    ordered = sorted(others + products[:1], key=_CANONICAL)
    if products:
        place = ordered.index(products[0])
        ordered[place : place + 1] = products
    return sympy.Add(*numbers, *ordered, evaluate=False)


def _is_exponential_term(formula: Formula) -> bool:
    if len(formula.numerator) != 1 or len(formula.denominator) != 1:
        return False
    factors = (g for side in formula for g, _ in side[0][0])
    return sum(isinstance(g, Call) and g.function == "exp" for g in factors) > 1


def _merged_exponentials(term: Expr) -> Expr:
    """exp(k·s)/exp(k·t) as exp(k·s − k·t), which floats can hold where its factors overflow."""
    exponentials, rest = sympy.sift(
        sympy.Mul.make_args(term), lambda x: isinstance(x, sympy.exp) or x is sympy.E, binary=True
    )
    return sympy.Mul(*rest, sympy.exp(sympy.Add(*(x.as_base_exp()[1] for x in exponentials))))


def symbol_names(expressions: Iterable[Expr]) -> list[str]:
    return sorted({symbol.name for x in expressions for symbol in x.atoms(sympy.Symbol)})
