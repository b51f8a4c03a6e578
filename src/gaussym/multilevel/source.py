"""The text of a multilevel model, with all that has been put into it since."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from gaussym.algebra import Backend, Scalar, Value, accepted, substituted
from gaussym.expressions.families import members
from gaussym.expressions.indices import Scope
from gaussym.expressions.tree import Node, Number
from gaussym.model.infinite import finite_values
from gaussym.model.model import Model
from gaussym.multilevel.errors import UnitApartError
from gaussym.syntax.equations import build_model
from gaussym.syntax.names import Namespace
from gaussym.syntax.sizes import needed_sizes
from gaussym.syntax.statements import Statement

MOST_APART = 6


@dataclass(frozen=True)
class Source:
    """Statements, the `sizes` that are given, and the values of each `subs` in turn."""

    statements: tuple[Statement, ...]
    sizes: Scope
    backend: Backend[Any]
    substitutions: tuple[Mapping[str, Value], ...] = ()
    known: tuple[str, ...] = ()
    positive: tuple[str, ...] = ()
    apart: Mapping[Node, range] = field(default_factory=dict)
    """By the end of an open range, its first units, which are written out since they differ."""

    @cached_property
    def families(self) -> frozenset[str]:
        """The names of the variables."""
        return frozenset(Namespace(self.statements).families)

    @cached_property
    def open_sizes(self) -> tuple[str, ...]:
        needed = needed_sizes(self.statements, Namespace(self.statements))
        return tuple(name for name in needed if name not in self.sizes)

    @cached_property
    def substituted_names(self) -> tuple[str, ...]:
        """The names that `subs` has replaced, and those in their values."""
        values = [x for each in self.substitutions for x in each.values() if isinstance(x, Scalar)]
        replaced = (name for each in self.substitutions for name in each)
        return *replaced, *(name for x in values for name in x.parameters)

    def with_unit_apart(self, error: UnitApartError) -> "Source":
        """The source with a range written out up to the error's unit, if that is near its start."""
        if not isinstance(error.first, Number):
            raise error
        first = int(error.first.value)
        old = self.apart.get(error.last, range(first, first))
        units = range(old.start, error.unit + 1)
        if first != old.stop or not len(old) < len(units) <= MOST_APART:
            raise error
        return replace(self, apart={**self.apart, error.last: units})

    def unroll(self, sizes: Scope) -> Model:
        """The model at these values of the open sizes."""
        model = build_model(self.statements, {**self.sizes, **sizes}, self.backend)
        for values in self.substitutions:
            model = _replaced(model, values, {**self.sizes, **sizes})
        if known := _present(model, self.known):
            model = model.with_known(known)
        if positive := _present(model, self.positive):
            model = model.with_positive(positive)
        return model


def _replaced(model: Model, values: Mapping[str, Value], sizes: Scope) -> Model:
    """A small model may lack some of the parameters, so unknown names are no error here."""
    spread = {
        member: substituted(value, sizes) if isinstance(value, Scalar) else value
        for name, value in values.items()
        for member in _present(model, (name,))
        if member == name or member not in values  # a member's own value comes before its family's
    }
    defined = model.defined_scalars
    finite = finite_values(spread, model.system.finite_errors, *defined.values())
    definitions = {name: substituted(x, finite) for name, x in defined.items()}
    return Model(model.system.subs(spread), model.latent, definitions, labels=model.labels)


def _present(model: Model, names: tuple[str, ...]) -> list[str]:
    """The model's parameters that have these names, or are members of these families."""
    present = accepted(*model.system.matrices, *model.defined_scalars.values())
    return [
        member
        for name in names
        for member in ([name] if name in present else members(name, present).values())
    ]
