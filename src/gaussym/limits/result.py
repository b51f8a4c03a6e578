"""The limits of a model's estimates, by name."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from gaussym.algebra import Scalar
from gaussym.analysis.answer import Answer, Line
from gaussym.arguments import name_of
from gaussym.errors import ModelError, listing, unknown
from gaussym.model.reading import Reading
from gaussym.printing.json import Document, header, scalar_texts
from gaussym.printing.notation import Notation, printable
from gaussym.printing.reading import noted, reading_to_dict
from gaussym.printing.tables import text_table
from gaussym.printing.text import MAX_TERMS, line_width, wrapped

if TYPE_CHECKING:
    from gaussym.algebra.sympy_bridge import Expr


class NoLimitError(ModelError, KeyError):
    """No limit is known by this name. It is a `KeyError` too, as a mapping's must be."""

    __str__ = ModelError.__str__


class Limits(Answer, Mapping[str, "Expr | float"]):
    """What each parameter's and defined name's estimate converges to: SymPy, or else a float.

    The formulas are in the truth's parameters, and `scalars` has them as `Scalar`s. `numbers` has
    the limits that were found numerically, and `missing` the reason for each name that has none.

    >>> import gaussym as gs
    >>> truth = gs.Model.parse("T = N(0, t); x = T + N(0, e); y = b*T + N(0, v); latent T")
    >>> found = gs.Model.parse("x = N(0, u); y = b*x + N(0, v)").limit(under=truth)
    >>> found["b"], list(found)
    (b*t/(e + t), ['b', 'u', 'v'])
    """

    def __init__(
        self,
        found: Mapping[str, Scalar | float],
        missing: Mapping[str, str],
        reading: Reading | None = None,
    ) -> None:
        """For gaussym's own use. Call `Model.limit`."""
        self._found, self.missing, self.reading = dict(found), dict(missing), reading
        self.scalars = {name: x for name, x in found.items() if isinstance(x, Scalar)}
        self.numbers = {name: x for name, x in found.items() if isinstance(x, float)}

    def __getitem__(self, key: object) -> Expr | float:
        name = name_of(key)
        if name in self.missing:
            raise NoLimitError(f"there is no limit for {name}: {self.missing[name]}")
        if name not in self._found:
            raise NoLimitError(unknown("parameter", name, [*self._found, *self.missing]))
        return self.scalars[name].to_sympy() if name in self.scalars else self.numbers[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._found)

    def __len__(self) -> int:
        return len(self._found)

    def to_dict(self) -> Document:
        """The formulas as strings, the numbers, and the reasons for what is missing."""
        return {
            **header("limits"),
            "formulas": scalar_texts(self.scalars),
            "numbers": dict(self.numbers),
            "missing": dict(self.missing),
            **reading_to_dict(self.reading),
        }

    def _text(self, full: bool) -> str:
        notation = Notation(None if full else MAX_TERMS)
        notation.prepare(self.scalars.values())
        rows = (
            (f"  {name}", notation.scalar(x).text if isinstance(x, Scalar) else f"{x:.6g}")
            for name, x in self._found.items()
        )
        lines = ["Limits of the estimates", *text_table(rows)]
        for sentence in reasons(self.missing):
            lines += wrapped(printable(f"There is {sentence}."), line_width(None))
        return noted("\n".join(lines), self.reading)

    def _lines(self) -> Iterator[Line]:
        for name, x in self._found.items():
            if isinstance(x, Scalar):
                yield Line(r"%s \to", [name], x)
            else:
                digits, _, exponent = f"{x:.6g}".partition("e")
                power = rf" \times 10^{{{int(exponent)}}}" if exponent else ""
                yield Line(rf"%s \to {digits}{power}", [name])
        for name in self.missing:
            yield Line(r"\text{no limit for } %s", [name])


def reasons(missing: Mapping[str, str]) -> list[str]:
    """A phrase for each reason, with the names that it holds for."""
    names: dict[str, list[str]] = {}
    for name, reason in missing.items():
        names.setdefault(reason, []).append(name)
    return [f"no limit for {listing(own)}: {reason}" for reason, own in names.items()]
