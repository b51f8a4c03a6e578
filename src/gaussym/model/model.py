"""A Gaussian together with its equations."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from gaussym.algebra import (
    BackendLike,
    Matrix,
    MatrixLike,
    Scalar,
    Value,
    accepting,
    assuming_positive,
)
from gaussym.model.display.latex import model_latex
from gaussym.model.display.text import model_text
from gaussym.model.equations import coefficient_matrix
from gaussym.model.gaussian import Gaussian
from gaussym.model.infinite import showing_infinite
from gaussym.model.labels import Cell, Labels, find_labels
from gaussym.model.markup import Markup
from gaussym.model.matrices import from_matrices
from gaussym.model.reading import Reading
from gaussym.model.scaling import with_variances
from gaussym.model.system import System
from gaussym.model.variables import Variables, read_variables
from gaussym.model.views import model_at
from gaussym.printing.style import Form, Symbols, styled
from gaussym.resources.budget import derivation

if TYPE_CHECKING:
    from gaussym.algebra.sympy_bridge import Expr
    from gaussym.analysis.effects import Effects
    from gaussym.analysis.standardization import Standardized
    from gaussym.analysis.treks import Treks
    from gaussym.limits.result import Limits
    from gaussym.output.diagram import Diagram


class Model(Gaussian):
    """L x = c + e with e ~ N(0, Ω), in named variables of which some may be latent.

    >>> model = Model.from_matrices([[1, 0], ["-b", 1]], [["u", 0], [0, "v"]], names=["x", "y"])
    >>> model.cov("y", "y")
    b**2*u + v

    One comes from `parse`, `from_lavaan`, `from_dagitty`, `from_matrices` or a builder such as
    `gs.ar1`. `latent` and `observed` hold the two kinds of names. `defined_scalars` is `defined`
    with a `Scalar` for each value.
    """

    def __init__(
        self,
        system: System,
        latent: Variables = (),
        definitions: Mapping[str, Scalar] | None = None,
        defaults: Iterable[Cell] = (),
        labels: Labels | None = None,
        reading: Reading | None = None,
    ) -> None:
        """For gaussym's own use. Call `Model.parse` or another constructor.

        `defaults` are the cells that a syntax filled in unasked. `labels` ties the definitions to
        cells, for the standard scale.
        """
        super().__init__(system, reading=reading)
        hidden = set(read_variables(self, latent))
        self.latent = tuple(name for name in self.variables if name in hidden)
        self.observed = tuple(name for name in self.variables if name not in hidden)
        self.defined_scalars = {
            name: assuming_positive(
                accepting(x, self.accepted_parameters), system.declarations.positive
            )
            for name, x in (definitions or {}).items()
        }
        self.defaults = frozenset(defaults)
        self._labels = labels

    @classmethod
    @derivation
    def from_matrices(
        cls,
        L: MatrixLike,
        error_covariance: MatrixLike,
        names: Iterable[object] | None = None,
        *,
        intercepts: MatrixLike | None = None,
        latent: Variables = (),
        backend: BackendLike = None,
    ) -> Model:
        """The model L x = intercepts + e, for any invertible L and any covariance Var(e).

        >>> Model.from_matrices([[1, "-a"], ["-b", 1]], [[1, 0], [0, 0]]).cov("x0", "x0")
        1/(a**2*b**2 - 2*a*b + 1)
        """
        return cls(from_matrices(L, error_covariance, names, intercepts, backend), latent)

    @staticmethod
    def parse(
        text: str, sizes: Mapping[str, int] | None = None, backend: BackendLike = None
    ) -> Model:
        """The model that some equations describe; `sizes` gives the ends of their ranges.

        >>> text = "x[0] = N(0, v); x[t] = a[t]*x[t-1] + N(0, v) for t in 1..n"
        >>> Model.parse(text, {"n": 3}).cov("x0", "x3")
        a1*a2*a3*v
        """
        from gaussym.syntax.equations import parse_model

        return parse_model(text, sizes, backend)

    @staticmethod
    def from_lavaan(
        text: str,
        backend: BackendLike = None,
        *,
        function: str | None = None,
        fit: str | int | None = None,
        **options: object,
    ) -> Model:
        """The model that lavaan fits, with fixed.x = FALSE, to a model's text or in an R script.

        `function` is "sem", "cfa", "growth" or "lavaan", and the `options` are lavaan's with _ for
        the dots, such as std_lv=True. They take the place of a script's own. `fit` picks one of a
        script's fits, by its name or by its number from 1.

        >>> Model.from_lavaan("f =~ x + y + z", std_lv=True).cov("x", "y")
        lambda_x*lambda_y
        """
        from gaussym.syntax.lavaan import parse_lavaan

        return parse_lavaan(text, backend, function=function, fit=fit, **options)

    @staticmethod
    def from_dagitty(text: str, backend: BackendLike = None) -> Model:
        """The linear model of a causal graph in dagitty's syntax, or in a pasted R call.

        x -> y has the coefficient b_y_x, x <-> y the error covariance c_x_y, and x the error
        variance v_x, unless `beta` or `eps` gives another value.

        >>> Model.from_dagitty("dag { x -> y [beta=2]  x <-> y }").cov("x", "y")
        c_x_y + 2*v_x
        """
        from gaussym.syntax.dagitty import parse_dagitty

        return parse_dagitty(text, backend)

    @staticmethod
    def from_json(text: str, backend: BackendLike = None) -> Model:
        """The model that `to_json` saved.

        >>> Model.from_json(Model.parse("x = N(m, v)").to_json())
        x = m + N(0, v)
        """
        from gaussym.output.json import model_from_json

        return model_from_json(text, backend)

    @property
    def defined(self) -> dict[str, Expr]:
        """The functions of the parameters that `:=` has named.

        >>> Model.parse("x = N(0, u); y = x + N(0, v); share := u/(u + v)").defined
        {'share': u/(u + v)}
        """
        return {name: value.to_sympy() for name, value in self.defined_scalars.items()}

    def express(self, x: Any) -> Any:
        """A formula or matrix in the names that `:=` defines, where they make it shorter.

        The result is SymPy's, in the short form. With `defined` put back in, it equals x.

        >>> model = Model.parse("T = N(0, t); x = T + N(0, e); y = b*T + N(0, v); rel := t/(t + e)")
        >>> model.express(model.cov("x", "y") / model.cov("x", "x"))
        b*rel
        """
        from gaussym.model.express import express

        return express(x, self.free_definitions, self.backend)

    @property
    def markup(self) -> Markup:
        """The roles and positions that a dagitty graph gives its variables.

        >>> Model.from_dagitty("dag { x [exposure]  x -> y }").markup.exposure
        ('x',)
        """
        return self.system.declarations.markup

    @cached_property
    def labels(self) -> Labels:
        """For gaussym's own use: the cells that the definitions name."""
        return self._labels or find_labels(self.system, self.defined_scalars)

    def structure(self) -> Matrix:
        """L, in L x = c + e.

        >>> Model.parse("x = N(0, u); y = c + b*x + N(0, v)").structure()["y", "x"]
        -b
        """
        return self._labelled(self.system.structure, self.variables)

    def error_covariance(self) -> Matrix:
        """Ω = Var(e), in L x = c + e. A flat prior shows as the symbol inf.

        >>> Model.parse("x = N(0, u); y = c + b*x + N(0, v)").error_covariance()["y", "y"]
        v
        """
        errors = showing_infinite(self.system.finite_errors, self.system.flat_rows)
        return self._labelled(errors, self.variables)

    def intercepts(self) -> Matrix:
        """The column c, in L x = c + e.

        >>> Model.parse("x = N(0, u); y = c + b*x + N(0, v)").intercepts()["y"]
        c
        """
        return self._labelled(self.system.intercepts, None)

    @derivation
    def coefficients(self) -> Matrix:
        """B[child, parent] = −L[child, parent] / L[child, child], with a zero diagonal.

        >>> Model.parse("x = N(0, u); y = c + b*x + N(0, v)").coefficients()["y", "x"]
        b
        """
        return self._labelled(coefficient_matrix(self.system), self.variables)

    @derivation
    def subs(self, values: Mapping[Any, Value]) -> Model:
        """The model with parameters replaced, all at once. A value may use defined names.

        >>> Model.parse("x = N(m, v)").subs({"m": 0.5, "v": "s^2"})
        x = 1/2 + N(0, s^2)
        """
        return model_at(self, values)

    @derivation
    def with_variances(self, variances: Value | Mapping[Any, Value]) -> Model:
        """The model with these total variances: one for all variables, or a dictionary of some.

        The errors' own variances are solved for, and treks then follow Wright's rules.

        >>> Model.parse("x = N(0, u); y = r*x + N(0, v)").with_variances(1).error_covariance()[1, 1]
        1 - r**2
        """
        return with_variances(self, variances)

    def do(self, values: Variables | Mapping[Any, Value]) -> Model:
        """The model with the equations of some variables replaced by x = value.

        A value that is not supplied is a symbol, and a value may name fixed variables.

        >>> Model.parse("x = N(0, u); y = b*x + N(0, v)").do({"x": 2}).mean()["y"]
        2*b
        """
        from gaussym.analysis.effects import do

        return do(self, values)

    def effect(
        self, cause: object, outcome: object, part: str = "total", through: Variables | None = None
    ) -> Expr:
        """The slope of E[outcome] under do(cause); or its "direct", "indirect" or mediated part.

        The direct part is what is left with all other variables held fixed, and the indirect part
        is the rest. The part `through` some mediators is what holding them fixed takes away. The
        effect on a linear expression is that expression of the effects.

        >>> model = Model.parse("x = N(0, u); m = a*x + N(0, v); y = c*x + b*m + N(0, w)")
        >>> model.effect("x", "y"), model.effect("x", "y", through="m")
        (a*b + c, a*b)
        """
        return self.effect_scalar(cause, outcome, part, through).to_sympy()

    def effect_scalar(
        self, cause: object, outcome: object, part: str = "total", through: Variables | None = None
    ) -> Scalar:
        """`effect` as a `Scalar`.

        >>> Model.parse("x = N(0, u); y = b^2*x + N(0, v)").effect_scalar("x", "y")
        b^2
        """
        from gaussym.analysis.effects import effect

        return effect(self, cause, outcome, part, through)

    def effects(self, cause: object, outcome: object) -> Effects:
        """The total effect, with its direct part, its indirect part and that of each mediator.

        >>> Model.parse("x = N(0, u); m = a*x; y = c*x + b*m").effects("x", "y").through
        {'m': a*b}
        """
        from gaussym.analysis.effects import effects

        return effects(self, cause, outcome)

    def bias(self, cause: object, outcome: object, adjust: Variables | None = ()) -> Expr:
        """The cause's slope in the outcome's regression on it and `adjust`, less the total effect.

        >>> model = Model.parse("z = N(0, 1); x = z + N(0, 1); y = b*x + c*z + N(0, 1)")
        >>> model.bias("x", "y"), model.bias("x", "y", adjust=["z"])
        (c/2, 0)
        """
        return self.bias_scalar(cause, outcome, adjust).to_sympy()

    def bias_scalar(self, cause: object, outcome: object, adjust: Variables | None = ()) -> Scalar:
        """`bias` as a `Scalar`.

        >>> model = Model.parse("x = N(0, 1); m = a*x + N(0, 1); y = b*m + N(0, 1)")
        >>> model.bias_scalar("x", "y", adjust="m")
        -a*b
        """
        from gaussym.analysis.regression import bias

        return bias(self, cause, outcome, adjust)

    def limit(self, under: Gaussian) -> Limits:
        """What the maximum likelihood estimates converge to, if the data come from `under`.

        Each regression or just identified part has formulas in the truth's parameters. Any other
        part has floats, for which the truth must be numbers.

        >>> truth = Model.parse("x = N(0, 1); m = a*x + N(0, 1); y = b*m + c*x + N(0, 1)")
        >>> Model.parse("x = N(0, u); y = c*x + N(0, v)").limit(under=truth)["c"]
        a*b + c
        """
        from gaussym.limits.derive import limit

        return limit(self, under)

    def treks(self, x: object, y: object) -> Treks:
        """The treks whose products sum to Cov(x, y): a lazy listing with a `count`.

        >>> list(Model.parse("z = N(0, v); x = a*z; y = b*z").treks("x", "y"))
        [x ← z → y: a*b*v]
        """
        from gaussym.analysis.treks import Treks

        return Treks(self, x, y)

    def standardized(self) -> Standardized:
        """The coefficients, error covariances, intercepts and definitions as lavaan's `std.all`.

        A coefficient becomes B[child, parent]·sd(parent)/sd(child).

        >>> Model.parse("x = N(0, 1); y = b*x + N(0, 1)").standardized()["y", "x"]
        b/sqrt(b**2 + 1)
        """
        from gaussym.analysis.standardization import standardized

        return standardized(self)

    def diagram(self) -> Diagram:
        """The path diagram, a `graphviz.Digraph` that notebooks show inline.

        >>> "x -> y" in Model.parse("x = N(0, u); y = c + b*x + N(0, v)").diagram().source
        True
        """
        from gaussym.output.diagram import path_diagram

        return path_diagram(self)

    def text(self, *, full: bool = False, form: Form | None = None) -> str:
        """The equations, as `parse` reads them; a long model is abbreviated unless `full`.

        A comment marks what lavaan's defaults added.

        >>> print(Model.from_matrices([[1, 0], ["-b", 1]], [["u", 0], [0, "v"]]).text())
        x0 = N(0, u)
        x1 = b*x0 + N(0, v)
        """
        with styled(form):
            return model_text(self, full=full)

    def latex(self, *, form: Form | None = None, symbols: Symbols | None = None) -> str:
        r"""The equations as aligned LaTeX, each with its error ε and that error's distribution.

        >>> print(Model.parse("x = N(mu, v)").latex())
        \begin{aligned}
        x &= \mu + \varepsilon_{x}, & \varepsilon_{x} &\sim \mathrm{N}(0, v)
        \end{aligned}
        """
        with styled(form, symbols):
            return model_latex(self)

    def _notebook_latex(self) -> str:
        return model_latex(self, full=False)

    def over(self, system: System) -> Self:
        """For gaussym's own use: the same model with other equations in these variables."""
        definitions = self.defined_scalars
        return type(self)(
            system, self.latent, definitions, self.defaults, self.labels, self.reading
        )

    def _labelled(self, matrix: Matrix, columns: tuple[str, ...] | None) -> Matrix:
        return accepting(matrix.named(self.variables, columns), self.accepted_parameters)
