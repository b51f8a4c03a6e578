"""The values that a Gaussian is conditioned on."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

from gaussym.algebra import Matrix, Value, accepting, assuming_positive
from gaussym.errors import ModelError, listing
from gaussym.model.system import ALL, System


@dataclass(frozen=True, eq=False)
class Evidence:
    """A column of values for the named variables.

    `placeholders` are the symbols that stand for values that the user did not supply.
    `redundant` are the positions of the values that exact relations derive from the others.
    """

    names: tuple[str, ...]
    values: Matrix
    placeholders: frozenset[str] = frozenset()
    redundant: frozenset[int] = frozenset()

    @property
    def informative(self) -> Evidence:
        """The evidence without its redundant values."""
        if not self.redundant:
            return self
        kept = [i for i in range(len(self.names)) if i not in self.redundant]
        names = tuple(self.names[i] for i in kept)
        return Evidence(names, self.values.take(kept), self.placeholders)

    def subs(self, values: Mapping[str, Value]) -> Evidence:
        replaced = accepting(self.values, values).subs(values)
        return Evidence(self.names, replaced, self.placeholders.difference(values))

    def checked(self, system: System) -> Evidence:
        """The evidence with its redundant values marked. Raises if it breaks an exact relation.

        Each relation makes the last of its variables redundant. A placeholder stands for whatever
        value is consistent, so it counts as coming after every value that was supplied.
        """
        if not self.names:
            return self
        positive = assuming_positive(self.values, system.declarations.positive)
        return replace(self, values=positive)._with_redundant(system)

    def _with_redundant(self, system: System) -> Evidence:
        weights, constants = system.relations([system.index[name] for name in self.names])
        if not weights.shape[0]:
            return self
        values = [self.values.scalar(i) for i in range(len(self.names))]
        unsupplied = [not self.placeholders.isdisjoint(x.parameters) for x in values]
        gaps, redundant = weights @ self.values - constants, set[int]()
        while True:
            lasts = set()
            for k, members in _members(weights).items():
                last = max(members, key=lambda i: (unsupplied[i], i))
                gap = gaps.scalar(k)
                if gap and self.placeholders.isdisjoint(gap.parameters):
                    given = listing(f"{self.names[i]} = {values[i]}" for i in sorted(members))
                    raise ModelError(
                        f"the values {given} contradict an exact relation of the model, by {gap}; "
                        f"leave {self.names[last]} out, or give it an error term"
                    )
                lasts.add(last)
            redundant |= lasts
            if len(lasts) == weights.shape[0]:
                return replace(self, redundant=frozenset(redundant))
            # Go on with the combinations of the relations in which those variables cancel.
            combinations = weights.take(ALL, sorted(lasts)).T.null_space().T
            weights, gaps = combinations @ weights, combinations @ gaps


def _members(weights: Matrix) -> dict[int, list[int]]:
    """The variables in each relation."""
    members: dict[int, list[int]] = {}
    for (k, i), weight in weights.entries().items():
        if weight:
            members.setdefault(k, []).append(i)
    return members
