"""The values at which `given` and `do` fix variables, which may name each other."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING, Any, cast

from gaussym.algebra import Matrix, Scalar, Value
from gaussym.arguments import name_of
from gaussym.errors import ModelError, listing
from gaussym.expressions.arrays import is_array, member_values
from gaussym.expressions.formula import fresh_name
from gaussym.expressions.tree import Symbol
from gaussym.model.combinations import G, symbol_for, with_expressions
from gaussym.model.evidence import Evidence
from gaussym.model.variables import (
    Variables,
    family_of,
    is_family,
    own_names,
    read_single,
    read_variables,
)

if TYPE_CHECKING:
    from gaussym.model.gaussian import Gaussian


def read_fixed(
    gaussian: Gaussian, values: Variables | Mapping[Any, Value], replacing: bool
) -> Evidence:
    """The argument of `given` or `do`, as values in parameters and symbols alone."""
    supplied = values_by_variable(gaussian, values)
    names = tuple(supplied)
    symbols = value_symbols(gaussian, (name for name in names if supplied[name] is None))
    supplied |= {name: Symbol(symbol) for name, symbol in symbols.items()}
    cells = {(i, 0): supplied[name] for i, name in enumerate(names)}
    column = Matrix.from_entries((len(names), 1), cells, gaussian.backend)
    if len(symbols) < len(names):
        column = _without_variables(gaussian, names, column, replacing)
    return Evidence(names, column, frozenset(symbols.values()))


def with_given_expressions(
    gaussian: G, values: Variables | Mapping[Any, Any]
) -> tuple[G, dict[str, Any]]:
    """The Gaussian with a variable for each expression among the keys, and each one's value."""
    if not hasattr(values, "items"):
        wider, (names,) = with_expressions(gaussian, values)
        return wider, values_by_variable(wider, names)
    pairs = list(cast("Mapping[Any, Any]", values).items())
    wider, (names,) = with_expressions(gaussian, [key for key, _ in pairs])
    return wider, _spread(wider, [(name, x) for name, (_, x) in zip(names, pairs, strict=True)])


def values_by_variable(gaussian: Gaussian, values: Variables | Mapping[Any, Any]) -> dict[str, Any]:
    """Each variable that is named, with its value, or None if it has none."""
    if hasattr(values, "items"):  # a dictionary, or a pandas series
        return _spread(gaussian, list(cast("Mapping[Any, Any]", values).items()))
    return dict.fromkeys(read_variables(gaussian, values, distinct=True))


def _spread(gaussian: Gaussian, pairs: list[tuple[object, Any]]) -> dict[str, Any]:
    """A family takes an array, or one value for all. A member's own value takes its place."""
    own, result, direct = own_names(gaussian), {}, {}
    for key, value in pairs:
        written = getattr(key, "name", key)
        is_own = isinstance(written, str) and written in own
        if is_own or not is_family(gaussian, key):
            name = str(written) if is_own else read_single(gaussian, key)
            if name in direct:
                raise ModelError(f"the variable {name} is given twice; give it once")
            result[name] = direct[name] = value
        elif is_array(value):
            result |= member_values(name_of(key), _by_index(gaussian, name_of(key)), value)
        else:
            result |= dict.fromkeys(read_variables(gaussian, [key]), value)
    return result | direct


def _by_index(gaussian: Gaussian, name: str) -> dict[tuple[int, ...], str]:
    """The members of a family that can still be fixed. `observed` and `latent` count from 1."""
    members = read_variables(gaussian, name)
    if not members:
        raise ModelError(f"the model has no {name} variables; leave {name} out")
    indices = {x: index for index, x in family_of(gaussian.system, name).items()}
    if len(set(map(len, indices.values()))) > 1:
        raise ModelError(f"the members of {name} differ in their indices; give each its own value")
    return {indices.get(x, (k,)): x for k, x in enumerate(members, start=1)}


def value_symbols(gaussian: Gaussian, names: Iterable[str]) -> dict[str, str]:
    """For each variable, the name of the symbol for its value, which no parameter has."""
    parameters = _all_parameters(gaussian)
    used, symbols = {*parameters, *gaussian.system.names}, {}
    for name in names:
        if name in gaussian.system.declarations.expressions:
            symbols[name] = fresh_name(symbol_for(name), used, "_obs")
        else:
            symbols[name] = fresh_name(name, used, "_obs") if name in parameters else name
        used.add(symbols[name])
    return symbols


def _all_parameters(gaussian: Gaussian) -> frozenset[str]:
    return gaussian.system.parameters.union(gaussian.evidence.values.parameters)


def _without_variables(
    gaussian: Gaussian, names: tuple[str, ...], column: Matrix, replacing: bool
) -> Matrix:
    """The column of values for `names`, with each variable in it replaced by its own value.

    A name that is both a variable and a parameter means the parameter, unless that parameter is
    the symbol which an earlier `do` made for the variable. A variable that was fixed earlier keeps
    that value, unless the call is `replacing` its equation.
    """
    variables = {name for name in column.parameters if name in gaussian.system.index}
    shared = variables & _all_parameters(gaussian)
    variables -= {name for name in shared if _earlier(gaussian, name) != Symbol(name)}
    if not variables:
        return column
    values = {name: column.scalar(i) for i, name in enumerate(names)}
    uses = {
        name: [other for other in x.parameters if other in variables]
        for name, x in values.items()
        if x.parameters != (name,) or x != Symbol(name)  # x = x only names the symbol
    }
    earlier = {name: _earlier(gaussian, name) for name in variables}
    kept = {k: x for k, x in earlier.items() if x is not None and not (replacing and k in values)}
    for name in sorted(variables - values.keys() - kept.keys()):
        raise ModelError(
            f"a value cannot depend on the variable {name}, which is not fixed; fix {name} as "
            "well, or give a number or a formula in parameters"
        )
    for name in _in_order(uses):
        if uses.get(name):
            meanings = {
                other: kept[other] if other in kept else values[other] for other in uses[name]
            }
            values[name] = values[name].subs(meanings)
    cells = {(i, 0): values[name] for i, name in enumerate(names)}
    return Matrix.from_entries(column.shape, cells, column.backend)


def _in_order(uses: Mapping[str, list[str]]) -> list[str]:
    try:
        return list(TopologicalSorter(uses).static_order())
    except CycleError as error:
        circle = error.args[1][1:]
        raise ModelError(
            f"the value of {listing(sorted(circle))} is circular; give {min(circle)} a number or "
            "a formula in parameters"
        ) from None


def _earlier(gaussian: Gaussian, name: str) -> Scalar | None:
    """The value of a variable that is given, or whose equation is x = value."""
    system, evidence = gaussian.system, gaussian.evidence
    if name in evidence.names:
        return evidence.values.scalar(evidence.names.index(name))
    i = system.index[name]
    is_random = name in system.flat or system.finite_errors.scalar(i, i)
    if is_random or system.structure.take([i]).nonzero() != [(0, i)]:
        return None
    return system.intercepts.scalar(i) / system.structure.scalar(i, i)
