"""What the names in a text of equations stand for, once its sizes are known."""

from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from operator import add, mul
from typing import NamedTuple

from gaussym.errors import unknown
from gaussym.expressions.families import flat_name
from gaussym.expressions.indices import Scope, index_value
from gaussym.expressions.tree import (
    Indexed,
    Node,
    Number,
    Position,
    Product,
    Sum,
    Symbol,
    children,
    located,
    rewritten,
)
from gaussym.model.declarations import Family
from gaussym.syntax.statements import Equation, Reference, Statement


class Member(NamedTuple):
    """A name with the values of its indices, if it has any."""

    name: str
    indices: tuple[int, ...]

    @classmethod
    def of(cls, reference: Reference, scope: Scope) -> "Member":
        indices = reference.indices if isinstance(reference, Indexed) else ()
        return cls(str(reference.name), tuple([index_value(x, scope) for x in indices]))

    def __str__(self) -> str:
        return f"{self.name}[{', '.join(map(str, self.indices))}]" if self.indices else self.name


class Namespace:
    """The variables and parameters of a model. No two spellings may share a flat name."""

    def __init__(self, statements: Sequence[Statement]) -> None:
        self.families: dict[str, list[Member]] = {
            str(x.target.name): [] for x in statements if isinstance(x, Equation)
        }
        self.variables: list[str] = []
        self.parameters: set[str] = set()
        self._rows: dict[Member, int] = {}
        self._spellings: dict[str, tuple[Member, Position | None]] = {}
        self._scope: Scope | None = None
        self._resolved: dict[int, tuple[Node, Node]] = {}

    def is_variable(self, reference: Reference) -> bool:
        return reference.name in self.families

    def define(self, target: Reference, scope: Scope) -> None:
        """Give the variable on an equation's left side the next row."""
        member = Member.of(target, scope)
        name = self.claim(member, target.position)
        if member in self._rows:
            first = self._spellings[name][1]
            raise located(
                target.position,
                f"{member} is defined twice by this range; put each index on the left side, "
                "so that no two passes name one variable"
                if first == target.position
                else f"{member} is defined twice, first {_line(first)}; keep one equation for it",
            )
        self._rows[member] = len(self.variables)
        self.variables.append(name)
        self.families[member.name].append(member)

    def row(self, reference: Reference, scope: Scope) -> int:
        """The row of a variable."""
        member = Member.of(reference, scope)
        if member not in self._rows:
            self.claim(member, reference.position)
            raise located(reference.position, self._undefined(member))
        return self._rows[member]

    def rows(self, reference: Reference, scope: Scope) -> list[int]:
        """The row of a variable, or the rows of all the variables that have this bare name."""
        if isinstance(reference, Symbol) and self.is_variable(reference):
            return [self._rows[member] for member in self.families[str(reference.name)]]
        return [self.row(reference, scope)]

    def indexed(self) -> dict[str, Family]:
        """The variables that have indices, by their family and in the order of their indices."""
        return {
            name: {x.indices: self.variables[self._rows[x]] for x in sorted(members) if x.indices}
            for name, members in self.families.items()
            if any(x.indices for x in members)
        }

    def members(self, family: Symbol) -> list[Node]:
        """A reference to each variable of a family."""
        return [
            Indexed(x.name, tuple(Number(Fraction(i)) for i in x.indices), family.position)
            if x.indices
            else family
            for x in self.families[str(family.name)]
        ]

    def parameter_families(self) -> dict[str, list[str]]:
        """The parameters that have been read, by the name that the text gives them."""
        families: dict[str, list[str]] = {}
        for name, (member, _) in self._spellings.items():
            if name in self.parameters:
                families.setdefault(member.name, []).append(name)
        return families

    def resolved(self, node: Node, scope: Scope) -> Node:
        """A tree without variables, with a[t] as a3, and with numbers for indices and sizes."""
        if isinstance(node, Number):
            return node
        if not isinstance(node, Symbol | Indexed):
            # A factor of a sum stands in each of its terms, and stays one object there.
            if scope is not self._scope:
                self._scope, self._resolved = scope, {}
            if id(node) not in self._resolved:
                changed = rewritten(node, lambda child: self.resolved(child, scope))
                self._resolved[id(node)] = node if changed is node else _folded(changed), node
            return self._resolved[id(node)][0]
        if isinstance(node, Symbol):
            if node.name in scope:
                return Number(Fraction(scope[str(node.name)]), node.position)
            if node.name in self.parameters and not self._spellings[str(node.name)][0].indices:
                return node  # a shortcut: this spelling has claimed its name before
        name = self.claim(Member.of(node, scope), node.position)
        self.parameters.add(name)
        return node if isinstance(node, Symbol) else Symbol(name, node.position)

    def claim(self, member: Member, position: Position | None) -> str:
        """The member's flat name, unless another spelling has it."""
        name = flat_name(*member)
        other, first = self._spellings.setdefault(name, (member, position))
        if other != member:
            raise located(
                position,
                f"{member} and {other} ({_line(first)}) would both be named {name}; write {other} "
                "if they are the same, or else rename one",
            )
        return name

    def _undefined(self, member: Member) -> str:
        if member.name not in self.families:
            return (
                f"{unknown('variable', member.name, list(self.families))} "
                "(a variable needs an equation)"
            )
        family = self.families[member.name]
        if not family:
            return f"{member} is not defined: the range of {member.name} is empty; raise its size"
        alike = sorted(x for x in family if len(x.indices) == len(member.indices))
        if not alike:
            return (
                f"{member} has the wrong number of indices for the variable {member.name}; "
                f"write it like {family[0]}, or give a parameter another name"
            )
        extent = f"runs from {alike[0]} to {alike[-1]}" if alike[1:] else f"has only {alike[0]}"
        return (
            f"{member} is outside its family, which {extent}; give {member} an equation, "
            "or change the index or the range"
        )


def _folded(node: Node) -> Node:
    """A sum or product of numbers as one, which makes r^(t - s) a plain power and quick to read."""
    parts = children(node)
    values = [part.value for part in parts if isinstance(part, Number)]
    if isinstance(node, Sum | Product) and len(values) == len(parts):
        return Number(reduce(add if isinstance(node, Sum) else mul, values), node.position)
    return node


def _line(position: Position | None) -> str:
    return f"on line {position.line}" if position else "earlier"
