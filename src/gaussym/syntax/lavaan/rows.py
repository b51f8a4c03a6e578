"""The rows that the user wrote: one for each pair of variables, with its modifiers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

from gaussym.expressions.tree import (
    MINUS_ONE,
    CallNode,
    Node,
    Number,
    Position,
    Power,
    Product,
    Symbol,
    located,
    rewritten,
    walk,
)
from gaussym.syntax.lavaan.grammar import Quoted, Relation, factors
from gaussym.syntax.lavaan.vectors import MISSING, entry, is_missing

ZERO, ONE = Number(Fraction(0)), Number(Fraction(1))


@dataclass(frozen=True, slots=True)
class Row:
    """A row of lavaan's parameter table. An intercept has the op ~1 and no rhs.

    `fixed` is its value if it has one, `freed` says that it was written with NA*, and `marker`
    that an option fixed it to set a factor's scale. A default row has no position. `group` counts
    from 0, and `named_in` is an earlier group if `group.equal` ties the row to that one's.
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
    group: int = 0
    named_in: int = 0

    @property
    def compact(self) -> str:
        """The row as lavaan spells it in `equal()` and `group.partial`."""
        return self.lhs + self.op + self.rhs

    @property
    def name(self) -> str:
        """The label, or else lavaan's own name, as in f=~x.g2. Rows of one name are equal."""
        return self.label or self.compact + (f".g{self.named_in + 1}" if self.named_in else "")

    @property
    def key(self) -> tuple[str, ...]:
        """What the row is about; a ~~ b and b ~~ a are one."""
        pair = self.lhs, self.rhs
        return self.op, *(sorted(pair) if self.op == "~~" else pair)

    def __str__(self) -> str:
        return f"{self.lhs} ~ 1" if self.op == "~1" else f"{self.lhs} {self.op} {self.rhs}"


WEIGHT = Row("group", "%", "w")
"""The row for the log of a group's sample size. It has no place in the group's equations."""


def written_rows(
    relations: Iterable[Relation], pi_is_label: bool = False, group: int = 0
) -> Iterator[Row]:
    """A row for each variable on the left and each on the right, as often as it is written."""
    for relation in relations:
        for lhs in dict.fromkeys(map(_left_variable, relation.left)):
            yield from (_row(lhs, relation.op, term, pi_is_label, group) for term in relation.terms)


def has_intercept(relation: Relation) -> bool:
    return relation.op == "~" and any(isinstance(factors(x)[-1], Number) for x in relation.terms)


def merged(rows: Iterable[Row]) -> list[Row]:
    """Each row once. A repeat adds its modifiers, which replace earlier ones of their kind.

    As in lavaan, a covariance that is repeated in the other order is ignored.
    """
    found: dict[tuple[str, ...], Row] = {}
    for row in rows:
        first = found.setdefault(row.key, row)
        if first is not row and first.lhs == row.lhs:
            value = row if row.fixed or row.freed else first
            found[row.key] = replace(
                first,
                label=first.label if row.label is None else row.label,
                start=row.start or first.start,
                fixed=value.fixed,
                freed=value.freed,
            )
    return list(found.values())


def _row(lhs: str, op: str, term: Node, pi_is_label: bool, group: int) -> Row:
    if op == "=~" and term == ZERO:
        # lavaan's way to hold a factor without indicators, on which its defaults rest.
        return Row(lhs, "=~", lhs, term.position, fixed=ZERO)
    *modifiers, last = (ZERO, ONE) if op == "~" and term == ZERO else factors(term)
    op, rhs = _right_variable(last, op)
    if modifiers and modifiers[0] is MINUS_ONE:
        raise located(term.position, f"write a value in place of the sign, as in -1*{rhs}")
    modifiers = [entry(modifier, group) for modifier in _with_quotients(modifiers)]
    if not pi_is_label:
        modifiers = list(map(with_pi, modifiers))
    row = _modified(Row(lhs, op, rhs, term.position), modifiers)
    if op == WEIGHT.op and row.key != WEIGHT.key:
        raise located(term.position, "% only labels the groups' weights, as in group % c(a, b)*w")
    if rhs == lhs and op != "~~" and row.fixed != ZERO:
        role = "an indicator" if op == "=~" else "a predictor"
        raise located(last.position, f"{lhs} cannot be {role} of itself; delete this term")
    return row


def with_pi(node: Node) -> Node:
    """The tree with R's constant for the name pi."""
    if node == Symbol("pi") and isinstance(node, Symbol) and not isinstance(node.name, Quoted):
        return CallNode("pi", (), node.position)
    return rewritten(node, with_pi)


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
            "y ~ 5*1 for a fixed intercept, or f =~ 0 for a factor without indicators",
        )
    raise located(
        node.position,
        "a term must end in the name of one variable, without quotes, as in b*x; "
        "a function of variables is not linear",
    )


def _variable(node: Node) -> str | None:
    if isinstance(node, Symbol) and type(node.name) is str and node.name not in MISSING:
        return node.name
    return None


def _modified(row: Row, modifiers: list[Node]) -> Row:
    """The row with the modifiers of its term."""
    for modifier in modifiers:
        match modifier:
            case Symbol() if is_missing(modifier):
                row = replace(row, fixed=None, freed=True)
            case Symbol("Inf"):
                raise located(modifier.position, "a value must be finite, not Inf")
            case Symbol(name) | CallNode("label" | "equal", (Symbol(name),)):
                if row.label:
                    raise located(
                        row.position,
                        f"a term takes one label; for a product write k*{row.rhs or 1}, and "
                        f"k == {row.label}*{name} on a line of its own",
                    )
                row = replace(row, label=str(name))
            case CallNode("label" | "equal" as function):
                raise located(
                    row.position, f'{function}() takes text in quotes, as in {function}("b")'
                )
            case CallNode("start", (value,)):
                row = replace(row, start=None if value == Symbol("NA") else _number(value))
            case CallNode("lower" | "upper" | "prior"):
                pass  # these limit or weigh the estimates, and change no formula
            case _ if row.fixed:
                row = replace(row, fixed=Product((row.fixed, _number(modifier)), row.position))
            case _:
                row = replace(row, fixed=_number(modifier), freed=False)
    return row


def _with_quotients(factors: list[Node]) -> list[Node]:
    """The modifiers among a term's factors: only * parts them, so 1/2*x has one."""
    modifiers: list[Node] = []
    for factor in factors:
        if modifiers and isinstance(factor, Power) and factor.exponent is MINUS_ONE:
            factor = Product((modifiers.pop(), factor), factor.position)
        modifiers.append(factor)
    return modifiers


def _number(node: Node) -> Node:
    for part in walk(node):
        if isinstance(part, Symbol):
            raise located(
                part.position,
                f"a modifier is a number or one label, not a formula in {part.name}; give the "
                "term a label k of its own, and constrain it on another line, as in k == -2*b",
            )
    return node
