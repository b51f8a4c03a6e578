"""The indices whose sizes stay open, and the series of variables that run over them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple, TypeAlias

from gaussym.algebra import Scalar
from gaussym.expressions.families import flat_name
from gaussym.expressions.indices import Scope, index_range
from gaussym.expressions.tree import Node, Range

Label: TypeAlias = str
"""A name for one unit of an index. What follows a # is never printed, and keeps labels apart."""

Pattern: TypeAlias = tuple[str, tuple[int | None, ...]]
"""A family's name, and its slots: a fixed number, or None where an index runs."""


@dataclass(frozen=True, eq=False)
class Index:
    """A factor of the design, with `count` exchangeable units. No two have one `letter`."""

    letter: str
    first: Node
    last: Node
    count: Scalar

    @property
    def own(self) -> Label:
        """The unit that an equation is about."""
        return f"{self.letter}#own"

    @property
    def summed(self) -> Label:
        """The unit that a sum or a mean runs over."""
        return f"{self.letter}#summed"

    @property
    def other(self) -> Label:
        """The second unit of a covariance."""
        return f"{self.letter}#other"

    def span(self, label: Label) -> Range:
        return Range(label, self.first, self.last)

    def units(self, sizes: Scope) -> range:
        return index_range(self.span(self.letter), sizes)

    def numbered(self, number: int) -> Label:
        """The label of the unit with this number."""
        return f"{number}#{self.letter}"


Indices: TypeAlias = frozenset[Index]
Labels: TypeAlias = Mapping[Index, Label]
"""A unit of some indices. Over any other index, a series is averaged."""


@dataclass(frozen=True, eq=False)
class Series:
    """The members of a family that have one equation, such as y[i,2] for every i."""

    family: str
    slots: tuple[int | Index, ...]

    @cached_property
    def indices(self) -> tuple[Index, ...]:
        return tuple(slot for slot in self.slots if isinstance(slot, Index))

    @cached_property
    def name(self) -> str:
        return self.named(*(index.letter for index in self.indices))

    def named(self, *letters: str) -> str:
        """The series as it is written with these letters for its indices."""
        given = iter(letters)
        slots = [next(given) if isinstance(slot, Index) else str(slot) for slot in self.slots]
        return f"{self.family}[{','.join(slots)}]" if self.slots else self.family

    def member(self, units: Mapping[Index, int]) -> str:
        """The name of one member in the unrolled model."""
        return flat_name(self.family, [units[x] if isinstance(x, Index) else x for x in self.slots])

    def members(self, sizes: Scope) -> list[str]:
        return [self.member(units) for units in settings(self.indices, sizes)]


class Term(NamedTuple):
    """A series at some labels, and averaged over its other indices."""

    series: Series
    labels: frozenset[tuple[Index, Label]]

    @classmethod
    def of(cls, series: Series, labels: Labels) -> "Term":
        return cls(series, frozenset((x, labels[x]) for x in series.indices if x in labels))


class Form(NamedTuple):
    """Σ weight·term + constant + N(0, variance).

    Where a term is averaged over the index on which parameters differ, its weight may hold that
    index's `summed` label, and is averaged with it.
    """

    terms: Mapping[Term, Scalar]
    constant: Scalar
    variance: Scalar


def weighted_sum(parts: Iterable[tuple[Scalar, Form]], zero: Scalar) -> Form:
    """Σ weight·form, for forms with independent errors."""
    terms, constant, variance = dict[Term, Scalar](), zero, zero
    for weight, form in parts:
        for term, inner in form.terms.items():
            terms[term] = terms.get(term, zero) + weight * inner
        constant += weight * form.constant
        variance += weight**2 * form.variance
    return Form({term: x for term, x in terms.items() if x}, constant, variance)


def own_labels(indices: Iterable[Index]) -> dict[Index, Label]:
    return {index: index.own for index in indices}


def settings(indices: Iterable[Index], sizes: Scope) -> Iterator[dict[Index, int]]:
    """Each choice of one unit of each index."""
    indices = list(indices)
    for units in product(*(index.units(sizes) for index in indices)):
        yield dict(zip(indices, units, strict=True))


def in_order(indices: Iterable[Index]) -> list[Index]:
    return sorted(indices, key=lambda index: index.letter)


def number_of(label: Label) -> int | None:
    """The number of a unit that is labelled by its number."""
    shown = label.partition("#")[0]
    return int(shown) if shown.lstrip("-").isdigit() else None


def unused_letter(letter: str, taken: Iterable[str], others: str = "jlmpqrsabcdefgh") -> str:
    """The letter, or else the first of some others that is free."""
    used = set(taken)
    numbered = (f"{letter}{k}" for k in range(1, len(used) + 2))
    return next(x for x in (letter, *others, *numbered) if x not in used)
