"""Shingle hashes of a batch of texts, read straight from Arrow's buffers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from twinsift._arrays import I64, U8, U64, offsets_of
from twinsift._arrow import to_utf8, validity
from twinsift._kernels.text.fold import SLACK, WINDOW
from twinsift._kernels.text.shingle import SPARE_HASHES, shingle_texts
from twinsift._text.fold_table import FoldTable, fold_tables
from twinsift._text.line_breaks import without_breaks
from twinsift._text.normalisers import Normaliser


def shingle_hashes(
    texts: pa.Array, unit: str, size: int, normalise: str = "standard"
) -> tuple[I64, U64]:
    """Offsets and 64-bit hashes of each text's shingles, in order and with repeats.

    A null or a text without tokens has none, and a text shorter than `size` has one.
    """
    tables = fold_tables(normalise)
    data, bounds = joined_buffers(texts, tables.normaliser)
    offsets, hashes, troubled = _shingle(data, bounds, tables.raw, unit, size)
    if not len(troubled):
        return offsets, hashes
    originals = (data[bounds[text] : bounds[text + 1]].tobytes() for text in troubled)
    normal = [tables.normaliser(text.decode(errors="replace")).encode() for text in originals]
    data = np.frombuffer(b"".join(normal), np.uint8)
    bounds = offsets_of(np.array([len(text) for text in normal]))
    late_offsets, late_hashes, _ = _shingle(data, bounds, tables.normalised, unit, size)
    return spliced(offsets, hashes, troubled, np.split(late_hashes, late_offsets[1:-1]))


def spliced(
    offsets: I64, values: NDArray[Any], empty: I64, runs: Sequence[NDArray[Any]]
) -> tuple[I64, NDArray[Any]]:
    """Offsets and values, with `runs` in place of the runs numbered `empty`."""
    counts = np.diff(offsets)
    counts[empty] = [len(run) for run in runs]
    head, *tails = np.split(values, offsets[empty])
    parts = [part for pair in zip(runs, tails, strict=True) for part in pair]
    return offsets_of(counts), np.concatenate([head, *parts])


def joined_buffers(texts: pa.Array, normaliser: Normaliser) -> tuple[U8, I64]:
    """What `normaliser`'s tables are to fold."""
    data, bounds = text_buffers(texts)
    return without_breaks(data, bounds) if normaliser.loose else (data, bounds)


def text_buffers(texts: pa.Array) -> tuple[U8, I64]:
    if texts.type != pa.large_string():
        texts = texts.cast(pa.large_string())
    bounds, data = to_utf8(texts)
    if texts.null_count and np.diff(bounds)[~validity(texts)].any():
        return text_buffers(texts.fill_null(""))  # Arrow lets a null hide bytes
    return data, bounds.copy()


def _shingle(data: U8, bounds: I64, table: FoldTable, unit: str, size: int) -> tuple[I64, U64, I64]:
    """Offsets, hashes, and the texts that `table` cannot fold."""
    count, by_character = len(bounds) - 1, unit == "char"
    longest = int((bounds[1:] - bounds[:-1]).max(initial=0))
    most_items = int(bounds[-1] - bounds[0]) * (
        table.growth if by_character else -(-table.growth // 2)
    )
    # Room for the worst case costs nothing: memory that is never written is never allocated.
    window, folded = np.empty(WINDOW, np.uint8), np.empty(table.growth * longest + SLACK, np.uint8)
    # Arrow's allocator hands the same warm pages back, where malloc would map new ones.
    hashes = np.frombuffer(pa.allocate_buffer(8 * (most_items + SPARE_HASHES)), np.uint64)
    offsets, troubles = np.empty(count + 1, np.int64), np.empty(count, np.int64)
    table.run(
        lambda wanted: shingle_texts(
            data, bounds, table.entries, by_character, size,
            window, folded, wanted, troubles, offsets, hashes,
        )
    )  # fmt: skip
    return offsets, hashes[: offsets[-1]], troubles.nonzero()[0]
