"""Write a result as a tree in the grammar of equations.

In such a tree δᵢⱼ is the comparison (i == j), and ȳ, Σ and Π are aggregates.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from copy import copy
from fractions import Fraction
from math import prod

from gaussym.algebra import Scalar, factored, substituted, to_tree
from gaussym.algebra.short.size import size
from gaussym.algebra.short.trees import SCREEN_WORK, short_trees
from gaussym.expressions.formula import Call, Formula, Terms
from gaussym.expressions.indices import Scope
from gaussym.expressions.tree import (
    Aggregate,
    CallNode,
    Node,
    Number,
    Power,
    Product,
    Sum,
    Symbol,
    rewritten,
    symbols,
)
from gaussym.multilevel.atoms import Atoms
from gaussym.multilevel.layout import number_of

_MOST_TERMS = 150
"""Parts whose common denominator would have more terms are not added up."""
_MOST_FACTORED = 24
"""A longer numerator is slow to factor, and seldom shares a factor."""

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
            node = rewritten(node, lambda child: self.tree(child, short))
            if isinstance(node, Product):
                return times(*node.factors)
            return added(node.terms) if isinstance(node, Sum) else node
        name, atoms = str(node.name), self.atoms
        if name in self._parts:
            terms = self.by_deltas(node, short).items()
            return added(times(value, *(atoms.trees[x] for x in deltas)) for deltas, value in terms)
        if name in atoms.summands and (index := atoms.varying):
            summand = self._formula([atoms.summands[name]], short)
            return self.tree(Aggregate("sum", summand, (index.span(index.summed),)))
        if name in self._sizes:
            return Number(Fraction(self._sizes[name]))
        return self.tree(atoms.trees[name]) if name in atoms.trees else atoms.single.get(name, node)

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
        # Those with a number come first, so that δᵢⱼ·δⱼ₁ and δᵢ₁·δⱼ₁ are one product.
        name = min(deltas, key=lambda x: (number_of(deltas[x][-1]) is None, deltas[x]))
        apart = x.subs({name: 0})
        # Beside δᵢⱼ, a[j] is a[i], and beside δᵢ₁, a[i] is a[1].
        kept, other = sorted(deltas[name], key=lambda label: number_of(label) is None)
        step = self.atoms.relabelled(x.subs({name: 1}) - apart, {other: kept})
        once = [(tuple(sorted((name, *rest))), value) for rest, value in self._split(step)]
        return once + self._split(apart)

    def _formula(self, terms: Sequence[Scalar], short: bool) -> Node:
        """The terms added up, or one beside the other where that is shorter."""
        spell = self._shortened if short else _in_lowest_terms
        alike = defaultdict[object, list[Scalar]](list)
        for term in (substituted(x, self._sizes) if self._sizes else x for x in terms):
            below = term.denominator
            alike[below.formula() if below.size > 1 else None].append(term)
        totals = (self.atoms.gathered(self.atoms.added(x)) for x in alike.values())
        apart = [x for x in totals if x]
        choices = [] if len(apart) > 1 else [added(map(spell, apart))]
        if len(apart) > 1 and _terms_below(apart) <= _MOST_TERMS:
            total = self.atoms.added(apart)
            choices += [spell(total)] if not short or total.size <= _MOST_TERMS // 3 else []
        if len(apart) > 1 and (short or not choices):
            choices.append(added(map(spell, apart)))
        if len(apart) > 1 and short and (shared := _shared_factor(apart)) != 1:
            choices.append(times(spell(shared), added(spell(x / shared) for x in apart)))
        return self.tree(min(choices, key=size), short)

    def _shortened(self, x: Scalar) -> Node:
        if (formula := x.formula()) not in self._short:
            (self._short[formula],) = short_trees([formula], x.backend, SCREEN_WORK // 3)
        return self._short[formula]


_ZERO, _ONE = Number(Fraction(0)), Number(Fraction(1))


def _terms_below(terms: Sequence[Scalar]) -> int:
    """A bound on the number of terms in the common denominator."""
    powers = defaultdict[Terms, int](int)
    for base, power in (pair for x in terms for pair in factored(x.denominator)[1].items()):
        powers[base] = max(powers[base], power)
    each = prod(x.denominator.size for x in terms)
    return min(each, prod(len(base) ** power for base, power in powers.items()))


def _shared_factor(terms: Sequence[Scalar]) -> Scalar:
    """What all of some terms are multiplied or divided by."""
    numbers, factors = zip(*(factored(x, _MOST_FACTORED) for x in terms), strict=True)
    shared = Scalar(abs(numbers[0]) if len(set(map(abs, numbers))) == 1 else 1, terms[0].backend)
    for base in factors[0]:
        powers = [x.get(base, 0) for x in factors]
        if min(powers) * max(powers) > 0:
            shared *= Scalar(Formula(base), shared.backend) ** min(powers, key=abs)
    return shared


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
    flat = (x for y in factors for x in (y.factors if isinstance(y, Product) else [y]))
    kept = tuple(x for x in flat if x != _ONE)
    return Product(kept) if kept[1:] else next(iter(kept), _ONE)
