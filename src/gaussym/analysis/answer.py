"""The base classes of the answers: one that typesets as a table, and one too long to list."""

import sys
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import Generic, NamedTuple, TypeVar, overload

from gaussym.algebra import Scalar
from gaussym.errors import TooLargeError
from gaussym.model.reading import Reading
from gaussym.printing.display import Displayed
from gaussym.printing.latex import Latex
from gaussym.printing.reading import reading_rows
from gaussym.printing.tables import latex_table
from gaussym.printing.text import MAX_LINES, MAX_TERMS
from gaussym.resources.budget import derivation, reserve

T = TypeVar("T")

MAX_ITEMS = 20
_BYTES_PER_ITEM = 100


class Line(NamedTuple):
    """A row of a typeset answer: LaTeX with %s in the place of each name, and perhaps a formula."""

    template: str
    names: Iterable[str] = ()
    value: Scalar | None = None


class Answer(Displayed):
    """A result whose LaTeX is a table of lines, with a last one on how a lavaan text was read."""

    __slots__ = ()

    @derivation
    def _typeset(self) -> str:
        """The whole answer as a LaTeX array."""
        return self._table(self._lines(), None)[0]

    def _notebook_latex(self) -> str | None:
        lines = list(islice(self._lines(), MAX_LINES + 1))
        sizes = [line.value.size for line in lines if line.value is not None]
        if not 0 < len(lines) <= MAX_LINES or max(sizes, default=0) > MAX_TERMS:
            return None
        table, is_cut = self._table(lines, MAX_TERMS)
        return None if is_cut else table

    @abstractmethod
    def _lines(self) -> Iterable[Line]: ...

    def _table(self, lines: Iterable[Line], most: int | None) -> tuple[str, bool]:
        """The table with sums of at most so many terms, and whether one was longer."""
        lines = list(lines)
        names = [name for line in lines for name in line.names]
        names += [
            name for line in lines if line.value is not None for name in line.value.parameters
        ]
        notation, rows = Latex(names, most), []
        notation.prepare(line.value for line in lines if line.value is not None)
        for template, own, value in lines:
            label = template % tuple(map(notation.name, own))
            rows.append([label] if value is None else [label, notation.scalar(value).text])
        reading: Reading | None = getattr(self, "reading", None)
        return latex_table([*rows, *reading_rows(reading)]), notation.has_cut


class Listing(Answer, Generic[T]):
    """Items that are made one at a time, and counted without being made."""

    @cached_property
    def count(self) -> int:
        """How many there are, even if that is too many for `len`."""
        return self._count()

    def _typeset(self) -> str:
        """All the items as a LaTeX array."""
        self._require_room()
        return super()._typeset()

    @abstractmethod
    def __iter__(self) -> Iterator[T]: ...

    def __bool__(self) -> bool:
        return next(iter(self), None) is not None

    @overload
    def __getitem__(self, key: int) -> T: ...

    @overload
    def __getitem__(self, key: slice) -> list[T]: ...

    def __getitem__(self, key: int | slice) -> T | list[T]:
        """An item or a list of them, as from a list. All earlier items are made on the way."""
        places = range(self.count)[key]
        if isinstance(places, int):
            return next(islice(self, places, None))
        made = list(islice(self, max(places[0], places[-1]) + 1)) if places else []
        return [made[k] for k in places]

    def __len__(self) -> int:
        if self.count > sys.maxsize:
            raise TooLargeError("there are too many for len() or a list; use .count, or iterate")
        return self.count

    @abstractmethod
    def _count(self) -> int: ...

    def _shown(self, full: bool) -> list[T]:
        """All items, or the first few."""
        if full:
            self._require_room()
        return list(islice(self, None if full else MAX_ITEMS))

    @derivation
    def _require_room(self) -> None:
        count = self.count
        try:
            reserve(_BYTES_PER_ITEM * min(count, sys.maxsize))
        except TooLargeError:
            raise TooLargeError(
                f"{counted(count, 'item')} are too many to write out; print the first few, or "
                "iterate over them"
            ) from None


def counted(count: int, noun: str) -> str:
    """A number with its noun.

    >>> counted(1, "trek"), counted(1000, "trek"), counted(2**300, "trek")
    ('1 trek', '1,000 treks', 'Over 10^90 treks')
    """
    if count.bit_length() > 200:
        return f"Over 10^{int((count.bit_length() - 1) * 0.30102)} {noun}s"
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(count: int, noun: str, items: Iterable[Displayed]) -> str:
    """The count, a line for each item, and an ellipsis if those are not all."""
    lines = [f"  {item.text()}" for item in items]
    more = ["  ..."] if count > len(lines) else []
    return "\n".join([counted(count, noun), *lines, *more])
