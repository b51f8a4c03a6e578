"""Answers that may be too many to list."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Any, Generic, TypeVar

from gaussym.errors import TooLargeError

T = TypeVar("T")


class Listing(ABC, Generic[T]):
    """Items that are made one at a time, and counted without being made."""

    @cached_property
    def count(self) -> int:
        return self._count()

    @abstractmethod
    def __iter__(self) -> Iterator[T]: ...

    def __bool__(self) -> bool:
        return next(iter(self), None) is not None

    def __getitem__(self, key: int | slice) -> Any:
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
