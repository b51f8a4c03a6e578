"""Give a model's variables their total variances, as a path diagram on the standard scale has."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from gaussym.algebra import Matrix, Scalar, Value, accepted, accepting
from gaussym.arguments import is_sequence
from gaussym.errors import ModelError, listing
from gaussym.expressions.formula import fresh_name
from gaussym.expressions.tree import Symbol, negative
from gaussym.model.labels import Cell
from gaussym.model.system import System
from gaussym.model.total_variances import read_total, with_totals
from gaussym.model.variables import read_variables

if TYPE_CHECKING:
    from gaussym.model.model import Model


def with_variances(model: Model, variances: Value | Mapping[Any, Value]) -> Model:
    """The model in which these variables have these total variances."""
    values = model._written_out(_by_variable(model, variances))
    column = Matrix([[read_total(x)] for x in values.values()], model.backend)
    totals = {name: column.scalar(k) for k, name in enumerate(values)}
    system, freed = _without_markers(model, totals)
    system, definitions = with_totals(system, totals, model.defined_scalars, {})
    if (reading := model.reading) and freed:
        note = f"Total variances set the factors' scales, which frees {listing(freed.values())}."
        reading = reading._replace(notes=(*reading.notes, note))
    defaults = model.defaults.difference(freed, (("covariance", x, x) for x in totals))
    return type(model)(system, model.latent, definitions, defaults, model.labels, reading)


def _by_variable(model: Model, variances: Value | Mapping[Any, Value]) -> dict[str, Value]:
    """One total variance for all variables, or a dictionary of them."""
    if hasattr(variances, "items"):  # a dictionary, or a pandas series
        pairs = cast("Mapping[Any, Value]", variances).items()
        return {name: x for key, x in pairs for name in read_variables(model, key)}
    if is_sequence(variances):
        raise ModelError(
            "give one total variance for all variables, as 1, or a dictionary such as {'y': 1}"
        )
    return dict.fromkeys(model.variables, variances)


def _without_markers(model: Model, totals: Mapping[str, Scalar]) -> tuple[System, dict[Cell, str]]:
    """The system with a parameter for each needless marker, and those parameters by their cells.

    A marker is a loading that lavaan fixed at 1 unasked, only to give its factor a scale. Where a
    fixed total variance does that, the marker would make an indicator a copy of the factor. The
    sole indicator of a factor, which has no error, is meant to be such a copy.
    """
    system, freed = model.system, dict[Cell, str]()
    taken = {*system.parameters, *system.names, *model.defined_scalars}
    taken.update(name for x in totals.values() for name in x.parameters)
    for cell in sorted(x for x in model.defaults if x[0] == "coefficient" and x[2] in totals):
        _, indicator, factor = cell
        i, j = system.index[indicator], system.index[factor]
        is_fixed = system.declarations.is_fixed(totals[factor])
        if is_fixed and system.structure.scalar(i, j) == -1 and system.finite_errors.scalar(i, i):
            parents = (system.names[k] for _, k in system.structure.take([i]).nonzero() if k != i)
            loads_twice = sum(name in model.latent for name in parents) > 1
            name = f"lambda_{indicator}_{factor}" if loads_twice else f"lambda_{indicator}"
            freed[cell] = fresh_name(name, taken)
            taken.add(freed[cell])
    if not freed:
        return system, freed
    cells: dict[tuple[int, int], Value] = dict(system.structure.entries())
    for (_, indicator, factor), name in freed.items():
        cells[system.index[indicator], system.index[factor]] = negative(Symbol(name))
    structure = Matrix.from_entries(system.structure.shape, cells, model.backend)
    return replace(system, structure=accepting(structure, accepted(system.structure))), freed
