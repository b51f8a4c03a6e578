"""A derivation as people write one: short definitions, and then the results."""

from collections import Counter
from collections.abc import Collection, Iterable
from fractions import Fraction
from itertools import count

from gaussym.expressions.tree import (
    CallNode,
    Node,
    Number,
    Power,
    Sum,
    Symbol,
    product_tree,
)
from gaussym.steps.graph import ARITHMETIC, Step

DEEPEST_BRACKETS = 3


class Listing:
    """What is used once is written in place, and what is shared gets one of the `names`.

    >>> a, b = Symbol("a"), Symbol("b")
    >>> steps = [(Number(0), ()), (a, ()), (b, ()), ("+", (1, -2)), ("*", (1, 3)), ("/", (4, 3))]
    >>> Listing(steps, [4, 5], taken=["t1"]).names
    {3: 's1', 4: 's2'}
    """

    def __init__(self, steps: list[Step], results: Iterable[int], taken: Collection[str]) -> None:
        self._steps = steps
        stem = _stem(taken)
        named = self._with_deep_ones(self._shared(results))
        self.names = {k: f"{stem}{number}" for number, k in enumerate(named, 1)}

    def definition(self, k: int) -> Node:
        """Step k in terms of the named steps before it."""
        return self._tree(k, defining=k)

    def tree(self, x: int) -> Node:
        """A signed step, by its name if it has one."""
        return self._tree(x, defining=None)

    def _shared(self, results: Iterable[int]) -> set[int]:
        uses, shared = Counter(map(abs, results)), set()
        for k in reversed(range(len(self._steps))):
            operands, times = self._steps[k][1], min(uses[k], 1)
            if self._is_power(k):  # t1^2 is as short as a name
                times = uses[k]
            elif operands and uses[k] > 1:
                shared.add(k)
            for x in set(operands):
                uses[abs(x)] += times
        return shared

    def _with_deep_ones(self, shared: set[int]) -> list[int]:
        """In order, the shared steps and those that would be too deep in brackets."""
        depths: list[int] = []
        for operation, operands in self._steps:
            depth = 0
            for x in map(abs, operands):
                is_sum = self._steps[x][0] == "+"
                bracketed = operation != "+" and (is_sum or operation not in ARITHMETIC)
                if bracketed and depths[x] >= DEEPEST_BRACKETS:
                    shared.add(x)
                depth = max(depth, 0 if x in shared else depths[x] + bracketed)
            depths.append(depth)
        return sorted(shared)

    def _is_power(self, k: int) -> bool:
        match self._steps[k]:
            case "*", (x, y):
                return x == y
            case "/", (x, _):
                return self._steps[x][0] == Number(Fraction(1))
        return False

    def _operation(self, k: int, defining: int | None) -> object:
        """What step k does, or None if it is written by its name."""
        return None if k in self.names and k != defining else self._steps[k][0]

    def _tree(self, x: int, defining: int | None) -> Node:
        operation = self._operation(abs(x), defining)
        if operation == "+":
            return self._sum(x, defining)
        if x < 0 or operation in ("*", "/"):
            return self._product(x, defining)
        if operation is None:
            return Symbol(self.names[x])
        function, operands = self._steps[x]
        if not isinstance(function, str):
            return function
        arguments = tuple(map(self.tree, operands))
        return (
            Power(arguments[0], arguments[1])
            if function == "pow"
            else CallNode(function, arguments)
        )

    def _sum(self, total: int, defining: int | None) -> Node:
        counts, pending = Counter[int](), [total]
        while pending:
            if self._operation(abs(x := pending.pop()), defining) == "+":
                pending += [y if x > 0 else -y for y in reversed(self._steps[abs(x)][1])]
            else:
                counts[abs(x)] += 1 if x > 0 else -1
        terms = [k if count > 0 else -k for k, count in counts.items() for _ in range(abs(count))]
        first = next((k for k, x in enumerate(terms) if x > 0), 0)
        terms.insert(0, terms.pop(first))
        return Sum(tuple(map(self.tree, terms)))

    def _product(self, product: int, defining: int | None) -> Node:
        number, powers = Fraction(1 if product > 0 else -1), Counter[int]()
        pending = [(abs(product), 1)]
        while pending:
            k, power = pending.pop()
            match self._operation(k, defining), self._steps[k][1]:
                case "*", (x, y):
                    pending += [(x, 2 * power)] if x == y else [(y, power), (x, power)]
                case "/", (x, y):
                    pending += [(y, -power), (x, power)]
                case Number(value), _:
                    number *= value**power
                case _:
                    powers[k] += power
        # Parameters come first, then names of steps, then whatever has brackets.
        order = sorted(powers, key=lambda k: bool(self._steps[k][1]) * (1 + (k not in self.names)))
        return product_tree(number, [(self.tree(k), powers[k]) for k in order if powers[k]])


def _stem(taken: Collection[str]) -> str:
    """A short stem that no name of the model has before a number."""
    stems = {name.rstrip("0123456789").rstrip("_") for name in taken if name[-1:].isdigit()}
    candidates = (letter * length for length in count(1) for letter in "tsuhq")
    return next(stem for stem in candidates if stem not in stems)
