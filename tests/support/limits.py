"""Flat priors as a variance so large that dense fractions give the limit in floats."""

import math
from fractions import Fraction

import numpy as np

from oracle import determinant, inverse, plus, product, transpose

HUGE = Fraction(10) ** 40


def close(actual, expected):
    return np.allclose(np.array(actual, float), np.array(expected, float), rtol=1e-12, atol=1e-12)


def limiting_density(mean, covariance, point):
    """The log density at HUGE, without log(2π·HUGE)/2 for each direction that is flat."""
    gap = plus([[x] for x in point], mean, -1)
    ((distance,),) = product(transpose(gap), inverse(covariance), gap)
    volume = determinant(covariance)
    count = round((math.log(volume.numerator) - math.log(volume.denominator)) / math.log(HUGE))
    return (
        -((len(point) - count) * math.log(2 * math.pi) + math.log(volume / HUGE**count) + distance)
        / 2
    )
