"""Turn a form into a tree, with the signs and the order in which people write it."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from gaussym.algebra.short import monomials
from gaussym.algebra.short.forms import Bracket, Form
from gaussym.expressions.formula import Generator, Monomial, ordered
from gaussym.expressions.tree import Node, Sum, product_tree

# By custom these letters are counts, and so exceed 1: one writes n − 1, but 1 − r.
_COUNT = re.compile(r"[kmnJKNT](_?\d+|_\w+)?")

# These are data, from which a mean is subtracted: y − mu.
_DATUM = re.compile(r"[xyz](b|bar|_?\d+|_obs)?")

Powers: TypeAlias = list[tuple[Node, int]]


class _Name(NamedTuple):
    """A power of a generator. These sort by name, with the powers rising."""

    rank: int
    height: int
    is_count: bool
    is_datum: bool
    generator: Generator
    is_below: bool


class _Term(NamedTuple):
    """A product whose sums are in order.

    `inside` has its names at every depth, and `first` those of the simplest term that it would
    have if it were multiplied out. Both are sorted.
    """

    number: Fraction
    names: list[_Name]
    sums: list[tuple[list[_Term], int]]
    inside: list[_Name]
    first: list[_Name]

    def negative(self) -> _Term:
        return _Term(-self.number, *self[1:])


def tree(form: Form, variables: Monomial, write: Callable[[Monomial], Powers]) -> Node:
    """The tree of a form in these variables, whose products of powers `write` turns into trees.

    It starts with a minus only if no bracket can well take the sign.
    """
    ranks = {g: rank for rank, g in enumerate(ordered(g for g, _ in variables))}
    names = [
        _Name(ranks[g], k, _is_named(g, _COUNT), _is_named(g, _DATUM), g, False)
        for g, k in variables
    ]
    if form.is_sum:
        terms = _terms(form.brackets[0][0], names)
        return _sum(terms if form.ratio.top > 0 else _negatives(terms), write)
    return _product(_positive(_term(form, names), eager=True), write)


def _is_named(g: Generator, pattern: re.Pattern[str]) -> bool:
    return isinstance(g, str) and bool(pattern.fullmatch(g))


# Order


def _term(form: Form, variables: Sequence[_Name]) -> _Term:
    top, up, bottom, down = form.ratio
    names = sorted(
        _Name(name.rank, name.height * k, name.is_count, name.is_datum, name.generator, is_below)
        for monomial, is_below in ((up, False), (down, True))
        for variable, k in monomials.exponents(monomial)
        for name in [variables[variable]]
    )
    sums = []
    for bracket, k in form.brackets:
        terms = _terms(bracket, variables)
        if _is_reversed(terms):
            terms, top = _negatives(terms), -top if k % 2 else top
        sums.append((terms, k))
    sums.sort(key=lambda pair: _sum_order(pair[0]))
    inner = [name for terms, _ in sums for term in terms for name in term.inside]
    first = [name for terms, k in sums if k > 0 for name in _simplest(terms).first * min(k, 2)]
    return _Term(Fraction(top, bottom), names, sums, sorted(names + inner), sorted(names + first))


def _terms(bracket: Bracket, variables: Sequence[_Name]) -> list[_Term]:
    terms = [_term(form, variables) for form in bracket.terms]
    if len(terms) > 2 and _is_binary_form(terms):
        return sorted(terms, key=lambda term: (term.names[0].rank, -term.names[0].height))
    return sorted(terms, key=_term_order)


def _is_binary_form(terms: list[_Term]) -> bool:
    """Whether the terms have one degree in two names, and so go as in s² + 3·s·t + t²."""
    if any(term.sums or any(name.is_below for name in term.names) for term in terms):
        return False
    ranks = {name.rank for term in terms for name in term.names}
    return len(ranks) == 2 and len({_degree(term.names) for term in terms}) == 1


def _term_order(term: _Term) -> tuple[bool, list[_Name], int, list[_Name]]:
    """A number first, fractions over sums last, and otherwise by name, counts aside: s + n·t."""
    others = [name for name in term.inside if not name.is_count]
    return any(k < 0 for _, k in term.sums), others, len(term.inside), term.inside


def _sum_order(terms: list[_Term]) -> tuple[int, list[list[_Name]], list[Fraction]]:
    """Short sums first, then by name, and 1 − a before 1 + a."""
    inside = [term.inside for term in terms]
    return sum(map(len, inside)), inside, [term.number for term in terms]


# Signs


def _negatives(terms: list[_Term]) -> list[_Term]:
    return [term.negative() for term in terms]


def _balance(terms: list[_Term]) -> int:
    """How many more of the terms are added than subtracted."""
    return sum(1 if term.number > 0 else -1 for term in terms)


def _is_about_counts(terms: list[_Term]) -> bool:
    """Whether this is a number and multiples of counts, such as n² − 1."""
    names = (name for term in terms for name in term.inside)
    return not terms[0].inside and all(name.is_count and not name.is_below for name in names)


def _is_count_less_others(terms: list[_Term]) -> bool:
    """Whether this is a count less a number and plain names, such as n − p − 1, or its negative."""
    if len(terms) < 3 or terms[0].inside or any(t.sums or _degree(t.names) > 1 for t in terms):
        return False
    opposed = [term.names[0] for term in terms if term.number * terms[0].number < 0]
    is_linear = not any(name.is_below for term in terms for name in term.names)
    return is_linear and len(opposed) == 1 and opposed[0].is_count


def _has_fixed_sign(terms: list[_Term]) -> bool:
    return _is_about_counts(terms) or _is_count_less_others(terms)


def _is_reversed(terms: list[_Term]) -> bool:
    """Whether the negative of this sum is the usual way to write it."""
    if _is_count_less_others(terms):
        return terms[0].number > 0
    if _is_about_counts(terms):
        return terms[-1].number < 0
    if not terms[0].inside and abs(terms[0].number) == 1:
        return terms[0].number < 0
    return _simplest(terms).number < 0


def _simplest(terms: list[_Term]) -> _Term:
    """The term that is added if any is: y in y − b·x, and v·w in v·w − c²."""

    def complexity(term: _Term) -> tuple[int, bool, bool, Fraction, int, list[_Name]]:
        has_square, first = any(k > 1 for _, k in term.sums), term.first
        is_datum = len(term.inside) == 1 and term.inside[0].is_datum
        return _degree(first), has_square, not is_datum, abs(term.number), -len(first), first

    return min(terms, key=complexity)


def _degree(names: list[_Name]) -> int:
    return sum(name.height for name in names)


def _taker(term: _Term, eager: bool) -> int | None:
    """The place of a difference that may be turned round to change the term's sign.

    n − 1 stays as it is. So does 1 − a, unless it is above the bar and the need is `eager`.
    """
    choices = []
    for place, (terms, k) in enumerate(term.sums):
        if k % 2 == 0 or _has_fixed_sign(terms):
            continue
        has_difference = eager and k > 0 and any(_taker(t, eager) is not None for t in terms)
        if abs(_balance(terms)) == len(terms) and not has_difference:
            continue
        from_one = not terms[0].inside and terms[0].number == 1
        if k > 0 and (eager or (not from_one and _balance(terms) <= 0)):
            choices.append((from_one, False, place))
        elif eager and not from_one and len(terms) == 2 and _degree(terms[-1].inside) <= 1:
            choices.append((False, True, place))
    return min(choices)[-1] if choices else None


def _positive(term: _Term, eager: bool) -> _Term:
    """The same term without its minus, if one of its differences can take that."""
    if term.number > 0 or (place := _taker(term, eager)) is None:
        return term
    sums = list(term.sums)
    sums[place] = _negatives(sums[place][0]), sums[place][1]
    return term._replace(number=-term.number, sums=sums)


# Trees


def _sum(terms: list[_Term], write: Callable[[Monomial], Powers]) -> Node:
    if _has_fixed_sign(terms):
        terms = [*terms[1:], terms[0]]
    # 1 + r·(p − 1) has one minus sign less than 1 − r·(1 − p).
    eager = len(terms) == 2 and not terms[0].inside and _has_linear_differences(terms[1])
    terms = [_positive(term, eager) for term in terms]
    if all(term.number < 0 for term in terms):
        terms = [_positive(term, eager=True) for term in terms]
    first = next((i for i, term in enumerate(terms) if term.number > 0), 0)
    end = next((i for i in range(first, len(terms)) if terms[i].number < 0), len(terms))
    terms = terms[first:end] + terms[:first] + terms[end:]
    sources = _sources(terms)
    return Sum(tuple(_product(term, write, sources) for term in terms))


def _has_linear_differences(term: _Term) -> bool:
    return all(k <= 2 and _degree(t.inside) <= 1 for terms, k in term.sums for t in terms)


def _sources(terms: list[_Term]) -> list[_Name]:
    """If the sum is of weights times names that come later in the alphabet, those names."""
    if any(k < 0 for term in terms for _, k in term.sums):
        return []
    if not all(term.names and term.names[-1] == term.inside[-1] for term in terms):
        return []
    return [term.names[-1] for term in terms if len(term.names) == 1]


def _product(
    term: _Term, write: Callable[[Monomial], Powers], sources: Sequence[_Name] = ()
) -> Node:
    """Names come before sums, but a source after its weight, and a name after n − 1."""
    only_counts = bool(term.sums) and all(_is_about_counts(terms) for terms, _ in term.sums)
    late = [x for x in term.names if x in sources or (only_counts and not x.is_count)]
    late = late if term.sums else []
    early = [name for name in term.names if name not in late]
    before, after = (
        write(tuple((x.generator, -x.height if x.is_below else x.height) for x in names))
        for names in (early, late)
    )
    sums = [(_sum(terms, write), k) for terms, k in term.sums]
    return product_tree(term.number, before + sums + after)
