"""A formula in the names that a model defines with :=."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from math import gcd
from typing import Any, NamedTuple

from gaussym.algebra import Backend, Matrix, Scalar, substituted
from gaussym.algebra.short.shorten import REQUEST_WORK, shorten, trees_to_matrix
from gaussym.algebra.short.size import size
from gaussym.algebra.short.sympy_trees import tree_to_sympy
from gaussym.algebra.short.trees import short_trees
from gaussym.algebra.short.work import Work
from gaussym.arguments import is_matrix
from gaussym.errors import GaussymError
from gaussym.expressions.formula import Formula, Generator, Terms, collect
from gaussym.expressions.tree import Node, Symbol
from gaussym.resources.budget import derivation

_TRIAL_WORK = 15_000
_MOST_TRIALS = 200
_MOST_TERMS = 1_000
_KEPT = 2
"""How many of the best rewritings are taken further, each by one more definition."""


class _Rewriting(NamedTuple):
    """The formula with some definitions in it, and the others in the same names."""

    value: Scalar
    unused: dict[str, Scalar]


@derivation
def express(x: Any, definitions: Mapping[str, Scalar], backend: Backend[Any]) -> Any:
    """x as a SymPy expression or matrix, with the defined names wherever they make it shorter."""
    if hasattr(x, "free_symbols"):
        x = shorten(x)  # which also takes the marks off a log density
    if is_matrix(x):
        matrix = substituted(Matrix(x, backend), definitions)
        cells = matrix.entries()
        distinct = {entry.formula(): entry for entry in cells.values()}
        trees = {f: _expressed(entry, definitions, len(distinct)) for f, entry in distinct.items()}
        return trees_to_matrix(matrix.shape, {c: trees[y.formula()] for c, y in cells.items()})
    return tree_to_sympy(_expressed(substituted(Scalar(x, backend), definitions), definitions, 1))


def _expressed(x: Scalar, definitions: Mapping[str, Scalar], sharers: int) -> Node:
    """The shortest tree for x, which shares the work of one request with so many formulas."""
    for name, value in definitions.items():
        if value.parameters and value == x:
            return Symbol(name)
    trials = Work(max(10 * _MOST_TRIALS // max(sharers, 10), _MOST_TRIALS // 10))
    sizes = {x.formula(): _size(x)}
    level = [_Rewriting(x, dict(definitions))] if _terms(x) <= _MOST_TERMS else []
    while level:
        found = []
        for rewriting in level:
            for new in _with_one_more(rewriting, trials):
                if (formula := new.value.formula()) not in sizes:
                    sizes[formula] = _size(new.value)
                    if sizes[formula] <= sizes[rewriting.value.formula()]:
                        found.append(new)
        level = sorted(found, key=lambda new: sizes[new.value.formula()])[:_KEPT]
    # Of equal sizes the first is taken, which has the fewest definitions.
    finalists = [x.formula(), min(sizes, key=sizes.__getitem__)]
    steps = max(REQUEST_WORK // (2 * sharers), _TRIAL_WORK)
    return min((short_trees([f], x.backend, steps)[0] for f in dict.fromkeys(finalists)), key=size)


def _with_one_more(rewriting: _Rewriting, trials: Work) -> Iterator[_Rewriting]:
    """The rewritings with one more defined name.

    A definition d = f(θ, …) that can be solved for θ is a change of variables. Any other may still
    be a factor or a term.
    """
    x, unused = rewriting
    for name, value in unused.items():
        shared = [g for g in value.formula().generators if g in x.formula().generators]
        others = {other: y for other, y in unused.items() if other != name}
        symbol = Scalar(Symbol(name), x.backend)
        solutions = [(g, *found) for g in shared if (found := _solved(value, g, symbol))]
        for solution in solutions:
            if not trials.affords(1):
                return
            try:
                new = _replaced(x, *solution)
                if _terms(new) <= 2 * _terms(x) + 4:
                    yield _Rewriting(new, {k: _replaced(y, *solution) for k, y in others.items()})
            except GaussymError:
                continue  # the change of variables is too large, or leaves the real numbers
        if shared and trials.affords(2):
            for new in x / value * symbol, x - value + symbol:
                if _terms(new) <= _terms(x) + 1:
                    yield _Rewriting(new, others)


def _solved(value: Scalar, g: Generator, symbol: Scalar) -> tuple[int, Scalar] | None:
    """The k and the formula for gᵏ, if symbol = value has the form (a·gᵏ + b)/(c·gᵏ + d)."""
    above, below = (collect(side, g) for side in value.formula())
    exponents = {*above, *below}
    k = gcd(*exponents)
    if exponents - {0} != {k}:
        return None
    a, b, c, d = (
        Scalar(Formula(side.get(exponent, ())), value.backend)
        for side in (above, below)
        for exponent in (k, 0)
    )
    return k, (b - symbol * d) / (symbol * c - a)


def _replaced(x: Scalar, g: Generator, k: int, value: Scalar) -> Scalar:
    """x with the value in place of gᵏ. A parameter itself is also replaced inside calls."""
    if k == 1 and isinstance(g, str) and g not in value.parameters:
        return substituted(x, {g: value})

    def polynomial(terms: Terms) -> Scalar:
        base, total = Scalar(Symbol(g), x.backend), Scalar(0, x.backend)
        for exponent, part in collect(terms, g).items():
            total += value ** (exponent // k) * base ** (exponent % k) * Formula(part)
        return total

    above, below = x.formula()
    return polynomial(above) / polynomial(below)


def _terms(x: Scalar) -> int:
    return x.size + x.denominator.size


def _size(x: Scalar) -> int:
    return size(short_trees([x.formula()], x.backend, _TRIAL_WORK)[0])
