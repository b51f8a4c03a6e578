"""Solve for the error variances that give variables their stated total variances."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from gaussym.algebra import (
    DomainMatrix,
    Matrix,
    Scalar,
    Value,
    accepted,
    accepting,
    assuming_positive,
    compact,
    congruence,
    diagonal_blocks,
    identity,
    square_root,
    substituted,
    unify,
    wrap,
)
from gaussym.errors import ModelError, SingularMatrixError, listing
from gaussym.expressions.formula import Formula
from gaussym.expressions.tree import Position, located
from gaussym.model.correlation import variance_parameters
from gaussym.model.infinite import is_infinite
from gaussym.model.system import ALL, System
from gaussym.model.tracing import Tracing
from gaussym.resources.progress import steps

Scalars = Mapping[str, Scalar]


def with_totals(
    system: System, totals: Scalars, definitions: Scalars, places: Mapping[str, Position]
) -> tuple[System, dict[str, Scalar]]:
    """The system in which variables have these total variances, and its definitions.

    A parameter that stood for one of the errors' variances is replaced by the solution wherever it
    is used. `places` says where a text states each total, for the messages.
    """
    declared, former = system.declarations, system.finite_errors
    totals = {k: assuming_positive(x, declared.positive) for k, x in totals.items()}
    totals = {**declared.variances, **totals}
    if not totals:
        return system, dict(definitions)
    variances = _error_variances(system, totals, places)
    diagonal = {(system.index[name], system.index[name]): x for name, x in variances.items()}
    solved = Matrix.from_entries(former.shape, former.entries() | diagonal, former.backend)
    used = {*solved.parameters, *(name for x in definitions.values() for name in x.parameters)}
    values = _former_parameters(system, totals, variances, used, places)
    for name, total in totals.items():
        _check_sign(name, total, substituted(variances[name], values), places.get(name))
    try:
        changed = System.checked(
            system.names,
            compact(system.structure),
            accepting(compact(substituted(solved, values)), accepted(former)),
            system.intercepts,
            declarations=replace(declared, variances=totals),
            flat=system.flat_rows,
        )
    except ModelError as error:
        raise located(next(iter(places.values()), None), str(error)) from None
    return changed, {name: substituted(x, values) for name, x in definitions.items()}


def read_total(value: Value, place: Position | None = None) -> Value:
    """The value, unless it is the inf of a flat prior."""
    if is_infinite(value):
        raise located(place, "a total variance is finite; write a flat prior as x = N(0, inf)")
    return value


def recursive_order(system: System) -> list[int] | None:
    """The variables, each after its parents, if x = B x + c + e has no feedback."""
    blocks = diagonal_blocks(system.structure)
    if all(len(block) == 1 and system.structure.scalar(*block * 2) == 1 for block in blocks):
        return [i for (i,) in blocks]
    return None


def traced_variance(system: System, order: list[int], i: int) -> Scalar:
    """Var(xᵢ), in a system that has this `recursive_order`."""
    totals = system.declarations.variances
    if system.names[i] in totals:
        return totals[system.names[i]]
    return _traced(system, order, totals, [i], explained=False)[0]


def _error_variances(
    system: System, totals: Scalars, places: Mapping[str, Position]
) -> dict[str, Scalar]:
    part = system.ancestral(list(totals))
    rows = [part.index[name] for name in totals]
    if part.flat:
        raise located(
            next(iter(places.values()), None),
            f"a flat prior leaves no total variance to state for {listing(sorted(part.flat))}, or "
            "for what depends on that; write N(0, v) for N(0, inf), or state other variances",
        )
    if (order := recursive_order(part)) is not None:
        explained = _traced(part, order, totals, rows, explained=True)
        return {name: totals[name] - x for name, x in zip(totals, explained, strict=True)}
    try:
        return dict(zip(totals, _with_feedback(part, rows, list(totals.values())), strict=True))
    except SingularMatrixError:
        raise located(
            next(iter(places.values()), None),
            f"the total variances of {listing(totals)} do not determine their errors' variances, "
            "as in a feedback loop whose coefficients multiply to -1; change a coefficient, or "
            "state fewer of the variances",
        ) from None


def _traced(
    system: System, order: list[int], totals: Scalars, wanted: list[int], explained: bool
) -> list[Scalar]:
    """The variances of the wanted variables, or the parts of them that are not their errors'."""
    size, backend = len(system.names), system.structure.backend
    stated = {system.index[name]: x for name, x in totals.items() if name in system.index}
    column = Matrix.from_entries((size, 1), {(i, 0): x for i, x in stated.items()}, backend)
    slopes = identity(size, backend) - system.structure
    field, (parents, errors, values) = unify(slopes, system.errors, column)
    entries = {i: values.rows[i].get(0, field.zero) for i in stated}
    tracing = Tracing(order, parents.rows, errors.rows, entries, field.one, field.dot)
    found = (
        tracing.explained(i) if explained else tracing.covariance(i, i)
        for i in steps(wanted, "tracing variances")
    )
    rows = field.tidied([{0: x} if field.size(x) else {} for x in found])
    result = wrap(DomainMatrix(field, rows, 1))
    return [result.scalar(k) for k in range(len(wanted))]


def _with_feedback(system: System, rows: list[int], totals: list[Scalar]) -> list[Scalar]:
    """With A = L⁻¹, Var(xᵢ) = Σₖ A[i, k]² ωₖ + (A Ω₀ Aᵀ)[i, i] is linear in the unknown ωₖ.

    Ω₀ is Ω without those variances.
    """
    size, backend, unknown = len(system.names), system.structure.backend, set(rows)
    loadings = system.structure.T.solve(identity(size, backend).take(ALL, rows)).T
    cells = {
        (i, j): x for (i, j), x in system.errors.entries().items() if i != j or i not in unknown
    }
    others = Matrix.from_entries((size, size), cells, backend)
    gaps = [x - congruence(loadings.take([k]), others).scalar(0) for k, x in enumerate(totals)]
    squares = {cell: x**2 for cell, x in loadings.take(ALL, rows).entries().items()}
    solution = Matrix.from_entries((len(rows), len(rows)), squares, backend).solve(gaps)
    return [solution.scalar(k) for k in range(len(rows))]


def _former_parameters(
    system: System,
    totals: Scalars,
    variances: Scalars,
    used: set[str],
    places: Mapping[str, Position],
) -> dict[str, Scalar]:
    """The values of the `used` parameters that were the v of a solved N(0, v), or the s of s²."""
    kept = {*system.structure.parameters, *system.intercepts.parameters}
    kept.update(name for x in totals.values() for name in x.parameters)
    own = {system.names[i]: x for (i, j), x in system.finite_errors.formulas().items() if i == j}
    kept.update(name for x in own.keys() - totals.keys() for name in own[x].parameters)
    values: dict[str, Scalar] = {}
    for variable in (x for x in totals if x in own and variances[x] != own[x]):
        match own[variable]:
            case Formula([([(str(name), 1 | 2 as power)], c)], [((), d)]) if name in used - kept:
                value = variances[variable] * d / c
                _check_sign(variable, totals[variable], variances[variable], places.get(variable))
                value = value if power == 1 else square_root(value, variance_parameters(system))
                value = substituted(value, values)
                if name in value.parameters or values.setdefault(name, value) != value:
                    raise located(
                        places.get(variable),
                        f"{name} has no one value, since the error variance of {variable} is "
                        f"solved for; write the covariances and definitions without {name}, as in "
                        "cov(x, y) = c",
                    )
                values = {k: substituted(x, {name: value}) for k, x in values.items()}
    return values


def _check_sign(name: str, total: Scalar, variance: Scalar, place: Position | None) -> None:
    if not total.parameters and total.to_float() < 0:
        raise located(place, f"the total variance of {name} is negative; it must be 0 or more")
    if not variance.parameters and variance.to_float() < 0:
        raise located(
            place,
            f"{name} cannot have the total variance {total}: its error would need the negative "
            f"variance {variance}; make its coefficients smaller, or state a larger variance for "
            f"{name} or none",
        )
