"""Derivatives of a step, in reverse mode."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from gaussym.algebra import fold_in_pairs, to_tree
from gaussym.expressions.functions import FUNCTIONS
from gaussym.steps.domain import StepDomain
from gaussym.steps.graph import in_order
from gaussym.steps.reading import read_tree

_parsed = cache(to_tree)


def gradient(domain: StepDomain, result: int, names: Sequence[str]) -> list[int]:
    """∂result/∂name for each name, in at most four more steps for each of the result's.

    From the result back to the names, each step passes ∂result/∂step on to its operands.

    >>> domain = StepDomain()
    >>> a, b = domain.name("a"), domain.name("b")
    >>> gradient(domain, domain.multiply(a, b), ["a", "b", "c"]) == [b, a, 0]
    True
    """
    wanted, order = list(map(domain.name, names)), in_order(domain.steps, [result])
    varying = set(wanted)
    for k in order:
        if any(abs(x) in varying for x in domain.steps[k][1]):
            varying.add(k)
    shares: defaultdict[int, list[int]] = defaultdict(list)
    shares[abs(result)].append(domain.one if result > 0 else -domain.one)
    slopes = {}
    for k in reversed(order):
        if k in shares:
            slopes[k] = fold_in_pairs(domain.add, shares.pop(k))
            for x, share in _passed_on(domain, k, slopes[k], varying):
                shares[abs(x)].append(share if x > 0 else -share)
    return [slopes.get(k, domain.zero) for k in wanted]


def _passed_on(
    domain: StepDomain, k: int, slope: int, varying: set[int]
) -> Iterator[tuple[int, int]]:
    """Each operand x of step k that varies, with slope·∂(step k)/∂x."""
    operation, operands = domain.steps[k]
    if operation == "*" and operands[0] == operands[1]:
        # The 2 goes in first, where it often cancels the ½ of a density.
        slope, operands = domain.add(slope, slope), operands[:1]
    for place, x in enumerate(operands):
        if abs(x) not in varying:
            continue
        if operation == "+":
            yield x, slope
        elif operation == "*":
            yield x, domain.multiply(slope, operands[place - 1])
        elif operation == "/":
            share = domain.multiply(slope, domain.reciprocal(operands[1]))
            yield x, -domain.multiply(share, k) if place else share
        else:
            rules = (
                ("1/(2*sqrt(x))",) if operation == "sqrt" else FUNCTIONS[str(operation)].derivatives
            )
            rule = read_tree(
                domain, _parsed(rules[place]), dict(zip("xy", operands, strict=False)), {}
            )
            yield x, domain.multiply(slope, rule)
