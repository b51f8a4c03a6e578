"""Which parameters the moments of the observed variables determine, near generic values."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from math import inf

from gaussym.algebra import Scalar, Value
from gaussym.analysis.answer import MAX_ITEMS, Answer, Line, counted
from gaussym.analysis.exact_relations import exact_relations
from gaussym.analysis.observation import Observation
from gaussym.analysis.row_space import RowSpace
from gaussym.arguments import as_list, read_size
from gaussym.errors import TooLargeError, UndecidableError
from gaussym.expressions.formula import Call, Formula
from gaussym.model.gaussian import Gaussian
from gaussym.model.reading import Reading
from gaussym.printing.json import Document
from gaussym.printing.notation import printable
from gaussym.printing.reading import noted, reading_to_dict
from gaussym.printing.tables import text_table
from gaussym.printing.text import line_width, wrapped
from gaussym.resources.budget import derivation

MAX_PARAMETERS = 2_000
_FEW_PARAMETERS = 30
VERDICTS = {True: "identified", False: "not identified", None: "cannot be decided"}

_SPECIAL = "Special values, such as a coefficient of 0, may lose identification."
_SEVERAL = (
    "The count includes values that are complex or give no valid model, so fewer may be admissible."
)
_LOCAL = (
    "Local is not global: values far apart, such as a flipped sign, may still give the same "
    "moments."
)


@dataclass(frozen=True, repr=False)
class Identification(Answer):
    """What the moments of the observed variables determine near generic parameter values."""

    parameters: tuple[str, ...]
    moments: int
    """Those that can vary: no fixed total variance, and none of an exact function of the others."""
    means: bool
    """Whether the means count among the moments."""
    basis: tuple[str, ...]
    """`rank` parameters that would be identified if the others were fixed."""
    tradeoffs: tuple[tuple[str, ...], ...]
    """The unidentified parameters, in the smallest groups that change apart from each other."""
    expressions: dict[str, bool | None]
    """Whether each defined name or expression is identified; None if that cannot be decided."""
    error_bound: float | None
    """At least the chance that a verdict is wrong. 0 for a proof; None if calls allow no bound."""
    seed: int
    _observation: Observation = field(compare=False)

    @property
    def rank(self) -> int:
        """That of the Jacobian of the observed moments."""
        return len(self.basis)

    @property
    def degrees_of_freedom(self) -> int:
        """Moments less rank: the number of constraints that data can test."""
        return self.moments - self.rank

    @property
    def unidentified(self) -> tuple[str, ...]:
        """The parameters that can change while all moments stay."""
        loose = {name for group in self.tradeoffs for name in group}
        return tuple(name for name in self.parameters if name in loose)

    @property
    def identified(self) -> tuple[str, ...]:
        """The parameters that the moments determine."""
        loose = set(self.unidentified)
        return tuple(name for name in self.parameters if name not in loose)

    @cached_property
    def solutions(self) -> int | float | None:
        """How many parameter values, complex ones included, give one generic distribution.

        It is `math.inf` if some are not identified, and None if bounded work does not decide it.

        >>> import gaussym as gs
        >>> gs.Model.parse("x = N(0, s^2)").identify().solutions
        2
        """
        from gaussym.estimands.questions import solutions

        return solutions(self._observation) if self else inf

    @cached_property
    def _shown_solutions(self) -> int | float | None:
        """The same for printing, which must be quick, so a large model gets less work."""
        from gaussym.estimands.questions import GLANCE, solutions

        is_large = self and len(self.parameters) > _FEW_PARAMETERS
        return solutions(self._observation, GLANCE) if is_large else self.solutions

    @property
    def reading(self) -> Reading | None:
        """How the model's lavaan text was read, if it has one."""
        return self._observation.reading

    def __bool__(self) -> bool:
        return not self.tradeoffs

    def identifies(self, expression: Value) -> bool:
        """Whether a function of the parameters, or a defined name, is locally identified.

        >>> import gaussym as gs
        >>> gs.Model.parse("x = N(0, u*v)").identify().identifies("log(u) + log(v)")
        True
        """
        value = self._observation.expression(expression)
        if set(value.parameters).issubset(self.identified):
            return True
        return _is_identified(self._observation, value, self.seed)

    def _text(self, full: bool) -> str:
        """The counts, the verdicts, and how far they go."""
        moments = counted(self.moments, "moment") + (" with the means" if self.means else "")
        freedom = f"{counted(self.degrees_of_freedom, 'degree')} of freedom"
        counts = f"{counted(len(self.parameters), 'parameter')}, {moments}, rank {self.rank:,}"
        rows = [("identified", _names(self.identified))]
        if self.tradeoffs:
            rows.append(("not identified", _names(self.unidentified)))
        for group in self.tradeoffs:
            if len(group) == 1:
                rows.append(("no effect", f"{_names(group)} changes no observed moment"))
            else:
                excess = len(set(group).difference(self.basis))
                rows.append(("trade off", f"{_names(group)} ({excess} too many)"))
        rows += [(text, VERDICTS[verdict]) for text, verdict in self.expressions.items()]
        lines = [self._heading(), f"  {counts}, {freedom}"]
        lines += text_table((f"  {label}", text) for label, text in rows)
        scope = {1: "", None: _LOCAL, inf: _LOCAL}.get(self._shown_solutions, _SEVERAL)
        for note in (self._certainty(), f"{scope} {_SPECIAL}".lstrip()):
            lines += wrapped(note, line_width(None))
        return noted("\n".join(lines), self.reading)

    def to_dict(self) -> Document:
        """The counts and the verdicts, as `gaussym identify --format json` prints them."""
        return {
            "scope": "local",
            "solutions": "infinite" if self._shown_solutions == inf else self._shown_solutions,
            "rank": self.rank,
            "moments": self.moments,
            "degrees_of_freedom": self.degrees_of_freedom,
            "error_bound": self.error_bound,
            "identified": list(self.identified),
            "unidentified": list(self.unidentified),
            "tradeoffs": list(map(list, self.tradeoffs)),
            "expressions": dict(self.expressions),
            **reading_to_dict(self.reading),
        }

    def _lines(self) -> Iterator[Line]:
        freedom = f"{counted(self.degrees_of_freedom, 'degree')} of freedom"
        yield Line(rf"\text{{{self._heading()}: rank {self.rank}, {freedom}}}")
        groups = [("identified", self.identified), *(("not identified", x) for x in self.tradeoffs)]
        for label, names in groups:
            if names:
                yield Line(rf"\text{{{label}: }} " + ", ".join(["%s"] * len(names)), names)
        for text, verdict in self.expressions.items():
            yield Line(rf"\text{{{VERDICTS[verdict]}: }} %s", [text])

    def _notebook_latex(self) -> str | None:
        """A long row of names would not wrap."""
        return super()._notebook_latex() if len(self.parameters) <= MAX_ITEMS else None

    def _heading(self) -> str:
        if not self:
            return "Not identified"
        if (count := self._shown_solutions) is None:
            return "Locally identified, and globally undecided"
        return "Globally identified" if count == 1 else f"Identified up to {count:,} solutions"

    def _certainty(self) -> str:
        if self.error_bound is None:
            return "The rank holds at random points; with calls, no error bound is known."
        if not self.error_bound:
            has_calls = any(map(_has_calls, self._observation.equations.formulas))
            kind = "high-precision" if has_calls else "exact"
            return f"The rank is proved, by {kind} arithmetic at a point."
        bound = min(1, 1.06 * self.error_bound)  # rounded up, so that it is still a bound
        return f"The chance that the random points gave a wrong verdict is at most {bound:.1e}."


@derivation
def identify(
    gaussian: Gaussian, expressions: Value | Iterable[Value] = (), seed: int = 0
) -> Identification:
    """Which parameters, defined names and further expressions are locally identified."""
    return identification(Observation(gaussian), expressions, seed)


def identification(
    observation: Observation, expressions: Value | Iterable[Value] = (), seed: int = 0
) -> Identification:
    names = observation.parameters
    if len(names) > MAX_PARAMETERS:
        raise TooLargeError(
            f"identification takes at most {MAX_PARAMETERS:,} parameters, and the model has "
            f"{len(names):,}; put numbers in for some, or try a shorter model of the same kind"
        )
    seed = read_size(seed, "the seed", most=2**128)
    asked = [*observation.definitions, *as_list(expressions)]
    values = {str(x): observation.expression(x) for x in asked}
    # An expression with calls gets points of its own, so that it cannot spoil the other verdicts.
    rational = [text for text, x in values.items() if not _has_calls(x.formula())]
    found, bound = RowSpace(observation, [values[text] for text in rational], seed).examine()
    verdicts: dict[str, bool | None] = dict.fromkeys(values)
    verdicts |= {text: k not in found.unidentified for k, text in enumerate(rational)}
    groups = found.groups()
    identified = set(names) - {names[k] for group in groups for k in group}
    for text in (text for text in values if text not in rational):
        if identified.issuperset(values[text].parameters):
            verdicts[text] = True
            continue
        with suppress(UndecidableError):
            verdicts[text] = _is_identified(observation, values[text], seed)
            bound = None
    # The scales come first, so each is in the basis, where it uses up its variable's variance.
    scales = len(observation.scales)
    basis = tuple(names[k] for k in found.basis if k >= scales)
    tradeoffs = tuple(tuple(names[k] for k in group if k >= scales) for group in groups)
    return Identification(
        observation.own_parameters,
        _free_moments(observation),
        observation.has_means,
        basis,
        tradeoffs,
        verdicts,
        bound,
        seed,
        observation,
    )


def _is_identified(observation: Observation, expression: Scalar, seed: int) -> bool:
    findings, _ = RowSpace(observation, [expression], seed).examine()
    return not findings.unidentified


def _free_moments(observation: Observation) -> int:
    """The moments of the free variables, and one for each way that the exact relations can vary."""
    relations = exact_relations(observation)
    moments = observation.moments(len(relations.free)) - len(observation.scales)
    return moments + relations.slopes.rank()


def _has_calls(formula: Formula) -> bool:
    return any(isinstance(g, Call) for g in formula.generators)


def _names(names: Sequence[str]) -> str:
    return printable(", ".join(names)) or "none"
