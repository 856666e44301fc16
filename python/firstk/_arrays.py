"""Brings matrices into the forms that the engine reads in place, and its results back."""

import mmap
import os
import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.sparse.linalg import LinearOperator

from firstk._errors import InputError
from firstk._mapped import Mapped, detached, is_mapped
from firstk._native import WatchedFile

Array: TypeAlias = NDArray[Any]
if TYPE_CHECKING:
    MatrixLike: TypeAlias = ArrayLike | sparse.sparray[Any, Any] | sparse.spmatrix[Any]
else:
    # Only SciPy's stubs, and its latest releases, give these classes parameters.
    MatrixLike = ArrayLike | sparse.sparray | sparse.spmatrix

MOST_ROWS = 2**31 - 1


@dataclass(frozen=True)
class Compressed:
    """Compressed rows or columns, whose indices ascend."""

    shape: tuple[int, int]
    by_columns: bool
    values: Array
    indices: NDArray[np.uint32]
    offsets: NDArray[np.uint64]


# A dense one has two dimensions and no gaps, in either order.
Prepared: TypeAlias = Array | Mapped | Compressed
Returned: TypeAlias = Array | tuple[tuple[int, int], Array, Array, Array]


def is_sparse(matrix: object) -> bool:
    return sparse.issparse(matrix)


def from_pandas(given: Any, name: str) -> Any:
    """NumPy would make objects of nullable columns, and of booleans beside numbers."""
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(given, pandas.DataFrame | pandas.Series):
        return given
    frame = pandas.DataFrame(given).infer_objects()
    types = set(frame.dtypes)
    if len(types) <= 1 and all(isinstance(t, np.dtype) and t.kind != "O" for t in types):
        return frame.to_numpy().reshape(given.shape)
    columns = []
    for number, (label, column) in enumerate(frame.items(), 1):
        if (missing := np.flatnonzero(column.isna())).size:
            raise InputError(
                f"{name} lacks a value at row {missing[0] + 1}, column {number} (counting from "
                "1); give it one, as with fillna()"
            )
        columns.append(column.to_numpy(getattr(column.dtype, "numpy_dtype", None)))
        if columns[-1].dtype.kind not in "biufc":
            raise TypeError(
                f"column {label!r} of {name} holds {column.dtype}, and must hold numbers; convert "
                "or drop it"
            )
    return np.stack(columns).T.reshape(given.shape)


def as_matrix(given: MatrixLike, name: str) -> Any:
    """A NumPy array of one or two dimensions, or a sparse matrix of two."""
    if isinstance(given, LinearOperator):
        raise TypeError(f"{name} is an operator, without entries to send; multiply it with @")
    if given is None or isinstance(given, str | os.PathLike):
        raise TypeError(f"{name} is {given!r}, and must be an array; load it, as with np.load")
    refuse_masked(given, name)
    matrix: Any = given if is_sparse(given) else np.asarray(from_pandas(given, name))
    if matrix.dtype.kind == "c":
        raise TypeError(f"{name} is complex; multiply its real and imaginary parts separately")
    if matrix.dtype.kind not in "biuf":
        raise TypeError(
            f"{name} holds {matrix.dtype}, and must be an array of numbers; convert it, as with "
            "astype(float)"
        )
    if matrix.ndim not in (1, 2):
        raise InputError(f"{name} has {matrix.ndim} dimensions, and must have 1 or 2; reshape it")
    if max(matrix.shape) > MOST_ROWS:
        raise InputError(f"{name} has over {MOST_ROWS} rows or columns; cut it into blocks")
    return matrix.toarray() if matrix.ndim == 1 and is_sparse(matrix) else matrix


def element_type(dtype: np.dtype[Any]) -> type[np.number[Any]]:
    """The type in which the engine takes these values."""
    if dtype.kind != "f":
        return np.int64
    return np.float32 if dtype.itemsize <= 4 else np.float64


def prepare(matrix: Any, name: str, *, copy: bool = False) -> Prepared:
    """With `copy`, the result shares no memory that the caller can change."""
    if is_sparse(matrix):
        return _compress(matrix, name, copy=copy)
    in_place = matrix.flags.forc and (not copy or _is_frozen(matrix))
    if is_mapped(matrix):
        if in_place and not _may_wrap(matrix):
            return Mapped(np.asarray(matrix), WatchedFile(matrix))
        matrix, in_place = detached(matrix), True
    _refuse_wrapping(matrix, name)
    return np.asarray(matrix) if in_place else np.array(matrix, order="C")


def transposed(matrix: Prepared) -> Prepared:
    if isinstance(matrix, Mapped):
        return Mapped(matrix.array.T, matrix.file)
    if not isinstance(matrix, Compressed):
        return matrix.T
    rows, columns = matrix.shape
    return Compressed(
        (columns, rows), not matrix.by_columns, matrix.values, matrix.indices, matrix.offsets
    )


def from_engine(result: Returned) -> Any:
    if not isinstance(result, tuple):
        return result
    shape, values, indices, offsets = result
    offsets = (offsets - offsets[0]).astype(np.int32 if len(values) <= MOST_ROWS else np.int64)
    return sparse.csr_array((values, indices, offsets), shape=shape)


def _is_frozen(memory: object) -> bool:
    """Whether no view of it can be written. An array's own flag says nothing of other views."""
    if isinstance(memory, np.ndarray):
        return _is_frozen(memory.base)
    if isinstance(memory, memoryview):
        return _is_frozen(memory.obj)
    return isinstance(memory, bytes | mmap.mmap) and memoryview(memory).readonly


def _may_wrap(values: Array) -> bool:
    return values.dtype.kind == "u" and values.itemsize == 8


def refuse_masked(given: object, name: str) -> None:
    if np.ma.is_masked(given):
        raise InputError(f"{name} has masked entries; give them a value, as with filled()")


def _refuse_wrapping(values: Array, name: str) -> None:
    if _may_wrap(values) and values.max(initial=0) >= 2**63:
        raise InputError(f"{name} holds integers beyond int64; convert it with astype(float)")


def _compress(given: Any, name: str, *, copy: bool) -> Compressed:
    # Indices are checked only once, so they cannot stay in a file that may change.
    matrix = detached(given)
    if matrix.format not in ("csr", "csc"):
        matrix = matrix.tocsr()
    _refuse_damage(matrix, name)
    # SciPy remembers whether indices are sorted, which is wrong once they have been edited.
    matrix = type(matrix)((matrix.data, matrix.indices, matrix.indptr), shape=matrix.shape)
    own = copy and given.format == matrix.format
    if own and matrix.format == "csc":
        # The engine needs rows, and would else make a second copy.
        matrix, own = matrix.tocsr(), False
    if not matrix.has_canonical_format:
        matrix, own = matrix.copy(), False
        matrix.sum_duplicates()
    _refuse_wrapping(matrix.data, name)

    def in_type(part: Array, dtype: type[np.number[Any]]) -> Array:
        shared = np.require(part, dtype, ["C_CONTIGUOUS", "ALIGNED"])
        return shared.copy() if own and np.may_share_memory(shared, part) else shared

    return Compressed(
        matrix.shape,
        matrix.format == "csc",
        in_type(matrix.data, element_type(matrix.dtype)),
        in_type(matrix.indices, np.int32).view(np.uint32),
        matrix.indptr.astype(np.uint64),
    )


def _refuse_damage(matrix: Any, name: str) -> None:
    """Neither SciPy nor the engine may follow offsets or indices that lead out of the arrays."""
    outer, inner = matrix.shape if matrix.format == "csr" else matrix.shape[::-1]
    offsets, indices = matrix.indptr, matrix.indices
    if (
        offsets.shape != (outer + 1,)
        or offsets[0] != 0
        or (np.diff(offsets) < 0).any()
        or offsets[-1] > min(len(indices), len(matrix.data))
        or indices[: offsets[-1]].view(f"u{indices.itemsize}").max(initial=0) > max(inner - 1, 0)
    ):
        raise InputError(f"the index arrays of {name} do not fit its shape; build it again")
