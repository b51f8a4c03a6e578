"""Formulas in the form of the current style. Those printed together share the search's work."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeAlias

from gaussym.expressions.formula import Formula
from gaussym.expressions.tree import Node, Symbol, walk
from gaussym.printing.style import current_style

SCREEN_TERMS = 1_500
PAGE_FORMULAS = 60
MAX_PAGES = 10
READABLE_TERMS = 6 * SCREEN_TERMS
FEW_NAMES = 8

Search: TypeAlias = Callable[[list[Formula]], list[Node]]

Formed: TypeAlias = Node | Formula
"""A formula as the tree of its short form, or in lowest terms."""


def in_form(formulas: Iterable[Formula], search: Search, most: int | None = None) -> list[Formed]:
    """The formulas, of which the `search` shortens the smallest first.

    They get the work of several pages, but of one if sums are to be cut to `most` terms, or if
    there is more than anyone would read. What is left stays in lowest terms.
    """
    formulas = list(formulas)
    if current_style().form == "expanded":
        return list(formulas)
    whole = most is None
    distinct = sorted({id(x): x for x in formulas}.values(), key=lambda x: x.term_count)
    pages = _pages(distinct, PAGE_FORMULAS if whole else len(distinct))
    trees: dict[int, Node] = {}
    terms = sum(x.term_count for x in distinct if x.term_count <= SCREEN_TERMS)
    is_read = whole and terms <= READABLE_TERMS
    for page in islice(pages, MAX_PAGES if is_read else 1):
        trees |= zip(map(id, page), search(page), strict=True)
    chosen = {id(x): briefer(trees.get(id(x)), x, most) for x in distinct}
    return [chosen[id(x)] for x in formulas]


def briefer(tree: Node | None, formula: Formula, most: int | None) -> Formed:
    """The tree, unless the formula is briefer once it is cut. Cutting does little for a tree."""
    if tree is None or most is None:
        return tree or formula
    kept = sum(len(monomial) + 1 for side in formula for monomial, _ in side[:most])
    names = sum(isinstance(node, Symbol) for node in walk(tree))
    return tree if names <= max(kept, FEW_NAMES) else formula


def _pages(formulas: list[Formula], most: int) -> Iterator[list[Formula]]:
    """Runs of at most so many formulas. Those of one term cost nothing and are not counted."""
    page: list[Formula] = []
    terms = count = 0
    for formula in formulas:
        if (size := formula.term_count) > SCREEN_TERMS:
            break
        if terms + size > SCREEN_TERMS or count == most:
            yield page
            page, terms, count = [], 0, 0
        page.append(formula)
        terms, count = terms + size, count + (size > 2)
    if page:
        yield page
