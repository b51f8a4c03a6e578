"""What a causal graph says besides its equations: the roles of variables, and their places."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

Point: TypeAlias = tuple[float, float]
"""x to the right and y downwards, in any units."""

Link: TypeAlias = tuple[str, str, str]
"""(parent, "->", child), or (x, "<->", y) with x and y in the order of the model's variables."""

ROLES = ("exposure", "outcome", "adjusted", "selected")


@dataclass(frozen=True)
class Markup:
    """The variables in each role, the `positions` of variables, and the `bends` of arrows.

    A bend is the control point of the quadratic curve that an arrow follows. No formula depends on
    any of these.
    """

    exposure: tuple[str, ...] = ()
    outcome: tuple[str, ...] = ()
    adjusted: tuple[str, ...] = ()
    selected: tuple[str, ...] = ()
    positions: Mapping[str, Point] = field(default_factory=dict)
    bends: Mapping[Link, Point] = field(default_factory=dict)
