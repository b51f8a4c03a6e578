"""The facade: models by name, whose parameters of one name are one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic

from gaussym.algebra import Backend, BackendLike, Matrix, Scalar, Value, accepting, substituted
from gaussym.arguments import by_name
from gaussym.errors import unknown
from gaussym.expressions.arrays import spread
from gaussym.expressions.formula import natural
from gaussym.groups import questions
from gaussym.groups.display import MAX_GROUPS_SHOWN, groups_latex, groups_text
from gaussym.groups.members import (
    Member,
    UnknownGroupError,
    followed_definitions,
    joined_definitions,
    read_definitions,
    read_members,
    within,
)
from gaussym.groups.pooled import Pooled
from gaussym.groups.scaling import members_with_variances
from gaussym.groups.sizes import Sizes, read_sizes, symbolic_sizes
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


class Groups(Displayed, Mapping[str, Member], Generic[Member]):
    """Models of independent samples, by name. Parameters of one name are shared.

    >>> treated, control = Model.parse("y = m + d + N(0, v)"), Model.parse("y = m + N(0, v)")
    >>> trial = Groups({"treated": treated, "control": control})
    >>> trial["control"].mean()["y"], trial.delta_variance("d", n=["k", "2*k"])
    (m, 3*v/(2*k))

    A group is a `Model` or any other `Gaussian`, with variables of its own. `sizes` holds the
    sample size of each, which is the default for `n`; it is a symbol such as n_control unless it
    was given. `defined_scalars` is `defined` with a `Scalar` for each value.
    """

    @derivation
    def __init__(
        self,
        models: Mapping[Any, Member],
        sizes: Sizes | None = None,
        definitions: Mapping[Any, Value] | None = None,
    ) -> None:
        """`sizes` come by name or in order. `definitions` name functions of any parameters."""
        self._members = read_members(models)
        self.reading: Reading | None = None
        if isinstance(models, Groups):
            own, self.reading = models.defined_scalars, models.reading
            sizes = models.sizes if sizes is None and models.has_sizes else sizes
        else:
            own = joined_definitions(self._members)
        more = {} if definitions is None else definitions
        self.defined_scalars = read_definitions(more, own, self._members)
        self.has_sizes = sizes is not None
        taken = {*self._accepted, *self.defined_scalars}
        self.sizes = symbolic_sizes(list(self), taken, self.backend)
        self.sizes = self._sizes(sizes)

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
        from gaussym.syntax.lavaan import parse_groups

        options |= {"groups": groups, "group_equal": group_equal, "group_partial": group_partial}
        return Groups._of(*parse_groups(text, backend, function=function, fit=fit, **options))

    @staticmethod
    def from_json(text: str, backend: BackendLike = None) -> Groups[Any]:
        """The groups that `to_json` saved.

        >>> saved = Groups.from_lavaan("y ~ c(a, b)*x; gap := a - b").to_json()
        >>> Groups.from_json(saved).defined
        {'gap': a - b}
        """
        from gaussym.groups.json import groups_from_json

        return Groups._of(*groups_from_json(text, backend))

    def __getitem__(self, name: object) -> Member:
        """A group by its name. Those that have none are called 1, 2, …, as in lavaan."""
        if str(name) not in self._members:
            raise UnknownGroupError(unknown("group", name, list(self)))
        return self._members[str(name)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    @property
    def backend(self) -> Backend[Any]:
        """The engine that does the arithmetic."""
        return next(iter(self.values())).backend

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        """The names in the equations of any group.

        >>> Groups.from_lavaan("y ~ c(a, a)*x; y ~~ v*y", meanstructure=False).parameters
        ('a', 'v', 'v_x_g1', 'v_x_g2')
        """
        return tuple(sorted({x for model in self.values() for x in model.parameters}, key=natural))

    @property
    def known(self) -> tuple[str, ...]:
        """The constants of the design, in any group.

        >>> Groups({"a": Model.parse("y = N(m, v/k); known k")}).known
        ('k',)
        """
        return tuple(sorted({x for model in self.values() for x in model.known}, key=natural))

    @property
    def positive(self) -> tuple[str, ...]:
        """The parameters that any group declares to be above 0.

        >>> Groups({"a": Model.parse("y = N(0, s^2); positive s")}).positive
        ('s',)
        """
        return tuple(sorted({x for model in self.values() for x in model.positive}, key=natural))

    @property
    def defined(self) -> dict[str, Expr]:
        """The functions of the parameters that `:=` has named, in one group or across them.

        >>> Groups.from_lavaan("y ~ c(a, b)*x; gap := a - b").defined
        {'gap': a - b}
        """
        return {name: value.to_sympy() for name, value in self.defined_scalars.items()}

    @derivation
    def subs(self, values: Mapping[Any, Value]) -> Groups[Any]:
        """The groups with parameters replaced in all, and in the sizes. Values may use := names.

        >>> "b" in Groups.from_lavaan("y ~ c(a, b)*x").subs({"b": "a"}).parameters
        False
        """
        in_sizes = {name for size in self.sizes.values() for name in size.parameters}
        given, defined = by_name(values, self._accepted | in_sizes), self.defined_scalars
        named = values_without_definitions(given, defined, self.backend, self.parameters)
        for model in self.values():  # an infinite variance may stand in no definition
            finite_values(named, model.system.finite_errors, *defined.values())
        changed = self.map(lambda x: x.subs({k: named[k] for k in named.keys() & x._accepted}))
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
        known = set(read_parameters(names, self._accepted))
        return self.map(lambda model: model.with_known(known & model._accepted))

    def with_positive(self, names: object) -> Groups[Any]:
        """The same, with these parameters above 0 in every group.

        >>> Groups({"a": Model.parse("y = N(0, s^2)")}).with_positive("s")["a"].positive
        ('s',)
        """
        positive = set(read_parameters(names, self._accepted))
        return self.map(lambda model: model.with_positive(positive & model._accepted))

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
        return questions.jacobian(self._pooled())

    def identify(self, expressions: Value | Iterable[Value] = (), seed: int = 0) -> Identification:
        """What the moments of all groups together determine. Those between groups do not count.

        >>> found = Groups.from_lavaan("y ~ c(a, a)*x").identify()
        >>> found.moments, found.degrees_of_freedom
        (10, 1)
        """
        return questions.identify(self._pooled(), expressions, seed)

    def estimand(self, expression: Value | Iterable[Value] | None = None) -> Any:
        """As `Gaussian.estimand`, in the moments of all groups. Each variable names its group.

        >>> trial = Groups({"t": Model.parse("y = N(m + d, v)"), "c": Model.parse("y = N(m, v)")})
        >>> trial.estimand("d")
        -mean(y in c) + mean(y in t)
        """
        from gaussym.estimands.questions import estimand

        return estimand(self._pooled(), expression)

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
        return questions.evaluated(self._pooled(), formula)

    def fisher_information(
        self, at: Mapping[Any, Value] | None = None, n: Sizes | None = None
    ) -> Matrix:
        """I = Σ nᵢ Iᵢ: that of the whole sample, where Iᵢ is that of one draw from group i.

        `n` has a number or a formula for each group, by name or in order; by default, `sizes`.

        >>> groups = Groups({"a": Model.parse("y = N(m, 1)"), "b": Model.parse("y = N(m, 2)")})
        >>> groups.fisher_information()["m", "m"], groups.fisher_information(n=[10, 20])["m", "m"]
        (n_a + n_b/2, 20)
        """
        return questions.fisher_information(self._pooled(), self._spread(at), self._sizes(n))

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
            self._pooled(), expression, self._spread(at), self._sizes(n)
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
        return questions.standard_errors(self._pooled(), self._spread(at) or {}, self._sizes(n), of)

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
        names = groups._accepted
        groups.defined_scalars = {name: accepting(x, names) for name, x in definitions.items()}
        groups.reading = reading
        return groups

    @cached_property
    def _accepted(self) -> frozenset[str]:
        """What `subs` takes."""
        return frozenset(name for model in self.values() for name in model._accepted)

    def _with(self, models: Mapping[str, Any], definitions: Mapping[str, Scalar]) -> Groups[Any]:
        """Other models and definitions, with the same sizes."""
        return Groups._of(models, definitions, self.sizes if self.has_sizes else None, self.reading)

    def _spread(self, at: Mapping[Any, Value] | None) -> Mapping[str, Value] | None:
        """An array runs through a family's members in all groups, of which one may have fewer."""
        return None if at is None else spread(by_name(at), self._accepted)

    def _pooled(self) -> Pooled:
        return Pooled(self, self.defined_scalars, self.reading)

    def _sizes(self, n: Sizes | None) -> dict[str, Scalar]:
        return self.sizes if n is None else read_sizes(n, list(self), self.backend)
