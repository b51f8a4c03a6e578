"""Estimands, and the number of solutions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from math import inf
from typing import Any, NamedTuple

from gaussym.algebra import Scalar, Value
from gaussym.analysis.identification import Identification, identification
from gaussym.analysis.moment_calls import with_moments
from gaussym.analysis.observation import Observation
from gaussym.arguments import as_list, is_sequence
from gaussym.errors import ModelError, TooLargeError, UndecidableError, listing
from gaussym.estimands.calls import angles, calls_of
from gaussym.estimands.planted import WORK, OutOfReachError
from gaussym.estimands.solver import Solver
from gaussym.expressions.formula import fresh_name
from gaussym.model.gaussian import Gaussian
from gaussym.resources.budget import derivation

GLANCE = WORK // 10
"""The work for a verdict that is only printed."""


class Estimand(NamedTuple):
    """SymPy or `Steps`; or None if it is undecided."""

    formula: Any = None
    is_polynomial: bool = False


@derivation
def solutions(
    observation: Observation, work: int = WORK, signed: bool = True
) -> int | float | None:
    """How many values of a locally identified model's parameters give one generic distribution.

    It is None if that is undecided. Unless it is `signed`, both roots of a positive square count.
    """
    if angles(observation):
        return inf
    try:
        count = Solver(observation, work=work, signed=signed).solutions()
    except (OutOfReachError, TooLargeError):
        return None
    return None if count == inf else count


@derivation
def estimand_of(gaussian: Gaussian, asked: Value | Iterable[Value] | None) -> Any:
    return estimand(Observation(gaussian), asked)


@derivation
def estimand(observation: Observation, asked: Value | Iterable[Value] | None) -> Any:
    """The estimand of one expression; or by name, those of several or of all identified ones."""
    found = identification(observation, () if asked is None else asked)
    texts = identified_texts(observation, found) if asked is None else as_list(asked)
    targets = {str(x): observation.expression(x) for x in texts}
    periodic = angles(observation)
    for text, value in targets.items():
        if found.expressions.get(text) is False:
            raise _unidentified(text, value, found)
        if text in periodic:
            raise ModelError(
                f"{text} is an angle, and values that are whole turns apart give the same moments; "
                "ask for a cosine or a sine as it stands in the model"
            )
    formulas = {text: x.formula for text, x in estimands(observation, targets).items()}
    if undecided := [text for text, formula in formulas.items() if formula is None]:
        raise UndecidableError(
            f"the estimand of {listing(undecided)} is undecided: no formula was found within the "
            "bound on the work; put in numbers for some parameters with subs(...), or a parameter "
            "in the place of each call"
        )
    return formulas if asked is None or is_sequence(asked) else formulas[str(asked)]


@derivation
def evaluated_at(gaussian: Gaussian, formula: Value) -> Scalar:
    """A formula in `cov`, `var` and `mean` at these moments. Other names stay as they are."""
    return with_moments(
        formula, lambda x: x.implied(gaussian, has_means=True), gaussian.backend, "the distribution"
    )


def identified_texts(observation: Observation, found: Identification) -> list[str]:
    """The parameters, defined names and expressions that are locally identified, but for angles."""
    periodic = angles(observation)
    names = [name for name in found.identified if name not in periodic]
    return [*names, *(text for text, verdict in found.expressions.items() if verdict)]


@derivation
def estimands(observation: Observation, targets: Mapping[str, Scalar]) -> dict[str, Estimand]:
    """The estimands of these locally identified expressions."""
    from gaussym.estimands.writing import written

    observation.require_moments("estimands")
    formulas = {text: x.formula() for text, x in targets.items()}
    found = dict.fromkeys(targets, Estimand())
    try:
        solver = Solver(observation, list(formulas.values()))
    except OutOfReachError:
        return found | _composed(observation, targets)
    names = {*observation.own_parameters, *observation.definitions}
    root = fresh_name("root", {*names, *observation.constants, *observation.variables})
    for text, formula in formulas.items():
        with suppress(OutOfReachError):
            coefficients = solver.polynomial(formula)
            is_polynomial = len(coefficients) > 2
            label = root if is_polynomial and text not in names else text
            found[text] = Estimand(written(solver.planted, coefficients, label), is_polynomial)
    return found


def _composed(observation: Observation, targets: Mapping[str, Scalar]) -> dict[str, Estimand]:
    """No solution can be planted in some nested calls, so they take their parameters' estimands."""
    from gaussym.estimands.writing import composed

    nested = {text: x for text, x in targets.items() if calls_of([x.formula()])}
    if not nested:
        return {}
    plain = {text: x for text, x in targets.items() if text not in nested}
    used = {name for x in nested.values() for name in x.parameters}
    names = [name for name in identification(observation).identified if name in used]
    found = estimands(observation, plain | {x: observation.expression(x) for x in names})
    single = {name: found[name].formula for name in names if not found[name].is_polynomial}
    return {text: found[text] for text in plain} | {
        text: Estimand(composed(x, single, observation.constants)) for text, x in nested.items()
    }


def _unidentified(text: str, value: Scalar, found: Identification) -> ModelError:
    groups = [group for group in found.tradeoffs if set(group).intersection(value.parameters)]
    names = [name for group in groups for name in group]
    spare = [name for name in names if name not in found.basis]
    return ModelError(
        f"{text} is not identified, so it has no estimand: {listing(names)} can change while all "
        f"observed moments stay; put in a number for {listing(spare)} with subs(...), or use "
        "with_known(...)"
    )
