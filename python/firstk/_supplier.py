"""Answers a firstk process that needs what only Python libraries can read.

A request is a list of fields, and its answer any number of such lists. lib/io/supplier has the
other end, and the form of the messages.

    list URL                    "folder" or "files", and the URLs of the files
    describe URL                its size, and its version
    read URL BEGIN END          those bytes, in pieces
    parquet columns PATH...     each column's name and type
    parquet rows PATH BEGIN END (NAME TYPE)...
                                batches: the first row's number, the rows, and the columns
    partition HANDLE            the features, the labels and the weights
"""

import importlib
import os
import socket
import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from types import ModuleType
from typing import Any, BinaryIO, TypeAlias

from firstk._errors import InputError

# A field is a text, a whole number, or anything with a contiguous buffer.
Answer: TypeAlias = Iterator[Sequence[Any]]
Handler: TypeAlias = Callable[..., Answer]

_NUMBER = struct.Struct("<Q")


def need(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(f"{error}; pip install 'firstk[{extra}]'") from error


def _later(module: str, function: str) -> Handler:
    """Imports on first use, as reading a URL needs no pyarrow, and Parquet no fsspec."""
    return lambda *fields: getattr(importlib.import_module(module), function)(*fields)


FILE_HANDLERS = {
    "list": _later("firstk._urls", "list_files"),
    "describe": _later("firstk._urls", "describe"),
    "read": _later("firstk._urls", "read"),
    "parquet columns": _later("firstk._parquet", "columns"),
    "parquet rows": _later("firstk._parquet", "rows"),
}


def _receive(stream: BinaryIO) -> list[str]:
    def take(size: int) -> bytes:
        if len(data := stream.read(size)) < size:
            raise EOFError
        return data

    def number() -> int:
        return int(_NUMBER.unpack(take(_NUMBER.size))[0])

    return [os.fsdecode(take(number())) for _ in range(number())]


def _send(link: socket.socket, fields: Sequence[Any]) -> None:
    with link.makefile("wb", 1 << 16) as stream:
        stream.write(_NUMBER.pack(len(fields)))
        for field in fields:
            view = memoryview(os.fsencode(str(field)) if isinstance(field, str | int) else field)
            stream.write(_NUMBER.pack(view.nbytes))
            if view.nbytes:
                stream.write(view.cast("B"))


def _messages(handlers: Mapping[str, Handler], request: list[str]) -> Answer:
    try:
        for fields in handlers[request[0]](*request[1:]):
            yield "more", *fields
    except Exception as error:
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        yield "error", kind + " ".join(str(error).split())
    else:
        yield ("done",)


def serve(link: socket.socket, handlers: Mapping[str, Handler]) -> None:
    """Returns once the other end has gone."""
    answer: Answer = iter(())
    with link, link.makefile("rb") as stream, suppress(EOFError, ConnectionError):
        while True:
            if request := _receive(stream):
                answer = _messages(handlers, request)
            _send(link, next(answer))


def main() -> None:
    serve(socket.socket(fileno=0), FILE_HANDLERS)
