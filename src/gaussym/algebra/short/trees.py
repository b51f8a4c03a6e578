"""The short forms of several formulas, found under one bound on the work."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import gcd
from typing import Any, NamedTuple

from gaussym.algebra.backend import Backend
from gaussym.algebra.short import forms, monomials, polynomials, reading_order
from gaussym.algebra.short.exponents import in_roots, joined_exponents, joined_roots
from gaussym.algebra.short.forms import Form
from gaussym.algebra.short.polynomials import Polynomial
from gaussym.algebra.short.products import Ratio
from gaussym.algebra.short.search import EFFORTS, Search
from gaussym.algebra.short.size import size
from gaussym.algebra.short.work import Work
from gaussym.expressions.formula import (
    ONE,
    Call,
    Formula,
    Generator,
    Monomial,
    Terms,
    negated,
    ordered,
    split_content,
)
from gaussym.expressions.tree import CallNode, Node, Number, Power, Sum, Symbol, product_tree
from gaussym.printing import notation

SCREEN_WORK = 160_000
"""The work for all that is printed at once."""

_MAX_BITS = 1000
_STEPS_PER_TERM = 50
"""The work of reading a term and of writing it as a tree."""


class _Shape(NamedTuple):
    """A formula with numbers for its generators. Formulas of one shape share one search."""

    above: Polynomial
    below: Polynomial


def short_trees(
    formulas: Iterable[Formula], backend: Backend[Any], steps: int = SCREEN_WORK
) -> list[Node]:
    """The short form of each formula. It depends on these formulas and `steps`, and nothing else.

    All the formulas are searched at one effort, the shortest first, before any is at the next.

    >>> import gaussym as gs
    >>> x = gs.Scalar("a^2 + 2*a*b + b^2")
    >>> short_trees([x.formula()], x.backend)[0].exponent.value
    Fraction(2, 1)
    """
    formulas = list(formulas)
    distinct = list(dict.fromkeys(formulas))
    writer = _Writer(Search(backend, Work(steps)))
    trees = dict(zip(distinct, writer.trees(distinct), strict=True))
    return [trees[formula] for formula in formulas]


class _Writer:
    def __init__(self, search: Search) -> None:
        self.search = search
        self._shapes: dict[Formula, tuple[_Shape, Monomial] | None] = {}
        self._rooted: dict[Formula, Formula] = {}
        self._forms: dict[_Shape, Form] = {}
        self._leaves: dict[Generator, Node] = {}
        self._powers: dict[tuple[Generator, int], Node] = {}

    def trees(self, formulas: Sequence[Formula]) -> list[Node]:
        search = self.search
        # Reading and writing may take half of the work, and the longest formulas go without.
        reading = Work(search.work.left // 2)
        search.work.spend(reading.left)
        pending = sorted(formulas, key=lambda x: x.term_count, reverse=True)
        while pending:
            formula = pending.pop()
            if formula not in self._shapes and reading.affords(
                _STEPS_PER_TERM * formula.term_count
            ):
                self._shapes[formula] = found = _shape(formula)
                for call, _ in found[1] if found else ():
                    pending += call.arguments if isinstance(call, Call) else ()
                if found and (rooted := in_roots(formula)):
                    self._rooted[formula] = rooted
                    pending.append(rooted)
        search.work.spend(-reading.left)
        shapes = dict.fromkeys(found[0] for found in self._shapes.values() if found)
        values = {x: search.factor(x.above).over(search.factor(x.below)) for x in shapes}
        for effort in EFFORTS:
            self._forms = {shape: search.whole(value, effort) for shape, value in values.items()}
            if search.work.is_spent:
                break
        groups: defaultdict[Polynomial, list[_Shape]] = defaultdict(list)
        for shape in shapes:
            groups[shape.below].append(shape)
        for group in groups.values():
            alike = search.alike(
                [values[x] for x in group], [self._forms[x] for x in group], effort
            )
            self._forms |= zip(group, alike, strict=True)
        return list(map(self._tree, formulas))

    def _tree(self, formula: Formula) -> Node:
        if not (found := self._shapes.get(formula)):
            return self._plain(formula)
        shape, variables = found
        form = self._forms[shape]
        if not any(isinstance(g, Call) for g, _ in variables):
            return reading_order.tree(_no_longer(form, shape), variables, self._written_powers)
        # The search counts a call as one name, so only the trees can tell which is shorter.
        choices = [reading_order.tree(form, variables, self._written_powers)]
        if formula in self._rooted and (found := self._shapes.get(self._rooted[formula])):
            shape, variables = found
            choices.append(reading_order.tree(self._forms[shape], variables, self._written_powers))
        return min(*map(joined_roots, choices), self._plain(formula), key=size)

    def _plain(self, formula: Formula) -> Node:
        """The expanded formula, with the term that divides its denominator taken out."""
        above, below = formula
        if below == ONE:
            return self._sum(above)
        sign = -1 if all(c < 0 for _, c in above) else 1
        content, monomial, rest = split_content(below)
        powers = [(self._leaf(g), -k) for g, k in monomial]
        powers += [] if rest == ONE else [(self._sum(rest), -1)]
        if len(above) > 1:
            numerator = self._sum(above if sign > 0 else negated(above))
            return product_tree(Fraction(sign, content), [(numerator, 1), *powers])
        ((monomial, c),) = above
        return product_tree(
            Fraction(c, content), [(self._leaf(g), k) for g, k in monomial] + powers
        )

    def _sum(self, terms: Terms) -> Node:
        nodes = [self._term(*term) for term in notation.reading_order(terms)]
        return Sum(tuple(nodes)) if nodes[1:] else nodes[0] if nodes else Number(Fraction(0))

    def _term(self, monomial: Monomial, coefficient: int) -> Node:
        for pair in monomial:
            if pair not in self._powers:
                self._powers[pair] = product_tree(1, [(self._leaf(pair[0]), pair[1])])
        return product_tree(coefficient, [(self._powers[pair], 1) for pair in monomial])

    def _written_powers(self, powers: Monomial) -> list[tuple[Node, int]]:
        return [(self._leaf(g), k) for g, k in joined_exponents(powers)]

    def _leaf(self, g: Generator) -> Node:
        if not isinstance(g, Call):
            return Symbol(g)
        if g not in self._leaves:
            arguments = tuple(map(self._tree, g.arguments))
            if g.function != "pow":
                self._leaves[g] = CallNode(g.function, arguments)
            elif g.root == 2:
                self._leaves[g] = CallNode("sqrt", arguments[:1])
            else:
                self._leaves[g] = Power(arguments[0], arguments[1])
        return self._leaves[g]


def _no_longer(form: Form, shape: _Shape) -> Form:
    """The form, or the expanded one if that is smaller: a form's cost is not quite its size."""
    if form.size() <= len(shape.above):
        return form
    number, monomial, rest = polynomials.primitive(shape.below)
    below = forms.product(Ratio(number, monomial)).times(forms.expanded(rest))
    return min(form, forms.expanded(shape.above).times(below.power(-1)), key=Form.size)


def _shape(formula: Formula) -> tuple[_Shape, Monomial] | None:
    """The formula's shape, and the power that each variable stands for; None if it is too large.

    If σ has even exponents only, the variable is σ². The denominator's generators come first, so
    that entries with one denominator share its search.
    """
    above, below = ({pair for monomial, _ in side for pair in monomial} for side in formula)
    units: dict[Generator, int] = {}
    for g, k in above | below:
        units[g] = gcd(units.get(g, 0), k)
    if (
        not formula.numerator
        or len(units) > monomials.MAX_VARIABLES
        or any(k > polynomials.MAX_DEGREE * units[g] for g, k in above | below)
        or any(c.bit_length() > _MAX_BITS for side in formula for _, c in side)
    ):
        return None
    lower = {g for g, _ in below}
    generators = sorted((g for g in ordered(units) if g in units), key=lambda g: g not in lower)
    variables = {g: variable for variable, g in enumerate(generators)}
    packed = {(g, k): monomials.power(variables[g], k // units[g]) for g, k in above | below}
    sides = (
        polynomials.from_terms({sum(map(packed.__getitem__, m)): c for m, c in side})
        for side in formula
    )
    return _Shape(*sides), tuple((g, units[g]) for g in generators)
