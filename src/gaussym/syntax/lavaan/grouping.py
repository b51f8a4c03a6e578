"""How many groups a text has, what they are called, and which statements hold in each."""

from bisect import bisect
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import NamedTuple

from gaussym.arguments import as_list, group_names, is_sequence, read_size
from gaussym.errors import ModelError, TooLargeError, listing
from gaussym.expressions.tree import Position, located, with_position
from gaussym.syntax.lavaan.grammar import Relation
from gaussym.syntax.lavaan.source import MAX_GROUPS, group_headers
from gaussym.syntax.lavaan.vectors import vectors

_HOW_MANY = 'groups=2 or groups=["a", "b"] (--groups 2 or --groups a,b)'
_LISTS = ("sample_cov", "sample_nobs")


class SeveralGroupsError(ModelError):
    """One model was asked for, and the text states several groups."""


class Grouping(NamedTuple):
    """The groups' names, and the relations of each."""

    names: tuple[str, ...]
    relations: list[list[Relation]]
    has_blocks: bool = False
    sizes: object = None
    """The sample sizes, if the call gives them."""
    notes: tuple[str, ...] = ()


def several_groups(
    text: str, relations: list[Relation], arguments: Mapping[str, object]
) -> tuple[Position | None, str] | None:
    """The first sign that there are several groups, and where it is."""
    headers = group_headers(text)
    if headers:
        return headers[0][1], "group: blocks"
    for modifier, _ in vectors(relations):
        return modifier.position, "a modifier with an entry for each"
    for name in ("groups", "group"):
        if name in arguments:
            return None, f"{name}="
    counts = {name: len(_stated(arguments, name)) for name in _LISTS if name in arguments}
    for name in (name for name, count in counts.items() if count > 1):
        return None, f"a list in {name.replace('_', '.')}"
    if not counts and arguments.get("has_moments") and arguments.get("group_equal"):
        return None, "group.equal"
    return None


def one_group(text: str, relations: list[Relation], arguments: Mapping[str, object]) -> Grouping:
    """The only group of a text that `Model.from_lavaan` is given."""
    if sign := several_groups(text, relations, arguments):
        position, words = sign
        message = f"this model has several groups ({words}); read it with gs.Groups.from_lavaan"
        raise SeveralGroupsError(with_position(position, message))
    return Grouping(("1",), [relations])


def grouping(text: str, relations: list[Relation], arguments: Mapping[str, object]) -> Grouping:
    """The groups, by the arguments or else by the text."""
    blocks = _blocks(group_headers(text), relations)
    lengths = list(vectors(relations))
    if blocks and lengths:
        raise located(
            lengths[0][0].position,
            "a group: block holds one group, but this modifier has several entries; keep that "
            "group's entry",
        )
    # Each of these has an item for each group: its name, or "" if it gives only the count.
    lists = [_stated(arguments, name) for name in ("groups", "group_label", *_LISTS)]
    lists += [list(blocks), *([""] * length for _, length in lengths[:1])]
    if not (count := next((len(items) for items in lists if items), 0)):
        raise ModelError(f"the text does not tell how many groups there are; pass {_HOW_MANY}")
    if count > MAX_GROUPS:
        raise TooLargeError(f"there are more groups than the limit of {MAX_GROUPS:,}")
    for modifier, length in lengths:
        if length != count:
            raise located(
                modifier.position,
                f"this modifier has {length} entries for {count} group{'s' * (count > 1)}; give "
                f"it one for each group, or one for all",
            )
    named = (items for items in lists if len(items) == count and all(items))
    names = group_names(next(named, range(1, count + 1)))
    sizes = arguments.get("sample_nobs")
    if len(_stated(arguments, "sample_nobs")) != count or None in as_list(sizes):
        sizes = None
    if not blocks:
        return Grouping(names, [relations] * count, sizes=sizes)
    notes = _pairing(tuple(blocks), names, is_asked=any(lists[0]))
    return Grouping(names, list(blocks.values()), has_blocks=True, sizes=sizes, notes=notes)


def _stated(arguments: Mapping[str, object], name: str) -> list[str]:
    """An item for each group that an argument tells of."""
    value = arguments.get(name)
    if value is None:
        return []
    if name == "sample_nobs" and not isinstance(value, Mapping):
        return [""] * len(as_list(value))
    if name == "sample_cov":
        return as_list(value)
    if name == "groups" and isinstance(value, Integral):
        return [""] * read_size(value, "groups", least=1, most=MAX_GROUPS)
    if name == "groups" and not (is_sequence(value) and as_list(value)):
        raise ModelError(
            f"groups is a count or a list of names, not {value!r:.40}; pass {_HOW_MANY}"
        )
    items = list(value) if isinstance(value, Mapping) else as_list(value)
    return list(group_names(f"{x:.15g}" if isinstance(x, float) else x for x in items))


def _blocks(
    headers: Sequence[tuple[str, Position]], relations: list[Relation]
) -> dict[str, list[Relation]]:
    """The relations under each name. As in lavaan, blocks of one name are joined."""
    blocks: dict[str, list[Relation]] = {name: [] for name, _ in headers}
    starts = [position for _, position in headers]
    for relation in relations if headers else ():
        if not (k := bisect(starts, relation.position)):
            raise located(
                relation.position,
                "this statement stands before the first group: line, where lavaan ignores it; "
                "delete it, or write it in each block",
            )
        blocks[headers[k - 1][0]].append(relation)
    for name, position in headers:
        if not blocks[name]:
            raise located(position, f"the group {name} has no statements; write its model below")
    return blocks


def _pairing(own: tuple[str, ...], names: tuple[str, ...], is_asked: bool) -> tuple[str, ...]:
    """lavaan gives the blocks to the groups in order. This is the note if their names disagree."""
    if len(own) != len(names):
        raise ModelError(
            f"the text has {len(own)} group: blocks ({listing(own)}), but the arguments give "
            f"{len(names)} groups; pass groups={len(own)} (--groups {len(own)})"
        )
    crossed = [f"{x} to {y}" for x, y in zip(own, names, strict=True) if x != y and x in names]
    if crossed and is_asked:
        raise ModelError(f"the blocks come in the order {listing(own)}; name the groups so")
    note = f"lavaan gives the blocks to the groups in order, and not by name: {listing(crossed)}."
    return (note,) if crossed else ()
