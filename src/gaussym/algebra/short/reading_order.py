"""Turn a form into a tree, with the signs and the order in which people write it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from gaussym.algebra.short import monomials
from gaussym.algebra.short.forms import Bracket, Form
from gaussym.expressions.tree import Node, Number, Power, Product, Sum, Symbol

# By custom these letters are counts, and so exceed 1: one writes n − 1, but 1 − r.
_COUNT = re.compile(r"[nkNKJT](_?\d+|_\w+)?")


class Leaf(NamedTuple):
    """A variable of the search: its place in the order of names, and its tree."""

    rank: int
    node: Node


class _Term(NamedTuple):
    """A product whose brackets are in order. `key` lists its variables' ranks and exponents."""

    number: Fraction
    powers: list[tuple[Leaf, int]]
    sums: list[tuple[list[_Term], int]]
    key: list[tuple[int, int]]

    def negative(self) -> _Term:
        return _Term(-self.number, *self[1:])


def tree(form: Form, leaves: Sequence[Leaf]) -> Node:
    """The tree of a form. It starts with a minus only if no bracket can well take the sign."""
    if form.is_sum:
        terms = _terms(form.brackets[0][0], leaves)
        return _sum(terms if form.ratio.top > 0 else [term.negative() for term in terms])
    return _product(_positive(_term(form, leaves), leading=True))


def _term(form: Form, leaves: Sequence[Leaf]) -> _Term:
    top, up, bottom, down = form.ratio
    powers = [(leaves[variable], k) for variable, k in monomials.exponents(up)]
    powers += [(leaves[variable], -k) for variable, k in monomials.exponents(down)]
    powers.sort(key=lambda pair: pair[0].rank)
    key = [(leaf.rank, abs(k)) for leaf, k in powers]
    sums = []
    for bracket, k in form.brackets:
        terms = _terms(bracket, leaves)
        if _is_reversed(terms):
            terms, top = [term.negative() for term in terms], -top if k % 2 else top
        sums.append((terms, k))
        key += [pair for term in terms for pair in term.key]
    sums.sort(key=lambda pair: (sum(len(t.key) for t in pair[0]), [t.key for t in pair[0]]))
    return _Term(Fraction(top, bottom), powers, sums, sorted(key))


def _terms(bracket: Bracket, leaves: Sequence[Leaf]) -> list[_Term]:
    """A number first, fractions over sums last, and otherwise by name with powers rising."""
    terms = [_term(form, leaves) for form in bracket.terms]
    return sorted(terms, key=lambda term: (any(k < 0 for _, k in term.sums), term.key))


def _is_reversed(terms: list[_Term]) -> bool:
    """Whether the negative of this sum is the usual way to write it."""
    if _is_about_counts(terms):
        return terms[-1].number < 0
    fixed = [term for term in terms if _taker(term, leading=False) is None] or terms
    if not fixed[0].key:
        return fixed[0].number < 0
    # What is subtracted tends to be the more complicated: y − b·x, and v·w − c².
    return min(fixed, key=lambda term: (_degree(term), -len(term.key))).number < 0


def _degree(term: _Term) -> int:
    return sum(k for _, k in term.key)


def _is_about_counts(terms: list[_Term]) -> bool:
    """Whether this is a number and powers of counts, such as n² − 1."""
    nodes = (leaf.node for term in terms for leaf, _ in term.powers)
    return (
        not terms[0].key
        and not any(term.sums for term in terms)
        and all(isinstance(x, Symbol) and _COUNT.fullmatch(str(x.name)) for x in nodes)
    )


def _taker(term: _Term, leading: bool) -> int | None:
    """The place of a difference that may be turned round to change the term's sign.

    1 − a² stays as it is, unless it is above the bar and the formula would start with a minus.
    So does 1 − a below the bar, and n − 1 anywhere.
    """
    choices = []
    for place, (terms, k) in enumerate(term.sums):
        if k % 2 == 0 or len({t.number > 0 for t in terms}) == 1 or _is_about_counts(terms):
            continue
        from_one = not terms[0].key and terms[0].number == 1
        is_linear = all(_degree(t) == 1 for t in terms[1:])
        if k > 0 and (leading or is_linear or not from_one):
            choices.append((from_one, False, place))
        elif not from_one and all(_degree(t) <= 1 for t in terms):
            choices.append((False, True, place))
    return min(choices)[-1] if choices else None


def _positive(term: _Term, leading: bool) -> _Term:
    """The same term without its minus, if one of its differences can take that."""
    if term.number > 0 or (place := _taker(term, leading)) is None:
        return term
    sums = list(term.sums)
    sums[place] = [t.negative() for t in sums[place][0]], sums[place][1]
    return _Term(-term.number, term.powers, sums, term.key)


def _sum(terms: list[_Term]) -> Node:
    terms = [_positive(term, leading=False) for term in terms]
    if not terms[0].key and terms[0].number < 0:
        terms = [*terms[1:], terms[0]]
    if all(term.number < 0 for term in terms):
        terms[0] = _positive(terms[0], leading=True)
    first = next((i for i, term in enumerate(terms) if term.number > 0), 0)
    return Sum(tuple(map(_product, [terms[first], *terms[:first], *terms[first + 1 :]])))


def _product(term: _Term) -> Node:
    powers = [(leaf.node, k) for leaf, k in term.powers]
    powers += [(_sum(terms), k) for terms, k in term.sums]
    return product_tree(term.number, powers)


def product_tree(number: Fraction | int, powers: Sequence[tuple[Node, int]]) -> Node:
    """The number, then the powers above the bar, then those below it."""
    factors = [
        base if k == 1 else Power(base, Number(Fraction(k)))
        for base, k in sorted(powers, key=lambda pair: pair[1] < 0)
    ]
    if number != 1 or not factors:
        factors.insert(0, Number(Fraction(number)))
    return factors[0] if len(factors) == 1 else Product(tuple(factors))
