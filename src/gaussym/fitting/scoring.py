"""Fisher scoring with step halving, and Newton's method where that is slow."""

from typing import NamedTuple

import numpy as np

from gaussym.fitting.likelihood import Point, solved
from gaussym.fitting.sample import Floats

_SCORING_STEPS = 40
_MOST_STEPS = 200
_HALVINGS = 30

# These are per observation. Estimates are off by about the root of the gain that is left.
_NEAR = 0.01
_NEGLIGIBLE_GAIN = 1e-14
_ROUNDING = 1e-13
_GAIN_LOST_IN_ROUNDING = 1e-9


class Descent(NamedTuple):
    """Where the steps ended, and how far each parameter may move in a difference quotient."""

    point: Point
    has_converged: bool
    widths: Floats


def descend(point: Point) -> Descent:
    """Steps of −H⁻¹·gradient from a point, each halved until the loss falls.

    H is the information at first. Unless the model holds exactly, that converges only linearly, so
    near the end its inverse is corrected by the BFGS formula. Newton's method takes what is left.
    """
    n, first_units = point.likelihood.n, _units(point)
    corrected = None
    for count in range(_MOST_STEPS):
        if count >= _SCORING_STEPS:
            inverse = _inverse_hessian(point, _widths(point, first_units))
        elif corrected is not None:
            inverse = corrected
        else:
            # A larger ridge at first keeps a poor start from leaping along a flat direction.
            ridge = max(0.01 ** (count + 1), 1e-12)
            inverse = solved(point.information, point.likelihood.axes, ridge)
        step = -inverse @ point.gradient
        gain = -(step @ point.gradient) / n
        if not gain > _NEGLIGIBLE_GAIN:
            break
        better, halvings = _halved(point, point.directions @ step)
        if better is point and count >= _SCORING_STEPS:
            break
        is_near = count > 1 and gain < _NEAR and not halvings
        corrected = _bfgs(inverse, step, better.gradient - point.gradient) if is_near else None
        point = better
    has_converged = bool(abs(gain) < _GAIN_LOST_IN_ROUNDING)
    return Descent(point, has_converged, _widths(point, first_units))


def _halved(point: Point, step: Floats) -> tuple[Point, int]:
    """The first point along the step that is no worse, or else the same; and how far it was cut."""
    allowed = point.loss + _ROUNDING * point.likelihood.n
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


def _inverse_hessian(point: Point, widths: Floats) -> Floats:
    """With its eigenvalues made positive, so that the step leads downhill."""
    hessian = point.hessian(widths) * np.outer(widths, widths)
    if not np.isfinite(hessian).all():
        return solved(point.information, point.likelihood.axes)
    curvatures, axes = np.linalg.eigh(hessian)
    curvatures = np.maximum(abs(curvatures), 1e-12 * abs(curvatures).max())
    axes = axes * widths[:, None]
    return axes / curvatures @ axes.T


def _units(point: Point) -> Floats:
    """The change in each parameter that one observation could just detect."""
    information = point.information.diagonal() / point.likelihood.n
    return 1 / np.sqrt(np.where(information > 0, information, 1))


def _widths(point: Point, first_units: Floats) -> Floats:
    """A unit grows without bound where a slope vanishes, as that of s² does at 0."""
    return 1e-4 * np.minimum(_units(point), first_units)
