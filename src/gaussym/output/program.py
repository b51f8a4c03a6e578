"""Straight-line Python for formulas, in which what they share is computed once."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import count
from typing import NamedTuple

from gaussym.algebra.formula import ONE, Call, Formula, Generator, Monomial, Terms
from gaussym.algebra.functions import FUNCTIONS
from gaussym.errors import ModelError

# Python's compiler recurses on nested expressions, so long ones are split over lines.
MAX_NESTING = 12
EXACT_INTEGERS = 2**53

SUM, PRODUCT, ATOM = range(3)
_PRECEDENCE = {"+": SUM, "-": SUM, "*": PRODUCT, "/": PRODUCT}


class _Text(NamedTuple):
    code: str
    precedence: int
    nesting: int
    reads: tuple[int, ...]
    """The step behind each temporary name in the code."""


class Program:
    """A list of distinct steps. Each is an operator, function or literal, with earlier steps.

    Products and sums are built from their last factor or term, so those that end alike share
    their ends. In a chain that makes each covariance one addition to an earlier one.

    >>> import gaussym as gs
    >>> program = Program(["a", "v"])
    >>> steps = [program.formula(gs.Scalar(x).formula()) for x in ("a*v + v", "a^2*v + a*v + v")]
    >>> list(program.expressions(steps).values())
    ['t0 := p1 + p0 * p1', 't0 + p0 * p0 * p1']
    """

    def __init__(self, parameters: Sequence[str]) -> None:
        self.steps: dict[tuple[str, tuple[int, ...]], int] = {}
        self.denominators: list[int] = []
        self._powers: dict[tuple[Generator, int], int] = {
            (name, 1): self._step(f"p{k}") for k, name in enumerate(parameters)
        }
        self._monomial = cache(self._product)
        self._term = cache(self._scaled)

    def formula(self, formula: Formula) -> int:
        """The step that computes a formula."""
        above, below = formula
        # Exact coefficients can be far outside a float's range while their ratios are not.
        largest = max(abs(c) for _, c in below)
        if largest > EXACT_INTEGERS and len(below) == 1 and not below[0][0]:
            return self._sum(above, below[0][1])
        scale = largest if largest > EXACT_INTEGERS else 1
        if below == ONE:
            return self._sum(above, 1)
        self.denominators.append(self._sum(below, scale))
        divisor = self.denominators[-1]
        return self._step("/", self._sum(above, scale), divisor)

    def expressions(self, results: Sequence[int]) -> dict[int, str]:
        """By step, the items of a list in `f`, `p0`, `p1`, … that holds the results among others.

        Numbers and parameters come first. A name is used again after its last reading, since
        Python is quicker with few of them.
        """
        uses, wanted = Counter(k for _, operands in self.steps for k in operands), set(results)
        steps = list(self.steps)
        items = {k: steps[k][0] for k in results if not steps[k][1]}
        written: list[_Text] = []
        spare, fresh = list[str](), (f"t{k}" for k in count())
        for step, (operator, operands) in enumerate(steps):
            text = _expression(operator, [written[k] for k in operands])
            if operands and (step in wanted or uses[step] > 1 or text.nesting > MAX_NESTING):
                for k in text.reads:
                    uses[k] -= 1
                    spare += [] if uses[k] else [written[k].code]
                items[step] = text.code
                if uses[step]:
                    text = _Text(spare.pop() if spare else next(fresh), ATOM, 0, (step,))
                    items[step] = f"{text.code} := {items[step]}"
            written.append(text)
        return items

    def _step(self, operator: str, *operands: int) -> int:
        return self.steps.setdefault((operator, operands), len(self.steps))

    def _sum(self, terms: Terms, scale: int) -> int:
        if not terms:
            return self._step("0.0")
        total = self._term(*terms[-1], scale)
        for monomial, c in terms[-2::-1]:
            total = self._step("+" if c > 0 else "-", total, self._term(monomial, abs(c), scale))
        return total

    def _scaled(self, monomial: Monomial, coefficient: int, scale: int) -> int:
        if monomial and coefficient == scale:
            return self._monomial(monomial)
        try:
            number = self._step(repr(coefficient / scale))
        except OverflowError:
            raise ModelError(
                "a coefficient is too large for a float; use to_numpy, which computes exactly"
            ) from None
        return self._step("*", number, self._monomial(monomial)) if monomial else number

    def _product(self, monomial: Monomial) -> int:
        total = self._power(*monomial[-1])
        for pair in monomial[-2::-1]:
            total = self._step("*", self._power(*pair), total)
        return total

    def _power(self, generator: Generator, exponent: int) -> int:
        if (generator, exponent) not in self._powers:
            if exponent == 1 and isinstance(generator, Call):
                step = self._call(generator)
            else:
                halves = exponent // 2, exponent - exponent // 2
                step = self._step("*", *(self._power(generator, half) for half in halves))
            self._powers[generator, exponent] = step
        return self._powers[generator, exponent]

    def _call(self, call: Call) -> int:
        if call.root == 2:
            return self._step("sqrt", self.formula(call.arguments[0]))
        name = FUNCTIONS[call.function].numpy
        if not call.arguments:
            return self._step(repr(getattr(math, name)))
        return self._step(name, *map(self.formula, call.arguments))


def _expression(operator: str, parts: Sequence[_Text]) -> _Text:
    if not parts:
        return _Text(operator, ATOM, 0, ())
    first, last = parts[0], parts[-1]
    nesting, reads = 1 + max(first.nesting, last.nesting), sum((x.reads for x in parts), ())
    if operator not in _PRECEDENCE:
        return _Text(f"f.{operator}({', '.join(x.code for x in parts)})", ATOM, nesting, reads)
    binds = _PRECEDENCE[operator]
    left = first.code if first.precedence >= binds else f"({first.code})"
    right = last.code if last.precedence > binds else f"({last.code})"
    return _Text(f"{left} {operator} {right}", binds, nesting, reads)
