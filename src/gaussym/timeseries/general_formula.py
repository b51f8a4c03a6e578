"""A moment as a formula in the times, with all that it assumes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from math import prod

from gaussym.algebra.short.shorten import shortened_expressions
from gaussym.algebra.short.trees import SCREEN_WORK
from gaussym.algebra.sympy_bridge import Expr, symbol_names
from gaussym.model.condition import Condition, conditions_text
from gaussym.printing.expressions import (
    expression_latex,
    expression_source,
    expression_text,
    inequalities,
)
from gaussym.printing.json import Document
from gaussym.printing.latex_names import distinct_names
from gaussym.printing.notation import printable
from gaussym.printing.style import current_style
from gaussym.timeseries.display import Stacked, condition_lines, dated_latex, indented, words_latex


@dataclass(frozen=True, repr=False)
class GeneralFormula(Stacked):
    """A moment of some variables as a SymPy `expression`, for the times in `domain`.

    `short` is the same with each Lucas sequence as U(j), which `where` defines. `given` says what
    is conditioned on, and `indices` are the symbols that are no parameters: times, lags, lengths
    and the frequency. The moment exists where the `recurrences` die out, which are given by their
    weights. Where one of the `provisos` does not die out, it has another formula.

    >>> import gaussym as gs
    >>> formula = gs.ar1_process(variance=1).moments.covariance("x[0]", "x[t]")
    >>> formula.expression, formula.domain, formula.conditions
    (a**t, (t >= 0,), ())
    """

    moment: str
    variables: tuple[tuple[str, Expr | None], ...]
    expression: Expr
    short: Expr
    where: tuple[tuple[Expr, Expr], ...]
    domain: tuple[Expr, ...]
    conditions: tuple[Condition, ...]
    given: str = ""
    indices: frozenset[Expr] = frozenset()
    recurrences: tuple[tuple[Expr, ...], ...] = ()
    provisos: tuple[tuple[Expr, ...], ...] = ()

    def _text(self, full: bool) -> str:
        spell, (value, *bodies) = expression_text, self._printed()
        variables = (x if t is None else f"{x}[{spell(t)}]" for x, t in self.variables)
        given = f" | {self.given}" if self.given else ""
        lines = [printable(f"{self.moment}({', '.join(variables)}{given}) = {spell(value)}")]
        for (name, _), body in zip(self.where, bodies, strict=True):
            lines.append(f"where {spell(name)} = {spell(body)}")
        if self.domain:
            lines.append("for " + ", ".join(inequalities(self.domain, spell)))
        lines += conditions_text(self.conditions)
        # Each case of a formula gets a line of its own.
        return indented("\n".join(lines).replace("; ", ";\n").split("\n"))

    def to_dict(self) -> Document:
        names = [x if t is None else f"{x}[{expression_source(t)}]" for x, t in self.variables]
        return {
            "moment": self.moment,
            "variables": names,
            "formula": expression_source(self.expression),
            "domain": list(map(expression_text, self.domain)),
            "conditions": list(map(str, self.conditions)),
        } | ({"given": self.given} if self.given else {})

    def _printed(self) -> list[Expr]:
        """The formula and the bodies of its `where`, in the form of the current style."""
        # The search would mix up the cosines of a spectrum, whose parts are short already.
        is_searched = current_style().form == "short" and self.moment != "Spectrum"
        return self._shortened if is_searched else self._derived

    @property
    def _derived(self) -> list[Expr]:
        return [self.short, *(body for _, body in self.where)]

    @cached_property
    def _shortened(self) -> list[Expr]:
        value, *bodies = self._derived
        terms = _by_indicator(value)
        # A screen holds about three formulas in the times.
        found = shortened_expressions([*terms, *bodies], steps=SCREEN_WORK // 3)
        chosen = list(map(better, [*terms, *bodies], found))
        return [_summed(chosen[: len(terms)]), *chosen[len(terms) :]]

    def _latex_lines(self) -> Iterator[str]:
        value, *bodies = self._printed()
        times = [time for _, time in self.variables if time is not None]
        parts = [self.short, *times, *self.domain, *(x for pair in self.where for x in pair)]
        spell = partial(expression_latex, names=distinct_names(symbol_names(parts)))
        variables = (dated_latex(x, None if t is None else spell(t)) for x, t in self.variables)
        given = rf" \mid {words_latex(self.given)}" if self.given else ""
        yield rf"\operatorname{{{self.moment}}}({', '.join(variables)}{given}) = {spell(value)}"
        for (name, _), body in zip(self.where, bodies, strict=True):
            yield rf"\qquad\text{{where }} {spell(name)} = {spell(body)}"
        if self.domain:
            yield r"\qquad\text{for } " + r",\ ".join(
                inequalities(self.domain, spell, r"\leq \geq")
            )
        yield from condition_lines(self.conditions)


def _by_indicator(x: Expr) -> list[Expr]:
    """The terms of a sum that have an indicator, and all the others as one."""
    marked = [term for term in x.args if x.is_Add and _indicators(term)]
    rest = x - x.func(*marked) if marked else x
    return marked if marked and rest == 0 else [*marked, rest]


def _summed(terms: list[Expr]) -> Expr:
    """The sum, with the names that are factors of every term in front."""
    shared = frozenset.intersection(*(frozenset(term.as_ordered_factors()) for term in terms))
    common = prod(x for x in shared if x.is_Symbol and terms[1:])
    first, *rest = terms if common == 1 else (term / common for term in terms)
    total: Expr = sum(rest, first)
    return total if common == 1 else common * total


def _indicators(x: Expr) -> int:
    """How often a factor such as [s = t] occurs."""
    return int(x.count(lambda part: type(part).__name__ == "KroneckerDelta"))


def better(derived: Expr, short: Expr) -> Expr:
    """The short form, unless it is no shorter, repeats an indicator, or adds a bar.

    No condition would name the pole of that bar.
    """

    def bars(x: Expr) -> int:
        return len(x.find(lambda part: part.is_Pow and part.exp.is_negative))

    is_shorter = len(expression_text(short)) < len(expression_text(derived))
    is_spread = _indicators(short) > _indicators(derived)
    return short if is_shorter and bars(short) <= bars(derived) and not is_spread else derived
