"""The limits of a model that reproduces any moments exactly: its estimands at the truth's."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import reduce
from itertools import combinations
from operator import mul
from typing import Any

from gaussym.algebra import Matrix, Scalar, square_root
from gaussym.analysis.moment_calls import MomentCall, with_moments
from gaussym.analysis.observation import Observation
from gaussym.errors import ModelError
from gaussym.estimands.questions import estimands
from gaussym.model.model import Model

MOST_SIGNS = 4
"""The search tries each product of the parameters whose sign was chosen, so there must be few."""


class Solution:
    """One value of each parameter, at which the model has this mean and covariance.

    The moments may leave signs open, as that of a factor with variance 1. The first parameter of
    such a set to be asked for is taken positive, and the others follow it.
    """

    def __init__(
        self,
        model: Model,
        names: list[str],
        mean: Matrix,
        covariance: Matrix,
        positive: Collection[str],
    ) -> None:
        self._observation = Observation(model)
        self._mean, self._covariance, self._positive = mean, covariance, positive
        self._targets = {name: self._observation.expression(name) for name in names}
        self._estimands = estimands(self._observation, self._targets)
        self._chosen: dict[str, Scalar] = {}

    def value(self, name: str) -> Scalar:
        """The value of a parameter or a defined name."""
        formula, has_several = self._estimands[name]
        if formula is None:
            raise ModelError("no formula was found within the bound on the work")
        return self._signed(name) if has_several else self._at_truth(formula)

    def _signed(self, name: str) -> Scalar:
        """A value whose product with some chosen ones has one value, or else whose square has."""
        target, subsets = self._targets[name], dict(enumerate(self._subsets()))
        asked = {
            str(k): reduce(mul, (self._targets[x] for x in own), target)
            for k, own in subsets.items()
        }
        found = estimands(self._observation, asked | {"square": target**2})
        single = {key: x for key, (x, several) in found.items() if x is not None and not several}
        for k, subset in subsets.items():
            if str(k) in single:
                return self._at_truth(single[str(k)]) / reduce(
                    mul, (self._chosen[x] for x in subset)
                )
        is_decided = all(x.formula is not None for x in found.values())
        if "square" not in single or not is_decided or len(self._chosen) == MOST_SIGNS:
            raise ModelError("several of its values give the same moments; see estimand(...)")
        self._chosen[name] = square_root(self._at_truth(single["square"]), self._positive)
        return self._chosen[name]

    def _subsets(self) -> Iterator[tuple[str, ...]]:
        for size in range(1, len(self._chosen) + 1):
            yield from combinations(self._chosen, size)

    def _at_truth(self, estimand: Any) -> Scalar:
        return with_moments(estimand, self._moment, self._observation.backend, "the truth")

    def _moment(self, call: MomentCall) -> Scalar:
        if call.function == "mean":
            return self._mean.scalar(*call.arguments)
        return self._covariance.scalar(*call.arguments)
