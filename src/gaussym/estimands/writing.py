"""Steps on the observed moments as SymPy, in the undefined functions `cov` and `mean`."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace

import sympy

from gaussym.algebra import Scalar
from gaussym.algebra.short.size import size
from gaussym.algebra.short.sympy_trees import tree_to_sympy
from gaussym.algebra.sympy_bridge import Expr
from gaussym.errors import TooLargeError
from gaussym.estimands.in_steps import in_steps
from gaussym.estimands.planted import Planted
from gaussym.expressions.tree import Node, Symbol, rewritten, symbols
from gaussym.steps.expansion import expanded
from gaussym.steps.graph import Derivation
from gaussym.steps.listing import Listing
from gaussym.steps.result import Steps

_MOST_NAMES = 200  # of a formula that is preferred to its steps, even if those are fewer
_MOST_TERMS = 300
_MOST_STEPS = 2_000  # that are tried as one formula


def written(planted: Planted, coefficients: Sequence[int], label: str) -> Expr | Steps:
    """The same as `in_steps`, but as one SymPy expression unless that would be too long."""
    *lower, _ = coefficients
    trees, equal = [], planted.equal_moments()
    for step in lower if len(lower) > 1 else [-lower[0]]:
        if (tree := shortest_tree(planted, step, _MOST_NAMES, equal)) is None:
            return in_steps(planted, coefficients, label)
        trees.append(tree)
    parts = [to_sympy(planted, tree) for tree in trees]
    if len(parts) == 1:
        return parts[0]
    root = sympy.Symbol(label)
    polynomial: Expr = sympy.Add(root ** len(parts), *(x * root**k for k, x in enumerate(parts)))
    return polynomial


def composed(
    target: Scalar, estimands: Mapping[str, object], constants: Container[str]
) -> Expr | None:
    """The target with each parameter's estimand in its place; None if one has no single formula."""
    formula = target.to_sympy()
    values = {x: estimands.get(x.name) for x in formula.free_symbols if x.name not in constants}
    if not all(isinstance(x, sympy.Expr) for x in values.values()):
        return None
    result: Expr = formula.xreplace(values)
    return result


def to_sympy(planted: Planted, tree: Node) -> Expr:
    """The formula, with a call of `cov` or `mean` for the name of each moment."""
    variables, moments = planted.observation.variables, {}
    for name in symbols(tree).keys() & planted.moments.keys():
        function, places = planted.moments[name]
        arguments = (tree_to_sympy(Symbol(variables[k])) for k in places)
        moments[sympy.Symbol(name)] = sympy.Function(function)(*arguments)
    return tree_to_sympy(tree, moments)


def shortest_tree(
    planted: Planted, step: int, most: int, equal: Mapping[object, Node] | None = None
) -> Node | None:
    """The shorter of the short form of the lowest terms, and the steps written into each other.

    The lowest terms are also tried with one name for the moments that are `equal`. It is
    None if it has more names than `most`, and than there are steps.
    """
    if (graph := _small_graph(planted, step)) is None:
        return None
    lowest = _carried_out(planted, graph)
    trees = [] if lowest is None else [lowest.short()]
    most = max(most, len(graph.steps))
    if planted.length(step) <= 2 * most:
        trees.append(_nested(graph))
    if equal and any(leaf in equal for leaf, _ in graph.steps):
        steps = [(equal.get(leaf, leaf), operands) for leaf, operands in graph.steps]
        if (merged := _carried_out(planted, replace(graph, steps=steps))) is not None:
            trees.append(merged.short())
    # A short form may divide by something that is 0 on the model, though the step does not.
    valid = (x for x in trees if size(x) <= most and planted.equals(x, step) is not False)
    return min(valid, key=size, default=None)


def lowest_terms(planted: Planted, step: int) -> Scalar | None:
    """The step carried out exactly, if that is quick."""
    graph = _small_graph(planted, step)
    return None if graph is None else _carried_out(planted, graph)


def _small_graph(planted: Planted, step: int) -> Derivation | None:
    """What the step needs; None if that is much, which is seen without going through it all."""
    steps, seen, pending = planted.recorded.steps, set(), [step]
    while pending:
        if (k := abs(pending.pop())) not in seen:
            seen.add(k)
            pending += steps[k][1]
        if len(seen) > _MOST_STEPS:
            return None
    return Derivation.of(steps, {(0, 0): step})


def _carried_out(planted: Planted, graph: Derivation) -> Scalar | None:
    try:
        return expanded(graph, (1, 1), planted.observation.backend, (), _MOST_TERMS).scalar(0)
    except TooLargeError:
        return None


def _nested(graph: Derivation) -> Node:
    (result,) = graph.results.values()
    leaves = [str(leaf.name) for leaf, _ in graph.steps if isinstance(leaf, Symbol)]
    listing = Listing(graph.steps, [result], leaves)
    definitions: dict[object, Node] = {}

    def written_out(node: Node) -> Node:
        if isinstance(node, Symbol):
            return definitions.get(node.name, node)
        return rewritten(node, written_out)

    for k, name in listing.names.items():
        definitions[name] = written_out(listing.definition(k))
    return written_out(listing.tree(result))
