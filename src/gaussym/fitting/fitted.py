"""A model at its estimates, even where they are inadmissible."""

from collections.abc import Mapping
from math import isfinite, nan
from typing import Any

from gaussym.algebra import Scalar, accepting, together
from gaussym.errors import ModelError
from gaussym.model.gaussian import Gaussian
from gaussym.model.model import Model
from gaussym.model.system import System
from gaussym.resources.budget import derivation


@derivation
def at_estimates(gaussian: Gaussian, estimates: Mapping[str, float]) -> Any:
    """`subs` refuses a negative variance, but the formulas of the moments hold all the same."""
    values = {name: estimates[name] for name in gaussian.parameters if name in estimates}
    try:
        return gaussian.subs(values)
    except ModelError:
        structure, errors, intercepts = (
            accepting(x, values).subs(values) for x in gaussian.system.matrices
        )
    structure, errors = together(structure, errors)
    system = System(gaussian.system.names, structure, errors, intercepts, flat=gaussian.system.flat)
    if not isinstance(gaussian, Model):
        evidence = gaussian.evidence.subs(values)
        return Gaussian(system, gaussian.variables, evidence, gaussian.reading)
    definitions = definitions_at(gaussian.defined_scalars, estimates)
    return Model(system, gaussian.latent, definitions, gaussian.defaults, None, gaussian.reading)


def definitions_at(
    definitions: Mapping[str, Scalar], estimates: Mapping[str, float]
) -> dict[str, Scalar]:
    """Those that have a value, as the root of a negative variance has not."""
    return {
        name: x.subs({own: estimates[own] for own in x.parameters})
        for name, x in definitions.items()
        if isfinite(estimates.get(name, nan))
    }
