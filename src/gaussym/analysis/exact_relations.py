"""Observed variables that are exact functions of the others, as `gain = y - x` is."""

from contextlib import suppress
from typing import NamedTuple

from gaussym.algebra import Matrix, block
from gaussym.analysis.observation import Observation, determined
from gaussym.analysis.points import Point
from gaussym.analysis.slopes import gradients
from gaussym.errors import UndecidableError
from gaussym.model.system import ALL


class ExactRelations(NamedTuple):
    """The observed variables, split so that determined = A·free + r holds without error.

    The data give A and r exactly. All else that they tell is in the free variables.
    """

    free: tuple[str, ...]
    determined: tuple[str, ...]
    parameters: tuple[str, ...]
    """The parameters in A and r."""
    slopes: Matrix
    """The derivatives of the entries of A and r that vary, with a column for each parameter."""


def exact_relations(observation: Observation) -> ExactRelations:
    """The relations that hold for all values of the parameters."""
    system, names = observation.system, observation.variables
    positions = observation.positions
    if _is_regular(observation):
        return ExactRelations(
            names, (), (), gradients([], observation.parameters, observation.backend)
        )
    weights, constants = system.relations(positions)
    chosen = determined(system, positions, weights)
    varying, unknown = [], set(observation.parameters)
    if chosen:
        solved = weights.take(ALL, chosen).solve(block([[weights, constants]]))
        varying = [x for x in solved.entries().values() if unknown.intersection(x.parameters)]
    held = {name for x in varying for name in x.parameters}
    return ExactRelations(
        tuple(name for j, name in enumerate(names) if j not in chosen),
        tuple(names[j] for j in sorted(chosen)),
        tuple(name for name in observation.parameters if name in held),
        gradients(varying, observation.parameters, observation.backend),
    )


def _is_regular(observation: Observation) -> bool:
    """Whether Ω has full rank at a point, which spares an elimination in formulas with calls."""
    equations = observation.joint_equations

    def rank(point: Point) -> int:
        _, errors, _ = equations.at(point, point.domain)
        return errors.rank()

    with suppress(UndecidableError):
        return equations.sampler().decide(rank) == equations.size
    return False
