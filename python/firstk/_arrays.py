"""Brings matrices into the forms that the engine reads in place, and its results back."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from firstk._errors import InputError

Array: TypeAlias = NDArray[Any]
MatrixLike: TypeAlias = "ArrayLike | sparse.sparray[Any, Any] | sparse.spmatrix[Any]"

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
Prepared: TypeAlias = Array | Compressed
Returned: TypeAlias = Array | tuple[tuple[int, int], Array, Array, Array]


def is_sparse(matrix: object) -> bool:
    return sparse.issparse(matrix)


def as_matrix(given: MatrixLike, name: str) -> Any:
    """A NumPy array of one or two dimensions, or a sparse matrix of two."""
    if np.ma.is_masked(given):
        raise InputError(f"{name} has masked entries; give them a value, as with filled()")
    matrix: Any = given if is_sparse(given) else np.asarray(given)
    if matrix.dtype.kind == "c":
        raise TypeError(f"{name} is complex; multiply its real and imaginary parts separately")
    if matrix.dtype.kind not in "biuf":
        raise TypeError(
            f"{name} is a {type(given).__name__} of {matrix.dtype}, and must be an array of "
            "numbers; convert it, as with astype(float)"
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
    _refuse_wrapping(matrix, name)
    if not matrix.flags.forc or (copy and not _is_frozen(matrix)):
        return np.array(matrix, order="C")
    return np.asarray(matrix)


def transposed(matrix: Prepared) -> Prepared:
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


def _is_frozen(array: object) -> bool:
    """Whether neither it nor an array that it views can be written, as for a read-only mapping."""
    if not isinstance(array, np.ndarray):
        return True
    return not array.flags.writeable and _is_frozen(array.base)


def _refuse_wrapping(values: Array, name: str) -> None:
    if values.dtype.kind == "u" and values.itemsize == 8 and values.max(initial=0) >= 2**63:
        raise InputError(f"{name} holds integers beyond int64; convert it with astype(float)")


def _compress(given: Any, name: str, *, copy: bool) -> Compressed:
    matrix = given if given.format in ("csr", "csc") else given.tocsr()
    _refuse_damage(matrix, name)
    # SciPy remembers whether indices are sorted, which is wrong once they have been edited.
    matrix = type(matrix)((matrix.data, matrix.indices, matrix.indptr), shape=matrix.shape)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    _refuse_wrapping(matrix.data, name)

    def in_type(part: Array, dtype: type[np.number[Any]], *, own: bool) -> Array:
        shared = np.require(part, dtype, ["C_CONTIGUOUS", "ALIGNED"])
        return shared.copy() if own and np.may_share_memory(shared, part) else shared

    own = copy and given.format == matrix.format
    return Compressed(
        matrix.shape,
        matrix.format == "csc",
        in_type(matrix.data, element_type(matrix.dtype), own=own),
        in_type(matrix.indices, np.int32, own=own).view(np.uint32),
        matrix.indptr.astype(np.uint64),
    )


def _refuse_damage(matrix: Any, name: str) -> None:
    """Neither SciPy nor the engine may follow offsets that lead out of the arrays."""
    outer, inner = matrix.shape if matrix.format == "csr" else matrix.shape[::-1]
    offsets, indices = matrix.indptr, matrix.indices
    if (
        offsets.shape != (outer + 1,)
        or offsets[0] != 0
        or (np.diff(offsets) < 0).any()
        or offsets[-1] > min(len(indices), len(matrix.data))
        # The engine checks the indices, but would not see what narrowing them has cut off.
        or (indices.itemsize > 4 and indices.view(np.uint64).max(initial=0) > max(inner - 1, 0))
    ):
        raise InputError(f"the index arrays of {name} do not fit its shape; build it again")
