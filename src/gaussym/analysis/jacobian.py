"""The derivatives of a model's observed moments in its parameters."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from gaussym.algebra import Matrix, Scalar, block, zeros
from gaussym.analysis.observation import Observation
from gaussym.analysis.restricted import require_moments
from gaussym.model.gaussian import Gaussian
from gaussym.resources.budget import derivation
from gaussym.resources.progress import steps


@derivation
def jacobian(gaussian: Gaussian) -> Matrix:
    """The rows go down the columns of V's lower triangle, and then through the means."""
    require_moments(gaussian, "moments to differentiate")
    observation = Observation(gaussian)
    observed = gaussian.marginal(observation.variables)
    column = half_vector(observed.covariance())
    if observation.has_means:
        column = block([[column], [observed.mean()]])
    columns = [column.diff(name) for name in steps(observation.own_parameters, "differentiating")]
    slopes = block([[zeros(column.shape[0], 0, column.backend), *columns]])
    labels = moment_labels(observation.variables, observation.has_means)
    return observation.by_parameter(slopes, labels)


def moment_labels(names: Sequence[str], has_means: bool) -> list[str]:
    labels = [
        f"var({names[i]})" if i == j else f"cov({names[i]}, {names[j]})"
        for i, j in triangle(len(names))
    ]
    return labels + [f"mean({name})" for name in names] if has_means else labels


def triangle(size: int) -> list[tuple[int, int]]:
    return [(i, j) for i in range(size) for j in range(i, size)]


def half_vector(matrix: Matrix, off_diagonal: int = 1) -> Matrix:
    """vech of a symmetric matrix, with the entries off its diagonal times a number."""
    cells: Mapping[tuple[int, int], Scalar] = matrix.entries()
    places = triangle(matrix.shape[0])
    entries = {
        (k, 0): cells[i, j] * (1 if i == j else off_diagonal)
        for k, (i, j) in enumerate(places)
        if (i, j) in cells
    }
    return Matrix.from_entries((len(places), 1), entries, matrix.backend)
