"""Coefficients that are one value for all steps, or a value for each."""

from collections.abc import Mapping, Sequence

from gaussym.algebra.construction import diagonal, identity, zeros
from gaussym.algebra.layout import is_sequence
from gaussym.algebra.matrix import Matrix
from gaussym.algebra.registry import BackendLike, get_backend
from gaussym.algebra.values import Value
from gaussym.errors import ModelError
from gaussym.model.model import Model
from gaussym.model.system import System


def per_step(value: Value, names: Sequence[str], what: str) -> list[Value]:
    """One value for each of the named variables.

    >>> per_step("a", ["x1", "x2"], "a"), per_step([0.5, "b"], ["x1", "x2"], "a")
    (['a', 'a'], [0.5, 'b'])
    """
    if isinstance(value, Matrix):
        value = [value.scalar(i, j) for i in range(value.shape[0]) for j in range(value.shape[1])]
    if not is_sequence(value):
        return [value] * len(names)
    if len(values := list(value)) != len(names):
        span = f", for {names[0]} to {names[-1]}" if names else ""
        raise ModelError(
            f"{what} has length {len(values)}; give one value, or a sequence of {len(names)}{span}"
        )
    return values


def recursive_model(
    names: Sequence[str],
    coefficients: Mapping[tuple[int, int], Value],
    variances: Sequence[Value],
    backend: BackendLike,
) -> Model:
    """x = B x + e with independent errors; `coefficients` holds B by (child, parent)."""
    backend, size = get_backend(backend), len(names)
    structure = identity(size, backend) - Matrix.from_entries((size, size), coefficients, backend)
    errors = diagonal(variances, backend)
    return Model(System.checked(tuple(names), structure, errors, zeros(size, 1, backend)))
