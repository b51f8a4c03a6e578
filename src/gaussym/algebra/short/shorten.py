"""`shorten`: the short form as a SymPy expression, of anything that gaussym returns."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import sympy

from gaussym.algebra.backend import Backend
from gaussym.algebra.matrix import Matrix
from gaussym.algebra.parameters import assuming_positive
from gaussym.algebra.rational.conversion import once_each
from gaussym.algebra.registry import get_backend
from gaussym.algebra.scalar import Scalar
from gaussym.algebra.short.size import size
from gaussym.algebra.short.sympy_trees import (
    Reader,
    is_arithmetic,
    kept_product,
    names_of,
    tree_to_sympy,
    unwrapped,
)
from gaussym.algebra.short.trees import SCREEN_WORK, short_trees
from gaussym.algebra.sympy_bridge import Expr
from gaussym.arguments import is_matrix, is_sequence, name_of
from gaussym.errors import GaussymError, ModelError, unknown
from gaussym.expressions.formula import Formula
from gaussym.expressions.functions import FUNCTIONS
from gaussym.expressions.grammar import parse_expression
from gaussym.expressions.tree import CallNode, Node, Number, Power, Product, Sum, Symbol, walk
from gaussym.printing.display import Displayed
from gaussym.resources.budget import derivation

REQUEST_WORK = 10 * SCREEN_WORK
"""The work for what the user has asked to have shortened."""

_LEAST_WORK = SCREEN_WORK // 8
_ARITHMETIC = Number, Symbol, Sum, Product, Power


@derivation
def shorten(x: Any, positive: Any = ()) -> Any:
    """An equal SymPy expression or matrix, in the short form.

    x is a SymPy expression or matrix, text, a `Scalar` or a `Matrix`. In what is not rational,
    such as a `Sum`, a `Piecewise` or a logarithm, the rational parts are shortened.

    >>> shorten("(a^2*w + b^2*v + w)/(v*w)")
    b**2/w + (a**2 + 1)/v

    The names in `positive`, and symbols with `positive=True`, are above 0, so √(σ²) is σ.

    >>> shorten("rho*sigma*tau/(sqrt(sigma^2)*sqrt(tau^2))", positive=["sigma", "tau"])
    rho
    """
    several = is_sequence(positive) or isinstance(positive, set | frozenset)
    names = [name_of(name) for name in (positive if several else [positive])]
    if isinstance(x, sympy.MatrixBase):
        cells = x.todok()
        short = shortened_expressions(list(cells.values()), names)
        return type(x).from_dok(*x.shape, dict(zip(cells, short, strict=True)))
    if isinstance(x, sympy.Basic):
        return shortened_expressions([x], names)[0]
    if is_matrix(x):
        matrix = Matrix(x)
        _check_names(names, matrix.accepted_parameters)
        cells = assuming_positive(matrix, names).formulas()
        trees = short_trees(cells.values(), matrix.backend, REQUEST_WORK)
        return trees_to_matrix(matrix.shape, dict(zip(cells, trees, strict=True)))
    if isinstance(x, Displayed | Mapping) and not isinstance(x, Scalar):
        raise ModelError(
            f"shorten takes a formula or a matrix, not a {type(x).__name__}; "
            "give it one of the results, such as a variance"
        )
    scalar = Scalar(x)
    _check_names(names, scalar.accepted_parameters)
    formula = assuming_positive(scalar, names).formula()
    (tree,) = short_trees([formula], scalar.backend, REQUEST_WORK)
    if isinstance(x, str) and _is_shorter_as_typed(typed := parse_expression(x), tree):
        return shortened_expressions([tree_to_sympy(typed)], names)[0]
    return tree_to_sympy(tree)


def _is_shorter_as_typed(typed: Node, found: Node) -> bool:
    """Whether text beats the search. Indices and sums over ranges are always written out."""
    is_plain = all(
        x.function in (*FUNCTIONS, "sqrt")
        if isinstance(x, CallNode)
        else isinstance(x, _ARITHMETIC)
        for x in walk(typed)
    )
    return is_plain and size(typed) < size(found)


def trees_to_matrix(shape: tuple[int, int], cells: dict[tuple[int, int], Node]) -> Any:
    """The SymPy matrix with these entries, and zeros elsewhere."""
    values = once_each(tree_to_sympy, list(cells.values()))
    return sympy.Matrix.from_dok(*shape, dict(zip(cells, values, strict=True)))


def _check_names(names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise ModelError(unknown("parameter", name, sorted(known)))


def shortened_expressions(
    expressions: Sequence[Expr], positive: Sequence[str] = (), steps: int = REQUEST_WORK
) -> list[Expr]:
    """The short forms of SymPy expressions, under one bound on the work."""
    if positive:
        symbols = sympy.Tuple(*expressions).atoms(sympy.Symbol, sympy.Indexed)
        _check_names(positive, {name for symbol in symbols for name in names_of(symbol)})
    shortener = _Shortener(get_backend(None), positive)
    shortener.shorten(expressions, steps)
    return [shortener.results[x] for x in expressions]


class _Shortener:
    """Searches an expression whole if it can be expanded, and else part by part.

    The parts are also tried if the search finds nothing as short as what was given. The work is
    halved at each level.
    """

    def __init__(self, backend: Backend[Any], positive: Collection[str]) -> None:
        self.backend = backend
        self.readers = Reader(positive, calls=True), Reader(positive, calls=False)
        self.results: dict[Expr, Expr] = {}

    def shorten(self, expressions: Iterable[Expr], steps: int) -> None:
        pending = [x for x in dict.fromkeys(expressions) if x not in self.results]
        if not pending:
            return
        known = [len(reader.opaque) for reader in self.readers]
        read = {x: pair for x in pending if (pair := self._read(x))}
        trees = short_trees([formula for _, formula in read.values()], self.backend, steps)
        found = {x: t for x, t in zip(read, trees, strict=True) if size(t) <= size(read[x][0])}
        rest = [x for x in pending if x not in found]
        opaque = [x for r, n in zip(self.readers, known, strict=True) for x in r.opaque[n:]]
        inner = [part for x in rest + opaque for part in _parts(x)]
        self.shorten(inner, max(steps // 2, _LEAST_WORK))
        for x in opaque + rest:
            self.results[x] = _rebuilt(x, [self.results[part] for part in _parts(x)])
        for x, tree in found.items():
            self.results[x] = tree_to_sympy(tree, self.results)

    def _read(self, x: Expr) -> tuple[Node, Formula] | None:
        """The tree and the lowest terms of x, if it has arithmetic or a call that gaussym knows."""
        for reader in self.readers:
            if isinstance(x, Expr) and reader.is_compound(x) and reader.can_expand(x):
                tree = reader.tree(x)
                try:
                    return tree, Scalar(tree, self.backend).formula()
                except GaussymError:
                    continue  # a call is not real, say, so the calls are left as they are
        return None


def _parts(x: Expr) -> tuple[Expr, ...]:
    """The values inside x. Conditions, indices and limits are not among them."""
    if isinstance(x, sympy.Piecewise):
        return tuple(value for value, _ in x.args)
    if isinstance(x, sympy.Sum | sympy.Product | sympy.Integral) or getattr(x, "is_Pow", False):
        return (x.args[0],) if x.is_commutative else ()
    is_function = isinstance(x, sympy.Function) and not isinstance(x, sympy.KroneckerDelta)
    if is_function or isinstance(x, sympy.Rel) or (isinstance(x, Expr) and is_arithmetic(x)):
        return tuple(x.args)
    return ()


def _rebuilt(x: Expr, parts: Sequence[Expr]) -> Expr:
    """x with these in place of its `_parts`."""
    if unwrapped(x) is not x:
        return parts[0]
    if tuple(parts) == _parts(x):
        return x
    if isinstance(x, sympy.Piecewise):
        pieces = [(value, when) for value, (_, when) in zip(parts, x.args, strict=True)]
        return sympy.Piecewise(*pieces, evaluate=False)
    if isinstance(x, sympy.Rel):
        return x.func(*parts, evaluate=False)
    return kept_product(parts) if x.is_Mul else x.func(*parts, *x.args[len(parts) :])
