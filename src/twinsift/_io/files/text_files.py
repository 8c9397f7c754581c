"""Text files as UTF-8, whatever their compression and encoding, through a sliding window."""

import codecs
import io
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from twinsift._arrays import I64
from twinsift._io.files.compression import HEAD_BYTES, codec_of, unpacked_chunks
from twinsift._io.files.locations import StoredFile, is_url
from twinsift._io.limits import MAX_DOCUMENT_BYTES
from twinsift.errors import InputError

Chunks: TypeAlias = Generator[tuple[bytes, int], None, None]
"""Each comes with the stored bytes that have been read so far."""

WINDOW_BYTES = 1 << 20
_WIDEST = 4
_ROWS_WANTED = 2000
PADDING = 192
"""Kernels read whole blocks, so this much lies after the end of any text that they are given."""


class OversizedRowError(Exception):
    """A row did not end within the limit. Whoever counts the lines words the message."""


def is_utf8(written: bytes | bytearray) -> bool:
    try:
        written.decode()
    except UnicodeDecodeError:
        return False
    return True


def widened(least: int, size: int, rows: int) -> int:
    """How many bytes to read at a time, where `rows` take `size` bytes.

    A step costs time in Python and a row costs memory, so long rows get a wide one.
    """
    return least * min(max(size * _ROWS_WANTED // (max(rows, 1) * least), 1), _WIDEST)


class Window:
    """Part of a file, in a buffer that is reused so that it stays in the processor's cache."""

    def __init__(
        self,
        read_into: Callable[[memoryview], int],
        stored: Callable[[], int],
        position: int,
        size: int,
    ) -> None:
        self._read_into, self._stored = read_into, stored
        self._reported = position
        self._size = WINDOW_BYTES
        self.buffer = bytearray(size + PADDING)
        self.length = 0
        self.position = position
        """Where in the file's UTF-8 the buffer starts."""
        self.final = False
        """Nothing follows what is in the buffer."""
        self._fill()
        if position == 0 and self.buffer.startswith(codecs.BOM_UTF8):
            self.advance(len(codecs.BOM_UTF8))

    def advance(self, used: int) -> None:
        """Drop `used` bytes and read more. If none could be used, the window grows."""
        rest = memoryview(self.buffer)[used : self.length]
        if used == 0 and not self.final:
            if self.length > MAX_DOCUMENT_BYTES:
                raise OversizedRowError
            self.buffer = bytearray(min(2 * self.length, MAX_DOCUMENT_BYTES + 2) + PADDING)
        elif len(rest) < self._size != len(self.buffer) - PADDING and not self.final:
            self.buffer = bytearray(self._size + PADDING)
        memoryview(self.buffer)[: len(rest)] = rest
        self.length, self.position = len(rest), self.position + used
        self._fill()

    def fit(self, rows: int) -> None:
        """Size the next window by the `rows` that this one held."""
        self._size = widened(WINDOW_BYTES, self.length, rows)

    def progress(self) -> int:
        """The stored bytes that were read since the last call."""
        before, self._reported = self._reported, self._stored()
        return self._reported - before

    def _fill(self) -> None:
        free = memoryview(self.buffer)[:-PADDING]
        while not self.final and self.length < len(free):
            count = self._read_into(free[self.length :])
            self.length += count
            self.final = count == 0


@dataclass(frozen=True)
class TextFile:
    """A stored file and how to get UTF-8 from it."""

    stored: StoredFile
    codec: str | None
    encoding: str | None

    @classmethod
    def of(cls, stored: StoredFile, encoding: str | None) -> "TextFile":
        with stored.open() as file:
            codec = codec_of(file.read(16))
        utf8 = encoding is None or codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")
        return cls(stored, codec, None if utf8 else encoding)

    @property
    def plain(self) -> bool:
        """Its bytes are its UTF-8, so reading can start anywhere."""
        return self.codec is None and self.encoding is None

    @property
    def splittable(self) -> bool:
        """It is plain, and cheap to scan for places to split it."""
        return self.plain and not is_url(self.stored.location)

    @property
    def seekable(self) -> bool:
        """Single rows are cheap to read."""
        return self.splittable and self.stored.cached

    def window(self, start: int = 0, end: int | None = None) -> AbstractContextManager[Window]:
        """A window at `start`. Only a plain file can be read in part."""
        if self.plain:
            return self._plain_window(start, end, WINDOW_BYTES)
        return streamed_window(read_ahead(self.utf8_chunks()), self.stored.size)

    def head(self) -> AbstractContextManager[Window]:
        """A window at the start that is small until it advances, for a look at the first rows."""
        if self.plain:
            return self._plain_window(0, None, HEAD_BYTES)
        return streamed_window(self.utf8_chunks(), self.stored.size, HEAD_BYTES)

    @contextmanager
    def _plain_window(self, start: int, end: int | None, width: int) -> Iterator[Window]:
        stop = self.stored.size if end is None else end
        with self.stored.open() as file:
            file.seek(start)
            size = min(max(stop - start, 0) + 1, width)
            yield Window(
                lambda free: file.readinto(free[: stop - file.tell()]), file.tell, start, size
            )

    def rows_at(self, spans: I64) -> Iterator[tuple[bytearray, I64, int]]:
        """Pass over ascending byte ranges: a buffer, those in it, and the stored bytes read."""
        if not len(spans):
            return
        ends, done = spans[:, 1].copy(), 0
        with self.window(int(spans[0, 0]), int(ends[-1])) as window:
            while True:
                reach = window.position + window.length
                stop = len(ends) if window.final else int(ends.searchsorted(reach, "right"))
                bounds = np.minimum(spans[done:stop], reach) - window.position
                yield window.buffer, bounds, window.progress()
                window.fit(len(bounds))
                if (done := stop) == len(ends):
                    return
                window.advance(min(int(spans[done, 0]) - window.position, window.length))

    def utf8_chunks(self) -> Chunks:
        """The whole content."""
        with self.stored.open() as file:
            for chunk in self._as_utf8(unpacked_chunks(file, self.codec, self.stored.name)):
                yield chunk, file.tell()

    def _as_utf8(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        if self.encoding is None:
            yield from chunks
            return
        # A byte that the encoding lacks comes out as invalid UTF-8, which makes its row a bad one.
        try:
            for text in codecs.iterdecode(chunks, self.encoding, "surrogateescape"):
                yield text.encode("utf-8", "surrogatepass")
        except UnicodeError as error:
            raise InputError(
                f"{self.stored.name} is not in {self.encoding} ({error}). Check --encoding."
            ) from error


@contextmanager
def streamed_window(chunks: Chunks, size: int, width: int | None = None) -> Iterator[Window]:
    """A window on the `TextFile.utf8_chunks` of a file of `size` stored bytes.

    It starts `width` bytes wide, or at the usual width.
    """
    with ChunkStream(chunks, size) as stream:
        yield Window(stream.readinto, lambda: stream.stored, 0, width or WINDOW_BYTES)


def read_ahead(chunks: Chunks) -> Chunks:
    """Draws the next chunk on another thread while the caller works on this one."""
    with closing(chunks), ThreadPoolExecutor(1, "twinsift-unpack") as thread:
        coming = thread.submit(next, chunks, None)
        while chunk := coming.result():
            coming = thread.submit(next, chunks, None)
            yield chunk


class ChunkStream(io.RawIOBase):
    """Chunks as a file. `stored` counts the stored bytes that were read, up to `size`."""

    def __init__(self, chunks: Chunks, size: int) -> None:
        self._chunks, self._end = chunks, (b"", size)
        self._chunk = memoryview(b"")
        self.stored = 0

    def readable(self) -> bool:
        return True

    def readinto(self, free: Any) -> int:
        if not self._chunk:
            chunk, self.stored = next(self._chunks, self._end)
            self._chunk = memoryview(chunk)
        count = min(len(free), len(self._chunk))
        free[:count], self._chunk = self._chunk[:count], self._chunk[count:]
        return count

    def close(self) -> None:
        self._chunks.close()
        super().close()
