"""Compressed files: told by their first bytes when read, and by their name when written."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, repeat, takewhile
from typing import Any, BinaryIO

from twinsift._io.limits import check_expansion
from twinsift.errors import InputError

_SUFFIXES = {".gz": "gzip", ".gzip": "gzip", ".zst": "zstd", ".zstd": "zstd"}
_SUFFIXES |= {".bz2": "bz2", ".xz": "xz"}
_SIGNATURES = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<zstd>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"
    rb"|(?P<bz2>BZh[1-9](?:1AY&SY|\x17rE8P))|(?P<xz>\xfd7zXZ\x00)"
)
HEAD_BYTES = 1 << 16
"""The size of the first chunk, which is often all that is read to learn the layout."""
_CHUNK_BYTES = 1 << 20
_PACKED_CHUNK_BYTES = 1 << 18
_LONGEST_ZSTD_WINDOW_BITS = 31


def split_suffix(name: str) -> tuple[str, str | None]:
    """`name` without a compression suffix, and the codec that the suffix stands for."""
    stem, suffix = os.path.splitext(name)
    codec = _SUFFIXES.get(suffix.lower())
    return (stem, codec) if codec else (name, None)


def codec_of(head: bytes) -> str | None:
    """The codec of a file that starts with `head`."""
    found = _SIGNATURES.match(head)
    return found.lastgroup if found else None


def unpacked_chunks(file: BinaryIO, codec: str | None, name: str) -> Iterator[bytes]:
    """The content of `file`, up to a megabyte at a time."""
    if codec is None:
        yield from _chunks(file)
        return
    total = 0
    with _translate_codec_errors(name, codec):
        for chunk in _members(file) if codec == "gzip" else _streams(file, codec):
            total += len(chunk)
            check_expansion(name, file.tell(), total)
            yield chunk


def _chunk_sizes() -> Iterator[int]:
    return chain([HEAD_BYTES], repeat(_CHUNK_BYTES))


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    return takewhile(bool, map(file.read, _chunk_sizes()))


def _members(file: BinaryIO) -> Iterator[bytes]:
    from isal import igzip

    with igzip.open(file) as stream:  # type: ignore[no-untyped-call]
        yield from _chunks(stream)


def _streams(file: BinaryIO, codec: str) -> Iterator[bytes]:
    """Every stream to the end. `lzma.open` and `bz2.open` stop silently at a damaged one."""
    padding, data, sizes = b"\0" if codec == "xz" else b"", b"", _chunk_sizes()
    while data or (data := file.read(_PACKED_CHUNK_BYTES)):
        if not (data := data.lstrip(padding)):
            continue
        decoder = _decoder(codec)
        while not decoder.eof:
            if decoder.needs_input and not (data := data or file.read(_PACKED_CHUNK_BYTES)):
                raise EOFError("it ends inside a stream")
            chunk, data = decoder.decompress(data, next(sizes)), b""
            if chunk:
                yield chunk
        data = decoder.unused_data


def _decoder(codec: str) -> Any:
    if codec == "zstd":
        zstd = _zstd()
        longest = {zstd.DecompressionParameter.window_log_max: _LONGEST_ZSTD_WINDOW_BITS}
        return zstd.ZstdDecompressor(options=longest)
    import bz2
    import lzma

    return lzma.LZMADecompressor(lzma.FORMAT_XZ) if codec == "xz" else bz2.BZ2Decompressor()


def _zstd() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


@contextmanager
def _translate_codec_errors(name: str, codec: str) -> Iterator[None]:
    import lzma

    from isal import isal_zlib

    damage: Any = (OSError, EOFError, lzma.LZMAError, isal_zlib.error, _zstd().ZstdError)
    try:
        yield
    except damage as error:
        raise InputError(
            f"{name} cannot be unpacked as {codec}: {error}. If it is damaged or cut short, "
            "fetch it again; otherwise unpack it and pipe it in."
        ) from error
