"""A matrix on the workers, as a SciPy LinearOperator."""

import threading
import warnings
import weakref
from copy import deepcopy
from typing import TYPE_CHECKING, Any, Literal, NoReturn, TypeAlias

import numpy as np

from firstk._arrays import (
    Array,
    Prepared,
    as_matrix,
    element_type,
    is_sparse,
    prepare,
    transposed,
)
from firstk._dataset import OnWorkers
from firstk._errors import InputError
from firstk._mapped import detached, is_mapped
from firstk._operators import CheckedOperator, checked_operand
from firstk._turns import numbers

if TYPE_CHECKING:
    from firstk._cluster import Cluster

Split: TypeAlias = tuple[int, int, int]

_ROUNDED = (
    "the coded matrix is float32, so products with a float64 operand have only that accuracy; "
    "distribute a.astype(float), or cast the operand to float32"
)


class CodedMatrix(CheckedOperator):
    """Made only by `Cluster.distribute`. Each product is one round.

    The workers hold the matrix until this object is gone. Products have its `dtype`, to which
    operands are cast: float32 for such a matrix, uint8 in GF(2^8), and else float64.
    """

    __module__ = "firstk"

    def __init__(
        self,
        cluster: "Cluster",
        a: Any,
        options: dict[str, Any],
        *,
        copy: bool,
        keep_transpose: bool,
    ) -> None:
        matrix: Any = a if isinstance(a, OnWorkers) else as_matrix(a, "a")
        if len(matrix.shape) != 2:
            raise InputError("a has 1 dimension, and must have 2; reshape it")
        given = a.held.dtype if isinstance(a, OnWorkers) else matrix.dtype
        dtype = np.float32 if element_type(given) is np.float32 else np.float64
        self._in_bytes = options["field"] == "gf256"
        # SciPy's stubs lack the constructor that its manual has subclasses call.
        super().__init__(np.uint8 if self._in_bytes else dtype, matrix.shape)  # type: ignore[call-arg]
        # Bytes are never plain, since their products need a cast.
        self._plain_strides = None if self._in_bytes else (np.dtype(dtype).itemsize,)
        self._cluster = cluster  # Keeps the workers up.
        self._turns = cluster._turns
        self._options = deepcopy(options)
        self._matrix = a if isinstance(a, OnWorkers) else prepare(matrix, "a", copy=copy)
        self._number = self._place(self._matrix)
        self._transpose_lock = threading.Lock()
        self._transpose_number = self._place_transpose() if keep_transpose else None

    @property
    def split(self) -> Split | None:
        """Under a polynomial code, the (m, n, p) of the latest product, or else the first."""
        return self._turns.call(self._turns.engine.split, self._number)

    def reencode(self, split: Split | Literal["auto"]) -> None:
        """Has the workers use this multiple of the first split, or follow their speeds."""
        self._turns.call(self._turns.engine.reencode, self._number, split)

    # For plain vectors these skip SciPy's layers, which take half as long as a small round.

    def matvec(self, x: Any) -> Any:
        if self._is_plain_vector(x):
            return self._turns.call(self._turns.engine.times, self._number, x)
        return super().matvec(checked_operand(x))

    def __matmul__(self, x: Any) -> Any:
        if self._is_plain_vector(x):
            return self._turns.call(self._turns.engine.times, self._number, x)
        self._check_rows(x)
        return super().__matmul__(checked_operand(x))

    def _check_rows(self, x: object) -> None:
        """SciPy's own error names neither shape."""
        shape: tuple[int, ...] = getattr(x, "shape", ())
        if len(shape) in (1, 2) and shape[0] != self.shape[1]:
            raise InputError(
                f"shapes do not match: the coded matrix has {self.shape} and the operand {shape}; "
                f"give one of {self.shape[1]} rows"
            )

    def _is_plain_vector(self, x: object) -> bool:
        return (
            type(x) is np.ndarray
            and x.dtype is self.dtype
            and x.strides == self._plain_strides
            and len(x) == self.shape[1]
            and (x.base is None or not is_mapped(x))
        )

    def _place_transpose(self) -> int:
        matrix = self._matrix
        return self._place(matrix.T if isinstance(matrix, OnWorkers) else transposed(matrix))

    def _place(self, matrix: Prepared | OnWorkers) -> int:
        number = next(numbers)
        # First, since Ctrl-C can strike between the matrix's arrival and the next line.
        weakref.finalize(self, self._turns.drop, number)
        self._turns.call(self._turns.engine.distribute, number, matrix, self._options)
        return number

    def _times(self, number: int, x: Any) -> Array:
        x = checked_operand(x)
        x = x.toarray() if is_sparse(x) else detached(np.asarray(x))
        if self.dtype == np.float32 and x.dtype in (np.float64, np.complex128):
            # A solver would believe that it had reached a double's accuracy.
            warnings.warn(_ROUNDED, RuntimeWarning, stacklevel=1)
        if x.dtype.kind == "c" and not self._in_bytes:
            # Each complex column is two real ones, side by side.
            pairs = np.result_type(self.dtype, np.complex64)
            return self._times(number, np.ascontiguousarray(x, pairs).view(self.dtype)).view(pairs)
        if x.dtype != self.dtype:
            x = as_matrix(x, "the operand")
            if not self._in_bytes:
                x = x.astype(self.dtype)
            elif x.dtype.kind == "f":
                raise TypeError("the coded matrix is in GF(2^8); give an operand of integers")
        operand = x if x.flags.forc else np.ascontiguousarray(x)
        product = self._turns.call(self._turns.engine.times, number, operand)
        return product.astype(np.uint8) if self._in_bytes else product

    def _matmat(self, x: Array) -> Array:
        return self._times(self._number, x)

    def _rmatmat(self, x: Array) -> Array:
        with self._transpose_lock:
            if self._transpose_number is None:
                self._transpose_number = self._place_transpose()
        return self._times(self._transpose_number, x)

    def _matvec(self, x: Array) -> Array:
        return self._times(self._number, x.reshape(self.shape[1], 1))

    def _rmatvec(self, x: Array) -> Array:
        return self._rmatmat(x.reshape(self.shape[0], 1))

    def __copy__(self) -> "CodedMatrix":
        return self

    def __deepcopy__(self, _: object) -> "CodedMatrix":
        return self

    def __reduce__(self) -> NoReturn:
        raise TypeError("a CodedMatrix lives on its workers; pickle the matrix that it came from")
