"""SciPy's LinearOperator, made to refuse the operands that it would misread."""

from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator

from firstk._arrays import from_pandas
from firstk._errors import InputError


def checked_operand(x: Any) -> Any:
    if np.ma.is_masked(x):
        raise InputError("the operand has masked entries; give them a value, as with filled()")
    if (dimensions := getattr(x, "ndim", 1)) > 2:
        raise InputError(f"the operand has {dimensions} dimensions, and must have 1 or 2")
    return from_pandas(x, "the operand")


class CheckedOperator(LinearOperator):
    """SciPy drops an operand's mask before a subclass sees it, so these look first."""

    def dot(self, x: Any) -> Any:
        return super().dot(checked_operand(x))

    def __rmatmul__(self, x: Any) -> Any:
        return super().__rmatmul__(checked_operand(x))

    def __rmul__(self, x: Any) -> Any:
        return super().__rmul__(checked_operand(x))

    def _transpose(self) -> "CheckedOperator":
        return Transposed(self)

    # All our matrices are real.
    def _adjoint(self) -> "CheckedOperator":
        return self._transpose()


class Transposed(CheckedOperator):
    def __init__(self, operator: CheckedOperator) -> None:
        # SciPy's stubs lack the constructor that its manual has subclasses call.
        super().__init__(operator.dtype, operator.shape[::-1])  # type: ignore[call-arg]
        self._operator = operator

    def _matmat(self, x: Any) -> Any:
        return self._operator.rmatmat(x)

    def _rmatmat(self, x: Any) -> Any:
        return self._operator.matmat(x)

    def _transpose(self) -> CheckedOperator:
        return self._operator
