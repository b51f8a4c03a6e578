"""Fisher scoring with step halving, and Newton's method where that is slow."""

from typing import NamedTuple

import numpy as np

from gaussym.fitting.likelihood import Point, solved
from gaussym.fitting.patterns import Floats

_SCORING_STEPS = 40
_NEWTON_STEPS = 160
_HALVINGS = 30
_STALLED = 12

# These are per observation. Estimates are off by about the root of the gain that is left.
_NEAR = 0.01
_NEGLIGIBLE_GAIN = 1e-14
_ROUNDING = 1e-13
_GAIN_LOST_IN_ROUNDING = 1e-9


class Descent(NamedTuple):
    point: Point
    has_converged: bool


def descend(point: Point) -> Descent:
    """Steps downhill from a point, each halved until the loss falls."""
    point, gain = _scored(point)
    for _ in range(_NEWTON_STEPS if gain > _NEGLIGIBLE_GAIN else 0):
        step, gain = _newton(point)
        if not gain > _NEGLIGIBLE_GAIN:
            break
        point, halvings = _halved(point, step)
        if halvings == _HALVINGS:
            break
    return Descent(point, bool(abs(gain) < _GAIN_LOST_IN_ROUNDING))


def _scored(point: Point) -> tuple[Point, float]:
    """Where steps of −information⁻¹·gradient end or stall, and the gain that the last one promised.

    Unless the model holds exactly, they converge only linearly, so near the end the inverse is
    corrected by the BFGS formula.
    """
    inverse = None
    for count in range(_SCORING_STEPS):
        if inverse is None:
            # A larger ridge at first keeps a poor start from leaping along a flat direction.
            ridge = max(0.01 ** (count + 1), 1e-12)
            inverse = solved(point.information, point.likelihood.axes, ridge)
        step = -inverse @ point.gradient
        gain = -float(step @ point.gradient) / point.likelihood.n
        if not gain > _NEGLIGIBLE_GAIN:
            break
        better, halvings = _halved(point, step)
        if halvings > _STALLED:
            return better, gain
        is_near = count > 1 and gain < _NEAR and not halvings
        inverse = _bfgs(inverse, step, better.gradient - point.gradient) if is_near else None
        point = better
    return point, gain


def _halved(point: Point, step: Floats) -> tuple[Point, int]:
    """The first point along the step that is no worse, or else the same; and how far it was cut."""
    allowed, step = point.loss + _ROUNDING * point.likelihood.n, point.directions @ step
    for halvings in range(_HALVINGS):
        trial = point.likelihood.at(point.values + step / 2**halvings)
        if trial is not None and trial.loss <= allowed:
            return trial, halvings
    return point, _HALVINGS


def _bfgs(inverse: Floats, step: Floats, change: Floats) -> Floats | None:
    """The inverse that takes the gradient's change to the step, if the loss curves upward."""
    curvature, reached = step @ change, inverse @ change
    if not curvature > 0:
        return None
    half = step[:, None] * ((1 + change @ reached / curvature) / 2 * step - reached) / curvature
    return inverse + half + half.T


def _newton(point: Point) -> tuple[Floats, float]:
    """Newton's step, but downhill where the loss curves downward, and the gain that it promises."""
    hessian = point.hessian if np.isfinite(point.hessian).all() else point.information
    sizes = np.sqrt(np.maximum(abs(hessian.diagonal()), point.information.diagonal()))
    sizes[sizes == 0] = 1
    curvatures, axes = np.linalg.eigh(hessian / sizes / sizes[:, None])
    slopes = point.gradient / sizes @ axes
    lengths = abs(slopes) / np.maximum(abs(curvatures), 1e-12)
    # A saddle, such as s² has at 0, has no slope to lead away from it.
    lengths = np.maximum(lengths, curvatures < -1e-4)
    gain = lengths @ (abs(slopes) - np.minimum(curvatures, 0) * lengths) / point.likelihood.n
    return -axes @ np.copysign(lengths, slopes) / sizes, gain
