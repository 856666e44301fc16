"""What the collections of Dask and Ray have in common: partitions, and their way to a worker."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from firstk._errors import InputError
from firstk._supplier import Answer

Array: TypeAlias = NDArray[Any]


class Lease:
    """The engine holds some partitions for as long as this has its `content`."""

    def __init__(self, content: object) -> None:
        self.content = content


@dataclass(frozen=True)
class Partitions:
    """A collection as the master needs it."""

    # For each partition: the supplier's handle, and the host and the pid of the worker beside it.
    places: list[tuple[str, str, int]]
    feature_names: list[Any]
    # Of the labels, if there are any.
    label_type: np.dtype[Any] | None
    lease: Lease


def label_type(dtype: Any) -> np.dtype[Any]:
    """NumPy's type for a column of pandas. Any text is an object."""
    if hasattr(dtype, "categories"):
        dtype = dtype.categories.dtype
    dtype = getattr(dtype, "numpy_dtype", dtype)
    return dtype if isinstance(dtype, np.dtype) and dtype.kind in "biuf" else np.dtype(object)


def without_columns(names: list[Any], *taken: object) -> list[Any]:
    """Of `taken`, only the strings name columns."""
    for name in taken:
        if isinstance(name, str) and name not in names:
            raise InputError(f"X has no column {name!r}; name one of {names[:10]}, or give values")
    return [name for name in names if name not in [t for t in taken if isinstance(t, str)]]


def missing_in(given: Any, values: Array) -> Array:
    """For a column, and its values as a flat array. NaN counts only among objects."""
    if hasattr(given, "isna"):
        return np.asarray(given.isna()).ravel()
    if values.dtype != object:
        return np.zeros(len(values), dtype=bool)
    return np.array([value is None or value != value for value in values], dtype=bool)


def _stacked(columns: Mapping[str, Array]) -> Array:
    for name, column in columns.items():
        if column.dtype.kind not in "biuf":
            raise InputError(f"column {name!r} holds more than numbers; convert or drop it")
    return np.hstack([column.reshape(len(column), -1) for column in columns.values()])


def _block_fields(features: Any) -> list[Any]:
    if isinstance(features, Mapping):
        features = _stacked(features)
    elif hasattr(features, "columns") and len(features) == 0:
        features = np.empty(features.shape)
    elif hasattr(features, "to_scipy_sparse"):
        features = features.to_scipy_sparse()
    if type(features) is np.ndarray and features.dtype in (np.float32, np.float64):
        return [*features.shape, features.dtype.str, np.ascontiguousarray(features), b"", b""]

    # This loads SciPy, which takes longer than a small fit.
    from firstk._arrays import Compressed, as_matrix, element_type, is_sparse, prepare

    try:
        matrix = as_matrix(features, "it")
    except TypeError as error:
        raise InputError(str(error)) from error
    # This also refuses what the engine could not take.
    prepared = prepare(matrix.tocsr() if is_sparse(matrix) else matrix, "it")
    if isinstance(prepared, Compressed):
        entries = int(prepared.offsets[-1])
        arrays = [prepared.values[:entries], prepared.indices[:entries], prepared.offsets]
    else:
        arrays = [np.ascontiguousarray(matrix, element_type(matrix.dtype)), b"", b""]
    return [*matrix.shape, arrays[0].dtype.str, *arrays]


def _column_fields(column: Any) -> list[Any]:
    """See TypedColumn."""
    values = np.asarray(column).reshape(-1)
    if values.dtype.kind in "bf" or (values.dtype.kind in "iu" and _are_short(values)):
        return ["number", values.astype(np.float64), b"", b""]
    levels, codes = np.unique(values.astype(str), return_inverse=True)
    words = [level.encode() for level in levels]
    ends = np.cumsum([len(word) for word in words], dtype=np.uint64)
    return [
        "text",
        np.where(missing_in(column, values), -1, codes).astype(np.int32),
        ends,
        b"".join(words),
    ]


def _are_short(integers: Array) -> bool:
    return bool((np.abs(integers.astype(np.float64)) < 2**53).all())


def supply(features: Any, labels: Any, weights: Any) -> Answer:
    """The supplier's answer for one partition. The labels and the weights may name columns."""
    columns = {"labels": labels, "weights": weights}
    named = [name for name in columns.values() if isinstance(name, str)]
    for role, column in columns.items():
        columns[role] = features[column] if isinstance(column, str) else column
    if isinstance(features, Mapping):
        features = {name: column for name, column in features.items() if name not in named}
    elif named:
        features = features.drop(columns=named)
    block = _block_fields(features)
    yield block
    for role, column in columns.items():
        if column is None:
            continue
        if np.size(column) != block[0]:
            raise InputError(
                f"it has {block[0]} rows and {np.size(column)} {role}; cut them in the same way"
            )
        yield role, *_column_fields(column)
