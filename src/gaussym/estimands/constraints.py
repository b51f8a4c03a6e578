"""The constraints on the observed moments that are neither independencies nor tetrads.

With its estimand in the place of each parameter, an equation that was not used up is a constraint.
One is new if its gradient, at the planted moments, is no combination of those already listed.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gaussym.algebra import DomainMatrix, Scalar, factored, to_tree
from gaussym.analysis.answer import MAX_ITEMS, counted
from gaussym.analysis.identification import identification
from gaussym.analysis.observation import Observation
from gaussym.analysis.restricted import require_moments
from gaussym.estimands.echelon import Echelon
from gaussym.estimands.planted import WORK, OutOfReachError, Planted
from gaussym.estimands.polynomials import substituted, unknowns_of
from gaussym.estimands.solver import Solver
from gaussym.expressions.formula import Formula
from gaussym.expressions.tree import Symbol
from gaussym.model.gaussian import Gaussian
from gaussym.printing.display import Displayed
from gaussym.printing.json import Document
from gaussym.printing.tables import latex_table
from gaussym.printing.text import line_width, wrapped
from gaussym.resources.budget import derivation
from gaussym.steps.derivatives import gradient
from gaussym.steps.graph import in_order

if TYPE_CHECKING:
    from gaussym.algebra.sympy_bridge import Expr

_WORK = WORK // 4
_WORK_OF_A_SLOPE = 60
_WORK_OF_A_FORMULA = _WORK // 100
_MOST_NAMES = 2_000  # in a constraint that is listed
_MOST_LINES = 8


@dataclass(frozen=True, repr=False)
class Constraints(Displayed):
    """What a model implies besides its `independencies()` and `tetrads()`."""

    count: int
    """How many independent constraints the model puts on the observed moments, in all."""
    formulas: tuple[Expr, ...]
    """Formulas in `cov` and `mean` that are 0 on the model, each a further constraint."""
    unlisted: int | None
    """How many are in none of the three lists; None if bounded work does not decide that."""

    def to_dict(self) -> Document:
        """The two counts, and each formula as text."""
        from gaussym.printing.expressions import expression_source

        return {
            "constraint_count": self.count,
            "constraints": list(map(expression_source, self.formulas)),
            "unlisted": self.unlisted,
        }

    def _text(self, full: bool) -> str:
        from gaussym.printing.expressions import expression_text

        shown = self.formulas if full else self.formulas[:MAX_ITEMS]
        lines = [line for x in shown for line in _equation(expression_text(x), full)]
        more = ["  ..."] if len(shown) < len(self.formulas) else []
        heading = counted(len(self.formulas), "further constraint")
        return "\n".join([heading, *lines, *more, self._balance()])

    def _typeset(self) -> str:
        from gaussym.printing.expressions import expression_latex

        rows = [[expression_latex(x, {}) + " = 0"] for x in self.formulas]
        return latex_table([*rows, [rf"\text{{{self._balance()}}}"]])

    def _balance(self) -> str:
        if not self.count:
            return "The model puts no constraints on the observed moments."
        total = f"The model has {counted(self.count, 'independent constraint')}"
        if self.unlisted is None:
            return f"{total}; how many are not listed is undecided."
        return f"{total}, {self.unlisted:,} of them not listed."


def _equation(formula: str, full: bool) -> list[str]:
    first, *rest = wrapped(f"{formula} = 0", line_width(None) - 4)
    if len(rest) >= _MOST_LINES and not full:
        rest = [f"... = 0 ({len(rest):,} more lines; text(full=True) or --full shows them)"]
    return [f"  {first}", *(f"    {line}" for line in rest)]


@derivation
def constraints(gaussian: Gaussian) -> Constraints:
    require_moments(gaussian, "constraints on the moments")
    observation = Observation(gaussian)
    moments = observation.moments(len(observation.variables))
    count = moments - identification(observation).rank - len(observation.scales)
    if not count:
        return Constraints(0, (), 0)
    formulas: list[Expr] = []
    with suppress(OutOfReachError):
        solver = Solver(observation, work=_WORK)
        listed = _Gradients(solver.planted)
        for step in _familiar(gaussian, solver.planted):
            if listed.rank == count:
                break
            listed.include(step)
        for step in _left_over(solver) if listed.rank < count else ():
            if listed.is_new(step) and (formula := _formula(solver.planted, step)) is not None:
                listed.include(step)
                formulas.append(formula)
            if listed.rank == count:
                break
        return Constraints(count, tuple(formulas), count - listed.rank)
    return Constraints(count, tuple(formulas), None)


class _Gradients(Echelon):
    """The span of some constraints' gradients in the moments."""

    def __init__(self, planted: Planted) -> None:
        super().__init__(planted.point.domain, planted)
        self._planted = planted

    def include(self, step: int) -> None:
        self.add(self._gradient(step))

    def is_new(self, step: int) -> bool:
        return bool(self.reduced(self._gradient(step))[0])

    def _gradient(self, step: int) -> dict[tuple[int, ...], int]:
        planted, steps = self._planted, self._planted.recorded.steps
        needed = in_order(steps, [step])
        planted.spend(_WORK_OF_A_SLOPE * len(needed))
        leaves = {str(x.name): k for k in needed if isinstance(x := steps[k][0], Symbol)}
        names = [name for name in leaves if name in planted.moments]
        slopes = zip(names, gradient(planted.recorded, step, names), strict=True)
        return {(leaves[name],): r for name, x in slopes if (r := planted.residue[x])}


def _familiar(gaussian: Gaussian, planted: Planted) -> Iterator[int]:
    """The conditional covariance of each independence, and the minor of each tetrad."""
    place = {name: k for k, name in enumerate(planted.observation.variables)}

    def covariances(rows: list[str], columns: list[str]) -> DomainMatrix[int]:
        entries = [[planted.moment("cov", place[x], place[y]) for y in columns] for x in rows]
        return DomainMatrix(planted, [dict(enumerate(row)) for row in entries], len(columns))

    for x, y, given in gaussian.independencies():
        among = covariances([*given], [*given])
        free = [given[k] for k in among.row_basis()]
        yield _schur_complement(covariances([x, *free], [y, *free]), planted)
    for a, b, c, d in gaussian.tetrads():
        (ac, ad), (bc, bd) = (row.values() for row in covariances([a, b], [c, d]).rows)
        yield planted.add(planted.multiply(ac, bd), -planted.multiply(ad, bc))


def _schur_complement(matrix: DomainMatrix[int], planted: Planted) -> int:
    """What is left of the first entry. Terms that are 0 on the model stay, as they have slopes."""
    rows = [list(row.values()) for row in matrix.rows]
    while len(rows) > 1:
        *pivot_row, pivot = rows.pop()
        weights = [planted.multiply(-row.pop(), planted.reciprocal(pivot)) for row in rows]
        rows = [
            [planted.add(x, planted.multiply(w, y)) for x, y in zip(row, pivot_row, strict=True)]
            for w, row in zip(weights, rows, strict=True)
        ]
    return rows[0][0]


def _left_over(solver: Solver) -> list[int]:
    """The equations whose unknowns are all solved and that do not always hold, shortest first."""
    planted, equations, values = solver.planted, solver.equations, solver.rounds.values
    solver.solve(range(solver.ring.size))
    steps = [
        substituted(p, values, planted.recorded).get((), 0)
        for p in (*equations.near, *(() if equations.all_are_near else equations.essential))
        if all(u in values for u in unknowns_of(p))
    ]
    return sorted(dict.fromkeys(abs(x) for x in steps if x), key=planted.length)


def _formula(planted: Planted, step: int) -> Expr | None:
    """The factor of the step that is 0 on the model; or the whole, if it cannot be factored."""
    from gaussym.estimands.writing import lowest_terms, shortest_tree, to_sympy

    planted.spend(_WORK_OF_A_FORMULA)
    planted.verify([step], Formula.number(0))
    if lowest := lowest_terms(planted, step):
        for factor in map(Formula, factored(lowest.numerator)[1]):
            if planted.equals(to_tree(factor), planted.zero):
                return to_sympy(planted, Scalar(factor, lowest.backend).short())
    whole = shortest_tree(planted, step, _MOST_NAMES)
    return None if whole is None else to_sympy(planted, whole)
