"""The last touches to a result's tree, and the tree as SymPy."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from math import prod
from typing import Any

import sympy

from gaussym.algebra.short.sympy_trees import kept_product, tree_to_sympy
from gaussym.expressions.tree import (
    MINUS_ONE,
    Aggregate,
    Comparison,
    Indexed,
    Node,
    Number,
    Power,
    Product,
    Sum,
    Symbol,
    children,
    negative,
    rewritten,
    symbols,
    walk,
)
from gaussym.multilevel.layout import Label, number_of, unused_letter
from gaussym.multilevel.sample import Point
from gaussym.multilevel.writing import times


def as_counts(tree: Node, sizes: Collection[str]) -> Node:
    """The tree with n − 1 for each factor such as 1 − n, which is a count with its sign turned."""
    tree = rewritten(tree, lambda child: as_counts(child, sizes))
    if not isinstance(tree, Product):
        return tree
    factors, sign = [], 1
    for factor in tree.factors:
        base = factor.base if isinstance(factor, Power) and factor.exponent == MINUS_ONE else factor
        if isinstance(base, Sum) and _is_negative_count(base, sizes):
            turned = Sum(tuple(map(negative, reversed(base.terms))))
            factor, sign = turned if base is factor else Power(turned, MINUS_ONE), -sign
        factors.append(factor)
    return times(Number(Fraction(sign)), *factors)


def _is_negative_count(total: Sum, sizes: Collection[str]) -> bool:
    is_polynomial = all(isinstance(x, Sum | Product | Symbol | Number) for x in walk(total))
    if not is_polynomial or not all(name in sizes for name in symbols(total)):
        return False
    return Point().evaluate(total, dict.fromkeys(sizes, 1000)) < 0


def in_order_of(tree: Node, labels: Sequence[Label]) -> Node:
    """The tree with its δ's, and the two labels of each, in the order of some labels."""

    def place(node: Node) -> int:
        return min((labels.index(x) for x in symbols(node) if x in labels), default=len(labels))

    tree = rewritten(tree, lambda child: in_order_of(child, labels))
    if isinstance(tree, Comparison):
        return Comparison(tree.operators, tuple(sorted(tree.operands, key=place)))
    if isinstance(tree, Product):
        deltas = sorted((x for x in tree.factors if isinstance(x, Comparison)), key=place)
        return Product((*(x for x in tree.factors if not isinstance(x, Comparison)), *deltas))
    return tree


def with_letters(tree: Node) -> Node:
    """The tree with a number or a plain letter for each label. No sum takes a name in use."""
    families = {x.name for x in walk(tree) if isinstance(x, Indexed)}
    return _lettered(tree, {}, {*symbols(tree), *families})


def _lettered(node: Node, letters: Mapping[Label, str], taken: set[str]) -> Node:
    if isinstance(node, Symbol) and isinstance(node.name, str):
        if "#" in node.name and (number := number_of(node.name)) is not None:
            return Number(Fraction(number))
        return Symbol(letters[node.name]) if node.name in letters else node
    if not isinstance(node, Aggregate):
        return rewritten(node, lambda child: _lettered(child, letters, taken))
    inner, ranges = dict(letters), []
    for span in node.ranges:
        inner[span.index] = unused_letter(span.index.partition("#")[0], taken)
        taken = taken | {inner[span.index]}
        ranges.append(replace(span, index=inner[span.index]))
    return Aggregate(node.function, _lettered(node.body, inner, taken), tuple(ranges))


def to_sympy(node: Node) -> Any:
    """The tree with `Indexed`, `KroneckerDelta`, `Sum` and `Product`. A mean is a sum over n."""
    match node:
        case Indexed(name, indices):
            return sympy.IndexedBase(name)[tuple(map(to_sympy, indices))]
        case Comparison(_, operands):
            return sympy.KroneckerDelta(*map(to_sympy, operands))
        case Aggregate(function, body, ranges):
            limits = [(sympy.Symbol(x.index), to_sympy(x.first), to_sympy(x.last)) for x in ranges]
            kind = sympy.Product if function == "product" else sympy.Sum
            total = kind(to_sympy(body), *reversed(limits))
            return total / prod(b - a + 1 for _, a, b in limits) if function == "mean" else total
        case Product(factors):
            return kept_product(list(map(to_sympy, factors)))
        case Sum(terms):
            return sympy.Add(*map(to_sympy, terms))
        case Symbol(str()) | Number():
            return tree_to_sympy(node)
    # What is left is a power or a call, which takes its arguments by name.
    arguments = {sympy.Symbol(f"argument {k}"): to_sympy(x) for k, x in enumerate(children(node))}
    names = iter(arguments)
    return tree_to_sympy(rewritten(node, lambda _: Symbol(next(names).name)), arguments)
