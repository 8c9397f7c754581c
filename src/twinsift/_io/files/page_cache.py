"""Telling the page cache how large files are used: once, from end to end."""

import io
import os
import threading
from typing import Any, BinaryIO

_WRITE_BEHIND_BYTES = 4 << 20
_BACKGROUND_BYTES = 128 << 20
_DROPPED_BYTES = 2 << 20
"""Linux caches a file in blocks of up to this size, and drops only whole ones."""
_background_threads = threading.Semaphore(16)


class WriteBehindFile(io.FileIO):
    """A new file whose bytes start for the disk as they come, and then leave the page cache.

    Linux would hold gigabytes back, push the input out of its cache for them, and write them only
    when asked to sync.
    """

    _step_bytes = _WRITE_BEHIND_BYTES

    def __init__(self, path: str) -> None:
        super().__init__(path, "wb")
        self._waiting = 0

    def write(self, data: Any) -> int:
        count = super().write(data)
        self._waiting += count
        if self._waiting >= self._step_bytes:
            self._start_writing()
        return count

    def close(self) -> None:
        if not self.closed:
            self._start_writing()
        super().close()

    def _start_writing(self) -> None:
        self._waiting = 0
        _drop(self.fileno(), 0, 0)


class BackgroundWriteBehindFile(WriteBehindFile):
    """For a writer that is slower than the disk, and so should never wait for it.

    Starting to write can take a second on a busy disk, and holds up further writes to the file.
    So it is done seldom, and on another thread.
    """

    _step_bytes = _BACKGROUND_BYTES

    def _start_writing(self) -> None:
        if self._waiting >= _WRITE_BEHIND_BYTES and _background_threads.acquire(blocking=False):
            self._waiting = 0
            own = os.dup(self.fileno()), _background_threads
            threading.Thread(target=_drop_and_close, args=own).start()
        else:
            super()._start_writing()


def _drop_and_close(descriptor: int, threads: threading.Semaphore) -> None:
    try:
        _drop(descriptor, 0, 0)
    finally:
        os.close(descriptor)
        threads.release()


class DropBehindFile(io.FileIO):
    """A file whose bytes leave the page cache once read, so that the same memory serves again."""

    def readinto(self, buffer: Any) -> int:
        start = self.tell()
        count = super().readinto(buffer)
        first, last = start // _DROPPED_BYTES, (start + count) // _DROPPED_BYTES
        if last > first:
            _drop(self.fileno(), first * _DROPPED_BYTES, (last - first) * _DROPPED_BYTES)
        return count


def open_uncached(path: str, mode: str) -> BinaryIO:
    """Open a local file as "rb" or "wb"."""
    if mode == "rb":
        return io.BufferedReader(DropBehindFile(path))
    return io.BufferedWriter(WriteBehindFile(path))


def _drop(descriptor: int, start: int, size: int) -> None:
    """Pages that are not yet on the disk start for it instead. A size of 0 means to the end."""
    if hasattr(os, "posix_fadvise"):
        os.posix_fadvise(descriptor, start, size, os.POSIX_FADV_DONTNEED)
