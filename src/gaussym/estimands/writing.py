"""Steps on the observed moments as SymPy, in the undefined functions `cov` and `mean`."""

from collections.abc import Sequence

import sympy

from gaussym.algebra import Scalar
from gaussym.algebra.short.size import size
from gaussym.algebra.short.sympy_trees import tree_to_sympy
from gaussym.algebra.sympy_bridge import Expr
from gaussym.errors import TooLargeError
from gaussym.estimands.planted import Planted
from gaussym.expressions.tree import Node, Symbol, rewritten, symbols
from gaussym.steps.expansion import expanded
from gaussym.steps.graph import Derivation
from gaussym.steps.listing import Listing
from gaussym.steps.result import Steps

MOST_NAMES = 2_000
"""A formula that would repeat more moments than these stays in steps."""

_MOST_TERMS = 300
_MOST_STEPS = 2_000  # that are tried in lowest terms


def in_steps(planted: Planted, coefficients: Sequence[int], label: str) -> Steps:
    """The root of a monic polynomial of degree 1, or else the polynomial in the name `label`."""
    observation, domain = planted.observation, planted.recorded
    result = -coefficients[0]
    if len(coefficients) > 2:
        result, root = domain.zero, domain.name(label)
        for c in reversed(coefficients):
            result = domain.add(domain.multiply(result, root), c)
        label = "polynomial"
    graph = Derivation.of(domain.steps, {(0, 0): result})
    names = frozenset([*planted.moments, *observation.constants])
    return Steps(graph, label, (1, 1), None, None, observation.backend, names, frozenset())


def written(planted: Planted, coefficients: Sequence[int], label: str) -> Expr | Steps:
    """The same as `in_steps`, but as one SymPy expression unless that would be too long."""
    *lower, _ = coefficients
    trees = []
    for step in lower if len(lower) > 1 else [-lower[0]]:
        if (tree := _tree(planted, step)) is None:
            return in_steps(planted, coefficients, label)
        trees.append(tree)
    used = symbols(*trees)
    variables = [tree_to_sympy(Symbol(name)) for name in planted.observation.variables]
    moments = {
        sympy.Symbol(name): sympy.Function(function)(*(variables[k] for k in places))
        for name, (function, places) in planted.moments.items()
        if name in used
    }
    parts = [tree_to_sympy(tree, moments) for tree in trees]
    if len(parts) == 1:
        return parts[0]
    root = sympy.Symbol(label)
    return sympy.Add(root ** len(parts), *(x * root**k for k, x in enumerate(parts)))


def _tree(planted: Planted, step: int) -> Node | None:
    """The shorter of the short form of the lowest terms, and the steps written into each other."""
    graph = Derivation.of(planted.recorded.steps, {(0, 0): step})
    trees = []
    if len(graph.steps) <= _MOST_STEPS and (lowest := _lowest_terms(planted, graph)) is not None:
        trees.append(lowest.short())
    if planted.length(step) <= MOST_NAMES:
        trees.append(_nested(graph))
    return min(trees, key=size, default=None)


def _lowest_terms(planted: Planted, graph: Derivation) -> Scalar | None:
    try:
        return expanded(graph, (1, 1), planted.observation.backend, (), _MOST_TERMS).scalar(0)
    except TooLargeError:
        return None


def _nested(graph: Derivation) -> Node:
    (result,) = graph.results.values()
    leaves = [str(leaf.name) for leaf, _ in graph.steps if isinstance(leaf, Symbol)]
    listing = Listing(graph.steps, [result], leaves)
    definitions: dict[object, Node] = {}

    def replace(node: Node) -> Node:
        return definitions.get(node.name, node) if isinstance(node, Symbol) else node

    for k, name in listing.names.items():
        definitions[name] = rewritten(listing.definition(k), replace)
    return rewritten(listing.tree(result), replace)
