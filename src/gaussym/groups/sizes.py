"""A sample size for each group."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from gaussym.algebra import BackendLike, Scalar, Value
from gaussym.arguments import as_list, group_names, group_tags
from gaussym.errors import ModelError, listing, unknown
from gaussym.expressions.formula import fresh_name
from gaussym.expressions.tree import Symbol

Sizes: TypeAlias = Mapping[Any, Value] | Iterable[Value] | Value


def symbolic_sizes(
    groups: Sequence[str], taken: Iterable[str], backend: BackendLike
) -> dict[str, Scalar]:
    """n_mz for the group mz, unless that name is taken."""
    used, sizes = set(taken), {}
    for group, tag in zip(groups, group_tags(groups), strict=True):
        used.add(name := fresh_name(f"n_{tag}", used))
        sizes[group] = Scalar(Symbol(name), backend)
    return sizes


def read_sizes(n: Sizes, groups: Sequence[str], backend: BackendLike) -> dict[str, Scalar]:
    """The sizes by name or in order. One number could be the total or each group's, and is refused.

    >>> read_sizes({"dz": "2*k", "mz": 100}, ["mz", "dz"], None)
    {'mz': 100, 'dz': 2*k}
    """
    if items := getattr(n, "items", None):  # a pandas series is no Mapping
        pairs = dict(items())
        given = dict(zip(group_names(pairs), pairs.values(), strict=True))
    elif len(values := as_list(n)) == len(groups):
        given = dict(zip(groups, values, strict=True))
    else:
        fault = f"{len(values)} sample sizes are" if len(values) != 1 else "one sample size is"
        raise ModelError(f"{fault} given for the groups {listing(groups)}; {advice(groups)}")
    for name in given.keys() - groups:
        raise ModelError(unknown("group", name, groups))
    if missing := [name for name in groups if given.get(name) is None]:
        raise ModelError(f"no sample size is given for {listing(missing)}; {advice(groups)}")
    sizes = {name: Scalar(given[name], backend) for name in groups}
    for name, size in sizes.items():
        if not size.parameters and size.to_float() <= 0:
            raise ModelError(f"the sample size of {name} is {size}, but it must be above 0")
    return sizes


def advice(groups: Sequence[str]) -> str:
    """How to give the sizes."""
    example = ["100"] * len(groups) if len(groups) <= 6 else ["100", "100", "…"]
    return (
        f"give a number for each group, by name or in order, as in n=[{', '.join(example)}] or "
        f"--observations {','.join(example)}"
    )
