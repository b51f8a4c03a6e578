"""Definitions (:=) as formulas in the free parameters, and constraints (==) solved away."""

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

    This is elimination and back substitution. Constraints that need no division by a parameter
    go first, since they may make the others simple: b == 1 turns a*b == 0 into a == 0.
    """
    gaps = [(c, scope.evaluate(Sum((c.left, negative(c.right))), c.position)) for c in constraints]
    solved: dict[str, Scalar] = {}
    sources: dict[str, Position] = {}
    pending, may_divide = gaps, False
    while pending:
        waiting = []
        for constraint, gap in steps(pending, "constraints"):
            with _at(constraint.position):
                if not (rest := _reduced(gap, solved).numerator):
                    continue
                root = _root(rest, _preferred(constraint, scope), may_divide)
            if root:
                name, value = root
                solved[name], sources[name], may_divide = value, constraint.position, False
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
    for name in reversed(sources):
        with _at(sources[name]):
            solved[name] = _reduced(solved[name], solved)
    for constraint, gap in gaps:
        with _at(constraint.position):
            _reduced(gap, solved)  # a later constraint may have made a denominator 0
    return solved


def _reduced(x: Scalar, solved: Mapping[str, Scalar]) -> Scalar:
    """x without solved parameters. The value of one holds only those solved after it."""
    while values := {name: solved[name] for name in x.parameters if name in solved}:
        x = x.subs(values)
    return x


def _root(x: Scalar, preferred: Sequence[str], may_divide: bool) -> tuple[str, Scalar] | None:
    """A parameter p, and the value of it at which a polynomial c·p + r is 0.

    −r/c is the whole solution only if c and r have no common factor.
    """
    if not (names := x.parameters):
        raise ModelError(
            "this constraint cannot hold: it contradicts itself, another constraint or a fixed "
            "value (a first loading is fixed unless it has NA*); change or delete it"
        )
    for name in dict.fromkeys([*(name for name in preferred if name in names), *names[::-1]]):
        slope = x.diff(name)
        if name in slope.parameters or (slope.parameters and not may_divide) or not slope:
            continue
        value = Symbol(name) - x / slope
        if name not in value.parameters and not (slope / value.denominator).parameters:
            return name, value
    return None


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
