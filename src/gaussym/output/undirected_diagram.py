"""The graph of an undirected model, drawn by Graphviz."""

import graphviz

from gaussym.model.gaussian import Gaussian
from gaussym.model.undirected_model import UndirectedModel
from gaussym.output.diagram import Diagram, escaped, labeller, node_names
from gaussym.resources.budget import derivation


class _UndirectedDiagram(graphviz.Graph, Diagram):  # type: ignore[misc]
    """A `Diagram` in the syntax of undirected graphs."""


@derivation
def undirected_diagram(model: UndirectedModel, *, variances: bool = True) -> Diagram:
    """An edge for each entry of K off its diagonal. With `variances`, the diagonal is shown too."""
    diagram = _UndirectedDiagram(
        graph_attr={"layout": "neato", "start": "regular", "overlap": "scale"},
        node_attr={"fontname": "Helvetica", "fontsize": "12", "shape": "box", "height": "0.4"},
        edge_attr={"fontname": "Helvetica", "fontsize": "10", "len": "1.6"},
    )
    draw_undirected(diagram, model, variances)
    return diagram


def draw_undirected(
    diagram: graphviz.Graph, model: Gaussian, variances: bool, prefix: str = ""
) -> None:
    """Add a model's nodes and edges. The `prefix` keeps its nodes apart from another model's."""
    entries = model.precision().entries()
    nodes = node_names(model.variables, prefix)
    formula_label = labeller(x for (i, j), x in entries.items() if i < j or (variances and i == j))
    for i, (node, name) in enumerate(zip(nodes, model.variables, strict=True)):
        own = formula_label(entries[i, i]) if variances and (i, i) in entries else None
        diagram.node(node, escaped(name), xlabel=own)
    for (i, j), x in entries.items():
        if i < j:
            diagram.edge(nodes[i], nodes[j], formula_label(x))
