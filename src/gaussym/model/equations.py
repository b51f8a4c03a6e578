"""The rows of L x = c + e, solved for their own variables, as they are printed and drawn."""

from typing import NamedTuple

from gaussym.algebra import Matrix, Scalar, identity
from gaussym.errors import ModelError
from gaussym.model.infinite import INFINITE
from gaussym.model.system import System


class Equation(NamedTuple):
    """left = intercept + Σ coefficient·parent + N(0, variance), with variables by position.

    `left` is the row's own variable, unless L has a zero there: then it is the whole row of L.
    """

    left: dict[int, Scalar]
    parents: dict[int, Scalar]
    intercept: Scalar
    variance: Scalar


def equation(system: System, i: int) -> Equation:
    """Row i of a normalized system."""
    row = {j: x for (_, j), x in system.structure.take([i]).entries().items()}
    intercept, variance = system.intercepts.scalar(i), covariance(system, i, i)
    if not row.get(i):
        return Equation(row, {}, intercept, variance)
    parents = {j: -x for j, x in row.items() if j != i}
    return Equation({i: row[i]}, parents, intercept, variance)


def correlated(system: System) -> list[tuple[int, int]]:
    """The pairs of equations whose errors have a covariance."""
    return [(i, j) for i, j in system.finite_errors.nonzero() if i < j]


def covariance(system: System, i: int, j: int) -> Scalar:
    """The covariance of the errors of two rows. An infinite variance is the symbol inf."""
    if i == j and system.names[i] in system.flat:
        return Scalar(INFINITE, system.structure.backend)
    return system.finite_errors.scalar(i, j)


def coefficient_matrix(system: System) -> Matrix:
    """The B of x = B x + c + e, unless a row of L lacks its own variable."""
    structure = system.normalized().structure
    for i, name in enumerate(system.names):
        if not structure.scalar(i, i):
            raise ModelError(
                f"L has a zero on its diagonal at {name}, so that row is no equation for "
                f"{name}; reorder the rows of L, or use structure()"
            )
    return identity(len(system.names), structure.backend) - structure
