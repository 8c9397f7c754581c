"""Between Arrow and NumPy by way of buffers.

`pa.array`, `pa.scalar` and `to_numpy` import pandas wherever it is installed, and `take`, `filter`
and `cast` import `pyarrow.compute`. Either takes longer than a small job does.
"""

from array import array as typed_array
from collections.abc import Iterable
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from twinsift._arrays import I64, U8, Bools, offsets_of


def _bitmap(flags: Bools | None) -> pa.Buffer | None:
    return None if flags is None else pa.py_buffer(np.packbits(flags, bitorder="little"))


def _flags(bitmap: pa.Buffer, array: pa.Array) -> Bools:
    skipped, first = divmod(array.offset, 8)
    packed = np.frombuffer(bitmap, np.uint8)[skipped:]
    return np.unpackbits(packed, count=first + len(array), bitorder="little")[first:].view(np.bool_)


def from_numpy(values: NDArray[Any], valid: Bools | None = None) -> pa.Array:
    """Numbers or booleans as an Arrow array, which is null where `valid` is false."""
    data = _bitmap(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    kind = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(kind, len(values), [_bitmap(valid), data])


def to_numpy(array: pa.Array) -> NDArray[Any]:
    """An array of numbers or booleans, read-only. What stands in place of a null is arbitrary."""
    dtype = np.dtype(str(array.type).replace("halffloat", "f2").replace("float", "f4"))
    if not len(array):
        return np.empty(0, dtype)
    if dtype.kind == "b":
        return _flags(array.buffers()[1], array)
    values = np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * dtype.itemsize)
    values.flags.writeable = False
    return values


def validity(array: pa.Array) -> Bools:
    """Which values are not null."""
    if array.null_count in (0, len(array)):
        return np.full(len(array), not array.null_count)
    return _flags(array.buffers()[0], array)


def from_utf8(offsets: I64, data: U8 | bytes, valid: Bools | None = None) -> pa.Array:
    """A large_string array over these buffers."""
    buffers = [_bitmap(valid), pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers)


def to_utf8(array: pa.Array) -> tuple[I64, U8]:
    """The offsets and bytes of a large_string array, read-only. The offsets need not start at 0."""
    if len(array):
        _, positions, content = array.buffers()
        offsets = np.frombuffer(positions, np.int64, len(array) + 1, array.offset * 8)
        data = np.frombuffer(content or b"", np.uint8)
    else:
        offsets, data = np.zeros(1, np.int64), np.empty(0, np.uint8)
    offsets.flags.writeable = data.flags.writeable = False
    return offsets, data


def from_strings(values: Iterable[str | None]) -> pa.Array:
    """Python strings as a large_string array. Half of a surrogate pair becomes U+FFFD."""
    texts = values if isinstance(values, list) else list(values)
    try:
        encoded = [text.encode() if text else b"" for text in texts]
    except UnicodeEncodeError:
        encoded = [_without_lone_surrogates(text or "").encode() for text in texts]
    offsets = typed_array("q", accumulate(map(len, encoded), initial=0))
    valid = np.array([text is not None for text in texts]) if None in texts else None
    buffers = [_bitmap(valid), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(texts), buffers)


def _without_lone_surrogates(text: str) -> str:
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """A column as one array, copied only if it has several chunks."""
    if not isinstance(column, pa.ChunkedArray):
        return column
    if column.num_chunks == 0:
        return pa.nulls(0, column.type)
    return column.chunk(0) if column.num_chunks == 1 else pa.concat_arrays(column.chunks)


def concat_batches(parts: list[pa.RecordBatch]) -> pa.RecordBatch:
    """Files of fingerprints may differ in whether they have text."""
    tables = [pa.Table.from_batches([part]) for part in parts]
    return pa.concat_tables(tables, promote_options="default").combine_chunks().to_batches()[0]


def byte_offsets(array: pa.Array) -> I64:
    """Where each text or binary value starts in its buffer, and where the last one ends."""
    width = np.dtype(np.int32 if array.type in (pa.string(), pa.binary()) else np.int64)
    offsets = np.frombuffer(
        array.buffers()[1], width, len(array) + 1, array.offset * width.itemsize
    )
    return offsets.astype(np.int64, copy=False)


def row_bytes(array: pa.Array) -> I64:
    """About how many bytes each value takes, whatever the array that it is part of."""
    kind, sizes = array.type, np.full(len(array), 8)
    if not len(array):
        return sizes
    if kind in (pa.string(), pa.binary(), pa.large_string(), pa.large_binary()):
        sizes += np.diff(byte_offsets(array))
    elif isinstance(array, pa.ListArray | pa.LargeListArray):
        bounds = to_numpy(array.offsets)
        before = offsets_of(row_bytes(array.values[int(bounds[0]) : int(bounds[-1])]))
        sizes += np.diff(before[bounds - bounds[0]])
    elif pa.types.is_struct(kind):
        sizes += sum(map(row_bytes, array.flatten()))
    elif pa.types.is_fixed_size_list(kind):
        sizes *= kind.list_size
    return sizes * validity(array) if array.null_count else sizes
