"""Write a result as a tree in the grammar of equations, and as SymPy.

In such a tree δᵢⱼ is the comparison (i == j), and ȳ, Σ and Π are aggregates.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from fractions import Fraction
from math import prod
from typing import Any

import sympy

from gaussym.algebra import Scalar, substituted, to_tree
from gaussym.algebra.short.size import size
from gaussym.algebra.short.sympy_trees import kept_product, tree_to_sympy
from gaussym.algebra.short.trees import SCREEN_WORK, short_trees
from gaussym.expressions.formula import Call
from gaussym.expressions.indices import Scope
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
    rewritten,
    symbols,
    walk,
)
from gaussym.multilevel.atoms import Atoms
from gaussym.multilevel.layout import Label, number_of, unused_letter

_MOST_TERMS = 150
"""Parts whose common denominator would have more terms are not added up."""

Deltas = tuple[str, ...]


class Writer:
    """Holds the formulas that the leaves of one result stand for."""

    def __init__(self, atoms: Atoms) -> None:
        self.atoms = atoms
        self._sizes: Scope = {}
        self._parts: dict[str, Sequence[Scalar]] = {}
        self._short: dict[object, Node] = {}

    def part(self, *terms: Scalar) -> Node:
        """A leaf for the sum of some terms."""
        name = f"part {len(self._parts)}"
        self._parts[name] = terms
        return Symbol(name)

    def at(self, sizes: Scope) -> "Writer":
        """A writer of the same leaves that puts in numbers for some sizes."""
        other = copy(self)
        other._sizes = sizes
        return other

    def tree(self, node: Node, short: bool = True) -> Node:
        """The tree with its leaves and atoms written out, in the short form or in lowest terms."""
        if not isinstance(node, Symbol):
            return rewritten(node, lambda child: self.tree(child, short))
        name, atoms = str(node.name), self.atoms
        if name in self._parts:
            terms = self.by_deltas(node, short).items()
            return added(times(value, *(atoms.trees[x] for x in deltas)) for deltas, value in terms)
        if name in atoms.summands and (index := atoms.varying):
            summand = self._formula([atoms.summands[name]], short)
            return self.tree(Aggregate("sum", summand, (index.span(index.summed),)))
        if name in self._sizes:
            return Number(Fraction(self._sizes[name]))
        return self.tree(atoms.trees[name]) if name in atoms.trees else node

    def by_deltas(self, leaf: Node, short: bool) -> dict[Deltas, Node]:
        """The coefficient of each product of δ's in a leaf, the longest product first."""
        (name,), groups = symbols(leaf), defaultdict[Deltas, list[Scalar]](list)
        for term in self._parts[name]:
            for deltas, value in self._split(term):
                groups[deltas].append(value)
        trees = {x: self._formula(groups[x], short) for x in sorted(groups, key=lambda x: -len(x))}
        return {deltas: tree for deltas, tree in trees.items() if tree != _ZERO}

    def _split(self, x: Scalar) -> list[tuple[Deltas, Scalar]]:
        """As δ is 0 or 1, f(δ) = f(0) + δ·(f(1) − f(0))."""
        deltas = self.atoms.deltas(x)
        if not deltas:
            return [((), x)] if x else []
        name = min(deltas, key=deltas.__getitem__)
        apart = x.subs({name: 0})
        once = [((name, *rest), value) for rest, value in self._split(x.subs({name: 1}) - apart)]
        return once + self._split(apart)

    def _formula(self, terms: Sequence[Scalar], short: bool) -> Node:
        """The terms added up, or one beside the other where that is shorter."""
        spell = self._shortened if short else _in_lowest_terms
        alike = defaultdict[object, list[Scalar]](list)
        for term in (substituted(x, self._sizes) if self._sizes else x for x in terms):
            below = term.denominator
            alike[below.formula() if below.size > 1 else None].append(term)
        apart = [x for x in map(self.atoms.added, alike.values()) if x]
        choices = [] if len(apart) > 1 else [added(map(spell, apart))]
        if len(apart) > 1 and prod(x.denominator.size for x in apart) <= _MOST_TERMS:
            choices.append(spell(self.atoms.added(apart)))
        if len(apart) > 1 and (short or not choices):
            choices.append(added(map(spell, apart)))
        return self.tree(min(choices, key=size), short)

    def _shortened(self, x: Scalar) -> Node:
        if (formula := x.formula()) not in self._short:
            (self._short[formula],) = short_trees([formula], x.backend, SCREEN_WORK // 3)
        return self._short[formula]


_ZERO, _ONE = Number(Fraction(0)), Number(Fraction(1))


def _in_lowest_terms(x: Scalar) -> Node:
    return _tidied(to_tree(x.formula()))


def _tidied(node: Node) -> Node:
    """The tree with its calls written out, and without factors of 1 or sums of one term."""
    if isinstance(node, Symbol) and isinstance(call := node.name, Call):
        arguments = tuple(map(to_tree, call.arguments))
        is_power = call.function == "pow"
        node = Power(arguments[0], arguments[1]) if is_power else CallNode(call.function, arguments)
    node = rewritten(node, _tidied)
    if isinstance(node, Sum):
        return added(node.terms)
    if isinstance(node, Power) and _ONE in (node.base, node.exponent):
        return node.base
    return times(*node.factors) if isinstance(node, Product) else node


def added(terms: Iterable[Node]) -> Node:
    flat = [x for term in terms for x in (term.terms if isinstance(term, Sum) else [term])]
    return Sum(tuple(flat)) if flat[1:] else next(iter(flat), _ZERO)


def times(*factors: Node) -> Node:
    kept = tuple(x for x in factors if x != _ONE)
    return Product(kept) if kept[1:] else next(iter(kept), _ONE)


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
