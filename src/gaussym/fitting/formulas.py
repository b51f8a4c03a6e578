"""Formulas in the parameters and their derivatives, as fast functions of a vector."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from gaussym.algebra import BackendLike, Matrix, Scalar
from gaussym.errors import GaussymError
from gaussym.expressions.formula import Formula
from gaussym.fitting.patterns import Floats, Places


class Formulas:
    """Most cells of a model are linear, and need one product of matrices. The rest are compiled.

    `uses` tells which parameters each formula has, and `curved` lists those that are not linear.
    """

    def __init__(
        self, formulas: Sequence[Formula], parameters: Sequence[str], backend: BackendLike
    ) -> None:
        self._place = place = {name: k for k, name in enumerate(parameters)}
        self._backend = backend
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
            self._derivatives = {
                (i, place[name]): x.diff(name) for i, x in scalars.items() for name in x.parameters
            }
            self._varying = [i for i, _ in self._derivatives], [k for _, k in self._derivatives]
            self.uses[self._varying] = True
            self._first = self._compiled([*scalars.values(), *self._derivatives.values()])

    def __call__(self, point: Floats) -> tuple[Floats, Floats]:
        """The values, and their derivatives with a row each. They are NaN where there are none."""
        values = self._constants + self._slopes @ point
        if not self.curved:
            return values, self._slopes
        row = self._first(point)
        slopes = self._slopes.copy()
        values[self.curved], slopes[self._varying] = np.split(row, [len(self.curved)])
        return values, slopes

    def curvature(self, point: Floats, weights: Floats) -> Floats:
        """The second derivatives of a weighted sum of the formulas."""
        total = np.zeros((len(point), len(point)))
        if self.curved:
            (i, first, second), values = self._second
            np.add.at(total, (first, second), weights[i] * values(point))
        return total

    @cached_property
    def _second(self) -> tuple[Places, Callable[[Floats], Floats]]:
        """The places of a formula and of two parameters, and those second derivatives."""
        derivatives = {
            (i, k, self._place[name]): x.diff(name)
            for (i, k), x in self._derivatives.items()
            for name in x.parameters
        }
        places = np.array(list(derivatives), int).reshape(-1, 3).T
        return places, self._compiled(list(derivatives.values()))

    def _compiled(self, scalars: Sequence[Scalar]) -> Callable[[Floats], Floats]:
        compiled = Matrix([scalars], self._backend).compile()
        arguments = {name: self._place[name] for name in compiled.parameters}

        def values(point: Floats) -> Floats:
            try:
                return compiled({name: point[k] for name, k in arguments.items()}).ravel()
            except GaussymError:
                return np.full(len(scalars), np.nan)

        return values


def _is_linear(formula: Formula) -> bool:
    if any(monomial for monomial, _ in formula.denominator):
        return False
    return all(
        not monomial or (len(monomial) == 1 == monomial[0][1] and isinstance(monomial[0][0], str))
        for monomial, _ in formula.numerator
    )
