"""The fit of all groups together, from each group's own data or moments."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from gaussym.algebra import Value
from gaussym.arguments import is_sequence
from gaussym.errors import ModelError, listing
from gaussym.fitting.data import Columns, is_missing, read_data
from gaussym.fitting.estimation import estimate, require_fittable, require_proper
from gaussym.fitting.fitted import at_estimates, definitions_at
from gaussym.fitting.result import Fit
from gaussym.groups.members import within
from gaussym.resources.budget import derivation

if TYPE_CHECKING:
    from gaussym.groups.groups import Groups


@derivation
def fit_groups(
    groups: Groups[Any],
    data: Any,
    column: object,
    covariance: Any,
    mean: Any,
    n: Any,
    known: Mapping[Any, Value] | None,
) -> Fit[Groups[Any]]:
    names = list(groups)
    for name in names:
        with within(name):
            require_proper(groups[name])
    pooled = groups.pooled()
    # An intercept is part of the model even if its known value is 0.
    has_means = pooled.has_means
    if known is not None:
        groups = groups.subs(known)
        pooled = groups.pooled()
    require_fittable(pooled)
    labels = names
    if column is not None and data is not None:
        variables = [x for member in pooled.members.values() for x in member.variables]
        Columns(data).require_aligned([str(column), *variables])
        parts = _split(data, str(column), names)
        labels, data = list(parts), list(parts.values())
    if data is None and n is None and groups.has_sizes:
        n = [size.to_float() for size in groups.sizes.values()]
    given = {"data": data, "covariance": covariance, "mean": mean, "n": n}
    arguments = [_by_group(x, names, what) for what, x in given.items()]
    read = {}
    for (name, member), label, *own in zip(pooled.members.items(), labels, *arguments, strict=True):
        with within(label):
            require_fittable(member)
            read[name] = read_data(member, has_means, *own)
    fit = estimate(partial(_at_estimates, groups), pooled, pooled.members, read, has_means)
    if labels == names:
        return fit
    return replace(fit, group_values=dict(zip(names, labels, strict=True)))


def _at_estimates(groups: Groups[Any], estimates: Mapping[str, float]) -> Groups[Any]:
    models = {name: at_estimates(model, estimates) for name, model in groups.items()}
    return groups._with(models, definitions_at(groups.defined_scalars, estimates))


def _by_group(given: Any, names: Sequence[str], what: str) -> list[Any]:
    """One item for each group, from a dictionary or from a list in the groups' order."""
    if given is None:
        return [None] * len(names)
    if isinstance(given, Mapping):
        named = {str(key): x for key, x in given.items()}
        if named.keys() == set(names):
            return [named[name] for name in names]
    elif is_sequence(given) and not hasattr(given, "columns") and len(given) == len(names):
        return list(given)
    other = "; or name the column of the groups with group=" if what == "data" else ""
    raise ModelError(
        f"give {what} for each of the groups {listing(names)}, as a dictionary or as a list in "
        f"that order{other}"
    )


def _split(data: Any, column: str, names: Sequence[str]) -> dict[str, Columns]:
    """Each group's value and rows. Groups without names take the values in order of appearance."""
    values = Columns(data).read(column, "give group= the column of the groups").tolist()
    if lost := sum(map(is_missing, values)):
        raise ModelError(
            f"the column {column} is missing in {lost} of the rows; give each a group, or drop them"
        )
    labels = [str(int(x) if isinstance(x, float) and x.is_integer() else x) for x in values]
    found = list(dict.fromkeys(labels))
    if set(found) == set(names):
        found = list(names)
    elif list(names) != [str(k + 1) for k in range(len(found))]:
        raise ModelError(
            f"the column {column} holds {listing(found)}, but the groups are {listing(names)}; "
            "name the groups after its values, or drop the rows of other groups"
        )
    by_row = np.array(labels)
    return {label: Columns(data, by_row == label) for label in found}
