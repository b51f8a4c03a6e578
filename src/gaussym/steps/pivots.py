"""Which steps must be checked in floats, so that a pivot cannot vanish unnoticed.

A pivot is whatever is divided by, or has its logarithm taken. It can lose its digits only in a sum
whose terms differ in sign. Such a sum is compared with its magnitude: what it would be if no terms
cancelled. A pivot that is exactly 0 needs no check, since the division itself then fails.
"""

from random import Random

from gaussym.expressions.tree import CallNode, Number
from gaussym.steps.graph import Derivation

_POSITIVE_FUNCTIONS = ("exp", "cosh", "erfc")
_NONNEGATIVE_FUNCTIONS = ("sqrt", "abs")


class Pivots:
    """`checked` has the sums to check, each with how many nested sums its magnitude covers.

    If the variances are assumed to be positive, few sums are left. Then `assumed` has the variances
    whose signs must be tested instead, and `large` those and the sums that are no smaller.
    """

    def __init__(self, derivation: Derivation, positive_variances: bool) -> None:
        self._steps = derivation.steps
        self._variances = derivation.variances if positive_variances else frozenset()
        self._find_signs()
        self.checked: dict[int, int] = {}
        self.assumed: set[int] = set()
        self._find_checks()
        self.large = set(self.assumed)
        for k, (operation, operands) in enumerate(self._steps if self.assumed else ()):
            has_large_term = operation == "+" and not self.large.isdisjoint(operands)
            if has_large_term and not self.may_cancel(operands):
                self.large.add(k)

    def is_nonnegative(self, k: int) -> bool:
        return not self._signs[k]

    def may_cancel(self, terms: tuple[int, ...]) -> bool:
        return self._sign(terms[0]) != self._sign(terms[1])

    def _find_signs(self) -> None:
        """Bit 0 of a sign is a minus. Each unknown sign is a random pattern of the other bits, so
        that a product's sign is the exclusive or of its factors', and a square's is 0.
        """
        random = Random(0)
        self._signs: list[int] = []
        self._is_nonzero: list[bool] = []
        self._is_anchored: list[bool] = []
        """Whether a term that is surely not 0 shows the scale of a sum."""
        for k, (operation, operands) in enumerate(self._steps):
            sign, nonzero, anchored = None, False, False
            if k in self._variances or isinstance(operation, Number | CallNode):
                sign, nonzero = 0, True
            elif operation in ("*", "/"):
                x, y = operands
                sign = self._signs[x] ^ self._signs[y]
                nonzero = self._is_nonzero[x] and (operation == "/" or self._is_nonzero[y])
            elif operation == "+":
                x, y = map(abs, operands)
                anchored = self._is_anchored[x] or self._is_anchored[y]
                if not self.may_cancel(operands):
                    sign = self._sign(operands[0])
                    nonzero = self._is_nonzero[x] or self._is_nonzero[y]
            elif operation in _POSITIVE_FUNCTIONS or operation in _NONNEGATIVE_FUNCTIONS:
                sign, nonzero = 0, operation in _POSITIVE_FUNCTIONS
            self._signs.append(random.getrandbits(100) << 1 if sign is None else sign)
            self._is_nonzero.append(nonzero)
            self._is_anchored.append(nonzero or anchored)

    def _find_checks(self) -> None:
        pivots, below_pivots = set[int](), set[int]()
        for k in reversed(range(len(self._steps))):
            operation, operands = self._steps[k]
            parts = list(map(abs, operands))
            if k in self._variances and (k in pivots or k in below_pivots):
                if not isinstance(operation, Number):
                    self.assumed.add(k)
                pivots.add(k)
            if k in pivots or k in below_pivots:
                below_pivots.update(parts)
            if operation in ("/", "log"):
                pivots.add(parts[-1])
            if k not in pivots or operation in _POSITIVE_FUNCTIONS:
                continue
            if operation != "+":
                pivots.update(parts)
            elif self.may_cancel(operands):
                # Without an anchor, all the terms may be rounding errors of the sums in them.
                self.checked[k] = 1 if any(self._is_anchored[x] for x in parts) else 2
            elif not any(self._is_nonzero[x] for x in parts):
                pivots.update(parts)

    def _sign(self, x: int) -> int:
        return self._signs[abs(x)] ^ (x < 0)
