"""Total variances in every group."""

from collections.abc import Iterable, Mapping
from typing import Any

from gaussym.algebra import Scalar, Value, substituted
from gaussym.arguments import group_endings
from gaussym.errors import ModelError
from gaussym.expressions.tree import Symbol
from gaussym.groups.members import within
from gaussym.model.gaussian import Gaussian
from gaussym.model.model import Model
from gaussym.model.scaling import markers_of, with_variances


def members_with_variances(
    groups: Mapping[str, Gaussian],
    variances: Value | Mapping[Any, Value],
    definitions: Mapping[str, Scalar],
) -> tuple[dict[str, Model], dict[str, Scalar]]:
    """Each group with these total variances, and the definitions with the solved errors put in.

    A marker that is freed is one parameter in all groups only if its factor's other loadings are.
    """
    models = {name: model for name, model in groups.items() if isinstance(model, Model)}
    for name in groups.keys() - models.keys():
        raise ModelError(
            f"the group {name} has moments but no equations, so no errors to solve for"
        )
    cells = sorted({cell for model in models.values() for cell in markers_of(model)})
    is_shared = {cell: _loads_alike(cell[2], list(models.values())) for cell in cells}
    used = {name for value in definitions.values() for name in value.parameters}
    result, solutions = {}, dict[str, list[Scalar]]()
    for (name, model), ending in zip(models.items(), group_endings(list(models)), strict=True):
        markers = {cell: "" if is_shared[cell] else ending for cell in cells}
        with within(name):
            result[name] = with_variances(model, variances, markers)
            if solved := used.intersection(model.parameters).difference(result[name].parameters):
                values = with_variances(_defining(model, solved), variances, markers)
                for parameter in solved:
                    solutions.setdefault(parameter, []).append(values.defined_scalars[parameter])
    kept = {x for model in result.values() for x in model.parameters}
    gone = {name: values for name, values in solutions.items() if name not in kept}
    return result, {name: _solved(name, value, gone) for name, value in definitions.items()}


def _defining(model: Model, parameters: Iterable[str]) -> Model:
    """The model with each parameter as its own definition, which shows what becomes of it."""
    own = {name: Scalar(Symbol(name), model.backend) for name in parameters}
    return Model(model.system, model.latent, model.defined_scalars | own, model.defaults)


def _solved(name: str, value: Scalar, solutions: Mapping[str, list[Scalar]]) -> Scalar:
    """A definition's value, in which all groups must agree on what replaces an error's variance."""
    values = {}
    for parameter in filter(solutions.__contains__, value.parameters):
        values[parameter], *others = solutions[parameter]
        if parameter in values[parameter].parameters or any(x != values[parameter] for x in others):
            raise ModelError(
                f"{name} is defined by {parameter}, which has no one value once the errors' "
                f"variances are solved for; write {name} without it, or leave that definition out"
            )
    return substituted(value, values)


def _loads_alike(factor: str, models: list[Model]) -> bool:
    """Whether the factor's loadings are the same in all the models that have it."""

    def loadings(model: Model) -> dict[str, Scalar]:
        system = model.system
        column = system.structure.take(slice(None), [system.index[factor]]).entries()
        cells = {system.names[i]: x for (i, _), x in column.items() if system.names[i] != factor}
        # Beside observed indicators, an arrow to another factor is a regression.
        return {name: x for name, x in cells.items() if name not in model.latent} or cells

    first, *others = (loadings(model) for model in models if factor in model.variables)
    return all(other == first for other in others)
