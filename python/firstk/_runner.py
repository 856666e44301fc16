"""The process in which a worker runs functions. function_runner.cpp has the other end."""

import json
import mmap
import os
import socket
import struct
import sys
import traceback
from collections.abc import Callable
from typing import Any

import numpy as np

from firstk._code import load_function
from firstk._errors import InputError
from firstk._shapes import Array, arguments_in, flatten, sum_alike

# Seven numbers, and then the offset and the size of each of eleven parts.
_REQUEST = struct.Struct("<29Q")
_LENGTH = struct.Struct("<Q")


def _features(parts: list[memoryview], rows: int, columns: int, dtype: str) -> Any:
    values = np.frombuffer(parts[0], dtype)
    if not parts[2]:
        return values.reshape(rows, columns)
    # SciPy takes a while to load.
    from scipy import sparse

    starts = np.frombuffer(parts[2], np.int64)
    arrays = values, np.frombuffer(parts[1], np.int32), (starts - starts[0]).astype(np.int32)
    return sparse.csr_array(arrays, shape=(rows, columns))


def _write(arrays: list[Array], out: Array) -> None:
    end = 0
    for array in arrays:
        out[end : (end := end + array.size)] = array.reshape(-1)
    out[end:] = 0


class Runner:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._memory = memoryview(b"")
        self._functions: dict[int, Callable[..., Any]] = {}
        # The function and the call that the description and the arguments are of.
        self._call = 0, 0
        self._description: Any = None
        self._arguments: Any = None

    def answer(self, request: tuple[int, ...]) -> dict[str, Any] | None:
        """None after a success."""
        size, serial, call, rows, columns, feature_bytes, result_bytes, *places = request
        if size != len(self._memory):
            self._memory = memoryview(mmap.mmap(self._descriptor, size))
        parts = [
            self._memory[at : at + length]
            for at, length in zip(places[::2], places[1::2], strict=True)
        ]
        description, arguments, *block, labels, weights, offsets, serials = (
            part.toreadonly() for part in parts[:-2]
        )
        if parts[-1]:
            known = set(serials.cast("Q"))
            self._functions = {key: each for key, each in self._functions.items() if key in known}
            if serial not in self._functions:
                self._functions[serial] = load_function(bytes(parts[-1]))
        if self._call != (serial, call):
            self._description = json.loads(bytes(description))
            self._arguments = arguments_in(arguments, self._description["arguments"])
            self._call = serial, call

        X = _features(block, rows, columns, f"f{feature_bytes}")
        more = {
            name: np.frombuffer(part)
            for name, part in (("sample_weight", weights), ("offset", offsets))
            if part
        }
        result = self._functions[serial](
            self._arguments, X, np.frombuffer(labels) if labels else None, **more
        )
        arrays: list[Array] = []
        form, expected = (
            flatten(result, arrays, "the function's result"),
            self._description["result"],
        )
        if expected is None or not sum_alike(form, expected):
            return {"form": form}
        _write(arrays, np.frombuffer(parts[-2], f"f{result_bytes}"))
        return None


def _complaint(error: BaseException) -> dict[str, Any]:
    if isinstance(error, InputError):
        return {"refusal": str(error)}
    # The first frames are ours.
    trace = error.__traceback__
    while trace is not None and trace.tb_frame.f_code.co_filename == __file__ and trace.tb_next:
        trace = trace.tb_next
    lines = traceback.format_exception(type(error), error, trace)
    return {"error": f"{type(error).__name__}: {error}", "traceback": "".join(lines)}


def main() -> None:
    link = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    # What the function prints goes where the worker's own messages go.
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    runner = Runner(socket.recv_fds(link, 1, 1)[1][0])
    while len(request := link.recv(_REQUEST.size, socket.MSG_WAITALL)) == _REQUEST.size:
        try:
            answer = runner.answer(_REQUEST.unpack(request))
        except BaseException as error:
            answer = _complaint(error)
        text = b"" if answer is None else json.dumps(answer).encode()
        link.sendall(_LENGTH.pack(len(text)) + text)
