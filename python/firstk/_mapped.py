"""Arrays that lie in a mapped file, which another program may change or shorten."""

import mmap
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from firstk._native import WatchedFile


@dataclass(frozen=True)
class Mapped:
    """An array without gaps, and its file as it was when the array was handed to us."""

    array: NDArray[Any]
    file: WatchedFile


def is_mapped(memory: object) -> bool:
    """Other writable mappings than NumPy's are shared memory, whose times say nothing."""
    is_memmap = False
    while isinstance(memory, np.ndarray | memoryview):
        is_memmap = is_memmap or isinstance(memory, np.memmap)
        memory = memory.base if isinstance(memory, np.ndarray) else memory.obj
    return isinstance(memory, mmap.mmap) and (is_memmap or memoryview(memory).readonly)


def detached(array: Any) -> Any:
    """The array itself, or a copy without gaps of what is mapped. A large copy is spooled.

    NumPy would end with SIGBUS if it read a mapped file that has been shortened.
    """
    if sparse.issparse(array) and not isinstance(array, dict):
        array = copy(array)
        for name, part in vars(array).items():
            parts = tuple(map(detached, part)) if isinstance(part, tuple) else detached(part)
            setattr(array, name, parts)
    if not (isinstance(array, np.ndarray) and array.ndim > 0 and is_mapped(array)):
        return array
    if array.ndim > 2:
        return detached(array.reshape(len(array), -1)).reshape(array.shape)
    if array.ndim == 2 and abs(array.strides[0]) < abs(array.strides[1]):
        return detached(array.T).T
    return WatchedFile(array).copy(np.atleast_2d(array)).reshape(array.shape)
