"""A density's sum of logarithms as logarithms of products, which take less time in floats."""

from collections import Counter
from collections.abc import Container

from gaussym.steps.graph import Derivation

_FACTORS = 5  # so many numbers above 10⁻⁶⁰ have a product that cannot underflow


def joined_logarithms(density: Derivation, large: Container[int]) -> dict[int, list[int]]:
    """For some logarithms in the last sum, the steps of whose product each can be taken instead.

    In log x + u + log y, the first gets no step and is 0, and the second gets x and y. Only `large`
    steps are joined, which are known to be above 10⁻⁶⁰. An overflow shows in the result.

    >>> steps = [("0", ()), ("x", ()), ("log", (1,)), ("y", ()), ("log", (3,)), ("+", (2, 4))]
    >>> joined_logarithms(Derivation.of(steps, {(0, 0): 5}), large={1, 3})
    {2: [], 4: [1, 3]}
    """
    steps = density.steps
    uses = Counter([abs(x) for _, operands in steps for x in operands])
    pending = [k for k, (operation, _) in enumerate(steps) if operation == "+"][-1:]
    logarithms = []
    while pending:
        operation, operands = steps[k := pending.pop()]
        if operation == "+":
            pending += [x for x in operands if x > 0 and uses[x] == 1]
        elif operation == "log" and operands[0] in large:
            logarithms.append(k)
    logarithms.sort()
    joined: dict[int, list[int]] = {}
    for start in range(0, len(logarithms), _FACTORS):
        group = logarithms[start : start + _FACTORS]
        joined |= {k: [] for k in group} | {group[-1]: [steps[k][1][0] for k in group]}
    return joined
