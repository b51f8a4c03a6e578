"""Formulas in the parameters and their derivatives, as fast functions of a vector."""

from collections.abc import Sequence

import numpy as np

from gaussym.algebra import BackendLike, Matrix, Scalar
from gaussym.errors import GaussymError
from gaussym.expressions.formula import Formula
from gaussym.fitting.sample import Floats


class Formulas:
    """Most cells of a model are linear, and need one product of matrices. The rest are compiled.

    `uses` tells which parameters each formula has, and `curved` lists those that are not linear.
    """

    def __init__(
        self, formulas: Sequence[Formula], parameters: Sequence[str], backend: BackendLike
    ) -> None:
        place = {name: k for k, name in enumerate(parameters)}
        self._constants = np.zeros(len(formulas))
        self._slopes = np.zeros((len(formulas), len(parameters)))
        self.curved: list[int] = []
        for i, formula in enumerate(formulas):
            if not _is_linear(formula):
                self.curved.append(i)
                continue
            ((_, divisor),) = formula.denominator
            for monomial, coefficient in formula.numerator:
                if monomial:
                    self._slopes[i, place[str(monomial[0][0])]] = coefficient / divisor
                else:
                    self._constants[i] = coefficient / divisor
        self.uses = self._slopes != 0
        if self.curved:
            scalars = {i: Scalar(formulas[i], backend) for i in self.curved}
            pairs = [(i, name) for i, x in scalars.items() for name in x.parameters]
            self._varying = [i for i, _ in pairs], [place[name] for _, name in pairs]
            self.uses[self._varying] = True
            row = [*scalars.values(), *(scalars[i].diff(name) for i, name in pairs)]
            self._compiled = Matrix([row], backend).compile()
            self._arguments = {name: place[name] for _, name in pairs}

    def __call__(self, point: Floats) -> tuple[Floats, Floats]:
        """The values, and their derivatives with a row each. They are NaN where there are none."""
        values = self._constants + self._slopes @ point
        if not self.curved:
            return values, self._slopes
        try:
            (row,) = self._compiled({name: point[k] for name, k in self._arguments.items()})
        except GaussymError:
            row = np.full(self._compiled.shape[1], np.nan)
        slopes = self._slopes.copy()
        values[self.curved], slopes[self._varying] = np.split(row, [len(self.curved)])
        return values, slopes


def _is_linear(formula: Formula) -> bool:
    if any(monomial for monomial, _ in formula.denominator):
        return False
    return all(
        not monomial or (len(monomial) == 1 == monomial[0][1] and isinstance(monomial[0][0], str))
        for monomial, _ in formula.numerator
    )
