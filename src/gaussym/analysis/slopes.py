"""How a model's equations depend on its parameters."""

from collections.abc import Sequence
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from gaussym.algebra import BackendLike, Matrix, Scalar
from gaussym.analysis.observation import Observation
from gaussym.expressions.formula import ONE, Formula, negated


class Part(IntEnum):
    """L, Ω and c, in the order of `System.matrices`."""

    STRUCTURE = 0
    ERRORS = 1
    INTERCEPTS = 2


class Slope(NamedTuple):
    """The derivative of one cell of L, Ω or c in the parameter with this position."""

    parameter: int
    part: Part
    row: int
    column: int
    value: Formula


def slopes(observation: Observation) -> list[Slope]:
    """One slope for each parameter in each cell, sorted by parameter; 0 for one that is in none."""
    place = {name: k for k, name in enumerate(observation.parameters)}

    @cache
    def gradient(formula: Formula) -> list[tuple[int, Formula]]:
        names = [name for name in formula.parameters if name in place]
        return [(place[name], _derivative(formula, name, observation.backend)) for name in names]

    found = [
        Slope(k, part, i, j, value)
        for part, cells in zip(Part, observation.equations.cells, strict=True)
        for (i, j), formula in cells.items()
        for k, value in gradient(formula)
    ]
    # A factor exp(s) on xⱼ divides column j of L.
    columns = {observation.system.index[x]: place[name] for name, x in observation.scales.items()}
    found += [
        Slope(columns[j], Part.STRUCTURE, i, j, Formula(negated(x.numerator), x.denominator))
        for (i, j), x in observation.equations.cells[Part.STRUCTURE].items()
        if j in columns
    ]
    idle = set(place.values()).difference(slope.parameter for slope in found)
    found += [Slope(k, Part.INTERCEPTS, 0, 0, Formula.number(0)) for k in idle]
    return sorted(found, key=lambda slope: slope.parameter)


def gradients(values: Sequence[Scalar], names: Sequence[str], backend: BackendLike) -> Matrix:
    """The derivatives, with a row for each value and a column for each of these parameters."""
    place = {name: k for k, name in enumerate(names)}
    cells = {
        (i, place[name]): x.diff(name)
        for i, x in enumerate(values)
        for name in x.parameters
        if name in place
    }
    return Matrix.from_entries((len(values), len(names)), cells, backend)


def _derivative(formula: Formula, name: str, backend: BackendLike) -> Formula:
    """Most cells are just a multiple of one parameter, which needs no engine."""
    if formula.denominator == ONE and len(formula.numerator) == 1:
        ((monomial, coefficient),) = formula.numerator
        if monomial == ((name, 1),):
            return Formula.number(coefficient)
    return Scalar(formula, backend).diff(name).formula()
