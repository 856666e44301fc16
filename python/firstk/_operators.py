"""SciPy's LinearOperator, made to refuse the operands that it would misread."""

from typing import Any

from scipy.sparse.linalg import LinearOperator

from firstk._arrays import from_pandas, refuse_masked
from firstk._errors import InputError


def checked_operand(x: Any) -> Any:
    refuse_masked(x, "the operand")
    if (dimensions := getattr(x, "ndim", 1)) > 2:
        raise InputError(f"the operand has {dimensions} dimensions, and must have 1 or 2")
    return from_pandas(x, "the operand")


class CheckedOperator(LinearOperator):
    """SciPy drops an operand's mask before a subclass sees it, so these look first."""

    def dot(self, x: Any) -> Any:
        return _checked(super().dot(checked_operand(x)))

    def __rmatmul__(self, x: Any) -> Any:
        return _checked(super().__rmatmul__(checked_operand(x)))

    def __rmul__(self, x: Any) -> Any:
        return _checked(super().__rmul__(checked_operand(x)))

    def __add__(self, x: Any) -> Any:
        return _checked(super().__add__(x))

    def __neg__(self) -> Any:
        return _checked(super().__neg__())

    def __pow__(self, p: Any) -> Any:
        return _checked(super().__pow__(p))

    def __truediv__(self, other: Any) -> Any:
        return _checked(super().__truediv__(other))

    def _transpose(self) -> "CheckedOperator":
        return Transposed(self)

    # All our matrices are real.
    def _adjoint(self) -> "CheckedOperator":
        return self._transpose()


def _checked(result: Any) -> Any:
    return Derived(result) if isinstance(result, LinearOperator) else result


class Derived(CheckedOperator):
    """A multiple, sum, product or power that SciPy has made."""

    def __init__(self, operator: LinearOperator) -> None:
        super().__init__(operator.dtype, operator.shape)  # type: ignore[call-arg]
        self._operator = operator

    def _matmat(self, x: Any) -> Any:
        return self._operator.matmat(x)

    def _rmatmat(self, x: Any) -> Any:
        return self._operator.rmatmat(x)

    def _adjoint(self) -> CheckedOperator:
        return Derived(self._operator.H)

    def _transpose(self) -> CheckedOperator:
        return Derived(self._operator.T)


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
