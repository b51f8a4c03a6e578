"""Large matrices that are one formula times numbers, or have a null space of small numbers."""

import numpy as np
import pytest

import gaussym as gs

SIZE = 40
DIFFERENCES = np.diff(np.eye(SIZE, dtype=int), 2, axis=0)
SINGULAR = DIFFERENCES.T @ DIFFERENCES


@pytest.mark.parametrize("corner", [0, "c"])
def test_a_multiple_of_numbers_is_solved(corner, backend):
    numbers = SINGULAR + np.eye(SIZE, dtype=int)
    extra = gs.Matrix.from_entries((SIZE, SIZE), {(SIZE - 1, SIZE - 1): corner}, backend)
    matrix, point = gs.Matrix(numbers, backend) * "k/(1 + t)" + extra, {"k": 3, "t": 1}
    point |= {"c": 0} if corner else {}
    expected = np.linalg.solve(1.5 * numbers, np.arange(SIZE))
    assert matrix.solve(list(range(SIZE))).to_numpy(point).ravel() == pytest.approx(expected)
    assert matrix.det_scalar().to_float(point) == pytest.approx(np.linalg.det(1.5 * numbers))


@pytest.mark.parametrize("ratio", [1, 3, "a"])
def test_null_vectors_are_exact_whether_or_not_they_are_small(ratio, backend):
    cells = {(i, i): ratio for i in range(SIZE - 1)} | {(i, i + 1): -1 for i in range(SIZE - 1)}
    matrix = gs.Matrix.from_entries((SIZE - 1, SIZE), cells, backend) * "k"
    basis = matrix.null_space()
    assert basis / basis.scalar(0) == [f"({ratio})^{i}" for i in range(SIZE)]


def test_a_singular_multiple(backend):
    assert gs.Matrix(SINGULAR, backend).rank() == SIZE - 2
    with pytest.raises(gs.SingularMatrixError):
        (gs.Matrix(SINGULAR, backend) * "k").inv()
