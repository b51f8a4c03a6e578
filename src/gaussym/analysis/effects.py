"""Interventions, and the effects that they define."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from gaussym.algebra import (
    Matrix,
    Scalar,
    Value,
    accepted,
    accepting,
    dependencies,
    diagonal,
)
from gaussym.analysis.answer import Answer, Line
from gaussym.errors import ModelError, SingularMatrixError, listing, unknown
from gaussym.model.combinations import weights_of, with_expressions
from gaussym.model.fixed import read_fixed
from gaussym.model.model import Model
from gaussym.model.pairs import read_pair
from gaussym.model.reading import Reading
from gaussym.model.system import System
from gaussym.model.variables import Variables, read_single, read_variables
from gaussym.printing.json import Document, header, scalar_texts
from gaussym.printing.notation import printable
from gaussym.printing.reading import noted, reading_to_dict
from gaussym.printing.style import Form, styled
from gaussym.printing.tables import formulas_text
from gaussym.resources.budget import derivation
from gaussym.resources.progress import steps

if TYPE_CHECKING:
    from gaussym.algebra.sympy_bridge import Expr

PARTS = ("total", "direct", "indirect")


@dataclass(frozen=True, repr=False)
class Effects(Answer):
    """total = direct + indirect. Each formula is SymPy's, and has a twin that is a `Scalar`.

    >>> model = Model.parse("z = N(0, 1); x = z + N(0, 1); y = b*x + c*z + N(0, 1)")
    >>> found = model.effects("x", "y")
    >>> found.total, found.regression, found.confounding_bias
    (b, b + c/2, c/2)
    """

    cause: str
    outcome: str
    total_scalar: Scalar
    direct_scalar: Scalar
    indirect_scalar: Scalar
    through_scalars: dict[str, Scalar]
    _model: Model = field(compare=False)

    @property
    def total(self) -> Expr:
        """The slope of E[outcome] under do(cause)."""
        return self.total_scalar.to_sympy()

    @property
    def direct(self) -> Expr:
        """That slope with all other variables held fixed."""
        return self.direct_scalar.to_sympy()

    @property
    def indirect(self) -> Expr:
        """The total effect less the direct one."""
        return self.indirect_scalar.to_sympy()

    @property
    def through(self) -> dict[str, Expr]:
        """The part that passes each mediator. The parts overlap where a path passes several."""
        return {name: x.to_sympy() for name, x in self.through_scalars.items()}

    @property
    def regression(self) -> Expr:
        """Cov(cause, outcome) / Var(cause): the slope that is seen without an intervention."""
        return self.regression_scalar.to_sympy()

    @property
    def confounding_bias(self) -> Expr:
        """The regression slope less the total effect."""
        return self.confounding_bias_scalar.to_sympy()

    @cached_property
    def regression_scalar(self) -> Scalar:
        """`regression` as a `Scalar`."""
        return self._model.regression(self.outcome, on=self.cause).scalar(self.cause)

    @property
    def confounding_bias_scalar(self) -> Scalar:
        """`confounding_bias` as a `Scalar`."""
        return self.regression_scalar - self.total_scalar

    @property
    def reading(self) -> Reading | None:
        """How the model's lavaan text was read, if it has one."""
        return self._model.reading

    def text(self, *, full: bool = False, form: Form | None = None, note: bool = True) -> str:
        """The total effect and its parts, one on each line, and the `note` on the reading."""
        rows = self._parts() | {f"through {name}": x for name, x in self.through_scalars.items()}
        with styled(form):
            table = formulas_text({f"  {label}": x for label, x in rows.items()}, full)
        heading = printable(f"Effect of {self.cause} on {self.outcome}")
        return noted(f"{heading}\n{table}", self.reading if note else None)

    def to_dict(self) -> Document:
        """The two variables, and the total effect with its parts."""
        return {
            **header("effects"),
            "cause": self.cause,
            "outcome": self.outcome,
            **scalar_texts(self._parts()),
            "through": scalar_texts(self.through_scalars),
            **reading_to_dict(self.reading),
        }

    def _lines(self) -> Iterator[Line]:
        for part, x in self._parts().items():
            yield Line(
                rf"\text{{{part} effect of }} %s \text{{ on }} %s", (self.cause, self.outcome), x
            )
        for name, x in self.through_scalars.items():
            yield Line(r"\text{through } %s", [name], x)

    def _parts(self) -> dict[str, Scalar]:
        values = self.total_scalar, self.direct_scalar, self.indirect_scalar
        return dict(zip(PARTS, values, strict=True))


@derivation
def do(model: Model, values: Variables | Mapping[Any, Value]) -> Model:
    """Each fixed variable keeps its row of L, Ω and c, which then says x = value.

    The errors stay as they are, so a stated total variance ends where the intervention reaches.
    A new name in a value is the experimenter's choice, and so is known.
    """
    system, backend = model.system, model.backend
    fixed = read_fixed(model, values, replacing=True)
    names, supplied = fixed.names, set(fixed.names)
    _require_equations(system, names)
    defined = {k: x for k, x in model.defined_scalars.items() if k in fixed.values.parameters}
    column = fixed.values.subs({k: x for k, x in defined.items() if k not in model.parameters})
    cells = {(system.index[name], 0): column.scalar(i) for i, name in enumerate(names)}
    kept = diagonal([int(name not in supplied) for name in system.names], backend)
    replaced = diagonal([int(name in supplied) for name in system.names], backend)
    matrices = (
        kept @ system.structure + replaced,
        kept @ system.finite_errors @ kept,
        kept @ system.intercepts + Matrix.from_entries((len(system.names), 1), cells, backend),
    )
    known = accepted(*system.matrices)
    flat = [system.index[name] for name in system.flat - supplied]
    reached = dependencies(system.structure.T, [system.index[name] for name in names])
    chosen = set(column.parameters).difference(system.parameters)
    declarations = system.declarations.without_variances({system.names[i] for i in reached})
    try:
        changed = System.checked(
            system.names,
            *(accepting(m, known) for m in matrices),
            declarations=declarations.adding(known=chosen),
            flat=flat,
        )
    except SingularMatrixError as error:
        raise SingularMatrixError(f"with {listing(names)} set, {error}") from None
    # A coefficient or an intercept belongs to its first variable, and a covariance to both.
    defaults = [
        (kind, first, *rest)
        for kind, first, *rest in model.defaults
        if first not in supplied and (kind != "covariance" or supplied.isdisjoint(rest))
    ]
    return Model(
        changed, model.latent, model.defined_scalars, defaults, model.labels, model.reading
    )


@derivation
def effect(
    model: Model,
    cause: object,
    outcome: object,
    part: str = "total",
    through: Variables | None = None,
) -> Scalar:
    """Each part is a difference of two slopes, with more or fewer variables held fixed."""
    if part not in PARTS:
        raise ModelError(unknown("part", part, PARTS))
    system, (pair, weights) = model.system, _read_ends(model, cause, outcome)
    slope = partial(_weighted_slope, system, pair[0], weights)
    if through is None:
        value = slope(() if part == "total" else model.variables)
        return slope() - value if part == "indirect" else value
    mediators = read_variables(model, through)
    if part == "direct":
        raise ModelError("a direct effect passes no mediator; leave out `through` or `part`")
    if ends := [name for name in mediators if name in pair]:
        raise ModelError(f"{ends[0]} is the cause or the outcome; take it out of the mediators")
    _require_equations(system, mediators)
    return slope() - slope(mediators)


@derivation
def effects(model: Model, cause: object, outcome: object) -> Effects:
    """The total effect with all its parts."""
    system, (pair, weights) = model.system, _read_ends(model, cause, outcome)
    slope = partial(_weighted_slope, system, pair[0], weights)
    others = [name for name in model.variables if name not in pair]
    total, direct = slope(), slope(others)
    before = set(dependencies(system.structure, [system.index[name] for name in weights]))
    after = set(dependencies(system.structure.T, [system.index[pair[0]]]))
    between = before & after
    mediators = [name for name in others if system.index[name] in between]
    _require_equations(system, mediators)
    mediated = {name: total - slope([name]) for name in steps(mediators, "mediators")}
    through = {name: x for name, x in mediated.items() if x}
    wider, _ = with_expressions(model, [outcome])
    return Effects(pair[0], pair[1], total, direct, total - direct, through, wider)


def _read_ends(
    model: Model, cause: object, outcome: object
) -> tuple[tuple[str, str], dict[str, Scalar]]:
    """The names of the cause and the outcome, and the weights of the variables in the outcome."""
    wider, pair = read_pair(model, read_single(model, cause), outcome)
    return pair, weights_of(wider, pair[1])


def _weighted_slope(
    system: System, cause: str, weights: Mapping[str, Scalar], held: Collection[str] = ()
) -> Scalar:
    """Σ weights[y]·(the slope of y), where y itself is never among those that are held fixed."""
    terms = (
        weight * _slope(system, (cause, y), [name for name in held if name not in (cause, y)])
        for y, weight in weights.items()
    )
    return sum(terms, Scalar(0, system.structure.backend))


def _slope(system: System, pair: tuple[str, ...], held: Collection[str]) -> Scalar:
    """−(L[free, free]⁻¹ L[free, cause])[outcome], where all is free but the cause and `held`."""
    _require_equations(system, pair[:1])
    cause, outcome = (system.index[name] for name in pair)
    if cause == outcome:
        return Scalar(1, system.structure.backend)
    fixed = {cause, *(system.index[name] for name in held)}
    free = [i for i in range(len(system.names)) if i not in fixed]
    ancestors = dependencies(system.structure.take(free, free), [free.index(outcome)])
    free = [free[k] for k in ancestors]
    try:
        slopes = system.structure.take(free, free).solve(system.structure.take(free, [cause]))
    except SingularMatrixError:
        raise SingularMatrixError(
            f"with {listing([pair[0], *held])} held fixed, the other equations do not determine "
            f"{pair[1]}; look for a feedback loop whose coefficients multiply to 1"
        ) from None
    return -slopes.scalar(free.index(outcome))


def _require_equations(system: System, names: Iterable[str]) -> None:
    for name in names:
        if not system.structure.scalar(system.index[name], system.index[name]):
            raise ModelError(
                f"L has a zero on its diagonal at {name}, so {name} has no equation of its own to "
                "replace; reorder the rows of L"
            )
