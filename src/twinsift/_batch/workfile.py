"""Work files: named arrays, written once in a stream and read back in slices.

A file is its arrays' bytes, then an index in JSON, then the index's length and a checksum of all
before it. It gets its name only when it is whole.
"""

import io
import json
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import xxhash
from numpy.typing import NDArray

from twinsift._batch.folders import Folder
from twinsift.errors import ResourceError

_TRAILER = struct.Struct("<QQ")
_CHECK_BYTES = 8 << 20

Index = dict[str, list[tuple[int, str, list[int]]]]
"""For each name, the offset, dtype and shape of each of its parts."""


@dataclass(frozen=True)
class WorkFile:
    """A finished file. It pickles small, so tasks pass it around in place of its contents."""

    folder: Folder
    name: str
    index: Index
    facts: dict[str, Any]

    def parts(self, name: str) -> range:
        return range(len(self.index.get(name, ())))

    def only(self, *names: str) -> "WorkFile":
        """With an index of these names alone, for a task that needs no others."""
        return replace(self, index={name: self.index[name] for name in names if name in self.index})

    def batches(self, name: str) -> Iterator[pa.RecordBatch]:
        """The parts that `append_batch` wrote."""
        with self.open() as reader:
            for part in self.parts(name):
                yield pa.ipc.open_stream(pa.py_buffer(reader.read(name, part))).read_next_batch()

    @contextmanager
    def open(self) -> Iterator["Reader"]:
        with self.folder.open(self.name) as file:
            yield Reader(self, file)

    def read(self, name: str) -> NDArray[Any]:
        """All the parts of `name`, end to end."""
        with self.open() as reader:
            parts = [reader.read(name, part) for part in self.parts(name)]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)


@dataclass(frozen=True)
class Reader:
    work: WorkFile
    file: BinaryIO

    def read(self, name: str, part: int = 0) -> NDArray[Any]:
        _, dtype, shape = self.work.index[name][part]
        array = np.empty(shape, dtype)
        self.read_into(array.reshape(-1).view(np.uint8), name, part, 0)
        return array

    def read_into(self, target: NDArray[Any], name: str, part: int, start: int) -> None:
        """Fill `target` with the part's rows from `start`."""
        if target.size:
            self.file.seek(self.work.index[name][part][0] + start * (target.nbytes // len(target)))
            if self.file.readinto(target.data.cast("B")) != target.nbytes:  # type: ignore[attr-defined]
                raise ResourceError(
                    f"The work file {self.work.name} in {self.work.folder} was cut short during "
                    "the run. Run the same command again."
                )


class Writer:
    """Collects a file's arrays, and in `facts` any small JSON values that go with them."""

    def __init__(self, file: BinaryIO) -> None:
        self.facts: dict[str, Any] = {}
        self.index: Index = {}
        self._file, self._size, self._checksum = file, 0, xxhash.xxh3_64()

    def append(self, **arrays: NDArray[Any]) -> None:
        """Add one more part to each name."""
        for name, array in arrays.items():
            self.index.setdefault(name, []).append((self._size, array.dtype.str, list(array.shape)))
            self._write(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)

    def append_batch(self, name: str, batch: pa.RecordBatch) -> None:
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, batch.schema) as stream:
            stream.write_batch(batch)
        self.append(**{name: np.frombuffer(sink.getvalue(), np.uint8)})

    def seal(self, stamp: str) -> None:
        footer = json.dumps([stamp, self.index, self.facts]).encode()
        self._write(memoryview(footer))
        self._file.write(_TRAILER.pack(len(footer), self._checksum.intdigest()))

    def _write(self, data: memoryview) -> None:
        self._checksum.update(data)
        self._file.write(data)
        self._size += len(data)


def verified(folder: Folder, name: str, stamp: str) -> WorkFile | None:
    """The file, if it is there, undamaged, and made for the inputs and settings in `stamp`."""
    if not folder.has(name):
        return None
    with folder.open(name) as file:
        size = file.seek(0, io.SEEK_END) - _TRAILER.size
        if size < 0:
            return None
        file.seek(0)
        checksum = xxhash.xxh3_64()
        for start in range(0, size, _CHECK_BYTES):
            checksum.update(file.read(min(_CHECK_BYTES, size - start)))
        footer_size, expected = _TRAILER.unpack(file.read(_TRAILER.size))
        if checksum.intdigest() != expected or footer_size > size:
            return None
        file.seek(size - footer_size)
        found, index, facts = json.loads(file.read(footer_size))
    return WorkFile(folder, name, index, facts) if found == stamp else None
