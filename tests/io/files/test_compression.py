"""Compressed files as other programs write them, and ours as other programs read them."""

import bz2
import gzip
import io
import lzma
import random
import zlib

import pytest
import zstandard

from tests.support.reading import saved, texts
from tests.support.texts import article
from twinsift import InputError
from twinsift._io.write import codecs

LINES = b'{"text": "rain"}\n' * 50
PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstandard.compress}


@pytest.mark.parametrize("suffix", ["xz", "gz"])
@pytest.mark.parametrize("zeros", [4, 1 << 19])
def test_padding_between_and_after_streams(tmp_path, suffix, zeros):
    padded = PACKERS[suffix](LINES) + bytes(zeros)
    assert len(texts(saved(tmp_path / f"a.jsonl.{suffix}", padded * 2))) == 100


@pytest.mark.parametrize("suffix", PACKERS)
@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_damaged_second_header_is_an_error(tmp_path, suffix, place):
    second = bytearray(packed := PACKERS[suffix](LINES))
    second[place] ^= 0x40
    with pytest.raises(InputError, match="damaged"):
        texts(saved(tmp_path / f"a.jsonl.{suffix}", packed + second))


def test_zstd_with_the_longest_window_and_a_skippable_frame(tmp_path):
    long = zstandard.ZstdCompressionParameters(window_log=31, enable_ldm=True)
    encoder = zstandard.ZstdCompressor(compression_params=long).compressobj()
    packed = encoder.compress(LINES) + encoder.flush()
    assert zstandard.get_frame_parameters(packed).window_size == 2**31
    skippable = b"\x50\x2a\x4d\x18\2\0\0\0ab"
    assert len(texts(saved(tmp_path / "a.jsonl.zst", skippable + packed + skippable))) == 50


@pytest.mark.parametrize(
    ("codec", "level", "decode"),
    [
        # These two readers stop after one member or frame.
        ("gzip", None, lambda data: zlib.decompress(data, 31)),
        ("gzip", 6, lambda data: zlib.decompress(data, 31)),
        ("zstd", None, lambda data: zstandard.ZstdDecompressor().decompressobj().decompress(data)),
        ("bz2", None, bz2.decompress),
        ("xz", 0, lzma.decompress),
    ],
)
@pytest.mark.parametrize("size", [0, 1, 100_000, 5_000_001])
def test_an_output_is_the_same_on_any_number_of_threads(monkeypatch, codec, level, decode, size):
    monkeypatch.setitem(codecs._PIECE_BYTES, codec, 50_000)
    size = size if codec == "zstd" else min(size, 300_001)
    content = (article(random.Random(0), 5000).encode() * 200)[:size]

    def packed(threads, step):
        with codecs.packing(file := io.BytesIO(), codec, level, threads) as stream:
            for start in range(0, size, step):
                stream.write(content[start : start + step])
        return file.getvalue()

    assert decode(packed(1, 7777)) == content
    assert packed(1, 7777) == packed(3, 10**7)
