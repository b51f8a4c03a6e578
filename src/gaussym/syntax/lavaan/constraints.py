"""Definitions (:=) as formulas in the free parameters, and constraints (==) solved away."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from gaussym.algebra import BackendLike, Scalar
from gaussym.errors import ModelError, TooLargeError, unknown
from gaussym.expressions.tree import Node, Position, Sum, Symbol, located, negative, symbols
from gaussym.resources.progress import steps
from gaussym.syntax.abbreviations import Abbreviations
from gaussym.syntax.lavaan.functions import translated
from gaussym.syntax.lavaan.grammar import Constraint
from gaussym.syntax.lavaan.rows import with_pi
from gaussym.syntax.statements import Definition

_MARKER = " (a first loading is fixed unless it has NA*, or with std_lv=True)"


class LabelScope:
    """The labels, each with its value in the parameters, and the definitions that use them."""

    def __init__(
        self, labels: Mapping[str, Node], definitions: Sequence[Definition], backend: BackendLike
    ) -> None:
        self.labels, self.backend = labels, backend
        # As in lavaan, the last definition of a name holds. `a := a` only asks to be shown.
        self._defined = {d.name: d for d in definitions if d.value != Symbol(d.name)}
        values = {name: d.value for name, d in self._defined.items() if name not in labels}
        self._abbreviations = Abbreviations(values)

    def definitions(self) -> tuple[dict[str, Scalar], dict[str, str]]:
        """The definitions that have a formula, and for each of the others, why it has none."""
        formulas, reasons = {}, {}
        for name in self._defined:
            try:
                formulas[name] = self._evaluate(Symbol(name))
            except _NoFormulaError as error:
                reasons[name] = str(error)
        return formulas, reasons

    def evaluate(self, node: Node, position: Position | None) -> Scalar:
        try:
            return self._evaluate(node)
        except _NoFormulaError as error:
            raise located(position, f"{error}; change or delete this constraint") from None

    def _evaluate(self, node: Node) -> Scalar:
        node = self._abbreviations.expanded(node)
        with _formula_expected():
            node = translated(node if "pi" in self.labels else with_pi(node))
        used = symbols(node)
        for name, symbol in used.items():
            if name in self._defined:
                raise _NoFormulaError(f"{name} is both a label and a definition")
            if name not in self.labels:
                # lavaan's own labels, such as .p1., would crowd out the user's.
                known = [x for x in (*self.labels, *self._defined) if not x.startswith(".p")]
                hint = unknown("label", name, known)
                raise located(symbol.position, f"{hint} (label a term as in y ~ b*x)")
        with _formula_expected():
            formula = Scalar(node, self.backend)
            return formula.subs({x: self.labels[x] for x in used if self.labels[x] != used[x]})


class _NoFormulaError(Exception):
    pass


@contextmanager
def _formula_expected() -> Iterator[None]:
    try:
        yield
    except (ModelError, TooLargeError) as error:
        raise _NoFormulaError(re.sub(r"^line \d+, column \d+: |;.*", "", str(error))) from None


def solve(constraints: Sequence[Constraint], scope: LabelScope) -> dict[str, Scalar]:
    """The parameters that the constraints remove, as formulas in those that stay.

    This is elimination and back substitution. Constraints that need no division by a parameter
    go first, since they may make the others simple: b == 1 turns a*b == 0 into a == 0.
    """
    gaps = [(c, scope.evaluate(Sum((c.left, negative(c.right))), c.position)) for c in constraints]
    solved: dict[str, Scalar] = {}
    sources: dict[str, Position | None] = {}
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
                constraint, gap = waiting[0]
                advice = _advice(_reduced(gap, solved).numerator, scope)
                raise located(constraint.position, advice)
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
            f"value{_MARKER}; change or delete it"
        )
    for name in dict.fromkeys([*(name for name in preferred if name in names), *names[::-1]]):
        slope = x.diff(name)
        if name in slope.parameters or (slope.parameters and not may_divide) or not slope:
            continue
        value = Symbol(name) - x / slope
        if name not in value.parameters and not (slope / value.denominator).parameters:
            return name, value
    return None


def _advice(x: Scalar, scope: LabelScope) -> str:
    """What to write in place of x == 0, which has no single solution: one of its solutions."""
    fault = (
        "this constraint cannot be solved for one parameter linearly: it is linear in none, or "
        "has separate solutions"
    )
    # A label says more than .p1. does, so it comes last and wins.
    spelling = {str(x.name): Symbol(k) for k, x in scope.labels.items() if isinstance(x, Symbol)}
    x = x.subs({name: spelling[name] for name in x.parameters if name not in scope.labels})
    for name in reversed(x.parameters):
        slope, at_zero = x.diff(name), {name: 0}
        if name in (curvature := slope.diff(name)).parameters or not slope:
            continue
        b, c = slope.subs(at_zero), x.subs(at_zero)
        if not curvature:
            return f"{fault}; write the one that you mean, such as {name} == {-c / b}"
        middle = -b / curvature
        try:
            root = middle + (middle**2 - 2 * c / curvature).apply("sqrt")
        except ModelError:
            return (
                f"this constraint cannot hold for a range of real values{_MARKER}; change or "
                "delete it"
            )
        return f"{fault}; write the one that you mean, such as {name} == {root}"
    return f"{fault}; write the one that you mean with a label alone on the left, as a == 2^(1/3)"


def _preferred(constraint: Constraint, scope: LabelScope) -> list[str]:
    """The parameters that stand alone on a side, the left one first."""
    sides = constraint.left, constraint.right
    values = [scope.labels.get(str(side.name)) for side in sides if isinstance(side, Symbol)]
    return [str(value.name) for value in values if isinstance(value, Symbol)]


@contextmanager
def _at(position: Position | None) -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        raise located(position, str(error)) from None
