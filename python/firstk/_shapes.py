"""The form of a function's arguments or result, which travels as JSON beside their bytes."""

import math
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
# An array's is {"dtype": ..., "shape": [...]}, and a tuple's is a list of those of its items.
Form: TypeAlias = Any

_ALIGNMENT = 64


def flatten(given: Any, arrays: list[Array], what: str) -> Form:
    """Adds the arrays of a tuple, or the one array, to `arrays`."""
    if isinstance(given, tuple):
        return [flatten(item, arrays, what) for item in given]
    # A list of arrays of one shape would pass for one array.
    is_list_of_arrays = isinstance(given, list) and any(np.ndim(item) for item in given)
    array = np.asarray(None if is_list_of_arrays else given, order="C")
    if array.dtype.kind not in "biuf":
        kind = given.dtype if isinstance(given, np.ndarray) else type(given).__name__
        raise TypeError(f"{what} must be real numbers, arrays or tuples of those, not {kind}")
    arrays.append(array)
    return {"dtype": array.dtype.str, "shape": list(array.shape)}


def leaves(form: Form) -> Iterator[Form]:
    for item in form if isinstance(form, list) else ():
        yield from leaves(item)
    if not isinstance(form, list):
        yield form


def nested(form: Form, arrays: Iterator[Array]) -> Any:
    if isinstance(form, list):
        return tuple(nested(item, arrays) for item in form)
    array = next(arrays).reshape(form["shape"])
    return array if array.ndim else array[()]


def arguments_in(memory: memoryview, form: Form) -> Any:
    """Views of arrays that each start at a multiple of 64 bytes."""

    def views() -> Iterator[Array]:
        offset = 0
        for leaf in leaves(form):
            array = np.frombuffer(memory, leaf["dtype"], math.prod(leaf["shape"]), offset)
            offset += -(-array.nbytes // _ALIGNMENT) * _ALIGNMENT
            yield array

    return nested(form, views())


def is_float32(leaf: Form) -> bool:
    return bool(leaf["dtype"] == "<f4")


def sum_alike(ours: Form, theirs: Form) -> bool:
    """Where `theirs` has a single float64, any number fits, such as a 0 for no rows."""
    if isinstance(ours, list) and isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(sum_alike, ours, theirs))
    if isinstance(ours, list) or isinstance(theirs, list) or ours["shape"] != theirs["shape"]:
        return False
    return is_float32(ours) == is_float32(theirs) or not (ours["shape"] or is_float32(theirs))


def size_of(form: Form) -> int:
    return sum(math.prod(leaf["shape"]) for leaf in leaves(form))


def results_in(total: Array, form: Form) -> Any:
    """Views of a flat sum, but for those that must become float32 again."""

    def views() -> Iterator[Array]:
        offset = 0
        for leaf in leaves(form):
            part = total[offset : (offset := offset + math.prod(leaf["shape"]))]
            yield part.astype(np.float32, copy=False) if is_float32(leaf) else part

    return nested(form, views())
