"""Makes a Dataset from arrays in this process, or from a collection of Dask or Ray."""

from typing import TYPE_CHECKING, Any

import numpy as np

from firstk._arrays import Array, as_matrix, prepare, refuse_masked
from firstk._dataset import Dataset, Held
from firstk._errors import InputError
from firstk._frames import may_have_categories
from firstk._launcher import Launcher
from firstk._layout import matrix_layout
from firstk._mapped import detached
from firstk._partitions import as_numbers, missing_in
from firstk._rows import Rows, encode_frame, offsets_of, take_columns

if TYPE_CHECKING:
    from firstk._cluster import Cluster


def place_partitions(cluster: "Cluster", launcher: Launcher, *collections: Any) -> Dataset:
    partitions = launcher.partitions(*collections)
    launcher.leases.add(partitions.lease)
    held = Held(cluster, cluster._turns.engine.take, partitions.places)
    held.name_features(partitions.feature_names)
    held.name_offsets(collections[-1])
    held.lease = partitions.lease
    if held.label_type is None:
        held.label_type = partitions.label_type
    return Dataset(held)


def _column(given: Any, name: str, rows: int) -> Array:
    refuse_masked(given, name)
    column = np.asarray(detached(given))
    if column.shape not in ((rows,), (rows, 1)):
        raise InputError(
            f"{name} has the shape {column.shape}; give one value for each of {rows} rows"
        )
    column = column.ravel()
    is_bad = missing_in(given, column)
    column = as_numbers(column, is_bad)
    if column.dtype.kind == "f":
        is_bad = ~np.isfinite(column)
    if is_bad.any():
        raise InputError(
            f"{name} is missing or infinite at row {is_bad.argmax() + 1} (counting from 1); "
            "replace it, or leave the row out"
        )
    return column


def place_arrays(
    cluster: "Cluster", X: Any, y: Any, weights: Any, offset: Any, *, copy: bool
) -> Dataset:
    if type(X).__module__.startswith(("dask", "ray.")):
        raise InputError(
            "X belongs to an engine that the cluster does not run on; make the cluster with "
            "launch=your Dask client, or launch='ray'"
        )
    X, y, weights, offsets = take_columns(X, y, weights, offset)
    names, layout = list(getattr(X, "columns", ())), matrix_layout()
    if may_have_categories(X):
        # The engine warns of what there is to warn of.
        X, layout = encode_frame(X, warns=False)
    matrix = as_matrix(X, "X")
    if matrix.ndim != 2:
        raise InputError("X has 1 dimension, and must have 2; reshape it")
    labels = np.empty(0) if y is None else _column(y, "y", matrix.shape[0])
    weights = np.empty(0) if weights is None else _column(weights, "sample_weight", matrix.shape[0])
    if weights.dtype.kind not in "biuf" or (weights < 0).any():
        raise InputError("sample_weight must hold numbers of 0 or more; correct it")

    classes, dtype = None, labels.dtype
    if dtype.kind not in "biuf" or (dtype.kind in "iu" and (np.abs(labels / 2**53) >= 1).any()):
        classes, labels = np.unique(labels, return_inverse=True)
    rows = Rows(
        prepare(matrix, "X", copy=copy),
        labels,
        weights,
        offsets_of(offsets, matrix.shape[0]),
        layout,
    )
    held = Held(cluster, cluster._turns.engine.place, rows)
    held.name_features(names)
    held.name_offsets(offset)
    held.label_type, held.coded_labels = dtype, classes
    return Dataset(held)
