"""Brings the rows that a user gives into the form in which the engine takes them."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from firstk import _native
from firstk._arrays import Array, Prepared, from_engine, refuse_masked
from firstk._errors import InputError
from firstk._frames import frame_fields
from firstk._layout import Layout, input_roles, matrix_layout
from firstk._mapped import detached
from firstk._partitions import without_columns


@dataclass(frozen=True)
class Rows:
    """An empty array stands for no labels, for weights of 1, or for offsets of 0."""

    features: Prepared
    labels: Array
    weights: Array
    offsets: Array
    layout: Layout = field(default_factory=matrix_layout)


def encode_frame(
    frame: Any, model: Layout | None = None, *, warns: bool = True
) -> tuple[Any, Layout]:
    """A feature for each level of a category. The levels are the model's, or else the frame's."""
    fields = frame_fields(frame, None if model is None else input_roles(model))
    features, layout, doubts = _native.encode_frame(
        list(map(str, frame.columns)), fields, len(frame), model
    )
    for doubt in doubts if warns else ():
        warnings.warn(doubt, UserWarning, stacklevel=4)
    return from_engine(features), {**layout, "column_names": []}


def take_columns(X: Any, *given: Any) -> tuple[Any, ...]:
    """X without the columns that strings among `given` name, and `given` with those columns."""
    if not any(isinstance(each, str) for each in given):
        return X, *given
    others = without_columns(list(getattr(X, "columns", ())), *given)
    return X[others], *(X[each] if isinstance(each, str) else each for each in given)


def offsets_of(given: Any, rows: int) -> Array:
    """Empty for None."""
    if given is None:
        return np.empty(0)
    refuse_masked(given, "offset")
    offsets = np.asarray(detached(given), dtype=np.float64)
    if offsets.shape not in ((), (rows,), (rows, 1)):
        raise InputError(
            f"offset has the shape {offsets.shape}; give one value for each of {rows} rows"
        )
    offsets = np.broadcast_to(offsets.ravel(), rows)
    if (is_bad := ~np.isfinite(offsets)).any():
        raise InputError(
            f"the offset of row {is_bad.argmax() + 1} (counting from 1) is no finite number, as "
            "for an exposure of 0; correct it, or leave the row out"
        )
    return offsets
