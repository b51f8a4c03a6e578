"""Path diagrams, drawn by Graphviz."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from os import PathLike
from typing import Any

import graphviz

from gaussym.algebra import Scalar
from gaussym.errors import GaussymError, ModelError, TooLargeError
from gaussym.model import equations
from gaussym.model.model import Model
from gaussym.model.undirected_model import UndirectedModel
from gaussym.output.files import read_path, write_file
from gaussym.output.placement import Placement
from gaussym.printing.notation import Notation, is_plain, printable
from gaussym.resources.budget import derivation
from gaussym.resources.progress import steps

MAX_DRAWN = 3_000
MAX_LABEL_TERMS = 6
CONSTANT = "the constant"
GRAY = {"color": "gray45", "fontcolor": "gray30"}


class Diagram(graphviz.Digraph):  # type: ignore[misc]
    """A `graphviz.Digraph` whose failures to draw say what to do. `source` needs no program."""

    def write(self, path: str | PathLike[str]) -> None:
        """Save to a file in the format of its suffix; `.dot` and `.gv` get the DOT text.

        >>> import gaussym as gs, pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     gs.ar1(2).diagram().write(path := pathlib.Path(folder, "chain.dot"))
        ...     path.read_text().startswith("digraph")
        True
        """
        suffix = read_path(path).suffix.removeprefix(".").lower()
        if suffix not in graphviz.FORMATS:
            raise ModelError(
                f"the suffix of {str(path)!r} names no format; use .svg, .pdf, .png or .dot"
            )
        is_text = suffix in ("dot", "gv")
        write_file(path, self.source.encode() if is_text else self.pipe(format=suffix, quiet=True))

    def pipe(self, *args: Any, **kwargs: Any) -> Any:
        """The drawing as bytes, as `graphviz.Digraph.pipe` gives it."""
        with self._drawing():
            return super().pipe(*args, **kwargs)

    def render(self, *args: Any, **kwargs: Any) -> Any:
        """Draw to a file, as `graphviz.Digraph.render` does."""
        with self._drawing():
            return super().render(*args, **kwargs)

    def _repr_mimebundle_(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super()._repr_mimebundle_(*args, **kwargs)
        except GaussymError as error:
            return {"text/plain": str(error)}

    @contextmanager
    def _drawing(self) -> Iterator[None]:
        instead = "the DOT text is in `source`, and can be saved to a .dot file"
        if len(self.body) > MAX_DRAWN:
            raise TooLargeError(
                f"a drawing has at most {MAX_DRAWN:,} nodes and arrows; draw a smaller model, "
                f"or lay it out yourself: {instead}"
            )
        try:
            yield
        except graphviz.ExecutableNotFound:
            raise GaussymError(
                "drawing needs the program `dot`: install Graphviz (apt install graphviz, "
                f"brew install graphviz or winget install graphviz). Without it, {instead}"
            ) from None
        except graphviz.CalledProcessError as error:
            raise GaussymError(f"Graphviz could not draw this: {error}; {instead}") from None


@derivation
def path_diagram(
    model: Model | UndirectedModel, *, variances: bool = True, intercepts: bool = True
) -> Diagram:
    """Observed variables in boxes and latent ones in ellipses, joined by labelled arrows.

    Error covariances are two-headed arcs, `variances` two-headed loops, and `intercepts` arrows
    from a triangle. A variable's node has its name, so attributes can be added to it. The
    positions in a dagitty graph are kept. An undirected model gives its graph.

    >>> import gaussym as gs
    >>> 'x0 -> x1 [label=" a "]' in path_diagram(gs.ar1(1)).source
    True
    """
    if isinstance(model, UndirectedModel):
        from gaussym.output.undirected_diagram import undirected_diagram

        return undirected_diagram(model, variances=variances)
    diagram = blank_diagram()
    placement = None
    if model.markup.positions:
        placement = Placement(model)
        # This layout keeps the places that it is given, and routes the arrows that have none.
        diagram.graph_attr.update(layout="nop2", splines="true")
    draw(diagram, model, variances, intercepts, placement=placement)
    return diagram


def blank_diagram() -> Diagram:
    return Diagram(
        graph_attr={"nodesep": "0.35", "ranksep": "0.45"},
        node_attr={"fontname": "Helvetica", "fontsize": "12", "width": "0.6", "height": "0.4"},
        edge_attr={"fontname": "Helvetica", "fontsize": "10", "arrowsize": "0.7"},
    )


def draw(
    diagram: graphviz.Digraph,
    model: Model,
    variances: bool,
    intercepts: bool,
    prefix: str = "",
    placement: Placement | None = None,
) -> None:
    """Add a model's nodes and arrows. The `prefix` keeps its nodes apart from another model's."""
    system, latent = model.system.normalized(), set(model.latent)
    nodes, constant = node_names(model.variables, prefix), prefix + CONSTANT
    for node, name in zip(nodes, model.variables, strict=True):
        place = placement.node(name) if placement else {}
        diagram.node(node, escaped(name), shape="ellipse" if name in latent else "box", **place)
    rows = [equations.equation(system, i) for i in steps(range(len(nodes)), "drawing")]
    covariances = {
        pair: equations.covariance(system, *pair) for pair in equations.correlated(system)
    }
    shown = [*covariances.values(), *(x for row in rows for x in row.parents.values())]
    shown += [row.variance for row in rows if variances]
    shown += [row.intercept for row in rows if intercepts]
    formula_label = labeller(shown)
    if intercepts and any(row.intercept for row in rows):
        place = placement.constant() if placement else {}
        diagram.node(constant, "1", shape="triangle", margin="0", **place)
    for i, row in enumerate(rows):
        if i not in row.left:
            raise ModelError(
                f"L has a zero on its diagonal at {printable(model.variables[i])}, so the arrows "
                "into it are not defined; reorder the equations: the rows of L and of the "
                "intercepts, and both the rows and the columns of the error covariance"
            )
        for j, coefficient in row.parents.items():
            curve = placement.arrow((system.names[j], "->", system.names[i])) if placement else {}
            diagram.edge(nodes[j], nodes[i], formula_label(coefficient), **curve)
        if variances and row.variance:
            label = formula_label(row.variance)
            curve = placement.loop(system.names[i], label) if placement else {}
            diagram.edge(nodes[i], nodes[i], label, dir="both", **GRAY, **curve)
        if intercepts and row.intercept:
            diagram.edge(constant, nodes[i], formula_label(row.intercept))
    arcs = {pair: formula_label(x) for pair, x in covariances.items()}
    if not placement:
        _draw_covariances(diagram, arcs, nodes, rows)
        return
    for (i, j), label in arcs.items():
        curve = placement.arrow((system.names[i], "<->", system.names[j]))
        diagram.edge(nodes[i], nodes[j], label, dir="both", style="dashed", **GRAY, **curve)


def _draw_covariances(
    diagram: graphviz.Digraph,
    arcs: dict[tuple[int, int], str],
    nodes: list[str],
    rows: list[equations.Equation],
) -> None:
    """Each arc goes round a side that has no arrows, if there is one."""
    causes, bottom = {j for row in rows for j in row.parents}, set[int]()
    for (i, j), label in arcs.items():
        exogenous = not (rows[i].parents or rows[j].parents)
        if exogenous or i in causes or j in causes:
            port = ":n" if exogenous else ""  # north, the top of the node
            ends = nodes[i] + port, nodes[j] + port
            diagram.edge(*ends, label, dir="both", style="dashed", constraint="false", **GRAY)
            continue
        # dot tangles arcs within a row of indicators, so these are two halves that meet at a label.
        middle = f"cov({nodes[i]}, {nodes[j]})"
        diagram.node(middle, label, shape="plain", fontsize="10", **GRAY)
        for k in (i, j):
            diagram.edge(f"{nodes[k]}:s", middle, dir="back", style="dashed", **GRAY)
        bottom |= {i, j}
    if bottom:
        with diagram.subgraph(graph_attr={"rank": "same"}) as row:
            for i, j in pairwise(sorted(bottom, key=lambda k: (list(rows[k].parents), k))):
                row.edge(nodes[i], nodes[j], style="invis")


def node_names(variables: Iterable[str], prefix: str) -> list[str]:
    """The variables' own names if plain: in an edge, graphviz would take a colon for a port."""
    return [prefix + (x if is_plain(x) else f"variable {i}") for i, x in enumerate(variables)]


def labeller(values: Iterable[Scalar]) -> Callable[[Scalar], str]:
    """A function that gives the label of each value. The long ones share one search."""
    notation = Notation(MAX_LABEL_TERMS)
    notation.prepare(x for x in values if x.size + x.denominator.size > MAX_LABEL_TERMS)
    return lambda x: escaped(f" {notation.scalar(x).text} ")


def escaped(text: str) -> str:
    """Text in which Graphviz finds no escape, no entity and no HTML."""
    label: str = graphviz.escape(printable(text).replace("&", "&amp;"))
    return label
