"""A graph's roles and positions as keys of a JSON document."""

from collections.abc import Collection
from typing import Any

from gaussym.model.markup import ROLES, Link, Markup, Point
from gaussym.output.documents import damaged
from gaussym.printing.json import Document, in_version_2

_LARGEST = 1e200


def markup_to_dict(markup: Markup) -> Document:
    return in_version_2(
        **{role: list(getattr(markup, role)) for role in ROLES},
        positions={name: list(point) for name, point in markup.positions.items()},
        bends=[[*link, *point] for link, point in markup.bends.items()],
    )


def markup_from_dict(document: Document, variables: Collection[str]) -> Markup:
    def names(key: str, found: Any) -> tuple[str, ...]:
        if not isinstance(found, list) or not all(type(x) is str and x in variables for x in found):
            raise damaged(f"{key!r} must name variables, not {found!r:.60}")
        return tuple(found)

    def bend(entry: Any) -> tuple[Link, Point]:
        match entry:
            case [x, "->" | "<->" as arrow, y, *point]:
                names("bends", [x, y])
                return (x, arrow, y), _point("bends", point)
        raise damaged(f"{entry!r:.60} in 'bends' is no arrow with a point")

    positions, bends = document.get("positions", {}), document.get("bends", [])
    if not (isinstance(positions, dict) and isinstance(bends, list)):
        raise damaged("'positions' must be an object, and 'bends' a list")
    exposure, outcome, adjusted, selected = (names(x, document.get(x, [])) for x in ROLES)
    points = {x: _point("positions", positions[x]) for x in names("positions", list(positions))}
    return Markup(exposure, outcome, adjusted, selected, points, dict(map(bend, bends)))


def _point(key: str, point: Any) -> Point:
    match point:
        case [int() | float() as x, int() | float() as y] if all(abs(z) < _LARGEST for z in point):
            return float(x), float(y)
    raise damaged(f"a point in {key!r} must be two finite numbers, not {point!r:.60}")
