"""Definitions (:=) as formulas in the free parameters, and constraints (==) solved away."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from gaussym.algebra.budget import steps
from gaussym.algebra.expression import Node, Position, Sum, Symbol, located, negative
from gaussym.algebra.registry import BackendLike
from gaussym.algebra.scalar import Scalar
from gaussym.errors import ModelError, unknown
from gaussym.syntax.abbreviations import Abbreviations
from gaussym.syntax.lavaan.grammar import Constraint
from gaussym.syntax.statements import Definition
from gaussym.syntax.trees import symbols


class Scope:
    """The labels, each with its value in the parameters, and the definitions that use them."""

    def __init__(
        self, labels: Mapping[str, Node], definitions: Sequence[Definition], backend: BackendLike
    ) -> None:
        self.labels, self.backend = labels, backend
        self._defined: dict[str, Node] = {}
        for definition in definitions:
            if (name := definition.name) in labels:
                fault = f"{name} is already a label; rename one, or constrain it with {name} == …"
                raise located(definition.position, fault)
            if name in self._defined:
                raise located(definition.position, f"{name} is defined twice; rename one")
            self._defined[name] = definition.value
        self._abbreviations = Abbreviations(self._defined)

    def evaluate(self, node: Node, position: Position) -> Scalar:
        used = symbols(node := self._abbreviations.expanded(node))
        for name, symbol in used.items():
            if name not in self.labels:
                # lavaan's own labels, such as .p1., would crowd out the user's.
                known = [x for x in (*self.labels, *self._defined) if not x.startswith(".p")]
                hint = unknown("label", name, known)
                raise located(symbol.position, f"{hint} (label a term as in y ~ b*x)")
        formula = Scalar(node, self.backend)
        with _at(position):
            return formula.subs({x: self.labels[x] for x in used if self.labels[x] != used[x]})


def solve(constraints: Sequence[Constraint], scope: Scope) -> dict[str, Scalar]:
    """The parameters that the constraints remove, as formulas in those that stay.

    Constraints that need no division by a parameter go first, since they may make the others
    simple: b == 1 turns a*b == 0 into a == 0.
    """
    solution = _Solution()
    gaps = [
        (c, scope.evaluate(Sum((c.left, negative(c.right))), c.position))
        for c in steps(constraints, "constraints")
    ]
    pending, may_divide = gaps, False
    while pending:
        waiting = []
        for constraint, gap in steps(pending, "constraints"):
            with _at(constraint.position):
                if solution.impose(gap, _preferred(constraint, scope), may_divide):
                    may_divide = False
                else:
                    waiting.append((constraint, gap))
        if len(waiting) == len(pending):
            if may_divide:
                raise located(
                    waiting[0][0].position,
                    "this constraint cannot be solved for one parameter linearly: it is linear in "
                    "none, or has separate solutions as a*b == 0 has; write the one that you "
                    "mean, as in a == 0",
                )
            may_divide = True
        pending = waiting
    for constraint, gap in gaps:
        with _at(constraint.position):
            solution.applied(gap)  # a later constraint may have made a denominator 0
    return solution.values


class _Solution:
    """Solved parameters, none of which occurs in the value of another."""

    def __init__(self) -> None:
        self.values: dict[str, Scalar] = {}
        self._users: defaultdict[str, dict[str, None]] = defaultdict(dict)

    def applied(self, x: Scalar) -> Scalar:
        return x.subs({name: self.values[name] for name in x.parameters if name in self.values})

    def impose(self, gap: Scalar, preferred: Sequence[str], may_divide: bool) -> bool:
        """Make gap = 0 hold, if that can be done yet.

        The numerator c·p + r gives p = −r/c, which is the only solution unless c and r have a
        common factor.
        """
        numerator = self.applied(gap).numerator
        if not numerator:
            return True
        if not (names := numerator.parameters):
            raise ModelError(
                "this constraint cannot hold: it contradicts itself, another constraint or a "
                "fixed value (a first loading is fixed unless it has NA*); change or delete it"
            )
        for name in dict.fromkeys([*(name for name in preferred if name in names), *names[::-1]]):
            slope = numerator.diff(name)
            if name in slope.parameters or (slope.parameters and not may_divide) or not slope:
                continue
            value = Symbol(name) - numerator / slope
            if name not in value.parameters and not (slope / value.denominator).parameters:
                self._add(name, value)
                return True
        return False

    def _add(self, name: str, value: Scalar) -> None:
        users = self._users.pop(name, {})
        changed = {user: self.values[user].subs({name: value}) for user in users} | {name: value}
        self.values |= changed
        for parameter in value.parameters:
            self._users[parameter] |= dict.fromkeys(changed)


def _preferred(constraint: Constraint, scope: Scope) -> list[str]:
    """The parameters that stand alone on a side, the left one first."""
    sides = constraint.left, constraint.right
    values = [scope.labels.get(str(side.name)) for side in sides if isinstance(side, Symbol)]
    return [str(value.name) for value in values if isinstance(value, Symbol)]


@contextmanager
def _at(position: Position) -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        raise located(position, str(error)) from None
