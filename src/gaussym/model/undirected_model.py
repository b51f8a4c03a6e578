"""A Gaussian together with its precision matrix."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NoReturn

from gaussym.algebra import Value
from gaussym.errors import ModelError
from gaussym.model.display.undirected import undirected_latex, undirected_text
from gaussym.model.gaussian import Gaussian
from gaussym.printing.style import Form, Symbols, styled

if TYPE_CHECKING:
    from gaussym.output.diagram import Diagram

_MOST_TYPESET = 12  # variables

NOT_CAUSAL = (
    "an undirected model has no causes, paths or equations, since a precision does not say which "
    "variable acts on which; condition with given(...) or --given, or write equations for "
    "Model.parse"
)


class UndirectedModel(Gaussian):
    """A Gaussian Markov random field, from `Gaussian.from_precision`.

    Two variables are joined where K has an entry. It answers all that a `Gaussian` does, and
    refuses the causal questions of a `Model`.

    >>> Gaussian.from_precision([[2, -1, 0], [-1, 2, -1], [0, -1, 2]]).independencies()
    [x0 ⊥ x2 | x1]
    """

    def subs(self, values: Mapping[Any, Value]) -> UndirectedModel:
        """The model with parameters replaced, all at once. K may become singular.

        >>> Gaussian.from_precision([["k"]]).subs({"k": 4}).cov("x0", "x0")
        1/4
        """
        return UndirectedModel(super().subs(values).system)

    def diagram(self) -> Diagram:
        """The graph, with each entry of K on its edge: a `graphviz.Graph` that notebooks show.

        >>> "x0 -- x1" in Gaussian.from_precision([[1, "r"], ["r", 1]]).diagram().source
        True
        """
        from gaussym.output.undirected_diagram import undirected_diagram

        return undirected_diagram(self)

    def text(self, *, full: bool = False, form: Form | None = None) -> str:
        """K, and the mean unless it is 0. Nothing is derived.

        >>> print(Gaussian.from_precision([["k"]], ["x"]).text())
        Undirected model in x
        precision:
              x
          x [ k ]
        """
        with styled(form):
            return undirected_text(self, full)

    def latex(self, *, form: Form | None = None, symbols: Symbols | None = None) -> str:
        r"""K, and the mean unless it is 0, as LaTeX.

        >>> r"\kappa" in Gaussian.from_precision([["kappa"]]).latex()
        True
        """
        with styled(form, symbols):
            return undirected_latex(self)

    def _notebook_latex(self) -> str:
        is_small = len(self.variables) <= _MOST_TYPESET
        return self.latex() if is_small else super()._notebook_latex()

    def _refuse(self, *arguments: object, **options: object) -> NoReturn:
        """Refused: an undirected model has no causes.

        >>> Gaussian.from_precision([[1]]).do("x0")
        Traceback (most recent call last):
        gaussym.errors.ModelError: an undirected model has no causes, ...
        """
        raise ModelError(NOT_CAUSAL)

    do = effect = effect_scalar = effects = bias = bias_scalar = _refuse
    treks = standardized = with_variances = _refuse
    structure = coefficients = error_covariance = intercepts = _refuse
