"""Telling the page cache how large files are used: once from end to end, or in scattered parts."""

import io
import os
from typing import Any, BinaryIO

from twinsift._arrays import I64

_WRITE_BEHIND_BYTES = 4 << 20
_PROBED_SPANS = 8
_DROPPED_BYTES = 2 << 20
"""Linux caches a file in blocks of up to this size, and drops only whole ones."""


class WriteBehindFile(io.FileIO):
    """A new file whose bytes start for the disk as they come, and then leave the page cache.

    Linux would hold gigabytes back, push the input out of its cache for them, and write them only
    when asked to sync.
    """

    def __init__(self, path: str) -> None:
        super().__init__(path, "wb")
        self._waiting = 0

    def write(self, data: Any) -> int:
        count = super().write(data)
        self._waiting += count
        if self._waiting >= _WRITE_BEHIND_BYTES:
            self._start_writing()
        return count

    def close(self) -> None:
        if not self.closed:
            self._start_writing()
        super().close()

    def _start_writing(self) -> None:
        self._waiting = 0
        _drop(self, 0, 0)


class DropBehindFile(io.FileIO):
    """A file whose bytes leave the page cache once read, so that the same memory serves again."""

    def readinto(self, buffer: Any) -> int:
        start = self.tell()
        count = super().readinto(buffer)
        first, last = start // _DROPPED_BYTES, (start + count) // _DROPPED_BYTES
        if last > first:
            _drop(self, first * _DROPPED_BYTES, (last - first) * _DROPPED_BYTES)
        return count


def open_uncached(path: str, mode: str) -> BinaryIO:
    """Open a local file as "rb" or "wb"."""
    if mode == "rb":
        return io.BufferedReader(DropBehindFile(path))
    return io.BufferedWriter(WriteBehindFile(path))


def prefetch(descriptor: int, spans: I64) -> None:
    """Have the disk read these byte ranges together, unless they seem to be in the cache.

    Read one at a time, each would wait for the disk alone.
    """
    if not hasattr(os, "RWF_NOWAIT") or len(spans) <= _PROBED_SPANS:
        return
    try:
        for start in spans[:: len(spans) // _PROBED_SPANS, 0].tolist():
            os.preadv(descriptor, [bytearray(1)], start, os.RWF_NOWAIT)
    except BlockingIOError:
        for start, end in spans.tolist():
            os.posix_fadvise(descriptor, start, end - start, os.POSIX_FADV_WILLNEED)
    except OSError:
        pass  # This file system cannot tell. The reads that follow report any real fault.


def _drop(file: io.FileIO, start: int, size: int) -> None:
    """Pages that are not yet on the disk start for it instead. A size of 0 means to the end."""
    if hasattr(os, "posix_fadvise"):
        os.posix_fadvise(file.fileno(), start, size, os.POSIX_FADV_DONTNEED)
