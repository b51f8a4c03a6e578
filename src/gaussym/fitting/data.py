"""From the user's data frame, columns or moments to a `Sample`."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from itertools import pairwise
from numbers import Real
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import is_pandas_like_dataframe, is_pandas_like_series
from narwhals.exceptions import DuplicateError
from numpy.typing import NDArray

from gaussym.algebra import Matrix
from gaussym.analysis.observation import Observation
from gaussym.errors import ModelError, listing, unknown
from gaussym.fitting.method import Method
from gaussym.fitting.patterns import Floats
from gaussym.fitting.sample import Sample


class Data(NamedTuple):
    """A sample, the names of all the columns, and how much of those that it has was lacking."""

    sample: Sample
    columns: Sequence[str] = ()
    missing: int = 0
    dropped_rows: int = 0


class Columns:
    """The columns of a data frame, a mapping or a structured array. Only those asked for are read.

    With `rows`, a mask, they are the columns of those rows alone.
    """

    def __init__(self, data: Any, rows: NDArray[np.bool_] | None = None) -> None:
        self._rows = rows
        self._table = data
        # Narwhals would refuse a name that stands twice, even if the model has no use for it.
        if is_pandas_like_dataframe(data):
            keys = data.columns.tolist()
            if len(data) == len(keys) > 1 and data.index.tolist() == keys:
                raise ModelError(
                    "the data's rows are named like their columns, as those of a covariance are; "
                    "give one as covariance=, with n="
                )
        elif (frame := _frame(data)) is not None:
            self._table, keys = frame.to_native(), frame.columns
        elif isinstance(data, Mapping):
            keys = list(data)
        elif isinstance(data, np.ndarray) and data.dtype.names:
            keys = list(data.dtype.names)
        else:
            raise ModelError(
                f"the data need named columns, which a {type(data).__name__} lacks; give a data "
                "frame, or a dictionary from each variable's name to its values"
            )
        self._keys, self._names = keys, [str(key) for key in keys]
        if isinstance(data, Mapping):
            self._labelled = {str(k): x.index for k, x in data.items() if is_pandas_like_series(x)}
        else:
            self._labelled = {}

    def read(self, name: str, remedy: str = "add it, or make the variable latent") -> NDArray[Any]:
        """One column. The `remedy` is offered if there is none of that name."""
        if name not in self._names:
            raise ModelError(
                f"the data have no column {name}; {remedy} ({unknown('column', name, self._names)})"
            )
        if self._names.count(name) > 1:
            raise ModelError(f"two columns of the data are called {name}; rename one")
        values = _array(self._table[self._keys[self._names.index(name)]])
        if values.ndim != 1:
            raise ModelError(f"the column {name} must be a list with one value for each row")
        if self._rows is None:
            return values
        _require_lengths({name: len(values), "that of the groups": len(self._rows)})
        return values[self._rows]

    def require_aligned(self, names: Sequence[str]) -> None:
        """Refuse series whose indexes differ, since it is not known which values share a row."""
        for first, second in pairwise(name for name in names if name in self._labelled):
            if not self._labelled[first].equals(self._labelled[second]):
                raise ModelError(
                    f"the columns {first} and {second} have different indexes; match their rows "
                    "by index with pd.DataFrame(data), or by position with .to_numpy()"
                )

    def data(self, names: Sequence[str], is_listwise: bool) -> Data:
        self.require_aligned(names)
        columns = {name: _numbers(self.read(name), f"the column {name}") for name in names}
        _require_lengths({name: len(x) for name, x in columns.items()})
        rows = np.array(list(columns.values())).T
        missing = np.isnan(rows)
        if blank := [x for x, is_blank in zip(names, missing.all(axis=0), strict=True) if is_blank]:
            raise ModelError(f"the data have no values of {listing(blank)}; give rows that do")
        dropped = missing.any(axis=1) if is_listwise else missing.all(axis=1)
        with np.errstate(over="ignore", invalid="ignore"):
            sample = Sample.of_rows(names, rows[~dropped])
        return Data(sample, self._names, int(missing.sum()), int(dropped.sum()))


def read_data(
    member: Observation, has_means: bool, data: Any, covariance: Any, mean: Any, n: Any
) -> Data:
    """The sample of a model's observed variables, from the arguments of `fit`."""
    names, method = member.variables, Method.of(member.reading)
    if data is not None:
        if any(x is not None for x in (covariance, mean, n)):
            raise ModelError("give either the data, or covariance=, mean= and n=, but not both")
        return (data if isinstance(data, Columns) else Columns(data)).data(
            names, method.is_listwise
        )
    if covariance is None or n is None:
        raise ModelError("a fit needs the data, or their covariance= and their number of rows n=")
    if not isinstance(n, Real) or n <= 1 or not n < 1e30:
        raise ModelError(
            f"n counts the rows, so it must be a number between 1 and 1e30, and not {n!r}"
        )
    if mean is None and has_means:
        raise ModelError(
            "the model has a mean structure, so give the sample's mean= too; or take the "
            "intercepts out, which for lavaan's syntax is meanstructure=False"
        )
    center = np.zeros(len(names)) if mean is None else _mean(mean, names, _labels(covariance))
    rows = float(n)
    spread = _covariance(covariance, names) * (rows - 1) / rows
    return Data(Sample.of_moments(names, center, spread, rows))


def is_missing(value: Any) -> bool:
    """None, or a marker such as NaN or pandas' NA, which is not known to equal itself."""
    is_itself = value == value
    return value is None or not (isinstance(is_itself, bool | np.bool_) and is_itself)


def _frame(data: Any) -> nw.DataFrame[Any] | None:
    """The data frame, of whichever library, if this is one."""
    try:
        frame = nw.from_native(data, pass_through=True)
    except DuplicateError:
        raise ModelError("two columns of the data have the same name; rename one") from None
    if isinstance(frame, nw.LazyFrame):
        return frame.collect()
    return frame if isinstance(frame, nw.DataFrame) else None


def _array(values: Any) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), np.array(None), values.data.astype(object))
    if hasattr(values, "dtype") and hasattr(values, "to_numpy"):
        values = values.to_numpy()  # which for a series is several times as quick as `asarray`
    # NumPy would turn the numbers of a list into text, if it had any text.
    return np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)


def _numbers(values: NDArray[Any], what: str) -> Floats:
    """Floats, with NaN for what is missing."""
    if values.dtype.kind not in "biuf":
        items = list(values.flat)
        for x in items:
            is_number = isinstance(x, Real | Decimal | np.bool_) and values.dtype.kind == "O"
            if not is_number and not is_missing(x):
                raise ModelError(f"{what} is not numeric: it holds {str(x)!r}; code it as numbers")
        values = np.reshape([np.nan if is_missing(x) else x for x in items], values.shape)
    try:
        numbers = values.astype(float)
    except OverflowError:
        raise ModelError(f"{what} holds a number too large for a float; rescale it") from None
    if np.isinf(numbers).any():
        raise ModelError(f"{what} holds an infinite value; write NaN for one that is missing")
    return numbers


def _require_lengths(lengths: Mapping[str, int]) -> None:
    (first, length), *others = lengths.items()
    for name, other in others:
        if other != length:
            raise ModelError(
                f"the column {first} has {length} values and {name} has {other}; write None for "
                "each that is missing"
            )


def _labels(moments: Any) -> list[str] | None:
    """The names that a mean or a covariance has for its variables, if any."""
    if isinstance(moments, Matrix):
        return list(moments.row_names) if moments.row_names else None
    if (frame := _frame(moments)) is not None:
        keys = frame.columns
    else:
        keys = list(moments.keys()) if hasattr(moments, "keys") else []
    return None if all(isinstance(key, int) for key in keys) else list(map(str, keys))


def _entries(moments: Any, what: str) -> Floats:
    if isinstance(moments, Matrix):
        moments = moments.to_numpy()
    elif is_pandas_like_dataframe(moments) and set(moments.index) == set(moments.columns):
        moments = moments.loc[moments.columns]
    elif isinstance(moments, Mapping):
        moments = [
            [x.get(k) for k in moments] if hasattr(x, "keys") else x for x in moments.values()
        ]
    values = _array(moments)
    if values.dtype.kind == "O" and any(map(np.ndim, values.flat)):
        raise ModelError(f"the rows of {what} differ in length; give both triangles")
    numbers = _numbers(values, what)
    if np.isnan(numbers).any():
        raise ModelError(f"{what} has a missing entry; fill it in, or give the data themselves")
    return numbers


def _places(names: Sequence[str], labels: Sequence[str] | None, size: int, what: str) -> list[int]:
    if labels is None:
        if size != len(names):
            raise ModelError(
                f"{what} has {size} variables, and the model observes {len(names)}; give them in "
                f"the order {listing(names)}, or with their names"
            )
        return list(range(size))
    for name in names:
        if name not in labels:
            raise ModelError(f"{what} lacks {name}; add it ({unknown('variable', name, labels)})")
    return [labels.index(name) for name in names]


def _mean(mean: Any, names: Sequence[str], order: Sequence[str] | None) -> Floats:
    """Means without names are in the `order` of the covariance."""
    values = _entries(mean, "the mean").ravel()
    labels = _labels(mean) or (order if order and len(order) == len(values) else None)
    return values[_places(names, labels, len(values), "the mean")]


def _covariance(covariance: Any, names: Sequence[str]) -> Floats:
    values = _entries(covariance, "the covariance")
    if values.ndim != 2 or len(values) != len(values.T):
        raise ModelError(
            f"the covariance must be a square matrix, but has the shape {values.shape}"
        )
    places = _places(names, _labels(covariance), len(values), "the covariance")
    values = values[np.ix_(places, places)]
    deviations = np.sqrt(abs(values.diagonal()))
    for i, j in np.argwhere(abs(values - values.T) > 1e-6 * np.outer(deviations, deviations)):
        raise ModelError(
            f"the covariance is not symmetric at {names[i]} and {names[j]}; give both triangles, "
            "with the rows in the order of the columns"
        )
    return (values + values.T) / 2
