"""Generators that are powers of one base: a·(aᵗ)² is written a^(2t + 1), and v is (√v)²."""

from collections import Counter
from fractions import Fraction

from gaussym.expressions.formula import ONE, Call, Formula, Generator, Monomial
from gaussym.expressions.tree import CallNode, Node, Number, Power, Product, rewritten

_LARGEST_MULTIPLE = 64  # a larger one would be read back as another generator


def in_roots(formula: Formula) -> Formula | None:
    """The formula with (√v)² for each v whose root is in a sum, so that (1 + √v)² can be found.

    None if there is no such v. The result is not in lowest terms, and is only for the search.
    """
    roots: dict[Generator, Call] = {}
    for side in formula:
        for g, count in Counter(g for monomial, _ in side for g, _ in monomial).items():
            if count < len(side) and isinstance(g, Call) and (name := _under_root(g)):
                roots[name] = g

    def replaced(monomial: Monomial) -> Monomial:
        powers = Counter[Generator]()
        for g, k in monomial:
            powers[roots.get(g, g)] += 2 * k if g in roots else k
        return tuple(powers.items())

    if not roots:
        return None
    result = Formula(*(tuple((replaced(m), c) for m, c in side) for side in formula))
    return result if result != formula else None


def _under_root(g: Call) -> str | None:
    """The v of √v, if it is a name."""
    name = g.arguments[0].lone_generator if g.root == 2 else None
    return name if isinstance(name, str) else None


def joined_exponents(powers: Monomial) -> Monomial:
    """The same product, whose exponents may be negative, with fewer powers of powers."""
    result = dict(powers)
    for g, k in powers:
        if isinstance(g, Call) and abs(k) > 1 and (root_of := _under_root(g)):
            whole = int(k / 2)
            result[root_of], result[g] = result.get(root_of, 0) + whole, k - 2 * whole
        if not isinstance(g, Call) or g.function != "pow" or abs(k) > _LARGEST_MULTIPLE:
            continue
        base, exponent = g.arguments
        if exponent.constant is not None or exponent.denominator != ONE:
            continue
        terms = tuple((monomial, abs(k) * c) for monomial, c in exponent.numerator)
        name = base.lone_generator
        if isinstance(name, str) and terms[-1][0] and result.get(name, 0) * k > 0:
            terms += (((), abs(result.pop(name))),)
        joined = Call("pow", (base, Formula(terms)))
        del result[g]
        result[joined] = result.get(joined, 0) + (1 if k > 0 else -1)
    return tuple((g, k) for g, k in result.items() if k)


def joined_roots(node: Node) -> Node:
    """The tree with u^(k + 1/2) wherever a product has both uᵏ and √u."""
    node = rewritten(node, joined_roots)
    if not isinstance(node, Product):
        return node
    powers = dict(map(_base_and_exponent, node.factors))
    roots = [x for x in powers if isinstance(x, CallNode) and x.function == "sqrt"]
    roots = [x for x in roots if (u := x.arguments[0]) in powers and not isinstance(u, Number)]
    if not roots or len(powers) < len(node.factors):
        return node
    for root in roots:
        powers[root.arguments[0]] += powers.pop(root) / 2
    return Product(tuple(x if k == 1 else Power(x, Number(k)) for x, k in powers.items()))


def _base_and_exponent(node: Node) -> tuple[Node, Fraction]:
    if isinstance(node, Power) and isinstance(node.exponent, Number):
        return node.base, node.exponent.value
    return node, Fraction(1)
