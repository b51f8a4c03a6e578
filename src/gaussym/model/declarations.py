"""What a model states of its parameters and variables, beside its equations."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, TypeAlias

from gaussym.algebra import Scalar, Value, assuming_positive, substituted
from gaussym.arguments import name_of
from gaussym.errors import ModelError, unknown
from gaussym.expressions.families import members, read_member
from gaussym.expressions.formula import Formula, natural
from gaussym.model.markup import Markup
from gaussym.model.variables import items_of

if TYPE_CHECKING:
    from gaussym.model.system import System

Family: TypeAlias = Mapping[tuple[int, ...], str]
"""The names of the members by their indices, in the order of those."""


@dataclass(frozen=True)
class Declarations:
    """The `known` parameters are constants of the design, and the `positive` ones are above 0.

    `variances` has the total variances from which errors' own were solved, `families` the indexed
    variables that equations define, `expressions` the variables that stand for a query's linear
    expressions, and `markup` a graph's roles and positions. The variables in `units` lost a fixed
    total variance to an intervention, and are still measured in the unit that it chose.
    """

    known: frozenset[str] = frozenset()
    positive: frozenset[str] = frozenset()
    variances: Mapping[str, Scalar] = field(default_factory=dict, hash=False, kw_only=True)
    units: frozenset[str] = field(default=frozenset(), kw_only=True)
    families: Mapping[str, Family] = field(default_factory=dict, hash=False, kw_only=True)
    expressions: frozenset[str] = field(default=frozenset(), kw_only=True)
    markup: Markup = field(default_factory=Markup, hash=False, kw_only=True)

    def adding(self, known: Iterable[str] = (), positive: Iterable[str] = ()) -> Declarations:
        above_0 = self.positive.union(positive)
        variances = {name: assuming_positive(x, above_0) for name, x in self.variances.items()}
        return replace(self, known=self.known.union(known), positive=above_0, variances=variances)

    def is_fixed(self, total: Scalar) -> bool:
        """Whether a total variance has nothing to estimate, and so only chooses a unit."""
        return self.known.issuperset(total.parameters)

    @property
    def rescaled(self) -> set[str]:
        """The variables whose unit a fixed total variance has chosen."""
        fixed = {name for name, total in self.variances.items() if self.is_fixed(total)}
        return fixed | self.units.difference(self.variances)

    def without_variances(self, names: Collection[str]) -> Declarations:
        """What still holds when an intervention has changed these variables."""
        variances = {k: x for k, x in self.variances.items() if k not in names}
        return replace(self, variances=variances, units=frozenset(self.rescaled - variances.keys()))

    def subs(self, values: Mapping[str, Value], system: System) -> Declarations:
        """What holds once some of the system's parameters are replaced.

        The new names in the value of a known constant are known. If the value of a positive
        parameter is a positive multiple of one name, that name is positive.
        """
        backend = system.structure.backend
        known, positive = set(self.known).difference(values), set(self.positive).difference(values)
        for name in self.known.intersection(values):
            used = Scalar(values[name], backend).parameters
            known.update(x for x in used if x not in system.parameters or x in values)
        for name in self.positive.intersection(values):
            match Scalar(values[name], backend).formula():
                case Formula([([(str(other), 1)], c)], [((), _)]) if c > 0:
                    positive.add(str(other))
        variances = {name: substituted(x, values) for name, x in self.variances.items()}
        return replace(
            self, known=frozenset(known), positive=frozenset(positive), variances=variances
        )


def read_parameters(
    names: object, parameters: Collection[str], variables: Collection[str] = ()
) -> list[str]:
    """The parameters that one name or several stand for: themselves, or a family's members.

    >>> read_parameters(["s", "t[2]"], ["s1", "s2", "t1", "t2"])
    ['s1', 's2', 't2']
    """
    found = []
    for name in map(name_of, items_of(names)):
        if name in parameters:
            found.append(name)
        elif read_member(name) in parameters:
            found.append(read_member(name))
        elif family := members(name, parameters):
            found += family.values()
        elif name in variables:
            raise ModelError(f"{name} is a variable; name a parameter, or fix {name} with given")
        else:
            raise ModelError(unknown("parameter", name, sorted(parameters, key=natural)))
    return found
