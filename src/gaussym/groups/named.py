"""What groups consist of: models by name, their sample sizes, and definitions across them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic

from gaussym.algebra import Backend, Scalar, Value
from gaussym.arguments import by_name
from gaussym.errors import unknown
from gaussym.expressions.arrays import spread
from gaussym.expressions.formula import natural
from gaussym.groups.members import (
    Member,
    UnknownGroupError,
    accepting_names,
    joined_definitions,
    read_definitions,
    read_members,
)
from gaussym.groups.pooled import Pooled
from gaussym.groups.sizes import Sizes, read_sizes, symbolic_sizes
from gaussym.model.gaussian import Gaussian
from gaussym.model.reading import Reading
from gaussym.resources.budget import derivation

if TYPE_CHECKING:
    from gaussym.algebra.sympy_bridge import Expr


class NamedModels(Mapping[str, Member], Generic[Member]):
    """The part of `Groups` that holds the models, and asks no questions of them."""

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
        if isinstance(models, NamedModels):
            own, self.reading = models.defined_scalars, models.reading
            sizes = models.sizes if sizes is None and models.has_sizes else sizes
        else:
            own = joined_definitions(self._members)
        more = {} if definitions is None else definitions
        self.defined_scalars = read_definitions(more, own, self._members)
        self.has_sizes = sizes is not None
        taken = {*self.accepted_parameters, *self.defined_scalars}
        self.sizes = symbolic_sizes(list(self), taken, self.backend)
        self.sizes = self.sizes_of(sizes)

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

        >>> import gaussym as gs
        >>> gs.Groups.from_lavaan("y ~ c(a, a)*x; y ~~ v*y", meanstructure=False).parameters
        ('a', 'v', 'v_x_g1', 'v_x_g2')
        """
        return tuple(sorted({x for model in self.values() for x in model.parameters}, key=natural))

    @property
    def known(self) -> tuple[str, ...]:
        """The constants of the design, in any group.

        >>> import gaussym as gs
        >>> gs.Groups({"a": gs.Model.parse("y = N(m, v/k); known k")}).known
        ('k',)
        """
        return tuple(sorted({x for model in self.values() for x in model.known}, key=natural))

    @property
    def positive(self) -> tuple[str, ...]:
        """The parameters that any group declares to be above 0.

        >>> import gaussym as gs
        >>> gs.Groups({"a": gs.Model.parse("y = N(0, s^2); positive s")}).positive
        ('s',)
        """
        return tuple(sorted({x for model in self.values() for x in model.positive}, key=natural))

    @property
    def defined(self) -> dict[str, Expr]:
        """The functions of the parameters that `:=` has named, in one group or across them.

        >>> import gaussym as gs
        >>> gs.Groups.from_lavaan("y ~ c(a, b)*x; gap := a - b").defined
        {'gap': a - b}
        """
        return {name: value.to_sympy() for name, value in self.defined_scalars.items()}

    def pooled(self) -> Pooled:
        """For gaussym's own use: one draw from each group, side by side."""
        return Pooled(self, self.defined_scalars, self.reading)

    def sizes_of(self, n: Sizes | None) -> dict[str, Scalar]:
        """For gaussym's own use: the sample sizes that the argument `n` stands for."""
        return self.sizes if n is None else read_sizes(n, list(self), self.backend)

    def spread(self, at: Mapping[Any, Value] | None) -> Mapping[str, Value] | None:
        """For gaussym's own use: the values by name, with an array's run through all groups."""
        return None if at is None else spread(by_name(at), self.accepted_parameters)

    def accepting_all(self, member: Member) -> Gaussian:
        """For gaussym's own use: one group, whose `subs` takes the names of all."""
        return accepting_names(member, self.accepted_parameters)

    @cached_property
    def accepted_parameters(self) -> frozenset[str]:
        """For gaussym's own use: the names that `subs` takes."""
        return frozenset(name for model in self.values() for name in model.accepted_parameters)
