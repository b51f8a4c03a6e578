"""`Steps`: a matrix held as its derivation."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from gaussym.algebra import Backend, Matrix, accepting
from gaussym.arguments import Names
from gaussym.expressions.formula import natural
from gaussym.expressions.tree import Symbol
from gaussym.printing.display import Displayed
from gaussym.printing.json import Document
from gaussym.printing.style import current_style
from gaussym.resources.budget import derivation
from gaussym.steps.display import steps_latex, steps_text, steps_to_dict
from gaussym.steps.expansion import expanded
from gaussym.steps.graph import Derivation

if TYPE_CHECKING:
    from gaussym.steps.compiled import CompiledSteps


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

    @cached_property
    def is_symmetric(self) -> bool:
        """Whether the rows and the columns have the same names, and mirror each other."""
        results = self.graph.results
        is_square = self.row_names is not None and self.row_names == self.column_names
        return is_square and all(results.get((j, i)) == x for (i, j), x in results.items())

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

    def to_dict(self) -> Document:
        """The definitions in order, and the entries that are not 0, as strings.

        >>> import gaussym as gs
        >>> gs.ar1(1).steps.covariance().to_dict()["definitions"]
        [['t1', 'a*v2']]
        """
        return steps_to_dict(self)

    def _text(self, full: bool) -> str:
        return self.expand().text(full=full) if _is_expanded() else steps_text(self, full)

    def _typeset(self) -> str:
        return self.expand().latex() if _is_expanded() else steps_latex(self, full=True)

    def _notebook_latex(self) -> str:
        return steps_latex(self, full=False)


def _is_expanded() -> bool:
    return current_style().form == "expanded"
