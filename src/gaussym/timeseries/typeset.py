"""How a notebook shows a result that has LaTeX."""

from abc import ABC, abstractmethod

from gaussym.errors import TooLargeError

_MOST_CHARACTERS = 50_000


class Typeset(ABC):
    @abstractmethod
    def latex(self) -> str:
        """The whole result, without dollar signs."""

    def _repr_latex_(self) -> str | None:
        """A long result stays text, which is abbreviated and which a notebook can scroll."""
        try:
            text = self.latex()
        except TooLargeError:
            return None
        return rf"$\displaystyle {text}$" if len(text) <= _MOST_CHARACTERS else None
