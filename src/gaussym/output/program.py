"""Straight-line Python for formulas, in which what they share is computed once."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from gaussym.algebra.formula import ONE, Call, Formula, Generator, Monomial, Terms
from gaussym.algebra.functions import FUNCTIONS
from gaussym.errors import ModelError

# Python's compiler recurses on nested expressions, so long ones are split over lines.
MAX_NESTING = 12
EXACT_INTEGERS = 2**53

SUM, PRODUCT, ATOM = range(3)
_PRECEDENCE = {"+": SUM, "-": SUM, "*": PRODUCT, "/": PRODUCT}


class Program:
    """A list of distinct steps. Each is an operator, function or literal, with earlier steps.

    Products and sums are built from their last factor or term, so those that end alike share
    their ends. In a chain that makes each covariance one addition to an earlier one.

    >>> import gaussym as gs
    >>> program = Program(["a", "v"])
    >>> steps = [program.formula(gs.Scalar(x).formula()) for x in ("a*v + v", "a^2*v + a*v + v")]
    >>> program.lines(steps)
    ['t0 = p1 + p0 * p1', 'return (', '    t0,', '    t0 + p0 * p0 * p1,', ')']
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

    def lines(self, results: Sequence[int]) -> list[str]:
        """The body of a function of `f`, `p0`, `p1`, … that returns these steps."""
        uses = Counter([*results, *(k for _, operands in self.steps for k in operands)])
        lines: list[str] = []
        written: list[tuple[str, int, int]] = []
        for step, (operator, operands) in enumerate(self.steps):
            parts = [written[k] for k in operands]
            text, precedence = _expression(operator, parts)
            nesting = 1 + max((part[2] for part in parts), default=0)
            if operands and (uses[step] > 1 or nesting > MAX_NESTING):
                lines.append(f"t{len(lines)} = {text}")
                text, precedence, nesting = f"t{len(lines) - 1}", ATOM, 0
            written.append((text, precedence, nesting))
        return [*lines, "return (", *(f"    {written[k][0]}," for k in results), ")"]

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
            return self._step("f.sqrt", self.formula(call.arguments[0]))
        return self._step(f"f.{FUNCTIONS[call.function].numpy}", *map(self.formula, call.arguments))


def _expression(operator: str, parts: Sequence[tuple[str, int, int]]) -> tuple[str, int]:
    if operator not in _PRECEDENCE:
        arguments = ", ".join(text for text, _, _ in parts)
        return f"{operator}({arguments})" if parts else operator, ATOM
    (left, left_binds, _), (right, right_binds, _) = parts
    binds = _PRECEDENCE[operator]
    left = left if left_binds >= binds else f"({left})"
    right = right if right_binds > binds else f"({right})"
    return f"{left} {operator} {right}", binds
