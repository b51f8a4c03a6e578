"""The last touches to a result's tree."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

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
    negative,
    rewritten,
    symbols,
    walk,
)
from gaussym.multilevel.layout import Label, number_of, unused_letter
from gaussym.multilevel.notation import is_total
from gaussym.multilevel.sample import Point
from gaussym.multilevel.writing import times


def with_plain_signs(tree: Node, sizes: Collection[str]) -> Node:
    """The tree with n − 1 for each factor such as 1 − n, and with a + b for −a − b."""
    tree = rewritten(tree, lambda child: with_plain_signs(child, sizes))
    if isinstance(tree, Power) and _is_even(tree.exponent) and _is_turned(tree.base, sizes):
        return Power(_negated(tree.base), tree.exponent)
    if not isinstance(tree, Product):
        return tree
    factors, number = [], Fraction(1)
    for factor in (y for x in tree.factors for y in (x.factors if isinstance(x, Product) else [x])):
        base = factor.base if isinstance(factor, Power) and factor.exponent == MINUS_ONE else factor
        if isinstance(factor, Number):
            number *= factor.value
        elif _is_turned(base, sizes):
            factors.append(_negated(base) if base is factor else Power(_negated(base), MINUS_ONE))
            number = -number
        else:
            factors.append(factor)
    return times(Number(number), *factors)


def _is_turned(node: Node, sizes: Collection[str]) -> bool:
    """Whether all of this is subtracted, or it is a sum such as 1 − n − b, whose sizes are."""
    if not isinstance(node, Sum):
        return _is_subtracted(node)
    if all(map(_is_subtracted, node.terms)):
        return True
    counts = Sum(tuple(x for x in node.terms if not symbols(x).keys().isdisjoint(sizes)))
    is_plain = all(isinstance(x, Sum | Product | Symbol | Number) for x in walk(counts))
    is_count = is_plain and all(name in sizes for name in symbols(counts))
    return is_count and Point().evaluate(counts, dict.fromkeys(sizes, 1000)) < 0


def _negated(node: Node) -> Node:
    if isinstance(node, Sum):
        return Sum(tuple(map(_negated, sorted(node.terms, key=lambda x: isinstance(x, Number)))))
    if isinstance(node, Product) and isinstance(node.factors[0], Number):
        return times(negative(node.factors[0]), *node.factors[1:])
    return times(negative(node))


def _is_even(node: Node) -> bool:
    if isinstance(node, Product):
        return any(map(_is_even, node.factors))
    return isinstance(node, Number) and node.value % 2 == 0


def _is_subtracted(node: Node) -> bool:
    if isinstance(node, Product):
        return sum(map(_is_subtracted, node.factors)) % 2 == 1
    return isinstance(node, Number) and node.value < 0


def in_order_of(tree: Node, labels: Sequence[Label]) -> Node:
    """The tree with δ's in the order of some labels, Σ's last in a product, and no minus first."""

    def place(node: Node) -> int:
        return min((labels.index(x) for x in symbols(node) if x in labels), default=len(labels))

    tree = rewritten(tree, lambda child: in_order_of(child, labels))
    if isinstance(tree, Comparison):
        return Comparison(tree.operators, tuple(sorted(tree.operands, key=place)))
    if isinstance(tree, Product):
        deltas = sorted((x for x in tree.factors if isinstance(x, Comparison)), key=place)
        others = (x for x in tree.factors if not isinstance(x, Comparison))
        return Product((*sorted(others, key=is_total), *deltas))
    if isinstance(tree, Sum) and not all(map(_is_subtracted, tree.terms)):
        k = list(map(_is_subtracted, tree.terms)).index(False)
        return Sum((tree.terms[k], *tree.terms[:k], *tree.terms[k + 1 :]))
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
