"""Random processes, and their moments from dense NumPy alone."""

from fractions import Fraction
from random import Random

import numpy as np

import gaussym as gs


class DenseVar:
    """x[t] = A₁ x[t−1] + … + N(0, Ω) from t = 1, with independent standard normals before."""

    def __init__(self, lags, noise):
        self.lags = {lag: np.array(matrix, dtype=object) for lag, matrix in lags.items()}
        self.noise, self.order = np.array(noise, dtype=object), max(lags)
        self.names = "xyz"[: len(noise)]

    def process(self, backend=None):
        lines = []
        for i, x in enumerate(self.names):
            terms = [
                f"({matrix[i, j]})*{y}[t-{lag}]"
                for lag, matrix in self.lags.items()
                for j, y in enumerate(self.names)
            ]
            lines.append(f"{x}[t] = N(0, 1) for t in {1 - self.order}..0")
            lines.append(f"{x}[t] = {' + '.join(terms)} + N(0, {self.noise[i, i]}) for t in 1..n")
            for j, y in enumerate(self.names[:i]):
                lines.append(f"cov({x}[t], {y}[t]) = {self.noise[i, j]} for t in 1..n")
        return gs.Process.parse("\n".join(lines), backend=backend)

    def coefficients(self):
        """The array of shape (order, series, series) that statsmodels takes."""
        zero = 0 * self.noise
        return np.array([self.lags.get(k + 1, zero) for k in range(self.order)], dtype=float)

    def covariance(self, n):
        """V[s, i, t, j] for the times 1..n, counted from 0."""
        size, steps = len(self.names), n + self.order
        later = np.diag(np.arange(steps) >= self.order).astype(float)
        structure = np.eye(steps * size)
        for lag, matrix in self.lags.items():
            structure -= np.kron(later @ np.eye(steps, k=-lag), matrix.astype(float))
        errors = np.kron(later, self.noise.astype(float))
        errors += np.kron(np.eye(steps) - later, np.eye(size))
        inverse = np.linalg.inv(structure)
        whole = (inverse @ errors @ inverse.T).reshape(steps, size, steps, size)
        return whole[self.order :, :, self.order :]


def random_var(seed):
    """Two stationary series: with feedback at one lag, or a cascade with a seasonal lag."""
    draw = Random(seed)

    def weight():
        return Fraction(draw.choice([-4, -3, -2, -1, 1, 2, 3, 4]), 10)

    shared = weight()
    noise = [[draw.randint(1, 3), shared], [shared, draw.randint(1, 3)]]
    if seed % 2:
        lags = {1: [[weight(), 0], [0, 0]], 2: [[0, 0], [weight(), 0]]}
        return DenseVar(lags | {draw.randint(3, 5): [[0, 0], [0, weight()]]}, noise)
    return DenseVar({1: [[weight(), weight()], [weight(), weight()]]}, noise)
