"""Total variances in every group."""

from collections.abc import Mapping
from typing import Any

from gaussym.algebra import Scalar, Value
from gaussym.arguments import group_tags
from gaussym.errors import ModelError
from gaussym.groups.members import within
from gaussym.model.gaussian import Gaussian
from gaussym.model.model import Model
from gaussym.model.scaling import markers_of, with_variances


def members_with_variances(
    groups: Mapping[str, Gaussian],
    variances: Value | Mapping[Any, Value],
    definitions: Mapping[str, Scalar],
) -> dict[str, Model]:
    """Each group with these total variances.

    A marker that is freed is one parameter in all groups only if its factor's other loadings are.
    """
    models = {name: model for name, model in groups.items() if isinstance(model, Model)}
    for name in groups.keys() - models.keys():
        raise ModelError(
            f"the group {name} has moments but no equations, so no errors to solve for"
        )
    cells = sorted({cell for model in models.values() for cell in markers_of(model)})
    is_shared = {cell: _loads_alike(cell[2], list(models.values())) for cell in cells}
    result = {}
    for (name, model), tag in zip(models.items(), group_tags(list(models)), strict=True):
        ending = f"_g{tag}" if tag[0].isdigit() else f"_{tag}"
        markers = {cell: "" if is_shared[cell] else ending for cell in cells}
        with within(name):
            result[name] = with_variances(model, variances, markers)
    gone = {x for model in models.values() for x in model.parameters}
    gone -= {x for model in result.values() for x in model.parameters}
    for name, value in definitions.items():
        for used in sorted(gone.intersection(value.parameters)):
            raise ModelError(
                f"{name} is defined by {used}, an error variance that is solved for; leave that "
                "definition out"
            )
    return result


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
