"""Separation in the graph of a model, with feedback and correlated errors."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import rustworkx

from gaussym.algebra import diagonal_blocks
from gaussym.model.system import System


class EquationGraph:
    """Equations joined to their variables, and to the equations whose errors covary with theirs.

    On a set that holds its own ancestors, the density is a product over the connected groups of
    equations, so separation here is d-separation. Variable i is node i; its equation is n + i.
    In an undirected model the variables are joined to each other, as in K.
    """

    def __init__(self, system: System) -> None:
        self.system, self.size = system, len(system.names)
        size = self.size
        self.graph: rustworkx.PyGraph[int, None] = rustworkx.PyGraph()
        self.graph.add_nodes_from(range(2 * size))
        structure, errors, _ = system.as_stated
        edges = [(size + i, j) for i, j in structure.nonzero()]
        offset = 0 if system.undirected else size
        edges += [(offset + i, offset + j) for i, j in errors.nonzero() if i < j]
        self.graph.add_edges_from_no_data(edges)
        self.neighbours = [set(self.graph.neighbors(i)) for i in range(size)]

    def causal_order(self) -> list[int]:
        """Causes before their effects."""
        return [i for block in diagonal_blocks(self.system.structure) for i in block]

    def reach(self, start: Sequence[int], among: set[int], blocked: Collection[int]) -> set[int]:
        """The nodes that `start` reaches in the equations of `among`, around `blocked`."""
        nodes = [*among.difference(blocked).union(start), *(self.size + i for i in among)]
        part = self.graph.subgraph(nodes)
        labels = part.nodes()
        components = (rustworkx.node_connected_component(part, labels.index(i)) for i in start)
        return {labels[k] for component in components for k in component}

    def separator(
        self, x: int, y: int, among: set[int], observed: set[int], known: set[int]
    ) -> set[int] | None:
        """The minimal observed separator next to y, if there is one: in a DAG, some parents.

        The `known` variables are given in any case, and are not listed.
        """
        near = self.reach([y], among, observed | known)
        if not self.neighbours[x].isdisjoint(near):
            return None
        border = {i for i in among & observed if i != y and not self.neighbours[i].isdisjoint(near)}
        far = self.reach([x], among, border | known)
        return {i for i in border if not self.neighbours[i].isdisjoint(far)}
