"""A model with fixed total variances, as one in the data's own units.

Where each coefficient is a parameter of its own, fixing a variance only chooses a unit. The limits
are then those of the model with free error variances, which splits into parts, in that unit.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

from gaussym.algebra import Matrix, Scalar, Value, square_root, substituted
from gaussym.expressions.formula import fresh_name
from gaussym.expressions.tree import Symbol
from gaussym.model.declarations import Declarations
from gaussym.model.model import Model
from gaussym.model.system import System


class RawUnits(NamedTuple):
    """The `model` with free error variances, and the `totals` that were fixed.

    When variable x is multiplied by kₓ, parameter p is multiplied by Π kₓ^powers[p][x].
    """

    model: Model
    totals: Mapping[str, Scalar]
    powers: Mapping[str, Mapping[str, int]]

    def rescaled(
        self, limits: Mapping[str, Scalar], positive: Collection[str]
    ) -> dict[str, Scalar]:
        """The limits in the fixed units, as far as these limits in the data's units give them."""
        factors = {}
        for name, total in self.totals.items():
            variance = self.model.var_scalar(name)
            if set(variance.parameters) <= {*limits, *self.model.known}:
                deviation = square_root(substituted(variance, limits), positive)
                factors[name] = square_root(total, self.model.positive) / deviation
        found = {}
        for name, value in limits.items():
            powers = self.powers.get(name, {})
            if powers.keys() <= factors.keys():
                for variable, power in powers.items():
                    value *= factors[variable] ** power
                found[name] = value
        return found


def raw_units(model: Model) -> RawUnits | None:
    """None if no variance is fixed, or if fixing them does more than choose units."""
    system, declared = model.system, model.system.declarations
    totals, names = declared.variances, system.names
    if not totals or declared.rescaled != set(totals) or system.flat:
        return None
    if not set(totals).issubset(model.observed):
        return None
    errors = system.finite_errors.entries()
    for i in map(system.index.__getitem__, totals):
        errors.pop((i, i), None)
    cells = [(x, {i: 1, j: -1}) for (i, j), x in system.structure.entries().items() if i != j]
    cells += [(x, {i: 1, j: 1}) for (i, j), x in errors.items() if i <= j]
    cells += [(x, {i: 1}) for (i, _), x in system.intercepts.entries().items()]
    uses = Counter(name for x, _ in cells for name in x.parameters)
    powers = {}
    for x, exponents in cells:
        if own := {names[i]: power for i, power in exponents.items() if names[i] in totals}:
            if not _is_free(x, uses, declared.known):
                return None
            powers[x.parameters[0]] = own
    if any(system.structure.scalar(i, i) != 1 for i in range(len(names))):
        return None
    spread: dict[tuple[int, int], Value] = dict(errors)
    for i in map(system.index.__getitem__, totals):
        spread[i, i] = Symbol(fresh_name(f"error_variance_{i}", model.accepted_parameters))
    free = System.checked(
        names,
        system.structure,
        Matrix.from_entries(system.structure.shape, spread, model.backend),
        system.intercepts,
        declarations=Declarations(declared.known, declared.positive),
    )
    return RawUnits(Model(free, model.latent, reading=model.reading), totals, powers)


def _is_free(x: Scalar, uses: Mapping[str, int], known: Collection[str]) -> bool:
    """Whether a cell is a multiple of an estimated parameter that stands nowhere else."""
    match x.parameters:
        case [name] if uses[name] == 1 and name not in known:
            return (x / Symbol(name)).constant is not None
    return False
