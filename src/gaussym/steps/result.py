"""`Steps`: a matrix held as its derivation."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from gaussym.algebra import Backend, Matrix, accepting
from gaussym.arguments import Names
from gaussym.expressions.formula import natural
from gaussym.expressions.tree import Indexed, Node, Symbol
from gaussym.printing.display import Displayed
from gaussym.printing.json import Document, Stored, header
from gaussym.printing.latex import NOTEBOOK_ROWS, Latex
from gaussym.printing.notation import Notation
from gaussym.printing.tables import latex_table
from gaussym.printing.text import MAX_LINES, MAX_TERMS, line_width, wrapped
from gaussym.resources.budget import derivation
from gaussym.steps.expansion import expanded
from gaussym.steps.graph import Derivation
from gaussym.steps.listing import Listing

if TYPE_CHECKING:
    from gaussym.steps.compiled import CompiledSteps

_ENDS = 12  # the lines that an abbreviation keeps at each end
_INDENT = "    "


@dataclass(frozen=True, eq=False, repr=False)
class Steps(Displayed):
    """A matrix as a list of small definitions, and then its entries. One value is 1×1.

    It comes from the methods of `Gaussian.steps`. Its size follows the derivation, however long the
    result would be in lowest terms. `len` counts its arithmetic operations.

    >>> import gaussym as gs
    >>> steps = gs.Model.parse("f = N(0, 1); y = l*f + N(0, v)").given("y").steps.mean()
    >>> steps
    mean[f] = l*y/(l^2 + v)
    >>> len(steps), steps.parameters
    (4, ('l', 'v', 'y'))
    >>> gs.ar1(1).steps.covariance()
    t1 = a*v2
    V[x0,x0] = v2
    V[x1,x0] = t1
    V[x1,x1] = a*t1 + v2
    V is symmetric.
    """

    graph: Derivation
    label: str
    shape: tuple[int, int]
    row_names: Names
    column_names: Names
    backend: Backend[Any]
    accepted_parameters: frozenset[str]
    positive_parameters: frozenset[str]

    def __len__(self) -> int:
        return sum(bool(operands) for _, operands in self.graph.steps)

    def __bool__(self) -> bool:
        return True  # even if there is nothing to compute

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        """The names that the steps need, in the order in which exported code takes them."""
        leaves = (leaf for leaf, _ in self.graph.steps if isinstance(leaf, Symbol))
        return tuple(sorted((str(leaf.name) for leaf in leaves), key=natural))

    @derivation
    def expand(self) -> Matrix:
        """The `Matrix` in lowest terms, by carrying the steps out exactly.

        >>> import gaussym as gs
        >>> gs.dlm(3).steps.covariance().expand() == gs.dlm(3).covariance()
        True
        """
        matrix = expanded(self.graph, self.shape, self.backend, self.positive_parameters)
        return accepting(matrix.named(self.row_names, self.column_names), self.accepted_parameters)

    @derivation
    def compile(self) -> CompiledSteps:
        """A fast NumPy function of the parameters, by name. A pivot that vanishes is an error.

        >>> import gaussym as gs
        >>> gs.ar1(1).steps.precision().compile()(a=1, v2=2).tolist()
        [[1.0, -0.5], [-0.5, 0.5]]
        """
        from gaussym.steps.compiled import CompiledSteps

        return CompiledSteps(self)

    @derivation
    def code(self, language: str) -> str:
        """Source that defines `evaluate`, in "python", "jax", "r", "c" or "stan".

        It reports failure where a pivot vanishes, or a step has no finite value.

        >>> import gaussym as gs
        >>> "evaluate <- " in gs.ar1(1).steps.precision().code("r")
        True
        """
        from gaussym.steps.compiled import steps_code

        return steps_code(self, language)

    def _text(self, full: bool) -> str:
        """A line for each shared step, and for each entry. Many lose their middle."""
        notation, width = Notation(None if full else MAX_TERMS), line_width(None)
        lines, left_out = [], self._left_out(None if full else MAX_LINES)
        for equation in self._equations(left_out):
            text = " = ".join(map(notation.tree, equation)) if equation else "..."
            first, *rest = wrapped(text, width if len(text) <= width else width - len(_INDENT))
            lines += [first, *(_INDENT + line for line in rest)]
        notes = self._notes()
        if left_out or notation.has_cut:
            notes.append(f"{len(self):,} operations, abbreviated; text(full=True) shows them all.")
        return "\n".join([*lines, *wrapped(" ".join(notes), width)]).rstrip()

    def _typeset(self) -> str:
        return self._table(range(0), None)

    def to_dict(self) -> Document:
        """The definitions in order, and the entries that are not 0, as strings.

        >>> import gaussym as gs
        >>> gs.ar1(1).steps.covariance().to_dict()["definitions"]
        [['t1', 'a*v2']]
        """
        listing, write = self._listing, Stored().tree
        results = sorted(self.graph.results.items())
        return header("steps") | {
            "shape": list(self.shape),
            "row_names": self.row_names and list(self.row_names),
            "column_names": self.column_names and list(self.column_names),
            "parameters": list(self.parameters),
            "definitions": [[t, write(listing.definition(k))] for k, t in listing.names.items()],
            "entries": [[i, j, write(listing.tree(x))] for (i, j), x in results],
        }

    def _notebook_latex(self) -> str:
        return self._table(self._left_out(NOTEBOOK_ROWS), MAX_TERMS)

    def _table(self, left_out: range, most: int | None) -> str:
        notation = Latex([*self._taken, *self._listing.names.values()], most)
        rows = [
            (notation.tree(sides[0]), "= " + notation.tree(sides[1])) if sides else (r"\vdots",)
            for sides in self._equations(left_out)
        ]
        notes = self._notes()
        if left_out or notation.has_cut:
            notes.append(f"{len(self):,} operations, abbreviated; latex() gives them all.")
        return latex_table([*rows, *(("", rf"\text{{{note}}}") for note in notes)])

    @cached_property
    def _is_symmetric(self) -> bool:
        results = self.graph.results
        is_square = self.row_names == self.column_names and self.shape[0] > 1
        return is_square and all(results.get((j, i)) == x for (i, j), x in results.items())

    @cached_property
    def _shown(self) -> list[tuple[tuple[int, int], int]]:
        """A column in full. Of any other matrix, what is not 0, and one triangle if that serves."""
        results, (height, width) = self.graph.results, self.shape
        if width == 1:
            return [((i, 0), results.get((i, 0), 0)) for i in range(height)]
        return sorted(x for x in results.items() if not self._is_symmetric or x[0][1] <= x[0][0])

    @cached_property
    def _taken(self) -> frozenset[str]:
        return frozenset([*self.parameters, *(self.row_names or ()), *(self.column_names or ())])

    @cached_property
    def _listing(self) -> Listing:
        taken = self._taken | self.accepted_parameters
        return Listing(self.graph.steps, (x for _, x in self._shown), taken)

    def _left_out(self, most: int | None) -> range:
        count = len(self._listing.names) + len(self._shown)
        return range(0) if most is None or count <= most else range(_ENDS, count - _ENDS)

    def _equations(self, left_out: range) -> Iterator[tuple[Node, ...]]:
        """The two sides of each line, and no sides in the place of those that are left out."""
        listing, first_result = self._listing, len(self._listing.names)
        for line, (k, name) in enumerate(listing.names.items()):
            if line not in left_out:
                yield Symbol(name), listing.definition(k)
            elif line == left_out.start:
                yield ()
        for line, (cell, x) in enumerate(self._shown, first_result):
            if line not in left_out:
                yield self._entry(cell), listing.tree(x)
            elif line == left_out.start:
                yield ()

    def _entry(self, cell: tuple[int, int]) -> Node:
        axes = zip((self.row_names, self.column_names), cell, strict=True)
        indices = tuple(Symbol(names[k]) for names, k in axes if names)
        return Indexed(self.label, indices) if indices else Symbol(self.label)

    def _notes(self) -> list[str]:
        height, width = self.shape
        notes = [f"{self.label} is symmetric."] if self._is_symmetric else []
        if width > 1 and len(self.graph.results) < height * width:
            notes.append("The other entries are 0." if self._shown else "All entries are 0.")
        return notes
