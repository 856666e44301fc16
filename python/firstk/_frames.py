"""The columns of a data frame that has categories, as the library reads them."""

import sys
from typing import Any

import numpy as np

from firstk._errors import InputError

_NUMBERS = "boolean", "decimal", "floating", "integer", "mixed-integer-float"


def is_frame(given: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(given, pandas.DataFrame)


def may_have_categories(given: Any) -> bool:
    return is_frame(given) and any(dtype.kind in "OSU" for dtype in given.dtypes)


def _text_fields(kind: bytes, codes: Any, levels: Any) -> list[Any]:
    words = [each if isinstance(each, bytes) else str(each).encode() for each in levels]
    ends = np.cumsum([len(word) for word in words], dtype=np.uint64)
    return [kind, np.ascontiguousarray(codes, np.int32), ends, b"".join(words)]


def _number_fields(name: object, column: Any) -> list[Any]:
    try:
        if column.dtype.kind in "cmM":
            raise TypeError(column.dtype)
        numbers = column.to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"column {name!r} of X holds {column.dtype}, and must hold numbers; convert or drop it"
        ) from error
    return [b"number", np.ascontiguousarray(numbers), b"", b""]


def _column_fields(name: object, column: Any, role: str | None) -> list[Any]:
    pandas = sys.modules["pandas"]
    if isinstance(column.dtype, pandas.CategoricalDtype) and role != "feature":
        return _text_fields(b"ordered", column.cat.codes, column.cat.categories)
    is_text = column.dtype.kind in "OSU" and pandas.api.types.infer_dtype(column) not in _NUMBERS
    if role == "feature" or (role is None and not is_text):
        return _number_fields(name, column)
    try:
        codes, levels = column.factorize()
    except TypeError as error:
        raise InputError(
            f"column {name!r} of X holds lists or the like; convert or drop it"
        ) from error
    return _text_fields(b"text" if role is None else b"ordered", codes, levels)


def frame_fields(frame: Any, roles: list[str] | None = None) -> list[Any]:
    """See read_frame in frame.h. The roles are those of a model."""
    fields = []
    for position, (name, column) in enumerate(frame.items()):
        fields += _column_fields(name, column, None if roles is None else roles[position])
    return fields
