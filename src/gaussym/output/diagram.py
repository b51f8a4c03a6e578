"""Path diagrams, drawn by Graphviz."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from typing import Any

import graphviz

from gaussym.algebra.budget import derivation, steps
from gaussym.algebra.formula import Formula
from gaussym.errors import GaussymError, ModelError, TooLargeError
from gaussym.model.model import Model
from gaussym.output import equations
from gaussym.output.files import read_path, write_file
from gaussym.output.notation import Notation, is_plain, printable

MAX_DRAWN = 3_000
MAX_LABEL_TERMS = 6
CONSTANT = "the constant"
TWO_HEADED = {"dir": "both", "color": "gray45", "fontcolor": "gray30"}


class Diagram(graphviz.Digraph):  # type: ignore[misc]
    """A `graphviz.Digraph` whose failures to draw say what to do. `source` needs no program."""

    def write(self, path: str | PathLike[str]) -> None:
        """Save to a file in the format of its suffix; `.dot` and `.gv` get the DOT text."""
        suffix = read_path(path).suffix.removeprefix(".").lower()
        if suffix not in graphviz.FORMATS:
            raise ModelError(
                f"the suffix of {str(path)!r} names no format; use .svg, .pdf, .png or .dot"
            )
        is_text = suffix in ("dot", "gv")
        write_file(path, self.source.encode() if is_text else self.pipe(format=suffix, quiet=True))

    def pipe(self, *args: Any, **kwargs: Any) -> Any:
        with self._drawing():
            return super().pipe(*args, **kwargs)

    def render(self, *args: Any, **kwargs: Any) -> Any:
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
def path_diagram(model: Model, *, variances: bool = True, intercepts: bool = True) -> Diagram:
    """Observed variables in boxes and latent ones in ellipses, joined by labelled arrows.

    Error covariances are two-headed arcs, `variances` two-headed loops, and `intercepts` arrows
    from a triangle. A variable's node has its name, so attributes can be added to it.

    >>> import gaussym as gs
    >>> 'x0 -> x1 [label=" a "]' in path_diagram(gs.ar1(1)).source
    True
    """
    diagram = Diagram(
        graph_attr={"nodesep": "0.35", "ranksep": "0.45"},
        node_attr={"fontname": "Helvetica", "fontsize": "12", "width": "0.6", "height": "0.4"},
        edge_attr={"fontname": "Helvetica", "fontsize": "10", "arrowsize": "0.7"},
    )
    notation, latent = Notation(MAX_LABEL_TERMS), set(model.latent)
    # In an edge, graphviz would take a colon in a name for a port.
    nodes = [name if is_plain(name) else f"variable {i}" for i, name in enumerate(model.variables)]

    def arrow(tail: str, head: str, value: Formula, **attributes: str) -> None:
        diagram.edge(tail, head, _label(f" {notation.formula(value)} "), **attributes)

    for node, name in zip(nodes, model.variables, strict=True):
        diagram.node(node, _label(name), shape="ellipse" if name in latent else "box")
    constants = {}
    for i in steps(range(len(nodes)), "drawing"):
        left, parents, intercept, variance = equations.equation(model.system, i)
        if i not in left:
            raise ModelError(
                f"L has a zero on its diagonal at {model.variables[i]}, so the arrows into it "
                "are not defined; reorder the rows of L"
            )
        for j, coefficient in parents.items():
            arrow(nodes[j], nodes[i], coefficient)
        if variances and variance.numerator:
            arrow(nodes[i], nodes[i], variance, **TWO_HEADED)
        if intercepts and intercept.numerator:
            constants[nodes[i]] = intercept
    for i, j in equations.correlated(model.system):
        value = equations.covariance(model.system, i, j)
        arrow(nodes[i], nodes[j], value, style="dashed", constraint="false", **TWO_HEADED)
    if constants:
        diagram.node(CONSTANT, "1", shape="triangle", margin="0")
    for node, intercept in constants.items():
        arrow(CONSTANT, node, intercept)
    return diagram


def _label(text: str) -> Any:
    """Text in which Graphviz finds no escape, no entity and no HTML."""
    return graphviz.escape(printable(text).replace("&", "&amp;"))
