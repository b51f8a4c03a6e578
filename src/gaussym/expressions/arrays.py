"""Values for a whole family of parameters, such as s[1], …, s[8], from one array."""

from collections.abc import Collection, Iterator, Mapping
from math import prod
from typing import Any, TypeAlias

from gaussym.errors import ModelError
from gaussym.expressions.families import members, read_member

Members: TypeAlias = dict[tuple[int, ...], str]


def spread(values: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    """The values, with each array for a family among `names` as a value for each member.

    An array goes through the members in the order of their indices. A key s[2] stands for s2.

    >>> spread({"s": [5, 6], "w": [[1, 2]], "a[0]": 3}, ["s1", "s2", "w1_1", "w1_2", "a0"])
    {'s1': 5, 's2': 6, 'w1_1': 1, 'w1_2': 2, 'a0': 3}
    """
    result: dict[str, Any] = {}
    for key, value in values.items():
        pairs = [(key if key in names else read_member(key), value)]
        if is_array(value) and (family := members(key, names)):
            pairs = list(member_values(key, family, value).items())
        for name, x in pairs:
            if name in result:
                raise ModelError(f"{name} is given twice, once through its family; give it once")
            result[name] = x
    return result


def member_values(name: str, family: Members, array: Any) -> dict[str, Any]:
    """The value that an array gives each member of the family of this name."""
    return dict(_Family(name, family, _depth(array)).assign(array))


class _Family:
    """The members that an array of some depth can stand for."""

    def __init__(self, name: str, family: Members, depth: int) -> None:
        alike = {indices: x for indices, x in family.items() if len(indices) == depth}
        if not alike:
            # A matrix of one row or column may still hold the values of a family with one index.
            fewest = min(map(len, family))
            alike = {indices: x for indices, x in family.items() if len(indices) == fewest}
        self.name, self.members = name, alike
        self.rank = len(next(iter(alike)))
        # A full table also serves where members are missing, as c[i, j] has none with j ≤ i.
        axes = [set(axis) for axis in zip(*alike, strict=True)]
        self.tables = [[sorted(axis)] for axis in axes]
        if len(alike) < prod(map(len, axes)):
            self.tables = [[sorted(axis), sorted(set[int]().union(*axes))] for axis in axes]

    def assign(self, array: Any) -> Iterator[tuple[str, Any]]:
        if self.rank == 1 and _depth(array) == 2:
            rows = [_items(row)[1] if is_array(row) else [row] for row in _items(array)[1]]
            if len(rows) == 1 or all(len(row) == 1 for row in rows):
                array = [x for row in rows for x in row]
        return self._assign(array, list(self.members), 0)

    def _assign(
        self, array: Any, chosen: list[tuple[int, ...]], axis: int
    ) -> Iterator[tuple[str, Any]]:
        """The values of the chosen members, whose indices before `axis` are the same."""
        if is_array(array) != (axis < self.rank):
            indices = "one index" if self.rank == 1 else f"{self.rank} indices"
            shape = "a flat list" if self.rank == 1 else f"lists nested {self.rank} deep"
            raise ModelError(f"{self.name} has {indices}, so its values must be {shape}")
        if axis == self.rank:
            yield self.members[chosen[0]], array
            return
        groups: dict[int, list[tuple[int, ...]]] = {}
        for member in chosen:
            groups.setdefault(member[axis], []).append(member)
        labels, items = _items(array)
        options = (list(groups), *self.tables[axis])
        order = next((option for option in options if len(option) == len(items)), None)
        if order is None:
            raise self._wrong_length(chosen, axis, len(groups), len(items))
        by_index = dict(zip(self._labelled(labels, order), items, strict=True))
        for index, group in groups.items():
            yield from self._assign(by_index[index], group, axis + 1)

    def _labelled(self, labels: list[Any], order: list[int]) -> list[int]:
        """The index of each item: by its label if the labels are the indices or the names."""
        indices: dict[Any, int] = {index: index for index in order}
        if self.rank == 1:
            indices |= {name: index for (index,), name in self.members.items()}
        named = [indices[label] for label in labels if label in indices]
        return named if sorted(named) == order else order

    def _wrong_length(
        self, chosen: list[tuple[int, ...]], axis: int, needed: int, given: int
    ) -> ModelError:
        first, last = (f"{self.name}[{', '.join(map(str, x))}]" for x in (chosen[0], chosen[-1]))
        unit = ("value" if axis + 1 == self.rank else "row") + ("" if needed == 1 else "s")
        extent = first if first == last else f"{first} to {last}"
        return ModelError(
            f"the array for {self.name} has the wrong length, {given}; give {needed} {unit}, for "
            f"{extent}"
        )


def is_array(value: Any) -> bool:
    return type(value) in (list, tuple, range) or bool(getattr(value, "shape", ()))


def _depth(value: Any) -> int:
    depth = 0
    while is_array(value) and depth < 64:  # a list may hold itself
        value, depth = next(iter(_items(value)[1]), None), depth + 1
    return depth


def _items(array: Any) -> tuple[list[Any], list[Any]]:
    """The labels along an array's first axis, if it has any, and its rows or values."""
    if hasattr(array, "iloc"):  # pandas
        return list(array.index), [array.iloc[i] for i in range(len(array))]
    if hasattr(array, "scalar"):  # gaussym's Matrix
        height, width = array.shape
        return [], [[array.scalar(i, j) for j in range(width)] for i in range(height)]
    if len(getattr(array, "shape", ())) == 2 and not hasattr(array, "dtype"):  # SymPy, SymEngine
        return [], array.tolist()
    if hasattr(array, "getA"):  # the rows of a numpy.matrix are matrices again
        return [], list(array.getA())
    return [], list(array)
