"""A Kalman filter whose step is compiled, to run over long series of numbers."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gaussym.algebra.construction import accepting, block, identity
from gaussym.algebra.expression import Symbol
from gaussym.algebra.forms import diagonal_blocks
from gaussym.algebra.formula import natural
from gaussym.algebra.layout import is_sequence
from gaussym.algebra.matrix import Matrix, MatrixLike
from gaussym.algebra.substitution import by_name
from gaussym.bayes.recursion import StateSpace, read_observations
from gaussym.errors import ModelError
from gaussym.model.system import check_covariance
from gaussym.output.compile import CompiledMatrix


class Filtered(NamedTuple):
    """The moments of xₜ given y₁, …, yₜ, for t = 1..n along the first axis."""

    mean: NDArray[np.float64]
    covariance: NDArray[np.float64]


class CompiledFilter:
    """Call it as `KalmanFilter.run`, with numbers for its `parameters` by keyword or in a mapping.

    The prediction and the update by each series are compiled apart.
    Substituting one into the next would multiply their lengths.

    >>> from gaussym.bayes.kalman import KalmanFilter
    >>> KalmanFilter(1, 1, "q", "r").compile()(0, 1, [3, None], q=1, r=1).mean.tolist()
    [[2.0], [2.0]]
    """

    def __init__(self, model: StateSpace) -> None:
        self._model = model
        self.parameters = tuple(sorted({p for x in model for p in x.parameters}, key=natural))
        size = model.transition.shape[0]
        # The state travels as one matrix [mean | covariance].
        self._state = [
            [f"mean[{i}]", *(f"covariance[{min(i, j)}, {max(i, j)}]" for j in range(size))]
            for i in range(size)
        ]
        self._series = [f"observation[{j}]" for j in range(model.design.shape[0])]
        self._groups = diagonal_blocks(model.observation_covariance)
        self._predict = block([model.predict(*self._moments)]).compile()
        self._updates: dict[tuple[int, ...], list[CompiledMatrix]] = {}

    def __call__(
        self,
        mean: MatrixLike,
        covariance: MatrixLike,
        observations: Any,
        values: Mapping[Any, Any] | None = None,
        /,
        **named: Any,
    ) -> Filtered:
        point = by_name({} if values is None else values) | named
        state = self._start(mean, covariance, point)
        rows = read_observations(observations, len(self._series))
        names = [name for row in self._state for name in row]
        states = np.empty((len(rows), *state.shape))
        for t, row in enumerate(rows):
            point.update((self._series[j], y) for j, y in row.items())
            groups = (tuple(j for j in group if j in row) for group in self._groups)
            try:
                for stage in chain([self._predict], *map(self._update, groups)):
                    point.update(zip(names, state.ravel().tolist(), strict=True))
                    state = stage(point)
            except ModelError as error:
                raise ModelError(f"at observation {t + 1}: {error}") from None
            states[t] = state
        return Filtered(states[:, :, 0], states[:, :, 1:])

    def __repr__(self) -> str:
        return f"<compiled Kalman filter of {self.parameters}>"

    def _start(
        self, mean: MatrixLike, covariance: MatrixLike, point: Mapping[str, Any]
    ) -> NDArray[np.float64]:
        """The first state in numbers, once the values are seen to make a model."""
        if several := [name for name in self.parameters if is_sequence(point.get(name))]:
            raise ModelError(f"the value of {several[0]!r} must be one number")
        start = self._model.read_state(mean, covariance)
        if not all(isinstance(x, Matrix) for x in start):
            raise ModelError("a compiled filter starts from numbers, not from matrix symbols")
        for what, matrix in (
            ("covariance", start[1]),
            ("state_covariance", self._model.state_covariance),
            ("observation_covariance", self._model.observation_covariance),
        ):
            check_covariance(accepting(matrix, point).subs(point), what)
        return block([start]).to_numpy(point)

    @cached_property
    def _moments(self) -> tuple[Matrix, Matrix]:
        state = self._generic(self._state)
        return state[:, :1], state[:, 1:]

    def _update(self, seen: tuple[int, ...]) -> list[CompiledMatrix]:
        if seen and seen not in self._updates:
            model, y = self._model.observing(seen), self._generic([[self._series[j]] for j in seen])
            self._updates[seen] = [
                block([single.update(*self._moments, value)[-2:]]).compile()
                for single, value in _one_at_a_time(model, y)
            ]
        return self._updates.get(seen, [])

    def _generic(self, names: list[list[str]]) -> Matrix:
        if clash := [name for row in names for name in row if name in self.parameters]:
            raise ModelError(f"a compiled filter uses the name {clash[0]}; rename that parameter")
        return Matrix([list(map(Symbol, row)) for row in names], self._model.transition.backend)


def _one_at_a_time(model: StateSpace, y: Matrix) -> Iterator[tuple[StateSpace, Matrix]]:
    """Single series with independent errors: each, less its regression on the errors before it."""
    while count := y.shape[0]:
        yield model.observing([0]), y[:1]
        noise, unit = model.observation_covariance, identity(count, y.backend)
        rest = unit[1:] - noise[1:, :1] @ unit[:1] / (noise.scalar(0) or 1)
        y, model = (
            rest @ y,
            model._replace(
                design=rest @ model.design,
                observation_intercept=rest @ model.observation_intercept,
                observation_covariance=rest @ noise @ rest.T,
            ),
        )
