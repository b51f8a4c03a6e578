"""What data can tell under flat priors: all that is in their error contrasts, and no more.

Those are the combinations of the observed variables in which the flat errors cancel. Their
likelihood is the restricted one, so identification, information and standard errors are REML's.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import TypeVar

from gaussym.algebra import Matrix, block, block_diagonal, diagonal, row_basis, together, zeros
from gaussym.errors import ImproperError, listing
from gaussym.expressions.formula import fresh_name
from gaussym.model.flat import anchors_among, flat_directions, require_proper, seen_by
from gaussym.model.gaussian import Gaussian
from gaussym.model.model import Model
from gaussym.model.system import System
from gaussym.model.undirected import Undirected

G = TypeVar("G", bound=Gaussian)


def restricted(gaussian: G, observed: Sequence[str]) -> G:
    """The distribution without flat priors, in which each observed variable is its contrast.

    The first variables that settle the flat errors are the *anchors*. The flat errors become
    unknowns, with an equation for each anchor that puts it at 0. An anchor that is given keeps its
    value, and any prior will do for it.
    """
    if not gaussian.system.flat:
        return gaussian
    given = gaussian.evidence.informative.names
    names = [*given, *observed]
    system = seen_by(gaussian.system, names)
    _require_fixed_contrasts(system, observed, given)
    anchors = anchors_among(system, names)
    size, count, backend = len(system.names), len(anchors), gaussian.backend
    errors = {(i, k): -1 for k, i in enumerate(system.flat_rows)}
    pins = {(k, system.index[name]): 1 for k, name in enumerate(anchors)}
    structure = block(
        [
            [system.structure, Matrix.from_entries((size, count), errors, backend)],
            [Matrix.from_entries((count, size), pins, backend), zeros(count, count, backend)],
        ]
    )
    priors = diagonal([int(x in given) for x in anchors], backend)
    structure, spread = together(structure, block_diagonal([system.finite_errors, priors]))
    unknowns = (fresh_name(f"flat error {k + 1}", system.index) for k in range(count))
    changed = replace(
        system,
        names=(*system.names, *unknowns),
        structure=structure,
        finite_errors=spread,
        intercepts=block([[system.intercepts], [zeros(count, 1, backend)]]),
        flat=frozenset(),
        undirected=None,
    )
    return _with_system(changed, gaussian)


def require_moments(gaussian: Gaussian, answer: str) -> None:
    """Refuse an `answer` that is about the observed moments themselves, if there are none."""
    observed = gaussian.observed if isinstance(gaussian, Model) else gaussian.variables
    try:
        require_proper(gaussian.system, observed, gaussian.evidence.informative.names)
    except ImproperError as error:
        raise ImproperError(f"there are no {answer}, as {error}") from None


def with_unit_priors(gaussian: G) -> G:
    """The distribution with the variance 1 in place of each infinite one. It has the same graph."""
    system = gaussian.system
    if not system.flat:
        return gaussian
    units = diagonal([int(name in system.flat) for name in system.names], gaussian.backend)
    if system.undirected:
        precision, mean = system.undirected
        rows = system.undirected.rows
        regular = Undirected(precision + units.take(rows, rows), mean)
        proper = system.restated(regular, system.added, system.declarations)
        return _with_system(proper, gaussian)
    proper = replace(system, finite_errors=system.finite_errors + units, flat=frozenset())
    return _with_system(proper, gaussian)


def _with_system(system: System, gaussian: G) -> G:
    """The same variables and evidence over a system that may have further, hidden ones."""
    result = copy(gaussian)
    result.system = system
    return result


def _require_fixed_contrasts(system: System, observed: Sequence[str], given: Sequence[str]) -> None:
    """Refuse if a parameter turns the flat directions. What data say of it then depends on β."""
    moves = flat_directions(system, given).take([system.index[name] for name in observed])
    slopes = moves.take(row_basis(moves)).T.solve(moves.T)
    names = [name for name in slopes.parameters if name not in system.declarations.known]
    if turning := [name for name in names if any(slopes.diff(name).entries().values())]:
        cause, remedy = "a flat prior enters", "declare it known, or make the prior finite"
        if system.undirected:
            cause, remedy = "K is singular", "or condition on enough variables with given(...)"
        raise ImproperError(
            f"the direction in which {cause} depends on {listing(turning)}, so no contrasts of "
            "the observed variables are free of it at all values, and there is no restricted "
            f"information; put in a number for each with subs(...) or --set, {remedy}"
        )
