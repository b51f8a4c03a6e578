"""Random state-space models, and what the textbook recursions give for them in exact arithmetic."""

import math
from fractions import Fraction
from random import Random

import mpmath
import numpy as np

import oracle


def exact(matrix):
    """A float stands for the decimal that it prints."""
    return np.array([[Fraction(str(x)) for x in row] for row in matrix], dtype=object)


def textbook(f, h, q, r, mean, covariance, observations, read=exact):
    """The filtered and smoothed moments and the log likelihood of each step, as floats.

    They end before the first singular innovation covariance. The smoother is that of Bryson and
    Frazier, which gaussym does not use. `read` chooses the arithmetic.
    """
    f, h, q, r, p = map(read, (f, h, q, r, covariance))
    m, steps, likelihoods = read([mean])[0], [], []
    for row in observations:
        m, p = f @ m, f @ p @ f.T + q
        score, information, kept, likelihood = 0 * m, 0 * p, np.eye(len(m), dtype=int), 0.0
        if seen := [j for j, y in enumerate(row) if y is not None]:
            spread = (h[seen] @ p @ h[seen].T + r[np.ix_(seen, seen)]).tolist()
            if (inverse := _inverse(spread)) is None:
                break
            innovation = read([[row[j] for j in seen]])[0] - h[seen] @ m
            score, information = h[seen].T @ inverse @ innovation, h[seen].T @ inverse @ h[seen]
            kept = kept - p @ information
            m, p = m + p @ score, kept @ p
            p = (p + p.T) / 2
            volume = _determinant(spread)
            distance = float(innovation @ inverse @ innovation)
            likelihood = (
                -(len(seen) * math.log(2 * math.pi) + float(mpmath.log(volume)) + distance) / 2
            )
        steps.append((m, p, score, information, kept))
        likelihoods.append(likelihood)
    smoothed, pull, weight = [], 0 * m, 0 * p
    for m, p, score, information, kept in reversed(steps):
        smoothed.append(((m + p @ pull).astype(float), (p - p @ weight @ p).astype(float)))
        pull, weight = (
            f.T @ (score + kept.T @ pull),
            f.T @ (information + kept.T @ weight @ kept) @ f,
        )
    filtered = [(m.astype(float), p.astype(float)) for m, p, *_ in steps]
    return filtered, smoothed[::-1], np.array(likelihoods)


def long_floats(matrix):
    """Numbers of mpmath, which do not grow over a long series as fractions do."""
    return np.array([[mpmath.mpf(str(x)) for x in row] for row in matrix], dtype=object)


def _inverse(matrix):
    if isinstance(matrix[0][0], Fraction):
        return None if (inverse := oracle.inverse(matrix)) is None else np.array(inverse)
    return np.array(
        [[1 / matrix[0][0]]] if len(matrix) == 1 else (mpmath.matrix(matrix) ** -1).tolist()
    )


def _determinant(matrix):
    if isinstance(matrix[0][0], Fraction):
        volume = oracle.determinant(matrix)
        return mpmath.mpf(volume.numerator) / volume.denominator
    return matrix[0][0] if len(matrix) == 1 else mpmath.det(matrix)


def assert_six_digits(found, expected, zero=0.0):
    """Six digits of each variance, and of the rest on the scale of the standard deviations."""
    for found_mean, found_covariance, (m, p) in zip(*found, expected, strict=True):
        sd = np.sqrt(abs(p.diagonal()) + zero) + 1e-140
        assert (found_covariance.diagonal() >= 0).all()
        assert (abs(found_covariance - p) <= 1e-6 * np.outer(sd, sd)).all()
        assert (abs(found_mean - m) <= 1e-6 * (sd + abs(m))).all()


def random_covariance(random, size, scale, rank):
    """A sum of `rank` outer products, in fractions so that a singular one stays singular."""
    root = [[random.choice([0, 1, -1, 2, 0.3, -0.999]) for _ in range(rank)] for _ in range(size)]
    if rank == size:
        root = np.tril(root, -1) + np.eye(size)
    return exact(root) @ exact(root).T * Fraction(scale) if rank else np.zeros((size, size), int)


def random_case(seed):
    random = Random(seed)
    size, series = random.randint(1, 4), random.choice([1, 1, 2, 3, 8])
    entries = [0, 0, 0, 1, 1, -1, 0.5, -0.999, 0.999, 1.1]
    f = [[random.choice(entries) for _ in range(size)] for _ in range(size)]
    h = [[random.choice([0, 1, 1, -2, 0.3]) for _ in range(size)] for _ in range(series)]
    unit = Fraction(10) ** random.choice([0, 0, -40, 40])

    def covariance(size, scales):
        rank = random.choice([size, size, size - 1, random.randint(0, size)])
        return random_covariance(random, size, unit * Fraction(random.choice(scales)), rank)

    q, r = covariance(size, ["1e-6", "1"]), covariance(series, ["1e-4", "1e-8", "1"])
    start = covariance(size, ["1e13", "1e13", "1e7", "1e30", "1", "1e-12"])
    offset, sd = random.choice([0, 0, 1.7e9]), float(unit) ** 0.5
    observations = [
        [None if random.random() < 0.2 else sd * (offset + random.randint(-9, 9)) for _ in h]
        for _ in range(random.choice([6, 20]))
    ]
    mean = [sd * random.choice([0, 1, -1e13]) for _ in f]
    # Beside a series without noise, a variance of 0 is met to the rounding of the state's noise.
    zero = 1e-12 * float(q.max()) if oracle.rank(r.tolist()) < series else 0.0
    return f, h, q, r, mean, start, observations, zero
