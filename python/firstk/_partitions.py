"""What the collections of Dask and Ray have in common: partitions, and their way to a worker."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from firstk._errors import InputError
from firstk._frames import frame_fields, may_have_categories
from firstk._supplier import Answer, need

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
    # Of the labels, where they are known to be numbers.
    label_type: np.dtype[Any] | None
    lease: Lease


def label_type(dtype: Any) -> np.dtype[Any] | None:
    """NumPy's type for a column of pandas, if it has numbers."""
    if hasattr(dtype, "categories"):
        dtype = dtype.categories.dtype
    dtype = getattr(dtype, "numpy_dtype", dtype)
    return dtype if isinstance(dtype, np.dtype) and dtype.kind in "biuf" else None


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


def as_numbers(values: Array, is_missing: Array) -> Array:
    """Objects that are all numbers get NumPy's type for them."""
    if values.dtype != object or is_missing.any() or any(isinstance(v, str) for v in values):
        return values
    return np.array(values.tolist())


def _stacked(columns: Mapping[str, Array]) -> Array:
    blocks = []
    for name, column in columns.items():
        has_lists = column.dtype == object and all(isinstance(each, np.ndarray) for each in column)
        if has_lists and len({each.shape for each in column}) == 1:
            column = np.stack(list(column))
        if column.dtype.kind not in "biuf":
            raise InputError(f"column {name!r} holds more than numbers; convert or drop it")
        blocks.append(column.reshape(len(column), -1))
    return np.hstack(blocks)


def _in_order(table: Any, names: list[str]) -> Any:
    """Both engines match the columns of their partitions by name."""
    own = list(table.keys())
    if list(map(str, own)) == names:
        return table
    if sorted(map(str, own)) != sorted(names) or len(set(names)) < len(names):
        odd = sorted(set(map(str, own)) ^ set(names))
        raise InputError(f"its columns differ from the others' in {odd[:10]}; give all the same")
    place = {name: number for number, name in enumerate(names)}
    own.sort(key=lambda name: place[str(name)])
    return {name: table[name] for name in own} if isinstance(table, Mapping) else table[own]


def _has_text(column: Array) -> bool:
    return column.dtype.kind in "OSU" and not any(
        isinstance(each, np.ndarray) for each in column[:1]
    )


def _block_fields(features: Any) -> list[Any]:
    if isinstance(features, Mapping) and any(map(_has_text, features.values())):
        features = need("pandas", "ray").DataFrame(
            {name: list(column) if column.ndim > 1 else column for name, column in features.items()}
        )
    if may_have_categories(features):
        return ["frame", len(features), *frame_fields(features)]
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
        matrix = as_matrix(features, "X")
    except TypeError as error:
        raise InputError(str(error)) from error
    # This also refuses what the engine could not take.
    prepared = prepare(matrix.tocsr() if is_sparse(matrix) else matrix, "X")
    arrays: list[Any]
    if isinstance(prepared, Compressed):
        entries = int(prepared.offsets[-1])
        arrays = [prepared.values[:entries], prepared.indices[:entries], prepared.offsets]
    else:
        arrays = [np.ascontiguousarray(matrix, element_type(matrix.dtype)), b"", b""]
    return [*matrix.shape, arrays[0].dtype.str, *arrays]


def _column_fields(column: Any) -> list[Any]:
    """See TypedColumn."""
    if np.ma.is_masked(column):
        raise InputError("its labels or weights have masked entries; give them a value")
    values = np.asarray(column).reshape(-1)
    is_missing = missing_in(column, values)
    values = as_numbers(values, is_missing)
    if values.dtype.kind in "bf" or (values.dtype.kind in "iu" and _are_short(values)):
        return ["number", values.astype(np.float64), b"", b""]
    kind = "digits" if values.dtype.kind in "iu" else "text"
    levels, codes = np.unique(values.astype(str), return_inverse=True)
    words = [level.encode() for level in levels]
    ends = np.cumsum([len(word) for word in words], dtype=np.uint64)
    return [kind, np.where(is_missing, -1, codes).astype(np.int32), ends, b"".join(words)]


def _are_short(integers: Array) -> bool:
    return bool((np.abs(integers.astype(np.float64)) < 2**53).all())


def supply(names: list[str], features: Any, labels: Any, weights: Any, offsets: Any) -> Answer:
    """The supplier's answer for one partition, of a table with these columns or of an array.
    The labels, weights and offsets may name columns."""
    if names:
        features = _in_order(features, names)
    columns = {"labels": labels, "weights": weights, "offsets": offsets}
    named = [name for name in columns.values() if isinstance(name, str)]
    for role, column in columns.items():
        columns[role] = features[column] if isinstance(column, str) else column
    if isinstance(features, Mapping):
        features = {name: column for name, column in features.items() if name not in named}
    elif named:
        features = features.drop(columns=named)
    block = _block_fields(features)
    rows = block[1] if block[0] == "frame" else block[0]
    yield block
    for role, column in columns.items():
        if column is None:
            continue
        if np.size(column) != rows:
            raise InputError(
                f"it has {rows} rows and {np.size(column)} {role}; cut them in the same way"
            )
        yield role, *_column_fields(column)
