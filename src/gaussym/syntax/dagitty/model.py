"""From dagitty's text to a `Model`."""

import re
from dataclasses import replace

from gaussym.algebra import BackendLike, get_backend
from gaussym.errors import ModelError
from gaussym.expressions.grammar import cleaned
from gaussym.expressions.tree import Node, Symbol, symbols
from gaussym.model.declarations import Declarations
from gaussym.model.markup import ROLES, Link, Markup
from gaussym.model.model import Model
from gaussym.model.system import System
from gaussym.printing.notation import is_plain
from gaussym.resources.budget import derivation
from gaussym.syntax.dagitty.attributes import check_keys, formula, is_marked, point
from gaussym.syntax.dagitty.grammar import Parsed, parse_graph
from gaussym.syntax.dagitty.graph import Graph
from gaussym.syntax.dagitty.script import graph_text
from gaussym.syntax.lavaan.naming import made_name, numbered_apart
from gaussym.syntax.lavaan.rows import Row
from gaussym.syntax.recognition import refuse_other_syntax

_OLD_FORMAT = re.compile(r"\s*+[^\s{]++ [1EOAU]++(?: @[-0-9.,]++)? *+\n[^{<>]*+")
_EXAMPLE = "write one such as dag { x -> y }"


@derivation
def parse_dagitty(text: str, backend: BackendLike = None) -> Model:
    """The linear model of a graph; see `Model.from_dagitty`.

    >>> parse_dagitty("dag { x -> y  x <-> y }").parameters
    ('b_y_x', 'c_x_y', 'v_x', 'v_y')
    """
    if not isinstance(text, str):
        raise ModelError(f"a graph must be text, not {type(text).__name__}; read the file first")
    backend, graph = get_backend(backend), Graph(_parsed(cleaned(text)))
    if not graph.variables:
        raise ModelError(f"the graph has no variables; {_EXAMPLE}")
    index = {name: i for i, name in enumerate(graph.variables)}
    slopes, errors = {}, {}
    for (x, arrow, y), value in _named(_values(graph, backend), set(index)).items():
        if arrow == "->":
            slopes[index[y], index[x]] = value
        else:
            errors[index[x], index[y]] = errors[index[y], index[x]] = value
    system = System.from_cells(list(index), slopes, errors, {}, backend)
    declarations = Declarations(markup=_markup(graph, index))
    return Model(replace(system, declarations=declarations), _marked(graph, "latent"))


def _parsed(text: str) -> Parsed:
    if _OLD_FORMAT.fullmatch(text):
        raise ModelError(
            "this is dagitty's old format, a list of variables and then of their children; paste "
            "it into dagitty, or print dagitty(text) in R, and give the dag { … } that it shows"
        )
    inner = graph_text(text)
    try:
        graph = parse_graph(inner)
        # dagitty lets the braces be left out if there is an arrow.
        if not (graph.kind.text or any(chain.arrows for chain in graph.body.chains)):
            raise ModelError(f"the text has no graph; {_EXAMPLE}")
    except ModelError:
        refuse_other_syntax(inner, "dagitty", "dot")
        raise
    return graph


def _values(graph: Graph, backend: BackendLike) -> dict[Link, Node | None]:
    """The value that the text gives each arrow and each error variance, which is x <-> x."""
    values: dict[Link, Node | None] = {}
    for link, attributes in graph.links.items():
        check_keys(attributes, of_arrow=True)
        values[link] = formula(attributes, "beta", backend, is_variance=link[0] == link[2])
    for name, attributes in graph.variables.items():
        check_keys(attributes, of_arrow=False)
        loop = name, "<->", name
        values[loop] = formula(attributes, "eps", backend, is_variance=True) or values.get(loop)
    return values


def _named(values: dict[Link, Node | None], variables: set[str]) -> dict[Link, Node]:
    """The values, with a parameter named as for lavaan wherever there is none."""
    given = {link: value for link, value in values.items() if value}
    free = [link for link in values if link not in given]
    rows = (
        Row(_spelled(y), "~", _spelled(x)) if arrow == "->" else Row(_spelled(x), "~~", _spelled(y))
        for x, arrow, y in free
    )
    taken = variables.union(symbols(*given.values()))
    names = numbered_apart([made_name(row, False) for row in rows], taken)
    return given | {link: Symbol(name) for link, name in zip(free, names, strict=True)}


def _spelled(name: str) -> str:
    """A variable's name as a part of a parameter's, which needs no quotes in a formula.

    >>> _spelled("blood pressure (mm Hg)")
    'blood_pressure_mm_Hg'
    """
    letters = (c if c == "." or is_plain(f"_{c}") else " " for c in name)
    return "_".join("".join(letters).split())


def _marked(graph: Graph, mark: str) -> tuple[str, ...]:
    return tuple(name for name, x in graph.variables.items() if is_marked(x, mark))


def _markup(graph: Graph, index: dict[str, int]) -> Markup:
    positions = {name: place for name, x in graph.variables.items() if (place := point(x))}
    bends = {}
    for (x, arrow, y), attributes in graph.links.items():
        if place := point(attributes):
            is_reversed = arrow == "<->" and index[x] > index[y]
            bends[(y, arrow, x) if is_reversed else (x, arrow, y)] = place
    exposure, outcome, adjusted, selected = (_marked(graph, role) for role in ROLES)
    return Markup(exposure, outcome, adjusted, selected, positions, bends)
