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
        if (tree := shortest_tree(planted, step)) is None:
            return in_steps(planted, coefficients, label)
        trees.append(tree)
    parts = [to_sympy(planted, tree) for tree in trees]
    if len(parts) == 1:
        return parts[0]
    root = sympy.Symbol(label)
    polynomial: Expr = sympy.Add(root ** len(parts), *(x * root**k for k, x in enumerate(parts)))
    return polynomial


def to_sympy(planted: Planted, tree: Node) -> Expr:
    """The formula, with a call of `cov` or `mean` for the name of each moment."""
    variables, moments = planted.observation.variables, {}
    for name in symbols(tree).keys() & planted.moments.keys():
        function, places = planted.moments[name]
        arguments = (tree_to_sympy(Symbol(variables[k])) for k in places)
        moments[sympy.Symbol(name)] = sympy.Function(function)(*arguments)
    return tree_to_sympy(tree, moments)


def shortest_tree(planted: Planted, step: int) -> Node | None:
    """The shorter of the short form of the lowest terms, and the steps written into each other."""
    trees = []
    if (lowest := lowest_terms(planted, step)) is not None:
        trees.append(lowest.short())
    if planted.length(step) <= MOST_NAMES:
        trees.append(_nested(Derivation.of(planted.recorded.steps, {(0, 0): step})))
    return min((x for x in trees if _has_value(planted, x, step)), key=size, default=None)


def lowest_terms(planted: Planted, step: int) -> Scalar | None:
    """The step carried out exactly, if that is quick."""
    graph = Derivation.of(planted.recorded.steps, {(0, 0): step})
    if len(graph.steps) > _MOST_STEPS:
        return None
    try:
        return expanded(graph, (1, 1), planted.observation.backend, (), _MOST_TERMS).scalar(0)
    except TooLargeError:
        return None


def _has_value(planted: Planted, tree: Node, step: int) -> bool:
    """A short form may divide by something that is 0 on the model, though the step does not."""
    try:
        return planted.residue_of(tree) in (None, planted.residue[step])
    except ValueError:
        return False


def _nested(graph: Derivation) -> Node:
    (result,) = graph.results.values()
    leaves = [str(leaf.name) for leaf, _ in graph.steps if isinstance(leaf, Symbol)]
    listing = Listing(graph.steps, [result], leaves)
    definitions: dict[object, Node] = {}

    def replace(node: Node) -> Node:
        if isinstance(node, Symbol):
            return definitions.get(node.name, node)
        return rewritten(node, replace)

    for k, name in listing.names.items():
        definitions[name] = replace(listing.definition(k))
    return replace(listing.tree(result))
