"""A graph of steps as plain data, and its value in any domain."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from gaussym.algebra import Domain, E
from gaussym.expressions.tree import Node

Step: TypeAlias = tuple[str | Node, tuple[int, ...]]
"""`+`, `*`, `/` or a function's name, with its operands; or a number, a name or π, with none.

An operand is the position of an earlier step, and −k stands for the negative of step k. So a minus
sign costs no step. Step 0 is the number 0. In arithmetic, only a sum's second operand may be
negative.
"""

ARITHMETIC = ("+", "*", "/")


@dataclass(frozen=True)
class Derivation:
    """The steps that some results need, each just before its first use.

    `variances` are the steps that are positive in a valid model, and `stable` those of an
    algorithm that needs no check in floats but that of its pivots.
    """

    steps: list[Step]
    results: dict[tuple[int, int], int]
    variances: frozenset[int]
    stable: frozenset[int]

    @staticmethod
    def of(
        steps: Sequence[Step],
        results: Mapping[tuple[int, int], int],
        variances: Iterable[int] = (),
        stable: Container[int] = (),
    ) -> Derivation:
        """What these results need of some steps, renumbered."""
        order = in_order(steps, [0, *results.values()])
        new = {old: k for k, old in enumerate(order)}
        new |= {-old: -k for old, k in new.items()}
        return Derivation(
            [(steps[k][0], tuple([new[x] for x in steps[k][1]])) for k in order],
            {cell: new[x] for cell, x in results.items()},
            frozenset(new[x] for x in variances if x > 0 and x in new),
            frozenset(new[k] for k in order if k in stable),
        )


def in_order(steps: Sequence[Step], results: Sequence[int], done: Container[int] = ()) -> list[int]:
    """The steps that these results need and that are not `done`, each after its operands.

    They are found depth first, so a value is made when it is needed and few are held at once.

    >>> steps = [("0", ()), ("a", ()), ("b", ()), ("c", ()), ("+", (3, -1))]
    >>> in_order(steps, [-4])
    [3, 1, 4]
    """
    order: list[int] = []
    seen: set[int] = set()
    pending = [(abs(x), False) for x in reversed(results)]
    while pending:
        k, has_operands = pending.pop()
        if has_operands:
            order.append(k)
        elif k not in seen and k not in done:
            seen.add(k)
            pending.append((k, True))
            pending += [(abs(x), False) for x in reversed(steps[k][1])]
    return order


class Values(dict[int, E]):
    """The values of steps in a domain, computed when they are asked for.

    `other` gives the value of step k if it is no arithmetic, and may ask for its operands'.
    """

    def __init__(self, steps: Sequence[Step], domain: Domain[E], other: Callable[[int], E]) -> None:
        self._steps, self._domain, self._other = steps, domain, other

    def __missing__(self, x: int) -> E:
        if x < 0:
            return self._domain.negate(self[-x])
        for k in in_order(self._steps, [x], done=self):
            self[k] = self._value(k)
        return self[x]

    def _value(self, k: int) -> E:
        domain = self._domain
        match self._steps[k]:
            case "+", (x, y):
                return domain.add(self[x], self[y])
            case "*", (x, y):
                return domain.multiply(self[x], self[y])
            case "/", (x, y):
                return domain.multiply(self[x], domain.reciprocal(self[y]))
        return self._other(k)
