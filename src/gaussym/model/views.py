"""The views of a Gaussian that derive nothing: fewer variables, more evidence, other values."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from gaussym.algebra import Value, block, substituted
from gaussym.arguments import by_name
from gaussym.model.combinations import with_expressions
from gaussym.model.definitions import defined_at, values_without_definitions
from gaussym.model.evidence import Evidence
from gaussym.model.fixed import read_fixed, with_given_expressions
from gaussym.model.infinite import finite_values
from gaussym.model.variables import Variables, read_variables

if TYPE_CHECKING:
    from gaussym.model.gaussian import Gaussian
    from gaussym.model.model import Model


def marginal(gaussian: Gaussian, names: Variables) -> Gaussian:
    wider, (listed,) = with_expressions(gaussian, names)
    result = gaussian.view(wider.system, read_variables(wider, listed, distinct=True))
    result.evidence = gaussian.evidence  # it is checked already
    return result


def conditional(gaussian: Gaussian, values: Variables | Mapping[Any, Value]) -> Gaussian:
    wider, named = with_given_expressions(gaussian, values)
    old, new = gaussian.evidence, read_fixed(wider, named, replacing=False)
    column = block([[old.values], [new.values]])
    evidence = Evidence(old.names + new.names, column, old.placeholders | new.placeholders)
    kept = tuple(name for name in gaussian.variables if name not in named)
    return gaussian.view(wider.system, kept, evidence)


def gaussian_at(gaussian: Gaussian, values: Mapping[Any, Value]) -> Gaussian:
    """A := name that has no value there is dropped, since a distribution does not show them."""
    system, evidence, named = gaussian.system, gaussian.evidence, _read_values(gaussian, values)
    finite = finite_values(named, system.finite_errors, evidence.values)
    result = gaussian.view(system.subs(named), gaussian.variables, evidence.subs(finite))
    result.defined_scalars = defined_at(
        gaussian.defined_scalars, finite, named.keys() - finite.keys()
    )
    return result


def model_at(model: Model, values: Mapping[Any, Value]) -> Model:
    named = _read_values(model, values)
    finite = finite_values(named, model.system.finite_errors, *model.defined_scalars.values())
    definitions = {name: substituted(x, finite) for name, x in model.defined_scalars.items()}
    system = model.system.subs(named)
    return type(model)(
        system, model.latent, definitions, model.defaults, model.labels, model.reading
    )


def _read_values(gaussian: Gaussian, values: Mapping[Any, Value]) -> dict[str, Value]:
    """The value of each single parameter, with the := names in it written out."""
    named = by_name(values, gaussian.accepted_parameters)
    return values_without_definitions(named, gaussian.free_definitions, gaussian.backend)
