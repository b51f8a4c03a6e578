"""All the formulas of a multilevel model together."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from itertools import combinations_with_replacement

from gaussym.algebra.sympy_bridge import Expr
from gaussym.errors import ModelError, SingularMatrixError, unknown
from gaussym.expressions.tree import symbols
from gaussym.multilevel.formula import SizedFormula, domain_latex, domain_text
from gaussym.multilevel.layout import Index, unused_letter
from gaussym.multilevel.questions import SizedMoments
from gaussym.multilevel.view import View, items_of
from gaussym.printing.json import Document, header
from gaussym.printing.notation import printable
from gaussym.resources.progress import steps
from gaussym.timeseries.display import Stacked, indented

PARTS = ("mean", "V", "K", "det", "density")
_USUAL = PARTS[:3]


class SizedFormulas(Stacked):
    """The means, and the entries of V and K for each two series, as `SizedFormula`s.

    Of the usual parts, one that does not exist gets a note. One that is asked for must exist.
    """

    def __init__(
        self, view: View, questions: SizedMoments, show: str | Iterable[str] | None
    ) -> None:
        asked = _USUAL if show is None else items_of(show)
        for part in asked:
            if part not in PARTS:
                raise ModelError(unknown("part", part, PARTS))
        self._view, self._questions = view, questions
        self.parts: dict[str, tuple[SizedFormula, ...]] = {}
        notes = []
        for part in (part for part in PARTS if part in asked):
            try:
                tasks = steps(self._tasks(part), part)
                self.parts[part] = tuple(self._bounded(task()) for task in tasks)
            except SingularMatrixError as error:
                if show is not None:
                    raise
                notes.append(str(error))
        self.notes = tuple(dict.fromkeys(notes))

    @property
    def formulas(self) -> tuple[SizedFormula, ...]:
        """The formulas of all the parts."""
        return tuple(formula for part in self.parts.values() for formula in part)

    @cached_property
    def domain(self) -> tuple[Expr, ...]:
        """The sizes for which all the formulas hold, and then the bounds on their letters."""
        bounds = [bound for formula in self.formulas for bound in formula.domain]
        strongest = {x.gts: x for x in sorted(bounds, key=lambda x: x.lts)}.values()
        letters = {x for each in self._letters for x in each.values()}
        return tuple(sorted(strongest, key=lambda x: str(x.gts) in letters))

    def to_dict(self) -> Document:
        """The parts that are shown. Formulas are in SymPy's notation."""
        parts = {name: [x.to_dict() for x in part] for name, part in self.parts.items()}
        return header("multilevel_formulas") | parts | {"notes": list(self.notes)}

    def _text(self, full: bool) -> str:
        blocks = ["\n".join(indented(x._bare_text()) for x in part) for part in self.parts.values()]
        notes = [indented([printable(f"Note: {note}")]) for note in self.notes]
        return "\n\n".join(filter(None, [*blocks, *domain_text(self.domain), *notes]))

    def _latex_lines(self) -> Iterator[str]:
        for formula in self.formulas:
            yield from formula._bare_latex()
        yield from domain_latex(self.domain)

    def _bounded(self, formula: SizedFormula) -> SizedFormula:
        """The formula with the bounds on its letters."""
        used = symbols(*formula.arguments)
        letters = ((x, index) for each in self._letters for index, x in each.items() if x in used)
        return replace(formula, domain=formula.domain + self._view.bounds(letters))

    def _tasks(self, part: str) -> list[Callable[[], SizedFormula]]:
        questions, kept = self._questions, self._view.kept
        if part in ("det", "density"):
            return [questions.determinant if part == "det" else questions.log_density]
        first, second = self._letters
        if part == "mean":
            return [partial(questions.mean, self._view.at(x, first)) for x in kept]
        entry = questions.covariance if part == "V" else questions.precision
        tasks: list[Callable[[], SizedFormula]] = []
        for x, y in combinations_with_replacement(kept, 2):
            # An index that only the second series has needs no second letter.
            letters = first | {index: second[index] for index in x.indices}
            tasks.append(partial(entry, self._view.at(x, first), self._view.at(y, letters)))
        return tasks

    @cached_property
    def _letters(self) -> tuple[dict[Index, str], dict[Index, str]]:
        """Two letters for each index, which no formula has as a name."""
        parsed, taken = self._view.parsed, list(self._view.names)
        first, second = dict[Index, str](), dict[Index, str]()
        for letters in first, second:
            for index in parsed.layout.indices:
                letters[index] = unused_letter(index.letter, taken, "jlmprhkuvxst")
                taken.append(letters[index])
        return first, second
