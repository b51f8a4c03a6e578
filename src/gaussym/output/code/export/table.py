"""A routine as a table that a loop runs through, for compilers that choke on long functions."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import NamedTuple

from gaussym.algebra.evaluation.precise import Instruction, needed_steps, parameter_position
from gaussym.output.code.export.routine import Routine
from gaussym.output.code.export.statements import Language


class Table(NamedTuple):
    """Each row says: apply an operation to two places of the memory, and write to a third.

    The memory has `size` places, and starts with the parameters and then the `numbers`. Operations
    and places are counted from the language's first index.
    """

    operations: list[str]
    """The code of each, in the operands `x` and `y`."""
    numbers: list[str]
    size: int
    rows: list[tuple[int, int, int, int]]
    outputs: dict[str, list[int]]
    """The places that hold the outputs in the end."""


def tabulated(routine: Routine, outputs: Mapping[str, Sequence[int]], language: Language) -> Table:
    """The table for these outputs. A place is used again once its value has had its last use."""
    steps, first = routine.steps, language.first_index
    kept = {step for wanted in outputs.values() for step in wanted}
    needed = needed_steps(steps, kept)
    last_use = {k: step for step in needed for k in steps[step][1]}
    fresh = count(first + len(routine.layout.parameters))
    place, numbers = {}, []
    for step in needed:
        operation, operands = steps[step]
        if operands:
            continue
        if (position := parameter_position(operation)) is not None:
            place[step] = first + position
        else:
            place[step] = next(fresh)
            numbers.append(language.number(operation))
    operations: dict[str, int] = {}
    rows, spare = [], list[int]()
    for step in needed:
        if operands := steps[step][1]:
            spare += [place[k] for k in set(operands) if last_use[k] == step and k not in kept]
            place[step] = spare.pop() if spare else next(fresh)
            kind = operations.setdefault(_code(steps[step], language), first + len(operations))
            rows.append((kind, place[operands[0]], place[operands[-1]], place[step]))
    places = {name: [place[step] for step in wanted] for name, wanted in outputs.items()}
    return Table(list(operations), numbers, next(fresh) - first, rows, places)


def _code(instruction: Instruction, language: Language) -> str:
    operation, operands = instruction
    return language.operation(operation, *"xy"[: len(operands)])
