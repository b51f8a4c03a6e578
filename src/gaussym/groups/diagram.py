"""The groups' path diagrams, side by side."""

from typing import Any

from gaussym.errors import ModelError
from gaussym.groups.display import heading
from gaussym.groups.members import within
from gaussym.groups.named import NamedModels
from gaussym.model.gaussian import Gaussian
from gaussym.model.model import Model
from gaussym.output.diagram import Diagram, blank_diagram, draw, escaped
from gaussym.output.undirected_diagram import draw_undirected
from gaussym.resources.budget import derivation

# Arcs rise above their cluster, so it has no border, and its name stands below it.
_FRAME = {"fontname": "Helvetica", "labelloc": "b", "peripheries": "0", "margin": "16"}


@derivation
def groups_diagram(groups: NamedModels[Any], variances: bool, intercepts: bool) -> Diagram:
    """The node of x in the second group is called "2 x"."""
    diagram = blank_diagram()
    for k, (name, member) in enumerate(groups.items(), start=1):
        frame = {"label": escaped(heading(groups, name)), **_FRAME}
        with within(name), diagram.subgraph(name=f"cluster_{k}", graph_attr=frame) as cluster:
            if member.system.undirected:
                cluster.edge_attr["dir"], cluster.node_attr["shape"] = "none", "box"
                draw_undirected(cluster, member, variances, prefix=f"{k} ")
            else:
                draw(cluster, _with_equations(member), variances, intercepts, prefix=f"{k} ")
    return diagram


def _with_equations(member: Gaussian) -> Model:
    """The model behind a marginal distribution, in which the variables left out are latent."""
    if isinstance(member, Model):
        return member
    if member.evidence.names:
        raise ModelError("a conditional distribution has no arrows; draw the model before given()")
    system = member.system.ancestral(member.variables)
    return Model(system, [name for name in system.names if name not in member.variables])
