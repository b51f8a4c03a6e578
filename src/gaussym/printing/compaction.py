"""Narrower ways to write a matrix: a factor in front, names for long parts, and one triangle."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import islice
from typing import TYPE_CHECKING, Generic, TypeAlias, TypeGuard, TypeVar, cast

from gaussym.errors import ModelError
from gaussym.expressions.tree import (
    Node,
    Number,
    Power,
    Product,
    Symbol,
    children,
    rewritten,
    symbols,
    walk,
)
from gaussym.printing.abbreviation import Shown
from gaussym.printing.notation import Notation, factors
from gaussym.printing.style import current_style

if TYPE_CHECKING:
    from gaussym.algebra import Matrix

T = TypeVar("T", covariant=True)

Cell: TypeAlias = tuple[int, int]
Powers: TypeAlias = dict[Node, Fraction]
"""A product, as the exponent of each base."""

# Lengths in characters. The shortest part that is worth a name is one like 1 + a^2.
LONG = 25
SHORTEST_NAMED = 7
SHORTEST_NAMED_ALONE = 12
MAX_NODES = 4_000
LETTERS = "sghqud"


@dataclass(frozen=True)
class Layout(Generic[T]):
    """A matrix as `factor` times the `cells`, in which the `named` parts stand as symbols."""

    cells: Mapping[Cell, T]
    factor: T | None = None
    named: Mapping[str, Node] = field(default_factory=dict)
    is_triangle: bool = False

    @property
    def is_plain(self) -> bool:
        return self.factor is None and not (self.named or self.is_triangle)


def layouts(
    matrix: Matrix, plain: Layout[Shown], compact: bool | None, skip: int = 0
) -> Iterator[Layout[Shown]]:
    """The ways to write a matrix, each of which asks more of the reader than the one before.

    With `compact`, even the first has the common factor out. `skip` is as for `free_letter`.
    """
    if compact and current_style().form == "expanded":
        raise ModelError(
            "a compact matrix is in the short form; leave out compact or --compact, or the form"
        )
    if compact is False or not _is_compactable(plain):
        yield plain
        return
    first = _factored(plain) if compact and matrix.shape[1] > 1 else plain
    yield first
    own = current_style().symbols
    names = (*matrix.accepted_parameters, *matrix.parameters, *own, *own.values())
    labels = (*(matrix.row_names or ()), *(matrix.column_names or ()))
    last = first
    for layout in _narrower(first, matrix.shape, free_letter([*names, *labels], skip)):
        if layout != last:
            yield (last := layout)


def free_letter(taken: Iterable[str], skip: int = 0) -> str:
    """A stem for the names of parts that looks like none of these names, with or without digits.

    >>> free_letter(["a", "v2"]), free_letter(["s_1"]), free_letter(["a"], skip=1)
    ('s', 'g', 'g')
    """
    stems = {name.rstrip("0123456789_{}") for name in taken}
    free = [letter for letter in LETTERS if letter not in stems]
    if skip < len(free):
        return free[skip]
    stem = "s" * (skip + 2)
    while stem in stems:
        stem += "s"
    return stem


def _is_compactable(layout: Layout[Shown]) -> TypeGuard[Layout[Node]]:
    """Whether the entries are trees, and few enough to compare. Mirrored ones count once."""
    cells = layout.cells
    if not all(isinstance(x, Node) for x in cells.values()):
        return False
    own = (x for (i, j), x in cells.items() if i <= j or x is not cells.get((j, i)))
    return next(islice(walk(*cast("Iterable[Node]", own)), MAX_NODES, None), None) is None


def _narrower(plain: Layout[Node], shape: tuple[int, int], letter: str) -> Iterator[Layout[Node]]:
    cells = plain.cells
    is_symmetric = shape[0] == shape[1] > 2 and all(
        cells.get((j, i)) == x for (i, j), x in cells.items()
    )
    yield (factored := _factored(plain))
    yield _with_repeats_named(factored, LONG, is_symmetric, letter)
    yield (layout := _with_repeats_named(factored, SHORTEST_NAMED, is_symmetric, letter))
    if is_symmetric:
        upper = {(i, j): x for (i, j), x in layout.cells.items() if i <= j}
        yield (layout := replace(layout, cells=upper, is_triangle=True))
    if min(shape) > 1:
        yield from _with_longest_named(layout, shape[1], letter)


def _factored(layout: Layout[Node]) -> Layout[Node]:
    """The layout with what all its entries share in front. Numbers stay where they are."""
    if len(layout.cells) < 2 or layout.factor is not None:
        return layout
    products = {cell: _powers(x) for cell, x in layout.cells.items()}
    if not (common := _common(list(products.values()))):
        return layout
    cells = {cell: _product(_divided(powers, common)) for cell, powers in products.items()}
    return replace(layout, cells=cells, factor=_product(common))


def _with_repeats_named(
    layout: Layout[Node], least: int, is_symmetric: bool, letter: str
) -> Layout[Node]:
    """Each sum or call of `least` characters that several entries hold gets a name, longest first.

    The factors that go with it everywhere come into the name too. So v·(1 + a²) is named, which is
    a variance, rather than 1 + a².
    """
    cells = {(i, j): x for (i, j), x in layout.cells.items() if i <= j or not is_symmetric}
    holders: defaultdict[Node, dict[Cell, None]] = defaultdict(dict)
    for cell, entry in cells.items():
        for part in walk(entry):
            if not (isinstance(part, Number | Product | Power) or _is_name(part)):
                holders[part][cell] = None
    lengths = {part: _length(part) for part, places in holders.items() if len(places) > 1}
    if max(lengths.values(), default=0) < least:
        return layout
    found: list[tuple[Cell, Symbol, Node]] = []
    for part in sorted(lengths, key=lambda x: (-lengths[x], len(holders[x]))):
        uses = {cell: list(_products_with(part, cells[cell])) for cell in holders[part]}
        places = [cell for cell, products in uses.items() if products]
        if len(places) < 2 or lengths[part] < least:
            continue
        products = [powers for cell in places for powers in uses[cell]]
        group = {part: Fraction(1)}
        if all(powers[part] == 1 for powers in products):
            # A definition holds no other name, so that it can be read on its own.
            marks = {mark.name for _, mark, _ in found}
            group = {x: e for x, e in _common(products).items() if marks.isdisjoint(symbols(x))}
        mark = Symbol(f"{letter}{len(found) + 1}")
        cells |= {cell: _marked(cells[cell], part, group, mark) for cell in places}
        found.append((min(places), mark, _product(group)))
    # The names are numbered in the order in which a reader meets them.
    found.sort(key=lambda item: item[0])
    names = {mark: f"{letter}{k}" for k, (_, mark, _) in enumerate(found, start=1)}
    cells = {cell: _renamed(x, names) for cell, x in cells.items()}
    if is_symmetric:
        cells |= {(j, i): x for (i, j), x in cells.items()}
    return replace(layout, cells=cells, named={names[mark]: body for _, mark, body in found})


def _with_longest_named(layout: Layout[Node], most: int, letter: str) -> Iterator[Layout[Node]]:
    """Names for the longest entries, which widen their columns: at most so many.

    Entries of one length are named together, since they tend to be of one kind.
    """
    lengths = {x: _length(x) for _, x in sorted(layout.cells.items(), key=lambda item: item[0])}
    for least in sorted(set(lengths.values()), reverse=True):
        long = [x for x, length in lengths.items() if length >= least]
        if least < SHORTEST_NAMED_ALONE or len(long) > most:
            return
        names = {x: f"{letter}{k}" for k, x in enumerate(long, start=len(layout.named) + 1)}
        cells = {cell: Symbol(names[x]) if x in names else x for cell, x in layout.cells.items()}
        named = {**layout.named, **{name: x for x, name in names.items()}}
        yield replace(layout, cells=cells, named=named)


def _products_with(part: Node, node: Node) -> Iterator[Powers]:
    """Each product in the node, at any depth, of which the part is a base."""
    powers = _powers(node)
    if part in powers:
        yield powers
    for base in powers:
        if base != part:
            for child in children(base):
                yield from _products_with(part, child)


def _marked(node: Node, part: Node, group: Powers, mark: Symbol) -> Node:
    """The node with the mark in the place of the part, and without the rest of its group."""
    others = {base: exponent for base, exponent in group.items() if base != part}
    powers = _powers(node)
    if part in powers:
        powers = _divided(powers, others)
    return _product(
        {
            mark if base == part else rewritten(base, lambda x: _marked(x, part, group, mark)): e
            for base, e in powers.items()
        }
    )


def _renamed(node: Node, names: Mapping[Symbol, str]) -> Node:
    if isinstance(node, Symbol):
        return Symbol(names[node]) if node in names else node
    node = rewritten(node, lambda child: _renamed(child, names))
    if not isinstance(node, Product):
        return node
    # The names among the factors change places with each other, to read s1·s2 and not s2·s1.
    order = {Symbol(name): k for k, name in enumerate(names.values())}
    named = iter(sorted((x for x in node.factors if x in order), key=order.__getitem__))
    return Product(tuple(next(named) if x in order else x for x in node.factors))


def _powers(node: Node) -> Powers:
    powers: Powers = {}
    for factor in factors(node):
        base, exponent = factor, Fraction(1)
        if isinstance(factor, Power) and isinstance(factor.exponent, Number):
            base, exponent = factor.base, factor.exponent.value
        # The factors of a denominator may stand in a product of their own.
        is_whole = isinstance(base, Product) and exponent.denominator == 1
        for inner, e in (_powers(base) if is_whole else {base: Fraction(1)}).items():
            powers[inner] = powers.get(inner, 0) + e * exponent
    return powers


def _product(powers: Powers) -> Node:
    parts = tuple(base if e == 1 else Power(base, Number(e)) for base, e in powers.items())
    return parts[0] if len(parts) == 1 else Product(parts)


def _common(products: list[Powers]) -> Powers:
    """The bases that are on the same side of the bar in all, each to its least exponent."""
    common: Powers = {}
    for base in products[0]:
        exponents = [powers.get(base, Fraction(0)) for powers in products]
        if not isinstance(base, Number) and (min(exponents) > 0 or max(exponents) < 0):
            common[base] = min(exponents, key=abs)
    return common


def _divided(powers: Powers, divisor: Powers) -> Powers:
    lowered = {base: exponent - divisor.get(base, 0) for base, exponent in powers.items()}
    return {base: exponent for base, exponent in lowered.items() if exponent}


def _is_name(node: Node) -> bool:
    return isinstance(node, Symbol) and isinstance(node.name, str)


def _length(node: Node) -> int:
    return len(Notation().tree(node))
