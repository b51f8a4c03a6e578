"""Give a model's variables their total variances, as a path diagram on the standard scale has."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from gaussym.algebra import Matrix, Scalar, Value, accepted, accepting
from gaussym.arguments import by_name, is_sequence
from gaussym.errors import ModelError, listing
from gaussym.expressions.arrays import spread
from gaussym.expressions.formula import fresh_name
from gaussym.expressions.tree import Symbol, negative
from gaussym.model.definitions import values_without_definitions
from gaussym.model.labels import Cell
from gaussym.model.system import ALL, System
from gaussym.model.total_variances import read_total, with_totals
from gaussym.model.variables import read_variables

if TYPE_CHECKING:
    from gaussym.model.model import Model


def with_variances(
    model: Model, variances: Value | Mapping[Any, Value], markers: Mapping[Cell, str] | None = None
) -> Model:
    """The model in which these variables have these total variances.

    Among several groups, `markers` has those of all, each with an ending for its parameter's name.
    """
    named = _by_variable(model, variances)
    values = values_without_definitions(named, model.free_definitions, model.backend)
    column = Matrix([[read_total(x)] for x in values.values()], model.backend)
    totals = {name: column.scalar(k) for k, name in enumerate(values)}
    if markers is None:
        markers = dict.fromkeys(markers_of(model), "")
    system, freed = _without_markers(model, totals, markers)
    system, definitions = with_totals(system, totals, model.defined_scalars, {})
    if (reading := model.reading) and freed:
        note = f"Total variances set the factors' scales, which frees {listing(freed.values())}."
        reading = reading._replace(notes=(*reading.notes, note))
    defaults = model.defaults.difference(freed, (("covariance", x, x) for x in totals))
    return type(model)(system, model.latent, definitions, defaults, model.labels, reading)


def _by_variable(model: Model, variances: Value | Mapping[Any, Value]) -> dict[str, Value]:
    """One total variance for all variables, or a dictionary by variable or by family."""
    if hasattr(variances, "items"):  # a dictionary, or a pandas series
        named = spread(by_name(cast("Mapping[Any, Value]", variances)), model.system.index)
        return {name: x for key, x in named.items() for name in read_variables(model, key)}
    if is_sequence(variances):
        raise ModelError(
            "give one total variance for all variables, as 1, or a dictionary such as {'y': 1}"
        )
    return dict.fromkeys(model.variables, variances)


def markers_of(model: Model) -> list[Cell]:
    """The loadings that lavaan fixed at 1 unasked, only to give their factors a scale."""
    return sorted(cell for cell in model.defaults if cell[0] == "coefficient")


def _without_markers(
    model: Model, totals: Mapping[str, Scalar], markers: Mapping[Cell, str]
) -> tuple[System, dict[Cell, str]]:
    """The system with a parameter for each needless marker, and those parameters by their cells.

    Where a fixed total variance gives a factor its scale, a loading of 1 would make an indicator a
    copy of the factor. Only a sole indicator, which has no error, is meant to be one. Loadings that
    are equal to the marker stay equal to it.
    """
    system, freed = model.system, dict[Cell, str]()
    taken = {*system.parameters, *system.names, *model.defined_scalars}
    taken.update(name for x in totals.values() for name in x.parameters)
    cells: dict[tuple[int, int], Value] = dict(system.structure.entries())
    for cell, ending in markers.items():
        _, indicator, factor = cell
        if factor not in totals or not system.declarations.is_fixed(totals[factor]):
            continue
        j = system.index[factor]
        loadings = system.structure.take(ALL, [j]).entries()
        ones = [
            i for (i, _), x in loadings.items() if x == -1 and system.finite_errors.scalar(i, i)
        ]
        if system.index.get(indicator) in ones:
            freed[cell] = fresh_name(_loading_name(model, indicator, factor) + ending, taken)
            taken.add(freed[cell])
            cells |= {(i, j): negative(Symbol(freed[cell])) for i in ones}
    if not freed:
        return system, freed
    structure = Matrix.from_entries(system.structure.shape, cells, model.backend)
    return replace(system, structure=accepting(structure, accepted(system.structure))), freed


def _loading_name(model: Model, indicator: str, factor: str) -> str:
    """As the loading would be named had it been free, with its factor if there are several."""
    row = model.system.structure.take([model.system.index[indicator]])
    factors = {model.variables[j] for _, j in row.nonzero()}.intersection(model.latent) - {
        indicator
    }
    return f"lambda_{indicator}_{factor}" if len(factors) > 1 else f"lambda_{indicator}"
