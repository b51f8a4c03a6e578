"""Named, jointly Gaussian variables."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from gaussym.algebra import (
    Backend,
    BackendLike,
    Matrix,
    MatrixLike,
    Scalar,
    Value,
    accepted,
    accepting,
    zeros,
)
from gaussym.errors import ModelError
from gaussym.expressions.formula import natural
from gaussym.model import matrices, pairs, views
from gaussym.model.correlation import correlation
from gaussym.model.declarations import read_parameters
from gaussym.model.display.distribution import (
    description_text,
    distribution_latex,
    notebook_latex,
)
from gaussym.model.evidence import Evidence
from gaussym.model.query import Query
from gaussym.model.reading import Reading
from gaussym.model.system import System
from gaussym.model.variables import Variables
from gaussym.printing.display import Displayed
from gaussym.printing.json import Document
from gaussym.printing.style import Form, Symbols, styled
from gaussym.resources.budget import derivation

if TYPE_CHECKING:
    from gaussym.algebra.sympy_bridge import Expr
    from gaussym.analysis.identification import Identification
    from gaussym.analysis.independence import Independencies
    from gaussym.analysis.tetrads import Tetrads
    from gaussym.estimands.constraints import Constraints
    from gaussym.fitting.result import Fit
    from gaussym.model.undirected_model import UndirectedModel
    from gaussym.steps.queries import StepQueries

_CONSTRUCTORS = (
    "build a model with Model.parse(text), Model.from_lavaan(text) or Model.from_matrices(L, Ω), "
    "and a distribution with Gaussian.from_moments(mean, covariance)"
)


class Gaussian(Displayed):
    """Variables with a mean and a covariance, which may be singular.

    It is a view of a system of equations: `marginal`, `given` and `subs` derive nothing, and each
    moment is derived from the equations that it depends on. `variables` holds their names. One
    comes from `from_moments`, or from a `Model`. `reading` says how a lavaan text was read, and is
    None if there was none.

    >>> pair = Gaussian.from_moments([0, 0], [[1, "r"], ["r", 1]], names=["x", "y"])
    >>> pair.given("x").mean()["y"], pair.given("x").cov("y", "y")
    (r*x, 1 - r**2)
    """

    def __init__(
        self,
        system: System,
        variables: tuple[str, ...] | None = None,
        evidence: Evidence | None = None,
        reading: Reading | None = None,
        definitions: Mapping[str, Scalar] | None = None,
    ) -> None:
        """For gaussym's own use. Call `Gaussian.from_moments`."""
        if not isinstance(system, System):
            raise ModelError(_CONSTRUCTORS)
        self.system = system
        self.variables = system.names if variables is None else variables
        if evidence is None:
            evidence = Evidence((), zeros(0, 1, system.structure.backend))
        self.evidence = evidence.checked(system)
        self.reading = reading
        self.defined_scalars = dict(definitions or {})

    @staticmethod
    def from_moments(
        mean: MatrixLike,
        covariance: MatrixLike,
        names: Iterable[object] | None = None,
        backend: BackendLike = None,
    ) -> Gaussian:
        """N(mean, covariance). The names default to the covariance's own, else x0, x1, …

        >>> Gaussian.from_moments([0, "m"], [[1, "r"], ["r", 1]]).variables
        ('x0', 'x1')
        """
        return Gaussian(matrices.from_moments(mean, covariance, names, backend))

    @staticmethod
    @derivation
    def from_precision(
        K: MatrixLike,
        names: Iterable[object] | None = None,
        mean: MatrixLike | None = None,
        backend: BackendLike = None,
    ) -> UndirectedModel:
        """The undirected model with the density exp(−½ (x − mean)ᵀ K (x − mean)).

        K may be singular, as long as what is asked exists. The mean defaults to 0.

        >>> walk = Gaussian.from_precision([["k", "-k"], ["-k", "k"]], ["x", "y"])
        >>> walk.given("x").mean()["y"], walk.given("x").cov("y", "y")
        (x, 1/k)
        """
        from gaussym.model.undirected_model import UndirectedModel

        return UndirectedModel(matrices.from_precision(K, names, mean, backend))

    @staticmethod
    def from_json(text: str, backend: BackendLike = None) -> Gaussian:
        """The distribution that `to_json` saved; a `Model` if it was one.

        >>> Gaussian.from_json(Gaussian.from_moments(["m"], [["v"]], ["x"]).to_json()).cov("x", "x")
        v
        """
        from gaussym.output.json import gaussian_from_json

        return gaussian_from_json(text, backend)

    @property
    def backend(self) -> Backend[Any]:
        """The engine that does the arithmetic.

        >>> Gaussian.from_moments([0], [[1]], backend="sympy").backend.name
        'sympy'
        """
        return self.system.structure.backend

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        """The names in the equations that these variables depend on, and in the values given.

        >>> import gaussym as gs
        >>> gs.dlm(2).marginal("x1").parameters
        ('a', 'v2')
        """
        system = self.system.ancestral([*self.variables, *self.evidence.names])
        return tuple(sorted(system.parameters.union(self.evidence.values.parameters), key=natural))

    @property
    def known(self) -> tuple[str, ...]:
        """The parameters that are constants of the design, and so are never estimated."""
        return tuple(name for name in self.parameters if name in self.system.declarations.known)

    @property
    def positive(self) -> tuple[str, ...]:
        """The parameters that are declared to be above 0."""
        return tuple(name for name in self.parameters if name in self.system.declarations.positive)

    @property
    def steps(self) -> StepQueries:
        """The same questions, answered by the derivation itself: for large models, and for floats.

        >>> import gaussym as gs
        >>> gs.ar1(1).given("x0").steps.mean()
        mean[x1] = a*x0
        """
        from gaussym.steps.queries import StepQueries

        return StepQueries(self)

    @derivation
    def mean(self) -> Matrix:
        """μ = L⁻¹c, as a column; given x₂, it is μ₁ + V₁₂ V₂₂⁻¹ (x₂ − μ₂).

        >>> import gaussym as gs
        >>> gs.ar1(2).given("x0").mean()["x2"]
        a**2*x0
        """
        column = self.query().mean(self.evidence.informative.values)
        return accepting(column.named(self.variables), self.accepted_parameters)

    @derivation
    def covariance(self) -> Matrix:
        """V = L⁻¹ Ω L⁻ᵀ; given x₂, it is V₁₁ − V₁₂ V₂₂⁻¹ V₂₁.

        >>> import gaussym as gs
        >>> gs.ar1(1).covariance()["x1", "x1"]
        a**2*v2 + v2
        """
        return self._symmetric(self.query().covariance())

    @derivation
    def precision(self) -> Matrix:
        """K = V⁻¹ = Lᵀ Ω⁻¹ L. Raises `SingularMatrixError` if an exact relation holds.

        >>> import gaussym as gs
        >>> gs.ar1(1).precision()["x0", "x1"]
        -a/v2
        """
        return self._symmetric(self.query().precision())

    def var(self, x: object) -> Expr | Matrix:
        """Var(x) of a variable or a linear expression; the `Matrix` V[x, x] of a family or a list.

        >>> import gaussym as gs
        >>> gs.ar1(2).var("x[2] - a*x[1]")
        v2
        """
        return self.cov(x, x)

    def var_scalar(self, x: object) -> Scalar:
        """`var` of one variable or expression, as a `Scalar`.

        >>> import gaussym as gs
        >>> gs.ar1(3, a=0).var_scalar("mean(x)")
        v2/4
        """
        return self.cov_scalar(x, x)

    def cov(self, x: object, y: object) -> Expr | Matrix:
        """Cov(x, y) = V[x, y], without deriving the other entries.

        Each may be a linear expression. If either is a family or a list, this is a `Matrix`.

        >>> import gaussym as gs
        >>> gs.ar1(100).cov("x0", "x100")
        a**100*v2
        """
        return pairs.covariance_of(self, x, y)

    def cov_scalar(self, x: object, y: object) -> Scalar:
        """`cov` as a `Scalar`.

        >>> import gaussym as gs
        >>> gs.ar1(2).cov_scalar("x0", "x2")
        a^2*v2
        """
        return pairs.pair_covariance(self, x, y)

    def marginal(self, names: Variables) -> Gaussian:
        """These variables or expressions alone, in this order: N(μ[names], V[names, names]).

        >>> import gaussym as gs
        >>> gs.ar1(2).marginal(["x0", "x2"]).precision()["x2", "x2"]
        1/(a**2*v2 + v2)
        """
        return views.marginal(self, names)

    @derivation
    def given(self, values: Variables | Mapping[Any, Value]) -> Gaussian:
        """The other variables, conditioned on these: a list of names, or a dictionary of values.

        A value that is not supplied is a symbol with the variable's name, or `name_obs` if a
        parameter has that name. A value may name variables that are fixed here or were earlier.
        A key may be a linear expression, or a family with an array of values.

        >>> import gaussym as gs
        >>> gs.ar1(1).given({"x1": 2}).mean()["x0"]
        2*a/(a**2 + 1)
        """
        return views.conditional(self, values)

    @derivation
    def subs(self, values: Mapping[Any, Value]) -> Gaussian:
        """The distribution with parameters, or symbols for given values, replaced all at once.

        An array gives the values of a whole family, as {"s": [1, 2]} does for s[1] and s[2].

        >>> import gaussym as gs
        >>> gs.ar1(1).given("x0").subs({"a": 0.5, "x0": 3}).mean()["x1"]
        3/2
        """
        return views.gaussian_at(self, values)

    @derivation
    def with_known(self, names: Variables) -> Self:
        """The same, with these parameters or whole families as constants of the design.

        They stay symbols, but identification, the score and standard errors leave them out.

        >>> Gaussian.from_moments(["m"], [["v/k"]]).with_known("k").identify().identified
        ('m', 'v')
        """
        known = read_parameters(names, self.accepted_parameters, self.system.names)
        return self.over(self.system.declaring(self.system.declarations.adding(known=known)))

    @derivation
    def with_positive(self, names: Variables) -> Self:
        """The same, with these parameters or whole families above 0, so that √(σ²) is σ.

        >>> pair = Gaussian.from_moments([0, 0], [["s^2", "r*s*t"], ["r*s*t", "t^2"]])
        >>> pair.with_positive(["s", "t"]).correlation()[0, 1]
        r
        """
        positive = read_parameters(names, self.accepted_parameters, self.system.names)
        return self.over(self.system.declaring(self.system.declarations.adding(positive=positive)))

    @derivation
    def correlation(self) -> Matrix:
        """The correlations Vᵢⱼ / √(Vᵢᵢ Vⱼⱼ).

        >>> import gaussym as gs
        >>> gs.ar1(1).correlation()["x0", "x1"]
        a/sqrt(a**2 + 1)
        """
        return correlation(self.covariance(), self.system, self.evidence.informative.names)

    def partial_correlation(self, x: object, y: object, given: Variables | None = None) -> Expr:
        """The correlation of x and y given some variables; by default, given all the others.

        Given all the others, it is −K[x, y] / √(K[x, x] K[y, y]).

        >>> import gaussym as gs
        >>> gs.ar1(2).partial_correlation("x0", "x2")
        0
        """
        return self.partial_correlation_scalar(x, y, given).to_sympy()

    def partial_correlation_scalar(
        self, x: object, y: object, given: Variables | None = None
    ) -> Scalar:
        """`partial_correlation` as a `Scalar`.

        >>> import gaussym as gs
        >>> gs.ar1(2).partial_correlation_scalar("x1", "x2")
        a/sqrt(1 + a^2)
        """
        return pairs.partial_correlation(self, x, y, given)

    @derivation
    def regression(self, y: Variables, on: Variables) -> Matrix:
        """The slopes V₂₂⁻¹ V₂₁ of y on some variables: a row for each of those, by name.

        >>> Gaussian.from_moments([0, 0], [["u", "c"], ["c", "v"]]).regression("x1", on="x0")["x0"]
        c/u
        """
        query, outcomes, predictors = pairs.regression_query(self, y, on)
        slopes = query.slopes(len(predictors))
        return accepting(slopes.T.named(predictors, outcomes), self.accepted_parameters)

    def regression_variance(self, y: object, on: Variables, n: Value = "n") -> Expr | Matrix:
        """Var(y | on) V[on, on]⁻¹ / n: the large-sample variance of the least-squares slopes.

        For one regressor it is a formula. For a list or a family it is the slopes' covariance
        `Matrix`, by name. The regression has an intercept, and the regressors are drawn anew with
        each observation.

        >>> import gaussym as gs
        >>> model = gs.Model.parse("z = N(0, 1); x = a*z + N(0, 1); y = b*x + N(0, v)")
        >>> model.regression_variance("y", on=["x", "z"])["x", "x"]
        v/n
        """
        from gaussym.analysis.regression import regression_variance

        return regression_variance(self, y, on, n)

    def regression_variance_scalar(self, y: object, on: Variables, n: Value = "n") -> Scalar:
        """`regression_variance` for one regressor, as a `Scalar`.

        >>> import gaussym as gs
        >>> gs.ar1(2).regression_variance_scalar("x2", on="x1")
        1/(n*(1 + a^2))
        """
        from gaussym.analysis.regression import slope_variance

        return slope_variance(self, y, on, n)

    def r_squared(self, y: object, on: Variables, given: Variables | None = ()) -> Expr:
        """1 − Var(y | on, given) / Var(y | given): the share of y's variance that `on` explains.

        With `given` it is the partial R², a share of what those variables leave.

        >>> import gaussym as gs
        >>> gs.ar1(2).r_squared("x2", on="x1", given="x0")
        a**2/(a**2 + 1)
        """
        return self.r_squared_scalar(y, on, given).to_sympy()

    def r_squared_scalar(self, y: object, on: Variables, given: Variables | None = ()) -> Scalar:
        """`r_squared` as a `Scalar`.

        >>> import gaussym as gs
        >>> gs.ar1(1).r_squared_scalar("x1", on="x0")
        a^2/(1 + a^2)
        """
        from gaussym.analysis.regression import r_squared

        return r_squared(self, y, on, given)

    def log_density(self) -> Expr:
        """log N(x; μ, V) = −½ (log det 2πV + (x − μ)ᵀ K (x − μ)), in symbols named as by `given`.

        Flat errors are integrated out with the density 1, which gives the restricted likelihood.

        >>> Gaussian.from_moments(["m"], [["v"]], ["x"]).log_density()
        -log(v)/2 - log(2*pi)/2 - (-m + x)**2/(2*v)
        """
        from gaussym.model.density.likelihood import log_density

        return log_density(self)

    def log_density_scalar(self) -> Scalar:
        """`log_density` as a `Scalar`, which is one fraction in lowest terms.

        >>> Gaussian.from_moments(["m"], [["v"]], ["x"]).log_density_scalar().diff("m")
        (x - m)/v
        """
        return self.log_density_matrix().scalar(0)

    def log_density_matrix(self) -> Matrix:
        """`log_density` as a 1×1 matrix, to compile or evaluate.

        >>> density = Gaussian.from_moments([0], [[1]], ["x"]).log_density_matrix()
        >>> print(density.to_numpy({"x": 0}).round(4))
        [[-0.9189]]
        """
        from gaussym.model.density.likelihood import log_density_matrix

        return log_density_matrix(self)

    def score(self) -> Matrix:
        """∂ log N(x; μ, V)/∂θ: a column, by parameter.

        >>> Gaussian.from_moments(["m"], [["v"]], ["x"]).score()["m"]
        (-m + x)/v
        """
        from gaussym.model.density.likelihood import score

        return score(self)

    def independent(self, x: Variables, y: Variables, given: Variables | None = ()) -> bool:
        """Whether Cov(x, y | given) is 0 for all values of the parameters. x and y may be lists.

        >>> import gaussym as gs
        >>> gs.ar1(2).independent("x0", "x2"), gs.ar1(2).independent("x0", "x2", given="x1")
        (False, True)
        """
        from gaussym.analysis.independence import independent

        return independent(self, x, y, given)

    def independencies(self) -> Independencies:
        """A statement x ⊥ y | given for each pair of observed variables that can be separated.

        A model's observed variables are those that are not latent. Any other Gaussian has no
        latent ones, and after `given` every question is about the conditional distribution.

        >>> import gaussym as gs
        >>> gs.ar1(3).independencies()
        [x0 ⊥ x2 | x1, x0 ⊥ x3 | x2, x1 ⊥ x3 | x2]
        """
        from gaussym.analysis.independence import independencies

        return independencies(self)

    def tetrads(self) -> Tetrads:
        """The equations Cov(a, c)·Cov(b, d) = Cov(a, d)·Cov(b, c) among the observed variables.

        >>> import gaussym as gs
        >>> list(gs.ar1(3).tetrads())
        [cov(x0, x2)*cov(x1, x3) = cov(x0, x3)*cov(x1, x2)]
        """
        from gaussym.analysis.tetrads import Tetrads

        return Tetrads(self)

    def jacobian(self) -> Matrix:
        """∂(vech V, μ)/∂θ: a row for each observed moment, and a column for each parameter.

        The rows are var(x), cov(x, y), …, and then mean(x), … if there is a mean structure.

        >>> import gaussym as gs
        >>> gs.ar1(1).jacobian()["var(x1)", "a"]
        2*a*v2
        """
        from gaussym.analysis.jacobian import jacobian

        return jacobian(self)

    def identify(self, expressions: Value | Iterable[Value] = (), seed: int = 0) -> Identification:
        """Which parameters, defined names and further expressions are locally identified.

        Those are the ones whose gradients lie in the row space of the `jacobian`.

        >>> found = Gaussian.from_moments(["m"], [["u + v"]]).identify("u + v")
        >>> found.identified, found.tradeoffs, found.expressions
        (('m',), (('u', 'v'),), {'u + v': True})
        """
        from gaussym.analysis.identification import identify

        return identify(self, expressions, seed)

    def estimand(self, expression: Value | Iterable[Value] | None = None) -> Any:
        """An identified parameter or expression, as a formula in the observed `cov` and `mean`.

        If several values give the same moments, it is the polynomial whose roots they are. A very
        long one comes as `Steps`. A list gives a dictionary; by default, of all that is identified.

        >>> Gaussian.from_moments([0, 0], [["u", "b*u"], ["b*u", "v"]], ["x", "y"]).estimand("b")
        cov(x, y)/cov(x, x)
        """
        from gaussym.estimands.questions import estimand_of

        return estimand_of(self, expression)

    def evaluate(self, formula: Value) -> Expr:
        """A formula in `cov`, `var` and `mean`, such as an estimand, at these moments.

        >>> Gaussian.from_moments([0, 0], [[2, 1], [1, 3]], ["x", "y"]).evaluate("cov(x, y)/var(x)")
        1/2
        """
        return self.evaluate_scalar(formula).to_sympy()

    def evaluate_scalar(self, formula: Value) -> Scalar:
        """`evaluate` as a `Scalar`.

        >>> Gaussian.from_moments(["m"], [["v"]], ["x"]).evaluate_scalar("mean(x)^2/var(x)")
        m^2/v
        """
        from gaussym.estimands.questions import evaluated_at

        return evaluated_at(self, formula)

    def constraints(self) -> Constraints:
        """What the moments obey besides `independencies` and `tetrads`, and how much is not listed.

        >>> Gaussian.from_moments([0, 0], [["v", "c"], ["c", "v"]], ["x", "y"]).constraints()
        1 further constraint
          cov(x, x) - cov(y, y) = 0
        The model has 1 independent constraint, 0 of them not listed.
        """
        from gaussym.estimands.constraints import constraints

        return constraints(self)

    def fisher_information(self, at: Mapping[Any, Value] | None = None) -> Matrix:
        """I[p, q] = ½ tr(K ∂ₚV K ∂_qV) + ∂ₚμᵀ K ∂_qμ, for one draw of the observed variables.

        It is formulas, or numbers `at` some values: exact ones, unless a value is a float.

        >>> Gaussian.from_moments(["m"], [["v"]]).fisher_information()["v", "v"]
        1/(2*v**2)
        """
        from gaussym.analysis.information import fisher_information

        return fisher_information(self, at)

    def delta_variance(
        self, expression: Value, at: Mapping[Any, Value] | None = None, n: Value = "n"
    ) -> Expr:
        """∇gᵀ I⁻¹ ∇g / n: the large-sample variance of the maximum likelihood estimate of g.

        g may hold parameters, defined names, and the moments cov(x, y), var(x) and mean(x) that
        the model implies. Parameters that it does not need may be unidentified.

        >>> Gaussian.from_moments(["m"], [["v"]]).delta_variance("m^2")
        4*m**2*v/n
        """
        variance = self.delta_variance_scalar(expression, at, n).to_sympy()
        return variance if at is None else variance.evalf()

    def delta_variance_scalar(
        self, expression: Value, at: Mapping[Any, Value] | None = None, n: Value = "n"
    ) -> Scalar:
        """`delta_variance` as a `Scalar`.

        >>> Gaussian.from_moments(["m"], [["v"]]).delta_variance_scalar("m^2")
        4*m^2*v/n
        """
        from gaussym.analysis.delta import delta_variance

        return delta_variance(self, expression, at, n)

    def standard_errors(
        self, at: Mapping[Any, Value], n: Value, of: Value | Iterable[Value] | None = None
    ) -> dict[str, float]:
        """√(∇gᵀ I⁻¹ ∇g / n) at some values; by default, for all parameters and defined names.

        >>> Gaussian.from_moments(["m"], [[4]]).standard_errors({"m": 0}, n=100)
        {'m': 0.2}
        """
        from gaussym.analysis.delta import standard_errors

        return standard_errors(self, at, n, of)

    def fit(
        self,
        data: Any = None,
        *,
        covariance: Any = None,
        mean: Any = None,
        n: float | None = None,
        known: Mapping[Any, Value] | None = None,
    ) -> Fit[Self]:
        """The maximum likelihood estimates, from a data frame or a mapping of columns.

        Or from the `covariance`, with the divisor n − 1, and the `mean` of `n` rows. `known` has
        the values of the known constants. Missing values use the full-information likelihood.

        >>> fit = Gaussian.from_moments(["m"], [["v"]]).fit(covariance=[[5]], mean=[3], n=5)
        >>> round(fit.estimates["m"], 6), round(fit.estimates["v"], 6)
        (3.0, 4.0)
        """
        from gaussym.fitting.estimation import fit_model

        return fit_model(self, data, covariance, mean, n, known)

    def text(self, *, full: bool = False, form: Form | None = None) -> str:
        """The variables, what they are given and the parameters; μ and V too if they are small.

        >>> import gaussym as gs
        >>> print(gs.ar1(1).given({"x0": 2}).text())
        Gaussian in x1
        given x0 = 2
        with parameters a and v2
        mean      2*a
        variance  v2
        """
        with styled(form):
            return description_text(self, full)

    def latex(self, *, form: Form | None = None, symbols: Symbols | None = None) -> str:
        r"""x | given ~ N(μ, V) as LaTeX, with μ and V derived.

        >>> import gaussym as gs
        >>> print(gs.ar1(1).given({"x0": 2}).latex())
        x_{1} \mid x_{0} = 2 \sim \mathrm{N}\left(2\,a, v_{2}\right)
        """
        with styled(form, symbols):
            return distribution_latex(self)

    def to_dict(self) -> Document:
        """The equations and the given values as plain data. Nothing is derived.

        >>> Gaussian.from_moments(["m"], [["v"]], ["x"]).to_dict()["error_covariance"]
        [[0, 0, 'v']]
        """
        from gaussym.output.json import gaussian_to_dict

        return gaussian_to_dict(self)

    def _notebook_latex(self) -> str:
        return notebook_latex(self)

    @property
    def accepted_parameters(self) -> frozenset[str]:
        """For gaussym's own use: the parameters and those replaced, which `subs` takes."""
        return accepted(*self.system.matrices, self.evidence.values)

    @property
    def free_definitions(self) -> dict[str, Scalar]:
        """For gaussym's own use: the := names that mean nothing else."""
        taken = self.system.parameters.union(self.system.names, self.evidence.values.parameters)
        return {name: x for name, x in self.defined_scalars.items() if name not in taken}

    def query(self) -> Query:
        """For gaussym's own use: the equations behind these variables and their evidence."""
        return Query.of(self.system, self.variables, self.evidence.informative.names)

    def over(self, system: System) -> Self:
        """For gaussym's own use: the same view of another system with these variables."""
        return type(self)(system, self.variables, self.evidence, self.reading, self.defined_scalars)

    def view(
        self, system: System, variables: tuple[str, ...], evidence: Evidence | None = None
    ) -> Gaussian:
        """For gaussym's own use: some variables of a system, with this one's := names."""
        return Gaussian(system, variables, evidence, self.reading, self.defined_scalars)

    def _symmetric(self, matrix: Matrix) -> Matrix:
        return accepting(matrix.named(self.variables, self.variables), self.accepted_parameters)
