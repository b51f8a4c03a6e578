"""The domain in which arithmetic is recorded and not carried out."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache
from random import Random

from gaussym.algebra import Domain, Rows, SingularError
from gaussym.algebra.evaluation.modular import random_prime
from gaussym.expressions.tree import CallNode, Node, Number, Symbol
from gaussym.resources.budget import reserve
from gaussym.steps.graph import Step

PRIME_BITS = 120
BYTES_PER_STEP = 1_000  # with what it takes to put the steps in order and to read them

_LONGEST_FOLDED_NUMBER = 64  # bits
_STEPS_BETWEEN_RESERVATIONS = 1 << 15


@cache
def _prime() -> int:
    # It is not seeded, so no model's numbers can be multiples of it. No result depends on it.
    return random_prime(Random(), PRIME_BITS)


class StepDomain(Domain[int]):
    """An element is a signed position in the growing list of `steps`.

    Each step has a residue: its value at one random point, modulo a random prime. Steps with equal
    residues are equal, so they are recorded once, and whatever cancels is 0 without being expanded.
    For N steps of degree d, that fails with a probability of about d·N²/2¹²⁰.

    A call gets a residue as if it were a parameter. `is_hidden_zero` can be set to a test that
    knows the identities among calls.

    >>> steps = StepDomain()
    >>> a, b = steps.name("a"), steps.name("b")
    >>> total = steps.add(a, b)
    >>> steps.add(total, steps.negate(b)) == a, steps.steps[total] == ("+", (a, b))
    (True, True)
    """

    zero, one = 0, 1

    def __init__(self) -> None:
        self.steps: list[Step] = [(Number(Fraction(0)), ())]
        self.is_hidden_zero: Callable[[int], bool] | None = None
        self._prime, self._random = _prime(), Random()
        self._residues, self._by_residue = [0], {0: 0}
        self._numbers = {0: Fraction(0)}
        self._free: dict[Step, int] = {}
        self._reciprocals: dict[int, int] = {}
        self._divisors: dict[int, int] = {}
        self.number(1)

    def name(self, name: str) -> int:
        return self._unrelated((Symbol(name), ()))

    def call(self, function: str, *arguments: int) -> int:
        """A function of `expressions.functions`, or sqrt."""
        return self._unrelated((function if arguments else CallNode(function, ()), arguments))

    def number(self, value: Fraction | int) -> int:
        if value < 0:
            return -self.number(-value)
        residue = value.numerator * pow(value.denominator, -1, self._prime) % self._prime
        # A step that only happens to be constant, such as s/(2·s), gives way to the number.
        if (known := self._by_residue.get(residue)) is not None and abs(known) in self._numbers:
            return known
        self._numbers[len(self.steps)] = Fraction(value)
        return self._record((Number(Fraction(value)), ()), residue)

    def add(self, x: int, y: int) -> int:
        residues = self._residues
        total = (residues[x] if x > 0 else -residues[-x]) + (
            residues[y] if y > 0 else -residues[-y]
        )
        if (known := self._by_residue.get(residue := total % self._prime)) is not None:
            return known
        if x < 0:
            return -self.add(-x, -y)
        if x == y:
            return self.multiply(self.number(2), x)
        if x in self._numbers and abs(y) in self._numbers:
            return self._folded(self._numbers[x] + self._constant(y), ("+", (x, y)), residue)
        return self._record(("+", (x, y)), residue)

    def negate(self, x: int) -> int:
        return -x

    def multiply(self, x: int, y: int) -> int:
        if x < 0 or y < 0:
            product = self.multiply(abs(x), abs(y))
            return product if x < 0 and y < 0 else -product
        residue = self._residues[x] * self._residues[y] % self._prime
        if (known := self._by_residue.get(residue)) is not None:
            return known
        if x in self._numbers and y in self._numbers:
            return self._folded(self._numbers[x] * self._numbers[y], ("*", (x, y)), residue)
        # x·(1/z) is x/z, which reads better and is rounded once.
        if y in self._divisors:
            return self._record(("/", (x, self._divisors[y])), residue)
        if x in self._divisors:
            return self._record(("/", (y, self._divisors[x])), residue)
        return self._record(("*", (x, y)), residue)

    def reciprocal(self, x: int) -> int:
        if x < 0:
            return -self.reciprocal(-x)
        if not x:
            raise SingularError
        if x not in self._reciprocals:
            residue = pow(self._residues[x], -1, self._prime)
            if x in self._numbers:
                self.number(1 / self._numbers[x])
            elif residue not in self._by_residue:
                self._divisors[self._record(("/", (self.one, x)), residue)] = x
            self._reciprocals[x] = self._by_residue[residue]
        return self._reciprocals[x]

    def is_zero(self, x: int) -> bool:
        return not x or (self.is_hidden_zero is not None and self.is_hidden_zero(x))

    def size(self, x: int) -> int:
        """A number is the better pivot, since it cannot vanish."""
        return 0 if not x else 1 if self.is_number(x) else 2

    def is_number(self, x: int) -> bool:
        return abs(x) in self._numbers

    def equal(self, x: int, y: int) -> bool:
        return x == y

    def is_numeric(self, matrix: Rows[int]) -> bool:
        """An inverse takes no more steps with names than with numbers."""
        return True

    def _constant(self, x: int) -> Fraction:
        return self._numbers[x] if x > 0 else -self._numbers[-x]

    def _folded(self, value: Fraction, step: Step, residue: int) -> int:
        """A short number. A long one stays a step, or a chain's numbers would grow without end."""
        is_short = max(abs(value.numerator), value.denominator) >> _LONGEST_FOLDED_NUMBER == 0
        return self.number(value) if is_short else self._record(step, residue)

    def _unrelated(self, step: tuple[str | Node, tuple[int, ...]]) -> int:
        if step not in self._free:
            self._free[step] = self._record(step, self._random.randrange(self._prime))
        return self._free[step]

    def _record(self, step: Step, residue: int) -> int:
        position = len(self.steps)
        if not position % _STEPS_BETWEEN_RESERVATIONS:
            reserve(BYTES_PER_STEP * position / 2)
        self.steps.append(step)
        self._residues.append(residue)
        self._by_residue[residue], self._by_residue[self._prime - residue] = position, -position
        return position
