"""The facade: models by name, whose parameters of one name are one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from gaussym.algebra import BackendLike, Matrix, Scalar, Value, accepting, substituted
from gaussym.arguments import by_name
from gaussym.groups import questions
from gaussym.groups.display import MAX_GROUPS_SHOWN, groups_latex, groups_text
from gaussym.groups.equations import parse_groups
from gaussym.groups.members import (
    Member,
    followed_definitions,
    read_members,
    within,
)
from gaussym.groups.named import NamedModels
from gaussym.groups.scaling import members_with_variances
from gaussym.groups.sizes import Sizes
from gaussym.model.declarations import read_parameters
from gaussym.model.definitions import values_without_definitions
from gaussym.model.gaussian import Gaussian
from gaussym.model.infinite import finite_values
from gaussym.model.model import Model
from gaussym.model.reading import Reading
from gaussym.printing.display import Displayed
from gaussym.printing.json import Document
from gaussym.resources.budget import derivation

if TYPE_CHECKING:
    from gaussym.algebra.sympy_bridge import Expr
    from gaussym.analysis.identification import Identification
    from gaussym.fitting.result import Fit
    from gaussym.groups.steps import GroupSteps
    from gaussym.output.diagram import Diagram


class Groups(NamedModels[Member], Displayed):
    """Models of independent samples, by name. Parameters of one name are shared.

    >>> treated, control = Model.parse("y = m + d + N(0, v)"), Model.parse("y = m + N(0, v)")
    >>> trial = Groups({"treated": treated, "control": control})
    >>> trial["control"].mean()["y"], trial.delta_variance("d", n=["k", "2*k"])
    (m, 3*v/(2*k))

    A group is a `Model` or any other `Gaussian`, with variables of its own. `sizes` holds the
    sample size of each, which is the default for `n`; it is a symbol such as n_control unless it
    was given. `defined_scalars` is `defined` with a `Scalar` for each value.
    """

    @staticmethod
    @derivation
    def parse(
        text: str, sizes: Mapping[str, int] | None = None, backend: BackendLike = None
    ) -> Groups[Model]:
        """The groups in a text of equations, as they are printed. `sizes` is as for `Model.parse`.

        A line such as `group: mz` or `group: mz, n = 400` starts each, and the lines above the
        first hold in all. A definition may use the parameters of any.

        >>> trial = Groups.parse("group: t\\ny = N(p, v)\\ngroup: c\\ny = N(q, v)\\nd := p - q")
        >>> trial.delta_variance("d", n=["k", "k"])
        2*v/k
        """
        return Groups(*parse_groups(text, sizes, backend))

    @staticmethod
    def from_lavaan(
        text: str,
        backend: BackendLike = None,
        *,
        groups: int | Iterable[object] | None = None,
        group_equal: Iterable[str] | None = None,
        group_partial: Iterable[str] | None = None,
        function: str | None = None,
        fit: str | int | None = None,
        **options: object,
    ) -> Groups[Model]:
        """The groups that lavaan fits to a model's text or in an R script.

        `groups` is their count or their names, which are needed where the text does not tell.
        `group_equal` and `group_partial` are lavaan's, and the rest is as for `Model.from_lavaan`.

        >>> schools = Groups.from_lavaan("f =~ x + y + z", groups=2, group_equal=["loadings"])
        >>> schools["2"].cov("x", "y"), schools.identify().degrees_of_freedom
        (lambda_y*v_f_g2, 2)
        """
        from gaussym.syntax import lavaan

        options |= {"groups": groups, "group_equal": group_equal, "group_partial": group_partial}
        parsed = lavaan.parse_groups(text, backend, function=function, fit=fit, **options)
        return Groups._of(*parsed)

    @staticmethod
    def from_json(text: str, backend: BackendLike = None) -> Groups[Any]:
        """The groups that `to_json` saved.

        >>> saved = Groups.from_lavaan("y ~ c(a, b)*x; gap := a - b").to_json()
        >>> Groups.from_json(saved).defined
        {'gap': a - b}
        """
        from gaussym.groups.json import groups_from_json

        return Groups._of(*groups_from_json(text, backend))

    @derivation
    def subs(self, values: Mapping[Any, Value]) -> Groups[Any]:
        """The groups with parameters replaced in all, and in the sizes. Values may use := names.

        >>> "b" in Groups.from_lavaan("y ~ c(a, b)*x").subs({"b": "a"}).parameters
        False
        """
        in_sizes = {name for size in self.sizes.values() for name in size.parameters}
        given, defined = by_name(values, self.accepted_parameters | in_sizes), self.defined_scalars
        named = values_without_definitions(given, defined, self.backend, self.parameters)
        for model in self.values():  # an infinite variance may stand in no definition
            finite_values(named, model.system.finite_errors, *defined.values())
        changed = self.map(
            lambda x: x.subs({k: named[k] for k in named.keys() & x.accepted_parameters})
        )
        definitions = {name: substituted(x, named) for name, x in defined.items()}
        if in_sizes.isdisjoint(named):
            return self._with(changed, definitions)
        sizes = {group: substituted(size, named) for group, size in self.sizes.items()}
        return Groups._of(changed, definitions, sizes, self.reading)

    def with_known(self, names: object) -> Groups[Any]:
        """The same, with these parameters as constants of the design in every group.

        >>> Groups({"a": Model.parse("y = N(m, v/k)")}).with_known("k").identify().identified
        ('m', 'v')
        """
        known = set(read_parameters(names, self.accepted_parameters))
        return self.map(lambda model: model.with_known(known & model.accepted_parameters))

    def with_positive(self, names: object) -> Groups[Any]:
        """The same, with these parameters above 0 in every group.

        >>> Groups({"a": Model.parse("y = N(0, s^2)")}).with_positive("s")["a"].positive
        ('s',)
        """
        positive = set(read_parameters(names, self.accepted_parameters))
        return self.map(lambda model: model.with_positive(positive & model.accepted_parameters))

    @derivation
    def with_variances(self, variances: Value | Mapping[Any, Value]) -> Groups[Any]:
        """The same, with these total variances in every group, as by `Model.with_variances`.

        >>> Groups.from_lavaan("y ~ c(a, b)*x").with_variances(1)["2"].cov("x", "y")
        b
        """
        return self._with(*members_with_variances(self, variances, self.defined_scalars))

    def map(self, change: Callable[[Member], Gaussian]) -> Groups[Any]:
        """The groups that a function makes of each, with the same sizes.

        >>> Groups.from_lavaan("y ~ c(a, b)*x").map(lambda model: model.do("x"))["2"].cov("y", "y")
        v_y_g2
        """
        members = {}
        for name, model in self.items():
            with within(name):
                members[name] = change(model)
        members = read_members(members)
        return self._with(members, followed_definitions(self.defined_scalars, self, members))

    @property
    def steps(self) -> GroupSteps:
        """`jacobian`, `fisher_information` and `delta_variance` as `Steps`, for large models.

        >>> groups = Groups({"a": Model.parse("y = N(m, u)"), "b": Model.parse("y = N(m, v)")})
        >>> groups.steps.delta_variance("m")
        variance = 1/(n_a/u + n_b/v)
        """
        from gaussym.groups.steps import GroupSteps

        return GroupSteps(self)

    def jacobian(self) -> Matrix:
        """∂(vech V, μ)/∂θ of each group, one below the other.

        >>> Groups.from_lavaan("y ~ c(a, b)*x").jacobian()["cov(y, x) in 2", "b"]
        v_x_g2
        """
        return questions.jacobian(self.pooled())

    def identify(self, expressions: Value | Iterable[Value] = (), seed: int = 0) -> Identification:
        """What the moments of all groups together determine. Those between groups do not count.

        >>> found = Groups.from_lavaan("y ~ c(a, a)*x").identify()
        >>> found.moments, found.degrees_of_freedom
        (10, 1)
        """
        return questions.identify(self.pooled(), expressions, seed)

    def estimand(self, expression: Value | Iterable[Value] | None = None) -> Any:
        """As `Gaussian.estimand`, in the moments of all groups. Each variable names its group.

        >>> trial = Groups({"t": Model.parse("y = N(m + d, v)"), "c": Model.parse("y = N(m, v)")})
        >>> trial.estimand("d")
        -mean(y in c) + mean(y in t)
        """
        from gaussym.estimands.questions import estimand

        return estimand(self.pooled(), expression)

    def evaluate(self, formula: Value) -> Expr:
        """As `Gaussian.evaluate`, at the moments of all groups.

        >>> trial = Groups({"t": Model.parse("y = N(5, 1)"), "c": Model.parse("y = N(3, 1)")})
        >>> trial.evaluate("mean(y, t) - mean(y, c)")
        2
        """
        return self.evaluate_scalar(formula).to_sympy()

    def evaluate_scalar(self, formula: Value) -> Scalar:
        """`evaluate` as a `Scalar`.

        >>> Groups({"t": Model.parse("y = N(0, s^2)")}).evaluate_scalar("var(y, t)")
        s^2
        """
        return questions.evaluated(self.pooled(), formula)

    def fisher_information(
        self, at: Mapping[Any, Value] | None = None, n: Sizes | None = None
    ) -> Matrix:
        """I = Σ nᵢ Iᵢ: that of the whole sample, where Iᵢ is that of one draw from group i.

        `n` has a number or a formula for each group, by name or in order; by default, `sizes`.

        >>> groups = Groups({"a": Model.parse("y = N(m, 1)"), "b": Model.parse("y = N(m, 2)")})
        >>> groups.fisher_information()["m", "m"], groups.fisher_information(n=[10, 20])["m", "m"]
        (n_a + n_b/2, 20)
        """
        return questions.fisher_information(self.pooled(), self.spread(at), self.sizes_of(n))

    def delta_variance(
        self, expression: Value, at: Mapping[Any, Value] | None = None, n: Sizes | None = None
    ) -> Expr:
        """∇gᵀ (Σ nᵢ Iᵢ)⁻¹ ∇g: the large-sample variance of an expression or defined name g.

        >>> groups = Groups({"a": Model.parse("y = N(p, v)"), "b": Model.parse("y = N(q, v)")})
        >>> groups.delta_variance("p - q").expand()
        v/n_b + v/n_a
        """
        variance = self.delta_variance_scalar(expression, at, n)
        return variance.to_sympy() if at is None else questions.in_floats(variance)

    def delta_variance_scalar(
        self, expression: Value, at: Mapping[Any, Value] | None = None, n: Sizes | None = None
    ) -> Scalar:
        """`delta_variance` as a `Scalar`.

        >>> groups = Groups({"a": Model.parse("y = N(p, v)"), "b": Model.parse("y = N(q, v)")})
        >>> groups.delta_variance_scalar("p - q", n={"a": "k", "b": "k"})
        2*v/k
        """
        return questions.delta_variance(
            self.pooled(), expression, self.spread(at), self.sizes_of(n)
        )

    def standard_errors(
        self,
        at: Mapping[Any, Value],
        n: Sizes | None = None,
        of: Value | Iterable[Value] | None = None,
    ) -> dict[str, float]:
        """√(∇gᵀ (Σ nᵢ Iᵢ)⁻¹ ∇g) at some values; by default, for all parameters and defined names.

        >>> groups = Groups({"a": Model.parse("y = N(m, 1)"), "b": Model.parse("y = N(m, 2)")})
        >>> round(groups.standard_errors({"m": 0}, n={"a": 8, "b": 16})["m"], 6)
        0.25
        """
        return questions.standard_errors(self.pooled(), self.spread(at) or {}, self.sizes_of(n), of)

    def fit(
        self,
        data: Any = None,
        *,
        group: object = None,
        covariance: Any = None,
        mean: Any = None,
        n: Any = None,
        known: Mapping[Any, Value] | None = None,
    ) -> Fit[Groups[Any]]:
        """`Model.fit` for all groups together, with an argument for each, by name or in order.

        Or the data are one frame, whose column `group` tells each row's group.

        >>> groups = Groups({"a": Model.parse("y = N(p, v)"), "b": Model.parse("y = N(q, v)")})
        >>> fit = groups.fit({"y": [1, 3, 4, 8], "arm": ["a", "a", "b", "b"]}, group="arm")
        >>> round(fit.estimates["q"], 6), round(fit.estimates["v"], 6)
        (6.0, 2.5)
        """
        from gaussym.groups.fit import fit_groups

        return fit_groups(self, data, group, covariance, mean, n, known)

    def diagram(self, *, variances: bool = True, intercepts: bool = True) -> Diagram:
        """The path diagram of each group, above its name.

        >>> "group 2" in Groups.from_lavaan("y ~ c(a, b)*x").diagram().source
        True
        """
        from gaussym.groups.diagram import groups_diagram

        return groups_diagram(self, variances, intercepts)

    def to_dict(self) -> Document:
        """Each group's equations and size, and the definitions. `from_json` reads them back."""
        from gaussym.groups.json import groups_to_dict

        return groups_to_dict(self)

    def _text(self, full: bool) -> str:
        return groups_text(self, full)

    def _typeset(self) -> str:
        return groups_latex(self)

    def _notebook_latex(self) -> str | None:
        """A notebook scrolls through long text more readily than through long formulas."""
        is_long = sum(len(model.variables) for model in self.values()) > 30
        return None if is_long or len(self) > MAX_GROUPS_SHOWN else self.latex()

    @staticmethod
    def _of(
        models: Mapping[str, Any],
        definitions: Mapping[str, Scalar],
        sizes: Any,
        reading: Reading | None,
    ) -> Groups[Any]:
        """The groups with just these definitions, which are checked already."""
        groups = Groups(models, sizes)
        names = groups.accepted_parameters
        groups.defined_scalars = {name: accepting(x, names) for name, x in definitions.items()}
        groups.reading = reading
        return groups

    def _with(self, models: Mapping[str, Any], definitions: Mapping[str, Scalar]) -> Groups[Any]:
        """Other models and definitions, with the same sizes."""
        return Groups._of(models, definitions, self.sizes if self.has_sizes else None, self.reading)
