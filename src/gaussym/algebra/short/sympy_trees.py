"""Between SymPy expressions and trees, for what is more than a rational function of symbols."""

from collections.abc import Collection
from fractions import Fraction
from math import comb, prod
from typing import NamedTuple

import sympy

from gaussym.algebra.sympy_bridge import Expr, from_sympy
from gaussym.expressions.formula import Name, as_positive, fresh_name
from gaussym.expressions.functions import FUNCTIONS
from gaussym.expressions.tree import (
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
)

_CALLS = {getattr(sympy, f.sympy): name for name, f in FUNCTIONS.items() if len(f.derivatives) == 1}

_MAX_TERMS = 20_000
_MAX_NODES = 100_000
_MAX_DEPTH = 40


def tree_to_sympy(node: Node, parts: dict[Expr, Expr] | None = None) -> Expr:
    """The tree as a SymPy expression of the same shape, with the given `parts` replaced.

    Members of a family are `Indexed`, an equality is a `KroneckerDelta`, and a mean a `Sum` over n.

    >>> from gaussym.expressions.grammar import parse_expression
    >>> tree_to_sympy(parse_expression("2*(a + b)"))
    2*(a + b)
    """
    arguments = [tree_to_sympy(child, parts) for child in children(node)]
    match node:
        case Number(value):
            return sympy.Rational(value.numerator, value.denominator)
        case Symbol(name):
            symbol = name.symbol if isinstance(name, Name) else sympy.Symbol(name)
            return parts.get(symbol, symbol) if parts else symbol
        case Sum():
            return sympy.Add(*arguments)
        case Product():
            return kept_product(arguments)
        case Indexed(name):
            return sympy.IndexedBase(name)[tuple(arguments)]
        case Comparison(("==",)):
            return sympy.KroneckerDelta(*arguments)
        case Aggregate(function, _, ranges):
            body, *ends = arguments
            indices = [sympy.Symbol(span.index) for span in ranges]
            limits = list(zip(indices, ends[::2], ends[1::2], strict=True))
            total = (sympy.Product if function == "product" else sympy.Sum)(body, *limits[::-1])
            return total / prod(b - a + 1 for _, a, b in limits) if function == "mean" else total
        case CallNode("sqrt"):
            (x,) = arguments  # SymPy would write √2·√(a + b) for √(2·(a + b))
            return sympy.sqrt(x, evaluate=not x.is_Mul)
        case CallNode(function):
            named = getattr(sympy, FUNCTIONS[function].sympy)
            return named(*arguments) if arguments else named
    return sympy.Pow(*arguments)


def kept_product(factors: Collection[Expr]) -> Expr:
    """The product, without SymPy's habit of multiplying a number into a sum."""
    pairs = [factor.as_coeff_Mul() for factor in factors]
    number, rest = sympy.Mul(*(c for c, _ in pairs)), sympy.Mul(*(x for _, x in pairs))
    if rest.is_Add and number != 1:
        return sympy.Mul(number, rest, evaluate=False)
    product = number * rest
    # SymPy turns a root such as √(x/2) into a product, and leaves that nested in this one.
    return sympy.Mul(*product.args) if product.is_Mul else product


def unwrapped(x: Expr) -> Expr:
    """x without the mark that a log density puts on a symbol to keep floats from cancelling."""
    return x.args[0] if type(x).__name__ == "exact" and x.is_Function else x


class _Extent(NamedTuple):
    """A bound on the terms of the expanded numerator, the denominator's factors, and the tree."""

    terms: int
    below: dict[Expr, int]
    nodes: int = 1
    depth: int = 0


class Reader:
    """Reads expressions as trees, in which each part that gaussym has no algebra for is a name.

    Those parts, such as a `Sum` or a `Piecewise`, are listed in `opaque`. Without `calls`, so is
    every function and every power whose exponent is not a whole number.
    """

    def __init__(self, positive: Collection[str], calls: bool) -> None:
        self.positive, self.calls = positive, calls
        self.opaque: list[Expr] = []
        self._symbols: dict[Expr, Symbol] = {}
        self._names: set[str] = set()
        self._extents: dict[Expr, _Extent] = {}

    def can_expand(self, x: Expr) -> bool:
        """Whether x in lowest terms is sure to be of a size that is quick to compute."""
        extent = self._extent(x)
        terms = extent.terms + self._terms(extent.below)
        return terms <= _MAX_TERMS and extent.nodes <= _MAX_NODES and extent.depth <= _MAX_DEPTH

    def is_compound(self, x: Expr) -> bool:
        """Whether x is read as more than one name or number."""
        return is_arithmetic(x) or self._is_call(x)

    def tree(self, x: Expr) -> Node:
        x = unwrapped(x)
        if x.is_Rational or x.is_Float or (self.calls and x in (sympy.pi, sympy.E)):
            return from_sympy(x)
        if not self.is_compound(x):
            return self._symbol(x)
        parts = tuple(map(self.tree, x.args))
        if x.is_Add or x.is_Mul:
            return Sum(parts) if x.is_Add else Product(parts)
        if x.is_Pow and parts[1] == Number(Fraction(1, 2)):
            return CallNode("sqrt", parts[:1])
        return Power(parts[0], parts[1]) if x.is_Pow else CallNode(_CALLS[x.func], parts)

    def _is_call(self, x: Expr) -> bool:
        is_known = x.is_commutative and (x.is_Pow or x.func in _CALLS)
        return bool(self.calls and is_known and all(map(self.can_expand, x.args)))

    def _symbol(self, x: Expr) -> Symbol:
        if x not in self._symbols:
            is_named = x.is_Symbol or x.is_Indexed
            # The other parts sort after the names, as calls do.
            text = x.name if is_named else f"~{len(self._symbols)}"
            name = Name(fresh_name(text, self._names))
            name.symbol = x
            self._names.add(name)
            is_positive = is_named and (x.is_positive or not names_of(x).isdisjoint(self.positive))
            self._symbols[x] = Symbol(as_positive(name) if is_positive else name)
            if not is_named:
                self.opaque.append(x)
        return self._symbols[x]

    def _extent(self, x: Expr) -> _Extent:
        if x not in self._extents:
            self._extents[x] = self._measured(x)
        return self._extents[x]

    def _measured(self, x: Expr) -> _Extent:
        if not self.is_compound(x):
            return _Extent(1, {})
        parts = [self._extent(part) for part in x.args]
        tree = 1 + sum(part.nodes for part in parts), 1 + max(part.depth for part in parts)
        below: dict[Expr, int] = {}
        for base, k in (pair for part in parts for pair in part.below.items()):
            below[base] = max(below.get(base, 0), k) if x.is_Add else below.get(base, 0) + k
        if x.is_Add:
            lacking = ({b: k - part.below.get(b, 0) for b, k in below.items()} for part in parts)
            terms = sum(p.terms * self._terms(rest) for p, rest in zip(parts, lacking, strict=True))
        elif x.is_Mul:
            terms = prod(part.terms for part in parts)
        elif is_arithmetic(x):
            k, inner = abs(int(x.exp)), parts[0]
            raised = {b: k * e for b, e in inner.below.items()}
            if x.exp > 0:
                terms, below = _power_terms(inner.terms, k), raised
            else:
                terms, below = self._terms(raised), {x.base: k} if inner.terms > 1 else {}
        else:
            terms, below = 1, {}
        return _Extent(min(terms, _MAX_TERMS + 1), below, *tree)

    def _terms(self, powers: dict[Expr, int]) -> int:
        return prod(_power_terms(self._extent(base).terms, k) for base, k in powers.items())


def is_arithmetic(x: Expr) -> bool:
    """Whether x is a sum, product or whole power of finite numbers."""
    is_operation = x.is_Add or x.is_Mul or (x.is_Pow and x.exp.is_Integer)
    infinities = sympy.oo, -sympy.oo, sympy.zoo, sympy.nan
    return bool(is_operation and x.is_commutative and not any(y in infinities for y in x.args))


def names_of(x: Expr) -> set[str]:
    """What a symbol may be called: its name, and for s[i] also s."""
    return {x.name, x.base.name} if x.is_Indexed else {x.name}


def _power_terms(terms: int, k: int) -> int:
    """The most terms that a k-th power can have, or a number beyond the limit."""
    if terms == 1 or k == 0:
        return 1
    return _MAX_TERMS + 1 if min(k, terms - 1) > 16 else comb(terms + k - 1, min(k, terms - 1))
