"""Compressing an output on several threads.

The bytes depend on the content and the level alone. A gzip file is one member and a zstd file one
frame, since some readers stop after the first without a word.
"""

import io
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, BinaryIO, cast

from twinsift._io.write.pool import OrderedPool

LEVELS = {"gzip": (1, 9), "zstd": (1, 22), "bz2": (1, 9), "xz": (0, 9), "brotli": (0, 11)}
"""The least and the most, for files and for the pages of Parquet."""
_DEFAULT_LEVELS = {"gzip": 2, "zstd": 1, "bz2": 9, "xz": 6}
_PIECE_BYTES = {"gzip": 2 << 20, "bz2": 9 * 10**5, "xz": 24 << 20}
_LEAST_ZSTD_JOB_BYTES = 8 << 20
"""libzstd may spin at the end of each job, so fewer jobs waste less."""
_USUAL_OVERLAP, _NO_OVERLAP = 0, 1
_HIGHEST_ISAL_LEVEL = 3
_GZIP_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"
_LAST_DEFLATE_BLOCK = b"\x03\0"


@contextmanager
def packing(
    file: BinaryIO, codec: str | None, level: int | None = None, threads: int = 1
) -> Iterator[BinaryIO]:
    """Compress what is written into `file`."""
    if codec is None:
        yield file
        return
    level = _DEFAULT_LEVELS[codec] if level is None else level
    if codec == "zstd":
        import zstandard

        window = 1 << zstandard.ZstdCompressionParameters.from_level(level).window_log
        parameters = zstandard.ZstdCompressionParameters(
            compression_level=level,
            write_checksum=True,
            threads=threads,
            job_size=max(4 * window, _LEAST_ZSTD_JOB_BYTES),
            # Beside a small window, an overlap of the jobs takes buffers and saves 0.04%.
            overlap_log=_NO_OVERLAP if 16 * window <= _LEAST_ZSTD_JOB_BYTES else _USUAL_OVERLAP,
        )
        compressor = zstandard.ZstdCompressor(compression_params=parameters)
        with compressor.stream_writer(file, write_size=1 << 20, closefd=False) as stream:
            yield cast(BinaryIO, stream)
        return
    pieces = _Pieces(file, _compressor(codec, level), _PIECE_BYTES[codec], threads)
    if codec == "gzip":
        file.write(_GZIP_HEADER)
    yield cast(BinaryIO, pieces)
    pieces.finish()
    if codec == "gzip":
        file.write(_LAST_DEFLATE_BLOCK + struct.pack("<II", pieces.crc, pieces.size % 2**32))


def _compressor(codec: str, level: int) -> Callable[[bytearray], bytes]:
    if codec == "gzip":
        return partial(_deflate, level)
    import bz2
    import lzma

    if codec == "xz":
        return partial(lzma.compress, preset=level)
    return partial(bz2.compress, compresslevel=level)


def _deflate(level: int, piece: bytearray) -> bytes:
    """Blocks that end on a byte and are not the last, so that more may follow.

    The first byte is stored, and given as history. Without any, ISA-L hashes the address of its
    own state, and about one piece in 10,000 comes out differently from run to run.
    """
    import zlib

    from isal import isal_zlib

    library: Any = isal_zlib if level <= _HIGHEST_ISAL_LEVEL else zlib
    first, rest = bytes(piece[:1]), memoryview(piece)[1:]
    stored = struct.pack("<BHH", 0, len(first), len(first) ^ 0xFFFF) + first
    compressor = library.compressobj(level, wbits=-zlib.MAX_WBITS, zdict=first)
    return b"".join([stored, compressor.compress(rest), compressor.flush(library.Z_SYNC_FLUSH)])


class _Pieces(io.RawIOBase):
    """Cuts what is written into pieces of one size, and compresses each by itself."""

    def __init__(
        self, file: BinaryIO, compress: Callable[[bytearray], bytes], size: int, threads: int
    ) -> None:
        from isal.isal_zlib import crc32

        self._compress, self._piece_bytes, self._crc32 = compress, size, crc32
        self._pool: OrderedPool[bytes] = OrderedPool(threads, file.write)
        self._held = bytearray()
        self.crc = self.size = 0

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        rest = whole = memoryview(data).cast("B")
        while len(self._held) + len(rest) > self._piece_bytes:
            room = self._piece_bytes - len(self._held)
            self._held += rest[:room]
            rest = rest[room:]
            self._submit()
        self._held += rest
        return len(whole)

    def finish(self) -> None:
        self._submit()
        self._pool.finish()

    def _submit(self) -> None:
        piece, self._held = self._held, bytearray()
        self.crc, self.size = self._crc32(piece, self.crc), self.size + len(piece)
        self._pool.submit(partial(self._compress, piece))
