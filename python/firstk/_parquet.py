"""The supplier's Parquet files."""

import itertools
import json
import math
import os
import re
import struct
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from urllib.parse import unquote

from firstk._errors import InputError
from firstk._supplier import Answer, need
from firstk._urls import opened

pa = need("pyarrow", "parquet")
pq = need("pyarrow.parquet", "parquet")

# A batch of about this many values stays in the processor's cache while it is turned into rows.
_BATCH_VALUES = 1 << 18
_NO_KEY = "__HIVE_DEFAULT_PARTITION__"


@contextmanager
def _file(path: str) -> Iterator[Any]:
    is_url = re.match(r"[a-z0-9+-]+://", path) is not None
    with ExitStack() as stack:
        source = stack.enter_context(opened(path) if is_url else pa.OSFile(os.fsencode(path)))
        try:
            yield pq.ParquetFile(source, pre_buffer=is_url, page_checksum_verification=True)
        except (pa.ArrowException, OSError) as error:
            raise InputError(
                f"{str(error).strip().rstrip('.')}; copy or write the file again"
            ) from error


def _keys(path: str) -> dict[str, str]:
    """Those of the folders such as year=2020 that the file is in."""
    folders = itertools.takewhile(lambda name: "=" in name, reversed(path.split("/")[:-1]))
    pairs = [folder.split("=", 1) for folder in folders]
    return {unquote(key): unquote(value) for key, value in reversed(pairs)}


def _type_of(column: Any) -> str:
    types = pa.types
    if types.is_dictionary(column):
        column = column.value_type
    if types.is_float32(column):
        return "float32"
    numeric = types.is_floating, types.is_integer, types.is_boolean, types.is_decimal, types.is_null
    if any(test(column) for test in numeric):
        return "number"
    return "text" if str(column) in ("string", "large_string", "string_view") else str(column)


def columns(*paths: str) -> Answer:
    # Some writers give a part without rows no columns either.
    for path in paths:
        with _file(path) as file:
            schema, is_empty = file.schema_arrow, file.metadata.num_rows == 0
        if not is_empty:
            break
    pandas = json.loads((schema.metadata or {}).get(b"pandas", "{}"))
    for field in schema:
        if field.name not in pandas.get("index_columns", ()):
            kind = _type_of(field.type)
            yield (
                field.name,
                "dictionary" if kind == "text" and pa.types.is_dictionary(field.type) else kind,
            )
    keys = [_keys(path) for path in paths]
    for name in dict.fromkeys(itertools.chain(*keys)):
        if name not in schema.names:
            yield name, "key" if len({each.get(name) for each in keys}) > 1 else "constant key"


def _values(array: Any) -> Any:
    size = array.type.bit_width // 8
    return array.buffers()[1].slice(array.offset * size, len(array) * size)


def _text(kind: str, codes: Any, levels: list[bytes]) -> list[Any]:
    ends = struct.pack(f"<{len(levels)}Q", *itertools.accumulate(map(len, levels)))
    return [kind, codes, ends, b"".join(levels)]


def _fields(array: Any, wanted: str) -> list[Any]:
    """See TypedColumn. Where text is wanted as "spelled", any value is turned into it."""
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    kind = "text" if wanted == "spelled" else _type_of(array.type)
    if kind == "number" and array.type != pa.float64():
        try:
            # Arrow rounds a decimal to the nearest double only by way of its digits.
            digits = array.cast(pa.string()) if pa.types.is_decimal(array.type) else array
            array = digits.cast(pa.float64())
        except pa.ArrowInvalid:
            # Long integers, which may be classes that a double cannot tell apart.
            kind = "digits"
    if kind in ("text", "digits"):
        coded = array.cast(pa.large_string()).dictionary_encode()
        levels = coded.dictionary.cast(pa.large_binary()).to_pylist()
        codes = coded.indices.fill_null(-1) if coded.null_count else coded.indices
        return _text(kind, _values(codes), levels)
    return [kind, _values(array.fill_null(math.nan) if array.null_count else array), b"", b""]


def _check_columns(schema: Any, keys: dict[str, str], wanted: list[tuple[str, str]]) -> None:
    for name, expected in wanted:
        count = len(schema.get_all_field_indices(name))
        if count > 1:
            raise InputError(f"it has {count} columns named {name!r}; rename one")
        if count == 0 and name in keys:
            continue
        if count == 0:
            raise InputError(f"it lacks the column {name!r} of the first part; add or ignore that")
        found = schema.field(name).type
        readable = ("float32",) if expected == "float32" else ("float32", "number", "text")
        if (
            expected != "spelled"
            and _type_of(found) not in readable
            and not pa.types.is_null(found)
        ):
            raise InputError(
                f"its column {name!r} holds {found}, unlike the first part's; write all parts alike"
            )


def _groups(metadata: Any, begin: int, end: int) -> Iterator[tuple[int, int]]:
    """The row groups whose middle columns start in this range, each with its first row."""
    first_row = 0
    for index in range(metadata.num_row_groups):
        group = metadata.row_group(index)
        if group.num_rows and begin <= group.column(group.num_columns // 2).data_page_offset < end:
            yield index, first_row
        first_row += group.num_rows


def rows(path: str, begin: str, end: str, *names_and_types: str) -> Answer:
    wanted = list(zip(names_and_types[::2], names_and_types[1::2], strict=True))
    keys = {name: "" if value == _NO_KEY else value for name, value in _keys(path).items()}
    with _file(path) as file:
        if file.metadata.num_rows == 0:
            return
        _check_columns(file.schema_arrow, keys, wanted)
        own = dict.fromkeys(filter(set(file.schema_arrow.names).__contains__, dict(wanted)))
        height = max(1024, _BATCH_VALUES // len(wanted))
        for group, first_row in _groups(file.metadata, int(begin), int(end)):
            for batch in file.iter_batches(height, [group], list(own)):
                fields: list[Any] = [first_row, len(batch)]
                for name, kind in wanted:
                    if name in own:
                        fields += _fields(batch.column(name), kind)
                    else:
                        fields += _text("digits", bytes(4 * len(batch)), [os.fsencode(keys[name])])
                yield fields
                first_row += len(batch)
