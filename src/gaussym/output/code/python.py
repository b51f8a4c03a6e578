"""Straight-line steps as a Python function, for floats at one point."""

from collections import Counter
from collections.abc import Sequence
from itertools import count, takewhile
from typing import NamedTuple

from gaussym.algebra import places
from gaussym.algebra.evaluation.precise import (
    ROUNDINGS_WITHIN_TOLERANCE,
    Instruction,
    parameter_position,
)
from gaussym.output.code.array_runner import LEAST, MOST, as_float
from gaussym.output.code.runtime import Layout

# Python's compiler recurses on nested expressions, so long ones are split over lines.
MAX_NESTING = 12

SUM, PRODUCT, ATOM = range(3)
_PRECEDENCE = {"+": SUM, "-": SUM, "*": PRODUCT, "/": PRODUCT}
_GUARDS = {
    "positive": f"{LEAST} < (x := %s) < {MOST}",
    "moderate": f"{LEAST} < abs(x := %s) < {MOST} or not x",
}


class _Text(NamedTuple):
    code: str
    precedence: int
    nesting: int
    reads: tuple[int, ...]
    """The step behind each temporary name in the code."""


def python_function(layout: Layout) -> tuple[str, Layout]:
    """The definition of `results(f, nan, abs, p0, …)`, and the layout of the list that it returns.

    A list is filled faster than as many variables are. So from the first result on, the steps that
    get a name are items of that list too.
    """
    items, wanted = _items(layout.steps, layout.results), set(layout.results)
    computed = [step for step in items if layout.steps[step][1]]
    statements = dict.fromkeys(takewhile(lambda step: step not in wanted, computed))
    listed = [step for step in items if step not in statements]
    arguments = ["f", "nan", "abs", *(f"p{k}" for k in range(len(layout.parameters)))]
    lines = [
        f"def results({', '.join(arguments)}):",
        *(f"    {items[step].replace(':=', '=', 1)}" for step in statements),
        "    return [",
        *(f"        {items[step]}," for step in listed),
        "    ]",
    ]
    place = places(layout.results, listed)
    return "\n".join(lines) + "\n", layout._replace(
        results=tuple(listed),
        sources=tuple(place[k] for k in layout.sources),
        zero=place[layout.zero],
        factors=tuple((place[k], exponent) for k, exponent in layout.factors),
    )


def _items(steps: Sequence[Instruction], results: Sequence[int]) -> dict[int, str]:
    """By step, the expressions of the results and of the steps that are used twice.

    Functions are attributes of `f`. A name is used again after its last reading, since Python is
    quicker with few of them.

    >>> _items([("p0", ()), ("*", (0, 0)), ("exp", (1,)), ("+", (1, 2))], [3])
    {1: 't0 := p0 * p0', 3: 't0 + f.exp(t0)'}
    """
    uses, wanted = Counter(k for _, operands in steps for k in operands), set(results)
    items: dict[int, str] = {}
    written: list[_Text] = []
    spare, fresh = list[str](), (f"t{k}" for k in count())
    for step, (operation, operands) in enumerate(steps):
        text = _expression(operation, [written[k] for k in operands])
        if not operands:
            if step in wanted:
                items[step] = text.code
        elif step in wanted or uses[step] > 1 or text.nesting > MAX_NESTING:
            for k in text.reads:
                uses[k] -= 1
                if not uses[k]:
                    spare.append(written[k].code)
            items[step] = text.code
            if uses[step]:
                text = _Text(spare.pop() if spare else next(fresh), ATOM, 0, (step,))
                items[step] = f"{text.code} := {items[step]}"
        written.append(text)
    return items


def _expression(operation: str, parts: Sequence[_Text]) -> _Text:
    if not parts:
        is_parameter = parameter_position(operation) is not None
        return _Text(operation if is_parameter else repr(as_float(operation)), ATOM, 0, ())
    if operation in _PRECEDENCE:
        binds, (first, last) = _PRECEDENCE[operation], parts
        left = first.code if first.precedence >= binds else f"({first.code})"
        right = last.code if last.precedence > binds else f"({last.code})"
        nesting = 1 + max(first.nesting, last.nesting)
        return _Text(f"{left} {operation} {right}", binds, nesting, first.reads + last.reads)
    nesting, reads = 1 + max(x.nesting for x in parts), sum((x.reads for x in parts), ())
    if operation == "negative":
        return _Text(f"(-({parts[0].code}))", ATOM, nesting, reads)
    if operation in _GUARDS:
        return _Text(f"(x if {_GUARDS[operation] % parts[0].code} else nan)", ATOM, nesting, reads)
    if operation == "checked":
        # Written in place, as a call would cost more than the arithmetic of a short entry.
        value, magnitude, roundings, *_ = (x.code for x in parts)
        share = float(roundings) / ROUNDINGS_WITHIN_TOLERANCE
        x, least = f"x{nesting}", f"m{nesting}"
        accurate = f"({least} := ({magnitude}) * {share:.3g}) < ({x} := {value}) or {least} < -{x}"
        code = f"({x} if {accurate} or not ({least} or {x}) else nan)"
        return _Text(code, ATOM, nesting, reads)
    function = operation if operation == "abs" else f"f.{operation}"
    return _Text(f"{function}({', '.join(x.code for x in parts)})", ATOM, nesting, reads)
