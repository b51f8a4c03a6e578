"""The rows that the user wrote: one for each pair of variables, with its modifiers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TypeVar

from gaussym.algebra.expression import (
    MINUS_ONE,
    Apply,
    Node,
    Number,
    Position,
    Product,
    Symbol,
    located,
)
from gaussym.syntax.lavaan.grammar import Quoted, Relation, factors
from gaussym.syntax.trees import walk

T = TypeVar("T")

ZERO, ONE = Number(Fraction(0)), Number(Fraction(1))
_MISSING = ("NA", "NA_real_", "NaN")
"""R's missing values, which free a parameter."""


@dataclass(frozen=True, slots=True)
class Row:
    """A row of lavaan's parameter table. An intercept has the op ~1 and no rhs.

    `fixed` is its value if it has one, `freed` says that it was written with NA*, and `marker`
    that it is a first loading which the defaults fixed. A default row has no position.
    """

    lhs: str
    op: str
    rhs: str
    position: Position | None = None
    label: str | None = None
    fixed: Node | None = None
    start: Node | None = None
    freed: bool = False
    marker: bool = False

    @property
    def key(self) -> tuple[str, ...]:
        """What the row is about; a ~~ b and b ~~ a are one."""
        pair = self.lhs, self.rhs
        return self.op, *(sorted(pair) if self.op == "~~" else pair)

    def __str__(self) -> str:
        return f"{self.lhs} ~ 1" if self.op == "~1" else f"{self.lhs} {self.op} {self.rhs}"


def written_rows(relations: Iterable[Relation]) -> Iterator[Row]:
    """A row for each variable on the left and each on the right."""
    seen: dict[tuple[str, ...], Row] = {}
    for relation in relations:
        for lhs in dict.fromkeys(map(_left_variable, relation.left)):
            for row in _rows(lhs, relation):
                if (first := seen.setdefault(row.key, row)) is row:
                    yield row
                # lavaan lets pass one kind of repeat: a covariance, in the same order.
                elif row.op != "~~" or row.lhs == row.rhs or _bare(row) != _bare(first):
                    raise located(
                        row.position,
                        f"{row} is already written{on_line(first)}; write it once, and repeat "
                        "the term to combine modifiers, as in y ~ 0.5*x + b*x",
                    )


def on_line(row: Row) -> str:
    return f" on line {row.position.line}" if row.position else ""


def _bare(row: Row) -> Row:
    return replace(row, position=None)


def _rows(lhs: str, relation: Relation) -> Iterable[Row]:
    if relation.op == "=~" and relation.terms == (ZERO,):
        # lavaan's way to hold a factor without indicators, on which its defaults rest.
        return [Row(lhs, "=~", lhs, relation.terms[0].position, fixed=ZERO)]
    rows: dict[str, Row] = {}
    for term in relation.terms:
        *modifiers, last = factors(term)
        if relation.op == "~" and term == ZERO:
            modifiers, last = [ZERO], ONE
        op, rhs = _right_variable(last, relation.op)
        if modifiers and modifiers[0] is MINUS_ONE:
            raise located(term.position, f"write a value in place of the sign, as in -1*{rhs}")
        if rhs == lhs and op != "~~":
            role = "an indicator" if op == "=~" else "a predictor"
            raise located(last.position, f"{lhs} cannot be {role} of itself; delete this term")
        row = rows.get(rhs) or Row(lhs, op, rhs, term.position)
        rows[rhs] = _modified(row, modifiers, term.position) if modifiers else row
    return rows.values()


def _left_variable(node: Node) -> str:
    if name := _variable(node):
        return name
    raise located(
        node.position,
        "the left side takes only names of variables, joined by +; modifiers go on the right",
    )


def _right_variable(node: Node, op: str) -> tuple[str, str]:
    """The row's op and rhs."""
    if name := _variable(node):
        return op, name
    if op == "~" and node == ONE:
        return "~1", ""
    if isinstance(node, Number):
        raise located(
            node.position,
            "a number stands where a variable should; write 5*x for a fixed coefficient, "
            "y ~ 5*1 for a fixed intercept, or f =~ 0 alone for a factor without indicators",
        )
    raise located(
        node.position,
        "a term must end in the name of one variable, without quotes, as in b*x; "
        "a function of variables is not linear",
    )


def _variable(node: Node) -> str | None:
    if isinstance(node, Symbol) and type(node.name) is str and node.name not in _MISSING:
        return node.name
    return None


def _modified(row: Row, modifiers: list[Node], where: Position | None) -> Row:
    """The row with one more term's modifiers."""
    numbers, labelled = [], False
    for modifier in map(_single, modifiers):
        match modifier:
            case Symbol(name) if name in _MISSING and not isinstance(name, Quoted):
                row = replace(row, freed=True)
            case Symbol("Inf"):
                raise located(modifier.position, "a value must be finite, not Inf")
            case Symbol(name) | Apply("label" | "equal", (Symbol(name),)):
                if labelled:
                    raise located(where, "a term takes one label; write a product with ==")
                label = _only(row.label, str(name) or row.label, f"{row} has two labels", where)
                row, labelled = replace(row, label=label), True
            case Apply("label" | "equal" as function):
                raise located(where, f'{function}() takes text in quotes, as in {function}("b")')
            case Apply("start", (value,)):
                start = _only(row.start, _number(value), f"{row} has two start values", where)
                row = replace(row, start=start)
            case _:
                numbers.append(_number(modifier))
    if numbers and labelled:
        raise located(
            where,
            "a number times a label has two readings. For a fixed value with a label write "
            "0.5*x + b*x; for a multiple of b write k*x, and k == 0.5*b on a line of its own",
        )
    if numbers:
        value = Product(tuple(numbers), where) if numbers[1:] else numbers[0]
        row = replace(row, fixed=_only(row.fixed, value, f"{row} has two values", where))
    if row.fixed and (row.freed or row.start not in (None, row.fixed)):
        raise located(where, f"{row} has a fixed value, and NA or a start value too; keep one")
    return row


def _single(modifier: Node) -> Node:
    """A modifier without c(), which holds an entry for each group."""
    match modifier:
        case Apply("c" | "start" | "label" | "equal" as function, arguments):
            if len(arguments) > 1:
                raise located(
                    modifier.position,
                    f"groups are not supported, and {function}(…, …) has an entry for each; keep "
                    "one group's entry, and write a decimal with a point, as in 0.5",
                )
            entry = _single(arguments[0])
            return entry if function == "c" else replace(modifier, arguments=(entry,))
    return modifier


def _number(node: Node) -> Node:
    for part in walk(node):
        if isinstance(part, Symbol):
            raise located(
                part.position,
                f"a modifier is a number or one label, not a formula in {part.name}; give the "
                "term a label k of its own, and constrain it on another line, as in k == -2*b",
            )
    return node


def _only(old: T | None, new: T | None, fault: str, where: Position | None) -> T | None:
    if old is not None and old != new:
        raise located(where, f"{fault}; keep one")
    return new
