"""Work files: named arrays, written once in a stream and read back in slices.

A file is its arrays' bytes, then an index in JSON, then the index's length and a checksum of all
before it. It gets its name only when it is whole.
"""

import io
import json
import math
import os
import shutil
import struct
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import groupby
from types import SimpleNamespace
from typing import Any, BinaryIO, cast

import numpy as np
import pyarrow as pa
import xxhash
from numpy.typing import NDArray

from twinsift._arrays import I64, offsets_of
from twinsift._batch.runtime.executor import tick
from twinsift._io.files import locations
from twinsift._io.files.scattered_rows import LocalFiles
from twinsift.errors import ResourceError

_REMOVERS = 4
_QUICKLY_FREED_BYTES = 1 << 18
_TRAILER = struct.Struct("<QQ")
_CHECK_BYTES = 8 << 20

PartIndex = dict[str, list[tuple[int, str, list[int]]]]
"""For each name, the offset, dtype and shape of each of its parts."""


@dataclass(frozen=True)
class Folder:
    location: str
    cached: bool = True
    """Whether what is written and read should stay in the page cache."""

    def __str__(self) -> str:
        return self.location

    @property
    def on_disk(self) -> str | None:
        """Where scratch files go: here, or for a URL, None for the temporary folder."""
        return None if locations.is_url(self.location) else self.location

    def has(self, name: str) -> bool:
        return locations.exists(f"{self}/{name}")

    def open(self, name: str) -> BinaryIO:
        """Open a file for reads of scattered slices, which reading ahead would only slow."""
        if not locations.is_url(self.location):
            return locations.open_location(f"{self}/{name}", cached=self.cached)
        system, path = locations.filesystem(f"{self}/{name}")
        return cast(BinaryIO, system.open(path, "rb", cache_type="none"))

    @contextmanager
    def create(self, name: str) -> Iterator[BinaryIO]:
        """Write a file that gets its name when it is whole. Two writers of one name do no harm."""
        partial = f"{self}/{name}.{os.urandom(6).hex()}.partial"
        try:
            with locations.open_location(partial, "wb", cached=self.cached) as file:
                yield file
            locations.move(partial, f"{self}/{name}")
        except BaseException:
            with suppress(OSError):
                locations.remove(partial)
            raise

    def room(self) -> int | None:
        """Free bytes, where that is known."""
        return None if locations.is_url(self.location) else shutil.disk_usage(self.location).free

    def discard(self, name: str) -> None:
        """Remove a file. A large one's space is freed on another thread, when it is closed."""
        with suppress(OSError):
            large = self.on_disk and os.path.getsize(f"{self}/{name}") > _QUICKLY_FREED_BYTES
            held = self.open(name) if large else None
            locations.remove(f"{self}/{name}")
            if held:
                threading.Thread(target=held.close).start()

    def remove(self) -> None:
        if locations.is_url(self.location):
            locations.remove_tree(self.location)
        else:
            # Freeing the pages of a large file is real work, which threads can share.
            with suppress(OSError), ThreadPoolExecutor(_REMOVERS) as pool:
                for name in os.listdir(self.location):
                    pool.submit(os.unlink, f"{self}/{name}")
            shutil.rmtree(self.location, ignore_errors=True)


def folder_at(location: str) -> Folder:
    """The folder at `location`, made if need be."""
    location = locations.absolute(location)
    with locations.translate_os_errors("make the work folder", location, ResourceError):
        locations.make_folder(location)
    return Folder(location)


@dataclass(frozen=True)
class WorkFile:
    """A finished file. It pickles small, so tasks pass it around in place of its contents."""

    folder: Folder
    name: str
    index: PartIndex
    stats: dict[str, Any]

    def parts(self, name: str) -> range:
        return range(len(self.index.get(name, ())))

    def only(self, *names: str) -> "WorkFile":
        """With an index of these names alone, for a task that needs no others."""
        return replace(self, index={name: self.index[name] for name in names if name in self.index})

    def batches(self, name: str) -> Iterator[pa.RecordBatch]:
        """The parts that `append_batch` wrote."""
        return (batch for batch, _ in self.placed_batches(name))

    def placed_batches(self, name: str) -> Iterator[tuple[pa.RecordBatch, int]]:
        """Each of `batches`, and what to add to an address in it to get a position in the file."""
        with self.open() as reader:
            for part, (position, _, (size,)) in enumerate(self.index.get(name, ())):
                # Arrow's allocator hands the same warm pages back, where malloc would map new ones.
                stream = pa.allocate_buffer(size)
                reader.read_into(np.frombuffer(stream, np.uint8), name, part, 0)
                yield pa.ipc.open_stream(stream).read_next_batch(), position - stream.address

    @contextmanager
    def open(self) -> Iterator["WorkFileReader"]:
        with self.folder.open(self.name) as file:
            yield WorkFileReader(self, file)

    def read(self, name: str) -> NDArray[Any]:
        """All the parts of `name`, end to end."""
        with self.open() as reader:
            parts = [reader.read(name, part) for part in self.parts(name)]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def stored(self) -> locations.StoredFile:
        return locations.StoredFile.at(f"{self.folder}/{self.name}")

    def cut_short(self) -> ResourceError:
        return ResourceError(
            f"The work file {self.name} in {self.folder} was cut short during the run. "
            "Run the same command again."
        )


@dataclass(frozen=True)
class WorkFileReader:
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
            skipped = start * (target.nbytes // len(target))
            self.read_at(target, self.work.index[name][part][0] + skipped)

    def read_at(self, target: NDArray[Any], position: int) -> None:
        """Fill `target` with the file's bytes from `position`."""
        self.file.seek(position)
        if self.file.readinto(target.data.cast("B")) != target.nbytes:  # type: ignore[attr-defined]
            raise self.work.cut_short()


def read_slices(files: Sequence[WorkFile], name: str, starts: I64, stops: I64) -> NDArray[Any]:
    """Rows `starts[i]` up to `stops[i]` of the i-th part of `name` in these files, end to end.

    The files must be in one folder, and have at least one such part.
    """
    parts = [work.index.get(name, ()) for work in files]
    numbers = np.repeat(np.arange(len(files)), [len(own) for own in parts])
    positions = np.array([position for own in parts for position, _, _ in own])
    _, dtype, (_, *shape) = parts[numbers[0]][0]
    rows = np.empty(((stops - starts).sum(), *shape), dtype)
    width, out = rows.itemsize * math.prod(shape), rows.reshape(-1).view(np.uint8)
    spans = positions[:, None] + width * np.column_stack([starts, stops])
    offsets, left = offsets_of(spans[:, 1] - spans[:, 0]), np.arange(len(spans))
    if folder := files[0].folder.on_disk:
        local = LocalFiles(f"{folder}/{work.name}" for work in files)
        left = local.read_into(out, offsets, numbers, spans)
    # A local file is read again only to name the cause of its failure.
    for number, own in groupby(left.tolist(), numbers.__getitem__):
        tick()
        with files[number].open() as reader:
            for at in own:
                reader.read_at(out[offsets[at] : offsets[at + 1]], int(spans[at, 0]))
    return rows


class WorkFileWriter:
    """Collects a file's arrays, and in `stats` any small JSON values that go with them."""

    def __init__(self, file: BinaryIO, resumable: bool) -> None:
        """Unless `resumable`, the file gets no true checksum, and so is never `verified`."""
        self._resumable = resumable
        self.stats: dict[str, Any] = {}
        self.index: PartIndex = {}
        self._file, self.size, self._checksum = file, 0, xxhash.xxh3_64()

    def append(self, **arrays: NDArray[Any]) -> None:
        """Add one more part to each name."""
        for name, array in arrays.items():
            self.index.setdefault(name, []).append((self.size, array.dtype.str, list(array.shape)))
            self._write(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)

    def append_bytes(self, data: bytes) -> None:
        """Add bytes that have no name, for a reader that knows where they lie."""
        self._write(memoryview(data))

    def append_batch(self, name: str, batch: pa.RecordBatch) -> None:
        start, sink = self.size, SimpleNamespace(write=self.append_bytes, closed=False)
        with pa.ipc.new_stream(sink, batch.schema) as stream:
            stream.write_batch(batch)
        self.index.setdefault(name, []).append((start, "|u1", [self.size - start]))

    def sync(self) -> None:
        """Wait until all that was appended to a local file is on the disk."""
        self._file.flush()
        os.fsync(self._file.fileno())

    def seal(self, stamp: str) -> None:
        footer = json.dumps([stamp, self.index, self.stats]).encode()
        self._write(memoryview(footer))
        self._file.write(_TRAILER.pack(len(footer), self._checksum.intdigest()))

    def _write(self, data: memoryview) -> None:
        if self._resumable:
            self._checksum.update(data)
        self._file.write(data)
        self.size += len(data)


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
        found, index, stats = json.loads(file.read(footer_size))
    return WorkFile(folder, name, index, stats) if found == stamp else None
