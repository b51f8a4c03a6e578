"""The mean and covariance of a Gaussian, if they are little work to derive and little to read."""

from __future__ import annotations

from math import prod
from typing import TYPE_CHECKING

from gaussym.algebra import Matrix
from gaussym.errors import GaussymError
from gaussym.expressions.formula import Call, Formula, total_degree

if TYPE_CHECKING:
    from gaussym.model.gaussian import Gaussian
    from gaussym.model.system import System

MAX_SHOWN_VARIABLES = 6
MAX_SHOWN_TERMS = 250

# The work grows exponentially with the terms that hold a symbol, and as a cube with the numbers.
MAX_SYMBOLIC_VARIABLES = 12
MAX_NUMERIC_VARIABLES = 30
MAX_WEIGHT = 22
FEW_SYMBOLS = 3
MAX_PATH_SYSTEMS = 150
LOOP_COST = 4
MAX_BITS = 64


def small_moments(gaussian: Gaussian) -> tuple[Matrix, Matrix] | None:
    """μ and V; None if they are too much, or have no value. Asking for them then says why."""
    if not 0 < len(gaussian.variables) <= MAX_SHOWN_VARIABLES:
        return None
    try:
        if not _is_little_work(gaussian):
            return None
        moments = gaussian.mean(), gaussian.covariance()
    except GaussymError:
        return None
    entries = [x for matrix in moments for (i, j), x in matrix.entries().items() if i >= j]
    terms = sum(x.size + x.denominator.size for x in entries)
    return moments if terms <= MAX_SHOWN_TERMS else None


def _is_little_work(gaussian: Gaussian) -> bool:
    """Decided from the equations alone, so that the same model always prints the same way."""
    if len(gaussian.evidence.names) > MAX_NUMERIC_VARIABLES:
        return False
    system = gaussian.system.ancestral([*gaussian.variables, *gaussian.evidence.names])
    if (size := len(system.names)) > MAX_NUMERIC_VARIABLES:
        return False
    entries = [
        *system.structure.entries().values(),
        *(x for (i, j), x in system.finite_errors.entries().items() if i <= j),
    ]
    # The mean is linear in these, so they cost less.
    shifts = [*system.intercepts.entries().values(), *gaussian.evidence.values.entries().values()]
    if any(max(x.size, x.denominator.size) > MAX_WEIGHT for x in entries + shifts):
        return False
    weight = sum(_weight(x.formula()) for x in entries)
    if weight + sum(_weight(x.formula()) for x in shifts) / 2 > MAX_WEIGHT:
        return False
    if weight <= FEW_SYMBOLS:
        return size <= (MAX_SYMBOLIC_VARIABLES if weight else MAX_NUMERIC_VARIABLES)
    if size > MAX_SYMBOLIC_VARIABLES:
        return False
    # Each term of a moment is a pair of path systems: a path to each given variable, and one more.
    systems = max(_paths(system, name) for name in gaussian.variables)
    systems *= prod(_paths(system, name) for name in gaussian.evidence.names)
    return systems <= MAX_PATH_SYSTEMS


def _paths(system: System, name: str) -> int:
    """The paths into a variable, counted up to the limit. One that closes a loop counts as many."""
    parents, count, pending = system.parents, 0, [[system.index[name]]]
    while pending and count <= MAX_PATH_SYSTEMS:
        path = pending.pop()
        count += 1 + LOOP_COST * sum(j in path for j in parents[path[-1]])
        pending += ([*path, j] for j in parents[path[-1]] if j not in path)
    return count


def _weight(formula: Formula) -> float:
    """A count of the terms that hold a symbol. High powers, calls and long numbers add to it."""
    terms = [term for side in formula for term in side]
    weight = sum((total_degree((term,)) + 2) // 3 for term in terms)
    weight += 2 * sum(isinstance(g, Call) for g in formula.generators)
    return weight + max(c.bit_length() for _, c in terms) // MAX_BITS
