"""Steps as a fast function of their parameters."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gaussym.algebra import places
from gaussym.algebra.evaluation.precise import NOT_REAL, POLE, REASONS
from gaussym.output.code.compiled import CompiledMatrix
from gaussym.output.code.export import code, read_language
from gaussym.output.code.runtime import Layout
from gaussym.steps.logarithms import joined_logarithms
from gaussym.steps.pivots import Pivots
from gaussym.steps.program import StepProgram
from gaussym.steps.shadow import Shadow, doubtful_sums

if TYPE_CHECKING:
    from gaussym.steps.result import Steps

DIGITS_LOST_IN_FLOATS = 4
"""Where a value loses more, a compiled function repeats the steps with more digits."""

DIGITS_LOST_IN_EXPORTS = 6
"""Where a value loses more, exported code fails, since it has only floats."""

_REASONS = {
    REASONS[str(POLE)]: (
        "a pivot or a denominator vanishes there, as when a variance is 0 or a matrix is singular; "
        "choose other values, or put these into the model with subs(...) and take its steps"
    ),
    REASONS[str(NOT_REAL)]: (
        "a logarithm or a root has no real value there, as when V is not positive definite; check "
        "the variances and covariances"
    ),
}


class _DoubtfulError(Exception):
    """A variance is not positive, or floats have failed."""


class CompiledSteps(CompiledMatrix):
    """Steps as a function of their `parameters`, called like a compiled matrix.

    Sums of positive variances cannot cancel, so the function first tests the variances' signs and
    checks few pivots. If that fails, a second function checks them all.

    >>> import gaussym as gs
    >>> f = gs.ar1(1).given("x1").steps.mean().compile()
    >>> f(a=1, v2=3, x1=[1, 4])[:, 0, 0].tolist()
    [0.5, 2.0]
    """

    def __init__(self, steps: Steps) -> None:
        layout = steps_layout(steps, DIGITS_LOST_IN_FLOATS, positive_variances=True)
        super().__init__(layout, steps.accepted_parameters)
        self._steps = steps

    def __call__(
        self, values: Mapping[Any, Any] | None = None, /, *extra: Any, **named: Any
    ) -> NDArray[np.float64]:
        try:
            return super().__call__(values, *extra, **named)
        except _DoubtfulError:
            pass
        return self._careful(values, **named)

    @property
    def source(self) -> str:
        """A module that needs only NumPy. Its `evaluate` is this function, raising ValueError."""
        return self._careful.source

    def __reduce__(self) -> tuple[Any, ...]:
        return CompiledSteps, (self._steps,)

    @cached_property
    def _careful(self) -> CompiledMatrix:
        return CompiledMatrix(steps_layout(self._steps, DIGITS_LOST_IN_FLOATS), self._accepted)

    def _mend(self, cells: NDArray[np.float64], point: Sequence[Any]) -> None:
        raise _DoubtfulError


def steps_code(steps: Steps, language: str) -> str:
    """Source in any language. Only Python's can turn to more digits where floats fall short."""
    language = read_language(language)
    digits = DIGITS_LOST_IN_FLOATS if language == "python" else DIGITS_LOST_IN_EXPORTS
    return code(steps_layout(steps, digits), language)


def steps_layout(steps: Steps, digits: int, positive_variances: bool = False) -> Layout:
    """The program of some steps, in which a pivot or a result may lose so many digits."""
    derivation, width = steps.graph, steps.shape[1]
    pivots = Pivots(derivation, positive_variances)
    sums = doubtful_sums(derivation, pivots)
    quotients = (k for k, (operation, _) in enumerate(derivation.steps) if operation == "/")
    moderate = () if derivation.stable.issuperset(quotients) else derivation.variances
    joined = joined_logarithms(derivation, pivots.large) if steps.label == "log_density" else {}
    program = StepProgram(derivation, steps.parameters, pivots, digits, moderate, joined)
    checked = {}
    if sums:
        shadow = Shadow(program, derivation, sums)
        if steps.is_symmetric:
            checked = shadow.beside_diagonal()
        else:
            checked = shadow.beside_average() if positive_variances else shadow.beside_inputs()
    cells = {
        i * width + j: program.signed(checked.get(abs(x), program.values[abs(x)]), x)
        for (i, j), x in derivation.results.items()
    }
    results = sorted({zero := program.values[0], *cells.values()})
    return Layout(
        steps.parameters,
        steps.shape,
        steps.row_names,
        steps.column_names,
        steps=tuple(program.instructions),
        results=tuple(results),
        cells=tuple(cells),
        sources=tuple(places(cells.values(), results)),
        zero=results.index(zero),
        factors=(),
        degree=1,
        reasons=tuple(_REASONS.items()),
    )
