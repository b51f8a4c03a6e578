"""Read the series that a filter is given, with its gaps."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from itertools import chain
from numbers import Real
from typing import TYPE_CHECKING, Any

from gaussym.algebra import Matrix, Scalar, Value
from gaussym.arguments import is_sequence
from gaussym.bayes.reader import Axis, axes_of, is_abstract
from gaussym.errors import ModelError

if TYPE_CHECKING:
    from gaussym.algebra.evaluation.decimals import Array


def series_labels(observations: object) -> list[Axis]:
    """The labels of the series: the columns of a table, or those of each listed observation."""
    if isinstance(observations, list | tuple):
        return [axes_of(y)[0] for y in observations if hasattr(y, "shape") and y.shape]
    return [axes_of(observations)[1]]


def read_observations(observations: Any, series: int) -> list[dict[int, Any]]:
    """For each step, the values that are not missing, by series.

    >>> read_observations([[1, None], None, [float("nan"), "y"]], 2)
    [{0: 1}, {}, {1: 'y'}]
    """
    if is_abstract(observations):
        raise ModelError(f"the observations {observations} have no entries; list the values")
    if isinstance(observations, Matrix):
        height, width = observations.shape
        observations = [[observations.scalar(t, j) for j in range(width)] for t in range(height)]
    elif hasattr(observations, "tolist"):
        observations = observations.tolist()
    elif hasattr(observations, "__array__"):
        observations = observations.__array__().tolist()
    if not is_sequence(observations):
        raise ModelError(f"observations must have an entry for each step, not {observations!r:.60}")
    rows = []
    for t, y in enumerate(observations, start=1):
        row = [None] * series if _is_missing(y) else list(y) if is_sequence(y) else [y]
        if len(row) != series:
            raise ModelError(
                f"observation {t} has length {len(row)}, but design has {series} rows; give a "
                "value for each, and None for one that is missing"
            )
        present = {j: x for j, x in enumerate(row) if not _is_missing(x)}
        if any(type(x) is not float and is_sequence(x) for x in present.values()):
            raise ModelError(f"observation {t} is nested too deep; give a flat list of values")
        rows.append(present)
    return rows


def observation_array(observations: Any, series: int, values: Mapping[str, Value]) -> "Array":
    """The observations as floats: a row for each step, with NaN for what is missing."""
    import numpy as np

    if _is_plain_list(observations):
        with suppress(ValueError, OverflowError):
            observations = np.array(observations, float)
    if hasattr(observations, "__array__") and not hasattr(observations, "backend"):
        # An array of finite numbers in the right shape needs no reading value by value.
        given = np.ma.asarray(observations)
        if series == 1 and given.ndim == 1:
            given = given[:, None]
        if given.dtype.kind in "fiu" and given.shape[1:] == (series,):
            array = np.asarray(np.ma.filled(given.astype(float), np.nan))
            if not np.isinf(array).any():
                return array
    rows = read_observations(observations, series)
    array = np.full((len(rows), series), np.nan)
    for t, row in enumerate(rows):
        for j, y in row.items():
            is_plain = isinstance(y, float | int) and type(y) is not bool and abs(y) < 1e308
            try:
                array[t, j] = y if is_plain else Scalar(y).to_float(values)
            except ModelError as error:
                raise ModelError(f"at observation {t + 1}: {error}") from None
    return array


def _is_plain_list(observations: Any) -> bool:
    """Whether this lists only Python's numbers and None, or rows of those."""
    if type(observations) not in (list, tuple):
        return False
    if (types := set(map(type, observations))) <= {list, tuple}:
        types = set(map(type, chain.from_iterable(observations)))
    return types <= {float, int, type(None)}


def _is_missing(value: object) -> bool:
    if isinstance(value, float | Real):
        return bool(value != value)
    # A library's marker can only have been passed if that library is imported.
    markers = (("pandas", "NA"), ("numpy.ma", "masked"))
    return value is None or any(
        value is getattr(sys.modules.get(module), name, None) for module, name in markers
    )
