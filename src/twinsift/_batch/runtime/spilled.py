"""A column that may be too large for memory, such as the ids of millions of duplicates."""

import mmap
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from twinsift._arrays import I64, offsets_of, split_by
from twinsift._arrow import from_numpy
from twinsift._io.files.locations import translate_os_errors
from twinsift.errors import ResourceError

_BLOCK_BYTES = 16 << 20


class SpilledColumn:
    """Its first block is in memory. The others are in a nameless file that lasts as long as it."""

    def __init__(self, parts: Iterable[pa.Array], kind: pa.DataType, folder: str | None) -> None:
        blocks = _blocks(parts, kind)
        self._head = next(blocks)
        self._file: BinaryIO | None = None
        self._offsets, lengths = [0], [len(self._head)]
        for block in blocks:
            with translate_os_errors(
                "write a work file in", folder or tempfile.gettempdir(), ResourceError
            ):
                self._spill(pa.RecordBatch.from_arrays([block], ["value"]), folder)
            lengths.append(len(block))
        self._firsts = offsets_of(np.array(lengths))

    def take(self, places: I64) -> pa.Array:
        if self._file is None or not len(places):
            return self._head.take(from_numpy(places))
        split = list(split_by((self._firsts.searchsorted(places, "right") - 1).astype(np.int32)))
        parts = [
            self._block(block).take(from_numpy(places[members] - self._firsts[block]))
            for block, members in split
        ]
        order = np.concatenate([members for _, members in split])
        return pa.concat_arrays(parts).take(from_numpy(order.argsort()))

    def _spill(self, block: pa.RecordBatch, folder: str | None) -> None:
        if self._file is None:
            self._file = tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        with open(self._file.fileno(), "ab", closefd=False) as file:
            with pa.ipc.new_stream(file, block.schema) as stream:
                stream.write_batch(block)
            self._offsets.append(file.tell())

    def _block(self, number: int) -> pa.Array:
        if self._file is None or not number:
            return self._head
        # Mapped again each time, so that the pages read do not stay in this process's memory.
        mapped = pa.py_buffer(mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ))
        return pa.ipc.open_stream(mapped[self._offsets[number - 1] :]).read_next_batch().column(0)


def _blocks(parts: Iterable[pa.Array], kind: pa.DataType) -> Iterator[pa.Array]:
    """The parts joined into at least one block."""
    held, size = [pa.nulls(0, kind)], 0
    for part in parts:
        if size >= _BLOCK_BYTES:
            yield pa.concat_arrays(held)
            held, size = [], 0
        held.append(part)
        size += part.nbytes
    yield pa.concat_arrays(held)
