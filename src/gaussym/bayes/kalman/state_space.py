"""The matrices of a state-space model, read and checked for a process and for a filter alike."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Generic, NamedTuple

from gaussym.algebra import Matrix, MatrixLike, block
from gaussym.bayes.operands import M, Operand, alike, zeros
from gaussym.bayes.reader import Reader, is_one_value, require_shape, require_square, with_width
from gaussym.errors import ModelError
from gaussym.model.infinite import is_infinite


class StateSpace(NamedTuple, Generic[M]):
    """F, c, Q, H, d and R of xₜ = F xₜ₋₁ + c + N(0, Q) and yₜ = H xₜ + d + N(0, R)."""

    transition: M
    state_intercept: M
    state_covariance: M
    design: M
    observation_intercept: M
    observation_covariance: M


class Start(NamedTuple):
    """x₀ ~ N(mean, covariance), but for the infinite variances at the `flat` places."""

    mean: Matrix
    covariance: Matrix
    flat: list[int]


def read_state_space(
    read: Reader,
    transition: MatrixLike,
    design: MatrixLike,
    state_covariance: MatrixLike,
    observation_covariance: MatrixLike,
    selection: MatrixLike | None,
    state_intercept: MatrixLike | None,
    observation_intercept: MatrixLike | None,
) -> StateSpace[Operand]:
    """The model. With a `selection` G, the `state_covariance` is that of η in Q = Var(Gη)."""
    f = read.matrix("transition", transition)
    require_square("transition", f)
    states = f.shape[0]
    h = with_width(read.matrix("design", design), states)
    series = h.shape[0]
    require_shape("design", h, (series, states), transition=f)
    q = read.covariance("state_covariance", state_covariance)
    if selection is not None:
        g, q = alike(read.matrix("selection", selection), q)
        require_shape("selection", g, (states, g.shape[1]), transition=f)
        require_shape("state_covariance", q, (g.shape[1], g.shape[1]), selection=g)
        q = g @ q @ g.T
    require_shape("state_covariance", q, f.shape, transition=f)
    r = read.covariance("observation_covariance", observation_covariance)
    require_shape("observation_covariance", r, (series, series), design=h)
    c = read.mean("state_intercept", state_intercept, states, transition=f)
    d = read.mean("observation_intercept", observation_intercept, series, design=h)
    return StateSpace(*alike(f, c, q, h, d, r))


def read_state(
    read: Reader,
    transition: Operand,
    mean: MatrixLike | None,
    covariance: MatrixLike,
    prefix: str = "",
) -> tuple[Operand, Operand, list[int]]:
    """The mean and the finite covariance of a state, and the places of its infinite variances.

    A mean of None is 0, and one inf stands for all the variances. Messages put the `prefix` before
    the names of the two arguments.
    """
    size = transition.shape[0]
    if is_infinite(covariance):
        if not isinstance(transition, Matrix):
            raise ModelError("an infinite variance needs matrices with entries, not matrix symbols")
        p, flat = zeros(transition, size, size), list(range(transition.shape[0]))
        if mean is not None and is_one_value(mean):
            mean = [mean] * len(flat)
        return read.mean(f"{prefix}mean", mean, size, transition=transition), p, flat
    m = read.mean(f"{prefix}mean", mean, size, transition=transition)
    spread, flat = read.prior(f"{prefix}covariance", covariance)
    require_shape(f"{prefix}covariance", spread, transition.shape, transition=transition)
    return m, spread, flat


def joint_step(model: StateSpace[Matrix]) -> Matrix:
    """The [b | A] for which (yₜ, xₜ) has the mean A xₜ₋₁ + b."""
    f, c, _, h, d, _ = model
    return block([[h @ c + d, h @ f], [c, f]])


def observing(model: StateSpace[Matrix], rows: Sequence[int]) -> StateSpace[Matrix]:
    """The model with only these of its observed series."""
    return model._replace(
        design=model.design.take(rows),
        observation_intercept=model.observation_intercept.take(rows),
        observation_covariance=model.observation_covariance.take(rows, rows),
    )
