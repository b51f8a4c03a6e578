"""What the text and the LaTeX of a model's equations have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from gaussym.expressions.formula import ONE, fresh_name, natural
from gaussym.printing.abbreviation import ends
from gaussym.printing.notation import Binding, Notation, Written

if TYPE_CHECKING:
    from gaussym.algebra import Scalar
    from gaussym.model.model import Model

T = TypeVar("T")

MAX_ITEMS = 60
MAX_TERMS = 30


class Aliases:
    """Keeps apart a variable, a definition and a parameter that have one name."""

    def __init__(self, model: Model) -> None:
        self.model = model

    def parameter(self, name: str) -> str:
        shared = name in self.model.system.index or name in self.model.defined_scalars
        return fresh_name(name, self.taken, "_par") if shared else name

    def definition(self, name: str) -> str:
        return fresh_name(name, self.taken, "_def") if name in self.model.system.index else name

    @cached_property
    def parameters(self) -> set[str]:
        """The parameters in the equations and in the definitions."""
        defined = self.model.defined_scalars.values()
        return {*self.model.parameters, *(name for x in defined for name in x.parameters)}

    @cached_property
    def taken(self) -> set[str]:
        return {*self.model.variables, *self.model.defined_scalars, *self.parameters}


class Writer(ABC):
    """Writes the sums in the equations. A list of more than `most` items keeps only its ends."""

    brackets_fractions = True
    """Whether a coefficient that is a fraction stands in brackets, as in (a/b)*x."""

    def __init__(self, model: Model, notation: Notation, most: int | None) -> None:
        self.model, self.notation, self.most = model, notation, most
        self.system = model.system.normalized()
        # People write short coefficients, but the variances that gaussym solves for can be long.
        if len(model.variables) <= MAX_ITEMS:
            notation.prepare(self.system.finite_errors.entries().values())

    @abstractmethod
    def variable(self, i: int) -> str: ...

    def some(self, items: Sequence[T]) -> Sequence[T | None]:
        """The items to show, with None for a run that is left out."""
        if self.most is None or len(items) <= self.most:
            return items
        self.notation.has_cut = True
        return [None if k is None else items[k] for k in ends(len(items), 8, 3)]

    def terms(self, coefficients: Mapping[int, Scalar]) -> list[str]:
        """Each variable times its coefficient."""
        shown = self.some(list(coefficients))
        gap = self.notation.ellipsis
        return [gap if j is None else self._term(coefficients[j], j) for j in shown]

    def latent(self) -> str:
        shown = self.some([self.system.index[name] for name in self.model.latent])
        return ", ".join(self.notation.ellipsis if i is None else self.variable(i) for i in shown)

    def totals(self) -> Sequence[int | None]:
        """The variables whose total variance is stated."""
        return self.some(
            sorted(map(self.system.index.__getitem__, self.system.declarations.variances))
        )

    def total(self, i: int) -> str:
        return self.formula(self.system.declarations.variances[self.model.variables[i]])

    def declared(self) -> dict[str, str]:
        """The lists of the `known` and of the `positive` parameters, where there are any."""
        declarations, used = self.system.declarations, Aliases(self.model).parameters
        lists = {}
        for word, names in ("known", declarations.known), ("positive", declarations.positive):
            if shown := self.some(sorted(names & used, key=natural)):
                gap = self.notation.ellipsis
                lists[word] = ", ".join(gap if x is None else self.notation.name(x) for x in shown)
        return lists

    def formula(self, x: Scalar) -> str:
        return self.notation.scalar(x).text

    def _term(self, coefficient: Scalar, j: int) -> str:
        sign, written = "", self.notation.scalar(coefficient)
        if written.text.startswith("-"):
            sign, written = "-", self.notation.scalar(-coefficient)
        if written.text == "1":
            return sign + self.variable(j)
        if self.brackets_fractions and coefficient.formula().denominator != ONE:
            written = Written(written.text, Binding.SUM)
        return sign + self.notation.product([written, Written(self.variable(j))]).text
